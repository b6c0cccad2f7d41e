//! Works out how a nest can run in parallel, what memory it touches, and what must hold for both to be right.
//!
//! The model is affine where it can be and opaque elsewhere. A statement may hold branches and loops that depend on
//! data, and an unknown subscript stands for any. What cannot be proved while compiling becomes a [`Check`].

mod analysis;
mod check;
mod collisions;
mod dealing;
mod deferred_writes;
mod distribution;
mod expansion;
mod exposure;
mod extremes;
mod footprint;
mod freshness;
mod in_place;
mod inspector;
mod late_stores;
mod legality;
mod line_buffers;
mod listed_terms;
mod model;
mod packed_rows;
mod privatisation;
mod schedule;
mod speculation;
mod sums_apart;
mod untiling;

use gridlift_canon::Nest;
use gridlift_ir::{Cause, Decline, Stmt};

pub use analysis::{Analysis, Course, Dimension, Kernel, Step, Survey, Weights};
pub use check::Check;
pub use dealing::analyse_dealing;
pub use deferred_writes::analyse_deferred;
pub use distribution::analyse_by_distribution;
pub use expansion::with_expanded_scalars;
pub use footprint::Footprint;
pub use in_place::with_sums_in_place;
pub use late_stores::with_late_stores;
pub use line_buffers::analyse_without_line_buffers;
pub use listed_terms::analyse_listed_terms;
pub use packed_rows::GAP_BETWEEN_ROWS;
pub use privatisation::with_private_scratch;
pub use speculation::{CONFLICT, without_conflicting_stores};
pub use sums_apart::with_sums_apart;
pub use untiling::analyse_untiled;

use model::Model;
use schedule::Repetition;

/// The isl operations that one nest may use.
const OPERATIONS: u64 = 3_000_000;
/// A nest that is mostly serial only gets an inspector of at most this many loops within each other.
const MOST_LOOPS_OF_IDLE_INSPECTOR: usize = 2;

/// Which accesses through one pointer are taken to belong to one array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aliasing {
    /// All that may be related.
    Joined,
    /// Only those at the same unexplained offset. The guard checks that the others are apart.
    Split,
}

/// Analyses and schedules a nest.
pub fn analyse(nest: &Nest, aliasing: Aliasing) -> Result<Analysis, Decline> {
    gridlift_isl::budget(OPERATIONS);
    analyse_at_depth(nest, aliasing, 0).map_err(|failure| failure.0)
}

/// `depth` counts the inspectors that this nest serves.
fn analyse_at_depth(nest: &Nest, aliasing: Aliasing, depth: u32) -> Outcome<Analysis> {
    let model = Model::of(nest, aliasing)?;
    analyse_model(model, nest, depth, |model, repetition| {
        schedule::run(model, nest, repetition)
    })
}

fn analyse_model(
    mut model: Model,
    nest: &Nest,
    depth: u32,
    find_schedule: impl FnOnce(&mut Model, Repetition) -> Outcome<schedule::Schedule>,
) -> Outcome<Analysis> {
    let footprints = footprint::all(&mut model, nest)?;
    let inspection = inspector::nest_for(&mut model, nest, depth)?;
    // A deep inspector takes long to schedule, and a nest that stays serial would gain nothing from it.
    let is_deep = inspection
        .as_ref()
        .is_some_and(|own| loop_depth(&own.body) > MOST_LOOPS_OF_IDLE_INSPECTOR);
    let repetition = if is_deep {
        Repetition::IfMostlyParallel
    } else {
        Repetition::Always
    };
    let schedule::Schedule {
        steps,
        obstacle,
        courses,
    } = find_schedule(&mut model, repetition)?;
    let inspector = inspector::schedule(inspection, depth)?;
    let names = footprint::array_names(&model, &footprints);
    let checks = model.finish_checks();
    Ok(Analysis {
        nest: nest.clone(),
        checks: checks.direct,
        inspector,
        inspected_checks: checks.inspected,
        survey: None,
        names,
        footprints,
        steps,
        obstacle,
        courses,
    })
}

fn loop_depth(block: &[Stmt]) -> usize {
    block
        .iter()
        .map(|stmt| usize::from(stmt.as_loop().is_some()) + loop_depth(stmt.body()))
        .max()
        .unwrap_or(0)
}

/// A decline that isl's errors convert to.
struct Failure(Decline);

type Outcome<T> = Result<T, Failure>;

fn decline<T>(cause: Cause, detail: impl Into<String>) -> Outcome<T> {
    Err(Failure(cause.because(detail)))
}

impl From<gridlift_isl::Error> for Failure {
    fn from(error: gridlift_isl::Error) -> Self {
        Self(match error {
            gridlift_isl::Error::Budget => {
                Cause::Budget.because("it is too complex to analyse; split it into simpler loops")
            }
            failed => Cause::Internal.because(failed.to_string()),
        })
    }
}
