//! Saves page faults in the fresh arrays that a loop fills. They go on huge pages for as long as the clock says that this pays.
//!
//! A huge page mostly comes five to ten times as fast as the small pages that it stands for. But it comes five times as
//! slowly where Linux must first compact its memory, or get it back from the host of a virtual machine.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Division, Pool};
use crate::guest::{Errno, signals};
use crate::memory::huge_pages::{self, HUGE_PAGE};
use crate::memory::program::PAGE;
use crate::memory::{length, temporaries};

/// A shorter range may be filled in little more than the time that it takes to ask whether it has memory.
const LEAST_BYTES: u64 = 2 << 20;
/// What the faults of the small pages in one huge page take, on a machine with slow faults.
const SMALL_PAGES_TIME: Duration = Duration::from_millis(1);
/// Once huge pages have lost this much, the process gets no more.
const MOST_LOSS: Duration = Duration::from_millis(5);
/// Quick pages say little about later ones, so no more than this is kept of their gains.
const MOST_CREDIT: Duration = Duration::from_millis(10);
/// A loop that may stop early has only this many pages touched for it, since it may never need the others.
const TRIAL_PAGES: u64 = 2;

static ACCOUNT: Account = Account(AtomicI64::new(0));

/// How a range gets its pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// The user has asked for the cores, so the clock has no say.
    Untimed,
    /// The first pages are timed.
    TimeSome,
    /// Each page is timed, by the thread whose share of the loop is likely to hold it.
    TimeAll,
}

/// The microseconds that huge pages have saved.
struct Account(AtomicI64);

impl Account {
    fn is_open(&self) -> bool {
        self.0.load(Relaxed) > -microseconds(MOST_LOSS)
    }

    fn charge(&self, fault: Duration) {
        let gain = microseconds(SMALL_PAGES_TIME) - microseconds(fault);
        self.0.fetch_add(gain, Relaxed);
        self.0.fetch_min(microseconds(MOST_CREDIT), Relaxed);
    }
}

fn microseconds(time: Duration) -> i64 {
    time.as_micros() as i64
}

/// Comes before a loop that writes to every page of a range. Returns whether that is a long one without memory.
pub fn prepare(filled: &Range<u64>, policy: Policy, pool: &Pool, threads: usize) -> bool {
    if length(filled) < LEAST_BYTES || !is_fresh(filled) {
        return false;
    }
    let _hold = signals::hold();
    let _errno = Errno::save();
    temporaries::note_fresh(filled);
    if policy == Policy::Untimed {
        huge_pages::request_for(filled);
    } else if ACCOUNT.is_open() {
        try_huge_pages(filled, policy, pool, threads);
    }
    true
}

/// Whether a range has no memory yet, to judge by its middle.
pub fn is_fresh(range: &Range<u64>) -> bool {
    let middle = range.start + length(range) / 2;
    huge_pages::is_untouched(middle / PAGE * PAGE)
}

fn try_huge_pages(filled: &Range<u64>, policy: Policy, pool: &Pool, threads: usize) {
    let Some(advised) = huge_pages::request_for(filled) else {
        return;
    };
    let first_page = filled.start.div_ceil(HUGE_PAGE);
    let page_count = filled.end / HUGE_PAGE - first_page;
    let touch_pages = |first: u64, end: u64, _thread: usize| {
        for page in (first..end).take_while(|_| ACCOUNT.is_open()) {
            let start = Instant::now();
            let address = (first_page + page) * HUGE_PAGE;
            huge_pages::touch(&(address..address + 1));
            ACCOUNT.charge(start.elapsed());
        }
    };
    let items = match policy {
        Policy::TimeSome => page_count.min(TRIAL_PAGES),
        _ => page_count,
    };
    let division = Division {
        items,
        threads,
        chunks: 1,
    };
    pool.run(division, &touch_pages);
    if !ACCOUNT.is_open() {
        huge_pages::withdraw(&advised);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many pages are taken, if their faults last this many microseconds.
    fn pages_taken(faults: impl IntoIterator<Item = u64>) -> usize {
        let account = Account(AtomicI64::new(0));
        faults
            .into_iter()
            .take_while(|_| account.is_open())
            .inspect(|&fault| account.charge(Duration::from_micros(fault)))
            .count()
    }

    #[test]
    fn slow_pages_end_the_advice_soon_and_one_stall_does_not() {
        let quick = || std::iter::repeat_n(100, 1000);
        let slow = || std::iter::repeat_n(5000, 1000);
        assert_eq!(pages_taken(slow()), 2);
        assert_eq!(pages_taken(quick().chain(slow())), 1004);
        assert_eq!(pages_taken(quick().chain([12_000]).chain(quick())), 2001);
    }
}
