//! Points that each add up a row, in integers or where the flags allow any order. The plain build runs such a loop in
//! vectors along the row, which lanes across the rows cannot match. So the points go one at a time, and LLVM does the same.

use gridlift_ir::{
    Carried, FloatOrder, Kind, Loop, Op, Stmt, Value, defined_variables, logic, walk_mut,
};
use gridlift_poly::Kernel;

use super::sweeps;
use crate::recipes::{Context, Proposal};
use crate::schedule::{Schedule, Vectors};
use crate::shape::lanes::Sweep;
use crate::shape::strides::{Along, Stride, lane_dimension};
use crate::shape::{Reason, grid, has_loop, require};

/// A shorter row hardly fills a vector, and does better in one lane.
const SHORTEST_ROW: i64 = 16;
/// The tiles that even a small kernel is cut into, so that threads can share it evenly.
const FEWEST_TILES: i64 = 256;

pub fn propose(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let Kernel { dimensions, body } = kernel;
    let loops = innermost_loops(body);
    require(
        !loops.is_empty() && loops.iter().all(|inner| is_row_sum(inner)),
        "its loops are not sums along rows that may take any order",
    )?;
    let mut others = dimensions.clone();
    let rows = others.remove(lane_dimension(dimensions, body));
    let across = Along::new(body, rows.index);
    let is_awkward_in_lanes = |inner: &&Loop| {
        across.diverges(inner) || !inner.body.iter().all(|load| is_consecutive(&across, load))
    };
    require(
        loops.iter().any(is_awkward_in_lanes),
        "neighbouring points read neighbouring cells",
    )?;
    let is_long = logic::any(loops.iter().map(|inner| may_be_long(inner, kernel)));
    require(!is_long.is_false(), "its rows are short")?;

    let mut regrouped = kernel.clone();
    walk_mut(&mut regrouped.body, &mut |stmt: &mut Stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind {
            inner.may_regroup = !has_loop(&inner.body);
        }
    });
    let height = grid::even_size(rows.count, grid::points(dimensions) / FEWEST_TILES, 1);
    let schedule = Schedule::new(&regrouped, "sums in vectors along their rows")
        .tiles(others)
        .tiles([rows])
        .in_turn(rows, height)
        .with_vectors(Vectors::Wide);
    if Sweep::new(body, rows.index, context.folds).is_vectorised() {
        Ok(Proposal::when(is_long, schedule).otherwise(sweeps::propose(kernel, context)?))
    } else {
        Ok(schedule.into())
    }
}

fn innermost_loops(block: &[Stmt]) -> Vec<&Loop> {
    let within = |stmt| match Stmt::as_loop(stmt) {
        Some(inner) if !has_loop(&inner.body) => vec![inner],
        _ => innermost_loops(stmt.body()),
    };
    block.iter().flat_map(within).collect()
}

/// A test for the host, which holds if the length differs from point to point.
fn may_be_long(inner: &Loop, kernel: &Kernel) -> Value {
    let mut of_points = defined_variables(&kernel.body);
    of_points.extend(kernel.dimensions.iter().map(|own| own.index));
    inner
        .trips()
        .filter(|trips| !trips.uses_any(|variable| of_points.contains(variable)))
        .map_or(true.into(), |trips| !trips.less(SHORTEST_ROW))
}

fn is_consecutive(along: &Along, access: &Stmt) -> bool {
    matches!(along.stride(access), Stride::Zero | Stride::Unit) || along.descends(access)
}

fn is_row_sum(inner: &Loop) -> bool {
    let along = Along::new(&inner.body, inner.counter);
    let reads_row = |stmt: &Stmt| {
        matches!(stmt.kind, Kind::Load { .. })
            && stmt.guard.is_true()
            && is_consecutive(&along, stmt)
    };
    let is_term = |value: Value| inner.carried.iter().all(|own| !value.uses(own.current));
    let is_sum = |own: &Carried| {
        if own.current.ty().is_float() {
            adds_freely(own, &is_term)
        } else {
            combines_integers(own.next, own.current, &is_term)
        }
    };
    inner.trips().is_some()
        && inner.body.iter().all(reads_row)
        && !inner.carried.is_empty()
        && inner.carried.iter().all(is_sum)
}

fn adds_freely(carried: &Carried, is_term: &impl Fn(Value) -> bool) -> bool {
    let total = carried.current;
    let Some((op, operands)) = carried.next.operation() else {
        return false;
    };
    match (op, &*operands) {
        (Op::FAdd(FloatOrder::Free), &[a, b]) => {
            a == total && is_term(b) || b == total && is_term(a)
        }
        (Op::FSub(FloatOrder::Free), &[a, b]) => a == total && is_term(b),
        (Op::Fma(FloatOrder::Free), &[a, b, c]) => c == total && is_term(a) && is_term(b),
        _ => false,
    }
}

fn combines_integers(next: Value, total: Value, is_term: &impl Fn(Value) -> bool) -> bool {
    let Some((op, operands)) = next.operation() else {
        return next == total;
    };
    let has_total = |part: Value| combines_integers(part, total, is_term);
    match (op, &*operands) {
        (
            Op::Add | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax,
            &[a, b],
        ) => is_term(b) && has_total(a) || is_term(a) && has_total(b),
        (Op::Sub, &[a, b]) => is_term(b) && has_total(a),
        (Op::Select, &[test, a, b]) => {
            let sets_flag = a.bits().is_some() && b == total || b.bits().is_some() && a == total;
            is_term(test) && (sets_flag || has_total(a) && has_total(b))
        }
        _ => false,
    }
}
