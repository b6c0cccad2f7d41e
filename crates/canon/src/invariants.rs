//! Sizes and pointers that a nest loads again and again are loaded once, before it.

use std::collections::HashSet;

use gridlift_ir::{Kind, Stmt, Substitution, Target, Type, Value, any_stmt, logic, walk, walk_mut};

use crate::Nest;

pub(crate) fn hoist(nest: &mut Nest) {
    // A pointer that the nest may itself overwrite must not be followed early.
    let stores_pointers =
        any_stmt(&nest.body, |stmt| matches!(stmt.kind, Kind::Store { value, .. } if value.ty() == Type::PTR));
    loop {
        let mut inner = nest.inner_variables();
        if stores_pointers {
            inner.extend(nest.preloads.iter().flat_map(Stmt::definitions));
        }
        let mut found = Vec::new();
        walk(&nest.body, &mut |stmt| {
            if let Kind::Load { result, place } = stmt.kind
                && !result.ty().is_float()
                && !place.address.uses_any(|variable| inner.contains(variable))
                && !may_be_written(&nest.body, place.address)
            {
                found.push((result, place));
            }
        });
        let mut replacements = Vec::new();
        for (result, place) in found {
            let reads_it =
                |stmt: &Stmt| matches!(stmt.kind, Kind::Load { .. }) && stmt.access() == Some((place, result.ty()));
            let known = nest.preloads.iter().find(|&stmt| reads_it(stmt)).map(|stmt| stmt.definitions()[0]);
            let preloaded = known.or_else(|| {
                let guard = surely_runs(&nest.body, &inner, &reads_it)?;
                let preloaded = result.renewed();
                nest.preloads.push(Stmt::new(guard, Kind::Load { result: preloaded, place }));
                nest.require(guard, "a loop is too short");
                Some(preloaded)
            });
            replacements.extend(preloaded.map(|preloaded| (result, preloaded)));
        }
        if replacements.is_empty() {
            return;
        }
        walk_mut(&mut nest.body, &mut |stmt| {
            if replacements.iter().any(|pair| stmt.definitions() == [pair.0]) {
                stmt.guard = false.into();
            }
        });
        Substitution::of(replacements).apply(&mut nest.body);
        nest.tidy();
    }
}

/// Whether the guard is likely to find that the nest writes at `address`. Fields of one struct are apart.
fn may_be_written(body: &[Stmt], address: Value) -> bool {
    let (base, offset) = address.base_and_offset();
    any_stmt(body, |stmt| {
        let written = match &stmt.kind {
            Kind::Call { arguments, results, .. } if results.is_empty() => arguments.first().copied(),
            _ => stmt.written().map(|place| place.address),
        };
        written.is_some_and(|written| written == address || written.base() == base && offset.bits().is_none())
    })
}

/// A condition, known before the nest, under which some statement that passes `test` runs.
///
/// It is used as an assumption, so it has to be true of ordinary sizes. A test of the user's own, such as of a flag
/// or a null pointer, may well be false: what it guards counts only if no statement depends on it being so.
pub(crate) fn surely_runs(body: &[Stmt], inner: &HashSet<Value>, test: &impl Fn(&Stmt) -> bool) -> Option<Value> {
    let has_exits = any_stmt(body, |stmt| matches!(stmt.kind, Kind::Exit { target: Target::Source(_), .. }));
    let corners: &[u32] = if has_exits { &[0] } else { &[0, u32::MAX, 1] };
    let reached = logic::minimise(logic::any(corners.iter().map(|&corner| reaches(body, corner, inner, test))));
    let sizes = crate::large::size_variables(body);
    let is_about_sizes = |atom: &Value| atom.variables().iter().all(|variable| sizes.contains(variable));
    (!reached.is_false() && logic::atoms(reached).iter().all(is_about_sizes)).then_some(reached)
}

/// Looks at one iteration of each loop: the last where `corner` has the bit of the loop's depth, else the first.
fn reaches(block: &[Stmt], corner: u32, inner: &HashSet<Value>, test: &impl Fn(&Stmt) -> bool) -> Value {
    let (mut reached, mut arrives) = (Value::from(false), Value::from(true));
    for stmt in block {
        if test(stmt) {
            reached = reached | arrives & stmt.guard;
        } else if let Some(nested) = stmt.as_loop() {
            let last = nested.trips().filter(|_| corner & 1 == 1).map(|trips| trips - 1);
            let mut body = nested.body.clone();
            let first_values = nested.carried.iter().filter(|_| last.is_none()).map(|c| (c.current, c.initial));
            Substitution::of(first_values.chain([(nested.counter, last.unwrap_or(0.into()))])).apply(&mut body);
            let runs = nested.limit.map_or(true.into(), |limit| !limit.less(1));
            reached =
                reached | arrives & known_part(stmt.guard & runs, inner) & reaches(&body, corner >> 1, inner, test);
        }
        if any_stmt(std::slice::from_ref(stmt), |exit| {
            matches!(exit.kind, Kind::Exit { target: Target::Source(_), .. })
        }) {
            arrives = arrives & known_part(!stmt.guard, inner);
        }
    }
    known_part(reached, inner)
}

/// A condition without inner variables that implies the given one.
fn known_part(condition: Value, inner: &HashSet<Value>) -> Value {
    let unknown = logic::atoms(condition).into_iter().filter(|atom| atom.uses_any(|variable| inner.contains(variable)));
    let either_way = |rest: Value, atom: Value| rest.replaced(atom, true.into()) & rest.replaced(atom, false.into());
    unknown.fold(condition, |rest, atom| logic::minimise(either_way(rest, atom)))
}
