//! Scratch arrays, which tie iterations together only because all use the same memory.
//!
//! If each iteration reads only what it has written itself, it can have a copy of its own. If the last iteration also
//! writes every cell that any does, its copy is what the array must hold in the end.

use std::collections::HashMap;

use gridlift_canon::{MOST_STACK_BYTES, Nest};
use gridlift_ir::{Block, Builder, Kind, Memory, Place, Stmt, Type, Value, logic, walk};
use gridlift_isl::{Comparison, Condition, Instances, Relation, Set};

use crate::model::variables::{COUNTERS, OTHER_COUNTERS, precedes_at};
use crate::model::{Model, Origin};
use crate::{Aliasing, Footprint, OPERATIONS, Outcome, footprint};

/// Loops of unknown length are assumed to have this many iterations at least, which rules out degenerate cases.
pub(crate) const FEWEST_ITERATIONS: i64 = 3;

struct Scratch {
    members: Vec<usize>,
    /// The loops whose iterations each get a copy.
    loops: Vec<usize>,
    written: Footprint,
    element: (Place, Type),
}

/// The nest with a copy of each scratch array for each iteration, if no other array ties its iterations together.
pub fn with_private_scratch(nest: &Nest) -> Option<Nest> {
    let counter = nest.root()?.counter;
    let mut moves = HashMap::new();
    walk(&nest.body, &mut |stmt| {
        if let Kind::Store { place, .. } = stmt.kind {
            *moves.entry(place.address.base()).or_default() |= place.address.uses(counter);
        }
    });
    moves.retain(|base: &Value, moves: &mut bool| {
        !*moves && !base.uses_any(|variable| nest.inner_variables().contains(variable))
    });
    (!moves.is_empty()).then_some(())?;
    gridlift_isl::budget(OPERATIONS);
    privatise(nest, |base| moves.contains_key(&base))
        .ok()
        .flatten()
}

fn privatise(nest: &Nest, stands_still: impl Fn(Value) -> bool) -> Outcome<Option<Nest>> {
    let mut model = Model::of(nest, Aliasing::Joined)?;
    let mut changed = nest.clone();
    let mut lengths: Vec<_> = model.limits.values().cloned().collect();
    lengths
        .retain(|limit| limit.as_constant().is_none() && model.notation.split(limit).0.is_zero());
    lengths.sort();
    let long = lengths.iter().map(|length| {
        model
            .notation
            .constraint(length, Comparison::AtLeast, FEWEST_ITERATIONS)
    });
    let ordinary = Set::of_parameters(&Condition::all(long));

    let mut found = Vec::new();
    for array in 0..model.arrays.len() {
        let own = &model.arrays[array];
        if own.is_written
            && !own.is_scattered
            && matches!(own.origin, Origin::Pointer(base) if stands_still(base))
        {
            let Some(scratch) = as_scratch(&mut model, array, &ordinary)? else {
                return Ok(None);
            };
            found.push(scratch);
        }
    }
    let Some(copies) = found
        .iter_mut()
        .map(|scratch| scratch.allot(&mut changed))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let rewriter = Rewriter {
        model: &model,
        found: &found,
        copies: &copies,
    };
    let added = changed.body.len() - model.roots.len();
    changed.body.splice(added.., rewriter.block(&model.roots));
    let are_long = lengths
        .iter()
        .map(|length| !length.to_value(Type::I64).less(FEWEST_ITERATIONS));
    changed.require(logic::all(are_long), "a loop is too short");
    model
        .finish_checks()
        .direct
        .into_iter()
        .for_each(|check| changed.require(check.condition, check.otherwise));
    Ok((!found.is_empty()).then_some(changed))
}

