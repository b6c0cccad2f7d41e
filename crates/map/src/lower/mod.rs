//! Turns a schedule into the code for one tile, on a CPU or on a GPU. It makes no choices.
//!
//! `tile` follows the levels, and infers the bounds and the guards at the edges. `staging` holds all use of local memory
//! and places its barriers. The other files lower one method each, with the sizes that the schedule gives.

mod cache;
mod handover;
mod inner_loops;
mod lanes;
pub mod matrix_tiles;
mod one_group;
pub mod overlap;
mod own_run;
mod packed;
pub mod pivot_blocks;
mod runs;
pub mod settlement;
mod slide;
mod staged_product;
mod staging;
mod stretches;
mod tile;
pub mod wavefront;

use gridlift_ir::{Builder, Fold, Memory, Value};
use gridlift_poly::Dimension;

pub use runs::{MOST_GROUPS, within_sub_group};

use crate::host::arguments::Arguments;
use crate::schedule::{Binding, Method, Schedule};

/// A box of tiles, and what each does.
pub struct Tiles<'a> {
    /// The host's values. Tiles that are neighbours in the last run at about the same time.
    pub extents: Vec<Value>,
    pub arguments: Arguments,
    pub code: Code<'a>,
    /// The same tiles with asynchronous copies, and on tensor cores if they fit those.
    pub with_matrix_tiles: Option<Code<'a>>,
}

pub struct Code<'a> {
    pub local_bytes: i64,
    pub write: Box<WriteTile<'a>>,
}

type WriteTile<'a> = dyn Fn(&mut Builder, &Worker) + 'a;

/// What a thread knows of itself. On a CPU it is a group of one.
#[derive(Clone, Copy)]
pub struct Worker<'a> {
    /// Those of its group's tile.
    pub coordinates: &'a [Value],
    /// The tiles that it takes as one, starting with that. There are only several if the schedule joins its tiles.
    pub tiles: Value,
    /// Its number in the group.
    pub thread: Value,
    pub group_size: i64,
    /// The start of the memory that the group has to itself, and its kind.
    pub local: Value,
    pub memory: Memory,
    pub vector_bytes: i64,
}

/// For the methods that are one launch or one set of tasks. The platforms put the others inside loops of the host's.
pub fn lower<'a>(schedule: &'a Schedule, folds: &'a [Fold]) -> Tiles<'a> {
    let mut arguments = Arguments::default();
    let mut extents = schedule.extents();
    let mut with_matrix_tiles = None;
    let bytes = schedule.memory.bytes;
    let passed = with_counts_passed(schedule, &mut arguments);
    let code = match &schedule.method {
        Method::Points => Code::new(bytes, move |b, worker| {
            tile::write(b, &passed, worker, folds)
        }),
        Method::Runs { together } => {
            extents = vec![runs::groups(schedule)];
            runs::code(schedule, *together, folds, &mut arguments)
        }
        Method::Handover { chain, terms } => {
            Code::new(bytes, |b, worker| handover::write(b, worker, chain, terms))
        }
        Method::OneGroup { rounds, kernels } => Code::new(bytes, |b, worker| {
            one_group::write(b, worker, *rounds, kernels)
        }),
        Method::PackedProduct(product) => packed::code(passed, product, folds),
        Method::StagedProduct(product) => {
            let plane = [2, 1].map(|back| arguments.pass(extents[extents.len() - back]));
            with_matrix_tiles = staged_product::through_copies(passed.clone(), product, plane);
            staged_product::through_registers(passed, product, plane)
        }
        Method::TimeTiles(_)
        | Method::TimeMarch { .. }
        | Method::Front(_)
        | Method::FrontInThreads { .. }
        | Method::PivotBlocks { .. }
        | Method::SumsInChunks(_)
        | Method::Alternating(_) => unreachable!("this method needs a loop on the host"),
    };
    Tiles {
        extents,
        arguments,
        code,
        with_matrix_tiles,
    }
}

/// The same schedule, with counts that the host works out once for all threads.
fn with_counts_passed(schedule: &Schedule, arguments: &mut Arguments) -> Schedule {
    let mut passed = schedule.clone();
    for dimension in &mut passed.kernel.dimensions {
        dimension.count = arguments.pass(dimension.count);
    }
    for level in &mut passed.levels {
        level.count = arguments.pass(level.count);
        level.dimension.count = arguments.pass(level.dimension.count);
    }
    passed
}

impl<'a> Tiles<'a> {
    pub fn new(extents: Vec<Value>, arguments: Arguments, code: Code<'a>) -> Self {
        Self {
            extents,
            arguments,
            code,
            with_matrix_tiles: None,
        }
    }
}

impl<'a> Code<'a> {
    pub fn new(local_bytes: i64, write: impl Fn(&mut Builder, &Worker) + 'a) -> Self {
        let write = Box::new(write);
        Self { local_bytes, write }
    }
}

impl Worker<'_> {
    /// The first point of the tile in one dimension.
    fn origin(&self, schedule: &Schedule, dimension: Dimension) -> Value {
        let mut tiled = schedule.bound_to(Binding::Tiles).zip(self.coordinates);
        match tiled.find(|(level, _)| level.is_along(dimension)) {
            Some((_, &coordinate)) => coordinate * schedule.tile_size(dimension),
            None => 0.into(),
        }
    }

    /// The index of each dimension, with its value at the tile's first point.
    fn origins(&self, schedule: &Schedule, dimensions: &[Dimension]) -> Vec<(Value, Value)> {
        let at_origin = |&own: &Dimension| (own.index, self.origin(schedule, own));
        dimensions.iter().map(at_origin).collect()
    }

    /// The points of the tile in one dimension. The last tile may have fewer than the others.
    fn tile_length(&self, schedule: &Schedule, dimension: Dimension) -> Value {
        let left = schedule.points_along(dimension) - self.origin(schedule, dimension);
        schedule.tile_size(dimension).min(left)
    }
}
