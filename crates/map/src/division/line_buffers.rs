//! A loop whose rows share line buffers is, without them, one box of independent points.

use gridlift_canon::{Context, Nest};
use gridlift_ir::Stmt;
use gridlift_poly::{Analysis, Step, analyse_without_line_buffers};

use super::narrow_work;

/// The schedule of a statement's nest without its line buffers, if that has more threads than the one `with_buffers`.
pub(super) fn schedule(
    stmt: &Stmt,
    nest: &Nest,
    with_buffers: Option<&Analysis>,
    context: &Context,
) -> Option<Analysis> {
    if nest.scratch.is_empty() && with_buffers.is_some_and(is_wide) {
        return None;
    }
    let blank = &context.blank_arrays;
    let found = analyse_without_line_buffers(nest, |array| blank.belongs_to(array, stmt))?;
    // The original loops, which run when a check fails, might read what an earlier run has left in a buffer.
    let mut checks = found.checks.iter().chain(&found.inspected_checks);
    let is_settled = checks.all(|check| blank.keeps_holding(check.condition, stmt));
    (is_settled && is_wide(&found)).then_some(found)
}

/// Whether each step is one launch, with a thread for each element that it writes.
fn is_wide(analysis: &Analysis) -> bool {
    let is_launch = |step: &Step| matches!(step, Step::Parallel(_));
    analysis.steps.iter().all(is_launch) && narrow_work(&analysis.steps) == 0.0
}
