//! Counters, bumped pointers and their delayed copies become expressions in their loop's counter.

use gridlift_ir::{Block, Carried, Kind, Loop, Op, Polynomial, Substitution, Type, Value, walk_mut};

/// Rewrites every loop in a block.
pub(crate) fn replace(block: &mut Block) {
    walk_mut(block, &mut |stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind {
            replace_in(inner);
        }
    });
}

/// Rewrites one loop. A replaced value stays carried, for the sake of its result.
pub(crate) fn replace_in(inner: &mut Loop) {
    let mut done = Vec::new();
    loop {
        let varying = inner.varying();
        let is_fixed =
            |value: Value| !value.uses_any(|variable| *variable != inner.counter && varying.contains(variable));
        let open = inner.carried.iter().filter(|carried| !done.contains(&carried.current));
        let found: Vec<_> = open.filter_map(|c| Some((c.current, closed_form(c, inner.counter, &is_fixed)?))).collect();
        if found.is_empty() {
            return;
        }
        done.extend(found.iter().map(|pair| pair.0));
        substitute(inner, &mut Substitution::of(found));
    }
}

/// Replaces values wherever a loop's body can see them.
pub(crate) fn substitute(inner: &mut Loop, substitution: &mut Substitution) {
    substitution.apply(&mut inner.body);
    inner.repeat = substitution.value(inner.repeat);
    inner.carried.iter_mut().for_each(|carried| carried.next = substitution.value(carried.next));
}

fn closed_form(carried: &Carried, counter: Value, is_fixed: &impl Fn(Value) -> bool) -> Option<Value> {
    let (ty, Carried { current, initial, next, .. }) = (carried.current.ty(), *carried);
    if !ty.is_integer() && ty != Type::PTR {
        return None;
    }
    if is_fixed(next) {
        let previous = next.replaced(counter, counter - 1);
        let continues = (Polynomial::of(previous.replaced(counter, 0.into())) - Polynomial::of(initial)).is_zero();
        let one_base = ty != Type::PTR || initial.base() == next.base();
        return one_base.then(|| if continues { previous } else { counter.equals(0).select(initial, previous) });
    }
    let step = step(next, current).filter(|&step| is_fixed(step) && !step.uses(counter))?;
    Some(if ty == Type::PTR { initial.offset(counter * step) } else { initial + counter.resized(ty) * step })
}

/// `next - current`, with `current` cancelled where it can be.
fn step(next: Value, current: Value) -> Option<Value> {
    if current.ty() == Type::PTR {
        let (base, offset) = next.base_and_offset();
        return (base == current).then_some(offset);
    }
    let whole = Polynomial::of(next);
    let Some(choice) = whole.atoms().find(|atom| atom.uses(current) && *atom != current) else {
        return Some((whole - Polynomial::atom(current)).to_value(current.ty()));
    };
    let [test, a, b] = choice.operands_of::<3>(Op::Select).filter(|[test, ..]| !test.uses(current))?;
    let only_choice = |arm: &Value| arm.operands_of::<3>(Op::Select).is_none() || next == choice;
    [a, b].iter().all(only_choice).then_some(())?;
    Some(test.select(step(next.replaced(choice, a), current)?, step(next.replaced(choice, b), current)?))
}
