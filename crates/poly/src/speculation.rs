//! Conditional stores that tie iterations together only if they happen.
//!
//! In shortest paths, the pass for `via` reads row and column `via` throughout, and stores to them only on a negative
//! cycle. Those stores become exits, which an inspector rules out. It may do so from the memory as it is before the
//! nest, because any cell that one of those iterations reads could only be changed by another of them, or later by itself.

use std::collections::HashMap;

use gridlift_canon::Nest;
use gridlift_ir::{Kind, Stmt, Target, logic};
use gridlift_isl::{Relation, Set};

use crate::model::Model;
use crate::model::notation::{braced, conjunction, tuple};
use crate::{Aliasing, OPERATIONS, Outcome};

pub(crate) const CONFLICT: &str = "an iteration would change a value that others use";

/// The nest with exits in place of the conflicting stores, if it has one store, conditional, with few conflicts.
pub fn without_conflicting_stores(nest: &Nest) -> Option<Nest> {
    gridlift_isl::budget(OPERATIONS);
    speculate(nest).ok().flatten()
}

fn speculate(nest: &Nest) -> Outcome<Option<Nest>> {
    let mut stores = Vec::new();
    gridlift_ir::walk(&nest.body, &mut |stmt| stores.extend(stmt.written().map(|_| stmt.guard)));
    if !matches!(stores[..], [guard] if !guard.is_true()) {
        return Ok(None);
    }
    let mut model = Model::of(nest, Aliasing::Joined)?;
    let Some(id) = model.nodes.iter().position(|node| matches!(node.stmt.kind, Kind::Store { .. })) else {
        return Ok(None);
    };
    let (store, nodes) = (model.nodes[id].clone(), model.nodes.clone());
    let (Some(written), depth) = (&store.access, store.scope.depth) else { return Ok(None) };
    let loops: Vec<_> = (0..id).filter(|&outer| model.subtree(outer).contains(&id)).collect();
    let sharers: Vec<_> = (0..nodes.len())
        .filter(|&other| nodes[other].access.as_ref().is_some_and(|a| a.array == written.array))
        .collect();
    let is_earlier_sibling =
        |other: &usize| *other <= id && loops.last().is_some_and(|&last| nodes[last].children.contains(other));
    if loops.iter().any(|&outer| nodes[outer].open.is_none())
        || !sharers.iter().all(is_earlier_sibling)
        || !model.probes.is_empty()
    {
        return Ok(None);
    }
    let mut touches = |other: usize| {
        let cells = nodes[other].access.as_ref().map(|access| model.cells(access));
        let (from, to) = (tuple('c', depth), tuple('x', written.subscripts.len()));
        Relation::parse(&braced(&format!("[{from}] -> [{to}] : {}", nodes[other].scope.with(cells).condition())))
    };
    let (writes, itself) = (touches(id), Relation::parse(&format!("{{ [{0}] -> [{0}] }}", tuple('c', depth))));
    let conflicts: Vec<_> =
        sharers.iter().map(|&other| writes.then(&touches(other).reverse()).subtract(&itself).domain()).collect();

    let counters = loops.iter().filter_map(|&outer| Some(nodes[outer].stmt.as_loop()?.counter));
    let here = conjunction(
        counters.enumerate().map(|(depth, counter)| format!("c{depth} = {}", model.notation.parameter(counter))),
    );
    let here = Set::parse(&store.scope.with([here]).set());
    let mut conditions = Vec::new();
    for conflict in conflicts {
        if conflict.is_empty()? {
            continue;
        }
        let conflict = conflict.to_set();
        // If whole boxes of iterations conflict, the stores are the point of the loop.
        let neighbours = (0..depth).map(|moved| {
            let next: Vec<_> = (0..depth).map(|d| format!("c{d} + {}", u8::from(d == moved))).collect();
            conflict
                .to_instances()
                .apply(&Relation::parse(&format!("{{ [{}] -> [{}] }}", tuple('c', depth), next.join(", "))))
                .to_set()
        });
        if !neighbours.fold(conflict.clone(), |all, shifted| all.intersect(&shifted)).is_empty()? {
            return Ok(None);
        }
        let test = conflict.intersect(&here).has_points(&here.parameters())?;
        conditions.push(model.notation.truth(&test, &HashMap::new()));
    }
    let mut changed = nest.clone();
    gridlift_ir::walk_mut(&mut changed.body, &mut |stmt| {
        let Some(body) = stmt.body_mut() else { return };
        let Some(position) = body.iter().position(|inner| inner.written().is_some()) else { return };
        let (guard, exit) = (body[position].guard, Kind::Exit { target: Target::Broken(CONFLICT), values: Vec::new() });
        body[position].guard = !logic::any(conditions.iter().copied()) & guard;
        body.splice(position..position, conditions.iter().map(|&condition| Stmt::new(condition & guard, exit.clone())));
    });
    Ok((!conditions.is_empty()).then_some(changed))
}
