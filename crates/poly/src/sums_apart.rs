//! An inner loop that both adds up a sum and updates an array, as the product with a symmetric matrix does, becomes two.
//!
//! The sum ties the loop to the statements after it. Apart from that, the updates can take another order.

use std::collections::HashSet;

use gridlift_canon::Nest;
use gridlift_ir::{
    Block, Kind, Loop, Stmt, Substitution, Value, free_variables, remove_dead, walk, walk_mut,
};

/// The nest with each such loop split, if it has any.
pub fn with_sums_apart(nest: &Nest) -> Option<Nest> {
    let mut written = HashSet::new();
    walk(&nest.body, &mut |stmt| {
        written.extend(stmt.written().map(|place| place.address.base()))
    });
    let mut changed = nest.clone();
    let mut is_changed = false;
    walk_mut(&mut changed.body, &mut |outer| {
        let Some(body) = outer.body_mut() else {
            return;
        };
        for stmt in std::mem::take(body) {
            let parts = split(&stmt, &written);
            is_changed |= parts.is_some();
            body.extend(parts.unwrap_or_else(|| vec![stmt]));
        }
    });
    is_changed.then_some(changed)
}

/// The updates, and then the sums. `None` unless the sums read only arrays that are not `written`, and the updates no sum.
fn split(stmt: &Stmt, written: &HashSet<Value>) -> Option<Block> {
    let whole = stmt.as_loop().filter(|own| own.trips().is_some())?;
    let is_load = |own: &Stmt| matches!(own.kind, Kind::Load { .. });
    let is_store = |own: &Stmt| matches!(own.kind, Kind::Store { .. });
    let is_mixed = !whole.carried.is_empty()
        && whole.body.iter().any(is_store)
        && whole.body.iter().all(|own| is_load(own) || is_store(own));
    if !is_mixed {
        return None;
    }

    let mut terms: Block = whole
        .body
        .iter()
        .filter(|own| is_load(own))
        .cloned()
        .collect();
    let sums: Vec<Value> = whole.carried.iter().map(|own| own.next).collect();
    remove_dead(&mut terms, &sums);
    let mut updates = whole.body.clone();
    remove_dead(&mut updates, &[]);

    let reads_written = |load: &Stmt| {
        (load.access()).is_some_and(|(place, _)| written.contains(&place.address.base()))
    };
    let inputs_of_updates = free_variables(&updates);
    let uses_sum = (whole.carried.iter()).any(|own| inputs_of_updates.contains(&own.current));
    if terms.iter().any(reads_written) || uses_sum {
        return None;
    }
    let with_loop = |own: Loop| stmt.with_kind(Kind::Loop(Box::new(own)));
    let updating = with_loop(Loop {
        body: updates,
        carried: Vec::new(),
        ..whole.clone()
    });
    let mut parts = Substitution::default().copy(&[updating]);
    parts.push(with_loop(Loop {
        body: terms,
        ..whole.clone()
    }));
    Some(parts)
}
