//! The report itself, in the form that `--json` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gridlift_options::Verdict;
use serde::Serialize;

use super::homecomings::Homecoming;
use super::inputs::Findings;
use super::runs::{Record, RegionKey, Total};
use crate::recompile::tool_for;

/// Rises when a field changes its meaning or goes away.
const VERSION: u32 = 1;
/// Bounds the search for the head of a nest, as damaged records may lead in a circle.
const MOST_LEVELS: usize = 16;
/// A row names this many of its loops, and counts the rest.
const MOST_PARTS_NAMED: usize = 8;

/// The runs of one loop, by device.
type Devices = BTreeMap<String, Total>;

/// Every loop, the slowest first.
#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub notes: Vec<String>,
    pub processes: usize,
    pub loops: Vec<Loop>,
    pub homecomings: Vec<Homecoming>,
    #[serde(skip)]
    pub longest_runs: Vec<Record>,
    #[serde(skip)]
    pub paths: BTreeMap<String, PathBuf>,
}

/// One loop.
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
    pub fn new(
        Findings {
            verdicts,
            runs,
            notes,
            paths,
        }: Findings,
    ) -> Self {
        let holder = |verdict: &Verdict| (verdict.file.clone(), verdict.function.clone());
        let relifted = verdicts.iter().filter(|verdict| verdict.at_link);
        let relifted: BTreeSet<_> = relifted.map(holder).collect();
        let mut logged: Vec<(Verdict, Devices)> = verdicts
            .into_iter()
            .filter(|verdict| verdict.at_link || !relifted.contains(&holder(verdict)))
            .map(|verdict| (verdict, Devices::new()))
            .collect();
        for (region, devices) in runs.totals {
            let RegionKey {
                file,
                line,
                function,
            } = region;
            // A log and a later compile may spell one file from different folders.
            let find = |has_line: &dyn Fn(&Verdict) -> bool| {
                let is_it = |verdict: &Verdict| {
                    verdict.function == function && same_file(&file, &verdict.file)
                };
                logged
                    .iter()
                    .position(|(verdict, _)| is_it(verdict) && has_line(verdict))
            };
            let known = find(&|verdict| verdict.log_lines.contains(&line))
                .or_else(|| find(&|verdict| verdict.lifted && verdict.line == line));
            match known {
                Some(position) => devices.into_iter().for_each(|(device, total)| {
                    logged[position].1.entry(device).or_default().add(total)
                }),
                None => logged.push((
                    Verdict {
                        file,
                        line,
                        function,
                        lifted: true,
                        ..Verdict::default()
                    },
                    devices,
                )),
            }
        }
        let mut loops: Vec<_> = logged
            .into_iter()
            .map(|(verdict, devices)| Loop::new(verdict, devices))
            .collect();
        loops.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let processes = runs.processes.len();
        let homecomings = runs.homecomings.sorted();
        Self {
            version: VERSION,
            notes,
            processes,
            loops,
            homecomings,
            longest_runs: runs.longest,
            paths,
        }
    }

    /// The regions and the loops outside them, each with the loops that are lifted as its parts.
    pub fn nests(&self) -> Vec<Nest<'_>> {
        let mut by_place: BTreeMap<_, Vec<&Loop>> = BTreeMap::new();
        self.loops.iter().for_each(|entry| {
            by_place
                .entry((&entry.verdict.function, entry.verdict.line))
                .or_default()
                .push(entry)
        });
        let mut by_log_line: BTreeMap<_, &Loop> = BTreeMap::new();
        for entry in &self.loops {
            let lines = entry.verdict.log_lines.iter();
            by_log_line.extend(lines.map(|&line| ((&entry.verdict.function, line), entry)));
        }
        let around = |inner: &Loop| {
            let Verdict {
                function,
                line,
                within,
                regions,
                log_lines,
                ..
            } = &inner.verdict;
            let outer = within
                .filter(|outer| outer != line)
                .and_then(|outer| by_place.get(&(function, outer))?.first());
            let head = regions
                .first()
                .filter(|_| !regions.iter().any(|own| log_lines.contains(own)))
                .and_then(|region| by_log_line.get(&(function, *region)));
            // A loop with runs of its own keeps its row, and so does one that has a cause to tell.
            let is_part = inner.devices.is_empty() && inner.verdict.lifted;
            outer.or(head).copied().filter(|_| is_part)
        };
        let mut nests: Vec<Nest> = Vec::new();
        let mut parts = Vec::new();
        for entry in &self.loops {
            match std::iter::successors(around(entry), |outer| around(outer))
                .take(MOST_LEVELS)
                .last()
            {
                Some(head) if around(head).is_none() => parts.push((head, entry)),
                _ => nests.push(Nest {
                    head: entry,
                    parts: Vec::new(),
                }),
            }
        }
        for (head, part) in parts {
            nests
                .iter_mut()
                .filter(|nest| std::ptr::eq(nest.head, head))
                .for_each(|nest| nest.parts.push(part));
        }
        nests
    }

    /// Such as "2 of 3 loop nests lifted".
    pub fn headline(&self) -> String {
        let nests = self.nests();
        let lifted = nests.iter().filter(|nest| nest.head.verdict.lifted).count();
        format!(
            "{lifted} of {} lifted",
            count(nests.len() as u64, "loop nest")
        )
    }
}

