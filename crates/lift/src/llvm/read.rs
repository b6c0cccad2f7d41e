//! Read-only views of LLVM IR.

use std::ffi::{CStr, c_char};
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMLinkage, LLVMOpcode, LLVMTypeKind};

/// A module.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Module(pub(super) LLVMModuleRef);

/// What LLVM calls a value: an instruction, a constant, an argument or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Item(pub(super) LLVMValueRef);

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

/// A type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty(pub(super) LLVMTypeRef);

/// A module's sizes and offsets.
#[derive(Clone, Copy)]
pub struct Layout(pub(super) LLVMTargetDataRef);

/// Defines methods whose whole body is a query of the C interface.
macro_rules! queries {
    ($owner:ty { $($(#[$doc:meta])* $visibility:vis fn $name:ident($this:ident $(, $argument:ident: $ty:ty)*) -> $result:ty $body:block)* }) => {
        impl $owner {
            $($(#[$doc])* $visibility fn $name($this $(, $argument: $ty)*) -> $result {
                // SAFETY: handles come only from a live module, and each query is made of the kind of object that its
                // name or comment says.
                unsafe { $body }
            })*
        }
    };
}
pub(super) use queries;

pub(super) fn item(raw: LLVMValueRef) -> Option<Item> {
    (!raw.is_null()).then_some(Item(raw))
}

/// # Safety
/// `start` is null or points to `length` bytes.
pub(super) unsafe fn text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
        .into_owned()
}

const FUNCTION_INDEX: u32 = u32::MAX;

queries!(Module {
    /// Its functions, defined or declared.
    pub fn functions(self) -> Vec<Item> {
        successors(item(LLVMGetFirstFunction(self.0)), |last| item(LLVMGetNextFunction(last.0))).collect()
    }
    /// The function with this symbol.
    pub fn function(self, name: &str) -> Option<Item> {
        item(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()))
    }
    /// The file that it was compiled from.
    pub fn source_file(self) -> String {
        let mut length = 0;
        let start = LLVMGetSourceFileName(self.0, &raw mut length);
        text(start, length)
    }
    /// Its target triple.
    pub fn triple(self) -> String {
        CStr::from_ptr(LLVMGetTarget(self.0)).to_string_lossy().into_owned()
    }
    pub(crate) fn layout(self) -> Layout { Layout(LLVMGetModuleDataLayout(self.0)) }
});

queries!(Item {
    /// Its name, or an empty string.
    pub fn name(self) -> String {
        let mut length = 0;
        let start = LLVMGetValueName2(self.0, &raw mut length);
        text(start, length)
    }
    pub(crate) fn is_inline_assembly(self) -> bool { !LLVMIsAInlineAsm(self.0).is_null() }

    /// The bytes that a parameter promises can be read through it.
    pub(crate) fn dereferenceable_bytes(self) -> i64 {
        if LLVMIsAArgument(self.0).is_null() {
            return 0;
        }
        let function = Item(LLVMGetParamParent(self.0));
        let name = "dereferenceable";
        let index = function.parameters().iter().position(|&parameter| parameter == self).unwrap_or_default();
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        let found = LLVMGetEnumAttributeAtIndex(function.0, index as u32 + 1, kind);
        if found.is_null() { 0 } else { LLVMGetEnumAttributeValue(found) as i64 }
    }

    /// The type of a global variable that no other file can define with another size.
    pub(crate) fn final_global_type(self) -> Option<Ty> {
        use LLVMLinkage::*;
        let is_final = !LLVMIsAGlobalVariable(self.0).is_null()
            && LLVMIsDeclaration(self.0) == 0
            && matches!(LLVMGetLinkage(self.0), LLVMExternalLinkage | LLVMInternalLinkage | LLVMPrivateLinkage);
        is_final.then(|| Ty(LLVMGlobalGetValueType(self.0)))
    }

    /// A function's string attribute.
    pub fn text_attribute(self, key: &str) -> Option<String> {
        let found = LLVMGetStringAttributeAtIndex(self.0, FUNCTION_INDEX, key.as_ptr().cast(), key.len() as u32);
        let mut length = 0;
        (!found.is_null()).then(|| {
            let start = LLVMGetStringAttributeValue(found, &raw mut length);
            text(start, length as usize)
        })
    }
    /// The number in one of LLVM's own attributes of a function or a call.
    pub fn attribute(self, name: &str) -> Option<u64> {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        let found = if self.is_function() {
            LLVMGetEnumAttributeAtIndex(self.0, FUNCTION_INDEX, kind)
        } else {
            LLVMGetCallSiteEnumAttribute(self.0, FUNCTION_INDEX, kind)
        };
        (!found.is_null()).then(|| LLVMGetEnumAttributeValue(found))
    }
    /// Whether a function's parameter has one of LLVM's own attributes.
    pub(crate) fn parameter_has(self, index: usize, name: &str) -> bool {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        !LLVMGetEnumAttributeAtIndex(self.0, index as u32 + 1, kind).is_null()
    }
    /// Whether a function's body ends up in this module's object.
    pub fn is_emitted(self) -> bool {
        LLVMIsDeclaration(self.0) == 0 && LLVMGetLinkage(self.0) != llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage
    }
    /// Whether a function's body is at hand, but ends up in another object.
    pub fn is_imported(self) -> bool {
        LLVMGetLinkage(self.0) == llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage
    }
    /// Whether a function's body is the one that its calls will run.
    pub(crate) fn has_final_body(self) -> bool {
        use LLVMLinkage::*;
        let replaceable = matches!(LLVMGetLinkage(self.0), LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage);
        LLVMIsDeclaration(self.0) == 0 && !replaceable
    }
    /// Whether generated code can refer to a function by its name.
    pub(crate) fn is_linkable(self) -> bool {
        !matches!(LLVMGetLinkage(self.0), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }
    pub(crate) fn is_function(self) -> bool { !LLVMIsAFunction(self.0).is_null() }
    /// The module that a function belongs to.
    pub fn module(self) -> Module { Module(LLVMGetGlobalParent(self.0)) }
    pub(crate) fn parameters(self) -> Vec<Item> {
        (0..LLVMCountParams(self.0)).map(|index| Item(LLVMGetParam(self.0, index))).collect()
    }
    pub(crate) fn entry_block(self) -> Option<Block> {
        (LLVMIsDeclaration(self.0) == 0).then(|| Block(LLVMGetEntryBasicBlock(self.0)))
    }
    pub(crate) fn ty(self) -> Ty { Ty(LLVMTypeOf(self.0)) }
    /// The operation of an instruction or of a constant expression.
    pub(crate) fn opcode(self) -> Option<LLVMOpcode> {
        if !LLVMIsAInstruction(self.0).is_null() {
            Some(LLVMGetInstructionOpcode(self.0))
        } else {
            (!LLVMIsAConstantExpr(self.0).is_null()).then(|| LLVMGetConstOpcode(self.0))
        }
    }
    /// The block, if this is an instruction.
    pub(crate) fn block(self) -> Option<Block> {
        (!LLVMIsAInstruction(self.0).is_null()).then(|| Block(LLVMGetInstructionParent(self.0)))
    }
    pub(crate) fn operand(self, index: u32) -> Item { Item(LLVMGetOperand(self.0, index)) }
    pub(crate) fn operands(self) -> Vec<Item> {
        (0..LLVMGetNumOperands(self.0) as u32).map(|index| Item(LLVMGetOperand(self.0, index))).collect()
    }
    pub(crate) fn users(self) -> Vec<Item> {
        let some = |found: LLVMUseRef| (!found.is_null()).then_some(found);
        let uses = successors(some(LLVMGetFirstUse(self.0)), |&last| some(LLVMGetNextUse(last)));
        uses.map(|found| Item(LLVMGetUser(found))).collect()
    }
    pub(crate) fn incoming(self) -> Vec<(Block, Item)> {
        let pair = |index| (Block(LLVMGetIncomingBlock(self.0, index)), Item(LLVMGetIncomingValue(self.0, index)));
        (0..LLVMCountIncoming(self.0)).map(pair).collect()
    }
    pub(crate) fn case_value(self, successor: u32) -> Item { Item(LLVMGetSwitchCaseValue(self.0, successor)) }
    pub(crate) fn branch_condition(self) -> Option<Item> {
        (LLVMIsConditional(self.0) != 0).then(|| Item(LLVMGetCondition(self.0)))
    }
    pub(crate) fn callee(self) -> Item { Item(LLVMGetCalledValue(self.0)) }
    pub(crate) fn calls_as_declared(self) -> bool {
        LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(LLVMGetCalledValue(self.0))
    }
    pub(crate) fn arguments(self) -> Vec<Item> {
        (0..LLVMGetNumArgOperands(self.0)).map(|index| Item(LLVMGetOperand(self.0, index))).collect()
    }
    pub(crate) fn integer(self) -> Option<i64> {
        let fits = !LLVMIsAConstantInt(self.0).is_null() && self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        fits.then(|| LLVMConstIntGetSExtValue(self.0))
    }
    pub(crate) fn real(self) -> Option<f64> {
        let mut inexact = 0;
        (!LLVMIsAConstantFP(self.0).is_null()).then(|| LLVMConstRealGetDouble(self.0, &raw mut inexact))
    }
    pub(crate) fn is_zero_or_undefined(self) -> bool { LLVMIsUndef(self.0) != 0 || LLVMIsNull(self.0) != 0 }
    pub(crate) fn is_null(self) -> bool { LLVMIsNull(self.0) != 0 }
    pub(crate) fn is_constant(self) -> bool { LLVMIsConstant(self.0) != 0 }
    pub(crate) fn element(self, index: u32) -> Option<Item> { item(LLVMGetAggregateElement(self.0, index)) }
    pub(crate) fn indices(self) -> Vec<u32> {
        std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize).to_vec()
    }
    pub(crate) fn shuffle_mask(self) -> Vec<i32> {
        (0..LLVMGetNumMaskElements(self.0)).map(|index| LLVMGetMaskValue(self.0, index)).collect()
    }
    pub(crate) fn integer_predicate(self) -> llvm_sys::LLVMIntPredicate { LLVMGetICmpPredicate(self.0) }
    pub(crate) fn float_predicate(self) -> u8 { LLVMGetFCmpPredicate(self.0) as u8 }
    pub(crate) fn fast_math_flags(self) -> u32 {
        let has_flags = self.block().is_some() && LLVMCanValueUseFastMathFlags(self.0) != 0;
        if has_flags { LLVMGetFastMathFlags(self.0) } else { 0 }
    }
    pub(crate) fn extends_non_negative(self) -> bool { self.block().is_some() && LLVMGetNNeg(self.0) != 0 }
    pub(crate) fn is_disjoint_or(self) -> bool { self.block().is_some() && LLVMGetIsDisjoint(self.0) != 0 }
    pub(crate) fn is_plain_access(self) -> bool {
        LLVMGetVolatile(self.0) == 0 && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }
    pub(crate) fn alignment(self) -> u32 { LLVMGetAlignment(self.0) }
    pub(crate) fn argument_alignment(self, index: u32) -> u64 {
        let kind = LLVMGetEnumAttributeKindForName(c"align".as_ptr(), "align".len());
        let found = LLVMGetCallSiteEnumAttribute(self.0, index + 1, kind);
        if found.is_null() { 1 } else { LLVMGetEnumAttributeValue(found) }
    }
    pub(crate) fn indexed_type(self) -> Ty { Ty(LLVMGetGEPSourceElementType(self.0)) }
    pub(crate) fn allocated_type(self) -> Ty { Ty(LLVMGetAllocatedType(self.0)) }
});

queries!(Block {
    pub(crate) fn instructions(self) -> Vec<Item> {
        successors(item(LLVMGetFirstInstruction(self.0)), |last| item(LLVMGetNextInstruction(last.0))).collect()
    }
    pub(crate) fn terminator(self) -> Item { Item(LLVMGetBasicBlockTerminator(self.0)) }
    pub(crate) fn successors(self) -> Vec<Block> {
        let last = LLVMGetBasicBlockTerminator(self.0);
        (0..LLVMGetNumSuccessors(last)).map(|index| Block(LLVMGetSuccessor(last, index))).collect()
    }
});

queries!(Ty {
    pub(crate) fn kind(self) -> LLVMTypeKind { LLVMGetTypeKind(self.0) }
    pub(crate) fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind).then(|| LLVMGetIntTypeWidth(self.0))
    }
    pub(crate) fn is_pointer(self) -> bool { LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMPointerTypeKind }
    pub(crate) fn is_real(self) -> bool {
        matches!(LLVMGetTypeKind(self.0), LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind)
    }
    pub(crate) fn address_space(self) -> u32 { LLVMGetPointerAddressSpace(self.0) }
    /// The number of members of a struct, an array or a vector.
    pub(crate) fn member_count(self) -> Option<u64> {
        match self.kind() {
            LLVMTypeKind::LLVMStructTypeKind => Some(LLVMCountStructElementTypes(self.0).into()),
            LLVMTypeKind::LLVMArrayTypeKind => Some(LLVMGetArrayLength2(self.0)),
            LLVMTypeKind::LLVMVectorTypeKind => Some(LLVMGetVectorSize(self.0).into()),
            _ => None,
        }
    }
    pub(crate) fn is_struct(self) -> bool { LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMStructTypeKind }
    pub(crate) fn member(self, index: u32) -> Ty {
        Ty(if self.is_struct() { LLVMStructGetTypeAtIndex(self.0, index) } else { LLVMGetElementType(self.0) })
    }
    pub(crate) fn describe(self) -> String {
        let printed = LLVMPrintTypeToString(self.0);
        let description = CStr::from_ptr(printed).to_string_lossy().into_owned();
        LLVMDisposeMessage(printed);
        description
    }
});

queries!(Layout {
    pub(crate) fn size(self, ty: Ty) -> i64 { LLVMABISizeOfType(self.0, ty.0) as i64 }
    pub(crate) fn member_offset(self, ty: Ty, index: u32) -> i64 {
        if ty.is_struct() { LLVMOffsetOfElement(self.0, ty.0, index) as i64 } else { self.size(ty.member(0)) * i64::from(index) }
    }
});

impl Item {
    pub(crate) fn is(self, opcode: LLVMOpcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// Whether this is a call of a function whose name starts so.
    pub(crate) fn calls(self, prefix: &str) -> bool {
        self.is(LLVMOpcode::LLVMCall) && self.callee().name().starts_with(prefix)
    }
}

impl Item {
    /// The size of a local or global variable, if it is fixed.
    pub(crate) fn variable_bytes(self, layout: Layout) -> Option<i64> {
        if self.is(LLVMOpcode::LLVMAlloca) {
            let count = self.operand(0).integer()?;
            return count.checked_mul(layout.size(self.allocated_type()));
        }
        self.final_global_type().map(|ty| layout.size(ty))
    }
}
