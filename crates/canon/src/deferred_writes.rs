//! Writes through indices, such as `force[node[i]] += term`, whose order matters where they collide.
//!
//! The loop is made to list them instead. Each write has a *slot*, which counts the writes in the source's order. There it
//! leaves its cell, and the terms that it would combine with the cell's value. The iterations are then independent.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{
    Block, Cause, Decline, Kind, Memory, Op, Place, Stmt, Type, Value, any_stmt, walk,
};

use crate::{Nest, alignment};

/// A nest that lists its writes, and its lists.
pub struct Deferred {
    /// It updates each listed array by a mark that only shows where. No such update may run.
    pub nest: Nest,
    /// Arrays that are written through the same indices share one.
    pub lists: Vec<WriteList>,
}

/// The writes through one sequence of indices.
pub struct WriteList {
    /// How many there may be. It fits 31 bits.
    pub slots: Value,
    /// A scratch array of 64-bit words, with each write's distance in bytes from the pointer to its array.
    pub cells: Value,
    /// Whether the nest may leave some slots as they were.
    pub has_gaps: bool,
    /// The bytes of a cell.
    pub cell_bytes: i64,
    /// What is written.
    pub arrays: Vec<ListedArray>,
}

/// One array, and what its writes do.
pub struct ListedArray {
    /// The pointer to it.
    pub base: Value,
    /// The variable that stands for a cell's value before a write.
    pub old: Value,
    /// The kinds of write.
    pub formulas: Vec<Formula>,
    /// If there are several, this holds the position of each write's formula.
    pub choice: Option<Term>,
}

/// A cell's next value, from the [old](ListedArray::old) one, some terms and the nest's inputs.
pub struct Formula {
    /// That value.
    pub new: Value,
    /// Those terms.
    pub terms: Vec<Term>,
}

/// A value that a write leaves in its slot.
#[derive(Clone, Copy)]
pub struct Term {
    /// What stands for it in a formula.
    pub variable: Value,
    /// A scratch array with an element for each slot.
    pub values: Value,
}

/// A store of the source's.
struct Write {
    position: Position,
    formula: usize,
    terms: Vec<Value>,
}

/// When and where a store writes.
#[derive(Clone, Copy, PartialEq)]
struct Position {
    slot: Value,
    offset: Value,
    /// With those of the loops around it.
    guard: Value,
}

/// Finds the writes to one array.
struct Reader<'a> {
    varying: &'a HashSet<Value>,
    array: ListedArray,
    writes: Vec<Write>,
    /// The variables for terms, by their position in a formula and their type. Equal formulas so become one value.
    placeholders: HashMap<(usize, Type), Value>,
    are_aligned: Value,
}

/// The nest may read an array that it writes through indices only for the cell that it is about to write. There are no
/// lists if it has no such array.
pub(crate) fn defer(mut nest: Nest) -> Result<Deferred, Decline> {
    let varying = nest.inner_variables();
    let mut lists: Vec<WriteList> = Vec::new();
    let mut positions_of_lists: Vec<Vec<Position>> = Vec::new();
    for (base, ty) in indirectly_written(&nest) {
        if base.uses_any(|variable| varying.contains(variable)) || !is_storable(ty) {
            return Err(Cause::Irregular
                .because("it writes through a pointer that varies, or writes pointers"));
        }
        let mut reader = Reader {
            varying: &varying,
            array: ListedArray {
                base,
                old: Value::variable(ty),
                formulas: Vec::new(),
                choice: None,
            },
            writes: Vec::new(),
            placeholders: HashMap::new(),
            are_aligned: true.into(),
        };
        let slots = reader
            .block(&nest.body, 0.into(), true.into())
            .ok_or_else(|| {
                Cause::Irregular
                    .because("its writes through indices vary in number, type or alignment")
            })?;
        let Reader {
            mut array,
            writes,
            are_aligned,
            ..
        } = reader;
        array.choice = (array.formulas.len() > 1).then(|| Term::new(Value::variable(Type::I32)));

        let positions: Vec<_> = writes.iter().map(|write| write.position).collect();
        let shared = (0..lists.len())
            .find(|&at| positions_of_lists[at] == positions && lists[at].cell_bytes == ty.bytes());
        let list = match shared {
            Some(at) => &mut lists[at],
            None => {
                let has_gaps = positions.iter().any(|position| !position.guard.is_true());
                positions_of_lists.push(positions);
                lists.push_mut(WriteList {
                    slots,
                    cells: Value::variable(Type::PTR).named("cells"),
                    has_gaps,
                    cell_bytes: ty.bytes(),
                    arrays: Vec::new(),
                })
            }
        };
        let cells = shared.is_none().then_some(list.cells);
        nest.body = listing(&nest.body, &array, cells, &mut writes.iter());
        nest.scratch
            .extend(cells.map(|cells| (cells, slots * Type::I64.bytes())));
        nest.scratch.extend(
            array
                .terms()
                .map(|term| (term.values, slots * term.variable.ty().bytes())),
        );
        nest.require(are_aligned, "the cells that it updates are not aligned");
        nest.require(
            slots.less(i64::from(i32::MAX)),
            "it makes too many writes through indices",
        );
        list.arrays.push(array);
    }
    nest.tidy();
    let is_listed = |base: Value| {
        lists
            .iter()
            .flat_map(|list| &list.arrays)
            .any(|array| array.base == base)
    };
    let is_read = any_stmt(
        &nest.body,
        |stmt| matches!(stmt.kind, Kind::Load { place, .. } if is_listed(place.address.base())),
    );
    if is_read {
        return Err(
            Cause::Dependence.because("it also reads an array that it writes through indices")
        );
    }
    Ok(Deferred { nest, lists })
}

