//! A loop whose rounds all add to the same array can share them out, with a copy of the array for each thread. If each round is
//! a parallel plane by itself, it is better to run the rounds in turn.

use gridlift_ir::{Kind, Stmt, any_stmt, walk};
use gridlift_poly::{Analysis, Step};

use super::{NEGLIGIBLE_SHARE, Part, weights_of_parts};

/// Whether a nest is only parallel as a scatter, although no address in its inner loops is data.
pub(super) fn are_scattered(analysis: &Analysis) -> bool {
    let mut loaded = Vec::new();
    walk(&analysis.nest.body, &mut |stmt| {
        if let Kind::Load { result, .. } = stmt.kind {
            loaded.push(result);
        }
    });
    let is_regular_update = |stmt: &Stmt| match stmt.kind {
        Kind::Update { place, .. } => !place.address.uses_any(|own| loaded.contains(own)),
        _ => false,
    };
    let mut round = analysis.nest.body.iter().flat_map(Stmt::body);
    round.any(|inner| any_stmt(inner.body(), is_regular_update))
}

/// Whether the parts of a round are parallel without a scatter, and some have several dimensions.
pub(super) fn are_planes(parts: &[Part]) -> bool {
    let nests = || {
        parts.iter().filter_map(|part| match part {
            Part::Nest(_, analysis) => Some(analysis),
            _ => None,
        })
    };
    let is_plane = |step: &Step| matches!(step, Step::Parallel(own) if own.dimensions.len() > 1);
    let is_update = |stmt: &Stmt| matches!(stmt.kind, Kind::Update { .. });
    weights_of_parts(parts).serial_share() <= NEGLIGIBLE_SHARE
        && nests().any(|nest| nest.steps.iter().any(is_plane))
        && !nests().any(|nest| any_stmt(&nest.nest.body, is_update))
}
