//! A plan: the region's own control flow, with each nest behind its guard.

use gridlift_canon::ERRNO_CODE_BITS;
use gridlift_ir::{
    Block, Builder, Callee, Cell, Kind, Loop, Memory, Place, Role, Routine, Stmt, Substitution,
    Target, Type, Value, any_stmt, free_variables, walk, walk_mut,
};
use gridlift_poly::{Analysis, Check, Footprint, Step};

use super::entry::{exit_cell, load_inputs};
use super::services::{Declared, Services};
use super::slices::Slices;
use super::small_nests::SmallNests;
use super::{in_place, narrow, outline};
use crate::shape::folds::States;
use crate::{MappedNest, Part, Subject};

/// A kind of place that nests run in.
pub trait Platform {
    /// The program's memory stays untouched until the plan has finished, so it may give up at any point.
    const IS_TRANSACTION: bool;

    /// Rewrites statements of the program's so that the host can run them.
    fn on_host(&mut self, block: Block) -> Block;

    /// Runs a step. A platform that has no better way to repeat steps calls [`repeat`].
    fn step(&mut self, b: &mut Builder, step: &Step, nest: &mut NestRun);

    /// What the plan does before anything else.
    fn prologue(&mut self) -> Block {
        Block::new()
    }

    /// Learns that every nest runs in slices.
    fn note_streaming(&mut self) {}
}

/// One nest, while its steps are being written.
pub struct NestRun<'a> {
    pub analysis: &'a Analysis,
    /// What the steps have accumulated so far.
    pub states: States<'a>,
    /// Runs before the nest's first write.
    pub prologue: Builder,
    /// The prologue has succeeded.
    pub is_ready: Value,
    /// Released after the nest.
    pub temporaries: Vec<Value>,
    /// The compiler's own arrays, numbered after the program's.
    pub footprints: Vec<Footprint>,
}

impl NestRun<'_> {
    /// Memory that lasts for the nest, which does not start without it.
    pub fn temporary(&mut self, services: Services, bytes: Value) -> Value {
        let start = self
            .prologue
            .when(self.is_ready, |b| services.temporary(b, bytes));
        self.is_ready = self.is_ready & !start.equals(0);
        *self.temporaries.push_mut(start)
    }

    /// Declares a temporary as an array, and returns its number.
    pub fn add_array(&mut self, start: Value, bytes: Value) -> u32 {
        let array = (self.analysis.names.len() + self.footprints.len()) as u32;
        let dimensions = Vec::new();
        self.footprints.push(Footprint {
            array,
            writes: true,
            is_exact: true,
            start,
            run: bytes,
            dimensions,
            row_offset: None,
        });
        array
    }
}

pub fn repeat(
    platform: &mut impl Platform,
    b: &mut Builder,
    dimension: gridlift_poly::Dimension,
    steps: &[Step],
    nest: &mut NestRun,
) {
    let body = Builder::build(|b| steps.iter().for_each(|step| platform.step(b, step, nest)));
    b.push_loop(Loop::counted(dimension.index, dimension.count, body));
}

struct Planner<'a, P> {
    platform: &'a mut P,
    subject: &'a Subject<'a>,
    services: Services,
    frame: Value,
    has_written: Cell,
    /// Counts the writes that the runtime does not hear of, which void what inspectors have found.
    unseen_writes: Cell,
    /// A device has all of a region's nests or none.
    small_nests: Option<SmallNests>,
    inspectors: i64,
    /// If the order of failing calls cannot matter, all nests raise this word, and the host only waits for it at the end.
    shared_errno: Option<Value>,
    mapped: Vec<MappedNest>,
    fallbacks: Vec<Routine>,
    /// Slices gain nothing in a loop, whose data stays on the device.
    is_in_loop: bool,
    are_all_sliced: bool,
}

/// A region's code for one platform, without its tasks or kernels.
pub struct Plan {
    /// The one that the runtime calls comes last.
    pub routines: Vec<Routine>,
    /// The part of it that runs each nest.
    pub nests: Vec<MappedNest>,
}

