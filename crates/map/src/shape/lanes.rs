//! Whether a loop over consecutive points gains from vectors, and from how many.

use std::collections::HashSet;

use gridlift_ir::{
    Callee, Fold, Kind, Loop, Memory, Op, Stmt, Value, defined_variables, logic, walk,
};
use gridlift_poly::Kernel;

use super::accumulation::Accumulation;
use super::cost::{CALL_OPERATIONS, invariants, operations};
use super::folds::{is_ordered, used_in};
use super::interior::Interior;
use super::reuse::with_recurrences_in_registers;
use super::strides::{Along, Stride, for_each_access, lane_dimension};
use super::{at, has_loop, size};

/// No sweep takes more points at once, so it is a good unit for cutting a dimension.
pub const MOST_LANES: i64 = 64;
/// Larger bodies stay scalar, to bound the time that compiling takes.
const MOST_STATEMENTS: usize = 400;
/// A step of a floating-point recurrence takes as long as this many independent operations.
const LATENCY: f64 = 12.0;
/// The lanes that costs are compared at.
const TYPICAL_LANES: f64 = 4.0;
/// What it adds to a point to take a division out of its lane, and to put the result back.
const DIVISION_IN_LANES: f64 = 8.0;
/// What scalar code skips behind so many tests, it loses again by predicting them wrongly.
const FEW_TESTS: usize = 3;

/// A stencil has fewer operations than this for each access, and a call of the maths library far more.
const OPERATIONS_PER_ACCESS: f64 = 6.0;
/// A step with more loads is not waiting for its additions, so a second point beside it gains nothing.
const MOST_PAIRED_LOADS: usize = 6;

pub struct Sweep<'a> {
    pub body: &'a [Stmt],
    pub index: Value,
    /// Values that make strides one element, for which the vectors are written.
    pub assumed: Vec<(Value, Value)>,
    /// What the vectors run, if they leave the edges to scalars.
    pub interior: Option<Interior>,
    /// `None` if the sweep is scalar.
    pub width: Option<Width>,
    /// Whether a scalar sweep runs two points at a time.
    pub takes_pairs: bool,
}

#[derive(Clone, Copy)]
pub struct Width {
    pub element_bytes: i64,
    /// How many registers each value fills, so that independent operations hide each other's latency.
    pub registers: i64,
    pub most_lanes: i64,
}

impl<'a> Sweep<'a> {
    pub fn new(body: &'a [Stmt], index: Value, folds: &[Fold]) -> Self {
        // Scalars and vectors have states of their own, which only a fold that commutes may join in any order.
        let interior = Interior::of(body, index).filter(|_| !is_ordered(body, folds));
        let inner = interior.as_ref().map_or(body, |interior| &interior.body);
        let assumed = likely_units(inner, index);
        let width = (can_vectorise(body, folds) && size(body) <= MOST_STATEMENTS)
            .then(|| width(&at(inner, assumed.clone()), index));
        Self {
            body,
            index,
            assumed,
            interior,
            width: width.flatten(),
            takes_pairs: suits_pairs(body, folds),
        }
    }

    pub fn is_vectorised(&self) -> bool {
        self.width.is_some()
    }

    /// Whether it is in vectors, and those read and write consecutive cells wherever most of its work is.
    pub fn is_contiguous(&self) -> bool {
        self.width
            .is_some_and(|width| width.most_lanes == MOST_LANES)
    }

    /// Whether a point has so many operations for each access that memory keeps up with any vectors.
    pub fn is_bound_by_arithmetic(&self) -> bool {
        let mut seen = HashSet::new();
        let all: f64 = self
            .body
            .iter()
            .map(|stmt| operations(stmt, &mut seen))
            .sum();
        let accesses = self.body.iter().filter_map(Stmt::access).count();
        has_loop(self.body) || all > OPERATIONS_PER_ACCESS * accesses as f64
    }
}

/// Whether each point is a line whose loops all carry floating-point recurrences, and neighbouring lines share vectors.
pub fn suit_line_solves(kernel: &Kernel, folds: &[Fold]) -> bool {
    let Kernel { dimensions, body } = with_recurrences_in_registers(kernel);
    let is_recurrence = |inner: &Loop| inner.carried.iter().any(|own| own.current.ty().is_float());
    let lane = dimensions[lane_dimension(&dimensions, &body)];
    has_loop(&body)
        && body.iter().filter_map(Stmt::as_loop).all(is_recurrence)
        && Sweep::new(&body, lane.index, folds).is_vectorised()
}

