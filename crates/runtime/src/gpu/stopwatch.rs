//! Times kernels by marks in the queue, so that timing never makes the host wait between launches.

use std::time::Duration;

use super::device::{Device, Mark};
use crate::outcome::Result;

/// The most marks that wait to be read.
const MOST_PENDING: usize = 2048;

/// The device's clock, over one transaction.
#[derive(Default)]
pub struct Stopwatch {
    first: Option<Mark>,
    last: Option<Mark>,
    running: bool,
    /// The start and end of each one-thread kernel.
    serial_marks: Vec<Mark>,
    serial_time: Duration,
}

impl Stopwatch {
    /// Queues a kernel through `launch`.
    pub fn time(
        &mut self,
        device: &mut dyn Device,
        serial: bool,
        launch: impl FnOnce(&mut dyn Device) -> Result<()>,
    ) -> Result<()> {
        if self.first.is_none() {
            self.first = Some(device.mark()?);
        }
        self.running = true;
        if !serial {
            return launch(device);
        }
        self.serial_marks.push(device.mark()?);
        launch(device)?;
        self.serial_marks.push(device.mark()?);
        if self.serial_marks.len() >= MOST_PENDING { self.add_up_serial(device) } else { Ok(()) }
    }

    /// Marks the end of the kernels so far, before the host waits for them.
    pub fn pause(&mut self, device: &mut dyn Device) -> Result<()> {
        if std::mem::take(&mut self.running)
            && let Some(earlier) = self.last.replace(device.mark()?)
        {
            device.forget(earlier);
        }
        Ok(())
    }

    /// The time from the first kernel to the last, and the time in one-thread kernels.
    pub fn read(&mut self, device: &mut dyn Device) -> Result<(Duration, Duration)> {
        self.pause(device)?;
        self.add_up_serial(device)?;
        let whole = self.first.zip(self.last).map(|(first, last)| device.time_between(first, last)).transpose()?;
        Ok((whole.unwrap_or_default(), self.serial_time))
    }

    /// Releases its marks.
    pub fn discard(self, device: &mut dyn Device) {
        self.serial_marks.into_iter().chain(self.first).chain(self.last).for_each(|mark| device.forget(mark));
    }

    fn add_up_serial(&mut self, device: &mut dyn Device) -> Result<()> {
        for pair in self.serial_marks.chunks_exact(2) {
            self.serial_time += device.time_between(pair[0], pair[1])?;
        }
        self.serial_marks.drain(..).for_each(|mark| device.forget(mark));
        Ok(())
    }
}
