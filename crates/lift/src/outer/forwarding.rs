//! Hands an integer that an iteration stores straight to the loads that read it again.
//!
//! Fortran passes every argument by its address, so `call column(j, n + 1)` stores two numbers that the callee loads. Once
//! the task has taken the callee in, addresses and bounds that come from them can be known before the loop starts.

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::scalars::{
    HEADER, Scalar, accesses_of, is_alone, may_read_first, references, written_scalars,
};
use super::source::SourceLoop;
use super::task::Task;
use crate::flow::Flow;

/// Real numbers stay in memory. They reach no address, and folding them into the callee could round otherwise.
pub fn forward_integers(task: &Task, source: &SourceLoop) {
    let Some(flow) = Flow::of(task.function()) else {
        return;
    };
    let references = references(task);
    let mut forwarded = Vec::new();
    for scalar in written_scalars(&references, task) {
        let accesses = accesses_of(scalar, &references, task);
        if !scalar.ty.is_real()
            && !may_read_first(&flow, HEADER, &accesses)
            && is_alone(scalar, &references, task)
        {
            forwarded.push((scalar, accesses));
        }
    }
    for (scalar, accesses) in &forwarded {
        let register = Builder::before(task.entry.terminator()).reserve(scalar.ty);
        let needs_stores = !is_temporary(*scalar, source);
        for &access in accesses {
            if access.is(LLVMStore) && needs_stores {
                Builder::before(access).store(access.operand(0), register);
            } else {
                access.set_operand(access.is(LLVMStore).into(), register);
            }
        }
    }
    if !forwarded.is_empty() {
        (task.function()).run_passes(c"mem2reg,instsimplify,dce");
    }
}

/// Whether the host never reads what an iteration has left in a variable: neither after the loop, nor if it goes on
/// with the original loop at some iteration.
fn is_temporary(scalar: Scalar, source: &SourceLoop) -> bool {
    let variable = scalar.object;
    if !variable.is(LLVMAlloca) || variable.pointee() != scalar.ty || variable.may_be_captured() {
        return false;
    }
    let uses = variable.users();
    let is_direct = |user: &Item| match user.opcode() {
        Some(LLVMStore) => user.operand(0).ty() == scalar.ty,
        Some(LLVMLoad | LLVMCall | LLVMInvoke) => true,
        _ => false,
    };
    let exit = (source.exit).map(|side| source.flow.successors[source.latch][side]);
    let mut starts = [source.header].into_iter().chain(exit);
    scalar.offset == 0
        && uses.iter().all(is_direct)
        && !starts.any(|start| may_read_first(source.flow, start, &uses))
}
