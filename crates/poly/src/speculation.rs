//! Conditional stores that tie iterations together only if they happen.
//!
//! In shortest paths, the pass for `via` reads row and column `via` throughout, and stores to them only on a negative
//! cycle. Those stores become exits, which an inspector rules out. It may do so from the memory as it is before the
//! nest, because any cell that one of those iterations reads could only be changed by another of them, or later by itself.

use std::collections::HashMap;

use gridlift_canon::Nest;
use gridlift_ir::{Kind, Op, Stmt, Target, Value, logic, walk};
use gridlift_isl::{Compare, Relation, Set, Tuple};

use crate::model::Model;
use crate::model::variables::{COUNTERS, identity};
use crate::{Aliasing, OPERATIONS, Outcome};

/// Why the guard fails where such a store would happen.
pub const CONFLICT: &str = "an iteration would change a value that others use";

/// The nest with exits in place of the conflicting stores, if it has one store, conditional, with few conflicts.
pub fn without_conflicting_stores(nest: &Nest) -> Option<Nest> {
    gridlift_isl::budget(OPERATIONS);
    speculate(nest).ok().flatten()
}

fn speculate(nest: &Nest) -> Outcome<Option<Nest>> {
    let mut stores = Vec::new();
    let mut loads = HashMap::new();
    walk(&nest.body, &mut |stmt| match stmt.kind {
        Kind::Load { result, place } => _ = loads.insert(result, place.address),
        _ => stores.extend(stmt.written().map(|_| stmt)),
    });
    let [
        &Stmt {
            guard,
            kind: Kind::Store { place, value },
            ..
        },
    ] = stores[..]
    else {
        return Ok(None);
    };
    // Storing the lesser of the old value and another is a conditional store too.
    let picked = value
        .operation()
        .filter(|(op, _)| picks_an_operand(*op))
        .map(|(_, operands)| operands.to_vec());
    let old = picked
        .into_iter()
        .flatten()
        .find(|operand| loads.get(operand) == Some(&place.address));
    let changes = guard & old.map_or(true.into(), |old| !value.to_word().equals(old.to_word()));
    if changes.is_true() {
        return Ok(None);
    }
    let Some(conditions) = conflict_conditions(nest)? else {
        return Ok(None);
    };
    let mut changed = nest.clone();
    gridlift_ir::walk_mut(&mut changed.body, &mut |stmt| {
        let Some(body) = stmt.body_mut() else { return };
        let Some(position) = body.iter().position(|inner| inner.written().is_some()) else {
            return;
        };
        let exit = Kind::Exit {
            target: Target::Broken(CONFLICT),
            values: Vec::new(),
        };
        body[position].guard = !logic::any(conditions.iter().copied()) & guard;
        body.splice(
            position..position,
            conditions
                .iter()
                .map(|&condition| Stmt::new(condition & changes, exit.clone())),
        );
    });
    Ok((!conditions.is_empty()).then_some(changed))
}

/// For each access that the nest's one store may conflict with, the test for the iterations in which it does. `None` if
/// those are not few.
fn conflict_conditions(nest: &Nest) -> Outcome<Option<Vec<Value>>> {
    let mut model = Model::of(nest, Aliasing::Joined)?;
    let Some(id) = model
        .nodes
        .iter()
        .position(|node| matches!(node.stmt.kind, Kind::Store { .. }))
    else {
        return Ok(None);
    };
    let store = model.nodes[id].clone();
    let nodes = model.nodes.clone();
    let depth = store.scope.depth;
    let Some(written) = &store.access else {
        return Ok(None);
    };
    let loops = model.loops_around(id);
    let sharers = model.members(written.array);
    if loops.len() != depth || sharers.iter().any(|&other| other > id) || !model.probes.is_empty() {
        return Ok(None);
    }
    let writes = model.touches(id);
    let itself = identity(depth);
    let with_sharer = |&other: &usize| {
        let pairs = writes.then(&model.touches(other).reverse());
        if nodes[other].parent == store.parent {
            pairs.subtract(&itself).domain()
        } else {
            pairs.domain()
        }
    };
    let conflicts: Vec<_> = sharers.iter().map(with_sharer).collect();
    let counters = loops
        .iter()
        .filter_map(|&outer| Some(nodes[outer].stmt.as_loop()?.counter));
    let here = counters
        .enumerate()
        .map(|(depth, counter)| COUNTERS.at(depth).equals(model.notation.parameter(counter)));
    let here = Set::from(store.scope.with(here).iterations());
    let mut conditions = Vec::new();
    for conflict in conflicts {
        if conflict.is_empty()? {
            continue;
        }
        let conflict = conflict.to_set();
        // If whole boxes of iterations conflict, the stores are the point of the loop.
        let neighbours = (0..depth).map(|moved| {
            let next =
                Tuple::of((0..depth).map(|axis| COUNTERS.at(axis) + i64::from(axis == moved)));
            let step = Relation::from(COUNTERS.tuple(depth).to(next));
            conflict.to_instances().apply(&step).to_set()
        });
        if !neighbours
            .fold(conflict.clone(), |all, shifted| all.intersect(&shifted))
            .is_empty()?
        {
            return Ok(None);
        }
        let test = conflict.intersect(&here).has_points(&here.parameters())?;
        conditions.push(model.notation.truth(&test, &HashMap::new()));
    }
    Ok(Some(conditions))
}

fn picks_an_operand(op: Op) -> bool {
    matches!(
        op,
        Op::Select | Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::Or | Op::FMin(_) | Op::FMax(_)
    )
}
