//! With nothing set: tells the main thread's sequence of each call, and gets the GPU ready as that earns it.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::time::Instant;

use gridlift_abi::Region;

use super::Dispatch;
use crate::choice::{BIG_WORK, Claim, Member, Meter, Sequence, Stage};
use crate::gpu::early::{self, Wait};
use crate::region::Call;
use crate::{gpu, guards, host, settings};

/// The first calls do not count, so that a short program need not find out how many cores it has. A move to a GPU takes
/// dozens of times this much work.
const NEGLIGIBLE_WORK: f64 = 5e8;

thread_local! {
    static WORK_SO_FAR: Cell<f64> = const { Cell::new(0.0) };
    /// It has no destructor, because the C library ends the program if it lacks the memory to register one.
    static SEQUENCE: RefCell<ManuallyDrop<Sequence>> = const { RefCell::new(ManuallyDrop::new(Sequence::new())) };
    static FIRST_COUNT: OnceCell<Instant> = const { OnceCell::new() };
    /// Only the main thread's calls add up, because those of several threads come in another order at each run.
    static IS_MAIN_THREAD: Cell<Option<bool>> = const { Cell::new(None) };
}

/// `None` if a jump out of the runtime has left the sequence half written.
fn with_sequence<T>(work: impl FnOnce(&mut Sequence) -> T) -> Option<T> {
    SEQUENCE.with(|sequence| {
        sequence
            .try_borrow_mut()
            .ok()
            .map(|mut sequence| work(&mut sequence))
    })
}

fn stage() -> Stage {
    with_sequence(|sequence| sequence.stage).unwrap_or(Stage::Hopeless)
}

fn is_member(call: &Call) -> bool {
    let is_inside_another = call.has(Region::IS_FALLBACK) || call.has(Region::IS_PREFERRED);
    call.region.gpu_plan.is_some() || call.has(Region::HOLDS_REGIONS) && !is_inside_another
}

/// Whether a call from plain code must be in its region's census, whatever the clock has said of it.
pub fn wants_to_see(call: &Call) -> bool {
    call.estimate.parallel_work >= BIG_WORK
        && is_member(call)
        && guards::are_linked()
        && IS_MAIN_THREAD.get() != Some(false)
        && stage() == Stage::Unguarded
}

/// Whether this thread's regions are on the GPU as a whole.
pub fn is_resident() -> bool {
    with_sequence(|sequence| sequence.stays_resident(meter())) == Some(true)
}

fn meter() -> Meter {
    let seconds = FIRST_COUNT.with(|first| first.get_or_init(Instant::now).elapsed().as_secs_f64());
    let traffic = guards::traffic();
    Meter {
        seconds,
        interruptions: traffic.interruptions,
        bytes: traffic.bytes,
    }
}

impl Dispatch<'_> {
    fn member(&self) -> Member<'_> {
        let machine = self.nominal_machine(None);
        let is_exact = !self.call.has(Region::BITS_DEPEND_ON_PLACE);
        Member {
            region: self.call.record().id,
            estimate: self.call.estimate,
            machine,
            is_exact,
        }
    }

    fn note_hidden_calls(&self) {
        if self.call.has(Region::HOLDS_REGIONS) {
            with_sequence(Sequence::note_hidden_calls);
        }
    }

    /// Counts a call from plain code, and asks for guarded code once a GPU could gain.
    pub(super) fn count_unguarded(&self) {
        if !wants_to_see(self.call) {
            return;
        }
        IS_MAIN_THREAD.set(
            IS_MAIN_THREAD
                .get()
                .or_else(|| Some(host::is_main_thread())),
        );
        if IS_MAIN_THREAD.get() == Some(false) || !settings::current().keeps_residents() {
            with_sequence(|sequence| sequence.stage = Stage::Hopeless);
            return;
        }
        self.note_hidden_calls();
        let calls = self.call.record().census.take(self.call.estimate);
        if calls == 0 {
            return;
        }
        let work = self.call.estimate.parallel_work * calls as f64;
        WORK_SO_FAR.set(WORK_SO_FAR.get() + work);
        if WORK_SO_FAR.get() < NEGLIGIBLE_WORK {
            return;
        }
        let claim = with_sequence(|sequence| sequence.count_unguarded(&self.member(), calls))
            .unwrap_or(Claim::None);
        if claim != Claim::None && self.call.region.gpu_plan.is_some() {
            self.prepare_gpu(Wait::Never);
        }
        if claim == Claim::Earned {
            // A machine without a GPU has said so long ago, and never runs guarded code.
            early::await_start();
            if early::may_have_a_driver() {
                with_sequence(Sequence::watch);
                guards::want_for_this_thread();
            } else {
                with_sequence(|sequence| sequence.stage = Stage::Hopeless);
            }
        }
    }

    /// Counts a call from guarded code, and returns whether it is to join the open transaction.
    pub(super) fn has_earned_gpu(&self) -> bool {
        let is_outer_loop = self.call.has(Region::IS_OUTER_LOOP);
        if !is_member(self.call) || host::in_openmp_team() {
            let is_inside_another =
                self.call.has(Region::IS_FALLBACK) || self.call.has(Region::IS_PREFERRED);
            let interrupts =
                |sequence: &mut Sequence| sequence.is_interrupted_by(self.call.estimate);
            // An open transaction counts its own end.
            if !is_inside_another && !guards::is_open() && with_sequence(interrupts) == Some(true) {
                guards::note_interruption();
            }
            return false;
        }
        self.note_hidden_calls();
        match with_sequence(|sequence| sequence.count(&self.member(), meter())) {
            Some(Claim::Earned) => !is_outer_loop && self.prepare_gpu(Wait::UntilReady),
            Some(Claim::Near) if !is_outer_loop => {
                self.prepare_gpu(Wait::Never);
                false
            }
            _ => false,
        }
    }

    /// Returns whether the GPU can take the call.
    fn prepare_gpu(&self, wait: Wait) -> bool {
        let gpus = gpu::shared();
        let gpus = if wait == Wait::UntilReady {
            Some(gpus.lock())
        } else {
            gpus.try_lock()
        };
        gpus.is_some_and(|mut gpus| {
            self.get_ready(&mut gpus, wait) && gpus.offer(self.call).is_some()
        })
    }
}
