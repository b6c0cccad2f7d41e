//! Sums along the rows of a matrix. Each sum keeps its order on one thread, so the whole group fetches stretches of the
//! rows into shared memory, with its lanes along them.

use gridlift_ir::{Loop, Memory, Stmt, Value, free_variables};
use gridlift_poly::{Dimension, Footprint, Kernel};

use super::{GROUP, sweeps};
use crate::recipes::{Context, Proposal};
use crate::schedule::Schedule;
use crate::shape::accumulation::{Accumulation, NOT_AN_ACCUMULATION};
use crate::shape::strides::{Along, Stride};
use crate::shape::{Reason, require};

/// One sub-group adds, and each of its threads has a row.
const ROWS: i64 = 32;
const STRETCH: i64 = 64;
/// More dense loads would not fit in shared memory.
const MOST_STAGED: usize = 2;
/// A sparse row has a sub-group to itself.
const SUB_GROUP: i64 = 32;
/// The steps whose loads are under way together there.
const SPARSE_STRETCH: i64 = 4 * SUB_GROUP;
/// A thread for each row takes its nominal time up to this length. Longer rows lie too far apart to share cache lines.
const SHORT_ROW: i64 = 6;
/// Short rows need many threads more than they need registers. With this many groups on a multiprocessor, each has 40.
const SHORT_ROW_GROUPS: u32 = 24;
/// Its sum waits for more values than this, and no longer for memory.
const MOST_SPARSE_VALUES: usize = 4;
/// Its nominal time, beside that of a group with a row for each thread. So it is taken where rows are too few to fill the chip.
const SPARSE_ROW_TIME: f64 = 0.125;

fn only_dimension(kernel: &Kernel) -> Result<Dimension, Reason> {
    match kernel.dimensions[..] {
        [rows] => Ok(rows),
        _ => Err("it has several dimensions"),
    }
}

pub fn dense(kernel: &Kernel, _: &Context) -> Result<Proposal, Reason> {
    let rows = only_dimension(kernel)?;
    let accumulation = Accumulation::of(kernel).ok_or(NOT_AN_ACCUMULATION)?;
    let inner = &accumulation.inner;
    let outer = free_variables(&kernel.body);
    let differs = |variable: &Value| *variable == rows.index || !outer.contains(variable);
    require(
        !accumulation.trips.uses_any(differs) && !accumulation.guard.uses_any(differs),
        "its rows differ in length",
    )?;
    let along_rows = Along::new(&kernel.body, rows.index);
    let along_steps = Along::new(&inner.body, inner.counter);
    let walking_along = |is_wanted: fn(Stride) -> bool| -> Vec<Value> {
        let suits = |load: &&Stmt| {
            let uses = free_variables(std::slice::from_ref(load));
            uses.iter()
                .all(|used| outer.contains(used) || *used == inner.counter)
                && along_steps.stride(load) == Stride::Unit
                && is_wanted(along_rows.stride(load))
        };
        let loads = inner.body.iter().filter(suits).take(MOST_STAGED);
        loads.map(|load| load.definitions()[0]).collect()
    };
    let staged = walking_along(|stride| !matches!(stride, Stride::Zero | Stride::Unit));
    require(!staged.is_empty(), "no load walks along a row of its own")?;
    // The adding threads would otherwise wait for these, a few at a time.
    let common = walking_along(|stride| stride == Stride::Zero);

    let steps = accumulation.steps();
    let mut schedule = Schedule::new(kernel, "sums along rows, staged in shared memory")
        .tiles([rows])
        .threads(rows, ROWS)
        .in_stretches(steps, STRETCH)
        .staging_plane([rows, steps], &staged)
        .staging_beside_plane(&common);
    schedule.group_size = GROUP;
    Ok(schedule.into())
}

/// Rows whose lengths are in a table. One variant has a thread for each, and the other a sub-group.
pub fn sparse(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let rows = only_dimension(kernel)?;
    let accumulation = Accumulation::of_point(&kernel.body).ok_or(NOT_AN_ACCUMULATION)?;
    let inner = &accumulation.inner;
    let outer = free_variables(&kernel.body);
    require(
        accumulation.trips.uses_any(|used| !outer.contains(used)),
        "the lengths of its rows do not come from memory",
    )?;
    let uses = free_variables(&inner.body);
    require(
        inner.carried.iter().all(|own| !uses.contains(&own.current)),
        "what a step loads depends on the steps before",
    )?;
    let is_term = |loaded: &Value| inner.carried.iter().any(|own| own.next.uses(*loaded));
    let loaded = inner.body.iter().flat_map(Stmt::definitions);
    let staged: Vec<_> = loaded.filter(is_term).collect();
    require(
        (1..=MOST_SPARSE_VALUES).contains(&staged.len()),
        "a step takes too few or too many values",
    )?;

    let steps = accumulation.steps();
    let mut in_sub_groups = Schedule::new(
        kernel,
        "a sub-group for each sparse row, with its sum in order",
    )
    .tiles([rows])
    .in_stretches(steps, SPARSE_STRETCH)
    .staging_line(steps, &staged);
    in_sub_groups.group_size = SUB_GROUP;
    in_sub_groups.tile_time = SPARSE_ROW_TIME.into();
    let mut in_threads = sweeps::schedule(kernel);
    let length = mean_length(inner, rows, context.footprints);
    in_threads.tile_time = length.max(SHORT_ROW).to_real() * Value::from(1.0 / SHORT_ROW as f64);
    in_threads.resident = Some(SHORT_ROW_GROUPS);
    Ok(Proposal::variants(vec![in_threads, in_sub_groups]))
}

/// The mean length of the rows, if they lie one after another in an array that they walk along. Otherwise 0.
fn mean_length(inner: &Loop, rows: Dimension, footprints: &[Footprint]) -> Value {
    let along = Along::new(&inner.body, inner.counter);
    let elements = |load: &Stmt| {
        let (place, ty) = load
            .access()
            .filter(|_| along.stride(load) == Stride::Unit)?;
        let is_own = |own: &&Footprint| Memory::Array(own.array) == place.memory;
        Some(footprints.iter().find(is_own)?.run / ty.bytes())
    };
    let total = inner.body.iter().find_map(elements);
    total.map_or(0.into(), |total| total / rows.count.max(1))
}
