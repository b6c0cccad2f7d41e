//! The pairs of iterations whose order matters: those that touch one cell, where either writes it.

use std::collections::BTreeSet;

use gridlift_isl::{Relation, Space};

use super::statements::Statement;
use crate::Outcome;
use crate::model::variables::{COUNTERS, OTHER_COUNTERS, POINT, instance, precedes_at};
use crate::model::{Model, Scope};

pub(super) struct Dependence {
    pub from: usize,
    pub to: usize,
    /// The depth of the outermost loop whose counter differs, or the number of shared loops if none does.
    pub level: usize,
    pub pairs: Relation,
}

/// From the iterations of `scope`, as instances of a statement, to the cells that the nodes touch in them.
pub(super) fn cells(
    model: &mut Model,
    statement: usize,
    scope: &Scope,
    nodes: impl IntoIterator<Item = usize>,
) -> Relation {
    let mut pieces = BTreeSet::new();
    for id in nodes {
        let node = model.nodes[id].clone();
        let matters =
            |array: usize| model.arrays[array].is_written && !model.arrays[array].is_scattered;
        let Some(access) = node.access.filter(|access| matters(access.array)) else {
            continue;
        };
        let also = scope
            .constraints
            .iter()
            .filter(|known| !node.scope.constraints.contains(known))
            .cloned();
        let condition = node
            .scope
            .for_some(scope.depth, also.chain(model.cells(&access)));
        let from = instance(statement, COUNTERS, scope.depth);
        let to = POINT
            .tuple(access.subscripts.len())
            .in_space(Space::Array(access.array));
        pieces.insert(from.to(to).such_that(condition));
    }
    Relation::from_iter(pieces).coalesce()
}

fn writers(model: &Model, nodes: &[usize]) -> Vec<usize> {
    nodes
        .iter()
        .copied()
        .filter(|&id| model.nodes[id].stmt.written().is_some())
        .collect()
}

/// Whether, within one iteration of the loops around `holder`, any of the nodes may touch the cell that it accesses.
pub(crate) fn shares_cell(model: &mut Model, nodes: &[usize], holder: usize) -> Outcome<bool> {
    let scope = model.nodes[holder].scope.clone();
    meet_in(model, &scope, nodes, &[holder])
}

/// Whether two sets of nodes may touch the same cell within one iteration of a scope.
pub(crate) fn meet_in(
    model: &mut Model,
    scope: &Scope,
    first: &[usize],
    second: &[usize],
) -> Outcome<bool> {
    Ok(!cells(model, 0, scope, first.to_vec())
        .intersect(&cells(model, 0, scope, second.to_vec()))
        .is_empty()?)
}

/// The same for nodes that write.
pub(super) fn overwrites(model: &mut Model, nodes: &[usize], holder: usize) -> Outcome<bool> {
    shares_cell(model, &writers(model, nodes), holder)
}

pub(super) fn all(model: &mut Model, statements: &[Statement]) -> Outcome<Vec<Dependence>> {
    let mut touches = Vec::new();
    for (number, statement) in statements.iter().enumerate() {
        let sides = [writers(model, &statement.nodes), statement.nodes.clone()];
        touches.push(sides.map(|nodes| cells(model, number, &statement.scope, nodes)));
    }
    let mut found = Vec::new();
    for (from, [writes, uses]) in touches.iter().enumerate() {
        for (to, [later_writes, later_uses]) in touches.iter().enumerate() {
            let conflicts = writes
                .then(&later_uses.reverse())
                .union(&uses.then(&later_writes.reverse()))
                .coalesce();
            if conflicts.is_empty()? {
                continue;
            }
            let source = &statements[from];
            let sink = &statements[to];
            let shared = source
                .loops
                .iter()
                .zip(&sink.loops)
                .take_while(|(a, b)| a == b)
                .count();
            let ends = instance(from, COUNTERS, source.loops.len()).to(instance(
                to,
                OTHER_COUNTERS,
                sink.loops.len(),
            ));
            for level in 0..shared + usize::from(from < to) {
                let order = precedes_at([COUNTERS, OTHER_COUNTERS], level, shared);
                let pairs = conflicts
                    .intersect(&ends.clone().such_that(order).into())
                    .coalesce();
                if !pairs.is_empty()? {
                    found.push(Dependence {
                        from,
                        to,
                        level,
                        pairs,
                    });
                }
            }
        }
    }
    Ok(found)
}
