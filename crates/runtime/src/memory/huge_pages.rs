//! Asks Linux for huge pages under the arrays that a loop is about to fill.
//!
//! A fresh array then takes one page fault where it took 512, and all later loops miss the TLB less. The loop touches every
//! small page anyway, so the program needs no more memory.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use super::length;
use super::program::{self, PAGE};
use crate::guest::{Errno, object_around};

/// The size of a huge page.
pub const HUGE_PAGE: u64 = 2 << 20;
/// A shorter range may not hold a single one.
pub const LEAST_BYTES: u64 = 2 * HUGE_PAGE;
/// The low bits of the size of a block for which glibc's `malloc` has made a mapping.
const IS_MAPPED: u64 = 2;
/// A block may be longer than what is filled of it by one part in this many.
const SPARE_SHARE: u64 = 8;

/// Gives the advice for a range whose pages are all about to be written, and returns the pages that have got it.
///
/// Advice for a part of a mapping splits that in two, after which `mremap` fails for it. So only a static array gets it for
/// a part, a block of `malloc`'s gets it as a whole, and any other memory gets none.
pub fn request_for(filled: &Range<u64>) -> Option<Range<u64>> {
    if length(filled) < LEAST_BYTES {
        return None;
    }
    let _errno = Errno::save();
    let pages = if object_around(filled.start as *const c_void).is_some() {
        filled.start.next_multiple_of(PAGE)..filled.end / PAGE * PAGE
    } else {
        block_around(filled)?
    };
    request(&pages);
    Some(pages)
}

/// For memory of the runtime's own. The range starts at a page.
pub fn request(pages: &Range<u64>) {
    advise(pages, libc::MADV_HUGEPAGE);
}

/// Those of the pages that are still untouched will be small.
pub fn withdraw(pages: &Range<u64>) {
    advise(pages, libc::MADV_NOHUGEPAGE);
}

/// Takes the faults that writing some bytes would take. It does nothing where that write would fail.
pub fn touch(bytes: &Range<u64>) {
    advise(
        &(bytes.start / PAGE * PAGE..bytes.end),
        libc::MADV_POPULATE_WRITE,
    );
}

/// Whether the page at this address exists, and has no memory yet.
pub fn is_untouched(page: u64) -> bool {
    let _errno = Errno::save();
    let mut residence = 0_u8;
    // SAFETY: the call writes one byte for one page.
    let status = unsafe { libc::syscall(libc::SYS_mincore, page, 1_usize, &raw mut residence) };
    status == 0 && residence & 1 == 0
}

fn advise(pages: &Range<u64>, advice: c_int) {
    let _errno = Errno::save();
    // SAFETY: no advice of this file changes any contents, and each fails where it does not apply.
    unsafe { libc::madvise(pages.start as *mut c_void, length(pages) as usize, advice) };
}

/// The mapping of a block that the range fills. Such a mapping starts with a word of 0, and then its own size.
fn block_around(filled: &Range<u64>) -> Option<Range<u64>> {
    let start = filled.start / PAGE * PAGE;
    let mut header = [[0; size_of::<u64>()]; 2];
    program::copy_where_mapped(start, header.as_flattened_mut()).ok()?;
    let [gap, tagged_size] = header.map(u64::from_ne_bytes);
    let size = tagged_size.checked_sub(IS_MAPPED)?;
    let spare = size.checked_sub(filled.end - start)?;
    let is_block = gap == 0
        && size.is_multiple_of(PAGE)
        && filled.start >= start + size_of_val(&header) as u64;
    (is_block && spare <= size / SPARE_SHARE).then(|| start..start + size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_block_that_is_nearly_filled_is_found() {
        // This is more than `malloc` ever takes from its heap.
        const BYTES: u64 = 64 << 20;
        let block = vec![0_u8; BYTES as usize];
        let start = block.as_ptr() as u64;
        let found = block_around(&(start + 8..start + BYTES - PAGE)).unwrap();
        assert!(found.start <= start && start + BYTES <= found.end);
        assert!(length(&found) <= BYTES + PAGE);
        assert_eq!(block_around(&(start..start + BYTES / 2)), None);
        assert_eq!(block_around(&(start + PAGE..start + BYTES)), None);
        assert_eq!(block_around(&(16..BYTES)), None);
    }
}
