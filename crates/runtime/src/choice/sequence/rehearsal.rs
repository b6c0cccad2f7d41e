//! Lets a sequence with inexact maths move at the same call in every run, although outer loops hide some of its calls.
//!
//! The clock decides whether an outer loop runs in parallel, and the regions inside it only call the runtime if it does
//! not. So counts of calls differ from run to run. The inexact calls are still all seen, unless such a loop holds them
//! too. They alone decide when a rehearsal begins. During it the outer loops leave the cores to their regions, and the
//! sequence is counted afresh.

use crate::choice::Claim;

/// The first rehearsal begins once a GPU would nominally have saved the inexact calls this many seconds.
const FIRST_GAIN_SECONDS: f64 = 1.0;
/// The driver starts at this share of the gain that a rehearsal needs.
const DRIVER_SHARE: f64 = 0.5;
/// Guarded code is asked for at this share, so that it runs in time.
const GUARDS_SHARE: f64 = 0.75;
/// A rehearsal that has not led to a move ends after this many nominal seconds on the host.
const LONGEST_SECONDS: f64 = 8.0;
/// The next one needs this many times the gain so far.
const POSTPONEMENT: f64 = 8.0;

/// When the rehearsals of one sequence take place.
#[derive(Clone, Copy)]
pub struct Rehearsals {
    /// What a GPU would nominally have saved the inexact calls.
    gain: f64,
    needed_gain: f64,
    /// The nominal time on the host of the one that is under way.
    host_seconds: Option<f64>,
}

impl Rehearsals {
    pub const fn new() -> Self {
        Self {
            gain: 0.0,
            needed_gain: FIRST_GAIN_SECONDS,
            host_seconds: None,
        }
    }

    /// Counts an inexact call. The claim is to guarded code.
    pub fn add_gain(&mut self, seconds: f64) -> Claim {
        self.gain += seconds.max(0.0);
        match self.gain / self.needed_gain {
            GUARDS_SHARE.. => Claim::Earned,
            DRIVER_SHARE.. => Claim::Near,
            _ => Claim::None,
        }
    }

    /// Begins one if it is due, and then returns the gain so far.
    pub fn begin(&mut self) -> Option<f64> {
        let is_due = !self.is_under_way() && self.gain >= self.needed_gain;
        is_due.then(|| {
            self.host_seconds = Some(0.0);
            self.gain
        })
    }

    /// It lasts for as long as the sequence then stays on the GPU.
    pub fn is_under_way(&self) -> bool {
        self.host_seconds.is_some()
    }

    /// Counts a call that has stayed on the host.
    pub fn add_host_time(&mut self, seconds: f64) {
        self.host_seconds = self.host_seconds.map(|so_far| so_far + seconds);
        if self.host_seconds > Some(LONGEST_SECONDS) {
            self.end();
        }
    }

    pub fn end(&mut self) {
        if self.host_seconds.take().is_some() {
            self.needed_gain = POSTPONEMENT * self.gain;
        }
    }
}
