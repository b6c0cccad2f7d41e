//! Measures what Gridlift costs where it has little to gain: on the programs of `corpus/unrewarding`, with nothing set.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gridlift_harness::{Run, Sandbox, corpus, environment, same_output};

use super::{CHIP, machine, publish};
use crate::shell;

/// The size of a call, and how many there are.
#[derive(Clone, Copy)]
struct Scale {
    elements: u32,
    calls: u32,
}

const SCALES: [Scale; 8] = [
    Scale {
        elements: 32,
        calls: 1_000_000,
    },
    Scale {
        elements: 1000,
        calls: 50_000,
    },
    Scale {
        elements: 5000,
        calls: 10_000,
    },
    Scale {
        elements: 20_000,
        calls: 3000,
    },
    Scale {
        elements: 100_000,
        calls: 600,
    },
    Scale {
        elements: 600_000,
        calls: 100,
    },
    Scale {
        elements: 4_000_000,
        calls: 10,
    },
    Scale {
        elements: 12_000_000,
        calls: 1,
    },
];

/// A shared machine slows down for seconds at a time. So both builds run in turn until each has come this close to its best
/// time in [`CONFIRMING_RUNS`], whichever is ahead.
const CLOSE_RATIO: f64 = 1.02;
const CONFIRMING_RUNS: usize = 3;
const LEAST_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 40;
/// Memory is compared after taking off this much.
const MEMORY_ALLOWANCE_KIBIBYTES: f64 = 16.0 * 1024.0;

/// What a build has needed in each round.
#[derive(Default)]
struct Costs {
    seconds: Vec<f64>,
    kibibytes: Vec<f64>,
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

impl Costs {
    fn add(&mut self, run: &Run) -> Result<()> {
        let memory = run
            .stderr
            .lines()
            .find_map(|line| line.strip_prefix("kibibytes "))
            .context("the program gives no peak memory")?;
        self.kibibytes.push(memory.parse()?);
        self.seconds.extend(corpus::call_seconds(run));
        Ok(())
    }

    fn is_settled(&self) -> bool {
        let most = CLOSE_RATIO * least(&self.seconds);
        let close = self.seconds.iter().filter(|&&seconds| seconds <= most);
        self.seconds.len() >= LEAST_ROUNDS && close.count() >= CONFIRMING_RUNS
    }
}

/// Gridlift's cost over the plain build's, for one program at one scale.
struct Ratios {
    time: f64,
    memory: f64,
}

/// Measures the named programs. With no names it measures all, and rewrites the table in the docs.
pub fn run(names: &[&str]) -> Result<()> {
    let sources = sources(names)?;
    shell::build()?;
    let headings = SCALES.map(|scale| format!("{} × {}", scale.elements, scale.calls));
    let mut table = format!(
        "| Elements × calls | {} |\n|---|{}\n",
        headings.join(" | "),
        "--:|".repeat(SCALES.len())
    );
    let mut all = Vec::new();
    for source in &sources {
        let name = name_of(source);
        let ratios = measure(source).with_context(|| name.to_owned())?;
        let cells: Vec<String> = ratios
            .iter()
            .map(|ratios| format!("{:.2}", ratios.time))
            .collect();
        let row = format!("| `{name}` | {} |", cells.join(" | "));
        eprintln!("{row}");
        writeln!(table, "{row}")?;
        all.extend(ratios);
    }
    let count = all.len() as f64;
    let mean = all.iter().map(|ratios| ratios.time).sum::<f64>() / count;
    let mean_loss = all
        .iter()
        .map(|ratios| (ratios.time - 1.0).max(0.0))
        .sum::<f64>()
        / count;
    let worst = all.iter().map(|ratios| ratios.time).fold(0.0, f64::max);
    let memory = all.iter().map(|ratios| ratios.memory).fold(0.0, f64::max);
    let summary = format!(
        "\nEach is Gridlift's time over the plain build's, the best of {LEAST_ROUNDS} to {MOST_ROUNDS} runs, on {}.\n\
         Over the {count} cases the mean is {mean:.2} and the worst is {worst:.2}. With every gain counted as none, the \
         mean loss is {:.1}%.\nPeak memory is at most {memory:.2} times the plain build's, plus 16 MiB.\n",
        machine()?,
        100.0 * mean_loss,
    );
    print!("{summary}");
    if names.is_empty() {
        publish("./x bench --losses", &(table + &summary))
    } else {
        Ok(())
    }
}

fn name_of(source: &Path) -> &str {
    source
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default()
}

fn sources(names: &[&str]) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(environment::repository("corpus/unrewarding"))? {
        sources.push(entry?.path());
    }
    sources.retain(|source| source.extension().is_some_and(|extension| extension == "c"));
    for name in names {
        ensure!(
            sources.iter().any(|source| name_of(source) == *name),
            "corpus/unrewarding has no program '{name}'"
        );
    }
    sources.retain(|source| names.is_empty() || names.contains(&name_of(source)));
    sources.sort();
    Ok(sources)
}

fn measure(source: &Path) -> Result<Vec<Ratios>> {
    let sandbox = Sandbox::new()?;
    sandbox.build_both(source, &format!("-O3 -march={CHIP} -lm"), "")?;
    SCALES
        .into_iter()
        .map(|scale| measure_at(&sandbox, scale))
        .collect()
}

fn measure_at(sandbox: &Sandbox, Scale { elements, calls }: Scale) -> Result<Ratios> {
    let mut plain = Costs::default();
    let mut lifted = Costs::default();
    for _ in 0..MOST_ROUNDS {
        if plain.is_settled() && lifted.is_settled() {
            break;
        }
        let expected = sandbox
            .job(&format!("./plain {elements} {calls}"))
            .succeed()?;
        let run = sandbox.job(&format!("./lifted {elements} {calls}")).run()?;
        same_output(&run, &expected, None)?;
        plain.add(&expected)?;
        lifted.add(&run)?;
    }
    Ok(Ratios {
        time: least(&lifted.seconds) / least(&plain.seconds),
        memory: (least(&lifted.kibibytes) - MEMORY_ALLOWANCE_KIBIBYTES) / least(&plain.kibibytes),
    })
}
