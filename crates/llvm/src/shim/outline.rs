//! The functions of `shim/outline.cpp`: copying a loop into a function of its own, and editing control flow.

use std::ffi::CStr;

use llvm_sys::error::LLVMConsumeError;
use llvm_sys::transforms::pass_builder::*;

use super::Slice;
use crate::ffi::queries;
use crate::{Block, Item};

/// A loop, and the new function's blocks around its copy.
pub struct LoopCopy<'a> {
    /// The header comes first.
    pub blocks: &'a [Block],
    /// The block that repeats the loop.
    pub latch: Block,
    /// Instructions from outside the loop that are copied too, each after those that it uses.
    pub imports: &'a [Item],
    /// Each other value from outside, and what stands for it.
    pub inputs: &'a [[Item; 2]],
    /// Each phi of the header, and what its copy starts as.
    pub initial_values: &'a [[Item; 2]],
    /// It lacks its final branch.
    pub entry: Block,
    /// Where the latch leaves for.
    pub done: Block,
    /// Where all other exits lead.
    pub stopped: Block,
}

#[repr(C)]
struct RawLoopCopy {
    blocks: Slice<Block>,
    latch: Block,
    imports: Slice<Item>,
    inputs: Slice<[Item; 2]>,
    initial_values: Slice<[Item; 2]>,
    entry: Block,
    done: Block,
    stopped: Block,
}

#[repr(C)]
struct Separated {
    access: Item,
    array: usize,
}

unsafe extern "C" {
    fn gridlift_shim_copy_loop(copy: &RawLoopCopy, wanted: *mut Item, count: usize);
    fn gridlift_shim_inherit_attributes(heir: Item, from: Item);
    fn gridlift_shim_prune(function: Item);
    fn gridlift_shim_inline(call: Item) -> bool;
    fn gridlift_shim_pin(call: Item, target: Item);
    fn gridlift_shim_has_address_taken(function: Item) -> bool;
    fn gridlift_shim_may_be_captured(object: Item) -> bool;
    fn gridlift_shim_is_thread_dependent(value: Item) -> bool;
    fn gridlift_shim_only_computes(call: Item) -> bool;
    fn gridlift_shim_leave_if(before: Item, condition: Item, target: Block);
    fn gridlift_shim_run_rarely(first: Item, last: Item, condition: Item);
    fn gridlift_shim_separate(
        accesses: *const Separated,
        length: usize,
        are_apart: *const bool,
        count: usize,
    );
    fn gridlift_shim_clone(original: Item) -> Item;
    fn gridlift_shim_forbid_reordering(instruction: Item);
    fn gridlift_shim_forbid_fusing(instruction: Item);
    fn gridlift_shim_copy_function(function: Item) -> Item;
    fn gridlift_shim_copy_with_last_parameter(function: Item) -> Item;
    fn gridlift_shim_with_last_argument(call: Item, callee: Item, last: Item) -> Item;
    fn gridlift_shim_divert_edges(from: Block, old: Block, target: Block);
    fn gridlift_shim_strip_debug_info(function: Item);
    fn gridlift_shim_is_valid_function(function: Item) -> bool;
    fn gridlift_shim_align_loop(branch: Item, bytes: u32);
    fn gridlift_shim_mark_cold(call: Item);
    fn gridlift_shim_bypass_if_empty(block: Block);
    fn gridlift_shim_interpose(to: Block, from: *const Block, count: usize) -> Block;
    fn gridlift_shim_merge(original: Item, copy: Item, users: *const Item, count: usize);
    fn gridlift_shim_separate_edges(function: Item) -> bool;
    fn gridlift_shim_keep_aliases(
        hosts: *const Item,
        host_count: usize,
        bystanders: *const Item,
        bystander_count: usize,
    );
    fn gridlift_shim_keep_conditions(
        function: Item,
        branches: *const Item,
        count: usize,
        blocks: *const Block,
        block_count: usize,
    );
    fn gridlift_shim_drop_promises(function: Item);
}

impl LoopCopy<'_> {
    /// Makes the copy, and returns what stands in it for each of some values.
    pub fn make(&self, wanted: &[Item]) -> Vec<Item> {
        let raw = RawLoopCopy {
            blocks: Slice::of(self.blocks),
            latch: self.latch,
            imports: Slice::of(self.imports),
            inputs: Slice::of(self.inputs),
            initial_values: Slice::of(self.initial_values),
            entry: self.entry,
            done: self.done,
            stopped: self.stopped,
        };
        let mut copies = wanted.to_vec();
        // SAFETY: the handles are live, the slices outlive the call, and their layout is the shim's.
        unsafe { gridlift_shim_copy_loop(&raw, copies.as_mut_ptr(), copies.len()) };
        copies
    }
}

/// Tells the optimiser which accesses never meet. `accesses[a]` are those of array `a`.
pub fn separate(accesses: &[Vec<Item>], are_apart: impl Fn(usize, usize) -> bool) {
    let count = accesses.len();
    let table: Vec<bool> = (0..count * count)
        .map(|pair| are_apart(pair / count, pair % count))
        .collect();
    let mut list = Vec::new();
    for (array, own) in accesses.iter().enumerate() {
        list.extend(own.iter().map(|&access| Separated { access, array }));
    }
    // SAFETY: the handles are live instructions, and the table has an entry for each pair of arrays.
    unsafe { gridlift_shim_separate(list.as_ptr(), list.len(), table.as_ptr(), count) }
}

