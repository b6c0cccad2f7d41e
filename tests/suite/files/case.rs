//! Builds one source both ways, and checks it on every device.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gridlift_harness::{Job, OPENCL_VECTORISER, Run, Sandbox, arm, same_output};
use libtest_mimic::Completion;
use serde_json::Value;

use crate::directives::Expectation;
use crate::{device_code, doubles};

pub const DEVICES: [&str; 2] = ["cpu", "opencl"];
pub const RUNNABLE_TARGETS: &str = "--gridlift-targets=cpu,opencl";
/// PTX is also made, and assembled.
const QUICK_TARGETS: &str = "--gridlift-targets=cpu,opencl,cuda";
pub const EVERY_TARGET: &str =
    "--gridlift-targets=cpu,opencl,cuda,hip:gfx90a,hip:gfx942,hip:gfx1100";
/// A link, in the sandbox, to the source's folder.
pub const SOURCE_FOLDER: &str = "source";
const THREAD_COUNTS: [&str; 3] = ["1", "7", "64"];

/// Parts of the names of the corpus's functions that run outside the timed call.
const SET_UP: [&str; 5] = ["main", "fill", "digest", "harness", "alloc"];

/// A way to run a program, beside once on each of [`DEVICES`].
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Auto,
    Cards,
    /// On the cores, with each number of [`THREAD_COUNTS`].
    Threads,
}

pub struct Case {
    source: PathBuf,
    pub flags: String,
    pub own_flags: String,
    pub arguments: String,
    /// For each of [`DEVICES`].
    pub tolerances: [Option<f64>; 2],
    pub expectations: Vec<Expectation>,
    pub variants: usize,
    pub modes: Vec<Mode>,
    /// How many times fewer bytes must move with the data staying on the device.
    pub resident_saving: Option<u64>,
    /// Whether Intel's driver optimises the kernels as it does for a user.
    pub is_vectorised: bool,
}

impl Case {
    pub fn new(source: &Path, flags: String) -> Self {
        let source = source.into();
        Self {
            source,
            flags,
            own_flags: Default::default(),
            arguments: Default::default(),
            tolerances: Default::default(),
            expectations: Default::default(),
            variants: 1,
            modes: Default::default(),
            resident_saving: Default::default(),
            is_vectorised: true,
        }
    }

    /// The same case, made cheaper: with no code for AMD, unless it names its targets.
    pub fn quick(self) -> Self {
        Self {
            own_flags: format!("{QUICK_TARGETS} {}", self.own_flags),
            is_vectorised: false,
            ..self
        }
    }

    /// The same case, which also runs on several cards.
    pub fn in_full(mut self) -> Self {
        self.modes.push(Mode::Cards);
        self
    }

