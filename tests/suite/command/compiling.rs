//! `gridlift cc` behaves as clang does.

use anyhow::{Context, Result};
use gridlift_harness::{Sandbox, environment};

use crate::{assert_lifts, assert_refuses, built, project};

const SERIAL_C: &str = "
    struct node { struct node *next; int key; };
    int length(struct node *list) { int n = 0; for (; list; list = list->next) n++; return n; }
    double horner(int n, const double *c, double x) { double y = 0; while (n--) y = y * x + c[n]; return y; }
    void spin(void) {
    #pragma omp parallel
      length(0);
    }";
const SERIAL_CXX: &str =
    "#include <map>\nint &slot(std::map<int, int> &table, int key) { return table[key]; }";
const SERIAL_FORTRAN: &str =
    "subroutine s(n, a)\nreal a(n)\ndo i = 2, n\na(i) = a(i - 1) * a(i) + 1\nend do\nend";

fn assert_same_object(sandbox: &Sandbox, [plain, ours]: [&str; 2], arguments: &str) -> Result<()> {
    let object = |compiler| {
        sandbox
            .job(&format!("{compiler} -c {arguments} -o out.o"))
            .succeed()
            .and_then(|_| sandbox.read("out.o"))
    };
    assert!(object(plain)? == object(ours)?, "{ours} {arguments}");
    Ok(())
}

#[test]
fn a_file_with_nothing_to_lift_gives_the_plain_object() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("a.c", SERIAL_C)?;
    sandbox.write("b.cpp", SERIAL_CXX)?;
    sandbox.write("c.f90", SERIAL_FORTRAN)?;
    for flags in [
        "-O1",
        "-O3 -march=x86-64-v3",
        "-Os -fPIC",
        "-O2 -g",
        "-O2 -fopenmp",
        "-O2 -fsanitize=address",
    ] {
        assert_same_object(
            &sandbox,
            ["clang-22", "gridlift cc"],
            &format!("{flags} a.c"),
        )?;
    }
    assert_same_object(&sandbox, ["clang++-22", "gridlift-c++"], "-O2 b.cpp")?;
    assert_same_object(&sandbox, ["flang-22", "gridlift-fc"], "-O2 c.f90")
}

#[test]
fn nothing_is_lifted_without_optimisation_or_where_it_is_left_out() -> Result<()> {
    let sandbox = project()?;
    assert_same_object(&sandbox, ["clang-22", "gridlift-cc"], "-O0 smooth.c")?;
    for pattern in ["smo*", "smooth.c"] {
        assert_same_object(
            &sandbox,
            [
                "clang-22",
                &format!("gridlift cc --gridlift-skip={pattern}"),
            ],
            "-O2 smooth.c",
        )?;
    }
    Ok(())
}

#[test]
fn the_same_input_gives_the_same_object() -> Result<()> {
    assert_same_object(&project()?, ["gridlift cc"; 2], "-O2 -g smooth.c")
}

#[test]
fn diagnostics_and_exit_status_are_clangs() -> Result<()> {
    let sandbox = project()?;
    sandbox.write("bad.c", "int f(void) { int unused; return missing; }")?;
    sandbox.write("empty.s", ".text\n")?;
    let lines = [
        "-O2 -Wall -c bad.c",
        "-O2 missing.c",
        "-O2 --no-such-flag smooth.c",
        "-O2 -E smooth.c",
        "-O2 -MM smooth.c",
        "-O2 -Werror -c empty.s",
        "-O2 -fsyntax-only -Werror smooth.c",
        "--version",
        "-dumpmachine",
        "",
    ];
    for line in lines {
        let [plain, ours] = ["clang-22", "gridlift cc"]
            .map(|compiler| sandbox.job(&format!("{compiler} {line}")).run());
        let plain = plain?;
        let ours = ours?;
        assert_eq!(
            (ours.status, ours.stdout, ours.stderr),
            (plain.status, plain.stdout, plain.stderr),
            "{line}"
        );
    }
    assert_refuses(
        sandbox.job("gridlift cc -O2 main.c"),
        "undefined reference to `smooth'",
    )
}

