//! The report itself, in the form that `--json` prints.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gridlift_options::Verdict;
use serde::Serialize;

use super::inputs::Findings;
use super::runs::{Record, Total};

/// Rises when a field changes its meaning or goes away.
const VERSION: u32 = 1;

/// Every loop, the slowest first.
#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub notes: Vec<String>,
    pub processes: usize,
    pub loops: Vec<Loop>,
    #[serde(skip)]
    pub longest_runs: Vec<Record>,
    #[serde(skip)]
    pub paths: BTreeMap<String, PathBuf>,
}

/// One loop nest.
#[derive(Serialize)]
pub struct Loop {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The function as the source names it.
    pub name: String,
    pub seconds: f64,
    pub devices: BTreeMap<String, Total>,
    /// The flag or variable that would gain most.
    pub advice: Option<String>,
}

impl Report {
    /// Joins verdicts and runs by their place.
    pub fn new(Findings { verdicts, mut runs, notes, paths }: Findings) -> Self {
        let mut loops = Vec::new();
        for verdict in verdicts {
            // A log and a later compile may spell one file from different folders.
            let is_it = |(file, line, function): &(String, u32, String)| {
                verdict.lifted
                    && *line == verdict.line
                    && *function == verdict.function
                    && same_file(file, &verdict.file)
            };
            let logged = runs.totals.extract_if(.., |place, _| is_it(place)).next();
            loops.push(Loop::new(verdict, logged.map(|(_, devices)| devices).unwrap_or_default()));
        }
        for ((file, line, function), devices) in runs.totals {
            loops.push(Loop::new(Verdict { file, line, function, lifted: true, ..Verdict::default() }, devices));
        }
        loops.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Self { version: VERSION, notes, processes: runs.processes.len(), loops, longest_runs: runs.longest, paths }
    }
}

impl Loop {
    fn new(verdict: Verdict, devices: BTreeMap<String, Total>) -> Self {
        let seconds = devices.values().fold(0.0, |sum, total| sum + total.seconds);
        Self { name: demangle(&verdict.function), advice: advice(&verdict, &devices), verdict, seconds, devices }
    }
}

impl Total {
    /// One line of words.
    pub fn describe(&self, device: &str) -> String {
        let mut text = format!("{device}: {} in {}", count(self.runs, "run"), duration(self.seconds));
        if self.bytes_in > 0 || self.bytes_out > 0 {
            let [bytes_in, bytes_out] = [self.bytes_in, self.bytes_out].map(bytesize::ByteSize);
            let kernels = duration(self.device_seconds);
            text += &format!("; {} in {kernels}; {bytes_in} in, {bytes_out} out", count(self.launches, "kernel"));
        }
        for fallback in self.fallbacks.values() {
            text += &format!("; {} because {}", count(fallback.runs, "run"), fallback.detail);
        }
        text
    }
}

/// With the unit that suits it.
pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{:.0} µs", seconds * 1e6),
    }
}

/// A number with its noun.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn same_file(a: &str, b: &str) -> bool {
    a.rsplit('/').next() == b.rsplit('/').next()
}

fn demangle(symbol: &str) -> String {
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let cxx = || cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?.demangle(&options).ok();
    rust.or_else(cxx).unwrap_or_else(|| symbol.to_owned())
}

fn advice(verdict: &Verdict, devices: &BTreeMap<String, Total>) -> Option<String> {
    let fell_back = |reason: &str| devices.get("cpu").is_some_and(|total| total.fallbacks.contains_key(reason));
    let waits_for_the_bus =
        |total: &Total| total.runs > 1 && total.bytes_in > 0 && total.seconds > 2.0 * total.device_seconds;
    let is_flag = |word: &&str| ["--gridlift-", "-march", "-flto"].iter().any(|start| word.starts_with(start));
    let mut words = verdict.message.split_whitespace().map(|word| word.trim_matches(['`', ',', ';', '.']));
    if fell_back("error") || fell_back("unavailable") {
        Some("gridlift doctor".into())
    } else if devices.values().any(waits_for_the_bus) {
        Some("GRIDLIFT_RESIDENT=1".into())
    } else {
        words.find(is_flag).filter(|flag| !flag.starts_with("--gridlift-skip")).map(String::from)
    }
}
