//! All use of a tile's local memory: where an element lies, which thread fetches which, and the barriers around that.

use gridlift_ir::{
    Block, Builder, Kind, Place, Polynomial, Stmt, Substitution, Type, Value, remove_dead, walk_mut,
};

use super::Worker;
use crate::schedule::{Buffer, StagedLoad, Staging};

/// The loads that a thread has under way together, where it fetches too many for its registers.
const BATCH: i64 = 8;

/// A row and a column of a buffer.
pub type Cell = [Value; 2];

/// A value that a thread has loaded for its group.
#[derive(Clone, Copy)]
pub struct Fetched {
    pub buffer: Buffer,
    pub cell: Cell,
    pub value: Value,
}

/// Whether threads may still be reading what a buffer held before.
#[derive(Clone, Copy, PartialEq)]
pub enum Before {
    Unused,
    InUse,
}

impl Worker<'_> {
    /// The same thread, for which the local memory starts further on.
    pub fn shifted(&self, bytes: Value) -> Self {
        let local = self.local.offset(bytes);
        Self { local, ..*self }
    }

    pub fn place(&self, buffer: Buffer, cell: Cell) -> Place {
        let address = tidied(self.local.offset(buffer.offset(cell)));
        Place::new(address, self.memory, buffer.ty)
    }

    pub fn load(&self, b: &mut Builder, buffer: Buffer, cell: Cell) -> Value {
        b.load_from(self.place(buffer, cell), buffer.ty)
    }

    pub fn store(&self, b: &mut Builder, buffer: Buffer, cell: Cell, value: Value) {
        let place = self.place(buffer, cell);
        b.push(Kind::Store { place, value });
    }

    /// Where each of this thread's runs of `width` elements starts, when the group shares out a rectangle that it divides
    /// evenly. Neighbouring threads take neighbouring runs of a row.
    pub fn shares(&self, [rows, columns]: [i64; 2], width: i64) -> Vec<Cell> {
        let runs = columns / width;
        if runs > self.group_size {
            let firsts = (0..runs).step_by(self.group_size as usize);
            let in_row = |row: i64| {
                let share = move |first: i64| [row.into(), (self.thread + first) * width];
                firsts.clone().map(share)
            };
            return (0..rows).flat_map(in_row).collect();
        }
        let rows_at_once = self.group_size / runs;
        let [run, row] = match rows_at_once {
            1 => [self.thread, 0.into()],
            _ => [self.thread % runs, self.thread / runs],
        };
        let share = |round: i64| [row + round * rows_at_once, run * width];
        (0..rows / rows_at_once).map(share).collect()
    }

    /// Stores what the thread has fetched. After this every thread sees what any has.
    pub fn publish(&self, b: &mut Builder, fetched: &[Fetched], before: Before) {
        if before == Before::InUse {
            b.push(Kind::Barrier);
        }
        for own in fetched {
            self.store(b, own.buffer, own.cell, own.value);
        }
        b.push(Kind::Barrier);
    }

    /// Has the group fill a rectangle of any size. `fetch` gets a cell that is counted from the rectangle's first. A
    /// barrier must follow.
    pub fn fill(
        &self,
        b: &mut Builder,
        [rows, columns]: [i64; 2],
        fetch: impl Fn(&mut Builder, Cell) -> Fetched,
    ) {
        let cells = rows * columns;
        let batch = BATCH.min((cells + self.group_size - 1) / self.group_size);
        let rounds = Value::from(cells).div_ceil(batch * self.group_size);
        let all_rounds = b.repeat(rounds, |b, round| {
            let mut stores = Builder::default();
            for which in 0..batch {
                let number = (round * batch + which) * self.group_size + self.thread;
                let exists = number.less(cells);
                let own = b.when(exists, |b| fetch(b, [number / columns, number % columns]));
                stores.when(exists, |b| self.store(b, own.buffer, own.cell, own.value));
            }
            b.extend(stores.finish());
        });
        all_rounds.unroll = Some(1);
    }
}

