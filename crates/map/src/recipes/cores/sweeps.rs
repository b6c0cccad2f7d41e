//! The recipe for any kernel: a tile sweeps part of one dimension, for one row or for a band of them.

use gridlift_ir::{Fold, Stmt, Value, defined_variables};
use gridlift_poly::{Dimension, Kernel};

use crate::recipes::{Context, Proposal};
use crate::schedule::{Schedule, Vectors};
use crate::shape::lanes::{MOST_LANES, Sweep};
use crate::shape::ragged::Ragged;
use crate::shape::reuse::with_recurrences_in_registers;
use crate::shape::strides::{
    Along, Stride, for_each_access, is_narrow, lane_dimension, transposed,
};
use crate::shape::{Reason, folds, grid, has_loop, require};

/// A kernel with folds is cut into at most this many pieces, each with a state of its own.
pub const MOST_PIECES: i64 = 4096;
/// The tiles that even a small kernel is cut into, so that threads can share it evenly.
const FEWEST_TILES: i64 = 64;
/// A longer sweep saves no more calls, and is harder to share out.
const LONGEST_SWEEP: i64 = 4096;
/// Fewer points of a light kernel are too little for a thread anyway, and starting each sweep would take as long as they do.
const SHORTEST_LIGHT_SWEEP: i64 = 512;
/// Even a tiny one has this many tiles, for a user who has asked for the cores.
const FEWEST_LIGHT_TILES: i64 = 4;
/// The side of a tile that is read one way and written the other. It fits the first-level cache.
const TRANSPOSE_TILE: i64 = 64;
/// A band of this many points is taken through all planes, so that a stencil finds the neighbouring planes in cache.
const BAND_POINTS: i64 = 12_000;
/// A plane's tiles have rows enough for this many points.
const FEWEST_BAND_POINTS: i64 = 256;
/// A lower band would read more rows above and below it than in it.
const LOWEST_BAND: i64 = 8;
/// A shorter stride is taken for that of an array of structures.
const SHORTEST_ROW_BYTES: i64 = 256;

/// Rows that one tile takes in turn.
#[derive(Clone, Copy)]
struct Band {
    dimension: Dimension,
    height: Value,
}

pub fn in_order(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    require(
        super::is_ordered(kernel, context),
        "no fold needs its points in order",
    )?;
    Ok(schedule(&folds::flattened(kernel), context.folds).into())
}

pub fn propose(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    Ok(schedule(&with_recurrences_in_registers(kernel), context.folds).into())
}

