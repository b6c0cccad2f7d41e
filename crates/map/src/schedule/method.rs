//! What a tile does, where that is more than to run the kernel's body for each of its points.

use std::rc::Rc;

use gridlift_ir::Value;
use gridlift_poly::{Dimension, Kernel};

use super::Buffer;
use crate::shape::chain::Chain;
use crate::shape::closure::Closure;
use crate::shape::contraction::Contraction;
use crate::shape::copy_back::CopyBack;
use crate::shape::long_sums::LongSums;
use crate::shape::pipeline::Pipeline;
use crate::shape::stencil::{Offset, Source, Stencil};

#[derive(Clone)]
pub enum Method {
    /// Each point runs the kernel's body.
    Points,
    /// The same, but each sub-group has one run of consecutive points, so that folds combine in the source's order.
    Runs {
        /// The neighbouring points that a thread takes before the sub-group combines its states.
        together: i64,
    },
    /// One thread makes a chain's steps, and the others work out its terms. Each term has a buffer for two stretches.
    Handover {
        chain: Rc<Chain>,
        terms: Vec<Buffer>,
    },
    SumsInChunks(Rc<SumsInChunks>),
    /// A square group of threads repeats small kernels, with a barrier after each.
    OneGroup {
        rounds: Dimension,
        kernels: Vec<Kernel>,
    },
    PackedProduct(PackedProduct),
    StagedProduct(StagedProduct),
    TimeTiles(Rc<TimeTiles<2>>),
    /// A tile marches through the planes of a volume, with each sweep of its time steps a few planes behind the one before.
    TimeMarch {
        tiles: Rc<TimeTiles<3>>,
        pipeline: Rc<Pipeline>,
    },
    /// One thread takes a tile of a wavefront.
    Front(Front),
    /// A group takes a tile of a wavefront, for each round. Each thread has a row, and stays one point behind the one above.
    FrontInThreads {
        rounds: Dimension,
        windows: Option<Rc<Windows>>,
    },
    /// The passes of a closure go so many at a time.
    PivotBlocks {
        closure: Rc<Closure>,
        pivots: i64,
    },
    /// A time loop goes to and fro between an array and a second one like it, and so needs no copy back.
    Alternating(Rc<CopyBack>),
}

/// Sums in order on a GPU. A thread tries each chunk of their terms, and one group then finds the true totals.
pub struct SumsInChunks {
    pub sums: LongSums,
    /// The iterations in each chunk but the last.
    pub length: Value,
    pub most_chunks: i64,
    /// As for [`Method::Handover`], for the chunks that must be added in order.
    pub terms: Vec<Buffer>,
    /// For each sum, a number for each thread.
    pub distances: Vec<Buffer>,
    /// One integer.
    pub first_failure: Buffer,
}

/// A contraction on a CPU. Each stretch's terms are copied to where a tile of accumulators in registers reads them in order.
#[derive(Clone)]
pub struct PackedProduct {
    pub contraction: Rc<Contraction>,
    /// The most rows and columns that a tile has.
    pub largest_tile: [i64; 2],
    /// One for each size of vector.
    pub register_tiles: Vec<RegisterTile>,
}

#[derive(Clone, Copy)]
pub struct RegisterTile {
    pub vector_bytes: i64,
    pub rows: i64,
    pub vectors: i64,
    pub lanes: i64,
}

/// A contraction on a GPU. Each stretch's terms go through shared memory, and the unrolled levels stay in registers.
#[derive(Clone)]
pub struct StagedProduct {
    pub contraction: Rc<Contraction>,
    /// Groups go down this many rows of tiles before they move along, so that those that run together share their terms.
    pub band: i64,
    /// A second version of the kernel, for the GPUs that can copy asynchronously.
    pub copies: Option<AsyncCopies>,
}

#[derive(Clone, Copy)]
pub struct AsyncCopies {
    /// The steps in a stretch.
    pub length: i64,
    /// The stretches that shared memory holds at once.
    pub stages: i64,
    /// The tensor cores multiply.
    pub on_matrix_tiles: bool,
    /// The stretches that need no guard have a loop of their own, in which copies are wide if they can be.
    pub has_quick_loop: bool,
    /// It takes the place of [`super::Schedule::resident`].
    pub resident: Option<u32>,
}

/// Several time steps of a stencil in each launch. Tiles overlap, and each computes a rim that it then throws away.
pub struct TimeTiles<const N: usize> {
    pub stencil: Stencil<N>,
    pub rounds: Dimension,
    /// The most time steps in a launch.
    pub steps: i64,
    pub rim: i64,
    /// For each sweep, the planes in which it reads other threads' cells.
    pub exchanges: Vec<Vec<Exchange>>,
}

#[derive(Clone, Copy)]
pub struct Exchange {
    pub source: Source,
    pub buffer: Buffer,
}

#[derive(Clone, Copy)]
pub struct Front {
    pub order: FrontOrder,
    pub within: WithinTile,
}

/// How a thread goes through one tile of a wavefront.
#[derive(Clone, Copy)]
pub enum WithinTile {
    Skewed(Skew),
    /// Row by row, with the [heads](crate::shape::heads) of so many points' loops in the lanes of vectors.
    Heads {
        lanes: i64,
    },
}

#[derive(Clone, Copy)]
pub struct Skew {
    /// The rows that advance together, each some points behind the row above.
    pub rows_together: i64,
    /// How many points.
    pub lag: i64,
    /// They do so in the lanes of vectors.
    pub in_lanes: bool,
}

/// In which order the cores take the tiles of a wavefront.
#[derive(Clone, Copy, PartialEq)]
pub enum FrontOrder {
    /// One thread takes them all, and the others follow with the next rounds of the time loop.
    Pipeline,
    /// Each thread keeps one strip of rows, and goes through it one tile behind the thread above.
    Strips,
    /// The same with strips of columns.
    Columns,
    /// The tiles of each anti-diagonal are shared out.
    Diagonals,
}

impl FrontOrder {
    pub fn is_in_strips(self) -> bool {
        matches!(self, Self::Strips | Self::Columns)
    }
}

/// A wavefront's tile in shared memory. Its threads work on different rows, so they could not share a fetch otherwise.
pub struct Windows {
    /// It has one sweep.
    pub stencil: Stencil,
    /// One for each field.
    pub fields: Vec<Window>,
    /// The other loads that differ in rows and in columns.
    pub inputs: Vec<InputWindow>,
}

/// A tile and its margins.
#[derive(Clone, Copy)]
pub struct Window {
    pub buffer: Buffer,
    /// Its first cell, which is not below or right of the tile's.
    pub first: Offset,
    pub sides: Offset,
}

#[derive(Clone, Copy)]
pub struct InputWindow {
    /// That of the load in the body.
    pub position: usize,
    pub window: Window,
}

impl RegisterTile {
    pub fn columns(self) -> i64 {
        self.vectors * self.lanes
    }
}

impl Window {
    /// Where the buffer holds a cell that is counted from the tile's first.
    pub fn cell(self, [row, column]: [Value; 2]) -> [Value; 2] {
        [row - self.first[0], column - self.first[1]]
    }
}
