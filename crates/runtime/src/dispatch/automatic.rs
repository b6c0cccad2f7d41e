//! A call with nothing set: asks the cost model for a place, and tells it what came of that.

use std::cell::Cell;
use std::hint;
use std::sync::MutexGuard;
use std::time::Instant;

use gridlift_abi::Region;

use super::{Dispatch, Trial};
use crate::choice::{
    self, Attempt, BIG_WORK, Claim, Code, GpuOffer, History, LEAST_WORK, Machine, Placement,
    WARM_UP_SECONDS, WarmUp,
};
use crate::gpu::early::{self, Wait};
use crate::gpu::{Gpus, HeldGpus};
use crate::outcome::{Outcome, Reason, Site};
use crate::{gpu, host, outer, settings};

/// Another thread has the history for well under a microsecond, unless it is interrupted or was left behind by a fork.
const HISTORY_TRIES: u32 = 200;

/// What a dispatch costs around the part that is timed. The original loops mostly skip it.
const DISPATCH_SECONDS: f64 = 0.3e-6;

thread_local! {
    /// Whether this thread is in the original loops of a region whose clock has chosen them.
    pub(super) static IS_TIMING_BASELINE: Cell<bool> = const { Cell::new(false) };
    /// The ID of the region for which this thread has last chosen a place.
    static LATEST_REGION: Cell<Option<u64>> = const { Cell::new(None) };
}

/// A place, and the machine as it was seen when that was chosen.
#[derive(Clone, Copy)]
struct Choice {
    place: Placement,
    machine: Machine,
}