    pub fn check(&self) -> Result<Completion> {
        let sandbox = Sandbox::new()?;
        symlink(
            self.source.parent().context("the source has no folder")?,
            sandbox.path(SOURCE_FOLDER),
        )?;
        let wants_remarks = self
            .expectations
            .iter()
            .any(|wanted| matches!(wanted, Expectation::Remark(_)));
        let remarks = if wants_remarks {
            "-Rpass=gridlift -Rpass-missed=gridlift"
        } else {
            ""
        };
        let own_flags = format!(
            "{} {remarks} --gridlift-emit=stages --gridlift-report=verdicts",
            self.own_flags
        );
        let printed = sandbox.build_both(&self.source, &self.flags, &own_flags)?;
        ensure!(
            !printed.contains("gridlift: "),
            "the build complained:\n{printed}"
        );

        let plain = sandbox.job(&format!("./plain {}", self.arguments)).run()?;
        // A region's own bytes only show in a transaction of its own.
        let counts_bytes = self
            .expectations
            .iter()
            .any(|wanted| matches!(wanted, Expectation::Moves { .. }));
        let resident = if counts_bytes { "0" } else { "1" };
        let mut faults = Vec::new();
        let on_gpu = (0..self.variants).map(|variant| (1, variant));
        for (position, variant) in [(0, 0)].into_iter().chain(on_gpu) {
            let device = DEVICES[position];
            let tolerance = self.tolerances[position];
            let variant = if self.variants > 1 {
                variant.to_string()
            } else {
                String::new()
            };
            let job = self
                .job(&sandbox, device)
                .env("GRIDLIFT_RESIDENT", resident);
            let run = job.env("GRIDLIFT_VARIANT", variant).run()?;
            same_output(&run, &plain, tolerance).with_context(|| format!("on {device}"))?;
            let broken = run
                .log
                .iter()
                .find(|record| record.reason.as_deref() == Some("error"));
            // A forked child is right to say that it has lost the device.
            let warns = run
                .stderr
                .lines()
                .any(|line| line.contains("gridlift: ") && !line.contains("survive fork"));
            ensure!(
                broken.is_none() && !warns,
                "on {device}: {broken:?}\n{}",
                run.stderr
            );
            let unmet = self
                .expectations
                .iter()
                .filter_map(|wanted| check(wanted, &run, device, (&printed, &sandbox)).err());
            faults.extend(unmet.map(|fault| format!("on {device}: {fault}")));
        }
        ensure!(faults.is_empty(), "{}", faults.join("\n"));
        device_code::check(&sandbox, "stages", self.own_flags.contains(EVERY_TARGET))?;

        if self.modes.contains(&Mode::Auto) {
            let run = self.job(&sandbox, "auto").run()?;
            same_output(&run, &plain, self.tolerances[0]).context("under auto")?;
            ensure!(run.used("cpu"), "under auto no region uses the cores");
        }
        if self.modes.contains(&Mode::Threads) {
            for threads in THREAD_COUNTS {
                let run = self
                    .job(&sandbox, "cpu")
                    .env("GRIDLIFT_THREADS", threads)
                    .run()?;
                same_output(&run, &plain, self.tolerances[0])
                    .with_context(|| format!("on {threads} threads"))?;
            }
        }
        if self.modes.contains(&Mode::Cards) {
            let job = doubles::job(
                &sandbox,
                &format!("./lifted {}", self.arguments),
                "opencl:all",
            )?;
            let run = job
                .env("DOUBLE_CARDS", "3")
                .env("GRIDLIFT_THREADS", "3")
                .env("GRIDLIFT_RESIDENT", resident)
                .run()?;
            same_output(&run, &plain, self.tolerances[1]).context("on three cards")?;
            for wanted in &self.expectations {
                check(wanted, &run, "opencl", (&printed, &sandbox)).context("on three cards")?;
            }
        }
        if let Some(saving) = self.resident_saving {
            self.check_residents(&sandbox, &plain, saving)?;
        }
        Ok(Completion::Completed)
    }

    /// Checks a case whose flags are for Arm. Only the cores can be emulated.
    pub fn check_on_arm(&self) -> Result<Completion> {
        if !arm::runtime().is_file() {
            return Ok(Completion::ignored_with("the runtime for Arm is not built"));
        }
        let sandbox = Sandbox::new()?;
        symlink(
            self.source.parent().context("the source has no folder")?,
            sandbox.path(SOURCE_FOLDER),
        )?;
        // With a GPU among the targets, the host's code has guards too.
        let own_flags = format!(
            "{} {RUNNABLE_TARGETS} --gridlift-report=verdicts",
            self.own_flags
        );
        let printed = sandbox.build_both(&self.source, &self.flags, &own_flags)?;
        ensure!(
            !printed.contains("gridlift: "),
            "the build complained:\n{printed}"
        );

        let emulate =
            |program| sandbox.job(&format!("{} {program} {}", arm::EMULATOR, self.arguments));
        let plain = emulate("plain").run()?;
        // Debian 12's qemu aborts when the child of a process with several threads starts one.
        let forks = fs::read_to_string(&self.source)?.contains("fork(");
        let threads = if forks { "1" } else { "3" };
        let run_on = |device| -> Result<Run> {
            let run = emulate("lifted")
                .on(device)
                .env("GRIDLIFT_THREADS", threads)
                .run()?;
            same_output(&run, &plain, self.tolerances[0])
                .with_context(|| format!("on {device}"))?;
            Ok(run)
        };
        let run = run_on("cpu")?;
        // qemu lacks the system call that reads a table of row pointers, so such loops only show that they fall back.
        let mut details = run.log.iter().filter_map(|record| record.detail.as_deref());
        if !details.any(|detail| detail.contains("process_vm_readv")) {
            for wanted in self
                .expectations
                .iter()
                .filter(|wanted| wanted.holds_on_any_chip())
            {
                check(wanted, &run, "cpu", (&printed, &sandbox))?;
            }
        }
        run_on("auto")?;
        Ok(Completion::Completed)
    }

