//! Runs iterations that the plan has shown to be independent, in any order.

use std::sync::{Mutex, PoisonError};

use super::workspace::{Job, Workspace};
use super::{LastError, Progress};
use crate::guest::signals;
use crate::host::{Division, Pool};
use crate::outcome::Result;
use crate::warning;

/// The operations that repay taking one more chunk of a share.
const LEAST_CHUNK_WORK: u64 = 60_000;
pub const MOST_CHUNKS: u64 = 32;

/// Its items are the job's groups of iterations.
pub fn division(job: &Job, threads: usize) -> Division {
    Division {
        items: job.iterations.div_ceil(job.group_size()),
        threads,
        chunks: (job.plan.work / threads as u64 / LEAST_CHUNK_WORK).clamp(1, MOST_CHUNKS),
    }
}

pub fn run(job: &Job, workspaces: &mut [Mutex<Workspace>], pool: &Pool) -> Result<Progress> {
    for workspace in workspaces.iter_mut() {
        workspace
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .prepare(job, 1)?;
    }
    let last_error = LastError::default();
    let division = division(job, workspaces.len());
    // Each thread gets the part of the arrays that it has in its cache from the loops that run forwards.
    let runs_backwards = job.plan.writes.first().is_some_and(|span| span.stride < 0);
    let run_chunk = |low, high, thread: usize| {
        let chunk = job.iterations_of(if runs_backwards {
            division.items - high..division.items - low
        } else {
            low..high
        });
        let mut workspace = workspaces[thread]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: what is copied in has been found readable, and the pool hands out each iteration once.
        let (has_run, error) = LastError::during(|| unsafe {
            workspace.begin(job, 0, (&raw const NEVER_CANCELLED) as u64);
            workspace.run(job, &chunk)
        });
        if !has_run {
            warning::warn(
                "a loop has taken a branch that was proved impossible; please report this",
            );
            std::process::abort();
        }
        last_error.note(chunk.start, error);
        if chunk.end == job.iterations {
            workspace.write_scratch_back(job, 0);
            job.publish(&workspace.state);
        }
    };
    let threads = signals::admitted(|| pool.run_work(job.plan.work, division, &run_chunk));
    Ok(Progress {
        iterations: job.iterations,
        threads,
        error: last_error.value(),
        interruption: None,
    })
}

static NEVER_CANCELLED: u32 = 0;
