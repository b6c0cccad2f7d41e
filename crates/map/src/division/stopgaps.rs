//! Loops that the cores run as written or as outer loops, but that a GPU can take too.
//!
//! Alone, such a loop would seldom gain from a GPU. In a time step it saves bringing all arrays home. It is one of three kinds:
//! it writes through indices, it only tests its data, or it has a call on a branch that is never taken.

use gridlift_canon::{Context, Permissions, weight};
use gridlift_ir::{Callee, Cause, Decline, Kind, Region, Stmt, any_stmt, walk_mut};
use gridlift_poly::{Analysis, Step, analyse_deferred};

use super::{
    Division, LIGHT, MOSTLY_SERIAL, NEGLIGIBLE_SHARE, Part, is_candidate, schedule, serial_share,
};

impl Division {
    /// That of a region for a GPU alone. Each of its loops must be one parallel nest.
    pub fn of_stopgap(region: &Region, permissions: Permissions) -> Result<Self, Decline> {
        let context = Context::of(region, permissions);
        let part = |stmt: &Stmt| {
            Ok(match is_candidate(stmt) {
                true => Part::Nest(stmt.clone(), Box::new(parallel_nest(stmt, &context)?)),
                false => Part::Plain(stmt.clone()),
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
                found.inspector.is_some() && serial_share(found) > MOSTLY_SERIAL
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
    let deferred = gridlift_canon::nest_with_deferred_writes(stmt, context)?;
    let only_tests =
        !any_stmt(stmt.body(), |inner| inner.written().is_some()) && deferred.nest.folds.is_empty();
    let analysis = if !deferred.lists.is_empty() {
        analyse_deferred(&deferred)?
    } else if only_tests || any_stmt(stmt.body(), is_fatal) {
        schedule(stmt, context)?
    } else {
        return Err(Cause::Dependence.because("the scheduler has had it already"));
    };
    if is_parallel(&analysis) {
        return Ok(analysis);
    }
    Err(analysis
        .obstacle
        .unwrap_or_else(|| Cause::Small.because("too little of it is parallel")))
}

/// A loop that only tests has all its work in its inspector.
fn is_parallel(analysis: &Analysis) -> bool {
    match &analysis.inspector {
        Some(inspector) if Step::weights(&analysis.steps) == (0.0, 0.0) => is_parallel(inspector),
        _ => serial_share(analysis) <= NEGLIGIBLE_SHARE,
    }
}
