//! What the statuses of CUDA and HIP mean. The two number them alike.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::outcome::{Reason, Result};
use crate::warning;

/// What every function returns.
pub type Status = c_int;

pub const SUCCESS: Status = 0;
pub const INVALID_VALUE: Status = 1;
pub const NOT_INITIALIZED: Status = 3;
pub const INVALID_CONTEXT: Status = 201;
pub const CONTEXT_IS_DESTROYED: Status = 709;

/// Whether the driver has reported a fault, after which it fails every call of the process.
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);

/// Turns the status of a call into a result.
pub fn check(function: &str, status: Status) -> Result<()> {
    if status == SUCCESS {
        return Ok(());
    }
    let failure = format!("{function} failed with status {status}");
    if let Some(fault) = fault(status) {
        let warning = format!(
            "the GPU has stopped on {fault}; running on the host. The program's own GPU calls fail too"
        );
        warning::warn_once(&HAS_FAULTED, &warning);
        return Err(Reason::Error.because(format!("{failure}: the GPU has stopped on {fault}")));
    }
    let (reason, meaning) = match status {
        2 => (Reason::Memory, "out of memory"),
        35 => (Reason::Unavailable, "the driver is too old"),
        46 => (Reason::Unavailable, "the device is busy or reserved"),
        100 => (Reason::Unavailable, "there is no device"),
        209 => (Reason::Unavailable, "the code is for another chip"),
        218 => (Reason::Error, "the driver cannot compile the PTX"),
        221 | 223 => (
            Reason::Unavailable,
            "the driver's compiler is missing or turned off",
        ),
        222 => (Reason::Unavailable, "the driver is too old for the PTX"),
        _ => return Err(Reason::Error.because(failure)),
    };
    Err(reason.because(format!("{failure}: {meaning}")))
}

/// Fails once the driver is of no more use, so that no later region pays for finding that out.
pub fn require_no_fault() -> Result<()> {
    if HAS_FAULTED.load(Ordering::Relaxed) {
        return Err(Reason::Error.because("the GPU has stopped on an earlier fault"));
    }
    Ok(())
}

/// The statuses that `cuda.h` says leave the process unable to use the driver.
fn fault(status: Status) -> Option<&'static str> {
    Some(match status {
        214 => "an error in its memory",
        700 | 717 => "an illegal address",
        702 => "a kernel that ran for too long",
        716 => "a misaligned address",
        710 | 714 | 715 | 718 | 719 => "a fault in a kernel",
        _ => return None,
    })
}
