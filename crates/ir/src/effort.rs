//! A bound on the work of one stage, counted in looks at expressions.
//!
//! Expressions share their parts, so a walk that does not remember where it has been can take exponential time. This bound
//! holds for every walk at once, and it counts steps, so that the same input gives the same object on any machine.

use std::cell::Cell;
use std::panic;

thread_local! {
    static STEPS_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// What a stage unwinds with when it has used up its steps.
pub struct EffortSpent;

/// Bounds the steps of this thread until it is dropped.
#[must_use]
pub struct Effort {
    earlier_steps_left: u64,
}

impl Effort {
    /// After this many steps, the next one unwinds with [`EffortSpent`].
    pub fn of(steps: u64) -> Self {
        Self {
            earlier_steps_left: STEPS_LEFT.replace(steps),
        }
    }
}

impl Drop for Effort {
    fn drop(&mut self) {
        STEPS_LEFT.set(self.earlier_steps_left);
    }
}

#[inline]
pub(crate) fn take_step() {
    match STEPS_LEFT.get() {
        0 if !std::thread::panicking() => panic::resume_unwind(Box::new(EffortSpent)),
        left => STEPS_LEFT.set(left.saturating_sub(1)),
    }
}
