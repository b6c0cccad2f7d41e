//! `GRIDLIFT_RESIDENT`: knows which bytes on the device still equal the host's when the next transaction begins.

use std::io;
use std::ops::Range;

use rangemap::RangeSet;

use crate::memory::{Tracker, length};

/// Less than this is uploaded faster than it is watched.
const LEAST_BYTES: u64 = 16 << 10;
/// Pages that the host keeps rewriting get another chance after this many transactions.
const PARDON: u64 = 64;

/// The pages whose copies outlive a transaction.
pub struct Resident {
    tracker: Tracker,
    /// Watched since the moment when both copies were equal.
    watched: RangeSet<u64>,
    /// Found written at the latest look.
    suspect: RangeSet<u64>,
    /// Found written twice in a row. Watching them would only slow the host's writes.
    restless: RangeSet<u64>,
    transactions: u64,
}

impl Resident {
    /// Fails where the kernel cannot watch pages.
    pub fn new() -> io::Result<Self> {
        let [watched, suspect, restless] = Default::default();
        Ok(Self { tracker: Tracker::new()?, watched, suspect, restless, transactions: 0 })
    }

    /// Drops the pages that the host has written, and returns the rest.
    pub fn survivors(&mut self) -> RangeSet<u64> {
        self.transactions += 1;
        if self.transactions.is_multiple_of(PARDON) {
            self.restless.clear();
        }
        let watched: Vec<_> = self.watched.iter().cloned().collect();
        self.watched = self.tracker.unchanged(&watched).into_iter().collect();
        for lost in watched.iter().flat_map(|range| self.watched.gaps(range)) {
            self.restless.extend(self.suspect.intersection(&RangeSet::from_iter([lost.clone()])));
            self.suspect.insert(lost);
        }
        self.watched.iter().for_each(|range| self.suspect.remove(range.clone()));
        self.watched.clone()
    }

    /// Starts to watch ranges whose copies are equal, or are about to be made so. A page that a range shares with other
    /// data is left out, because watching it afresh would hide earlier writes to that data.
    pub fn watch(&mut self, ranges: impl Iterator<Item = Range<u64>>) {
        let calm = ranges.flat_map(|range| self.restless.gaps(&range).collect::<Vec<_>>());
        let pages = calm.map(|range| self.tracker.pages_in(&range)).filter(|pages| length(pages) >= LEAST_BYTES);
        self.watched.extend(self.tracker.watch(&pages.collect::<Vec<_>>()));
    }

    /// Whether any byte of the range may survive.
    pub fn holds_part_of(&self, range: &Range<u64>) -> bool {
        self.watched.overlaps(range)
    }

    /// Gives up a range.
    pub fn forget(&mut self, range: &Range<u64>) {
        self.watched.remove(range.clone());
    }
}
