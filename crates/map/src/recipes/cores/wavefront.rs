//! Wavefronts. Within a tile a few rows advance together, each a point or two behind the row above. Their points are
//! independent, which hides the latency of the recurrence along each row.

use gridlift_ir::{Kind, Stmt, Value, any_stmt};
use gridlift_poly::Kernel;

use crate::recipes::{Context, Proposal};
use crate::schedule::{Front, FrontOrder, Method, Schedule, Skew, Vectors, WithinTile};
use crate::shape::heads::Heads;
use crate::shape::neighbours::Neighbours;
use crate::shape::ragged::{self, Ragged};
use crate::shape::{Reason, has_loop, require, size};

/// The scalar rows that advance together if their operations are slow, as floating-point ones are, and if they are not.
const SLOW_ROWS: i64 = 6;
const QUICK_ROWS: i64 = 3;
/// The same for rows in lanes. Twice as many would run out of registers.
const LANES: i64 = 8;
/// A point with more statements has enough independent operations of its own, as one with a block of unknowns does.
const MOST_JAMMED_STATEMENTS: usize = 32;
/// With fewer time steps for each thread, the tiles of one step are shared out instead.
const ROUNDS_PER_THREAD: i64 = 4;
/// But tiles for many threads are so small that a pipeline of this many steps wins, even if a quarter of the threads idle.
const MANY_ROUNDS: i64 = 16;
/// With this many tiles in a strip for each thread, filling and draining the pipeline takes a fifth of the time.
const TILES_PER_STRIP: i64 = 4;
/// A narrower tile spends most of its points on starting and ending its skewed rows.
const NARROWEST_TILE: i64 = 16;
/// A wider tile's rows would leave the cache before the next rows read them.
const WIDEST_TILE: i64 = 8192;
/// A multiple of all those. A lower tile does not repay the wait for its diagonal.
const LOWEST_TILE: i64 = 24;
/// With this many rows of tiles for each column of them, the short diagonals at both ends cost little.
const ASPECT: i64 = 24;
/// A triangle's tiles differ in work, so each thread needs this many on the longest diagonal.
const TRIANGLE_TILES_PER_THREAD: i64 = 6;
/// The searches that start together read this much of each row. Less would waste the cache lines at both ends, and more
/// would leave too many steps to each point.
const HEAD_BYTES: i64 = 128;
const MOST_HEAD_LANES: i64 = 32;

pub fn pipeline(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let rounds = (context.queued_rounds).ok_or("it is not in a time loop that can be queued")?;
    let [rows, columns] = [0, 1].map(|side| kernel.dimensions[side]);
    let skew = skew(kernel);
    let schedule = Schedule::new(kernel, "wavefront, with the time steps in a pipeline")
        .tiles([rows])
        .in_turn(rows, skew.rows_together.max(SLOW_ROWS).into())
        .in_turn(columns, columns.count)
        .with_vectors(Vectors::Harmful)
        .queued(Some(rows), true)
        .by(Method::Front(skewed(skew, FrontOrder::Pipeline)));
    let threads = context.threads;
    let enough = (threads * ROUNDS_PER_THREAD).min((threads - threads / 4).max(MANY_ROUNDS));
    let has_enough_rounds = !rounds.less(enough);
    Ok(Proposal::when(has_enough_rounds, schedule).otherwise(tiles(kernel, context)?))
}

pub fn heads(kernel: &Kernel, _: &Context) -> Result<Proposal, Reason> {
    require(ragged::is_triangular(kernel), "it is not a triangle")?;
    let heads = Heads::of(&Ragged::of_plane(kernel).kernel)?;
    let lanes = (HEAD_BYTES / heads.search.carried[0].current.ty().bytes()).min(MOST_HEAD_LANES);
    let front = Front {
        order: FrontOrder::Diagonals,
        within: WithinTile::Heads { lanes },
    };
    let description = "wavefront over a triangle, with its searches in vectors";
    let sides = [LOWEST_TILE, lanes].map(Value::from);
    let schedule = tiled(kernel, description, sides, front);
    Ok(schedule.with_vectors(Vectors::Widest).into())
}

