//! The runtime leaves the program's names, signals, threads, stacks and cores as they are in the plain build.

use std::thread;

use anyhow::{Context, Result, ensure};
use gridlift_harness::{Job, Run, Sandbox, same_output};

const LOOPS: [&str; 3] = ["relax", "filter", "filter_until_bad"];

/// A sandbox with the sources of `tests/projects/guest`, and its loops compiled as `plain.o` and `lifted.o`.
fn with_loops(targets: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    sandbox
        .job("clang-22 -O2 -fPIC -c loops.c -o plain.o")
        .succeed()?;
    sandbox
        .job(&format!(
            "gridlift cc -O2 -fPIC -c loops.c -o lifted.o --gridlift-targets={targets}"
        ))
        .succeed()?;
    Ok(sandbox)
}

/// Links `./plain` and `./lifted` from the loops and these further arguments.
fn link(sandbox: &Sandbox, arguments: &str) -> Result<()> {
    sandbox
        .job(&format!("clang-22 -O2 plain.o {arguments} -o plain"))
        .succeed()?;
    sandbox
        .job(&format!(
            "gridlift cc -O2 lifted.o {arguments} --gridlift-skip=* -o lifted"
        ))
        .succeed()
        .map(drop)
}

fn on_three_threads(job: Job, device: &str) -> Result<Run> {
    job.on(device).env("GRIDLIFT_THREADS", "3").run()
}

/// Each loop's last run shows that whatever came before has left the threads usable.
fn ensure_loops_are_shared(run: &Run) -> Result<()> {
    for function in LOOPS {
        let last = run.regions(function).pop();
        ensure!(
            last.is_some_and(|record| record.threads > 1),
            "{function}: {last:?}"
        );
    }
    Ok(())
}

#[test]
fn loops_threads_and_the_process_may_end_in_any_way() -> Result<()> {
    let sandbox = with_loops("cpu,opencl")?;
    link(&sandbox, "threads.c -D_FORTIFY_SOURCE=2")?;
    let on_gpu_too = ["jump", "stack", "main-ends-first"];
    for way in [
        "jump",
        "jump-in-thread",
        "cancel",
        "stack",
        "main-ends-first",
        "main-never-calls",
    ] {
        let plain = sandbox.job("./plain").arg(way).succeed()?;
        for device in ["cpu", "auto", "opencl"]
            .into_iter()
            .filter(|&name| name != "opencl" || on_gpu_too.contains(&way))
        {
            let check = || {
                let run = on_three_threads(sandbox.job("./lifted").arg(way), device)?;
                same_output(&run, &plain, None)?;
                ensure!(run.stderr.is_empty(), "{}", run.stderr);
                match device {
                    "cpu" => ensure_loops_are_shared(&run)?,
                    "opencl" => ensure!(
                        run.regions("relax")
                            .pop()
                            .is_some_and(|last| last.device == device)
                    ),
                    _ => {}
                }
                Ok(())
            };
            check().with_context(|| format!("{way} on {device}"))?;
        }
    }
    Ok(())
}

/// The names that the runtime uses from the C library, or has its own versions of, and that ISO C leaves to the program.
fn unreserved_names(sandbox: &Sandbox) -> Result<Vec<String>> {
    const NOT_POSIX: [&str; 2] = ["dlvsym", "gnu_get_libc_version"];
    let object = sandbox
        .job("gridlift --print-link-flags")
        .env("XDG_CACHE_HOME", sandbox.path("cache"))
        .succeed()?;
    let symbols = sandbox
        .job("nm")
        .arg(object.stdout.trim_end())
        .succeed()?
        .stdout;
    let headers =
        "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
    let iso = sandbox
        .job("clang-22 -std=c99 -E -xc -")
        .input(headers)
        .succeed()?
        .stdout;
    let is_reserved = |name: &str| {
        name.starts_with('_')
            || [' ', '*']
                .iter()
                .any(|c| iso.contains(&format!("{c}{name} (")))
    };
    let used = symbols
        .lines()
        .filter_map(|line| line.split_once(" U ").or(line.split_once(" __wrap_")));
    let mut names: Vec<String> = used.map(|(_, name)| name.to_owned()).collect();
    names.retain(|name| !is_reserved(name) && !NOT_POSIX.contains(&name.as_str()));
    names.sort();
    names.dedup();
    Ok(names)
}

