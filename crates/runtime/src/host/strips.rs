//! Runs the tiles of a wavefront without a barrier. Each thread takes a strip, and waits only for the strip before.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};
use std::{hint, thread};

use super::{Division, Pool};
use crate::guest::escape;

/// A thread looks this often at the strip before its own, some microseconds in all, before it offers its core to others.
const LOOKS_BEFORE_YIELDING: u32 = 256;
/// To run a neighbour's strip costs as much as that takes, so a thread first waits for about as long, within this limit.
const OPERATIONS_PER_NANOSECOND: u64 = 8;
const LONGEST_PATIENCE: Duration = Duration::from_millis(2);

/// The plane of tiles. Tile `step` of a strip is item `strip * steps + step`.
#[derive(Clone, Copy)]
pub struct Plane {
    pub strips: u64,
    pub steps: u64,
    /// The operations in all tiles.
    pub work: u64,
    /// Whether the first strip belongs to the last thread, as in a sweep towards lower addresses.
    pub is_reversed: bool,
}

/// On cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Strip {
    is_taken: AtomicBool,
    finished_steps: AtomicU64,
}

struct Front<'a> {
    steps: u64,
    strips: Vec<Strip>,
    /// How long a strip may wait for its thread.
    patience: Duration,
    /// Set if the calling thread jumps away, and so leaves its strip unfinished.
    is_abandoned: AtomicBool,
    run_item: &'a (dyn Fn(u64, usize) + Sync),
}

/// Runs each item, with the number of its thread. Returns how many threads had a share.
pub fn run(
    pool: &Pool,
    plane: Plane,
    threads: usize,
    run_item: &(dyn Fn(u64, usize) + Sync),
) -> usize {
    let front = escape::dropped(Front {
        steps: plane.steps,
        strips: (0..plane.strips).map(|_| Strip::default()).collect(),
        patience: Duration::from_nanos(plane.work / plane.strips / OPERATIONS_PER_NANOSECOND)
            .min(LONGEST_PATIENCE),
        is_abandoned: AtomicBool::new(false),
        run_item,
    });
    let front = &*front;
    let threads = (threads.min(pool.usable()) as u64).min(plane.strips);
    let division = Division {
        items: threads,
        threads: threads as usize,
        chunks: 1,
    };
    pool.run(division, &|first, end, thread| {
        // This runs before the pool's own hook, which waits for the workers.
        let _hook =
            (thread == 0).then(|| escape::on_escape(|| front.is_abandoned.store(true, Relaxed)));
        for seat in first..end {
            let first_strip = if plane.is_reversed {
                threads - 1 - seat
            } else {
                seat
            };
            for strip in (first_strip..plane.strips).step_by(threads as usize) {
                front.see_to(strip as usize, thread);
            }
        }
    })
}

impl Front<'_> {
    /// Runs a strip, unless another thread has taken it.
    fn see_to(&self, strip: usize, thread: usize) {
        if self.take(strip) {
            self.run_strip(strip, thread);
        }
    }

    fn take(&self, strip: usize) -> bool {
        !self.strips[strip].is_taken.swap(true, AcqRel)
    }

    /// Also runs those before it that no thread turns up for, so no wait depends on a thread that has not started.
    fn run_strip(&self, strip: usize, thread: usize) {
        let mut first = strip;
        while first > 0 && self.is_neglected(first - 1) && self.take(first - 1) {
            first -= 1;
        }
        for own in first..=strip {
            for step in 0..self.steps {
                if own > 0 && !self.await_step(own - 1, step) {
                    return;
                }
                (self.run_item)(own as u64 * self.steps + step, thread);
                self.strips[own].finished_steps.store(step + 1, Release);
            }
        }
    }

    fn is_neglected(&self, strip: usize) -> bool {
        let is_taken = || self.strips[strip].is_taken.load(Relaxed);
        let start = Instant::now();
        while !spin_until(is_taken) {
            if start.elapsed() > self.patience {
                return true;
            }
            thread::yield_now();
        }
        false
    }

    /// Returns `false` if the run has been abandoned.
    fn await_step(&self, strip: usize, step: u64) -> bool {
        while !spin_until(|| self.strips[strip].finished_steps.load(Acquire) > step) {
            if self.is_abandoned.load(Relaxed) {
                return false;
            }
            thread::yield_now();
        }
        true
    }
}

fn spin_until(condition: impl Fn() -> bool) -> bool {
    (0..LOOKS_BEFORE_YIELDING).any(|_| {
        let holds = condition();
        if !holds {
            hint::spin_loop();
        }
        holds
    })
}

/// The same with a job of the pool for each anti-diagonal, which is what a record of jobs can describe.
pub fn run_by_diagonals(
    pool: &Pool,
    plane: Plane,
    threads: usize,
    run_item: &(dyn Fn(u64, usize) + Sync),
) -> usize {
    let run_diagonal = |diagonal: u64| {
        let first_strip = (diagonal + 1).saturating_sub(plane.steps);
        let division = Division {
            items: diagonal.min(plane.strips - 1) + 1 - first_strip,
            threads,
            chunks: 1,
        };
        pool.run(division, &|first, end, thread| {
            for strip in first_strip + first..first_strip + end {
                run_item(strip * plane.steps + diagonal - strip, thread);
            }
        })
    };
    let diagonals = 0..plane.strips + plane.steps - 1;
    diagonals.map(run_diagonal).max().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_runs_once_and_after_its_two_neighbours() {
        let pool = Pool::new(7);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let plane = Plane {
                strips: random.u64(1..20),
                steps: random.u64(1..9),
                work: random.u64(0..1_000_000),
                is_reversed: random.bool(),
            };
            let visits: Vec<_> = (0..plane.strips * plane.steps)
                .map(|_| AtomicU64::new(0))
                .collect();
            let has_run = |item: u64| visits[item as usize].load(Relaxed) == 1;
            let is_in_order = AtomicBool::new(true);
            let run_item = |item: u64, _| {
                let follows_left = item.is_multiple_of(plane.steps) || has_run(item - 1);
                let follows_above = item < plane.steps || has_run(item - plane.steps);
                is_in_order.fetch_and(follows_left && follows_above, Relaxed);
                visits[item as usize].fetch_add(1, Relaxed);
            };
            let way = random.choice([run, run_by_diagonals]).unwrap();
            way(&pool, plane, random.usize(1..9), &run_item);
            assert!(is_in_order.into_inner() && (0..visits.len() as u64).all(has_run));
        }
    }
}
