//! Loops around steps that do better than one launch for each step.

use std::rc::Rc;

use gridlift_poly::{Dimension, Kernel, Step};

use super::{GROUP, Repetition};
use crate::recipes::{Context, Proposal, require_fixed_sizes};
use crate::schedule::{Method, Schedule};
use crate::shape::copy_back::CopyBack;
use crate::shape::{Reason, corner};

/// The statements of all steps, which tell a launch what its kernel needs.
pub(super) fn all_statements(repetition: &Repetition, dimensions: &[Dimension]) -> Kernel {
    let mut body = Vec::new();
    Step::for_each_block(&repetition.steps, &mut |block| body.extend(block.clone()));
    Kernel {
        dimensions: dimensions.to_vec(),
        body,
    }
}

pub fn one_group(repetition: &Repetition, _: &Context) -> Result<Proposal, Reason> {
    let rounds = repetition.rounds;
    let kernels = corner::kernels(&rounds, &repetition.steps)
        .ok_or("its kernels are not small at every size")?;
    let kernels = kernels.into_iter().cloned().collect();
    let mut schedule = Schedule::new(
        &all_statements(repetition, &[]),
        "a block of pivots, in one group",
    )
    .by(Method::OneGroup { rounds, kernels });
    schedule.group_size = GROUP;
    Ok(schedule.into())
}

pub fn alternating(repetition: &Repetition, context: &Context) -> Result<Proposal, Reason> {
    require_fixed_sizes(context)?;
    let found = CopyBack::of(repetition.rounds, &repetition.steps, context.footprints)
        .ok_or("its body is not one sweep and a copy back")?;
    let schedule = Schedule::new(&found.sweep, "sweeps to and fro between two arrays");
    Ok(schedule.by(Method::Alternating(Rc::new(found))).into())
}
