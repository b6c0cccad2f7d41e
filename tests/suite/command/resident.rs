//! Data that stays on a GPU between regions: across files and ranks, and when the device fails.

use std::os::unix::process::ExitStatusExt;

use anyhow::{Context, Result};
use gridlift_harness::{Record, Run, Sandbox, corpus, environment, same_output};

use crate::doubles;

const TARGETS: &str = "--gridlift-targets=cpu,opencl";
const CELLS: u64 = 50_000;
const FIELD_BYTES: u64 = 8 * CELLS;

fn project() -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/resident")?;
    sandbox
        .job("clang-22 -O2 driver.c kernels.c gauge.c -o plain")
        .succeed()?;
    Ok(sandbox)
}

/// Ten steps of `./lifted`, with stale pages protected.
fn ten_steps(sandbox: &Sandbox) -> Result<Run> {
    let job = sandbox.job(&format!("./lifted {CELLS} 10")).on("opencl");
    let run = job.env("GRIDLIFT_STRESS_RESIDENTS", "0").run()?;
    same_output(
        &run,
        &sandbox.job(&format!("./plain {CELLS} 10")).succeed()?,
        None,
    )?;
    Ok(run)
}

#[test]
fn one_flag_keeps_data_on_the_device_across_files() -> Result<()> {
    let sandbox = project()?;
    for lto in ["", "-flto"] {
        let flags = format!("-O2 -fno-inline {lto} {TARGETS} --gridlift-whole-program");
        sandbox
            .job(&format!(
                "gridlift cc {flags} driver.c kernels.c gauge.c -o lifted"
            ))
            .succeed()?;
        let run = ten_steps(&sandbox)?;
        assert!(
            run.used("opencl") && run.moved_bytes() < 4 * FIELD_BYTES,
            "{lto}: {:?}",
            run.homecomings
        );
    }
    Ok(())
}

#[test]
fn a_file_without_the_flag_sees_current_memory_and_the_report_names_its_call() -> Result<()> {
    let sandbox = project()?;
    sandbox.job("clang-22 -O2 -c gauge.c").succeed()?;
    let flags = format!("-O2 -fno-inline {TARGETS} --gridlift-whole-program");
    sandbox
        .job(&format!(
            "gridlift cc {flags} driver.c kernels.c gauge.o -o lifted"
        ))
        .succeed()?;
    let run = ten_steps(&sandbox)?;
    let is_gauge = |record: &&Record| {
        record.callee.as_deref() == Some("gauge") && record.bytes_out == 2 * FIELD_BYTES
    };
    assert_eq!(
        run.homecomings.iter().filter(is_gauge).count(),
        10,
        "{:?}",
        run.homecomings
    );

    sandbox
        .job(&format!("./lifted {CELLS} 10"))
        .env("GRIDLIFT_DEVICE", "opencl")
        .env("GRIDLIFT_LOG", "log")
        .succeed()?;
    let text = sandbox.job("gridlift report log").succeed()?.stdout;
    assert!(
        text.contains("driver.c:17: main: brings 7.6 MiB home in 10 transfers"),
        "{text}"
    );
    assert!(
        text.contains("`gauge`: it calls") && text.contains("--gridlift-whole-program"),
        "{text}"
    );
    assert!(text.contains("1 of 1 loop nest lifted"), "{text}");
    assert!(
        sandbox
            .job("gridlift report --html log")
            .succeed()?
            .stdout
            .contains("driver.c:17: main")
    );
    Ok(())
}

#[test]
fn a_field_that_keeps_coming_home_is_saved_once_and_can_still_be_replayed() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/resident/summaries.c");
    sandbox.build_both(&source, "-O2", TARGETS)?;
    let plain = sandbox.job("./plain").succeed()?;
    let count = |run: &Run, cause: &str| {
        let has_cause = |record: &&Record| record.cause.as_deref() == Some(cause);
        run.homecomings.iter().filter(has_cause).count()
    };

    let run = sandbox.job("./lifted").on("opencl").run()?;
    same_output(&run, &plain, None)?;
    assert!(
        count(&run, "access") > 8 && count(&run, "journal") == 0,
        "{:?}",
        run.homecomings
    );

    for losing_transfer in ["5", "9", "11"] {
        let job = sandbox.job("./lifted").on("opencl");
        let run = job
            .env("GRIDLIFT_STRESS_RESIDENTS", losing_transfer)
            .run()?;
        same_output(&run, &plain, None)?;
        assert!(count(&run, "failure") > 0, "{:?}", run.homecomings);
    }
    Ok(())
}

#[test]
fn under_stress_a_read_that_has_no_guard_faults() -> Result<()> {
    const SEGMENTATION_FAULT: i32 = 11;
    let sandbox = project()?;
    let flags = format!("-O2 -DLIES {TARGETS} --gridlift-whole-program");
    sandbox
        .job(&format!(
            "gridlift cc {flags} driver.c kernels.c gauge.c -o lifted"
        ))
        .succeed()?;
    let run = sandbox
        .job(&format!("./lifted {CELLS} 2"))
        .on("opencl")
        .env("GRIDLIFT_STRESS_RESIDENTS", "0")
        .run()?;
    assert_eq!(run.status.signal(), Some(SEGMENTATION_FAULT));
    Ok(())
}

