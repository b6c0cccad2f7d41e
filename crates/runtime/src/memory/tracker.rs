//! Learns from the kernel which pages the host has not written. Needs Linux 6.7.
//!
//! Pages are write-protected through `userfaultfd` in its asynchronous mode, where the kernel itself lifts the
//! protection at the first write. `PAGEMAP_SCAN` then lists the pages that still have it. Only that positive evidence
//! counts, so a page that was unmapped, dropped or swapped out is as good as written.

use std::ffi::{c_int, c_ulong};
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};

use super::mappings::{self, Mapping};
use super::{common, length, meet};

// From `linux/userfaultfd.h` and `linux/fs.h`.
const USER_MODE_ONLY: c_int = 1;
const API_VERSION: u64 = 0xaa;
const FEATURE_WP_UNPOPULATED: u64 = 1 << 13;
const FEATURE_WP_ASYNC: u64 = 1 << 15;
const UFFDIO_API: c_ulong = 0xc018_aa3f;
const UFFDIO_REGISTER: c_ulong = 0xc020_aa00;
const UFFDIO_WRITEPROTECT: c_ulong = 0xc018_aa06;
const REGISTER_MODE_WP: u64 = 2;
const WRITEPROTECT_MODE_WP: u64 = 1;
const PAGEMAP_SCAN: c_ulong = 0xc060_6610;
const PAGE_IS_WPALLOWED: u64 = 1;
const PAGE_IS_WRITTEN: u64 = 2;
const PAGE_IS_FILE: u64 = 4;
const PAGE_IS_PRESENT: u64 = 8;

/// `struct pm_scan_arg`.
#[repr(C)]
#[derive(Default)]
struct Scan {
    size: u64,
    flags: u64,
    start: u64,
    end: u64,
    walk_end: u64,
    results: u64,
    room: u64,
    most_pages: u64,
    inverted: u64,
    required: u64,
    any_of: u64,
    returned: u64,
}

/// The process's watch on its own pages.
pub struct Tracker {
    /// Never closed, because by then the number may be the program's.
    faults: RawFd,
    page: u64,
}

impl Tracker {
    /// Fails where the kernel is too old, or forbids it.
    pub fn new() -> io::Result<Self> {
        // SAFETY: takes no memory.
        let faults = unsafe { libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | USER_MODE_ONLY) } as RawFd;
        if faults < 0 {
            return Err(io::Error::last_os_error());
        }
        control(faults, UFFDIO_API, &mut [API_VERSION, FEATURE_WP_UNPOPULATED | FEATURE_WP_ASYNC, 0])?;
        // SAFETY: `sysconf` has no preconditions.
        Ok(Self { faults, page: unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 })
    }

    /// The pages that lie wholly inside a range.
    pub fn pages_in(&self, range: &Range<u64>) -> Range<u64> {
        let start = range.start.next_multiple_of(self.page);
        start..start.max(range.end - range.end % self.page)
    }

    /// Starts to watch whole pages, and returns those for which that worked.
    pub fn watch(&self, pages: &[Range<u64>]) -> Vec<Range<u64>> {
        let mut claimed = self.claim(pages);
        claimed.retain(|range| {
            control(self.faults, UFFDIO_WRITEPROTECT, &mut [range.start, length(range), WRITEPROTECT_MODE_WP]).is_ok()
        });
        claimed
    }

    /// Those of the watched pages that certainly have not changed.
    pub fn unchanged(&self, pages: &[Range<u64>]) -> Vec<Range<u64>> {
        let mut found = Vec::new();
        if let (false, Ok(table)) = (has_pinned_pages(), File::open("/proc/thread-self/pagemap")) {
            for range in self.claim(pages) {
                // What a failed scan did not reach counts as written.
                let _ = scan(&table, range, &mut found);
            }
        }
        found
    }

    /// The parts that lie in private mappings which no other `userfaultfd` has. Whole mappings are registered, because
    /// splitting one would make the program's `mremap` fail.
    fn claim(&self, pages: &[Range<u64>]) -> Vec<Range<u64>> {
        let mappings = if pages.is_empty() { Vec::new() } else { mappings::all().unwrap_or_default() };
        let register = |Mapping { range, is_shared }: &&Mapping| {
            !is_shared
                && pages.iter().any(|pages| meet(pages, range))
                && control(self.faults, UFFDIO_REGISTER, &mut [range.start, length(range), REGISTER_MODE_WP, 0]).is_ok()
        };
        let parts =
            mappings.iter().filter(register).flat_map(|own| pages.iter().map(|pages| common(pages, &own.range)));
        parts.filter(|part| !part.is_empty()).collect()
    }
}

/// A device writes to a pinned page behind the kernel's back.
fn has_pinned_pages() -> bool {
    let status = fs::read("/proc/thread-self/status").unwrap_or_default();
    !String::from_utf8_lossy(&status).lines().any(|line| line.split_whitespace().eq(["VmPin:", "0", "kB"]))
}

fn scan(table: &File, mut range: Range<u64>, found: &mut Vec<Range<u64>>) -> io::Result<()> {
    let mut results = [[0u64; 3]; 128];
    while !range.is_empty() {
        let mut scan = Scan {
            size: size_of::<Scan>() as u64,
            start: range.start,
            end: range.end,
            results: results.as_mut_ptr() as u64,
            room: results.len() as u64,
            inverted: PAGE_IS_WRITTEN | PAGE_IS_FILE,
            required: PAGE_IS_WRITTEN | PAGE_IS_FILE | PAGE_IS_WPALLOWED | PAGE_IS_PRESENT,
            returned: PAGE_IS_PRESENT,
            ..Scan::default()
        };
        let count = control(table.as_raw_fd(), PAGEMAP_SCAN, &mut scan)?;
        found.extend(results[..count].iter().map(|&[start, end, _]| start..end));
        range.start = scan.walk_end;
    }
    Ok(())
}

fn control<T>(descriptor: RawFd, request: c_ulong, argument: &mut T) -> io::Result<usize> {
    // SAFETY: each caller passes the structure that its request takes.
    usize::try_from(unsafe { libc::ioctl(descriptor, request, argument as *mut T) })
        .map_err(|_| io::Error::last_os_error())
}
