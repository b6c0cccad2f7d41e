//! What a plan may ask of the runtime.

use core::ffi::{c_char, c_void};

use crate::{Cut, Use};

/// Generated code that runs a region. Returns whether it finished.
///
/// A GPU plan may give up at any point, and does so as soon as a service fails; the runtime then discards the
/// transaction and restores `errno`. A CPU plan writes in place, so it gives up only before its first write. Later it
/// answers a failed guard or service by running that one nest in source order, on the calling thread. It does
/// so from the start if the frame is one that a GPU plan has finished with, provided that the object has guarded code.
pub type Plan = unsafe extern "C" fn(run: *mut Run, frame: *mut u8) -> bool;

/// The head of the runtime's record of one run.
#[repr(C)]
pub struct Run {
    /// Everything that a plan can call.
    pub services: *const Services,
    /// The most threads that [`Services::parallel`] will use. At least 1.
    pub threads: u64,
    /// The widest vector registers that this processor and system support: 16, 32 (AVX2 with FMA), or 64 (AVX-512 F,
    /// BW, DQ and VL).
    pub vector_bytes: u64,
}

/// Runs items `first..end` of a [`TaskSet`]. `worker` is below [`Run::threads`], and no two concurrent calls share it.
pub type Task = unsafe extern "C" fn(
    arguments: *const u64,
    first: u64,
    end: u64,
    worker: u64,
    scratch: *mut u8,
);

/// Independent items of work for the thread pool.
#[repr(C)]
pub struct TaskSet {
    /// The code.
    pub task: Task,
    /// Passed on unchanged.
    pub arguments: *const u64,
    /// May be 0. Items may differ widely in cost.
    pub items: u64,
    /// Scalar operations in all items together, roughly. Little work stays on the calling thread.
    pub work: f64,
    /// Uninitialised bytes, aligned to 64, that each worker needs for itself.
    pub scratch_bytes: u64,
}

/// Items that form rows, each of which touches little memory. They are numbered by layer, then by row, then within it.
#[repr(C)]
pub struct Sweep {
    /// There is at least one item, and it needs no scratch memory.
    pub tasks: TaskSet,
    /// The length of its arguments.
    pub argument_words: u64,
    /// The rows in each layer.
    pub rows: u64,
    /// The items in each row of a layer.
    pub row_items: u64,
    /// 1 if there is one layer whose rows must run in order, one at a time, else 0.
    pub is_ordered: u64,
    /// All that a row may touch, in any layer.
    pub bands: *const Band,
    /// The length of `bands`.
    pub band_count: u64,
}

/// Row `i` of a [`Sweep`] may touch `length` bytes at `start + i * stride`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// A host address.
    pub start: u64,
    /// In bytes.
    pub stride: i64,
    /// In bytes.
    pub length: u64,
    /// 1 if the row may write them, else 0.
    pub writes: u64,
    /// All rows together touch nothing before this address. The last row may be shorter than the others.
    pub lowest: u64,
    /// Nor anything from this one on.
    pub end: u64,
}

/// One kernel launch.
#[repr(C)]
pub struct Launch {
    /// An index into [`Region::kernels`](crate::Region::kernels).
    pub kernel: u64,
    /// Groups in x, y and z, of any size. With a 0 among them nothing is launched.
    pub groups: [u64; 3],
    /// One word for each of the kernel's parameters.
    pub arguments: *const u64,
}

/// One of several kernels that do the same work with the same results.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// An index into [`Region::kernels`](crate::Region::kernels).
    pub kernel: u64,
    /// All the groups of its launch.
    pub groups: u64,
    /// The groups that one multiprocessor runs at once.
    pub resident: u64,
    /// The nominal time of one wave of them, in a unit that the candidates share.
    pub cost: f64,
}

