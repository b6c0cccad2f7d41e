//! Wavefronts in tiles, one anti-diagonal of tiles at a time.
//!
//! Within a tile a few rows advance together, each one point behind the row above. Their points are independent, which
//! hides the latency of the recurrence along each row.

use gridlift_ir::{Builder, Value};
use gridlift_poly::Kernel;

use super::{Cpu, Item, Layout};
use crate::host::arguments::Arguments;
use crate::host::estimate;
use crate::host::plan::NestRun;
use crate::shape::{at, grid, has_loop, jammed, size};

const ROWS_TOGETHER: i64 = 4;
const MOST_JAMMED_STATEMENTS: usize = 32;
const NARROWEST_TILE: i64 = 16;
const WIDEST_TILE: i64 = 8192;
/// With this many rows of tiles for each column of them, the short diagonals at both ends cost little.
const ASPECT: i64 = 24;

pub fn run(cpu: &mut Cpu, b: &mut Builder, kernel: &Kernel, nest: &mut NestRun) {
    let counts = [0, 1].map(|side| kernel.dimensions[side].count);
    let strips = counts[1].div_ceil(cpu.threads * WIDEST_TILE).greater(1) * cpu.threads;
    let sizes = [
        counts[0].div_ceil(strips * ASPECT * ROWS_TOGETHER).greater(1) * ROWS_TOGETHER,
        counts[1].div_ceil(strips).greater(NARROWEST_TILE),
    ];
    let tiles = [0, 1].map(|side| counts[side].div_ceil(sizes[side]));
    let tile_work = estimate::work(kernel) / grid::volume(&tiles).greater(1).to_real();
    b.repeat(grid::diagonals(tiles), |b, diagonal| {
        let ((top, length), mut arguments) = (grid::diagonal(tiles, diagonal), Arguments::default());
        let [top, height, width, rows, columns] =
            [top + length - 1, sizes[0], sizes[1], counts[0], counts[1]].map(|value| arguments.pass(value));
        let item = move |b: &mut Builder, item: &Item| {
            let row = top - item.coordinates[0];
            let first = [row * height, (diagonal - row) * width];
            tile(b, kernel, first, [height.lesser(rows - first[0]), width.lesser(columns - first[1])]);
        };
        let (description, item) = ("wavefront, in tiles of skewed rows".into(), Box::new(item));
        let layout =
            Layout { description, extents: vec![length], scratch_bytes: 0, is_vectorised: false, arguments, item };
        cpu.run(b, kernel, &layout, tile_work * length.to_real(), nest);
    });
}

fn tile(b: &mut Builder, kernel: &Kernel, first: [Value; 2], [height, width]: [Value; 2]) {
    let [rows, columns] = [0, 1].map(|side| kernel.dimensions[side].index);
    let point = |row: Value, column: Value| at(&kernel.body, [(rows, first[0] + row), (columns, first[1] + column)]);
    let span = |b: &mut Builder, row: Value, from: Value, to: Value| {
        b.repeat(to - from, |b, step| b.extend(point(row, from + step))).unroll = Some(1);
    };
    if has_loop(&kernel.body) || size(&kernel.body) > MOST_JAMMED_STATEMENTS {
        b.repeat(height, |b, row| span(b, row, 0.into(), width));
        return;
    }
    b.repeat(height.div_ceil(ROWS_TOGETHER), |b, band| {
        let (top, lag) = (band * ROWS_TOGETHER, ROWS_TOGETHER - 1);
        let rows = (height - top).lesser(ROWS_TOGETHER);
        let steps = rows.less(ROWS_TOGETHER).select(0.into(), (width - lag).greater(0));
        let lead = |row: Value| (Value::from(lag) - row).lesser(width);
        b.repeat(rows, |b, row| span(b, top + row, 0.into(), lead(row))).unroll = Some(1);
        let together = |b: &mut Builder, step: Value| {
            b.extend(jammed((0..ROWS_TOGETHER).map(|row| point(top + row, step + (lag - row))).collect()))
        };
        b.repeat(steps, together).unroll = Some(1);
        b.repeat(rows, |b, row| span(b, top + row, lead(row) + steps, width)).unroll = Some(1);
    });
}
