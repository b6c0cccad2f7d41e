//! A thread's way from the program into the runtime: it is counted, gets enough stack, and is cleaned up after.

mod callers;
mod stack;

use gridlift_abi::Region;

use crate::guest::{Errno, escape, signals};
use crate::{memory, outer, record};

/// Runs `work` for a guard, with enough stack if that can be had. The program's handlers must be postponed.
pub fn for_guard<T>(work: impl FnOnce() -> T) -> T {
    if signals::is_visiting() {
        return work();
    }
    signals::begin_visit();
    let result = stack::with_room().unwrap_or(stack::Stack::Here).run(work);
    signals::end_visit();
    result
}

/// Runs `work` for a call of a region and returns its result, or else returns `false` if the thread is in no state to.
///
/// It gets enough stack, and the program may leave it by a jump or a cancellation. Only a thread's first visit makes a
/// system call.
pub fn for_region(region: &Region, work: impl FnOnce() -> bool) -> bool {
    // This is a signal handler, and the runtime is in the middle of something.
    if signals::is_visiting() {
        return false;
    }
    let clean_up = || {
        memory::allocator::recover_from_escape();
        outer::recover_from_escape();
        record::renew(region);
    };
    escape::watch(&clean_up, || {
        let errno = Errno::save();
        let place = callers::register().then(stack::with_room).flatten();
        drop(errno);
        place.is_some_and(|place| place.run(work))
    })
}