/// The loads of a [`Staging`], for one tile or for one stretch of it.
pub struct Stage<'a> {
    pub staging: &'a Staging,
    /// The first row and column that the buffers hold, how many they hold, and how many there are in all.
    pub first: Cell,
    pub sides: [i64; 2],
    pub counts: Cell,
}

impl Stage<'_> {
    /// Makes the staged loads of `block`. `known` gives its other variables.
    pub fn fill(
        &self,
        b: &mut Builder,
        worker: &Worker,
        block: &[Stmt],
        known: &Substitution,
        before: Before,
    ) {
        let Staging {
            loads,
            common_loads,
            ..
        } = self.staging;
        let mut fetched = Vec::new();
        for cell in worker.shares(self.sides, 1) {
            fetched.extend(self.fetch(b, block, known, loads, cell));
        }
        if !common_loads.is_empty() {
            let cell = [0.into(), worker.thread];
            let has_column = worker.thread.less(self.sides[1]);
            let common = b.when(has_column, |b| {
                self.fetch(b, block, known, common_loads, cell)
            });
            if before == Before::InUse {
                b.push(Kind::Barrier);
            }
            b.when(has_column, |b| {
                for own in common {
                    worker.store(b, own.buffer, own.cell, own.value);
                }
            });
            return worker.publish(b, &fetched, Before::Unused);
        }
        worker.publish(b, &fetched, before);
    }

    /// Makes some of the staged loads for one cell.
    fn fetch(
        &self,
        b: &mut Builder,
        block: &[Stmt],
        known: &Substitution,
        staged: &[StagedLoad],
        cell: Cell,
    ) -> Vec<Fetched> {
        let results: Vec<_> = staged.iter().map(|load| load.result).collect();
        let mut loads: Block = block.to_vec();
        loads.retain(|stmt| matches!(stmt.kind, Kind::Load { .. }));
        remove_dead(&mut loads, &results);
        let [row, column] = [0, 1].map(|side| self.first[side] + cell[side]);
        let mut here = known.clone();
        here.insert(self.staging.columns.index, column);
        let mut exists = column.less(self.counts[1]);
        if let Some(rows) = self.staging.rows {
            here.insert(rows.index, row);
            exists = exists & row.less(self.counts[0]);
        }
        b.extend(here.copy(&loads).into_iter().map(|load| Stmt {
            guard: exists & load.guard,
            ..load
        }));
        let fetched = |load: &StagedLoad| Fetched {
            buffer: load.buffer,
            cell,
            value: here.value(load.result),
        };
        staged.iter().map(fetched).collect()
    }

    /// Has the staged loads of a block read the buffers.
    pub fn redirect(&self, worker: &Worker, block: &mut [Stmt]) {
        let Staging {
            rows,
            columns,
            loads,
            common_loads,
        } = self.staging;
        let row = rows.map_or(0.into(), |rows| rows.index - self.first[0]);
        let column = columns.index - self.first[1];
        let in_own_row = loads.iter().map(|load| (load, row));
        let all = in_own_row.chain(common_loads.iter().map(|load| (load, 0.into())));
        for stmt in block {
            let defined = stmt.definitions();
            if let Some((load, row)) = all.clone().find(|(load, _)| defined == [load.result]) {
                let place = worker.place(load.buffer, [row, column]);
                let result = load.result;
                *stmt = Stmt::new(true.into(), Kind::Load { result, place });
            }
        }
    }
}

/// Once a redirected block has its indices, the tile's origin cancels from the addresses.
pub fn tidy_addresses(block: &mut Block, worker: &Worker) {
    walk_mut(block, &mut |stmt| {
        if let Some(place) = stmt
            .place_mut()
            .filter(|place| place.memory == worker.memory)
        {
            place.address = tidied(place.address);
        }
    });
}

/// The constant comes last, where an instruction can hold it.
fn tidied(address: Value) -> Value {
    let (base, offset) = address.base_and_offset();
    base.offset(Polynomial::of(offset).to_value(Type::I64))
}
