//! Schedules as data: how a kernel's points are cut into tiles, and who takes which points of a tile.
//!
//! A schedule holds decisions and no code. `recipes` makes them, and `lower` turns them into code.

mod buffer;
mod method;
mod text;

use gridlift_ir::Value;
use gridlift_poly::{Dimension, Kernel};

pub use buffer::{Buffer, LocalMemory, Swizzle};
pub use method::{
    AsyncCopies, Exchange, Front, FrontOrder, InputWindow, Method, PackedProduct, RegisterTile,
    Skew, StagedProduct, SumsInChunks, TimeTiles, Window, Windows, WithinTile,
};

use crate::shape::followers::Follower;
use crate::shape::own_run::OwnRun;

#[derive(Clone)]
pub struct Schedule {
    /// A line for the user.
    pub description: String,
    pub kernel: Kernel,
    /// Outermost first. The levels of one dimension are the digits of a point's position in it.
    pub levels: Vec<Level>,
    /// Whether a thread sweeps neighbouring tiles in one go. The kernel then has one dimension, in tiles and lanes.
    pub joins_tiles: bool,
    pub stretches: Option<Stretches>,
    pub staging: Option<Staging>,
    pub own_run: Option<BufferedRun>,
    /// The loads whose values the innermost level, which is a loop, keeps in registers from its previous iteration.
    pub followers: Vec<Follower>,
    /// If the independent loops inside a point run in vectors: how many registers each of their values fills.
    pub inner_registers: Option<i64>,
    pub method: Method,
    /// A GPU group's shared memory, or a CPU thread's scratch memory.
    pub memory: LocalMemory,
    /// Threads beyond those of the levels only fetch for the others.
    pub group_size: i64,
    /// See [`gridlift_ir::Role::Kernel`].
    pub resident: Option<u32>,
    /// The nominal time of one tile, beside that of the recipe's other variants.
    pub tile_time: Value,
    pub vectors: Vectors,
    pub queueing: Option<Queueing>,
}

/// One loop of the nest that a kernel becomes.
#[derive(Clone, Copy)]
pub struct Level {
    pub dimension: Dimension,
    pub binding: Binding,
    /// Its iterations. Tiles have as many as cover the dimension, and 1 here.
    pub count: Value,
}

/// What runs the iterations of a level.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// The groups of a GPU, or the threads of the pool.
    Tiles,
    /// The threads of a group. Neighbouring threads differ in the innermost such level.
    Threads,
    /// One thread, in turn.
    Loop,
    /// One thread, with the statements of all iterations interleaved.
    Unrolled,
    /// One thread, in the lanes of vectors where that pays.
    Lanes,
}

/// Cuts the loop inside each point, so that all points of a tile finish one stretch of it before any starts the next.
#[derive(Clone)]
pub struct Stretches {
    /// The loop's counter and its trips.
    pub steps: Dimension,
    pub length: i64,
    /// Where each carried value waits between stretches. There are none if a thread has one point, and registers do.
    pub waiting: Vec<Buffer>,
}

/// Loads that a group makes together, with neighbouring threads in neighbouring columns, and hands over in shared memory.
#[derive(Clone)]
pub struct Staging {
    /// `None` if all points of the tile load the same.
    pub rows: Option<Dimension>,
    pub columns: Dimension,
    pub loads: Vec<StagedLoad>,
    /// Further loads that are the same in all rows. Their buffers have one row.
    pub common_loads: Vec<StagedLoad>,
}

#[derive(Clone, Copy)]
pub struct StagedLoad {
    /// The variable that the load defines.
    pub result: Value,
    pub buffer: Buffer,
}

/// A run of each point's row, which lies in a column of the buffer while the point works on it.
#[derive(Clone)]
pub struct BufferedRun {
    pub run: OwnRun,
    pub buffer: Buffer,
}

/// What a CPU's vector registers do for a kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Vectors {
    /// Arithmetic sets its pace, so it gains from the widest.
    Widest,
    /// Memory sets its pace, so wide vectors gain and the very widest do not.
    Wide,
    /// LLVM may find a use for those of the user's own flags.
    Possible,
    /// Its operations are interleaved on purpose, and must stay as they are.
    Harmful,
}

/// Lets the runtime hold a kernel back, and tile its rows together with those of later kernels.
#[derive(Clone, Copy)]
pub struct Queueing {
    /// `None` if the kernel is one row.
    pub rows: Option<Dimension>,
    /// Each row may depend on those before it.
    pub is_ordered: bool,
}

/// The points of a dimension that one run through some levels covers.
pub fn span(levels: &[Level], dimension: Dimension) -> Value {
    let own = levels.iter().filter(|level| level.is_along(dimension));
    own.fold(1.into(), |points: Value, level| points * level.count)
}

impl Level {
    pub fn is_along(&self, dimension: Dimension) -> bool {
        self.dimension.index == dimension.index
    }
}

/// Building a schedule, from the outermost level inwards.
impl Schedule {
    pub fn new(kernel: &Kernel, description: impl Into<String>) -> Self {
        Self {
            description: description.into(),
            kernel: kernel.clone(),
            levels: Vec::new(),
            joins_tiles: false,
            stretches: None,
            staging: None,
            own_run: None,
            followers: Vec::new(),
            inner_registers: None,
            method: Method::Points,
            memory: LocalMemory::default(),
            group_size: 1,
            resident: None,
            tile_time: 1.0.into(),
            vectors: Vectors::Possible,
            queueing: None,
        }
    }