/// The runtime's side of a run. A service that fails records why, for the log. None changes `errno`.
#[repr(C)]
pub struct Services {
    /// Records that a condition of the compiler's does not hold. `detail` is static text.
    pub guard_failed: unsafe extern "C" fn(run: *mut Run, detail: *const c_char),
    /// Announces all memory that the next nest touches, and on a GPU makes it available there.
    ///
    /// Fails if a written use overlaps a use of another array, by their hulls or, with [`Use::ROWS`], by their runs.
    /// `names` holds each array's name in the source, by number.
    pub declare: unsafe extern "C" fn(
        run: *mut Run,
        uses: *const Use,
        count: u64,
        names: *const *const c_char,
    ) -> bool,
    /// CPU plans: runs all items and waits. Fails, before any has started, only if there is no memory for scratch.
    /// Scratch once granted stays for the run, so a set of no items reserves it for later sets.
    pub parallel: unsafe extern "C" fn(run: *mut Run, tasks: &TaskSet) -> bool,
    /// GPU plans: queues a kernel behind the earlier ones, without waiting.
    pub launch: unsafe extern "C" fn(run: *mut Run, launch: &Launch) -> bool,
    /// Copies the current contents of a few bytes of the program's memory, or of a temporary, wherever they are.
    pub read: unsafe extern "C" fn(run: *mut Run, address: u64, bytes: u64, to: *mut u8) -> bool,
    /// The reverse of `read`. In a transaction the write is committed with the rest.
    pub write:
        unsafe extern "C" fn(run: *mut Run, address: u64, bytes: u64, from: *const u8) -> bool,
    /// Returns the address of an uninitialised array for the compiler's own values, aligned to 256, or 0. It is
    /// declared like any other, but never committed. In a GPU plan the host cannot dereference the address.
    pub temporary: unsafe extern "C" fn(run: *mut Run, bytes: u64) -> u64,
    /// Ends the life of a temporary; queued kernels may still use it. The end of the run does the same.
    pub release: unsafe extern "C" fn(run: *mut Run, address: u64),
    /// The program has just allocated this block, which is not null. On a GPU its contents need no upload, and
    /// `free` is called on it if the transaction is discarded.
    pub allocated: unsafe extern "C" fn(
        run: *mut Run,
        address: u64,
        bytes: u64,
        free: unsafe extern "C" fn(*mut c_void),
    ),
    /// Frees a block of the program's, which may be null. In a transaction, one from `allocated` is dropped at once,
    /// with no copy back, and any other is freed after the commit.
    pub freed:
        unsafe extern "C" fn(run: *mut Run, address: u64, free: unsafe extern "C" fn(*mut c_void)),
    /// Looks up what an inspector found earlier in this run, and copies it to `found`. `key` names the inspector and
    /// holds its inputs. On a miss the plan runs the inspector, then calls `remember`.
    pub recall: unsafe extern "C" fn(
        run: *mut Run,
        key: *const u64,
        key_words: u64,
        found: *mut u64,
    ) -> bool,
    /// Stores the answer to the latest missed `recall`. It holds until a declaration or a `write` may change bytes of
    /// the program's that were declared as read since that `recall`, or until a guard or a declaration fails.
    pub remember: unsafe extern "C" fn(run: *mut Run, found: *const u64, words: u64),
    /// Whether the program could read these few bytes without a fault.
    pub is_readable: unsafe extern "C" fn(run: *mut Run, address: u64, bytes: u64) -> bool,
    /// CPU plans: like `parallel`, but the items may run later, interleaved with those of other sweeps. They run before
    /// those of a later `parallel`. The plan calls `settle` before it touches the program's memory itself, or returns.
    pub defer: unsafe extern "C" fn(run: *mut Run, sweep: &Sweep),
    /// CPU plans: runs all deferred items, if any of them may touch these bytes.
    pub settle: unsafe extern "C" fn(run: *mut Run, address: u64, bytes: u64),
    /// GPU plans: returns the position of the candidate to launch next. There is at least one.
    pub choose:
        unsafe extern "C" fn(run: *mut Run, candidates: *const Candidate, count: u64) -> u64,
    /// GPU plans: says that the nest of the next `declare` gets its memory through `next_slice`.
    pub cut: unsafe extern "C" fn(run: *mut Run, cut: &Cut),
    /// GPU plans: makes the memory of some of the rows that are left available, from the first of them on. Returns their
    /// number, or 0 if it fails. The plan launches those rows, and asks again as long as any are left.
    pub next_slice: unsafe extern "C" fn(run: *mut Run, rows_left: u64) -> u64,
    /// GPU plans, before their first `declare`: nothing reads this block of the program's after the run, so it is never
    /// committed. `is_blank` is 1 if its present contents do not matter either, else 0.
    pub transient: unsafe extern "C" fn(run: *mut Run, address: u64, bytes: u64, is_blank: u64),
    /// CPU plans: runs the tiles of a wavefront and waits. The items form strips of `steps` each, and need no scratch.
    /// Each must follow the one before it in its strip, and the same step of the strip before. If `is_reversed` is not 0,
    /// the strips lie at falling addresses.
    ///
    /// The first library in a process serves all others, and may be too old to have this. So a plan first calls `choose`
    /// without candidates, which only returns 0 in such a runtime.
    pub wavefront:
        unsafe extern "C" fn(run: *mut Run, tasks: &TaskSet, steps: u64, is_reversed: u64),
}
