//! The way back from a download, for when the cores have to run the transaction after all.

use std::ops::Range;
use std::sync::Arc;

use super::Contents;
use super::download::Results;
use crate::host::Copier;
use crate::memory::{length, program};
use crate::outcome::Result;

/// Old contents of the program's memory.
pub struct Undo(Saved);

enum Saved {
    /// `old` only has the bytes of the results.
    Results {
        results: Arc<Results>,
        old: Contents,
    },
    /// The ranges have got those bytes of `new` that differ from their snapshots.
    Differences {
        watched: Vec<(Range<u64>, Arc<Contents>)>,
        new: Contents,
    },
}

impl Undo {
    /// Saves what the results are about to replace in a window.
    ///
    /// # Safety
    /// The program writes the results.
    pub(super) unsafe fn of_results(
        results: &Arc<Results>,
        window: &Range<u64>,
        copier: Copier,
    ) -> Result<Self> {
        let old = Contents::with_room_for(window)?;
        let copy = old.bytes.range().start;
        results.for_each_run(window, copier, |run| {
            let to = copy + (run.start - window.start);
            // SAFETY: the run is mapped, and each thread has its own part of the copy.
            unsafe {
                program::bytes_mut(to..to + length(&run)).copy_from_slice(program::bytes(run))
            };
        });
        Ok(Self(Saved::Results {
            results: results.clone(),
            old,
        }))
    }

    pub(super) fn of_differences(watched: Vec<(Range<u64>, Arc<Contents>)>, new: Contents) -> Self {
        Self(Saved::Differences { watched, new })
    }

    /// The host memory that it holds.
    pub fn bytes(&self) -> u64 {
        match &self.0 {
            Saved::Results { old, .. } => length(&old.range()),
            Saved::Differences { new, .. } => 2 * length(&new.range()),
        }
    }

    /// Puts the old contents back.
    ///
    /// # Safety
    /// The memory is still the program's, and all later changes to it have been taken back.
    pub unsafe fn restore(&self, copier: Copier) {
        match &self.0 {
            Saved::Results { results, old } => results.for_each_run(&old.range(), copier, |run| {
                // SAFETY: the caller's promise.
                unsafe { program::bytes_mut(run.clone()) }.copy_from_slice(old.part(&run));
            }),
            Saved::Differences { watched, new } => {
                // SAFETY: these are the bytes that the download has stored.
                watched
                    .iter()
                    .for_each(|(range, old)| unsafe { store_differences(range, new, old, copier) });
            }
        }
    }
}

/// Stores the bytes of `after` that differ from `before` in a range, and touches no others.
pub(super) unsafe fn store_differences(
    range: &Range<u64>,
    before: &Contents,
    after: &Contents,
    copier: Copier,
) {
    copier.share(length(range), length(range), |offsets| {
        let part = range.start + offsets.start..range.start + offsets.end;
        // SAFETY: the caller's promise.
        unsafe { program::store_differences(part.start, before.part(&part), after.part(&part)) };
    });
}
