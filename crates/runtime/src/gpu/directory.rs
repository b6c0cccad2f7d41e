//! Says where each range of the program's memory is current: on the host, on the device, or on both.
//!
//! The directory of an open transaction outlives its regions, and hears of all that the host does between them.

use std::mem;
use std::ops::Range;

use super::changes::{Changes, Undo};
use super::mirror::{Copies, Mirror, PROGRAM};
use crate::memory::{common, length};
use crate::outcome::Result;

/// A fill uploads this much, and doubles it on the device.
const FILL_SEED_BYTES: u64 = 16 << 10;

/// All that one transaction knows of memory.
#[derive(Default)]
pub struct Directory {
    /// What the device has.
    pub(super) copies: Copies,
    /// What the host lacks.
    pub(super) changes: Changes,
    /// The device that has the copies.
    pub(super) keeper: Option<Keeper>,
}

/// A device, at some point of its life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Keeper {
    /// Unique in the process.
    pub device: u64,
    /// Its errors so far. One thread may be told of an error that has spoilt another's results.
    pub failures: u64,
}

impl Directory {
    /// Whether no region has touched anything.
    pub fn is_empty(&self) -> bool {
        self.changes.used.is_empty()
    }

    /// The bytes that have a home on the device.
    pub fn bytes(&self) -> u64 {
        self.copies.bytes()
    }

    /// The ranges whose current values the device has.
    pub fn present(&self) -> impl Iterator<Item = &Range<u64>> {
        self.copies.present.iter()
    }

    /// The ranges in which it may have newer values than the host.
    pub fn stale(&self) -> impl Iterator<Item = &Range<u64>> {
        self.changes.dirty.iter()
    }

    /// The parts of a range that are known to hold the program's data, as a nest has touched each of their pages.
    pub fn certain<'a>(&'a self, range: &'a Range<u64>) -> impl Iterator<Item = Range<u64>> + 'a {
        self.copies
            .certain
            .overlapping(range)
            .map(|certain| common(certain, range))
    }

    /// The ranges that regions have used, as far as they are known to hold nothing but the program's data.
    pub fn known_objects(&self) -> Vec<Range<u64>> {
        self.changes.known_objects().into_iter().collect()
    }

    /// The stale ranges outside of those.
    pub fn stale_outside_objects(&self) -> Vec<Range<u64>> {
        self.changes.dirty_outside_objects()
    }

    /// Says whether the next region must leave no such range.
    pub fn keep_to_objects(&mut self, must: bool) {
        self.changes.keeps_to_objects = must;
    }

    /// The way back from what the latest region has brought home for its plan.
    pub fn take_undo(&mut self) -> Vec<Undo> {
        mem::take(&mut self.changes.undo)
    }

    /// Whether the device may have newer values in a range.
    pub fn is_stale(&self, range: &Range<u64>) -> bool {
        self.changes.dirty.overlaps(range)
    }

    /// Whether the device has all of a range.
    pub fn is_present(&self, range: &Range<u64>) -> bool {
        self.copies.present.gaps(range).next().is_none()
    }

    /// Whether a region may have touched a part of a range.
    pub fn is_used(&self, range: &Range<u64>) -> bool {
        self.changes.used.overlaps(range)
    }

    /// The parts of a range that a region may have touched since the host last wrote them.
    pub fn lent<'a>(&'a self, range: &'a Range<u64>) -> impl Iterator<Item = Range<u64>> + 'a {
        self.changes
            .lent
            .overlapping(range)
            .map(|lent| common(lent, range))
    }

    /// Notes that the host's values in a range are about to be the only current ones.
    pub fn invalidate(&mut self, range: &Range<u64>) {
        self.copies.forget(range);
        self.changes.overwrite(range);
    }

    /// Notes a range that the journal has saved.
    pub fn note_journalled(&mut self, range: &Range<u64>) {
        self.changes.note_journalled(range);
    }

    /// Notes that the journal has the host's next writes to a range, until a region touches it again.
    pub fn take_back(&mut self, range: &Range<u64>) {
        self.changes.lent.remove(range.clone());
    }

    /// Drops the results in a block that nothing will read.
    pub fn discard(&mut self, block: &Range<u64>) {
        self.copies.forget(block);
        self.changes.forget(block);
    }

    /// Forgets a part of the stack that no longer holds the same variables.
    pub fn leave_stack(&mut self, range: &Range<u64>) {
        self.discard(range);
        self.take_back(range);
        self.changes.used.remove(range.clone());
    }

    /// Notes a new block, which needs no upload, and which no other thread knows.
    pub fn add_blank(&mut self, block: &Range<u64>) {
        self.discard(block);
        self.copies.present.insert(block.clone());
        self.changes.lend(block);
        self.changes.private.insert(block.clone());
    }
}

/// A directory, with its device in reach.
pub struct DeviceAccess<'a> {
    pub(super) mirror: Mirror<'a>,
    pub(super) changes: &'a mut Changes,
}

impl DeviceAccess<'_> {
    /// Makes the host's bytes current in some ascending ranges. `undo` gets the way back, even after a failure.
    pub fn bring_home(&mut self, ranges: &[Range<u64>], undo: &mut Vec<Undo>) -> Result<()> {
        // SAFETY: the changes are those that the plans have declared, and the host has announced each end of a life.
        unsafe { self.changes.download(&mut self.mirror, ranges, undo) }
    }

    /// Waits until the device has done all that it has been given.
    pub fn finish(&mut self) -> Result<()> {
        self.mirror.device.finish()
    }

    /// Brings all of memory home.
    pub fn bring_all_home(&mut self, undo: &mut Vec<Undo>) -> Result<()> {
        self.bring_home(&[PROGRAM], undo)
    }

    /// Makes a copy of the program's between two ranges that do not overlap.
    ///
    /// # Safety
    /// The program reads the one and writes the other.
    pub unsafe fn copy(&mut self, to: &Range<u64>, from: &Range<u64>) -> Result<()> {
        self.changes.read(from);
        self.mirror.house(from)?;
        self.mirror.house(to)?;
        // SAFETY: the caller's promise.
        unsafe { self.mirror.fetch(from) }?;
        self.mirror.copy(to.start, from)?;
        self.note_written(to);
        Ok(())
    }

    /// Makes a fill of the program's.
    pub fn fill(&mut self, range: &Range<u64>, byte: u8) -> Result<()> {
        self.mirror.house(range)?;
        let mut done = length(range).min(FILL_SEED_BYTES);
        self.mirror.store(range.start, &vec![byte; done as usize])?;
        while done < length(range) {
            let more = done.min(length(range) - done);
            self.mirror
                .copy(range.start + done, &(range.start..range.start + more))?;
            done += more;
        }
        self.note_written(range);
        Ok(())
    }

    fn note_written(&mut self, range: &Range<u64>) {
        self.mirror.copies.present.insert(range.clone());
        self.changes.inspections.written(range);
        self.changes.lend(range);
        self.changes.note_object(range);
        self.changes.dirty.insert(range.clone());
        self.changes.write_range(range.clone());
    }
}
