//! Loops with little to gain, with nothing set. No time is asserted: these are the decisions that need no clock.

use anyhow::{Result, ensure};
use gridlift_harness::{Record, Sandbox, environment, same_output};

/// The log of a program of `corpus/unrewarding`, which has printed what its plain build does.
fn log_of(name: &str, arguments: &str) -> Result<Vec<Record>> {
    log_on_threads(name, arguments, "2")
}

fn log_on_threads(name: &str, arguments: &str, threads: &str) -> Result<Vec<Record>> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository(&format!("corpus/unrewarding/{name}.c"));
    sandbox.build_both(&source, "-O2 -lm", "--gridlift-targets=cpu")?;
    let run = sandbox
        .job(&format!("./lifted {arguments}"))
        .on("auto")
        .env("GRIDLIFT_THREADS", threads)
        .run()?;
    same_output(
        &run,
        &sandbox.job(&format!("./plain {arguments}")).succeed()?,
        None,
    )?;
    Ok(run.log)
}

fn assert_stays_because(log: &[Record], cause: &str) -> Result<()> {
    let first = &log[0];
    ensure!(
        first.device == "original" && first.detail.as_ref().is_some_and(|own| own.contains(cause)),
        "{first:?}"
    );
    Ok(())
}

#[test]
fn a_first_call_does_not_compare_rows_that_are_too_short_to_repay_it() -> Result<()> {
    assert_stays_because(
        &log_of("shared_row", "3000000 1")?,
        "checking that the rows do not overlap",
    )
}

#[test]
fn a_first_call_does_not_copy_a_range_that_one_outlier_has_widened() -> Result<()> {
    assert_stays_because(
        &log_on_threads("wide_histogram", "2000000 1", "8")?,
        "bytes beside the program's own",
    )
}

#[test]
fn a_first_call_on_two_threads_only_risks_an_inspector_that_cannot_rule_it_out() -> Result<()> {
    assert_stays_because(
        &log_of("wide_histogram", "4000000 1")?,
        "the original loops may be the fastest",
    )?;
    let gather = log_of("light_gather", "4000000 1")?;
    ensure!(gather[0].device == "cpu", "{gather:?}");
    Ok(())
}

#[test]
fn the_original_loops_are_timed_within_the_first_calls() -> Result<()> {
    let log = log_of("light_sweep", "2000000 4")?;
    ensure!(
        log[0].device == "cpu" && log.iter().any(|record| record.device == "original"),
        "{log:?}"
    );
    Ok(())
}

#[test]
fn a_triangular_solve_is_turned_away_after_its_first_iterations() -> Result<()> {
    assert_stays_because(
        &log_of("back_substitution", "4000000 1")?,
        "two iterations may use the same element",
    )
}

/// There is no log here, since that makes every call come to the runtime.
#[test]
fn a_short_function_keeps_its_body_for_small_calls_and_still_shares_a_large_one() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/small_then_large.c");
    sandbox.build_both(&source, "-O2 -g", "--gridlift-targets=cpu")?;
    let symbols = sandbox.job("nm lifted").succeed()?.stdout;
    let functions = [
        "by_count",
        "by_bounds",
        "by_pointers",
        "by_global",
        "by_later_global",
    ];
    for (number, function) in functions.into_iter().enumerate() {
        let has_shortcut = symbols.contains(&format!(" {function}.lifted"));
        ensure!(
            has_shortcut == (function != "by_later_global"),
            "{function}: {symbols}"
        );
        let mut lifted = sandbox
            .job(&format!("./lifted {number}"))
            .env("GRIDLIFT_THREADS", "2");
        let run = lifted.succeed()?;
        let plain = sandbox.job(&format!("./plain {number}")).succeed()?;
        ensure!(
            run.stdout == plain.stdout && run.stderr == "alone\nshared\n",
            "{function}: {}",
            run.stderr
        );
    }
    Ok(())
}

#[test]
fn the_original_loops_keep_their_vectors_when_an_array_goes_to_the_runtime() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    let remarks = "-Rpass=loop-vectorize|gridlift -Rpass-missed=loop-vectorize";
    let compile = format!("gridlift cc -O3 -march=x86-64-v3 -c own_array.c {remarks}");
    let stderr = sandbox.job(&compile).succeed()?.stderr;
    for line in [14, 16] {
        let says = |words: &str| stderr.contains(&format!("own_array.c:{line}:3: remark: {words}"));
        ensure!(
            says("lifted") && says("vectorized loop") && !says("loop not vectorized"),
            "{stderr}"
        );
    }
    Ok(())
}

