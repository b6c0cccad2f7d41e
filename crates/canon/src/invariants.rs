//! Sizes and pointers that a nest loads again and again are loaded once, before it.

use gridlift_ir::{
    Callee, Kind, Place, Polynomial, Stmt, Substitution, Type, Value, any_stmt, walk, walk_mut,
};

use crate::Nest;
use crate::corners::Corners;

/// Which loads to make early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Those that the nest makes in any case.
    Certain,
    /// Also those that it may skip, if addresses or counts depend on them. That may cost a system call.
    Possible,
}

pub(crate) fn hoist(nest: &mut Nest, reach: Reach) {
    // A pointer that the nest may itself overwrite must not be followed early.
    let stores_pointers = any_stmt(
        &nest.body,
        |stmt| matches!(stmt.kind, Kind::Store { value, .. } if value.ty() == Type::PTR),
    );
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
                && !may_be_written(&nest.body, place.address, result.ty())
            {
                found.push((result, place));
            }
        });
        let mut replacements = Vec::new();
        let mut corners = None;
        for (result, place) in found {
            let reads_it = |stmt: &Stmt| {
                matches!(stmt.kind, Kind::Load { .. })
                    && stmt.access() == Some((place, result.ty()))
            };
            let mut earlier = nest
                .preloads
                .iter()
                .filter(|&stmt| reads_it(stmt))
                .map(|stmt| stmt.definitions()[0]);
            let known = earlier.find(|result| !nest.snapshots.contains(result));
            let preloaded = known.or_else(|| {
                let sure = corners
                    .get_or_insert_with(|| Corners::of(&nest.body, inner.clone()))
                    .surely_run(&reads_it);
                for guard in sure.into_iter() {
                    nest.require(guard, "a loop is too short");
                }
                let is_wanted = reach == Reach::Possible && steers(&nest.body, result);
                (sure.is_some() || is_wanted).then(|| preload(nest, result, place, sure))
            });
            replacements.extend(
                preloaded.map(|preloaded| (result, joined_with_copy(nest, preloaded, place))),
            );
        }
        if replacements.is_empty() {
            return;
        }
        walk_mut(&mut nest.body, &mut |stmt| {
            if replacements
                .iter()
                .any(|pair| stmt.definitions() == [pair.0])
            {
                stmt.guard = false.into();
            }
        });
        Substitution::of(replacements).apply(&mut nest.body);
        nest.tidy();
    }
}

/// A global pointer that the nest also uses through an earlier copy is one array, not two that overlap.
fn joined_with_copy(nest: &mut Nest, preloaded: Value, place: Place) -> Value {
    let mut copy = None;
    walk(&nest.body, &mut |stmt| {
        let base = stmt.access().map(|(own, _)| own.address.base());
        copy =
            copy.or(base.filter(|base| nest.facts.of(*base).copy_of_global == Some(place.address)));
    });
    let Some(copy) = copy else { return preloaded };
    nest.require(
        preloaded.equals(copy),
        "a global pointer has changed since it was loaded",
    );
    copy
}

/// Has the host load a variable like `like` where the nest is `sure` to, or else if that cannot fault.
pub(crate) fn preload(nest: &mut Nest, like: Value, place: Place, sure: Option<Value>) -> Value {
    let bytes = like.ty().bytes();
    let guard = (nest.facts.is_readable(place.address, bytes))
        .then_some(true.into())
        .or(sure)
        .unwrap_or_else(|| {
            let is_readable = Value::variable(Type::BOOL);
            let arguments = vec![place.address, bytes.into()];
            let ask = Kind::Call {
                callee: Callee::IsReadable,
                arguments,
                results: vec![is_readable],
            };
            nest.preloads.push(Stmt::new(true.into(), ask));
            is_readable
        });
    let result = like.renewed();
    nest.preloads
        .push(Stmt::new(guard, Kind::Load { result, place }));
    result
}

/// Has an inner loop load its bound once, as the end of a sparse row, where stores of integers made it do so each time.
pub(crate) fn hoist_bounds(nest: &mut Nest) {
    let inner = nest.inner_variables();
    let whole = nest.body.clone();
    walk_mut(&mut nest.body, &mut |outer| {
        let Some(block) = outer.body_mut() else {
            return;
        };
        for mut stmt in std::mem::take(block) {
            if let Kind::Loop(repeated) = &mut stmt.kind
                && repeated.limit.is_none()
                && !any_stmt(&repeated.body, |own| matches!(own.kind, Kind::Exit { .. }))
            {
                let varying = repeated.varying();
                let is_bound = |own: &mut Stmt| {
                    let Kind::Load { result, place } = own.kind else {
                        return false;
                    };
                    let base = place.address.base();
                    let is_steady = !place
                        .address
                        .uses_any(|variable| varying.contains(variable))
                        && !base.uses_any(|variable| inner.contains(variable))
                        && !writes_through(&whole, base);
                    own.guard.is_true() && repeated.repeat.uses(result) && is_steady
                };
                block.extend(repeated.body.extract_if(.., is_bound).map(|load| Stmt {
                    guard: stmt.guard,
                    ..load
                }));
            }
            block.push(stmt);
        }
    });
}

/// Whether an address, a count or an exit uses the variable.
fn steers(body: &[Stmt], variable: Value) -> bool {
    any_stmt(body, |stmt| match &stmt.kind {
        Kind::Loop(_) => stmt
            .operands()
            .into_iter()
            .chain(stmt.trailing_operands())
            .any(|value| !value.ty().is_float() && value.uses(variable)),
        Kind::Exit { .. } => stmt.guard.uses(variable),
        Kind::Call {
            callee: Callee::Fill | Callee::Copy | Callee::Allocate(_),
            arguments,
            ..
        } => arguments.iter().any(|argument| argument.uses(variable)),
        _ => stmt
            .access()
            .is_some_and(|(place, _)| place.address.uses(variable)),
    })
}

/// Whether the guard is likely to find that the nest writes at `address`. Fields of one struct are apart.
fn may_be_written(body: &[Stmt], address: Value, ty: Type) -> bool {
    any_stmt(body, |stmt| {
        let written = stmt.access().map_or(ty, |access| access.1);
        let clashes = |other: Value| {
            other.base() == address.base() && !seem_apart(address, ty, other, written)
        };
        target(stmt).is_some_and(clashes)
    })
}

/// Whether a cell seems to lie outside what another access through the same pointer reaches, as a field of a struct
/// lies beside an array in it. The guard checks that.
pub(crate) fn seem_apart(cell: Value, ty: Type, other: Value, other_type: Type) -> bool {
    /// An array that a struct holds before a field of the same type is taken to be no shorter.
    const SHORTEST_ARRAY_BYTES: i64 = 1024;
    let offset = cell.base_and_offset().1.signed();
    let start = Polynomial::of(other.base_and_offset().1);
    let Some(ahead) = offset.map(|offset| offset.saturating_sub(start.coefficient(&[]))) else {
        return false;
    };
    ahead != 0
        && (start.as_constant().is_some()
            || ty != other_type
            || !(0..SHORTEST_ARRAY_BYTES).contains(&ahead))
}

pub(crate) fn writes_through(body: &[Stmt], base: Value) -> bool {
    any_stmt(body, |stmt| {
        target(stmt).is_some_and(|address| address.base() == base)
    })
}

fn target(stmt: &Stmt) -> Option<Value> {
    match &stmt.kind {
        Kind::Call {
            arguments, results, ..
        } if results.is_empty() => arguments.first().copied(),
        _ => stmt.written().map(|place| place.address),
    }
}
