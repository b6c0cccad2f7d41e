//! The cost model: where one call of a region should run.
//!
//! Predictions start from the call's sizes and nominal rates, and [`History`] corrects them by the times it sees.

mod aftermath;
mod by_size;
mod census;
mod history;
mod pace;
mod sequence;
mod sizes;
#[cfg(test)]
mod tests;
mod warm_up;

use gridlift_abi::Estimate;

pub use by_size::BySize;
pub use census::Census;
pub use history::History;
pub use sequence::{Hidden, Member, Meter, Sequence, Stage};
pub use sizes::{Claim, Savings, by_sizes, repays_start};
pub use warm_up::{WARM_UP_SECONDS, WarmUp};

/// Smaller calls keep to their original loops.
pub const LEAST_WORK: f64 = gridlift_abi::RegionState::LEAST_WORK;
/// A region keeps to its original loops until its calls together have this many.
pub const BIG_WORK: f64 = 1e6;

const CORE_OPERATIONS_PER_SECOND: f64 = 8e9;
const CORE_BYTES_PER_SECOND: f64 = 15e9;
const HOST_BYTES_PER_SECOND: f64 = 60e9;
const THREAD_START_SECONDS: f64 = 40e-6;
const WAKE_SECONDS: f64 = 15e-6;
const TASK_SET_SECONDS: f64 = 1e-6;

/// The estimate counts about this many operations for each multiply-add that a core could make in a packed product.
const OPERATIONS_PER_MULTIPLY_ADD: f64 = 3.0;

const DRIVER_START_SECONDS: f64 = 0.3;
/// Without persistence mode, a driver has to wake the card first. A call that waits for the start must allow for that.
const COLD_START_SECONDS: f64 = 2.0;
/// `ptxas` takes 0.3 to 0.7 s for a region with tiled kernels.
const MODULE_LOAD_SECONDS: f64 = 0.5;
/// At least every other operation of a kernel is no load or store of a new `double`.
const MOST_BYTES_PER_OPERATION: f64 = 4.0;
const TRANSACTION_SECONDS: f64 = 60e-6;
const LAUNCH_SECONDS: f64 = 5e-6;
const GPU_THREAD_OPERATIONS_PER_SECOND: f64 = 2e8;
/// Sums in chunks go through their terms twice, on a few thousand threads, and add some chunks in order.
const CHUNKED_OPERATIONS_PER_SECOND: f64 = 2e10;

/// Where the runtime can run a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The CPU plan on the calling thread.
    OneCore,
    /// The CPU plan on the pool.
    AllCores,
    /// The GPU plan.
    Gpu,
    /// The caller's own loops.
    Original,
}

/// What came of a call in one place.
#[derive(Clone, Copy, Debug)]
pub enum Attempt {
    /// It ran there. The time has its guards and inspectors, but not what the place costs only once.
    Ran { seconds: f64 },
    /// It did not start, as when a guard fails.
    Refused { wasted_seconds: f64 },
    /// It gave up part-way.
    Abandoned,
}

/// How the code for the cores stands to the original loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// It is the same, as an outer loop's is, and so gains nothing on one thread.
    Original,
    /// It is the same, but neighbouring iterations may share a vector.
    InLanes,
    /// The scheduler has written it.
    Rewritten,
    /// It has also put an inspector in front, which takes nearly as long as the loop and may then refuse it.
    Inspected,
    /// It has a contraction, and may be dozens of times faster on each thread.
    Packed,
}

impl Code {
    /// Whether it may beat the original loops on one thread.
    fn may_gain_alone(self) -> bool {
        matches!(self, Self::InLanes | Self::Rewritten | Self::Packed)
    }

    /// Whether it is an outer loop's, which can hardly be slower on each thread than the original loops.
    fn keeps_body(self) -> bool {
        matches!(self, Self::Original | Self::InLanes)
    }
}

/// What one call can use.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// CPU threads; 0 if the region has no CPU plan.
    pub threads: usize,
    /// What they run.
    pub code: Code,
    /// Whether the threads are started.
    pub pool_is_warm: bool,
    /// The GPU, if there may be one that runs the region.
    pub gpu: Option<GpuOffer>,
    /// Whether a GPU would share out the serial work, which is sums in order.
    pub gpu_shares_sums: bool,
}

/// A GPU, as one region sees it.
#[derive(Clone, Copy, Debug)]
pub struct GpuOffer {
    /// In the region's precision.
    pub operations_per_second: f64,
    /// Guesses, until they have been measured.
    pub rates: Rates,
    /// The most that the region's arrays may have.
    pub memory_bytes: f64,
    /// Whether the driver is running.
    pub started: bool,
    /// Whether it has the region's kernels.
    pub loaded: bool,
}

/// The rates that decide between a GPU and the cores before either has run a region.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// To or from ordinary host memory.
    pub bus_bytes_per_second: f64,
    /// Within the device, reads and writes together.
    pub memory_bytes_per_second: f64,
    /// The peak of one core, in `double`.
    pub core_multiply_adds_per_second: f64,
}

