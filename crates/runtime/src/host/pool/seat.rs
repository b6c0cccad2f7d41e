//! One thread's mailbox, and its share of the items.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use std::{hint, ptr};

use super::job::Job;
use crate::host::affinity::{present_core, step_aside};
use crate::host::{FloatMode, futex};

/// How long a thread spins before it sleeps: enough to bridge the serial code between two loops of a time step. Waking
/// one takes tens of microseconds in a virtual machine, which would make every short loop seem not to gain.
pub const PATIENCE: Duration = Duration::from_millis(1);

// The states of a seat.
const IDLE: u32 = 0;
const ASLEEP: u32 = 1;
const OFFERED: u32 = 2;
const WORKING: u32 = 3;
/// Working, with the thread that made the offer asleep until it is done.
const AWAITED: u32 = 4;

/// On cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
pub struct Seat {
    /// Seats with the same number here are on one NUMA node.
    pub node: usize,
    state: AtomicU32,
    float_flags: AtomicU32,
    /// The offer of a null job ends the worker.
    job: AtomicPtr<()>,
    /// The worker passes the job on to the seats after its own, up to this one.
    team_end: AtomicUsize,
    /// The core of the thread that has last woken the worker.
    waking_core: AtomicUsize,
    next: AtomicU64,
    end: AtomicU64,
}

impl Seat {
    pub fn on_node(node: usize) -> Self {
        Self {
            node,
            ..Self::default()
        }
    }

    pub fn assign(&self, share: Range<u64>) {
        self.next.store(share.start, Relaxed);
        self.end.store(share.end, Relaxed);
    }

    pub fn has_items(&self) -> bool {
        self.next.load(Relaxed) < self.end.load(Relaxed)
    }

    /// The next items of the share, which no other thread then gets.
    pub fn take(&self, most: u64) -> Option<Range<u64>> {
        let end = self.end.load(Relaxed);
        let first = self
            .has_items()
            .then(|| self.next.fetch_add(most, Relaxed))?;
        (first < end).then(|| first..end.min(first + most))
    }

    pub fn cancel_share(&self) {
        self.next.store(self.end.load(Relaxed), Relaxed);
    }

    /// Waits until the worker has no job, whatever point its offer has got to.
    pub fn stop(&self) {
        if !self.withdraw() {
            self.await_result();
        }
        // An offer may have been made to a sleeper, and not yet have woken it.
        futex::wake(&self.state);
    }

    pub fn dismiss(&self) {
        self.offer(ptr::null(), 0);
    }

    pub fn offer(&self, job: *const Job, team_end: usize) {
        self.team_end.store(team_end, Relaxed);
        self.job.store(job.cast_mut().cast(), Relaxed);
        if self.state.swap(OFFERED, AcqRel) == ASLEEP {
            self.waking_core.store(present_core(), Relaxed);
            futex::wake(&self.state);
        }
    }

    /// Takes an offer back, unless the worker has accepted it.
    pub fn withdraw(&self) -> bool {
        self.state.load(Relaxed) == OFFERED && self.shift(OFFERED, IDLE)
    }

    /// Waits for the worker to finish, and returns the exceptions that it raised.
    pub fn await_result(&self) -> u32 {
        let done = || !matches!(self.state.load(Acquire), WORKING | AWAITED);
        if !spin_until(done) {
            self.shift(WORKING, AWAITED);
            while !done() {
                futex::wait(&self.state, AWAITED);
            }
        }
        self.float_flags.load(Relaxed)
    }

    /// The life of a worker.
    pub fn serve(&self, index: usize) {
        loop {
            if !spin_until(|| self.state.load(Relaxed) == OFFERED) {
                self.shift(IDLE, ASLEEP);
                while self.state.load(Relaxed) == ASLEEP {
                    futex::wait(&self.state, ASLEEP);
                    step_aside(self.waking_core.load(Relaxed));
                }
            }
            if self.shift(OFFERED, WORKING) {
                // SAFETY: the caller keeps the job alive until this seat stops working.
                let Some(job) = (unsafe { self.job.load(Relaxed).cast::<Job>().as_ref() }) else {
                    return;
                };
                job.serve(index..self.team_end.load(Relaxed));
                self.float_flags.store(FloatMode::take_flags(), Relaxed);
                if self.state.swap(IDLE, Release) == AWAITED {
                    futex::wake(&self.state);
                }
            }
        }
    }

    fn shift(&self, from: u32, to: u32) -> bool {
        self.state
            .compare_exchange(from, to, AcqRel, Acquire)
            .is_ok()
    }
}

/// Whether the condition came true within [`PATIENCE`].
fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..128 {
            if condition() {
                return true;
            }
            hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
    }
}
