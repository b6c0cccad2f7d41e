//! Makes the writes that a nest has [listed](gridlift_canon::Deferred), with one point for each cell.
//!
//! The slots of each cell are first linked into a chain, in whatever order the threads get there. The cell's point then takes
//! them in the source's order. So a floating-point sum has the bits of the original loop, and the last store wins.

use gridlift_canon::{Deferred, ListedArray, WriteList};
use gridlift_ir::{
    Block, Builder, Cause, Decline, Fold, Kind, Law, Memory, Op, Place, Stmt, Substitution, Target,
    Type, Value,
};

use crate::{Aliasing, Analysis, Dimension, Footprint, Kernel, Step, analyse};

/// A point searches its whole chain for each write, so a call with a longer one is left to the cores.
const MOST_WRITES: i64 = 256;
const TOO_MANY_WRITES: &str = "too many iterations write to one element";
/// The end of a chain.
const NO_SLOT: i64 = -1;
/// What a slot without a write has for its cell.
const NO_CELL: i64 = i64::MIN;
const LINK: Type = Type::I32;

/// Schedules the listing, and adds the steps that make the writes.
pub fn analyse_deferred(deferred: &Deferred) -> Result<Analysis, Decline> {
    let mut analysis = analyse(&deferred.nest, Aliasing::Joined)?;
    for list in &deferred.lists {
        let chains = Chains::new(&mut analysis, list).ok_or_else(|| {
            Cause::Irregular.because("the cells that it writes are not one range")
        })?;
        let marked: Vec<_> = chains.arrays.iter().map(|array| array.memory).collect();
        remove_marks(&mut analysis.steps, &marked);
        if list.has_gaps {
            analysis.steps.insert(0, chains.clear_slots());
        }
        let longest = Value::variable(Type::I64);
        let fold = analysis.nest.folds.len();
        analysis.nest.folds.push(Fold {
            law: Law::Operation(Op::UMax),
            initial: vec![0.into()],
            results: vec![longest],
        });
        analysis
            .steps
            .extend([chains.clear_heads(), chains.link(), chains.write(fold)]);
        let give_up = Kind::Exit {
            target: Target::Broken(TOO_MANY_WRITES),
            values: Vec::new(),
        };
        analysis
            .nest
            .poststores
            .insert(0, Stmt::new(!longest.at_most(MOST_WRITES), give_up));
    }
    Ok(analysis)
}

/// An array of the nest's declaration.
#[derive(Clone, Copy)]
pub(crate) struct Array {
    start: Value,
    pub memory: Memory,
}

impl Array {
    fn element(self, index: Value, ty: Type) -> Place {
        Place::new(self.start.offset(index * ty.bytes()), self.memory, ty)
    }
}

/// The arrays through which one list's writes find their cells.
struct Chains<'a> {
    list: &'a WriteList,
    /// The cells that may be written: the distance of the first from its array's pointer, and their number.
    first_offset: Value,
    cell_count: Value,
    cells: Array,
    /// The first slot of each cell.
    heads: Array,
    /// The slot after each.
    links: Array,
    /// The listed arrays, from the first of those cells on.
    arrays: Vec<Array>,
    /// Those of all terms.
    terms: Vec<Array>,
}

impl<'a> Chains<'a> {
    /// Declares the arrays.
    fn new(analysis: &mut Analysis, list: &'a WriteList) -> Option<Self> {
        let written = |base: Value| {
            let is_it = |footprint: &&Footprint| footprint.writes && footprint.start.base() == base;
            let mut footprints = analysis.footprints.iter().filter(is_it);
            footprints
                .next()
                .filter(|first| first.row_offset.is_none() && footprints.next().is_none())
        };
        let (start, bytes) = written(list.arrays[0].base)?.hull();
        let first_offset = start.base_and_offset().1;
        let cell_count = bytes / list.cell_bytes;
        let mut arrays = Vec::new();
        for array in &list.arrays {
            arrays.push(Array {
                start: array.base.offset(first_offset),
                memory: Memory::Array(written(array.base)?.array),
            });
        }
        let all_terms = list.arrays.iter().flat_map(ListedArray::terms);
        let terms = all_terms
            .map(|term| whole_scratch(analysis, term.values))
            .collect();
        let mut add_links = |name: &str, count: Value| {
            let start = Value::variable(Type::PTR).named(name);
            analysis.nest.scratch.push((start, count * LINK.bytes()));
            whole_scratch(analysis, start)
        };
        Some(Self {
            list,
            first_offset,
            cell_count,
            heads: add_links("heads", cell_count),
            links: add_links("links", list.slots),
            cells: whole_scratch(analysis, list.cells),
            arrays,
            terms,
        })
    }