impl GpuOffer {
    /// A hopeful guess, for before any driver is loaded.
    pub const UNSEEN: Self = Self {
        operations_per_second: 10e12,
        rates: Rates {
            bus_bytes_per_second: 12e9,
            memory_bytes_per_second: 1.5e12,
            core_multiply_adds_per_second: 30e9,
        },
        memory_bytes: f64::INFINITY,
        started: false,
        loaded: false,
    };

    fn setup_seconds(&self) -> f64 {
        f64::from(!self.started) * DRIVER_START_SECONDS
            + f64::from(!self.loaded) * MODULE_LOAD_SECONDS
    }
}

/// How many regions a driver may compile at a time. More would take the cores from the program.
pub fn compiles_at_once(threads: usize) -> usize {
    (threads / 4).max(2)
}

/// Whether even infinitely many threads would gain too little to measure.
pub fn is_mostly_serial(estimate: &Estimate) -> bool {
    estimate.serial_work > 20.0 * estimate.parallel_work
}

/// Whether a call that cannot join a GPU's transaction gains more from the cores than it costs to bring all data home,
/// and to upload it again. A smaller one runs as guarded code, which only fetches what it touches.
pub fn repays_homecoming(estimate: &Estimate, device_bytes: f64) -> bool {
    let bus_seconds = 2.0 * device_bytes / GpuOffer::UNSEEN.rates.bus_bytes_per_second;
    estimate.parallel_work >= BIG_WORK.max(bus_seconds * CORE_OPERATIONS_PER_SECOND)
}

/// Whether the launches are so small that only their times could tell if they gain.
pub fn is_piecemeal(estimate: &Estimate) -> bool {
    estimate.parallel_work < 5.0 * LEAST_WORK * estimate.launches
}

impl Machine {
    /// For a call that runs as written before the cores have been counted.
    pub const UNSEEN: Self = Self {
        threads: 0,
        code: Code::Original,
        pool_is_warm: false,
        gpu: None,
        gpu_shares_sums: false,
    };

    /// The nominal time of a call once the place is set up. Infinite where it cannot run.
    fn seconds(&self, place: Placement, estimate: &Estimate) -> f64 {
        self.seconds_at(CORE_OPERATIONS_PER_SECOND, place, estimate)
    }

    /// The time that a GPU must beat while a place on the host has not been timed. Packed products leave the nominal
    /// rate far behind.
    fn unseen_seconds(&self, place: Placement, estimate: &Estimate) -> f64 {
        match self
            .gpu
            .filter(|_| self.code == Code::Packed && place != Placement::Original)
        {
            Some(gpu) => self.seconds_at(
                gpu.rates.core_multiply_adds_per_second * OPERATIONS_PER_MULTIPLY_ADD,
                place,
                estimate,
            ),
            None => self.seconds(place, estimate),
        }
    }

    fn seconds_at(&self, parallel_rate: f64, place: Placement, estimate: &Estimate) -> f64 {
        let on_cores = |threads: f64| {
            let computing = estimate.serial_work / CORE_OPERATIONS_PER_SECOND
                + estimate.parallel_work / threads / parallel_rate;
            computing
                .max(estimate.bytes / HOST_BYTES_PER_SECOND.min(threads * CORE_BYTES_PER_SECOND))
        };
        match (place, self.gpu) {
            (Placement::Original, _) => on_cores(1.0),
            (Placement::OneCore, _) if self.threads > 0 && self.code.may_gain_alone() => {
                on_cores(1.0)
            }
            (Placement::AllCores, _) if self.threads > 1 => {
                WAKE_SECONDS + estimate.launches * TASK_SET_SECONDS + on_cores(self.threads as f64)
            }
            // Bytes that go both ways are counted twice.
            (Placement::Gpu, Some(gpu)) if estimate.bytes / 2.0 < gpu.memory_bytes => {
                let computing = estimate.parallel_work / gpu.operations_per_second;
                let serial_rate = if self.gpu_shares_sums {
                    CHUNKED_OPERATIONS_PER_SECOND
                } else {
                    GPU_THREAD_OPERATIONS_PER_SECOND
                };
                TRANSACTION_SECONDS
                    + estimate.launches * LAUNCH_SECONDS
                    + estimate.bytes / gpu.rates.bus_bytes_per_second
                    + computing
                        .max(self.device_traffic(estimate) / gpu.rates.memory_bytes_per_second)
                    + estimate.serial_work / serial_rate
            }
            _ => f64::INFINITY,
        }
    }

    /// The bytes that a call's kernels move within the device. Each passes over the arrays, but tiles use theirs often.
    fn device_traffic(&self, estimate: &Estimate) -> f64 {
        let passes = if self.code == Code::Packed {
            1.0
        } else {
            estimate.launches
        };
        (estimate.bytes * passes).min(estimate.parallel_work * MOST_BYTES_PER_OPERATION)
    }

    /// What a place still costs once.
    fn setup_seconds(&self, place: Placement) -> f64 {
        match place {
            Placement::AllCores if !self.pool_is_warm => self.threads as f64 * THREAD_START_SECONDS,
            Placement::Gpu => self.gpu.map_or(0.0, |gpu| gpu.setup_seconds()),
            _ => 0.0,
        }
    }
}
