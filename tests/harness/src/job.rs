//! Runs one command to its end, and keeps all that it left.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wait_timeout::ChildExt;

/// Turns a hang into a failure.
const LIMIT: Duration = Duration::from_secs(240);

/// A command that has not run yet.
pub struct Job {
    command: Command,
    input: Vec<u8>,
    logged: bool,
    limit: Duration,
}

/// A command that has.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub status: ExitStatus,
    /// What it printed.
    pub stdout: String,
    /// What it complained of.
    pub stderr: String,
    /// The runs of regions, if it was [`Job::on`] a device.
    pub log: Vec<Record>,
    /// The lines of host code that have forced data home.
    pub homecomings: Vec<Record>,
    /// From start to end.
    pub time: Duration,
}

/// One line of `GRIDLIFT_LOG`. The fields are documented in `docs/reference.md`.
#[derive(Clone, Debug, Deserialize)]
#[expect(missing_docs)]
pub struct Record {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub device: String,
    pub device_name: Option<String>,
    pub seconds: f64,
    pub device_seconds: f64,
    pub serial_seconds: f64,
    pub launches: u64,
    #[serde(default)]
    pub work: f64,
    pub threads: u64,
    pub kernel_bytes: Option<u64>,
    pub lanes: Option<u64>,
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub reason: Option<String>,
    pub detail: Option<String>,
    pub cause: Option<String>,
    pub callee: Option<String>,
    #[serde(default)]
    pub task_sets: Vec<TaskSet>,
}

/// One job of the thread pool, as `GRIDLIFT_RECORD_TASKS` records it.
#[derive(Clone, Debug, Deserialize)]
pub struct TaskSet {
    /// For each thread, the seconds of each chunk of its share.
    pub shares: Vec<Vec<f64>>,
    /// Whether a thread that has finished takes chunks of the others.
    pub steals: bool,
    /// What the recording itself has taken.
    pub recording_seconds: f64,
}

impl Job {
    pub(crate) fn new(command: Command) -> Self {
        Self {
            command,
            input: Vec::new(),
            logged: false,
            limit: LIMIT,
        }
    }

    /// Adds an argument, which may hold spaces.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds several.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives it a standard input.
    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    /// Sets how long it may take.
    pub fn limit(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Names the device, and keeps the log.
    pub fn on(self, device: &str) -> Self {
        Self {
            logged: true,
            ..self.env("GRIDLIFT_DEVICE", device)
        }
    }

    /// Runs it, whatever its exit status.
    pub fn run(&mut self) -> Result<Run> {
        let folder = tempfile::tempdir()?;
        let [input, output, errors, log] =
            ["in", "out", "err", "log"].map(|name| folder.path().join(name));
        fs::write(&input, &self.input)?;
        self.command
            .stdin(File::open(input)?)
            .stdout(File::create(&output)?)
            .stderr(File::create(&errors)?);
        if self.logged {
            self.command.env("GRIDLIFT_LOG", &log);
        }
        let start = Instant::now();
        let mut child = self
            .command
            .spawn()
            .with_context(|| format!("cannot run {}", self.describe()))?;
        let Some(status) = child.wait_timeout(self.limit)? else {
            child.kill()?;
            child.wait()?;
            bail!("{} did not end within {:?}", self.describe(), self.limit);
        };
        let time = start.elapsed();
        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let records: Vec<Record> = text(&log)
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()
            .context("the log is broken")?;
        let (homecomings, log) = records
            .into_iter()
            .partition(|record| record.cause.is_some());
        Ok(Run {
            status,
            stdout: text(&output),
            stderr: text(&errors),
            log,
            homecomings,
            time,
        })
    }

    /// Runs it, and fails unless it succeeds.
    pub fn succeed(&mut self) -> Result<Run> {
        let run = self.run()?;
        ensure!(
            run.status.success(),
            "{} failed ({}):\n{}{}",
            self.describe(),
            run.status,
            run.stdout,
            run.stderr
        );
        Ok(run)
    }

    fn describe(&self) -> String {
        let words: Vec<_> = [self.command.get_program()]
            .into_iter()
            .chain(self.command.get_args())
            .collect();
        words.join(" ".as_ref()).to_string_lossy().into_owned()
    }
}

impl Run {
    /// The runs of the regions in a function. A mangled name only has to contain `name`.
    pub fn regions(&self, name: &str) -> Vec<&Record> {
        let is_mangled = |symbol: &str| {
            ["_Z", "_Q", "_R"]
                .iter()
                .any(|prefix| symbol.starts_with(prefix))
        };
        let matches = |symbol: &str| {
            let stem = symbol.split('.').next().unwrap_or(symbol);
            stem.strip_suffix('_').unwrap_or(stem) == name
                || is_mangled(symbol) && symbol.contains(name)
        };
        self.log
            .iter()
            .filter(|record| matches(&record.function))
            .collect()
    }

    /// All that has crossed the bus, both ways together.
    pub fn moved_bytes(&self) -> u64 {
        self.log
            .iter()
            .chain(&self.homecomings)
            .map(|record| record.bytes_in + record.bytes_out)
            .sum()
    }

    /// Whether some region ran on this device.
    pub fn used(&self, device: &str) -> bool {
        self.log.iter().any(|record| record.device == device)
    }
}
