//! What a test file asks for, in comment lines of the form `// name: value` (`! name: value` in Fortran).
//!
//! | Directive | Meaning |
//! |---|---|
//! | `lifts: F G` | each function has a region that runs on `cpu` and on `opencl` |
//! | `lifts on cpu: F G` | the same, on `cpu` alone |
//! | `lifts on opencl: F G` | the same, on `opencl` alone |
//! | `shares: F G` | on `cpu`, each function has an outer loop whose iterations run on several threads |
//! | `in lanes: F G` | on `cpu`, each function has an outer loop whose iterations share vectors |
//! | `is refused: F G` | on `cpu`, some call of each function fails its guard |
//! | `is interrupted: F G` | on `cpu`, some call of each function hands its later iterations to the original loop |
//! | `declines: F G` | each function has no region |
//! | `declines on cpu: F G` | the same, on `cpu` alone |
//! | `falls back: F REASON` | on `opencl`, a region of the function gives this reason |
//! | `runs: F N` | the function's regions run this many times in all |
//! | `launches: F N` | on `opencl`, they launch this many kernels in all |
//! | `moves: F N` | on `opencl`, they move this many bytes in all, both ways together, with `GRIDLIFT_RESIDENT=0` |
//! | `stays: N` | on `opencl`, with stale pages protected, the run moves N times fewer bytes than with `GRIDLIFT_RESIDENT=0`. It is also right if the device keeps losing its results |
//! | `comes home: CAUSE CAUSE` | on `opencl`, the log has a homecoming with each cause |
//! | `variants: N` | `opencl` runs this many times, each with another variant of the kernels |
//! | `also runs: MODE` | a further run gives the same output. With `auto` nothing is set, and some region must use the cores. With `cards`, three OpenCL devices share the work, and must meet the same expectations as one. With `threads`, the cores have 1, 7 and 64 threads |
//! | `remark: TEXT` | the remarks hold this text |
//! | `mapped as: TEXT in F G` | the description of one of each function's kernels holds this text |
//! | `flags: FLAGS` | further flags for both builds; `%dir` is the file's folder |
//! | `own flags: FLAGS` | further flags for Gridlift |
//! | `tolerance: X` | printed numbers may differ by this much |
//! | `device tolerance: X` | the same, but not on `cpu` |

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use gridlift_harness::Language;

use crate::case::{Case, Mode};

/// Something that must hold, beside the same output.
#[derive(Debug)]
pub enum Expectation {
    Lifts(String),
    LiftsOnCpu(String),
    LiftsOnOpencl(String),
    /// On `cpu`, a region runs in parallel in a function that is not part of the corpus's harness.
    LiftsBesideSetUp,
    Shares(String),
    InLanes(String),
    FallsBackOnCpu {
        function: String,
        reason: &'static str,
    },
    Declines(String),
    DeclinesOnCpu(String),
    FallsBack {
        function: String,
        reason: String,
    },
    Runs {
        function: String,
        count: usize,
    },
    Launches {
        function: String,
        count: u64,
    },
    Moves {
        function: String,
        bytes: u64,
    },
    ComesHome(String),
    Remark(String),
    Mapped {
        function: String,
        text: String,
    },
}

impl Expectation {
    /// Whether it is neither about a GPU, nor about the vectors and words of one kind of processor.
    pub fn holds_on_any_chip(&self) -> bool {
        matches!(
            self,
            Self::Lifts(_)
                | Self::LiftsOnCpu(_)
                | Self::LiftsBesideSetUp
                | Self::Shares(_)
                | Self::FallsBackOnCpu { .. }
        )
    }

    /// Whether it says that a function is lifted, or that it is not.
    pub fn is_about_lifting(&self) -> bool {
        matches!(
            self,
            Self::Lifts(_)
                | Self::LiftsOnCpu(_)
                | Self::Shares(_)
                | Self::Declines(_)
                | Self::DeclinesOnCpu(_)
        )
    }
}

pub fn read(source: &Path, chip: &str) -> Result<Case> {
    let language = Language::of(source).context("not a source")?;
    let mut case = Case::new(source, language.flags(chip));
    for line in fs::read_to_string(source)?.lines() {
        let comment = ["// ", "! ", "; "]
            .iter()
            .find_map(|start| line.strip_prefix(start));
        // Prose begins with a capital, or has more words before its colon.
        let is_name = |name: &str| {
            name.split(' ').count() <= 3 && name.chars().all(|c| c == ' ' || c.is_lowercase())
        };
        if let Some((name, value)) = comment
            .and_then(|text| text.split_once(": "))
            .filter(|(name, _)| is_name(name))
        {
            apply(&mut case, name, value).with_context(|| format!("in '{line}'"))?;
        }
    }
    Ok(case)
}

fn apply(case: &mut Case, name: &str, value: &str) -> Result<()> {
    let words: Vec<String> = value.split_whitespace().map(String::from).collect();
    match (name, &words[..]) {
        ("lifts", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::Lifts)),
        ("lifts on opencl", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::LiftsOnOpencl)),
        ("declines on cpu", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::DeclinesOnCpu)),
        ("lifts on cpu", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::LiftsOnCpu)),
        ("shares", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::Shares)),
        ("in lanes", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::InLanes)),
        ("is refused" | "is interrupted", _) => {
            let reason = if name == "is refused" {
                "guard"
            } else {
                "flag"
            };
            case.expectations.extend(
                words
                    .into_iter()
                    .map(|function| Expectation::FallsBackOnCpu { function, reason }),
            );
        }
        ("declines", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::Declines)),
        ("falls back", [function, reason]) => {
            case.expectations.push(Expectation::FallsBack {
                function: function.clone(),
                reason: reason.clone(),
            });
        }
        ("runs", [function, count]) => {
            case.expectations.push(Expectation::Runs {
                function: function.clone(),
                count: count.parse()?,
            });
        }
        ("launches", [function, count]) => case.expectations.push(Expectation::Launches {
            function: function.clone(),
            count: count.parse()?,
        }),
        ("moves", [function, bytes]) => case.expectations.push(Expectation::Moves {
            function: function.clone(),
            bytes: bytes.parse()?,
        }),
        ("variants", [count]) => case.variants = count.parse()?,
        ("also runs", [mode]) if mode == "auto" => case.modes.push(Mode::Auto),
        ("also runs", [mode]) if mode == "cards" => case.modes.push(Mode::Cards),
        ("also runs", [mode]) if mode == "threads" => case.modes.push(Mode::Threads),
        ("stays", [saving]) => case.resident_saving = Some(saving.parse()?),
        ("comes home", _) => case
            .expectations
            .extend(words.into_iter().map(Expectation::ComesHome)),
        ("remark", _) => case.expectations.push(Expectation::Remark(value.into())),
        ("mapped as", _) if let Some((text, functions)) = value.rsplit_once(" in ") => {
            let expect = |function: &str| Expectation::Mapped {
                function: function.into(),
                text: text.into(),
            };
            case.expectations
                .extend(functions.split_whitespace().map(expect));
        }
        ("flags", _) => {
            case.flags += &format!(" {}", value.replace("%dir", crate::case::SOURCE_FOLDER))
        }
        ("own flags", _) => case.own_flags += &format!(" {value}"),
        ("tolerance", [number]) => case.tolerances = [Some(number.parse()?); 2],
        ("device tolerance", [number]) => case.tolerances[1] = Some(number.parse()?),
        _ => bail!("unknown or malformed directive"),
    }
    Ok(())
}
