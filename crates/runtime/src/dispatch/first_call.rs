//! Turns the first short calls of a process away before anything has been set up.
//!
//! Even to read the settings and to time a call takes a dozen page faults, which a program of a millisecond would notice.

use std::cell::Cell;
use std::time::{Duration, Instant};

use gridlift_abi::Region;

use crate::choice::{BIG_WORK, LEAST_WORK, WarmUp};
use crate::host::FloatMode;
use crate::region::{self, Call};
use crate::{host, settings};

/// Further calls are turned away too, while all together have less work than this. That is nominally 2 ms.
const SLIGHT_WORK: f64 = WarmUp::AMPLE_WORK / 4.0;
/// The loops inside a call repeat its work, so they may bring the total to this.
const MOST_WORK: f64 = 2.0 * WarmUp::AMPLE_WORK;
/// Loops in vectors may be ten times as fast as that. So small calls are turned away beyond it, until this long after the first.
const SLIGHT_TIME: Duration = Duration::from_millis(3);
/// The clock is read each time that they have done this much more work.
const WORK_PER_LOOK: f64 = BIG_WORK / 2.0;
/// Calls that follow each other this closely are too short to gain anywhere.
const BRIEF_PERIOD: Duration = Duration::from_nanos(600);

/// How far a thread has got.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    BeforeAnyCall,
    /// It has only made calls that are too small to count.
    BeforeFirstCall,
    InFirstCalls(FirstCalls),
    Over,
}

/// The calls so far that were large enough to count.
#[derive(Clone, Copy, PartialEq)]
struct FirstCalls {
    count: u32,
    work: f64,
    /// When the second one came, or the first if that was long. A program that makes one short call need not read the
    /// clock.
    start: Option<Instant>,
}

thread_local! {
    static STAGE: Cell<Stage> = const { Cell::new(Stage::BeforeAnyCall) };
}

/// Whether the call runs as written. It touches neither `errno` nor the floating-point flags.
#[inline]
pub fn turns_away(call: &Call) -> bool {
    let stage = match STAGE.get() {
        Stage::BeforeAnyCall if settings::are_all_default() => Stage::BeforeFirstCall,
        Stage::BeforeAnyCall | Stage::Over => Stage::Over,
        stage => stage,
    };
    if stage == Stage::Over {
        STAGE.set(stage);
        return false;
    }
    let mode = FloatMode::current();
    FloatMode::DEFAULT.install();
    let next = stage.after(call);
    if let (Stage::InFirstCalls(earlier), Stage::Over) = (stage, next) {
        earlier.count_towards_warm_up();
    }
    mode.install();
    STAGE.set(next);
    next != Stage::Over
}

impl Stage {
    fn after(self, call: &Call) -> Self {
        let work = call.estimate.parallel_work;
        if work < LEAST_WORK {
            call.skip_below(LEAST_WORK);
            return self;
        }
        let is_short = call.has(Region::IS_COUNTED)
            && !call.has(Region::BITS_DEPEND_ON_PLACE | Region::PACKS_OPERANDS)
            && work < WarmUp::AMPLE_WORK;
        match self {
            // A program may start a thread for each of its calls.
            Self::BeforeFirstCall if is_short && host::is_main_thread() => {
                Self::InFirstCalls(FirstCalls {
                    count: 1,
                    work,
                    start: (work >= SLIGHT_WORK).then(Instant::now),
                })
            }
            Self::InFirstCalls(earlier) if is_short => {
                earlier.with(call).map_or(Self::Over, Self::InFirstCalls)
            }
            _ => Self::Over,
        }
    }
}

impl FirstCalls {
    fn looks(self) -> u64 {
        (self.work / WORK_PER_LOOK) as u64
    }

    fn count_towards_warm_up(self) {
        if let Some(start) = self.start {
            WarmUp::current().count_untimed(self.work, start.elapsed().as_secs_f64());
        }
    }

    /// These and one more, unless together they are worth the runtime's start.
    fn with(self, call: &Call) -> Option<Self> {
        let start = self.start.unwrap_or_else(Instant::now);
        let all = Self {
            count: self.count + 1,
            work: self.work + call.estimate.parallel_work,
            start: Some(start),
        };
        let is_inner = call.has(Region::IS_FALLBACK | Region::IS_PREFERRED);
        let is_slight = all.work < if is_inner { MOST_WORK } else { SLIGHT_WORK };
        // Big calls count towards a move to a GPU, which must come at the same call in every run.
        if call.estimate.parallel_work >= BIG_WORK {
            region::set_brief(call.region, false);
            return is_slight.then_some(all);
        }
        if all.looks() == self.looks() {
            return Some(all);
        }
        let elapsed = start.elapsed();
        if elapsed < BRIEF_PERIOD * all.count {
            region::set_brief(call.region, true);
        }
        (is_slight || elapsed < SLIGHT_TIME).then_some(all)
    }
}
