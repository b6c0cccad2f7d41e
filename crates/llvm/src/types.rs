//! Types, their constants and their sizes.

use std::fmt;
use std::ptr::null_mut;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMTypeRef};
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMOffsetOfElement, LLVMStoreSizeOfType, LLVMTargetDataRef,
};

use crate::ffi::{list, queries, take_message};
use crate::{Item, Module};

/// A type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ty(pub(crate) LLVMTypeRef);

/// A module's sizes and offsets.
#[derive(Clone, Copy)]
pub struct Layout(pub(crate) LLVMTargetDataRef);

/// The classes of type that the passes tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the others have LLVM's names")]
pub enum TypeKind {
    Void,
    /// With its width.
    Int(u32),
    /// `half` or `bfloat`.
    Half,
    Float,
    Double,
    /// Any format wider than `double`.
    LongDouble,
    /// With its address space.
    Pointer(u32),
    /// With its length.
    Vector(u32),
    Array,
    Struct,
    Other,
}

impl Ty {
    /// The width of an integer type.
    pub fn integer_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The address space of a pointer, or of a vector of them.
    pub fn address_space(self) -> Option<u32> {
        match self.scalar().kind() {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// Whether it is `void`.
    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    /// Whether it is one pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer(_))
    }

    /// Whether it is `float` or `double`.
    pub fn is_real(self) -> bool {
        matches!(self.kind(), TypeKind::Float | TypeKind::Double)
    }

    /// Whether it is a structure.
    pub fn is_struct(self) -> bool {
        self.kind() == TypeKind::Struct
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Ty {
        match self.kind() {
            TypeKind::Vector(_) => self.member(0),
            _ => self,
        }
    }
}

queries!(Ty {
    pub(crate) fn context(self) -> LLVMContextRef {
        LLVMGetTypeContext(self.0)
    }

    /// Its class.
    pub fn kind(self) -> TypeKind {
        match LLVMGetTypeKind(self.0) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(LLVMGetIntTypeWidth(self.0)),
            LLVMHalfTypeKind | LLVMBFloatTypeKind => TypeKind::Half,
            LLVMFloatTypeKind => TypeKind::Float,
            LLVMDoubleTypeKind => TypeKind::Double,
            LLVMX86_FP80TypeKind | LLVMFP128TypeKind | LLVMPPC_FP128TypeKind => TypeKind::LongDouble,
            LLVMPointerTypeKind => TypeKind::Pointer(LLVMGetPointerAddressSpace(self.0)),
            LLVMVectorTypeKind => TypeKind::Vector(LLVMGetVectorSize(self.0)),
            LLVMArrayTypeKind => TypeKind::Array,
            LLVMStructTypeKind => TypeKind::Struct,
            _ => TypeKind::Other,
        }
    }

    /// Whether it is `half`, and not `bfloat`.
    pub fn is_ieee_half(self) -> bool {
        LLVMGetTypeKind(self.0) == LLVMHalfTypeKind
    }

    /// Whether its size is only known when the program runs.
    pub fn is_scalable(self) -> bool {
        LLVMGetTypeKind(self.0) == LLVMScalableVectorTypeKind
    }

    /// Whether it is a structure that has a name, and so stands for a type of the source.
    pub fn is_named_struct(self) -> bool {
        self.is_struct() && LLVMIsLiteralStruct(self.0) == 0
    }

    /// Whether its values can be kept in memory.
    pub fn is_sized(self) -> bool {
        LLVMTypeIsSized(self.0) != 0
    }

    /// The number of members of a structure, an array or a vector.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            TypeKind::Struct => Some(LLVMCountStructElementTypes(self.0).into()),
            TypeKind::Array => Some(LLVMGetArrayLength2(self.0)),
            TypeKind::Vector(length) => Some(length.into()),
            _ => None,
        }
    }

    /// The type of one of those.
    pub fn member(self, index: u32) -> Ty {
        Ty(if self.is_struct() { LLVMStructGetTypeAtIndex(self.0, index) } else { LLVMGetElementType(self.0) })
    }

    /// A structure's fields, or the one element type of an array or a vector.
    pub fn members(self) -> Vec<Ty> {
        let mut raw = vec![null_mut(); LLVMGetNumContainedTypes(self.0) as usize];
        LLVMGetSubtypes(self.0, raw.as_mut_ptr());
        raw.into_iter().map(Ty).collect()
    }

    /// An integer type of the same context.
    pub fn with_bits(self, bits: u32) -> Ty {
        Ty(LLVMIntTypeInContext(self.context(), bits))
    }

