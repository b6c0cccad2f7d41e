//! What the runtime must know about a region's arithmetic.

use std::collections::HashSet;

use gridlift_abi::Region;
use gridlift_ir::{Callee, Fold, Kind, Law, Op, Scalar, Stmt, Value, walk};

pub fn of_kernel(body: &[Stmt], folds: &[Fold]) -> u32 {
    let (mut flags, mut pending) = (0, Vec::<Value>::new());
    let is_rounded = |op: Op| matches!(op, Op::FAdd(_) | Op::FMul(_));
    walk(body, &mut |stmt| {
        pending.extend([stmt.operands(), stmt.trailing_operands(), stmt.definitions()].concat());
        flags |= match &stmt.kind {
            Kind::Call { callee: Callee::Maths(function), .. } if !function.is_exact() => Region::BITS_DEPEND_ON_PLACE,
            Kind::Accumulate { fold, .. } if matches!(folds[*fold].law, Law::Operation(op) if is_rounded(op)) => {
                Region::BITS_DEPEND_ON_PLACE
            }
            Kind::Update { op, .. } if is_rounded(*op) => Region::BITS_DEPEND_ON_PLACE,
            Kind::Update { value, .. } if value.ty().bits() == 64 => Region::USES_ATOMICS_64,
            _ => 0,
        };
    });
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        let operation = value.operation().filter(|_| seen.insert(value));
        flags |= match (value.ty().scalar, &operation) {
            (Scalar::F64, _) => Region::USES_F64,
            (Scalar::F32, Some((Op::FDiv | Op::Intrinsic("llvm.sqrt"), _))) => Region::USES_F32_DIVIDE,
            _ => 0,
        };
        pending.extend(operation.iter().flat_map(|(_, operands)| operands.iter()));
    }
    flags
}
