//! The static description of a region, as it lies in a lifted object.

use core::ffi::c_char;
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use crate::Plan;

/// One lifted stretch of a function. Read-only.
#[repr(C)]
pub struct Region {
    /// The symbol that holds the region after inlining.
    pub function: *const c_char,
    /// The source file of its first loop.
    pub file: *const c_char,
    /// The source line of its first loop, or 0.
    pub line: u32,
    /// A union of this type's constants.
    pub flags: u32,
    /// Runs it in place on all cores.
    pub cpu_plan: Option<Plan>,
    /// Runs it as a transaction on a GPU.
    pub gpu_plan: Option<Plan>,
    /// Device code. Each image holds every kernel.
    pub images: *const Image,
    /// The length of `images`.
    pub image_count: u64,
    /// The kernels that `gpu_plan` launches by index.
    pub kernels: *const Kernel,
    /// The length of `kernels`.
    pub kernel_count: u64,
    /// Zero when the program starts.
    pub state: *const RegionState,
}

impl Region {
    /// The kernels compute in `double`.
    pub const USES_F64: u32 = 1;
    /// The result's last bits depend on the place, through a maths library or a reordered sum.
    pub const BITS_DEPEND_ON_PLACE: u32 = 2;
    /// After the words of each launch comes one more: the address of a [`Partition`](crate::Partition).
    pub const HAS_PARTITIONS: u32 = 1 << 24;
    /// The build allows fast maths, so flush-to-zero on the host does not keep the region off a GPU.
    pub const FAST_MATH: u32 = 4;
    /// The kernels use 64-bit atomic operations.
    pub const USES_ATOMICS_64: u32 = 8;
    /// The kernels divide or take square roots in `float`, which the device must round correctly.
    pub const USES_F32_DIVIDE: u32 = 16;
    /// The last kernel checks a chip's matrix tiles. One group runs it, on an array at the host address 0. Each thread
    /// writes 1 to a 64-bit word of its own if the tiles give the bits of fused multiply-adds in order.
    pub const HAS_PROBE: u32 = 32;
    /// Every nest of the GPU plan has a [`Cut`](crate::Cut), so its arrays may exceed the device's memory.
    pub const STREAMS: u32 = 64;
    /// It is the start of an [`OuterLoop`](crate::OuterLoop).
    pub const IS_OUTER_LOOP: u32 = 128;
    /// An outer loop that holds other regions, which may have a GPU plan.
    pub const HOLDS_REGIONS: u32 = 256;
    /// An outer loop whose last iteration must be left to the original loop.
    pub const NEVER_FINISHES: u32 = 512;
    /// The outer loops in its original code are likely to use the cores better than its CPU plan does.
    pub const PREFERS_OUTER_LOOPS: u32 = 1024;
    /// An outer loop that lies in a region or in another such loop, and is only reached when that one declines a call.
    pub const IS_FALLBACK: u32 = 2048;
    /// An outer loop that its region prefers. Once it has failed its guard, the region takes its own plan instead.
    pub const IS_PREFERRED: u32 = 4096;
    /// An outer loop whose inner loops are all parallel regions. Their plans are faster once they have enough work.
    pub const HOLDS_ONLY_REGIONS: u32 = 8192;
    /// The CPU plan gives the bits of the original loops, so [`Self::BITS_DEPEND_ON_PLACE`] only concerns a GPU.
    pub const IS_EXACT_ON_CORES: u32 = 16384;
    /// The CPU plan has a contraction with packed panels, which may gain far more than the number of threads. For an
    /// outer loop, a region inside it has.
    pub const PACKS_OPERANDS: u32 = 32768;
    /// An outer loop that the source marks as parallel, so that judging it is likely to pay.
    pub const IS_MARKED_PARALLEL: u32 = 65536;
    /// The outer loops that it prefers only do better where its CPU plan has serial work, or small launches.
    pub const SUITS_LARGE_LAUNCHES: u32 = 1 << 17;
    /// Its state is an [`ExtendedRegionState`].
    pub const HAS_EXTENDED_STATE: u32 = 1 << 18;
    /// Its CPU plan leaves solvers serial, and only serves a replay. So it never takes the cores back from its outer loops.
    pub const ALWAYS_YIELDS: u32 = 1 << 19;
    /// An outer loop that understands [`OuterLoop::PAUSE`](crate::OuterLoop::PAUSE).
    pub const MAY_PAUSE: u32 = 1 << 20;
    /// Its CPU plan starts with an inspector that takes nearly as long as the loop, and whose findings may then rule the plan out.
    pub const RISKS_INSPECTION: u32 = 1 << 21;
    /// Its [`Estimate`] guesses the length of no loop.
    pub const IS_COUNTED: u32 = 1 << 22;
    /// The serial work of its GPU plan is mostly sums in order, which that plan adds in parallel chunks.
    pub const ADDS_IN_CHUNKS: u32 = 1 << 23;
    /// An outer loop in which no region can have [`Self::BITS_DEPEND_ON_PLACE`].
    pub const HOLDS_NO_INEXACT_MATHS: u32 = 1 << 25;
    /// Its state is a [`FullRegionState`].
    pub const HAS_FULL_STATE: u32 = 1 << 26;
    /// For an outer loop: it calls `erand48`, `nrand48`, `jrand48` or `rand_r`, and takes that for the C library's.
    pub const DRAWS_NUMBERS: u32 = 1 << 27;
}

