//! Serves the checks that tasks make while they run, for recursive functions and for work lists.

use std::ops::Range;
use std::{ptr, slice};

use gridlift_abi::Checks;
use gridlift_summary::{Plan, Span};

use super::faults;
use super::work_lists::WorkLists;
use super::workspace::free_gap;
use crate::memory::meet;

/// A plan with more writes than this has too many to go through for each read.
const MOST_SPANS: usize = 16;

/// Why a task has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// A recursive function was about to read what the loop writes.
    Dependence,
    /// An iteration was about to read an element of a work list that it has not written.
    UnsetElement,
    /// It has met what only the original loop may do.
    Stop,
}

/// One thread's.
#[repr(C)]
pub struct Checker {
    services: Checks,
    plan: *const Plan,
    pub failure: Option<Failure>,
    pub work_lists: WorkLists,
}

// SAFETY: the plan is only read, and only during the job that it was set for. The lists are its own.
unsafe impl Send for Checker {}

impl Default for Checker {
    fn default() -> Self {
        Self {
            services: Checks {
                check_read,
                give_up,
                write_stamps,
                check_stamps,
                work_lists: ptr::null_mut(),
                first_stamp: 0,
            },
            plan: ptr::null(),
            failure: None,
            work_lists: WorkLists::default(),
        }
    }
}

impl Checker {
    /// Gets ready for some iterations, and returns the address that its task needs.
    pub fn begin(&mut self, plan: &Plan, iterations: &Range<u64>) -> u64 {
        self.services.first_stamp = self.work_lists.begin(iterations);
        self.services.work_lists = self.work_lists.records();
        self.plan = plan;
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
        let plan = &*(*checks.cast::<Checker>()).plan;
        let read = address..address.saturating_add(bytes);
        let gap = free_gap(plan, address);
        if gap.start <= read.start && read.end <= gap.end {
            window.write([gap.start, gap.end - gap.start - bytes + 1]);
        } else if !lies_between_writes(plan, &read) {
            fail(checks, Failure::Dependence);
        }
    }
}

/// # Safety
/// A task calls it within an attempt, with its checker's address.
unsafe extern "C" fn give_up(checks: *mut Checks) -> ! {
    // SAFETY: the caller's promises.
    unsafe { fail(checks, Failure::Stop) }
}

/// # Safety
/// The stamps are those of one of the checker's lists.
unsafe extern "C" fn write_stamps(_: *mut Checks, stamps: *mut u32, count: u64, stamp: u32) {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(stamps, count as usize) }.fill(stamp);
}

/// # Safety
/// The same, and as for [`give_up`].
unsafe extern "C" fn check_stamps(checks: *mut Checks, stamps: *const u32, count: u64, stamp: u32) {
    // SAFETY: the caller's promises.
    unsafe {
        let stamps = slice::from_raw_parts(stamps, count as usize);
        if stamps.iter().any(|&own| own != stamp) {
            fail(checks, Failure::UnsetElement);
        }
    }
}

/// # Safety
/// As for [`give_up`].
unsafe fn fail(checks: *mut Checks, failure: Failure) -> ! {
    // SAFETY: the caller's promises, and a checker starts with its services.
    unsafe {
        (*checks.cast::<Checker>()).failure = Some(failure);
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
