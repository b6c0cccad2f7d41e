//! The share of the fuzzer that runs in CI.

use std::ops::Range;

/// Three programs of each family. The flags of the first let the compilers fuse as they like.
const SEEDS: Range<u64> = 48..96;
/// Within five points of the share that `docs/reliability.md` states.
const LEAST_LIFTED_PERCENT: u64 = 73;

#[test]
fn some_seeds_give_the_plain_answers_and_most_lift() -> anyhow::Result<()> {
    let findings = gridlift_fuzz::fuzz(SEEDS, gridlift_fuzz::Families::All, |_, _| Ok(()))?;
    if let Some(fault) = findings.faults.first() {
        panic!("seed {}: {}\n{}", fault.seed, fault.symptom, fault.test);
    }
    assert!(
        100 * findings.lifted >= LEAST_LIFTED_PERCENT * findings.nests,
        "{findings:?}"
    );
    assert!(2 * findings.shared > findings.outer_loops, "{findings:?}");
    assert!(4 * findings.in_lanes > findings.outer_loops, "{findings:?}");
    Ok(())
}

#[test]
#[ignore = "takes minutes; run it after changing the guards or the journal"]
fn time_steps_give_the_plain_answers_under_every_set_of_flags() -> anyhow::Result<()> {
    let findings = gridlift_fuzz::fuzz(0..176, gridlift_fuzz::Families::TimeSteps, |_, _| Ok(()))?;
    if let Some(fault) = findings.faults.first() {
        panic!("seed {}: {}\n{}", fault.seed, fault.symptom, fault.test);
    }
    Ok(())
}
