//! Contractions with packed panels and a tile of accumulators in registers.
//!
//! A tile's carried values wait in scratch memory between stretches of the loop. For each
//! stretch it packs the columns' terms into a panel for the second-level cache. Then it packs a few rows at a time for
//! the first level, and runs them across the panel. Every point still takes its steps in the source's order.

mod packing;

use std::collections::BTreeSet;

use gridlift_ir::{Block, Builder, Callee, Fold, Memory, Substitution, Type, Value};

use super::cache::{self, LINE_BYTES, Level};
use super::lanes::{self, all_lanes, vectorise};
use super::{Code, Worker};
use crate::schedule::{LocalMemory, PackedProduct, RegisterTile, Schedule};
use crate::shape::contraction::{COLUMNS, Contraction, ROWS};
use crate::shape::lanes::Sweep;
use crate::shape::strides::{Along, Stride};
use crate::shape::{at, grid};

/// Keeps the packed rows out of each other's cache sets.
const ROW_PADDING: i64 = 16;

/// Where things lie in scratch memory.
struct Scratch {
    columns: i64,
    stretch: i64,
    /// The start of each carried value's plane, of each column term's panel, and of each row term's.
    carried: Vec<i64>,
    column_terms: Vec<i64>,
    row_terms: Vec<i64>,
    bytes: i64,
}

impl Scratch {
    fn new(product: &PackedProduct, stretch: i64) -> Self {
        let contraction = &product.contraction;
        let [rows, columns] = product.largest_tile;
        let packed_rows = product.register_tiles.iter().map(|tile| tile.rows).max();
        let mut memory = LocalMemory::default();
        let mut areas = |count: i64, elements: i64| -> Vec<i64> {
            let lines = (elements * contraction.widest_bytes() + LINE_BYTES - 1) / LINE_BYTES;
            (0..count)
                .map(|_| memory.reserve(lines * LINE_BYTES))
                .collect()
        };
        let row_elements = packed_rows.unwrap_or(1) * (stretch + ROW_PADDING);
        Self {
            columns,
            stretch,
            carried: areas(contraction.carried_types().len() as i64, rows * columns),
            column_terms: areas(contraction.terms(COLUMNS), stretch * columns),
            row_terms: areas(contraction.terms(ROWS), row_elements),
            bytes: memory.bytes,
        }
    }
}

pub fn code<'a>(schedule: Schedule, product: &'a PackedProduct, folds: &'a [Fold]) -> Code<'a> {
    let contraction = &*product.contraction;
    let stretch = schedule.fixed_tile_size(contraction.accumulation.steps());
    let scratch = Scratch::new(product, stretch);
    Code::new(scratch.bytes, move |b, worker| {
        let plane = contraction.plane();
        let is_own = |tile: &&RegisterTile| tile.vector_bytes == worker.vector_bytes;
        let tile = product.register_tiles.iter().find(is_own);
        let piece = Piece {
            contraction,
            folds,
            worker,
            scratch: &scratch,
            tile: *tile.expect("the recipe has a register tile for each size of vector"),
            first: plane.map(|side| worker.origin(&schedule, side)),
            size: plane.map(|side| worker.tile_length(&schedule, side)),
        };
        let mut block = Builder::build(|b| piece.write(b));
        Substitution::of(worker.origins(&schedule, &contraction.batch)).apply(&mut block);
        b.extend(block);
    })
}

/// One tile of the plane. Rows, columns and steps count from the start of the block or the stretch.
struct Piece<'a> {
    contraction: &'a Contraction,
    folds: &'a [Fold],
    worker: &'a Worker<'a>,
    scratch: &'a Scratch,
    tile: RegisterTile,
    first: [Value; 2],
    size: [Value; 2],
}

