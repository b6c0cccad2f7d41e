//! Outer loops: judges each call, and shares out the iterations of those that pass.

mod all_or_nothing;
mod attempt;
mod checks;
mod contest;
mod faults;
mod generators;
mod independent;
mod inspection;
mod library;
mod memo;
mod ordered;
pub mod parking;
pub mod pause;
pub mod preference;
mod race;
mod undo;
mod vectors;
mod work_lists;
mod workspace;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use gridlift_abi::{OuterLoop, Region};
use gridlift_summary::{Judgement, Observations, Summary};

use self::contest::Contests;
use self::faults::Shield;
pub use self::faults::recover_from_escape;
use self::inspection::Inspection;
use self::memo::Memo;
use self::parking::Parking;
use self::pause::Halt;
use self::workspace::{Job, Workspace};
use crate::choice::BIG_WORK;
use crate::guest::{Errno, signals};
use crate::host::{FloatMode, Pool};
use crate::outcome::{Outcome, Reason, Refusal, Result, Site};
use crate::region::{Call, array};
use crate::run::Written;

/// After a refusal, calls with this much work together go straight to the original loop.
const WORK_AFTER_REFUSAL: u64 = 3_000_000;
const MOST_SKIPPED_CALLS: u64 = 256;
/// A loop that the source marks as parallel may spend this many times as much on its judgements.
const CONFIDENCE_IN_MARKS: u64 = 4;

/// What the runtime keeps about an outer loop between calls.
#[derive(Default)]
pub struct Notes {
    /// The loops inside it, while its calls are small.
    pub parking: Parking,
    memo: Mutex<Option<Memo>>,
    contests: Mutex<Contests>,
    calls_to_skip: AtomicU32,
    /// The bits of the greatest estimate that is skipped. They compare as the numbers do.
    skipped_estimate: AtomicU64,
    /// For a region: whether an outer loop that it prefers has failed.
    is_let_down: AtomicBool,
    /// Whether some call has run all its iterations, and whether any has been interrupted.
    has_finished: AtomicBool,
    has_been_interrupted: AtomicBool,
}

/// What a call may use.
pub struct Means<'a> {
    pub pool: &'a Pool,
    /// What is known about the loop.
    pub notes: &'a Notes,
    pub threads: usize,
    /// Whether the user has asked for the cores, whatever that costs.
    pub is_forced: bool,
    /// The program's, which the run updates.
    pub errno: &'a mut Errno,
    pub mode: &'a mut FloatMode,
    /// Receives the time of a new judgement.
    pub judging_time: &'a mut Duration,
    /// Receives what the loop writes, if that is to be verified.
    pub written: Option<&'a mut Written>,
}

/// How far a run has got.
struct Progress {
    iterations: u64,
    threads: usize,
    /// What the last call of the maths library to fail has left in `errno`, or 0.
    error: i32,
    /// Why it has stopped early, if it has.
    interruption: Option<Interruption>,
}

/// Why the original loop must take over.
enum Interruption {
    /// A list fills up within this many iterations.
    Full { ahead: u64 },
    /// One of this many iterations does what only the original loop may.
    Stopped { ahead: u64 },
    /// Anything else, in words.
    Unforeseen(String),
}

const LIST_IS_FULL: &str = "a list is full, which only the original loop may deal with";

const PAUSES: &str =
    "the next iteration does what only the original loop may, such as give a list more room";

impl Interruption {
    fn into_refusal(self) -> Refusal {
        match self {
            Self::Full { .. } => Reason::Flag.because(LIST_IS_FULL),
            Self::Stopped { .. } => {
                Reason::Flag.because("an iteration does what only the original loop may")
            }
            Self::Unforeseen(why) => Reason::Flag.because(why),
        }
    }
}

/// What an attempt has found out, whether it has run or not.
struct Findings {
    /// It starts as the object's estimate.
    work: u64,
    halt: Option<Halt>,
}

/// The `errno` of the latest iterations that have set one, with the first of them.
#[derive(Default)]
struct LastError(Mutex<(u64, i32)>);

impl LastError {
    /// Returns what `work` sets `errno` to, or 0.
    fn during<T>(work: impl FnOnce() -> T) -> (T, i32) {
        Errno::set(0);
        let result = work();
        (result, Errno::get())
    }

    fn note(&self, first_iteration: u64, error: i32) {
        if error != 0 {
            let _hold = signals::hold();
            let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            *latest = (*latest).max((first_iteration, error));
        }
    }

    fn value(self) -> i32 {
        self.0
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .1
    }
}

impl Notes {
    /// Runs the iterations in the cheapest way that suits them.
    fn share_out(
        &self,
        job: &Job,
        observations: &Observations,
        shield: Option<&Shield>,
        workspaces: &mut [Mutex<Workspace>],
        pool: &Pool,
    ) -> Result<Progress> {
        if !job.plan.is_speculative && job.code.replay.is_none() && job.code.advance.is_none() {
            return independent::run(job, workspaces, pool);
        }
        let is_reliable = self.has_finished.load(Ordering::Relaxed)
            && !self.has_been_interrupted.load(Ordering::Relaxed);
        if let Some(shield) = shield.filter(|_| is_reliable && all_or_nothing::suits(job)) {
            if let Some(progress) =
                all_or_nothing::run(job, observations, shield, workspaces, pool)?
            {
                return Ok(progress);
            }
            self.has_been_interrupted.store(true, Ordering::Relaxed);
        }
        let progress = ordered::run(job, observations, shield, workspaces, pool)?;
        match progress.interruption {
            Some(_) => self.has_been_interrupted.store(true, Ordering::Relaxed),
            None => self.has_finished.store(true, Ordering::Relaxed),
        }
        Ok(progress)
    }

