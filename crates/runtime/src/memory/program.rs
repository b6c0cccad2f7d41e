//! Reaches the program's own bytes by address.

use std::ffi::c_void;
use std::ops::Range;
use std::{hint, io, slice};

use super::length;
use crate::guest::{object_around, weak_function};
use crate::outcome::{Reason, Result};

/// The smallest page of any supported system.
pub const PAGE: u64 = 4096;

/// # Safety
/// The range is mapped.
pub unsafe fn bytes<'a>(range: Range<u64>) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(range.start as *const u8, length(&range) as usize) }
}

/// # Safety
/// The region writes the whole range.
pub unsafe fn bytes_mut<'a>(range: Range<u64>) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(range.start as *mut u8, length(&range) as usize) }
}

/// Stores the bytes of `after` that differ from `before` from an address on, and touches no others.
///
/// # Safety
/// The program writes those bytes.
pub unsafe fn store_differences(start: u64, before: &[u8], after: &[u8]) {
    const LINE: usize = 64;
    let lines = before.chunks(LINE).zip(after.chunks(LINE)).enumerate();
    let mut nowhere = 0u8;
    for (line, (before, after)) in lines.filter(|(_, (before, after))| before != after) {
        for (index, (before, after)) in before.iter().zip(after).enumerate() {
            let place = (start as *mut u8).wrapping_add(line * LINE + index);
            // Which bytes of a number change is as good as random, so a branch would mostly be mispredicted.
            let target = hint::select_unpredictable(before != after, place, &raw mut nowhere);
            // SAFETY: the caller's promise, or a local.
            unsafe { target.write_volatile(*after) };
        }
    }
}

weak_function!(static USABLE_SIZE = "malloc_usable_size": unsafe extern "C" fn(*mut c_void) -> usize);

/// The size of a block, if its allocator can tell. A program that replaces `free` need not replace that function too.
///
/// # Safety
/// The block is live, and `free` is the function that releases it.
pub unsafe fn usable_size(address: u64, free: *const c_void) -> Option<u64> {
    let owner = object_around(free)?;
    let usable_size =
        USABLE_SIZE.filter(|&function| object_around(function as *const c_void) == Some(owner))?;
    // SAFETY: the block is that allocator's.
    Some(unsafe { usable_size(address as *mut c_void) } as u64)
}

/// After a fork, each first write copies its page. Doing that beforehand keeps it out of a measured time.
pub fn prepare_for_writes(range: &Range<u64>) {
    let pages = range.start / PAGE * PAGE..range.end;
    // SAFETY: the advice changes no contents, and fails where the pages cannot be written.
    unsafe {
        libc::madvise(
            pages.start as *mut _,
            length(&pages) as usize,
            libc::MADV_POPULATE_WRITE,
        )
    };
}

/// Copies from an address that may not be readable, with zeros where it is not. Returns whether all of it was.
///
/// The kernel does the copy, so even a page that another thread unmaps meanwhile cannot fault.
pub fn copy_where_mapped(mut address: u64, mut to: &mut [u8]) -> Result<bool> {
    let mut whole = true;
    while !to.is_empty() {
        let local = libc::iovec {
            iov_base: to.as_mut_ptr().cast(),
            iov_len: to.len(),
        };
        let remote = libc::iovec {
            iov_base: address as *mut _,
            iov_len: to.len(),
        };
        // SAFETY: the call writes only to `to`. It names this thread, because the main one may have ended.
        let copied = unsafe { libc::process_vm_readv(libc::gettid(), &local, 1, &remote, 1, 0) };
        let done = match (copied, io::Error::last_os_error()) {
            (1.., _) => copied as usize,
            (_, error) if error.raw_os_error() == Some(libc::EFAULT) => {
                let rest_of_page = to.len().min((PAGE - address % PAGE) as usize);
                to[..rest_of_page].fill(0);
                whole = false;
                rest_of_page
            }
            (_, error) => {
                return Err(
                    Reason::Unavailable.because(format!("process_vm_readv failed: {error}"))
                );
            }
        };
        address += done as u64;
        to = &mut to[done..];
    }
    Ok(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unreadable_page_becomes_zeros() {
        let page = PAGE as usize;
        let both = libc::PROT_READ | libc::PROT_WRITE;
        let private = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: works on a fresh mapping.
        let start = unsafe {
            let start = libc::mmap(std::ptr::null_mut(), 3 * page, both, private, -1, 0);
            start.write_bytes(7, 3 * page);
            libc::mprotect(start.add(page), page, libc::PROT_NONE);
            start as u64
        };
        let mut copy = vec![1; page + 20];
        assert_eq!(copy_where_mapped(start + PAGE - 10, &mut copy), Ok(false));
        assert_eq!(copy, [vec![7; 10], vec![0; page], vec![7; 10]].concat());
    }
}