impl Piece<'_> {
    fn term_type(&self, side: usize, which: usize) -> Type {
        self.contraction.sides[side].terms[which].0.ty()
    }

    fn carried(&self, which: usize, row: Value, column: Value) -> (Value, Type) {
        let ty = self.contraction.carried_types()[which];
        (
            self.worker.local.offset(
                (row * self.scratch.columns + column) * ty.bytes() + self.scratch.carried[which],
            ),
            ty,
        )
    }

    fn column_term(
        &self,
        which: usize,
        (strip, column): (Value, Value),
        step: Value,
    ) -> (Value, Type) {
        let ty = self.term_type(COLUMNS, which);
        let index = (strip * self.scratch.stretch + step) * self.tile.columns() + column;
        (
            self.worker
                .local
                .offset(index * ty.bytes() + self.scratch.column_terms[which]),
            ty,
        )
    }

    fn row_term(&self, which: usize, row: Value, step: Value) -> (Value, Type) {
        let ty = self.term_type(ROWS, which);
        let index = row * (self.scratch.stretch + ROW_PADDING) + step;
        (
            self.worker
                .local
                .offset(index * ty.bytes() + self.scratch.row_terms[which]),
            ty,
        )
    }

    /// Whether the loop runs anywhere in a rectangle of the block.
    fn reaches(&self, start: [Value; 2], size: [Value; 2]) -> Value {
        self.contraction.reaches([ROWS, COLUMNS].map(|side| {
            [0.into(), size[side] - 1].map(|end: Value| self.first[side] + start[side] + end)
        }))
    }

    fn write(&self, b: &mut Builder) {
        let accumulation = &self.contraction.accumulation;
        let tile = self.tile;
        let trips = (self.contraction.runs & self.reaches([0.into(); 2], self.size))
            .select(accumulation.trips.max(0), 0);
        let length = grid::even_size(trips, self.scratch.stretch.into(), 1);
        let stretches = trips.div_ceil(length).max(1);
        let strips = self.size[COLUMNS].div_ceil(tile.columns());
        b.repeat(stretches, |b, stretch| {
            let start = stretch * length;
            let steps = length.min(trips - stretch * length);
            self.pack_columns(b, strips, (start, steps));
            b.repeat(self.size[ROWS].div_ceil(tile.rows), |b, band| {
                // With one stretch nothing waits, so every band can use the same rows of scratch memory, in the nearest cache.
                let top = band * tile.rows;
                let kept_at = stretches.equals(1).select(0.into(), band * tile.rows);
                let slot = |which: usize| {
                    let [row, column] = [ROWS, COLUMNS].map(|side| {
                        self.contraction.sides[side].dimension.index - self.first[side]
                    });
                    self.carried(which, row - top + kept_at, column)
                };
                let first = accumulation
                    .start(|b, which, value| b.store(Memory::Private, slot(which).0, value));
                b.when(stretch.equals(0), |b| self.each_point(b, top, &first));
                b.when(
                    !steps.equals(0)
                        & self.reaches([top, 0.into()], [tile.rows.into(), self.size[COLUMNS]]),
                    |b| {
                        self.pack_rows(b, top, (start, steps));
                        b.repeat(strips, |b, strip| {
                            let is_reached = self.reaches(
                                [top, strip * tile.columns()],
                                [tile.rows.into(), tile.columns().into()],
                            );
                            self.prefetch(
                                b,
                                top + tile.rows,
                                strip,
                                (start, steps),
                                stretch.equals(0),
                                (stretch + 1).equals(stretches),
                            );
                            b.when(is_reached, |b| self.multiply(b, kept_at, strip, steps));
                        });
                    },
                );
                let last = accumulation
                    .finish(|b, which| b.load(Memory::Private, slot(which).0, slot(which).1));
                b.when((stretch + 1).equals(stretches), |b| {
                    self.each_point(b, top, &last)
                });
            });
        });
    }

    /// Asks for one strip's share of what the band at `top` will touch, so that it arrives during the present band's work.
    fn prefetch(
        &self,
        b: &mut Builder,
        top: Value,
        strip: Value,
        (start, steps): (Value, Value),
        is_first: Value,
        is_last: Value,
    ) {
        let accumulation = &self.contraction.accumulation;
        let [rows, columns] = &self.contraction.sides;
        let ask = |b: &mut Builder, block: &Block, index: Value, (first, count): (Value, Value)| {
            let along = Along::new(block, index);
            let inner = gridlift_ir::defined_variables(block);
            let accesses = block
                .iter()
                .filter(|stmt| along.stride(stmt) == Stride::Unit)
                .filter_map(|stmt| stmt.access());
            let direct: BTreeSet<_> = accesses
                .map(|(place, ty)| (place.address, ty.bytes()))
                .filter(|own| !own.0.uses_any(|v| inner.contains(v)))
                .collect();
            for (address, bytes) in direct {
                let lines = b.repeat((count * bytes).div_ceil(LINE_BYTES), |b, line| {
                    for row in 0..self.tile.rows {
                        let mut here = Substitution::of([
                            (rows.dimension.index, self.first[ROWS] + top + row),
                            (index, first),
                        ]);
                        let start = here.value(address).offset(line * LINE_BYTES);
                        cache::prefetch(b, start, Level::Second);
                    }
                });
                lines.unroll = Some(1);
            }
        };
        let share = steps.div_ceil(self.size[COLUMNS].div_ceil(self.tile.columns()));
        ask(
            b,
            &rows.loads,
            accumulation.inner.counter,
            (start + strip * share, share),
        );
        let own = (
            self.first[COLUMNS] + strip * self.tile.columns(),
            self.tile.columns().into(),
        );
        let around = [accumulation.before.clone(), accumulation.after.clone()].concat();
        b.when(
            is_last | is_first & Value::from(!accumulation.before.is_empty()),
            |b| ask(b, &around, columns.dimension.index, own),
        );
    }

    /// Runs a block for the points of one band of rows.
    fn each_point(&self, b: &mut Builder, top: Value, body: &Block) {
        let [row, column] =
            [ROWS, COLUMNS].map(|side| self.contraction.sides[side].dimension.index);
        let rows = b.repeat((self.size[ROWS] - top).min(self.tile.rows), |b, offset| {
            let body = at(body, [(row, self.first[ROWS] + top + offset)]);
            lanes::write(
                b,
                &Sweep::new(&body, column, self.folds),
                self.worker.vector_bytes,
                self.first[COLUMNS],
                self.size[COLUMNS],
            );
        });
        rows.unroll = Some(1);
    }

    /// Takes one tile through the stretch, which has a step at least.
    fn multiply(&self, b: &mut Builder, top: Value, strip: Value, steps: Value) {
        let tile = self.tile;
        let lane = Value::variable(Type::I64);
        let carried = self.contraction.carried_types().len();
        let points: Vec<_> = (0..tile.rows)
            .flat_map(|row| (0..tile.vectors).map(move |vector| (row, vector)))
            .collect();
        let slot = |&(row, vector): &(i64, i64), which| {
            self.carried(
                which,
                top + row,
                strip * tile.columns() + lane + vector * tile.lanes,
            )
        };
        let slots: Vec<_> = points
            .iter()
            .flat_map(|point| (0..carried).map(move |which| slot(point, which)))
            .collect();
        let load =
            |b: &mut Builder, (address, ty): (Value, Type)| b.load(Memory::Private, address, ty);
        let terms = |side: usize| 0..self.contraction.sides[side].terms.len();
        let body = Builder::build(|b| {
            let initial: Vec<_> = slots.iter().map(|&slot| load(b, slot)).collect();
            // With a way round the loop, LLVM would copy some of the values in each step.
            let results = b.fold(steps.max(1), &initial, |b, step, current| {
                let mut column = |vector| {
                    terms(COLUMNS)
                        .map(|which| {
                            load(
                                b,
                                self.column_term(which, (strip, lane + vector * tile.lanes), step),
                            )
                        })
                        .collect()
                };
                let columns: Vec<Vec<_>> = (0..tile.vectors).map(&mut column).collect();
                let mut next = Vec::new();
                for (row, current) in (0..).zip(current.chunks(carried * columns.len())) {
                    let row: Vec<_> = terms(ROWS)
                        .map(|which| load(b, self.row_term(which, Value::from(row as i64), step)))
                        .collect();
                    next.extend(current.chunks(carried).zip(&columns).flat_map(
                        |(current, column)| self.contraction.step(current, [&row, column]),
                    ));
                }
                next
            });
            b.last_loop().unroll = Some(1);
            slots
                .iter()
                .zip(results)
                .for_each(|(slot, result)| b.store(Memory::Private, slot.0, result));
        });
        // The tile needs every register, and LLVM might rather spill its sums than the constants of the code around it.
        b.call_void(Callee::FreeRegisters, &[]);
        b.extend(vectorise(
            &body,
            lane,
            0.into(),
            all_lanes(tile.lanes as u16),
        ));
    }
}
