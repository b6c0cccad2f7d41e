//! Accumulating in memory and in a variable are one thing: a cell that a loop keeps rewriting moves to a variable.

use std::collections::{HashMap, HashSet};
use std::mem;

use gridlift_ir::{
    Block, Carried, Kind, Memory, Place, Stmt, Substitution, Type, Value, any_stmt, free_variables, logic, walk,
};

use crate::reloads::are_apart;
use crate::{Nest, invariants, tidy};

/// One address, always used as one type.
#[derive(Clone, Copy, PartialEq)]
struct MemoryCell {
    place: Place,
    ty: Type,
    /// No other address leads to it.
    is_alone: bool,
}

impl MemoryCell {
    fn is_accessed_by(self, stmt: &Stmt) -> bool {
        let plain = matches!(stmt.kind, Kind::Load { .. } | Kind::Store { .. });
        plain && stmt.access().is_some_and(|(place, ty)| place.address == self.place.address && ty == self.ty)
    }

    /// Whether a statement may touch the cell in some other way.
    fn clashes_with(self, stmt: &Stmt) -> bool {
        stmt.access().is_some_and(|(place, ty)| {
            let same_array = match place.memory {
                Memory::Array(_) => place.memory == self.place.memory,
                _ => place.address.base() == self.place.address.base(),
            };
            same_array
                && !self.is_alone
                && !self.is_accessed_by(stmt)
                && !are_apart(place.address, ty, self.place.address, self.ty)
        })
    }

    /// Replaces the cell's accesses. `state` is its value, and whether that has been stored.
    fn thread(self, block: &mut Block, mut state: [Value; 2], loads: &mut Substitution) -> [Value; 2] {
        for mut stmt in mem::take(block) {
            if !self.is_accessed_by(&stmt) && any_stmt(stmt.body(), |inner| self.is_accessed_by(inner)) {
                let Kind::Loop(inner) = &mut stmt.kind else { unreachable!("groups are flattened before promotion") };
                let mut carried = state.map(Carried::new);
                let next = self.thread(&mut inner.body, carried.map(|carried| carried.current), loads);
                (carried[0].next, carried[1].next) = (next[0], next[1]);
                inner.carried.extend(carried);
                state = carried.map(|carried| carried.result);
            }
            stmt.change_values(&mut |value| loads.value(value));
            match stmt.kind {
                Kind::Load { result, .. } if self.is_accessed_by(&stmt) => loads.insert(result, state[0]),
                Kind::Store { value, .. } if self.is_accessed_by(&stmt) => {
                    state = [stmt.guard.select(value, state[0]), stmt.guard.select(state[1].like(1), state[1])];
                }
                _ => block.push(stmt),
            }
        }
        state
    }
}

/// The cells that a loop stores to at addresses that stay the same.
fn rewritten_cells(stmt: &Stmt) -> Vec<MemoryCell> {
    let (Some(inner), mut found) = (stmt.as_loop(), Vec::new()) else { return Vec::new() };
    let varying = inner.varying();
    walk(&inner.body, &mut |stmt| {
        if let Kind::Store { place, value } = stmt.kind {
            let cell = MemoryCell { place, ty: value.ty(), is_alone: false };
            let is_new = !found.iter().any(|known: &MemoryCell| known.place.address == place.address);
            found.extend((is_new && !place.address.uses_any(|variable| varying.contains(variable))).then_some(cell));
        }
    });
    found
}

