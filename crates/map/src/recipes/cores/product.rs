//! Contractions, with packed panels and a tile of accumulators in registers.

use std::rc::Rc;

use gridlift_poly::Kernel;

use crate::recipes::{Context, Proposal};
use crate::schedule::{Method, PackedProduct, RegisterTile, Schedule, Vectors};
use crate::shape::contraction::{COLUMNS, Contraction, NOT_A_CONTRACTION, ROWS};
use crate::shape::{Reason, grid, require};

/// The most rows in a tile, and the bytes in each. One stretch's panel of columns then fits the second-level cache.
const TILE_ROWS: i64 = 384;
const TILE_ROW_BYTES: i64 = 1920;
/// Multiples of the sides of every register tile.
const ROW_UNIT: i64 = 24;
const COLUMN_UNIT_BYTES: i64 = 384;
/// The steps in a stretch, if a step takes one value from each side. A few packed rows then fit the first-level cache.
const STRETCH: i64 = 256;
/// With this many tiles for each thread, they finish at about the same time.
const TILES_PER_THREAD: i64 = 4;
/// With a thinner side or fewer points in the plane, a packed value is not used often enough to repay its packing.
const THINNEST_SIDE: i64 = 3;
const FEWEST_POINTS: i64 = 25;
/// No side of a product with fewer points is longer.
const SMALL_SIDE: i64 = FEWEST_POINTS - 1;
/// The rows and the vectors that a register tile may have, the largest first.
const REGISTER_TILES: [[i64; 2]; 8] = [
    [8, 3],
    [6, 3],
    [4, 3],
    [6, 2],
    [4, 2],
    [3, 2],
    [2, 2],
    [2, 1],
];

pub fn propose(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let contraction = Contraction::of(kernel).ok_or(NOT_A_CONTRACTION)?;
    require(
        contraction.carried_types().iter().all(|ty| ty.bits() >= 8),
        "its loop carries a truth value",
    )?;
    let [rows, columns] = contraction.plane();
    let steps = contraction.accumulation.steps();
    let is_thin = rows
        .count
        .min(columns.count)
        .min(steps.count)
        .less(THINNEST_SIDE);
    let is_small = (rows.count * columns.count).less(FEWEST_POINTS);
    let point_by_point = point_by_point(kernel, &contraction);
    let packed = packed(kernel, contraction, context);
    Ok(Proposal::when(!(is_thin | is_small), packed).otherwise(point_by_point))
}

/// It is little code, for sizes at which nothing gains much.
fn point_by_point(kernel: &Kernel, contraction: &Contraction) -> Schedule {
    let schedule =
        Schedule::new(kernel, "thin contractions point by point").tiles(kernel.dimensions.clone());
    if contraction.batch.is_empty() {
        return schedule;
    }
    // Finding a tile's place costs as much as a point of a small product, so such a product is one tile.
    let plane = (kernel.dimensions.iter()).filter(|own| {
        contraction
            .batch
            .iter()
            .all(|other| other.index != own.index)
    });
    plane.fold(schedule, |schedule, &side| {
        schedule.in_turn(side, side.count.min(SMALL_SIDE).max(1))
    })
}

fn packed(kernel: &Kernel, contraction: Contraction, context: &Context) -> Schedule {
    let [rows, columns] = contraction.plane();
    let element_bytes = contraction.widest_bytes();
    let most_columns = TILE_ROW_BYTES / element_bytes;
    let column_unit = COLUMN_UNIT_BYTES / element_bytes;
    let width = grid::even_size(columns.count, most_columns.into(), column_unit);
    let strips = columns.count.div_ceil(width) * grid::points(&contraction.batch);
    let bands = (context.threads * TILES_PER_THREAD).div_ceil(strips.max(1));
    let most_rows = rows.count.div_ceil(bands).min(TILE_ROWS);
    let height = grid::even_size(rows.count, most_rows, ROW_UNIT);
    let most_terms = contraction.terms(ROWS).max(contraction.terms(COLUMNS));
    let register_tiles = (context.vector_bytes.iter())
        .map(|&bytes| register_tile(&contraction, bytes.into()))
        .collect();
    Schedule::new(kernel, "contraction, with packed panels and register tiles")
        .tiles(contraction.batch.clone())
        .tiles([columns, rows])
        .in_turn(rows, height)
        .lanes(columns, width)
        .in_stretches(contraction.accumulation.steps(), STRETCH / most_terms)
        .with_vectors(Vectors::Widest)
        .by(Method::PackedProduct(PackedProduct {
            contraction: Rc::new(contraction),
            largest_tile: [TILE_ROWS, most_columns],
            register_tiles,
        }))
}

fn register_tile(contraction: &Contraction, vector_bytes: i64) -> RegisterTile {
    let has_many_registers = vector_bytes == 64 || cfg!(target_arch = "aarch64");
    let registers = if has_many_registers { 32 } else { 16 };
    let carried = contraction.carried_types().len() as i64;
    let spare = contraction.terms(ROWS) + i64::from(!contraction.is_one_operation());
    let fits = |&[rows, vectors]: &[i64; 2]| {
        (carried * rows + contraction.terms(COLUMNS)) * vectors + spare <= registers
    };
    let [rows, vectors] = REGISTER_TILES.into_iter().find(fits).unwrap_or([1, 1]);
    RegisterTile {
        vector_bytes,
        rows,
        vectors,
        lanes: vector_bytes / contraction.widest_bytes(),
    }
}