/// The pointers that have a store whose offset is data, with the type of the first.
fn indirectly_written(nest: &Nest) -> Vec<(Value, Type)> {
    let data = nest.data();
    let mut found: Vec<(Value, Type)> = Vec::new();
    walk(&nest.body, &mut |stmt| {
        if let Kind::Store { place, value } = stmt.kind
            && let (base, offset) = place.address.base_and_offset()
            && offset.uses_any(|variable| data.contains(variable))
            && found.iter().all(|&(known, _)| known != base)
        {
            found.push((base, value.ty()));
        }
    });
    found
}

fn is_storable(ty: Type) -> bool {
    ty.is_float() || ty.is_integer() && ty != Type::BOOL
}

fn writes_to(stmt: &Stmt, base: Value) -> bool {
    stmt.written()
        .is_some_and(|place| place.address.base() == base)
}

impl Term {
    fn new(variable: Value) -> Self {
        Self {
            variable,
            values: Value::variable(Type::PTR).named("terms"),
        }
    }

    /// The address of its element for a slot.
    pub fn address(self, slot: Value) -> Value {
        self.values.offset(slot * self.variable.ty().bytes())
    }
}

impl ListedArray {
    /// All that its writes leave in their slots.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let of_formulas = self.formulas.iter().flat_map(|formula| &formula.terms);
        of_formulas.copied().chain(self.choice)
    }
}

