//! The orders in which the cores take the tiles of a wavefront.

use gridlift_ir::{Builder, Value};

use super::Cpu;
use crate::host::arguments::Arguments;
use crate::host::estimate;
use crate::host::plan::NestRun;
use crate::lower::wavefront::{Tile, heads, rows};
use crate::lower::{Code, Tiles};
use crate::schedule::{Front, FrontOrder, Schedule, WithinTile};
use crate::shape::grid;

pub fn run(cpu: &mut Cpu, b: &mut Builder, schedule: &Schedule, front: Front, nest: &mut NestRun) {
    let kernel = &schedule.kernel;
    let work = estimate::work(kernel);
    let extents = schedule.extents();
    if front.order == FrontOrder::Pipeline {
        let bands = kernel.dimensions[1]
            .count
            .equals(0)
            .select(0.into(), extents[0]);
        let tiles = tiles(schedule, front, vec![bands], Arguments::default(), |item| {
            [item[0], 0.into()]
        });
        return cpu.run(b, schedule, &tiles, work, nest);
    }
    let plane = [extents[0], extents[1]];
    if front.order.is_in_strips() {
        let in_order = move |[first, second]: [Value; 2]| match front.order {
            FrontOrder::Strips => [first, second],
            _ => [second, first],
        };
        let strips = in_order(plane).to_vec();
        let tiles = tiles(schedule, front, strips, Arguments::default(), move |item| {
            in_order([item[0], item[1]])
        });
        return cpu.run(b, schedule, &tiles, work, nest);
    }
    b.repeat(grid::diagonals(plane), |b, diagonal| {
        let mut arguments = Arguments::default();
        let grid::Diagonal { top, length } = grid::diagonal(plane, diagonal);
        let bottom = arguments.pass(top + length - 1);
        let tiles = tiles(schedule, front, vec![length], arguments, move |item| {
            [bottom - item[0], diagonal - (bottom - item[0])]
        });
        let tile_work = work / grid::volume(&plane).max(1).to_real();
        cpu.run(b, schedule, &tiles, tile_work * length.to_real(), nest);
    });
}

/// `coordinates` gives the row and the column of tiles that an item has.
fn tiles<'a>(
    schedule: &'a Schedule,
    front: Front,
    items: Vec<Value>,
    mut arguments: Arguments,
    coordinates: impl Fn(&[Value]) -> [Value; 2] + 'a,
) -> Tiles<'a> {
    let kernel = &schedule.kernel;
    let dimensions = [0, 1].map(|side| kernel.dimensions[side]);
    let sides = dimensions.map(|side| arguments.pass(schedule.tile_size(side)));
    let plane = dimensions.map(|side| arguments.pass(side.count));
    let code = Code::new(0, move |b, worker| {
        let tile = Tile::new(coordinates(worker.coordinates), sides, plane);
        match front.within {
            WithinTile::Skewed(skew) => rows::write(b, kernel, skew, tile),
            WithinTile::Heads { lanes } => heads::write(b, kernel, lanes, tile),
        }
    });
    Tiles::new(items, arguments, code)
}
