//! The running states of a nest's folds, in one thread.

use std::collections::BTreeSet;

use gridlift_ir::{
    Block, Builder, Cell, Fold, Kind, Memory, Stmt, Type, Value, any_stmt, logic, walk,
};
use gridlift_poly::{Dimension, Kernel};

pub struct States<'a> {
    pub folds: &'a [Fold],
    cells: Vec<Vec<Cell>>,
    lanes: u16,
}

/// The folds that a block contributes to, and the numbers of lanes that it does so with.
pub fn used_in(block: &[Stmt]) -> (BTreeSet<usize>, BTreeSet<u16>) {
    let mut found = Vec::new();
    walk(block, &mut |stmt| {
        if let Kind::Accumulate { fold, operands } = &stmt.kind {
            found.push((*fold, operands[0].ty().lanes));
        }
    });
    found.into_iter().unzip()
}

/// Whether the order of a block's contributions matters.
pub fn is_ordered(block: &[Stmt], folds: &[Fold]) -> bool {
    used_in(block)
        .0
        .iter()
        .any(|&fold| !folds[fold].law.commutes())
}

/// An ordered kernel with its loops as further dimensions, as far as they only read and contribute.
pub fn flattened(kernel: &Kernel) -> Kernel {
    let mut dimensions = kernel.dimensions.clone();
    let mut body = &kernel.body;
    // What a row loads before its loop, each of its points loads again.
    let mut repeated = Block::new();
    while let [loads @ .., stmt] = &body[..]
        && loads
            .iter()
            .all(|load| matches!(load.kind, Kind::Load { .. }))
        && let Some(inner) = stmt.as_loop().filter(|inner| {
            inner.carried.is_empty() && !any_stmt(&inner.body, |stmt| stmt.written().is_some())
        })
        && let Some(count) = inner
            .trips()
            .map(|trips| stmt.guard.select(trips.max(0), 0))
        && dimensions.iter().all(|outer| !count.uses(outer.index))
        && repeated
            .iter()
            .chain(loads)
            .flat_map(Stmt::definitions)
            .all(|loaded| !count.uses(loaded))
    {
        repeated.extend_from_slice(loads);
        dimensions.push(Dimension {
            index: inner.counter,
            count,
        });
        body = &inner.body;
    }
    Kernel {
        dimensions,
        body: [&repeated[..], body].concat(),
    }
}

impl<'a> States<'a> {
    /// States with no contribution, one in each lane.
    pub fn new(b: &mut Builder, folds: &'a [Fold], lanes: u16) -> Self {
        let cells = folds.iter().map(|fold| {
            fold.empty_state()
                .into_iter()
                .map(|value| b.cell(value.splat(lanes)))
                .collect()
        });
        Self {
            folds,
            cells: cells.collect(),
            lanes,
        }
    }

    pub fn get(&self, b: &mut Builder, fold: usize) -> Vec<Value> {
        self.cells[fold].iter().map(|&cell| b.get(cell)).collect()
    }

    /// Adds the state of a later stretch, in the lanes of `mask`.
    pub fn append(&self, b: &mut Builder, fold: usize, later: &[Value], mask: Value) {
        let earlier = self.get(b, fold);
        let both = self.folds[fold].combine(&earlier, later);
        (0..both.len()).for_each(|part| {
            b.set(
                self.cells[fold][part],
                mask.select(both[part], earlier[part]),
            )
        });
    }

    /// Has contributions go to these states: those with as many lanes, and to scalar states all whose order matters.
    pub fn collect(&self, block: &mut Block) {
        let mut rest = std::mem::take(block).into_iter().peekable();
        while let Some(mut stmt) = rest.next() {
            stmt.body_mut()
                .into_iter()
                .for_each(|body| self.collect(body));
            let Some(first) = Contribution::of(&stmt) else {
                block.push(stmt);
                continue;
            };
            let fold = first.fold;
            let lanes = first.operands[0].ty().lanes;
            let commutes = self.folds[fold].law.commutes();
            let guard = if lanes > 1 { true.into() } else { stmt.guard };
            let mut b = Builder::default();
            if lanes == self.lanes && (commutes || lanes == 1) {
                let mask = if lanes > 1 { first.mask } else { true.into() };
                self.append(
                    &mut b,
                    fold,
                    &self.folds[fold].state_of(&first.operands),
                    mask,
                );
            } else if self.lanes == 1 && !commutes {
                let mut in_a_row = vec![first];
                let continues = |next: &Contribution| next.fold == fold && next.mask == stmt.guard;
                while let Some(next) = rest.peek().and_then(Contribution::of).filter(continues) {
                    in_a_row.push(next);
                    rest.next();
                }
                self.append_lanes(&mut b, &in_a_row);
            } else {
                block.push(stmt);
                continue;
            }
            block.push(Stmt::new(guard, Kind::Group(b.finish())));
        }
    }

