//! What brings data back from a GPU, and what does not: limits, messages, and calls into other files.

use anyhow::{Result, ensure};
use gridlift_harness::{Record, Run, Sandbox, environment, same_output};

use crate::doubles;
use crate::mpi::LAUNCH;

const TARGETS: &str = "--gridlift-targets=cpu,opencl";

fn has_cause(run: &Run, cause: &str) -> bool {
    let has_it = |record: &Record| record.cause.as_deref() == Some(cause);
    run.homecomings.iter().any(has_it)
}

#[test]
fn the_log_names_each_limit_and_a_full_card_loses_nothing() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/resident/causes.c");
    let own_flags = "--gridlift-emit=stages --gridlift-targets=cpu,opencl,cuda";
    sandbox.build_both(&source, "-O2", own_flags)?;
    let plain = |what: &str| sandbox.job(&format!("./plain {what}")).succeed();
    for cause in ["loop", "journal", "region", "allocation"] {
        let job = sandbox.job(&format!("./lifted {cause}"));
        let run = job.on("opencl").run()?;
        same_output(&run, &plain(cause)?, None)?;
        ensure!(has_cause(&run, cause), "{cause}: {:?}", run.homecomings);
    }

    // The card has room for less than half of the twelve fields.
    let job = doubles::job(&sandbox, "./lifted full", "cuda")?;
    let run = job.env("DOUBLE_MEMORY", "4500000").run()?;
    same_output(&run, &plain("full")?, None)?;
    let makes_room = |record: &Record| record.device == "cuda" && record.bytes_out > 0;
    ensure!(run.log.iter().any(makes_room), "{:?}", run.log);
    Ok(())
}

#[test]
fn messages_and_collectives_fetch_only_their_buffers() -> Result<()> {
    /// That of one call, with a page to spare on each side.
    const MOST_BYTES: u64 = 2 * 600 * 8 + 2 * 4096;
    let sandbox = Sandbox::new()?;
    let source = environment::repository("tests/projects/resident/collectives.c");
    for (compiler, flags) in [
        ("clang-22", "-o plain".to_owned()),
        ("gridlift-cc", format!("{TARGETS} -o lifted")),
    ] {
        let job = sandbox.job(&format!("mpicc -O2 {flags}")).arg(&source);
        job.env("OMPI_CC", compiler).succeed()?;
    }
    let plain = sandbox.job(LAUNCH).arg("./plain").succeed()?;
    let job = sandbox.job(LAUNCH).arg("./lifted").on("opencl");
    let run = job.env("GRIDLIFT_STRESS_RESIDENTS", "0").succeed()?;
    assert_eq!(run.stdout, plain.stdout);
    for callee in ["MPI_Send", "MPI_Ssend", "MPI_Bcast", "MPI_Allreduce"] {
        let is_own = |record: &&Record| record.callee.as_deref() == Some(callee);
        let own = run.homecomings.iter().filter(is_own);
        let most = own.map(|record| record.bytes_out).max();
        ensure!(
            most.is_some_and(|bytes| bytes <= MOST_BYTES),
            "{callee}: {:?}",
            run.homecomings
        );
    }
    Ok(())
}

/// Runs a program on two ranks, with and without failures of the device. Returns the run without.
fn run_on_two_ranks(sandbox: &Sandbox, line: &str) -> Result<Run> {
    let job = || sandbox.job(&format!("{LAUNCH} {line}"));
    let original = job().env("GRIDLIFT_DEVICE", "off").succeed()?;
    let stressed = |period: &str| -> Result<Run> {
        let job = job().on("opencl");
        let run = job.env("GRIDLIFT_STRESS_RESIDENTS", period).succeed()?;
        assert_eq!(run.stdout, original.stdout, "{line}, period {period}");
        Ok(run)
    };
    for period in ["3", "8"] {
        ensure!(has_cause(&stressed(period)?, "failure"), "{line}");
    }
    stressed("0")
}

/// A few uploads and downloads of each rank's two fields. Each of the twelve steps would take that much alone.
const MOST_BYTES_OF_STRIPS: u64 = 3 * 2 * 2 * 202 * 1500 * 8;

#[test]
fn results_stay_while_messages_are_under_way() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/resident/requests.cpp")?;
    let build = sandbox.job(&format!("mpicxx -O2 {TARGETS} requests.cpp"));
    build.env("OMPI_CXX", "gridlift-c++").succeed()?;
    let run = run_on_two_ranks(&sandbox, "./a.out")?;
    ensure!(
        run.used("opencl") && run.moved_bytes() < MOST_BYTES_OF_STRIPS,
        "{:?}",
        run.homecomings
    );
    run_on_two_ranks(&sandbox, "./a.out marks")?;
    Ok(())
}

#[test]
fn fortrans_messages_fetch_only_their_buffers() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/resident/requests.f90")?;
    assert_fetches_only_buffers(&sandbox)?;

    let modern = sandbox
        .text("requests.f90")?
        .replace("use mpi\n", "use mpi_f08\n")
        .replace(", error)", ")")
        .replace("other, request, error", "other\n    type(MPI_Request) :: request")
        .replace(
            "requests(2), statuses(MPI_STATUS_SIZE, 2), step, x, y, error",
            "step, x, y, error\n  type(MPI_Request) :: requests(2)\n  type(MPI_Status) :: statuses(2)",
        );
    sandbox.write("requests.f90", &modern)?;
    assert_fetches_only_buffers(&sandbox)
}

