//! A loop pauses at a full list or a rare branch: the original loop runs a few iterations, and calls again.

use gridlift_abi::{OuterLoop, Region};

use crate::region::Call;

/// A list that starts empty fills up a dozen times, and each wastes a chunk. A call needs this much work to make up for that.
const LEAST_WORK: f64 = 3e7;
/// A run with this much work has repaid its judgement and the start of the threads.
pub const REPAYING_WORK: u64 = 400_000;
/// A list fills up ever more rarely, but a rare branch may keep coming, and in a body that is costly to judge.
pub const REPAYING_WORK_OF_STOP: u64 = 10 * REPAYING_WORK;

/// Where a run has had to stop.
#[derive(Clone, Copy)]
pub struct Halt {
    /// The iterations that it has done, and whether their work has repaid its start.
    pub done: u64,
    pub has_repaid: bool,
    /// The cause lies within this many further iterations.
    pub ahead: u64,
}

impl Halt {
    /// For a run that has not begun.
    pub fn at_start(ahead: u64) -> Self {
        Self {
            done: 0,
            has_repaid: false,
            ahead,
        }
    }

    /// Pauses lengthen while the runs between them gain nothing, so a list that grows by small steps costs only a few.
    /// They must lengthen more slowly than a list that doubles, or each would end just where that is full again.
    fn pause_after(self, last_pause: u64) -> u64 {
        let has_gained = self.has_repaid && self.done >= 2 * self.ahead;
        if has_gained {
            self.ahead
        } else {
            self.ahead.max(last_pause + last_pause.div_ceil(2))
        }
    }
}

/// The iterations of the pause that this call follows, or 0. It only holds until the call has run.
pub fn last(call: &Call) -> u64 {
    if !call.has(Region::MAY_PAUSE) {
        return 0;
    }
    // SAFETY: such a loop sets the first word of its frame before each call.
    unsafe { call.frame().cast::<u64>().read() }
}

/// Asks the original loop to call again, if the rest is worth it. Returns whether it has.
pub fn begin(call: &Call, halt: Halt, last_pause: u64, is_forced: bool) -> bool {
    let is_worthwhile = is_forced || last_pause > 0 || call.estimate.parallel_work >= LEAST_WORK;
    let pauses = call.has(Region::MAY_PAUSE) && is_worthwhile;
    if pauses {
        let answer = OuterLoop::PAUSE | halt.pause_after(last_pause);
        // SAFETY: the frame's first word is for this.
        unsafe { call.frame().cast::<u64>().write(answer) };
    }
    pauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_lengthen_until_a_run_gains() {
        assert_eq!(Halt::at_start(100).pause_after(0), 100);
        assert_eq!(Halt::at_start(100).pause_after(400), 600);
        let long_run = Halt {
            done: 5000,
            has_repaid: true,
            ahead: 100,
        };
        assert_eq!(long_run.pause_after(800), 100);
    }
}
