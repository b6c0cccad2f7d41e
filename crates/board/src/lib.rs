//! The memory in which the runtime tells `gridlift profile` what its regions do.
//!
//! Each process maps a file that holds one [`Board`], and the profiler maps it too. So a call of a region costs a few
//! additions, and what a killed process has counted is still there. Every field is atomic, and zero is a valid board.

use std::ffi::CStr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::time::Duration;

/// Names the folder for the boards. A file there has its process's ID as its name. The number rises with each change of
/// the layout, because a program keeps the runtime that it was linked with.
pub const C_VARIABLE: &CStr = c"GRIDLIFT_BOARDS_1";
/// The same as text.
pub const VARIABLE: &str = match C_VARIABLE.to_str() {
    Ok(text) => text,
    Err(_) => unreachable!(),
};

/// Regions beyond this many are not counted.
const MOST_REGIONS: usize = 2048;
/// Threads whose IDs differ by a multiple of this share an entry, and the later call has it.
const CALLERS: usize = 1021;

/// All that one process tells.
#[repr(C)]
pub struct Board {
    /// A thread's ID in the upper half, and the number of the region that it is in below.
    callers: [AtomicU64; CALLERS],
    /// Whether the workers have a loop to share. Without one they may still spin.
    pub has_job: AtomicBool,
    /// In the order of their first calls.
    pub regions: [Region; MOST_REGIONS],
}

/// The calls of one region that have come to the runtime.
#[repr(C)]
pub struct Region {
    /// The start of the symbol that holds it.
    pub function: Text<256>,
    /// The name of its source file, without the folder.
    pub file: Text<128>,
    /// The line under which the log records it.
    pub line: AtomicU32,
    /// The most threads that a call has had on the cores.
    pub threads: AtomicU32,
    /// The most that a call has had of its estimated operations outside parallel loops, in percent.
    pub serial_percent: AtomicU32,
    /// All of them, wherever they went.
    pub calls: AtomicU64,
    /// Those that ran on the cores.
    pub on_cores: Runs,
    /// Those that ran on a GPU.
    pub on_gpu: Runs,
    /// Those runs of the original loops that the runtime has timed.
    pub original: Runs,
    /// The family of the GPU.
    pub device: Text<8>,
    /// The log's `reason` for the latest call that fell back. `small` replaces no other.
    pub reason: Text<16>,
    /// The log's `detail` for that call.
    pub detail: Text<256>,
}

/// Sums over some runs.
#[repr(C)]
pub struct Runs {
    count: AtomicU64,
    nanoseconds: AtomicU64,
    /// The bits of an `f64`.
    work: AtomicU64,
}

/// Text that is cut off at `BYTES`.
#[repr(C)]
pub struct Text<const BYTES: usize> {
    length: AtomicU32,
    bytes: [AtomicU8; BYTES],
}

impl Board {
    /// Notes that a thread is in the region of this number, until it [leaves](Self::leave).
    pub fn enter(&self, thread: u32, region: u32) {
        self.caller(thread)
            .store(u64::from(thread) << 32 | u64::from(region), Release);
    }

    /// Notes that a thread is in no region.
    pub fn leave(&self, thread: u32) {
        self.caller(thread).store(0, Release);
    }

    /// The region that a thread is in.
    pub fn region_of(&self, thread: u32) -> Option<&Region> {
        let entry = self.caller(thread).load(Acquire);
        let is_its_own = entry >> 32 == u64::from(thread);
        self.regions
            .get(entry as u32 as usize)
            .filter(|_| is_its_own)
    }

    fn caller(&self, thread: u32) -> &AtomicU64 {
        &self.callers[thread as usize % CALLERS]
    }
}

impl Runs {
    /// Counts a run with this many estimated operations.
    pub fn add(&self, time: Duration, work: f64) {
        self.count.fetch_add(1, Relaxed);
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        self.work.update(Relaxed, Relaxed, |bits| {
            (f64::from_bits(bits) + work).to_bits()
        });
    }

    /// How many there were.
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// Their time.
    pub fn seconds(&self) -> f64 {
        Duration::from_nanos(self.nanoseconds.load(Relaxed)).as_secs_f64()
    }

    /// Their estimated operations.
    pub fn work(&self) -> f64 {
        f64::from_bits(self.work.load(Relaxed))
    }
}

impl<const BYTES: usize> Text<BYTES> {
    /// Replaces it.
    pub fn set(&self, text: &str) {
        for (cell, byte) in self.bytes.iter().zip(text.bytes()) {
            cell.store(byte, Relaxed);
        }
        self.length.store(text.len().min(BYTES) as u32, Release);
    }

    /// A copy of it.
    pub fn get(&self) -> String {
        String::from_utf8_lossy(&self.bytes().collect::<Vec<_>>()).into_owned()
    }

    /// Whether it is this text.
    pub fn is(&self, text: &str) -> bool {
        self.bytes().eq(text.bytes())
    }

    fn bytes(&self) -> impl Iterator<Item = u8> {
        let used = self.bytes.iter().take(self.length.load(Acquire) as usize);
        used.map(|cell| cell.load(Relaxed))
    }
}