/// The writable part of a region.
#[repr(C)]
pub struct RegionState {
    /// The bits of an `f64`. A call whose [`Estimate::parallel_work`] is below it skips the runtime altogether.
    pub least_work: AtomicU64,
    /// The runtime's own.
    pub private: AtomicPtr<()>,
    /// Null, or an [`AfterOriginal`] that the object calls each time the original loops have run to their end.
    pub after_original: AtomicPtr<()>,
}

impl RegionState {
    /// Below this many parallel operations, about a microsecond, nothing beats the original loops. A runtime that raises
    /// [`Self::least_work`] at all raises it at least to this.
    pub const LEAST_WORK: f64 = 1e4;
}

/// The state of a region whose CPU plan leaves small nests as they are written.
#[repr(C)]
pub struct ExtendedRegionState {
    /// What every region has.
    pub head: RegionState,
    /// Unless this is 0, the plan lifts nests of any size.
    pub is_forced: AtomicU64,
}

/// The state of a region whose function may run some calls as written without asking the runtime.
#[repr(C)]
pub struct FullRegionState {
    /// What older objects have.
    pub head: ExtendedRegionState,
    /// Unless this is 0, the calls so far have been so short that they notice the runtime, and that no other place can gain.
    pub is_brief: AtomicU32,
    /// The function sets this to 1 each time that it takes the runtime at its word.
    pub has_rested: AtomicU32,
}

impl FullRegionState {
    /// After a call in which all regions were brief, this many with the same sizes run as written.
    pub const RESTING_CALLS: u32 = 15;
}

/// Lets the runtime time the original loops, and compare their results with a plan's. It keeps `errno`.
pub type AfterOriginal = unsafe extern "C" fn(region: &'static Region);

/// The size of one call, worked out from its inputs before it starts.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// Scalar operations, loads and stores in parallel loops.
    pub parallel_work: f64,
    /// The same in statements that run on one thread.
    pub serial_work: f64,
    /// Bytes that would cross the bus, both ways together.
    pub bytes: f64,
    /// Kernel launches on a GPU.
    pub launches: f64,
}

/// The format of an [`Image`].
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    /// PTX text. A NUL follows it, which `length` does not count.
    Ptx = 0,
    /// A SPIR-V module for OpenCL.
    Spirv = 1,
    /// A linked AMD code object.
    Hsaco = 2,
    /// Like `Ptx`, but the kernels use the tensor cores for `double`. The region has a probe.
    PtxWithMatrixTiles = 3,
}

/// A region's kernels, compiled for one kind of device.
#[repr(C)]
pub struct Image {
    /// An [`ImageKind`]. A runtime skips kinds that it does not know.
    pub kind: u32,
    /// The oldest chip that runs PTX (`sm_70`), the one chip that runs a code object (`gfx90a`), or empty.
    pub chip: *const c_char,
    /// Aligned to 8 bytes.
    pub bytes: *const u8,
    /// The length of `bytes`.
    pub length: u64,
}

/// How one word of [`Launch::arguments`](crate::Launch::arguments) reaches a kernel.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// As one 64-bit integer.
    Word = 0,
    /// The word is a [`Use::array`](crate::Use::array) of the latest declaration. The kernel takes two parameters: the
    /// global buffer that mirrors the array, then the 64-bit host address that the buffer's first byte stands for,
    /// which is a multiple of 256. An array with no bytes gets any valid buffer.
    Array = 1,
}

/// A kernel's signature. Groups are one-dimensional.
///
/// Three 64-bit integers come before the listed parameters: what to add to the group's ID in x, y and z. They let the
/// runtime cut a grid that exceeds the device's limits into several launches.
#[repr(C)]
pub struct Kernel {
    /// Its symbol in every image.
    pub name: *const c_char,
    /// The exact number of threads in a group.
    pub group_size: u32,
    /// Its statically allocated shared memory.
    pub shared_bytes: u32,
    /// One entry for each word of a launch's arguments.
    pub parameters: *const Parameter,
    /// The length of `parameters`.
    pub parameter_count: u64,
}
