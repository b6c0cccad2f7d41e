//! The size of a call, worked out before it starts. It only steers choices, so it may guess, but it must not fault.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{
    Builder, Callee, Facts, Kind, Loop, Op, Stmt, Substitution, Surroundings, Type, Value,
    any_stmt, free_variables, logic, walk,
};
use gridlift_poly::{Analysis, Dimension, Footprint, Kernel, Step};

use super::simulated_time::SimulatedTime;
use crate::recipes::gpu::WAVEFRONT_TILE;
use crate::records::Estimate;
use crate::shape::corner;
use crate::shape::cost::operations;
use crate::shape::has_loop;
use crate::shape::lanes::has_lines_in_lanes;
use crate::shape::strides::lane_dimension;
use crate::{Part, Subject};

/// Guesses for what cannot be known: the size of a dimension, the length of an inner loop, and of a loop that ends on a test.
const UNKNOWN_SIZE: i64 = 1000;
const UNKNOWN_TRIPS: i64 = 16;
const LIKELY_ROUNDS: i64 = 64;
/// Within so many of the host's loops, a dimension of unknown size is more likely to be short, as an inner loop is.
const DEEP_IN_LOOPS: usize = 3;
/// A kernel with fewer operations does not repay handing it to the runtime.
const LEAST_LAUNCH: f64 = 8000.0;
/// Nor does one whose rows are shorter than a vector, or a wavefront with a side of less than a few rows of a tile.
const SHORTEST_SWEEP: i64 = 4;
const THINNEST_WAVEFRONT: i64 = 8;

/// A diagonal of tiles is a chain of over a hundred barriers, which takes as long as this many launches.
const WAVEFRONT_LAUNCH: f64 = 5.0;
/// A `memset` stores at least a word at a time.
const BYTE_FILL_OPERATIONS: f64 = 1.0 / 8.0;

fn fills_bytes(kernel: &Kernel) -> bool {
    matches!(&kernel.body[..], [Stmt { kind: Kind::Store { value, .. }, .. }]
        if value.ty() == Type::I8 && value.bits().is_some())
}

impl Estimate {
    fn zero() -> Self {
        let zero = Value::from(0.0);
        Self {
            parallel_work: zero,
            serial_work: zero,
            bytes: zero,
            launches: zero,
        }
    }

    fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self {
            parallel_work: change(self.parallel_work),
            serial_work: change(self.serial_work),
            bytes: change(self.bytes),
            launches: change(self.launches),
        }
    }
}

fn sum(a: Estimate, b: Estimate) -> Estimate {
    Estimate {
        parallel_work: plus(a.parallel_work, b.parallel_work),
        serial_work: plus(a.serial_work, b.serial_work),
        bytes: plus(a.bytes, b.bytes),
        launches: plus(a.launches, b.launches),
    }
}

fn plus(a: Value, b: Value) -> Value {
    match (a.real(), b.real()) {
        (Some(a), Some(b)) => (a + b).into(),
        (Some(0.0), _) => b,
        (_, Some(0.0)) => a,
        _ => a + b,
    }
}

/// A product that is worked out at once if it can be.
pub fn times(a: Value, b: Value) -> Value {
    match (a.real(), b.real()) {
        (Some(a), Some(b)) => (a * b).into(),
        (Some(0.0), _) | (_, Some(1.0)) => a,
        (_, Some(0.0)) | (Some(1.0), _) => b,
        _ => a * b,
    }
}

/// Measures work in terms of the variables that are at hand.
#[derive(Default)]
struct Meter {
    known: HashSet<Value>,
    /// Counters stand at their middle, and loads at what memory held at the start.
    guesses: Substitution,
    counters: HashSet<Value>,
    /// The trip counts of loops that do not show theirs.
    likely_trips: HashMap<Value, Value>,
    /// The counters of those loops among them that have no other way to end.
    counted: HashSet<Value>,
    /// The host's loops around what is measured.
    host_depth: usize,
    /// Whether the length of some loop could not be counted.
    has_guessed: bool,
}

