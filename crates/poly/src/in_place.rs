//! A sum in a variable that ends up in a cell may as well grow in that cell. Its loop then carries nothing, and a
//! schedule can cut it into parts.

use gridlift_canon::Nest;
use gridlift_ir::{Block, Kind, Place, Stmt, Value, walk_mut};

use crate::model::Model;
use crate::schedule::shares_cell;
use crate::{Aliasing, OPERATIONS, Outcome};

/// Where a sum can grow.
#[derive(Clone, Copy)]
enum Home {
    /// A cell that is free from the loop's start until the result goes there.
    Free(Place),
    /// A cell that holds the sum anyway, before each iteration and after it. It may be read where the guard holds.
    Kept(Place, Value),
}

/// The nest with each such sum in its cell, if it has one within so many other loops.
pub fn with_sums_in_place(nest: &Nest, loops_around: usize) -> Option<Nest> {
    let mut level: Vec<&Stmt> = nest.body.iter().collect();
    for _ in 0..loops_around {
        level = level.into_iter().flat_map(Stmt::body).collect();
    }
    let mut loops = level.into_iter().filter_map(Stmt::as_loop);
    loops.find(|inner| inner.carried.len() == 1)?;
    gridlift_isl::budget(OPERATIONS);
    let mut model = Model::of(nest, Aliasing::Joined).ok()?;
    let mut changed = nest.clone();
    let sums: Vec<_> = (0..model.nodes.len())
        .filter_map(|id| home(&mut model, id).ok().flatten())
        .collect();
    walk_mut(&mut changed.body, &mut |stmt| {
        for &(counter, home) in &sums {
            stmt.body_mut()
                .into_iter()
                .for_each(|body| move_to(home, counter, body));
        }
    });
    changed.tidy();
    (!sums.is_empty()).then_some(changed)
}

/// For a loop that carries one value: its counter, and a home for that.
fn home(model: &mut Model, id: usize) -> Outcome<Option<(Value, Home)>> {
    let node = model.nodes[id].clone();
    let (Some(inner), Some(parent)) = (node.stmt.as_loop(), node.parent) else {
        return Ok(None);
    };
    let sum = match inner.carried[..] {
        [sum] if inner.repeat.is_true() => sum,
        _ => return Ok(None),
    };
    let (earlier, later): (Vec<_>, Vec<_>) = model.nodes[parent]
        .children
        .iter()
        .partition(|&&other| other < id);
    let is_passive = |id: usize| {
        matches!(
            model.nodes[id].stmt.kind,
            Kind::Load { .. } | Kind::Exit { .. }
        )
    };
    let found = match node
        .children
        .iter()
        .copied()
        .filter(|&child| !is_passive(child))
        .collect::<Vec<_>>()[..]
    {
        [] => free_cell(model, &later, sum.result)?,
        [store] => {
            let since = earlier
                .iter()
                .rposition(|&other| !is_passive(other))
                .unwrap_or(0);
            earlier[since..]
                .iter()
                .find_map(|&holder| kept_cell(model, [(holder, sum.initial), (store, sum.next)]))
        }
        _ => None,
    };
    Ok(found.map(|home| (inner.counter, home)))
}

/// `later` begins with the loop.
fn free_cell(model: &mut Model, later: &[usize], result: Value) -> Outcome<Option<Home>> {
    let mut since = Vec::new();
    for &id in later {
        let stmt = model.nodes[id].stmt.clone();
        if let Kind::Store { place, value } = stmt.kind
            && value.uses(result)
        {
            let defined = |&id: &usize| model.nodes[id].stmt.definitions();
            let is_known = since
                .iter()
                .flat_map(defined)
                .all(|variable| !place.address.uses(variable));
            let fits = stmt.guard.is_true()
                && value.ty() == result.ty()
                && model.nodes[id].access.is_some();
            return Ok(
                (is_known && fits && !shares_cell(model, &since, id)?).then_some(Home::Free(place))
            );
        }
        since.extend(model.subtree(id));
    }
    Ok(None)
}

/// The cell, if one node before the loop and a store inside it both leave the given values in it.
fn kept_cell(model: &Model, accesses: [(usize, Value); 2]) -> Option<Home> {
    let [before, inside] = accesses.map(|(id, held)| {
        let node = &model.nodes[id];
        let (place, access) = match node.stmt.kind {
            Kind::Load { place, result } if result == held && id == accesses[0].0 => {
                (place, node.access.as_ref()?)
            }
            Kind::Store { place, value } if value == held && node.stmt.guard.is_true() => {
                (place, node.access.as_ref()?)
            }
            _ => return None,
        };
        Some((
            Home::Kept(place, node.stmt.guard),
            (place.address.base(), &access.offset),
        ))
    });
    before
        .zip(inside)
        .filter(|(before, inside)| before.1 == inside.1)
        .map(|(before, _)| before.0)
}

fn move_to(home: Home, counter: Value, block: &mut Block) {
    let is_it = |stmt: &Stmt| stmt.as_loop().is_some_and(|inner| inner.counter == counter);
    let Some(position) = block.iter().position(is_it) else {
        return;
    };
    let line = block[position].line;
    let access = |guard: Value, kind: Kind| Stmt { guard, line, kind };
    let Kind::Loop(inner) = &mut block[position].kind else {
        return;
    };
    let sum = inner.carried.remove(0);
    let always = Value::from(true);
    let (place, guard) = match home {
        Home::Free(place) => (place, always),
        Home::Kept(place, guard) => (place, guard),
    };
    inner.body.insert(
        0,
        access(
            always,
            Kind::Load {
                result: sum.current,
                place,
            },
        ),
    );
    inner.body.extend(matches!(home, Home::Free(_)).then(|| {
        access(
            always,
            Kind::Store {
                place,
                value: sum.next,
            },
        )
    }));
    block.insert(
        position + 1,
        access(
            guard,
            Kind::Load {
                result: sum.result,
                place,
            },
        ),
    );
    if let Home::Free(_) = home {
        block.insert(
            position,
            access(
                always,
                Kind::Store {
                    place,
                    value: sum.initial,
                },
            ),
        );
    }
}
