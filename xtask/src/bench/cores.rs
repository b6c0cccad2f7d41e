//! Predicts the kernels' speed on many cores, by replaying the task graphs that one core has recorded.
//!
//! The replay knows the shares, the stealing and the tree of wake-ups. It knows nothing of memory, so its figures are
//! upper bounds for the kernels that memory limits.

use std::fmt::Write;

use anyhow::{Context, Result};
use gridlift_harness::corpus::{self, Program};
use gridlift_harness::{Record, Sandbox, TaskSet};

use super::{CHIP, ROUNDS, machine, publish};
use crate::shell;

/// These are predicted at the large size. Two threads are predicted at the medium one, beside a real run.
const MANY_THREADS: [usize; 2] = [16, 64];
/// A thread passes a job on to this many others.
const OFFERS: usize = 8;
/// An assumption: what one level of that tree takes, down and up again, between cores that are spinning.
const LEVEL_SECONDS: f64 = 1e-6;

/// Times the named programs. With no names it takes all, and rewrites the table of the docs.
pub fn run(names: &[&str]) -> Result<()> {
    shell::build()?;
    let programs = if names.is_empty() {
        corpus::programs()?
    } else {
        corpus::named(names)?
    };
    let mut table = String::from(
        "| Program | 2 cores, measured | 2, predicted | 16, predicted | 64, predicted |\n|---|--:|--:|--:|--:|\n",
    );
    for program in &programs {
        let gains = gains(program).with_context(|| program.name.clone())?;
        let cells: Vec<_> = gains.iter().map(|gain| format!("{gain:.1}x")).collect();
        let row = format!("| `{}` | {} |", program.name, cells.join(" | "));
        eprintln!("{row}");
        writeln!(table, "{row}")?;
    }
    writeln!(
        table,
        "\nGains of the lifted loops over the same on one thread, on {}. The first two columns are for the medium size and \
         the best of {ROUNDS} runs, and the others for the large size and one run.",
        machine()?
    )?;
    if names.is_empty() {
        publish("./x bench --cores", &table)?;
    }
    Ok(())
}

/// The measured gain on two threads, and then the predicted ones.
fn gains(program: &Program) -> Result<Vec<f64>> {
    let sandbox = Sandbox::new()?;
    let line = format!(
        "{} {} --gridlift-targets=cpu -o lifted",
        program.language.lifting(),
        program.flags(CHIP)
    );
    sandbox.job(&line).arg(&program.source).succeed()?;
    let seconds = |size: &str, threads: usize, is_recorded: bool| -> Result<f64> {
        let rounds = if size == "large" { 1 } else { ROUNDS };
        let mut best = f64::INFINITY;
        for _ in 0..rounds {
            let run = (sandbox.job(&format!("./lifted {size}")).on("cpu"))
                .env("GRIDLIFT_THREADS", threads.to_string())
                .env("GRIDLIFT_RECORD_TASKS", if is_recorded { "1" } else { "0" })
                .succeed()?;
            best = best.min(run.regions("compute").into_iter().map(replayed).sum());
        }
        Ok(best)
    };
    let medium = seconds("medium", 1, false)?;
    let mut gains = vec![
        medium / seconds("medium", 2, false)?,
        medium / seconds("medium", 2, true)?,
    ];
    let large = seconds("large", 1, false)?;
    for threads in MANY_THREADS {
        gains.push(large / seconds("large", threads, true)?);
    }
    Ok(gains)
}

/// What a region takes if each recorded task set has a core for each share.
fn replayed(region: &Record) -> f64 {
    let saved = |set: &TaskSet| {
        set.recording_seconds + set.shares.iter().flatten().sum::<f64>() - duration(set)
    };
    region.seconds - region.task_sets.iter().map(saved).sum::<f64>()
}

/// The thread that is free first takes the next chunk of its own share, or else of the nearest share that has one.
fn duration(set: &TaskSet) -> f64 {
    let threads = set.shares.len();
    let mut chunks: Vec<_> = set
        .shares
        .iter()
        .map(|share| share.iter().peekable())
        .collect();
    let mut clocks = vec![0.0_f64; threads];
    let mut working: Vec<usize> = (0..threads).collect();
    while let Some(&thread) = working
        .iter()
        .min_by(|&&a, &&b| clocks[a].total_cmp(&clocks[b]))
    {
        let nearest = (0..threads)
            .filter(|&share| (set.steals || share == thread) && chunks[share].peek().is_some())
            .min_by_key(|share| share.abs_diff(thread));
        match nearest.and_then(|share| chunks[share].next()) {
            Some(seconds) => clocks[thread] += seconds,
            None => working.retain(|&other| other != thread),
        }
    }
    let levels = (threads - 1)
        .checked_ilog(OFFERS)
        .map_or(0, |below| below + 1);
    clocks.into_iter().fold(0.0, f64::max) + f64::from(levels) * LEVEL_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stealing_evens_out_a_long_share() {
        let shares = vec![vec![4.0, 4.0, 4.0], vec![1.0]];
        let seconds = |steals| {
            let shares = shares.clone();
            duration(&TaskSet {
                shares,
                steals,
                recording_seconds: 0.0,
            })
        };
        assert_eq!(seconds(false), 12.0 + LEVEL_SECONDS);
        assert_eq!(seconds(true), 8.0 + LEVEL_SECONDS);
    }
}
