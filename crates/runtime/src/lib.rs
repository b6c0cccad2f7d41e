//! Linked into the user's program: chooses a place for each call of a region, and runs it there.
//!
//! The program did not ask for a runtime, so this one leaves no trace: it keeps `errno` and the floating-point mode,
//! takes no signals, and does nothing at all until a call is big enough to gain.

mod board;
mod bypass;
mod choice;
mod dispatch;
mod gpu;
mod guard_table;
mod guards;
mod guest;
mod host;
mod log;
mod memory;
mod original;
mod outcome;
mod outer;
mod processor;
mod record;
mod region;
mod run;
mod settings;
mod verify;
mod visit;
mod warning;

use std::arch::global_asm;

use gridlift_abi::{Entry, Estimate, Region};

const _: Entry = gridlift_run_v1;

// Each lifted library carries a runtime. The loader gives a unique symbol one value in the whole process, even among
// libraries that are loaded apart, as Python's are. So all use the first one's pool and device.
global_asm!(
    ".pushsection .data.rel.ro.gridlift_first_v1, \"aw\"",
    ".balign 8",
    ".globl gridlift_first_v1",
    ".type gridlift_first_v1, %gnu_unique_object",
    ".size gridlift_first_v1, 8",
    "gridlift_first_v1: .quad {}",
    ".popsection",
    sym run,
);

unsafe extern "C" {
    safe static gridlift_first_v1: Entry;
}

/// The [`Entry`] that lifted objects call.
///
/// # Safety
/// `region` and `frame` must be as the compiler made them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlift_run_v1(
    region: &'static Region,
    frame: *mut u8,
    estimate: &Estimate,
) -> bool {
    // SAFETY: the caller's promise.
    unsafe { gridlift_first_v1(region, frame, estimate) }
}

unsafe extern "C" fn run(region: &'static Region, frame: *mut u8, estimate: &Estimate) -> bool {
    // SAFETY: the caller's promise.
    let call = unsafe { region::Call::new(region, frame, estimate) };
    let stays_as_written = match call.recorded() {
        Some(record) => record.bypass.takes(estimate),
        None => dispatch::first_call::turns_away(&call),
    };
    !stays_as_written && dispatch::run(&call)
}
