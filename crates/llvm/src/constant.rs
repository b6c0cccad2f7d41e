//! Constants, and the globals among them.

use llvm_sys::core::*;

use crate::ffi::queries;
use crate::value::item;
use crate::{Item, Layout, Linkage, Module, Opcode, Ty, TypeKind};

impl Item {
    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is_a(LLVMIsAUndefValue)
    }

    /// Whether it may be taken for zero.
    pub fn is_zero_or_undefined(self) -> bool {
        self.is_undefined() || self.is_null()
    }

    /// Whether a global's definition ends up in this module's object.
    pub fn is_emitted(self) -> bool {
        !self.is_declaration() && !self.is_imported()
    }

    /// Whether a function's body is at hand, but ends up in another object.
    pub fn is_imported(self) -> bool {
        self.linkage() == Linkage::LLVMAvailableExternallyLinkage
    }

    /// Whether a function's body is the one that its calls will run.
    pub fn has_final_body(self) -> bool {
        use Linkage::{LLVMLinkOnceAnyLinkage, LLVMWeakAnyLinkage};
        let is_replaceable = matches!(self.linkage(), LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage);
        !self.is_declaration() && !is_replaceable
    }

    /// Whether every file that calls a function has a body of its own for it.
    pub fn is_defined_where_used(self) -> bool {
        self.linkage() == Linkage::LLVMLinkOnceODRLinkage
    }

    /// Whether generated code can refer to a global by its name.
    pub fn is_linkable(self) -> bool {
        use Linkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        !matches!(self.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Whether a global is certain to exist when the program runs.
    pub fn is_present(self) -> bool {
        self.linkage() != Linkage::LLVMExternalWeakLinkage
    }

    /// The type of a global variable that no other file can define with another size.
    pub fn final_global_type(self) -> Option<Ty> {
        let is_final = self.is_global_variable()
            && !self.is_declaration()
            && (self.linkage() == Linkage::LLVMExternalLinkage || !self.is_linkable());
        is_final.then(|| self.pointee())
    }

    /// The size of a local or global variable, if it is fixed.
    pub fn variable_bytes(self, layout: Layout) -> Option<i64> {
        if self.is(Opcode::LLVMAlloca) {
            let count = self.operand(0).integer()?;
            return count.checked_mul(layout.size(self.pointee()));
        }
        self.final_global_type().map(|ty| layout.size(ty))
    }
}

queries!(Item {
    /// Whether it is a constant whose bits are all zero.
    pub fn is_null(self) -> bool {
        LLVMIsNull(self.0) != 0
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let fits = self.is_a(LLVMIsAConstantInt) && self.ty().integer_bits()? <= 64;
        fits.then(|| LLVMConstIntGetSExtValue(self.0))
    }

    /// An integer constant of up to 64 bits, zero-extended.
    pub fn unsigned(self) -> Option<u64> {
        self.integer().map(|_| LLVMConstIntGetZExtValue(self.0))
    }

    /// A floating-point constant, rounded to `double`.
    pub fn real(self) -> Option<f64> {
        let mut is_inexact = 0;
        self.is_a(LLVMIsAConstantFP).then(|| LLVMConstRealGetDouble(self.0, &raw mut is_inexact))
    }

    /// The bits of a floating-point constant of up to 64 bits.
    pub fn real_bits(self) -> Option<u64> {
        let bits = match self.ty().kind() {
            TypeKind::Half => 16,
            TypeKind::Float => 32,
            TypeKind::Double => 64,
            _ => return None,
        };
        let as_integer = || Item(LLVMConstBitCast(self.0, self.ty().with_bits(bits).0));
        self.is_a(LLVMIsAConstantFP).then(as_integer)?.unsigned()
    }

    /// A member of a constant structure, array or vector.
    pub fn element(self, index: u32) -> Option<Item> {
        self.is_constant().then(|| item(LLVMGetAggregateElement(self.0, index)))?
    }

    /// The module that a global belongs to.
    pub fn module(self) -> Module {
        Module(LLVMGetGlobalParent(self.checked(LLVMIsAGlobalValue)))
    }

    /// That of a global.
    pub fn linkage(self) -> Linkage {
        LLVMGetLinkage(self.checked(LLVMIsAGlobalValue))
    }

    /// Changes that of a global.
    pub fn set_linkage(self, linkage: Linkage) {
        LLVMSetLinkage(self.checked(LLVMIsAGlobalValue), linkage)
    }

    /// Whether a global has neither a body nor a first value here.
    pub fn is_declaration(self) -> bool {
        LLVMIsDeclaration(self.checked(LLVMIsAGlobalValue)) != 0
    }

    /// Whether it is a global variable that never changes.
    pub fn is_read_only_variable(self) -> bool {
        self.is_global_variable() && LLVMIsGlobalConstant(self.0) != 0
    }

    /// What a global variable starts as.
    pub fn initial_value(self) -> Option<Item> {
        self.is_global_variable().then(|| item(LLVMGetInitializer(self.0)))?
    }

    /// Changes what a global variable starts as.
    pub fn set_initial_value(self, value: Item) {
        LLVMSetInitializer(self.checked(LLVMIsAGlobalVariable), value.checked(LLVMIsAConstant))
    }
});
