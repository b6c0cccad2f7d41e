//! A loop that keeps its running value in a cell, which nothing reads meanwhile, need only store the last.
//!
//! LLVM leaves such a store in place if the loop reads other cells of the same array, as a dynamic programme does.

use gridlift_canon::Nest;
use gridlift_ir::{Block, Kind, Stmt, Value, walk_mut};

use crate::model::Model;
use crate::schedule::meet_in;
use crate::{Aliasing, OPERATIONS, Outcome};

/// The nest with each such store after its loop, if it has any.
pub fn with_late_stores(nest: &Nest) -> Option<Nest> {
    gridlift_ir::any_stmt(&nest.body, |stmt| late_store(stmt).is_some()).then_some(())?;
    gridlift_isl::budget(OPERATIONS);
    let mut model = Model::of(nest, Aliasing::Joined).ok()?;
    let counters: Vec<Value> = (0..model.nodes.len())
        .filter_map(|id| counter_if_unread(&mut model, id).ok().flatten())
        .collect();
    let mut changed = nest.clone();
    let mut has_moved = false;
    walk_mut(&mut changed.body, &mut |stmt| {
        if let Some(body) = stmt.body_mut() {
            has_moved |= move_stores(body, &counters);
        }
    });
    has_moved.then_some(changed)
}

/// The counter of a loop that only loads, except for one store to cells that it never loads.
fn counter_if_unread(model: &mut Model, id: usize) -> Outcome<Option<Value>> {
    let node = model.nodes[id].clone();
    let is_modelled = |&child: &usize| {
        let access = model.nodes[child].access.as_ref();
        access.is_some_and(|access| !model.arrays[access.array].is_scattered)
    };
    let is_load = |&child: &usize| matches!(model.nodes[child].stmt.kind, Kind::Load { .. });
    let (loads, others): (Vec<usize>, Vec<usize>) =
        node.children.iter().copied().partition(is_load);
    let Some(inner) = node.stmt.as_loop() else {
        return Ok(None);
    };
    if others.len() != 1 || !node.children.iter().all(is_modelled) {
        return Ok(None);
    }
    Ok((!meet_in(model, &node.scope, &loads, &others)?).then_some(inner.counter))
}

/// Returns whether any of the block's own loops has changed.
fn move_stores(block: &mut Block, counters: &[Value]) -> bool {
    let length = block.len();
    for position in (0..length).rev() {
        if let Some(store) = late_store(&block[position])
            && let Kind::Loop(inner) = &mut block[position].kind
            && counters.contains(&inner.counter)
        {
            inner.body.retain(|stmt| stmt.written().is_none());
            block.insert(position + 1, store);
        }
    }
    block.len() > length
}

/// What would stand after a loop, each of whose iterations stores a carried value in the same cell.
fn late_store(stmt: &Stmt) -> Option<Stmt> {
    let inner = stmt.as_loop()?;
    let store = inner.body.iter().find(|own| own.written().is_some())?;
    let Kind::Store { place, value } = store.kind else {
        return None;
    };
    let carried = inner.carried.iter().find(|own| own.next == value)?;
    let varying = inner.varying();
    let is_fixed = store.guard.is_true() && !place.address.uses_any(|own| varying.contains(own));
    let has_run = Value::from(0).less(inner.trips()?);
    is_fixed.then(|| Stmt {
        guard: stmt.guard & has_run,
        ..store.with_kind(Kind::Store {
            place,
            value: carried.result,
        })
    })
}
