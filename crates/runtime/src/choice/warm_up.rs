//! Keeps a young process in its original loops until the runtime's start is a small part of its time.
//!
//! Counting the cores, starting the workers and the first judgement of an outer loop take about half a millisecond
//! together. No gain makes up for that in a program whose loops are over in a few.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::CORE_OPERATIONS_PER_SECOND;
use crate::guest::PerProcess;

/// The time in original loops after which the start costs a tenth.
pub const WARM_UP_SECONDS: f64 = 5e-3;

const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// The nanoseconds that a process must still spend in original loops.
pub struct WarmUp(AtomicU64);

impl Default for WarmUp {
    fn default() -> Self {
        Self(AtomicU64::new(nanoseconds(WARM_UP_SECONDS)))
    }
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * NANOSECONDS_PER_SECOND) as u64
}

impl WarmUp {
    /// A call with this much work nominally takes 8 ms, and so is likely to outlast the warm-up by itself.
    pub const AMPLE_WORK: f64 = 8e-3 * CORE_OPERATIONS_PER_SECOND;

    /// This process's.
    pub fn current() -> &'static Self {
        static WARM_UP: PerProcess<WarmUp> = PerProcess::new();
        WARM_UP.get()
    }

    /// Whether a call with this much work must run as written. One that need not ends the warm-up.
    pub fn holds_back(&self, work: f64) -> bool {
        if work >= Self::AMPLE_WORK {
            self.end();
        }
        self.0.load(Relaxed) > 0
    }

    /// Holds no call back from now on.
    pub fn end(&self) {
        // A store at every call would make threads wait for each other.
        if self.0.load(Relaxed) > 0 {
            self.0.store(0, Relaxed);
        }
    }

    /// Takes note of original loops that were not timed, but have run within so many seconds.
    pub fn count_untimed(&self, work: f64, most_seconds: f64) {
        self.count(most_seconds.min(work / CORE_OPERATIONS_PER_SECOND));
    }

    /// Takes note of time in original loops.
    pub fn count(&self, seconds: f64) {
        let lessen = |left: u64| (left > 0).then(|| left.saturating_sub(nanoseconds(seconds)));
        let _ = self.0.fetch_update(Relaxed, Relaxed, lessen);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enough_time_or_one_ample_call_ends_it() {
        let by_time = WarmUp::default();
        by_time.count(0.6 * WARM_UP_SECONDS);
        assert!(by_time.holds_back(WarmUp::AMPLE_WORK / 2.0));
        by_time.count(0.6 * WARM_UP_SECONDS);
        assert!(!by_time.holds_back(1.0));

        let by_size = WarmUp::default();
        assert!(!by_size.holds_back(WarmUp::AMPLE_WORK));
        assert!(!by_size.holds_back(1.0));
    }

    #[test]
    fn untimed_loops_count_only_if_both_their_work_and_the_clock_allow() {
        let warm_up = WarmUp::default();
        warm_up.count_untimed(WarmUp::AMPLE_WORK, 0.1 * WARM_UP_SECONDS);
        warm_up.count_untimed(0.1 * WarmUp::AMPLE_WORK, 1.0);
        assert!(warm_up.holds_back(1.0));
        warm_up.count_untimed(WarmUp::AMPLE_WORK, 1.0);
        assert!(!warm_up.holds_back(1.0));
    }
}
