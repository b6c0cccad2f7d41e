//! Starts the driver and compiles kernels on threads of their own, so that the cores serve the calls that come meanwhile.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use gridlift_abi::{Estimate, Region};

use super::{Gpus, drivers, shared};
use crate::choice::compiles_at_once;
use crate::guest::{PerProcess, signals};
use crate::host::{self, Copier, spawn};
use crate::region::Call;
use crate::settings;

/// The starting thread may need a lock that the waiting one holds, such as the loader's, so no wait is endless.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_micros(200);

/// How long a call is prepared to wait for the GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// It runs elsewhere until the GPU is ready for it.
    Never,
    /// It needs the GPU, or gains more than the wait costs.
    UntilReady,
}

/// What the threads are doing.
#[derive(Default)]
struct Activity {
    is_starting: AtomicBool,
    compiles: AtomicUsize,
}

static ACTIVITY: PerProcess<Activity> = PerProcess::new();

/// A thread's values are dropped before `exit` runs any handler, and a driver must not be torn down while it works.
struct WaitsAtExit;

impl Drop for WaitsAtExit {
    fn drop(&mut self) {
        let activity = ACTIVITY.get();
        wait_while(|| activity.is_starting.load(Acquire) || activity.compiles.load(Acquire) > 0);
    }
}

thread_local! {
    static GUARD: WaitsAtExit = const { WaitsAtExit };
}

impl Gpus {
    /// Takes the next steps towards running a call on the best GPU: the driver's start, the measuring of the rates, and
    /// the compile. Returns `false` while the call must run elsewhere. Otherwise [`Gpus::offer`] now tells the truth.
    pub fn get_ready(&mut self, call: &Call, wait: Wait, copier: Copier) -> bool {
        self.close_if_reset();
        if !self.is_open() {
            if drivers::is_left_to_the_program() || wait == Wait::Never && start() {
                return false;
            }
            self.open_best(settings::current().card);
        }
        let Some(gpu) = self.opened() else {
            return true;
        };
        let _hold = signals::hold_handlers();
        gpu.probe.measure(&mut *gpu.device, copier);
        wait == Wait::UntilReady
            || call.region.gpu_plan.is_none()
            || gpu.programs.contains_key(&call.record().id)
            || gpu.device.compile_early(call)
    }

    /// Drops a device that the program has reset, with all the handles that the reset has destroyed.
    pub(super) fn close_if_reset(&mut self) {
        if self.opened().is_some_and(|gpu| gpu.device.was_reset()) {
            self.gpu = None;
        }
    }
}

/// Begins to open the best GPU. Returns whether a thread is now at it.
fn start() -> bool {
    let activity = ACTIVITY.get();
    if activity.is_starting.swap(true, Acquire) {
        return true;
    }
    let has_begun = spawn_until_exit(move || {
        shared().lock().open_best(settings::current().card);
        activity.is_starting.store(false, Release);
    });
    if !has_begun {
        activity.is_starting.store(false, Release);
    }
    has_begun
}

/// Waits for the end of a start that is under way.
pub fn await_start() {
    wait_while(|| ACTIVITY.get().is_starting.load(Acquire));
}

/// Whether a driver is open, or is being opened.
pub fn may_have_a_driver() -> bool {
    ACTIVITY.get().is_starting.load(Acquire)
        || shared()
            .try_lock()
            .is_none_or(|mut gpus| gpus.opened().is_some())
}

/// Gives a thread the compile of a call's region. Returns `false` if there is no thread for it now.
pub(super) fn compile(call: &Call, work: impl FnOnce(&Call) + Send + 'static) -> bool {
    let running = &ACTIVITY.get().compiles;
    let region = ptr::from_ref(call.region).expose_provenance();
    let has_begun = running.fetch_add(1, AcqRel) < compiles_at_once(host::pool().size())
        && spawn_until_exit(move || {
            let estimate = Estimate::default();
            // SAFETY: a region is static, and only a plan would use the frame.
            work(&unsafe {
                Call::new(
                    &*ptr::with_exposed_provenance::<Region>(region),
                    ptr::null_mut(),
                    &estimate,
                )
            });
            running.fetch_sub(1, AcqRel);
        });
    if !has_begun {
        running.fetch_sub(1, AcqRel);
    }
    has_begun
}

fn spawn_until_exit(work: impl FnOnce() + Send + 'static) -> bool {
    // A thread that is ending has no values left, and cannot be the one that calls `exit` later.
    let _ = GUARD.try_with(|_| ());
    spawn(work)
}

pub(super) fn wait_while(is_busy: impl Fn() -> bool) {
    let begun = Instant::now();
    while is_busy() && begun.elapsed() < LONGEST_WAIT {
        thread::sleep(PAUSE);
    }
}