pub fn schedule(kernel: &Kernel, folds: &[Fold]) -> Schedule {
    let Kernel { dimensions, body } = kernel;
    // Tiles and lanes take the points in order if a fold needs that.
    let is_free = !folds::is_ordered(body, folds);
    let is_flat = is_free && !has_loop(body);
    let lane_position = if is_free {
        lane_dimension(dimensions, body)
    } else {
        dimensions.len() - 1
    };
    let mut order = dimensions.clone();
    let lane = order.remove(lane_position);
    let outermost = order.iter().copied().find(|other| !is_narrow(other));

    let ragged = Ragged::of(dimensions, lane, body);
    let line = ragged.as_ref().map_or(body, |ragged| &ragged.kernel.body);
    let sweep = Sweep::new(line, lane.index, folds);
    let unit = match sweep.width {
        // A few dozen long lines must still be shared.
        Some(width) if has_loop(body) => width.most_lanes,
        Some(_) => MOST_LANES,
        None => 1,
    };
    let fair_length = (lane.count / MOST_PIECES + 1).max(LONGEST_SWEEP);
    let mut longest = (grid::points(dimensions) / FEWEST_TILES).min(fair_length);
    if is_flat && folds.is_empty() && sweep.is_vectorised() && !sweep.is_bound_by_arithmetic() {
        let least = (grid::points(dimensions) / FEWEST_LIGHT_TILES).min(SHORTEST_LIGHT_SWEEP);
        longest = longest.max(least);
    }
    let mut band = None;
    let mut kind = "sweeps";
    if let Some(found) = transposed(dimensions, body, lane_position).filter(|_| is_flat) {
        longest = TRANSPOSE_TILE.into();
        band = Some(Band {
            dimension: found.across,
            height: longest,
        });
        kind = "transposed tiles";
    } else if let [.., _, rows] = order[..]
        && is_flat
    {
        let most = (Value::from(BAND_POINTS) / lane.count.max(1)).max(LOWEST_BAND);
        band = Some(Band {
            dimension: rows,
            height: grid::even_size(rows.count, most, 1),
        });
        kind = "bands of sweeps";
        order.rotate_right(1);
    } else if let [rows] = order[..]
        && is_flat
    {
        // It takes longer to find the next tile than to sweep a short row.
        band = Some(Band {
            dimension: rows,
            height: (Value::from(FEWEST_BAND_POINTS) / lane.count.max(1))
                .min(rows.count / FEWEST_TILES)
                .max(1),
        });
    }
    match order.last() {
        Some(&rows) if is_free && shares_columns(kernel, lane, rows) => {
            longest = if sweep.is_vectorised() { MOST_LANES } else { 1 }.into();
            kind = "strips";
            order.insert(order.len() - 1, lane);
        }
        _ => order.push(lane),
    }

    let form = if sweep.is_vectorised() {
        "vector"
    } else {
        "scalar"
    };
    let description = format!("{}-D, {form} {kind}", dimensions.len());
    let mut schedule = Schedule::new(kernel, description).tiles(order);
    if let Some(Band { dimension, height }) = band {
        schedule = schedule.in_turn(dimension, height);
    }
    let vectors = match sweep.is_vectorised() {
        true if sweep.is_bound_by_arithmetic() => Vectors::Widest,
        true => Vectors::Wide,
        false => Vectors::Possible,
    };
    let mut length = grid::even_size(lane.count, longest, unit);
    if dimensions.len() == 1 && is_flat && !sweep.is_bound_by_arithmetic() {
        // With a point in each tile, the runtime can tile a grid's side together with the grid's rows.
        length = is_column(body, lane).select(1.into(), length);
        // The partial vectors at the ends of a short tile take as long as a few hundred light points.
        schedule.joins_tiles = sweep.is_contiguous() && sweep.interior.is_none();
    }
    schedule
        .lanes(lane, length)
        .with_vectors(vectors)
        .queued(outermost.or(Some(lane)), false)
}

/// Whether each point writes to another row of an array, which the host works out.
fn is_column(body: &[Stmt], lane: Dimension) -> Value {
    let along = Along::new(body, lane.index);
    let is_across_rows = |stmt: &Stmt| match along.stride(stmt) {
        Stride::Even(bytes) | Stride::UnitIf { bytes, .. } => !bytes.less(SHORTEST_ROW_BYTES),
        Stride::Zero | Stride::Unit | Stride::Irregular => false.into(),
    };
    let first_store = body.iter().find(|stmt| stmt.written().is_some());
    let inside = defined_variables(body);
    first_store
        .map(is_across_rows)
        .filter(|test| !test.uses_any(|variable| inside.contains(variable)))
        .unwrap_or(false.into())
}

/// Whether an inner loop walks down columns that all rows share.
fn shares_columns(kernel: &Kernel, lane: Dimension, rows: Dimension) -> bool {
    let along_lanes = Along::new(&kernel.body, lane.index);
    let along_rows = Along::new(&kernel.body, rows.index);
    let mut found = false;
    for_each_access(&kernel.body, 0, &mut |stmt, depth| {
        found |= depth > 0
            && along_lanes.stride(stmt) != Stride::Zero
            && along_rows.stride(stmt) == Stride::Zero;
    });
    found
}