impl Dispatch<'_> {
    pub(super) fn automatic(&mut self) -> Outcome {
        if outer::parking::takes(self.call) {
            return Reason::Small
                .because("the loop around it has too little work to share")
                .into();
        }
        let estimate = self.call.estimate;
        // Calls that cannot learn from each other must each be big.
        let can_learn = self.call.is_exact_on_cores();
        let least_work = if can_learn { LEAST_WORK } else { BIG_WORK };
        if estimate.parallel_work < least_work {
            return self.skip_below(
                least_work,
                Reason::Small.because("there is too little work to share"),
            );
        }
        if self.follows_pause {
            return self.on_cores(self.threads());
        }
        if choice::is_mostly_serial(estimate) || !can_learn && choice::is_piecemeal(estimate) {
            return Reason::Small
                .because("nearly all of the work is sequential")
                .into();
        }
        let is_original = || {
            Reason::Small
                .because("the original loops may be the fastest at this size")
                .into()
        };
        self.note_gap();
        if self.is_too_early() {
            self.history()
                .into_iter()
                .for_each(|mut history| history.hold_back(estimate));
            self.time_original(Machine::UNSEEN);
            return Reason::Small
                .because("the calls so far have been too short to repay setting up the cores")
                .into();
        }
        let mut gpus = self
            .is_gpu_chosen_by_sizes()
            .then(|| self.gpus_by_sizes())
            .flatten();
        let repeated = self
            .history()
            .filter(|_| gpus.is_none())
            .and_then(|mut past| past.again(estimate));
        let choice = match repeated {
            Some(Placement::Original) => return is_original(),
            Some(place) => Choice {
                place,
                machine: self.machine(None),
            },
            None => {
                gpus = gpus.or_else(|| self.gpus_by_clock());
                self.look_and_choose(gpus.as_deref_mut())
            }
        };
        match choice.place {
            Placement::Original => {
                if choice.machine.threads > 0 && !self.call.has(Region::IS_OUTER_LOOP) {
                    IS_TIMING_BASELINE.set(true);
                }
                self.time_original(choice.machine);
                is_original()
            }
            Placement::OneCore | Placement::AllCores => {
                drop(gpus);
                self.try_cores(choice)
            }
            Placement::Gpu => {
                let outcome = self.try_gpu(
                    choice,
                    gpus.as_deref_mut()
                        .expect("a GPU is only chosen from an offer"),
                );
                drop(gpus);
                self.recover(outcome)
            }
        }
    }

    /// Tells the history when this call starts. If another region has come in between, its place has decided the gap.
    fn note_gap(&self) {
        let own = self.call.record().id;
        if LATEST_REGION.replace(Some(own)) == Some(own)
            && let Some(mut history) = self.history()
        {
            history.note_start(self.call.estimate, Instant::now());
        }
    }

    /// Whether the call is short, and the calls so far have not lasted long enough to pay for what comes before a first run.
    fn is_too_early(&self) -> bool {
        let call = self.call;
        let estimated_work = call.estimate.parallel_work;
        let warm_up = WarmUp::current();
        if settings::current().threads.is_some() {
            warm_up.end();
        }
        if estimated_work < BIG_WORK {
            let is_held_back = warm_up.holds_back(estimated_work);
            let is_brief = |history: MutexGuard<History>| history.is_brief(call.estimate);
            // Loops that are parked stay so while the calls are brief.
            if call.has(Region::IS_OUTER_LOOP)
                && !call.has(Region::IS_COUNTED)
                && (is_held_back || !self.history().is_some_and(is_brief))
            {
                self.park_inner_loops(is_held_back);
            }
            return is_held_back;
        }
        // The clock must have no say in the first kind, and the second may gain dozens of times on one thread.
        if self.is_gpu_chosen_by_sizes() || call.has(Region::PACKS_OPERANDS) {
            warm_up.end();
            return false;
        }
        // The loops to which a region yields find out their own sizes.
        if call.has(Region::IS_COUNTED) || self.is_yielding {
            return warm_up.holds_back(estimated_work);
        }
        let is_small = self.is_small_despite_guess();
        if !is_small {
            warm_up.end();
        }
        is_small
    }

    /// Whether it is an outer loop with far less work than its estimate, whose calls have not yet earned a judgement.
    fn is_small_despite_guess(&self) -> bool {
        let call = self.call;
        let may_wait = |history: MutexGuard<History>| {
            history.original_seconds() < WARM_UP_SECONDS || history.is_brief(call.estimate)
        };
        let is_small = self.history().is_some_and(may_wait)
            && outer::is_far_below_estimate(call, &call.record().outer);
        self.park_inner_loops(is_small);
        is_small
    }

    fn park_inner_loops(&self, is_small: bool) {
        let parking = &self.call.record().outer.parking;
        if is_small {
            parking.open();
        } else {
            parking.release();
        }
    }

    fn try_cores(&mut self, choice: Choice) -> Outcome {
        let start = Instant::now();
        let outcome = self.on_cores(if choice.place == Placement::OneCore {
            1
        } else {
            choice.machine.threads
        });
        let seconds = outcome.time_since(start).as_secs_f64() + DISPATCH_SECONDS;
        if self.call.has(Region::IS_OUTER_LOOP) {
            self.learn_from_outer_loop(choice, &outcome, seconds);
        } else if outcome.site == Site::Original {
            self.time_original(choice.machine);
            self.learn(
                choice,
                Attempt::Refused {
                    wasted_seconds: seconds,
                },
            );
        } else {
            self.learn(choice, Attempt::Ran { seconds });
        }
        outcome
    }

    fn learn_from_outer_loop(&mut self, choice: Choice, outcome: &Outcome, all_seconds: f64) {
        let judging_seconds = self.judging_time.as_secs_f64();
        let seconds = all_seconds - judging_seconds;
        if outcome
            .refusal
            .as_ref()
            .is_some_and(|refusal| refusal.reason == Reason::Flag)
        {
            // The original loop goes on from where it was interrupted, and only both together tell what was gained.
            self.on_trial = Some(Trial {
                place: choice.place,
                machine: choice.machine,
                spent_seconds: seconds,
            });
        } else if outcome.site == Site::Original {
            self.time_original(choice.machine);
            self.learn(
                choice,
                Attempt::Refused {
                    wasted_seconds: seconds,
                },
            );
        } else {
            self.learn(choice, Attempt::Ran { seconds });
        }
        let run_seconds = (outcome.site != Site::Original).then_some(seconds);
        if let Some(mut history) = self.history().filter(|_| judging_seconds > 0.0)
            && !history.record_investment(self.call.estimate, judging_seconds, run_seconds)
        {
            outer::preference::withdraw(self.call);
        }
    }

    fn time_original(&mut self, machine: Machine) {
        self.on_trial = self
            .call
            .is_exact_on_cores()
            .then(|| Trial::of_original(machine));
    }

    fn try_gpu(&mut self, choice: Choice, gpus: &mut Gpus) -> Outcome {
        let gpu = gpus
            .opened()
            .expect("an unopened GPU is looked at before it is chosen");
        if let Err(refusal) = gpu.prepare(self.call) {
            return refusal.into();
        }
        let start = Instant::now();
        let outcome = self.on_gpu(gpu);
        let seconds = outcome.time_since(start).as_secs_f64();
        if !self.is_gpu_chosen_by_sizes() {
            let has_run = outcome.site != Site::Original;
            self.learn(
                choice,
                if has_run {
                    Attempt::Ran { seconds }
                } else {
                    Attempt::Abandoned
                },
            );
        }
        outcome
    }

    fn learn(&self, choice: Choice, attempt: Attempt) {
        if let Some(mut history) = self.history() {
            history.record(choice.place, self.call.estimate, &choice.machine, attempt);
            history.note_end(Instant::now());
        }
    }

    /// An offer from before the GPU is ready for the region is a guess. If that wins, this looks, and chooses again.
    fn look_and_choose(&self, mut gpus: Option<&mut Gpus>) -> Choice {
        let guess = self.choose(gpus.as_deref_mut());
        let Some(gpus) = gpus.filter(|_| guess.place == Placement::Gpu) else {
            return guess;
        };
        let must_wait = self.is_gpu_chosen_by_sizes() || self.repays_start();
        if !self.get_ready(
            gpus,
            if must_wait {
                Wait::UntilReady
            } else {
                Wait::Never
            },
        ) {
            return self.choose(None);
        }
        let is_loaded = |offer: Option<GpuOffer>| offer.is_some_and(|offer| offer.loaded);
        if is_loaded(guess.machine.gpu) && is_loaded(gpus.offer(self.call)) {
            guess
        } else {
            self.choose(Some(gpus))
        }
    }

    pub(super) fn get_ready(&self, gpus: &mut Gpus, wait: Wait) -> bool {
        gpus.get_ready(
            self.call,
            wait,
            host::Copier {
                pool: host::pool(),
                threads: self.threads(),
            },
        )
    }

    fn choose(&self, gpus: Option<&mut Gpus>) -> Choice {
        let estimate = self.call.estimate;
        let mut machine = self.machine(gpus.as_ref().and_then(|gpus| gpus.offer(self.call)));
        if self.is_gpu_chosen_by_sizes() {
            let place = choice::by_sizes(estimate, &self.nominal_machine(machine.gpu));
            if place == Placement::Gpu || !self.call.is_exact_on_cores() {
                return Choice { place, machine };
            }
            machine.gpu = None;
        }
        let place = match (self.history(), gpus) {
            (Some(mut history), _)
                if self.is_in_baseline() && !history.knows_original(estimate) =>
            {
                history.note_second_choice();
                Placement::Original
            }
            (Some(mut history), Some(gpus)) => {
                history.choose(estimate, &machine, &mut gpus.forgone_seconds)
            }
            (Some(mut history), None) => history.choose(estimate, &machine, &mut 0.0),
            (None, _) => Placement::Original,
        };
        Choice { place, machine }
    }

    fn machine(&self, gpu: Option<GpuOffer>) -> Machine {
        let has_plan = self.cpu_plan().is_some();
        let threads = if has_plan || self.call.has(Region::IS_OUTER_LOOP) {
            self.threads()
        } else {
            0
        };
        let code = match has_plan {
            true if self.call.has(Region::PACKS_OPERANDS) => Code::Packed,
            true if self.call.has(Region::RISKS_INSPECTION) => Code::Inspected,
            true => Code::Rewritten,
            // With more threads, the loop's own contest decides between its tasks.
            false if threads == 1 && outer::has_vector_task(self.call) => Code::InLanes,
            false => Code::Original,
        };
        Machine {
            threads,
            code,
            pool_is_warm: host::has_workers(),
            gpu,
            gpu_shares_sums: self.call.has(Region::ADDS_IN_CHUNKS),
        }
    }

    /// The region around an outer loop wants the time of the code as it is written, before that loop is tried.
    fn is_in_baseline(&self) -> bool {
        self.call.has(Region::IS_FALLBACK) && IS_TIMING_BASELINE.get()
    }

    /// Where a GPU rounds otherwise than the host, runs only repeat if the clock has no say in whether it is taken.
    fn is_gpu_chosen_by_sizes(&self) -> bool {
        self.call.has(Region::BITS_DEPEND_ON_PLACE)
    }

    /// The machine as every run sees it, however busy its cores are.
    pub(super) fn nominal_machine(&self, gpu: Option<GpuOffer>) -> Machine {
        let machine = self.machine(gpu);
        // The outer loops to which a region yields have the cores in its stead.
        let has_all_cores = (machine.threads > 0 || self.is_yielding) && !host::in_openmp_team();
        Machine {
            threads: if has_all_cores {
                host::pool().size()
            } else {
                machine.threads
            },
            ..machine
        }
    }

    /// Whether this call alone is worth a wait for the driver.
    fn repays_start(&self) -> bool {
        choice::repays_start(self.call.estimate, &self.nominal_machine(None))
    }

    /// `None` if the clock must have no say, or if another thread does not let go of it.
    fn history(&self) -> Option<MutexGuard<'static, History>> {
        let history = self
            .call
            .is_exact_on_cores()
            .then(|| &self.call.record().history)?;
        (0..HISTORY_TRIES).find_map(|_| history.try_lock().inspect_err(|_| hint::spin_loop()).ok())
    }

    fn may_take_gpu(&self) -> bool {
        self.call.estimate.parallel_work >= BIG_WORK
            && self.gpu_plan().is_ok()
            && !host::in_openmp_team()
    }

    fn gpus_by_clock(&self) -> Option<HeldGpus<'static>> {
        if self.is_gpu_chosen_by_sizes() || !self.may_take_gpu() {
            return None;
        }
        if self.repays_start() {
            early::await_start();
        } else if self.awaits_sequence() {
            return None;
        }
        gpu::shared().try_lock()
    }

    /// Only the main thread's calls add up, because those of several threads come in another order at each run.
    fn gpus_by_sizes(&self) -> Option<HeldGpus<'static>> {
        let claim = match self.may_take_gpu() {
            true if host::is_main_thread() => self
                .call
                .record()
                .savings
                .count(self.call.estimate, &self.nominal_machine(None)),
            true if self.repays_start() => Claim::Earned,
            _ => Claim::None,
        };
        if claim == Claim::Near
            && let Some(mut gpus) = gpu::shared().try_lock()
        {
            self.get_ready(&mut gpus, Wait::Never);
        }
        (claim == Claim::Earned).then(|| gpu::shared().lock())
    }
}
