//! Flags that let the plain build fuse, estimate or call a vector library.

use std::collections::BTreeSet;

use anyhow::Result;
use gridlift_harness::{Sandbox, same_output};

/// Calls a loop many times on one input, and prints a hash of each result that differs from the one before.
const REPEATED: &str = r#"
    #include <math.h>
    #include <stdio.h>
    #include <string.h>
    enum { N = 60003 };
    float x[N], y[N], z[N], before[N];
    __attribute__((noinline)) void apply(int n, float *restrict z, const float *x, const float *y) {
        for (int i = 0; i < n; i++) z[i] = FORMULA;
    }
    __attribute__((optnone)) int main(void) {
        for (int i = 0; i < N; i++) x[i] = i * 0.37f + 3, y[i] = 1 / x[i];
        for (int call = 0; call < 200; call++) {
            apply(N, z, x, y);
            if (!memcmp(z, before, sizeof z)) continue;
            memcpy(before, z, sizeof z);
            unsigned long hash = 0;
            for (size_t byte = 0; byte < sizeof z; byte++) hash = hash * 31 + ((unsigned char *)z)[byte];
            printf("%lx\n", hash);
        }
    }"#;

/// Builds `./plain` and `./lifted`, and returns the remarks.
fn build(sandbox: &Sandbox, formula: &str, flags: &str) -> Result<String> {
    sandbox.write("a.c", REPEATED.replace("FORMULA", formula))?;
    let own_flags = "--gridlift-targets=cpu -Rpass=gridlift -Rpass-missed=gridlift";
    sandbox.build_both("a.c".as_ref(), &format!("-O2 {flags} -lm"), own_flags)
}

/// Returns whether the loop has run on the cores.
fn assert_plain_answers(sandbox: &Sandbox) -> Result<bool> {
    let plain = sandbox.job("./plain").succeed()?;
    same_output(&sandbox.job("./lifted").run()?, &plain, None)?;
    let on_cores = sandbox.job("./lifted").on("cpu").run()?;
    same_output(&on_cores, &plain, None)?;
    Ok(on_cores.used("cpu"))
}

#[test]
fn wider_vectors_fuse_nothing_that_the_plain_build_cannot() -> Result<()> {
    let sandbox = Sandbox::new()?;
    // Only a loop with much arithmetic gets the widest vectors.
    let polynomial = (2..14).fold("x[i]".to_owned(), |inner, term| {
        format!("({inner} * y[i] - {term})")
    });
    build(&sandbox, &polynomial, "-ffp-contract=fast")?;
    assert!(assert_plain_answers(&sandbox)?);
    // This machine may be unable to run the widest task.
    let code = sandbox
        .job("gridlift cc -O2 -ffp-contract=fast --gridlift-targets=cpu -S a.c -o -")
        .succeed()?
        .stdout;
    let fused = code
        .lines()
        .find(|line| line.contains("\tvfm") || line.contains("\tvfnm"));
    assert!(code.contains("%zmm") && fused.is_none(), "{fused:?}");
    Ok(())
}

#[test]
fn a_loop_that_the_plain_build_approximates_stays_until_the_advice_is_taken() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let library = "-fno-math-errno -lmvec";
    for (formula, flags, advice, advised_flags) in [
        (
            "sinf(x[i])",
            &*format!("{library} -fveclib=libmvec"),
            "build without -fveclib",
            library,
        ),
        (
            "y[i] / x[i]",
            "-ffast-math",
            "build with -mrecip=none",
            "-ffast-math -mrecip=none",
        ),
        (
            "sqrtf(x[i])",
            "-ffast-math",
            "build with -mrecip=none",
            "-ffast-math -mrecip=none",
        ),
    ] {
        let remarks = build(&sandbox, formula, flags)?;
        assert!(remarks.contains(advice), "{formula}: {remarks}");
        assert!(!assert_plain_answers(&sandbox)?, "{formula}");
        build(&sandbox, formula, advised_flags)?;
        assert!(assert_plain_answers(&sandbox)?, "{formula}");
    }
    Ok(())
}

#[test]
fn one_call_has_one_answer_where_the_flags_leave_freedom() -> Result<()> {
    let sandbox = Sandbox::new()?;
    // The back end divides once here, and multiplies twice.
    let shared_divisor = "x[i] / (y[i] + 3.0) - (x[i] + 1e-9) / (y[i] + 3.0)";
    for (formula, flags) in [
        (shared_divisor, "-freciprocal-math"),
        ("x[i] + y[i] + x[i] * x[i] + y[i] * y[i] + i", "-ffast-math"),
        (
            "x[i] * y[i] - y[i] * i",
            "-march=x86-64-v3 -ffp-contract=fast",
        ),
    ] {
        build(&sandbox, formula, flags)?;
        let run = sandbox.job("./lifted").on("auto").succeed()?;
        assert_eq!(run.stdout.lines().count(), 1, "{flags}");
        let places: BTreeSet<_> = run
            .regions("apply")
            .iter()
            .map(|record| &record.device)
            .collect();
        assert!(places.len() <= 1, "{flags}: {places:?}");
        assert!(
            sandbox.job("./lifted").on("cpu").succeed()?.used("cpu"),
            "{flags}"
        );
    }
    Ok(())
}

