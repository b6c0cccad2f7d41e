//! Chooses without the clock, for regions whose last bits depend on the place. So every run makes the same choices.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use gridlift_abi::Estimate;

use super::{COLD_START_SECONDS, GpuOffer, MODULE_LOAD_SECONDS, Machine, Placement};

/// The GPU is made ready in the background once the calls have earned this share of what it takes to move.
pub(super) const HEAD_START: f64 = 0.5;

thread_local! {
    /// What the GPU would have saved all the calls that this thread has counted.
    static SAVED_SECONDS: Cell<f64> = const { Cell::new(0.0) };
}

/// How a call stands to the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It stays on the host.
    None,
    /// It stays too, but later ones are likely to move.
    Near,
    /// It runs on the GPU, and waits for that if it must.
    Earned,
}

/// What the GPU would nominally have saved the calls of one region. Only one thread may count calls, or runs would differ.
#[derive(Default)]
pub struct Savings {
    /// The bits of the seconds.
    seconds: AtomicU64,
}

impl Savings {
    /// Counts a call. A region moves once it has earned its compile, and all regions together the driver's start too.
    pub fn count(&self, estimate: &Estimate, machine: &Machine) -> Claim {
        let gain = nominal_gain(estimate, machine, GpuOffer::UNSEEN);
        if gain <= 0.0 {
            return Claim::None;
        }
        let own = f64::from_bits(self.seconds.load(Ordering::Relaxed)) + gain;
        self.seconds.store(own.to_bits(), Ordering::Relaxed);
        SAVED_SECONDS.set(SAVED_SECONDS.get() + gain);
        let earned = (own / MODULE_LOAD_SECONDS)
            .min(SAVED_SECONDS.get() / (COLD_START_SECONDS + MODULE_LOAD_SECONDS));
        match earned {
            1.0.. => Claim::Earned,
            HEAD_START.. => Claim::Near,
            _ => Claim::None,
        }
    }
}

/// Whether one call alone is worth a wait for the driver and the compile.
pub fn repays_start(estimate: &Estimate, machine: &Machine) -> bool {
    nominal_gain(estimate, machine, GpuOffer::UNSEEN) > COLD_START_SECONDS + MODULE_LOAD_SECONDS
}

/// The place of a call. The machine has a GPU only if the call has earned one.
pub fn by_sizes(estimate: &Estimate, machine: &Machine) -> Placement {
    if machine
        .gpu
        .is_some_and(|gpu| nominal_gain(estimate, machine, gpu) > 0.0)
    {
        Placement::Gpu
    } else {
        on_host(machine)
    }
}

pub(super) fn on_host(machine: &Machine) -> Placement {
    match machine.threads {
        2.. => Placement::AllCores,
        1 if !machine.code.keeps_body() => Placement::OneCore,
        _ => Placement::Original,
    }
}

/// Measured rates differ from run to run, so they have no say.
fn nominal_gain(estimate: &Estimate, machine: &Machine, gpu: GpuOffer) -> f64 {
    let machine = Machine {
        gpu: Some(GpuOffer {
            rates: GpuOffer::UNSEEN.rates,
            ..gpu
        }),
        ..*machine
    };
    machine.unseen_seconds(on_host(&machine), estimate) - machine.seconds(Placement::Gpu, estimate)
}
