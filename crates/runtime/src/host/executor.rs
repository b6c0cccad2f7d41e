//! The services of a CPU plan, which works in place.

use std::ops::Range;
use std::ptr;
use std::time::Instant;

use gridlift_abi::{PRIVATE_GAP_BYTES, Sweep, TaskSet};

use super::allowance::Allowance;
use super::deferred::{Deferred, Launches};
use super::first_touch::{self, Policy};
use super::short_sets::ShortSets;
use super::strips::{self, Plane};
use super::{Division, Pool};
use crate::guest::escape;
use crate::memory::{Access, Block, arena, program};
use crate::outcome::{Result, Tally};
use crate::run::{Executor, Inspections};

/// The operations that repay handing work to one more thread, a few microseconds' worth.
pub const LEAST_SHARE: u64 = 12_000;
/// In a forced run, any task set with one part in this many of the work uses the threads, however small.
const FORCED_SHARES: u64 = 100_000;
/// The operations that repay taking one more chunk of a share.
const LEAST_CHUNK: u64 = 40_000;
const MOST_CHUNKS: u64 = 64;
/// A sweep with fewer operations has its data in cache anyway.
const LEAST_DEFERRED: u64 = 200_000;

/// One run on the pool.
pub struct Cores<'a> {
    pool: &'a Pool,
    threads: usize,
    least_share: u64,
    allowance: Allowance,
    /// `None` if the clock has no say in how many threads a set gets.
    short_sets: Option<ShortSets>,
    page_policy: Policy,
    scratch: Option<Block>,
    scratch_stride: u64,
    temporaries: Vec<Block>,
    deferred: Option<Deferred>,
    inspections: Inspections,
    tally: Tally,
    timed: bool,
}

impl<'a> Cores<'a> {
    /// A run of a call with this much work, which only spends what is likely to pay.
    pub fn thrifty(pool: &'a Pool, threads: usize, work: f64, timed: bool) -> Self {
        Self {
            pool,
            threads,
            least_share: LEAST_SHARE,
            allowance: Allowance::for_work(whole_part(work)),
            short_sets: Some(ShortSets::default()),
            page_policy: Policy::TimeAll,
            scratch: None,
            scratch_stride: 0,
            temporaries: Vec::new(),
            deferred: None,
            inspections: Inspections::default(),
            tally: Tally::default(),
            timed,
        }
    }

    /// A run for a user who has asked for the cores, whatever they cost.
    pub fn forced(pool: &'a Pool, threads: usize, work: f64, timed: bool) -> Self {
        arena::close();
        Self {
            least_share: LEAST_SHARE.min(whole_part(work) / FORCED_SHARES),
            allowance: Allowance::UNLIMITED,
            short_sets: None,
            page_policy: Policy::Untimed,
            ..Self::thrifty(pool, threads, work, timed)
        }
    }

    /// What the run has cost.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    fn reserve_scratch(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.scratch_stride.saturating_sub(PRIVATE_GAP_BYTES) {
            let stride = bytes.saturating_add(PRIVATE_GAP_BYTES + 127) & !127;
            self.scratch = Some(Block::new(stride.saturating_mul(self.threads as u64))?);
            self.scratch_stride = stride;
        }
        Ok(())
    }

    /// In integers, because the program's exception flags are live.
    fn divide(&self, items: u64, work: u64) -> Division {
        let threads = work
            .checked_div(self.least_share)
            .unwrap_or(u64::MAX)
            .clamp(1, self.threads as u64);
        let chunks = (work / threads / LEAST_CHUNK).clamp(1, MOST_CHUNKS);
        Division {
            items,
            threads: threads as usize,
            chunks,
        }
    }

    /// Counts the time of `run`.
    fn tallied(&mut self, run: impl FnOnce(&mut Self) -> Launches) {
        let start = self.timed.then(Instant::now);
        // Tasks take most of a run's time, so this is where an escape is likely to come. The arrays must not be lost.
        let scratch = &raw const self.scratch;
        let temporaries = &raw const self.temporaries;
        let hook = (self.scratch.is_some() || !self.temporaries.is_empty()).then(|| {
            // SAFETY: `run` changes neither. After an escape their owner never runs again, and the pool has stopped.
            escape::on_escape(move || unsafe { drop((scratch.read(), temporaries.read())) })
        });
        let Launches { count, threads } = run(self);
        drop(hook);
        let elapsed = start.map(|start| start.elapsed()).unwrap_or_default();
        self.tally.device_time += elapsed;
        if threads == 1 {
            self.tally.serial_time += elapsed;
        }
        self.tally.launches += count;
        self.tally.threads = self.tally.threads.max(threads as u64);
    }

    fn run_deferred(&mut self) {
        if let Some(deferred) = self.deferred.take() {
            self.tallied(|this| deferred.run(this.pool, |items, work| this.divide(items, work)));
        }
    }
}

/// Converts a count without the inexact exception that a conversion instruction may raise.
fn whole_part(count: f64) -> u64 {
    let bits = count.to_bits();
    match (bits >> 52).checked_sub(1023) {
        Some(exponent @ 0..64) => (bits << 11 | 1 << 63) >> (63 - exponent),
        Some(64..=1024) => u64::MAX,
        _ => 0,
    }
}

