//! Contractions through shared memory, with a tile of accumulators in each thread's registers.
//!
//! A group takes a tile of the plane through the loop in short stretches. While it works on one stretch, the terms of
//! the next are already on their way into registers. Every point still takes its steps in the source's order.

use gridlift_ir::{Builder, Kind, Substitution, Type, Value, logic};
use gridlift_poly::Kernel;

use super::{Layout, Thread};
use crate::host::arguments::Arguments;
use crate::shape::contraction::{COLUMNS, Contraction, ROWS};
use crate::shape::strides::{Along, Stride};
use crate::shape::{at, size};

/// A group is a square of threads with this side.
const THREADS: i64 = 16;
/// What a thread may spend on accumulators, and a group on the terms of one stretch.
const ACCUMULATOR_BYTES: i64 = 256;
const STAGE_BYTES: i64 = 16 << 10;
/// One load from shared memory fetches up to this much, so a thread's rows and columns come in runs of this size.
const RUN_BYTES: i64 = 16;
/// The most copies of statements around the loop.
const MOST_STATEMENTS: i64 = 600;

#[derive(Clone, Copy)]
struct Tiling {
    /// The rows and the columns that each thread has.
    each: [i64; 2],
    stretch: i64,
    bytes: i64,
}

impl Tiling {
    fn new(contraction: &Contraction) -> Option<Self> {
        let (bytes, accumulation) = (contraction.widest_bytes().max(4), &contraction.accumulation);
        let around = (2 * size(&accumulation.before) + size(&accumulation.after)) as i64;
        let sides = [[8, 8], [8, 4], [4, 4], [4, 2], [2, 2]].into_iter();
        let mut candidates = sides.flat_map(|each| [16, 8].map(|stretch| Self { each, stretch, bytes }));
        candidates.find(|tiling| {
            let (points, terms) =
                (tiling.each[0] * tiling.each[1], |side: usize| contraction.sides[side].terms.len() as i64);
            let staged =
                (terms(ROWS) * tiling.side(ROWS) + terms(COLUMNS) * tiling.side(COLUMNS)) * tiling.stretch * bytes;
            let carried = contraction.carried_types().len() as i64;
            points * carried * bytes <= ACCUMULATOR_BYTES && staged <= STAGE_BYTES && points * around <= MOST_STATEMENTS
        })
    }

    fn side(self, side: usize) -> i64 {
        self.each[side] * THREADS
    }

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

pub fn layout(kernel: &Kernel) -> Option<Layout<'_>> {
    let contraction = Contraction::of(kernel)?;
    let (tiling, counts) =
        (Tiling::new(&contraction)?, [ROWS, COLUMNS].map(|side| contraction.sides[side].dimension.count));
    let plane = [ROWS, COLUMNS].map(|side| counts[side].div_ceil(tiling.side(side)));
    let extents = contraction.batch.iter().map(|dimension| dimension.count).chain(plane).collect();
    let (mut arguments, shared_bytes) =
        (Arguments::default(), tiling.start(&contraction, COLUMNS, contraction.sides[COLUMNS].terms.len()));
    let counts = counts.map(|count| arguments.pass(count));
    let ([rows, columns], [tile_rows, tile_columns]) = (tiling.each, [ROWS, COLUMNS].map(|side| tiling.side(side)));
    let description = format!(
        "contraction, in tiles of {tile_rows}×{tile_columns} through shared memory, {rows}×{columns} in each thread's registers"
    );
    let tile = move |b: &mut Builder, thread: &Thread| {
        let (batch, plane) = thread.coordinates.split_at(contraction.batch.len());
        let first = [ROWS, COLUMNS].map(|side| plane[side] * tiling.side(side));
        let mut block = Builder::build(|b| Tile { contraction: &contraction, tiling, thread, first, counts }.write(b));
        Substitution::of(contraction.batch.iter().map(|dimension| dimension.index).zip(batch.iter().copied()))
            .apply(&mut block);
        b.extend(block);
    };
    Some(Layout { description, extents, group_size: THREADS * THREADS, shared_bytes, arguments, tile: Box::new(tile) })
}

struct Tile<'a> {
    contraction: &'a Contraction,
    tiling: Tiling,
    thread: &'a Thread<'a>,
    first: [Value; 2],
    counts: [Value; 2],
}

impl Tile<'_> {
    fn write(&self, b: &mut Builder) {
        let (contraction, accumulation) = (self.contraction, &self.contraction.accumulation);
        let [rows, columns] = [ROWS, COLUMNS].map(|side| self.tiling.owned(side, self.thread.id));
        let points: Vec<_> = rows
            .iter()
            .flat_map(|&row| columns.iter().map(move |&column| [self.first[ROWS] + row, self.first[COLUMNS] + column]))
            .collect();
        let here =
            |point: &[Value; 2]| [ROWS, COLUMNS].map(|side| (contraction.sides[side].dimension.index, point[side]));
        let exists = |point: &[Value; 2]| logic::all([ROWS, COLUMNS].map(|side| point[side].less(self.counts[side])));

        let (mut initial, first_values) =
            (Vec::new(), accumulation.inner.carried.iter().map(|carried| carried.initial));
        for point in &points {
            let mut own = Substitution::of(here(point));
            b.when(exists(point), |b| b.extend(own.copy(&accumulation.before)));
            initial.extend(first_values.clone().map(|value| own.value(value)));
        }
        let ends = [ROWS, COLUMNS].map(|side| [self.first[side], self.first[side] + (self.tiling.side(side) - 1)]);
        let results = self.accumulate(
            b,
            (contraction.runs & contraction.reaches(ends)).select(accumulation.trips.greater(0), 0),
            &initial,
        );
        let finish = |b: &mut Builder, is_full: bool| {
            for (point, results) in points.iter().zip(results.chunks(accumulation.inner.carried.len())) {
                b.when(exists(point) | Value::from(is_full), |b| {
                    b.extend(at(&accumulation.finish(|_, which| results[which]), here(point)))
                });
            }
        };
        let is_full = exists(&ends.map(|ends| ends[1]));
        b.when(is_full, |b| finish(b, true));
        b.when(!is_full, |b| finish(b, false));
    }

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