#[test]
fn an_original_loop_keeps_the_vectors_that_depend_on_the_test_before_it() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    let remarks = "-Rpass=loop-vectorize|gridlift";
    let compile = format!("gridlift cc -O3 -march=x86-64-v3 -c last_match.c {remarks}");
    let stderr = sandbox.job(&compile).succeed()?.stderr;
    let says = |words: &str| stderr.contains(&format!("last_match.c:7:3: remark: {words}"));
    ensure!(says("lifted") && says("vectorized loop"), "{stderr}");
    Ok(())
}

#[test]
fn a_program_whose_loops_run_as_written_keeps_the_layout_of_its_heap() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/heap_layout.c");
    sandbox.build_both(&source, "-O2", "--gridlift-targets=cpu")?;
    let symbols = sandbox.job("nm lifted").succeed()?.stdout;
    ensure!(symbols.contains("gridlift_run_v1"), "nothing is lifted");
    let [plain, lifted] = ["./plain", "./lifted"].map(|program| sandbox.job(program).succeed());
    same_output(&lifted?, &plain?, None)
}

#[test]
fn three_long_lines_get_threads_and_not_the_lanes_of_one_vector() -> Result<()> {
    let log = log_of("few_long_lines", "3000000 1")?;
    ensure!(log[0].device == "cpu" && log[0].threads == 2, "{log:?}");
    Ok(())
}

#[test]
fn a_time_loop_with_long_steps_has_each_of_them_shared_out() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/cursor_steps.c");
    sandbox.build_both(&source, "-O2 -lm", "--gridlift-targets=cpu")?;
    let lifted = sandbox.job("./lifted").on("auto");
    let run = lifted.env("GRIDLIFT_THREADS", "2").run()?;
    same_output(&run, &sandbox.job("./plain").succeed()?, None)?;
    let first = &run.log[0];
    ensure!(first.device == "cpu" && first.launches >= 10, "{first:?}");
    Ok(())
}

#[test]
fn tiny_nests_of_one_long_call_run_as_written() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/programs/mapping/small_nests.c");
    sandbox.build_both(&source, "-O2 -lm", "--gridlift-targets=cpu")?;
    let plain = sandbox.job("./plain").succeed()?;
    // Each of 40 steps has 2 sweeps and 500 tiny nests, of which the first 32 might be edges.
    for (device, launches) in [("auto", 40 * (2 + 32)), ("cpu", 40 * (2 + 500))] {
        let lifted = sandbox.job("./lifted").on(device);
        let run = lifted.env("GRIDLIFT_THREADS", "2").run()?;
        same_output(&run, &plain, None)?;
        ensure!(run.log[0].launches == launches, "{:?}", run.log);
    }
    Ok(())
}

#[test]
fn a_loop_whose_lengths_are_powers_of_two_is_counted_and_not_guessed() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("corpus/applications/pencil_transform.c");
    sandbox.build_both(&source, "-O2 -lm", "--gridlift-targets=cpu")?;
    let run = sandbox.job("./lifted small").on("auto").run()?;
    let transforms: Vec<Record> = (run.log.into_iter())
        .filter(|record| record.function == "compute")
        .collect();
    assert_stays_because(&transforms, "there is too little work to share")
}

#[test]
fn blocks_behind_static_pointers_stay_apart_in_the_whole_file() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    let compile =
        "gridlift cc -O3 -march=x86-64-v3 -c static_blocks.c -Rpass=slp-vectorizer|gridlift";
    let stderr = sandbox.job(compile).succeed()?.stderr;
    let says = |line: u32, words: &str| {
        let place = format!("static_blocks.c:{line}:");
        stderr
            .lines()
            .any(|remark| remark.contains(&place) && remark.contains(words))
    };
    ensure!(
        says(12, "lifted") && says(14, "SLP vectorized") && says(19, "SLP vectorized"),
        "{stderr}"
    );
    Ok(())
}

#[test]
fn a_young_process_only_sets_the_cores_up_for_a_long_call() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("corpus/unrewarding/light_sweep.c");
    sandbox.build_both(&source, "-O2 -lm", "--gridlift-targets=cpu")?;
    // The harness names a number of threads, which would start them at once.
    let log_with = |elements: u32| {
        let unset = "env -u GRIDLIFT_THREADS -u OMP_NUM_THREADS";
        let mut job = sandbox
            .job(&format!("{unset} ./lifted {elements} 1"))
            .on("auto");
        job.succeed().map(|run| run.log)
    };
    assert_stays_because(&log_with(1_000_000)?, "too short to repay")?;
    let long = log_with(16_000_000)?;
    ensure!(long[0].device == "cpu", "{long:?}");
    Ok(())
}

