//! What all values have: a type, a name, operands and users.

use std::fmt;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};

use crate::ffi::{queries, take_message, text};
use crate::{Opcode, Ty};

/// What LLVM calls a value: an instruction, a constant, an argument or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Item(pub(crate) LLVMValueRef);

/// One of the C interface's `LLVMIsA` functions.
pub(crate) type ClassTest = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

pub(crate) fn item(raw: LLVMValueRef) -> Option<Item> {
    (!raw.is_null()).then_some(Item(raw))
}

impl Item {
    /// The raw handle, for a call that is defined on one class of value only.
    #[track_caller]
    pub(crate) fn checked(self, test: ClassTest) -> LLVMValueRef {
        assert!(self.is_a(test), "wrong kind of value: {self}");
        self.0
    }

    /// Whether it is an instruction or a constant expression with this operation.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// Whether it is an instruction.
    pub fn is_instruction(self) -> bool {
        self.is_a(LLVMIsAInstruction)
    }

    /// Whether it is a constant, as the address of a global is too.
    pub fn is_constant(self) -> bool {
        self.is_a(LLVMIsAConstant)
    }

    /// Whether it is a function.
    pub fn is_function(self) -> bool {
        self.is_a(LLVMIsAFunction)
    }

    /// Whether it is a function's parameter.
    pub fn is_parameter(self) -> bool {
        self.is_a(LLVMIsAArgument)
    }

    /// Whether it is a function, a global variable or an alias.
    pub fn is_global(self) -> bool {
        self.is_a(LLVMIsAGlobalValue)
    }

    /// Whether it is a global variable.
    pub fn is_global_variable(self) -> bool {
        self.is_a(LLVMIsAGlobalVariable)
    }

    /// Whether it is a piece of assembly that a call runs.
    pub fn is_inline_assembly(self) -> bool {
        self.is_a(LLVMIsAInlineAsm)
    }

    /// The operands of an instruction or a constant. That of a global variable is what it starts as.
    pub fn operands(self) -> Vec<Item> {
        let indices = 0..self.operand_count();
        indices
            .filter_map(|index| self.operand_if_set(index))
            .collect()
    }

    /// One of those.
    #[track_caller]
    pub fn operand(self, index: u32) -> Item {
        assert!(index < self.operand_count(), "no operand {index}: {self}");
        self.operand_if_set(index).expect("the operand is set")
    }

    /// Has all users of an instruction take another value, and removes it. The handle is dead afterwards.
    pub fn replace_by(self, other: Item) {
        assert!(self.ty() == other.ty(), "{other} cannot replace {self}");
        // SAFETY: both are live, and have one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) };
        self.erase();
    }
}

queries!(Item {
    pub(crate) fn is_a(self, test: ClassTest) -> bool {
        !test(self.0).is_null()
    }

    /// Its type.
    pub fn ty(self) -> Ty {
        Ty(LLVMTypeOf(self.0))
    }

    /// Its name, or an empty string.
    pub fn name(self) -> String {
        let mut length = 0;
        let start = LLVMGetValueName2(self.0, &raw mut length);
        text(start, length)
    }

    /// The operation of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            Some(LLVMGetInstructionOpcode(self.0))
        } else {
            self.is_a(LLVMIsAConstantExpr).then(|| LLVMGetConstOpcode(self.0))
        }
    }

    fn operand_count(self) -> u32 {
        if self.is_a(LLVMIsAUser) { LLVMGetNumOperands(self.0) as u32 } else { 0 }
    }

    /// The index is below the count.
    fn operand_if_set(self, index: u32) -> Option<Item> {
        item(LLVMGetOperand(self.0, index))
    }

    /// Gives an instruction another operand.
    pub fn set_operand(self, index: u32, value: Item) {
        assert!(index < self.operand_count());
        LLVMSetOperand(self.checked(LLVMIsAInstruction), index, value.0)
    }

    /// One entry for each use. A plain constant keeps no such list.
    pub fn users(self) -> Vec<Item> {
        let present = |found: LLVMUseRef| (!found.is_null()).then_some(found);
        let first = present(LLVMGetFirstUse(self.0));
        let uses = successors(first, |&last| present(LLVMGetNextUse(last)));
        uses.map(|found| Item(LLVMGetUser(found))).collect()
    }

    /// The type that a `getelementptr` indexes, that an `alloca` reserves, or that a global holds.
    pub fn pointee(self) -> Ty {
        Ty(match self.opcode() {
            Some(Opcode::LLVMGetElementPtr) => LLVMGetGEPSourceElementType(self.0),
            Some(Opcode::LLVMAlloca) => LLVMGetAllocatedType(self.0),
            _ => LLVMGlobalGetValueType(self.checked(LLVMIsAGlobalValue)),
        })
    }

    /// Removes an instruction or a function that nothing else uses. The handle is dead afterwards.
    pub fn erase(self) {
        if self.is_function() {
            LLVMDeleteFunction(self.0)
        } else {
            assert!(self.users().is_empty(), "{self} is still used");
            LLVMInstructionEraseFromParent(self.checked(LLVMIsAInstruction))
        }
    }
});

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle is live, and the text is the caller's to free.
        let printed = unsafe { take_message(LLVMPrintValueToString(self.0)) };
        f.write_str(printed.trim())
    }
}