fn as_scratch(model: &mut Model, array: usize, ordinary: &Set) -> Outcome<Option<Scratch>> {
    let members = model.members(array);
    let accesses: Vec<_> = members
        .iter()
        .filter_map(|&id| model.nodes[id].access.clone())
        .collect();
    let elements: Vec<_> = members
        .iter()
        .filter_map(|&id| model.nodes[id].stmt.access())
        .collect();
    let is_affine = accesses
        .iter()
        .flat_map(|access| &access.subscripts)
        .all(|each| model.notation.is_affine(each));
    let rank = accesses[0].subscripts.len();
    let element = elements[0];
    let is_uniform = accesses.iter().all(|access| access.width == 1)
        && elements
            .iter()
            .all(|other| other.1.bytes() == element.1.bytes());
    if !is_uniform
        || rank > footprint::MOST_DIMENSIONS
        || !is_affine && model.arrays[array].whole_bytes.is_none()
    {
        return Ok(None);
    }
    let mut loops = model.loops_around(members[0]);
    let is_shared = |outer: &&usize| {
        let counter = model.nodes[**outer]
            .stmt
            .as_loop()
            .map(|inner| inner.counter);
        let is_regular = counter
            .and_then(|counter| model.limits.get(&counter))
            .is_some_and(|limit| model.notation.split(limit).0.is_zero());
        let is_idle = |(place, _): &(Place, Type)| {
            counter.is_some_and(|counter| !place.address.uses(counter))
        };
        is_regular
            && elements.iter().all(is_idle)
            && members
                .iter()
                .all(|&id| model.loops_around(id).contains(outer))
    };
    loops.truncate(loops.iter().take_while(is_shared).count());
    let (stores, loads): (Vec<_>, Vec<_>) = members
        .iter()
        .partition(|&&id| model.nodes[id].stmt.written().is_some());
    let is_certain = |id: &usize| {
        let node = &model.nodes[*id];
        node.scope.is_exact
            && node
                .access
                .iter()
                .flat_map(|own| &own.subscripts)
                .all(|each| model.notation.is_affine(each))
    };
    let certain: Vec<_> = stores.iter().copied().filter(is_certain).collect();
    while !loops.is_empty() && !is_written_first(model, &loads, &certain, loops.len(), ordinary)? {
        loops.pop();
    }
    let is_last = |(depth, &id): (usize, &usize)| {
        let limit = model.limits[&model.nodes[id].stmt.as_loop()?.counter].clone();
        Some(
            model
                .notation
                .constraint(&limit, Comparison::Equal, COUNTERS.at(depth) + 1),
        )
    };
    let last = Condition::all(loops.iter().enumerate().filter_map(is_last));
    let mut cells = |ids: &[usize], condition: Condition| {
        let of_node = |all: Instances, &id: &usize| {
            let iterations = COUNTERS
                .tuple(model.nodes[id].scope.depth)
                .such_that(condition.clone());
            all.union(
                &model
                    .touches(id)
                    .starting_at(&iterations.into())
                    .given(ordinary)
                    .range(),
            )
        };
        ids.iter().fold(Instances::none(), of_node)
    };
    let possible = cells(&stores, true.into());
    let rewritten = cells(&certain, last);
    if loops.is_empty()
        || rewritten.is_empty()?
        || !footprint::box_lies_in(&possible.to_set(), &rewritten.to_set(), rank)?
    {
        return Ok(None);
    }
    let written = footprint::of_accesses(model, array, &stores, true)?;
    Ok(Some(Scratch {
        members,
        loops,
        written,
        element,
    }))
}