/// Has the host load and store the cells that the nest's outermost loop keeps rewriting.
pub(crate) fn promote_root(nest: &mut Nest) {
    for cell in nest.body.iter().flat_map(rewritten_cells).collect::<Vec<_>>() {
        let is_beside = |(place, ty): (Place, Type)| {
            let varies = place.address.base_and_offset().1.bits().is_none();
            varies && invariants::seem_apart(cell.place.address, cell.ty, place.address, ty)
        };
        if any_stmt(&nest.body, |stmt| cell.clashes_with(stmt) && !stmt.access().is_some_and(is_beside)) {
            continue;
        }
        let mut initial = Value::constant(cell.ty, 0);
        if any_stmt(&nest.body, |stmt| cell.is_accessed_by(stmt) && stmt.written().is_none()) {
            let touched =
                invariants::surely_runs(&nest.body, &nest.inner_variables(), &|stmt| cell.is_accessed_by(stmt));
            let Some(guard) = touched else { continue };
            initial = Value::variable(cell.ty).named(&cell.place.address.base().name().unwrap_or_default());
            nest.preloads.push(Stmt::new(guard, Kind::Load { result: initial, place: cell.place }));
            nest.require(guard, "a loop is too short");
        }
        let mut loads = Substitution::default();
        let [value, stored] = cell.thread(&mut nest.body, [initial, Value::constant(Type::I32, 0)], &mut loads);
        nest.poststores.push(Stmt::new(!stored.equals(0), Kind::Store { place: cell.place, value }));
    }
    nest.tidy();
}

/// Keeps the cells of a kernel's body in variables across its inner loops, and drops stores that later ones replace.
///
/// With `stores_are_alone`, a cell that is stored to is only ever accessed at that very address.
pub fn keep_in_registers(block: &mut Block, stores_are_alone: bool) {
    reuse_loads(block);
    promote_inner(block, stores_are_alone);
    forward_stores(block);
    tidy(block, &mut []);
}

/// Statements that come together again may each have loaded the same pointer to a row.
fn reuse_loads(block: &mut Block) {
    let mut written = HashSet::new();
    walk(block, &mut |stmt| written.extend(stmt.written().map(|place| place.memory)));
    let (mut known, mut loads) = (HashMap::new(), Substitution::default());
    for mut stmt in mem::take(block) {
        loads.apply(std::slice::from_mut(&mut stmt));
        if let Kind::Load { result, place } = stmt.kind
            && result.ty() == Type::PTR
            && !written.contains(&place.memory)
        {
            match known.get(&place) {
                Some(&(guard, earlier)) if logic::implies(stmt.guard, guard) => {
                    loads.insert(result, earlier);
                    continue;
                }
                _ => drop(known.insert(place, (stmt.guard, result))),
            }
        }
        block.push(stmt);
    }
}

fn promote_inner(block: &mut Block, is_alone: bool) {
    for mut stmt in mem::take(block) {
        if let Some(body) = stmt.body_mut() {
            promote_inner(body, is_alone);
        }
        let always = |cell: &MemoryCell, is_written: bool, condition: Value| {
            let does = |inner: &Stmt| {
                inner.guard == condition && inner.written().is_some() == is_written && cell.is_accessed_by(inner)
            };
            stmt.body().iter().any(does)
        };
        let promotion = |cell: MemoryCell| {
            let (cell, condition) = (MemoryCell { is_alone, ..cell }, steady_condition(&stmt, cell));
            let [is_loaded, is_stored] = [false, true].map(|is_written| always(&cell, is_written, condition));
            let is_clear = !any_stmt(stmt.body(), |inner| cell.clashes_with(inner));
            ((is_loaded || is_stored) && is_clear).then_some((cell, condition, is_stored))
        };
        let cells: Vec<_> = rewritten_cells(&stmt).into_iter().filter_map(promotion).collect();
        if !cells.is_empty() {
            stmt.guard =
                stmt.guard & stmt.as_loop().and_then(|inner| inner.limit).map_or(true.into(), |limit| !limit.less(1));
        }
        let (runs, mut promoted, mut stores) = (stmt.guard, vec![stmt], Vec::new());
        for (cell, condition, is_always_stored) in cells {
            let (result, guard) = (Value::variable(cell.ty), runs & condition);
            let body = promoted[0].body_mut().into_iter().flatten();
            body.filter(|own| cell.is_accessed_by(own) && own.guard == condition)
                .for_each(|own| own.guard = true.into());
            let value = last_stored(&mut promoted[0], cell).unwrap_or_else(|| {
                block.push(Stmt::new(guard, Kind::Load { result, place: cell.place }));
                cell.thread(&mut promoted, [result, result.like(0)], &mut Substitution::default())[0]
            });
            // Footprints know of no load from a cell that is overwritten before it is read.
            if is_always_stored {
                forget_unread_start(&mut promoted[0], result);
            }
            // A cell that the loop may only read may be read-only.
            let is_due = Value::from(is_always_stored) | !value.to_word().equals(result.to_word());
            stores.push(Stmt::new(guard & is_due, Kind::Store { place: cell.place, value }));
        }
        block.extend(promoted.into_iter().chain(stores));
    }
}

