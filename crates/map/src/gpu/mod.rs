//! The mapping to a GPU. Each kernel becomes a box of tiles, and a group of threads takes one tile at a time.

mod alternating;
mod host;
mod launch;
mod long_sums;
mod partition;
mod pivot_blocks;
mod portable;
mod quotients;
mod time_tiles;
mod trees;
mod uniforms;
mod wavefront;

use std::collections::HashMap;

use gridlift_abi::Region;
use gridlift_ir::text::Printer;
use gridlift_ir::{
    Block, Builder, Callee, DeviceOperation, Kind, Routine, Stmt, Symbols, Type, Value, any_stmt,
};
use gridlift_poly::{Dimension, Kernel, Step};

pub use portable::expanded as expand_matrix_tiles;

use self::time_tiles::Tiled;
use crate::host::plan::{self, NestRun, Platform};
use crate::host::services::Services;
use crate::lower::{matrix_tiles, overlap};
use crate::recipes::gpu::Fronts;
use crate::recipes::{self, Context, Proposal, Recipe, Repetition};
use crate::schedule::{Method, Schedule};
use crate::{Mapping, Subject};

/// From this number on, a kernel's arrays are those that the host picks for each launch.
const PICKED_ARRAYS: u32 = 1 << 16;

/// An array of a kernel's that stands for another in each launch.
#[derive(Clone, Copy)]
struct Picked {
    number: u32,
    array: Value,
}

struct Gpu<'a> {
    services: Services,
    symbols: &'a Symbols,
    exact_math: bool,
    mapping: Mapping,
    schedules: Printer,
    /// By their numbers, the kernels that have a version with matrix tiles.
    with_matrix_tiles: Vec<(usize, Routine)>,
    /// The numbers of the kernels, by their fingerprints. The copies of an inlined function share one.
    known_kernels: HashMap<String, usize>,
    /// Whether the next kernels have been promised the next numbers.
    is_offering_variants: bool,
    prologue: Builder,
    /// Whether the present step is inside a repetition.
    is_repeated: bool,
    /// Why no GPU can run the region.
    refusal: Option<String>,
    /// The types for which the prologue compares complex division with the host's.
    compared_quotients: Vec<Type>,
}

pub fn map(subject: &Subject, exact_math: bool) -> Result<Mapping, String> {
    let services = Services {
        run: Value::variable(Type::PTR),
    };
    let symbols = subject.symbols;
    let mut gpu = Gpu {
        services,
        symbols,
        exact_math,
        mapping: Mapping::default(),
        schedules: Printer::default(),
        with_matrix_tiles: Vec::new(),
        known_kernels: HashMap::new(),
        is_offering_variants: false,
        prologue: Builder::default(),
        is_repeated: false,
        refusal: None,
        compared_quotients: Vec::new(),
    };
    let plan = plan::write(&mut gpu, subject, services, symbols.gpu_plan());
    let mut mapping = Mapping {
        host: plan.routines,
        nests: plan.nests,
        schedules: gpu.schedules.finish(),
        ..gpu.mapping
    };
    mapping.flags |= Region::HAS_PARTITIONS;
    if !gpu.with_matrix_tiles.is_empty() {
        let mut other = mapping.device.clone();
        gpu.with_matrix_tiles
            .into_iter()
            .for_each(|(number, kernel)| other.routines[number] = kernel);
        if other
            .routines
            .iter()
            .any(|kernel| any_stmt(&kernel.body, multiplies_tiles))
        {
            for (program, has_tiles) in [(&mut mapping.device, false), (&mut other, true)] {
                program
                    .routines
                    .push(matrix_tiles::probe(symbols.part("probe"), has_tiles));
            }
            mapping.flags |= Region::HAS_PROBE;
        }
        mapping.with_matrix_tiles = Some(other);
    }
    mapping.with_shuffles = mapping.device.clone();
    mapping.device = portable::expanded(&mapping.with_shuffles);
    gpu.refusal.map_or(Ok(mapping), Err)
}

fn multiplies_tiles(stmt: &Stmt) -> bool {
    matches!(
        stmt.kind,
        Kind::Call {
            callee: Callee::Device(DeviceOperation::MultiplyTiles { .. }),
            ..
        }
    )
}