    fn clear_slots(&self) -> Step {
        fill(self.cells, self.list.slots, NO_CELL.into())
    }

    fn clear_heads(&self) -> Step {
        fill(self.heads, self.cell_count, Value::constant(LINK, NO_SLOT))
    }

    /// Puts each slot at the head of its cell's chain.
    fn link(&self) -> Step {
        for_each(self.list.slots, |b, slot| {
            let offset = b.load_from(self.cells.element(slot, Type::I64), Type::I64);
            let is_used = !Value::from(self.list.has_gaps) | !offset.equals(NO_CELL);
            let cell = (offset - self.first_offset) / self.list.cell_bytes;
            let earlier = Value::variable(LINK);
            guarded(b, is_used, |b| {
                b.push(Kind::Exchange {
                    result: earlier,
                    place: self.heads.element(cell, LINK),
                    value: slot.resized(LINK),
                });
                b.push(Kind::Store {
                    place: self.links.element(slot, LINK),
                    value: earlier,
                });
            });
        })
    }

    /// Takes each cell through its writes. `fold` gets the length of each chain.
    fn write(&self, fold: usize) -> Step {
        for_each(self.cell_count, |b, cell| {
            let head = b.load_from(self.heads.element(cell, LINK), LINK);
            let is_written = !head.equals(NO_SLOT);
            let length = guarded(b, is_written, |b| self.length(b, head));
            b.push(Kind::Accumulate {
                fold,
                operands: vec![length],
            });
            guarded(b, is_written & length.at_most(MOST_WRITES), |b| {
                let types = self.list.arrays.iter().map(|array| array.old.ty());
                let places: Vec<_> = types
                    .zip(&self.arrays)
                    .map(|(ty, array)| (array.element(cell, ty), ty))
                    .collect();
                let mut start = vec![Value::constant(LINK, NO_SLOT)];
                start.extend(places.iter().map(|&(place, ty)| b.load_from(place, ty)));
                let end = b.fold(length, &start, |b, _, state| {
                    let slot = self.slot_after(b, state[0], head, length);
                    let olds = self.list.arrays.iter().zip(&state[1..]);
                    let news = olds.map(|(array, &old)| {
                        self.written_value(b, array, old, slot.resized(Type::I64))
                    });
                    [slot].into_iter().chain(news).collect()
                });
                for (&(place, _), &value) in places.iter().zip(&end[1..]) {
                    b.push(Kind::Store { place, value });
                }
            });
        })
    }

    fn next(&self, b: &mut Builder, slot: Value) -> Value {
        b.load_from(self.links.element(slot.resized(Type::I64), LINK), LINK)
    }

    /// That of a chain which is not empty, or one more than the most.
    fn length(&self, b: &mut Builder, head: Value) -> Value {
        let end = b.fold(MOST_WRITES + 1, &[head, 0.into()], |b, _, state| {
            vec![self.next(b, state[0]), state[1] + 1]
        });
        b.last_loop().repeat = !b.last_loop().carried[0].next.equals(NO_SLOT);
        end[1]
    }

    /// The least slot of a chain that lies after `last`.
    fn slot_after(&self, b: &mut Builder, last: Value, head: Value, length: Value) -> Value {
        let beyond = Value::constant(LINK, i32::MAX.into());
        let end = b.fold(length, &[head, beyond], |b, _, state| {
            let slot = state[0];
            let least = state[1];
            vec![
                self.next(b, slot),
                last.less(slot).select(least.min(slot), least),
            ]
        });
        end[1]
    }