/// A loop, and those inside it that are lifted with it.
pub struct Nest<'a> {
    pub head: &'a Loop,
    pub parts: Vec<&'a Loop>,
}

impl Nest<'_> {
    /// Such as "lifted with it: the loops at lines 5, 6 and 9". `None` if it has no parts.
    pub fn describe_parts(&self) -> Option<String> {
        let place = |part: &&Loop| {
            let Verdict { file, line, .. } = &part.verdict;
            let other_file = (*file != self.head.verdict.file).then(|| file.clone());
            (other_file, *line)
        };
        let places: BTreeSet<_> = self.parts.iter().map(place).collect();
        let mut lines: Vec<String> = places
            .iter()
            .take(MOST_PARTS_NAMED)
            .map(|(file, line)| match file {
                Some(file) => format!("{file}:{line}"),
                None => line.to_string(),
            })
            .collect();
        if places.len() > MOST_PARTS_NAMED {
            lines.push(format!("{} more", places.len() - MOST_PARTS_NAMED));
        }
        let last = lines.pop()?;
        Some(if lines.is_empty() {
            format!("lifted with it: the loop at line {last}")
        } else {
            format!(
                "lifted with it: the loops at lines {} and {last}",
                lines.join(", ")
            )
        })
    }

    /// One line for the cores and one for a GPU: the mapping of most of its nests, and how many others it has.
    pub fn describe_mappings(&self) -> Vec<String> {
        let mut by_device: BTreeMap<&str, BTreeMap<&String, u64>> = BTreeMap::new();
        for mapping in &self.head.verdict.mappings {
            let device = mapping.split(':').next().unwrap_or_default();
            *by_device
                .entry(device)
                .or_default()
                .entry(mapping)
                .or_default() += 1;
        }
        let describe = |counts: BTreeMap<&String, u64>| {
            let all: u64 = counts.values().sum();
            let (mapping, alike) = counts.into_iter().max_by_key(|&(_, nests)| nests)?;
            Some(match all {
                1 => mapping.clone(),
                _ if alike == all => format!("{mapping} ({all} nests)"),
                _ => format!("{mapping} ({alike} of {all} nests; --html draws all)"),
            })
        };
        by_device.into_values().filter_map(describe).collect()
    }
}

impl Loop {
    fn new(verdict: Verdict, devices: BTreeMap<String, Total>) -> Self {
        let seconds = devices.values().fold(0.0, |sum, total| sum + total.seconds);
        Self {
            name: source_name(&verdict.function, Path::new(&verdict.file)),
            advice: advice(&verdict, &devices),
            verdict,
            seconds,
            devices,
        }
    }
}