/// The operations in a kernel, given all that it uses.
pub fn work(kernel: &Kernel) -> Value {
    let sizes = kernel
        .dimensions
        .iter()
        .flat_map(|dimension| dimension.count.variables().to_vec());
    Meter {
        known: free_variables(&kernel.body)
            .into_iter()
            .chain(sizes)
            .collect(),
        ..Meter::default()
    }
    .kernel(kernel)
}

/// The operations in those steps of a nest that repay a launch, given its inputs and its preloads.
pub fn shared_work(original: &Stmt, analysis: &Analysis) -> Value {
    let inputs = free_variables(std::slice::from_ref(original));
    let preloaded = analysis.nest.preloads.iter().flat_map(Stmt::definitions);
    let mut meter = Meter {
        known: inputs.into_iter().chain(preloaded).collect(),
        ..Meter::default()
    };
    match analysis.survey {
        Some(_) => meter.block(&analysis.nest.body),
        None => meter.steps(&analysis.steps).parallel_work,
    }
}

impl Meter {
    fn guess(&mut self, value: Value) -> Option<Value> {
        let guess = self.guesses.value(value);
        if !guess.uses_any(|variable| !self.known.contains(variable)) {
            return Some(guess);
        }
        let [_, a, b] = value.operands_of(Op::Select)?;
        self.guess(if a.bits().is_some() { b } else { a })
    }

    fn count(&mut self, count: Value, unknown: i64) -> Value {
        let known = self.guess(count);
        self.has_guessed |= known.is_none();
        known.unwrap_or(unknown.into()).max(0)
    }

    /// Zero where a guard is known not to hold.
    fn scaled(&mut self, guard: Value, amount: Value) -> Value {
        let mut tests = logic::conjuncts(guard);
        tests.retain(|test| !test.uses_any(|variable| self.counters.contains(variable)));
        logic::all(tests.into_iter().filter_map(|test| self.guess(test))).select(amount, 0)
    }

    fn enter(&mut self, counter: Value, trips: Value) -> Value {
        self.counters.insert(counter);
        self.guesses.insert(counter, trips / 2);
        trips.to_real()
    }

    fn dimension(&mut self, dimension: &Dimension) -> Value {
        let is_deep = self.host_depth >= DEEP_IN_LOOPS;
        let unknown = if is_deep { UNKNOWN_TRIPS } else { UNKNOWN_SIZE };
        let count = self.count(dimension.count, unknown);
        self.enter(dimension.index, count)
    }

    fn trips(&mut self, inner: &Loop) -> Value {
        self.has_guessed |= inner.trips().is_none() && !self.counted.contains(&inner.counter);
        let likely = self.likely_trips.get(&inner.counter).copied();
        let limit = inner.limit.map(|limit| {
            if inner.repeat.is_true() {
                limit
            } else {
                limit.min(LIKELY_ROUNDS)
            }
        });
        let trips = match likely.or(limit) {
            Some(trips) => self.count(trips, UNKNOWN_TRIPS),
            None => SimulatedTime::of(inner)
                .and_then(|time| time.guessed(|value| self.guess(value)))
                .map_or(UNKNOWN_TRIPS.into(), |time| time.steps(UNKNOWN_TRIPS)),
        };
        self.enter(inner.counter, trips)
    }

    fn kernel(&mut self, kernel: &Kernel) -> Value {
        let points = kernel
            .dimensions
            .iter()
            .fold(1.0.into(), |points, dimension| {
                times(points, self.dimension(dimension))
            });
        let at_each = if fills_bytes(kernel) {
            BYTE_FILL_OPERATIONS.into()
        } else {
            self.block(&kernel.body)
        };
        times(points, at_each)
    }

    fn block(&mut self, block: &[Stmt]) -> Value {
        let mut seen = HashSet::new();
        let mut flat = 0.0;
        let mut loops = Value::from(0.0);
        for stmt in block {
            let own = operations(stmt, &mut seen);
            let Some(inner) = stmt.as_loop() else {
                flat += own;
                continue;
            };
            let work = times(self.trips(inner), plus(self.block(&inner.body), own.into()));
            loops = plus(loops, self.scaled(stmt.guard, work));
        }
        plus(loops, flat.into())
    }

