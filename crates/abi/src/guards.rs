//! What guarded host code asks of the runtime.
//!
//! A transaction may stay open while its thread runs *guarded* code: a second copy of the program's own, which says
//! what memory it is about to touch, and closes the transaction before anything that the compiler cannot see.

use core::ffi::{c_char, c_void};
use core::sync::atomic::AtomicU64;

use crate::{Estimate, Region};

/// The name of the runtime's [`Guards`]. Objects refer to it weakly.
pub const GUARDS_SYMBOL: &str = "gridlift_guards_v1";

/// The section that holds the [`Twin`]s of a program or a library.
pub const TWIN_SECTION: &str = "gridlift_twins";

/// Blocks, copies and fills of fewer bytes than this get no special care.
pub const LEAST_BULK_BYTES: u64 = 64 << 10;

/// A function's address, and what guarded code calls in its place. If both are the same, the call is handed over.
#[repr(C)]
pub struct Twin {
    /// The function as the program knows it.
    pub plain: *const c_void,
    /// Its guarded copy.
    pub guarded: *const c_void,
}

/// A place in the source, for the log. Read-only.
#[repr(C)]
pub struct Spot {
    /// The symbol that holds it after inlining.
    pub function: *const c_char,
    /// Its source file.
    pub file: *const c_char,
    /// The symbol that it calls, or an empty string.
    pub callee: *const c_char,
    /// Its line, or 0.
    pub line: u32,
    /// What it does.
    pub action: Action,
}

/// What a [`Spot`] does.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// It loads or stores, itself or through a function whose accesses are known.
    Access = 0,
    /// It is a loop whose addresses are not known beforehand.
    Loop = 1,
    /// It calls a function that has no guarded copy.
    Call = 2,
    /// It is atomic or volatile, or is inline assembly.
    Synchronisation = 3,
    /// It returns or unwinds to code that is not guarded.
    Return = 4,
}

/// What the host is about to do with some bytes.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Touch {
    /// It may read them.
    Read = 0,
    /// It writes every one of them, and reads none before that.
    Overwrite = 1,
    /// It may read and write them, and no other thread does.
    Update = 2,
    /// It reads the string at the address. The length is not used.
    ReadText = 3,
    /// It tells the world outside the process something, through the `FILE` at the address unless that is null.
    Publish = 4,
    /// It gives them back to an allocator.
    Dispose = 5,
    /// It reads a clock. Neither the address nor the length is used.
    ReadClock = 6,
    /// As `Publish`, through the `std::ostream` of libstdc++'s at the address.
    PublishToCxxStream = 7,
}

/// How a function that has both copies in one body goes on.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// With the plain copy.
    Plain = 0,
    /// With the guarded copy. Its caller is not guarded.
    Outermost = 1,
    /// With the guarded copy, as its caller does.
    HandedOver = 2,
}

/// The functions that belong together to make and release a block.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    /// `malloc` and `free`.
    C = 0,
    /// `new` and `delete`.
    Objects = 1,
    /// `new[]` and `delete[]`.
    Arrays = 2,
}

/// The language in which the program calls MPI. Handles differ between the two.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// C or C++.
    C = 0,
    /// Fortran with `mpif.h` or the module `mpi`.
    Fortran = 1,
}

/// Makes a block of some bytes or returns null. It may ignore the second argument, which stands for `std::nothrow`.
pub type Allocate = unsafe extern "C" fn(bytes: usize, tag: *const c_void) -> *mut c_void;

/// Releases a block. It may ignore the size.
pub type Release = unsafe extern "C" fn(block: *mut c_void, bytes: usize);

