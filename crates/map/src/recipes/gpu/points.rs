//! The recipes for any kernel.

use gridlift_ir::{Kind, Stmt, any_stmt};
use gridlift_poly::Kernel;

use super::GROUP;
use crate::recipes::{Context, Proposal};
use crate::schedule::{Method, Schedule};
use crate::shape::straight_line::{Separation, with_loads_first};
use crate::shape::strides::lane_dimension;
use crate::shape::{Reason, folds, has_loop, require, size};

/// Points that each run a loop may be few, and small groups spread them over more of the chip.
const SMALL_GROUP: i64 = 64;
/// Two sub-groups side by side read whole cache lines of any type.
const TILE_WIDTH: i64 = 64;
/// The points that one thread takes together if each is light. Their loads overlap, and a stencil's are shared.
const POINTS_TOGETHER: i64 = 4;
/// Four copies of a longer body would run out of registers.
const MOST_JAMMED_STATEMENTS: usize = 40;
const MOST_JAMMED_LOADS: usize = 12;
/// Combining the states of a sub-group takes longer than such a point does.
const MOST_STATEMENTS_IN_LIGHT_FOLD: usize = 8;

pub fn propose(kernel: &Kernel, _: &Context) -> Result<Proposal, Reason> {
    Ok(schedule(kernel).into())
}

/// The dimension with the shortest strides runs along the lanes, and one more across the group.
pub fn schedule(kernel: &Kernel) -> Schedule {
    let kernel = &Kernel {
        dimensions: kernel.dimensions.clone(),
        body: with_loads_first(&kernel.body, &mut Separation::default()).block,
    };
    let mut others = kernel.dimensions.clone();
    let lane = others.remove(lane_dimension(&kernel.dimensions, &kernel.body));
    let together = if is_light(&kernel.body) {
        POINTS_TOGETHER
    } else {
        1
    };
    let described = |height: i64, width: i64| {
        let rank = kernel.dimensions.len();
        let description =
            format!("{rank}-D, tiles of {height}×{width} points, {together} for each thread");
        Schedule::new(kernel, description)
    };
    let Some(rows) = others.pop() else {
        let threads = if has_loop(&kernel.body) {
            SMALL_GROUP
        } else {
            GROUP
        };
        return described(1, threads * together)
            .tiles([lane])
            .unrolled(lane, together)
            .threads(lane, threads);
    };
    let width = lane.count.signed().map_or(TILE_WIDTH, |count| {
        (count.clamp(1, TILE_WIDTH) as u64).next_power_of_two() as i64
    });
    described(GROUP / width * together, width)
        .tiles(others)
        .tiles([rows, lane])
        .threads(rows, GROUP / width)
        .unrolled(rows, together)
        .threads(lane, width)
}

fn is_light(body: &[Stmt]) -> bool {
    let is_heavy = |stmt: &Stmt| {
        matches!(
            stmt.kind,
            Kind::Loop(_) | Kind::Call { .. } | Kind::Reserve { .. }
        )
    };
    let loads = body
        .iter()
        .filter(|stmt| matches!(stmt.kind, Kind::Load { .. }));
    size(body) <= MOST_JAMMED_STATEMENTS
        && loads.count() <= MOST_JAMMED_LOADS
        && !any_stmt(body, is_heavy)
}

pub fn in_order(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    require(
        folds::is_ordered(&kernel.body, context.folds),
        "no fold needs its points in order",
    )?;
    let flat = folds::flattened(kernel);
    let together = if size(&flat.body) <= MOST_STATEMENTS_IN_LIGHT_FOLD {
        POINTS_TOGETHER
    } else {
        1
    };
    let mut schedule = Schedule::new(&flat, "a run of points for each sub-group, in order")
        .by(Method::Runs { together });
    schedule.group_size = GROUP;
    Ok(schedule.into())
}
