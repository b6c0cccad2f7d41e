//! Arrays that a function makes for one region alone. What they hold afterwards does not matter.

use llvm_sys::LLVMOpcode::{LLVMAlloca, LLVMCall, LLVMGetElementPtr, LLVMICmp, LLVMInvoke, LLVMLoad, LLVMStore};

use crate::flow::Flow;
use crate::llvm::Item;
use crate::site::Extent;

/// C's function, and C++'s operators for one object and for an array.
const ALLOCATORS: [&str; 3] = ["malloc", "_Znwm", "_Znam"];
const RELEASERS: [&str; 5] = ["free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"];

/// What the rest of the function does with an array.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outside {
    /// Each run of the region finds it newly made.
    Nothing,
    Writes,
    Anything,
}

pub(crate) fn outside(flow: &Flow, extent: &Extent, array: Item) -> Outside {
    let is_made_here = array.is(LLVMAlloca) || is_call_of(array, &ALLOCATORS) || is_call_of(array, &["calloc"]);
    let Some(home) = flow.home(array).filter(|_| is_made_here) else { return Outside::Anything };
    let is_new = !is_call_of(array, &["calloc"]) && flow.parent[home] == flow.parent[extent.loops[0].0];
    through(flow, extent, array).max(if is_new { Outside::Nothing } else { Outside::Writes })
}

fn through(flow: &Flow, extent: &Extent, pointer: Item) -> Outside {
    let is_inside = |item: Item| flow.home(item).is_some_and(|block| extent.blocks.contains(&block));
    let by = |user: Item| {
        let calls = |names: &[&str]| names.iter().any(|name| user.calls(name));
        let writes = user.is(LLVMStore) && user.operand(0) != pointer || calls(&["llvm.memset"]);
        match is_inside(user) {
            false if is_inside(pointer) => Outside::Anything,
            _ if user.is(LLVMGetElementPtr) => through(flow, extent, user),
            _ if user.is(LLVMICmp) => Outside::Nothing,
            true if writes || user.is(LLVMLoad) || calls(&["llvm.memcpy", "llvm.memmove"]) => Outside::Nothing,
            false if is_call_of(user, &RELEASERS) || calls(&["llvm.lifetime.start", "llvm.lifetime.end"]) => {
                Outside::Nothing
            }
            false if writes => Outside::Writes,
            _ => Outside::Anything,
        }
    };
    pointer.users().into_iter().map(by).max().unwrap_or(Outside::Nothing)
}

fn is_call_of(item: Item, names: &[&str]) -> bool {
    (item.is(LLVMCall) || item.is(LLVMInvoke)) && names.contains(&&*item.callee().name())
}
