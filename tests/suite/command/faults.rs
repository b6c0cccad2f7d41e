//! Faults of the host: no memory, a bad cache, and a compiler part that crashes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::{Context, Result};
use gridlift_harness::{Sandbox, environment, same_output};

use crate::{assert_lifts, built, doubles};

#[test]
fn each_allocation_may_fail() -> Result<()> {
    let sandbox = built("starved.c", "--gridlift-targets=cpu")?;
    let plain = sandbox.job("./plain").succeed()?.stdout;
    let job = |device| {
        sandbox
            .job("./lifted")
            .env("GRIDLIFT_DEVICE", device)
            .env("GRIDLIFT_THREADS", "3")
    };
    for mut job in [
        job("cpu"),
        job("auto"),
        job("cpu").env("GRIDLIFT_LOG", "log"),
    ] {
        let answers = job.succeed()?.stdout;
        println!("{} allocations", answers.lines().count() - 1);
        assert!(
            answers.lines().count() > 10 && answers.lines().all(|line| line == plain.trim_end()),
            "{answers}"
        );
    }
    Ok(())
}

/// Returns whether the driver had to compile.
fn compiles(sandbox: &Sandbox, cache: &str, doomed_call: Option<usize>) -> Result<bool> {
    let job = doubles::job(sandbox, "./lifted", "opencl")?.env("GRIDLIFT_CACHE", cache);
    let run = job
        .env(
            "DOUBLE_FAIL_AT",
            doomed_call.map_or("-1".into(), |call| call.to_string()),
        )
        .run()?;
    same_output(&run, &sandbox.job("./plain").succeed()?, None)?;
    assert!(run.used("opencl") && run.stderr.is_empty(), "{run:?}");
    Ok(sandbox.text("trace")?.contains("clCreateProgramWithIL"))
}

#[test]
fn kernels_are_compiled_once_and_a_bad_cache_costs_only_time() -> Result<()> {
    let sandbox = built("main.c", "--gridlift-targets=cpu,opencl")?;
    assert_eq!(
        [
            compiles(&sandbox, "é kept", None)?,
            compiles(&sandbox, "é kept", None)?
        ],
        [true, false]
    );

    let restore = sandbox
        .text("trace")?
        .lines()
        .position(|call| call == "clCreateProgramWithBinary");
    assert!(compiles(&sandbox, "é kept", restore)?);

    let file = sandbox
        .files("é kept", "bin")
        .pop()
        .context("nothing is kept")?;
    let mut bytes = fs::read(&file)?;
    let last = bytes.len() - 1;
    bytes[last] ^= 1;
    for damaged in [&bytes[..], &bytes[..last / 2], &[]] {
        fs::write(&file, damaged)?;
        assert!(compiles(&sandbox, "é kept", None)?);
    }
    assert!(!compiles(&sandbox, "é kept", None)?);

    // Not even root can make a folder there.
    assert!(compiles(&sandbox, "/dev/null/kernels", None)?);

    // A full disk: the draft, which is named after the process, leads to a device that takes nothing.
    fs::remove_file(&file)?;
    let script = format!(
        "ln -s /dev/full '{}'$$ && exec ./lifted",
        file.with_extension("").display().to_string() + "."
    );
    let run = sandbox
        .job("sh -c")
        .arg(script)
        .on("opencl")
        .env("GRIDLIFT_CACHE", "é kept")
        .succeed()?;
    assert!(
        run.used("opencl") && fs::read_dir(sandbox.path("é kept"))?.next().is_none(),
        "{run:?}"
    );
    Ok(())
}

/// Installs the command in `bin`, with a shell script in place of its back end.
fn replace_back_end(sandbox: &Sandbox, script: &str) -> Result<()> {
    let built = environment::release_folder();
    sandbox.write("bin/gridlift-backend", format!("#!/bin/sh\n{script}\n"))?;
    fs::set_permissions(
        sandbox.path("bin/gridlift-backend"),
        Permissions::from_mode(0o755),
    )?;
    sandbox
        .job("cp")
        .args(["gridlift", "libgridlift_plugin.so"].map(|part| built.join(part)))
        .arg("bin")
        .succeed()?;
    Ok(symlink("gridlift", sandbox.path("bin/gridlift-ld"))?)
}

#[test]
fn one_back_end_serves_a_whole_file_and_is_started_again_after_a_crash() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"echo started >> starts
        [ -e crashed ] && exec "$REAL_BACK_END" "$@"
        touch crashed; echo "it ran out of memory" >&2; exit 1"#;
    replace_back_end(&sandbox, script)?;
    let function = |name| {
        format!("void {name}(int n, float *a) {{ for (int i = 0; i < n; i++) a[i] *= 3; }}\n")
    };
    sandbox.write(
        "three.c",
        ["first", "second", "third"].map(function).concat(),
    )?;

    let remarks = sandbox
        .job("./bin/gridlift cc -O2 -c --gridlift-targets=cpu,cuda -Rpass=gridlift three.c")
        .env(
            "REAL_BACK_END",
            environment::release_folder().join("gridlift-backend"),
        )
        .succeed()?
        .stderr;
    assert_eq!(
        remarks.matches("it ran out of memory").count(),
        1,
        "{remarks}"
    );
    assert_eq!(remarks.matches("and to a GPU").count(), 2, "{remarks}");
    assert_eq!(sandbox.text("starts")?.lines().count(), 2);
    Ok(())
}

