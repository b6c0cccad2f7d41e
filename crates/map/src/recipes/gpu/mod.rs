//! The recipes for a GPU. A tile is the work of one group of threads.

mod march;
mod pairs;
mod points;
mod product;
mod row_sums;
mod serial;
mod sweeps;
mod time_loops;
mod time_tiles;
mod transpose;
mod wavefront;

use gridlift_ir::Block;
use gridlift_poly::{Dimension, Kernel};

pub use product::advice;
pub use serial::long_sums;
pub use time_tiles::applies as has_time_tiles;
pub use wavefront::TILE as WAVEFRONT_TILE;

use super::{Recipe, Repetition};

/// A wavefront that runs once for each round.
pub struct Fronts {
    pub rounds: Dimension,
    pub kernel: Kernel,
}

pub const PARALLEL: &[Recipe<Kernel>] = &[
    Recipe {
        name: "ordered fold",
        propose: points::in_order,
    },
    Recipe {
        name: "product",
        propose: product::propose,
    },
    Recipe {
        name: "row sums",
        propose: row_sums::dense,
    },
    Recipe {
        name: "all pairs",
        propose: pairs::propose,
    },
    Recipe {
        name: "sparse rows",
        propose: row_sums::sparse,
    },
    Recipe {
        name: "transpose",
        propose: transpose::propose,
    },
    Recipe {
        name: "march",
        propose: march::propose,
    },
    Recipe {
        name: "line sweeps",
        propose: sweeps::propose,
    },
    Recipe {
        name: "points",
        propose: points::propose,
    },
];

pub const SERIAL: &[Recipe<Block>] = &[
    Recipe {
        name: "sums in chunks",
        propose: serial::sums_in_chunks,
    },
    Recipe {
        name: "handover",
        propose: serial::handover,
    },
    Recipe {
        name: "one thread",
        propose: serial::one_thread,
    },
];

/// Where none applies, the host repeats the steps.
pub const REPETITION: &[Recipe<Repetition>] = &[
    Recipe {
        name: "one group",
        propose: time_loops::one_group,
    },
    Recipe {
        name: "pivot blocks",
        propose: super::closure::on_gpu,
    },
    Recipe {
        name: "time tiles",
        propose: time_tiles::plane,
    },
    Recipe {
        name: "time march",
        propose: time_tiles::volume,
    },
    Recipe {
        name: "alternating",
        propose: time_loops::alternating,
    },
];

pub const WAVEFRONT: &[Recipe<Fronts>] = &[
    Recipe {
        name: "staged tiles",
        propose: wavefront::staged,
    },
    Recipe {
        name: "tiles",
        propose: wavefront::in_place,
    },
];

/// Enough threads to hide each other's waits, and few enough that several groups share a multiprocessor.
const GROUP: i64 = 256;
/// The shared memory that a schedule may take. A kernel may declare 48 KiB, and its folds need some of that.
const SHARED_BYTES: i64 = 44 << 10;
