//! What a transaction has read and written.
//!
//! Exactly the bytes that the source writes reach the host, because another thread may own those between them. Where
//! the compiler knows only a bound, they are found by comparing with a snapshot from before the first write.

mod boxes;
mod download;
mod undo;

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use rangemap::{RangeMap, RangeSet};

use self::boxes::Boxes;
use self::download::Results;
pub use self::undo::Undo;
use super::mirror::{Mirror, PROGRAM};
use crate::memory::{Block, Shape, coalesce, common, length, within};
use crate::outcome::Result;
use crate::run::Inspections;

/// Downloading a gap of this size costs less than one more call.
const IGNORED_GAP: u64 = 4096;

/// The reads and writes of one transaction.
#[derive(Default)]
pub struct Changes {
    /// Where the device may have newer values than the host.
    pub dirty: RangeSet<u64>,
    /// What a region may have touched. A replay needs all of it to be there still.
    pub used: RangeSet<u64>,
    /// The part of that which the host has not written since. The journal must hear before the host writes there.
    pub lent: RangeSet<u64>,
    /// Blocks that no other thread knows, so that any of their bytes may be committed.
    pub private: RangeSet<u64>,
    /// Ranges that each lie within one object of the program's. A mere bound on a nest's writes may stick out of that.
    pub objects: RangeSet<u64>,
    /// Whether only results within known objects may stay on the device.
    pub keeps_to_objects: bool,
    /// The way back from what the present region has brought home for its plan.
    pub undo: Vec<Undo>,
    /// What inspectors have found in earlier regions, and no write has made doubtful since.
    pub inspections: Inspections,
    /// Every byte here is written.
    runs: RangeSet<u64>,
    /// So is every byte of these.
    boxes: Boxes,
    /// Bytes that may be written, each with the snapshot that has its old value.
    watched: RangeMap<u64, Shared<Contents>>,
    /// Bytes whose value on the host matters, if the host has to run the transaction after all.
    inputs: RangeSet<u64>,
    /// Ranges that the host has not written since a download, with the results whose old bytes that one has saved.
    saved: RangeMap<u64, Shared<Results>>,
}

/// The contents of a range at some moment.
struct Contents {
    start: u64,
    bytes: Block,
}

impl Contents {
    fn with_room_for(range: &Range<u64>) -> Result<Self> {
        Ok(Self {
            start: range.start,
            bytes: Block::new(length(range))?,
        })
    }

    fn part(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[within(self.start, range)]
    }

    fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }
}

/// What several ranges of a map refer to. It is only equal to itself, and lives for as long as any of them.
struct Shared<T>(Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl Changes {
    /// Forgets all but the way back from its downloads.
    pub fn clear(&mut self) {
        *self = Self {
            undo: mem::take(&mut self.undo),
            ..Self::default()
        };
    }

    /// Notes that a region may touch a range.
    pub fn lend(&mut self, range: &Range<u64>) {
        if self.lent.gaps(range).next().is_some() {
            self.lent.insert(range.clone());
            self.used.insert(range.clone());
        }
    }

    /// Notes a range that lies within one object.
    pub fn note_object(&mut self, range: &Range<u64>) {
        if self.objects.gaps(range).next().is_some() {
            self.objects.insert(range.clone());
        }
    }

    /// All that is known to be the program's data.
    pub fn known_objects(&self) -> RangeSet<u64> {
        &self.objects | &self.private
    }

    /// Where the device may have newer values outside of that.
    pub fn dirty_outside_objects(&self) -> Vec<Range<u64>> {
        let objects = self.known_objects();
        let in_program = self.dirty.overlapping(&PROGRAM);
        in_program.flat_map(|range| objects.gaps(range)).collect()
    }

    /// Notes a range that the journal has saved. A replay will look at the host's bytes there.
    pub fn note_journalled(&mut self, range: &Range<u64>) {
        self.used.insert(range.clone());
        self.inputs.insert(range.clone());
        self.saved.remove(range.clone());
    }

    /// Notes a read.
    pub fn read(&mut self, range: &Range<u64>) {
        self.lend(range);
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
        } else if self.runs.gaps(&hull).next().is_some() {
            self.boxes.add(shape);
        }
    }

    /// Prepares for writes somewhere in a housed range, and makes it present.
    pub fn watch(&mut self, mirror: &mut Mirror, range: &Range<u64>) -> Result<()> {
        let unwatched: Vec<_> = self
            .watched
            .gaps(range)
            .flat_map(|gap| self.runs.gaps(&gap).collect::<Vec<_>>())
            .collect();
        for range in unwatched {
            // The snapshot must equal the device's bytes, and the host's may have changed since an earlier upload.
            let mut snapshot = Contents::with_room_for(&range)?;
            let present = mirror
                .copies
                .present
                .overlapping(&range)
                .map(|present| common(present, &range));
            for part in coalesce(present, IGNORED_GAP) {
                mirror.load(part.start, &mut snapshot.bytes[within(range.start, &part)])?;
            }
            for part in mirror.copies.present.gaps(&range) {
                mirror.copier.copy_where_mapped(
                    part.start,
                    &mut snapshot.bytes[within(range.start, &part)],
                )?;
            }
            mirror.fill(range.start, &snapshot.bytes)?;
            self.watched.insert(range, Shared(Arc::new(snapshot)));
        }
        // What an earlier region has written whole needs no snapshot, but the host may have written it since.
        mirror.fetch_where_mapped(range)
    }

    /// Drops the results in a range that the host overwrites.
    pub fn overwrite(&mut self, range: &Range<u64>) {
        self.inspections.written(range);
        self.dirty.remove(range.clone());
        self.watched.remove(range.clone());
        self.saved.remove(range.clone());
    }

    /// Forgets the writes to a block whose life begins or ends.
    pub fn forget(&mut self, block: &Range<u64>) {
        self.overwrite(block);
        self.runs.remove(block.clone());
        self.private.remove(block.clone());
        self.objects.remove(block.clone());
        self.boxes.remove_within(block);
    }
}
