//! Points that each walk along a line, as line solves and sums down columns do. They are too few to hide each other's
//! waits for memory, so each must have many loads under way.

use gridlift_ir::{any_stmt, free_variables};
use gridlift_poly::Kernel;

use crate::recipes::{Context, Proposal};
use crate::schedule::Schedule;
use crate::shape::batches::{Limits, as_sweep, in_batches};
use crate::shape::straight_line::Separation;
use crate::shape::strides::lane_dimension;
use crate::shape::{Reason, require};

/// Twenty thousand threads with a full batch each keep an H100's memory busy.
const BATCH: Limits = Limits {
    iterations: 16,
    bytes: 512,
    statements: 256,
};
/// Small groups spread the points over the whole chip.
const SMALL_GROUP: i64 = 64;
const SUB_GROUP: i64 = 32;
/// With this many groups on a multiprocessor, a thread may take all the registers that it can name.
const RESIDENT: u32 = 4;

pub fn propose(kernel: &Kernel, _: &Context) -> Result<Proposal, Reason> {
    let sweeps: Vec<_> = (kernel.body.iter())
        .filter_map(|stmt| as_sweep(stmt, BATCH))
        .collect();
    require(!sweeps.is_empty(), "its points do not walk along lines")?;
    let writes = (sweeps.iter()).any(|own| any_stmt(&own.body, |stmt| stmt.written().is_some()));
    require(
        writes || kernel.dimensions.len() == 1,
        "its points only read, and are many",
    )?;
    let mut sizes = free_variables(&kernel.body);
    sizes.retain(|&variable| kernel.dimensions.iter().all(|own| own.index != variable));
    let mut separation = Separation::assuming_of(sizes.into_iter().collect());
    let hopeful = with_separation(kernel, &mut separation);
    let condition = separation.condition();
    if condition.is_true() {
        return Ok(hopeful.into());
    }
    Ok(Proposal::when(condition, hopeful).otherwise(schedule(kernel)))
}

/// One that is right for all sizes.
pub fn schedule(kernel: &Kernel) -> Schedule {
    with_separation(kernel, &mut Separation::default())
}

fn with_separation(kernel: &Kernel, separation: &mut Separation) -> Schedule {
    let kernel = Kernel {
        dimensions: kernel.dimensions.clone(),
        body: in_batches(&kernel.body, BATCH, separation),
    };
    let mut others = kernel.dimensions.clone();
    let lane = others.remove(lane_dimension(&kernel.dimensions, &kernel.body));
    let described = Schedule::new(&kernel, "a line for each thread, with its loads in batches");
    let mut schedule = match others.pop() {
        None => described.tiles([lane]).threads(lane, SMALL_GROUP),
        Some(rows) => described
            .tiles(others)
            .tiles([rows, lane])
            .threads(rows, SMALL_GROUP / SUB_GROUP)
            .threads(lane, SUB_GROUP),
    };
    schedule.resident = Some(RESIDENT);
    schedule
}
