//! Turns a scalar that iterations hand on through memory into a variable of the loop.
//!
//! A seed or a cursor stays in memory if the loop passes its address to a function, as Fortran does with every argument. Once the
//! task has taken that function in, it can keep the scalar in a register. The host loads it before the loop, and stores it afterwards.

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::calls::STOP;
use super::scalars::{
    HEADER, Scalar, accesses_of, is_alone, may_read_first, references, written_scalars,
};
use super::task::Task;
use crate::flow::Flow;

/// A loop that carries more scalars than this through memory is hardly a parallel one.
const MOST_SCALARS: usize = 8;

/// The scalars that an iteration of a flattened task reads before it writes them, and that nothing else in it can touch.
pub fn carried_scalars(task: &Task) -> Vec<Scalar> {
    let Some(flow) = Flow::of(task.function()) else {
        return Vec::new();
    };
    let references = references(task);
    let mut written = written_scalars(&references, task);
    written.retain(|&scalar| {
        let accesses = accesses_of(scalar, &references, task);
        may_read_first(&flow, HEADER, &accesses)
            && is_alone(scalar, &references, task)
            && can_be_loaded_early(scalar, &accesses, &flow)
    });
    if written.len() > MOST_SCALARS {
        written.clear();
    }
    written
}

/// Puts the scalars of a flattened task's frame into registers. Returns whether each has become a variable of the loop.
pub fn promote(task: &Task) -> bool {
    let references = references(task);
    let state = task.parameters().state;
    let mut blocks = task.function().blocks().into_iter();
    let Some(done) = blocks.find(|block| block.terminator().is(LLVMRet)) else {
        return false;
    };
    let at_start = Builder::before(task.entry.terminator());
    let at_end = Builder::before(done.terminator());
    let mut initial_values = Vec::new();
    for promoted in &task.frame.scalars {
        let ty = promoted.scalar.ty;
        let register = at_start.reserve(ty);
        let initial = at_start.load(ty, at_start.field(state, promoted.offset));
        at_start.store(initial, register);
        initial_values.push(initial);
        for access in accesses_of(promoted.scalar, &references, task) {
            access.set_operand(access.is(LLVMStore).into(), register);
        }
        at_end.store(
            at_end.load(ty, register),
            at_end.field(state, promoted.offset),
        );
    }
    task.function().run_passes(c"mem2reg");
    let starts_variable =
        |initial: &Item| matches!(initial.users()[..], [user] if user.is(LLVMPHI));
    let are_variables = initial_values.iter().all(starts_variable);
    task.function().run_passes(c"dce");
    are_variables
}

/// A parameter may be null, so the loop's first iteration must be certain to get to it.
fn can_be_loaded_early(scalar: Scalar, accesses: &[Item], flow: &Flow) -> bool {
    if !scalar.object.is_parameter() {
        return true;
    }
    let Some(&latch) = flow.latches(HEADER).first() else {
        return false;
    };
    let mut before_any_stop = (flow.blocks.iter())
        .flat_map(|block| block.instructions())
        .take_while(|instruction| !instruction.calls(STOP));
    let always_runs = |access: Item| {
        flow.home(access)
            .is_some_and(|home| flow.dominates(home, latch))
    };
    before_any_stop.any(|instruction| accesses.contains(&instruction) && always_runs(instruction))
}
