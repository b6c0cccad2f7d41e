//! The mapping to all cores. Each kernel becomes a task, whose tiles are the items of the thread pool.

mod pivot_blocks;
mod task;
mod wavefront;

use std::collections::HashMap;

use gridlift_abi::Region;
use gridlift_ir::text::Printer;
use gridlift_ir::{
    Block, Builder, Callee, Cell, Kind, Memory, Routine, Stmt, Symbols, Type, Value, walk_mut,
};
use gridlift_poly::{Kernel, Step};

use crate::host::plan::{self, NestRun, Platform, errno_address};
use crate::host::services::Services;
use crate::host::{estimate, flags};
use crate::lower::lower;
use crate::recipes::{self, Context, Recipe, Repetition, cores};
use crate::schedule::{Method, Schedule};
use crate::shape::bands::{self, Rows, Subscripts};
use crate::shape::scatters::Scatter;
use crate::shape::{corner, folds, grid, has_loop};
use crate::{Mapping, Subject};

struct Cpu<'a> {
    services: Services,
    symbols: &'a Symbols,
    vector_bytes: &'a [u32],
    /// The most threads that the pool will use.
    threads: Value,
    /// Whether any sweep may be waiting in the runtime's queue.
    may_have_queue: Cell,
    /// Defines those two.
    prologue: Block,
    /// The iterations of the loop around the present step, if all its steps can be deferred.
    queued_rounds: Option<Value>,
    /// The present step is inside a repetition.
    is_repeated: bool,
    /// The columns that the latest step has shared out in strips.
    columns_in_strips: Option<Value>,
    tasks: Vec<Routine>,
    /// Their symbols, by their fingerprints.
    known_tasks: HashMap<String, Value>,
    descriptions: Vec<String>,
    schedules: Printer,
    flags: u32,
}

pub fn map(subject: &Subject, vector_bytes: &[u32]) -> Mapping {
    let services = Services {
        run: Value::variable(Type::PTR),
    };
    let symbols = subject.symbols;
    let threads = Value::variable(Type::I64);
    let mut prologue = Builder::default();
    services.threads_as(&mut prologue, threads);
    let may_have_queue = prologue.cell(false.into());
    let mut cpu = Cpu {
        services,
        symbols,
        vector_bytes,
        threads,
        may_have_queue,
        prologue: prologue.finish(),
        queued_rounds: None,
        is_repeated: false,
        columns_in_strips: None,
        tasks: Vec::new(),
        known_tasks: HashMap::new(),
        descriptions: Vec::new(),
        schedules: Printer::default(),
        flags: Region::HAS_EXTENDED_STATE
            | flags::of_estimate(subject)
            | flags::of_inspectors(&subject.division.parts),
    };
    let plan = plan::write(&mut cpu, subject, services, symbols.cpu_plan());
    cpu.tasks.extend(plan.routines);
    Mapping {
        host: cpu.tasks,
        descriptions: cpu.descriptions,
        schedules: cpu.schedules.finish(),
        flags: cpu.flags,
        nests: plan.nests,
        ..Mapping::default()
    }
}

