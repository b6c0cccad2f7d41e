//! Functions and their blocks.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use crate::Item;
use crate::ffi::{c_string, queries};
use crate::value::item;

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

pub(crate) fn block(raw: LLVMBasicBlockRef) -> Option<Block> {
    (!raw.is_null()).then_some(Block(raw))
}

queries!(Block {
    /// The function that it lies in.
    pub fn function(self) -> Item {
        Item(LLVMGetBasicBlockParent(self.0))
    }

    /// Those that it has now, so the caller may add others meanwhile.
    pub fn instructions(self) -> Vec<Item> {
        let first = item(LLVMGetFirstInstruction(self.0));
        successors(first, |last| last.next_instruction()).collect()
    }

    /// The instruction that ends it.
    pub fn terminator(self) -> Item {
        item(LLVMGetBasicBlockTerminator(self.0)).expect("the block is complete")
    }

    /// An incomplete block has none.
    pub fn successors(self) -> Vec<Block> {
        let Some(last) = item(LLVMGetBasicBlockTerminator(self.0)) else {
            return Vec::new();
        };
        let indices = 0..LLVMGetNumSuccessors(last.0);
        indices.map(|index| Block(LLVMGetSuccessor(last.0, index))).collect()
    }
});

impl Item {
    /// The instructions that a function has now, so the caller may add others meanwhile.
    pub fn instructions(self) -> Vec<Item> {
        let blocks = self.blocks().into_iter();
        blocks.flat_map(Block::instructions).collect()
    }

    /// The direct calls of a function.
    pub fn direct_calls(self) -> Vec<Item> {
        let mut calls = self.users();
        calls.retain(|user| user.called_function() == Some(self));
        calls.dedup();
        calls
    }
}

queries!(Item {
    /// The first block, if it is a function with a body.
    pub fn entry_block(self) -> Option<Block> {
        self.is_function().then(|| block(LLVMGetFirstBasicBlock(self.0)))?
    }

    /// A function's blocks, the entry first, whether they can run or not.
    pub fn blocks(self) -> Vec<Block> {
        successors(self.entry_block(), |last| block(LLVMGetNextBasicBlock(last.0))).collect()
    }

    /// Appends an empty block to a function.
    pub fn add_block(self, name: &str) -> Block {
        let function = self.checked(LLVMIsAFunction);
        Block(LLVMAppendBasicBlockInContext(self.ty().context(), function, c_string(name).as_ptr()))
    }

    /// Those of a function.
    pub fn parameters(self) -> Vec<Item> {
        let function = self.checked(LLVMIsAFunction);
        (0..LLVMCountParams(function)).map(|index| Item(LLVMGetParam(function, index))).collect()
    }

    /// The function whose parameter this is.
    pub fn parameter_of(self) -> Option<Item> {
        self.is_parameter().then(|| Item(LLVMGetParamParent(self.0)))
    }

    /// Whether a function takes more arguments than it has parameters.
    pub fn takes_varying_arguments(self) -> bool {
        LLVMIsFunctionVarArg(self.pointee().0) != 0
    }

    /// Whether it is a function that LLVM knows as an intrinsic.
    pub fn is_intrinsic(self) -> bool {
        LLVMGetIntrinsicID(self.0) != 0
    }

    /// The number of a function's calling convention.
    pub fn convention(self) -> u32 {
        LLVMGetFunctionCallConv(self.checked(LLVMIsAFunction))
    }

    /// Changes that.
    pub fn set_convention(self, convention: u32) {
        LLVMSetFunctionCallConv(self.checked(LLVMIsAFunction), convention)
    }
});
