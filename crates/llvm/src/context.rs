//! Modules that Gridlift reads itself, and therefore owns.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::mem;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef};

use crate::Module;
use crate::ffi::{c_string, take_message};

/// Owns the types and constants of its modules.
pub struct Context(LLVMContextRef);

/// A module that is deleted with this.
pub struct OwnedModule<'c>(Module, PhantomData<&'c Context>);

impl Default for Context {
    fn default() -> Self {
        // SAFETY: the call has no preconditions.
        Self(unsafe { LLVMContextCreate() })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this owns the context, and its modules have borrowed it.
        unsafe { LLVMContextDispose(self.0) }
    }
}

impl Context {
    /// Reads and verifies IR, as text or bitcode. Messages call it `name`.
    pub fn parse(&self, name: &str, bytes: &[u8]) -> Result<OwnedModule<'_>, String> {
        parse(self.0, name, bytes)
    }
}

/// The caller ties the result's lifetime to the context's.
fn parse<'c>(context: LLVMContextRef, name: &str, bytes: &[u8]) -> Result<OwnedModule<'c>, String> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let name = c_string(name);
    let mut raw = null_mut();
    let mut message = null_mut();
    // SAFETY: the buffer is a copy, which the module does not refer to, and the message is the caller's to free.
    unsafe {
        let start = bytes.as_ptr().cast();
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name.as_ptr());
        let has_failed = LLVMParseIRInContext2(context, buffer, &mut raw, &mut message) != 0;
        LLVMDisposeMemoryBuffer(buffer);
        if has_failed {
            // The lines after the first quote the input, which may be binary.
            let message = take_message(message);
            return Err(message.lines().next().unwrap_or_default().to_owned());
        }
    }
    let module = OwnedModule::new(raw);
    module
        .verify()
        .map_err(|fault| fault.trim_end().to_owned())?;
    Ok(module)
}

impl Module {
    /// Reads IR that is to be linked into this module.
    pub fn parse_part(&self, name: &str, text: &str) -> Result<OwnedModule<'_>, String> {
        parse(self.context(), name, text.as_bytes())
    }

    /// Opens a bitcode library in the same context. A function's body is read only if it gets linked.
    pub fn open_library(&self, path: &Path) -> Result<OwnedModule<'_>, String> {
        extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        let context = self.context();
        let mut buffer = null_mut();
        let mut message = null_mut();
        let mut raw = null_mut();
        // SAFETY: the name outlives the calls, and the module takes the buffer over.
        unsafe {
            if LLVMCreateMemoryBufferWithContentsOfFile(name.as_ptr(), &mut buffer, &mut message)
                != 0
            {
                return Err(take_message(message));
            }
            // Without a handler of ours, LLVM would end the process over a damaged file.
            LLVMContextSetDiagnosticHandler(context, Some(ignore), null_mut());
            let has_failed = LLVMGetBitcodeModuleInContext2(context, buffer, &mut raw) != 0;
            LLVMContextSetDiagnosticHandler(context, None, null_mut());
            if has_failed {
                return Err("it is not bitcode that LLVM 22 can read".to_owned());
            }
        }
        Ok(OwnedModule::new(raw))
    }

    /// Moves the contents of a module of the same context into this one.
    pub fn link(self, other: OwnedModule) -> Result<(), String> {
        // SAFETY: both are live. The call deletes the other, which is therefore not dropped.
        let has_failed = unsafe { LLVMLinkModules2(self.0, other.0.0) } != 0;
        mem::forget(other);
        if has_failed {
            return Err("a library could not be linked".to_owned());
        }
        Ok(())
    }
}

impl OwnedModule<'_> {
    fn new(raw: LLVMModuleRef) -> Self {
        Self(Module(raw), PhantomData)
    }
}

impl Deref for OwnedModule<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl Drop for OwnedModule<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns the module.
        unsafe { LLVMDisposeModule(self.0.0) }
    }
}
