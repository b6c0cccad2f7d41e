//! Values that a loop carries only because the optimiser could not tell that they stay the same.
//!
//! A size that is reloaded after each store arrives as a carried value, and so does the outcome of a test of it.

use gridlift_ir::{Carried, Kind, Loop, Substitution, Value, logic, walk_mut};

use crate::{Nest, inductions};

/// Assumes that such values keep their first outcome, where the nest's inputs can confirm that.
pub(crate) fn assume(nest: &mut Nest) {
    let (inner, mut assumed) = (nest.inner_variables(), Value::from(true));
    let is_fixed = |value: Value| !value.uses_any(|variable| inner.contains(variable));
    let preloaded = gridlift_ir::defined_variables(&nest.preloads);
    walk_mut(&mut nest.body, &mut |stmt| {
        let Kind::Loop(repeated) = &mut stmt.kind else { return };
        for index in 0..repeated.carried.len() {
            for test in tests_of(repeated, repeated.carried[index].current) {
                let Carried { current, initial, next, .. } = repeated.carried[index];
                let outcome = test.replaced(current, initial);
                let following = test.replaced(current, next.replaced(test, outcome));
                if is_fixed(outcome) && is_fixed(following) && following.uses_any(|v| preloaded.contains(v)) {
                    assumed = assumed & following.equals(outcome);
                    inductions::substitute(repeated, &mut Substitution::of([(test, outcome)]));
                }
            }
            let Carried { current, initial, next, .. } = repeated.carried[index];
            let is_reloaded = preloaded.contains(&next) && is_fixed(initial) && initial.bits().is_none();
            if is_reloaded && initial != next {
                assumed = assumed & next.to_word().equals(initial.to_word());
                inductions::substitute(repeated, &mut Substitution::of([(current, next)]));
            }
        }
    });
    nest.require(assumed, "a size changes while the loop runs");
}

/// The comparisons in the guards of a loop's statements that use a variable.
fn tests_of(repeated: &Loop, variable: Value) -> Vec<Value> {
    let tests = repeated.body.iter().flat_map(|stmt| logic::atoms(stmt.guard));
    tests.filter(|test| test.uses(variable)).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
