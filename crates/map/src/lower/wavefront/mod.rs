//! One tile of a wavefront. Its rows advance together, each a point or two behind the row above.

pub mod heads;
pub mod rows;
mod skewed;
pub mod threads;

use gridlift_ir::{Op, Value};

use crate::shape::ragged::Ragged;

/// A tile's first row and column, and how many of each it has.
#[derive(Clone, Copy)]
pub struct Tile {
    first: [Value; 2],
    counts: [Value; 2],
}

impl Tile {
    /// The one in this row and column of tiles, in a plane with so many rows and columns.
    pub fn new(coordinates: [Value; 2], sides: [Value; 2], plane: [Value; 2]) -> Self {
        let first = [0, 1].map(|axis| coordinates[axis] * sides[axis]);
        let counts = [0, 1].map(|axis| (plane[axis] - first[axis]).min(sides[axis]));
        Self { first, counts }
    }

    /// Where a point that is counted from the tile's first lies in the plane.
    fn position(self, point: [Value; 2]) -> [Value; 2] {
        [0, 1].map(|axis| self.first[axis] + point[axis])
    }

    /// The first column and the end of a row's points in the tile.
    fn columns_of(self, Ragged { kernel, begin, end }: &Ragged, row: Value) -> [Value; 2] {
        let left = self.first[1];
        let right = left + self.counts[1];
        let in_row = |bound: &Value| bound.replaced(kernel.dimensions[0].index, row);
        let begin = in_row(begin).max(left).min(right);
        [begin, in_row(end).max(begin).min(right)]
    }

    fn holds(self, point: [Value; 2]) -> Value {
        let is_within = |axis: usize| point[axis].binary(Op::ULt, self.counts[axis]);
        is_within(0) & is_within(1)
    }
}