impl Executor for Cores<'_> {
    fn threads(&self) -> usize {
        self.threads
    }

    fn inspections(&mut self) -> &mut Inspections {
        &mut self.inspections
    }

    fn afford(&mut self, operations: u64, bytes: u64) -> Result<()> {
        self.allowance.spend(operations)?;
        self.allowance.hold(bytes)
    }

    fn declare(&mut self, accesses: &[Access]) -> Result<()> {
        let is_filled = |access: &&Access| {
            access.writes()
                && access.is_exact()
                && access.rows.is_none()
                && access.shape.widest_gap() < program::PAGE
        };
        for access in accesses.iter().filter(is_filled) {
            first_touch::prepare(&access.hull(), self.page_policy, self.pool, self.threads);
        }
        Ok(())
    }

    unsafe fn parallel(&mut self, tasks: &TaskSet) -> Result<()> {
        self.reserve_scratch(tasks.scratch_bytes)?;
        if tasks.items == 0 {
            return Ok(());
        }
        let task = tasks.task;
        let arguments = tasks.arguments as usize;
        let scratch = self.scratch.as_ref().map_or(0, |block| block.range().start);
        let stride = self.scratch_stride;
        let body = move |first, end, thread| {
            let scratch = (scratch + stride * thread as u64) as *mut u8;
            // SAFETY: the plan vouches for its task, and each thread has its own scratch.
            unsafe { task(arguments as *const u64, first, end, thread as u64, scratch) }
        };
        self.run_deferred();
        let work = whole_part(tasks.work);
        let division = self.divide(tasks.items, work);
        self.tallied(|this| {
            let run = |most: usize| {
                let limited = Division {
                    threads: division.threads.min(most),
                    ..division
                };
                this.pool.run_work(work, limited, &body)
            };
            let threads = match this.short_sets.as_mut().filter(|_| division.threads > 1) {
                Some(short_sets) => short_sets.run(task as usize, work, run),
                None => run(usize::MAX),
            };
            Launches { count: 1, threads }
        });
        Ok(())
    }

    unsafe fn wavefront(&mut self, tasks: &TaskSet, steps: u64, is_reversed: bool) {
        let task = tasks.task;
        let arguments = tasks.arguments as usize;
        let run_item = move |item: u64, thread: usize| {
            // SAFETY: the plan vouches for its task.
            unsafe {
                task(
                    arguments as *const u64,
                    item,
                    item + 1,
                    thread as u64,
                    ptr::null_mut(),
                )
            }
        };
        self.run_deferred();
        let plane = Plane {
            strips: tasks.items / steps,
            steps,
            work: whole_part(tasks.work),
            is_reversed,
        };
        // A thread that joins late has less to do than its share of the whole.
        let useful = self.divide(tasks.items, plane.work / 2).threads;
        let threads = useful.min(usize::try_from(steps).unwrap_or(usize::MAX));
        self.tallied(|this| {
            let run = if this.pool.is_recording() {
                strips::run_by_diagonals
            } else {
                strips::run
            };
            let threads = run(this.pool, plane, threads, &run_item);
            Launches { count: 1, threads }
        });
    }

    unsafe fn defer(&mut self, sweep: &Sweep) {
        let work = whole_part(sweep.tasks.work);
        let must_queue = work >= LEAST_DEFERRED || sweep.is_ordered != 0;
        // SAFETY: the caller's promise.
        unsafe {
            if !self
                .deferred
                .as_mut()
                .is_some_and(|deferred| deferred.push(sweep, work))
            {
                self.run_deferred();
                if must_queue {
                    self.deferred = Some(Deferred::starting_with(sweep, work, self.threads));
                } else {
                    self.parallel(&sweep.tasks)
                        .expect("only scratch memory can be lacking");
                }
            }
        }
    }

    fn settle(&mut self, bytes: Range<u64>) {
        if self
            .deferred
            .as_ref()
            .is_some_and(|deferred| deferred.touches(&bytes))
        {
            self.run_deferred();
        }
    }

    unsafe fn read(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        to.copy_from_slice(unsafe { program::bytes(address..address + to.len() as u64) });
        Ok(())
    }

    fn read_where_mapped(&mut self, address: u64, to: &mut [u8]) -> Result<()> {
        self.settle(address..address.saturating_add(to.len() as u64));
        program::copy_where_mapped(address, to).map(drop)
    }

    unsafe fn write(&mut self, address: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { program::bytes_mut(address..address + from.len() as u64) }.copy_from_slice(from);
        Ok(())
    }

    fn temporary(&mut self, bytes: u64) -> Result<u64> {
        let held: u64 = self
            .temporaries
            .iter()
            .map(|block| block.len() as u64)
            .sum();
        self.allowance.hold(held.saturating_add(bytes))?;
        self.allowance.spend_on_array(bytes)?;
        Ok(self.temporaries.push_mut(Block::new(bytes)?).range().start)
    }

    fn release(&mut self, address: u64) {
        if let Some(index) = self
            .temporaries
            .iter()
            .position(|block| block.range().start == address)
        {
            self.settle(self.temporaries[index].range());
            self.temporaries.swap_remove(index);
        }
    }

    fn is_temporary(&self, range: &Range<u64>) -> bool {
        self.temporaries
            .iter()
            .any(|block| block.range().start <= range.start && range.end <= block.range().end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_part_agrees_with_a_cast() {
        for count in [
            0.0,
            -3.0,
            0.5,
            1.0,
            2.75,
            12_345_678.9,
            1e19,
            1e30,
            f64::INFINITY,
        ] {
            assert_eq!(whole_part(count), count as u64);
        }
    }
}