#[test]
fn an_idle_call_hides_no_large_one() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/idle_sizes.c");
    sandbox.build_both(&source, "-O2", "--gridlift-targets=cpu")?;
    let symbols = sandbox.job("nm lifted").succeed()?.stdout;
    ensure!(symbols.contains("scale.idle"), "it has no key");
    // A log would make every call come to the runtime.
    let mut run = sandbox.job("./lifted 4000").env("GRIDLIFT_THREADS", "2");
    let printed = run.succeed()?.stdout;
    ensure!(printed == "1\n2 threads\n", "{printed}");
    Ok(())
}

#[test]
fn brief_calls_hide_no_later_ones_whose_data_makes_them_long() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/brief_then_long.c");
    sandbox.build_both(&source, "-O2", "--gridlift-targets=cpu")?;
    let symbols = sandbox.job("nm lifted").succeed()?.stdout;
    ensure!(symbols.contains("refine.rests"), "it cannot rest");
    let mut run = sandbox.job("./lifted").env("GRIDLIFT_THREADS", "2");
    let printed = run.succeed()?.stdout;
    ensure!(printed == "2\n2 threads\n", "{printed}");
    Ok(())
}

#[test]
fn bounds_from_tables_are_sampled_before_a_loop_is_judged() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/guest/block_tables.c");
    sandbox.build_both(&source, "-O2", "--gridlift-targets=cpu")?;
    let first_call = |side: u32| {
        let job = sandbox.job(&format!("./lifted {side}")).on("auto");
        job.env("GRIDLIFT_THREADS", "2")
            .succeed()
            .map(|run| run.log)
    };
    // The records of the loops inside it end first.
    let mut small = first_call(5)?;
    small.sort_by_key(|record| record.line);
    assert_stays_because(&small, "too short to repay")?;
    let large = first_call(40)?;
    ensure!(large.iter().any(|record| record.threads == 2), "{large:?}");
    Ok(())
}

#[test]
fn one_thread_still_runs_neighbouring_iterations_in_a_vector() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("corpus/applications/cell_matrices.c");
    sandbox.build_both(
        &source,
        "-O3 -march=x86-64-v3 -lm",
        "--gridlift-targets=cpu",
    )?;
    let job = sandbox.job("./lifted medium").on("auto");
    let run = job.env("GRIDLIFT_THREADS", "1").run()?;
    same_output(&run, &sandbox.job("./plain medium").succeed()?, None)?;
    ensure!(
        run.log.iter().any(|record| record.lanes > Some(1)),
        "{:?}",
        &run.log[..5]
    );
    Ok(())
}

const SIMULATED_TIME: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    enum { CELLS = 5000 };
    double now[CELLS], next[CELLS];
    __attribute__((noinline)) void advance(double time, double end, double step) {
        while (time < end) {
            for (int i = 0; i < CELLS; i++) next[i] = now[CELLS - 1 - i] + step;
            for (int i = 0; i < CELLS; i++) now[i] = next[i] / 2;
            time += step;
        }
    }
    int main(int argc, char **argv) {
        advance(atof(argv[1]), atof(argv[2]), atof(argv[3]));
        printf("%a\n", now[7]);
    }
"#;

#[test]
fn the_size_of_a_loop_over_simulated_time_follows_from_its_step() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("time.c", SIMULATED_TIME)?;
    sandbox.build_both("time.c".as_ref(), "-O2", "--gridlift-targets=cpu")?;
    let work = |times: &str| -> Result<f64> {
        let run = sandbox.job(&format!("./lifted {times}")).on("cpu").run()?;
        let plain = sandbox.job(&format!("./plain {times}")).succeed()?;
        same_output(&run, &plain, None).map(|()| run.log[0].work)
    };
    let one_step = work("0 1 1")?;
    for (times, steps) in [("0 3 0.001", 3000.0), ("1000 1001 0.01", 100.0)] {
        let guess = work(times)? / one_step;
        assert!((0.85..1.15).contains(&(guess / steps)), "{times}: {guess}");
    }
    Ok(())
}

#[test]
fn bounds_from_a_table_are_guessed_from_the_extents_of_the_array() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("corpus/applications/multiblock.f90");
    sandbox.build_both(&source, "-O3 -ffp-contract=off", "--gridlift-targets=cpu")?;
    let run = sandbox.job("./lifted small").on("auto").run()?;
    let sweeps: Vec<Record> = (run.log.into_iter())
        .filter(|record| record.function.ends_with("compute"))
        .collect();
    // A sweep visits 3,000 cells. Three bounds of 100 each would make that ten million.
    let is_near_truth = |record: &Record| (1e4..1e6).contains(&record.work);
    ensure!(
        !sweeps.is_empty() && sweeps.iter().all(is_near_truth),
        "{sweeps:?}"
    );
    Ok(())
}