    /// Whether the sizes of a call leave a light kernel's vectors or tiles nearly empty. It then does no better than
    /// serial code, and the call is left to the outer loop in the original code.
    fn is_too_thin(&mut self, step: &Step) -> Value {
        let (sides, least) = match step {
            Step::Wavefront(kernel) => (kernel.dimensions.clone(), THINNEST_WAVEFRONT),
            Step::Parallel(kernel) if kernel.dimensions.len() > 1 && !has_loop(&kernel.body) => (
                vec![kernel.dimensions[lane_dimension(&kernel.dimensions, &kernel.body)]],
                SHORTEST_SWEEP,
            ),
            Step::Parallel(kernel) if has_lines_in_lanes(kernel) => {
                (kernel.dimensions.clone(), SHORTEST_SWEEP)
            }
            _ => return false.into(),
        };
        let variable = sides.iter().filter(|side| side.count.signed().is_none());
        logic::any(
            variable
                .map(|side| self.count(side.count, UNKNOWN_SIZE).less(least))
                .collect::<Vec<_>>(),
        )
    }

    fn steps(&mut self, steps: &[Step]) -> Estimate {
        let [zero, one] = [0.0, 1.0].map(Value::from);
        let of_step = |step: &Step| match step {
            Step::Serial(block) => Estimate {
                serial_work: self.block(block),
                launches: one,
                ..Estimate::zero()
            },
            Step::Parallel(kernel) | Step::Wavefront(kernel) => {
                let work = self.kernel(kernel);
                let sides = kernel
                    .dimensions
                    .iter()
                    .map(|dimension| self.count(dimension.count, UNKNOWN_SIZE));
                let diagonals = sides
                    .fold(Value::from(0), |sum, side| sum + side)
                    .div_ceil(WAVEFRONT_TILE)
                    .to_real();
                let is_small = work.less(Value::from(LEAST_LAUNCH)) | self.is_too_thin(step);
                let launches = if matches!(step, Step::Wavefront(_)) {
                    times(diagonals, WAVEFRONT_LAUNCH.into())
                } else {
                    one
                };
                Estimate {
                    parallel_work: is_small.select(zero, work),
                    serial_work: is_small.select(work, zero),
                    bytes: zero,
                    launches,
                }
            }
            Step::Repeat(dimension, inner) => {
                let trips = self.dimension(dimension);
                let all = self.steps(inner).map(|amount| times(amount, trips));
                match corner::kernels(dimension, inner) {
                    // One thread or one group takes all its rounds.
                    Some(_) => Estimate {
                        launches: one,
                        ..all
                    },
                    None => all,
                }
            }
        };
        steps.iter().map(of_step).fold(Estimate::zero(), sum)
    }
}

/// Follows a region's first iterations, and makes early those of its loads that cannot fault.
struct Estimator<'a> {
    b: &'a mut Builder,
    facts: &'a Facts,
    meter: Meter,
    /// What variables really hold, for those that no write can have changed.
    certain: HashMap<Value, Value>,
    loaded: HashMap<(Value, Type), Value>,
    /// No exit has been taken so far.
    arrives: Value,
    has_written: bool,
    /// The most bytes that any nest reads or writes at each pointer. They cross the bus once.
    traffic: Vec<((Value, bool), Value)>,
}

/// A region's estimate, and how far it can be trusted.
pub struct RegionEstimate {
    pub estimate: Estimate,
    /// Whether it guesses the length of no loop.
    pub is_counted: bool,
}

