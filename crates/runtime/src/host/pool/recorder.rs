//! Records the task graph of a run, so that a simulator can replay it for more cores than this machine has.
//!
//! The caller runs every chunk of every share itself, and times each. One job follows another, so the jobs in their
//! order are the whole graph.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use serde_json::{Value, json};

use super::job::part;
use super::{Body, Division};

#[derive(Default)]
pub struct Recorder {
    jobs: Mutex<Vec<Job>>,
}

struct Job {
    /// For each thread, the seconds of each chunk of its share.
    shares: Vec<Vec<f64>>,
    steals: bool,
    /// What it has taken to time the chunks and to keep their times, which a real run would not do.
    recording_seconds: f64,
}

impl Recorder {
    /// Runs a job as so many threads would divide it.
    pub fn run(&self, division: Division, threads: usize, body: &Body) {
        let job_start = Instant::now();
        let chunk = division.chunk(threads);
        let run_share = |thread: usize| {
            let share = part(division.items, threads as u64, thread as u64);
            let time_chunk = |first: u64| {
                let start = Instant::now();
                // One thread's scratch memory stays in this core's cache, as each real thread's would in its own.
                body(first, share.end.min(first + chunk), 0);
                start.elapsed().as_secs_f64()
            };
            share
                .clone()
                .step_by(chunk as usize)
                .map(time_chunk)
                .collect()
        };
        let shares: Vec<Vec<f64>> = (0..threads).map(run_share).collect();
        let working_seconds: f64 = shares.iter().flatten().sum();
        let job = Job {
            recording_seconds: job_start.elapsed().as_secs_f64() - working_seconds,
            shares,
            steals: division.steals(),
        };
        self.jobs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(job);
    }

    /// The jobs since the last time, as the log holds them.
    pub fn take(&self) -> Value {
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let describe = |job: Job| {
            json!({
                "shares": job.shares,
                "steals": job.steals,
                "recording_seconds": job.recording_seconds,
            })
        };
        jobs.drain(..).map(describe).collect()
    }
}
