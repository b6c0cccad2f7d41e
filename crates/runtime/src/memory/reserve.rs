//! The allocator of the runtime's own small records.
//!
//! Rust ends a program whose allocation fails, which the plain build would not have done. So where `malloc` refuses, a
//! static reserve serves, and lets the run reach its end. Arrays are [`Block`](super::Block)s, which may be refused.

use std::alloc::{GlobalAlloc, Layout, System};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, PoisonError};

use linked_list_allocator::Heap;

/// Its pages cost nothing until they are used.
const RESERVE_BYTES: usize = 4 << 20;

static mut RESERVE: [MaybeUninit<u8>; RESERVE_BYTES] = [MaybeUninit::uninit(); RESERVE_BYTES];

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve(Mutex::new(Heap::empty()));

struct WithReserve(Mutex<Heap>);

impl WithReserve {
    fn reserve(&self) -> MutexGuard<'_, Heap> {
        let mut heap = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if heap.size() == 0 {
            // SAFETY: nothing else uses these bytes, and the lock lets this happen once.
            unsafe { heap.init((&raw mut RESERVE).cast(), RESERVE_BYTES) };
        }
        heap
    }
}

// SAFETY: every block comes from one of two allocators, and its address tells which takes it back.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let block = NonNull::new(unsafe { System.alloc(layout) });
        block.or_else(|| self.reserve().allocate_first_fit(layout).ok()).map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            if block.addr().wrapping_sub((&raw const RESERVE).addr()) < RESERVE_BYTES {
                self.reserve().deallocate(NonNull::new_unchecked(block), layout);
            } else {
                System.dealloc(block, layout);
            }
        }
    }
}
