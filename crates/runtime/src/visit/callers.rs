//! Lets a process end with the last of the program's own threads, as it does when `main` calls `pthread_exit`.
//!
//! The runtime only knows the threads that have called it. When the last of those ends, it sends the workers home, and
//! a later caller starts new ones. A driver's threads cannot be ended, so with an open GPU one more thread keeps watch.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, ptr, thread};

use super::stack;
use crate::gpu::early;
use crate::guest::{PerProcess, signals};
use crate::host;
use crate::memory::allocator;

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// The live threads that have called the runtime.
#[derive(Default)]
struct Callers {
    count: AtomicUsize,
    is_watched: AtomicBool,
}

static CALLERS: PerProcess<Callers> = PerProcess::new();

thread_local! {
    /// The count that has this thread. In a forked child, that is still the parent's.
    static COUNTED_BY: Cell<*const Callers> = const { Cell::new(ptr::null()) };
}

/// Counts the calling thread until it ends. Returns `false` if the C library has no room to note that.
pub fn register() -> bool {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let callers = CALLERS.get();
    if ptr::eq(COUNTED_BY.get(), callers) {
        return true;
    }
    // A caller may have the signal mask of one of the runtime's own threads, so it must count by then.
    callers.count.fetch_add(1, Ordering::AcqRel);
    let _hold = signals::hold();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: it writes to a local, and a lifted library is never unloaded.
        (unsafe { libc::pthread_key_create(&mut key, Some(leave)) } == 0).then_some(key)
    });
    // SAFETY: the key exists, and the value only has to be other than null.
    let is_noted =
        key.is_some_and(|key| unsafe { libc::pthread_setspecific(key, ptr::dangling()) } == 0);
    if is_noted {
        COUNTED_BY.set(callers);
        allocator::keep_spares();
    } else {
        callers.count.fetch_sub(1, Ordering::AcqRel);
    }
    is_noted
}

extern "C" fn leave(_: *mut c_void) {
    let callers = CALLERS.get();
    if ptr::eq(COUNTED_BY.replace(ptr::null()), callers) {
        if early::may_have_a_driver() && !callers.is_watched.swap(true, Ordering::AcqRel) {
            host::spawn(|| exit_after_the_programs_threads(callers));
        }
        if callers.count.fetch_sub(1, Ordering::AcqRel) == 1 {
            signals::without_cancellation(host::dismiss_workers);
        }
    }
    stack::release();
    allocator::free_spares();
}

fn exit_after_the_programs_threads(callers: &Callers) {
    let has_no_callers = || callers.count.load(Ordering::Acquire) == 0;
    let look = || {
        has_no_callers()
            .then(threads_if_all_are_ours)
            .flatten()
            .filter(|_| has_no_callers())
    };
    let mut pause = FIRST_PAUSE;
    // A list of the threads may miss one that starts while another ends, so it takes two lists that agree.
    while look().is_none_or(|first| look() != Some(first)) {
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    // SAFETY: this is what the C library does when the last thread ends.
    unsafe { libc::exit(0) }
}

/// The IDs of the threads, unless one of the program's is alive.
fn threads_if_all_are_ours() -> Option<Vec<libc::pid_t>> {
    let is_ours_or_ended = |thread: &libc::pid_t| {
        let status = fs::read(format!("/proc/self/task/{thread}/status")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let field = |name| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .map(str::trim)
        };
        let blocked = field("SigBlk:").and_then(|mask| u64::from_str_radix(mask, 16).ok());
        field("State:").is_some_and(|state| state.starts_with('Z'))
            || blocked.is_some_and(signals::is_mask_of_ours)
    };
    Some(host::thread_ids())
        .filter(|threads| !threads.is_empty() && threads.iter().all(is_ours_or_ended))
}
