//! The share of the fuzzer that runs in CI.

use gridlift_fuzz::{Findings, NESTS_PER_PROGRAM};

#[test]
fn the_first_seeds_give_the_plain_answers_and_most_lift() -> anyhow::Result<()> {
    let mut findings = Findings::default();
    for program in 0..8 {
        findings.add_program(program * NESTS_PER_PROGRAM..(program + 1) * NESTS_PER_PROGRAM)?;
    }
    if let Some(fault) = findings.faults.first() {
        panic!("seed {}: {}\n{}", fault.seed, fault.symptom, fault.test);
    }
    assert!(2 * findings.lifted > findings.nests, "{findings:?}");
    Ok(())
}
