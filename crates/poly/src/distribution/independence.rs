//! Which loops have independent iterations, to judge by the subscripts alone.

use std::collections::{BTreeSet, HashSet};

use gridlift_ir::{Cause, Polynomial, Value, quoted};

use super::coverage;
use crate::model::{Access, Model, Origin};
use crate::{Outcome, decline};

/// An array that each iteration of some loops fills before it reads it.
pub(super) struct WorkArray {
    pub array: usize,
    /// Those loops, from the nest's outermost on. They lie around all of its accesses.
    pub loops: Vec<usize>,
}

/// What is known about a nest whose outermost loop is independent.
pub(super) struct Independence {
    pub work_arrays: Vec<WorkArray>,
}

impl Independence {
    /// Fails unless the outermost loop is independent. The guard gets the conditions for that.
    pub fn of(model: &mut Model, root: usize) -> Outcome<Self> {
        let mut work_arrays = Vec::new();
        for array in contested_arrays(model, root) {
            if is_divided(model, array, root, root) {
                continue;
            }
            let loops = loops_that_reuse(model, array);
            let is_plain = matches!(model.arrays[array].origin, Origin::Pointer(_));
            if loops.is_empty() || !is_plain {
                return shared(model, array);
            }
            work_arrays.push(WorkArray { array, loops });
        }
        for work in &work_arrays {
            if !coverage::require_written_first(model, work)? {
                return shared(model, work.array);
            }
        }
        Ok(Self { work_arrays })
    }

    /// Whether a loop is independent within one iteration of those around it.
    pub fn holds_for(&self, model: &Model, id: usize) -> bool {
        let has_copies = |array: usize| {
            let is_reused = |work: &WorkArray| work.array == array && work.loops.contains(&id);
            self.work_arrays.iter().any(is_reused)
        };
        contested_arrays(model, id)
            .into_iter()
            .all(|array| has_copies(array) || is_divided(model, array, id, id))
    }
}

/// Whether no two iterations of a loop meet, even in different iterations of an `outer` one.
pub(super) fn holds_throughout(model: &Model, id: usize, outer: usize) -> bool {
    contested_arrays(model, outer)
        .into_iter()
        .all(|array| is_divided(model, array, id, outer))
}

/// Whether a node is a loop that carries no value, and has the same iterations each time that it is reached.
pub(super) fn has_fixed_length(model: &Model, id: usize) -> bool {
    let node = &model.nodes[id];
    let limit = node.stmt.as_loop().and_then(|own| own.limit);
    node.open.is_some()
        && model.notation.is_fixed(node.stmt.guard)
        && limit.is_some_and(|limit| model.notation.is_fixed(limit))
}

pub(super) fn counter_of(model: &Model, id: usize) -> Value {
    let own = model.nodes[id].stmt.as_loop();
    own.expect("the node is a loop").counter
}

fn shared<T>(model: &Model, array: usize) -> Outcome<T> {
    let name = quoted(&model.arrays[array].name);
    decline(
        Cause::Dependence,
        format!("its iterations may share elements of {name}"),
    )
}

/// The arrays that a loop writes, other than by updates whose order does not matter.
fn contested_arrays(model: &Model, id: usize) -> BTreeSet<usize> {
    let written = (model.subtree(id).into_iter())
        .map(|inner| &model.nodes[inner])
        .filter(|node| node.stmt.written().is_some());
    written
        .filter_map(|node| Some(node.access.as_ref()?.array))
        .filter(|&array| !model.arrays[array].is_scattered)
        .collect()
}

/// Whether one subscript of an array gives each iteration of a loop its own elements, for all of the loop `outer`.
fn is_divided(model: &Model, array: usize, id: usize, outer: usize) -> bool {
    let nodes = model.subtree(outer);
    let accesses: Vec<&Access> = (nodes.iter())
        .filter_map(|&inner| model.nodes[inner].access.as_ref())
        .filter(|access| access.array == array)
        .collect();
    let varying: HashSet<Value> = (nodes.iter())
        .map(|&inner| &model.nodes[inner].stmt)
        .flat_map(|stmt| [stmt.definitions(), stmt.bound_inside()].concat())
        .collect();
    let counter = counter_of(model, id);
    let rank = accesses[0].subscripts.len();
    (0..rank).any(|dimension| {
        let common = without_constant(&accesses[0].subscripts[dimension]);
        let step = common.coefficient(&[counter]);
        let rest = common.filtered(|monomial| monomial[..] != [counter]);
        let is_steady = |atom: Value| !atom.uses_any(|variable| varying.contains(variable));
        let mut first = i64::MAX;
        let mut end = i64::MIN;
        for access in &accesses {
            let subscript = &access.subscripts[dimension];
            if without_constant(subscript) != common {
                return false;
            }
            let width = if dimension + 1 == rank {
                access.width
            } else {
                1
            };
            first = first.min(subscript.coefficient(&[]));
            end = end.max(subscript.coefficient(&[]).saturating_add(width));
        }
        rest.atoms().all(is_steady) && end.saturating_sub(first) <= step.saturating_abs()
    })
}

pub(super) fn without_constant(subscript: &Polynomial) -> Polynomial {
    subscript.filtered(|monomial| !monomial.is_empty())
}

/// The loops around all accesses to an array whose counters are in none of its addresses, from the outermost on.
fn loops_that_reuse(model: &Model, array: usize) -> Vec<usize> {
    let members = model.members(array);
    let is_reused_by = |&id: &usize| {
        let counter = counter_of(model, id);
        let inside: HashSet<usize> = model.subtree(id).into_iter().collect();
        let stands_still = |member: &usize| {
            let access = model.nodes[*member].stmt.access();
            inside.contains(member) && access.is_some_and(|(place, _)| !place.address.uses(counter))
        };
        has_fixed_length(model, id) && members.iter().all(stands_still)
    };
    let around = model.loops_around(members[0]);
    around.into_iter().take_while(is_reused_by).collect()
}
