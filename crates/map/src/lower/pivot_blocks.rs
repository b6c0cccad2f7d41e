//! Shortest paths and their kin in blocks of pivots, so that most of the work is a contraction.
//!
//! First come the pivots' rows and columns, each as it is when its pass starts. From those every cell takes the block's
//! updates in the source's order. That is right if no pass changes its own row or column, which is checked on the way.

use gridlift_ir::{Builder, Kind, Memory, Op, Place, Stmt, Type, Value};
use gridlift_poly::{Dimension, Kernel, Step};

use crate::host::plan::NestRun;
use crate::host::services::Services;
use crate::shape::closure::Closure;

/// A table of the compiler's own, with a row for each pivot of a block.
#[derive(Clone, Copy)]
struct Table {
    array: u32,
    start: Value,
    columns: Value,
    ty: Type,
}

/// What all blocks of a closure use in turn.
pub struct Tables<'a> {
    closure: &'a Closure,
    /// The most pivots in any block.
    most: i64,
    /// Where the pivots' rows and columns cross.
    corner: Table,
    /// Their columns, and their rows.
    panels: [Table; 2],
    conflict: Table,
}

/// One block of pivots.
pub struct Block<'a> {
    tables: &'a Tables<'a>,
    pub first: Value,
    pub count: Value,
}

/// Which cells the last step of a block writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stores {
    All,
    /// A cell that the source never writes may be in use elsewhere.
    Changed,
}

impl<'a> Tables<'a> {
    pub fn new(closure: &'a Closure, most: i64, services: Services, nest: &mut NestRun) -> Self {
        let mut table = |rows: i64, columns: Value, ty: Type| {
            let bytes = (columns * (rows * ty.bytes())).max(1);
            let start = nest.temporary(services, bytes);
            Table {
                array: nest.add_array(start, bytes),
                start,
                columns,
                ty,
            }
        };
        // Whole runs of columns keep each row aligned for wide copies.
        let panel = |side: Dimension| table(most, side.count.div_ceil(most) * most, closure.ty);
        Self {
            closure,
            most,
            panels: closure.dimensions.map(panel),
            corner: table(most, most.into(), closure.ty),
            conflict: table(1, 1.into(), Type::I32),
        }
    }

    /// A 32-bit flag, which a block's preparation sets if a pass would change a value that it uses.
    pub fn conflict(&self) -> Place {
        self.conflict.place(0.into(), 0.into())
    }

    pub fn for_each_block(&self, b: &mut Builder, write: impl FnOnce(&mut Builder, &Block)) {
        let pivots = self.closure.pivots.count;
        b.repeat(pivots.div_ceil(self.most), |b, number| {
            let first = number * self.most;
            let block = Block {
                tables: self,
                first,
                count: (pivots - first).min(self.most),
            };
            write(b, &block);
        });
    }
}

impl Table {
    fn place(self, row: Value, column: Value) -> Place {
        Place::new(
            self.start
                .offset((row * self.columns + column) * self.ty.bytes()),
            Memory::Array(self.array),
            self.ty,
        )
    }

    fn load(self, b: &mut Builder, row: Value, column: Value) -> Value {
        b.load_from(self.place(row, column), self.ty)
    }
}

fn parallel<const RANK: usize>(
    counts: [Value; RANK],
    write: impl FnOnce(&mut Builder, [Value; RANK]),
) -> Step {
    let dimensions = counts.map(|count| Dimension {
        index: Value::variable(Type::I64),
        count,
    });
    let body = Builder::build(|b| write(b, dimensions.map(|dimension| dimension.index)));
    Step::Parallel(Kernel {
        dimensions: dimensions.into(),
        body,
    })
}

impl Block<'_> {
    /// Fills the tables, and leaves the program's memory as it is.
    pub fn preparation(&self) -> [Step; 4] {
        [
            self.fetch_corner(),
            self.settle_corner(),
            self.panel(0),
            self.panel(1),
        ]
    }

    fn fetch_corner(&self) -> Step {
        parallel([self.count; 2], |b, [row, column]| {
            let value = b.load_from(
                self.tables
                    .closure
                    .cell([self.first + row, self.first + column]),
                self.tables.closure.ty,
            );
            b.push(Kind::Store {
                place: self.tables.corner.place(row, column),
                value,
            });
        })
    }

    /// Each cell takes the passes that come before those of its row and its column.
    fn settle_corner(&self) -> Step {
        let pass = Value::variable(Type::I64);
        let later = parallel(
            [(self.count - pass - 1).min(self.tables.most); 2],
            |b, point| {
                let [row, column] = point.map(|index| pass + 1 + index);
                let values = [(row, pass), (pass, column), (row, column)]
                    .map(|(row, column)| self.tables.corner.load(b, row, column));
                let value = self.tables.closure.updated(
                    [self.first + row, self.first + column],
                    self.first + pass,
                    values,
                );
                b.push(Kind::Store {
                    place: self.tables.corner.place(row, column),
                    value,
                });
            },
        );
        Step::Repeat(
            Dimension {
                index: pass,
                count: self.count,
            },
            vec![later],
        )
    }

    /// The pivots' cells in each row (0) or in each column (1) of the table.
    fn panel(&self, side: usize) -> Step {
        let closure = self.tables.closure;
        let panel = self.tables.panels[side];
        let in_order = |own: Value, other: Value| {
            if side == 0 {
                [own, other]
            } else {
                [other, own]
            }
        };
        parallel([closure.dimensions[side].count], |b, [line]| {
            b.repeat(self.count, |b, pivot| {
                let position = in_order(line, self.first + pivot);
                let after = |b: &mut Builder, pass: Value, own: Value, value: Value| {
                    let [row, column] = in_order(pass, pivot);
                    let [left, above] = in_order(own, self.tables.corner.load(b, row, column));
                    closure.updated(position, self.first + pass, [left, above, value])
                };
                let initial = b.load_from(closure.cell(position), closure.ty);
                let value = b.fold(pivot, &[initial], |b, pass, value| {
                    let own = panel.load(b, pass, line);
                    vec![after(b, pass, own, value[0])]
                })[0];
                b.push(Kind::Store {
                    place: panel.place(pivot, line),
                    value,
                });
                let changes = !after(b, pivot, value, value)
                    .to_word()
                    .equals(value.to_word());
                let place = self.tables.conflict();
                let value = Value::constant(Type::I32, 1);
                let report = Kind::Update {
                    place,
                    op: Op::Or,
                    value,
                    atomic: true,
                };
                b.extend([Stmt::new(changes, report)]);
            });
        })
    }

    /// Takes every cell through the block's passes.
    pub fn update(&self, stores: Stores) -> Step {
        let closure = self.tables.closure;
        parallel(closure.dimensions.map(|side| side.count), |b, position| {
            let initial = b.load_from(closure.cell(position), closure.ty);
            let value = b.fold(self.count, &[initial], |b, pass, value| {
                let [left, above] =
                    [0, 1].map(|side| self.tables.panels[side].load(b, pass, position[side]));
                vec![closure.updated(position, self.first + pass, [left, above, value[0]])]
            })[0];
            let changes = !value.to_word().equals(initial.to_word());
            let guard = changes | Value::from(stores == Stores::All);
            let place = closure.cell(position);
            b.extend([Stmt::new(guard, Kind::Store { place, value })]);
        })
    }
}
