//! One call of an outer loop, from its judgement to the answer in its frame.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use gridlift_abi::{OuterLoop, Region};
use gridlift_summary::{Judgement, Objection, Plan, Summary};

use super::contest::{Contests, Task};
use super::inspection::Inspection;
use super::pause::{self, Halt};
use super::race::Race;
use super::vectors::{LANES, Vectors};
use super::workspace::{Job, Workspace};
use super::{Findings, Interruption, Means, Progress, judgement_of, library};
use crate::guest::escape::OnEscape;
use crate::guest::{Errno, PerProcess, signals};
use crate::host::first_touch::{self, Policy};
use crate::host::{FloatMode, LEAST_SHARE};
use crate::outcome::{Outcome, Reason, Result, Site, Tally};
use crate::region::{Call, array};
use crate::run::Written;

/// An iteration with this much work hardly notices that the regions inside it each start and join the threads.
const AMPLE_ITERATION_WORK: u64 = 10_000_000;
/// A contraction with more work than this gains more from packed panels than from a second thread.
const SMALL_CONTRACTION_WORK: u64 = 20_000;

/// The workspaces of the pool's threads. One call has them at a time.
static WORKSPACES: PerProcess<Mutex<Vec<Mutex<Workspace>>>> = PerProcess::new();

/// A call that has passed its judgement, and is worth sharing out.
struct Attempt<'a> {
    call: &'a Call<'a>,
    code: &'a OuterLoop,
    summary: &'a Summary,
    judgement: &'a Judgement,
    plan: &'a Plan,
    /// Whether the threads may run the last iteration too.
    finishes: bool,
    iterations: u64,
    threads: usize,
    vectors: Option<Vectors<'a>>,
}

pub(super) fn run(
    call: &Call,
    code: &OuterLoop,
    means: Means,
    findings: &mut Findings,
) -> Result<Outcome> {
    if call.has(Region::DRAWS_NUMBERS) {
        library::prepare_generators()?;
    }
    let memory = Inspection::new(means.pool, means.threads);
    let (summary, judgement) = judgement_of(
        means.notes,
        call,
        code,
        &memory,
        means.is_forced,
        means.judging_time,
    )?;
    findings.work = judgement.work.unwrap_or(findings.work);
    let plan = accepted_plan(call, &judgement, findings)?;
    // After a pause, the end of the original loop stops the clock that the first call has started.
    let finishes = plan.finishes && !call.has(Region::NEVER_FINISHES) && pause::last(call) == 0;
    let iterations = plan.iterations - u64::from(plan.finishes && !finishes);
    let worthwhile = if means.is_forced {
        u64::MAX
    } else {
        plan.work / LEAST_SHARE
    };
    let threads = (means.threads as u64).min(iterations).min(worthwhile) as usize;
    let vectors = code
        .vector_task
        .filter(|_| iterations >= LANES)
        .and_then(|task| Vectors::of(task, &summary, plan));
    let runs_alone = means.threads == 1 && threads == 1 && (means.is_forced || vectors.is_some());
    if threads < 2 && !runs_alone {
        findings.halt = (!plan.finishes).then(|| Halt::at_start(iterations + 1));
        return Err(
            Reason::Small.because("the loop has too few iterations or too little work to share")
        );
    }
    let attempt = Attempt {
        call,
        code,
        summary: &summary,
        judgement: &judgement,
        plan,
        finishes,
        iterations,
        threads,
        vectors,
    };
    attempt.run(&memory, means, findings)
}

/// The judgement's plan, unless the iterations depend on each other or the loops inside them do better.
fn accepted_plan<'a>(
    call: &Call,
    judgement: &'a Judgement,
    findings: &mut Findings,
) -> Result<&'a Plan> {
    let plan = match &judgement.verdict {
        Ok(plan) => plan,
        Err(Objection::Dependent(why)) => return Err(Reason::Guard.because(why.clone())),
        Err(Objection::Stops(what)) => {
            findings.halt = Some(Halt::at_start(1));
            return Err(Reason::Guard.because(format!("the first iteration {what}")));
        }
        Err(Objection::OverBudget) => unreachable!("such a judgement is not kept"),
    };
    if Plan::meets(&plan.variables, &Errno::location()) {
        return Err(
            Reason::Guard.because("the loop uses `errno`, of which each thread has its own")
        );
    }
    if call.has(Region::HOLDS_ONLY_REGIONS)
        && plan.work > plan.iterations.saturating_mul(AMPLE_ITERATION_WORK)
    {
        return Err(Reason::Small.because("the loops inside it have enough work for all cores"));
    }
    if call.has(Region::PACKS_OPERANDS)
        && plan.work > plan.iterations.saturating_mul(SMALL_CONTRACTION_WORK)
    {
        return Err(Reason::Small.because("the contraction inside it gains more by itself"));
    }
    Ok(plan)
}

