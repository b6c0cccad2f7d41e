//! Orders a stretch of loads and stores for a thread that has nobody to hide its waits.
//!
//! Each cell is loaded at most once and stored once, and the loads come first, so that they are under way together.

use std::collections::{BTreeMap, HashMap, HashSet};

use gridlift_ir::{
    Block, Callee, Kind, Memory, Place, Polynomial, Stmt, Substitution, Type, Value, logic,
};

/// More loads than this would not all find a register.
const MOST_EARLY_LOADS: usize = 96;

/// Tells addresses apart. Two that differ by a size of the program's, such as the length of a row, may be assumed apart.
#[derive(Default)]
pub struct Separation {
    /// The variables on which an assumption may depend.
    sizes: HashSet<Value>,
    /// The distinct parts of addresses that are not constant.
    origins: Vec<Polynomial>,
    numbers: HashMap<Polynomial, usize>,
    /// For two origins, their distance if it depends on the sizes alone.
    distances: HashMap<[usize; 2], Option<Polynomial>>,
    /// The least magnitude that is assumed of each such distance.
    least_distances: BTreeMap<Polynomial, i64>,
    conditions: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
struct Cell {
    memory: Memory,
    origin: usize,
    offset: i64,
    ty: Type,
}

impl Separation {
    pub fn assuming_of(sizes: HashSet<Value>) -> Self {
        Self {
            sizes,
            ..Self::default()
        }
    }

    /// Adds a condition to those that are assumed. Returns `false` if it does not follow from the sizes.
    pub fn assume(&mut self, condition: Value) -> bool {
        let is_known = !condition.uses_any(|variable| !self.sizes.contains(variable));
        if is_known && !condition.is_false() {
            self.conditions.push(condition);
            return true;
        }
        false
    }

    /// All that has been assumed.
    pub fn condition(&self) -> Value {
        let is_far = |(distance, &least): (&Polynomial, &i64)| {
            !distance.to_value(Type::I64).abs().less(least)
        };
        let distances = self.least_distances.iter().map(is_far);
        logic::all(distances.chain(self.conditions.iter().copied()))
    }

    fn cell(&mut self, place: Place, ty: Type) -> Cell {
        let address = Polynomial::of(place.address);
        let origin = address.filtered(|monomial| !monomial.is_empty());
        let number = *self.numbers.entry(origin.clone()).or_insert_with(|| {
            self.origins.push(origin);
            self.origins.len() - 1
        });
        Cell {
            memory: place.memory,
            origin: number,
            offset: address.coefficient(&[]),
            ty,
        }
    }

    fn may_overlap(&mut self, a: Cell, b: Cell) -> bool {
        if a.memory != b.memory {
            return false;
        }
        let gap = a.offset.wrapping_sub(b.offset);
        if a.origin == b.origin {
            return -a.ty.bytes() < gap && gap < b.ty.bytes();
        }
        let pair = [a.origin.min(b.origin), a.origin.max(b.origin)];
        let distance = self.distances.entry(pair).or_insert_with(|| {
            let distance = self.origins[pair[1]].clone() - self.origins[pair[0]].clone();
            let varies = |atom: Value| atom.uses_any(|variable| !self.sizes.contains(variable));
            let is_size = !distance.atoms().any(varies);
            is_size.then_some(distance)
        });
        let Some(distance) = distance else {
            return true;
        };
        let needed = (gap.saturating_abs()).saturating_add(a.ty.bytes().max(b.ty.bytes()));
        let least = self.least_distances.entry(distance.clone()).or_default();
        *least = needed.max(*least);
        false
    }
}

/// What a cell holds wherever a guard does.
struct Known {
    cell: Cell,
    guard: Value,
    value: Value,
}

/// A store that has been made in the present stretch.
struct Stored {
    cell: Cell,
    position: usize,
    /// Whether a load from memory may have seen its value.
    is_observed: bool,
}

/// Statements between which nothing else can touch memory.
#[derive(Default)]
struct Stretch {
    early: Block,
    /// A store that a later one makes needless is `None`.
    rest: Vec<Option<Stmt>>,
    defined_in_rest: HashSet<Value>,
    known: Vec<Known>,
    stored: Vec<Stored>,
}

/// A block, and what stands for each variable whose load it has lost.
pub struct Reordered {
    pub block: Block,
    pub replaced: Substitution,
}

/// Reorders the statements of a block, but not those inside its loops and groups.
pub fn with_loads_first(block: &[Stmt], separation: &mut Separation) -> Reordered {
    let mut done = Block::new();
    let mut replaced = Substitution::default();
    let mut stretch = Stretch::default();
    for original in block {
        let mut stmt = original.clone();
        replaced.apply(std::slice::from_mut(&mut stmt));
        match stmt.kind {
            Kind::Load { result, place } => {
                let cell = separation.cell(place, result.ty());
                match stretch.value_of(cell, stmt.guard) {
                    Some(value) => replaced.insert(result, value),
                    None => stretch.load(stmt, cell, result, separation),
                }
            }
            Kind::Store { place, value } => {
                let cell = separation.cell(place, value.ty());
                stretch.store(stmt, cell, value, separation);
            }
            Kind::Accumulate { .. }
            | Kind::Call {
                callee: Callee::Maths(_),
                ..
            } => stretch.keep_in_place(stmt),
            _ => {
                done.extend(std::mem::take(&mut stretch).finish());
                done.push(stmt);
            }
        }
    }
    done.extend(stretch.finish());
    Reordered {
        block: done,
        replaced,
    }
}

/// Whether a statement under the first guard plainly runs wherever one under the second does.
fn covers(wider: Value, narrower: Value) -> bool {
    wider.is_true() || wider == narrower
}

impl Stretch {
    fn value_of(&self, cell: Cell, guard: Value) -> Option<Value> {
        let mut known = self.known.iter();
        let found = known.find(|known| known.cell == cell && covers(known.guard, guard))?;
        Some(found.value)
    }

    fn load(&mut self, stmt: Stmt, cell: Cell, value: Value, separation: &mut Separation) {
        let guard = stmt.guard;
        self.known.push(Known { cell, guard, value });
        let mut follows_store = false;
        for stored in &mut self.stored {
            if separation.may_overlap(stored.cell, cell) {
                stored.is_observed = true;
                follows_store = true;
            }
        }
        let is_late = |operand: &Value| operand.uses_any(|own| self.defined_in_rest.contains(own));
        if follows_store
            || stmt.operands().iter().any(is_late)
            || self.early.len() >= MOST_EARLY_LOADS
        {
            self.keep_in_place(stmt);
        } else {
            self.early.push(stmt);
        }
    }

    fn store(&mut self, stmt: Stmt, cell: Cell, value: Value, separation: &mut Separation) {
        let guard = stmt.guard;
        (self.known).retain(|known| !separation.may_overlap(known.cell, cell));
        self.known.push(Known { cell, guard, value });
        self.stored.retain(|earlier| {
            let statement = &mut self.rest[earlier.position];
            let is_needless = |own: &mut Stmt| {
                earlier.cell == cell && !earlier.is_observed && covers(guard, own.guard)
            };
            statement.take_if(is_needless).is_none()
        });
        self.stored.push(Stored {
            cell,
            position: self.rest.len(),
            is_observed: false,
        });
        self.keep_in_place(stmt);
    }

    fn keep_in_place(&mut self, stmt: Stmt) {
        self.defined_in_rest.extend(stmt.definitions());
        self.rest.push(Some(stmt));
    }

    fn finish(self) -> impl Iterator<Item = Stmt> {
        (self.early.into_iter()).chain(self.rest.into_iter().flatten())
    }
}