#[test]
fn ranks_move_only_their_halos() -> Result<()> {
    /// Each of two ranks sends one row of 1,200 numbers, and receives one.
    const HALO_BYTES: u64 = 2 * 2 * 1200 * 8;
    let sandbox = Sandbox::new()?;
    let source = environment::repository("examples/halo.c");
    sandbox
        .job("mpicc -O2 -o plain")
        .arg(&source)
        .env("OMPI_CC", "clang-22")
        .succeed()?;
    sandbox
        .job(&format!("mpicc -O2 {TARGETS} -o lifted"))
        .arg(&source)
        .env("OMPI_CC", "gridlift-cc")
        .succeed()?;
    // Shared memory alone, so that the test opens no network interface.
    let launch =
        "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader -n 2";
    let run = sandbox
        .job(launch)
        .arg("./lifted")
        .on("opencl")
        .env("GRIDLIFT_STRESS_RESIDENTS", "0")
        .succeed()?;
    assert_eq!(
        run.stdout,
        sandbox.job(launch).arg("./plain").succeed()?.stdout
    );

    // Of each rank's 20 sweeps, the first two upload its two plates.
    let mut uploads: Vec<u64> = run
        .log
        .iter()
        .filter(|record| record.device == "opencl")
        .map(|r| r.bytes_in)
        .collect();
    uploads.sort_unstable();
    let later_uploads: u64 = uploads[..2 * 18].iter().sum();
    let is_exchange = |record: &&Record| record.callee.as_deref() == Some("MPI_Sendrecv");
    let downloads: u64 = run
        .homecomings
        .iter()
        .filter(is_exchange)
        .map(|record| record.bytes_out)
        .sum();
    // Nothing is on the device before the first exchange.
    let per_step = later_uploads / 18 + downloads / 19;
    assert!(
        downloads > 0 && per_step <= 2 * HALO_BYTES,
        "{later_uploads} and {downloads}"
    );
    Ok(())
}

#[test]
fn auto_moves_a_whole_step_to_the_card_if_there_is_one() -> Result<()> {
    let sandbox = project()?;
    sandbox.build_both(
        "steady.c".as_ref(),
        "-O2",
        "--gridlift-emit=stages --gridlift-targets=cpu,opencl,cuda",
    )?;
    let plain = sandbox.job("./plain").succeed()?;
    let with_cards = |cards: &str| -> Result<Run> {
        let job = doubles::job(&sandbox, "./lifted", "cuda")?
            .on("auto")
            .env("GRIDLIFT_THREADS", "1");
        let run = job.env("DOUBLE_CARDS", cards).run()?;
        same_output(&run, &plain, None).map(|()| run)
    };
    let run = with_cards("1")?;
    let is_resident =
        |record: &Record| record.device == "cuda" && record.bytes_in + record.bytes_out == 0;
    assert!(run.log[0].device != "cuda" && run.log.iter().any(is_resident));
    let run = with_cards("0")?;
    assert!(!run.used("cuda") && run.homecomings.is_empty());
    Ok(())
}

/// Fails one in so many of the driver's calls in turn, and returns how many of the failures have cost a replay.
fn fail_calls_of_shallow_water(step: usize) -> Result<usize> {
    let program = corpus::applications()?
        .into_iter()
        .find(|program| program.name == "shallow_water");
    let program = program.context("the corpus has no shallow_water")?;
    let sandbox = Sandbox::new()?;
    let own_flags = "--gridlift-emit=stages --gridlift-targets=cpu,opencl,cuda";
    sandbox.build_both(&program.source, &program.flags("x86-64-v3"), own_flags)?;
    let plain = sandbox.job("./plain small").succeed()?;
    let on_double = || doubles::job(&sandbox, "./lifted small", "cuda");
    same_output(&on_double()?.run()?, &plain, None)?;
    let calls = sandbox
        .text("trace")?
        .lines()
        .filter(|line| !line.contains(' '))
        .count();

    let mut replays = 0;
    for (position, call) in (0..calls).step_by(step).enumerate() {
        let job = on_double()?.env("DOUBLE_FAIL_AT", call.to_string());
        let run = job.env("DOUBLE_STICKY", (position % 2).to_string()).run()?;
        same_output(&run, &plain, None).with_context(|| format!("call {call} of {calls}"))?;
        replays += usize::from(
            run.homecomings
                .iter()
                .any(|record| record.cause.as_deref() == Some("failure")),
        );
    }
    println!("{calls} calls, one in {step} failed, {replays} replays");
    Ok(replays)
}

#[test]
fn some_calls_of_the_driver_fail_in_a_long_transaction() -> Result<()> {
    assert!(fail_calls_of_shallow_water(97)? > 3);
    Ok(())
}

#[test]
#[ignore = "runs the program once for each call of the driver, which takes minutes"]
fn each_call_of_the_driver_fails_in_a_long_transaction() -> Result<()> {
    assert!(fail_calls_of_shallow_water(1)? > 300);
    Ok(())
}

#[test]
fn the_log_ends_with_a_run_and_not_with_its_data_coming_home() -> Result<()> {
    let sandbox = project()?;
    let build = format!(
        "gridlift cc -O2 -fno-inline {TARGETS} --gridlift-whole-program driver.c kernels.c gauge.c -o lifted"
    );
    sandbox.job(&build).succeed()?;
    sandbox
        .job(&format!("env GRIDLIFT_LOG=own.log ./lifted {CELLS} 2"))
        .on("opencl")
        .succeed()?;
    let log = sandbox.text("own.log")?;
    let is_homecoming = |line: &str| line.contains(r#""device":"host""#);
    assert!(log.lines().any(is_homecoming), "{log}");
    assert_eq!(log.lines().last().map(is_homecoming), Some(false), "{log}");
    Ok(())
}
