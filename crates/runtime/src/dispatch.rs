//! Takes one call from the entry to its place, and down the chain of fallbacks: GPU, all cores, original loops.

mod automatic;
pub mod first_call;
mod resident;
mod rest;
mod sequences;

use std::sync::MutexGuard;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use gridlift_abi::{Plan, Region};

use crate::board::BoardEntry;
use crate::choice::{Attempt, BIG_WORK, History, LEAST_WORK, Machine, Placement, WarmUp};
use crate::gpu::{Directory, Gpu, Gpus};
use crate::guest::Errno;
use crate::host::{self, Cores, FloatMode};
use crate::outcome::{Outcome, Reason, Refusal, Result, Site};
use crate::record::Record;
use crate::region::{self, Call};
use crate::run::{self, Ending, Executor, Written};
use crate::settings::{DeviceRequest, Settings};
use crate::verify::{self, Witness};
use crate::{board, gpu, guards, log, original, outer, settings, visit, warning};

/// Runs the call, or returns `false` for the caller to do so.
#[inline(never)]
pub fn run(call: &Call) -> bool {
    if verify::is_witness() {
        return false;
    }
    if outer::pause::last(call) == 0
        && call
            .recorded()
            .is_some_and(|record| stays_unnoticed(record, call))
    {
        return false;
    }
    if is_too_small_to_run(call) {
        place_and_record(call, None)
    } else {
        visit::for_region(call.region, || place_and_record(call, None))
    }
}

/// The same for a call from guarded code, whose frame has this size.
pub fn run_guarded(call: &Call, frame_bytes: u64) -> bool {
    if verify::is_witness() || !guards::is_open() && call.is_skipped() {
        return false;
    }
    visit::for_region(call.region, || place_and_record(call, Some(frame_bytes)))
}

/// Whether the call will only be turned away, which takes little stack and no system call.
fn is_too_small_to_run(call: &Call) -> bool {
    let _errno = Errno::save();
    let is_unseen = |settings: &Settings| {
        matches!(settings.request, DeviceRequest::Auto | DeviceRequest::Off)
            && settings.log.is_none()
            && settings.boards.is_none()
    };
    call.estimate.parallel_work < LEAST_WORK && is_unseen(settings::current())
}

/// Its frame is large, so it is only made once there is room for it.
#[inline(never)]
fn place_and_record(call: &Call, frame_bytes: Option<u64>) -> bool {
    let errno = Errno::save();
    let mode = FloatMode::current();
    FloatMode::DEFAULT.install();
    region::set_brief(call.region, false);
    let logged = settings::current().log.is_some();
    let is_yielding = outer::preference::yields(call, &call.record().outer);
    let mut dispatch = Dispatch {
        call,
        frame_bytes,
        errno,
        mode,
        logged,
        is_yielding,
        follows_pause: outer::pause::last(call) > 0,
        written: None,
        on_trial: None,
        judging_time: Duration::ZERO,
    };
    let ran = dispatch.run();
    dispatch.mode.install();
    ran
}

/// The quickest way back to the original loops. It leaves `errno` and the floating-point flags alone.
fn stays_unnoticed(record: &Record, call: &Call) -> bool {
    let settings = settings::current();
    // Streaks follow the clock, so they must not hide a call whose size may take it to a GPU.
    let is_counted =
        call.has(Region::BITS_DEPEND_ON_PLACE) && call.estimate.parallel_work >= BIG_WORK;
    if settings.watches_every_call() || is_counted && call.region.gpu_plan.is_some() {
        return false;
    }
    let census = sequences::wants_to_see(call).then_some(&record.census);
    let room = census.map_or(u32::MAX, |census| census.room(call.estimate));
    let take_streak =
        |mut history: MutexGuard<History>| history.take_original_streak(call.estimate, room);
    let streak = record.history.try_lock().map_or(0, take_streak);
    let calls = streak.max(record.outer.take_calls_to_skip(call).min(room));
    if calls == 0 {
        return false;
    }
    if let Some(census) = census {
        census.pass(call.estimate, calls);
    }
    record.bypass.open(call.estimate, calls - 1);
    true
}

