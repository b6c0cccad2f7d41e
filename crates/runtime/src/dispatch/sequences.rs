//! With nothing set: tells the main thread's sequence of each call, and gets the GPU ready as that earns it.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::time::Instant;

use gridlift_abi::Region;

use super::Dispatch;
use crate::choice::{BIG_WORK, Claim, Hidden, Member, Meter, Sequence, Stage};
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
    call.estimate.parallel_work >= BIG_WORK && takes_census_of(call) && stage() == Stage::Unguarded
}

/// Whether the big calls of a region may yet count towards a move to a GPU.
pub fn takes_census_of(call: &Call) -> bool {
    is_member(call)
        && guards::are_linked()
        && IS_MAIN_THREAD.get() != Some(false)
        && stage() != Stage::Hopeless
}

/// Why an outer loop must leave a call to the regions inside it, if it must.
pub fn reason_to_yield() -> Option<&'static str> {
    let reason = |sequence: &mut Sequence| {
        if sequence.is_rehearsing() && !early::may_have_a_driver() {
            sequence.stage = Stage::Hopeless;
        }
        if sequence.stays_resident(meter()) {
            Some("the loops inside it are on the GPU")
        } else {
            (sequence.is_rehearsing()).then_some("the loops inside it may move to the GPU")
        }
    };
    with_sequence(reason).flatten()
}

/// Whether a sequence is on the host, so that what it has left on the GPU will not be used there again.
pub fn is_on_host() -> bool {
    stage() != Stage::Resident
}

fn meter() -> Meter {
    let seconds = FIRST_COUNT.with(|first| first.get_or_init(Instant::now).elapsed().as_secs_f64());
    let traffic = guards::traffic();
    Meter {
        seconds,
        interruptions: traffic.interruptions,
        bytes: traffic.bytes,
        device_bytes: guards::device_bytes().unwrap_or(0),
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
            is_outer_loop: self.call.has(Region::IS_OUTER_LOOP),
        }
    }

    fn note_hidden_calls(&self) {
        if self.call.has(Region::HOLDS_REGIONS) {
            let hidden = if self.call.has(Region::HOLDS_NO_INEXACT_MATHS) {
                Hidden::ExactCalls
            } else {
                Hidden::AnyCalls
            };
            with_sequence(|sequence| sequence.note_hidden_calls(hidden));
        }
    }

    /// Counts a call from plain code, and asks for guarded code once a GPU could gain.
    pub(super) fn count_unguarded(&self) {
        self.note_hidden_calls();
        if !wants_to_see(self.call) {
            // Guarded code may be wanted and not yet running. A rehearsal must be due at the same call either way.
            if self.frame_bytes.is_none() && stage() != Stage::Unguarded {
                self.claim_to_rehearse();
            }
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
        let to_rehearse = self.claim_to_rehearse();
        let to_watch = self.claim_to_watch();
        if to_rehearse.max(to_watch) != Claim::None {
            self.prepare_gpu(Wait::Never);
        }
        if to_watch == Claim::Earned {
            // A machine without a GPU has said so long ago, and never runs guarded code.
            early::await_start();
        }
        if to_rehearse.max(to_watch) == Claim::Earned {
            if early::may_have_a_driver() {
                with_sequence(Sequence::watch);
                guards::want_for_this_thread();
            } else {
                with_sequence(|sequence| sequence.stage = Stage::Hopeless);
            }
        }
    }

    fn claim_to_rehearse(&self) -> Claim {
        if !self.call.has(Region::BITS_DEPEND_ON_PLACE) || self.call.region.gpu_plan.is_none() {
            return Claim::None;
        }
        with_sequence(|sequence| sequence.count_towards_rehearsal(&self.member()))
            .unwrap_or(Claim::None)
    }

    fn claim_to_watch(&self) -> Claim {
        let calls = self.call.record().census.take(self.call.estimate);
        let work = self.call.estimate.parallel_work * calls as f64;
        WORK_SO_FAR.set(WORK_SO_FAR.get() + work);
        if calls == 0 || WORK_SO_FAR.get() < NEGLIGIBLE_WORK {
            return Claim::None;
        }
        with_sequence(|sequence| sequence.count_unguarded(&self.member(), calls))
            .unwrap_or(Claim::None)
    }

    /// Counts a call from guarded code, and returns whether it is to join the open transaction.
    pub(super) fn has_earned_gpu(&self) -> bool {
        self.note_hidden_calls();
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
        match with_sequence(|sequence| sequence.count(&self.member(), meter())) {
            Some(Claim::Earned) => !is_outer_loop && self.prepare_gpu(Wait::UntilReady),
            Some(Claim::Near) if !is_outer_loop => {
                self.prepare_gpu(Wait::Never);
                false
            }
            _ => false,
        }
    }

    /// Whether the call should rather wait for its whole step to move than go to the GPU alone.
    pub(super) fn awaits_sequence(&self) -> bool {
        let is_guarded = self.frame_bytes.is_some();
        with_sequence(|sequence| sequence.is_on_its_way(is_guarded)) == Some(true)
    }

    /// Returns whether the GPU can take the call. An outer loop has nothing to compile, and only starts the driver.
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
