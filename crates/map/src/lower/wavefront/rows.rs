//! A tile on one thread, a band of rows at a time. Each row of a band first gets ahead of the row below it, then all
//! advance together for as long as each has points, and then each runs to its end.

use gridlift_ir::{Block, Builder, Loop, Type, Value};
use gridlift_poly::Kernel;

use super::{Tile, skewed};
use crate::schedule::Skew;
use crate::shape::at;
use crate::shape::jam::jammed;
use crate::shape::ragged::Ragged;
use crate::shape::reuse::{Reuse, reuse};

struct Rows {
    ragged: Ragged,
    tile: Tile,
    skew: Skew,
}

pub fn write(b: &mut Builder, kernel: &Kernel, skew: Skew, tile: Tile) {
    let rows = Rows {
        ragged: Ragged::of_plane(kernel),
        tile,
        skew,
    };
    let together = skew.rows_together;
    b.repeat(tile.counts[0].div_ceil(together), |b, band| {
        let top = tile.first[0] + band * together;
        if together == 1 {
            rows.span(b, top, rows.columns_of(top));
        } else {
            rows.band(b, top, (tile.counts[0] - band * together).min(together));
        }
    });
}

impl Rows {
    fn columns_of(&self, row: Value) -> [Value; 2] {
        self.tile.columns_of(&self.ragged, row)
    }

    fn point(&self, position: [Value; 2]) -> Block {
        let kernel = &self.ragged.kernel;
        at(
            &kernel.body,
            kernel.dimensions.iter().map(|own| own.index).zip(position),
        )
    }

    fn span(&self, b: &mut Builder, row: Value, [begin, end]: [Value; 2]) {
        let each = b.repeat(end - begin, |b, step| {
            b.extend(self.point([row, begin + step]))
        });
        each.unroll = Some(1);
    }

    fn band(&self, b: &mut Builder, top: Value, height: Value) {
        let lag = self.skew.lag;
        // While the rows advance together, the first is at a column between these two.
        let ends = b.fold(height, &self.columns_of(top), |_, row, so_far| {
            let [begin, end] = self.columns_of(top + row);
            vec![
                so_far[0].max(begin + row * lag),
                so_far[1].min(end + row * lag),
            ]
        });
        let start = ends[0];
        let position = |row: Value, step: Value| [top + row, start + step - row * lag];
        let steady = self.steady(position);
        // Lanes load their first values some steps early, and those steps must exist.
        let length = ends[1] - start - if self.skew.in_lanes { lag } else { 0 };
        let is_whole = height.equals(self.skew.rows_together);
        let steps = (is_whole & steady.condition).select(length.max(0), 0);
        let reached = |row: Value, step: Value| {
            let [begin, end] = self.columns_of(top + row);
            position(row, step)[1].max(begin).min(end)
        };

        let starts = b.repeat(height, |b, row| {
            self.span(
                b,
                top + row,
                [self.columns_of(top + row)[0], reached(row, 0.into())],
            );
        });
        starts.unroll = Some(1);
        b.when(!steps.equals(0), |b| {
            b.extend(steady.first);
            b.push_loop(Loop {
                limit: Some(steps),
                unroll: Some(1),
                ..steady.inner
            });
        });
        let finishes = b.repeat(height, |b, row| {
            self.span(
                b,
                top + row,
                [reached(row, steps), self.columns_of(top + row)[1]],
            );
        });
        finishes.unroll = Some(1);
    }

    /// The loop in which all rows of a band advance. `position` gives a row's point at a step.
    fn steady(&self, position: impl Fn(Value, Value) -> [Value; 2]) -> Reuse {
        let together = self.skew.rows_together;
        if self.skew.in_lanes {
            return skewed::in_lanes(&self.ragged.kernel, self.skew, position);
        }
        let step = Value::variable(Type::I64);
        let points = (0..together).map(|row| self.point(position(row.into(), step)));
        reuse(Loop::counted(step, 0.into(), jammed(points.collect())))
    }
}
