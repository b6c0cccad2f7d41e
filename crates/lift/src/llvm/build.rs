//! Adding to a module, and changing single instructions, through LLVM's C interface.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMRealPredicate, LLVMUnnamedAddr};

use super::read::{item, queries};
use super::shim::c_string;
use super::{Block, Item, Layout, Module, Ty};

pub(super) const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

/// Inserts instructions at one place.
pub(crate) struct Builder {
    pub(super) raw: LLVMBuilderRef,
    pub module: Module,
}

/// A new global variable that only its module sees.
pub(crate) struct Global<'a> {
    pub name: &'a str,
    pub contents: Item,
    pub is_constant: bool,
    pub alignment: u32,
    pub section: Option<&'a str>,
}

fn raw_items(items: &[Item]) -> Vec<LLVMValueRef> {
    items.iter().map(|item| item.0).collect()
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: this owns the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl Builder {
    pub fn at_end(block: Block) -> Self {
        let module = block.function().module();
        // SAFETY: the handle is a live block.
        let raw = unsafe {
            let raw = LLVMCreateBuilderInContext(module.context());
            LLVMPositionBuilderAtEnd(raw, block.0);
            raw
        };
        Self { raw, module }
    }

    pub fn before(instruction: Item) -> Self {
        let builder = Self::at_end(
            instruction
                .block()
                .expect("only an instruction has a place"),
        );
        // SAFETY: the handle is a live instruction.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.0) };
        builder
    }

    pub fn word(&self, number: i64) -> Item {
        self.module.integer_type(64).constant(number)
    }

    /// The address some bytes after another.
    pub fn field(&self, base: Item, offset: usize) -> Item {
        if offset == 0 {
            base
        } else {
            self.displace(base, self.word(offset as i64))
        }
    }

    /// The lesser of two integers, read without a sign.
    pub fn unsigned_min(&self, a: Item, b: Item) -> Item {
        self.select(self.compare(LLVMIntPredicate::LLVMIntULT, a, b), a, b)
    }

    /// The greater of two integers, read without a sign.
    pub fn unsigned_max(&self, a: Item, b: Item) -> Item {
        self.select(self.compare(LLVMIntPredicate::LLVMIntULT, a, b), b, a)
    }

    /// A copy of an instruction that is no phi, with other operands.
    pub fn copy(&self, original: Item, mut replace: impl FnMut(Item) -> Item) -> Item {
        let operands: Vec<Item> = original.operands().into_iter().map(&mut replace).collect();
        let copy = original.detached_copy();
        operands
            .into_iter()
            .zip(0..)
            .for_each(|(operand, index)| copy.set_operand(index, operand));
        // SAFETY: the copy is in no block yet.
        unsafe { LLVMInsertIntoBuilder(self.raw, copy.0) };
        copy
    }
}

/// Defines methods of the builder whose whole body is a call of the C interface.
macro_rules! instructions {
    ($($(#[$doc:meta])* fn $name:ident($this:ident $(, $argument:ident: $ty:ty)*) $body:block)*) => {
        impl Builder {
            $($(#[$doc])* pub fn $name(&$this $(, $argument: $ty)*) -> Item {
                // SAFETY: the builder has a place, and the handles come from its live module.
                Item(unsafe { $body })
            })*
        }
    };
}
pub(super) use instructions;

instructions! {
    /// A load from an address that is aligned to a word.
    fn load(self, ty: Ty, address: Item) {
        let load = LLVMBuildLoad2(self.raw, ty.0, address.0, NO_NAME);
        LLVMSetAlignment(load, 8);
        load
    }
    /// A store to an address that is aligned to a word.
    fn store(self, value: Item, address: Item) {
        let store = LLVMBuildStore(self.raw, value.0, address.0);
        LLVMSetAlignment(store, 8);
        store
    }
    fn load_unaligned(self, ty: Ty, address: Item) {
        let load = LLVMBuildLoad2(self.raw, ty.0, address.0, NO_NAME);
        LLVMSetAlignment(load, 1);
        load
    }
    fn store_unaligned(self, value: Item, address: Item) {
        let store = LLVMBuildStore(self.raw, value.0, address.0);
        LLVMSetAlignment(store, 1);
        store
    }
    /// A load that sees what other threads write.
    fn load_afresh(self, ty: Ty, address: Item) {
        let load = LLVMBuildLoad2(self.raw, ty.0, address.0, NO_NAME);
        LLVMSetVolatile(load, 1);
        load
    }
    fn reserve(self, ty: Ty) {
        let variable = LLVMBuildAlloca(self.raw, ty.0, NO_NAME);
        LLVMSetAlignment(variable, LLVMGetAlignment(variable).max(8));
        variable
    }
    fn displace(self, base: Item, bytes: Item) {
        LLVMBuildGEP2(self.raw, self.module.integer_type(8).0, base.0, [bytes.0].as_mut_ptr(), 1, NO_NAME)
    }
    fn binary(self, opcode: LLVMOpcode, left: Item, right: Item) { LLVMBuildBinOp(self.raw, opcode, left.0, right.0, NO_NAME) }
    fn cast(self, opcode: LLVMOpcode, value: Item, ty: Ty) { LLVMBuildCast(self.raw, opcode, value.0, ty.0, NO_NAME) }
    fn resize(self, value: Item, ty: Ty, is_signed: bool) { LLVMBuildIntCast2(self.raw, value.0, ty.0, is_signed.into(), NO_NAME) }
    fn not(self, value: Item) { LLVMBuildNot(self.raw, value.0, NO_NAME) }
    fn freeze(self, value: Item) { LLVMBuildFreeze(self.raw, value.0, NO_NAME) }
    fn is_null(self, value: Item) { LLVMBuildIsNull(self.raw, value.0, NO_NAME) }
    fn compare(self, predicate: LLVMIntPredicate, left: Item, right: Item) { LLVMBuildICmp(self.raw, predicate, left.0, right.0, NO_NAME) }
    fn is_less_real(self, left: Item, right: Item) { LLVMBuildFCmp(self.raw, LLVMRealPredicate::LLVMRealOLT, left.0, right.0, NO_NAME) }
    fn select(self, condition: Item, then: Item, otherwise: Item) { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, NO_NAME) }
    fn phi(self, ty: Ty) { LLVMBuildPhi(self.raw, ty.0, NO_NAME) }
    /// `result` is `None` for a function that returns nothing.
    fn call(self, callee: Item, result: Option<Ty>, arguments: &[Item]) {
        let parameters: Vec<Ty> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = self.module.function_type(result, &parameters);
        LLVMBuildCall2(self.raw, ty.0, callee.0, raw_items(arguments).as_mut_ptr(), arguments.len() as u32, NO_NAME)
    }
    fn jump(self, target: Block) { LLVMBuildBr(self.raw, target.0) }
    fn branch(self, condition: Item, then: Block, otherwise: Block) { LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0) }
    /// Goes to the block whose position a word gives, or to the last.
    fn switch(self, word: Item, targets: &[Block]) {
        let switch = LLVMBuildSwitch(self.raw, word.0, targets[targets.len() - 1].0, targets.len() as u32);
        for (target, number) in targets[..targets.len() - 1].iter().zip(0..) {
            LLVMAddCase(switch, self.word(number).0, target.0);
        }
        switch
    }
    fn leave(self, result: Option<Item>) {
        match result {
            Some(result) => LLVMBuildRet(self.raw, result.0),
            None => LLVMBuildRetVoid(self.raw),
        }
    }
}

queries!(Module {
    fn context(self) -> LLVMContextRef { LLVMGetModuleContext(self.0) }
    pub(crate) fn integer_type(self, bits: u32) -> Ty { Ty(LLVMIntTypeInContext(self.context(), bits)) }
    pub(crate) fn pointer_type(self) -> Ty { Ty(LLVMPointerTypeInContext(self.context(), 0)) }
    pub(crate) fn double_type(self) -> Ty { Ty(LLVMDoubleTypeInContext(self.context())) }
    pub(crate) fn words_type(self, count: usize) -> Ty { Ty(LLVMArrayType2(self.integer_type(64).0, count as u64)) }
    fn function_type(self, result: Option<Ty>, parameters: &[Ty]) -> Ty {
        let mut raw: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
        let result = result.map_or_else(|| LLVMVoidTypeInContext(self.context()), |ty| ty.0);
        Ty(LLVMFunctionType(result, raw.as_mut_ptr(), raw.len() as u32, 0))
    }
    /// The function with this symbol, declared with this linkage if it is new.
    pub(crate) fn declare(self, name: &str, result: Option<Ty>, parameters: &[Ty], linkage: LLVMLinkage) -> Item {
        self.function(name).unwrap_or_else(|| {
            let function = LLVMAddFunction(self.0, c_string(name).as_ptr(), self.function_type(result, parameters).0);
            LLVMSetLinkage(function, linkage);
            Item(function)
        })
    }
    pub(crate) fn bytes(self, bytes: &[u8]) -> Item {
        Item(LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1))
    }
    pub(crate) fn structure(self, fields: &[Item]) -> Item {
        Item(LLVMConstStructInContext(self.context(), raw_items(fields).as_mut_ptr(), fields.len() as u32, 0))
    }
    pub(crate) fn add_global(self, global: Global) -> Item {
        let raw = LLVMAddGlobal(self.0, global.contents.ty().0, c_string(global.name).as_ptr());
        LLVMSetInitializer(raw, global.contents.0);
        LLVMSetLinkage(raw, LLVMLinkage::LLVMInternalLinkage);
        LLVMSetGlobalConstant(raw, global.is_constant.into());
        LLVMSetUnnamedAddress(raw, LLVMUnnamedAddr::LLVMNoUnnamedAddr);
        LLVMSetAlignment(raw, global.alignment);
        if let Some(section) = global.section {
            LLVMSetSection(raw, c_string(section).as_ptr());
        }
        Item(raw)
    }
});

