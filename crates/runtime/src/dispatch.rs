//! Takes one call from the entry to its place, and down the chain of fallbacks: GPU, all cores, original loops.

use std::sync::atomic::AtomicBool;
use std::sync::{MutexGuard, PoisonError};
use std::time::Instant;

use gridlift_abi::{Plan, Region};

use crate::choice::{self, History, LEAST_WORK, Machine, Place};
use crate::gpu::{Gpu, Gpus};
use crate::host::{self, Cores, Errno, FloatMode, LEAST_SHARE};
use crate::log;
use crate::outcome::{Api, Outcome, Reason, Refusal, Result, Site};
use crate::process::Process;
use crate::region::Call;
use crate::run::{self, Ending, Executor};
use crate::settings::{Card, Wish};

/// With `GRIDLIFT_DEVICE=cpu`, any task set with this share of the region's work uses the threads, however small.
const FORCED_SHARE: f64 = 1e-5;

/// Runs the call, or returns `false` for the caller to do so.
pub fn run(call: &Call) -> bool {
    let (errno, mode) = (Errno::save(), FloatMode::current());
    FloatMode::DEFAULT.install();
    let start = Instant::now();
    let process = Process::current();
    let log = process.settings().log.as_deref();
    let mut dispatch = Dispatch { call, process, errno, mode, logged: log.is_some() };
    let outcome = dispatch.place();
    if let Some(path) = log {
        log::append(path, call, &outcome, start.elapsed());
    }
    dispatch.mode.install();
    outcome.site != Site::Original
}

struct Dispatch<'a> {
    call: &'a Call<'a>,
    process: &'static Process,
    /// What the program will find on return.
    errno: Errno,
    mode: FloatMode,
    logged: bool,
}

