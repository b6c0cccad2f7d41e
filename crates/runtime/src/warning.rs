//! Warnings on stderr.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::guest::signals;

/// Prints a warning. A closed stderr is no reason to stop the program.
pub fn warn(message: &str) {
    let _hold = signals::hold();
    let _ = io::stderr().write_all(format!("gridlift: warning: {message}\n").as_bytes());
}

/// Prints a warning unless `warned` says that it was given before.
pub fn warn_once(warned: &AtomicBool, message: &str) {
    if !warned.swap(true, Ordering::Relaxed) {
        warn(message);
    }
}
