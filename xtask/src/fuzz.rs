//! Runs the fuzzer for long.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use gridlift_fuzz::{Families, Findings};
use gridlift_harness::environment;

use crate::shell;

/// Takes a family if there is one, a count and a first seed. It writes a shrunken test for each fault.
pub fn run(words: &[&str]) -> Result<()> {
    let (families, numbers) = match words {
        ["--nests", numbers @ ..] => (Families::Nests, numbers),
        ["--outer", numbers @ ..] => (Families::OuterLoops, numbers),
        ["--steps", numbers @ ..] => (Families::TimeSteps, numbers),
        ["--buffers", numbers @ ..] => (Families::LineBuffers, numbers),
        ["--idle", numbers @ ..] => (Families::IdleIterations, numbers),
        ["--solvers", numbers @ ..] => (Families::Solvers, numbers),
        ["--scatters", numbers @ ..] => (Families::Scatters, numbers),
        numbers => (Families::All, numbers),
    };
    let (count, first) = match numbers {
        [count] => (number(count)?, 0),
        [count, first] => (number(count)?, number(first)?),
        _ => bail!("give the number of seeds, and the first if it is not 0"),
    };
    shell::build()?;
    let folder = environment::repository("tests/programs/fuzzed");
    let findings = gridlift_fuzz::fuzz(first..first + count, families, |findings, new_faults| {
        for fault in new_faults {
            let file = folder.join(format!("seed{}.c", fault.seed));
            fs::create_dir_all(&folder)?;
            fs::write(&file, &fault.test)?;
            eprintln!("\r{}: {}", file.display(), fault.symptom);
        }
        let Findings {
            nests,
            lifted,
            outer_loops,
            shared,
            in_lanes,
            faults,
        } = findings;
        eprint!(
            "\r{nests} nests, {lifted} lifted; {outer_loops} outer loops, {shared} shared, {in_lanes} in lanes; {} faults",
            faults.len()
        );
        Ok(())
    })?;
    eprintln!();
    ensure!(
        findings.faults.is_empty(),
        "the faults are now tests in {}",
        folder.display()
    );
    Ok(())
}

fn number(word: &str) -> Result<u64> {
    word.parse()
        .with_context(|| format!("'{word}' is no number"))
}