impl Dispatch<'_> {
    fn place(&mut self) -> Outcome {
        match self.process.settings().wish {
            Wish::Off => self.skip_below(f64::INFINITY, Reason::Unavailable.because("GRIDLIFT_DEVICE is off")),
            _ if self.mode.traps() => Reason::Guard.because("floating-point exceptions are unmasked").into(),
            Wish::Auto => self.automatic(),
            Wish::Cpu => self.on_cores(self.threads()),
            Wish::Gpu(api, card) => {
                let outcome = self.on_named_gpu(api, card).unwrap_or_else(Outcome::from);
                self.recover(outcome)
            }
        }
    }

    /// A log has a record of every call, so then none skips the runtime.
    fn skip_below(&self, work: f64, refusal: Refusal) -> Outcome {
        if !self.logged {
            self.call.skip_below(work);
        }
        refusal.into()
    }

    fn automatic(&mut self) -> Outcome {
        let estimate = self.call.estimate;
        if estimate.parallel_work < LEAST_WORK {
            return self.skip_below(LEAST_WORK, Reason::Small.because("there is too little work to share"));
        }
        if choice::is_mostly_serial(estimate) {
            return Reason::Small.because("nearly all of the work is sequential").into();
        }
        let mut gpus = self.gpus_for_auto();
        let (mut place, mut machine) = self.choose(gpus.as_deref_mut());
        if let Some(gpus) = gpus.as_deref_mut().filter(|gpus| place == Place::Gpu && !gpus.is_open()) {
            // That was a guess at what the machine has. Look, and choose again.
            gpus.open_best(self.process.settings().card);
            (place, machine) = self.choose(Some(gpus));
        }
        let mut gpus = gpus.filter(|_| place == Place::Gpu);
        let mut gpu = gpus.as_deref_mut().and_then(Gpus::opened);
        if let Some(Err(refusal)) = gpu.as_mut().map(|gpu| gpu.prepare(self.call)) {
            drop(gpus);
            return self.recover(refusal.into());
        }
        let start = Instant::now();
        let outcome = match (gpu, place) {
            (Some(gpu), _) => self.on_gpu(gpu),
            (None, Place::OneCore) => self.on_cores(1),
            (None, _) => self.on_cores(machine.threads),
        };
        drop(gpus);
        if let Some(mut history) = self.history() {
            let seconds = (outcome.site != Site::Original).then(|| start.elapsed().as_secs_f64());
            history.record(place, estimate, &machine, seconds);
        }
        if place == Place::Gpu { self.recover(outcome) } else { outcome }
    }

    fn choose(&self, gpus: Option<&mut Gpus>) -> (Place, Machine) {
        let machine = Machine {
            threads: if self.call.region.cpu_plan.is_some() { self.threads() } else { 1 },
            pool_is_warm: self.process.pool().is_warm(),
            gpu: gpus.as_ref().and_then(|gpus| gpus.offer(self.call)),
        };
        let estimate = self.call.estimate;
        let place = match (self.history(), gpus) {
            (Some(mut history), Some(gpus)) => history.choose(estimate, &machine, &mut gpus.forgone_seconds),
            (Some(mut history), None) => history.choose(estimate, &machine, &mut 0.0),
            (None, _) => choice::by_sizes(estimate, &machine),
        };
        (place, machine)
    }

    /// `None` if runs must repeat whatever the clock says, or if another thread has it.
    fn history(&self) -> Option<MutexGuard<'static, History>> {
        (!self.call.has(Region::BITS_DEPEND_ON_PLACE)).then(|| self.call.record().history.try_lock().ok()).flatten()
    }

    fn gpus_for_auto(&self) -> Option<MutexGuard<'static, Gpus>> {
        if self.gpu_plan().is_err() || host::in_openmp_team() {
            None
        } else if self.call.has(Region::BITS_DEPEND_ON_PLACE) {
            self.process.gpus.lock().ok()
        } else {
            self.process.gpus.try_lock().ok()
        }
    }

    fn threads(&self) -> usize {
        if host::in_openmp_team() { 1 } else { self.process.pool().size() }
    }

    /// Sends a device's own failure to all cores. What the region's data caused would only happen again there.
    fn recover(&mut self, outcome: Outcome) -> Outcome {
        match outcome.refusal {
            Some(refusal) if !matches!(refusal.reason, Reason::Guard | Reason::Flag) => {
                Outcome { refusal: Some(refusal), ..self.on_cores(self.threads()) }
            }
            _ => outcome,
        }
    }

    fn on_cores(&mut self, threads: usize) -> Outcome {
        let Some(plan) = self.call.region.cpu_plan else {
            return Reason::Unavailable.because("the region is not compiled for all cores").into();
        };
        let least_share = match self.process.settings().wish {
            Wish::Auto => LEAST_SHARE,
            _ => LEAST_SHARE.min((self.call.estimate.parallel_work * FORCED_SHARE) as u64),
        };
        let mut cores = Cores::new(self.process.pool(), threads, least_share, self.logged);
        let (ending, mode) = self.run_plan(plan, &mut cores);
        if !ending.finished {
            return Outcome { refusal: ending.refusal, ..Outcome::default() };
        }
        self.errno.update();
        self.mode = mode;
        let mut tally = cores.tally();
        tally.serial_time += ending.own_time;
        Outcome { site: Site::Cpu, tally, refusal: ending.refusal }
    }

    fn gpu_plan(&self) -> Result<Plan> {
        let cause = if !self.mode.rounds_to_nearest() {
            "the rounding mode is not to nearest"
        } else if self.mode.flushes_to_zero() && !self.call.has(Region::FAST_MATH) {
            "the thread flushes subnormals to zero"
        } else if let Some(plan) = self.call.region.gpu_plan {
            return Ok(plan);
        } else {
            "the region is not compiled for a GPU"
        };
        Err(Reason::Unavailable.because(cause))
    }

    fn on_named_gpu(&mut self, api: Api, card: Card) -> Result<Outcome> {
        static WARNED: AtomicBool = AtomicBool::new(false);
        self.gpu_plan()?;
        let mut gpus = self.process.gpus.lock().unwrap_or_else(PoisonError::into_inner);
        let gpu = gpus.open(api, card).inspect_err(|refusal| {
            log::warn_once(&WARNED, &format!("cannot use {}: {}; running on the host", api.name(), refusal.detail));
        })?;
        Ok(self.on_gpu(gpu))
    }

    fn on_gpu(&mut self, gpu: &mut Gpu) -> Outcome {
        let (call, pool, threads, site) = (self.call, self.process.pool(), self.threads(), Site::Gpu(gpu.api()));
        let mut left_by_plan = None;
        let result = self.gpu_plan().and_then(|plan| {
            gpu.transact(call, host::Copier { pool, threads }, self.logged, |transaction| {
                let (ending, _) = self.run_plan(plan, transaction);
                left_by_plan.get_or_insert_with(Errno::save).update();
                ending
            })
        });
        drop(left_by_plan);
        result.map_or_else(Outcome::from, |tally| {
            self.errno.update();
            Outcome { site, tally, refusal: None }
        })
    }

    /// Runs a plan in the program's `errno` and floating-point mode, and returns the mode that it leaves.
    fn run_plan(&self, plan: Plan, executor: &mut dyn Executor) -> (Ending, FloatMode) {
        self.errno.restore();
        self.mode.install();
        let ending = run::run_plan(self.call, plan, executor, self.logged);
        let mode = FloatMode::current();
        FloatMode::DEFAULT.install();
        (ending, mode)
    }
}
