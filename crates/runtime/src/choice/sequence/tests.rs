//! Time steps on a simulated machine.

use super::*;
use crate::choice::{Code, Machine, Placement};

const MACHINE: Machine = Machine {
    threads: 16,
    code: Code::Rewritten,
    pool_is_warm: true,
    ..Machine::UNSEEN
};
/// A sweep over 240 MB, which takes five times as long to copy as the cores take to run it.
const SWEEP: Estimate = Estimate {
    parallel_work: 1e8,
    serial_work: 0.0,
    bytes: 2.4e8,
    launches: 1.0,
};

/// A program whose step has five sweeps.
#[derive(Clone, Copy)]
struct Program {
    is_exact: bool,
    steps_between_outputs: u64,
    /// The real time of a sweep on the GPU, as a share of that on the host.
    gpu_share: f64,
}

/// For each step, whether it ends on the GPU.
fn places(program: Program, steps: u64) -> Vec<bool> {
    let mut sequence = Sequence::new();
    let mut meter = Meter::default();
    let step = |step: u64| {
        meter.interruptions += u64::from(step.is_multiple_of(program.steps_between_outputs));
        for region in 0..5 {
            let is_exact = program.is_exact || region > 0;
            let member = Member {
                region,
                estimate: &SWEEP,
                machine: MACHINE,
                is_exact,
                is_outer_loop: false,
            };
            if sequence.stage != Stage::Unguarded {
                let is_on_gpu = sequence.count(&member, meter) == Claim::Earned;
                meter.seconds += 0.01 * if is_on_gpu { program.gpu_share } else { 1.0 };
            } else if sequence.count_unguarded(&member, 1) == Claim::Earned {
                sequence.watch();
            }
        }
        sequence.stage == Stage::Resident
    };
    (0..steps).map(step).collect()
}

const GOOD: Program = Program {
    is_exact: true,
    steps_between_outputs: 100,
    gpu_share: 0.1,
};

#[test]
fn a_step_moves_as_a_whole_although_no_region_would_by_itself() {
    let alone = Machine {
        gpu: Some(GpuOffer::UNSEEN),
        ..MACHINE
    };
    assert!(
        alone.seconds(Placement::Gpu, &SWEEP) > 4.0 * alone.seconds(Placement::AllCores, &SWEEP)
    );
    let places = places(GOOD, 2000);
    assert!(!places[..100].contains(&true) && !places[400..].contains(&false));
}

#[test]
fn a_step_that_brings_everything_home_stays_on_the_host() {
    assert!(
        !places(
            Program {
                steps_between_outputs: 2,
                ..GOOD
            },
            2000
        )
        .contains(&true)
    );
}

#[test]
fn the_clock_sends_a_step_back_from_a_slow_gpu() {
    let places = places(
        Program {
            gpu_share: 3.0,
            ..GOOD
        },
        20_000,
    );
    let on_gpu = places.iter().filter(|&&is_on_gpu| is_on_gpu).count();
    assert!((1..200).contains(&on_gpu), "{on_gpu}");
}

/// The step at which the inexact sweep first runs on the GPU, if an outer loop hides the other four in some steps.
fn first_move(hidden: Hidden, is_hidden_in: fn(u64) -> bool) -> Option<u64> {
    let mut sequence = Sequence::new();
    sequence.note_hidden_calls(hidden);
    let meter = Meter::default();
    let is_on_gpu = |&step: &u64| {
        let mut has_moved = false;
        for region in 0..5 {
            let member = Member {
                region,
                estimate: &SWEEP,
                machine: MACHINE,
                is_exact: region > 0,
                is_outer_loop: false,
            };
            let outer_loop_yields = sequence.is_rehearsing() || sequence.stage == Stage::Resident;
            if member.is_exact && is_hidden_in(step) && !outer_loop_yields {
                continue;
            }
            if sequence.stage != Stage::Unguarded {
                has_moved |= sequence.count(&member, meter) == Claim::Earned && region == 0;
                continue;
            }
            let claim = sequence.count_towards_rehearsal(&member);
            if claim.max(sequence.count_unguarded(&member, 1)) == Claim::Earned {
                sequence.watch();
            }
        }
        has_moved
    };
    (0..2000).find(is_on_gpu)
}

#[test]
fn inexact_maths_moves_at_one_call_whatever_an_outer_loop_hides() {
    let always_seen = first_move(Hidden::ExactCalls, |_| false);
    assert!(
        always_seen.is_some_and(|step| step < 500),
        "{always_seen:?}"
    );
    assert_eq!(first_move(Hidden::ExactCalls, |_| true), always_seen);
    assert_eq!(
        first_move(Hidden::ExactCalls, |step| step % 3 == 0),
        always_seen
    );
    assert_eq!(first_move(Hidden::AnyCalls, |_| false), None);
}

#[test]
fn compiles_and_first_uploads_do_not_send_a_step_back() {
    let mut sequence = Sequence::new();
    sequence.watch();
    let mut meter = Meter::default();
    let mut calls_on_gpu = 0;
    for region in (0..5).cycle().take(5000) {
        let member = Member {
            region,
            estimate: &SWEEP,
            machine: MACHINE,
            is_exact: true,
            is_outer_loop: false,
        };
        if sequence.count(&member, meter) != Claim::Earned {
            assert_eq!(calls_on_gpu, 0);
            meter.seconds += 0.01;
            continue;
        }
        calls_on_gpu += 1;
        meter.seconds += if calls_on_gpu <= 10 { 5.0 } else { 0.001 };
        if (6..=10).contains(&calls_on_gpu) {
            meter.device_bytes += 1 << 30;
        }
    }
    assert!(calls_on_gpu > 4000, "{calls_on_gpu}");
}

#[test]
fn a_step_with_inexact_maths_moves_at_one_call_whatever_the_clock_says() {
    let [fast, slow] = [0.1, 3.0].map(|gpu_share| {
        places(
            Program {
                is_exact: false,
                gpu_share,
                ..GOOD
            },
            2000,
        )
    });
    assert!(fast == slow && fast[1999]);
}