struct Dispatch<'a> {
    call: &'a Call<'a>,
    /// The size of its frame, if it comes from guarded code.
    frame_bytes: Option<u64>,
    /// What the program will find on return.
    errno: Errno,
    mode: FloatMode,
    logged: bool,
    /// Whether it leaves the cores to the outer loops in its original code.
    is_yielding: bool,
    /// Whether it goes on with a loop whose place an earlier call has chosen, and is timing.
    follows_pause: bool,
    /// What the plan writes, if that is to be verified.
    written: Option<Written>,
    /// Set if the cost model wants the time of the original loops.
    on_trial: Option<Trial>,
    /// What a new judgement of an outer loop has taken.
    judging_time: Duration,
}

/// A call that ends in the original loops, and whose whole time goes to a place.
#[derive(Clone, Copy)]
struct Trial {
    place: Placement,
    machine: Machine,
    /// What the place has taken before the original loops.
    spent_seconds: f64,
}

impl Trial {
    fn of_original(machine: Machine) -> Self {
        Self {
            place: Placement::Original,
            machine,
            spent_seconds: 0.0,
        }
    }
}

impl Dispatch<'_> {
    fn run(&mut self) -> bool {
        if self.yields_to_inner_regions() {
            self.call.skip_below(f64::INFINITY);
            return false;
        }
        let mut witness = None;
        if self.is_verified() {
            original::hook(self.call);
            match Witness::call(self.call) {
                Ok(None) => return false,
                Ok(called) => {
                    witness = called;
                    self.written = Some(Written::new());
                }
                Err(error) => warning::warn(&format!(
                    "{}: cannot verify: {error}",
                    verify::place_of(self.call)
                )),
            }
        }
        let board_entry = board::current()
            .and_then(|board| BoardEntry::begin(board, self.call, self.call.record().id as usize));
        let start = Instant::now();
        let outcome = self.place();
        let elapsed = outcome.time_since(start);
        let ran = outcome.site != Site::Original;
        if let Some(board_entry) = &board_entry {
            board_entry.count(&outcome, elapsed);
        }
        self.record(&outcome, elapsed, board_entry.as_ref());
        if let Some((witness, written)) = witness.zip(
            self.written
                .take()
                .filter(|written| ran && written.is_complete()),
        ) {
            verify::compare(self.call, witness, &written, elapsed);
        }
        ran
    }

    /// An outer loop has no GPU plan, so it must not keep the regions inside it from a GPU that the user has named.
    fn yields_to_inner_regions(&self) -> bool {
        self.call.has(Region::HOLDS_REGIONS)
            && matches!(settings::current().request, DeviceRequest::Gpu(..))
    }

    fn is_verified(&self) -> bool {
        let settings = settings::current();
        let is_small =
            settings.request == DeviceRequest::Auto && self.call.estimate.parallel_work < BIG_WORK;
        settings.verify
            && settings.request != DeviceRequest::Off
            && !is_small
            && !self.follows_pause
    }

    /// Whether the record of a loop inside this region, or of one around it, has the time of this call.
    fn is_recorded_elsewhere(&self, outcome: &Outcome) -> bool {
        let is_gpu_named = matches!(settings::current().request, DeviceRequest::Gpu(..));
        outcome.site == Site::Original
            && (self.call.has(Region::IS_FALLBACK) || self.is_yielding && !is_gpu_named)
    }

    /// Writes the log, after the original loops if they are to run. Where they may end the program it does so at once.
    fn record(&self, outcome: &Outcome, elapsed: Duration, board_entry: Option<&BoardEntry>) {
        let log = settings::current()
            .log
            .as_deref()
            .filter(|_| !self.is_recorded_elsewhere(outcome));
        let mut entry = log.map(|path| log::Entry::new(path, self.call, outcome, elapsed));
        let is_risky = outcome
            .refusal
            .as_ref()
            .is_some_and(|refusal| matches!(refusal.reason, Reason::Guard | Reason::Flag));
        if outcome.site != Site::Original || is_risky || self.follows_pause {
            entry.take().into_iter().for_each(guards::log_run);
        }
        if entry.is_none() && self.on_trial.is_none() {
            return;
        }
        let estimate = *self.call.estimate;
        let trial = self.on_trial.map(|trial| (trial, self.call.record()));
        let is_region = !self.call.has(Region::IS_OUTER_LOOP);
        let region = self.call.region;
        let warm_up = WarmUp::current();
        let may_dismiss = !settings::current().watches_every_call();
        let is_baseline = self
            .on_trial
            .is_some_and(|trial| trial.place == Placement::Original);
        let rest = (may_dismiss && is_baseline).then(|| self.rest()).flatten();
        let baseline = board_entry
            .filter(|_| is_baseline)
            .and_then(BoardEntry::baseline);
        original::time(self.call, move |time| {
            if let Some((post, time)) = baseline.zip(time) {
                post(time);
            }
            if let Some(((trial, record), time)) = trial.zip(time).filter(|_| may_dismiss)
                && trial.place == Placement::Original
                && let Some(work) = record.bypass.dismissal(&estimate, time)
            {
                region::skip_below(region, work);
            }
            if is_region {
                automatic::IS_TIMING_BASELINE.set(false);
            } else {
                outer::parking::close();
            }
            if let Some((trial, record)) = trial
                && let Ok(mut history) = record.history.try_lock()
            {
                let ran = |time: Duration| Attempt::Ran {
                    seconds: trial.spent_seconds + time.as_secs_f64(),
                };
                let otherwise = (trial.place != Placement::Original).then_some(Attempt::Abandoned);
                if let Some(attempt) = time.map(ran).or(otherwise) {
                    let before = history.original_seconds();
                    history.record(trial.place, &estimate, &trial.machine, attempt);
                    history.note_end(Instant::now());
                    warm_up.count(history.original_seconds() - before);
                    if let Some(rest) = rest.filter(|rest| rest.is_earned(&history, &estimate)) {
                        rest.grant(record, &mut history, &estimate);
                    }
                }
            }
            for entry in entry.iter_mut() {
                entry.add_original(time.unwrap_or_default());
            }
            entry.into_iter().for_each(guards::log_run);
        });
    }

    fn place(&mut self) -> Outcome {
        if let Some(outcome) = self
            .frame_bytes
            .and_then(|bytes| self.among_residents(bytes))
        {
            return outcome;
        }
        match settings::current().request {
            DeviceRequest::Off => self.skip_below(
                f64::INFINITY,
                Reason::Unavailable.because("GRIDLIFT_DEVICE is off"),
            ),
            _ if self.mode.traps() => Reason::Guard
                .because("floating-point exceptions are unmasked")
                .into(),
            DeviceRequest::Auto => {
                self.count_unguarded();
                self.automatic()
            }
            DeviceRequest::Cpu => self.on_cores(self.threads()),
            DeviceRequest::Gpu(..) => {
                let outcome = self.on_named_gpu().unwrap_or_else(Outcome::from);
                self.recover(outcome)
            }
        }
    }

    /// A log has a record of every call, so then none skips the runtime.
    fn skip_below(&self, work: f64, refusal: Refusal) -> Outcome {
        if !self.logged || self.call.has(Region::IS_FALLBACK) {
            self.call.skip_below(work);
        }
        refusal.into()
    }

    fn threads(&self) -> usize {
        let pool = host::pool();
        match self.call.is_exact_on_cores() {
            _ if host::in_openmp_team() => 1,
            true => pool.usable(),
            // The pool still runs fewer, but the pieces of a sum must not depend on what else the machine does.
            false => pool.size(),
        }
    }

    /// Sends a device's own failure to all cores. What the region's data caused would only happen again there.
    fn recover(&mut self, outcome: Outcome) -> Outcome {
        match outcome.refusal {
            Some(refusal) if !matches!(refusal.reason, Reason::Guard | Reason::Flag) => Outcome {
                refusal: Some(refusal),
                ..self.on_cores(self.threads())
            },
            _ => outcome,
        }
    }

    fn on_cores(&mut self, threads: usize) -> Outcome {
        if let Some(code) = self.call.outer_loop() {
            let means = outer::Means {
                pool: host::pool(),
                notes: &self.call.record().outer,
                threads,
                is_forced: settings::current().request != DeviceRequest::Auto,
                errno: &mut self.errno,
                mode: &mut self.mode,
                judging_time: &mut self.judging_time,
                written: self.written.as_mut(),
            };
            return outer::run(self.call, code, means);
        }
        let Some(plan) = self.cpu_plan() else {
            return Reason::Unavailable
                .because("the region is not compiled for all cores")
                .into();
        };
        let start_run = if settings::current().request == DeviceRequest::Auto {
            Cores::thrifty
        } else {
            self.call.force_small_nests();
            Cores::forced
        };
        let mut cores = start_run(
            host::pool(),
            threads,
            self.call.estimate.parallel_work,
            self.logged,
        );
        let (ending, mode) = self.run_plan(plan, &mut cores);
        if !ending.finished {
            return Outcome {
                refusal: ending.refusal,
                ..Outcome::default()
            };
        }
        self.errno.update();
        self.mode = mode;
        let mut tally = cores.tally();
        tally.serial_time += ending.own_time;
        Outcome {
            site: Site::Cpu,
            device_name: None,
            tally,
            refusal: ending.refusal,
        }
    }

    fn cpu_plan(&self) -> Option<Plan> {
        self.call.region.cpu_plan.filter(|_| !self.is_yielding)
    }

    fn gpu_plan(&self) -> Result<Plan> {
        gpu::exit::require_driver()?;
        let cause = if !self.mode.rounds_to_nearest() {
            "the rounding mode is not to nearest"
        } else if self.mode.flushes_to_zero() && !self.call.has(Region::FAST_MATH) {
            "the thread flushes subnormals to zero"
        } else if let Some(plan) = self.call.region.gpu_plan {
            return Ok(plan);
        } else if self.call.has(Region::IS_OUTER_LOOP) {
            "the loop keeps its body as it is, which only the cores can run"
        } else {
            "the region is not compiled for a GPU"
        };
        Err(Reason::Unavailable.because(cause))
    }

    fn on_named_gpu(&mut self) -> Result<Outcome> {
        self.gpu_plan()?;
        let mut gpus = gpu::shared().lock();
        Ok(self.on_gpu(self.requested_gpu(&mut gpus)?))
    }

    /// The device that the user has named, or else the one that is open.
    fn requested_gpu<'g>(&self, gpus: &'g mut Gpus) -> Result<&'g mut Gpu> {
        static WARNED: AtomicBool = AtomicBool::new(false);
        let DeviceRequest::Gpu(api, card) = settings::current().request else {
            return gpus
                .opened()
                .ok_or(Reason::Unavailable.because("no GPU is open"));
        };
        gpus.open(api, card).inspect_err(|refusal| {
            warning::warn_once(
                &WARNED,
                &format!(
                    "cannot use {}: {}; running on the host",
                    api.name(),
                    refusal.detail
                ),
            );
        })
    }

    fn on_gpu(&mut self, gpu: &mut Gpu) -> Outcome {
        self.transact(gpu, &mut Directory::default(), false)
            .unwrap_or_else(Outcome::from)
    }

    fn transact(
        &mut self,
        gpu: &mut Gpu,
        directory: &mut Directory,
        stays_open: bool,
    ) -> Result<Outcome> {
        let call = self.call;
        let plan = self.gpu_plan()?;
        let copier = host::Copier {
            pool: host::pool(),
            threads: self.threads(),
        };
        let mut left_by_plan = None;
        let result = gpu.transact(
            call,
            copier,
            self.logged,
            directory,
            stays_open,
            |transaction| {
                let (ending, _) = self.run_plan(plan, transaction);
                left_by_plan.get_or_insert_with(Errno::save).update();
                ending
            },
        );
        drop(left_by_plan);
        let tally = result?;
        self.errno.update();
        let device_name = self.logged.then(|| gpu.name().into());
        Ok(Outcome {
            site: Site::Gpu(gpu.api()),
            device_name,
            tally,
            refusal: None,
        })
    }

    /// Runs a plan in the program's `errno` and floating-point mode, and returns the mode that it leaves.
    fn run_plan(&mut self, plan: Plan, executor: &mut dyn Executor) -> (Ending, FloatMode) {
        self.errno.restore();
        self.mode.install();
        let ending = run::run_plan(
            self.call,
            plan,
            executor,
            self.logged,
            self.written.as_mut(),
        );
        let mode = FloatMode::current();
        FloatMode::DEFAULT.install();
        (ending, mode)
    }
}
