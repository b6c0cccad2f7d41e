//! Finds the compiles and the first uploads of a move. They come only once, so they are no reason to return.

use std::collections::BTreeSet;

use super::Meter;

/// The GPU is still filling while its data grows by one part in this many.
const FILLING_SHARE: u64 = 16;

/// What one sequence has brought to the GPU so far.
pub struct Settling {
    regions_on_gpu: BTreeSet<u64>,
    is_after_first_call: bool,
    most_device_bytes: u64,
}

impl Settling {
    pub const fn new() -> Self {
        Self {
            regions_on_gpu: BTreeSet::new(),
            is_after_first_call: false,
            most_device_bytes: 0,
        }
    }

    pub fn note_call(&mut self, region: u64) {
        self.is_after_first_call = self.regions_on_gpu.insert(region);
    }

    /// Whether the time since the latest look has held one of those.
    pub fn has_gone_on(&mut self, meter: Meter) -> bool {
        let most = self.most_device_bytes;
        let has_grown = meter.device_bytes > most + most / FILLING_SHARE;
        if has_grown {
            self.most_device_bytes = meter.device_bytes;
        }
        std::mem::take(&mut self.is_after_first_call) || has_grown
    }
}
