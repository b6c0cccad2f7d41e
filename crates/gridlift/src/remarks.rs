//! `-Rpass=gridlift` where the compiler cannot give the remarks: for Rust, and for a file that a link compiles again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use gridlift_options::Verdict;
use serde::{Deserialize, Serialize};

/// Parts of the paths of code that is not the user's to change: the standard library, and fetched crates.
const FOREIGN_FOLDERS: [&str; 5] = [
    "/rustc/",
    "/rustlib/",
    "/rust/deps/",
    "/registry/src/",
    "/git/checkouts/",
];

/// Which loops the user wants to hear of.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Remarks {
    lifted: bool,
    missed: bool,
}

impl Remarks {
    /// Records an argument, and says whether it was a flag for remarks.
    pub fn take(&mut self, argument: &OsStr) -> bool {
        match argument.to_str() {
            Some("-Rpass" | "-Rpass=gridlift") => self.lifted = true,
            Some("-Rpass-missed" | "-Rpass-missed=gridlift") => self.missed = true,
            _ => return false,
        }
        true
    }

    /// Whether any is wanted.
    pub fn are_wanted(self) -> bool {
        self.lifted || self.missed
    }

    /// Prints those of the verdicts in a file, and hands all on to the file of `--gridlift-report`.
    pub fn print(self, verdicts: &Path, report: Option<&Path>) -> Result<()> {
        let text = fs::read_to_string(verdicts)?;
        let verdicts = text.lines().map(serde_json::from_str);
        self.print_some(verdicts.collect::<Result<_, _>>()?);
        report.map_or(Ok(()), |report| append(report, &text))
    }

    /// Prints one remark for each line, if it is of a kind that is wanted.
    pub fn print_some(self, mut verdicts: Vec<Verdict>) {
        verdicts.retain(|verdict| !is_foreign(&verdict.file));
        // Several units of code may each have a copy of a loop. Its line counts as lifted if any is.
        verdicts.sort_by_key(|verdict| (verdict.file.clone(), verdict.line, !verdict.lifted));
        let mut seen = BTreeSet::new();
        for Verdict {
            file,
            line,
            lifted,
            message,
            ..
        } in &verdicts
        {
            let is_wanted = if *lifted { self.lifted } else { self.missed };
            if seen.insert((file, line)) && is_wanted {
                eprintln!("{file}:{line}: remark: {message}");
            }
        }
    }
}

/// Adds lines to the file of `--gridlift-report`.
pub fn append(report: &Path, lines: &str) -> Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(report);
    file.and_then(|mut file| file.write_all(lines.as_bytes()))
        .with_context(|| format!("cannot write {}", report.display()))
}

fn is_foreign(file: &str) -> bool {
    file.starts_with("library/") || FOREIGN_FOLDERS.iter().any(|folder| file.contains(folder))
}
