//! Divides a region into nests, and the statements and loops that the host runs around them.
//!
//! A loop is one nest if that leaves no more of it serial than dividing its body would.

mod blocks;
mod character;
mod fates;
mod forwarding;
mod fusion;
mod line_buffers;
mod passes;
mod readings;
mod reasons;
mod rounds;
mod solvers;
mod stopgaps;
mod temporaries;
mod whole_loops;

use gridlift_canon::{Context, Permissions, Scatters, weight};
use gridlift_ir::text::Printer;
use gridlift_ir::{Callee, Carried, Cause, Kind, Loop, Region, Stmt, Type, Value, any_stmt};
use gridlift_poly::{Aliasing, Analysis, Course, Step, Weights, analyse};

use crate::shape::contraction::Contraction;
use crate::shape::{has_loop, ragged};
pub use character::Character;
pub use fates::{Fate, Member};
use passes::Passes;
use readings::schedule;

/// The share of a wavefront that counts as serial, so that plain parallelism is preferred.
const WAVEFRONT_PENALTY: f64 = 0.1;
/// A schedule with a smaller serial share is not worth improving.
const NEGLIGIBLE_SHARE: f64 = 0.02;
/// One with a greater share counts as serial.
const MOSTLY_SERIAL: f64 = 0.5;
/// How often a sequential loop is taken to repeat its steps.
const REPEATS: f64 = 64.0;
/// The host runs loops up to this weight itself, even when the data is on a device.
const LIGHT: f64 = 20.0;
/// And likewise fills and copies of up to this many bytes.
pub(crate) const FEW_BYTES: i64 = 256;

/// A piece of a region.
#[derive(Clone, Debug)]
pub enum Part {
    /// The host runs it as it is.
    Plain(Stmt),
    /// A loop, fill or copy, and its schedule, which may be serial.
    Nest(Stmt, Box<Analysis>),
    /// The fill that `calloc` implies. Only a device needs it.
    Zeroing(Stmt, Box<Analysis>),
    /// A loop that the host runs, and the parts of its body.
    Loop(Stmt, Vec<Part>),
}

/// A region's parts.
#[derive(Clone, Debug, Default)]
pub struct Division {
    /// Those of the region's prelude.
    pub prelude: Vec<Part>,
    /// Those of its body, in order.
    pub parts: Vec<Part>,
    /// How each loop runs, by its counter. Of two entries for one loop, the first holds.
    courses: Vec<(Value, Course)>,
    /// The counters of the loops that leave most of their work to one thread.
    mostly_serial: Vec<Value>,
    /// The counters of the host's loops in which the scheduler has found a dependence.
    dependent: Vec<Value>,
    context: Context,
    /// Whether it is only right for a call that a GPU has finished before.
    pub(crate) only_replays: bool,
}

/// Those of some steps, with a part of a wavefront's work counted as serial.
fn weights_of_steps(steps: &[Step]) -> Weights {
    let mut weights = Step::weights(steps);
    if has_wavefront(steps) {
        let skewed = weights.parallel * WAVEFRONT_PENALTY;
        weights.serial += skewed;
        weights.parallel -= skewed;
    }
    weights
}

fn weights_of_parts(parts: &[Part]) -> Weights {
    let mut sum = Weights::default();
    for part in parts {
        match part {
            Part::Plain(stmt) => sum.serial += weight(std::slice::from_ref(stmt)),
            Part::Nest(_, analysis) => sum.add(weights_of_steps(&analysis.steps), 1.0),
            Part::Zeroing(..) => {}
            Part::Loop(stmt, inner) => {
                let trips = weight(std::slice::from_ref(stmt)) / weight(stmt.body()).max(1.0);
                sum.add(weights_of_parts(inner), trips);
            }
        }
    }
    sum
}

fn has_wavefront(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Repeat(_, inner) => has_wavefront(inner),
        other => matches!(other, Step::Wavefront(_)),
    })
}

/// Whether a loop's body is one line of a wavefront that the source spells out. The whole can run in tiles.
fn is_antidiagonal_of(whole: &Analysis, body: &[Part]) -> bool {
    let [Part::Nest(_, line)] = body else {
        return false;
    };
    let is_line =
        matches!(&line.steps[..], [Step::Parallel(kernel)] if kernel.dimensions.len() == 1);
    is_line && line.inspector.is_none() && matches!(whole.steps[..], [Step::Wavefront(_)])
}

/// Whether a nest is a dynamic programme over a triangle. The loop in each of its points is too short for a launch.
fn is_over_intervals(whole: &Analysis) -> bool {
    matches!(&whole.steps[..], [Step::Wavefront(kernel)] if has_loop(&kernel.body) && ragged::is_triangular(kernel))
}

fn has_contraction(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Repeat(_, inner) => has_contraction(inner),
        other => matches!(other, Step::Parallel(kernel) if Contraction::of(kernel).is_some()),
    })
}

fn serial_share(analysis: &Analysis) -> f64 {
    weights_of_steps(&analysis.steps).serial_share()
}