impl Total {
    /// One line of words.
    pub fn describe(&self, device: &str) -> String {
        let mut text = format!(
            "{device}: {} in {}",
            count(self.runs, "run"),
            duration(self.seconds)
        );
        if device == "cpu" {
            text += &format!(
                ", on {}{}",
                if self.threads > 1 { "up to " } else { "" },
                count(self.threads.max(1), "thread")
            );
        }
        if self.bytes_in > 0 || self.bytes_out > 0 {
            let [bytes_in, bytes_out] = [self.bytes_in, self.bytes_out].map(bytesize::ByteSize);
            let kernels = duration(self.device_seconds);
            text += &format!(
                "; {} in {kernels}; {bytes_in} in, {bytes_out} out",
                count(self.launches, "kernel")
            );
        }
        for fallback in self.fallbacks.values() {
            text += &format!(
                "; {} because {}",
                count(fallback.runs, "run"),
                fallback.detail
            );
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

/// What a file calls one of its functions.
pub fn source_name(symbol: &str, file: &Path) -> String {
    let name = demangle(symbol);
    if tool_for(file) != Some("fc") {
        return name;
    }
    // Flang ends the symbol of a procedure outside all modules with an underscore, and names a program in capitals.
    name.strip_suffix('_').unwrap_or(&name).to_lowercase()
}

/// What the source calls the function with this symbol.
pub fn demangle(symbol: &str) -> String {
    if let Ok(name) = rustc_demangle::try_demangle(symbol)
        && format!("{name}") != format!("{name:#}")
    {
        return format!("{name:#}");
    }
    // The optimiser and OpenMP name their copies and parts of a function after it.
    let symbol = symbol
        .split('.')
        .find(|part| !part.is_empty())
        .unwrap_or(symbol);
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    let cxx = || {
        cpp_demangle::Symbol::new(symbol)
            .ok()
            .filter(|_| symbol.starts_with("_Z"))?
            .demangle(&options)
            .ok()
    };
    // Flang marks each scope with a capital letter, and writes the names in lower case.
    let fortran = || {
        let scopes = symbol
            .strip_prefix("_Q")?
            .split(|letter: char| letter.is_ascii_uppercase());
        Some(
            scopes
                .filter(|scope| !scope.is_empty())
                .collect::<Vec<_>>()
                .join("::"),
        )
    };
    cxx().or_else(fortran).unwrap_or_else(|| symbol.to_owned())
}

/// A loop that brings less home from each run has its arrays on the GPU already, or they are too small to matter.
const LEAST_RETURNED_BYTES: u64 = 64 << 10;

fn advice(verdict: &Verdict, devices: &BTreeMap<String, Total>) -> Option<String> {
    let fell_back = |reason: &str| {
        devices
            .get("cpu")
            .is_some_and(|total| total.fallbacks.contains_key(reason))
    };
    let waits_for_the_bus = |total: &Total| {
        total.runs > 1
            && total.bytes_out >= LEAST_RETURNED_BYTES * total.runs
            && total.seconds > 2.0 * total.device_seconds
    };
    if fell_back("error") || fell_back("unavailable") {
        Some("gridlift doctor".into())
    } else if devices.values().any(waits_for_the_bus) {
        Some("--gridlift-whole-program".into())
    } else {
        flag_in(&verdict.message)
    }
}

/// The flag that a reason names as its way out.
pub fn flag_in(reason: &str) -> Option<String> {
    let is_flag = |word: &&str| {
        ["--gridlift-", "-march", "-flto"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    reason
        .split_whitespace()
        .map(|word| word.trim_matches(['`', ',', ';', '.']))
        .find(is_flag)
        .filter(|flag| !flag.starts_with("--gridlift-skip"))
        .map(String::from)
}
