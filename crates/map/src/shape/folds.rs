//! The running states of a nest's folds, in one thread.

use std::collections::BTreeSet;

use gridlift_ir::{Block, Builder, Cell, Fold, Kind, Memory, Stmt, Type, Value, walk, walk_mut};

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

impl<'a> States<'a> {
    /// States with no contribution, one in each lane.
    pub fn new(b: &mut Builder, folds: &'a [Fold], lanes: u16) -> Self {
        let cells =
            folds.iter().map(|fold| fold.empty_state().into_iter().map(|value| b.cell(value.splat(lanes))).collect());
        Self { folds, cells: cells.collect(), lanes }
    }

    pub fn get(&self, b: &mut Builder, fold: usize) -> Vec<Value> {
        self.cells[fold].iter().map(|&cell| b.get(cell)).collect()
    }

    /// Adds the state of a later stretch, in the lanes of `mask`.
    pub fn append(&self, b: &mut Builder, fold: usize, later: &[Value], mask: Value) {
        let earlier = self.get(b, fold);
        let both = self.folds[fold].combine(&earlier, later);
        (0..both.len()).for_each(|part| b.set(self.cells[fold][part], mask.select(both[part], earlier[part])));
    }

    /// Has the contributions that have as many lanes as these states go to them.
    pub fn collect(&self, block: &mut Block) {
        walk_mut(block, &mut |stmt| {
            let Kind::Accumulate { fold, operands } = &stmt.kind else { return };
            if operands[0].ty().lanes == self.lanes {
                let (mask, guard) = if self.lanes > 1 { (stmt.guard, true.into()) } else { (true.into(), stmt.guard) };
                let update = Builder::build(|b| self.append(b, *fold, &self.folds[*fold].state_of(operands), mask));
                *stmt = Stmt::new(guard, Kind::Group(update));
            }
        });
    }
}

/// A table with a row for each piece of a kernel, which holds the piece's states as 64-bit words.
pub struct Partials<'a> {
    folds: &'a [Fold],
    pub used: BTreeSet<usize>,
}

impl<'a> Partials<'a> {
    pub fn of(folds: &'a [Fold], body: &[Stmt]) -> Self {
        Self { folds, used: used_in(body).0 }
    }

    fn bytes_before(&self, end: usize) -> i64 {
        self.used.range(..end).map(|&fold| 8 * self.folds[fold].empty_state().len() as i64).sum()
    }

    pub fn row_bytes(&self) -> i64 {
        self.bytes_before(usize::MAX)
    }

    pub fn store(&self, b: &mut Builder, (memory, table): (Memory, Value), piece: Value, fold: usize, state: &[Value]) {
        let start = table.offset(piece * self.row_bytes() + self.bytes_before(fold));
        (0..).zip(state).for_each(|(part, value)| b.store(memory, start.offset(8 * part), value.to_word()));
    }

    /// Appends the first rows to the host's states, in order.
    pub fn append_to(&self, b: &mut Builder, states: &States, table: Value, pieces: Value) {
        b.repeat(pieces, |b, piece| {
            for &fold in &self.used {
                let start = table.offset(piece * self.row_bytes() + self.bytes_before(fold));
                let load = |(part, like): (i64, Value)| {
                    b.load(Memory::Host, start.offset(8 * part), Type::I64).word_as(like.ty())
                };
                let state: Vec<_> = (0..).zip(self.folds[fold].empty_state()).map(load).collect();
                states.append(b, fold, &state, true.into());
            }
        });
    }
}