queries!(Ty {
    pub(crate) fn constant(self, number: i64) -> Item {
        let spare_bits = 64_u32.saturating_sub(LLVMGetIntTypeWidth(self.0));
        Item(LLVMConstInt(self.0, (number as u64) << spare_bits >> spare_bits, 0))
    }
    pub(crate) fn zero(self) -> Item { Item(LLVMConstNull(self.0)) }
    pub(crate) fn poison(self) -> Item { Item(LLVMGetPoison(self.0)) }
    /// Whether values of the type can be kept in memory.
    pub(crate) fn is_sized(self) -> bool { LLVMTypeIsSized(self.0) != 0 }
});

queries!(Layout {
    /// The bytes that a store of the type writes.
    pub(crate) fn stored_size(self, ty: Ty) -> i64 { llvm_sys::target::LLVMStoreSizeOfType(self.0, ty.0) as i64 }
});

queries!(Block {
    pub(crate) fn function(self) -> Item { Item(LLVMGetBasicBlockParent(self.0)) }
});

queries!(Item {
    /// A function's blocks, whether they can run or not.
    pub(crate) fn blocks(self) -> Vec<Block> {
        let some = |raw: LLVMBasicBlockRef| (!raw.is_null()).then_some(Block(raw));
        successors(some(LLVMGetFirstBasicBlock(self.0)), |last| some(LLVMGetNextBasicBlock(last.0))).collect()
    }
    pub(crate) fn add_block(self, name: &str) -> Block {
        Block(LLVMAppendBasicBlockInContext(self.module().context(), self.0, c_string(name).as_ptr()))
    }
    /// A value as LLVM prints it.
    pub(crate) fn text(self) -> String {
        let printed = LLVMPrintValueToString(self.0);
        let text = std::ffi::CStr::from_ptr(printed).to_string_lossy().into_owned();
        LLVMDisposeMessage(printed);
        text
    }
    pub(crate) fn next_instruction(self) -> Option<Item> { item(LLVMGetNextInstruction(self.0)) }
    pub(crate) fn set_operand(self, index: u32, value: Item) -> () { LLVMSetOperand(self.0, index, value.0) }
    pub(crate) fn set_condition(self, condition: Item) -> () { LLVMSetCondition(self.0, condition.0) }
    pub(crate) fn set_fast_math_flags(self, flags: u32) -> () {
        if LLVMCanValueUseFastMathFlags(self.0) != 0 {
            LLVMSetFastMathFlags(self.0, flags)
        }
    }
    /// Has an address computation no longer promise to stay within its object.
    pub(crate) fn drop_address_promises(self) -> () { LLVMGEPSetNoWrapFlags(self.0, 0) }
    pub(crate) fn add_incoming(self, from: Block, value: Item) -> () {
        LLVMAddIncoming(self.0, [value.0].as_mut_ptr(), [from.0].as_mut_ptr(), 1)
    }
    /// Gives a function one of LLVM's own attributes.
    pub(crate) fn add_attribute(self, name: &str, number: u64) -> () {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        LLVMAddAttributeAtIndex(self.0, u32::MAX, LLVMCreateEnumAttribute(self.module().context(), kind, number))
    }
    /// Has all users of an instruction take another value, and removes it. The handle is dead afterwards.
    pub(crate) fn replace_by(self, other: Item) -> () {
        LLVMReplaceAllUsesWith(self.0, other.0);
        self.erase()
    }
    /// Removes an instruction or a function that has no users. The handle is dead afterwards.
    pub(crate) fn erase(self) -> () {
        if self.is_function() { LLVMDeleteFunction(self.0) } else { LLVMInstructionEraseFromParent(self.0) }
    }
    pub(crate) fn is_global_variable(self) -> bool { !LLVMIsAGlobalVariable(self.0).is_null() }
    pub(crate) fn is_read_only_variable(self) -> bool { self.is_global_variable() && LLVMIsGlobalConstant(self.0) != 0 }
    /// Whether a global variable is certain to exist when the program runs.
    pub(crate) fn is_present(self) -> bool { LLVMGetLinkage(self.0) != LLVMLinkage::LLVMExternalWeakLinkage }
    pub(crate) fn is_parameter(self) -> bool { !LLVMIsAArgument(self.0).is_null() }
    /// Whether an addition or a subtraction promises not to wrap around, with or without a sign.
    pub(crate) fn never_wraps(self) -> bool { LLVMGetNSW(self.0) != 0 || LLVMGetNUW(self.0) != 0 }
    /// Whether a call has the signature of a function.
    pub(crate) fn could_call(self, function: Item) -> bool { LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(function.0) }
});
