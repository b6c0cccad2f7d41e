//! Passes values from the stores to local variables straight to their loads.
//!
//! Fortran hands every argument over in memory, and a section with a descriptor. Once the callee is inlined, those
//! stores hide sizes and addresses, and tie each iteration to the next.

use std::collections::{BTreeMap, HashSet};
use std::mem;

use gridlift_ir::{
    Block, Callee, Kind, Op, Stmt, Substitution, Type, Value, logic, walk, walk_mut,
};

use super::confinement::{Confined, addresses};

/// A place in a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    variable: Value,
    offset: i64,
}

#[derive(Clone, Copy)]
struct Content {
    value: Value,
    /// The cell holds the value where this is true, and anything elsewhere.
    when: Value,
}

/// What is known at one point of the region.
#[derive(Clone, Default)]
struct Contents(BTreeMap<Cell, Content>);

struct Forwarder<'a> {
    confined: &'a Confined,
    loaded: Substitution,
}

pub(super) fn forward(region: &mut Block, confined: &Confined) {
    if !confined.all.is_empty() {
        Forwarder {
            confined,
            loaded: Substitution::default(),
        }
        .block(region, Contents::default());
        remove_unread_stores(region, confined);
    }
}

impl Forwarder<'_> {
    fn block(&mut self, block: &mut Block, mut contents: Contents) {
        for mut stmt in mem::take(block) {
            stmt.guard = self.loaded.value(stmt.guard);
            if stmt.as_loop().is_some() {
                walk(stmt.body(), &mut |inner| {
                    for address in written(inner).into_iter() {
                        contents.forget(address);
                    }
                });
                let inside = contents.given(stmt.guard);
                stmt.body_mut()
                    .into_iter()
                    .for_each(|body| self.block(body, inside.clone()));
            }
            stmt.change_values(&mut |value| self.loaded.value(value));
            if let Kind::Load { result, place } = stmt.kind
                && let Some(value) = contents.read(place.address, result.ty(), stmt.guard)
            {
                self.loaded.insert(result, value);
                continue;
            }
            if !stmt.guard.is_false() {
                self.note_writes(&stmt, &mut contents);
            }
            block.push(stmt);
        }
    }

    fn note_writes(&self, stmt: &Stmt, contents: &mut Contents) {
        let cell_at = |address: Value| {
            cell_at(address).filter(|cell| self.confined.all.contains(&cell.variable))
        };
        match &stmt.kind {
            Kind::Store { place, value } if let Some(cell) = cell_at(place.address) => {
                contents.write(cell, *value, stmt.guard);
            }
            Kind::Call {
                callee: Callee::Copy,
                arguments,
                ..
            } if let Some(target) = cell_at(arguments[0])
                && let Some(bytes) = arguments[2].signed() =>
            {
                let copied = contents.fields(arguments[1], bytes, stmt.guard);
                contents.forget_bytes(target, bytes);
                for (offset, value) in copied {
                    contents.write(
                        Cell {
                            offset: target.offset + offset,
                            ..target
                        },
                        value,
                        stmt.guard,
                    );
                }
            }
            _ => written(stmt)
                .into_iter()
                .for_each(|address| contents.forget(address)),
        }
    }
}

impl Contents {
    /// The same knowledge, for use only where `fact` holds.
    fn given(&self, fact: Value) -> Self {
        let settled = |content: &Content| Content {
            when: logic::given(fact, content.when),
            ..*content
        };
        Self(
            self.0
                .iter()
                .map(|(&cell, content)| (cell, settled(content)))
                .collect(),
        )
    }

    /// What a load under `guard` gives, if that is known.
    fn read(&self, address: Value, ty: Type, guard: Value) -> Option<Value> {
        let (base, offset) = address.base_and_offset();
        if let Some([test, chosen, otherwise]) = base.operands_of(Op::Select) {
            let chosen = self.read(chosen.offset(offset), ty, guard & test)?;
            return Some(test.select(
                chosen,
                self.read(otherwise.offset(offset), ty, guard & !test)?,
            ));
        }
        let content = self.0.get(&cell_at(address)?)?;
        (content.value.ty() == ty && logic::implies(guard, content.when))
            .then(|| logic::given(guard, content.value))
    }

    /// The known values in a stretch of memory, by their distances from its start.
    fn fields(&self, start: Value, bytes: i64, guard: Value) -> Vec<(i64, Value)> {
        let (base, offset) = start.base_and_offset();
        let first_choice = base
            .operands_of::<3>(Op::Select)
            .map_or(start, |[_, chosen, _]| chosen.offset(offset));
        let Some(first) = cell_at(first_choice) else {
            return Vec::new();
        };
        let field = |(cell, content): (&Cell, &Content)| {
            let distance = cell.offset - first.offset;
            let ty = content.value.ty();
            (distance + ty.bytes() <= bytes).then_some(())?;
            Some((distance, self.read(start.offset(distance), ty, guard)?))
        };
        self.0
            .range(first..)
            .take_while(|(cell, _)| cell.variable == first.variable)
            .filter_map(field)
            .collect()
    }

    fn write(&mut self, cell: Cell, value: Value, guard: Value) {
        let content = match self.0.get(&cell).filter(|old| old.value.ty() == value.ty()) {
            Some(old) => Content {
                value: guard.select(value, old.value),
                when: logic::minimise(guard | old.when),
            },
            None => Content { value, when: guard },
        };
        self.forget_bytes(cell, value.ty().bytes());
        self.0.insert(cell, content);
    }

    fn forget_bytes(&mut self, start: Cell, bytes: i64) {
        self.0.retain(|cell, content| {
            let is_apart = cell.offset + content.value.ty().bytes() <= start.offset
                || start.offset + bytes <= cell.offset;
            cell.variable != start.variable || is_apart
        });
    }

    /// Forgets all of each variable that an address may point into.
    fn forget(&mut self, address: Value) {
        self.0.retain(|cell, _| !address.uses(cell.variable));
    }
}

fn cell_at(address: Value) -> Option<Cell> {
    let (variable, offset) = address.base_and_offset();
    Some(Cell {
        variable,
        offset: offset.signed()?,
    })
}

/// The addresses through which a statement may write.
fn written(stmt: &Stmt) -> Vec<Value> {
    match &stmt.kind {
        Kind::Load { .. } => Vec::new(),
        Kind::Call {
            callee: Callee::Copy,
            arguments,
            ..
        } => vec![arguments[0]],
        _ => addresses(stmt),
    }
}

/// The variable that a statement writes, if it has no other effect.
fn sole_target(stmt: &Stmt) -> Option<Value> {
    let only_writes = matches!(
        stmt.kind,
        Kind::Store { .. }
            | Kind::Call {
                callee: Callee::Fill | Callee::Copy,
                ..
            }
    );
    only_writes.then(|| written(stmt)[0].base())
}

fn remove_unread_stores(region: &mut Block, confined: &Confined) {
    let mut unread: HashSet<Value> = confined
        .all
        .difference(&confined.read_outside)
        .copied()
        .collect();
    // A copy reads its source only if its target is read.
    loop {
        let before = unread.len();
        walk(region, &mut |stmt| {
            let target = sole_target(stmt);
            if stmt.guard.is_false() || target.is_some_and(|target| unread.contains(&target)) {
                return;
            }
            for address in addresses(stmt).into_iter() {
                unread.retain(|&variable| !address.uses(variable));
            }
        });
        if unread.len() == before {
            break;
        }
    }
    walk_mut(region, &mut |stmt| {
        if sole_target(stmt).is_some_and(|target| unread.contains(&target)) {
            stmt.guard = false.into();
        }
    });
}