impl Attempt<'_> {
    fn run(
        &self,
        memory: &Inspection,
        mut means: Means,
        findings: &mut Findings,
    ) -> Result<Outcome> {
        let Self {
            call,
            plan,
            iterations,
            threads,
            ..
        } = *self;
        // From here on, signals are only admitted while iterations run.
        let _hold = signals::hold();
        let favourite = Task::by_sizes(iterations, threads);
        let task = (self.contests(&means)).map_or(favourite, |mut contests| {
            contests.choose(plan.work, favourite)
        });
        let workspaces = WORKSPACES
            .get()
            .try_lock()
            .map_err(|_| Reason::Unavailable.because("the cores are busy with another loop"))?;
        // An escape leaves the caller's own workspace locked.
        let mut workspaces = OnEscape::new(workspaces, |mut workspaces| workspaces.clear());
        if workspaces.len() < threads {
            workspaces.resize_with(threads, Mutex::default);
        }
        let state_words = (self.summary.state_bytes / size_of::<u64>()) as u64;
        // SAFETY: the frame starts with the state.
        let initial = unsafe { array(call.frame().cast::<u64>(), state_words) }.to_vec();
        let mut read_scratch = plan.scratch.iter().flat_map(|piece| &piece.read);
        if !plan.is_speculative && !read_scratch.all(|range| memory.is_readable(range)) {
            return Err(
                Reason::Guard.because("a part of its scratch that it may read is not mapped")
            );
        }
        let fresh = self.prepare_pages(&means);
        let is_first_call =
            (self.contests(&means)).is_some_and(|contests| contests.is_new(plan.work));
        let own_workspace = workspaces[0]
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        own_workspace.race = Race::within(plan.work, iterations, threads)
            .filter(|_| is_first_call && task == Task::Vector);
        let winner = OnceLock::new();
        let job = Job {
            code: self.code,
            summary: self.summary,
            plan,
            frame: call.frame(),
            initial: &initial,
            iterations,
            vectors: self.vectors.as_ref().filter(|_| task == Task::Vector),
            winner: &winner,
            fresh: &fresh,
        };
        let shield = plan.is_speculative.then(|| memory.shield());

        let start = Instant::now();
        means.mode.install();
        let progress = means.notes.share_out(
            &job,
            &self.judgement.observations,
            shield,
            &mut workspaces[..threads],
            means.pool,
        );
        *means.mode = FloatMode::current();
        FloatMode::DEFAULT.install();
        let mut progress = progress?;
        findings.halt = self.halt_after(&progress);
        let refusal = progress.interruption.take().map(Interruption::into_refusal);
        if progress.iterations == 0 {
            return Ok(Outcome {
                refusal,
                ..Outcome::default()
            });
        }

        if let Some(mut contests) = self.contests(&means).filter(|_| refusal.is_none()) {
            contests.record(plan.work, task, start.elapsed());
            if let Some(&winner) = winner.get() {
                contests.promote(plan.work, winner);
            }
        }
        self.hand_back(&progress, &mut means);
        let tally = Tally {
            device_time: start.elapsed(),
            launches: 1,
            threads: progress.threads as u64,
            lanes: job.group_size(),
            ..Tally::default()
        };
        Ok(Outcome {
            site: Site::Cpu,
            device_name: None,
            tally,
            refusal,
        })
    }

    /// The times of the scalar and the vector task. Where the flags let those round otherwise, the clock has no say.
    fn contests<'a>(&self, means: &Means<'a>) -> Option<MutexGuard<'a, Contests>> {
        let has_contest =
            self.vectors.is_some() && !means.is_forced && self.call.is_exact_on_cores();
        has_contest.then(|| means.notes.contests.try_lock().ok())?
    }

    /// Gets the pages of the arrays that the loop fills ready, and returns those arrays that have never been written.
    fn prepare_pages(&self, means: &Means) -> Vec<Range<u64>> {
        let policy = if means.is_forced {
            Policy::Untimed
        } else if self.plan.is_speculative {
            Policy::TimeSome
        } else {
            Policy::TimeAll
        };
        // Saving fresh pages for an undo log is slow even in a short array. Only a call with new inputs is likely to have one.
        let saves_new_arrays = self.plan.is_speculative && !means.judging_time.is_zero();
        let mut fresh = self.plan.filled.clone();
        fresh.retain(|filled| {
            first_touch::prepare(filled, policy, means.pool, self.threads)
                || saves_new_arrays && first_touch::is_fresh(filled)
        });
        fresh
    }

    /// Where the threads may take over again from the original loop, if they may.
    fn halt_after(&self, progress: &Progress) -> Option<Halt> {
        let work = self.plan.work / self.plan.iterations * progress.iterations;
        let halt = |ahead: u64, repaying_work: u64| Halt {
            done: progress.iterations,
            has_repaid: work >= repaying_work,
            ahead,
        };
        match progress.interruption {
            Some(Interruption::Full { ahead }) => Some(halt(ahead, pause::REPAYING_WORK)),
            // The length of a chunk follows the clock, so it must not decide any bits.
            Some(Interruption::Stopped { ahead }) if self.call.is_exact_on_cores() => {
                Some(halt(ahead, pause::REPAYING_WORK_OF_STOP))
            }
            None if !self.plan.finishes => Some(halt(1, pause::REPAYING_WORK)),
            Some(_) | None => None,
        }
    }

    /// Tells the program what the threads have done.
    fn hand_back(&self, progress: &Progress, means: &mut Means) {
        if progress.error != 0 {
            Errno::set(progress.error);
            means.errno.update();
        }
        let has_finished = self.finishes && progress.iterations == self.iterations;
        let answer = if has_finished {
            OuterLoop::FINISHED
        } else {
            OuterLoop::RESUME
        };
        // SAFETY: the frame's first word is for this.
        unsafe { self.call.frame().cast::<u64>().write(answer) };
        if let Some(written) = &mut means.written {
            note_writes(written, self.summary, self.plan, has_finished);
        }
    }
}

fn note_writes(written: &mut Written, summary: &Summary, plan: &Plan, has_finished: bool) {
    if !has_finished {
        return written.mark_partial();
    }
    for span in plan.writes.iter().filter(|span| !plan.has_blocks_for(span)) {
        written.add_range(span.hull.clone(), &summary.array(span.array).name);
    }
    let blocks = plan.blocks.iter().flat_map(|own| &own.written);
    let scratch = plan.scratch.iter().flat_map(|piece| &piece.written);
    scratch
        .chain(blocks)
        .chain(&plan.written_in_order)
        .for_each(|range| written.add_range(range.clone(), ""));
}