pub fn write<P: Platform>(
    platform: &mut P,
    subject: &Subject,
    services: Services,
    name: String,
) -> Plan {
    let mut b = Builder::default();
    let frame = Value::variable(Type::PTR);
    load_inputs(&mut b, subject.region, frame);
    for transient in subject
        .region
        .surroundings
        .transients
        .iter()
        .filter(|_| P::IS_TRANSACTION)
    {
        services.transient(&mut b, transient);
    }
    // A call that is replayed after a GPU has failed has an exit already, and no original loops to fall back on.
    let is_replayed = !b
        .load(Memory::Host, exit_cell(subject.region, frame), Type::I32)
        .equals(0);
    if subject.division.only_replays {
        b.when(!is_replayed, |b| b.leave(false.into()));
    }
    let has_written = b.cell(is_replayed);
    let unseen_writes = b.cell(0.into());
    let small_nests = (!P::IS_TRANSACTION).then(|| SmallNests::new(&mut b, subject.symbols));
    let mut planner = Planner {
        platform,
        subject,
        services,
        frame,
        has_written,
        unseen_writes,
        small_nests,
        inspectors: 0,
        shared_errno: None,
        mapped: Vec::new(),
        fallbacks: Vec::new(),
        is_in_loop: false,
        are_all_sliced: true,
    };
    let mut parts = Block::new();
    if P::IS_TRANSACTION && fails_in_one_way(&subject.region.body) {
        let word = Value::variable(Type::PTR).named("errno");
        parts = planner.cleared_word(word);
        planner.shared_errno = Some(word);
    }
    parts.extend(planner.parts(&subject.division.prelude));
    parts.extend(planner.parts(&subject.division.parts));
    let mut mapped = planner.mapped;
    let mut routines = planner.fallbacks;
    if planner.are_all_sliced {
        platform.note_streaming();
    }
    let prologue = platform.prologue();
    for nest in mapped.iter_mut() {
        nest.code.splice(..0, prologue.clone());
    }
    b.extend(prologue.into_iter().chain(parts));
    let mut body = b.finish();
    gridlift_ir::remove_dead(&mut body, &[]);
    routines.push(Routine {
        name,
        role: if subject.division.only_replays {
            Role::Fallback
        } else {
            Role::Host
        },
        parameters: vec![services.run, frame],
        result: Some(Type::BOOL),
        body,
    });
    Plan {
        routines,
        nests: mapped,
    }
}

