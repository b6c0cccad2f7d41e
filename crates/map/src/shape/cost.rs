//! What one statement costs.

use std::collections::HashSet;

use gridlift_ir::{Kind, Loop, Op, Stmt, Value, defined_variables};

/// A call of the maths library, in operations.
pub const CALL_OPERATIONS: f64 = 30.0;

/// The operations that a statement adds, without those of its body or its address.
pub fn operations(stmt: &Stmt, seen: &mut HashSet<Value>) -> f64 {
    let address = stmt.access().map(|(place, _)| place.address);
    let own = if stmt.as_loop().is_some() {
        stmt.trailing_operands()
    } else {
        stmt.operands()
    };
    let mut pending: Vec<_> = own
        .into_iter()
        .filter(|&value| Some(value) != address)
        .collect();
    let mut count = if matches!(stmt.kind, Kind::Call { .. }) {
        CALL_OPERATIONS
    } else {
        1.0
    };
    while let Some(value) = pending.pop() {
        if let Some((op, operands)) = value.operation().filter(|_| seen.insert(value)) {
            count += if matches!(op, Op::FDiv | Op::Intrinsic("llvm.sqrt")) {
                6.0
            } else {
                1.0
            };
            pending.extend(operands.iter());
        }
    }
    count
}

/// The greatest parts of a loop body's expressions that are the same in all iterations.
pub fn invariants(inner: &Loop) -> HashSet<Value> {
    let mut changing = defined_variables(&inner.body);
    changing.insert(inner.counter);
    changing.extend(inner.carried.iter().map(|own| own.current));
    let mut pending: Vec<Value> = inner.body.iter().flat_map(Stmt::operands).collect();
    let mut seen = HashSet::new();
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if !value.uses_any(|variable| changing.contains(variable)) {
            found.insert(value);
        } else if let Some((_, operands)) = value.operation().filter(|_| seen.insert(value)) {
            pending.extend(operands.iter());
        }
    }
    found
}