    fn check_residents(&self, sandbox: &Sandbox, plain: &Run, saving: u64) -> Result<()> {
        let run_with = |variable: &str, value: &str| -> Result<Run> {
            let run = self.job(sandbox, "opencl").env(variable, value).run()?;
            same_output(&run, plain, self.tolerances[1])
                .with_context(|| format!("with {variable}={value}"))?;
            Ok(run)
        };
        let resident = run_with("GRIDLIFT_STRESS_RESIDENTS", "0")?;
        let [moved, without] =
            [&resident, &run_with("GRIDLIFT_RESIDENT", "0")?].map(Run::moved_bytes);
        ensure!(
            saving * moved <= without,
            "it moves {moved} bytes against {without}: {:?}",
            resident.homecomings
        );
        let failing = run_with("GRIDLIFT_STRESS_RESIDENTS", "5")?;
        ensure!(causes(&failing).contains("failure"), "nothing is replayed");
        Ok(())
    }

    fn job(&self, sandbox: &Sandbox, device: &str) -> Job {
        let job = sandbox
            .job(&format!("./lifted {}", self.arguments))
            .on(device);
        // A row that `malloc` takes from the arena of a driver's thread lies too far from the others for one buffer.
        let job = job.env("MALLOC_ARENA_MAX", "1");
        // Three threads divide few sizes evenly.
        job.env("GRIDLIFT_THREADS", "3")
            .env(OPENCL_VECTORISER, self.is_vectorised.to_string())
    }
}

fn causes(run: &Run) -> BTreeSet<&str> {
    run.homecomings
        .iter()
        .filter_map(|record| record.cause.as_deref())
        .collect()
}

fn applies_to(wanted: &Expectation, device: &str) -> bool {
    match wanted {
        Expectation::LiftsOnCpu(_)
        | Expectation::DeclinesOnCpu(_)
        | Expectation::LiftsBesideSetUp
        | Expectation::Shares(_)
        | Expectation::InLanes(_)
        | Expectation::FallsBackOnCpu { .. } => device == "cpu",
        Expectation::LiftsOnOpencl(_)
        | Expectation::FallsBack { .. }
        | Expectation::Launches { .. }
        | Expectation::Moves { .. }
        | Expectation::ComesHome(_) => device != "cpu",
        _ => true,
    }
}

fn check_shares(function: &str, run: &Run, sandbox: &Sandbox) -> Result<()> {
    let verdicts = sandbox.text("verdicts")?;
    let is_outer = |line: &str| line.contains(function) && line.contains("are shared out");
    ensure!(
        verdicts.lines().any(is_outer),
        "{function} has no outer loop"
    );
    let regions = run.regions(function);
    let why: Vec<_> = regions
        .iter()
        .filter_map(|record| record.detail.as_deref())
        .collect();
    ensure!(
        regions.iter().any(|record| record.threads > 1),
        "{function} stays on one thread: {why:?}"
    );
    Ok(())
}

