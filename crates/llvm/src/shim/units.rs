//! The functions of `shim/units.cpp`: stored modules, and functions taken from them.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_void};
use std::ptr;

use llvm_sys::prelude::LLVMMemoryBufferRef;

use crate::ffi::{c_string, take_buffer};
use crate::{Item, Module};

unsafe extern "C" {
    fn gridlift_shim_bitcode(module: Module) -> LLVMMemoryBufferRef;
    fn gridlift_shim_parse(beside: Module, bitcode: *const u8, length: usize) -> Module;
    fn gridlift_shim_globals(module: Module, globals: *mut Item, room: usize) -> usize;
    fn gridlift_shim_is_unique_definition(global: Item) -> bool;
    fn gridlift_shim_clear(module: Module);
    fn gridlift_shim_absorb(module: Module, source: Module);
    fn gridlift_shim_expose(global: Item, symbol: *const c_char);
    fn gridlift_shim_open_imports(module: Module) -> *mut c_void;
    fn gridlift_shim_note_captures(module: Module);
    fn gridlift_shim_prepare_import(
        imports: *mut c_void,
        global: Item,
        is_wanted: bool,
        private_symbol: *const c_char,
    );
    fn gridlift_shim_import(imports: *mut c_void, source: Module) -> bool;
    fn gridlift_shim_seal_imports(imports: *mut c_void);
    fn gridlift_shim_close_imports(imports: *mut c_void);
}

/// Why a stored module cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum UnitError {
    /// LLVM cannot read it.
    #[error("its stored code is damaged")]
    Damaged,
    /// It does not fit the module that imports from it.
    #[error("its stored code does not link with that of the functions that it calls")]
    Mismatch,
}

impl Module {
    /// The form in which it can be stored.
    pub fn bitcode(self) -> Vec<u8> {
        // SAFETY: the handle is a live module, and the buffer is copied before it is freed.
        unsafe { take_buffer(gridlift_shim_bitcode(self)) }
    }

    /// Its functions, variables and aliases. A module that is read from its bitcode has them in the same order.
    pub fn globals(self) -> Vec<Item> {
        // SAFETY: the handle is a live module, and the second call fills exactly the room that the first has asked for.
        unsafe {
            let count = gridlift_shim_globals(self, ptr::null_mut(), 0);
            let mut globals = Vec::with_capacity(count);
            gridlift_shim_globals(self, globals.as_mut_ptr(), count);
            globals.set_len(count);
            globals
        }
    }

    /// Removes all that it holds.
    ///
    /// # Safety
    /// No handle to any of that may be used afterwards.
    pub unsafe fn clear(self) {
        // SAFETY: the caller's promise.
        unsafe { gridlift_shim_clear(self) }
    }

    /// Gives it the contents of a stored module in place of its own.
    ///
    /// # Safety
    /// No handle to its old contents may be used afterwards.
    pub unsafe fn replace(self, bitcode: &[u8]) -> Result<(), UnitError> {
        let source = self.parse_beside(bitcode)?;
        // SAFETY: the caller's promise, and nothing else refers to `source`.
        unsafe {
            self.clear();
            gridlift_shim_absorb(self, source);
        }
        Ok(())
    }

    /// The result must go to a function of the shim's that deletes it.
    fn parse_beside(self, bitcode: &[u8]) -> Result<Module, UnitError> {
        // SAFETY: the handle is a live module, and the bytes outlive the call.
        let parsed = unsafe { gridlift_shim_parse(self, bitcode.as_ptr(), bitcode.len()) };
        if parsed.0.is_null() {
            return Err(UnitError::Damaged);
        }
        Ok(parsed)
    }
}

impl Item {
    /// Whether a global is one that other objects of a program can refer to, but cannot define too.
    pub fn is_unique_definition(self) -> bool {
        // SAFETY: the handle is a live global.
        unsafe { gridlift_shim_is_unique_definition(self) }
    }

    /// Lets the other objects of a program reach a local global under this symbol.
    pub fn expose_as(self, symbol: &str) {
        // SAFETY: the handle is a live global, and the string outlives the call.
        unsafe { gridlift_shim_expose(self, c_string(symbol).as_ptr()) }
    }
}

/// Bodies that a module has been lent for functions of other files. Dropping this takes them away again.
pub struct Imports {
    module: Module,
    raw: *mut c_void,
}

impl Imports {
    /// None so far.
    pub fn for_module(module: Module) -> Self {
        // SAFETY: the handle is a live module.
        let raw = unsafe { gridlift_shim_open_imports(module) };
        Self { module, raw }
    }

    /// Takes in some functions of a stored module, and copies of the local functions and constants that they use.
    /// `private_symbol` names a local global that cannot be copied, from its position and its own name.
    ///
    /// # Safety
    /// Declarations of the module may be replaced, so no handle to one may be used afterwards.
    pub unsafe fn add(
        &mut self,
        bitcode: &[u8],
        functions: &BTreeSet<String>,
        private_symbol: impl Fn(usize, String) -> String,
    ) -> Result<(), UnitError> {
        let source = self.module.parse_beside(bitcode)?;
        // SAFETY: the handle is a live module.
        unsafe { gridlift_shim_note_captures(source) };
        for (index, global) in source.globals().into_iter().enumerate() {
            let name = global.name();
            let is_wanted = functions.contains(&name);
            let symbol = c_string(&private_symbol(index, name));
            // SAFETY: each call removes no global but its own, and the string outlives it.
            unsafe { gridlift_shim_prepare_import(self.raw, global, is_wanted, symbol.as_ptr()) };
        }
        // SAFETY: the caller's promise, and nothing else refers to `source`.
        if unsafe { gridlift_shim_import(self.raw, source) } {
            Ok(())
        } else {
            Err(UnitError::Mismatch)
        }
    }

    /// Follows the last [`Self::add`]. The bodies then count as at hand, but not as emitted.
    pub fn seal(&mut self) {
        // SAFETY: this owns the imports.
        unsafe { gridlift_shim_seal_imports(self.raw) }
    }
}

impl Drop for Imports {
    fn drop(&mut self) {
        // SAFETY: this owns the imports, and nothing removes a lent function meanwhile.
        unsafe { gridlift_shim_close_imports(self.raw) }
    }
}
