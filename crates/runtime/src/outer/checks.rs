//! Serves the checks that the copies of recursive functions make while they run.

use std::ops::Range;
use std::ptr;

use gridlift_abi::Checks;
use gridlift_summary::{Plan, Span};

use super::faults;
use super::workspace::free_gap;
use crate::memory::meet;

/// A plan with more writes than this has too many to go through for each read.
const MOST_SPANS: usize = 16;

/// Why a copy has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It was about to read what the loop writes.
    Dependence,
    /// It has met what only the original loop may do.
    Stop,
}

/// One thread's.
#[repr(C)]
pub struct Checker {
    services: Checks,
    plan: *const Plan,
    pub failure: Option<Failure>,
}

// SAFETY: the plan is only read, and only during the job that it was set for.
unsafe impl Send for Checker {}

impl Default for Checker {
    fn default() -> Self {
        Self {
            services: Checks {
                check_read,
                give_up,
            },
            plan: ptr::null(),
            failure: None,
        }
    }
}

impl Checker {
    /// Gets ready for a chunk, and returns the address that its task needs.
    pub fn begin(&mut self, plan: &Plan) -> u64 {
        self.plan = plan;
        self.failure = None;
        ptr::from_mut(self) as u64
    }
}

/// # Safety
/// A task calls it within an attempt, with its checker's address and two words of its own.
unsafe extern "C" fn check_read(
    checks: *mut Checks,
    address: u64,
    bytes: u64,
    window: *mut [u64; 2],
) {
    // SAFETY: the caller's promises, and a checker starts with its services.
    unsafe {
        let checker = checks.cast::<Checker>();
        let plan = &*(*checker).plan;
        let read = address..address.saturating_add(bytes);
        let gap = free_gap(plan, address);
        if gap.start <= read.start && read.end <= gap.end {
            window.write([gap.start, gap.end - gap.start - bytes + 1]);
        } else if !lies_between_writes(plan, &read) {
            (*checker).failure = Some(Failure::Dependence);
            faults::abandon();
        }
    }
}

/// # Safety
/// A task calls it within an attempt, with its checker's address.
unsafe extern "C" fn give_up(checks: *mut Checks) -> ! {
    // SAFETY: the caller's promises, and a checker starts with its services.
    unsafe {
        (*checks.cast::<Checker>()).failure = Some(Failure::Stop);
        faults::abandon()
    }
}

/// Whether some bytes are in the other fields of records that the loop writes, such as a particle's position beside its force.
fn lies_between_writes(plan: &Plan, read: &Range<u64>) -> bool {
    plan.writes.len() <= MOST_SPANS
        && !Plan::meets(&plan.written_in_order, read)
        && !plan.scratch.iter().any(|piece| meet(&piece.hull, read))
        && plan.writes.iter().all(|span| misses(span, read))
}

fn misses(span: &Span, read: &Range<u64>) -> bool {
    if !meet(&span.hull, read) {
        return true;
    }
    let record_bytes = span.stride.unsigned_abs() as i64;
    let is_one_field = span.key.is_none() && span.digits.is_empty() && record_bytes > 0;
    is_one_field && {
        let offset = (read.start.wrapping_sub(span.start as u64) as i64).rem_euclid(record_bytes);
        i128::from(offset) >= span.extent()
            && read.end - read.start <= (record_bytes - offset) as u64
    }
}
