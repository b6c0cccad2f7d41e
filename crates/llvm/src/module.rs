//! Modules, and adding globals to them.

use std::ffi::CStr;
use std::fmt;
use std::iter::successors;
use std::ptr::null_mut;

use llvm_sys::LLVMUnnamedAddr::LLVMNoUnnamedAddr;
use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use llvm_sys::target::LLVMGetModuleDataLayout;

use crate::ffi::{c_string, list, queries, take_message, text};
use crate::value::item;
use crate::{Item, Layout, Linkage, Ty};

/// A module that something else owns: the compiler, or an [`OwnedModule`](crate::OwnedModule).
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Module(pub(crate) LLVMModuleRef);

/// A new global variable that only its module sees.
#[allow(missing_docs, reason = "the fields have LLVM's names")]
pub struct Global<'a> {
    pub name: &'a str,
    pub contents: Item,
    pub is_constant: bool,
    pub alignment: u32,
    pub section: Option<&'a str>,
}

impl Module {
    /// The functions that have a body.
    pub fn definitions(self) -> Vec<Item> {
        let mut functions = self.functions();
        functions.retain(|function| !function.is_declaration());
        functions
    }

    /// The functions that have none.
    pub fn declarations(self) -> Vec<Item> {
        let mut functions = self.functions();
        functions.retain(|function| function.is_declaration());
        functions
    }

    /// The function with this symbol, declared with this linkage if it is new.
    pub fn declare(
        self,
        name: &str,
        result: Option<Ty>,
        parameters: &[Ty],
        linkage: Linkage,
    ) -> Item {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, self.function_type(result, parameters));
            function.set_linkage(linkage);
            function
        })
    }

    /// The function with this symbol, declared with this calling convention and these attributes if it is new.
    pub fn declare_with(self, name: &str, ty: Ty, convention: u32, attributes: &[&str]) -> Item {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, ty);
            function.set_convention(convention);
            for attribute in attributes {
                function.add_attribute(attribute, 0);
            }
            function
        })
    }
}

queries!(Module {
    pub(crate) fn context(self) -> LLVMContextRef {
        LLVMGetModuleContext(self.0)
    }

    /// The file that it was compiled from.
    pub fn source_file(self) -> String {
        let mut length = 0;
        let start = LLVMGetSourceFileName(self.0, &raw mut length);
        text(start, length)
    }

    /// Its target triple, or an empty string.
    pub fn triple(self) -> String {
        CStr::from_ptr(LLVMGetTarget(self.0)).to_string_lossy().into_owned()
    }

    /// Changes that.
    pub fn set_triple(self, triple: &str) {
        LLVMSetTarget(self.0, c_string(triple).as_ptr())
    }

    /// Its sizes and offsets.
    pub fn layout(self) -> Layout {
        Layout(LLVMGetModuleDataLayout(self.0))
    }

    /// Those as LLVM writes them.
    pub fn layout_text(self) -> String {
        CStr::from_ptr(LLVMGetDataLayoutStr(self.0)).to_string_lossy().into_owned()
    }

    /// Changes those.
    pub fn set_layout(self, layout: &str) {
        LLVMSetDataLayout(self.0, c_string(layout).as_ptr())
    }

    /// Checks LLVM's rules, and says which is broken.
    pub fn verify(self) -> Result<(), String> {
        let mut raw_message = null_mut();
        let has_failed = LLVMVerifyModule(self.0, LLVMReturnStatusAction, &raw mut raw_message) != 0;
        let message = take_message(raw_message);
        if has_failed { Err(message) } else { Ok(()) }
    }

    /// Its functions, defined or declared.
    pub fn functions(self) -> Vec<Item> {
        successors(item(LLVMGetFirstFunction(self.0)), |last| item(LLVMGetNextFunction(last.0))).collect()
    }

    /// The function with this symbol.
    pub fn function(self, name: &str) -> Option<Item> {
        item(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()))
    }

    /// Its global variables.
    pub fn variables(self) -> Vec<Item> {
        successors(item(LLVMGetFirstGlobal(self.0)), |last| item(LLVMGetNextGlobal(last.0))).collect()
    }

    /// The global variable with this symbol.
    pub fn variable(self, name: &str) -> Option<Item> {
        item(LLVMGetNamedGlobal(self.0, c_string(name).as_ptr()))
    }

    fn add_function(self, name: &str, ty: Ty) -> Item {
        Item(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0))
    }

    /// One of LLVM's intrinsics, for the types that its name leaves open.
    pub fn intrinsic(self, name: &str, types: &[Ty]) -> Item {
        let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
        assert!(id != 0, "{name} is no intrinsic");
        Item(LLVMGetIntrinsicDeclaration(self.0, id, list(types), types.len()))
    }

    /// A constant array of bytes.
    pub fn bytes(self, bytes: &[u8]) -> Item {
        Item(LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1))
    }

    /// A constant structure.
    pub fn structure(self, fields: &[Item]) -> Item {
        Item(LLVMConstStructInContext(self.context(), list(fields), fields.len() as u32, 0))
    }

    /// Returns the variable's address.
    pub fn add_global(self, global: Global) -> Item {
        let variable = Item(LLVMAddGlobal(self.0, global.contents.ty().0, c_string(global.name).as_ptr()));
        variable.set_initial_value(global.contents);
        variable.set_linkage(Linkage::LLVMInternalLinkage);
        LLVMSetGlobalConstant(variable.0, global.is_constant.into());
        LLVMSetUnnamedAddress(variable.0, LLVMNoUnnamedAddr);
        if let Some(section) = global.section {
            LLVMSetSection(variable.0, c_string(section).as_ptr());
        }
        variable.aligned(global.alignment)
    }
});

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle is live, and the text is the caller's to free.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.0)) })
    }
}
