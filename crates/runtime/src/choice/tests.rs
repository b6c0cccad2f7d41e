//! The model on simulated machines.

use std::time::{Duration, Instant};

use super::*;

const FAST: GpuOffer = GpuOffer {
    memory_bytes: 80e9,
    ..GpuOffer::UNSEEN
};

/// The side of a product that keeps eight cores busy for ten seconds.
const LARGE: f64 = 12_000.0;

fn product(n: f64) -> Estimate {
    Estimate {
        parallel_work: 4.0 * n * n * n,
        serial_work: 0.0,
        bytes: 24.0 * n * n,
        launches: 1.0,
    }
}

fn element_wise(n: f64) -> Estimate {
    Estimate {
        parallel_work: 5.0 * n,
        serial_work: 0.0,
        bytes: 24.0 * n,
        launches: 1.0,
    }
}

fn machine(gpu: GpuOffer) -> Machine {
    Machine {
        threads: 8,
        code: Code::Packed,
        pool_is_warm: false,
        gpu: Some(gpu),
        gpu_shares_sums: false,
    }
}

/// The places of successive calls on a machine where each place is slower than nominal by the given factor.
fn simulate(
    mut machine: Machine,
    estimate: Estimate,
    slowness: [f64; 4],
    calls: usize,
) -> Vec<Placement> {
    let mut history = History::default();
    let mut forgone = 0.0;
    let call = |_| {
        let place = match history.again(&estimate) {
            Some(Placement::Original) => return Placement::Original,
            Some(place) => place,
            None => history.choose(&estimate, &machine, &mut forgone),
        };
        machine.pool_is_warm |= place == Placement::AllCores;
        if place == Placement::Gpu {
            machine.gpu = machine.gpu.map(|gpu| GpuOffer {
                started: true,
                loaded: true,
                ..gpu
            });
        }
        let seconds = slowness[place as usize] * machine.seconds(place, &estimate);
        let attempt = if seconds.is_finite() {
            Attempt::Ran { seconds }
        } else {
            Attempt::Abandoned
        };
        history.record(place, &estimate, &machine, attempt);
        place
    };
    (0..calls).map(call).collect()
}

fn first_place(gpu: GpuOffer, estimate: Estimate) -> Placement {
    simulate(machine(gpu), estimate, [1.0; 4], 1)[0]
}

fn count(places: &[Placement], wanted: Placement) -> usize {
    places.iter().filter(|place| **place == wanted).count()
}

#[test]
fn a_big_product_takes_a_fast_gpu_at_once() {
    assert_eq!(first_place(FAST, product(LARGE)), Placement::Gpu);
}

#[test]
fn a_slow_bus_weak_fp64_or_little_memory_keeps_it_on_the_cores() {
    for gpu in [
        GpuOffer {
            rates: Rates {
                bus_bytes_per_second: 5e7,
                ..FAST.rates
            },
            ..FAST
        },
        GpuOffer {
            rates: Rates {
                core_multiply_adds_per_second: 1e12,
                ..FAST.rates
            },
            ..FAST
        },
        GpuOffer {
            operations_per_second: 4e10,
            ..FAST
        },
        GpuOffer {
            memory_bytes: 1e8,
            ..FAST
        },
    ] {
        assert_eq!(
            first_place(gpu, product(LARGE)),
            Placement::AllCores,
            "{gpu:?}"
        );
    }
}

#[test]
fn a_product_that_packed_code_finishes_in_a_moment_waits_for_no_driver() {
    let sixteen_cores = Machine {
        threads: 16,
        ..machine(GpuOffer::UNSEEN)
    };
    assert_eq!(
        simulate(sixteen_cores, product(4000.0), [1.0; 4], 1),
        [Placement::AllCores]
    );
    assert!(
        !repays_start(&product(4000.0), &sixteen_cores)
            && repays_start(&product(LARGE), &sixteen_cores)
    );
}

#[test]
fn a_time_loop_needs_a_device_with_fast_memory() {
    let steps = 1e4;
    let sweeps = Estimate {
        parallel_work: 5e7 * steps,
        launches: steps,
        ..element_wise(1e7)
    };
    let place = |memory_bytes_per_second| {
        let gpu = GpuOffer {
            rates: Rates {
                memory_bytes_per_second,
                ..FAST.rates
            },
            ..FAST
        };
        simulate(
            Machine {
                code: Code::Rewritten,
                ..machine(gpu)
            },
            sweeps,
            [1.0; 4],
            1,
        )[0]
    };
    assert_eq!(
        [place(2e12), place(50e9)],
        [Placement::Gpu, Placement::AllCores]
    );
}

#[test]
fn one_pass_over_memory_never_pays_for_the_bus() {
    assert_eq!(first_place(FAST, element_wise(1e9)), Placement::AllCores);
}

