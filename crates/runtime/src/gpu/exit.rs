//! Takes the program's other threads out of the driver before `exit` tears that down.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::early::wait_while;
use super::shared;
use crate::guest::signals;
use crate::outcome::{Reason, Result};

static IS_EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// A signal handler may call `exit` between two launches, and must not wait for its own thread.
    pub(super) static IS_IN_TRANSACTION: Cell<bool> = const { Cell::new(false) };
}

/// Comes after the first run of each region. Handlers run in reverse order, and a driver adds its own as it needs them.
pub(super) fn watch() {
    let _hold = signals::hold();
    // SAFETY: a lifted library is never unloaded.
    unsafe { libc::atexit(leave_driver) };
}

/// Fails once the driver may be gone.
pub fn require_driver() -> Result<()> {
    if IS_EXITING.load(Ordering::Acquire) {
        return Err(Reason::Unavailable.because("the program is ending"));
    }
    Ok(())
}

extern "C" fn leave_driver() {
    if !IS_EXITING.swap(true, Ordering::AcqRel) && !IS_IN_TRANSACTION.get() {
        wait_while(|| shared().try_lock().is_none());
    }
}
