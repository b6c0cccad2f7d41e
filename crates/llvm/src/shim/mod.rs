//! The C++ of the folder `shim`: LLVM's analyses, and the larger changes to a module. This file binds `shim.cpp`.

mod backup;
mod guards;
mod idle;
mod outline;
mod shortcut;
mod trips;
mod units;

use std::cell::OnceCell;
use std::ffi::{CStr, c_char, c_void};

pub use self::backup::Backup;
pub use self::guards::{Crossing, Loops, Repetition, SecondBody, Sweep};
pub use self::idle::skip_idle_iterations;
pub use self::outline::{LoopCopy, keep_aliases, separate};
pub use self::shortcut::Shortcut;
pub use self::units::{Imports, UnitError};
use crate::ffi::{c_string, take_message, text};
use crate::{Block, Item, Location, Module};

/// A value that passes through a region's record.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawField {
    /// What it stands for in the function.
    pub value: Item,
    /// Where it lies in the record.
    pub offset: i64,
    /// Whether it is what a phi of the first loop starts as.
    pub initial: bool,
}

/// A way out of a region.
pub struct RawExit {
    /// The block that it leaves.
    pub from: Block,
    /// Counts the successors of that.
    pub successor: usize,
    /// The results that the code after it uses.
    pub fields: Vec<RawField>,
}

/// An operand that goes into the record when its instruction is reached.
#[repr(C)]
pub struct RawMemo {
    /// The one whose operand it is.
    pub instruction: Item,
    /// Counts the operands of that.
    pub operand: u32,
    /// Where it lies in the record.
    pub offset: i64,
}

/// A fill or a copy that waits for the region. Memos keep its three operands in the words from `offset` on.
pub struct RawWaiting {
    /// The call of `memset` or `memcpy`.
    pub call: Item,
    /// Where its operands lie in the record.
    pub offset: i64,
    /// The edges on which it runs instead, because they do not lead to the region.
    pub detours: Vec<Edge>,
}

#[repr(C)]
struct Slice<T> {
    start: *const T,
    length: usize,
}

impl<T> Slice<T> {
    fn of(items: &[T]) -> Self {
        Self {
            start: items.as_ptr(),
            length: items.len(),
        }
    }
}

/// An edge of the control flow.
#[repr(C)]
pub struct Edge {
    /// The block that it leaves.
    pub from: Block,
    /// Counts the successors of `from`.
    pub successor: usize,
}

/// What it takes to divert a function around a region's original code.
pub struct Diversion<'a> {
    /// The first block of the region.
    pub entry: Block,
    /// Whether a loop comes back to that.
    pub entry_is_header: bool,
    /// All of its blocks.
    pub blocks: &'a [Block],
    /// What goes into its record.
    pub inputs: &'a [RawField],
    /// Its ways out, by their numbers.
    pub exits: &'a [RawExit],
    /// What goes into the record on the way to the region.
    pub memos: &'a [RawMemo],
    /// Its prelude.
    pub waiting: &'a [RawWaiting],
    /// The size of the record.
    pub record_bytes: i64,
    /// Whether both the cores and a GPU have code for it, so that guarded code seldom needs the original.
    pub runs_everywhere: bool,
}

#[repr(C)]
struct Exit {
    from: Block,
    successor: usize,
    fields: Slice<RawField>,
}

#[repr(C)]
struct Waiting {
    call: Item,
    offset: i64,
    detours: Slice<Edge>,
}

#[repr(C)]
struct Site {
    entry: Block,
    entry_is_header: bool,
    blocks: Slice<Block>,
    inputs: Slice<RawField>,
    exits: Slice<Exit>,
    memos: Slice<RawMemo>,
    waiting: Slice<Waiting>,
    record_bytes: i64,
    runs_everywhere: bool,
}