/// Whether a kernel is one row of points without a fold, which run their loops in the lanes of vectors.
pub fn has_lines_in_lanes(kernel: &Kernel) -> bool {
    let [lines] = kernel.dimensions[..] else {
        return false;
    };
    let Kernel { body, .. } = with_recurrences_in_registers(kernel);
    has_loop(&body)
        && used_in(&body).0.is_empty()
        && Sweep::new(&body, lines.index, &[]).is_vectorised()
}

/// Whether a kernel is one row of points, whose vectors read and write consecutive cells.
pub fn has_contiguous_lines(kernel: &Kernel) -> bool {
    has_lines_in_lanes(kernel)
        && Sweep::new(&kernel.body, kernel.dimensions[0].index, &[]).is_contiguous()
}

/// Whether a point is one light loop that accumulates in floating point, and the points may run in any order.
fn suits_pairs(body: &[Stmt], folds: &[Fold]) -> bool {
    let is_waiting = |Accumulation { inner, .. }| {
        let has_float = inner.carried.iter().any(|own| own.current.ty().is_float());
        has_float && size(&inner.body) <= MOST_PAIRED_LOADS
    };
    Accumulation::of_point(body).is_some_and(is_waiting) && !is_ordered(body, folds)
}

/// Whether each statement has a form for vectors, and the lanes contribute to folds in the order that their points would.
fn can_vectorise(body: &[Stmt], folds: &[Fold]) -> bool {
    let keeps_order = |fold: usize| {
        let contributes =
            |stmt: &Stmt| matches!(stmt.kind, Kind::Accumulate { fold: own, .. } if own == fold);
        let from_first = body.iter().skip_while(|stmt| !contributes(stmt));
        // Several in a row are taken together, lane by lane.
        let in_a_row = from_first
            .take_while(|stmt| contributes(stmt) && stmt.guard.is_true())
            .count();
        body.iter().filter(|stmt| contributes(stmt)).count() == in_a_row.max(1)
            && !body
                .iter()
                .any(|stmt| gridlift_ir::any_stmt(stmt.body(), contributes))
    };
    !gridlift_ir::any_stmt(body, |stmt| match stmt.kind {
        Kind::Accumulate { fold, .. } => !folds[fold].law.commutes() && !keeps_order(fold),
        // Such a call outweighs what is round it, and lanes would only have to be taken apart for it.
        Kind::Call {
            callee: Callee::Maths(function),
            ..
        } if function.is_complex() => true,
        Kind::Load { .. }
        | Kind::Store { .. }
        | Kind::Call { .. }
        | Kind::Loop(_)
        | Kind::Update { atomic: true, .. } => false,
        _ => true,
    })
}

/// Run-time strides along the lanes, which no access uses beside a contiguous direction.
fn likely_units(body: &[Stmt], index: Value) -> Vec<(Value, Value)> {
    let along = Along::new(body, index);
    let outer = gridlift_ir::free_variables(body);
    let mut found = Vec::new();
    let mut pitches = HashSet::new();
    for_each_access(body, 0, &mut |stmt, _| {
        let (Stride::UnitIf { value, is, .. }, Some((place, ty))) =
            (along.stride(stmt), stmt.access())
        else {
            return;
        };
        let offset = gridlift_ir::Polynomial::of(place.address.base_and_offset().1);
        let is_counter =
            |atom: Value| atom.operation().is_none() && atom.ty() == gridlift_ir::Type::I64;
        let has_unit = offset.terms().any(|(atoms, factor)| {
            factor == ty.bytes() && matches!(atoms[..], [atom] if is_counter(atom) && atom != value)
        });
        if has_unit {
            pitches.insert(value);
        } else if !value.uses_any(|variable| !outer.contains(variable))
            && found.iter().all(|known: &(Value, Value)| known.0 != value)
        {
            found.push((value, value.like(is)));
        }
    });
    found.retain(|(value, _)| !pitches.contains(value));
    found
}

/// How likely scalar code is to come to a statement. Behind several tests of data it seldom does, but vectors always do.
fn chance_of(stmt: &Stmt, block: &[Stmt]) -> f64 {
    let tests = logic::conjuncts(stmt.guard);
    if tests.len() <= FEW_TESTS {
        return 1.0;
    }
    let data = defined_variables(block);
    let is_of_data = |test: &&Value| test.uses_any(|variable| data.contains(variable));
    let further_tests = tests.iter().filter(is_of_data).skip(FEW_TESTS).count();
    0.5_f64.powi(further_tests as i32)
}

