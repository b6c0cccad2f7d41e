//! A thread's copies of the work lists, whose elements the task stamps as it writes them.

use std::ops::Range;
use std::{ptr, slice};

use gridlift_abi::StampedCopy;
use gridlift_summary::{Role, Summary};

use crate::memory::{Reservation, length};
use crate::outcome::{Reason, Result};

/// A copy is followed by its stamps. There is one of four bytes for each element, and an element has at least two.
const BYTES_WITH_STAMPS: u64 = 3 * StampedCopy::BYTES;

/// They are kept from call to call. No stamp is used twice, so none has to be cleared.
#[derive(Default)]
pub struct WorkLists {
    space: Reservation,
    /// One for each watch. Only those of work lists are filled in.
    records: Vec<StampedCopy>,
    /// Those of the present chunk's iterations.
    stamps: Range<u32>,
}

impl WorkLists {
    /// Gets the memory for a call with so many iterations.
    pub fn prepare(&mut self, summary: &Summary, iterations: u64) -> Result<()> {
        let is_list =
            |number: &usize| summary.array(summary.watches[*number].array).role == Role::Stamped;
        let lists = || (0..summary.watches.len()).filter(is_list);
        self.records.clear();
        if lists().next().is_none() {
            return Ok(());
        }
        if iterations >= u32::MAX.into() {
            return Err(Reason::Guard.because("it has too many iterations to number them"));
        }
        if u64::from(self.stamps.end) + iterations >= u32::MAX.into() {
            *self = Self::default();
        }
        let space = self
            .space
            .at_least(lists().count() as u64 * BYTES_WITH_STAMPS)?;
        self.records
            .resize(summary.watches.len(), StampedCopy::default());
        for (number, start) in lists().zip(space.step_by(BYTES_WITH_STAMPS as usize)) {
            self.records[number].elements = start;
            self.records[number].stamps = start + StampedCopy::BYTES;
        }
        Ok(())
    }

    /// Gets ready for a chunk, and returns the stamp of its first iteration. No element has that yet.
    pub fn begin(&mut self, iterations: &Range<u64>) -> u32 {
        if !self.records.is_empty() {
            let first = self.stamps.end.max(1);
            self.stamps = first..first + length(iterations) as u32;
        }
        self.stamps.start
    }

    pub fn records(&mut self) -> *mut StampedCopy {
        self.records.as_mut_ptr()
    }

    /// Copies the elements that the chunk has written to the real array. `written` holds them all.
    ///
    /// # Safety
    /// The chunk has run to its end, and its turn has come.
    pub unsafe fn commit(&self, number: usize, written: Range<u64>, element_bytes: u64) {
        let record = &self.records[number];
        let offset = written.start.wrapping_sub(record.origin);
        let count = (length(&written) / element_bytes) as usize;
        // SAFETY: the task has checked that all it has written lies in the copy. The source writes the stamped elements.
        unsafe {
            let first_stamp = (record.stamps as *const u32).add((offset / element_bytes) as usize);
            let stamps = slice::from_raw_parts(first_stamp, count);
            let mut done = 0;
            for run in stamps.chunk_by(|a, b| self.stamps.contains(a) == self.stamps.contains(b)) {
                let bytes = run.len() as u64 * element_bytes;
                if self.stamps.contains(&run[0]) {
                    let from = (record.elements + offset + done) as *const u8;
                    ptr::copy_nonoverlapping(
                        from,
                        (written.start + done) as *mut u8,
                        bytes as usize,
                    );
                }
                done += bytes;
            }
        }
    }
}
