//! What a transaction has written, and the commit.
//!
//! Exactly the bytes that the source writes reach the host, because another thread may own those between them. Where
//! the compiler knows only a bound, they are found by comparing with a snapshot from before the first write.

use std::ops::Range;
use std::{hint, ptr};

use rangemap::{RangeMap, RangeSet};

use super::mirror::Mirror;
use crate::host::Copier;
use crate::memory::{Block, Shape, coalesce, common, encloses, length, program, within};
use crate::outcome::Result;

/// A shorter range is not worth a download of its own.
const LEAST_DIRECT_BYTES: u64 = 1 << 20;
/// Downloading a gap of this size costs less than one more call.
const IGNORED_GAP: u64 = 4096;
/// How many of the latest boxes are searched for one that covers a new box.
const RECENT_BOXES: usize = 32;

/// The writes of one transaction.
#[derive(Default)]
pub struct Changes {
    /// Every byte here is written.
    runs: RangeSet<u64>,
    /// So is every byte of these.
    boxes: Vec<Shape>,
    /// Bytes that may be written, each with the snapshot that has its old value.
    watched: RangeMap<u64, usize>,
    snapshots: Vec<Contents>,
    /// Bytes whose value from before the region matters, if the host has to run it after all.
    inputs: RangeSet<u64>,
}

/// The contents of a range at some moment.
struct Contents {
    start: u64,
    bytes: Block,
}

impl Contents {
    fn part(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[within(self.start, range)]
    }
}

impl Changes {
    /// Notes a read.
    pub fn read(&mut self, range: &Range<u64>) {
        self.inputs.extend(self.runs.gaps(range));
    }

    /// Notes that a whole range is written.
    pub fn write_range(&mut self, range: Range<u64>) {
        self.runs.insert(range);
    }

    /// Notes that a whole box is written.
    pub fn write(&mut self, shape: Shape) {
        let hull = shape.hull();
        if shape.run_count() == 1 {
            self.runs.insert(hull);
        } else if self.runs.gaps(&hull).next().is_some()
            && !self.boxes.iter().rev().take(RECENT_BOXES).any(|earlier| earlier.covers(&shape))
        {
            while self.boxes.pop_if(|earlier| shape.covers(earlier)).is_some() {}
            self.boxes.push(shape);
        }
    }

    /// Prepares for writes somewhere in a housed range, and makes it present.
    pub fn watch(&mut self, mirror: &mut Mirror, range: &Range<u64>) -> Result<()> {
        let unwatched: Vec<_> =
            self.watched.gaps(range).flat_map(|gap| self.runs.gaps(&gap).collect::<Vec<_>>()).collect();
        for range in unwatched {
            // The snapshot must equal the device's bytes, and the host's may have changed since an earlier upload.
            let mut bytes = Block::new(length(&range))?;
            let present = mirror.present.overlapping(&range).map(|present| common(present, &range));
            for part in coalesce(present, IGNORED_GAP) {
                mirror.load(part.start, &mut bytes[within(range.start, &part)])?;
            }
            for part in mirror.present.gaps(&range) {
                mirror.copier.copy_where_mapped(part.start, &mut bytes[within(range.start, &part)])?;
            }
            mirror.fill(range.start, &bytes)?;
            self.watched.insert(range.clone(), self.snapshots.len());
            self.snapshots.push(Contents { start: range.start, bytes });
        }
        Ok(())
    }

    /// Forgets the writes to a block that is allocated or freed.
    pub fn forget(&mut self, block: &Range<u64>) {
        self.runs.remove(block.clone());
        self.watched.remove(block.clone());
        self.boxes.retain(|shape| !encloses(block, &shape.hull()));
    }

    /// Brings the writes to the host.
    ///
    /// Every download comes before the first change to an input. A failed one can spoil only bytes that the host,
    /// running the region again, overwrites without reading.
    ///
    /// # Safety
    /// The program writes all the ranges and boxes noted, and all the watched bytes that the device changed.
    pub unsafe fn commit(mut self, mirror: &mut Mirror) -> Result<()> {
        let outputs = self.runs.iter().flat_map(|run| self.inputs.gaps(run));
        let direct: Vec<_> = outputs.filter(|range| length(range) >= LEAST_DIRECT_BYTES).collect();
        for range in &direct {
            self.forget(range);
        }
        let ranges = self.runs.iter().chain(self.watched.iter().map(|(range, _)| range)).cloned();
        let mut staged = Vec::new();
        for range in coalesce(ranges.chain(self.boxes.iter().flat_map(Shape::transfers)), IGNORED_GAP) {
            let copy = staged.push_mut(Contents { start: range.start, bytes: Block::new(length(&range))? });
            mirror.load(range.start, &mut copy.bytes)?;
        }
        for range in direct {
            // SAFETY: the caller's promise.
            mirror.load(range.start, unsafe { program::bytes_mut(range) })?;
        }
        // SAFETY: the caller's promise.
        unsafe { self.apply(&staged, mirror.copier) };
        Ok(())
    }

    unsafe fn apply(&self, staged: &[Contents], copier: Copier) {
        let new = |range: &Range<u64>| staged[staged.partition_point(|copy| copy.start <= range.start) - 1].part(range);
        for (range, &snapshot) in self.watched.iter() {
            copier.share(length(range), length(range), |part| {
                let part = range.start + part.start..range.start + part.end;
                // SAFETY: the program writes the bytes that differ.
                unsafe { store_differences(part.start as *mut u8, self.snapshots[snapshot].part(&part), new(&part)) };
            });
        }
        for run in self.runs.iter() {
            // SAFETY: the program writes the run.
            copier.copy(unsafe { program::bytes_mut(run.clone()) }, new(run));
        }
        for shape in &self.boxes {
            copier.share(shape.run_count(), shape.run_count().saturating_mul(shape.run_bytes()), |positions| {
                for run in shape.runs_among(positions) {
                    // SAFETY: the program writes the run. Runs that overlap get the same bytes from every thread.
                    unsafe { (run.start as *mut u8).copy_from(new(&run).as_ptr(), length(&run) as usize) };
                }
            });
        }
    }
}

/// Stores the bytes of `new` that differ from `old`, and touches no others.
unsafe fn store_differences(to: *mut u8, old: &[u8], new: &[u8]) {
    const LINE: usize = 64;
    let mut nowhere = 0u8;
    for (line, (old, new)) in old.chunks(LINE).zip(new.chunks(LINE)).enumerate().filter(|(_, (old, new))| old != new) {
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            // Which bytes of a number change is as good as random, so a branch would mostly be mispredicted.
            let target = hint::select_unpredictable(old != new, to.wrapping_add(line * LINE + index), &raw mut nowhere);
            // SAFETY: the caller's promise, or a local.
            unsafe { ptr::write_volatile(target, *new) };
        }
    }
}
