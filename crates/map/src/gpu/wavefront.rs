//! Wavefronts in square tiles, with a launch for each anti-diagonal of tiles. Within a tile each thread has a row, and
//! stays one point behind the thread above.

use gridlift_ir::{Builder, Kind};
use gridlift_poly::Kernel;

use super::{Gpu, Layout, Thread};
use crate::host::arguments::Arguments;
use crate::host::plan::NestRun;
use crate::shape::{at, grid};

pub const TILE: i64 = 64;

pub(super) fn run(gpu: &mut Gpu, b: &mut Builder, kernel: &Kernel, nest: &mut NestRun) {
    let [rows, columns] = [0, 1].map(|side| kernel.dimensions[side]);
    let tiles = [rows, columns].map(|side| side.count.div_ceil(TILE));
    b.repeat(grid::diagonals(tiles), |b, diagonal| {
        let ((top, length), mut arguments) = (grid::diagonal(tiles, diagonal), Arguments::default());
        let [top, row_count, column_count] = [top, rows.count, columns.count].map(|value| arguments.pass(value));
        let tile = move |b: &mut Builder, thread: &Thread| {
            let band = top + thread.coordinates[0];
            let (row, left) = (band * TILE + thread.id, (diagonal - band) * TILE);
            let (height, width) = ((row_count - band * TILE).lesser(TILE), (column_count - left).lesser(TILE));
            let steps = b.repeat(height + width - 1, |b, step| {
                let column = step - thread.id;
                let is_inside = thread.id.less(height) & !column.less(0) & column.less(width);
                b.when(is_inside, |b| b.extend(at(&kernel.body, [(rows.index, row), (columns.index, left + column)])));
                b.push(Kind::Barrier);
            });
            steps.unroll = Some(1);
        };
        let description = format!("wavefront, in tiles of {TILE}×{TILE}");
        gpu.launch(b, &kernel.body, &Layout::new(description, vec![length], TILE, arguments, tile), nest);
    });
}
