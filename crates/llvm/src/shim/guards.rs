//! The functions of `shim/guards.cpp` and `shim/effort.cpp`: copies of functions and loops, and the boxes of memory that loops touch.

use std::ffi::{c_char, c_void};
use std::iter::successors;
use std::mem::MaybeUninit;

use gridlift_abi::USE_DIMENSIONS;
use llvm_sys::prelude::LLVMValueRef;

use crate::ffi::c_string;
use crate::ffi::{queries, text};
use crate::value::item;
use crate::{Block, Item, Module};

/// A way from the plain copy of a function into the guarded one. It is taken if the conditions of both branches hold.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Crossing {
    /// The branch with the cheaper test.
    pub first: Item,
    /// The branch that follows it.
    pub second: Item,
}

#[repr(C)]
struct RawBox {
    header: Block,
    before: Item,
    base: Item,
    offset: i64,
    bytes: Item,
    counts: [LLVMValueRef; USE_DIMENSIONS],
    strides: [LLVMValueRef; USE_DIMENSIONS],
}

/// One dimension of a [`Sweep`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Repetition {
    /// How often the bytes are repeated.
    pub count: Item,
    /// The bytes from one repetition to the next.
    pub stride: Item,
}

/// All that an access touches while a loop runs: `bytes` at `base + offset`, repeated in each dimension.
pub struct Sweep {
    /// That of the loop.
    pub header: Block,
    /// An instruction in front of the loop, at which all the values are known.
    pub before: Item,
    /// A pointer.
    pub base: Item,
    /// The bytes from there to the first access.
    pub offset: i64,
    /// The size of one access.
    pub bytes: Item,
    /// One for each loop along which it moves.
    pub dimensions: Vec<Repetition>,
}

unsafe extern "C" {
    fn gridlift_shim_may_copy(function: Item) -> bool;
    fn gridlift_shim_is_sole_definition(function: Item) -> bool;
    fn gridlift_shim_make_twin(function: Item) -> Item;
    fn gridlift_shim_double_body(
        function: Item,
        headers: *const Block,
        count: usize,
        made: *mut Crossing,
    ) -> Block;
    fn gridlift_shim_set_originals_apart(function: Item, blocks: *const Block, count: usize);
    fn gridlift_shim_open_loops(function: Item) -> *mut c_void;
    fn gridlift_shim_close_loops(loops: *mut c_void);
    fn gridlift_shim_loop_of(loops: *mut c_void, block: Block) -> Block;
    fn gridlift_shim_loop_around(loops: *mut c_void, header: Block) -> Block;
    fn gridlift_shim_prepare_nest(loops: *mut c_void, header: Block) -> LLVMValueRef;
    fn gridlift_shim_hoist(
        loops: *mut c_void,
        header: Block,
        access: Item,
        address: Item,
        bytes: Item,
        is_store: bool,
        found: *mut RawBox,
    ) -> bool;
    fn gridlift_shim_copy_nest(loops: *mut c_void, header: Block, start: Item) -> Item;
    fn gridlift_shim_merge_nests(loops: *mut c_void);
    fn gridlift_shim_redirect(call: Item, callee: Item);
    fn gridlift_shim_continuation(call: Item) -> Item;
    fn gridlift_shim_mark_as_guard(call: Item);
    fn gridlift_shim_keeps_to_itself(call: Item) -> bool;
    fn gridlift_shim_bytes_by_value(owner: Item, position: u32) -> u64;
    fn gridlift_shim_constant_text(pointer: Item, length: *mut usize) -> *const c_char;
    fn gridlift_shim_list_twin(function: Item, twin: Item, section: *const c_char);
    fn gridlift_shim_weak_symbol(module: Module, name: *const c_char, is_hidden: bool) -> Item;
    fn gridlift_shim_top_of_frame(before: Item) -> Item;
}

/// LLVM's analysis of a function's loops, each of which is known by its header. The flow need not be reducible.
pub struct Loops(pub(super) *mut c_void);

impl Drop for Loops {
    fn drop(&mut self) {
        // SAFETY: this owns the analysis.
        unsafe { gridlift_shim_close_loops(self.0) }
    }
}

impl Loops {
    /// That of a function with a body.
    pub fn of(function: Item) -> Self {
        // SAFETY: the handle is a live function with a body.
        Self(unsafe { gridlift_shim_open_loops(function) })
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        let some = |header: Block| crate::function::block(header.0);
        // SAFETY: the block is the function's, and each later one is the header of a loop.
        successors(
            some(unsafe { gridlift_shim_loop_of(self.0, block) }),
            move |&inner| unsafe { some(gridlift_shim_loop_around(self.0, inner)) },
        )
    }

    /// Returns the last instruction before a nest, unless an exception leads into it.
    pub fn prepare(&self, nest: Block) -> Option<Item> {
        // SAFETY: the block is the header of a loop.
        item(unsafe { gridlift_shim_prepare_nest(self.0, nest) })
    }

