//! The recipes for all cores. A tile is one item of the thread pool.

mod columns;
mod inner_loops;
mod own_runs;
mod product;
mod row_sums;
mod sweeps;
mod wavefront;

use gridlift_ir::{Kind, Stmt, Value, defined_variables, walk_mut};
use gridlift_poly::Kernel;

pub use columns::columns_in_strips;
pub use sweeps::{MOST_PIECES, schedule as sweeps};

use super::{Context, Recipe, Repetition};
use crate::schedule::{Schedule, Vectors};
use crate::shape::strides::runs_backwards;
use crate::shape::{at, folds, has_loop};

/// Where updates of a table often meet, AMD's cores make each wait for the last, unless they are spread over this many
/// instructions. With four, a histogram takes five times as long.
const UNROLLED_UPDATES: u32 = 8;
/// A longer body has enough other work for the time of that wait.
const MOST_UNROLLED_STATEMENTS: usize = 8;

pub const PARALLEL: &[Recipe<Kernel>] = &[
    Recipe {
        name: "ordered fold",
        propose: sweeps::in_order,
    },
    Recipe {
        name: "product",
        propose: product::propose,
    },
    Recipe {
        name: "column sums",
        propose: columns::propose,
    },
    Recipe {
        name: "same strips",
        propose: columns::in_same_strips,
    },
    Recipe {
        name: "own runs",
        propose: own_runs::propose,
    },
    Recipe {
        name: "inner lanes",
        propose: inner_loops::propose,
    },
    Recipe {
        name: "row sums",
        propose: row_sums::propose,
    },
    Recipe {
        name: "sweeps",
        propose: sweeps::propose,
    },
];

/// Where none applies, the host repeats the steps.
pub const REPETITION: &[Recipe<Repetition>] = &[Recipe {
    name: "pivot blocks",
    propose: super::closure::on_cores,
}];

pub const WAVEFRONT: &[Recipe<Kernel>] = &[
    Recipe {
        name: "pipeline",
        propose: wavefront::pipeline,
    },
    Recipe {
        name: "searches",
        propose: wavefront::heads,
    },
    Recipe {
        name: "tiles",
        propose: wavefront::tiles,
    },
];

/// Vectors of more bytes than this only gain where arithmetic sets the pace, and each size costs time to compile.
const WIDEST_FOR_MEMORY: u32 = 32;

/// The sizes of vector, out of those that the user's flags allow, for which a schedule gets a task.
pub fn vector_sizes(schedule: &Schedule, allowed: &[u32]) -> Vec<u32> {
    let gains = |bytes: &u32| match schedule.vectors {
        Vectors::Widest => true,
        Vectors::Wide | Vectors::Harmful => *bytes <= WIDEST_FOR_MEMORY,
        Vectors::Possible => false,
    };
    let (own, wider) = allowed.split_at(1);
    let wider = wider.iter().copied().filter(gains);
    own.iter().copied().chain(wider).collect()
}

/// The same points, with those at low addresses first. Each thread then gets the part of the arrays that it has in its
/// cache from the loops that run forwards.
pub fn forwards(kernel: &Kernel, context: &Context) -> Kernel {
    let may_turn = context.folds.is_empty() && context.queued_rounds.is_none();
    if !may_turn || !runs_backwards(kernel) {
        return kernel.clone();
    }
    let first = kernel.dimensions[0];
    Kernel {
        dimensions: kernel.dimensions.clone(),
        body: at(&kernel.body, [(first.index, first.count - 1 - first.index)]),
    }
}

/// Has a task's short loops that update tables unrolled.
pub fn unroll_updates(task: &mut [Stmt]) {
    walk_mut(task, &mut |stmt: &mut Stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind
            && inner.body.len() <= MOST_UNROLLED_STATEMENTS
            && updates_table(&inner.body)
            && !has_loop(&inner.body)
        {
            inner.unroll.get_or_insert(UNROLLED_UPDATES);
        }
    });
}

/// Whether a body updates a cell, or loads and stores one whose address comes from data.
fn updates_table(body: &[Stmt]) -> bool {
    let loaded = defined_variables(body);
    let is_cell = |address: Value| {
        let reads_it =
            |stmt: &Stmt| matches!(stmt.kind, Kind::Load { place, .. } if place.address == address);
        address.uses_any(|variable| loaded.contains(variable)) && body.iter().any(reads_it)
    };
    body.iter().any(|stmt| match stmt.kind {
        Kind::Update { .. } => true,
        Kind::Store { place, value } => value.ty().is_integer() && is_cell(place.address),
        _ => false,
    })
}

/// A short statement between sweeps joins their queue, so as not to hold up their tiling.
pub fn between_sweeps(body: &[Stmt]) -> Schedule {
    let kernel = Kernel {
        dimensions: Vec::new(),
        body: body.to_vec(),
    };
    Schedule::new(&kernel, "one thread").queued(None, false)
}

fn is_ordered(kernel: &Kernel, context: &Context) -> bool {
    folds::is_ordered(&kernel.body, context.folds)
}