#[test]
fn mid_sized_calls_together_earn_the_start_up() {
    let places = simulate(machine(FAST), product(600.0), [1.0; 4], 240);
    // Each call would save 12 ms, and the start and the compile take 0.8 s.
    assert_eq!(count(&places[..60], Placement::Gpu), 0);
    assert!(count(&places[80..], Placement::Gpu) >= 158);
}

#[test]
fn a_region_settles_where_it_is_really_fastest() {
    let cases = [
        ([1.0, 1.0, 300.0, 2.0], Placement::AllCores),
        ([1.0, 20.0, 3000.0, 2.0], Placement::OneCore),
    ];
    for (slowness, fastest) in cases {
        // One core is tried only when that costs a twenty-fifth of the time so far: after 200 calls on 8 threads.
        let places = simulate(machine(FAST), product(2000.0), slowness, 450);
        assert!(count(&places[250..], fastest) >= 196, "{slowness:?}");
    }
    let places = simulate(
        machine(FAST),
        element_wise(1e8),
        [30.0, 30.0, 1.0, 30.0],
        50,
    );
    assert!(count(&places, Placement::Gpu) >= 48);
}

#[test]
fn short_calls_stay_as_they_are_until_they_add_up_and_then_settle() {
    let two_cores = Machine {
        threads: 2,
        code: Code::Rewritten,
        pool_is_warm: false,
        gpu: None,
        gpu_shares_sums: false,
    };
    for (slowness, fastest) in [
        ([0.3, 1.0, 1.0, 3.0], Placement::OneCore),
        ([2.0, 2.0, 1.0, 0.5], Placement::Original),
    ] {
        let places = simulate(two_cores, product(20.0), slowness, 20_000);
        assert_eq!(count(&places[..30], Placement::Original), 30);
        assert!(count(&places, fastest) >= 19_600, "{slowness:?}");
    }
}

#[test]
fn a_gpu_that_keeps_giving_up_is_left_alone() {
    let places = simulate(
        machine(FAST),
        product(LARGE),
        [1.0, 1.0, f64::INFINITY, 1.0],
        100,
    );
    assert!(count(&places, Placement::Gpu) <= 3);
}

#[test]
fn a_choice_by_sizes_ignores_what_is_paid_or_measured() {
    let rates = Rates {
        bus_bytes_per_second: 1.0,
        ..FAST.rates
    };
    let warm = Machine {
        pool_is_warm: true,
        ..machine(GpuOffer {
            started: true,
            loaded: true,
            rates,
            ..FAST
        })
    };
    for (n, place) in [(100.0, Placement::AllCores), (LARGE, Placement::Gpu)] {
        assert_eq!(
            [
                by_sizes(&product(n), &warm),
                by_sizes(&product(n), &machine(GpuOffer::UNSEEN))
            ],
            [place; 2]
        );
    }
}

#[test]
fn short_steps_earn_the_start_once_and_each_region_its_compile() {
    let machine = Machine {
        code: Code::Rewritten,
        ..machine(FAST)
    };
    // It would save 13 ms.
    let step = product(600.0);
    let calls_until =
        |savings: &Savings, claim| (1..1000).find(|_| savings.count(&step, &machine) == claim);
    let first = Savings::default();
    let second = Savings::default();
    assert_eq!(
        [
            calls_until(&first, Claim::Near),
            calls_until(&first, Claim::Earned)
        ],
        [Some(99), Some(99)]
    );
    assert_eq!(calls_until(&second, Claim::Earned), Some(40));
    assert_eq!(first.count(&step, &machine), Claim::Earned);
    assert_eq!(first.count(&element_wise(1e9), &machine), Claim::None);
}

#[test]
fn a_plan_that_is_slower_than_the_original_loops_is_dropped() {
    let two_cores = Machine {
        threads: 2,
        code: Code::Rewritten,
        pool_is_warm: false,
        gpu: None,
        gpu_shares_sums: false,
    };
    let places = simulate(two_cores, element_wise(1e7), [3.0, 3.0, 1.0, 1.0], 400);
    assert!(count(&places[100..], Placement::Original) >= 294);
}

#[test]
fn a_region_without_a_cpu_plan_waits_for_the_gpu_in_its_original_loops() {
    let places = simulate(
        Machine {
            threads: 0,
            ..machine(FAST)
        },
        product(400.0),
        [1.0; 4],
        100,
    );
    assert_eq!(
        (places[0], places[99]),
        (Placement::Original, Placement::Gpu)
    );
    assert_eq!(
        count(&places, Placement::Original) + count(&places, Placement::Gpu),
        100
    );
}