fn is_candidate(stmt: &Stmt) -> bool {
    match &stmt.kind {
        Kind::Call {
            callee: Callee::Fill | Callee::Copy,
            arguments,
            ..
        } => arguments[2].signed().is_none_or(|bytes| bytes > FEW_BYTES),
        _ => stmt.as_loop().is_some(),
    }
}

/// The work of the loops that write memory within one thread of a line, or within the only thread.
fn narrow_work(steps: &[Step]) -> f64 {
    let writes_in_loop = |body: &[Stmt]| {
        any_stmt(body, |outer| {
            any_stmt(outer.body(), |stmt| stmt.written().is_some())
        })
    };
    let of_step = |step: &Step| match step {
        Step::Repeat(_, inner) => narrow_work(inner) * REPEATS,
        Step::Serial(body) if writes_in_loop(body) => weight(body),
        Step::Parallel(line) if line.dimensions.len() == 1 && writes_in_loop(&line.body) => {
            Step::weights(std::slice::from_ref(step)).parallel
        }
        _ => 0.0,
    };
    steps.iter().map(of_step).sum()
}

/// A schedule that runs a loop on one thread of a device: it is the body of a loop of one iteration.
fn on_one_thread(stmt: &Stmt, context: &Context) -> Option<Analysis> {
    let mut once = Loop::counted(
        Value::variable(Type::I64),
        1.into(),
        vec![Stmt {
            guard: true.into(),
            ..stmt.clone()
        }],
    );
    once.carried = stmt
        .definitions()
        .into_iter()
        .map(|next| Carried {
            next,
            ..Carried::new(next.like(0))
        })
        .collect();
    let nest = gridlift_canon::nest(
        &stmt.with_kind(Kind::Loop(Box::new(once))),
        context,
        Scatters::Indirect,
    )
    .ok()?;
    analyse(&nest, Aliasing::Joined).ok()
}

impl Division {
    /// Divides a region's body.
    pub fn of(region: &Region, permissions: Permissions) -> Self {
        let context = Context::of(region, permissions);
        let mut division = Self::of_block(&region.body, &context, &Passes::default());
        temporaries::remove(&mut division.parts, region);
        division
    }

    /// Adds the region's prelude.
    pub fn set_prelude(&mut self, prelude: &[Stmt]) {
        self.prelude = Self::of_block(prelude, &self.context, &Passes::default()).parts;
    }

    fn of_block(block: &[Stmt], context: &Context, passes: &Passes) -> Self {
        let mut division = Self {
            context: context.clone(),
            ..Self::default()
        };
        for stmt in block {
            division.add(stmt, context, passes);
            if let [.., producer, consumer] = &division.parts[..]
                && let Some(both) = fusion::fused(producer, consumer)
            {
                division.parts.splice(division.parts.len() - 2.., [both]);
            }
        }
        division
    }

    /// Adds a loop that the host runs around the parts of its body.
    fn add_divided(&mut self, stmt: &Stmt, body: Self) {
        self.courses.extend(body.courses);
        self.mostly_serial.extend(body.mostly_serial);
        self.dependent.extend(body.dependent);
        self.parts.push(Part::Loop(stmt.clone(), body.parts));
    }