queries!(Item {
    /// Gives a new function the processor and the floating-point rules of another.
    pub fn inherit_attributes(self, from: Item) { gridlift_shim_inherit_attributes(self, from) }
    /// Makes a function's invokes calls, and removes the blocks and branches that can then never run.
    pub fn prune(self) { gridlift_shim_prune(self) }
    /// Replaces a call by its callee's body, and returns whether that was possible.
    pub fn inline(self) -> bool { gridlift_shim_inline(self) }
    /// Puts a direct call before a call through a pointer, for when that points to the target.
    pub fn pin(self, target: Item) { gridlift_shim_pin(self, target) }
    /// Whether a function is used otherwise than in direct calls.
    pub fn has_address_taken(self) -> bool { gridlift_shim_has_address_taken(self) }
    /// Whether a pointer into a variable or a parameter may be held in memory, or reach a function that keeps it.
    pub fn may_be_captured(self) -> bool { gridlift_shim_may_be_captured(self) }
    /// Whether a value is a constant that differs from thread to thread.
    pub fn is_thread_dependent(self) -> bool { gridlift_shim_is_thread_dependent(self) }
    /// Whether a call always returns, and touches no memory.
    pub fn only_computes(self) -> bool { gridlift_shim_only_computes(self) }
    /// Branches to a block without phis before an instruction, if a condition holds. That is expected to be rare.
    pub fn leave_if(self, condition: Item, target: Block) { gridlift_shim_leave_if(self, condition, target) }
    /// Has the instructions from this one to `last` run only under a condition that seldom holds.
    pub fn run_rarely(self, last: Item, condition: Item) { gridlift_shim_run_rarely(self, last, condition) }
    /// A copy of an instruction that is in no block yet.
    pub(crate) fn detached_copy(self) -> Item { gridlift_shim_clone(self) }
    /// Takes away an instruction's leave to reorder its operands, if it has any.
    pub fn forbid_reordering(self) { gridlift_shim_forbid_reordering(self) }
    /// Takes away an instruction's leave to become part of a multiply-add, if it has any.
    pub fn forbid_fusing(self) { gridlift_shim_forbid_fusing(self) }
    /// Adds a copy of a function to its module.
    pub fn copy_function(self) -> Item { gridlift_shim_copy_function(self) }
    /// The same with one more parameter, a pointer. The copy is internal, and has no places in the source.
    pub fn copy_with_last_parameter(self) -> Item { gridlift_shim_copy_with_last_parameter(self) }
    /// Replaces a call by one of such a copy, and returns that.
    pub fn with_last_argument(self, callee: Item, last: Item) -> Item { gridlift_shim_with_last_argument(self, callee, last) }
    /// Takes the places in the source from a function.
    pub fn strip_debug_info(self) { gridlift_shim_strip_debug_info(self) }
    /// Has the loop that a branch repeats start at a multiple of some bytes.
    pub fn align_loop(self, bytes: u32) { gridlift_shim_align_loop(self, bytes) }
    /// Has the code around a call laid out for the paths that avoid it.
    pub fn cold(self) -> Item {
        gridlift_shim_mark_cold(self);
        self
    }
    /// Whether LLVM's verifier accepts a function.
    pub fn is_valid(self) -> bool { gridlift_shim_is_valid_function(self) }
    /// Has some users of an instruction take `copy` instead on the paths that lead through the copy's block.
    pub fn merge(self, copy: Item, users: &[Item]) { gridlift_shim_merge(self, copy, users.as_ptr(), users.len()) }
    /// Removes the attributes that no longer hold for a function that calls the runtime.
    pub fn drop_promises(self) { gridlift_shim_drop_promises(self) }
    /// Gives each innermost loop that tests for single iterations a copy for the others. Returns whether there was one.
    pub fn separate_edges(self) -> bool { gridlift_shim_separate_edges(self) }
    /// Writes down the tests on the way to some loops of a function, which are given by the branches that repeat them.
    pub fn keep_conditions(self, branches: &[Item], region_blocks: &[Block]) {
        gridlift_shim_keep_conditions(self, branches.as_ptr(), branches.len(), region_blocks.as_ptr(), region_blocks.len())
    }
    /// Runs a pipeline of LLVM's on a function.
    pub fn run_passes(self, pipeline: &CStr) {
        let options = LLVMCreatePassBuilderOptions();
        let error = LLVMRunPassesOnFunction(self.0, pipeline.as_ptr(), std::ptr::null_mut(), options);
        LLVMDisposePassBuilderOptions(options);
        if !error.is_null() {
            LLVMConsumeError(error);
            panic!("LLVM does not know the pipeline {pipeline:?}");
        }
    }
});

queries!(Block {
    /// A new block on the way to this one from some others.
    pub fn interpose(self, from: &[Block]) -> Block { gridlift_shim_interpose(self, from.as_ptr(), from.len()) }
    /// Removes a block that only jumps to another. The handle may be dead afterwards.
    pub fn bypass_if_empty(self) { gridlift_shim_bypass_if_empty(self) }
    /// Makes its branch go to a block without phis wherever it went to another.
    pub fn divert(self, old: Block, target: Block) { gridlift_shim_divert_edges(self, old, target) }
});

/// Tags accesses with what LLVM only sees while the addresses of arrays go nowhere. `hosts` are about to hand theirs to
/// the runtime, and `bystanders` are the module's other functions.
pub fn keep_aliases(hosts: &[Item], bystanders: &[Item]) {
    // SAFETY: the handles are live functions of one module, and the counts are theirs.
    unsafe {
        gridlift_shim_keep_aliases(
            hosts.as_ptr(),
            hosts.len(),
            bystanders.as_ptr(),
            bystanders.len(),
        )
    }
}