/// The time of some calls over that of the original loops. `plan` says what comes of a call on the cores, by its
/// number and by the time of the original loops.
fn relative_time(
    estimate: Estimate,
    original_ratio: f64,
    calls: u32,
    plan: impl Fn(u32, f64) -> Attempt,
) -> f64 {
    let machine = Machine {
        threads: 4,
        code: Code::Rewritten,
        pool_is_warm: true,
        gpu: None,
        gpu_shares_sums: false,
    };
    let original = original_ratio * machine.seconds(Placement::Original, &estimate);
    let mut history = History::default();
    let mut total = 0.0;
    for call in 0..calls {
        let repeated = history.again(&estimate);
        let place = repeated.unwrap_or_else(|| history.choose(&estimate, &machine, &mut 0.0));
        if place != Placement::Original {
            let attempt = plan(call, original);
            history.record(place, &estimate, &machine, attempt);
            match attempt {
                Attempt::Ran { seconds } => {
                    total += seconds;
                    continue;
                }
                Attempt::Refused { wasted_seconds } => total += wasted_seconds,
                Attempt::Abandoned => unreachable!("a CPU plan works in place"),
            }
        }
        total += original;
        if repeated != Some(Placement::Original) {
            history.record(
                Placement::Original,
                &estimate,
                &machine,
                Attempt::Ran { seconds: original },
            );
        }
    }
    total / (original * f64::from(calls))
}

/// Calls from a few microseconds to a tenth of a second, each with a number of calls that makes a run of some length.
const RUNS: [(f64, u32); 4] = [(4e3, 200_000), (1e5, 20_000), (3e6, 3000), (1e8, 3000)];

#[test]
fn a_slow_plan_costs_little_whatever_the_estimate_says() {
    for (elements, calls) in RUNS {
        for original_ratio in [0.01, 0.2, 1.0, 20.0] {
            for slowness in [1.2, 4.0] {
                let plan = |_, original| Attempt::Ran {
                    seconds: slowness * original,
                };
                let time = relative_time(element_wise(elements), original_ratio, calls, plan);
                assert!(
                    time < 1.03,
                    "{time} with {elements} elements, {original_ratio} and {slowness}"
                );
            }
        }
    }
}

#[test]
fn a_call_that_ends_before_a_plan_could_start_meets_no_more_trials() {
    let estimate = element_wise(4e5);
    let original_ratio = 1e-3;
    let plan = |call, original| {
        assert!(call < 1000, "call {call} is a trial");
        Attempt::Ran {
            seconds: 4.0 * original,
        }
    };
    assert!(relative_time(estimate, original_ratio, 1_000_000, plan) < 1.001);
}

#[test]
fn a_costly_inspector_earns_its_first_run_unless_many_threads_share_it() {
    let places = |threads| {
        let machine = Machine {
            threads,
            code: Code::Inspected,
            pool_is_warm: true,
            gpu: None,
            gpu_shares_sums: false,
        };
        simulate(machine, element_wise(1e7), [4.0; 4], 20)
    };
    assert_eq!(places(16)[0], Placement::AllCores);
    let on_two = places(2);
    assert_eq!(on_two[0], Placement::Original);
    assert!(count(&on_two, Placement::AllCores) >= 14, "{on_two:?}");
}

#[test]
fn a_second_choice_earns_its_first_run() {
    let two_cores = Machine {
        threads: 2,
        code: Code::Original,
        pool_is_warm: true,
        gpu: None,
        gpu_shares_sums: false,
    };
    let estimate = element_wise(1e7);
    let seconds = two_cores.seconds(Placement::Original, &estimate);
    let mut history = History::default();
    history.note_second_choice();
    let is_tried = |_: &u32| {
        let place = history.choose(&estimate, &two_cores, &mut 0.0);
        history.record(place, &estimate, &two_cores, Attempt::Ran { seconds });
        place == Placement::AllCores
    };
    let first_trial = (0..100).find(is_tried);
    assert!(
        first_trial.is_some_and(|call| (1..10).contains(&call)),
        "{first_trial:?}"
    );
}

#[test]
fn a_costly_guard_that_always_fails_is_rarely_tried() {
    for (elements, calls) in RUNS {
        let plan = |_, original| Attempt::Refused {
            wasted_seconds: 3.0 * original,
        };
        let time = relative_time(element_wise(elements), 1.0, calls, plan);
        assert!(time < 1.02, "{time} with {elements} elements");
    }
}

#[test]
fn a_guard_that_fails_at_times_does_not_cost_the_gain_of_the_other_calls() {
    let plan = |call, original| match call % 2 {
        0 => Attempt::Ran {
            seconds: 0.3 * original,
        },
        _ => Attempt::Refused {
            wasted_seconds: 0.2 * original,
        },
    };
    assert!(relative_time(element_wise(3e6), 1.0, 3000, plan) < 0.8);
}

#[test]
fn rare_stalls_count_against_a_plan_that_is_usually_faster() {
    let plan = |call, original| Attempt::Ran {
        seconds: if call % 53 == 0 {
            60.0 * original
        } else {
            0.5 * original
        },
    };
    let time = relative_time(element_wise(5e4), 1.0, 200_000, plan);
    assert!(time < 1.03, "{time}");
}

