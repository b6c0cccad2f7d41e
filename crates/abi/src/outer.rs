//! An outer loop: a region whose body stays as the compiler left it, and whose iterations the runtime shares out.
//!
//! Its frame starts with the *state*: one word that tells how the run ended, then a word for each of the loop's
//! variables and results. The inputs follow.

use crate::Region;

/// A [`Region`] with [`Region::IS_OUTER_LOOP`] is the start of one of these. It has no plans.
#[repr(C)]
pub struct OuterLoop {
    /// Its place in the source, and its state.
    pub region: Region,
    /// What it touches, as the crate `gridlift-summary` encodes it.
    pub summary: *const u8,
    /// The length of `summary`.
    pub summary_length: u64,
    /// Runs iterations.
    pub task: Iterations,
    /// Works out the variables that do not change by a fixed step, if there are any.
    pub advance: Option<Advance>,
    /// Runs the ordered part, if there is one.
    pub replay: Option<Replay>,
    /// Goes through the ordered part without writing, if only that can find its addresses for the watches, or a full list.
    pub dry_run: Option<DryRun>,
    /// There is one if it is likely to gain.
    pub vector_task: Option<&'static VectorTask>,
}

/// Code that runs neighbouring iterations together, one in each lane of the vectors. On x86 it needs AVX2.
#[repr(C)]
pub struct VectorTask {
    /// Runs groups of iterations.
    pub run: VectorIterations,
    /// For each shift, the size of the elements in its scratch.
    pub element_bytes: *const u8,
    /// Whether it uses [`workspace::STACK`].
    pub needs_stack: bool,
}

impl OuterLoop {
    /// The first word of the frame after a run: the original loop goes on from the state.
    pub const RESUME: u64 = 0;
    /// The same: the loop has ended, and the state holds its results.
    pub const FINISHED: u64 = 1;
    /// The same, whatever the entry returns: the original loop runs as many iterations as the other bits say, and then calls
    /// again with that number in this word. At its first call the word is 0. Only for [`Region::MAY_PAUSE`].
    pub const PAUSE: u64 = 1 << 63;

    /// A finding of a dry run: the ordered part comes to a branch that only the original loop may take, as when a list is full.
    pub const LIST_IS_FULL: u64 = 1;
    /// The same: a store reaches a cursor under another name, so the dry run has lost track.
    pub const CURSOR_IS_OVERWRITTEN: u64 = 2;
}

/// Runs `count` iterations, at least one, from `state` on, and updates it. Returns `false` if one has met what only the
/// original loop may do.
pub type Iterations = unsafe extern "C" fn(
    frame: *const u8,
    state: *mut u64,
    count: u64,
    workspace: *mut u64,
) -> bool;

/// The iterations in one group of a vector task.
pub const VECTOR_LANES: usize = 4;

/// Like [`Iterations`], but runs `groups` times [`VECTOR_LANES`] of them. `steps` is laid out like the state, and has what each
/// variable gains in an iteration.
///
/// Its scratch has the lanes' copies of each element side by side. Those of the element at `address` start at
/// `address * VECTOR_LANES + shift`.
pub type VectorIterations = unsafe extern "C" fn(
    frame: *const u8,
    state: *mut u64,
    groups: u64,
    workspace: *mut u64,
    steps: *const u64,
) -> bool;

/// Moves `state` on by `count` iterations, at least one, without running them.
pub type Advance = unsafe extern "C" fn(frame: *const u8, state: *mut u64, count: u64);

/// Goes through the records from `tape` to the workspace's [`workspace::TAPE`]. The ordered variables are in the frame's own state.
pub type Replay = unsafe extern "C" fn(frame: *mut u8, tape: *const u8, workspace: *mut u64);

/// Like [`Replay`], but writes nothing. Returns the union of its findings, such as [`OuterLoop::LIST_IS_FULL`].
pub type DryRun = unsafe extern "C" fn(frame: *mut u8, tape: *const u8, workspace: *mut u64) -> u64;

/// What the runtime offers for the checks that a task makes while it runs. Each function takes the address of this
/// structure first, and any that does not return ends the task as if that had returned `false`.
#[repr(C)]
pub struct Checks {
    /// Returns only if the loop writes none of some bytes. It may set two words to an address and a count: reads of the
    /// same length will pass too if they start at one of those addresses.
    pub check_read: unsafe extern "C" fn(*mut Self, address: u64, bytes: u64, *mut [u64; 2]),
    /// For what only the original loop may do.
    pub give_up: unsafe extern "C" fn(*mut Self) -> !,
    /// Gives so many stamps a value.
    pub write_stamps: unsafe extern "C" fn(*mut Self, *mut u32, count: u64, stamp: u32),
    /// Returns only if all have that value.
    pub check_stamps: unsafe extern "C" fn(*mut Self, *const u32, count: u64, stamp: u32),
    /// One for each watch, if any is that of a work list.
    pub work_lists: *mut StampedCopy,
    /// The stamp of the first iteration that the task runs. Each later one has the next number.
    pub first_stamp: u32,
}

/// A thread's copy of an array in which each iteration only reads what it has written itself.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct StampedCopy {
    /// The address of the copy.
    pub elements: u64,
    /// The address of a stamp of 32 bits for each element, which tells the iteration that has last written it.
    pub stamps: u64,
    /// The address that the copy's first byte stands for. The task chooses it, and stores it here at its end.
    pub origin: u64,
}

impl StampedCopy {
    /// The length of the copy.
    pub const BYTES: u64 = 8 << 20;
}

/// The positions of the words that one thread shares with the generated code.
pub mod workspace {
    /// Where the next record for the ordered part goes.
    pub const TAPE: usize = 0;
    /// The address of a 32-bit word that is not 0 once the run is given up.
    pub const CANCELLED: usize = 1;
    /// For a vector task: the start of memory for its large local variables, as much as each lane's own stack would have.
    pub const STACK: usize = 2;

    /// What the task adds to the addresses in some arrays, to reach this thread's copy.
    pub const fn shift(number: usize) -> usize {
        3 + number
    }

    /// The lowest address that a watch has seen. The highest is in the next word.
    pub const fn watch(shift_count: usize, number: usize) -> usize {
        shift(shift_count) + 2 * number
    }

    /// The first of some addresses that a watch need not see, since accesses there are harmless. Their end is in the next word.
    pub const fn window(shift_count: usize, watch_count: usize, number: usize) -> usize {
        watch(shift_count, watch_count) + 2 * number
    }

    /// The address of the [`Checks`](super::Checks). An older runtime leaves it null, and takes back the chunk that uses it.
    pub const fn checks(shift_count: usize, watch_count: usize) -> usize {
        window(shift_count, watch_count, watch_count)
    }
}
