//! Times the original loops, which run after the entry has returned, through the object's `after_original` hook.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gridlift_abi::{AfterOriginal, Region};

use crate::guest::{Errno, signals};
use crate::host::FloatMode;
use crate::record::Record;
use crate::region::{self, Call};
use crate::{settings, verify, visit};

/// Takes the time of the loops, or `None` if they left by an exception or an exit.
type Report = Box<dyn FnOnce(Option<Duration>)>;

struct Running {
    region: &'static Region,
    record: &'static Record,
    start: Instant,
    report: Option<Report>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.report
            .take()
            .into_iter()
            .for_each(|report| report(None));
        let was_last = self.record.timers.fetch_sub(1, Ordering::Relaxed) == 1;
        // A thread that starts its clock just now loses that time, which only a log or a verification would miss.
        if was_last && !settings::current().watches_every_call() {
            region::clear_after_original(self.region);
        }
    }
}

thread_local! {
    /// A stack, because original loops may call a function that has a region of its own.
    /// It has no destructor, because the C library ends the program if it lacks the memory to register one.
    static RUNNING: RefCell<ManuallyDrop<Vec<Running>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Asks the object to call back when its original loops end.
pub fn hook(call: &Call) {
    call.set_after_original(after_original as AfterOriginal);
}

/// Calls `report` once the caller has run the original loops, which it does next.
pub fn time(call: &Call, report: impl FnOnce(Option<Duration>) + 'static) {
    static WATCHING_EXIT: AtomicBool = AtomicBool::new(false);
    if !WATCHING_EXIT.swap(true, Ordering::Relaxed) {
        let _hold = signals::hold();
        // SAFETY: a lifted library is never unloaded.
        unsafe { libc::atexit(report_unfinished) };
    }
    let record = call.record();
    record.timers.fetch_add(1, Ordering::Relaxed);
    hook(call);
    // A region never runs inside itself, so an earlier entry is one whose loops did not end normally.
    drop(take(|running| ptr::eq(running.region, call.region)));
    let running = Running {
        region: call.region,
        record,
        start: Instant::now(),
        report: Some(Box::new(report)),
    };
    let _ = RUNNING.with(|stack| stack.try_borrow_mut().map(|mut stack| stack.push(running)));
}

/// The first entry that `is_it` and those above it. The stack is out of reach in a signal handler.
fn take(is_it: impl Fn(&Running) -> bool) -> Vec<Running> {
    let split = |stack: &RefCell<ManuallyDrop<Vec<Running>>>| {
        let mut stack = stack.try_borrow_mut().ok()?;
        let index = stack.iter().position(is_it)?;
        Some(if index == 0 {
            mem::take(&mut **stack)
        } else {
            stack.split_off(index)
        })
    };
    RUNNING.with(split).unwrap_or_default()
}

extern "C" fn report_unfinished() {
    drop(take(|_| true));
}

extern "C" fn after_original(region: &'static Region) {
    verify::after_original(region);
    let is_it = |running: &Running| ptr::eq(running.region, region);
    let start = RUNNING.with(|stack| {
        Some(
            stack
                .try_borrow()
                .ok()?
                .iter()
                .find(|running| is_it(running))?
                .start,
        )
    });
    let Some(elapsed) = start.map(|start| start.elapsed()) else {
        return;
    };
    visit::for_region(region, || {
        let _errno = Errno::save();
        let mode = FloatMode::current();
        FloatMode::DEFAULT.install();
        let mut ended = take(is_it);
        ended
            .first_mut()
            .and_then(|running| running.report.take())
            .into_iter()
            .for_each(|report| report(Some(elapsed)));
        drop(ended);
        mode.install();
        true
    });
}