    fn add(&mut self, stmt: &Stmt, context: &Context, passes: &Passes) {
        if !is_candidate(stmt) {
            self.parts.push(Part::Plain(stmt.clone()));
            return self.parts.extend(zeroing(stmt, context));
        }
        let whole = schedule(stmt, context);
        if let Some(outer) = stmt.as_loop()
            && whole.as_ref().is_ok_and(rounds::are_scattered)
            && let inner = Self::of_block(&outer.body, context, &passes.within(outer, false))
            && rounds::are_planes(&inner.parts)
        {
            let reason = Cause::Dependence.because("each iteration updates the same elements");
            self.courses.push((outer.counter, Course::InOrder(reason)));
            self.dependent.push(outer.counter);
            return self.add_divided(stmt, inner);
        }
        let share = whole.as_ref().map_or(1.0, serial_share);
        let inner = stmt
            .as_loop()
            .filter(|outer| share > NEGLIGIBLE_SHARE && outer.body.iter().any(is_candidate))
            .map(|outer| {
                Self::of_block(
                    &outer.body,
                    context,
                    &passes.within(outer, share > MOSTLY_SERIAL),
                )
            });
        let inner_share = inner
            .as_ref()
            .map_or(1.0, |inner| weights_of_parts(&inner.parts).serial_share());
        let is_mostly_serial = share.min(inner_share) > MOSTLY_SERIAL;
        let counter = stmt.as_loop().map(|own| own.counter);
        if is_mostly_serial && let Some(found) = passes.schedule(stmt, context) {
            self.courses
                .extend(counter.map(|counter| (counter, Course::Parallel)));
            return self.parts.push(Part::Nest(stmt.clone(), Box::new(found)));
        }
        let obstacle = whole.as_ref().map_or_else(
            |decline| Some(decline.clone()),
            |analysis| analysis.obstacle.clone(),
        );
        let is_dependent = whole.is_ok()
            || obstacle
                .as_ref()
                .is_some_and(|found| found.cause == Cause::Dependence);
        self.dependent.extend(counter.filter(|_| is_dependent));
        self.mostly_serial
            .extend(counter.filter(|_| is_mostly_serial));
        let is_divided =
            inner.is_some() && (inner_share < share * 0.8 || share == 1.0 && inner_share < 1.0);
        let is_better_whole = whole.as_ref().is_ok_and(|whole| {
            let is_spelled_out = |inner: &Self| is_antidiagonal_of(whole, &inner.parts);
            is_over_intervals(whole) || inner.as_ref().is_some_and(is_spelled_out)
        });
        let circumstances = reasons::Circumstances {
            context,
            is_mostly_serial,
            is_divided: is_divided && !is_better_whole,
        };
        self.courses.extend(
            counter.map(|counter| (counter, reasons::own_course(stmt, &whole, circumstances))),
        );
        match (whole, inner) {
            (Ok(whole), _) if is_better_whole => {
                self.courses.extend(whole.courses.iter().cloned());
                self.parts.push(Part::Nest(stmt.clone(), Box::new(whole)));
            }
            (_, Some(inner)) if is_divided => self.add_divided(stmt, inner),
            _ if share == 1.0
                && stmt.as_loop().is_some()
                && weight(std::slice::from_ref(stmt)) <= LIGHT =>
            {
                self.parts.push(Part::Plain(stmt.clone()))
            }
            (whole, inner) => {
                // The inner loops have been tried on their own, which gives them better reasons than the whole does.
                let tried = inner
                    .into_iter()
                    .flat_map(|inner| inner.courses)
                    .filter(|_| share == 1.0);
                self.courses.extend(
                    tried.chain(whole.iter().flat_map(|whole| whole.courses.iter().cloned())),
                );
                let analysis = whole.ok().or_else(|| on_one_thread(stmt, context));
                self.parts.push(analysis.map_or_else(
                    || Part::Plain(stmt.clone()),
                    |found| Part::Nest(stmt.clone(), Box::new(found)),
                ));
            }
        }
    }

    /// The counters of the outermost loops that are better left outside the region, being serial and not negligible.
    pub fn serial_loops(&self) -> Vec<Value> {
        let parallel = weights_of_parts(&self.parts).parallel;
        let is_serial_loop = |part: &&Part| {
            let own = weights_of_parts(std::slice::from_ref(part));
            own.serial_share() > 0.8
                && (own.serial * 8.0 > parallel && own.serial > LIGHT || parallel == 0.0)
        };
        self.parts
            .iter()
            .filter(is_serial_loop)
            .filter_map(|part| Some(part.stmt().as_loop()?.counter))
            .collect()
    }

    /// Whether anything runs in parallel.
    pub fn is_parallel(&self) -> bool {
        weights_of_parts(&self.parts).parallel > 0.0
    }

    /// Prints something of each nest, within the host's loops.
    pub fn print(&self, of_nest: impl Fn(&Analysis, &mut Printer)) -> String {
        fn print(
            parts: &[Part],
            printer: &mut Printer,
            of_nest: &impl Fn(&Analysis, &mut Printer),
        ) {
            for part in parts {
                let line = part.stmt().line;
                match part {
                    Part::Plain(_) => {}
                    Part::Nest(_, found) | Part::Zeroing(_, found) => {
                        printer.nested(&format!("nest at line {line}"), |p| of_nest(found, p))
                    }
                    Part::Loop(_, inner) => printer
                        .nested(&format!("host loop at line {line}"), |p| {
                            print(inner, p, of_nest)
                        }),
                }
            }
        }
        let mut printer = Printer::default();
        print(&self.prelude, &mut printer, &of_nest);
        print(&self.parts, &mut printer, &of_nest);
        printer.finish()
    }
}

impl Part {
    /// The region's statement.
    pub fn stmt(&self) -> &Stmt {
        let (Self::Plain(stmt)
        | Self::Nest(stmt, _)
        | Self::Zeroing(stmt, _)
        | Self::Loop(stmt, _)) = self;
        stmt
    }
}

fn zeroing(stmt: &Stmt, context: &Context) -> Option<Part> {
    let Kind::Call {
        callee: Callee::Allocate(_),
        arguments,
        results,
    } = &stmt.kind
    else {
        return None;
    };
    let &[count, size] = &arguments[..] else {
        return None;
    };
    let arguments = vec![
        results[0],
        Value::constant(Type::I8, 0),
        count * size,
        16.into(),
    ];
    let kind = Kind::Call {
        callee: Callee::Fill,
        arguments,
        results: Vec::new(),
    };
    let fill = Stmt {
        guard: stmt.guard & !results[0].equals(0),
        ..stmt.with_kind(kind)
    };
    let analysis = schedule(&fill, context).expect("a fill always has a schedule");
    Some(Part::Zeroing(fill, Box::new(analysis)))
}
