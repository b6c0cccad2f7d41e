//! Times the original loops, which run after the entry has returned, through the object's `after_original` hook.

use std::cell::RefCell;
use std::ptr;
use std::time::{Duration, Instant};

use gridlift_abi::{AfterOriginal, Region};

use crate::host::{Errno, FloatMode};
use crate::region::Call;
use crate::verify;

/// Takes the time of the loops, or `None` if they left by an exception or an exit.
type Report = Box<dyn FnOnce(Option<Duration>)>;

struct Running {
    region: &'static Region,
    start: Instant,
    report: Option<Report>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.report.take().into_iter().for_each(|report| report(None));
    }
}

thread_local! {
    /// A stack, because original loops may call a function that has a region of its own.
    static RUNNING: RefCell<Vec<Running>> = const { RefCell::new(Vec::new()) };
}

/// Asks the object to call back when its original loops end.
pub fn hook(call: &Call) {
    call.set_after_original(after_original as AfterOriginal);
}

/// Calls `report` once the caller has run the original loops, which it does next.
pub fn time(call: &Call, report: impl FnOnce(Option<Duration>) + 'static) {
    hook(call);
    // A region never runs inside itself, so an earlier entry is one whose loops did not end normally.
    drop(take(call.region));
    let running = Running { region: call.region, start: Instant::now(), report: Some(Box::new(report)) };
    let _ = RUNNING.try_with(|stack| stack.try_borrow_mut().map(|mut stack| stack.push(running)));
}

/// The region's entry and those above it. The stack is out of reach in a signal handler or a dying thread.
fn take(region: &Region) -> Vec<Running> {
    let split = |stack: &RefCell<Vec<Running>>| {
        let mut stack = stack.try_borrow_mut().ok()?;
        let index = stack.iter().position(|running| ptr::eq(running.region, region))?;
        Some(stack.split_off(index))
    };
    RUNNING.try_with(split).ok().flatten().unwrap_or_default()
}

extern "C" fn after_original(region: &'static Region) {
    verify::after_original(region);
    let mut ended = take(region);
    if let Some(running) = ended.first_mut() {
        let (elapsed, _errno, mode) = (running.start.elapsed(), Errno::save(), FloatMode::current());
        FloatMode::DEFAULT.install();
        running.report.take().into_iter().for_each(|report| report(Some(elapsed)));
        drop(ended);
        mode.install();
    }
}
