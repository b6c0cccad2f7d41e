//! Runs the fuzzer for long.

use std::fs;

use anyhow::{Context, Result, ensure};
use gridlift_fuzz::{Findings, NESTS_PER_PROGRAM};
use gridlift_harness::environment;

use crate::shell;

/// Tries `count` nests from a seed on, and writes a shrunken test for each fault.
pub fn run(count: &str, first: &str) -> Result<()> {
    let [count, first] =
        [count, first].map(|word| word.parse::<u64>().with_context(|| format!("'{word}' is no number")));
    let (first, count) = (first?, count?);
    shell::build()?;
    let (mut findings, folder) = (Findings::default(), environment::repository("tests/programs/fuzzed"));
    for start in (first..first + count).step_by(NESTS_PER_PROGRAM as usize) {
        let known = findings.faults.len();
        findings.add_program(start..(start + NESTS_PER_PROGRAM).min(first + count))?;
        for fault in &findings.faults[known..] {
            let file = folder.join(format!("seed{}.c", fault.seed));
            fs::create_dir_all(&folder)?;
            fs::write(&file, &fault.test)?;
            eprintln!("\r{}: {}", file.display(), fault.symptom);
        }
        eprint!("\r{} nests, {} lifted, {} faults", findings.nests, findings.lifted, findings.faults.len());
    }
    eprintln!();
    ensure!(findings.faults.is_empty(), "the faults are now tests in {}", folder.display());
    Ok(())
}