    /// What the write in a slot makes of a cell's value.
    fn written_value(
        &self,
        b: &mut Builder,
        array: &ListedArray,
        old: Value,
        slot: Value,
    ) -> Value {
        let load = |b: &mut Builder, values: Value, ty: Type| {
            let found = self.terms.iter().find(|array| array.start == values);
            b.load_from(found.expect("each term has an array").element(slot, ty), ty)
        };
        let choice = array
            .choice
            .map(|choice| load(b, choice.values, choice.variable.ty()));
        let mut new = old;
        for (position, formula) in (0..).zip(&array.formulas) {
            let is_chosen = choice.map_or(true.into(), |choice| choice.equals(position));
            let mut given = Substitution::of([(array.old, old)]);
            guarded(b, is_chosen, |b| {
                for term in &formula.terms {
                    given.insert(term.variable, load(b, term.values, term.variable.ty()));
                }
            });
            new = is_chosen.select(given.value(formula.new), new);
        }
        new
    }
}

/// Declares that a scratch array is read and written anywhere.
pub(crate) fn whole_scratch(analysis: &mut Analysis, start: Value) -> Array {
    let is_own = |footprint: &Footprint| footprint.start.base() == start;
    let known = analysis
        .footprints
        .iter()
        .find(|footprint| is_own(footprint));
    let array = known.map(|footprint| footprint.array).unwrap_or_else(|| {
        analysis.names.push("a temporary".into());
        analysis.names.len() as u32 - 1
    });
    let mut scratch = analysis.nest.scratch.iter();
    let &(_, bytes) = scratch
        .find(|&&(own, _)| own == start)
        .expect("it is scratch");
    analysis.footprints.retain(|footprint| !is_own(footprint));
    analysis
        .footprints
        .extend([false, true].map(|writes| Footprint {
            array,
            writes,
            is_exact: false,
            start,
            run: bytes,
            dimensions: Vec::new(),
            row_offset: None,
        }));
    Array {
        start,
        memory: Memory::Array(array),
    }
}

/// Removes all accesses to some arrays, with the steps that did nothing else.
fn remove_marks(steps: &mut Vec<Step>, marked: &[Memory]) {
    fn from_block(block: &mut Block, marked: &[Memory]) {
        block.retain(|stmt| {
            stmt.access()
                .is_none_or(|(place, _)| !marked.contains(&place.memory))
        });
        for body in block.iter_mut().filter_map(Stmt::body_mut) {
            from_block(body, marked);
        }
    }
    steps.retain_mut(|step| match step {
        Step::Serial(body)
        | Step::Parallel(Kernel { body, .. })
        | Step::Wavefront(Kernel { body, .. }) => {
            from_block(body, marked);
            gridlift_ir::remove_dead(body, &[]);
            !body.is_empty()
        }
        Step::Repeat(_, inner) => {
            remove_marks(inner, marked);
            !inner.is_empty()
        }
    });
}

fn for_each(count: Value, write: impl FnOnce(&mut Builder, Value)) -> Step {
    let index = Value::variable(Type::I64);
    Step::Parallel(Kernel {
        dimensions: vec![Dimension { index, count }],
        body: Builder::build(|b| write(b, index)),
    })
}

fn fill(array: Array, count: Value, value: Value) -> Step {
    for_each(count, |b, index| {
        let place = array.element(index, value.ty());
        b.push(Kind::Store { place, value });
    })
}

/// Gives a guard to each statement that `write` builds, since the steps of a schedule hold no groups.
fn guarded<T>(b: &mut Builder, guard: Value, write: impl FnOnce(&mut Builder) -> T) -> T {
    let mut inner = Builder::default();
    let written = write(&mut inner);
    b.extend(inner.finish().into_iter().map(|stmt| Stmt {
        guard: guard & stmt.guard,
        ..stmt
    }));
    written
}
