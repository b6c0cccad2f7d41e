//! A loop over consecutive points, in vectors where that pays.

mod alignment;
mod cursors;
mod divergent;
mod prefetch;
mod vectorise;

use gridlift_ir::{Builder, Kind, Stmt, Value, any_stmt, logic};

pub use vectorise::{all_lanes, vectorise};

use self::cursors::with_cursors;
use self::vectorise::first_lanes;
use crate::shape::accumulation::Accumulation;
use crate::shape::at;
use crate::shape::jam::{FEWEST_SHARED_TRIPS, jammed};
use crate::shape::lanes::Sweep;

/// Vectors of fewer bytes can only load and store under a mask if their elements have at least so many.
const BYTES_WITH_ALL_MASKS: i64 = 64;
const NARROWEST_MASKED_ELEMENT: i64 = 4;

#[derive(Clone, Copy)]
struct Vectors {
    lanes: i64,
    /// Whether the points that do not fill one run under a mask, and not in scalars.
    has_masks: bool,
}

/// Runs `count` points from `first` on.
pub fn write(b: &mut Builder, sweep: &Sweep, vector_bytes: i64, first: Value, count: Value) {
    let end = first + count;
    let Some(width) = sweep.width else {
        return if sweep.takes_pairs {
            in_pairs(b, sweep, first, count)
        } else {
            in_scalars(b, sweep, first, end)
        };
    };
    let lanes = (vector_bytes / width.element_bytes * width.registers).min(width.most_lanes);
    let vectors = Vectors {
        lanes,
        has_masks: has_masks(sweep.body, vector_bytes),
    };
    let strides_hold = logic::all(sweep.assumed.iter().map(|&(value, is)| value.equals(is)));
    let Some(interior) = &sweep.interior else {
        let body = at(sweep.body, sweep.assumed.clone());
        b.when(strides_hold, |b| {
            in_vectors(b, &body, sweep.index, vectors, first, count)
        });
        return b.when(!strides_hold, |b| in_scalars(b, sweep, first, end));
    };
    let centre = first + count / 2;
    let [below, above] = interior
        .reach
        .map(|reach| reach.replaced(interior.middle, centre));
    let is_usable = strides_hold.replaced(interior.middle, centre) & !below.min(above).less(0);
    let from = is_usable.select((centre - below).max(first), end);
    let to = is_usable.select((centre + above + 1).min(end), end);
    let body = at(
        &at(&interior.body, sweep.assumed.clone()),
        [(interior.middle, centre)],
    );
    in_scalars(b, sweep, first, from);
    in_vectors(b, &body, sweep.index, vectors, from, to - from);
    in_scalars(b, sweep, to, end);
}

/// A mask that the processor lacks becomes a branch for each lane.
fn has_masks(body: &[Stmt], vector_bytes: i64) -> bool {
    let is_narrow = |stmt: &Stmt| {
        stmt.access()
            .is_some_and(|(_, ty)| ty.bytes() < NARROWEST_MASKED_ELEMENT)
    };
    vector_bytes >= BYTES_WITH_ALL_MASKS || !any_stmt(body, is_narrow)
}

/// Whether points have no statement but loads and stores, with the arithmetic in their operands.
fn only_moves_data(body: &[Stmt]) -> bool {
    let is_access = |stmt: &Stmt| matches!(stmt.kind, Kind::Load { .. } | Kind::Store { .. });
    body.iter().all(is_access)
}

fn in_scalars(b: &mut Builder, sweep: &Sweep, first: Value, end: Value) {
    b.repeat(end - first, |b, step| {
        b.extend(at(sweep.body, [(sweep.index, first + step)]))
    });
}

/// A sum along one row waits for each addition, and two fill each other's waits.
///
/// Rows from both halves make two streams that the prefetcher can follow. Neighbours would confuse it.
fn in_pairs(b: &mut Builder, sweep: &Sweep, first: Value, count: Value) {
    let samples = [first, first + count / 2];
    let are_long = b.when(!count.less(2), |b| has_long_rows(b, sweep, samples));
    let half = are_long.select(count / 2, 0);
    let all_pairs = b.repeat(half, |b, step| {
        let points =
            [first + step, first + half + step].map(|point| at(sweep.body, [(sweep.index, point)]));
        b.extend(jammed(points.into()));
    });
    all_pairs.unroll = Some(1);
    b.repeat(count - half * 2, |b, step| {
        let mut point = at(sweep.body, [(sweep.index, first + half * 2 + step)]);
        // The remainder of an unrolled loop would be one more wrong prediction in each short row.
        for stmt in &mut point {
            if let Kind::Loop(inner) = &mut stmt.kind {
                inner.unroll = Some(1);
            }
        }
        b.extend(point);
    });
}

/// Whether some points' loops are so long, on average, that pairs can share them.
fn has_long_rows(b: &mut Builder, sweep: &Sweep, samples: [Value; 2]) -> Value {
    let [one, other] = samples.map(|point| {
        let body = at(sweep.body, [(sweep.index, point)]);
        let row = Accumulation::of_point(&body).expect("only accumulations go in pairs");
        b.extend(row.before);
        row.guard.select(row.trips, 0)
    });
    !(one + other).less(2 * FEWEST_SHARED_TRIPS)
}

fn in_vectors(
    b: &mut Builder,
    body: &[Stmt],
    index: Value,
    Vectors { lanes, has_masks }: Vectors,
    first: Value,
    count: Value,
) {
    let vector = |from: Value, mask: Value| {
        with_cursors(prefetch::down_columns(vectorise(body, index, from, mask)))
    };
    let write_whole = |b: &mut Builder, from: Value, count: Value| {
        let whole = b.repeat(count / lanes, |b, step| {
            prefetch::ahead(b, body, index, from + step * lanes, lanes);
            b.extend(vector(from + step * lanes, all_lanes(lanes as u16)));
        });
        whole.unroll = Some(1);
    };
    let write_part = |b: &mut Builder, from: Value, count: Value| {
        if has_masks {
            b.when(!count.equals(0), |b| {
                b.extend(vector(from, first_lanes(lanes as u16, count)));
            });
        } else {
            b.repeat(count, |b, step| b.extend(at(body, [(index, from + step)])));
        }
    };
    let write_run = |b: &mut Builder, from: Value, count: Value| {
        write_whole(b, from, count);
        write_part(b, from + count - count % lanes, count % lanes);
    };
    let Some(lead) = alignment::lead(body, index, first, lanes) else {
        return write_run(b, first, count);
    };
    // The same code takes the lead and then the rest, so that there is no third copy of the body.
    let lead = count.less(alignment::SHORTEST_SWEEP).select(0.into(), lead);
    let runs = b.repeat(lead.equals(0).select(1.into(), 2), |b, run| {
        let is_lead = run.equals(0) & !lead.equals(0);
        let from = is_lead.select(first, first + lead);
        write_run(b, from, is_lead.select(lead, count - lead));
    });
    runs.unroll = Some(1);
}
