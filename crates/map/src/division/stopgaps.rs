//! Loops that the cores run as written or as outer loops, but that a GPU can take too.
//!
//! Alone, such a loop would seldom gain from a GPU. In a time step it saves bringing all arrays home. It is one of four kinds:
//! it writes through indices, it only tests its data, it has a call on a branch that is never taken, or it has sums in order.

use gridlift_canon::{Context, Permissions, weight};
use gridlift_ir::{Callee, Cause, Decline, Kind, Region, Stmt, any_stmt, walk_mut};
use gridlift_poly::{Analysis, Step, Weights, analyse_deferred, analyse_listed_terms};

use super::{
    Division, LIGHT, MOSTLY_SERIAL, NEGLIGIBLE_SHARE, Part, is_candidate, schedule, serial_share,
};
use crate::recipes::gpu::long_sums;

impl Division {
    /// That of a region for a GPU alone. Each of its loops must be one parallel nest.
    pub fn of_stopgap(region: &Region, permissions: Permissions) -> Result<Self, Decline> {
        let context = Context::of(region, permissions);
        let part = |stmt: &Stmt| {
            Ok(if is_candidate(stmt) {
                Part::Nest(stmt.clone(), Box::new(parallel_nest(stmt, &context)?))
            } else {
                Part::Plain(stmt.clone())
            })
        };
        Ok(Self {
            parts: region
                .body
                .iter()
                .map(part)
                .collect::<Result<_, Decline>>()?,
            context,
            ..Self::default()
        })
    }

    /// The form for a GPU of any other region, if it has such loops between its parallel ones.
    pub fn with_stopgaps(&self) -> Option<Self> {
        let mut changed = self.clone();
        fill_gaps(&mut changed.parts, &self.context).then_some(changed)
    }

    /// The form in which the cores repeat a GPU's lost work. A call that the GPU has finished has made no fatal call.
    pub fn for_replay(&self) -> Self {
        let as_written = |part: &Part| {
            let mut stmt = part.stmt().clone();
            walk_mut(std::slice::from_mut(&mut stmt), &mut |inner| {
                if is_fatal(inner) {
                    inner.kind = Kind::Group(Vec::new());
                }
            });
            Part::Plain(stmt)
        };
        Self {
            parts: self.parts.iter().map(as_written).collect(),
            only_replays: true,
            ..self.clone()
        }
    }
}

/// Returns whether any part has changed.
fn fill_gaps(parts: &mut [Part], context: &Context) -> bool {
    let mut has_changed = false;
    for part in parts {
        let stmt = part.stmt().clone();
        let is_gap = match part {
            Part::Loop(_, inner) => {
                has_changed |= fill_gaps(inner, context);
                false
            }
            Part::Nest(_, found) => {
                let has_sums = || {
                    let mut carried = stmt.as_loop().into_iter().flat_map(|own| &own.carried);
                    carried.any(|own| own.current.ty().is_float()) && !suits_gpu(found)
                };
                serial_share(found) > MOSTLY_SERIAL && (found.inspector.is_some() || has_sums())
            }
            Part::Plain(_) => {
                stmt.as_loop().is_some() && weight(std::slice::from_ref(&stmt)) > LIGHT
            }
            Part::Zeroing(..) => false,
        };
        if is_gap && let Ok(analysis) = parallel_nest(&stmt, context) {
            *part = Part::Nest(stmt, Box::new(analysis));
            has_changed = true;
        }
    }
    has_changed
}

fn is_fatal(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, Kind::Call { callee: Callee::Fatal(_), results, .. } if results.is_empty())
}

fn parallel_nest(stmt: &Stmt, context: &Context) -> Result<Analysis, Decline> {
    let deferred = match gridlift_canon::nest_with_deferred_writes(stmt, context) {
        Err(decline) if decline.cause == Cause::Order => {
            return with_listed_terms(stmt, context).ok_or(decline);
        }
        other => other?,
    };
    let only_tests =
        !any_stmt(stmt.body(), |inner| inner.written().is_some()) && deferred.nest.folds.is_empty();
    let analysis = if !deferred.lists.is_empty() {
        analyse_deferred(&deferred)?
    } else if only_tests || any_stmt(stmt.body(), is_fatal) {
        schedule(stmt, context)?
    } else {
        // Heavy terms are listed for the cores too, but a region of nothing else may have been too serial for them.
        let has_listed_terms = !deferred.nest.scratch.is_empty();
        let listed = has_listed_terms.then(|| with_listed_terms(stmt, context));
        return (listed.flatten())
            .ok_or_else(|| Cause::Dependence.because("the scheduler has had it already"));
    };
    if is_parallel(&analysis) {
        return Ok(analysis);
    }
    Err(analysis
        .obstacle
        .unwrap_or_else(|| Cause::Small.because("too little of it is parallel")))
}

fn with_listed_terms(stmt: &Stmt, context: &Context) -> Option<Analysis> {
    let nest = gridlift_canon::nest_with_listed_terms(stmt, context).ok()?;
    analyse_listed_terms(&nest).ok().filter(suits_gpu)
}

/// Whether all that is serial in a nest is long sums, which a GPU adds in chunks.
fn suits_gpu(analysis: &Analysis) -> bool {
    analysis.steps.iter().all(|step| match step {
        Step::Parallel(_) => true,
        Step::Serial(body) => long_sums(body).is_ok(),
        Step::Wavefront(_) | Step::Repeat(..) => false,
    })
}

/// A loop that only tests has all its work in its inspector.
fn is_parallel(analysis: &Analysis) -> bool {
    match &analysis.inspector {
        Some(inspector) if Step::weights(&analysis.steps) == Weights::default() => {
            is_parallel(inspector)
        }
        _ => serial_share(analysis) <= NEGLIGIBLE_SHARE,
    }
}