#[test]
fn cores_that_need_some_calls_to_warm_their_caches_still_win() {
    let two_cores = Machine {
        threads: 2,
        code: Code::Original,
        pool_is_warm: true,
        gpu: None,
        gpu_shares_sums: false,
    };
    let estimate = product(200.0);
    let mut history = History::default();
    let mut calls_on_cores = 0;
    let call = |_| {
        let place = history.choose(&estimate, &two_cores, &mut 0.0);
        let seconds = if place == Placement::Original {
            calls_on_cores = 0;
            4e-3
        } else {
            calls_on_cores += 1;
            *[9e-3, 6e-3, 4.5e-3]
                .get(calls_on_cores - 1)
                .unwrap_or(&2e-3)
        };
        history.record(place, &estimate, &two_cores, Attempt::Ran { seconds });
        place
    };
    let places = Vec::from_iter((0..200).map(call));
    assert!(count(&places, Placement::AllCores) > 180, "{places:?}");
}

#[test]
fn original_loops_that_beat_the_nominal_rates_do_not_keep_the_cores_from_their_first_run() {
    let two_cores = Machine {
        threads: 2,
        code: Code::Original,
        pool_is_warm: true,
        gpu: None,
        gpu_shares_sums: false,
    };
    let estimate = product(150.0);
    let seconds = two_cores.seconds(Placement::Original, &estimate) / 3.0;
    let mut history = History::default();
    history.record(
        Placement::Original,
        &estimate,
        &two_cores,
        Attempt::Ran { seconds },
    );
    assert_eq!(
        history.choose(&estimate, &two_cores, &mut 0.0),
        Placement::AllCores
    );
}

#[test]
fn a_gpu_must_beat_the_real_time_of_loops_that_an_outer_loop_shares_out() {
    let without_plan = Machine {
        threads: 0,
        code: Code::Original,
        ..machine(FAST)
    };
    let heavy = Estimate {
        parallel_work: 1e8,
        ..element_wise(1e6)
    };
    let places = simulate(without_plan, heavy, [1.0, 1.0, 1.0, 1.0 / 16.0], 2000);
    assert!(!places.contains(&Placement::Gpu));
}

/// How many of 400 calls go to all cores, if those save a quarter of each, and the code after them then takes this much longer.
fn calls_on_cores_with_delay(delay_seconds: f64) -> usize {
    const ORIGINAL_SECONDS: f64 = 400e-6;
    const USUAL_GAP_SECONDS: f64 = 300e-6;
    let machine = Machine {
        threads: 2,
        code: Code::Rewritten,
        pool_is_warm: true,
        ..Machine::UNSEEN
    };
    let estimate = element_wise(6e5);
    let mut history = History::default();
    let mut now = Instant::now();
    let call = |_| {
        history.note_start(&estimate, now);
        let place = history.choose(&estimate, &machine, &mut 0.0);
        let (seconds, gap) = match place {
            Placement::AllCores => (0.75 * ORIGINAL_SECONDS, USUAL_GAP_SECONDS + delay_seconds),
            Placement::OneCore => (1.05 * ORIGINAL_SECONDS, USUAL_GAP_SECONDS),
            _ => (ORIGINAL_SECONDS, USUAL_GAP_SECONDS),
        };
        history.record(place, &estimate, &machine, Attempt::Ran { seconds });
        now += Duration::from_secs_f64(seconds);
        history.note_end(now);
        now += Duration::from_secs_f64(gap);
        place
    };
    let places: Vec<_> = (0..400).map(call).collect();
    count(&places, Placement::AllCores)
}

#[test]
fn the_cores_are_charged_for_slowing_down_the_code_after_them() {
    assert!(calls_on_cores_with_delay(30e-6) > 360);
    assert!(calls_on_cores_with_delay(250e-6) < 40);
}

#[test]
fn short_calls_whose_sizes_take_turns_seldom_need_a_choice() {
    const ROUNDS: usize = 10_000;
    let machine = Machine {
        gpu: None,
        ..machine(FAST)
    };
    let mut history = History::default();
    let mut choices = 0;
    for _ in 0..ROUNDS {
        for estimate in [3e3, 1e4, 3e4].map(element_wise) {
            let place = match history.again(&estimate) {
                Some(Placement::Original) => continue,
                Some(place) => place,
                None => {
                    choices += 1;
                    history.choose(&estimate, &machine, &mut 0.0)
                }
            };
            let seconds = if place == Placement::Original {
                2e-6
            } else {
                9e-6
            };
            history.record(place, &estimate, &machine, Attempt::Ran { seconds });
        }
    }
    assert!(choices < ROUNDS / 10, "{choices}");
}
