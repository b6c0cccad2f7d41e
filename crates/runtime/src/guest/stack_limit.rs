//! How much stack the program's code can count on.

use std::sync::atomic::{AtomicU64, Ordering};

const LEAST_WORKER_BYTES: u64 = 8 << 20;
const MOST_BYTES: u64 = 256 << 20;

/// The longest stack of a thread that has called the runtime.
static LONGEST_BYTES: AtomicU64 = AtomicU64::new(0);

/// Loop bodies keep private arrays on a worker's stack, so it matches those of the program's threads, within reason.
pub fn worker_stack_bytes() -> u64 {
    let longest = LONGEST_BYTES.load(Ordering::Relaxed).min(MOST_BYTES);
    main_stack_bytes().max(longest).max(LEAST_WORKER_BYTES)
}

/// Allows for a thread with a stack of this length.
pub fn note_stack(bytes: u64) {
    LONGEST_BYTES.fetch_max(bytes, Ordering::Relaxed);
}

/// How far the main thread's stack may grow, within reason.
pub fn main_stack_bytes() -> u64 {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: it writes to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    limit.rlim_cur.min(MOST_BYTES)
}
