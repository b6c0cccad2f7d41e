//! The crate's one FFI edge: untyped handles over LLVM's C interface.
//!
//! The passes read anyone's IR, so they need handles that accept every type and operand. Each `unsafe` block here is a
//! call into that interface. It is sound because a handle is never null and borrows the context that owns its target,
//! and because an accessor checks a value's kind where LLVM would not. A handle must not be used after `erase`.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "the reason is the same for all, and is given above"
)]

mod attributes;
mod builder;
mod function;
mod machine;
mod module;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub(crate) use builder::Builder;
pub(crate) use function::Block;
pub(crate) use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOperation,
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};
pub use machine::exit_on_fatal_errors;
pub(crate) use machine::{FileType, Machine, StrengthReduction};
pub use module::{Context, Module};
pub(crate) use types::{Kind, Type};
pub(crate) use value::Value;

/// Text after a NUL cannot reach LLVM, and is dropped.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// Copies and frees a message that LLVM has allocated.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(message) }
        .to_string_lossy()
        .into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// Copies text that LLVM keeps.
unsafe fn copy_text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
        .into_owned()
}
