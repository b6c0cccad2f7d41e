//! What it takes to do an open transaction again on the cores, if the device loses its results.
//!
//! The host's memory is first taken back to where the transaction began. Then the regions run in their order, and
//! between them the host's writes are put back as they were. No code of the program's runs again, so no output repeats.

use std::ops::Range;
use std::{process, ptr};

use gridlift_abi::{Estimate, Region};

use crate::gpu::Undo;
use crate::guest;
use crate::host::{Copier, Cores, FloatMode};
use crate::memory::{Block, Reservation, Shape, length, program};
use crate::outcome::Result;
use crate::region::Call;
use crate::run;
use crate::warning;

/// A call of a region, as it would be made again.
pub struct Rerun {
    region: &'static Region,
    frame: Block,
    estimate: Estimate,
    mode: FloatMode,
}

impl Rerun {
    /// Makes room for a call that has a CPU plan, before it runs.
    pub fn of(call: &Call, frame_bytes: u64, mode: FloatMode) -> Result<Self> {
        Ok(Self {
            region: call.region,
            frame: Block::new(frame_bytes)?,
            estimate: *call.estimate,
            mode,
        })
    }

    fn run(&mut self, copier: Copier) {
        // SAFETY: the frame is a copy of the one that the compiler has made.
        let call = unsafe { Call::new(self.region, self.frame.as_mut_ptr(), &self.estimate) };
        let plan = self
            .region
            .cpu_plan
            .expect("only a region with a CPU plan is journalled");
        let mut cores = Cores::forced(
            copier.pool,
            copier.threads,
            self.estimate.parallel_work,
            false,
        );
        self.mode.install();
        let ending = run::run_plan(&call, plan, &mut cores, false, None);
        FloatMode::DEFAULT.install();
        if !ending.finished {
            give_up("a loop has refused to run again");
        }
    }
}

enum Entry {
    Region(Rerun),
    Copy {
        to: u64,
        from: Range<u64>,
    },
    Fill {
        range: Range<u64>,
        byte: u8,
    },
    /// The host has written the box. `other` has its runs from before, and on the way back takes those from after.
    Write {
        shape: Shape,
        other: Block,
    },
    Download(Undo),
}

/// All that has happened since the transaction was opened.
#[derive(Default)]
pub struct Journal {
    entries: Vec<Entry>,
    /// The host memory that it takes.
    pub bytes: u64,
    /// The operations that a replay would take.
    pub work: f64,
}

impl Journal {
    /// Whether there is nothing to do again.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn push(&mut self, entry: Entry, bytes: u64) {
        self.bytes += bytes + size_of::<Entry>() as u64;
        self.entries.push(entry);
    }

    /// Notes a call that has finished. Its frame now says so, and a CPU plan that sees this never gives up.
    pub fn add_region(&mut self, mut rerun: Rerun, call: &Call) {
        let bytes = rerun.frame.len();
        // SAFETY: the frame has this size.
        unsafe { rerun.frame.as_mut_ptr().copy_from(call.frame(), bytes) };
        self.work += rerun.estimate.parallel_work + rerun.estimate.serial_work;
        self.push(Entry::Region(rerun), bytes as u64);
    }

    /// Notes a copy that the device has made.
    pub fn add_copy(&mut self, to: u64, from: Range<u64>) {
        self.work += length(&from) as f64;
        self.push(Entry::Copy { to, from }, 0);
    }

    /// Notes a fill that the device has made.
    pub fn add_fill(&mut self, range: Range<u64>, byte: u8) {
        self.work += length(&range) as f64;
        self.push(Entry::Fill { range, byte }, 0);
    }

    /// Notes how to take downloads back.
    pub fn add_downloads(&mut self, undo: Vec<Undo>) {
        for saved in undo {
            let bytes = saved.bytes();
            self.push(Entry::Download(saved), bytes);
        }
    }

    /// Saves a box that the host is about to write.
    ///
    /// # Safety
    /// All of its runs are mapped.
    pub unsafe fn add_write(&mut self, shape: Shape) -> Result<()> {
        let mut other = Block::new(shape.bytes())?;
        for (copy, run) in other
            .chunks_mut(shape.run_bytes() as usize)
            .zip(shape.runs())
        {
            // SAFETY: the caller's promise.
            copy.copy_from_slice(unsafe { program::bytes(run) });
        }
        self.push(Entry::Write { shape, other }, shape.bytes());
        Ok(())
    }

    /// Gives the host's memory all the results that the device has held.
    ///
    /// Regions may have used variables of functions that have since returned, where this thread's frames now lie. So
    /// the replay runs on a stack of its own, and reads nothing from the thread's until all is back in place.
    pub fn replay(self, copier: Copier) {
        let Ok(stack) = Reservation::near(0, guest::worker_stack_bytes()) else {
            give_up("the host has no memory to compute them again")
        };
        let job = Box::new((self, copier));
        // SAFETY: the stack is mapped and aligned, and the runtime never unwinds.
        unsafe {
            psm::on_stack(
                stack.range().start as *mut u8,
                length(&stack.range()) as usize,
                || replay(job),
            )
        };
    }
}

#[inline(never)]
#[expect(
    clippy::boxed_local,
    reason = "the job must not lie on the caller's stack"
)]
fn replay(mut job: Box<(Journal, Copier)>) {
    let (Journal { entries, .. }, copier) = &mut *job;
    // SAFETY: all memory in the journal is still the program's, or is held back for this, and is changed in order.
    unsafe {
        for entry in entries.iter_mut().rev() {
            match entry {
                Entry::Write { shape, other } => {
                    (0..shape.run_count()).for_each(|run| exchange(shape, other, run))
                }
                Entry::Download(saved) => saved.restore(*copier),
                Entry::Region(_) | Entry::Copy { .. } | Entry::Fill { .. } => {}
            }
        }
        for entry in entries {
            match entry {
                Entry::Region(rerun) => rerun.run(*copier),
                Entry::Copy { to, from } => ptr::copy(
                    from.start as *const u8,
                    *to as *mut u8,
                    length(from) as usize,
                ),
                Entry::Fill { range, byte } => program::bytes_mut(range.clone()).fill(*byte),
                // Runs may overlap, so this is the exact reverse of the way back.
                Entry::Write { shape, other } => (0..shape.run_count())
                    .rev()
                    .for_each(|run| exchange(shape, other, run)),
                Entry::Download(_) => {}
            }
        }
    }
}

/// Swaps one run of a box with its place among the packed runs of `other`.
unsafe fn exchange(shape: &Shape, other: &mut [u8], position: u64) {
    let bytes = shape.run_bytes() as usize;
    for run in shape.runs_among(position..position + 1) {
        // SAFETY: the caller's promise.
        unsafe { program::bytes_mut(run) }
            .swap_with_slice(&mut other[position as usize * bytes..][..bytes]);
    }
}

/// Going on would give a wrong answer.
pub fn give_up(why: &str) -> ! {
    warning::warn(&format!(
        "the GPU has lost its results, and {why}; run with GRIDLIFT_RESIDENT=0"
    ));
    process::abort()
}