/// A statement's further integer divisions that vectors have no instruction for. Only small numbers divide by multiplying.
fn divisions_in_lanes(stmt: &Stmt, along: &Along, counted: &HashSet<Value>) -> f64 {
    let mut pending = stmt.operands();
    let mut seen = HashSet::new();
    let mut count = 0.0;
    while let Some(value) = pending.pop() {
        let is_new = along.varies(value) && !counted.contains(&value) && seen.insert(value);
        let Some((op, operands)) = value.operation().filter(|_| is_new) else {
            continue;
        };
        let divides = matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem);
        if divides && (value.ty().bits() > 32 || operands[1].bits().is_none()) {
            count += 1.0;
        }
        pending.extend(operands.iter());
    }
    count
}

/// The cost of one point in scalars and in vectors.
/// `seen` has the operations that are not made again for each run through the block.
fn costs(block: &[Stmt], along: &Along, is_masked: bool, mut seen: HashSet<Value>) -> (f64, f64) {
    let mut scalar = 0.0;
    let mut vector = 0.0;
    for stmt in block {
        let divisions = divisions_in_lanes(stmt, along, &seen);
        let own = operations(stmt, &mut seen);
        let is_masked = is_masked || along.varies(stmt.guard);
        let spread = match along.stride(stmt) {
            _ if matches!(stmt.kind, Kind::Call { .. }) && along.varies(stmt.definitions()[0]) => {
                CALL_OPERATIONS * (1.0 - 1.0 / TYPICAL_LANES)
            }
            Stride::Zero | Stride::Unit => 0.0,
            _ if along.descends(stmt) => 1.0 / TYPICAL_LANES,
            _ if stmt.written().is_some() => 2.5,
            Stride::Even(_) | Stride::UnitIf { .. } => 1.5,
            Stride::Irregular => 3.0,
        };
        scalar += own * chance_of(stmt, block);
        vector = vector + own / TYPICAL_LANES + spread * if is_masked { 2.0 } else { 1.0 };
        vector += divisions * DIVISION_IN_LANES;
        if let Some(inner) = stmt.as_loop() {
            let (step, vector_step) = costs(
                &inner.body,
                along,
                is_masked || along.diverges(inner),
                invariants(inner),
            );
            let is_chain = inner
                .carried
                .iter()
                .any(|carried| carried.current.ty().is_float());
            scalar += 16.0 * (own + step).max(if is_chain { LATENCY } else { 0.0 });
            vector += 16.0 * (own / TYPICAL_LANES + vector_step);
        }
    }
    (scalar, vector)
}

fn width(body: &[Stmt], index: Value) -> Option<Width> {
    let along = Along::new(body, index);
    let (scalar, vector) = costs(body, &along, false, HashSet::new());
    let mut element_bytes = 1;
    let mut chains = 0;
    let mut is_spread = false;
    walk(body, &mut |stmt| {
        let carried = stmt
            .as_loop()
            .into_iter()
            .flat_map(|inner| &inner.carried)
            .map(|carried| carried.current);
        let floats: Vec<_> = carried
            .filter(|&value| along.varies(value) && value.ty().is_float())
            .collect();
        let folded = if let Kind::Accumulate { operands, .. } = &stmt.kind {
            operands.clone()
        } else {
            Vec::new()
        };
        chains = chains.max(floats.len() + folded.len());
        let moved = stmt
            .access()
            .filter(|_| along.stride(stmt) != Stride::Zero)
            .map(|(_, ty)| ty);
        element_bytes = floats
            .iter()
            .chain(&folded)
            .map(|value| value.ty())
            .chain(moved)
            .map(|ty| ty.bytes())
            .fold(element_bytes, i64::max);
    });
    for_each_access(body, 0, &mut |stmt, depth| {
        is_spread |= !matches!(along.stride(stmt), Stride::Zero | Stride::Unit)
            && !along.descends(stmt)
            && (depth > 0 || !has_loop(body));
    });
    let writes_scratch = |stmt: &Stmt| {
        stmt.written()
            .is_some_and(|place| place.memory == Memory::Private)
    };
    let registers = match chains {
        1 => 4,
        2 => 2,
        // The calls of one lane wait for each other, and for the slow operations between them.
        _ if body
            .iter()
            .any(|stmt| matches!(stmt.kind, Kind::Call { .. })) =>
        {
            2
        }
        // So do steps that pass their values on through scratch memory.
        _ if gridlift_ir::any_stmt(body, writes_scratch) => 2,
        _ if has_loop(body) || size(body) > 8 => 1,
        _ => 2,
    };
    (vector < 0.9 * scalar).then_some(Width {
        element_bytes,
        registers,
        most_lanes: if is_spread { 8 } else { MOST_LANES },
    })
}
