//! Accumulating in memory and in a variable are one thing: a cell that a loop keeps rewriting moves to a variable.

use std::collections::{HashMap, HashSet};
use std::mem;

use gridlift_ir::{
    Block, Carried, Kind, Memory, Place, Stmt, Substitution, Type, Value, any_stmt, logic, walk,
};

use crate::corners::Corners;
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
        plain
            && stmt
                .access()
                .is_some_and(|(place, ty)| place.address == self.place.address && ty == self.ty)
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
    fn thread(
        self,
        block: &mut Block,
        mut state: [Value; 2],
        loads: &mut Substitution,
    ) -> [Value; 2] {
        for mut stmt in mem::take(block) {
            if !self.is_accessed_by(&stmt)
                && any_stmt(stmt.body(), |inner| self.is_accessed_by(inner))
            {
                let Kind::Loop(inner) = &mut stmt.kind else {
                    unreachable!("groups are flattened before promotion")
                };
                let mut carried = state.map(Carried::new);
                let next = self.thread(
                    &mut inner.body,
                    carried.map(|carried| carried.current),
                    loads,
                );
                carried[0].next = next[0];
                carried[1].next = next[1];
                inner.carried.extend(carried);
                state = carried.map(|carried| carried.result);
            }
            loads.apply(std::slice::from_mut(&mut stmt));
            match stmt.kind {
                Kind::Load { result, .. } if self.is_accessed_by(&stmt) => {
                    loads.insert(result, state[0])
                }
                Kind::Store { value, .. } if self.is_accessed_by(&stmt) => {
                    state = [
                        stmt.guard.select(value, state[0]),
                        stmt.guard.select(state[1].like(1), state[1]),
                    ];
                }
                _ => block.push(stmt),
            }
        }
        state
    }
}

/// The cells that a loop stores to at addresses that stay the same.
fn rewritten_cells(stmt: &Stmt) -> Vec<MemoryCell> {
    let Some(inner) = stmt.as_loop() else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let varying = inner.varying();
    walk(&inner.body, &mut |stmt| {
        if let Kind::Store { place, value } = stmt.kind {
            let cell = MemoryCell {
                place,
                ty: value.ty(),
                is_alone: false,
            };
            let is_new = !found
                .iter()
                .any(|known: &MemoryCell| known.place.address == place.address);
            found.extend(
                (is_new
                    && !place
                        .address
                        .uses_any(|variable| varying.contains(variable)))
                .then_some(cell),
            );
        }
    });
    found
}