pub fn of_region(b: &mut Builder, subject: &Subject) -> RegionEstimate {
    let inputs = subject.region.input_variables();
    let mut meter = Meter {
        known: inputs.iter().copied().collect(),
        ..Meter::default()
    };
    let with_trips = gridlift_canon::with_likely_trips(&subject.region.body);
    walk(&with_trips, &mut |stmt| {
        let Some(inner) = stmt.as_loop() else {
            return;
        };
        if let Some(trips) = inner.trips() {
            meter.likely_trips.insert(inner.counter, trips);
            meter.counted.insert(inner.counter);
        } else if let Some(limit) = inner.limit {
            let rounds = limit.min(LIKELY_ROUNDS);
            meter.likely_trips.insert(inner.counter, rounds);
        }
    });
    let certain = inputs.iter().map(|&input| (input, input)).collect();
    let loaded = HashMap::new();
    let Surroundings {
        prelude_may_set_sizes: has_written,
        ref transients,
        ..
    } = subject.region.surroundings;
    let mut estimator = Estimator {
        b,
        facts: &subject.region.facts,
        meter,
        certain,
        loaded,
        arrives: true.into(),
        has_written,
        traffic: Vec::new(),
    };
    let mut estimate = estimator.parts(&subject.division.parts, true.into());
    let stays = |(array, writes)| {
        transients
            .iter()
            .any(|own| own.start == array && (writes || own.is_blank))
    };
    let crossing = estimator.traffic.iter().filter(|entry| !stays(entry.0));
    let bytes = crossing.fold(0.0.into(), |sum, entry| plus(sum, entry.1));
    // The prelude writes arrays of the body's, whose bytes are counted already.
    estimate = sum(
        estimate,
        estimator.parts(&subject.division.prelude, false.into()),
    );
    estimate.bytes = bytes;
    RegionEstimate {
        estimate,
        is_counted: !estimator.meter.has_guessed,
    }
}