#[test]
fn every_way_to_give_a_source_lifts() -> Result<()> {
    let sandbox = built("main.c", "")?;
    let plain = sandbox.job("./plain").succeed()?;
    let source = sandbox.text("smooth.c")?;
    sandbox.write(
        "é dir/it's smooth.c",
        format!("\u{feff}{}", source.replace('\n', "\r\n")),
    )?;
    sandbox.write(
        "flags",
        "\u{feff}-I.\r\n--gridlift-targets=cpu\r\n\"é dir/it's smooth.c\"\r\n",
    )?;
    sandbox
        .job("clang-22 -O1 -S -emit-llvm smooth.c")
        .succeed()?;
    sandbox
        .job("clang-22 -O1 -c -emit-llvm smooth.c")
        .succeed()?;
    for inputs in [
        "smooth.ll",
        "smooth.bc",
        "-x c -",
        "@flags",
        "-g -Werror -MD -save-temps smooth.c",
    ] {
        sandbox
            .job(&format!("gridlift cc -O2 main.c {inputs} -o ours"))
            .input(&*source)
            .succeed()?;
        assert_lifts(sandbox.job("./ours"), &plain, &["smooth"])?;
    }
    sandbox
        .job("gridlift cc -O2 main.c @flags -o ours")
        .succeed()?;
    assert_eq!(
        sandbox.job("./ours").on("cpu").succeed()?.log[0].file,
        "é dir/it's smooth.c"
    );
    Ok(())
}

#[test]
fn sanitizers_stay_right() -> Result<()> {
    let sandbox = project()?;
    for sanitizer in ["address", "undefined", "thread"] {
        sandbox.build_both(
            "main.c".as_ref(),
            &format!("-O2 -fsanitize={sanitizer} smooth.c"),
            "--gridlift-targets=cpu",
        )?;
        let plain = sandbox.job("./plain").run()?;
        let ours = sandbox.job("./lifted").on("cpu").run()?;
        assert_eq!(
            (ours.status, ours.stdout),
            (plain.status, plain.stdout),
            "{sanitizer}: {}",
            ours.stderr
        );
    }
    Ok(())
}

#[test]
fn a_sanitizer_still_finds_an_overflow_in_a_loop_that_could_be_lifted() -> Result<()> {
    let sandbox = project()?;
    sandbox.write(
        "short.c",
        "#include <stdlib.h>\n#include \"mixed.h\"\nint main() { smooth(999, 1, calloc(999, 8), calloc(990, 8)); }",
    )?;
    sandbox
        .job("gridlift cc -O2 -fsanitize=address short.c smooth.c")
        .succeed()?;
    assert_refuses(sandbox.job("./a.out").on("cpu"), "heap-buffer-overflow")
}

#[test]
fn a_mistaken_flag_gets_the_way_out() -> Result<()> {
    let sandbox = project()?;
    for (flag, text) in [
        ("--gridlift-reoder", "did you mean '--gridlift-reorder'?"),
        ("--gridlift-reorder=yes", "takes no value"),
        ("--gridlift-emit", "needs a folder"),
        (
            "--gridlift-targets=cpu,cdua",
            "unknown target 'cdua'; did you mean 'cuda'?",
        ),
    ] {
        assert_refuses(
            sandbox.job(&format!("gridlift cc -O2 -c smooth.c {flag}")),
            text,
        )?;
    }
    assert!(sandbox.files(".", "o").is_empty());
    Ok(())
}

#[test]
fn only_the_bookkeeping_of_a_long_plan_is_left_unoptimised() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/programs/mapping/long_plans.c");
    sandbox.build_both(
        &source,
        "-O2",
        "--gridlift-targets=cpu --gridlift-emit=stages",
    )?;
    let plan = sandbox.text("stages/long_plans.chain.0.5-cpu.txt")?;
    let has_routine = |name: &str, role: &str| {
        let mut headings = plan.lines();
        headings.any(|line| line.starts_with(&format!("routine {name}(")) && line.ends_with(role))
    };
    assert!(has_routine("gridlift_0_cpu", "as host {"), "{plan}");
    assert!(has_routine("gridlift_0_cpu0", "as bookkeeping {"), "{plan}");
    Ok(())
}

#[test]
fn only_copies_of_a_loop_that_seldom_run_go_without_vectors() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write(
        "steps.c",
        "void note(void);
        void steps(int count, int n, float *a, float *b) {
          for (int step = 0; step < count; step++) {
            for (int i = 0; i < n; i++)
              a[i] *= b[i];
            note();
          }
        }",
    )?;
    sandbox
        .job("gridlift cc -O2 -S -emit-llvm steps.c")
        .succeed()?;
    let module = sandbox.text("steps.ll")?;
    let multiplies = |name: &str, ty: &str| {
        let mut functions = module.split("\ndefine ").skip(1);
        let is_named = |function: &&str| {
            function
                .lines()
                .next()
                .is_some_and(|head| head.contains(name))
        };
        let function = functions
            .find(is_named)
            .with_context(|| format!("no {name} in {module}"))?;
        anyhow::Ok(function.contains(&format!("fmul {ty}")))
    };
    assert!(multiplies("@steps(", "<4 x float>")?);
    for fallback in ["@gridlift_0_cpu_fallback0(", "@steps.fallback("] {
        assert!(multiplies(fallback, "float")?, "{fallback}");
        assert!(!multiplies(fallback, "<")?, "{fallback}");
    }
    Ok(())
}
