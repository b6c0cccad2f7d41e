//! Sums down the columns of a matrix. A tile keeps the sums of a wide strip in scratch memory and walks the rows a
//! few at a time, so that memory is read in long runs.

use gridlift_ir::{Op, Polynomial, Stmt, Value};
use gridlift_poly::{Dimension, Kernel};

use crate::recipes::{Context, Proposal};
use crate::schedule::{Binding, Method, Schedule, Stretches, Vectors};
use crate::shape::accumulation::{Accumulation, NOT_AN_ACCUMULATION};
use crate::shape::lanes::{MOST_LANES, Sweep};
use crate::shape::strides::{Along, Stride, lane_dimension};
use crate::shape::{Reason, folds, grid, has_loop, require};

/// The sums of a wider strip would not stay in the first-level cache.
const WIDEST_STRIP: i64 = 4096;
/// The prefetcher follows this many rows at once.
const ROWS_AT_ONCE: i64 = 8;
/// The points in one tile of a strip. Idle threads can take such tiles from their neighbours.
const BAND_POINTS: i64 = 8192;

pub fn propose(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let accumulation = Accumulation::of(kernel).ok_or(NOT_AN_ACCUMULATION)?;
    let inner = &accumulation.inner;
    let mut others = kernel.dimensions.clone();
    let lane = others.remove(lane_dimension(&kernel.dimensions, &kernel.body));
    let along_lanes = Along::new(&kernel.body, lane.index);
    let along_steps = Along::new(&inner.body, inner.counter);
    let is_private = |load: &Stmt| {
        let moves = |index| Along::new(&kernel.body, index).stride(load) != Stride::Zero;
        others.iter().all(|other| moves(other.index))
    };
    let walks_down = |load: &Stmt| {
        along_lanes.stride(load) == Stride::Unit
            && !matches!(along_steps.stride(load), Stride::Zero | Stride::Unit)
            && is_private(load)
    };
    require(
        inner.body.iter().any(walks_down),
        "no load walks down a column of its own",
    )?;
    require(
        !along_lanes.varies(accumulation.trips),
        "its columns differ in length",
    )?;
    require(
        Sweep::new(&kernel.body, lane.index, context.folds).is_vectorised(),
        "vectors do not pay",
    )?;
    let types: Vec<_> = inner.carried.iter().map(|own| own.current.ty()).collect();
    require(
        types.iter().all(|ty| ty.bits() >= 8),
        "its loop carries a truth value",
    )?;

    let mut schedule = Schedule::new(kernel, "sums down columns, in vector strips")
        .tiles(others)
        .tiles([lane])
        .lanes(lane, strip_width(lane, context))
        .with_vectors(Vectors::Wide);
    let waiting = types
        .into_iter()
        .map(|ty| schedule.memory.buffer(ty, 1, WIDEST_STRIP));
    schedule.stretches = Some(Stretches {
        steps: accumulation.steps(),
        length: ROWS_AT_ONCE,
        waiting: waiting.collect(),
    });
    Ok(schedule.into())
}

/// A sweep that follows such sums in a loop, as in a QR factorisation, leaves each thread the same columns. Cut into
/// rows, it would move half of the matrix from cache to cache, twice in each round.
pub fn in_same_strips(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let Kernel { dimensions, body } = kernel;
    let columns = context.columns_in_strips.filter(|_| context.is_repeated);
    let columns = columns.ok_or("it does not follow sums down columns in a loop")?;
    require(
        dimensions.len() == 2 && !has_loop(body) && folds::used_in(body).0.is_empty(),
        "it is no plain sweep over a plane",
    )?;
    let lane_position = lane_dimension(dimensions, body);
    let lane = dimensions[lane_position];
    let rows = dimensions[1 - lane_position];
    require(
        usual_count(lane.count) == usual_count(columns)
            && Sweep::new(body, lane.index, context.folds).is_contiguous(),
        "its vectors do not run along the same columns",
    )?;
    let width = strip_width(lane, context);
    let height = grid::even_size(rows.count, Value::from(BAND_POINTS) / width, 1);
    let schedule = Schedule::new(
        kernel,
        "2-D, vector sweeps in the strips of the sums before",
    )
    .tiles([lane, rows])
    .in_turn(rows, height)
    .lanes(lane, width)
    .with_vectors(Vectors::Wide);
    Ok(schedule.into())
}

/// The number of columns that a schedule of [`propose`] cuts into strips.
pub fn columns_in_strips(schedule: &Schedule) -> Option<Value> {
    let is_own = schedule.stretches.is_some() && matches!(schedule.method, Method::Points);
    let lanes = schedule.bound_to(Binding::Lanes).next();
    lanes.filter(|_| is_own).map(|level| level.dimension.count)
}

/// What a count is where it is not zero.
fn usual_count(count: Value) -> Polynomial {
    let choices = count.operands_of(Op::Select).map(|[_, a, b]| [a, b]);
    match choices.or(count.operands_of(Op::SMax)) {
        Some([zero, other] | [other, zero]) if zero.signed() == Some(0) => usual_count(other),
        _ => Polynomial::of(count),
    }
}

fn strip_width(columns: Dimension, context: &Context) -> Value {
    let strips_per_thread = columns.count.div_ceil(context.threads * WIDEST_STRIP);
    let even_width = columns
        .count
        .div_ceil(strips_per_thread.max(1) * context.threads);
    even_width.div_ceil(MOST_LANES).max(1) * MOST_LANES
}
