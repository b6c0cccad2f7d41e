//! NVIDIA does not promise the order of the steps in a matrix instruction, so each chip shows it before it is trusted.

use gridlift_abi::Region;

use super::device::{Argument, Device, Function, Location};
use crate::host::Copier;
use crate::outcome::Result;
use crate::process::Process;
use crate::region::Call;

const THREADS: usize = 32;

/// What is known about one device's tensor cores.
#[derive(Default)]
pub struct Probe {
    has_passed: bool,
}

impl Probe {
    /// Loads a region's kernels, with matrix tiles only if those give the source's bits.
    pub fn load(&mut self, device: &mut dyn Device, call: &Call) -> Result<Vec<Function>> {
        let functions = device.load(call)?;
        let is_due = call.has(Region::HAS_PROBE) && device.uses_matrix_tiles() && !self.has_passed;
        let Some(&probe) = functions.last().filter(|_| is_due) else { return Ok(functions) };
        self.has_passed = passes(device, probe)?;
        if self.has_passed {
            return Ok(functions);
        }
        device.avoid_matrix_tiles();
        device.load(call)
    }
}

fn passes(device: &mut dyn Device, probe: Function) -> Result<bool> {
    let copier = Copier { pool: Process::current().pool(), threads: 1 };
    let mut words = [[0; 8]; THREADS];
    let buffer = device.allocate(size_of_val(&words) as u64)?;
    let (start, zero) = (Location { buffer, offset: 0 }, Argument::Word(0));
    let outcome = device
        .upload(start, words.as_flattened(), copier)
        .and_then(|()| {
            device.launch(probe, THREADS as u32, [1; 3], &[zero, zero, zero, Argument::Buffer(buffer), zero])
        })
        .and_then(|()| device.download(words.as_flattened_mut(), start, copier));
    device.free(buffer);
    outcome.map(|()| words == [1_u64.to_le_bytes(); THREADS])
}