    /// Adds each lane's contributions in turn. As a rule none would change the state alone, and then all together do not.
    fn append_lanes(&self, b: &mut Builder, in_a_row: &[Contribution]) {
        let Contribution { fold, mask, .. } = in_a_row[0];
        let law = &self.folds[fold];
        let before: Vec<_> = self
            .get(b, fold)
            .into_iter()
            .map(|part| part.splat(mask.ty().lanes))
            .collect();
        let bits = |value: Value| {
            value.cast(
                gridlift_ir::Op::Bitcast,
                Type::integer(value.ty().bits()).unwrap_or(Type::I64),
            )
        };
        let may_change = |own: &Contribution| {
            if let Some(wins) = law.is_strictly_beaten(&before, &own.operands) {
                return (mask & wins).any() | !before[law.results.len()].lane(0);
            }
            let after = law.combine(&before, &law.state_of(&own.operands));
            let differs = |(&before, after): (&Value, Value)| {
                (mask & !bits(before).equals(bits(after))).any()
            };
            logic::any(before.iter().zip(after).map(differs))
        };
        let changes = in_a_row.iter().map(may_change);
        let operands: Vec<_> = in_a_row
            .iter()
            .flat_map(|own| own.operands.clone())
            .collect();
        let append_each = |b: &mut Builder| {
            super::spill::for_each_lane(b, mask, &operands, |b, _, of_lane| {
                for own in of_lane.chunks(law.results.len()) {
                    self.append(b, fold, &law.state_of(own), true.into());
                }
            });
        };
        b.when(mask.any(), |b| b.when(logic::any(changes), append_each));
    }
}

struct Contribution {
    fold: usize,
    operands: Vec<Value>,
    mask: Value,
}

impl Contribution {
    fn of(stmt: &Stmt) -> Option<Self> {
        let Kind::Accumulate { fold, operands } = &stmt.kind else {
            return None;
        };
        Some(Self {
            fold: *fold,
            operands: operands.clone(),
            mask: stmt.guard,
        })
    }
}

/// A table with a row for each piece of a kernel, which holds the piece's states as 64-bit words.
pub struct Partials<'a> {
    folds: &'a [Fold],
    pub used: BTreeSet<usize>,
}

impl<'a> Partials<'a> {
    pub fn of(folds: &'a [Fold], body: &[Stmt]) -> Self {
        Self {
            folds,
            used: used_in(body).0,
        }
    }

    fn bytes_before(&self, end: usize) -> i64 {
        self.used
            .range(..end)
            .map(|&fold| 8 * self.folds[fold].empty_state().len() as i64)
            .sum()
    }

    pub fn row_bytes(&self) -> i64 {
        self.bytes_before(usize::MAX)
    }

    pub fn store(
        &self,
        b: &mut Builder,
        (memory, table): (Memory, Value),
        piece: Value,
        fold: usize,
        state: &[Value],
    ) {
        let start = table.offset(piece * self.row_bytes() + self.bytes_before(fold));
        (0..)
            .zip(state)
            .for_each(|(part, value)| b.store(memory, start.offset(8 * part), value.to_word()));
    }

    /// Appends the first rows to the host's states, in order.
    pub fn append_to(&self, b: &mut Builder, states: &States, table: Value, pieces: Value) {
        b.repeat(pieces, |b, piece| {
            for &fold in &self.used {
                let start = table.offset(piece * self.row_bytes() + self.bytes_before(fold));
                let load = |(part, like): (i64, Value)| {
                    b.load(Memory::Host, start.offset(8 * part), Type::I64)
                        .word_as(like.ty())
                };
                let state: Vec<_> = (0..)
                    .zip(self.folds[fold].empty_state())
                    .map(load)
                    .collect();
                states.append(b, fold, &state, true.into());
            }
        });
    }
}
