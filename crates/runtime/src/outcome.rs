//! What came of a run: where it went, what it cost, and why it fell back.

use std::borrow::Cow;
use std::time::{Duration, Instant};

/// The result of anything that can send a region back to the host.
pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// A family of GPUs, by its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// NVIDIA's driver.
    Cuda,
    /// AMD's HIP library.
    Hip,
    /// Any OpenCL platform.
    OpenCl,
}

impl Api {
    /// In the order of preference.
    pub const ALL: [Self; 3] = [Self::Cuda, Self::Hip, Self::OpenCl];

    /// Its name in `GRIDLIFT_DEVICE` and in the log.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::OpenCl => "opencl",
        }
    }
}

/// The kinds of cause for a fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// There is too little work.
    Small,
    /// A condition of the compiler's does not hold.
    Guard,
    /// A kernel met something that only the original loop may do.
    Flag,
    /// The host or the device is out of memory.
    Memory,
    /// The device is missing, or cannot run this region.
    Unavailable,
    /// A driver call failed.
    Error,
}

impl Reason {
    /// Its name in the log.
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Guard => "guard",
            Self::Flag => "flag",
            Self::Memory => "memory",
            Self::Unavailable => "unavailable",
            Self::Error => "error",
        }
    }

    /// A refusal of this kind.
    pub fn because(self, detail: impl Into<Cow<'static, str>>) -> Refusal {
        Refusal {
            reason: self,
            detail: detail.into(),
        }
    }
}

/// Why a region did not run where it was meant to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The kind.
    pub reason: Reason,
    /// The cause in words.
    pub detail: Cow<'static, str>,
}

/// The costs of one run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// From the first kernel's start to the last one's end.
    pub device_time: Duration,
    /// The user's statements on a single thread.
    pub serial_time: Duration,
    /// What the trial runs of `gridlift tune` took, which is no part of the run.
    pub tuning_time: Duration,
    /// When the first kernel was queued.
    pub first_launch: Option<Instant>,
    /// Kernels or task sets.
    pub launches: u64,
    /// The most in one launch.
    pub threads: u64,
    /// What the kernels read and write of the device's memory, if the run is timed.
    pub kernel_bytes: u64,
    /// For an outer loop: the iterations that a thread runs at once.
    pub lanes: u64,
    /// From host to device.
    pub bytes_in: u64,
    /// From device to host.
    pub bytes_out: u64,
}

/// Where a call ran in the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Site {
    /// The caller runs its own loops.
    #[default]
    Original,
    /// The CPU plan.
    Cpu,
    /// The GPU plan.
    Gpu(Api),
}

/// The whole story of one call.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Where it ran.
    pub site: Site,
    /// The GPU's name.
    pub device_name: Option<String>,
    /// What that cost.
    pub tally: Tally,
    /// The first thing that went against it.
    pub refusal: Option<Refusal>,
}

impl Outcome {
    /// The time of a call that began at `start` and ends now.
    pub fn time_since(&self, start: Instant) -> Duration {
        start.elapsed().saturating_sub(self.tally.tuning_time)
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        Self {
            refusal: Some(refusal),
            ..Self::default()
        }
    }
}
