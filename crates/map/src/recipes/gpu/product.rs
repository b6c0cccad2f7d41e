//! Contractions through shared memory, with a tile of accumulators in each thread's registers.

use std::rc::Rc;

use gridlift_ir::{Kind, any_stmt};
use gridlift_poly::{Footprint, Kernel};

use crate::recipes::{Context, Proposal};
use crate::schedule::{AsyncCopies, Method, Schedule, StagedProduct};
use crate::shape::contraction::{COLUMNS, Contraction, NOT_A_CONTRACTION, ROWS};
use crate::shape::{Reason, collapse, has_loop, masks, reroll, size};

/// A group is a square of threads with this side.
const THREADS: i64 = 16;
/// The rows and the columns that a thread may have, and the steps in a stretch, the largest first.
const THREAD_TILES: [[i64; 2]; 5] = [[8, 8], [8, 4], [4, 4], [4, 2], [2, 2]];
const STRETCHES: [i64; 2] = [16, SHORT_STRETCH];
const SHORT_STRETCH: i64 = 8;
/// With this many stages, a copy has three stretches' time to land.
const STAGES: i64 = 4;
/// With this many groups on a multiprocessor, one works while another waits at a barrier. Each thread has 128 registers.
const RESIDENT: u32 = 2;
/// What a term costs a thread at each step, beside 1 for a point.
const TERM_TIME: f64 = 2.0;
/// What a thread may spend on accumulators, and a group on the terms of one stretch.
const ACCUMULATOR_BYTES: i64 = 256;
const STAGE_BYTES: i64 = 16 << 10;
/// A band of this many rows of tiles keeps the terms of the groups that run together in the second-level cache.
const BAND: i64 = 8;
/// The most copies of statements around the loop, to bound the time that compiling takes.
const MOST_STATEMENTS: i64 = 600;

/// The recipe's parameters.
#[derive(Clone, Copy)]
struct Tiling {
    /// The rows and the columns that each thread has.
    each: [i64; 2],
    stretch: i64,
    resident: Option<u32>,
}

pub fn propose(kernel: &Kernel, context: &Context) -> Result<Proposal, Reason> {
    let contraction = Rc::new(recognise(kernel, context.footprints).ok_or(NOT_A_CONTRACTION)?);
    let largest =
        largest_tiling(&contraction).ok_or("even a small tile needs too many registers")?;
    // A quarter of the tile suits planes that would not fill the chip. Spilling to make room for more groups gains nothing.
    let quarter = (largest.each[COLUMNS] >= 4).then(|| Tiling {
        each: largest.each.map(|points| points / 2),
        stretch: SHORT_STRETCH,
        resident: Some(RESIDENT),
    });
    let tilings = [largest].into_iter().chain(quarter);
    let variants = tilings.map(|tiling| schedule(kernel, &contraction, tiling));
    Ok(Proposal::variants(variants.collect()))
}

/// What would let a kernel use the tensor cores.
pub fn advice(kernel: &Kernel) -> Option<&'static str> {
    Contraction::of(kernel)
        .filter(Contraction::lacks_fusing)
        .map(|_| "tensor cores need fused multiply-adds, which -march=x86-64-v3 allows")
}

fn largest_tiling(contraction: &Contraction) -> Option<Tiling> {
    let bytes = contraction.register_bytes();
    let accumulation = &contraction.accumulation;
    let statements = (2 * size(&accumulation.before) + size(&accumulation.after)) as i64;
    let carried = contraction.carried_types().len() as i64;
    let fits = |&Tiling { each, stretch, .. }: &Tiling| {
        let points = each[ROWS] * each[COLUMNS];
        let terms =
            contraction.terms(ROWS) * each[ROWS] + contraction.terms(COLUMNS) * each[COLUMNS];
        points * carried * bytes <= ACCUMULATOR_BYTES
            && terms * THREADS * stretch * bytes <= STAGE_BYTES
            && points * statements <= MOST_STATEMENTS
    };
    let with_each_stretch = |each| {
        STRETCHES.map(|stretch| Tiling {
            each,
            stretch,
            resident: None,
        })
    };
    THREAD_TILES
        .into_iter()
        .flat_map(with_each_stretch)
        .find(fits)
}

fn schedule(kernel: &Kernel, contraction: &Rc<Contraction>, tiling: Tiling) -> Schedule {
    let [rows, columns] = contraction.plane();
    let [own_rows, own_columns] = tiling.each;
    let on_matrix_tiles = contraction.is_fused_product();
    let can_copy = [ROWS, COLUMNS].map(|side| contraction.copied_load(side).is_some());
    // The addresses of sums that start from an array would have to be spilt.
    let before = &contraction.accumulation.before;
    let fits_twice =
        on_matrix_tiles && !any_stmt(before, |stmt| matches!(stmt.kind, Kind::Load { .. }));
    // A term of several loads has so many addresses that a second loop would cost a group its place.
    let has_quick_loop = contraction.sides.iter().any(|side| side.loads.len() == 1);
    let copies = (on_matrix_tiles || can_copy == [true; 2]).then_some(AsyncCopies {
        length: SHORT_STRETCH,
        stages: STAGES,
        on_matrix_tiles,
        has_quick_loop,
        resident: tiling.resident.or(fits_twice.then_some(RESIDENT)),
    });
    let description = format!(
        "contraction, in tiles of {}×{} through shared memory, {own_rows}×{own_columns} in each thread's registers{}",
        own_rows * THREADS,
        own_columns * THREADS,
        if on_matrix_tiles {
            ", on tensor cores where they gain"
        } else {
            ""
        }
    );
    let mut schedule = Schedule::new(kernel, description)
        .tiles(contraction.batch.clone())
        .tiles([rows, columns])
        .threads(rows, THREADS)
        .threads(columns, THREADS)
        .unrolled(rows, own_rows)
        .unrolled(columns, own_columns)
        .in_stretches(contraction.accumulation.steps(), tiling.stretch)
        .by(Method::StagedProduct(StagedProduct {
            contraction: contraction.clone(),
            band: BAND,
            copies,
        }));
    schedule.resident = tiling.resident;
    let step_time = (own_rows * own_columns) as f64 + (own_rows + own_columns) as f64 * TERM_TIME;
    schedule.tile_time = step_time.into();
    schedule
}

/// A convolution's rows and columns are short, so each side takes all the dimensions that are its alone.
fn recognise(kernel: &Kernel, footprints: &[Footprint]) -> Option<Contraction> {
    let mut prepared = masks::masked(kernel, footprints);
    let mut has_inner_sums = kernel.body.iter().any(|stmt| has_loop(stmt.body()));
    let mut found = Contraction::of(kernel).or_else(|| Contraction::of(&prepared));
    if found.is_none() {
        prepared = reroll::rerolled(kernel)?;
        has_inner_sums = true;
        found = Contraction::of(&prepared);
    }
    let found = found?;
    let columns = found.dimensions_of(COLUMNS);
    let mut rows = found.dimensions_of(ROWS);
    rows.retain(|row| columns.iter().all(|column| column.index != row.index));
    let is_convolution = has_inner_sums && rows.len() + columns.len() > 2;
    if !is_convolution {
        return Some(found);
    }
    let widened = collapse::merged(&collapse::merged(&prepared, &rows), &columns);
    Contraction::of(&widened).or(Some(found))
}