pub fn tiles(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let [rows, columns] = [0, 1].map(|side| kernel.dimensions[side].count);
    let threads = context.threads;
    // The pieces of a fold or a scatter are runs of independent items.
    let is_update =
        |stmt: &Stmt| matches!(stmt.kind, Kind::Accumulate { .. } | Kind::Update { .. });
    let in_strips = |order| {
        if any_stmt(&kernel.body, is_update) {
            FrontOrder::Diagonals
        } else {
            order
        }
    };
    let schedule = if has_loop(&kernel.body) && ragged::is_triangular(kernel) {
        // The points of a skewed band walk the same columns, so together they fetch each cell once.
        let skew = Skew {
            rows_together: if size(&kernel.body) <= MOST_JAMMED_STATEMENTS {
                SLOW_ROWS
            } else {
                1
            },
            lag: 1,
            in_lanes: false,
        };
        let width = columns
            .div_ceil(threads * TRIANGLE_TILES_PER_THREAD)
            .max(NARROWEST_TILE);
        let description = "wavefront over a triangle, in tiles of skewed rows";
        let front = skewed(skew, FrontOrder::Diagonals);
        tiled(kernel, description, [LOWEST_TILE.into(), width], front)
    } else if is_heavy(kernel) {
        // The parallel loops around a sweep divide the rows in the same way, so its data stays in one thread's cache.
        let height = rows.div_ceil(threads).max(1);
        let width = columns.div_ceil(threads * TILES_PER_STRIP).max(1);
        let description = "wavefront, with a strip of rows for each thread";
        tiled(
            kernel,
            description,
            [height, width],
            skewed(skew(kernel), in_strips(FrontOrder::Strips)),
        )
    } else {
        let front = skewed(skew(kernel), in_strips(FrontOrder::Columns));
        let strips = columns.div_ceil(threads * WIDEST_TILE).max(1) * threads;
        let height = rows.div_ceil(strips * ASPECT * LOWEST_TILE).max(1) * LOWEST_TILE;
        let width = columns.div_ceil(strips).max(NARROWEST_TILE);
        tiled(
            kernel,
            "wavefront, in tiles of skewed rows",
            [height, width],
            front,
        )
    };
    Ok(schedule.into())
}

fn tiled(
    kernel: &Kernel,
    description: &str,
    [height, width]: [Value; 2],
    front: Front,
) -> Schedule {
    let [rows, columns] = [0, 1].map(|side| kernel.dimensions[side]);
    Schedule::new(kernel, description)
        .tiles([rows, columns])
        .in_turn(rows, height)
        .in_turn(columns, width)
        .with_vectors(Vectors::Harmful)
        .by(Method::Front(front))
}

fn is_heavy(kernel: &Kernel) -> bool {
    has_loop(&kernel.body) || size(&kernel.body) > MOST_JAMMED_STATEMENTS
}

fn skewed(skew: Skew, order: FrontOrder) -> Front {
    let within = WithinTile::Skewed(skew);
    Front { order, within }
}

fn skew(kernel: &Kernel) -> Skew {
    let mut accesses = kernel.body.iter().filter_map(|stmt| stmt.access());
    let is_slow = accesses.any(|(_, ty)| ty.is_float());
    let lag = lag_in_lanes(&Ragged::of_plane(kernel).kernel).filter(|_| !is_heavy(kernel));
    let in_lanes = lag.is_some();
    let rows_together = match (in_lanes, is_slow) {
        _ if is_heavy(kernel) => 1,
        (true, _) => LANES,
        (false, true) => SLOW_ROWS,
        (false, false) => QUICK_ROWS,
    };
    Skew {
        rows_together,
        lag: lag.unwrap_or(1),
        in_lanes,
    }
}

/// A value is slow to move to the next lane. Rows that are two points apart give it two steps for that.
fn lag_in_lanes(kernel: &Kernel) -> Option<i64> {
    let close = Neighbours::of(kernel, 1).ok()?;
    close.takes_from_row_above().then_some(())?;
    let is_as_good = |wide: Neighbours| wide.loads_from_memory() <= close.loads_from_memory();
    Some(if Neighbours::of(kernel, 2).is_ok_and(is_as_good) {
        2
    } else {
        1
    })
}
