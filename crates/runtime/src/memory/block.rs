//! Large host allocations, whose failure must not end the program.

use std::alloc::Layout;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;
use std::slice;

use super::allocator;
use super::huge_pages::{self, HUGE_PAGE};
use crate::outcome::{Reason, Result};

const ALIGNMENT: usize = 256;

/// Bytes with no particular initial value, aligned to 256.
pub struct Block {
    start: NonNull<u8>,
    layout: Layout,
    length: usize,
}

// SAFETY: a block owns its bytes, like a `Box<[u8]>`.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// Allocates, or refuses for lack of memory.
    pub fn new(bytes: u64) -> Result<Self> {
        let refusal = || Reason::Memory.because(format!("the host cannot spare {bytes} bytes"));
        let length = bytes as usize;
        let huge = bytes >= huge_pages::LEAST_BYTES;
        let layout = Layout::from_size_align(
            length.max(1),
            if huge { HUGE_PAGE as usize } else { ALIGNMENT },
        );
        let layout = layout.map_err(|_| refusal())?;
        let start = allocator::try_allocate(layout).ok_or_else(refusal)?;
        if huge {
            // Faulting in small pages would cost more than the copy that the block is for.
            let first = start.as_ptr() as u64;
            huge_pages::request(&(first..first + bytes / HUGE_PAGE * HUGE_PAGE));
        }
        Ok(Self {
            start,
            layout,
            length,
        })
    }

    /// Its addresses.
    pub fn range(&self) -> Range<u64> {
        let start = self.start.as_ptr() as u64;
        start..start + self.length as u64
    }
}

impl Deref for Block {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are this block's, and its users fill them before they look at them.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.length) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe { allocator::release(self.start, self.layout) };
    }
}
