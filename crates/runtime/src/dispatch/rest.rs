//! Lets a short function leave the runtime out of most calls, once its loops have turned out too short to gain.
//!
//! Asking takes tens of nanoseconds, which a loop of a few hundred notices. One call in sixteen still asks, so a loop whose
//! data makes it longer is found.

use gridlift_abi::{Estimate, FullRegionState, Region};

use super::{Dispatch, sequences};
use crate::choice::History;
use crate::record::Record;
use crate::{gpu, region};

/// What is known about a region's chances before its original loops are timed.
#[derive(Clone, Copy)]
pub(super) struct Rest {
    region: &'static Region,
    /// Whether the cores are left to the loops inside it, which then speak for themselves.
    is_yielding: bool,
    is_in_census: bool,
}

impl Dispatch<'_> {
    /// `None` if the runtime must see its calls however short they are.
    pub(super) fn rest(&self) -> Option<Rest> {
        let may_rest = self.frame_bytes.is_none() && !self.call.has(Region::BITS_DEPEND_ON_PLACE);
        may_rest.then(|| Rest {
            region: self.call.region,
            is_yielding: self.is_yielding,
            is_in_census: sequences::takes_census_of(self.call),
        })
    }
}

impl Rest {
    pub(super) fn is_earned(&self, history: &History, estimate: &Estimate) -> bool {
        // The count that decides on a GPU must be the same in every run, so the clock may hide no call from it.
        let concerns_gpu = || {
            (self.is_in_census || self.is_yielding)
                && history.has_big_calls()
                && gpu::is_any_shown()
        };
        (self.is_yielding || history.is_settled(estimate)) && !concerns_gpu()
    }

    pub(super) fn grant(&self, record: &Record, history: &mut History, estimate: &Estimate) {
        if !record.is_only_called_by_main_thread() {
            return;
        }
        region::set_brief(self.region, true);
        // A long function cannot rest, and neither can one whose other loops have more to do.
        if region::take_rest_mark(self.region) {
            history.thin_out_streak(estimate, FullRegionState::RESTING_CALLS + 1);
        }
    }
}
