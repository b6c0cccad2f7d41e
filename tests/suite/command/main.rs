//! The command and the runtime, used as a user would. Which loops lift is the business of the `files` tests.

mod builds;
mod compiling;
mod devices;
mod doubles;
mod faults;
mod flags;
mod gnu;
mod guest;
mod homecomings;
mod kernels;
mod linking;
mod loops;
mod losses;
mod manual;
mod mpi;
mod polly_acc;
mod profile;
mod python;
mod queueing;
mod reasons;
mod registers;
mod released;
mod relifting;
mod remarks;
mod report;
mod resident;
mod rounding;
mod running;
mod rust;
mod several_cards;
mod sharing;
mod spellings;
mod tensor_cores;
mod tools;
mod tuning;

use anyhow::{Result, ensure};
use gridlift_harness::{Job, Run, Sandbox, same_output};

/// A sandbox with the sources of `tests/projects/mixed`.
fn project() -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/mixed")?;
    Ok(sandbox)
}

/// The same, with `smooth.c` and a main file built into `./plain` and `./lifted`.
fn built(main: &str, own_flags: &str) -> Result<Sandbox> {
    let sandbox = project()?;
    sandbox.build_both(main.as_ref(), "-O2 smooth.c", own_flags)?;
    Ok(sandbox)
}

/// Runs a job that must print what the plain build did, with each of the functions on all cores.
fn assert_lifts(job: Job, plain: &Run, functions: &[&str]) -> Result<()> {
    let run = job.on("cpu").run()?;
    same_output(&run, plain, None)?;
    for function in functions {
        ensure!(
            run.regions(function)
                .iter()
                .any(|record| record.device == "cpu"),
            "{function}: {:?}",
            run.log
        );
    }
    Ok(())
}

/// Runs a job that must fail with status 1 and this text.
fn assert_refuses(mut job: Job, text: &str) -> Result<()> {
    let run = job.run()?;
    ensure!(
        run.status.code() == Some(1) && run.stderr.contains(text),
        "{}: {}",
        run.status,
        run.stderr
    );
    Ok(())
}
