//! A fault in Gridlift costs one loop its speed, and never the build.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use gridlift_ir::{Cause, Decline, Effort, EffortSpent};

/// The largest regions of real applications take two million steps in a stage. This many take a few seconds.
const MOST_STEPS: u64 = 50_000_000;

thread_local! {
    static LATEST_FAULT: RefCell<String> = RefCell::default();
}

/// Turns a panic into a reason.
pub fn contained<T>(work: impl FnOnce() -> Result<T, Decline>) -> Result<T, Decline> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        panic::set_hook(Box::new(|fault| {
            LATEST_FAULT.set(fault.to_string().replace('\n', " "))
        }))
    });
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        Err(if payload.is::<EffortSpent>() {
            Cause::Budget.because("its expressions are too intricate to analyse; split it")
        } else {
            Cause::Internal.because(format!("Gridlift {}", LATEST_FAULT.take()))
        })
    })
}

/// The same for one stage of one region, which also gets a reason if it takes far more steps than any should.
pub fn bounded<T>(stage: impl FnOnce() -> Result<T, Decline>) -> Result<T, Decline> {
    let _effort = Effort::of(MOST_STEPS);
    contained(stage)
}

#[cfg(test)]
mod tests {
    use gridlift_ir::{Type, Value};

    use super::*;

    fn leaves(value: Value) -> u64 {
        let operation = value.operation();
        operation.map_or(1, |(_, operands)| {
            operands.iter().copied().map(leaves).sum()
        })
    }

    #[test]
    fn a_walk_of_every_path_is_cut_short() {
        let chain = |links: usize| {
            (0..links).fold(Value::variable(Type::I64), |value, _| {
                Value::variable(Type::BOOL).select(value * Value::variable(Type::I64), value)
            })
        };
        let decline = bounded(|| Ok(leaves(chain(60)))).unwrap_err();
        assert_eq!(decline.cause, Cause::Budget);
        assert_eq!(bounded(|| Ok(leaves(chain(1)))).unwrap(), 4);
    }
}
