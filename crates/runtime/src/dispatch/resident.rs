//! A call from guarded code: its results may stay on the GPU, and its inputs may be there already.

use gridlift_abi::Region;

use super::{Dispatch, sequences};
use crate::choice;
use crate::guards::{self, Cause, Occasion, Open};
use crate::outcome::{Outcome, Reason, Result};
use crate::settings::DeviceRequest;
use crate::{gpu, settings};

/// A signal handler waits for the end of a region that is part of an open transaction. One with more launches than this
/// takes over a tenth of a second. It gets a transaction of its own, in which handlers run between launches.
const MOST_LAUNCHES_BEFORE_HANDLERS: f64 = 20_000.0;

impl Dispatch<'_> {
    /// `None` if the call is to be placed as any other. No transaction is open then.
    pub(super) fn among_residents(&mut self, frame_bytes: u64) -> Option<Outcome> {
        let region = self.call.region;
        if self.call.has(Region::HOLDS_REGIONS)
            && let Some(reason) = sequences::reason_to_yield()
        {
            return Some(Reason::Small.because(reason).into());
        }
        if !self.joins_transaction() {
            let is_too_small =
                |bytes: u64| !choice::repays_homecoming(self.call.estimate, bytes as f64);
            let has_returned =
                settings::current().request == DeviceRequest::Auto && sequences::is_on_host();
            if !has_returned && guards::device_bytes().is_some_and(is_too_small) {
                return Some(
                    Reason::Small
                        .because("it is too small to bring the GPU's data home for")
                        .into(),
                );
            }
            guards::close(Occasion::before(region, Cause::Region));
            return None;
        }
        let mut open = self.transaction_to_join()?;
        let result = self.run_in(&mut open, frame_bytes);
        if open.directory.is_empty() {
            guards::note_interruption();
            drop(open);
        } else {
            guards::keep(open);
        }
        let outcome = result.unwrap_or_else(Outcome::from);
        // After a failed guard the original loops run, and they are guarded.
        if outcome
            .refusal
            .as_ref()
            .is_some_and(|refusal| !matches!(refusal.reason, Reason::Guard | Reason::Flag))
        {
            guards::close(Occasion::before(region, Cause::Region));
        }
        Some(self.recover(outcome))
    }

    fn joins_transaction(&self) -> bool {
        let settings = settings::current();
        let is_requested = || match settings.request {
            DeviceRequest::Gpu(..) => true,
            DeviceRequest::Auto => self.has_earned_gpu(),
            DeviceRequest::Off | DeviceRequest::Cpu => false,
        };
        settings.keeps_residents()
            && !self.mode.traps()
            && is_requested()
            && self.gpu_plan().is_ok()
    }

    /// The open transaction or a new one. `None` if the call needs one that ends with it.
    fn transaction_to_join(&self) -> Option<Box<Open>> {
        if let Some(open) = guards::take() {
            let objection = open
                .objection_to(self.call)
                .or(self.is_too_long_for(&open).then_some(Cause::Region));
            guards::keep(open);
            for cause in objection.into_iter() {
                guards::close(Occasion::before(self.call.region, cause));
            }
        }
        guards::take().or_else(|| Some(Open::new()).filter(|open| !self.is_too_long_for(open)))
    }

    fn is_too_long_for(&self, open: &Open) -> bool {
        open.delays_handlers() && self.call.estimate.launches > MOST_LAUNCHES_BEFORE_HANDLERS
    }

    fn run_in(&mut self, open: &mut Open, frame_bytes: u64) -> Result<Outcome> {
        let call = self.call;
        open.run_region(call, frame_bytes, self.mode, |directory, stays_open| {
            let mut gpus = gpu::shared().lock();
            let gpu = self.requested_gpu(&mut gpus)?;
            self.transact(gpu, directory, stays_open)
        })
    }
}
