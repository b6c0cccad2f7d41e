//! Keeps device memory for reuse, because drivers allocate slowly and wait for the queue to free.

use super::device::{Buffer, Device};
use crate::outcome::{Reason, Refusal, Result};

/// Between transactions, one part in this many of the device's memory may lie idle here.
const IDLE_SHARE: u64 = 4;
/// A time step may make and drop hundreds of work arrays.
const MOST_IDLE: usize = 1024;
/// Sizes are rounded up to this many leading bits, so that a buffer serves arrays of nearly its size.
const SIZE_BITS: u32 = 4;
/// A buffer with more than one part in this many of the device's memory gets no more than it asks for.
const ROUNDED_SHARE: u64 = 4096;

/// A buffer and its size.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// The driver's handle.
    pub buffer: Buffer,
    /// At least what was asked for.
    pub bytes: u64,
}

/// Idle buffers, oldest first. The queue runs in order, so one can be reused while kernels still name it.
#[derive(Default)]
pub struct Stock {
    idle: Vec<Allocation>,
}

impl Stock {
    /// A buffer of at least this size, and not much more.
    pub fn take(&mut self, device: &mut dyn Device, bytes: u64) -> Result<Allocation> {
        let fitting = self
            .idle
            .iter()
            .enumerate()
            .filter(|(_, idle)| idle.bytes >= bytes && idle.bytes / 5 <= bytes / 4);
        if let Some((index, _)) = fitting.min_by_key(|(_, idle)| idle.bytes) {
            return Ok(self.idle.remove(index));
        }
        let memory = device.properties().memory_bytes;
        if bytes > memory {
            return Err(
                Reason::Memory.because(format!("{bytes} bytes exceed the device's {memory}"))
            );
        }
        let allocate = |device: &mut dyn Device, bytes| {
            let buffer = device.allocate(bytes)?;
            Ok(Allocation { buffer, bytes })
        };
        allocate(device, rounded(bytes, memory)).or_else(|refusal: Refusal| {
            let may_make_room = !self.idle.is_empty() || rounded(bytes, memory) > bytes;
            if refusal.reason != Reason::Memory || !may_make_room {
                return Err(refusal);
            }
            self.idle
                .drain(..)
                .for_each(|idle| device.free(idle.buffer));
            allocate(device, bytes)
        })
    }

    /// Takes a buffer back.
    pub fn give(&mut self, device: &mut dyn Device, allocation: Allocation) {
        self.idle.push(allocation);
        if self.idle.len() > MOST_IDLE {
            device.free(self.idle.remove(0).buffer);
        }
    }

    /// Leaves most of the device to others.
    pub fn trim(&mut self, device: &mut dyn Device) {
        let allowed = device.properties().memory_bytes / IDLE_SHARE;
        while self.idle.iter().map(|idle| idle.bytes).sum::<u64>() > allowed {
            device.free(self.idle.remove(0).buffer);
        }
    }
}

fn rounded(bytes: u64, memory: u64) -> u64 {
    if bytes > memory / ROUNDED_SHARE {
        return bytes;
    }
    let step = (bytes.next_power_of_two() >> SIZE_BITS).max(1);
    bytes.next_multiple_of(step)
}
