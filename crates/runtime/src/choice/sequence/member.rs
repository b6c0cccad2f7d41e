//! What one call adds to a sequence, by its sizes alone.

use gridlift_abi::Estimate;

use crate::choice::sizes::on_host;
use crate::choice::{BIG_WORK, GpuOffer, Machine, Placement};

/// An outer loop guesses the lengths of the loops inside it, so one call counts for no more than this.
const MOST_GUESSED_GAIN_SECONDS: f64 = 0.1;

/// One call of a region that has a GPU plan, or of an outer loop around such regions.
pub struct Member<'a> {
    /// The ID of its region.
    pub region: u64,
    /// Its size.
    pub estimate: &'a Estimate,
    /// The machine as every run sees it.
    pub machine: Machine,
    /// Whether a GPU gives the bits of the host.
    pub is_exact: bool,
    /// Whether it is an outer loop, which stands for the regions inside it.
    pub is_outer_loop: bool,
}

/// A call's nominal times.
pub struct Times {
    pub on_host: f64,
    /// With its data on the device.
    pub resident: f64,
    pub copies: f64,
}

impl Member<'_> {
    pub(super) fn times(&self) -> Times {
        let machine = Machine {
            gpu: Some(GpuOffer::UNSEEN),
            ..self.machine
        };
        let copies = self.estimate.bytes / GpuOffer::UNSEEN.rates.bus_bytes_per_second;
        let host = if self.estimate.parallel_work < BIG_WORK {
            Placement::Original
        } else {
            on_host(&machine)
        };
        let resident = machine.seconds(Placement::Gpu, self.estimate) - copies;
        let most_gain = if self.is_outer_loop {
            MOST_GUESSED_GAIN_SECONDS
        } else {
            f64::INFINITY
        };
        Times {
            on_host: (machine.unseen_seconds(host, self.estimate)).min(resident + most_gain),
            resident,
            copies,
        }
    }
}
