//! What a device has to show before it is trusted: its rates, and the bits of its tensor cores.
//!
//! NVIDIA does not promise the order of the steps in a matrix instruction, so each chip runs a kernel that checks it.

use std::sync::atomic::AtomicBool;

use gridlift_abi::Region;

use super::device::{Argument, Device, Function, Location};
use super::rates;
use crate::choice::{GpuOffer, Rates};
use crate::host::Copier;
use crate::outcome::Result;
use crate::region::Call;
use crate::settings::DeviceRequest;
use crate::{host, settings, warning};

const THREADS: usize = 32;

/// What is known about one device.
#[derive(Default)]
pub struct Probe {
    /// Whether its tensor cores give the source's bits.
    has_passed: bool,
    rates: Option<Rates>,
}

impl Probe {
    /// Measures the rates, once. A device that is too full for that keeps the guesses.
    pub fn measure(&mut self, device: &mut dyn Device, copier: Copier) {
        if self.rates.is_none() && device.enter().is_ok() {
            self.rates = Some(rates::measure(device, copier).unwrap_or(GpuOffer::UNSEEN.rates));
            device.leave();
        }
    }

    /// The measured rates, or guesses.
    pub fn rates(&self) -> Rates {
        self.rates.unwrap_or(GpuOffer::UNSEEN.rates)
    }

    /// Loads a region's kernels. A user who has named the device hears of the first region that it cannot take.
    pub fn load(&mut self, device: &mut dyn Device, call: &Call) -> Result<Vec<Function>> {
        static WARNED: AtomicBool = AtomicBool::new(false);
        self.load_exact(device, call).inspect_err(|refusal| {
            if let DeviceRequest::Gpu(api, _) = settings::current().request {
                let region = crate::verify::place_of(call);
                let api = api.name();
                let warning = format!(
                    "{region}: cannot load it on {api}: {}; running on the host",
                    refusal.detail
                );
                warning::warn_once(&WARNED, &warning);
            }
        })
    }

    /// Takes the kernels with matrix tiles only if those give the source's bits.
    fn load_exact(&mut self, device: &mut dyn Device, call: &Call) -> Result<Vec<Function>> {
        let functions = device.load(call)?;
        let is_due = call.has(Region::HAS_PROBE) && device.uses_matrix_tiles() && !self.has_passed;
        let Some(&probe) = functions.last().filter(|_| is_due) else {
            return Ok(functions);
        };
        self.has_passed = passes(device, probe)?;
        if self.has_passed {
            return Ok(functions);
        }
        device.avoid_matrix_tiles();
        device.load(call)
    }
}

fn passes(device: &mut dyn Device, probe: Function) -> Result<bool> {
    let copier = Copier {
        pool: host::pool(),
        threads: 1,
    };
    let mut words = [[0; 8]; THREADS];
    let buffer = device.allocate(size_of_val(&words) as u64)?;
    let start = Location { buffer, offset: 0 };
    let zero = Argument::Word(0);
    let outcome = device
        .upload(start, words.as_flattened(), copier)
        .and_then(|()| {
            device.launch(
                probe,
                THREADS as u32,
                [1; 3],
                &[zero, zero, zero, Argument::Buffer(buffer), zero],
            )
        })
        .and_then(|()| device.download(words.as_flattened_mut(), start, copier));
    device.free(buffer);
    outcome.map(|()| words == [1_u64.to_le_bytes(); THREADS])
}
