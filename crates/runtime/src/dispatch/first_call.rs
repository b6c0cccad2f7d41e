//! Turns the first short calls of a process away before anything has been set up.
//!
//! Even to read the settings and to time a call takes a dozen page faults, which a program of a millisecond would notice.

use std::cell::Cell;

use gridlift_abi::Region;

use crate::choice::{LEAST_WORK, WarmUp};
use crate::host::FloatMode;
use crate::region::Call;
use crate::{host, settings};

/// Further calls are turned away too, while all together have less work than this. That is nominally 2 ms.
const SLIGHT_WORK: f64 = WarmUp::AMPLE_WORK / 4.0;
/// The loops inside a call repeat its work, so they may bring the total to this.
const MOST_WORK: f64 = 2.0 * WarmUp::AMPLE_WORK;

/// How far a thread has got.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    BeforeAnyCall,
    /// It has only made calls that are too small to count.
    BeforeFirstCall,
    /// It has made some that count, with this much work in all.
    InFirstCalls {
        work: f64,
    },
    Over,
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
        let is_inner = call.has(Region::IS_FALLBACK | Region::IS_PREFERRED);
        let most_work = if is_inner { MOST_WORK } else { SLIGHT_WORK };
        match self {
            // A program may start a thread for each of its calls.
            Self::BeforeFirstCall if is_short && host::is_main_thread() => {
                Self::InFirstCalls { work }
            }
            Self::InFirstCalls { work: before } if is_short && before + work < most_work => {
                Self::InFirstCalls {
                    work: before + work,
                }
            }
            _ => Self::Over,
        }
    }
}