/// Has the host load and store the cells that the nest's outermost loop keeps rewriting.
pub(crate) fn promote_root(nest: &mut Nest) {
    for cell in nest
        .body
        .iter()
        .flat_map(rewritten_cells)
        .collect::<Vec<_>>()
    {
        let is_beside = |(place, ty): (Place, Type)| {
            let varies = place.address.base_and_offset().1.bits().is_none();
            varies && invariants::seem_apart(cell.place.address, cell.ty, place.address, ty)
        };
        if any_stmt(&nest.body, |stmt| {
            cell.clashes_with(stmt) && !stmt.access().is_some_and(is_beside)
        }) {
            continue;
        }
        let mut initial = Value::constant(cell.ty, 0);
        if any_stmt(&nest.body, |stmt| {
            cell.is_accessed_by(stmt) && stmt.written().is_none()
        }) {
            let touched = Corners::of(&nest.body, nest.inner_variables())
                .surely_run(&|stmt| cell.is_accessed_by(stmt));
            let Some(guard) = touched else { continue };
            initial = Value::variable(cell.ty)
                .named(&cell.place.address.base().name().unwrap_or_default());
            nest.preloads.push(Stmt::new(
                guard,
                Kind::Load {
                    result: initial,
                    place: cell.place,
                },
            ));
            nest.require(guard, "a loop is too short");
        }
        let mut loads = Substitution::default();
        let [value, stored] = cell.thread(
            &mut nest.body,
            [initial, Value::constant(Type::I32, 0)],
            &mut loads,
        );
        nest.poststores.push(Stmt::new(
            !stored.equals(0),
            Kind::Store {
                place: cell.place,
                value,
            },
        ));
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

/// Statements that come together again may each have loaded the same pointer to a row. One that only raises `errno` has
/// loaded the same numbers as the one that it was split from.
fn reuse_loads(block: &mut Block) {
    let raises_errno = block
        .iter()
        .any(|stmt| matches!(stmt.kind, Kind::Update { atomic: true, .. }));
    let mut written = HashSet::new();
    walk(block, &mut |stmt| {
        written.extend(stmt.written().map(|place| place.memory))
    });
    let mut known: HashMap<Place, (Value, Value)> = HashMap::new();
    let mut loads = Substitution::default();
    for mut stmt in mem::take(block) {
        loads.apply(std::slice::from_mut(&mut stmt));
        if let Kind::Load { result, place } = stmt.kind
            && (result.ty() == Type::PTR || raises_errno)
            && !written.contains(&place.memory)
        {
            match known.get(&place) {
                Some(&(guard, earlier))
                    if earlier.ty() == result.ty() && logic::implies(stmt.guard, guard) =>
                {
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
        let promotion = |cell: MemoryCell| {
            let condition = steady_condition(&stmt, cell);
            let cell = MemoryCell { is_alone, ..cell };
            let is_clear = !any_stmt(stmt.body(), |inner| cell.clashes_with(inner));
            let is_sure = stmt
                .body()
                .iter()
                .any(|inner| inner.guard == condition && cell.is_accessed_by(inner));
            (is_sure && is_clear).then_some((cell, condition))
        };
        let cells: Vec<_> = rewritten_cells(&stmt)
            .into_iter()
            .filter_map(promotion)
            .collect();
        if !cells.is_empty() {
            stmt.guard = stmt.guard
                & stmt
                    .as_loop()
                    .and_then(|inner| inner.limit)
                    .map_or(true.into(), |limit| !limit.less(1));
        }
        let runs = stmt.guard;
        let mut promoted = vec![stmt];
        let mut stores = Vec::new();
        for (cell, condition) in cells {
            let result = Value::variable(cell.ty);
            let guard = runs & condition;
            let body = promoted[0].body_mut().into_iter().flatten();
            body.filter(|own| cell.is_accessed_by(own) && own.guard == condition)
                .for_each(|own| own.guard = true.into());
            let opening = Opening::of(&promoted[0], cell);
            let [value, stored] = match last_stored(&mut promoted[0], cell) {
                Some(value) => [value, Value::constant(Type::I32, 1)],
                None => {
                    let initial = if opening.needs_old_value.is_false() {
                        result.like(0)
                    } else {
                        result
                    };
                    block.push(Stmt::new(
                        guard & opening.needs_old_value,
                        Kind::Load {
                            result,
                            place: cell.place,
                        },
                    ));
                    cell.thread(
                        &mut promoted,
                        [initial, Value::constant(Type::I32, 0)],
                        &mut Substitution::default(),
                    )
                }
            };
            // A cell that the loop may only read may be read-only. Where data decides, a comparison saves a flag.
            let is_changed = !value.to_word().equals(result.to_word());
            let is_due = opening.stores
                | if opening.data_decides_stores {
                    is_changed
                } else {
                    !stored.equals(0)
                };
            stores.push(Stmt::new(
                guard & is_due,
                Kind::Store {
                    place: cell.place,
                    value,
                },
            ));
        }
        block.extend(promoted.into_iter().chain(stores));
    }
}

/// The guard of all of a loop's accesses to a cell, if it is the same in every iteration. An inner loop leaves such a
/// guard on the load and the store around it.
fn steady_condition(stmt: &Stmt, cell: MemoryCell) -> Value {
    let varying = stmt
        .as_loop()
        .map(|inner| inner.varying())
        .unwrap_or_default();
    let first = stmt
        .body()
        .iter()
        .find(|own| cell.is_accessed_by(own))
        .map(|own| own.guard);
    let is_shared = |&guard: &Value| {
        let differs = |own: &Stmt| {
            cell.is_accessed_by(own) && own.guard != guard
                || any_stmt(own.body(), |inner| cell.is_accessed_by(inner))
        };
        !guard.uses_any(|variable| varying.contains(variable)) && !stmt.body().iter().any(differs)
    };
    first.filter(is_shared).unwrap_or(true.into())
}

/// What the first iteration of a loop does with a cell. Footprints know only of the loads and stores of the source, so
/// a promoted cell is loaded no more often than there, and stored wherever that is sure to be.
struct Opening {
    /// Where it may load the cell before storing to it, or may leave it as it was.
    needs_old_value: Value,
    /// Where it surely stores.
    stores: Value,
    /// Some store's guard is not a matter of the counter and of what is known before the loop.
    data_decides_stores: bool,
}

impl Opening {
    fn of(stmt: &Stmt, cell: MemoryCell) -> Self {
        let inner = stmt.as_loop().expect("cells are promoted across loops");
        let varying = inner.varying();
        let is_store = |own: &Stmt| cell.is_accessed_by(own) && own.written().is_some();
        let is_known =
            |condition: &Value| !condition.uses_any(|variable| varying.contains(variable));
        let mut loads = Value::from(false);
        let mut stores = Value::from(false);
        let mut data_decides_stores = false;
        for own in &inner.body {
            let guard = own.guard.replaced(inner.counter, 0.into());
            let whole = std::slice::from_ref(own);
            if is_store(own) && is_known(&guard) {
                stores = stores | guard;
            } else if any_stmt(whole, |access| cell.is_accessed_by(access)) {
                data_decides_stores |= any_stmt(whole, is_store);
                if any_stmt(whole, |access| {
                    cell.is_accessed_by(access) && !is_store(access)
                }) {
                    loads = loads
                        | !stores
                            & logic::all(logic::conjuncts(guard).into_iter().filter(is_known));
                }
            }
        }
        Self {
            needs_old_value: loads | !stores,
            stores,
            data_decides_stores,
        }
    }
}

/// Drops a loop's only access to a cell if that stores a value which the loop carries anyway, and returns its result.
fn last_stored(stmt: &mut Stmt, cell: MemoryCell) -> Option<Value> {
    let Kind::Loop(inner) = &mut stmt.kind else {
        return None;
    };
    let mut accesses = 0;
    walk(&inner.body, &mut |stmt| {
        accesses += u32::from(cell.is_accessed_by(stmt))
    });
    let position = inner
        .body
        .iter()
        .position(|stmt| accesses == 1 && cell.is_accessed_by(stmt))?;
    let Kind::Store { value, .. } = inner.body[position].kind else {
        return None;
    };
    let result = inner
        .carried
        .iter()
        .find(|carried| carried.next == value)?
        .result;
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
            .map(|(place, ty)| MemoryCell {
                place,
                ty,
                is_alone: false,
            })
            .filter(|cell| cell.is_accessed_by(&stmt));
        let earlier = cell.and_then(|cell| {
            let touches = |other: &Stmt| {
                any_stmt(std::slice::from_ref(other), |s| {
                    cell.is_accessed_by(s) || cell.clashes_with(s)
                })
            };
            block
                .iter()
                .rposition(touches)
                .filter(|&at| cell.is_accessed_by(&block[at]))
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
                    *value = stmt.guard.select(*value, stored);
                    stmt.guard = stmt.guard | guard;
                    block.remove(at);
                }
                _ => {}
            }
        }
        block.push(stmt);
    }
}
