//! Puts back loads that the optimiser merged: across iterations, or across the arms of a branch.

use std::mem;

use gridlift_ir::{
    Block, Carried, Kind, Loop, Op, Place, Polynomial, Stmt, Substitution, Type, Value, any_stmt, logic,
};

use crate::inductions;

/// An access through a choice of two arrays becomes one access to each.
pub(crate) fn split_choices(block: &mut Block) {
    let outer = gridlift_ir::free_variables(block);
    split_in(block, &mut |base| base.uses_any(|variable| !outer.contains(variable)), &mut Substitution::default());
}

fn split_in(block: &mut Block, varies: &mut impl FnMut(Value) -> bool, results: &mut Substitution) {
    let mut pending: Vec<_> = mem::take(block).into_iter().rev().collect();
    while let Some(mut stmt) = pending.pop() {
        if let Some(body) = stmt.body_mut() {
            split_in(body, varies, results);
        }
        stmt.change_values(&mut |value| results.value(value));
        let base = stmt.access().map(|(place, _)| place.address.base());
        let choice = base.filter(|&base| varies(base)).and_then(|base| base.operands_of(Op::Select));
        let (Some(base), Some([test, a, b])) = (base, choice) else {
            block.push(stmt);
            continue;
        };
        let arms = [(test, a), (!test, b)].map(|(taken, array)| {
            let mut arm = Substitution::of([(base, array)]).copy(std::slice::from_ref(&stmt)).remove(0);
            arm.guard = stmt.guard & taken;
            arm
        });
        let mut arms = arms.to_vec();
        split_in(&mut arms, varies, results);
        if let Kind::Load { result, .. } = stmt.kind {
            let merge = |rest: Value, arm: &Stmt| arm.guard.select(arm.definitions()[0], rest);
            results.insert(result, arms[1..].iter().fold(arms[0].definitions()[0], merge));
        }
        block.extend(arms);
    }
}

/// A value that a loop carries only to save loading it again is loaded again.
pub(crate) fn restore(block: &mut Block) {
    for position in 0..block.len() {
        let (before, rest) = block.split_at_mut(position);
        let guard = rest[0].guard;
        let Kind::Loop(inner) = &mut rest[0].kind else { continue };
        restore(&mut inner.body);
        while let Some((index, place)) =
            (0..inner.carried.len()).find_map(|i| Some((i, source(inner, &inner.carried[i])?)))
        {
            let Carried { current, initial, .. } = inner.carried[index];
            let first = place.address.replaced(inner.counter, 0.into());
            let later =
                if is_in_memory(before, guard, initial, first) { true.into() } else { !inner.counter.equals(0) };
            let result = current.renewed();
            inductions::substitute(inner, &mut Substitution::of([(current, later.select(result, initial))]));
            inner.body.insert(0, Stmt { line: inner.body[0].line, ..Stmt::new(later, Kind::Load { result, place }) });
        }
    }
}

/// Where the previous iteration's `next` still lies when this one starts.
fn source(inner: &Loop, carried: &Carried) -> Option<Place> {
    let used = gridlift_ir::free_variables(&inner.body).contains(&carried.current)
        || inner.carried.iter().any(|other| other.next.uses(carried.current));
    let (varying, ty) = (inner.varying(), carried.current.ty());
    let holds_next = |stmt: &Stmt| matches!(stmt.kind, Kind::Load { result: value, .. } | Kind::Store { value, .. } if value == carried.next);
    let position = inner.body.iter().rposition(|stmt| used && stmt.guard.is_true() && holds_next(stmt))?;
    let (place, _) = inner.body[position].access()?;
    let moves_evenly =
        place.address.uses(inner.counter) && !place.address.uses_any(|v| *v != inner.counter && varying.contains(v));

    (moves_evenly && !is_overwritten(&inner.body[position + 1..], place.address, ty))
        .then(|| Place { address: place.address.replaced(inner.counter, inner.counter - 1), ..place })
}

fn is_in_memory(before: &[Stmt], guard: Value, value: Value, address: Value) -> bool {
    let holds = |stmt: &Stmt| match stmt.kind {
        Kind::Load { result: held, place } | Kind::Store { value: held, place } => {
            held == value && distance(place.address, address) == Some(0) && logic::implies(guard, stmt.guard)
        }
        _ => false,
    };
    before.iter().rposition(holds).is_some_and(|position| !is_overwritten(&before[position + 1..], address, value.ty()))
}

fn is_overwritten(block: &[Stmt], address: Value, ty: Type) -> bool {
    any_stmt(block, |stmt| {
        let clashes = |(place, written): (Place, Type)| {
            place.address.base() == address.base() && !are_apart(place.address, written, address, ty)
        };
        stmt.written().is_some() && stmt.access().is_some_and(clashes)
    })
}

fn distance(a: Value, b: Value) -> Option<i64> {
    (Polynomial::of(a) - Polynomial::of(b)).as_constant()
}

/// Whether two accesses lie a fixed distance apart, and do not overlap.
pub(crate) fn are_apart(a: Value, a_type: Type, b: Value, b_type: Type) -> bool {
    distance(a, b).is_some_and(|bytes| bytes >= b_type.bytes() || bytes <= -a_type.bytes())
}