    /// A vector of it.
    pub fn vector(self, lanes: usize) -> Ty {
        Ty(LLVMVectorType(self.0, lanes as u32))
    }

    /// An array of it.
    pub fn array(self, length: u64) -> Ty {
        Ty(LLVMArrayType2(self.0, length))
    }

    /// The type of a function that returns it.
    pub fn function(self, parameters: &[Ty]) -> Ty {
        Ty(LLVMFunctionType(self.0, list(parameters), parameters.len() as u32, 0))
    }

    /// An integer constant, cut or sign-extended to this type.
    pub fn constant(self, number: i64) -> Item {
        let bits = self.integer_bits().expect("it is an integer type");
        let spare_bits = 64_u32.saturating_sub(bits);
        Item(LLVMConstInt(self.0, (number as u64) << spare_bits >> spare_bits, (bits > 64).into()))
    }

    /// A floating-point constant.
    pub fn real(self, number: f64) -> Item {
        assert!(self.is_real() || self.kind() == TypeKind::Half);
        Item(LLVMConstReal(self.0, number))
    }

    /// The constant whose bits are all zero.
    pub fn zero(self) -> Item {
        Item(LLVMConstNull(self.0))
    }

    /// The constant that stands for no value.
    pub fn poison(self) -> Item {
        Item(LLVMGetPoison(self.0))
    }
});

queries!(Module {
    /// `void`.
    pub fn void_type(self) -> Ty {
        Ty(LLVMVoidTypeInContext(self.context()))
    }

    /// The integers of a width.
    pub fn integer_type(self, bits: u32) -> Ty {
        Ty(LLVMIntTypeInContext(self.context(), bits))
    }

    /// `float`.
    pub fn float_type(self) -> Ty {
        Ty(LLVMFloatTypeInContext(self.context()))
    }

    /// `double`.
    pub fn double_type(self) -> Ty {
        Ty(LLVMDoubleTypeInContext(self.context()))
    }

    /// `ptr`.
    pub fn pointer_type(self) -> Ty {
        Ty(LLVMPointerTypeInContext(self.context(), 0))
    }

    /// A structure without a name.
    pub fn structure_type(self, fields: &[Ty]) -> Ty {
        Ty(LLVMStructTypeInContext(self.context(), list(fields), fields.len() as u32, 0))
    }
});

impl Module {
    /// An array of 64-bit integers.
    pub fn words_type(self, count: usize) -> Ty {
        self.integer_type(64).array(count as u64)
    }

    /// `result` is `None` for a function that returns nothing.
    pub(crate) fn function_type(self, result: Option<Ty>, parameters: &[Ty]) -> Ty {
        result.unwrap_or(self.void_type()).function(parameters)
    }
}

queries!(Layout {
    /// The bytes between the elements of an array of a type, or 0 if it has no size.
    pub fn size(self, ty: Ty) -> i64 {
        if ty.is_sized() { LLVMABISizeOfType(self.0, ty.0) as i64 } else { 0 }
    }

    /// The bytes that a store of a type writes.
    pub fn stored_size(self, ty: Ty) -> i64 {
        LLVMStoreSizeOfType(self.0, ty.0) as i64
    }

    /// Where a member of a structure, an array or a vector starts.
    pub fn member_offset(self, ty: Ty, index: u32) -> i64 {
        if ty.is_struct() {
            LLVMOffsetOfElement(self.0, ty.0, index) as i64
        } else {
            self.size(ty.member(0)) * i64::from(index)
        }
    }
});

impl Layout {
    /// What a `getelementptr` adds to its pointer: constant bytes, and each variable index with its bytes per step.
    pub fn offsets(self, address: Item) -> (i64, Vec<(Item, i64)>) {
        let mut ty = address.pointee();
        let mut constant = 0_i64;
        let mut steps = Vec::new();
        for (position, index) in address.operands().into_iter().skip(1).enumerate() {
            if position > 0 && ty.is_struct() {
                // A vector of field numbers repeats one number.
                let number = index.unsigned().or_else(|| index.element(0)?.unsigned());
                let field = number.unwrap_or(0) as u32;
                constant = constant.wrapping_add(self.member_offset(ty, field));
                ty = ty.member(field);
                continue;
            }
            if position > 0 {
                ty = ty.member(0);
            }
            let step = self.size(ty);
            match index.integer() {
                Some(count) => constant = constant.wrapping_add(count.wrapping_mul(step)),
                None => steps.push((index, step)),
            }
        }
        (constant, steps)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle is live, and the text is the caller's to free.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}
