//! Keeps a GPU's transaction open from one region to the next, while guarded host code runs between them.
//!
//! The transaction belongs to one thread. It is closed before that thread runs anything that is not guarded, so no
//! other code ever sees stale memory.

mod apart;
mod cxx_streams;
mod heap;
mod homecoming;
mod journal;
mod messages;
pub mod mpi_table;
mod open;
mod requests;
mod stress;
pub mod table;
mod twins;

use std::cell::Cell;
use std::ptr::{self, NonNull};

pub use self::homecoming::{Cause, Occasion};
pub use self::open::Open;
pub use self::table::{are_linked, want_for_this_thread};
use crate::guest::Errno;
use crate::host::FloatMode;
use crate::{log, visit};

thread_local! {
    /// Null while the transaction is closed, and while the runtime works on it.
    static OPEN: Cell<*mut Open> = const { Cell::new(ptr::null_mut()) };
    static TRAFFIC: Cell<Traffic> = const { Cell::new(Traffic { interruptions: 0, bytes: 0 }) };
}

/// What this thread's guarded code has cost so far, or would have cost with a transaction open.
#[derive(Clone, Copy)]
pub struct Traffic {
    /// How often all data has had to be on the host.
    pub interruptions: u64,
    /// What the host has brought home between those, in whole mebibytes. Less may depend on where arrays lie.
    pub bytes: u64,
}

/// The totals so far.
pub fn traffic() -> Traffic {
    TRAFFIC.get()
}

/// Counts a point at which all data is on the host.
pub fn note_interruption() {
    TRAFFIC.set(Traffic {
        interruptions: traffic().interruptions + 1,
        ..traffic()
    });
}

fn note_download(bytes: u64) {
    const GRAIN: u64 = 1 << 20;
    TRAFFIC.set(Traffic {
        bytes: traffic().bytes + bytes / GRAIN * GRAIN,
        ..traffic()
    });
}

/// Whether this thread has an open transaction.
pub fn is_open() -> bool {
    !OPEN.get().is_null()
}

/// What this thread's open transaction has on the device.
pub fn device_bytes() -> Option<u64> {
    ask(|open| open.device_bytes)
}

/// Takes this thread's transaction, to close it or to [`keep`] it again.
pub fn take() -> Option<Box<Open>> {
    // SAFETY: the pointer comes from `keep`, and is taken only once.
    let open = unsafe { Box::from_raw(NonNull::new(OPEN.replace(ptr::null_mut()))?.as_ptr()) };
    stress::unprotect(&open.directory);
    Some(open)
}

/// Leaves a transaction open for the guarded code that runs next.
pub fn keep(open: Box<Open>) {
    stress::protect(&open.directory);
    OPEN.set(Box::into_raw(open));
}

/// Closes this thread's transaction, if it has one.
pub fn close(occasion: Occasion) {
    attend::<()>(occasion, |_| Err(open::Stop::Close(occasion.cause)));
}

/// Writes the record of a run to the log. While a transaction is open, the latest one waits for what that still brings home.
pub fn log_run(entry: log::Entry) {
    if is_open() {
        ask(|open| open.latest_record = log::Latest::new(entry));
    } else {
        entry.append();
    }
}

/// Asks the transaction something that needs neither the device nor the program's memory. `None` if it is closed.
fn ask<T>(question: impl FnOnce(&mut Open) -> T) -> Option<T> {
    // SAFETY: only this thread reaches it, and no handler runs while it is open.
    unsafe { OPEN.get().as_mut() }.map(question)
}

/// Works on the transaction. `None` if it is closed, or if it has been closed because the work has failed.
fn attend<T>(
    occasion: Occasion,
    work: impl FnOnce(&mut Open) -> Result<T, open::Stop>,
) -> Option<T> {
    let mut open = take()?;
    let errno = Errno::save();
    let mode = FloatMode::current();
    FloatMode::DEFAULT.install();
    let result = visit::for_guard(|| {
        work(&mut open)
            .map_err(|stop| open.end(occasion, stop))
            .ok()
    });
    mode.install();
    drop(errno);
    // Dropping it lets the program's handlers run, so that comes last.
    if result.is_some() {
        keep(open);
    }
    result
}