impl Platform for Cpu<'_> {
    const IS_TRANSACTION: bool = false;

    fn on_host(&mut self, block: Block) -> Block {
        let mut b = Builder::default();
        for stmt in block {
            match (&stmt.kind, stmt.access()) {
                (_, Some((place, ty))) => {
                    let may_have_queue = b.get(self.may_have_queue);
                    b.when(may_have_queue & stmt.guard, |b| {
                        self.services.settle(b, place.address, ty.bytes())
                    })
                }
                (
                    Kind::Reserve { .. }
                    | Kind::Call {
                        callee: Callee::Allocate(_) | Callee::Maths(_) | Callee::MathsWithErrno(_),
                        ..
                    },
                    _,
                ) => {}
                _ => {
                    let may_have_queue = b.get(self.may_have_queue);
                    b.when(may_have_queue & stmt.guard, |b| {
                        self.services.settle_all(b);
                        b.set(self.may_have_queue, false.into());
                    })
                }
            }
            // `GRIDLIFT_VERIFY` must not compare the blocks that come and go.
            match stmt.kind.clone() {
                Kind::Call {
                    callee: Callee::Free,
                    arguments,
                    ..
                } => {
                    b.when(stmt.guard, |b| self.services.freed(b, arguments[0]));
                }
                Kind::Call {
                    callee: Callee::Allocate(_),
                    arguments,
                    results,
                } => {
                    let block = results[0];
                    let guard = stmt.guard;
                    b.extend([stmt]);
                    let announce = |b: &mut Builder| {
                        self.services.allocated(b, block, grid::volume(&arguments))
                    };
                    b.when(guard, |b| b.when(!block.equals(0), announce));
                }
                _ => b.extend([stmt]),
            }
        }
        b.finish()
    }

    fn prologue(&mut self) -> Block {
        self.prologue.clone()
    }

    fn step(&mut self, b: &mut Builder, step: &Step, nest: &mut NestRun) {
        let scatters_fit = |kernel: &Kernel| {
            Scatter::all(&kernel.body, nest.analysis)
                .iter()
                .all(|scatter| scatter.range.is_some())
        };
        match step {
            Step::Repeat(rounds, steps) if let Some(kernels) = corner::kernels(rounds, steps) => {
                let round = kernels
                    .iter()
                    .flat_map(|kernel| corner::in_loops(&kernel.dimensions, kernel.body.clone()));
                self.step(
                    b,
                    &Step::Serial(corner::in_loops(&[*rounds], round.collect())),
                    nest,
                );
            }
            Step::Repeat(dimension, steps) => {
                let repetition = Repetition {
                    rounds: *dimension,
                    steps: steps.clone(),
                };
                self.repeat(b, &repetition, step, nest);
            }
            Step::Parallel(kernel) if scatters_fit(kernel) => {
                let kernel = cores::forwards(kernel, &self.context(nest));
                self.follow(b, cores::PARALLEL, &kernel, step, nest);
            }
            Step::Wavefront(kernel) if scatters_fit(kernel) => {
                self.follow(b, cores::WAVEFRONT, kernel, step, nest);
            }
            Step::Parallel(kernel) | Step::Wavefront(kernel) => {
                self.step(
                    b,
                    &Step::Serial(corner::in_loops(&kernel.dimensions, kernel.body.clone())),
                    nest,
                );
            }
            Step::Serial(body) if self.queued_rounds.is_some() => {
                let schedule = cores::between_sweeps(body);
                self.run(b, &schedule, &lower(&schedule, &[]), 0.0.into(), nest);
            }
            Step::Serial(block) => {
                self.services.settle_all(b);
                let mut block = crate::shape::at(block, []);
                nest.states.collect(&mut block);
                read_errno(&mut block);
                b.extend(block);
            }
        }
    }
}

