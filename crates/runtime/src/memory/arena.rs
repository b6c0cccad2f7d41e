//! Static memory for the runtime's first small blocks, which is handed out once.
//!
//! A block from `malloc` would move every array that the program allocates later. How arrays lie to each other can change
//! the speed of a loop by a quarter, so a program whose loops are never taken must keep the heap of its plain build.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Its pages cost nothing until they are used.
const BYTES: usize = 512 << 10;

static mut ARENA: [MaybeUninit<u8>; BYTES] = [MaybeUninit::uninit(); BYTES];
static USED_BYTES: AtomicUsize = AtomicUsize::new(0);

fn start() -> *mut u8 {
    (&raw mut ARENA).cast()
}

/// `None` if too little is left. It takes no lock, so neither a jump nor a fork can leave it broken.
pub fn take(bytes: usize, alignment: usize) -> Option<NonNull<u8>> {
    let aligned = |offset: usize| offset + start().wrapping_add(offset).align_offset(alignment);
    let after_block = |used: usize| Some(aligned(used) + bytes).filter(|&end| end <= BYTES);
    let used = USED_BYTES
        .fetch_update(Relaxed, Relaxed, after_block)
        .ok()?;
    NonNull::new(start().wrapping_add(aligned(used)))
}

/// Hands out no more, once loops are taken. The C library allocates for each new thread, so the heap then moves anyway.
pub fn close() {
    USED_BYTES.store(BYTES, Relaxed);
}

pub fn holds(block: NonNull<u8>) -> bool {
    block.addr().get().wrapping_sub(start().addr()) < BYTES
}