unsafe extern "C" {
    fn gridlift_shim_register(builder: *mut c_void, restore: Pass, transform: Pass);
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
    fn gridlift_shim_has_vector_version(call: Item) -> bool;
    fn gridlift_shim_demangle(function: Item) -> *mut c_char;
    fn gridlift_shim_open_aliases(function: Item) -> *mut c_void;
    fn gridlift_shim_close_aliases(aliases: *mut c_void);
    fn gridlift_shim_conflict(aliases: *mut c_void, bulk: Item, other: Item) -> bool;
    fn gridlift_shim_always_goes_on(instruction: Item) -> bool;
    fn gridlift_shim_trailing_zeros(instruction: Item, operand: u32) -> u32;
    fn gridlift_shim_divert(site: &Site, enter: Item, leave: Item);
    fn gridlift_shim_is_valid(module: Module) -> bool;
    fn gridlift_shim_is_in_system_library(symbol: *const c_char) -> bool;
    fn gridlift_shim_tag_name(access: Item, length: *mut usize) -> *const c_char;
    fn gridlift_shim_is_linking() -> bool;
    fn gridlift_shim_is_fortran(module: Module) -> bool;
    pub(crate) fn gridlift_shim_units_folder(
        location: Location,
        length: *mut usize,
    ) -> *const c_char;
    pub(crate) fn gridlift_shim_written_in(
        location: Location,
        holder: Item,
        length: *mut usize,
    ) -> *const c_char;
    fn gridlift_shim_emit_lines(module: Module);
    fn gridlift_shim_remark(
        at: Item,
        place: *const Location,
        file: *const c_char,
        lifted: bool,
        name: *const c_char,
        text: *const c_char,
    );
}

impl Module {
    /// Whether LLVM's verifier accepts it.
    pub fn is_valid(self) -> bool {
        // SAFETY: the handle is a live module.
        unsafe { gridlift_shim_is_valid(self) }
    }

    /// Gives its object a table of lines and unwind tables, from which `gridlift profile` finds the loop of a sample.
    pub fn emit_lines(self) {
        // SAFETY: the handle is a live module.
        unsafe { gridlift_shim_emit_lines(self) }
    }

    /// Whether flang has made it, or a part of it.
    pub fn is_fortran(self) -> bool {
        // SAFETY: the handle is a live module.
        unsafe { gridlift_shim_is_fortran(self) }
    }
}

/// Works on a module, and returns whether it has changed anything.
type Pass = extern "C" fn(Module) -> bool;

/// Has two passes run on each module after inlining and before vectorisation. Only the first also sees an empty module.
///
/// # Safety
/// `builder` is the `PassBuilder` that LLVM hands to a plugin.
pub unsafe fn register(builder: *mut c_void, restore: Pass, transform: Pass) {
    // SAFETY: the caller's promise.
    unsafe { gridlift_shim_register(builder, restore, transform) }
}

/// Whether the plugin runs in a linker, which has the functions of all files at hand.
pub fn is_linking() -> bool {
    // SAFETY: it only reads a flag.
    unsafe { gridlift_shim_is_linking() }
}

impl Diversion<'_> {
    /// Has the function call `enter` before the original code, and `leave` after it.
    pub fn apply(&self, enter: Item, leave: Item) {
        let exit = |own: &RawExit| Exit {
            from: own.from,
            successor: own.successor,
            fields: Slice::of(&own.fields),
        };
        let exits: Vec<_> = self.exits.iter().map(exit).collect();
        let waiting = |own: &RawWaiting| Waiting {
            call: own.call,
            offset: own.offset,
            detours: Slice::of(&own.detours),
        };
        let waiting: Vec<_> = self.waiting.iter().map(waiting).collect();
        let site = Site {
            entry: self.entry,
            entry_is_header: self.entry_is_header,
            blocks: Slice::of(self.blocks),
            inputs: Slice::of(self.inputs),
            exits: Slice::of(&exits),
            memos: Slice::of(self.memos),
            waiting: Slice::of(&waiting),
            record_bytes: self.record_bytes,
            runs_everywhere: self.runs_everywhere,
        };
        // SAFETY: the slices outlive the call, and their layout is the shim's.
        unsafe { gridlift_shim_divert(&site, enter, leave) }
    }
}

/// LLVM's alias analysis of a function that does not change meanwhile. The first question sets it up.
pub struct Aliases {
    function: Item,
    raw: OnceCell<*mut c_void>,
}

impl Drop for Aliases {
    fn drop(&mut self) {
        if let Some(&raw) = self.raw.get() {
            // SAFETY: this owns the analysis.
            unsafe { gridlift_shim_close_aliases(raw) }
        }
    }
}

impl Aliases {
    /// That of a function with a body.
    pub fn of(function: Item) -> Self {
        Self {
            function,
            raw: OnceCell::new(),
        }
    }

