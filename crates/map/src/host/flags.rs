//! What the runtime must know about a region's arithmetic, its estimate and its inspectors.

use std::collections::HashSet;

use gridlift_abi::Region;
use gridlift_ir::{Builder, Callee, Fold, Kind, Law, Op, Scalar, Stmt, Value, any_stmt, walk};
use gridlift_poly::{Analysis, Step};

use super::{estimate, narrow};
use crate::shape::scatters::Scatter;
use crate::{Part, Subject};

/// Inspectors with more than this share of their nests' weight take away most of what a few threads would gain.
const COSTLY_INSPECTION_SHARE: f64 = 0.5;

fn is_rounded(op: Op) -> bool {
    matches!(op, Op::FAdd(_) | Op::FMul(_))
}

/// Whether a statement adds to a floating-point total whose terms may come in any order.
fn reorders(stmt: &Stmt, folds: &[Fold]) -> bool {
    match &stmt.kind {
        Kind::Accumulate { fold, .. } => {
            matches!(folds[*fold].law, Law::Operation(op) if is_rounded(op))
        }
        Kind::Update { op, .. } => is_rounded(*op),
        Kind::Loop(inner) if inner.may_regroup => {
            inner.carried.iter().any(|own| own.current.ty().is_float())
        }
        _ => false,
    }
}

/// The cores call the same maths library as the original loops, so only the order of a sum can change a bit there.
pub fn of_task(body: &[Stmt], folds: &[Fold]) -> u32 {
    if any_stmt(body, |stmt| reorders(stmt, folds)) {
        Region::BITS_DEPEND_ON_PLACE
    } else {
        0
    }
}

/// A call is only left as written for its size alone if that is certain.
pub fn of_estimate(subject: &Subject) -> u32 {
    if estimate::of_region(&mut Builder::default(), subject).is_counted {
        Region::IS_COUNTED
    } else {
        0
    }
}

/// Only the range of a scatter's cells, and not of a gather's, is likely to rule a plan out.
pub fn of_inspectors(parts: &[Part]) -> u32 {
    let shared_weight = |analysis: &Analysis| Step::weights(&analysis.steps).parallel;
    let mut inspecting = 0.0;
    let mut working = 0.0;
    for part in parts {
        match part {
            // A loop of the host's keeps what its inspectors have found.
            Part::Loop(..) => return 0,
            Part::Nest(_, analysis) => {
                working += shared_weight(analysis);
                if scatters(analysis) && narrow::widest_ranges(analysis).is_none() {
                    inspecting += analysis.inspector.as_deref().map_or(0.0, shared_weight);
                }
            }
            Part::Plain(_) | Part::Zeroing(..) => {}
        }
    }
    if inspecting > COSTLY_INSPECTION_SHARE * working {
        Region::RISKS_INSPECTION
    } else {
        0
    }
}

fn scatters(analysis: &Analysis) -> bool {
    let mut found = false;
    Step::for_each_block(&analysis.steps, &mut |block| {
        found |= !Scatter::all(block, analysis).is_empty();
    });
    found
}

pub fn of_kernel(body: &[Stmt], folds: &[Fold]) -> u32 {
    let mut flags = 0;
    let mut pending = Vec::<Value>::new();
    walk(body, &mut |stmt| {
        pending.extend(
            [
                stmt.operands(),
                stmt.trailing_operands(),
                stmt.definitions(),
            ]
            .concat(),
        );
        flags |= match &stmt.kind {
            Kind::Call {
                callee: Callee::Maths(function),
                ..
            } if !function.is_exact() => Region::BITS_DEPEND_ON_PLACE,
            _ if reorders(stmt, folds) => Region::BITS_DEPEND_ON_PLACE,
            Kind::Update { value, .. } if value.ty().bits() == 64 => Region::USES_ATOMICS_64,
            _ => 0,
        };
    });
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        let operation = value.operation().filter(|_| seen.insert(value));
        flags |= match (value.ty().scalar, &operation) {
            (Scalar::F64, _) => Region::USES_F64,
            (Scalar::F32, Some((Op::FDiv | Op::Intrinsic("llvm.sqrt"), _))) => {
                Region::USES_F32_DIVIDE
            }
            _ => 0,
        };
        pending.extend(operation.iter().flat_map(|(_, operands)| operands.iter()));
    }
    flags
}