impl Platform for Gpu<'_> {
    const IS_TRANSACTION: bool = true;

    fn on_host(&mut self, block: Block) -> Block {
        self.through_services(block)
    }

    fn note_streaming(&mut self) {
        self.mapping.flags |= Region::STREAMS;
    }

    fn prologue(&mut self) -> Block {
        std::mem::take(&mut self.prologue).finish()
    }

    fn step(&mut self, b: &mut Builder, step: &Step, nest: &mut NestRun) {
        match step {
            Step::Repeat(rounds, steps) => {
                let repetition = Repetition {
                    rounds: *rounds,
                    steps: steps.clone(),
                };
                let proposal = self.decide(recipes::gpu::REPETITION, &repetition, step, nest);
                let was_repeated = std::mem::replace(&mut self.is_repeated, true);
                self.follow(b, &proposal, &[], nest);
                if !proposal.is_uncovered().is_false() {
                    b.when(proposal.is_uncovered(), |b| {
                        self.repeat(b, *rounds, steps, nest)
                    });
                }
                self.is_repeated = was_repeated;
            }
            Step::Wavefront(kernel) => {
                let once = Dimension {
                    index: Value::variable(Type::I64),
                    count: 1.into(),
                };
                self.fronts(b, once, kernel, nest);
            }
            Step::Serial(body) => {
                let proposal = self.decide(recipes::gpu::SERIAL, body, step, nest);
                self.follow(b, &proposal, &[], nest);
            }
            Step::Parallel(kernel) => self.parallel(b, kernel, &[], nest),
        }
    }
}

impl Gpu<'_> {
    fn repeat(&mut self, b: &mut Builder, rounds: Dimension, steps: &[Step], nest: &mut NestRun) {
        match steps {
            [Step::Wavefront(kernel)] => self.fronts(b, rounds, kernel, nest),
            _ => plan::repeat(self, b, rounds, steps, nest),
        }
    }

    fn fronts(&mut self, b: &mut Builder, rounds: Dimension, kernel: &Kernel, nest: &mut NestRun) {
        let step = Step::Wavefront(kernel.clone());
        let kernel = kernel.clone();
        let proposal = self.decide(
            recipes::gpu::WAVEFRONT,
            &Fronts { rounds, kernel },
            &step,
            nest,
        );
        self.follow(b, &proposal, &[], nest);
    }

    fn parallel(
        &mut self,
        b: &mut Builder,
        kernel: &Kernel,
        picked: &[Picked],
        nest: &mut NestRun,
    ) {
        self.mapping.advice = self.mapping.advice.or(recipes::gpu::advice(kernel));
        let step = Step::Parallel(kernel.clone());
        let proposal = self.decide(recipes::gpu::PARALLEL, kernel, &step, nest);
        self.follow(b, &proposal, picked, nest);
    }

    fn decide<Input>(
        &mut self,
        recipes: &[Recipe<Input>],
        input: &Input,
        step: &Step,
        nest: &NestRun,
    ) -> Proposal {
        let context = Context {
            folds: &nest.analysis.nest.folds,
            footprints: &nest.analysis.footprints,
            threads: 1.into(),
            vector_bytes: &[],
            queued_rounds: None,
            is_repeated: self.is_repeated,
            columns_in_strips: None,
        };
        let decision = recipes::decide(recipes, input, &context);
        decision.print(step, &mut self.schedules);
        decision.proposal
    }

    fn follow(
        &mut self,
        b: &mut Builder,
        proposal: &Proposal,
        picked: &[Picked],
        nest: &mut NestRun,
    ) {
        for (number, case) in proposal.cases.iter().enumerate() {
            let is_taken = proposal.takes(number);
            b.when(is_taken, |b| {
                self.run(b, &case.variants, is_taken, picked, nest)
            });
        }
    }

    fn run(
        &mut self,
        b: &mut Builder,
        variants: &[Schedule],
        is_taken: Value,
        picked: &[Picked],
        nest: &mut NestRun,
    ) {
        let schedule = &variants[0];
        match &schedule.method {
            Method::TimeTiles(tiles) => {
                let tiled = Tiled {
                    schedule,
                    tiles,
                    write: &overlap::plane::write,
                };
                tiled.run(self, b, is_taken, nest)
            }
            Method::TimeMarch { tiles, pipeline } => {
                let tiled = Tiled {
                    schedule,
                    tiles,
                    write: &|b, launch, worker| overlap::march::write(b, launch, pipeline, worker),
                };
                tiled.run(self, b, is_taken, nest)
            }
            Method::PivotBlocks { closure, pivots } => {
                pivot_blocks::run(self, b, closure, *pivots, nest)
            }
            Method::SumsInChunks(method) => long_sums::run(self, b, schedule, method, nest),
            Method::Alternating(copy_back) => copy_back.run_alternating(self, b, nest),
            Method::FrontInThreads { rounds, windows } => match windows {
                Some(windows) => wavefront::in_pipeline(self, b, schedule, *rounds, windows, nest),
                None => wavefront::in_place(self, b, schedule, *rounds, nest),
            },
            _ => self.launch_best(b, variants, picked, nest),
        }
    }
}

fn give_up_unless(b: &mut Builder, holds: Value) {
    b.when(!holds, |b| b.leave(false.into()));
}