    /// Whether the order of a call of `memset` or `memcpy` and of another instruction may matter to memory.
    pub fn conflict(&self, bulk: Item, other: Item) -> bool {
        // SAFETY: the handles are a live function and two of its instructions.
        unsafe {
            gridlift_shim_conflict(
                *self
                    .raw
                    .get_or_init(|| gridlift_shim_open_aliases(self.function)),
                bulk,
                other,
            )
        }
    }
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
        let raw = unsafe { gridlift_shim_open_linker(module) };
        Self { module, raw }
    }

    /// Adds textual IR, after running LLVM's `pipeline` on it. Malformed text leaves the module as it was.
    pub fn link(&self, text: &str, pipeline: &CStr) -> Result<(), String> {
        // SAFETY: the strings outlive the call, and a message comes from `strdup`, as `LLVMDisposeMessage` expects.
        unsafe {
            let fault = gridlift_shim_link(
                self.module,
                self.raw,
                c_string(text).as_ptr(),
                pipeline.as_ptr(),
            );
            if fault.is_null() {
                return Ok(());
            }
            Err(take_message(fault))
        }
    }
}

impl Item {
    /// Whether a function may use a processor feature, such as `+fma`. LLVM ends the compile if its target knows no
    /// feature of that name.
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
    pub fn is_standard(self) -> bool {
        // SAFETY: the handle is a live function.
        self.is_function() && unsafe { gridlift_shim_is_standard(self) }
    }

    /// What a load's or a store's tag for alias analysis calls the memory, or an empty string.
    pub fn tag_name(self) -> String {
        let mut length = 0;
        // SAFETY: the handle is a live instruction, and the name lives as long as its module.
        let read = |_| unsafe { text(gridlift_shim_tag_name(self, &raw mut length), length) };
        self.block().map(read).unwrap_or_default()
    }

    /// Whether this machine's C library has a function of this one's name.
    pub fn is_in_system_library(self) -> bool {
        // SAFETY: the string outlives the call.
        unsafe { gridlift_shim_is_in_system_library(c_string(&self.name()).as_ptr()) }
    }

    /// A function's name with its scopes and parameters spelt out.
    pub fn demangled(self) -> String {
        // SAFETY: any value has a name, and the text comes from `strdup`, as `LLVMDisposeMessage` expects.
        unsafe { take_message(gridlift_shim_demangle(self)) }
    }

    /// Whether an instruction can neither throw nor fail to return.
    pub fn always_goes_on(self) -> bool {
        // SAFETY: the handle is a live instruction.
        self.block().is_some() && unsafe { gridlift_shim_always_goes_on(self) }
    }

    /// How many of the lowest bits of an instruction's integer operand are known to be 0.
    pub fn trailing_zeros(self, operand: u32) -> u32 {
        // SAFETY: the handle is a live instruction, which has that operand.
        unsafe { gridlift_shim_trailing_zeros(self, operand) }
    }

    /// Whether the vectoriser knows a vector version of a call's function, as it does with `-fveclib`.
    pub fn has_vector_version(self) -> bool {
        // SAFETY: the handle is a live instruction.
        self.block().is_some() && unsafe { gridlift_shim_has_vector_version(self) }
    }

    /// Whether a function is compiled for 64-bit x86.
    pub fn is_for_x86(self) -> bool {
        self.module().triple().starts_with("x86_64")
    }

    /// Whether a function's `a * b + c` becomes one instruction where the language allows it.
    pub fn fuses(self) -> bool {
        if self.is_for_x86() {
            self.has_feature(c"+fma") || self.has_feature(c"+fma4")
        } else {
            self.module().triple().starts_with("aarch64")
        }
    }

    /// Reports at an instruction what became of a loop, if the user asked for remarks.
    pub fn remark(self, location: Option<Location>, lifted: bool, name: &str, text: &str) {
        if self.block().is_some() {
            let [file, name, text] = [
                &location.map(Location::file).unwrap_or_default(),
                name,
                text,
            ]
            .map(c_string);
            let place = location
                .as_ref()
                .map_or(std::ptr::null(), std::ptr::from_ref);
            // SAFETY: the handle is a live instruction, and the place and the strings outlive the call.
            unsafe {
                gridlift_shim_remark(
                    self,
                    place,
                    file.as_ptr(),
                    lifted,
                    name.as_ptr(),
                    text.as_ptr(),
                )
            }
        }
    }
}
