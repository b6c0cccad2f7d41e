//! Making instructions.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;

use crate::ffi::list;
use crate::{Block, IntPredicate, Item, Module, Opcode, Ordering, RealPredicate, Ty};

pub(crate) const NO_NAME: *const c_char = c"".as_ptr();
const WORD_BYTES: u32 = 8;

/// Inserts instructions at one place.
pub struct Builder {
    pub(crate) raw: LLVMBuilderRef,
    /// The module of that place.
    pub module: Module,
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: this owns the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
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
pub(crate) use instructions;

macro_rules! binary_operations {
    ($($name:ident $opcode:ident),*) => {$(
        #[doc = concat!("LLVM's `", stringify!($name), "`.")]
        pub fn $name(&self, left: Item, right: Item) -> Item {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl Builder {
    /// Appends to a block.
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

    /// Inserts before an instruction, with its source location.
    pub fn before(instruction: Item) -> Self {
        let builder = Self::at_end(instruction.parent());
        // SAFETY: the handle is a live instruction.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.0) };
        builder
    }

    /// Inserts at the start of a function, after its leading `alloca`s.
    pub fn at_entry(function: Item) -> Self {
        let entry = function.entry_block().expect("the function has a body");
        let mut instructions = entry.instructions().into_iter();
        let first = instructions.find(|instruction| !instruction.is(Opcode::LLVMAlloca));
        Self::before(first.expect("a block ends in a terminator"))
    }

    /// The function that it inserts into.
    pub fn function(&self) -> Item {
        // SAFETY: the builder has a place.
        Block(unsafe { LLVMGetInsertBlock(self.raw) }).function()
    }

    /// An integer constant of some width.
    pub fn integer(&self, bits: u32, number: i64) -> Item {
        self.module.integer_type(bits).constant(number)
    }

    /// One of 64 bits.
    pub fn word(&self, number: i64) -> Item {
        self.integer(64, number)
    }

    binary_operations!(
        add LLVMAdd, sub LLVMSub, mul LLVMMul, udiv LLVMUDiv, urem LLVMURem, and LLVMAnd, or LLVMOr, xor LLVMXor,
        shl LLVMShl, lshr LLVMLShr, ashr LLVMAShr, fadd LLVMFAdd, fmul LLVMFMul
    );

    /// The minimum of two integers, read without a sign.
    pub fn unsigned_min(&self, a: Item, b: Item) -> Item {
        self.select(self.compare(IntPredicate::LLVMIntULT, a, b), a, b)
    }

    /// The maximum of two integers, read without a sign.
    pub fn unsigned_max(&self, a: Item, b: Item) -> Item {
        self.select(self.compare(IntPredicate::LLVMIntULT, a, b), b, a)
    }

    /// Truncates or zero-extends.
    pub fn resize_unsigned(&self, value: Item, ty: Ty) -> Item {
        self.resize(value, ty, false)
    }

    /// Truncates or sign-extends.
    pub fn resize_signed(&self, value: Item, ty: Ty) -> Item {
        self.resize(value, ty, true)
    }

    /// Whether one floating-point number is less than another, and neither is a NaN.
    pub fn is_less_real(&self, left: Item, right: Item) -> Item {
        self.compare_reals(RealPredicate::LLVMRealOLT, left, right)
    }

    /// Whether a floating-point number is a NaN.
    pub fn is_nan(&self, value: Item) -> Item {
        self.compare_reals(RealPredicate::LLVMRealUNO, value, value)
    }

    /// The address some bytes after another.
    pub fn field(&self, base: Item, offset: usize) -> Item {
        if offset == 0 {
            base
        } else {
            self.displace(base, self.word(offset as i64))
        }
    }

    /// A load from an address that is aligned to a word.
    pub fn load(&self, ty: Ty, address: Item) -> Item {
        self.load_typed(ty, address).aligned(WORD_BYTES)
    }

    /// A store to an address that is aligned to a word.
    pub fn store(&self, value: Item, address: Item) -> Item {
        self.store_typed(value, address).aligned(WORD_BYTES)
    }

    /// A load from any address.
    pub fn load_unaligned(&self, ty: Ty, address: Item) -> Item {
        self.load_typed(ty, address).aligned(1)
    }

    /// A store to any address.
    pub fn store_unaligned(&self, value: Item, address: Item) -> Item {
        self.store_typed(value, address).aligned(1)
    }

    /// A structure of these values.
    pub fn structure(&self, ty: Ty, fields: &[Item]) -> Item {
        let numbered = fields.iter().zip(0..);
        numbered.fold(ty.poison(), |whole, (&field, index)| {
            self.with_member(whole, index, field)
        })
    }

    /// Calls an intrinsic whose full name lists the type of its first argument, if it has one.
    pub fn call_intrinsic(&self, name: &str, arguments: &[Item]) -> Item {
        let ty = arguments.first().map(|argument| argument.ty());
        self.call_function(self.module.intrinsic(name, ty.as_slice()), arguments)
    }

    /// A copy of an instruction that is no phi, with other operands and with no metadata about its surroundings.
    pub fn copy(&self, original: Item, replace: impl FnMut(Item) -> Item) -> Item {
        let operands: Vec<Item> = original.operands().into_iter().map(replace).collect();
        let copy = original.detached_copy();
        for (operand, index) in operands.into_iter().zip(0..) {
            copy.set_operand(index, operand);
        }
        // SAFETY: the copy is in no block yet.
        unsafe { LLVMInsertIntoBuilder(self.raw, copy.0) };
        copy
    }
}

instructions! {
    /// An exact copy of an instruction.
    fn duplicate(self, original: Item) {
        let copy = LLVMInstructionClone(original.checked(LLVMIsAInstruction));
        LLVMInsertIntoBuilder(self.raw, copy);
        copy
    }

    /// A load from an address that is aligned as its type asks.
    fn load_typed(self, ty: Ty, address: Item) {
        LLVMBuildLoad2(self.raw, ty.0, address.0, NO_NAME)
    }

    /// A store to an address that is aligned as its type asks.
    fn store_typed(self, value: Item, address: Item) {
        LLVMBuildStore(self.raw, value.0, address.0)
    }

    /// A load that sees what other threads write.
    fn load_afresh(self, ty: Ty, address: Item) {
        let load = self.load_typed(ty, address);
        LLVMSetVolatile(load.0, 1);
        load.0
    }

    /// Orders the accesses of the threads in a named scope.
    fn fence(self, ordering: Ordering, scope: &str) {
        let fence = LLVMBuildFence(self.raw, ordering, 0, NO_NAME);
        Item(fence).set_scope(scope);
        fence
    }

    /// A local variable that is aligned to a word at least.
    fn reserve(self, ty: Ty) {
        let variable = Item(LLVMBuildAlloca(self.raw, ty.0, NO_NAME));
        variable.aligned(variable.alignment().max(WORD_BYTES)).0
    }

    /// A local array, in the address space that the module's layout names.
    fn reserve_array(self, ty: Ty, count: Item) {
        LLVMBuildArrayAlloca(self.raw, ty.0, count.0, NO_NAME)
    }

    /// The address any number of bytes after another.
    fn displace(self, base: Item, bytes: Item) {
        LLVMBuildGEP2(self.raw, self.module.integer_type(8).0, base.0, list(&[bytes]), 1, NO_NAME)
    }

    /// The same where both lie in one object.
    fn displace_within(self, base: Item, bytes: i64) {
        let byte = self.module.integer_type(8);
        LLVMBuildInBoundsGEP2(self.raw, byte.0, base.0, list(&[self.word(bytes)]), 1, NO_NAME)
    }

    /// An operation on two values of one type.
    fn binary(self, opcode: Opcode, left: Item, right: Item) {
        assert!(left.ty() == right.ty(), "{left} and {right} differ in type");
        LLVMBuildBinOp(self.raw, opcode, left.0, right.0, NO_NAME)
    }

    /// Does nothing to a value that has the type already.
    fn cast(self, opcode: Opcode, value: Item, ty: Ty) {
        LLVMBuildCast(self.raw, opcode, value.0, ty.0, NO_NAME)
    }

    /// Truncates or extends an integer.
    fn resize(self, value: Item, ty: Ty, is_signed: bool) {
        LLVMBuildIntCast2(self.raw, value.0, ty.0, is_signed.into(), NO_NAME)
    }

    /// Flips all bits.
    fn not(self, value: Item) {
        LLVMBuildNot(self.raw, value.0, NO_NAME)
    }

    /// Flips the sign of a floating-point number.
    fn negate_real(self, value: Item) {
        LLVMBuildFNeg(self.raw, value.0, NO_NAME)
    }

    /// Settles on one value where there is `poison`.
    fn freeze(self, value: Item) {
        LLVMBuildFreeze(self.raw, value.0, NO_NAME)
    }

    /// Whether an integer or a pointer is zero.
    fn is_null(self, value: Item) {
        LLVMBuildIsNull(self.raw, value.0, NO_NAME)
    }

    /// Compares integers or pointers.
    fn compare(self, predicate: IntPredicate, left: Item, right: Item) {
        LLVMBuildICmp(self.raw, predicate, left.0, right.0, NO_NAME)
    }

    /// Compares floating-point numbers.
    fn compare_reals(self, predicate: RealPredicate, left: Item, right: Item) {
        LLVMBuildFCmp(self.raw, predicate, left.0, right.0, NO_NAME)
    }

    /// One of two values.
    fn select(self, condition: Item, then: Item, otherwise: Item) {
        LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, NO_NAME)
    }

    /// A phi with no ways in yet.
    fn phi(self, ty: Ty) {
        LLVMBuildPhi(self.raw, ty.0, NO_NAME)
    }

    /// One field of a structure.
    fn member(self, structure: Item, index: u32) {
        LLVMBuildExtractValue(self.raw, structure.0, index, NO_NAME)
    }

    /// A structure with another value in one field.
    fn with_member(self, structure: Item, index: u32, value: Item) {
        LLVMBuildInsertValue(self.raw, structure.0, value.0, index, NO_NAME)
    }

    /// Calls any address, in C's way. `result` is `None` for a function that returns nothing.
    fn call(self, callee: Item, result: Option<Ty>, arguments: &[Item]) {
        let parameters: Vec<Ty> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = self.module.function_type(result, &parameters);
        LLVMBuildCall2(self.raw, ty.0, callee.0, list(arguments), arguments.len() as u32, NO_NAME)
    }

    /// Calls a function with its own type and convention.
    fn call_function(self, function: Item, arguments: &[Item]) {
        let ty = function.pointee();
        let call = LLVMBuildCall2(self.raw, ty.0, function.0, list(arguments), arguments.len() as u32, NO_NAME);
        LLVMSetInstructionCallConv(call, function.convention());
        call
    }

    /// Ends a block that is never left.
    fn unreachable(self) {
        LLVMBuildUnreachable(self.raw)
    }

    /// Goes to a block.
    fn jump(self, target: Block) {
        LLVMBuildBr(self.raw, target.0)
    }

    /// Goes to one of two blocks.
    fn branch(self, condition: Item, then: Block, otherwise: Block) {
        LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0)
    }

    /// Goes to the block whose position a word gives, or to the last.
    fn switch(self, word: Item, targets: &[Block]) {
        let (last, others) = targets.split_last().expect("there is a target");
        let switch = LLVMBuildSwitch(self.raw, word.0, last.0, targets.len() as u32);
        for (target, number) in others.iter().zip(0..) {
            LLVMAddCase(switch, self.word(number).0, target.0);
        }
        switch
    }

    /// Returns from the function.
    fn leave(self, result: Option<Item>) {
        match result {
            Some(result) => LLVMBuildRet(self.raw, result.0),
            None => LLVMBuildRetVoid(self.raw),
        }
    }
}