    /// Tiles that are neighbours in the last of these dimensions run at about the same time.
    pub fn tiles(self, dimensions: impl IntoIterator<Item = Dimension>) -> Self {
        dimensions.into_iter().fold(self, |schedule, dimension| {
            schedule.level(dimension, Binding::Tiles, 1.into())
        })
    }

    pub fn threads(mut self, dimension: Dimension, count: i64) -> Self {
        self.group_size *= count;
        self.level(dimension, Binding::Threads, count.into())
    }

    pub fn in_turn(self, dimension: Dimension, count: Value) -> Self {
        self.level(dimension, Binding::Loop, count)
    }

    pub fn unrolled(self, dimension: Dimension, count: i64) -> Self {
        self.level(dimension, Binding::Unrolled, count.into())
    }

    pub fn lanes(self, dimension: Dimension, count: Value) -> Self {
        self.level(dimension, Binding::Lanes, count)
    }

    fn level(mut self, dimension: Dimension, binding: Binding, count: Value) -> Self {
        let is_idle = binding == Binding::Unrolled && count.signed() == Some(1);
        if !is_idle {
            self.levels.push(Level {
                dimension,
                binding,
                count,
            });
        }
        self
    }

    pub fn in_stretches(self, steps: Dimension, length: i64) -> Self {
        let stretches = Some(Stretches {
            steps,
            length,
            waiting: Vec::new(),
        });
        Self { stretches, ..self }
    }

    /// Stages loads that differ in both dimensions. The levels must be complete.
    pub fn staging_plane(mut self, [rows, columns]: [Dimension; 2], results: &[Value]) -> Self {
        // An odd pitch keeps a column's elements in different banks.
        let pitch = self.fixed_tile_size(columns) | 1;
        let height = self.fixed_tile_size(rows);
        let buffer_for = |&result: &Value| StagedLoad {
            result,
            buffer: self.memory.buffer(result.ty(), height, pitch),
        };
        self.staging = Some(Staging {
            rows: Some(rows),
            columns,
            loads: results.iter().map(buffer_for).collect(),
            common_loads: Vec::new(),
        });
        self
    }

    /// Adds loads to a staged plane that only differ along its columns, of which a tile has no more than threads.
    pub fn staging_beside_plane(mut self, results: &[Value]) -> Self {
        let mut staging = self.staging.take().expect("a plane is staged");
        let width = self.fixed_tile_size(staging.columns);
        let buffer_for = |&result: &Value| StagedLoad {
            result,
            buffer: self.memory.buffer(result.ty(), 1, width),
        };
        staging.common_loads = results.iter().map(buffer_for).collect();
        self.staging = Some(staging);
        self
    }

    /// Stages loads that differ in one dimension. Their values lie side by side, so that one wide load fetches several.
    pub fn staging_line(mut self, columns: Dimension, results: &[Value]) -> Self {
        let types: Vec<_> = results.iter().map(|result| result.ty()).collect();
        let width = self.fixed_tile_size(columns);
        let buffers = self.memory.interleaved(&types, width);
        let loads = results.iter().zip(buffers);
        self.staging = Some(Staging {
            rows: None,
            columns,
            loads: loads
                .map(|(&result, buffer)| StagedLoad { result, buffer })
                .collect(),
            common_loads: Vec::new(),
        });
        self
    }

    pub fn by(self, method: Method) -> Self {
        Self { method, ..self }
    }

    pub fn with_vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    pub fn queued(self, rows: Option<Dimension>, is_ordered: bool) -> Self {
        let queueing = Some(Queueing { rows, is_ordered });
        Self { queueing, ..self }
    }
}

/// Reading a schedule.
impl Schedule {
    pub fn bound_to(&self, binding: Binding) -> impl Iterator<Item = &Level> {
        self.levels
            .iter()
            .filter(move |level| level.binding == binding)
    }

    /// The points of a dimension in one tile, or the steps in one stretch.
    pub fn tile_size(&self, dimension: Dimension) -> Value {
        match &self.stretches {
            Some(own) if own.steps.index == dimension.index => own.length.into(),
            _ => span(&self.levels, dimension),
        }
    }

    /// The points of a dimension in all tiles together, as this schedule's levels count them.
    pub fn points_along(&self, dimension: Dimension) -> Value {
        let own = self.levels.iter().find(|level| level.is_along(dimension));
        own.map_or(dimension.count, |level| level.dimension.count)
    }

    pub fn fixed_tile_size(&self, dimension: Dimension) -> i64 {
        let size = self.tile_size(dimension).signed();
        size.expect("the recipe has given this dimension constant counts")
    }

    /// The constant count of one level, which is 1 if there is no such level.
    pub fn count(&self, dimension: Dimension, binding: Binding) -> i64 {
        let own = self.bound_to(binding).find(|own| own.is_along(dimension));
        own.and_then(|level| level.count.signed()).unwrap_or(1)
    }

    /// The groups that share a multiprocessor, in the version of the kernel that copies asynchronously.
    pub fn resident_with_copies(&self) -> Option<u32> {
        match &self.method {
            Method::StagedProduct(product) => product.copies?.resident,
            _ => None,
        }
    }

    /// How many tiles there are along each tiled dimension. A kernel with none is one tile.
    pub fn extents(&self) -> Vec<Value> {
        let tiles_along =
            |Level { dimension, .. }: &Level| dimension.count.div_ceil(self.tile_size(*dimension));
        let extents: Vec<_> = self.bound_to(Binding::Tiles).map(tiles_along).collect();
        if extents.is_empty() {
            vec![1.into()]
        } else {
            extents
        }
    }
}