fn check_falls_back(function: &str, reason: &str, run: &Run) -> Result<()> {
    let regions = run.regions(function);
    let reasons: Vec<_> = regions
        .iter()
        .filter_map(|record| record.reason.as_deref())
        .collect();
    ensure!(
        reasons.contains(&reason),
        "{function} gives the reasons {reasons:?}, not {reason}"
    );
    Ok(())
}

fn check_mapping(function: &str, text: &str, sandbox: &Sandbox) -> Result<()> {
    let verdicts: Vec<Value> = sandbox
        .text("verdicts")?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let own = verdicts
        .iter()
        .filter(|verdict| verdict["function"] == function);
    let mappings: String = own.map(|verdict| verdict["mappings"].to_string()).collect();
    ensure!(
        mappings.contains(text),
        "{function} is not mapped as '{text}', but as {mappings}"
    );
    Ok(())
}

fn check(
    wanted: &Expectation,
    run: &Run,
    device: &str,
    (remarks, sandbox): (&str, &Sandbox),
) -> Result<()> {
    match wanted {
        _ if !applies_to(wanted, device) => {}
        Expectation::Lifts(function)
        | Expectation::LiftsOnCpu(function)
        | Expectation::LiftsOnOpencl(function) => {
            let regions = run.regions(function);
            let why = regions
                .iter()
                .find_map(|record| record.detail.as_deref())
                .unwrap_or("no region ran in parallel");
            let lifted = regions
                .iter()
                .any(|record| record.device == device && record.launches > 0);
            ensure!(lifted, "{function} is not lifted: {why}");
        }
        Expectation::LiftsBesideSetUp => {
            let is_set_up = |name: &str| {
                !name.contains("compute") && SET_UP.iter().any(|word| name.contains(word))
            };
            let mut timed = run.log.iter().filter(|record| !is_set_up(&record.function));
            ensure!(
                timed.any(|record| record.device == device && record.launches > 0),
                "no timed loop is lifted"
            );
        }
        Expectation::Shares(function) => check_shares(function, run, sandbox)?,
        Expectation::InLanes(function) => {
            ensure!(
                run.regions(function)
                    .iter()
                    .any(|record| record.lanes > Some(1)),
                "{function} runs no vector task"
            );
        }
        Expectation::FallsBackOnCpu { function, reason } => {
            check_falls_back(function, reason, run)?
        }
        Expectation::Declines(function) | Expectation::DeclinesOnCpu(function) => {
            ensure!(run.regions(function).is_empty(), "{function} has a region")
        }
        Expectation::FallsBack { function, reason } => check_falls_back(function, reason, run)?,
        Expectation::Runs { function, count } => {
            let runs = run.regions(function).len();
            ensure!(
                runs == *count,
                "the regions of {function} run {runs} times, not {count}"
            );
        }
        Expectation::Launches { function, count } => {
            let launches: u64 = run
                .regions(function)
                .iter()
                .map(|record| record.launches)
                .sum();
            ensure!(
                launches == *count,
                "{function} launches {launches} kernels, not {count}"
            );
        }
        Expectation::Moves { function, bytes } => {
            let moved: u64 = run
                .regions(function)
                .iter()
                .map(|record| record.bytes_in + record.bytes_out)
                .sum();
            ensure!(
                moved == *bytes,
                "{function} moves {moved} bytes, not {bytes}"
            );
        }
        Expectation::Mapped { function, text } => check_mapping(function, text, sandbox)?,
        Expectation::ComesHome(cause) => {
            ensure!(
                causes(run).contains(cause.as_str()),
                "data comes home for {:?}, not {cause}",
                causes(run)
            );
        }
        Expectation::Remark(text) => {
            ensure!(remarks.contains(text), "no remark has '{text}':\n{remarks}")
        }
    }
    Ok(())
}
