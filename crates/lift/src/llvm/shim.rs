//! The functions of `shim/shim.cpp`: everything that changes a module.

use std::ffi::{CStr, CString, c_char, c_void};

use super::read::Location;
use super::{Block, Item, Module};

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct RawField {
    pub value: Item,
    pub offset: i64,
    pub initial: bool,
}

pub(crate) struct RawExit {
    pub from: Block,
    pub successor: usize,
    pub fields: Vec<RawField>,
}

#[repr(C)]
struct Slice<T>(*const T, usize);

impl<T> Slice<T> {
    fn of(items: &[T]) -> Self {
        Self(items.as_ptr(), items.len())
    }
}

#[repr(C)]
struct Exit(Block, usize, Slice<RawField>);

#[repr(C)]
struct Site(Block, bool, Slice<Block>, Slice<RawField>, Slice<Exit>, i64);

unsafe extern "C" {
    fn gridlift_shim_register(builder: *mut c_void, transform: extern "C" fn(Module) -> bool);
    fn gridlift_shim_has_feature(function: Item, feature: *const c_char) -> bool;
    fn gridlift_shim_open_linker(module: Module) -> *mut c_void;
    fn gridlift_shim_close_linker(linker: *mut c_void);
    fn gridlift_shim_link(
        module: Module,
        linker: *mut c_void,
        text: *const c_char,
        pipeline: *const c_char,
    ) -> *mut c_char;
    fn gridlift_shim_has_annotation(function: Item, text: *const c_char) -> bool;
    fn gridlift_shim_is_standard(function: Item) -> bool;
    fn gridlift_shim_demangle(function: Item) -> *mut c_char;
    fn gridlift_shim_divert(site: &Site, enter: Item, leave: Item);
    fn gridlift_shim_is_valid(module: Module) -> bool;
    fn gridlift_shim_remark(at: Item, place: *const Location, lifted: bool, name: *const c_char, text: *const c_char);
}

impl Module {
    /// Whether LLVM's verifier accepts it.
    pub fn is_valid(self) -> bool {
        // SAFETY: the handle is a live module.
        unsafe { gridlift_shim_is_valid(self) }
    }
}

/// Has `transform` run on each module after inlining and before vectorisation. It returns whether it changed anything.
///
/// # Safety
/// `builder` is the `PassBuilder` that LLVM hands to a plugin.
pub unsafe fn register(builder: *mut c_void, transform: extern "C" fn(Module) -> bool) {
    // SAFETY: the caller's promise.
    unsafe { gridlift_shim_register(builder, transform) }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

pub(crate) fn divert(
    entry: (Block, bool),
    blocks: &[Block],
    inputs: &[RawField],
    exits: &[RawExit],
    bytes: i64,
    [enter, leave]: [Item; 2],
) {
    let exits: Vec<_> = exits.iter().map(|exit| Exit(exit.from, exit.successor, Slice::of(&exit.fields))).collect();
    let site = Site(entry.0, entry.1, Slice::of(blocks), Slice::of(inputs), Slice::of(&exits), bytes);
    // SAFETY: the slices outlive the call, and their layout is the shim's.
    unsafe { gridlift_shim_divert(&site, enter, leave) }
}

/// Adds code to a module.
pub struct Linker {
    /// The module.
    pub module: Module,
    raw: *mut c_void,
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: this owns the linker.
        unsafe { gridlift_shim_close_linker(self.raw) }
    }
}

impl Linker {
    /// Takes time in proportion to the module's size.
    pub fn new(module: Module) -> Self {
        // SAFETY: the handle is a live module.
        Self { module, raw: unsafe { gridlift_shim_open_linker(module) } }
    }

    /// Adds textual IR, after running LLVM's `pipeline` on it. Malformed text leaves the module as it was.
    pub fn link(&self, text: &str, pipeline: &CStr) -> Result<(), String> {
        // SAFETY: the strings outlive the call, and a message comes from `strdup`, as `LLVMDisposeMessage` expects.
        unsafe {
            let fault = gridlift_shim_link(self.module, self.raw, c_string(text).as_ptr(), pipeline.as_ptr());
            if fault.is_null() {
                return Ok(());
            }
            let message = CStr::from_ptr(fault).to_string_lossy().into_owned();
            llvm_sys::core::LLVMDisposeMessage(fault);
            Err(message)
        }
    }
}

impl Item {
    /// Whether a function may use a processor feature, such as `+fma`.
    pub fn has_feature(self, feature: &CStr) -> bool {
        // SAFETY: the handle is a live function.
        self.is_function() && unsafe { gridlift_shim_has_feature(self, feature.as_ptr()) }
    }

    /// Whether a function is marked with `__attribute__((annotate(text)))`.
    pub fn has_annotation(self, text: &str) -> bool {
        // SAFETY: the handle is a live function.
        self.is_function() && unsafe { gridlift_shim_has_annotation(self, c_string(text).as_ptr()) }
    }

    /// Whether LLVM knows a function as part of the C or C++ library.
    pub(crate) fn is_standard(self) -> bool {
        // SAFETY: the handle is a live function.
        self.is_function() && unsafe { gridlift_shim_is_standard(self) }
    }

    /// A function's name with its scopes and parameters spelt out.
    pub(crate) fn demangled(self) -> String {
        // SAFETY: any value has a name, and the text comes from `strdup`, as `LLVMDisposeMessage` expects.
        unsafe {
            let text = gridlift_shim_demangle(self);
            let name = CStr::from_ptr(text).to_string_lossy().into_owned();
            llvm_sys::core::LLVMDisposeMessage(text);
            name
        }
    }

    /// Whether a function's `a * b + c` becomes one instruction where the language allows it.
    pub fn fuses(self) -> bool {
        self.module().triple().starts_with("aarch64") || self.has_feature(c"+fma") || self.has_feature(c"+fma4")
    }

    /// Reports at an instruction what became of a loop, if the user asked for remarks.
    pub fn remark(self, lifted: bool, name: &str, text: &str) {
        if self.block().is_some() {
            let location = self.location();
            let place = location.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
            // SAFETY: the handle is a live instruction, and the place and the strings outlive the call.
            unsafe { gridlift_shim_remark(self, place, lifted, c_string(name).as_ptr(), c_string(text).as_ptr()) }
        }
    }
}
