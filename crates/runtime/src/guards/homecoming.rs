//! Why data has had to come home, in words for the log.

use std::borrow::Cow;

use gridlift_abi::{Action, Region, Spot};

use crate::region::text;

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
            Self::Signal => (
                "signal",
                "a signal handler is about to run",
                "send the signal less often",
            ),
            Self::Failure => (
                "failure",
                "the device has lost its results, so the cores have computed them again",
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
