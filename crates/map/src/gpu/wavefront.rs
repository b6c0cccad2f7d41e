//! A launch for each anti-diagonal of a wavefront's tiles.

use gridlift_ir::{Builder, Loop, Value};
use gridlift_poly::Dimension;

use super::Gpu;
use super::partition::Partition;
use crate::host::arguments::Arguments;
use crate::host::plan::NestRun;
use crate::lower::wavefront::{Tile, threads};
use crate::lower::{Code, Tiles};
use crate::schedule::{Schedule, Windows};
use crate::shape::{at, grid};

/// How the plane is cut. Its values are the host's.
#[derive(Clone, Copy)]
struct Plane {
    points: [Value; 2],
    sides: [Value; 2],
    tiles: [Value; 2],
}

impl Plane {
    fn of(schedule: &Schedule, points: [Value; 2]) -> Self {
        let sides = [0, 1].map(|side| schedule.tile_size(schedule.kernel.dimensions[side]));
        Self {
            points,
            sides,
            tiles: [0, 1].map(|side| points[side].div_ceil(sides[side])),
        }
    }

    fn passed(self, arguments: &mut Arguments) -> Self {
        Self {
            points: self.points.map(|count| arguments.pass(count)),
            tiles: self.tiles.map(|count| arguments.pass(count)),
            ..self
        }
    }

    fn tile(self, diagonal: Value, row: Value) -> Tile {
        Tile::new([row, diagonal - row], self.sides, self.points)
    }
}

/// One round after the other.
pub(super) fn in_place(
    gpu: &mut Gpu,
    b: &mut Builder,
    schedule: &Schedule,
    rounds: Dimension,
    nest: &mut NestRun,
) {
    let kernel = &schedule.kernel;
    let plane = Plane::of(schedule, [0, 1].map(|side| kernel.dimensions[side].count));
    let mut round = Builder::default();
    round.repeat(grid::diagonals(plane.tiles), |b, diagonal| {
        let grid::Diagonal { top, length } = grid::diagonal(plane.tiles, diagonal);
        let mut arguments = Arguments::default();
        let top = arguments.pass(top);
        let passed = plane.passed(&mut arguments);
        let code = Code::new(0, move |b, worker| {
            threads::in_place(
                b,
                worker,
                kernel,
                passed.tile(diagonal, top + worker.coordinates[0]),
            );
        });
        let tiles = Tiles::new(vec![length], arguments, code);
        gpu.launch(b, schedule, &tiles, Partition::default(), nest);
    });
    b.push_loop(Loop::counted(rounds.index, rounds.count, round.finish()));
}

/// The rounds follow each other a few diagonals apart, in the same launches.
pub(super) fn in_pipeline(
    gpu: &mut Gpu,
    b: &mut Builder,
    schedule: &Schedule,
    rounds: Dimension,
    windows: &Windows,
    nest: &mut NestRun,
) {
    let sweep = &windows.stencil.sweeps[0];
    let plane = Plane::of(schedule, sweep.patch.counts);
    let lag = sweep.lag();
    let diagonals = grid::diagonals(plane.tiles);
    b.repeat(diagonals + (rounds.count - 1) * lag, |b, front| {
        let oldest = (front - diagonals + 1).max(0).div_ceil(lag);
        let newest = (front / lag).min(rounds.count - 1);
        let extents = vec![
            (newest - oldest + 1).max(0),
            plane.tiles[0].min(plane.tiles[1]),
        ];
        let mut arguments = Arguments::default();
        let passed = plane.passed(&mut arguments);
        let oldest = arguments.pass(oldest);
        let code = Code::new(schedule.memory.bytes, move |b, worker| {
            let round = oldest + worker.coordinates[0];
            let along = worker.coordinates[1];
            let diagonal = front - round * lag;
            let grid::Diagonal { top, length } = grid::diagonal(passed.tiles, diagonal);
            let tile = Builder::build(|b| {
                threads::through_windows(b, worker, windows, passed.tile(diagonal, top + along))
            });
            b.when(along.less(length), |b| {
                b.extend(at(&tile, [(rounds.index, round)]))
            });
        });
        let tiles = Tiles::new(extents, arguments, code);
        gpu.launch(b, schedule, &tiles, Partition::default(), nest);
    });
}
