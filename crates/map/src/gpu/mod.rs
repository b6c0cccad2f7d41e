//! The mapping to a GPU. Each kernel becomes a box of tiles, and a group of threads takes one tile at a time.

mod contraction;
mod general;
mod host;
mod launch;
mod rows;
mod transpose;
mod wavefront;

use gridlift_ir::{Block, Builder, Memory, Routine, Symbols, Type, Value};
use gridlift_poly::{Kernel, Step};

pub use wavefront::TILE as WAVEFRONT_TILE;

use crate::host::arguments::Arguments;
use crate::host::plan::{self, NestRun, Platform};
use crate::host::services::Services;
use crate::{Mapping, Subject};

/// What one thread knows of itself.
struct Thread<'a> {
    /// Its group's tile.
    coordinates: &'a [Value],
    /// Its place in the group.
    id: Value,
    /// The group's shared memory.
    shared: Value,
}

/// How a kernel is cut into tiles.
struct Layout<'a> {
    description: String,
    /// The host's values. Tiles that are neighbours in the last run at about the same time.
    extents: Vec<Value>,
    group_size: i64,
    shared_bytes: i64,
    arguments: Arguments,
    tile: Box<dyn Fn(&mut Builder, &Thread) + 'a>,
}

struct Gpu<'a> {
    services: Services,
    symbols: &'a Symbols,
    exact_math: bool,
    kernels: Vec<Routine>,
    descriptions: Vec<String>,
    flags: u32,
    prologue: Builder,
    /// Why no GPU can run the region.
    refusal: Option<String>,
}

pub fn map(subject: &Subject, exact_math: bool) -> Result<Mapping, String> {
    let (services, symbols) = (Services { run: Value::variable(Type::PTR) }, subject.symbols);
    let (kernels, descriptions, prologue) = Default::default();
    let mut gpu = Gpu { services, symbols, exact_math, kernels, descriptions, flags: 0, prologue, refusal: None };
    let host = vec![plan::write(&mut gpu, subject, services, symbols.gpu_plan())];
    let device = gridlift_ir::Program { routines: gpu.kernels };
    gpu.refusal.map_or(Ok(Mapping { host, device, descriptions: gpu.descriptions, flags: gpu.flags }), Err)
}

impl Platform for Gpu<'_> {
    const IS_TRANSACTION: bool = true;

    fn on_host(&mut self, block: Block) -> Block {
        self.through_services(block)
    }

    fn prologue(&mut self) -> Block {
        std::mem::take(&mut self.prologue).finish()
    }

    fn step(&mut self, b: &mut Builder, step: &Step, nest: &mut NestRun) {
        match step {
            Step::Repeat(dimension, steps) => plan::repeat(self, b, *dimension, steps, nest),
            Step::Wavefront(kernel) => wavefront::run(self, b, kernel, nest),
            Step::Serial(body) => self.launch(b, body, &general::one_thread(body), nest),
            Step::Parallel(kernel) => self.launch(b, &kernel.body, &layout(kernel, nest), nest),
        }
    }
}

fn layout<'a>(kernel: &'a Kernel, nest: &NestRun) -> Layout<'a> {
    if crate::shape::folds::is_ordered(&kernel.body, &nest.analysis.nest.folds) {
        return general::in_order(kernel);
    }
    let special = contraction::layout(kernel).or_else(|| rows::layout(kernel)).or_else(|| transpose::layout(kernel));
    special.unwrap_or_else(|| general::layout(kernel))
}

fn give_up_unless(b: &mut Builder, holds: Value) {
    b.when(!holds, |b| b.leave(false.into()));
}

impl Thread<'_> {
    /// An element of an array in shared memory that starts `start` bytes in.
    fn load(&self, b: &mut Builder, start: i64, index: Value, ty: Type) -> Value {
        b.load(Memory::Shared, self.shared.offset(index * ty.bytes() + start), ty)
    }

    fn store(&self, b: &mut Builder, start: i64, index: Value, value: Value) {
        b.store(Memory::Shared, self.shared.offset(index * value.ty().bytes() + start), value);
    }
}
