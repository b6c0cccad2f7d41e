//! Short triangular solves, one in each row. The rows' cells are turned round, so that several rows share a vector.

use gridlift_poly::Kernel;

use crate::recipes::{Context, Proposal};
use crate::schedule::{BufferedRun, Schedule, Vectors};
use crate::shape::own_run::OwnRun;
use crate::shape::{Reason, folds, require};

/// The rows of a tile. They fill the widest vectors, and their runs still fit the first-level cache.
const ROWS: i64 = 16;

pub fn propose(kernel: &Kernel, _: &Context) -> Result<Proposal, Reason> {
    let run = OwnRun::of(kernel)?;
    require(folds::used_in(&kernel.body).0.is_empty(), "it has folds")?;
    let rows = kernel.dimensions[0];
    let mut schedule = Schedule::new(kernel, "short runs of each row, side by side in vectors")
        .tiles([rows])
        .lanes(rows, ROWS.into())
        .with_vectors(Vectors::Wide);
    let buffer = (schedule.memory).buffer(run.ty, run.cells.end - run.cells.start, ROWS);
    schedule.own_run = Some(BufferedRun { run, buffer });
    let alone = Schedule::new(kernel, "one row").tiles([rows]);
    Ok(Proposal::when(!rows.count.less(2), schedule).otherwise(alone))
}
