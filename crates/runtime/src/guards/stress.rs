//! `GRIDLIFT_STRESS_RESIDENTS`, for tests: makes a missing guard fault at once, and has the device lose its results.

use std::cell::Cell;
use std::ops::Range;

use crate::gpu::Directory;
use crate::guest::Errno;
use crate::memory::{length, program};
use crate::settings;

thread_local! {
    static TRANSFERS: Cell<u64> = const { Cell::new(0) };
}

fn setting() -> Option<u64> {
    settings::current().stress_residents
}

/// Whether this transfer between regions is to fail.
pub fn is_loss_due() -> bool {
    TRANSFERS.set(TRANSFERS.get() + 1);
    setting().is_some_and(|period| TRANSFERS.get().is_multiple_of(period))
}

/// The host may not write the pages that the device has, nor read those that the device has changed.
pub fn protect(directory: &Directory) {
    if setting().is_some() {
        directory
            .present()
            .flat_map(|range| directory.certain(range))
            .for_each(|range| set_access(&range, libc::PROT_READ));
        directory
            .stale()
            .flat_map(|range| directory.certain(range))
            .for_each(|range| set_access(&range, libc::PROT_NONE));
    }
}

/// Takes that back, before the directory changes.
pub fn unprotect(directory: &Directory) {
    if setting().is_some() {
        directory
            .present()
            .chain(directory.stale())
            .flat_map(|range| directory.certain(range))
            .for_each(|range| set_access(&range, libc::PROT_READ | libc::PROT_WRITE));
    }
}

fn set_access(range: &Range<u64>, access: libc::c_int) {
    let pages =
        range.start.next_multiple_of(program::PAGE)..range.end / program::PAGE * program::PAGE;
    if !pages.is_empty() {
        let _errno = Errno::save();
        // SAFETY: the pages hold nothing but what regions use, and guarded code asks before it touches that.
        unsafe { libc::mprotect(pages.start as *mut _, length(&pages) as usize, access) };
    }
}