/// The guard of all of a loop's accesses to a cell, if it is the same in every iteration. An inner loop leaves such a
/// guard on the load and the store around it.
fn steady_condition(stmt: &Stmt, cell: MemoryCell) -> Value {
    let varying = stmt.as_loop().map(|inner| inner.varying()).unwrap_or_default();
    let first = stmt.body().iter().find(|own| cell.is_accessed_by(own)).map(|own| own.guard);
    let is_shared = |&guard: &Value| {
        let differs = |own: &Stmt| {
            cell.is_accessed_by(own) && own.guard != guard || any_stmt(own.body(), |inner| cell.is_accessed_by(inner))
        };
        !guard.uses_any(|variable| varying.contains(variable)) && !stmt.body().iter().any(differs)
    };
    first.filter(is_shared).unwrap_or(true.into())
}

/// In a loop that runs at least once, starts from 0 instead of `initial` where no iteration looks at the value.
fn forget_unread_start(stmt: &mut Stmt, initial: Value) {
    let Kind::Loop(inner) = &mut stmt.kind else { return };
    let (used, nexts) = (free_variables(&inner.body), inner.carried.iter().map(|carried| carried.next));
    let at_end: Vec<_> = nexts.chain([inner.repeat]).collect();
    for carried in inner.carried.iter_mut().filter(|carried| carried.initial == initial) {
        if !used.contains(&carried.current) && !at_end.iter().any(|value| value.uses(carried.current)) {
            carried.initial = initial.like(0);
        }
    }
}

/// Drops a loop's only access to a cell if that stores a value which the loop carries anyway, and returns its result.
fn last_stored(stmt: &mut Stmt, cell: MemoryCell) -> Option<Value> {
    let Kind::Loop(inner) = &mut stmt.kind else { return None };
    let mut accesses = 0;
    walk(&inner.body, &mut |stmt| accesses += u32::from(cell.is_accessed_by(stmt)));
    let position = inner.body.iter().position(|stmt| accesses == 1 && cell.is_accessed_by(stmt))?;
    let Kind::Store { value, .. } = inner.body[position].kind else { return None };
    let result = inner.carried.iter().find(|carried| carried.next == value)?.result;
    inner.body.remove(position);
    Some(result)
}

fn forward_stores(block: &mut Block) {
    let mut loads = Substitution::default();
    for mut stmt in mem::take(block) {
        if let Some(body) = stmt.body_mut() {
            loads.apply(body);
        }
        stmt.change_values(&mut |value| loads.value(value));
        let cell = stmt
            .access()
            .map(|(place, ty)| MemoryCell { place, ty, is_alone: false })
            .filter(|cell| cell.is_accessed_by(&stmt));
        let earlier = cell.and_then(|cell| {
            let touches = |other: &Stmt| {
                any_stmt(std::slice::from_ref(other), |s| cell.is_accessed_by(s) || cell.clashes_with(s))
            };
            block.iter().rposition(touches).filter(|&at| cell.is_accessed_by(&block[at]))
        });
        if let Some(at) = earlier
            && let Kind::Store { value: stored, .. } = block[at].kind
        {
            let guard = block[at].guard;
            match &mut stmt.kind {
                Kind::Load { result, .. } if logic::implies(stmt.guard, guard) => {
                    loads.insert(*result, stored);
                    continue;
                }
                Kind::Store { value, .. } => {
                    (*value, stmt.guard) = (stmt.guard.select(*value, stored), stmt.guard | guard);
                    block.remove(at);
                }
                _ => {}
            }
        }
        block.push(stmt);
    }
}
