//! Schedules a long nest for a GPU, in time that is linear in its body, by distributing its independent loops.
//!
//! The solvers of real programs are too large for the scheduler, and their lines share work arrays. But the subscripts
//! alone show that the outer loops are independent, once each iteration has its own copy of those arrays. Each statement
//! of such a loop can then run for all iterations before the next starts, as one kernel.

mod copies;
mod coverage;
mod independence;
mod pieces;

use gridlift_canon::Nest;
use gridlift_ir::{Cause, Decline, Kind};

use self::copies::Copies;
use self::independence::Independence;
use crate::model::Model;
use crate::schedule::Schedule;
use crate::{Aliasing, Analysis, OPERATIONS, Outcome, analyse_model, decline};

/// The most loads, stores, calls and loops in a nest. A driver takes seconds to compile a kernel with so many.
const MOST_NODES: usize = 6000;

/// Analyses a nest whose outermost loop is independent but for its work arrays.
pub fn analyse_by_distribution(nest: &Nest) -> Result<Analysis, Decline> {
    gridlift_isl::budget(OPERATIONS);
    analyse(nest).map_err(|failure| failure.0)
}

fn analyse(nest: &Nest) -> Outcome<Analysis> {
    if nest.folds.iter().any(|fold| !fold.law.commutes()) {
        return decline(
            Cause::Order,
            "a result depends on the order of its iterations",
        );
    }
    let mut model = Model::with_room_for(MOST_NODES, nest, Aliasing::Joined)?;
    let root = only_loop(&model)?;
    let independence = Independence::of(&mut model, root)?;
    let pieces = pieces::of_loop(&model, &independence, root);
    let copies = Copies::allot(&mut model, &independence.work_arrays, &pieces, root)?;
    let steps = copies.steps(&model, &pieces);
    let analysis = analyse_model(model, nest, 0, |_, _| {
        Ok(Schedule {
            steps,
            obstacle: None,
            courses: Vec::new(),
        })
    })?;
    Ok(copies.declared_in(analysis))
}

fn only_loop(model: &Model) -> Outcome<usize> {
    let is_assumption = |id: &usize| matches!(model.nodes[*id].stmt.kind, Kind::Exit { .. });
    let statements: Vec<usize> = (model.roots.iter().copied())
        .filter(|id| !is_assumption(id))
        .collect();
    match statements[..] {
        [root] if independence::has_fixed_length(model, root) => Ok(root),
        _ => decline(
            Cause::Carried,
            "it passes a value from one iteration to the next",
        ),
    }
}
