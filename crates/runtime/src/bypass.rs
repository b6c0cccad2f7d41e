//! The quickest ways back to the original loops, for calls whose place is settled.
//!
//! A call may take only nanoseconds, so nothing here locks. Threads that race for a shared count may skip a few calls more.

use std::cell::Cell;
use std::ptr;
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

/// The regions and sizes that one thread can count for by itself. Their room comes out of every thread's stack.
const OWN_COUNTS: usize = 64;

/// A thread's own count in place of a region's, whose cache line threads would take from each other at every call.
#[derive(Clone, Copy)]
struct OwnCount {
    stands_for: *const AtomicU32,
    calls_left: u32,
}

thread_local! {
    static COUNTS: [Cell<OwnCount>; OWN_COUNTS] = const { [const { Cell::new(OwnCount::UNUSED) }; OWN_COUNTS] };
}

impl OwnCount {
    const UNUSED: Self = Self {
        stands_for: ptr::null(),
        calls_left: 0,
    };

    /// Gives `work` the only place where this thread could keep a count.
    #[inline]
    fn with_place<T>(shared: &AtomicU32, work: impl FnOnce(&Cell<Self>) -> T) -> T {
        let number = ptr::from_ref(shared).addr() / size_of::<AtomicU32>();
        COUNTS.with(|counts| work(&counts[number % OWN_COUNTS]))
    }
}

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
        let shared = self.calls_left.of(estimate);
        OwnCount::with_place(shared, |place| {
            let mut own = place.get();
            if ptr::eq(own.stands_for, shared) {
                let is_open = own.calls_left > 0;
                own.calls_left = own.calls_left.saturating_sub(1);
                place.set(own);
                return is_open;
            }
            let left = shared.load(Relaxed);
            if left > 0 {
                shared.store(left - 1, Relaxed);
            }
            left > 0
        })
    }

    /// Lets the next calls of about this size pass. They are this thread's, unless it has no place to count them.
    pub fn open(&self, estimate: &Estimate, calls: u32) {
        let shared = self.calls_left.of(estimate);
        OwnCount::with_place(shared, |place| {
            if place.get().calls_left == 0 {
                place.set(OwnCount {
                    stands_for: shared,
                    calls_left: calls,
                });
            } else {
                shared.store(calls, Relaxed);
            }
        });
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
    fn each_thread_counts_its_own_calls() {
        let bypass = Bypass::default();
        let estimate = of_work(2e4);
        bypass.open(&estimate, 1);
        let other = std::thread::scope(|scope| scope.spawn(|| bypass.takes(&estimate)).join());
        assert!(!other.unwrap());
        assert!(bypass.takes(&estimate) && !bypass.takes(&estimate));
    }

    #[test]
    fn more_regions_than_a_thread_has_places_for_all_get_their_calls() {
        let bypasses: Vec<_> = (0..3 * OWN_COUNTS).map(|_| Bypass::default()).collect();
        let estimate = of_work(2e4);
        for bypass in bypasses.iter() {
            bypass.open(&estimate, 2);
        }
        for expected in [true, true, false] {
            assert!(
                bypasses
                    .iter()
                    .all(|bypass| bypass.takes(&estimate) == expected)
            );
        }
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