#[test]
fn the_program_may_use_the_names_of_posix_for_its_own_functions() -> Result<()> {
    let sandbox = with_loops("cpu")?;
    let names = unreserved_names(&sandbox)?;
    assert!(
        ["read", "fork", "clock_gettime", "pthread_create"]
            .iter()
            .all(|name| names.contains(&name.to_string()))
    );
    let define = |names: &[&String]| {
        let definitions = names
            .iter()
            .map(|name| format!("void {name}(void) {{ puts(\"{name}\"); abort(); }}\n"));
        let prelude = "int puts(const char *);\nvoid abort(void);\n".to_owned();
        sandbox.write(
            "names.c",
            definitions.fold(prelude, |text, definition| text + &definition),
        )?;
        sandbox
            .job("clang-22 -std=c11 -fno-builtin -fPIC -c names.c")
            .succeed()
    };
    link(&sandbox, "digest.c")?;
    let plain = sandbox.job("./plain").succeed()?;
    let check = |line: &str| {
        sandbox.job(line).succeed()?;
        let run = on_three_threads(sandbox.job("./a.out"), "cpu")?;
        same_output(&run, &plain, None)?;
        ensure_loops_are_shared(&run)?;
        same_output(&sandbox.job("./a.out").run()?, &plain, None)?;
        same_output(
            &on_three_threads(sandbox.job("./a.out").env("GRIDLIFT_VERIFY", "1"), "cpu")?,
            &plain,
            None,
        )
    };
    define(&names.iter().collect::<Vec<_>>())?;
    sandbox
        .job("clang-22 -shared names.o -o libnames.so")
        .succeed()?;
    sandbox
        .job("gridlift cc -shared lifted.o -o liblifted.so")
        .succeed()?;
    for inputs in [
        "lifted.o names.o",
        "lifted.o ./libnames.so",
        "./liblifted.so names.o",
        "lifted.o names.o -no-pie",
    ] {
        check(&format!("gridlift cc digest.c {inputs}")).context(inputs)?;
    }
    // A static link has one function of each name, so the runtime cannot get past those that it has no version of.
    let is_needed = |name: &str| {
        ["pthread_", "dl"]
            .iter()
            .any(|family| name.starts_with(family))
            || ["clock_gettime", "bcmp"].contains(&name)
    };
    define(
        &names
            .iter()
            .filter(|name| !is_needed(name))
            .collect::<Vec<_>>(),
    )?;
    check("gridlift cc digest.c lifted.o names.o -static").context("static")
}

#[test]
fn workers_may_use_every_core_of_the_process() -> Result<()> {
    let cores = Sandbox::new()?
        .job("nproc")
        .succeed()?
        .stdout
        .trim_end()
        .to_owned();
    let sandbox = with_loops("cpu")?;
    link(&sandbox, "bound.c -fopenmp")?;
    for is_by_openmp in [true, false] {
        let job = sandbox.job("./lifted");
        let run = if is_by_openmp {
            job.env("OMP_PROC_BIND", "true")
                .env("OMP_PLACES", "threads")
        } else {
            job
        };
        let printed = run.on("cpu").succeed()?.stdout;
        let workers: Vec<_> = printed
            .lines()
            .filter_map(|line| line.strip_prefix("worker "))
            .collect();
        assert!(
            printed.contains("caller 1\n") && workers.iter().all(|count| *count == cores),
            "{printed}"
        );
        assert_eq!(
            workers.is_empty(),
            thread::available_parallelism()?.get() == 1,
            "{printed}"
        );
    }
    Ok(())
}

#[test]
fn verify_ignores_memory_that_the_region_has_freed() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    sandbox.build_both("freed.c".as_ref(), "-O2", "--gridlift-targets=cpu,opencl")?;
    let plain = sandbox.job("./plain").succeed()?;
    for device in ["cpu", "opencl"] {
        let run = sandbox
            .job("./lifted")
            .on(device)
            .env("GRIDLIFT_VERIFY", "1")
            .run()?;
        same_output(&run, &plain, None)?;
        let is_verified = |function| {
            run.stderr
                .contains(&format!("{function}: 3 of 3 runs the same"))
        };
        assert!(
            is_verified("in_passes") && is_verified("consume") && !run.stderr.contains("warning"),
            "{}",
            run.stderr
        );
    }
    Ok(())
}

#[test]
fn a_call_that_is_too_small_makes_no_system_call() -> Result<()> {
    let sandbox = crate::built("main.c", "--gridlift-targets=cpu")?;
    let calls = |program| -> Result<Vec<String>> {
        sandbox
            .job("strace -f -o calls")
            .args([program, "100", "1000"])
            .succeed()?;
        let text = sandbox.text("calls")?;
        // The C library drops the loader's cache just before it starts the program.
        Ok(text
            .lines()
            .skip_while(|line| !line.contains("munmap("))
            .map(String::from)
            .collect())
    };
    assert_eq!(
        calls("./lifted")?.len(),
        calls("./plain")?.len(),
        "{:#?}",
        calls("./lifted")?
    );
    Ok(())
}

#[test]
fn the_temporary_arrays_of_a_time_step_keep_their_pages() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    sandbox.build_both("temporaries.c".as_ref(), "-O2", "--gridlift-targets=cpu")?;
    let plain = sandbox.job("./plain").succeed()?;
    let lifted = on_three_threads(sandbox.job("./lifted"), "cpu")?;
    assert_eq!(lifted.stdout, plain.stdout);
    assert_eq!(plain.stderr, "returned\n");
    assert_eq!(lifted.stderr, "kept\n");
    Ok(())
}

#[test]
fn only_arrays_that_are_filled_and_never_remapped_get_huge_pages() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/guest")?;
    sandbox.build_both("pages.c".as_ref(), "-O2", "--gridlift-targets=cpu")?;
    let job = sandbox.job("strace -f -e trace=madvise -o calls ./lifted");
    same_output(
        &on_three_threads(job, "cpu")?,
        &sandbox.job("./plain").succeed()?,
        None,
    )?;
    let mebibytes = |call: &str| {
        let bytes: u64 = call.split(", ").nth(1)?.parse().ok()?;
        Some((bytes + (1 << 19)) >> 20)
    };
    let calls = sandbox.text("calls")?;
    let advised: Vec<u64> = calls
        .lines()
        .filter(|call| call.contains("MADV_HUGEPAGE"))
        .filter_map(mebibytes)
        .collect();
    // The runtime's own buffers get them too.
    let is_programs = |size: &u64| [8, 10, 12, 16, 20, 24, 26, 28].contains(size);
    assert_eq!(
        Vec::from_iter(advised.into_iter().filter(is_programs)),
        [8, 12, 16],
        "{calls}"
    );
    Ok(())
}
