//! Keeps in registers what one iteration of a flat loop leaves in memory for the next.

use std::collections::BTreeSet;

use gridlift_ir::{
    Block, Carried, Kind, Loop, Polynomial, Stmt, Substitution, Value, free_variables, logic,
};

use gridlift_poly::Kernel;

use super::at;

/// How far two accesses lie apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    bytes: Polynomial,
    /// With fewer they overlap.
    least_bytes: i64,
}

/// A loop that loads less.
pub struct Reuse {
    /// It is right where this holds: addresses that are spelt differently do differ.
    pub condition: Value,
    /// The loads that must come first, if the loop runs at all.
    pub first: Block,
    pub inner: Loop,
}

/// A statement of the present iteration or of an earlier one.
struct Past<'a> {
    stmt: &'a Stmt,
    /// How many iterations ago it ran.
    age: i64,
    /// Zero if it is no access.
    address: Polynomial,
}

impl<'a> Past<'a> {
    fn all(body: &'a [Stmt], counter: Value, age: i64) -> Vec<Self> {
        let mut earlier = Substitution::of([(counter, counter - age)]);
        let past = |stmt: &'a Stmt| {
            let address = held(stmt).map(|(place, _)| Polynomial::of(earlier.value(place.address)));
            Self {
                stmt,
                age,
                address: address.unwrap_or_default(),
            }
        };
        body.iter().map(past).collect()
    }
}

/// What a load of a written array will find.
struct Source {
    value: Value,
    /// How many iterations old it is.
    age: i64,
    /// The gaps to the stores in between.
    apart: Vec<Distance>,
}

/// An access, and the value that memory holds after it.
fn held(stmt: &Stmt) -> Option<(gridlift_ir::Place, Value)> {
    if let Kind::Load {
        result: value,
        place,
    }
    | Kind::Store { value, place } = stmt.kind
    {
        Some((place, value))
    } else {
        None
    }
}

/// The same kernel, in which each recurrence of a point's own loops stays in a register, as that of a line solve does.
pub fn with_recurrences_in_registers(kernel: &Kernel) -> Kernel {
    let is_access = |stmt: &Stmt| matches!(stmt.kind, Kind::Load { .. } | Kind::Store { .. });
    let mut body = Block::new();
    for stmt in &kernel.body {
        let flat = stmt
            .as_loop()
            .filter(|inner| inner.body.iter().all(is_access));
        let found = flat.and_then(|inner| Some((inner.trips()?, reuse(inner.clone()))));
        match found {
            Some((trips, found)) if found.condition.is_true() => {
                let guard = stmt.guard & !trips.less(1);
                body.extend(found.first.into_iter().map(|load| Stmt { guard, ..load }));
                body.push(stmt.with_kind(Kind::Loop(Box::new(found.inner))));
            }
            _ => body.push(stmt.clone()),
        }
    }
    Kernel {
        dimensions: kernel.dimensions.clone(),
        body,
    }
}

pub fn reuse(mut inner: Loop) -> Reuse {
    if inner.body.iter().any(|stmt| !stmt.body().is_empty()) {
        // What the inner blocks store is out of sight.
        return Reuse {
            condition: true.into(),
            first: Block::new(),
            inner,
        };
    }
    let body = std::mem::take(&mut inner.body);
    let counter = inner.counter;
    let outer: BTreeSet<_> = free_variables(&body)
        .into_iter()
        .filter(|&variable| {
            variable != counter && inner.carried.iter().all(|own| own.current != variable)
        })
        .collect();
    let mut gaps = BTreeSet::new();
    let mut first = Block::new();
    let mut known = Substitution::default();
    let [present, previous] = [0, 1].map(|age| Past::all(&body, counter, age));
    for (position, stmt) in body.iter().enumerate() {
        let earlier = previous.iter().chain(&present[..position]).rev();
        let source = find_source(&present[position], &body, earlier, (counter, &outer));
        let (Some(Source { value, age, apart }), Some((_, result))) = (source, held(stmt)) else {
            inner.body.push(stmt.clone());
            continue;
        };
        gaps.extend(apart);
        let replacement = if age == 0 {
            known.value(value)
        } else {
            first.extend(at(std::slice::from_ref(stmt), [(counter, 0.into())]));
            inner
                .carried
                .push_mut(Carried {
                    next: value,
                    ..Carried::new(first[first.len() - 1].definitions()[0])
                })
                .current
        };
        known.insert(result, replacement);
    }
    known.apply(&mut inner.body);
    inner
        .carried
        .iter_mut()
        .for_each(|carried| carried.next = known.value(carried.next));
    let condition = logic::all(gaps.into_iter().map(|gap: Distance| {
        !gap.bytes
            .to_value(gridlift_ir::Type::I64)
            .abs()
            .less(gap.least_bytes)
    }));
    Reuse {
        condition,
        first,
        inner,
    }
}

/// `earlier` starts with the latest statement.
fn find_source<'a>(
    own: &Past,
    body: &[Stmt],
    earlier: impl Iterator<Item = &'a Past<'a>>,
    (counter, outer): (Value, &BTreeSet<Value>),
) -> Option<Source> {
    let load = own.stmt;
    let (place, result) =
        held(load).filter(|_| load.written().is_none() && load.guard.is_true())?;
    let is_direct = !place
        .address
        .uses_any(|variable| *variable != counter && !outer.contains(variable));
    (is_direct
        && body.iter().any(|other| {
            other
                .written()
                .is_some_and(|written| written.memory == place.memory)
        }))
    .then_some(())?;
    let mut apart = Vec::new();
    let is_same_array = |past: &&Past| {
        (past.stmt.access()).is_some_and(|(theirs, _)| theirs.memory == place.memory)
    };
    for past in earlier.filter(is_same_array) {
        let Past {
            stmt: other, age, ..
        } = *past;
        let (_, value) = held(other)?;
        if past.address == own.address && other.guard.is_true() && value.ty() == result.ty() {
            return Some(Source { value, age, apart });
        }
        if other.written().is_some() {
            let gap = past.address.clone() - own.address.clone();
            (!gap.is_zero()
                && gap
                    .atoms()
                    .all(|atom| !atom.uses_any(|variable| !outer.contains(variable))))
            .then_some(())?;
            apart.push(Distance {
                bytes: gap,
                least_bytes: value.ty().bytes().max(result.ty().bytes()),
            });
        }
    }
    None
}
