//! Under `gridlift profile`, posts where each thread is and what came of each call.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, process, ptr};

use gridlift_board::{Board, Region};

use crate::guest::{PerProcess, once};
use crate::outcome::{Outcome, Reason, Site};
use crate::region::Call;
use crate::settings;

static ZEROS: [u8; 4096] = [0; 4096];

/// What `gridlift profile` reads, if the process runs under that.
pub fn current() -> Option<&'static Board> {
    static BOARD: PerProcess<OnceLock<Option<&'static Board>>> = PerProcess::new();
    let folder = settings::current().boards.as_deref()?;
    *once(BOARD.get(), || create(folder))
}

/// Makes this process's board. Without one the profile still has its samples, so a failure passes in silence.
fn create(folder: &Path) -> Option<&'static Board> {
    let path = folder.join(process::id().to_string());
    // The profiler may have the board of the program that this process ran before.
    let _ = fs::remove_file(&path);
    let mut file = OpenOptions::new()
        .read(true)
        .write(true)
        .create_new(true)
        .open(path)
        .ok()?;
    // A store into a hole would end the program if the disk were full.
    for _ in 0..size_of::<Board>().div_ceil(ZEROS.len()) {
        file.write_all(&ZEROS).ok()?;
    }
    // SAFETY: the file is as long as a board, zeros are a valid one, and the mapping is never removed.
    unsafe {
        let start = libc::mmap(
            ptr::null_mut(),
            size_of::<Board>(),
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        );
        (start != libc::MAP_FAILED).then(|| &*start.cast::<Board>())
    }
}

/// One call on the board. Its thread counts as being in the region until this is dropped.
pub struct BoardEntry {
    board: &'static Board,
    region: &'static Region,
    thread: u32,
    work: f64,
    is_first: bool,
}

impl BoardEntry {
    /// `number` tells the call's region from all others. `None` if the board is full.
    pub fn begin(board: &'static Board, call: &Call, number: usize) -> Option<Self> {
        let region = board.regions.get(number)?;
        let is_first = region.calls.fetch_add(1, Relaxed) == 0;
        if is_first {
            region.function.set(&call.function());
            let file = call.file();
            region.file.set(file.rsplit('/').next().unwrap_or(&file));
            region.line.store(call.region.line, Relaxed);
        }
        let work = call.estimate.parallel_work + call.estimate.serial_work;
        let serial_percent = (100.0 * call.estimate.serial_work / work) as u32;
        region.serial_percent.fetch_max(serial_percent, Relaxed);
        // SAFETY: the call has no arguments.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) } as u32;
        board.enter(thread, number as u32);
        Some(Self {
            board,
            region,
            thread,
            work,
            is_first,
        })
    }

    /// Counts the call where it has run.
    pub fn count(&self, outcome: &Outcome, elapsed: Duration) {
        let region = self.region;
        match outcome.site {
            Site::Original => {}
            Site::Cpu => {
                region.on_cores.add(elapsed, self.work);
                let threads = outcome.tally.threads.max(1) as u32;
                region.threads.fetch_max(threads, Relaxed);
            }
            Site::Gpu(api) => {
                region.on_gpu.add(elapsed, self.work);
                region.device.set(api.name());
            }
        }
        // Every region has trials of its original loops, which must not hide a failed guard.
        let has_other_reason = !region.reason.is("") && !region.reason.is(Reason::Small.name());
        if let Some(refusal) = &outcome.refusal
            && !(refusal.reason == Reason::Small && has_other_reason)
        {
            region.reason.set(refusal.reason.name());
            region.detail.set(&refusal.detail);
        }
    }

    /// What takes the time of the original loops. A first call pays for fresh pages, which would flatter the gain.
    pub fn baseline(&self) -> Option<impl FnOnce(Duration) + use<>> {
        let region = self.region;
        let work = self.work;
        (!self.is_first).then_some(move |time| region.original.add(time, work))
    }
}

impl Drop for BoardEntry {
    fn drop(&mut self) {
        self.board.leave(self.thread);
    }
}