    /// Works out what an access touches before as many loops of a prepared nest as it can. For a store that is exact.
    pub fn hoist(
        &self,
        nest: Block,
        access: Item,
        address: Item,
        bytes: Item,
        is_store: bool,
    ) -> Option<Sweep> {
        let mut found = MaybeUninit::uninit();
        // SAFETY: the access lies in the nest, and the box is filled if the function says so.
        let RawBox {
            header,
            before,
            base,
            offset,
            bytes,
            counts,
            strides,
        } = unsafe {
            gridlift_shim_hoist(
                self.0,
                nest,
                access,
                address,
                bytes,
                is_store,
                found.as_mut_ptr(),
            )
            .then(|| found.assume_init())?
        };
        let repetition = |(count, stride)| {
            Some(Repetition {
                count: item(count)?,
                stride: item(stride)?,
            })
        };
        let dimensions = counts
            .into_iter()
            .zip(strides)
            .map_while(repetition)
            .collect();
        Some(Sweep {
            header,
            before,
            base,
            offset,
            bytes,
            dimensions,
        })
    }

    /// Copies a prepared nest, and returns a branch that takes the copy unless its condition holds. Nothing can be
    /// hoisted afterwards.
    pub fn copy(&self, nest: Block, start: Item) -> Item {
        // SAFETY: the block is the header of a loop, and `start` comes from `prepare`.
        unsafe { gridlift_shim_copy_nest(self.0, nest, start) }
    }

    /// Has the code after each copied nest take its values from whichever copy has run.
    pub fn merge_copies(self) {
        // SAFETY: no block has been split since the copies were made.
        unsafe { gridlift_shim_merge_nests(self.0) }
    }
}

/// A function's second body.
pub struct SecondBody {
    /// The copy of the block that the function starts with.
    pub first_block: Block,
    /// For the function's start, and then for each header.
    pub crossings: Vec<Crossing>,
}

queries!(Module {
    /// A symbol that need not exist. If it is hidden, only this program or library may define it.
    pub fn weak_symbol(self, name: &str, is_hidden: bool) -> Item {
        gridlift_shim_weak_symbol(self, c_string(name).as_ptr(), is_hidden)
    }
});

queries!(Item {
    /// Whether a function's blocks may be copied, and left for the copies.
    pub fn may_be_copied(self) -> bool { gridlift_shim_may_copy(self) }
    /// Whether a call of a function's symbol is certain to run this very body.
    pub fn is_sole_definition(self) -> bool { gridlift_shim_is_sole_definition(self) }
    /// A copy of a function that only its module sees, and that promises nothing about memory.
    pub fn make_twin(self) -> Item { gridlift_shim_make_twin(self) }
    /// Gives a function a second copy of its body.
    pub fn double_body(self, headers: &[Block]) -> SecondBody {
        let mut crossings = vec![Crossing { first: self, second: self }; headers.len() + 1];
        let first_block = gridlift_shim_double_body(self, headers.as_ptr(), headers.len(), crossings.as_mut_ptr());
        SecondBody { first_block, crossings }
    }
    /// Moves the original loops of regions that [run everywhere](crate::Diversion::runs_everywhere) out of these blocks
    /// of a function, into functions that are optimised less.
    pub fn set_originals_apart(self, blocks: &[Block]) {
        gridlift_shim_set_originals_apart(self, blocks.as_ptr(), blocks.len())
    }
    /// Adds a function and its twin to the table that the linker gathers from a section.
    pub fn list_twin(self, twin: Item, section: &str) {
        gridlift_shim_list_twin(self, twin, c_string(section).as_ptr())
    }
    /// Has a call go elsewhere, and promise nothing about memory.
    pub fn redirect(self, callee: Item) { gridlift_shim_redirect(self, callee) }
    /// The instruction that runs when a call returns, and only then. It may get a block of its own.
    pub fn continuation(self) -> Item { gridlift_shim_continuation(self) }
    /// Says that a call cannot throw, and must find the stack as it is.
    pub fn mark_as_guard(self) { gridlift_shim_mark_as_guard(self) }
    /// Whether a call returns, and touches nothing that the program can reach but `errno`.
    pub fn keeps_to_itself(self) -> bool { gridlift_shim_keeps_to_itself(self) }
    /// The size of what a call's argument or a function's parameter passes by value in memory, or 0.
    pub fn bytes_by_value(self, position: usize) -> i64 { gridlift_shim_bytes_by_value(self, position as u32) as i64 }
    /// The string that a pointer is known to point to.
    pub fn constant_text(self) -> Option<String> {
        let mut length = 0;
        let start = gridlift_shim_constant_text(self, &raw mut length);
        (!start.is_null()).then(|| text(start, length))
    }
    /// Computes, before an instruction, the address above all variables of its function.
    pub fn top_of_frame(self) -> Item { gridlift_shim_top_of_frame(self) }
});
