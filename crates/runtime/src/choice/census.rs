//! Picks the calls of a region that count towards moving a [sequence](super::Sequence) to a GPU.
//!
//! To count a call takes longer than some calls do, so ever fewer of them stand for the rest. They are picked by their
//! numbers and never by the clock, so that every run moves at the same call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gridlift_abi::Estimate;

use super::by_size::BySize;

/// So many calls are counted each time that their number doubles. The count is therefore at most a sixteenth behind.
const SAMPLES_PER_DOUBLING: u64 = 16;

/// The calls that one region has had.
#[derive(Default)]
pub struct Census {
    calls: BySize<AtomicU64>,
}

/// How far apart the counted calls are after this many.
fn spacing(calls: u64) -> u64 {
    1 << (calls / SAMPLES_PER_DOUBLING).max(1).ilog2()
}

impl Census {
    /// Notes a call. Returns the number of calls that it stands for, which is 0 unless it is to be counted.
    pub fn take(&self, estimate: &Estimate) -> u64 {
        let earlier = self.calls.of(estimate).fetch_add(1, Relaxed);
        let spacing = spacing(earlier);
        if (earlier + 1).is_multiple_of(spacing) {
            spacing
        } else {
            0
        }
    }

    /// The calls of this size that come before the next one to be counted.
    pub fn room(&self, estimate: &Estimate) -> u32 {
        let earlier = self.calls.of(estimate).load(Relaxed);
        let spacing = spacing(earlier);
        u32::try_from(spacing - 1 - earlier % spacing).unwrap_or(u32::MAX)
    }

    /// Notes calls that will go by unseen. There is [`room`](Self::room) for them.
    pub fn pass(&self, estimate: &Estimate, calls: u32) {
        self.calls.of(estimate).fetch_add(calls.into(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLS: u64 = 100_000;

    /// The number and the weight of each counted call, if up to `streak` in a row go by unseen.
    fn samples(streak: u32) -> Vec<(u64, u64)> {
        let census = Census::default();
        let estimate = Estimate::default();
        let mut found = Vec::new();
        let mut number = 0;
        while number < CALLS {
            let unseen = census.room(&estimate).min(streak);
            census.pass(&estimate, unseen);
            number += u64::from(unseen) + 1;
            found.push((number, census.take(&estimate)));
        }
        found.retain(|&(number, weight)| number <= CALLS && weight > 0);
        found
    }

    #[test]
    fn the_same_few_calls_are_counted_however_many_go_by_unseen() {
        let seeing_all = samples(0);
        assert!(seeing_all.len() < 250, "{}", seeing_all.len());
        assert_eq!(samples(7), seeing_all);
        assert_eq!(samples(u32::MAX), seeing_all);
    }

    #[test]
    fn the_counted_calls_stand_for_all_so_far() {
        let mut total = 0;
        for (number, weight) in samples(0) {
            total += weight;
            assert_eq!(total, number);
        }
    }
}
