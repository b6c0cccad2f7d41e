//! The steps of any contraction, one operation at a time. While a group works on one stretch, the terms of the next are
//! already on their way into registers.

use gridlift_ir::{Builder, Kind, Type, Value};

use super::{THREADS, Tile, Tiling};
use crate::shape::contraction::{COLUMNS, Contraction, ROWS};
use crate::shape::strides::{Along, Stride};

/// One load from shared memory fetches up to this much, so a thread's rows and columns come in runs of this size.
const RUN_BYTES: i64 = 16;

pub fn shared_bytes(contraction: &Contraction, tiling: Tiling) -> i64 {
    tiling.start(contraction, COLUMNS, contraction.sides[COLUMNS].terms.len())
}

pub fn write(b: &mut Builder, tile: &Tile) {
    let owned = [ROWS, COLUMNS].map(|side| tile.tiling.owned(side, tile.thread.id));
    tile.write(b, owned, |b, trips, initial| tile.accumulate(b, trips, initial));
}

impl Tiling {
    /// The elements from one step's terms to the next's. The padding spreads a row's steps over the banks.
    fn pitch(self, side: usize) -> i64 {
        self.side(side) + RUN_BYTES / self.bytes
    }

    /// Where a term's panel starts in shared memory.
    fn start(self, contraction: &Contraction, side: usize, which: usize) -> i64 {
        let panel = |side: usize| self.pitch(side) * self.stretch * self.bytes;
        (0..side).map(|earlier| panel(earlier) * contraction.sides[earlier].terms.len() as i64).sum::<i64>()
            + panel(side) * which as i64
    }

    /// A thread's rows or columns within the tile.
    fn owned(self, side: usize, id: Value) -> Vec<Value> {
        let (run, place) =
            ((RUN_BYTES / self.bytes).min(self.each[side]), if side == ROWS { id / THREADS } else { id % THREADS });
        (0..self.each[side]).map(|which| place * run + (which / run * run * THREADS + which % run)).collect()
    }
}

impl Tile<'_> {
    /// The side, the row or column, and the step of each set of terms that this thread fetches for a stretch.
    fn shares(&self) -> Vec<(usize, Value, Value)> {
        let of_side = |side: usize| {
            let (own, length, stretch) = (&self.contraction.sides[side], self.tiling.side(side), self.tiling.stretch);
            let steps = Along::new(&own.loads, self.contraction.accumulation.inner.counter);
            let is_along_steps = own.loads.iter().any(|load| steps.stride(load) == Stride::Unit);
            let (id, group) = (self.thread.id, THREADS * THREADS);
            (0..length * stretch / group).map(move |round| match is_along_steps {
                true => (side, id / stretch + round * (group / stretch), id % stretch),
                false => (side, id % length, id / length + round * (group / length)),
            })
        };
        of_side(ROWS).chain(of_side(COLUMNS)).collect()
    }

    /// Rows and columns past the edge repeat the last, so that they need no guard.
    fn fetch(&self, b: &mut Builder, start: Value, exists: impl Fn(Value) -> Value) -> Vec<Value> {
        let terms = |(side, offset, step): (usize, Value, Value)| {
            self.contraction.terms_at(
                b,
                side,
                ((self.first[side] + offset).lesser(self.counts[side] - 1), start + step),
                exists(start + step),
            )
        };
        self.shares().into_iter().flat_map(terms).collect()
    }

    fn stage(&self, b: &mut Builder, fetched: &[Value]) {
        let slots = self.shares().into_iter().flat_map(|(side, offset, step)| {
            let panel = move |which| {
                (self.tiling.start(self.contraction, side, which), step * self.tiling.pitch(side) + offset)
            };
            (0..self.contraction.sides[side].terms.len()).map(panel)
        });
        b.push(Kind::Barrier);
        slots.zip(fetched).for_each(|((start, index), &value)| self.thread.store(b, start, index, value));
        b.push(Kind::Barrier);
    }

    fn accumulate(&self, b: &mut Builder, trips: Value, initial: &[Value]) -> Vec<Value> {
        let (stretch, count) = (self.tiling.stretch, initial.len());
        let whole = trips / stretch;
        let first = b.when(!whole.equals(0), |b| self.fetch(b, 0.into(), |_| true.into()));
        let mut state = b.fold(whole, &[initial, &first].concat(), |b, round, state| {
            self.stage(b, &state[count..]);
            // The last round fetches its own stretch again, which saves a branch.
            let ahead = self.fetch(b, (round + 1).lesser(whole - 1) * stretch, |_| true.into());
            [self.multiply(b, stretch.into(), &state[..count], stretch), ahead].concat()
        });
        b.last_loop().unroll = Some(1);
        state.truncate(count);
        b.when(!(trips % stretch).equals(0), |b| {
            let rest = self.fetch(b, whole * stretch, |step| step.less(trips));
            self.stage(b, &rest);
        });
        self.multiply(b, trips % stretch, &state, 1)
    }

    fn multiply(&self, b: &mut Builder, steps: Value, start: &[Value], unroll: i64) -> Vec<Value> {
        let results = b.fold(steps, start, |b, step, current| {
            let [rows, columns] = [ROWS, COLUMNS].map(|side| {
                let types: Vec<Type> = self.contraction.sides[side].terms.iter().map(|term| term.0.ty()).collect();
                let mut load = |offset: Value, which: usize| {
                    self.thread.load(
                        b,
                        self.tiling.start(self.contraction, side, which),
                        step * self.tiling.pitch(side) + offset,
                        types[which],
                    )
                };
                let owned = self.tiling.owned(side, self.thread.id).into_iter();
                owned
                    .map(|offset| (0..types.len()).map(|which| load(offset, which)).collect::<Vec<_>>())
                    .collect::<Vec<_>>()
            });
            let terms = rows.iter().flat_map(|row| columns.iter().map(move |column| [&row[..], column]));
            current
                .chunks(self.contraction.carried_types().len())
                .zip(terms)
                .flat_map(|(current, terms)| self.contraction.step(current, terms))
                .collect()
        });
        b.last_loop().unroll = Some(unroll as u32);
        results
    }
}
