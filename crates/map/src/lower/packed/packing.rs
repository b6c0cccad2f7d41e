//! Copies one stretch's terms to where the register tile reads them in order.

use gridlift_ir::{Builder, Kind, Memory, Op, Type, Value};

use super::Piece;
use crate::lower::lanes::{self, all_lanes, vectorise};
use crate::shape::contraction::{COLUMNS, ROWS};
use crate::shape::lanes::Sweep;
use crate::shape::strides::{Along, Stride};

/// The most vectors that are turned in registers at once.
const MOST_TURNED: i64 = 32;

impl Piece<'_> {
    pub(super) fn pack_rows(&self, b: &mut Builder, top: Value, (start, steps): (Value, Value)) {
        let rows = b.repeat(self.tile.rows, |b, row| {
            let step = Value::variable(Type::I64);
            let position = self.first[ROWS] + top + row;
            let pack = Builder::build(|b| {
                let terms = self.contraction.terms_at(
                    b,
                    ROWS,
                    (position, start + step),
                    (top + row).less(self.size[ROWS]),
                );
                terms.into_iter().enumerate().for_each(|(which, term)| {
                    b.store(Memory::Private, self.row_term(which, row, step).0, term)
                });
            });
            lanes::write(
                b,
                &Sweep::new(&pack, step, &[]),
                self.worker.vector_bytes,
                0.into(),
                steps,
            );
        });
        rows.unroll = Some(1);
    }

    pub(super) fn pack_columns(
        &self,
        b: &mut Builder,
        strips: Value,
        (start, steps): (Value, Value),
    ) {
        let pack = |strip: Value, column: Value, step: Value, is_whole: bool| {
            Builder::build(|b| {
                let offset = strip * self.tile.columns() + column;
                let exists = offset.less(self.size[COLUMNS]) | Value::from(is_whole);
                let terms = self.contraction.terms_at(
                    b,
                    COLUMNS,
                    (self.first[COLUMNS] + offset, start + step),
                    exists,
                );
                let keep = |(which, term)| {
                    b.store(
                        Memory::Private,
                        self.column_term(which, (strip, column), step).0,
                        term,
                    )
                };
                terms.into_iter().enumerate().for_each(keep);
            })
        };
        let side = &self.contraction.sides[COLUMNS];
        let along = Along::new(&side.loads, side.dimension.index);
        if side
            .loads
            .iter()
            .any(|load| !matches!(along.stride(load), Stride::Zero | Stride::Unit))
        {
            let along_steps = Along::new(&side.loads, self.contraction.accumulation.inner.counter);
            let is_contiguous = side
                .loads
                .iter()
                .all(|load| matches!(along_steps.stride(load), Stride::Zero | Stride::Unit));
            let lanes = self.tile.lanes;
            let mut squares = Value::from(0);
            if is_contiguous && lanes * side.terms.len() as i64 <= MOST_TURNED {
                squares = steps / lanes;
                let each_vector = b.repeat(strips * self.tile.vectors, |b, vector| {
                    let place = (
                        vector / self.tile.vectors,
                        vector % self.tile.vectors * lanes,
                    );
                    b.repeat(squares, |b, square| {
                        self.pack_square(b, place, start, square * lanes)
                    })
                    .unroll = Some(1);
                });
                each_vector.unroll = Some(1);
            }
            b.repeat(strips, |b, strip| {
                let rest = b.repeat(steps - squares * lanes, |b, step| {
                    b.repeat(self.tile.columns(), |b, column| {
                        b.extend(pack(strip, column, squares * lanes + step, false))
                    })
                    .unroll = Some(1);
                });
                rest.unroll = Some(1);
            });
            return;
        }
        let vectors = |b: &mut Builder, strip: Value, step: Value, is_whole: bool| {
            for vector in 0..self.tile.vectors {
                let column = Value::variable(Type::I64);
                let lanes = all_lanes(self.tile.lanes as u16);
                b.extend(vectorise(
                    &pack(strip, column, step, is_whole),
                    column,
                    (vector * self.tile.lanes).into(),
                    lanes,
                ));
            }
        };
        let whole = self.size[COLUMNS] / self.tile.columns();
        b.repeat(steps, |b, step| {
            b.repeat(whole, |b, strip| vectors(b, strip, step, true))
                .unroll = Some(1);
            b.when(whole.less(strips), |b| vectors(b, whole, step, false));
        });
    }

    /// Packs a square of terms that lie along the steps in memory, with a turn in registers.
    fn pack_square(
        &self,
        b: &mut Builder,
        (strip, left): (Value, Value),
        start: Value,
        top: Value,
    ) {
        let lanes = self.tile.lanes;
        let step = Value::variable(Type::I64);
        let mut squares = vec![Vec::new(); self.contraction.sides[COLUMNS].terms.len()];
        for column in 0..lanes {
            // Columns past the edge repeat the last.
            let position = self.first[COLUMNS]
                + (strip * self.tile.columns() + left + column).min(self.size[COLUMNS] - 1);
            let scalar = Builder::build(|b| {
                let terms =
                    self.contraction
                        .terms_at(b, COLUMNS, (position, start + step), true.into());
                for term in terms.into_iter() {
                    b.store(Memory::Private, self.worker.local, term);
                }
            });
            // The stores only serve to get hold of the terms as vectors.
            let mut loads = vectorise(&scalar, step, top, all_lanes(lanes as u16));
            for (square, store) in squares
                .iter_mut()
                .rev()
                .zip(std::iter::from_fn(|| loads.pop()))
            {
                square.extend(if let Kind::Store { value, .. } = store.kind {
                    Some(value)
                } else {
                    None
                });
            }
            b.extend(loads);
        }
        for (which, square) in squares.into_iter().enumerate() {
            for (row, vector) in (0..).zip(turned(square)) {
                b.store(
                    Memory::Private,
                    self.column_term(which, (strip, left), top + row).0,
                    vector,
                );
            }
        }
    }
}

/// The transpose of a square of vectors.
fn turned(square: Vec<Value>) -> Vec<Value> {
    (0..square.len().ilog2()).fold(square, |square, _| {
        let (upper, lower) = square.split_at(square.len() / 2);
        upper
            .iter()
            .zip(lower)
            .flat_map(|(a, &b)| [0, 1].map(|half| a.binary(Op::Interleave(half), b)))
            .collect()
    })
}