/// Whether each load follows a store to its cell, within one iteration of the `depth` outermost loops.
fn is_written_first(
    model: &mut Model,
    loads: &[usize],
    stores: &[usize],
    depth: usize,
    ordinary: &Set,
) -> Outcome<bool> {
    for &load in loads {
        let mut exposed = model.touches(load).given(ordinary);
        for &store in stores {
            exposed = exposed
                .subtract(&earlier_writes(model, store, load, depth))
                .coalesce();
        }
        if !exposed.is_empty()? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// From each iteration of a load to the cells that a store has written before it, within one iteration of the `depth`
/// outermost loops.
pub(crate) fn earlier_writes(
    model: &mut Model,
    store: usize,
    load: usize,
    depth: usize,
) -> Relation {
    let shared = model
        .loops_around(load)
        .iter()
        .zip(model.loops_around(store))
        .take_while(|(a, b)| *a == b)
        .count();
    let ways = (depth..shared + usize::from(store < load))
        .map(|level| precedes_at([OTHER_COUNTERS, COUNTERS], level, shared));
    let from = COUNTERS.tuple(model.nodes[load].scope.depth);
    let to = OTHER_COUNTERS.tuple(model.nodes[store].scope.depth);
    let before = Relation::from(from.to(to).such_that(Condition::any(ways)));
    before.then(&model.touches(store))
}

/// One iteration's copy of the hull.
struct PrivateCopy {
    start: Value,
    /// What reserves it, unless the host does.
    reserve: Option<Stmt>,
}

impl Scratch {
    fn allot(&mut self, nest: &mut Nest) -> Option<PrivateCopy> {
        // The last iteration writes something, so the footprint is not empty.
        if let Some([_, a, b]) = self
            .written
            .run
            .operands_of(gridlift_ir::Op::Select)
            .filter(|[_, a, b]| [a, b].contains(&&0.into()))
        {
            let run = if a.bits() == Some(0) { b } else { a };
            nest.require(run.equals(self.written.run), "a loop is too short");
            self.written.run = run;
        }
        let bytes = self.written.hull().1;
        if let Some(bytes @ 1..=MOST_STACK_BYTES) = bytes.signed() {
            let result = Value::variable(Type::PTR);
            return Some(PrivateCopy {
                start: result,
                reserve: Some(Stmt::new(
                    true.into(),
                    Kind::Reserve {
                        result,
                        bytes,
                        memory: Memory::Private,
                    },
                )),
            });
        }
        self.loops.truncate(1);
        Some(PrivateCopy {
            start: nest.slice_per_iteration(bytes)?,
            reserve: None,
        })
    }

    fn in_copy(&self, copy: Value, address: Value) -> Value {
        copy.offset(address.base_and_offset().1 - self.written.hull().0.base_and_offset().1)
    }

    fn copy_back(&self, b: &mut Builder, copy: Value, start: Value, dimensions: &[(Value, Value)]) {
        let (place, ty) = self.element;
        if let Some((&(count, stride), inner)) = dimensions.split_first() {
            b.repeat(count, |b, index| {
                self.copy_back(b, copy, start.offset(index * stride), inner)
            });
            return;
        }
        b.repeat(self.written.run / ty.bytes(), |b, index| {
            let address = start.offset(index * ty.bytes());
            let value = b.load_from(
                Place {
                    address: self.in_copy(copy, address),
                    ..place
                },
                ty,
            );
            b.push(Kind::Store {
                place: Place { address, ..place },
                value,
            });
        });
    }
}

struct Rewriter<'a> {
    model: &'a Model,
    found: &'a [Scratch],
    copies: &'a [PrivateCopy],
}

impl Rewriter<'_> {
    fn block(&self, ids: &[usize]) -> Block {
        ids.iter().map(|&id| self.stmt(id)).collect()
    }

    fn stmt(&self, id: usize) -> Stmt {
        let mut stmt = self.model.nodes[id].stmt.clone();
        stmt.body_mut()
            .into_iter()
            .for_each(|body| *body = self.block(&self.model.nodes[id].children));
        for (scratch, copy) in self.found.iter().zip(self.copies) {
            if let Some(place) = stmt.place_mut().filter(|_| scratch.members.contains(&id)) {
                place.address = scratch.in_copy(copy.start, place.address);
            }
            if let Some(body) = stmt
                .body_mut()
                .filter(|_| scratch.loops.last() == Some(&id))
            {
                let loops = scratch
                    .loops
                    .iter()
                    .filter_map(|&outer| self.model.nodes[outer].stmt.as_loop());
                let is_last = logic::all(
                    loops.filter_map(|outer| Some((outer.counter + 1).equals(outer.limit?))),
                );
                let back = Builder::build(|b| {
                    scratch.copy_back(
                        b,
                        copy.start,
                        scratch.written.start,
                        &scratch.written.dimensions,
                    )
                });
                body.splice(0..0, copy.reserve.clone());
                body.extend(back.into_iter().map(|back| Stmt {
                    guard: is_last,
                    ..back
                }));
            }
        }
        stmt
    }
}
