//! The scratch table with a row for each chunk and a column for each cursor.
//!
//! An entry first counts the chunk's moves of the cursor, and is then the chunk's own copy of it. One more row holds
//! how far the whole loop moves each.

use gridlift_canon::Cursor;
use gridlift_ir::{Block, Builder, Memory, Place, Type, Value};

use super::stretch;
use crate::Footprint;
use crate::model::FAR;

const FEWEST_CHUNKS: i64 = 2;
const MOST_CHUNKS: i64 = 64;
/// One thread adds up the table, so there are only so many chunks that each entry stands for this many iterations.
const ITERATIONS_PER_ENTRY: i64 = 128;
/// Rows start this many bytes apart, so that threads share no line of the cache.
const ROW_ALIGNMENT: i64 = 128;
/// Wide cursors lie below this, so that their offsets do not wrap.
const LARGEST_POSITION: i64 = 1 << 48;

/// The cursors that a loop may use.
pub(super) struct Keys {
    /// The number of an iteration's own among them.
    pub own: Value,
    /// At least 1.
    pub count: Value,
    /// Where the source keeps the first.
    pub first: Value,
}

pub(super) struct Table {
    pub start: Value,
    pub chunks: Value,
    cursor: Cursor,
    keys: Keys,
    trips: Value,
    memory: Memory,
}

/// What the cursors that move will do.
pub(super) struct Reach {
    /// There is such a cursor. Without one, the fields up to `is_ordered` mean nothing.
    pub is_any: Value,
    /// The least and the greatest position that an iteration moves on from.
    pub lowest: Value,
    pub highest: Value,
    /// Every step from the one to the other is taken, if the cursors are in order.
    pub is_dense: Value,
    /// All those positions are in the range of the cursors' type.
    pub fits: Value,
    first_key: Value,
    last_key: Value,
    /// Each cursor's positions lie at least a step below those of the next.
    pub is_ordered: Value,
}

impl Table {
    pub fn new(cursor: Cursor, keys: Keys, trips: Value, memory: Memory) -> Self {
        let trips = trips.max(0);
        let chunks = (trips / ITERATIONS_PER_ENTRY / keys.count)
            .max(FEWEST_CHUNKS)
            .min(MOST_CHUNKS);
        Self {
            start: Value::variable(Type::PTR),
            chunks,
            cursor,
            keys,
            trips,
            memory,
        }
    }

    pub fn bytes(&self) -> Value {
        (self.chunks + 1) * self.row_bytes()
    }

    pub fn for_each_iteration(
        &self,
        b: &mut Builder,
        chunk: Value,
        write: impl FnOnce(&mut Builder, Value),
    ) {
        let length = self.trips.div_ceil(self.chunks);
        let first = chunk * length;
        b.repeat((self.trips - first).min(length).max(0), |b, offset| {
            write(b, first + offset)
        });
    }

    /// The chunk's entry for the cursor of the present iteration.
    pub fn own_cell(&self, chunk: Value) -> Place {
        Place::new(self.entry(chunk, self.keys.own), self.memory, self.ty())
    }

    pub fn clear(&self, chunk: Value) -> Block {
        Builder::build(|b| {
            b.repeat(self.keys.count, |b, key| {
                b.store(
                    self.memory,
                    self.entry(chunk, key),
                    Value::constant(self.ty(), 0),
                )
            });
        })
    }

    /// Turns the counts into cursors.
    pub fn summarise(&self, b: &mut Builder) -> Reach {
        let step = self.cursor.step;
        let nothing = [
            FAR.into(),
            (-FAR).into(),
            FAR.into(),
            (-FAR).into(),
            true.into(),
            0.into(),
        ];
        let found = b.fold(self.keys.count, &nothing, |b, key, so_far| {
            let &[lowest, highest, first_key, _, is_ordered, all_moves] = so_far else {
                unreachable!("as many as in `nothing`")
            };
            let moves = b.fold(self.chunks, &[0.into()], |b, chunk, sum| {
                vec![sum[0] + self.count(b, chunk, key)]
            })[0];
            let is_used = !moves.equals(0);
            let first = match self.cursor.variable {
                Some(variable) => variable.initial,
                None => b.when(is_used, |b| b.load_from(self.original(key), self.ty())),
            };
            let first = first.resized(Type::I64);
            b.fold(self.chunks, &[first], |b, chunk, position| {
                let count = self.count(b, chunk, key);
                b.store(
                    Memory::Host,
                    self.entry(chunk, key),
                    position[0].resized(self.ty()),
                );
                vec![position[0] + count * step]
            });
            b.store(
                Memory::Host,
                self.entry(self.chunks, key),
                (moves * step).resized(self.ty()),
            );
            let last = first + (moves - 1) * step;
            let low = first.min(last);
            let changed = [
                lowest.min(low),
                highest.max(first.max(last)),
                first_key.min(key),
                key,
                is_ordered & (highest + step.abs()).at_most(low),
                all_moves + moves,
            ];
            changed
                .into_iter()
                .zip(so_far)
                .map(|(new, &old)| is_used.select(new, old))
                .collect()
        });
        if let Some(variable) = self.cursor.variable {
            let distance = b.load(Memory::Host, self.entry(self.chunks, 0.into()), self.ty());
            b.define(variable.result, variable.initial + distance);
        }
        let [lowest, highest, first_key, last_key, is_ordered, all_moves] = found[..] else {
            unreachable!("as many as in `nothing`")
        };
        let greatest = self.ty().signed_range().1.min(LARGEST_POSITION);
        let fits = !lowest.less(-greatest) & highest.at_most(greatest);
        Reach {
            is_any: !last_key.less(0),
            lowest,
            highest,
            is_dense: (highest - lowest).equals((all_moves - 1) * step.abs()),
            fits,
            first_key,
            last_key,
            is_ordered,
        }
    }

    /// Leaves the source's cursors where its loop would.
    pub fn advance_originals(&self) -> Block {
        Builder::build(|b| {
            b.repeat(self.keys.count, |b, key| {
                let distance = b.load(Memory::Host, self.entry(self.chunks, key), self.ty());
                b.when(!distance.equals(0), |b| {
                    let place = self.original(key);
                    let value = b.load_from(place, self.ty()) + distance;
                    b.push(gridlift_ir::Kind::Store { place, value });
                });
            });
        })
    }

    /// What the loop reads and writes of the source's cursors.
    pub fn footprints(&self, reach: &Reach, array: u32) -> [Footprint; 2] {
        let run = reach.is_any.select(
            (reach.last_key - reach.first_key + 1) * self.ty().bytes(),
            0,
        );
        let written = stretch(array, self.original(reach.first_key).address, run);
        [
            Footprint {
                writes: false,
                ..written.clone()
            },
            written,
        ]
    }

    fn ty(&self) -> Type {
        self.cursor.position.ty()
    }

    fn row_bytes(&self) -> Value {
        (self.keys.count * self.ty().bytes()).div_ceil(ROW_ALIGNMENT) * ROW_ALIGNMENT
    }

    fn entry(&self, row: Value, key: Value) -> Value {
        self.start
            .offset(row * self.row_bytes() + key * self.ty().bytes())
    }

    fn count(&self, b: &mut Builder, chunk: Value, key: Value) -> Value {
        b.load(Memory::Host, self.entry(chunk, key), self.ty())
            .resized(Type::I64)
    }

    fn original(&self, key: Value) -> Place {
        Place {
            address: self.keys.first.offset(key * self.ty().bytes()),
            ..self.cursor.place
        }
    }
}
