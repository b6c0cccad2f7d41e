//! Reads what the runtime posts about its regions.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use gridlift_board::{Board, Region, Runs};
use memmap2::Mmap;

/// The log's reason for a call that has too little to gain.
const SMALL: &str = "small";

/// What tells one region from another, in any process.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RegionName {
    /// The start of the symbol that holds it.
    pub function: String,
    /// Without its folder.
    pub file: String,
    pub line: u32,
}

impl RegionName {
    pub fn of(region: &Region) -> Self {
        Self {
            function: region.function.get(),
            file: region.file.get(),
            line: region.line.load(Relaxed),
        }
    }
}

/// Sums over some runs.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub runs: u64,
    pub seconds: f64,
}

impl Sum {
    fn add(&mut self, runs: &Runs) {
        self.runs += runs.count();
        self.seconds += runs.seconds();
    }
}

/// What became of a region's calls.
#[derive(Default)]
pub struct RegionRuns {
    pub on_cores: Sum,
    pub on_gpu: Sum,
    /// The seconds of those lifted runs whose original loops have been timed too, and what these would have taken.
    compared_seconds: f64,
    original_seconds: f64,
    /// The most on the cores.
    pub threads: u32,
    /// The most that a call has had of its operations outside parallel loops.
    pub serial_percent: u32,
    /// The family of the GPU.
    pub device: String,
    /// Why a call fell back, as the log would say it. Both are empty if none did.
    pub reason: String,
    pub detail: String,
}

impl RegionRuns {
    /// Adds those of one more process, or of an outer loop at the same place.
    pub fn add(&mut self, region: &Region) {
        self.on_cores.add(&region.on_cores);
        self.on_gpu.add(&region.on_gpu);
        self.compare(region);
        self.threads = self.threads.max(region.threads.load(Relaxed));
        self.serial_percent = self.serial_percent.max(region.serial_percent.load(Relaxed));
        if region.on_gpu.count() > 0 {
            self.device = region.device.get();
        }
        if !region.reason.is("") && !self.has_failed() {
            self.reason = region.reason.get();
            self.detail = region.detail.get();
        }
    }

    /// A region and an outer loop count the same work differently, so each is only compared with its own trials.
    fn compare(&mut self, region: &Region) {
        let original_pace = region.original.seconds() / region.original.work();
        let original_seconds = original_pace * (region.on_cores.work() + region.on_gpu.work());
        if original_seconds.is_normal() {
            self.original_seconds += original_seconds;
            self.compared_seconds += region.on_cores.seconds() + region.on_gpu.seconds();
        }
    }

    /// Whether a call fell back for another reason than its size.
    pub fn has_failed(&self) -> bool {
        !["", SMALL].contains(&self.reason.as_str())
    }

    pub fn lifted_seconds(&self) -> f64 {
        self.on_cores.seconds + self.on_gpu.seconds
    }

    /// How many times as long the original loops take for the same work. `None` unless both have been timed.
    pub fn gain(&self) -> Option<f64> {
        Some(self.original_seconds / self.compared_seconds).filter(|gain| gain.is_normal())
    }
}

/// The board of one process.
pub struct SharedBoard(Mmap);

impl SharedBoard {
    /// `None` until the runtime has made the whole file. The file is removed, so that no later process seems to have it.
    pub fn take(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        // SAFETY: the file never shrinks, and is only read through atomics.
        let mapping = unsafe { Mmap::map(&file) }.ok()?;
        (mapping.len() >= size_of::<Board>()).then(|| {
            let _ = fs::remove_file(path);
            Self(mapping)
        })
    }

    /// The regions that have been called.
    pub fn called(&self) -> impl Iterator<Item = &Region> {
        self.regions
            .iter()
            .filter(|region| region.calls.load(Relaxed) > 0)
    }
}

impl Deref for SharedBoard {
    type Target = Board;

    fn deref(&self) -> &Board {
        // SAFETY: the mapping is aligned and long enough, any bits are a valid board, and loads need no write access.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn blank_region() -> Region {
        // SAFETY: zeros are a valid region.
        unsafe { std::mem::zeroed() }
    }

    #[test]
    fn the_trials_of_an_outer_loop_do_not_change_the_gain_of_its_region() {
        let region = blank_region();
        region.original.add(Duration::from_secs(2), 1e6);
        region.on_cores.add(Duration::from_secs(10), 1e7);
        let outer_loop = blank_region();
        outer_loop.original.add(Duration::from_secs(2), 1e8);

        let mut runs = RegionRuns::default();
        runs.add(&region);
        runs.add(&outer_loop);
        assert_eq!(runs.gain(), Some(2.0));
    }
}
