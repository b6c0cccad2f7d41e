//! Clean-up between passes: what guards imply, values that never change, and dead code.

use std::collections::HashMap;
use std::mem;

use gridlift_ir::{Block, Kind, Op, Substitution, Target, Value, logic, remove_dead};

/// Simplifies a block. `needed` holds the values that are used after it, and is updated.
pub fn tidy(block: &mut Block, needed: &mut [Value]) {
    let mut tidier = Tidier::default();
    tidier.block(block, true.into());
    for value in needed.iter_mut() {
        *value = tidier.value(*value);
    }
    remove_dead(block, needed);
}

#[derive(Default)]
struct Tidier {
    replacements: Substitution,
    /// For each result of a loop, the loop's guard and what the result is when the loop does not run.
    skipped: HashMap<Value, (Value, Value)>,
}

impl Tidier {
    fn value(&mut self, value: Value) -> Value {
        let skipped = &self.skipped;
        let repeats_guard = |test: Value, result: Value, otherwise: Value| {
            skipped.get(&result).is_some_and(|&(guard, initial)| {
                initial == otherwise && logic::implies(guard, test)
            })
        };
        self.replacements
            .value_with(value, &|part| match part.operands_of(Op::Select) {
                Some([test, a, b]) if repeats_guard(test, a, b) => a,
                Some([test, a, b]) if repeats_guard(!test, b, a) => b,
                _ => part,
            })
    }

    fn block(&mut self, block: &mut Block, facts: Value) {
        let mut is_reached = true;
        for mut stmt in mem::take(block) {
            stmt.guard = Value::from(is_reached)
                & logic::minimise(logic::given(facts, self.value(stmt.guard)));
            let guard = stmt.guard;
            let inside = facts & stmt.guard;
            if let Kind::Loop(inner) = &mut stmt.kind {
                inner.limit = inner
                    .limit
                    .map(|limit| logic::given(inside, self.value(limit)));
                let never_runs = guard.is_false()
                    || inner
                        .limit
                        .and_then(Value::signed)
                        .is_some_and(|limit| limit <= 0);
                inner.carried.retain_mut(|carried| {
                    carried.initial = logic::given(facts, self.value(carried.initial));
                    let changes = !never_runs && carried.next != carried.current;
                    if changes {
                        self.skipped
                            .insert(carried.result, (guard, carried.initial));
                    } else {
                        self.replacements.insert(carried.current, carried.initial);
                        self.replacements.insert(carried.result, carried.initial);
                    }
                    changes
                });
                if never_runs {
                    continue;
                }
                self.block(&mut inner.body, inside);
                inner.repeat = logic::given(inside, self.value(inner.repeat));
                inner.carried.iter_mut().for_each(|carried| {
                    carried.next = logic::given(inside, self.value(carried.next))
                });
            } else if guard.is_false() {
                stmt.definitions()
                    .into_iter()
                    .for_each(|variable| self.replacements.insert(variable, variable.like(0)));
                continue;
            } else if let Kind::Group(body) = &mut stmt.kind {
                self.block(body, inside);
            } else {
                stmt.guard = true.into();
                stmt.change_values(&mut |value| logic::given(inside, self.value(value)));
                stmt.guard = guard;
            }

            let ends_block = guard.is_true()
                && matches!(
                    stmt.kind,
                    Kind::Exit {
                        target: Target::Source(_),
                        ..
                    }
                );
            block.push(stmt);
            is_reached &= !ends_block;
        }
    }
}
