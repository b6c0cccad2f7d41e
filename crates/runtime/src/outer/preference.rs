//! A region may leave the cores to the outer loops in its original code, for as long as those pass their guards and
//! repay their judgements.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use gridlift_abi::Region;

use super::Notes;
use crate::choice::BIG_WORK;
use crate::outcome::{Outcome, Reason, Refusal, Site};
use crate::region::Call;

/// A plan with less serial work than this, for each parallel operation, needs no help with it.
const LEAST_SERIAL_SHARE: f64 = 0.01;

thread_local! {
    /// The region whose original code this thread has last been sent into.
    static YIELDED: Cell<Option<&'static Notes>> = const { Cell::new(None) };
}

/// Whether a call of a region is to do without its CPU plan.
pub fn yields(call: &Call, notes: &'static Notes) -> bool {
    let is_little_at_stake = call.has(Region::SUITS_LARGE_LAUNCHES)
        && call.estimate.serial_work < LEAST_SERIAL_SHARE * call.estimate.parallel_work
        && call.estimate.parallel_work >= BIG_WORK * call.estimate.launches;
    let prefers = call.has(Region::PREFERS_OUTER_LOOPS)
        && !is_little_at_stake
        && !notes.is_let_down.load(Ordering::Relaxed);
    let yields = prefers || call.has(Region::ALWAYS_YIELDS);
    if yields {
        YIELDED.set(Some(notes));
    }
    yields
}

/// Tells the region around an outer loop if that has failed its guard, or has got nowhere.
pub fn report(call: &Call, outcome: &Outcome) {
    let is_failure = |refusal: &Refusal| matches!(refusal.reason, Reason::Guard | Reason::Flag);
    let has_failed =
        outcome.site == Site::Original && outcome.refusal.as_ref().is_some_and(is_failure);
    if has_failed {
        withdraw(call);
    }
}

/// Gives the cores back to the region around an outer loop, if that has left them to it.
pub fn withdraw(call: &Call) {
    if let Some(region) = YIELDED.get().filter(|_| call.has(Region::IS_PREFERRED)) {
        region.is_let_down.store(true, Ordering::Relaxed);
    }
}
