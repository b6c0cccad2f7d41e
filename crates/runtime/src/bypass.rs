//! The quickest ways back to the original loops, for calls whose place is settled.
//!
//! A call may take only nanoseconds, so nothing here locks. Threads that race may skip a few calls more.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use gridlift_abi::Estimate;

use crate::choice::BySize;

/// Original loops that end within this time could gain nothing from the cores, and notice even a call of the runtime.
const INSTANT: Duration = Duration::from_nanos(600);
/// After this many such times in a row, calls up to that size no longer come to the runtime.
const INSTANT_SAMPLES: u32 = 8;
/// Neither do those that are this many times larger, which would gain nothing either.
const DISMISSED_FACTOR: f64 = 4.0;
/// The same size may do more work later, so this is only for calls that would be short even then.
const MOST_DISMISSED_WORK: f64 = 3e5;

/// What one region lets pass.
#[derive(Default)]
pub struct Bypass {
    /// For each size, the calls that still go to the original loops without a look.
    calls_left: BySize<AtomicU32>,
    /// How many of the latest times of the original loops were within [`INSTANT`].
    instant_samples: AtomicU32,
}

impl Bypass {
    /// Whether a call goes to the original loops at once.
    #[inline]
    pub fn takes(&self, estimate: &Estimate) -> bool {
        let count = self.calls_left.of(estimate);
        let left = count.load(Relaxed);
        if left > 0 {
            count.store(left - 1, Relaxed);
        }
        left > 0
    }

    /// Lets the next calls of about this size pass.
    pub fn open(&self, estimate: &Estimate, calls: u32) {
        self.calls_left.of(estimate).store(calls, Relaxed);
    }

    /// Takes a time of the original loops. Returns the work below which calls need never come to the runtime again.
    pub fn dismissal(&self, estimate: &Estimate, time: Duration) -> Option<f64> {
        let is_instant = time <= INSTANT && estimate.parallel_work <= MOST_DISMISSED_WORK;
        let samples = if is_instant {
            self.instant_samples.load(Relaxed) + 1
        } else {
            0
        };
        self.instant_samples
            .store(samples % INSTANT_SAMPLES, Relaxed);
        (samples == INSTANT_SAMPLES)
            .then(|| (DISMISSED_FACTOR * estimate.parallel_work).min(MOST_DISMISSED_WORK.next_up()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_work(parallel_work: f64) -> Estimate {
        Estimate {
            parallel_work,
            ..Estimate::default()
        }
    }

    #[test]
    fn a_larger_call_is_looked_at_among_small_ones() {
        let bypass = Bypass::default();
        bypass.open(&of_work(2e4), 2);
        let taken = [2e4, 1e9, 3e4, 2e4].map(|work| bypass.takes(&of_work(work)));
        assert_eq!(taken, [true, false, true, false]);
    }

    #[test]
    fn only_calls_that_are_always_instant_and_never_large_are_dismissed() {
        let dismissals = |work: f64, nanoseconds: &[u64]| {
            let bypass = Bypass::default();
            let times = nanoseconds
                .iter()
                .cycle()
                .take(20)
                .map(|&time| Duration::from_nanos(time));
            times
                .filter_map(|time| bypass.dismissal(&of_work(work), time))
                .next()
        };
        assert_eq!(dismissals(2e4, &[50]), Some(8e4));
        assert_eq!(dismissals(2e4, &[50, 50, 50, 9000]), None);
        assert_eq!(dismissals(2e7, &[50]), None);
    }
}
