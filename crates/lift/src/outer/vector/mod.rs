//! A second task that runs neighbouring iterations together, each in one lane of the vectors.
//!
//! It serves bodies whose own loops cannot use vectors, such as line solves and the physics of one column or element.
//! Each lane goes through the operations of its iteration in their order, so the bits are those of the scalar task.

mod cost;
mod emit;
mod interleaving;
mod operations;
mod shapes;

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;
use gridlift_summary::{LoopId, Role};

use self::interleaving::Interleaving;
use self::shapes::{Shape, Shapes};
use super::Body;
use super::arrays::Arrays;
use super::calls::{self, Effect};
use super::order::Split;
use super::roots::{self, Source};
use super::tape::Tape;
use super::task::Draft;
use crate::rounding;

/// The code, and what the runtime must know to lay out its scratch.
pub struct VectorTask {
    pub draft: Draft,
    /// For each shift, the size of the elements that the lanes have side by side.
    pub element_bytes: Vec<u8>,
    /// Whether it has local variables that do not go on the thread's own stack.
    pub needs_stack: bool,
}

/// A task, with all that is known about it before its vector twin is written.
#[derive(Clone, Copy)]
struct Subject<'a> {
    body: &'a Body,
    split: &'a Split,
    arrays: &'a Arrays,
    tape: &'a Tape,
    interleaving: &'a Interleaving,
}

impl VectorTask {
    /// Comes before the scalar task is instrumented, and leaves that as it is.
    pub fn of(body: &Body, split: &Split, arrays: &Arrays, tape: &Tape) -> Result<Self, Decline> {
        check_order(body, split, tape)?;
        if arrays.list.iter().any(|array| array.role == Role::Stamped) {
            return Err(Cause::Irregular
                .because("the part of a work array that it uses depends on the data"));
        }
        for instruction in body.task.instructions() {
            rounding::check_estimates(body.task.function(), instruction)?;
            let objection = match calls::is_call(instruction).then(|| calls::effect(instruction)) {
                Some(Effect::Compares { .. }) => "it compares strings or blocks of memory",
                Some(Effect::Updates(_)) => "it passes an address to a function of the library",
                Some(Effect::Checked) => "it calls a recursive function",
                _ => continue,
            };
            return Err(Cause::Call.because(objection));
        }
        let interleaving = Interleaving::of(body, arrays)?;
        let subject = Subject {
            body,
            split,
            arrays,
            tape,
            interleaving: &interleaving,
        };
        let shapes = Shapes::of(subject);
        check_memory(subject, &shapes)?;
        cost::check_gain(subject, &shapes)?;
        let draft = emit::emit(subject, &shapes)?;
        let is_lent = |&local: &Item| {
            local.is(LLVMAlloca) && emit::bytes_on_own_stack(local, &body.task).is_none()
        };
        let needs_stack = body.accesses.locals.iter().any(is_lent);
        Ok(Self {
            draft,
            element_bytes: interleaving.scratch_element_bytes,
            needs_stack,
        })
    }
}

/// The lanes can only find their own starts and their own places on the tape where these lie at fixed distances.
fn check_order(body: &Body, split: &Split, tape: &Tape) -> Result<(), Decline> {
    if !split.early.is_empty() {
        return Err(Cause::Carried.because("a recurrence links its iterations"));
    }
    if split.has_marker() {
        return Err(Cause::Irregular.because("a list may fill up in any of its iterations"));
    }
    let runs_once = |block: usize| {
        body.control.level(block) == Some(LoopId::OUTER) && body.control.always_runs(block)
    };
    if tape
        .fragments
        .iter()
        .all(|fragment| runs_once(fragment.block))
    {
        Ok(())
    } else {
        Err(Cause::Irregular
            .because("its iterations may make different numbers of ordered updates"))
    }
}

/// Memory that the lanes share must come and go for all of them at once.
fn check_memory(subject: Subject, shapes: &Shapes) -> Result<(), Decline> {
    let Subject {
        body, interleaving, ..
    } = subject;
    let is_shared =
        |source: &Source| matches!(*source, Source::Local(local) if interleaving.holds(local));
    for (block, handle) in body.control.flow.blocks.iter().enumerate() {
        let is_uniform = |operand: Item| shapes.seen_from(operand, block) == Shape::Uniform;
        for instruction in handle.instructions() {
            let effect = calls::is_call(instruction).then(|| calls::effect(instruction));
            let concerns_all_lanes = match effect {
                Some(Effect::Frees) => roots::sources(&body.task, instruction.operand(0))
                    .iter()
                    .any(is_shared),
                Some(Effect::Hint) => instruction.calls("llvm.stackrestore"),
                _ => instruction.is(LLVMAlloca) || interleaving.holds(instruction),
            };
            if concerns_all_lanes
                && (shapes.is_masked(block) || !instruction.operands().into_iter().all(is_uniform))
            {
                return Err(
                    Cause::Irregular.because("its iterations allocate different amounts of memory")
                );
            }
        }
    }
    Ok(())
}
