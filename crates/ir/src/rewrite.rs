//! Substitution, copying and the removal of dead code.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, Callee, Kind, Stmt, Value, any_stmt, walk};

/// Replaces values by others. Replacements are not searched again.
#[derive(Clone, Default)]
pub struct Substitution {
    /// The replacements, and every answer given so far.
    known: FxHashMap<Value, Value>,
}

impl Substitution {
    /// Replaces the first of each pair by the second.
    pub fn of(pairs: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self {
            known: pairs.into_iter().collect(),
        }
    }

    /// Adds a replacement for a variable that no value passed so far has used.
    pub fn insert(&mut self, from: Value, to: Value) {
        self.known.insert(from, to);
    }

    /// The value after replacement.
    pub fn value(&mut self, value: Value) -> Value {
        self.value_with(value, &|part| part)
    }

    /// The value after replacement, with `rule` applied to each operation, innermost first.
    pub fn value_with(&mut self, value: Value, rule: &impl Fn(Value) -> Value) -> Value {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let Some((op, old)) = value.operation() else {
            return value;
        };
        let new: Vec<_> = old
            .iter()
            .map(|&operand| self.value_with(operand, rule))
            .collect();
        let replaced = rule(if *new == *old {
            value
        } else {
            Value::apply(op, value.ty(), &new)
        });
        self.known.insert(value, replaced);
        replaced
    }

    /// Replaces in every statement. Variables keep their identity.
    pub fn apply(&mut self, block: &mut [Stmt]) {
        for stmt in block {
            stmt.change_values(&mut |value| self.value(value));
            if let Some(body) = stmt.body_mut() {
                self.apply(body);
            }
        }
    }

    /// A copy with variables of its own, which this substitution knows afterwards.
    pub fn copy(&mut self, block: &[Stmt]) -> Block {
        let mut copy = block.to_vec();
        crate::walk_mut(&mut copy, &mut |stmt| {
            stmt.change_definitions(&mut |old| {
                let new = old.renewed();
                self.insert(old, new);
                new
            });
        });
        self.apply(&mut copy);
        copy
    }
}

impl Value {
    /// This value with `from` replaced by `to`.
    pub fn replaced(self, from: Value, to: Value) -> Value {
        Substitution::of([(from, to)]).value(self)
    }
}

impl Stmt {
    /// Changes each value that the statement itself evaluates.
    pub fn change_values(&mut self, change: &mut impl FnMut(Value) -> Value) {
        self.guard = change(self.guard);
        if let Some(place) = self.place_mut() {
            place.address = change(place.address);
            place.stride = place.stride.map(&mut *change);
        }
        match &mut self.kind {
            Kind::Store { value, .. }
            | Kind::Update { value, .. }
            | Kind::Exchange { value, .. } => *value = change(*value),
            Kind::Accumulate {
                operands: values, ..
            }
            | Kind::Call {
                arguments: values, ..
            }
            | Kind::Exit { values, .. } => {
                for value in values.iter_mut() {
                    *value = change(*value);
                }
            }
            Kind::Loop(inner) => {
                inner.limit = inner.limit.map(&mut *change);
                inner.repeat = change(inner.repeat);
                for carried in &mut inner.carried {
                    carried.initial = change(carried.initial);
                    carried.next = change(carried.next);
                }
            }
            Kind::Load { .. } | Kind::Reserve { .. } | Kind::Group(_) | Kind::Barrier => {}
        }
    }

    /// Changes each variable that the statement itself defines, but not its uses.
    pub fn change_definitions(&mut self, change: &mut impl FnMut(Value) -> Value) {
        match &mut self.kind {
            Kind::Load { result, .. }
            | Kind::Exchange { result, .. }
            | Kind::Reserve { result, .. } => *result = change(*result),
            Kind::Call { results, .. } => results
                .iter_mut()
                .for_each(|result| *result = change(*result)),
            Kind::Loop(inner) => {
                inner.counter = change(inner.counter);
                for carried in &mut inner.carried {
                    carried.current = change(carried.current);
                    carried.result = change(carried.result);
                }
            }
            _ => {}
        }
    }
}

/// The variables that a block uses and does not define, in order of creation.
pub fn free_variables(block: &[Stmt]) -> BTreeSet<Value> {
    let mut used = BTreeSet::new();
    let mut defined = FxHashSet::default();
    walk(block, &mut |stmt| {
        for value in stmt.operands().into_iter().chain(stmt.trailing_operands()) {
            used.extend(value.variables().iter());
        }
        defined.extend(stmt.definitions().into_iter().chain(stmt.bound_inside()));
    });
    used.retain(|variable| !defined.contains(variable));
    used
}

/// How many statements do more with a pointer than test it or free it.
pub fn statements_that_use(pointer: Value, block: &[Stmt]) -> usize {
    let mut count = 0;
    walk(block, &mut |stmt| {
        let values = stmt
            .operands()
            .into_iter()
            .skip(1)
            .chain(stmt.trailing_operands());
        let is_free = matches!(
            stmt.kind,
            Kind::Call {
                callee: Callee::Free,
                ..
            }
        );
        count += usize::from(!is_free && values.into_iter().any(|value| value.uses(pointer)));
    });
    count
}

/// Removes what never runs, and what neither has an effect nor contributes to one or to `needed`.
pub fn remove_dead(block: &mut Block, needed: &[Value]) {
    let mut live: FxHashSet<Value> = needed
        .iter()
        .flat_map(|value| value.variables().to_vec())
        .collect();
    loop {
        let before = live.len();
        mark(block, &mut live);
        if live.len() == before {
            break;
        }
    }
    sweep(block, &live);
}

fn is_live(stmt: &Stmt, live: &FxHashSet<Value>) -> bool {
    stmt.definitions()
        .iter()
        .any(|variable| live.contains(variable))
        || !stmt.guard.is_false()
            && any_stmt(std::slice::from_ref(stmt), |s| {
                s.has_effect() && !s.guard.is_false()
            })
}

fn mark(block: &[Stmt], live: &mut FxHashSet<Value>) {
    for stmt in block.iter().rev() {
        if !is_live(stmt, live) {
            continue;
        }
        let mut values = stmt.operands();
        if let Some(inner) = stmt.as_loop() {
            values = [stmt.guard, inner.repeat]
                .into_iter()
                .chain(inner.limit)
                .collect();
            let kept = inner
                .carried
                .iter()
                .filter(|c| live.contains(&c.current) || live.contains(&c.result));
            values.extend(kept.flat_map(|carried| [carried.initial, carried.next]));
        }
        for value in values.iter() {
            live.extend(value.variables().iter());
        }
        mark(stmt.body(), live);
    }
}

fn sweep(block: &mut Block, live: &FxHashSet<Value>) {
    block.retain(|stmt| is_live(stmt, live));
    for stmt in block {
        if let Kind::Loop(inner) = &mut stmt.kind {
            inner.carried.retain(|carried| {
                live.contains(&carried.current) || live.contains(&carried.result)
            });
        }
        if let Some(body) = stmt.body_mut() {
            sweep(body, live);
        }
    }
}
