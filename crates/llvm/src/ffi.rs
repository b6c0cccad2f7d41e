//! What all calls of the C interface share.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::{
    LLVMDisposeMemoryBuffer, LLVMDisposeMessage, LLVMGetBufferSize, LLVMGetBufferStart,
};
use llvm_sys::prelude::LLVMMemoryBufferRef;

/// Defines methods of a handle whose whole body is a call of LLVM.
macro_rules! queries {
    ($owner:ty { $(
        $(#[$doc:meta])*
        $visibility:vis fn $name:ident($this:ident $(, $argument:ident: $ty:ty)*) $(-> $result:ty)? $body:block
    )* }) => {
        impl $owner {
            $($(#[$doc])* $visibility fn $name($this $(, $argument: $ty)*) $(-> $result)? {
                // SAFETY: handles come only from a live module, and each call is made on the kind of object that the
                // method checks for, or that its comment says.
                unsafe { $body }
            })*
        }
    };
}
pub(crate) use queries;

/// A NUL cannot reach LLVM, and is dropped.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Copies text that LLVM keeps.
///
/// # Safety
/// `start` is null or points to `length` bytes.
pub(crate) unsafe fn text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), length) };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Copies and frees a message.
///
/// # Safety
/// It is null, or a string from `malloc` that nothing else refers to.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Copies and frees a buffer.
///
/// # Safety
/// Nothing else refers to it.
pub(crate) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the caller's promise.
    unsafe {
        let start = LLVMGetBufferStart(buffer).cast::<u8>();
        let bytes = std::slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// The start of a list of handles, as the C interface takes it. LLVM only reads through it.
pub(crate) fn list<Handle, Raw>(handles: &[Handle]) -> *mut Raw {
    const { assert!(size_of::<Handle>() == size_of::<Raw>()) };
    handles.as_ptr().cast_mut().cast()
}