impl Estimator<'_> {
    fn certainly(&self, value: Value) -> Option<Value> {
        let pairs: Option<Vec<_>> = value
            .variables()
            .iter()
            .map(|v| Some((*v, *self.certain.get(v)?)))
            .collect();
        pairs.map(|pairs| Substitution::of(pairs).value(value))
    }

    fn load(&mut self, stmt: &Stmt, runs: Value) {
        let Kind::Load { result, place } = stmt.kind else {
            return;
        };
        let Some(address) = self
            .certainly(place.address)
            .filter(|_| !result.ty().is_float())
        else {
            return;
        };
        let guard = if self.facts.is_readable(address, result.ty().bytes()) {
            true.into()
        } else {
            self.arrives & runs & self.certainly(stmt.guard).unwrap_or(false.into())
        };
        let early = match self.loaded.get(&(address, result.ty())) {
            Some(&earlier) if guard.is_false() => earlier,
            None if guard.is_false() => return,
            _ => self.b.when(guard, |b| {
                b.load_from(gridlift_ir::Place { address, ..place }, result.ty())
            }),
        };
        self.loaded.entry((address, result.ty())).or_insert(early);
        self.meter.known.insert(early);
        self.meter.guesses.insert(result, early);
        if !self.has_written && !guard.is_false() {
            self.certain.insert(result, early);
        }
    }

    /// `runs` implies that the parts are reached, unless an exit comes first.
    fn parts(&mut self, parts: &[Part], runs: Value) -> Estimate {
        let zero = Value::from(0.0);
        let mut total = Estimate::zero();
        for part in parts {
            let stmt = part.stmt();
            let whole = std::slice::from_ref(stmt);
            let guard = self.certainly(stmt.guard);
            let inside = runs & guard.unwrap_or(false.into());
            let own = match part {
                Part::Plain(_) => {
                    self.load(stmt, runs);
                    // On a GPU, each access of a loop that the host runs is a trip across the bus.
                    let work = self.meter.block(whole);
                    Estimate {
                        serial_work: work,
                        launches: if stmt.as_loop().is_some() { work } else { zero },
                        ..Estimate::zero()
                    }
                }
                Part::Nest(_, analysis) => {
                    let estimate = self.nest(analysis, inside);
                    self.guess_results(stmt, analysis);
                    estimate
                }
                Part::Zeroing(..) => Estimate::zero(),
                Part::Loop(_, inner) => self.repeat(stmt, inner, inside),
            };
            total = sum(
                total,
                own.map(|amount| self.meter.scaled(stmt.guard, amount)),
            );
            if any_stmt(whole, |stmt| matches!(stmt.kind, Kind::Exit { .. })) {
                self.arrives = self.arrives & !guard.unwrap_or(true.into());
            }
            let allocates = |stmt: &Stmt| {
                matches!(
                    stmt.kind,
                    Kind::Call {
                        callee: Callee::Allocate(_),
                        ..
                    } | Kind::Exit { .. }
                )
            };
            self.has_written |= any_stmt(whole, |stmt| stmt.has_effect() && !allocates(stmt));
        }
        total
    }

    fn repeat(&mut self, stmt: &Stmt, parts: &[Part], runs: Value) -> Estimate {
        let inner = stmt.as_loop().expect("the host only repeats loops");
        let starts = self
            .certainly(inner.limit.map_or(true.into(), |limit| !limit.less(1)))
            .unwrap_or(false.into());
        self.certain.insert(inner.counter, 0.into());
        for carried in &inner.carried {
            if let Some(first) = self.certainly(carried.initial) {
                self.certain.insert(carried.current, first);
            }
            if let Some(guess) = self
                .meter
                .guess(carried.initial)
                .filter(|guess| guess.ty() != Type::BOOL)
            {
                self.meter.guesses.insert(carried.current, guess);
            }
        }
        let trips = self.meter.trips(inner);
        self.meter.host_depth += 1;
        let round = self.parts(parts, runs & starts);
        self.meter.host_depth -= 1;
        round.map(|amount| times(amount, trips))
    }

    /// A loop that keeps loading a size from a global variable hands that on to the loops after it.
    fn guess_results(&mut self, original: &Stmt, analysis: &Analysis) {
        for (variable, &result) in original
            .definitions()
            .into_iter()
            .zip(&analysis.nest.results)
        {
            if let Some(guess) = self.meter.guess(result).filter(|_| !result.ty().is_float()) {
                self.meter.guesses.insert(variable, guess);
            }
        }
    }

    fn nest(&mut self, analysis: &Analysis, runs: Value) -> Estimate {
        analysis
            .nest
            .preloads
            .iter()
            .for_each(|stmt| self.load(stmt, runs));
        let mut estimate = match analysis.survey {
            // The size of its chunks is not known yet.
            Some(_) => Estimate {
                parallel_work: self.meter.block(&analysis.nest.body),
                launches: 1.0.into(),
                ..Estimate::zero()
            },
            None => self.meter.steps(&analysis.steps),
        };
        if let Some(pays) = analysis.nest.pays.and_then(|pays| self.meter.guess(pays)) {
            let parallel = estimate.parallel_work;
            let serial = estimate.serial_work;
            estimate.parallel_work = pays.select(parallel, 0);
            estimate.serial_work = pays.select(serial, plus(serial, parallel));
        }
        let is_scratch = |footprint: &Footprint| {
            let mut arrays = analysis.nest.scratch.iter();
            arrays.any(|&(start, _)| start == footprint.start.base())
        };
        for footprint in analysis.footprints.iter().filter(|own| !is_scratch(own)) {
            let counts = footprint
                .dimensions
                .iter()
                .map(|dimension| dimension.0)
                .chain([footprint.run]);
            let known: Option<Vec<_>> = counts.map(|count| self.meter.guess(count)).collect();
            // A range that only an inspector finds is taken to grow with the work.
            let bytes = known.map_or(estimate.parallel_work, |counts| {
                counts
                    .iter()
                    .fold(1.0.into(), |all, count| times(all, count.to_real()))
            });
            let key = (footprint.start.base(), footprint.writes);
            match self.traffic.iter_mut().find(|entry| entry.0 == key) {
                Some(entry) if entry.1 != bytes => entry.1 = entry.1.max(bytes),
                Some(_) => {}
                None => self.traffic.push((key, bytes)),
            }
        }
        // A fold's result makes the host wait for the device.
        estimate.launches = plus(estimate.launches, (analysis.nest.folds.len() as f64).into());
        estimate
    }
}
