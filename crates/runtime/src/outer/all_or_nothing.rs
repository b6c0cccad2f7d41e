//! Runs a speculative loop whose chunks need not wait for each other: all of them stand, or all are taken back.
//!
//! Each thread keeps one share from call to call, as in a loop that is known to be independent. That suits a call whose
//! whole undo log is short, in a loop that has so far always run to its end.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Mutex, PoisonError};

use gridlift_summary::{Observations, Plan};

use super::faults::Shield;
use super::workspace::{Job, Workspace};
use super::{LastError, Progress, independent, undo};
use crate::guest::{escape, signals};
use crate::host::Pool;
use crate::outcome::Result;

/// A longer log would leave the caches, and add to the program's memory.
const MOST_UNDO_BYTES: u64 = 4 << 20;

/// Whether nothing of a job has to happen in order, and its undo log is short.
pub fn suits(job: &Job) -> bool {
    job.plan.is_speculative
        && job.code.replay.is_none()
        && job.code.advance.is_none()
        && job.summary.seeds.is_empty()
        && job.plan.scratch.is_empty()
        && !job.summary.watches.iter().any(|watch| watch.is_write)
        && undo::bytes_of_call(job.plan, independent::MOST_CHUNKS) <= MOST_UNDO_BYTES
}

/// Returns `None`, with the memory as it was, if any chunk has met something unforeseen.
pub fn run(
    job: &Job,
    observations: &Observations,
    shield: &Shield,
    workspaces: &mut [Mutex<Workspace>],
    pool: &Pool,
) -> Result<Option<Progress>> {
    let division = independent::division(job, workspaces.len());
    // A thread may come to run every share.
    let undo_bytes = undo::bytes_of_call(job.plan, division.chunks * workspaces.len() as u64);
    let mut logs = Vec::new();
    for workspace in workspaces.iter_mut() {
        let workspace = workspace.get_mut().unwrap_or_else(PoisonError::into_inner);
        workspace.prepare(job, 1)?;
        workspace.undo.reserve(undo_bytes)?;
        logs.push(&raw mut workspace.undo);
    }
    // SAFETY: this only runs once the pool has stopped, and a log is whole between any two instructions of a chunk.
    let take_back = || logs.iter().for_each(|&log| unsafe { (*log).restore() });
    let _hook = escape::on_escape(take_back);

    let cancelled = AtomicU32::new(0);
    let last_error = LastError::default();
    let last_state = Mutex::new(Vec::new());
    let run_chunk = |low: u64, high: u64, thread: usize| {
        if cancelled.load(Relaxed) != 0 {
            return;
        }
        // Only the caller can escape, and the pool then waits for the others.
        let _hook = (thread == 0).then(|| escape::on_escape(|| cancelled.store(1, Release)));
        let chunk = job.iterations_of(low..high);
        let mut workspace = workspaces[thread]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: what may fault runs under the shield, and the pool hands out each iteration once.
        let attempt = || unsafe {
            workspace
                .undo
                .save(job.plan, &chunk, observations, job.fresh);
            workspace.begin(job, 0, cancelled.as_ptr() as u64);
            workspace.run(job, &chunk)
        };
        let (ending, error) = signals::admitted(|| LastError::during(|| shield.attempt(attempt)));
        if ending != Some(true) || has_read_what_is_written(job, &workspace) {
            return cancelled.store(1, Release);
        }
        workspace.open_windows(job);
        last_error.note(chunk.start, error);
        if chunk.end == job.iterations {
            let mut state = last_state.lock().unwrap_or_else(PoisonError::into_inner);
            state.clone_from(&workspace.state);
        }
    };
    let threads = pool.run(division, &run_chunk);
    if cancelled.load(Relaxed) != 0 {
        take_back();
        return Ok(None);
    }
    job.publish(&last_state.lock().unwrap_or_else(PoisonError::into_inner));
    Ok(Some(Progress {
        iterations: job.iterations,
        threads,
        error: last_error.value(),
        interruption: None,
    }))
}

fn has_read_what_is_written(job: &Job, workspace: &Workspace) -> bool {
    let is_written = |seen: Range<u64>| {
        Plan::meets(&job.plan.written, &seen) || Plan::meets(&job.plan.written_in_order, &seen)
    };
    (0..job.summary.watches.len())
        .filter_map(|number| workspace.watched(job, number))
        .any(is_written)
}