impl<P: Platform> Planner<'_, P> {
    fn parts(&mut self, parts: &[Part]) -> Block {
        let mut b = Builder::default();
        for part in parts {
            match part {
                Part::Zeroing(..) if !P::IS_TRANSACTION => {}
                Part::Nest(stmt, analysis) | Part::Zeroing(stmt, analysis)
                    if P::IS_TRANSACTION || Step::weights(&analysis.steps).parallel > 0.0 =>
                {
                    self.lifted(&mut b, stmt, analysis);
                }
                Part::Loop(stmt, inner) => {
                    let mut shell = stmt.clone();
                    let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
                    shell
                        .body_mut()
                        .into_iter()
                        .for_each(|body| *body = self.parts(inner));
                    self.is_in_loop = was_in_loop;
                    b.extend([shell]);
                }
                _ => self.plain(&mut b, vec![part.stmt().clone()]),
            }
        }
        b.finish()
    }

    fn plain(&mut self, b: &mut Builder, block: Block) {
        let writes = any_stmt(&block, |stmt| {
            stmt.has_effect() && !matches!(stmt.kind, Kind::Exit { .. })
        });
        if writes && !P::IS_TRANSACTION {
            b.when(block[0].guard, |b| {
                let before = b.get(self.unseen_writes);
                b.set(self.unseen_writes, before + 1);
                b.set(self.has_written, true.into());
            });
        }
        let mut block = self.platform.on_host(block);
        let region = self.subject.region;
        walk_mut(&mut block, &mut |stmt| {
            let Kind::Exit {
                target: Target::Source(exit),
                values,
            } = stmt.kind.clone()
            else {
                return;
            };
            stmt.kind = Kind::Group(Builder::build(|b| {
                if let Some(word) = self.shared_errno {
                    self.set_errno(b, word);
                }
                for (slot, value) in region.outputs[exit as usize].iter().zip(values) {
                    b.store(Memory::Host, self.frame.offset(slot.offset), value);
                }
                b.store(
                    Memory::Host,
                    exit_cell(region, self.frame),
                    Value::constant(Type::I32, i64::from(exit) + 1),
                );
                b.leave(true.into());
            }));
        });
        b.extend(block);
    }

    fn lifted(&mut self, b: &mut Builder, original: &Stmt, analysis: &Analysis) {
        let carried = original.as_loop().map_or(&[][..], |inner| &inner.carried);
        let cells: Vec<_> = carried
            .iter()
            .map(|carried| b.cell(carried.initial))
            .collect();
        let keep = |b: &mut Builder, results: Vec<Value>| {
            cells
                .iter()
                .zip(results)
                .for_each(|(&cell, result)| b.set(cell, result))
        };
        b.when(original.guard, |b| {
            let preloads = &analysis.nest.preloads;
            for stmt in preloads.iter() {
                self.preload(b, stmt);
            }
            let is_admitted = match self.small_nests.filter(|_| self.is_in_loop) {
                Some(small_nests) => small_nests.admits(b, original, analysis),
                None => true.into(),
            };
            let (has_run, mut folded) = b.group(is_admitted, |b| self.nest(b, analysis));
            let has_run = is_admitted & has_run;
            b.when(has_run, |b| {
                b.set(self.has_written, true.into());
                keep(
                    b,
                    analysis
                        .nest
                        .results
                        .iter()
                        .map(|&result| folded.value(result))
                        .collect(),
                );
            });
            b.when(!has_run, |b| {
                // A loop in passes often declines to run, and must not take the region's other nests with it.
                let is_optional = Value::from(analysis.nest.pays.is_some()) | !is_admitted;
                let must_go_on = if P::IS_TRANSACTION {
                    false.into()
                } else {
                    b.get(self.has_written) | is_optional
                };
                b.when(!must_go_on, |b| b.leave(false.into()));
                if P::IS_TRANSACTION {
                    return;
                }
                let as_written = Builder::build(|b| {
                    let mut renaming = Substitution::default();
                    let unguarded = Stmt {
                        guard: true.into(),
                        ..original.clone()
                    };
                    self.plain(b, renaming.copy(&[unguarded]));
                    let results = carried.iter().map(|carried| renaming.value(carried.result));
                    keep(b, results.collect());
                });
                if is_optional.is_false() {
                    let plan = self.subject.symbols.cpu_plan();
                    let name = format!("{plan}_fallback{}", self.fallbacks.len());
                    self.fallbacks
                        .push(outline::as_fallback(b, name, as_written));
                } else {
                    b.extend(as_written);
                }
            });
        });
        carried
            .iter()
            .zip(cells)
            .for_each(|(carried, cell)| b.get_as(cell, carried.result));
    }

    /// Follows the nest's preloads. Returns whether it has run, and what its folds then come to.
    fn nest(&mut self, b: &mut Builder, analysis: &Analysis) -> (Value, Substitution) {
        let nest = &analysis.nest;
        let pays = nest
            .pays
            .filter(|_| !P::IS_TRANSACTION)
            .unwrap_or(true.into());
        let mut holds = self.checks(b, pays, &analysis.checks);
        if let Some(inspector) = &analysis.inspector {
            // That no inspection is needed follows from the inputs alone, and so may be true where a check has failed.
            holds = holds & b.when(holds, |b| self.inspect(b, analysis, inspector));
        }
        holds = self.checks(b, holds, &analysis.inspected_checks);
        match (nest.errno, self.shared_errno) {
            (Some(word), Some(shared)) => b.define(word, shared),
            (Some(word), None) => b.extend(self.cleared_word(word)),
            (None, _) => {}
        }
        let mut cells = Builder::default();
        let states = States::new(&mut cells, &nest.folds, 1);
        let prologue = Builder::default();
        let mut run = NestRun {
            analysis,
            states,
            prologue,
            is_ready: true.into(),
            temporaries: Vec::new(),
            footprints: Vec::new(),
        };
        for &(address, bytes) in &nest.scratch {
            let granted = run.temporary(self.services, bytes.max(1));
            run.prologue.define(address, granted);
        }
        let mut folded = Substitution::default();
        let slices = (P::IS_TRANSACTION && !self.is_in_loop)
            .then(|| Slices::of(analysis))
            .flatten();
        self.are_all_sliced &= slices.is_some();
        let mut surveyed = Builder::default();
        let is_cleared = self.survey(&mut surveyed, &mut run);
        let steps = Builder::build(|b| {
            match &slices {
                Some(slices) => slices.for_each(b, self.services, |b, step| {
                    self.platform.step(b, step, &mut run)
                }),
                None => analysis
                    .steps
                    .iter()
                    .for_each(|step| self.platform.step(b, step, &mut run)),
            }
            for (index, fold) in nest.folds.iter().enumerate() {
                let last = fold.combine(&fold.state_of(&fold.initial), &run.states.get(b, index));
                fold.results
                    .iter()
                    .zip(last)
                    .for_each(|(&result, value)| folded.insert(result, value));
            }
        });
        let cells = cells.finish();
        let prologue = run.prologue.finish();
        // The check of the mapping needs footprints that follow from the inputs.
        self.mapped.extend(analysis.survey.is_none().then(|| {
            MappedNest {
                analysis: analysis.clone(),
                run: self.services.run,
                code: [&cells[..], &prologue, &steps].concat(),
                folded: nest
                    .folds
                    .iter()
                    .flat_map(|fold| &fold.results)
                    .map(|&result| folded.value(result))
                    .collect(),
            }
        }));
        b.extend(cells);
        let has_run = b.when(holds, |b| {
            b.extend(prologue);
            b.when(run.is_ready, |b| {
                for slices in slices.iter() {
                    slices.announce(b, self.services);
                }
                b.extend(surveyed.finish());
                b.when(is_cleared, |b| self.declare(b, analysis, run.footprints))
            })
        });
        b.when(has_run, |b| {
            b.extend(steps);
            b.extend(self.platform.on_host(folded.copy(&nest.poststores)));
            if let Some(word) = nest.errno.filter(|_| self.shared_errno.is_none()) {
                self.set_errno(b, word);
            }
        });
        run.temporaries
            .into_iter()
            .for_each(|temporary| self.services.release(b, temporary));
        (has_run, folded)
    }

    /// Makes the nest's survey, if it has one, and returns whether the nest may go on.
    fn survey(&mut self, b: &mut Builder, run: &mut NestRun) -> Value {
        let Some(survey) = &run.analysis.survey else {
            return true.into();
        };
        survey
            .steps
            .iter()
            .for_each(|step| self.platform.step(b, step, run));
        b.extend(self.platform.on_host(survey.summary.clone()));
        self.checks(b, true.into(), &survey.checks)
    }

    fn preload(&mut self, b: &mut Builder, stmt: &Stmt) {
        match &stmt.kind {
            Kind::Call {
                callee: Callee::IsReadable,
                arguments,
                results,
            } => {
                let is_readable = b.when(stmt.guard, |b| self.services.is_readable(b, arguments));
                b.define(results[0], is_readable);
            }
            _ => b.extend(self.platform.on_host(vec![stmt.clone()])),
        }
    }

    fn checks(&self, b: &mut Builder, so_far: Value, checks: &[Check]) -> Value {
        checks.iter().fold(so_far, |so_far, check| {
            b.when(so_far & !check.condition, |b| {
                self.services.guard_failed(b, check.otherwise)
            });
            so_far & check.condition
        })
    }

    fn declare(&self, b: &mut Builder, analysis: &Analysis, own: Vec<Footprint>) -> Value {
        let mut names = analysis.names.clone();
        names.resize(names.len() + own.len(), "a temporary".into());
        let with_element = |footprint: Footprint| {
            let mut bytes = 0;
            Step::for_each_block(&analysis.steps, &mut |block| {
                walk(block, &mut |stmt| {
                    let access = stmt
                        .access()
                        .filter(|(place, _)| place.memory == Memory::Array(footprint.array));
                    bytes = access.map_or(bytes, |(_, ty)| ty.bytes());
                });
            });
            Declared {
                footprint,
                element_bytes: bytes,
                is_in_place: false.into(),
            }
        };
        let mut footprints: Vec<_> = analysis
            .footprints
            .iter()
            .cloned()
            .chain(own)
            .map(with_element)
            .collect();
        for input in footprints
            .iter_mut()
            .filter(|declared| !declared.footprint.writes)
        {
            let is_output = in_place::is_output(analysis, input.footprint.array);
            if P::IS_TRANSACTION {
                // A kernel finds each array through its declaration, so the input must have one.
                input.is_in_place = is_output;
            } else {
                input.footprint.run = is_output.select(0.into(), input.footprint.run);
            }
        }
        self.services.declare(b, &footprints, &names)
    }

    /// Defines the inspector's results, from an earlier run of it if they still hold. Returns whether it could.
    fn inspect(&mut self, b: &mut Builder, analysis: &Analysis, inspector: &Analysis) -> Value {
        let results: Vec<_> = inspector
            .nest
            .folds
            .iter()
            .flat_map(|fold| fold.results.clone())
            .collect();
        let found = b.reserve(Memory::Private, 8 * results.len() as i64);
        self.inspectors += 1;
        let key = [
            vec![self.inspectors.into(), b.get(self.unseen_writes)],
            free_variables(&inspector.nest.body).into_iter().collect(),
        ];
        let keep = |b: &mut Builder, values: &[Value]| {
            (0..)
                .zip(values)
                .for_each(|(index, &value)| b.store(Memory::Host, found.offset(8 * index), value))
        };
        // On a device, a wider range would mean more to copy.
        let (is_needless, widest) = narrow::widest_ranges(analysis)
            .filter(|_| !P::IS_TRANSACTION)
            .unwrap_or((false.into(), Vec::new()));
        keep(b, &widest);
        let is_known = is_needless
            | b.when(!is_needless, |b| {
                self.services.recall(b, &key.concat(), found)
            });
        let has_run = b.when(!is_known, |b| {
            let preloads = &inspector.nest.preloads;
            for stmt in preloads.iter() {
                self.preload(b, stmt);
            }
            let (has_run, mut folded) = self.nest(b, inspector);
            b.when(has_run, |b| {
                keep(
                    b,
                    &results
                        .iter()
                        .map(|&result| folded.value(result))
                        .collect::<Vec<_>>(),
                );
                self.services.remember(b, found, results.len() as i64);
            });
            has_run
        });
        b.when(is_known | has_run, |b| {
            for (index, &result) in (0..).zip(&results) {
                b.push(Kind::Load {
                    result,
                    place: Place::new(found.offset(8 * index), Memory::Host, result.ty()),
                });
            }
        });
        is_known | has_run
    }

    /// Points a variable at a word that is zero.
    fn cleared_word(&mut self, word: Value) -> Block {
        self.platform.on_host(Builder::build(|b| {
            b.push(Kind::Reserve {
                result: word,
                bytes: 8,
                memory: Memory::Private,
            });
            b.store(Memory::Host, word, 0.into());
        }))
    }

    fn set_errno(&mut self, b: &mut Builder, word: Value) {
        let mut reader = Builder::default();
        let code = reader.load(Memory::Host, word, Type::I64) & ((1 << ERRNO_CODE_BITS) - 1);
        b.extend(self.platform.on_host(reader.finish()));
        b.when(!code.equals(0), |b| {
            let errno = errno_address(b);
            b.store(Memory::Host, errno, code.resized(Type::I32));
        });
    }
}

/// Whether some calls in a block may set `errno`, and all would set it to the same number.
fn fails_in_one_way(block: &[Stmt]) -> bool {
    let mut has_domain_errors = false;
    let mut has_range_errors = false;
    walk(block, &mut |stmt| {
        if let Kind::Call {
            callee: Callee::MathsWithErrno(function),
            ..
        } = stmt.kind
        {
            let errors = function.errors();
            has_domain_errors |= errors.domain;
            has_range_errors |= errors.overflow || errors.underflow;
        }
    });
    has_domain_errors != has_range_errors
}

pub fn errno_address(b: &mut Builder) -> Value {
    b.call(Callee::Named("__errno_location".into()), &[], Type::PTR)
}
