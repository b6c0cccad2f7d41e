//! A tile one strip of a row at a time: first the [heads](Heads) of its points' loops in the lanes of vectors, and then each
//! point with the rest of its loop.

use gridlift_ir::{Builder, Kind, Memory, Op, Place, Stmt, Substitution, Value, logic};
use gridlift_poly::Kernel;

use super::Tile;
use crate::lower::lanes::{all_lanes, vectorise};
use crate::shape::at;
use crate::shape::heads::{Heads, Rivals};
use crate::shape::ragged::Ragged;

/// The points of one row in a tile.
struct Strip<'a> {
    kernel: &'a Kernel,
    heads: &'a Heads,
    row: Value,
    /// The column of the first lane. Where a row ends within the tile, some lanes are points before the tile.
    first_lane: Value,
    lanes: i64,
}

/// The bytes from `start` up to `end`.
struct Span {
    start: Value,
    end: Value,
}

/// The tile has no more columns than lanes.
pub fn write(b: &mut Builder, kernel: &Kernel, lanes: i64, tile: Tile) {
    let ragged = Ragged::of_plane(kernel);
    let heads = Heads::of(&ragged.kernel).expect("the recipe has found the heads");
    let rows = b.repeat(tile.counts[0], |b, offset| {
        let row = tile.first[0] + offset;
        let [begin, end] = tile.columns_of(&ragged, row);
        let strip = Strip {
            kernel: &ragged.kernel,
            heads: &heads,
            row,
            first_lane: end - lanes,
            lanes,
        };
        let row_begin = ragged.begin.replaced(kernel.dimensions[0].index, row);
        let has_lanes = !strip.first_lane.less(row_begin.max(0));
        b.when(begin.less(end), |b| strip.write(b, begin, has_lanes));
    });
    rows.unroll = Some(1);
}

impl Strip<'_> {
    fn write(&self, b: &mut Builder, begin: Value, has_lanes: Value) {
        let shortest = b.fold(self.lanes, &[i64::MAX.into()], |_, lane, so_far| {
            vec![so_far[0].min(self.at(self.heads.trips, self.first_lane + lane))]
        })[0];
        let is_safe = has_lanes & Value::from(0).less(shortest) & self.are_apart(begin, shortest);
        let steps = is_safe.select(shortest, 0);

        let ty = self.heads.search.carried[0].current.ty();
        let results = b.reserve(Memory::Private, self.lanes * ty.bytes());
        let result_of = |column: Value| {
            let address = results.offset((column - self.first_lane) * ty.bytes());
            Place::new(address, Memory::Private, ty)
        };
        b.when(is_safe, |b| self.write_heads(b, steps, result_of));
        let points = b.repeat(self.first_lane + self.lanes - begin, |b, offset| {
            let column = begin + offset;
            let head = b.when(is_safe, |b| b.load_from(result_of(column), ty));
            let head = is_safe.select(head, self.heads.operation.identity(ty));
            self.write_rest(b, column, steps, head);
        });
        points.unroll = Some(1);
    }

    fn write_heads(&self, b: &mut Builder, steps: Value, result_of: impl Fn(Value) -> Place) {
        let [rows, columns] = [0, 1].map(|side| self.kernel.dimensions[side].index);
        let head = self.heads.head(steps);
        let keep = Kind::Store {
            place: result_of(columns),
            value: head.definitions()[0],
        };
        let mut block = self.heads.inputs.clone();
        block.extend([head, Stmt::new(true.into(), keep)]);
        let in_row = at(&block, [(rows, self.row)]);
        let mask = all_lanes(self.lanes as u16);
        b.extend(vectorise(&in_row, columns, self.first_lane, mask));
    }

    /// A whole point, whose loop has had its first steps.
    fn write_rest(&self, b: &mut Builder, column: Value, steps: Value, head: Value) {
        let mut point = at(&self.kernel.body, self.position(column));
        let stmt = &mut point[self.heads.position];
        let counter = stmt.as_loop().expect("it is the search").counter;
        Substitution::of([(counter, steps + counter)]).apply(std::slice::from_mut(stmt));
        if let Kind::Loop(rest) = &mut stmt.kind {
            rest.limit = rest.limit.map(|trips| trips - steps);
            let best = &mut rest.carried[0];
            best.initial = self.heads.operation.combine(best.initial, head);
            rest.unroll = Some(1);
        }
        b.extend(point);
    }

    fn position(&self, column: Value) -> [(Value, Value); 2] {
        let dimensions = &self.kernel.dimensions;
        [
            (dimensions[0].index, self.row),
            (dimensions[1].index, column),
        ]
    }

    fn at(&self, value: Value, column: Value) -> Value {
        Substitution::of(self.position(column)).value(value)
    }

    /// Whether the first steps of the points from `begin` on read nothing that those points write.
    fn are_apart(&self, begin: Value, steps: Value) -> Value {
        let is_apart = |Rivals { load, store }: &Rivals| {
            let read = self.span(load, begin, steps);
            let written = self.span(store, begin, steps);
            !written.start.binary(Op::ULt, read.end) | !read.start.binary(Op::ULt, written.end)
        };
        logic::all(self.heads.rivals.iter().map(is_apart))
    }

    /// A linear address is least and greatest at corners.
    fn span(&self, access: &Stmt, begin: Value, steps: Value) -> Span {
        let (place, ty) = access.access().expect("rivals are accesses");
        let mut corners = Vec::new();
        for column in [begin, self.first_lane + self.lanes - 1] {
            for step in [0.into(), steps - 1] {
                let address = place.address.replaced(self.heads.search.counter, step);
                corners.push(self.at(address, column).to_word());
            }
        }
        let extreme = |op: Op| {
            let all = corners.iter().copied();
            (all.reduce(|so_far, corner| so_far.binary(op, corner))).expect("there are four")
        };
        Span {
            start: extreme(Op::UMin),
            end: extreme(Op::UMax) + ty.bytes(),
        }
    }
}