/// The runtime's side of guarded code. None of its functions fails, unwinds or changes `errno`.
#[repr(C)]
pub struct Guards {
    /// While this is 0, plain code does not call `enter`. Once `enter` has chosen guarded code it is never 0 again.
    pub is_wanted: AtomicU64,
    /// Called by plain code at the start of `function`, and with null at the head of each loop around regions.
    pub enter: unsafe extern "C" fn(function: *const c_void) -> Manner,
    /// Says that the call of this function, which comes next, is from guarded code.
    pub hand_over: unsafe extern "C" fn(function: *const c_void),
    /// Called before a function returns. All on the stack below `top`, which may be null, is dead.
    pub leave: unsafe extern "C" fn(spot: &'static Spot, manner: Manner, top: u64),
    /// Like the [`Entry`](crate::Entry), but the results may stay on a GPU.
    pub run: unsafe extern "C" fn(
        region: &'static Region,
        frame: *mut u8,
        estimate: &Estimate,
        frame_bytes: u64,
    ) -> bool,
    /// Makes all of the host's memory current, and lets the host change any of it.
    pub close: unsafe extern "C" fn(spot: &'static Spot),
    /// Whether the loop that comes next must run with a check at each access. If not, the transaction is closed.
    pub needs_checks: unsafe extern "C" fn(spot: &'static Spot) -> bool,
    /// Prepares a range for the host.
    pub touch: unsafe extern "C" fn(spot: &'static Spot, touch: Touch, address: u64, bytes: u64),
    /// The same for a box, laid out as a [`Use`](crate::Use)'s.
    pub touch_box: unsafe extern "C" fn(
        spot: &'static Spot,
        touch: Touch,
        address: u64,
        bytes: u64,
        inner_count: u64,
        inner_stride: i64,
        middle_count: u64,
        middle_stride: i64,
        outer_count: u64,
        outer_stride: i64,
    ),
    /// The same for the buffer of a message of MPI's. `datatype` is the handle, whatever its type.
    pub touch_message: unsafe extern "C" fn(
        spot: &'static Spot,
        touch: Touch,
        address: u64,
        count: u64,
        datatype: u64,
    ),
    /// Says that nothing will read what these bytes have held.
    pub end_life: unsafe extern "C" fn(spot: &'static Spot, address: u64, bytes: u64),
    /// Returns what to call in place of a function. If that has no twin in `first..end`, the transaction is closed.
    pub resolve: unsafe extern "C" fn(
        spot: &'static Spot,
        function: *const c_void,
        first: *const Twin,
        end: *const Twin,
    ) -> *const c_void,
    /// Prepares for `memmove`, or makes the copy on the device. Returns the length that the host has yet to copy.
    pub copy: unsafe extern "C" fn(spot: &'static Spot, to: u64, from: u64, bytes: u64) -> u64,
    /// The same for `memset`.
    pub fill: unsafe extern "C" fn(spot: &'static Spot, to: u64, byte: u64, bytes: u64) -> u64,
    /// Returns what to call in place of `allocator`. `attempt` is the function of that heap which never throws.
    pub allocate: unsafe extern "C" fn(
        spot: &'static Spot,
        heap: Heap,
        bytes: u64,
        allocator: *const c_void,
        attempt: Option<Allocate>,
    ) -> *const c_void,
    /// Returns the block to pass to `release`, which is null if the runtime will do that later. `bytes` may be 0.
    pub release: unsafe extern "C" fn(
        spot: &'static Spot,
        heap: Heap,
        block: u64,
        bytes: u64,
        release: Release,
    ) -> u64,
    /// Like `touch_message`, with a handle of Fortran's.
    pub touch_fortran_message: unsafe extern "C" fn(
        spot: &'static Spot,
        touch: Touch,
        address: u64,
        count: u64,
        datatype: u64,
    ),
    /// Called before MPI starts a request, which it stores at the address.
    pub before_start: unsafe extern "C" fn(spot: &'static Spot, binding: Binding, request: u64),
    /// Called afterwards, with the buffer that the request fills. For a send, `count` is 0.
    pub after_start: unsafe extern "C" fn(
        spot: &'static Spot,
        binding: Binding,
        request: u64,
        address: u64,
        count: u64,
        datatype: u64,
    ),
    /// Called before MPI may complete some of an array of requests, and write as many statuses.
    pub before_wait: unsafe extern "C" fn(
        spot: &'static Spot,
        binding: Binding,
        requests: u64,
        count: u64,
        statuses: u64,
    ),
    /// Called afterwards.
    pub after_wait:
        unsafe extern "C" fn(spot: &'static Spot, binding: Binding, requests: u64, count: u64),
}