impl<'a> Cpu<'a> {
    fn context<'b>(&self, nest: &NestRun<'b>) -> Context<'b>
    where
        'a: 'b,
    {
        Context {
            folds: &nest.analysis.nest.folds,
            footprints: &nest.analysis.footprints,
            threads: self.threads,
            vector_bytes: self.vector_bytes,
            queued_rounds: self.queued_rounds,
            is_repeated: self.is_repeated,
            columns_in_strips: self.columns_in_strips,
        }
    }

    fn repeat(
        &mut self,
        b: &mut Builder,
        repetition: &Repetition,
        step: &Step,
        nest: &mut NestRun,
    ) {
        let decision = recipes::decide(cores::REPETITION, repetition, &self.context(nest));
        let was_repeated = std::mem::replace(&mut self.is_repeated, true);
        if let [case] = &decision.proposal.cases[..] {
            decision.print(step, &mut self.schedules);
            self.run_schedule(b, &case.variants[0], nest);
        } else {
            let Repetition { rounds, steps } = repetition;
            let outer = self.queued_rounds;
            self.queued_rounds = can_be_queued(steps).then_some(rounds.count);
            plan::repeat(self, b, *rounds, steps, nest);
            self.queued_rounds = outer;
        }
        self.is_repeated = was_repeated;
    }

    /// Runs a step's kernel as the first recipe that applies says.
    fn follow(
        &mut self,
        b: &mut Builder,
        recipes: &[Recipe<Kernel>],
        kernel: &Kernel,
        step: &Step,
        nest: &mut NestRun,
    ) {
        let decision = recipes::decide(recipes, kernel, &self.context(nest));
        decision.print(step, &mut self.schedules);
        for (number, case) in decision.proposal.cases.iter().enumerate() {
            b.when(decision.proposal.takes(number), |b| {
                self.run_schedule(b, &case.variants[0], nest)
            });
        }
    }

    fn run_schedule(&mut self, b: &mut Builder, schedule: &Schedule, nest: &mut NestRun) {
        self.columns_in_strips = cores::columns_in_strips(schedule);
        match &schedule.method {
            Method::Front(front) => return wavefront::run(self, b, schedule, *front, nest),
            Method::PivotBlocks { closure, pivots } => {
                self.descriptions.push(schedule.description.clone());
                return pivot_blocks::run(self, b, closure, *pivots, nest);
            }
            Method::PackedProduct(_) => self.flags |= Region::PACKS_OPERANDS,
            _ => {}
        }
        let tiles = lower(schedule, &nest.analysis.nest.folds);
        self.run(b, schedule, &tiles, estimate::work(&schedule.kernel), nest);
    }
}

/// Whether each step can be deferred, and the next need not wait for it.
fn can_be_queued(steps: &[Step]) -> bool {
    // A wavefront needs a pipeline, and rows that wrap round would stop that at every step.
    let subscripts = if steps.iter().any(|step| matches!(step, Step::Wavefront(_))) {
        Subscripts::Linear
    } else {
        Subscripts::WithEdges
    };
    steps.iter().all(|step| can_be_deferred(step, subscripts))
}

fn can_be_deferred(step: &Step, subscripts: Subscripts) -> bool {
    let (body, dimensions) = match step {
        Step::Serial(body) => (body, &[][..]),
        Step::Parallel(kernel) | Step::Wavefront(kernel) => (&kernel.body, &kernel.dimensions[..]),
        Step::Repeat(..) => return false,
    };
    let is_long_and_serial = dimensions.is_empty() && has_loop(body);
    folds::used_in(body).0.is_empty()
        && !is_long_and_serial
        && bands::of(body, dimensions, Rows::one(), subscripts).is_some()
}

/// Has the calls that report an error's number take it from `errno`, and leave that as it was.
fn read_errno(block: &mut Block) {
    let mut start = Builder::default();
    let mut has_calls = false;
    let errno = errno_address(&mut start);
    let before = start.load(Memory::Host, errno, Type::I32);
    let clear = |b: &mut Builder| b.store(Memory::Host, errno, before.like(0));
    walk_mut(block, &mut |stmt: &mut Stmt| {
        let Kind::Call {
            callee: Callee::Maths(function),
            arguments,
            results,
        } = stmt.kind.clone()
        else {
            return;
        };
        let (values, &[code]) = results.split_at(function.result_scalars()) else {
            return;
        };
        has_calls = true;
        stmt.kind = Kind::Group(Builder::build(|b| {
            clear(b);
            b.push(Kind::Call {
                callee: Callee::MathsWithErrno(function),
                arguments,
                results: values.to_vec(),
            });
            let after = b.load(Memory::Host, errno, Type::I32);
            b.define(code, after.resized(Type::I64));
        }));
    });
    if has_calls {
        start.extend(std::mem::take(block));
        start.store(Memory::Host, errno, before);
        *block = start.finish();
    }
}
