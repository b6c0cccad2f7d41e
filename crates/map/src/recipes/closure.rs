//! Shortest paths and their kin, in blocks of pivots.

use std::rc::Rc;

use gridlift_poly::Step;

use super::{Context, Proposal, Repetition, require_fixed_sizes};
use crate::schedule::{Method, Schedule};
use crate::shape::Reason;
use crate::shape::closure::Closure;

/// A block of more pivots would spend too long on its own rows and columns.
const PIVOTS_ON_GPU: i64 = 32;
/// The cores gain more from going through the table less often.
const PIVOTS_ON_CORES: i64 = 64;

pub fn on_gpu(repetition: &Repetition, context: &Context) -> Result<Proposal, Reason> {
    let closure = recognise(repetition, context)?;
    Ok(Proposal::when(
        closure.holds(),
        in_blocks(closure, PIVOTS_ON_GPU),
    ))
}

pub fn on_cores(repetition: &Repetition, context: &Context) -> Result<Proposal, Reason> {
    Ok(in_blocks(recognise(repetition, context)?, PIVOTS_ON_CORES).into())
}

fn recognise(repetition: &Repetition, context: &Context) -> Result<Closure, Reason> {
    require_fixed_sizes(context)?;
    let [Step::Wavefront(kernel)] = &repetition.steps[..] else {
        return Err("its body is not one wavefront");
    };
    Closure::of(repetition.rounds, kernel).ok_or("a cell does not take its pivot's row and column")
}

fn in_blocks(closure: Closure, pivots: i64) -> Schedule {
    Schedule::new(&closure.pass, "a closure in blocks of pivots").by(Method::PivotBlocks {
        closure: Rc::new(closure),
        pivots,
    })
}
