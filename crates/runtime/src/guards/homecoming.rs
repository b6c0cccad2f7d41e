//! Why data has had to come home, and the record of that in the log.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use gridlift_abi::{Action, Region, Spot};
use serde_json::json;

use crate::log::Entry;
use crate::region::text;
use crate::settings;

/// Why results leave the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Guarded code does this.
    Action(Action),
    /// A region runs on the host, or cannot share a transaction.
    Region,
    /// A region has left the heap changed, which a replay could not repeat.
    Allocation,
    /// The journal has reached its bound.
    Journal,
    /// The program waits for a request of MPI's that is older than the transaction.
    Request,
    /// A signal waits for its handler.
    Signal,
    /// The host has made so many small accesses that bringing everything home is cheaper.
    TooManyChecks,
    /// The device has failed, so the cores have run the journal.
    Failure,
}

/// A line of the program's, and what it does to the transaction.
#[derive(Clone, Copy)]
pub struct Occasion {
    /// What it does.
    pub cause: Cause,
    origin: Origin,
}

#[derive(Clone, Copy)]
enum Origin {
    Spot(&'static Spot),
    Region(&'static Region),
}

/// Where an [`Occasion`] is.
pub struct Source {
    pub function: Cow<'static, str>,
    pub file: Cow<'static, str>,
    pub line: u32,
    /// The symbol that it calls, or an empty string.
    pub callee: Cow<'static, str>,
}

impl Occasion {
    /// One in guarded code.
    pub fn at(spot: &'static Spot) -> Self {
        Self {
            cause: Cause::Action(spot.action),
            origin: Origin::Spot(spot),
        }
    }

    /// One at the start of a region.
    pub fn before(region: &'static Region, cause: Cause) -> Self {
        Self {
            cause,
            origin: Origin::Region(region),
        }
    }

    /// The same line, with another cause.
    pub fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    /// Its place in the source.
    pub fn source(self) -> Source {
        let (function, file, line, callee) = match self.origin {
            Origin::Spot(spot) => (spot.function, spot.file, spot.line, spot.callee),
            Origin::Region(region) => (region.function, region.file, region.line, std::ptr::null()),
        };
        // SAFETY: the strings of spots and regions are static.
        unsafe {
            Source {
                function: text(function),
                file: text(file),
                line,
                callee: text(callee),
            }
        }
    }
}

/// A cause in words.
pub struct Wording {
    /// Its name in the log.
    pub name: &'static str,
    pub detail: &'static str,
    /// The way out.
    pub advice: &'static str,
}

impl Cause {
    /// A call that the runtime cannot follow.
    pub const CALL: Self = Self::Action(Action::Call);

    /// What the log says of it.
    pub fn wording(self) -> Wording {
        let (name, detail, advice) = match self {
            Self::Action(Action::Access) => (
                "access",
                "the host needs these bytes",
                "if they are many, do this less often, or see why this line is not in a lifted loop",
            ),
            Self::Action(Action::Loop) | Self::TooManyChecks => (
                "loop",
                "the host runs a long loop whose addresses are not known beforehand",
                "see why the loop is not lifted, or move it out of the time loop",
            ),
            Self::Action(Action::Call) => (
                "call",
                "it calls a function that may touch any memory",
                "if the function is the program's own, build every file with --gridlift-whole-program; \
                 otherwise call it less often",
            ),
            Self::Action(Action::Synchronisation) => (
                "synchronisation",
                "another thread may look at memory after an atomic or volatile access",
                "make that access less often",
            ),
            Self::Action(Action::Return) => (
                "return",
                "it returns to code that is not guarded",
                "if the caller repeats this call, build every file with --gridlift-whole-program",
            ),
            Self::Region => (
                "region",
                "this loop runs on the host, or needs a transaction of its own",
                "see the loop's own record for what keeps it from the GPU",
            ),
            Self::Allocation => (
                "allocation",
                "this loop allocates a block that outlives it, or frees an older one; its own record has the bytes",
                "allocate and free outside the loop, or build with --gridlift-whole-program",
            ),
            Self::Journal => (
                "journal",
                "the record of what to run again after a failure has reached its bound",
                "if this comes often, let the host write or free less between the loops",
            ),
            Self::Request => (
                "request",
                "it waits for a message that began before the data went to the GPU",
                "if this comes at every step, mend what brings all data home before or during the message",
            ),
            Self::Signal => (
                "signal",
                "a signal handler is about to run",
                "send the signal less often",
            ),
            Self::Failure => (
                "failure",
                "the device has failed or given this loop up part-way, so the cores have computed its results again",
                "see the reason in the next record of a loop, and run gridlift doctor",
            ),
        };
        Wording {
            name,
            detail,
            advice,
        }
    }
}

/// What has crossed the bus because of a line of host code.
pub struct Homecoming {
    /// From host to device.
    pub bytes_in: u64,
    /// From device to host.
    pub bytes_out: u64,
    /// The copies that the device has had to give up.
    pub bytes_dropped: u64,
    /// With the wait for the kernels before it.
    pub elapsed: Duration,
}

/// Appends a record of it, if there is a log. That has all the fields of a call's, for older readers.
pub fn record(occasion: Occasion, moved: Homecoming) {
    let Some(path) = settings::current().log.as_deref() else {
        return;
    };
    let now = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let source = occasion.source();
    let wording = occasion.cause.wording();
    let mut record = json!({
        "function": source.function,
        "file": source.file,
        "line": source.line,
        "device": "host",
        "pid": std::process::id(),
        "start": now.saturating_sub(moved.elapsed).as_secs_f64(),
        "work": 0.0,
        "seconds": moved.elapsed.as_secs_f64(),
        "device_seconds": 0.0,
        "serial_seconds": 0.0,
        "launches": 0,
        "threads": 1,
        "bytes_in": moved.bytes_in,
        "bytes_out": moved.bytes_out,
        "bytes_dropped": moved.bytes_dropped,
        "cause": wording.name,
        "detail": wording.detail,
        "advice": wording.advice,
    });
    if !source.callee.is_empty() {
        record["callee"] = source.callee.into();
    }
    Entry::with_fields(path, record).append();
}