    /// Hands over the calls of about this size that go to the original loop without a look, this one included.
    pub fn take_calls_to_skip(&self, call: &Call) -> u32 {
        let is_alike =
            call.estimate.parallel_work.to_bits() <= self.skipped_estimate.load(Ordering::Relaxed);
        if is_alike {
            self.calls_to_skip.swap(0, Ordering::Relaxed)
        } else {
            0
        }
    }

    fn is_hopeless(&self) -> bool {
        self.memo
            .try_lock()
            .is_ok_and(|memo| memo.as_ref().is_some_and(Memo::is_hopeless))
    }

    /// Lets so many calls skip the runtime, unless they are much larger. `work` is what one is likely to have.
    fn back_off(&self, call: &Call, calls: u64, work: u64) {
        self.skipped_estimate.store(
            (2.0 * call.estimate.parallel_work).to_bits(),
            Ordering::Relaxed,
        );
        self.calls_to_skip.store(calls as u32, Ordering::Relaxed);
        if let Ok(mut memo) = self.memo.try_lock() {
            memo.iter_mut()
                .for_each(|memo| memo.earn(calls.saturating_mul(work)));
        }
    }
}

/// Runs a call on the cores, in whole or in part, or else says why not.
pub fn run(call: &Call, code: &OuterLoop, means: Means) -> Outcome {
    let is_forced = means.is_forced;
    let notes = means.notes;
    let last_pause = pause::last(call);
    let mut findings = Findings {
        work: call.estimate.parallel_work as u64,
        halt: None,
    };
    let outcome = attempt::run(call, code, means, &mut findings).unwrap_or_else(Outcome::from);
    if let Some(halt) = findings.halt
        && pause::begin(call, halt, last_pause, is_forced)
    {
        let is_explained = |own: &Refusal| own.reason == Reason::Flag;
        let refusal = outcome.refusal.clone().filter(is_explained);
        return Outcome {
            refusal: refusal.or_else(|| Some(Reason::Flag.because(PAUSES))),
            ..outcome
        };
    }
    preference::report(call, &outcome);
    let is_adaptive = !is_forced && call.is_exact_on_cores();
    if outcome.site == Site::Original && last_pause == 0 {
        let work = findings.work;
        if is_adaptive {
            let calls = (WORK_AFTER_REFUSAL / work.max(1)).min(MOST_SKIPPED_CALLS);
            notes.back_off(call, calls, work);
        } else if notes.is_hopeless() {
            // These calls earn no steps, since the estimate of their work is what is in doubt.
            notes.back_off(call, MOST_SKIPPED_CALLS, 0);
        }
    }
    outcome
}

/// Gives `work` what is known of the loop, and a way to read the call's frame.
fn with_memo<T>(
    notes: &Notes,
    call: &Call,
    code: &OuterLoop,
    is_forced: bool,
    work: impl FnOnce(&mut Memo, &dyn Fn(usize) -> i64) -> Result<T>,
) -> Result<T> {
    let busy = |_| Reason::Unavailable.because("another thread is in this loop");
    let mut memo = notes.memo.try_lock().map_err(busy)?;
    let memo = match &mut *memo {
        Some(memo) => memo,
        empty => {
            // SAFETY: an outer loop's summary is static, with the length that it states.
            let summary = Summary::decode(unsafe { array(code.summary, code.summary_length) });
            let summary = summary
                .map_err(|_| Reason::Unavailable.because("its object needs a newer runtime"))?;
            empty.insert(Memo::new(summary, is_forced, call.is_exact_on_cores()))
        }
    };
    // SAFETY: the summary names only words of the frame.
    let input = |offset: usize| unsafe { call.frame().add(offset).cast::<i64>().read() };
    work(memo, &input)
}

/// Whether it is an outer loop whose neighbouring iterations can share a vector.
pub fn has_vector_task(call: &Call) -> bool {
    call.outer_loop()
        .is_some_and(|code| code.vector_task.is_some())
}

/// Whether it is an outer loop that has never been judged, and a sample shows the call to be a small one.
pub fn is_far_below_estimate(call: &Call, notes: &Notes) -> bool {
    let is_small = |memo: &mut Memo, input: &dyn Fn(usize) -> i64| {
        Ok(memo
            .sampled_work(input)
            .is_some_and(|work| work < BIG_WORK as u64))
    };
    call.outer_loop()
        .is_some_and(|code| with_memo(notes, call, code, false, is_small).unwrap_or(false))
}

fn judgement_of(
    notes: &Notes,
    call: &Call,
    code: &OuterLoop,
    memory: &Inspection,
    is_forced: bool,
    judging_time: &mut Duration,
) -> Result<(Arc<Summary>, Arc<Judgement>)> {
    let confidence = if call.has(Region::IS_MARKED_PARALLEL) {
        CONFIDENCE_IN_MARKS
    } else {
        1
    };
    with_memo(notes, call, code, is_forced, |memo, input| {
        memo.earn((call.estimate.parallel_work as u64).saturating_mul(confidence));
        let judgement = memo.judgement(input, memory, is_forced, judging_time)?;
        Ok((Arc::clone(&memo.summary), judgement))
    })
}