impl Reader<'_> {
    fn varies(&self, value: Value) -> bool {
        value.uses_any(|variable| self.varying.contains(variable))
    }

    /// How many slots a block takes. `None` if that is not the same in each iteration.
    fn slots_in(&self, block: &[Stmt]) -> Option<Value> {
        let mut total = Value::from(0);
        for stmt in block {
            if writes_to(stmt, self.array.base) {
                total = total + 1;
            } else if any_stmt(stmt.body(), |inner| writes_to(inner, self.array.base)) {
                let trips = stmt
                    .as_loop()?
                    .trips()
                    .filter(|&trips| !self.varies(trips))?;
                total = total + trips.max(0) * self.slots_in(stmt.body())?;
            }
        }
        Some(total)
    }

    /// Reads the writes of a block that starts at a slot, and returns the slot after it.
    fn block(&mut self, block: &[Stmt], first_slot: Value, runs: Value) -> Option<Value> {
        let base = self.array.base;
        let mut slot = first_slot;
        // The loads of the array since its last write, by their results.
        let mut fresh: Vec<(Value, Value)> = Vec::new();
        for stmt in block {
            let own_slots = self.slots_in(std::slice::from_ref(stmt))?;
            match &stmt.kind {
                Kind::Load { result, place } if place.address.base() == base => {
                    fresh.push((*result, place.address))
                }
                _ if own_slots.signed() == Some(0) => {}
                &Kind::Store { place, value } => {
                    let is_same_cell = |&&(result, address): &&(Value, Value)| {
                        address == place.address && result.ty() == value.ty()
                    };
                    let loaded = fresh.iter().rfind(is_same_cell).map(|&(result, _)| result);
                    let position = Position {
                        slot,
                        offset: place.address.base_and_offset().1,
                        guard: runs & stmt.guard,
                    };
                    self.write(position, place, value, loaded)?;
                    fresh.clear();
                }
                Kind::Loop(inner) => {
                    let start = slot + inner.counter * self.slots_in(&inner.body)?;
                    self.block(&inner.body, start, runs & stmt.guard)?;
                    fresh.clear();
                }
                _ => return None,
            }
            slot = slot + own_slots;
        }
        Some(slot)
    }

    /// `loaded` is the variable that holds the cell's value, if one does.
    fn write(
        &mut self,
        position: Position,
        place: Place,
        value: Value,
        loaded: Option<Value>,
    ) -> Option<()> {
        if value.ty() != self.array.old.ty() {
            return None;
        }
        self.are_aligned =
            self.are_aligned & alignment::condition(place, value.ty().bytes(), self.varying)?;
        let mut terms = Vec::new();
        let new = self.formula(value, loaded, &mut terms, &mut HashMap::new())?;
        let formulas = &mut self.array.formulas;
        let formula = formulas
            .iter()
            .position(|known| known.new == new)
            .unwrap_or_else(|| {
                let placeholder = |(position, term): (usize, &Value)| {
                    Term::new(self.placeholders[&(position, term.ty())])
                };
                formulas.push(Formula {
                    new,
                    terms: terms.iter().enumerate().map(placeholder).collect(),
                });
                formulas.len() - 1
            });
        self.writes.push(Write {
            position,
            formula,
            terms,
        });
        Some(())
    }

    /// A value with a placeholder for each of its largest parts that vary and do not depend on the cell.
    fn formula(
        &mut self,
        value: Value,
        loaded: Option<Value>,
        terms: &mut Vec<Value>,
        known: &mut HashMap<Value, Value>,
    ) -> Option<Value> {
        if let Some(&done) = known.get(&value) {
            return Some(done);
        }
        let result = if Some(value) == loaded {
            self.array.old
        } else if !self.varies(value) {
            value
        } else if loaded.is_some_and(|loaded| value.uses(loaded)) {
            let (op, operands) = value.operation()?;
            let operands: Option<Vec<_>> = operands
                .iter()
                .map(|&operand| self.formula(operand, loaded, terms, known))
                .collect();
            Value::apply(op, value.ty(), &operands?)
        } else if value.ty() == Type::BOOL {
            !self.term(value.cast(Op::ZExt, Type::I8), terms)?.equals(0)
        } else {
            self.term(value, terms)?
        };
        known.insert(value, result);
        Some(result)
    }

    fn term(&mut self, value: Value, terms: &mut Vec<Value>) -> Option<Value> {
        let placeholder = self.placeholders.entry((terms.len(), value.ty()));
        terms.push(value);
        is_storable(value.ty()).then(|| *placeholder.or_insert_with(|| Value::variable(value.ty())))
    }
}

/// The block with each store to an array replaced by those to its slot. `cells` is `None` if another array's writes list them.
fn listing(
    block: &[Stmt],
    array: &ListedArray,
    cells: Option<Value>,
    writes: &mut std::slice::Iter<Write>,
) -> Block {
    let mut listed = Block::new();
    for stmt in block {
        let Some(place) = stmt.written().filter(|_| writes_to(stmt, array.base)) else {
            if let Some(body) = listed.push_mut(stmt.clone()).body_mut() {
                *body = listing(stmt.body(), array, cells, writes);
            }
            continue;
        };
        let write = writes.next().expect("each store has been read");
        let Position { slot, offset, .. } = write.position;
        let mut store = |address: Value, value: Value| {
            let place = Place::new(address, Memory::Host, value.ty());
            listed.push(stmt.with_kind(Kind::Store { place, value }));
        };
        if let Some(cells) = cells {
            store(cells.offset(slot * Type::I64.bytes()), offset);
        }
        for (term, &value) in array.formulas[write.formula].terms.iter().zip(&write.terms) {
            store(term.address(slot), value);
        }
        if let Some(choice) = array.choice {
            store(
                choice.address(slot),
                choice.variable.like(write.formula as i64),
            );
        }
        let word =
            Type::integer(array.old.ty().bits()).expect("a number has the width of some integer");
        listed.push(stmt.with_kind(Kind::Update {
            place,
            op: Op::UMax,
            value: Value::constant(word, 1),
            atomic: false,
        }));
    }
    listed
}