fn assert_fetches_only_buffers(sandbox: &Sandbox) -> Result<()> {
    let build = sandbox.job(&format!("mpifort -O2 {TARGETS} requests.f90"));
    let build = build.env("XDG_CACHE_HOME", sandbox.path("cache"));
    build.env("OMPI_FC", "gridlift-fc").succeed()?;
    let run = run_on_two_ranks(sandbox, "./a.out")?;
    // The first receive starts before any loop has run on the device.
    let is_unknown = |record: &&Record| record.cause.as_deref() == Some("request");
    ensure!(
        run.used("opencl") && run.homecomings.iter().filter(is_unknown).count() <= 2,
        "{:?}",
        run.homecomings
    );
    let is_from_send = |record: &Record| record.callee.as_deref() == Some("_FortranAIsContiguous");
    ensure!(!run.homecomings.iter().any(is_from_send));
    let is_from_unknown_message = |record: &Record| {
        let callee = record.callee.as_deref().unwrap_or_default();
        record.cause.as_deref() == Some("call")
            && !callee.contains("finalize")
            && callee.starts_with("mpi_")
    };
    ensure!(
        !run.homecomings.iter().any(is_from_unknown_message),
        "{:?}",
        run.homecomings
    );
    Ok(())
}

/// A time loop in one file, and the sweep that it calls in another.
struct TwoFiles {
    names: [&'static str; 2],
    texts: [&'static str; 2],
    /// One compiles the sweep, and one builds the program. `COMPILER` stands for the compiler and its flags.
    commands: [&'static str; 2],
    plain: &'static str,
    lifted: &'static str,
}

const IN_OTHER_LANGUAGES: [TwoFiles; 3] = [
    TwoFiles {
        names: ["sweep.cpp", "steps.cpp"],
        texts: [
            "#include <vector>
             void sweep(std::vector<double> &to, const std::vector<double> &from) {
               for (std::size_t i = 0; i < to.size(); i++) to[i] = from[i] / 3 + i;
             }",
            "#include <cstdio>
             #include <vector>
             void sweep(std::vector<double> &, const std::vector<double> &);
             int main() {
               std::vector<double> a(100000), b(100000);
               for (int step = 0; step < 20; step++) sweep(b, a), a.swap(b), printf(\"%a\\n\", a[step]);
             }",
        ],
        commands: ["COMPILER -c sweep.cpp", "COMPILER steps.cpp sweep.o"],
        plain: "clang++-22 -O2",
        lifted: "gridlift c++ -O2",
    },
    TwoFiles {
        names: ["sweep.f90", "steps.f90"],
        texts: [
            "subroutine sweep(n, x)
               real(8) :: x(n)
               do i = 1, n
                 x(i) = x(i) / 3 + i
               end do
             end",
            "real(8), allocatable :: x(:)
             allocate (x(100000))
             x = 0
             do k = 1, 20
               call sweep(size(x), x)
               print *, x(k)
             end do
             end",
        ],
        commands: ["COMPILER -c sweep.f90", "COMPILER steps.f90 sweep.o"],
        plain: "flang-22 -O2",
        lifted: "gridlift fc -O2",
    },
    TwoFiles {
        names: ["sweep.rs", "steps.rs"],
        texts: [
            "#[inline(never)]
             pub fn sweep(x: &mut [f64]) {
                 for (i, x) in x.iter_mut().enumerate() { *x = *x / 3.0 + i as f64; }
             }",
            "fn main() {
                 let mut x = vec![1.0; 100000];
                 let mut total = 0.0;
                 for step in 0..std::hint::black_box(20) { sweep::sweep(&mut x); total += x[step]; }
                 println!(\"{total}\");
             }",
        ],
        commands: [
            "COMPILER --crate-type=lib sweep.rs",
            "COMPILER steps.rs --extern sweep=libsweep.rlib",
        ],
        plain: "rustc --edition=2021 -O",
        lifted: "gridlift rustc --edition=2021 -O",
    },
];

#[test]
fn the_flag_for_whole_programs_works_in_each_language() -> Result<()> {
    const FIELD_BYTES: u64 = 8 * 100_000;
    for program in IN_OTHER_LANGUAGES {
        let sandbox = Sandbox::new()?;
        for (name, text) in program.names.into_iter().zip(program.texts) {
            sandbox.write(name, text)?;
        }
        let lifted = format!("{} {TARGETS} --gridlift-whole-program", program.lifted);
        for (compiler, output) in [(program.plain, "plain"), (&lifted, "lifted")] {
            let [compile, link] = (program.commands).map(|line| line.replace("COMPILER", compiler));
            sandbox.job(&compile).succeed()?;
            sandbox.job(&format!("{link} -o {output}")).succeed()?;
        }
        let job = sandbox.job("./lifted").on("opencl");
        let run = job.env("GRIDLIFT_STRESS_RESIDENTS", "0").run()?;
        same_output(&run, &sandbox.job("./plain").succeed()?, None)?;
        ensure!(
            run.used("opencl") && run.moved_bytes() < 5 * FIELD_BYTES,
            "{}: {:?}",
            program.lifted,
            run.homecomings
        );
    }
    Ok(())
}
