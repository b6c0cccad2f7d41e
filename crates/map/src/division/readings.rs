//! Schedules a nest as it is written, and reads it in other ways for as long as that leaves much to gain.

use gridlift_canon::{Context, Nest, Scatters};
use gridlift_ir::{Cause, Decline, Kind, Stmt, any_stmt};
use gridlift_poly::{
    Aliasing, Analysis, Step, analyse, analyse_untiled, with_expanded_scalars, with_late_stores,
    with_private_scratch, with_sums_apart, with_sums_in_place, without_conflicting_stores,
};

use super::{
    MOSTLY_SERIAL, NEGLIGIBLE_SHARE, has_contraction, has_wavefront, line_buffers, narrow_work,
    serial_share,
};

/// The loops around the sum of a matrix product, and around that of a triangular solve with one right-hand side.
const LOOPS_AROUND_PRODUCT: usize = 2;
const LOOPS_AROUND_SUBSTITUTION: usize = 1;

/// The best schedule for a statement as a whole. The readings that need more of the guard come later.
pub(super) fn schedule(stmt: &Stmt, context: &Context) -> Result<Analysis, Decline> {
    let nest = gridlift_canon::nest(stmt, context, Scatters::Indirect)?;
    if let Some(untiled) =
        analyse_untiled(&nest).filter(|untiled| serial_share(untiled) <= NEGLIGIBLE_SHARE)
    {
        return Ok(untiled);
    }
    let mut best = analyse(&nest, Aliasing::Joined);
    let share = |found: &Result<Analysis, Decline>| found.as_ref().map_or(1.0, serial_share);
    if matches!(&best, Err(decline) if matches!(decline.cause, Cause::Call | Cause::Budget)) {
        return best;
    }
    if let Some(wide) = line_buffers::schedule(stmt, &nest, best.as_ref().ok(), context) {
        return Ok(wide);
    }
    let is_piecemeal =
        |found: &Analysis| serial_share(found) > NEGLIGIBLE_SHARE || repeats_lines(&found.steps);
    if best.as_ref().ok().is_none_or(is_piecemeal)
        && let Some(Ok(private)) =
            with_private_scratch(&nest).map(|nest| analyse(&nest, Aliasing::Joined))
        && !is_piecemeal(&private)
    {
        return Ok(private);
    }
    let contracted = |reading: Option<Nest>| {
        let found = analyse(&reading?, Aliasing::Joined).ok()?;
        has_contraction(&found.steps).then_some(found)
    };
    if !best
        .as_ref()
        .is_ok_and(|found| has_contraction(&found.steps))
        && let Some(found) = contracted(with_sums_in_place(&nest, LOOPS_AROUND_PRODUCT))
            .or_else(|| contracted(with_sums_apart(&nest)))
    {
        return Ok(found);
    }
    let alternatives: [(f64, &dyn Fn() -> Option<Analysis>); 4] = [
        (NEGLIGIBLE_SHARE, &|| {
            analyse(&without_conflicting_stores(&nest)?, Aliasing::Joined).ok()
        }),
        (MOSTLY_SERIAL, &|| {
            let found = analyse(
                &with_sums_in_place(&nest, LOOPS_AROUND_SUBSTITUTION)?,
                Aliasing::Joined,
            )
            .ok()?;
            is_blocked(&found.steps).then_some(found)
        }),
        (MOSTLY_SERIAL, &|| analyse(&nest, Aliasing::Split).ok()),
        (MOSTLY_SERIAL, &|| {
            let scattered = gridlift_canon::nest(stmt, context, Scatters::All).ok()?;
            any_stmt(&scattered.body, |stmt| {
                matches!(stmt.kind, Kind::Update { atomic: false, .. })
            })
            .then_some(())?;
            analyse(&scattered, Aliasing::Joined).ok()
        }),
    ];
    for (good_enough, attempt) in alternatives {
        if share(&best) > good_enough
            && let Some(other) = attempt().filter(|other| serial_share(other) < share(&best) / 2.0)
        {
            best = Ok(other);
        }
    }
    if let Ok(found) = &best
        && has_wavefront(&found.steps)
        && let Some(Ok(lean)) =
            with_late_stores(&found.nest).map(|nest| analyse(&nest, Aliasing::Joined))
        && serial_share(&lean) <= serial_share(found) + NEGLIGIBLE_SHARE
    {
        return Ok(lean);
    }
    // A blocked factorisation has narrow panels too, but they are a small part of its work.
    if let Ok(found) = &best
        && !has_contraction(&found.steps)
        && narrow_work(&found.steps) > 0.0
        && let Some(Ok(wide)) =
            with_expanded_scalars(&found.nest).map(|nest| analyse(&nest, Aliasing::Joined))
        && narrow_work(&wide.steps) < narrow_work(&found.steps) / 2.0
        && serial_share(&wide) <= serial_share(found).max(NEGLIGIBLE_SHARE)
    {
        return Ok(wide);
    }
    best
}

/// Whether a nest goes through blocks of pivots, each of which starts with a corner that takes them one at a time.
fn is_blocked(steps: &[Step]) -> bool {
    steps.iter().any(|step| {
        matches!(step, Step::Repeat(_, inner) if matches!(inner[..], [Step::Repeat(..), Step::Parallel(_), ..]))
    })
}

/// Whether a loop launches kernels of one dimension only, which are likely to be small.
fn repeats_lines(steps: &[Step]) -> bool {
    let is_line =
        |step: &Step| matches!(step, Step::Parallel(kernel) if kernel.dimensions.len() == 1);
    steps.iter().any(|step| matches!(step, Step::Repeat(_, inner) if inner.iter().all(is_line) || repeats_lines(inner)))
}
