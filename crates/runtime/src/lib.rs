//! Linked into the user's program: chooses a place for each call of a region, and runs it there.
//!
//! The program did not ask for a runtime, so this one leaves no trace: it keeps `errno` and the floating-point mode,
//! takes no signals, and does nothing at all until a call is big enough to gain.

mod choice;
mod dispatch;
mod gpu;
mod host;
mod log;
mod memory;
mod original;
mod outcome;
mod process;
mod region;
mod run;
mod settings;
mod verify;

use gridlift_abi::{Entry, Estimate, Region};

const _: Entry = gridlift_run_v1;

/// The [`Entry`] that lifted objects call.
///
/// # Safety
/// `region` and `frame` must be as the compiler made them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlift_run_v1(region: &'static Region, frame: *mut u8, estimate: &Estimate) -> bool {
    // SAFETY: the caller's promise.
    let call = unsafe { region::Call::new(region, frame, estimate) };
    dispatch::run(&call)
}