/// Each call has new inputs and fails its test. Its estimate guesses that the rows are long, and they are empty.
const ALWAYS_REFUSED: &str = r#"
    #include <math.h>
    #include <stdio.h>
    enum { CALLS = 3000, ROWS = 400, WIDTH = 4 };
    double cells[CALLS + ROWS * WIDTH + 2];
    int lengths[ROWS];
    __attribute__((noinline)) void relax(int rows, const int *lengths, double *to, const double *from) {
        for (int row = 0; row < rows; row++) {
            double total = from[row];
            for (int i = 0; i < lengths[row]; i++)
                for (int j = 0; j < lengths[i]; j++) total = total * 0.3 + sin(total + j);
            if (total > 1e30) puts("too large");
            to[row] = total * 0.7 + 1;
        }
    }
    __attribute__((optnone)) int main(void) {
        for (int call = 0; call < CALLS; call++) relax(ROWS, lengths, cells + call + 1, cells + call);
        printf("%.6f\n", cells[CALLS]);
    }"#;

#[test]
fn a_loop_that_no_clock_may_place_is_seldom_tested_again_after_many_refusals() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("a.c", ALWAYS_REFUSED)?;
    sandbox.build_both(
        "a.c".as_ref(),
        "-O2 -ffast-math -lm",
        "--gridlift-targets=cpu",
    )?;
    let run = sandbox
        .job("./lifted")
        .env("GRIDLIFT_THREADS", "2")
        .on("auto")
        .run()?;
    same_output(&run, &sandbox.job("./plain").succeed()?, None)?;
    let records = run.regions("relax");
    let refusals = records
        .iter()
        .filter(|record| record.reason.as_deref() == Some("guard"));
    let refusals = refusals.count();
    assert!(
        (1..100).contains(&refusals),
        "{refusals} of {}",
        records.len()
    );
    Ok(())
}

/// Sums of two products, of which the back end may fuse either, in a nest and in an outer loop with a callee.
const OPEN_FUSIONS: &str = "
    module model
      implicit none
    contains
      subroutine mix(n, x, y, z)
        integer :: n, i
        real(8) :: x(n), y(n), z(n)
        do i = 2, n - 1
          z(i) = x(i - 1) * y(i) - x(i + 1) * y(i - 1) + x(i) * (y(i + 1) * x(i) - y(i) * y(i))
        end do
      end subroutine

      subroutine sweep(n, lines, z)
        integer :: n, lines, j
        real(8) :: z(n, lines)
        do j = 1, lines
          !dir$ noinline
          call line(n, 0.3d0, z(1, j))
        end do
      end subroutine
    end module

    program main
      use model
      implicit none
      integer, parameter :: n = 60000
      integer :: i, round
      real(8), save :: x(n), y(n), z(n)
      x = [(i * 0.37d0 + 3, i = 1, n)]
      y = 1 / x
      do round = 1, 100
        !dir$ noinline
        call mix(n + command_argument_count(), x, y, z)
        !dir$ noinline
        call sweep(200, 300 + command_argument_count(), z)
      end do
      print '(z17)', iparity(transfer(z, [0_8]))
    end program";

const OPEN_FUSIONS_CALLEE: &str = "
    subroutine line(n, weight, z)
      implicit none
      integer :: n, i
      real(8) :: weight, z(n), before
      do i = 2, n
        if (z(i) > 1d300) stop 'too large'
        before = z(i - 1) * weight
        z(i) = before - z(i) * (weight * weight - z(i - 1) * 1d-9) + z(i - 1) * weight * z(i) * 1d-9
      end do
    end subroutine";

#[test]
fn fortran_with_its_default_flags_has_the_same_bits_in_every_place() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("caller.f90", OPEN_FUSIONS)?;
    sandbox.write("callee.f90", OPEN_FUSIONS_CALLEE)?;
    sandbox.write("both.f90", [OPEN_FUSIONS, OPEN_FUSIONS_CALLEE].concat())?;
    for files in ["both.f90", "caller.f90 callee.f90"] {
        let command = format!("gridlift fc -O3 -march=x86-64-v3 {files} -o lifted");
        sandbox.job(&command).succeed()?;
        let as_written = sandbox.job("./lifted").on("off").succeed()?;
        for place in ["cpu", "opencl", "auto"] {
            let run = sandbox.job("./lifted").on(place).succeed()?;
            assert_eq!(run.stdout, as_written.stdout, "{files} on {place}");
            // Calls of this size would be too small if no clock could place them.
            for function in ["mix", "sweep"] {
                let first = run.regions(function)[0];
                let detail = first.detail.as_deref().unwrap_or_default();
                assert!(!detail.contains("too little work"), "{files}: {first:?}");
            }
        }
    }
    Ok(())
}