#[test]
fn a_back_end_that_crashes_costs_only_the_devices() -> Result<()> {
    let sandbox = built("main.c", "--gridlift-targets=cpu")?;
    replace_back_end(&sandbox, "kill -SEGV $$")?;

    let remarks = sandbox
        .job("./bin/gridlift cc -O2 -Werror -Rpass=gridlift main.c smooth.c")
        .succeed()?
        .stderr;
    assert!(
        remarks.contains("lifted to all cores; not for a GPU") && remarks.contains("SIGSEGV"),
        "{remarks}"
    );
    assert_lifts(
        sandbox.job("./a.out"),
        &sandbox.job("./plain").succeed()?,
        &["smooth"],
    )
}

#[test]
fn a_long_expression_does_not_overflow_the_compilers_stack() -> Result<()> {
    let chain = "x ^= x * x; x /= n + i; x += i;".repeat(64);
    let source = format!(
        "void f(int n, unsigned *a) {{ for (int i = 0; i < n; i++) {{ unsigned x = a[i]; {chain} a[i] = x; }} }}"
    );
    let compiler =
        "prlimit --stack=200000 gridlift cc -O2 -c -x c - --gridlift-targets=cpu -Rpass=gridlift";
    assert!(
        Sandbox::new()?
            .job(compiler)
            .input(source)
            .succeed()?
            .stderr
            .contains("remark: lifted")
    );
    Ok(())
}

#[test]
fn a_panic_or_an_error_of_isl_costs_one_region() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = "#include <stdio.h>\n#define APART __attribute__((noinline)) void\n\
        APART doomed(int n, int *a) { for (int i = 0; i < n; i++) a[i] = a[i] * 3 + i; }\n\
        APART spared(int n, int *a) { for (int i = 0; i < n; i++) a[i] ^= a[i] >> 2; }\n\
        int main(int count, char **words) { static int a[9000]; doomed(9000 * count, a); spared(9000 * count, a);\n\
        printf(\"%d %d\\n\", a[77], a[8999]); }";
    sandbox.write("a.c", source)?;
    sandbox.job("clang-22 -O2 a.c -o plain").succeed()?;
    let plain = sandbox.job("./plain").succeed()?;
    for (kind, words) in [("panic", "Gridlift panicked at"), ("isl", "isl failed")] {
        let build = sandbox
            .job("gridlift cc -O2 -Werror -fverify-intermediate-code --gridlift-targets=cpu a.c");
        let complaints = build
            .env("GRIDLIFT_INJECT_FAULT", format!("{kind}:doomed"))
            .succeed()?
            .stderr;
        let [warning] = complaints.lines().collect::<Vec<_>>()[..] else {
            panic!("{kind}: {complaints}")
        };
        let parts = [
            "gridlift: warning: a.c:3:",
            words,
            "[internal]",
            "To report this fault",
        ];
        assert!(parts.iter().all(|part| warning.contains(part)), "{warning}");
        let run = sandbox.job("./a.out").on("cpu").run()?;
        same_output(&run, &plain, None)?;
        assert_eq!(
            run.log
                .iter()
                .map(|record| [&*record.function, &*record.device])
                .collect::<Vec<_>>(),
            [["spared", "cpu"]]
        );
    }
    Ok(())
}

#[test]
fn invalid_code_gives_way_to_the_plain_compile() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/flags/loops.c")?;
    for flags in ["-O2", "-O2 -g", "-O2 -flto"] {
        sandbox
            .job(&format!("clang-22 {flags} loops.c -o plain"))
            .succeed()?;
        let line = format!(
            "gridlift cc {flags} -Werror -fverify-intermediate-code --gridlift-targets=cpu loops.c"
        );
        let complaints = sandbox
            .job(&line)
            .env("GRIDLIFT_INJECT_FAULT", "invalid:fill")
            .succeed()?
            .stderr;
        assert!(
            complaints.contains("the whole file is compiled as it was [internal]"),
            "{flags}: {complaints}"
        );
        let run = sandbox.job("./a.out").on("cpu").run()?;
        same_output(&run, &sandbox.job("./plain").succeed()?, None)?;
        assert!(run.log.is_empty(), "{flags}");
        let report = sandbox.job("gridlift report a.out").succeed()?.stdout;
        assert!(report.contains("has no lifted loop"), "{flags}: {report}");
    }
    Ok(())
}

#[test]
fn a_fault_outside_any_region_warns_and_leaves_a_program_that_runs() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/flags/loops.c")?;
    sandbox.job("clang-22 -O2 loops.c -o plain").succeed()?;
    let build = sandbox.job("gridlift cc -O2 -fverify-intermediate-code loops.c");
    let complaints = build
        .env("GRIDLIFT_INJECT_FAULT", "file:fill")
        .succeed()?
        .stderr;
    assert!(
        complaints.contains("warning: loops.c: lifting has stopped"),
        "{complaints}"
    );
    let run = sandbox.job("./a.out").on("cpu").run()?;
    assert!(run.log.is_empty());
    same_output(&run, &sandbox.job("./plain").succeed()?, None)
}
