//! Makes the memory that a nest declares available on the device.

use std::ops::Range;

use super::Transaction;
use crate::gpu::mirror::TEMPORARIES;
use crate::memory::program::PAGE;
use crate::memory::{Access, coalesce, common, encloses, meet, span};
use crate::outcome::Result;

/// Rows are uploaded together with gaps as short as an allocator's headers.
const ROW_GAP: u64 = 256;

/// A range of each array that has one, by its number.
pub type Hulls = Vec<Option<Range<u64>>>;

/// The least range around each array's accesses.
pub fn hulls(accesses: &[Access]) -> Hulls {
    let mut hulls = Hulls::new();
    for access in accesses {
        let index = access.array as usize;
        let hull = access.hull();
        hulls.resize(hulls.len().max(index + 1), None);
        hulls[index] = Some(
            hulls[index]
                .as_ref()
                .map_or(hull.clone(), |known| span(known, &hull)),
        );
    }
    hulls
}

/// Whether a range is no temporary's.
pub fn in_program(range: &Range<u64>) -> bool {
    range.start < TEMPORARIES.start
}

/// A gap shorter than a page lies in the pages of the runs around it.
fn touches_each_page(access: &Access) -> bool {
    access.is_exact() && access.shapes().all(|shape| shape.widest_gap() < PAGE)
}

/// An access, as far as it lies in a window.
struct Part<'a> {
    access: &'a Access,
    window: &'a Range<u64>,
}

impl Part<'_> {
    fn clip(&self, ranges: impl Iterator<Item = Range<u64>>) -> impl Iterator<Item = Range<u64>> {
        ranges
            .filter(|range| meet(range, self.window))
            .map(|range| common(&range, self.window))
    }

    fn transfers(&self, gap: u64) -> Vec<Range<u64>> {
        coalesce(
            self.clip(self.access.shapes().flat_map(|shape| shape.transfers())),
            gap,
        )
    }

    fn is_fine_grained(&self) -> bool {
        self.access.shapes().any(|shape| shape.is_fine_grained())
    }
}

impl Transaction<'_> {
    pub(super) fn house(&mut self, hulls: &Hulls) -> Result<()> {
        coalesce(hulls.iter().flatten().cloned(), 0)
            .iter()
            .try_for_each(|range| self.mirror.house(range))
    }

    /// Prepares for the accesses, as far as they lie in the housed window of their array.
    pub(super) fn provide(&mut self, accesses: &[Access], windows: Hulls) -> Result<()> {
        let mut parts = Vec::new();
        for access in accesses {
            let hull = access.hull();
            let Some(window) = windows[access.array as usize]
                .as_ref()
                .filter(|window| meet(window, &hull))
            else {
                continue;
            };
            if access.writes() {
                self.changes.dirty.insert(common(&hull, window));
            }
            if in_program(&hull) {
                self.has_written |= access.writes();
                self.changes.lend(&hull);
                for shape in access.shapes().take_while(|_| access.is_exact()) {
                    self.changes.note_object(&shape.hull());
                }
                if access.rows.is_none() && touches_each_page(access) {
                    self.mirror.copies.certain.insert(common(&hull, window));
                }
                parts.push(Part { access, window });
            }
        }
        // Snapshots come first, so that their upload serves the reads too; overwritten bytes come last, so that they
        // do not pass for present while the same nest still needs their old values.
        let written = |is_exact| {
            parts
                .iter()
                .filter(move |part| part.access.writes() && part.access.is_exact() == is_exact)
        };
        written(false).try_for_each(|part| self.watch(part))?;
        for part in parts
            .iter()
            .filter(|part| part.access.reads() || part.is_fine_grained())
        {
            if !self.is_recent(part) {
                self.fetch(part)?;
                self.make_recent(part);
            }
        }
        // The reads of later slices are noted now, as all of a box counts as written from its first slice on.
        let read = accesses
            .iter()
            .filter(|access| access.reads())
            .map(Access::hull);
        read.filter(in_program)
            .for_each(|hull| self.changes.read(&hull));
        for part in written(true) {
            part.access
                .shapes()
                .for_each(|shape| self.changes.write(shape));
            if !self.is_recent(part) && !part.is_fine_grained() {
                let present = &mut self.mirror.copies.present;
                if present.gaps(&part.access.hull()).next().is_some() {
                    present.extend(part.clip(part.access.shapes().flat_map(|shape| shape.runs())));
                }
                self.make_recent(part);
            }
        }
        self.arrays = windows;
        Ok(())
    }

    fn is_recent(&self, Part { access, .. }: &Part) -> bool {
        access.rows.is_none() && self.mirror.copies.recent.cover(&access.shape)
    }

    fn make_recent(&mut self, Part { access, window }: &Part) {
        if access.rows.is_none() && encloses(window, &access.hull()) {
            self.mirror.copies.recent.add(access.shape);
        }
    }

    /// Prepares for writes that the compiler can only bound.
    fn watch(&mut self, part: &Part) -> Result<()> {
        for range in part.transfers(0) {
            // What is never committed needs no snapshot, nor does a new block, which nobody else knows.
            let blocks = self
                .transients
                .overlapping(&range)
                .chain(self.changes.private.overlapping(&range));
            for part in blocks
                .map(|block| common(block, &range))
                .collect::<Vec<_>>()
            {
                self.mirror.fetch_where_mapped(&part)?;
                self.changes.write_range(part);
            }
            self.changes.watch(&mut self.mirror, &range)?;
        }
        Ok(())
    }

    fn fetch(&mut self, part: &Part) -> Result<()> {
        let access = part.access;
        let mapped = touches_each_page(access);
        for range in part.transfers(if access.rows.is_none() { 0 } else { ROW_GAP }) {
            if mapped {
                // SAFETY: the nest touches a byte in every page of the range.
                unsafe { self.mirror.fetch(&range) }?;
            } else {
                self.mirror.fetch_where_mapped(&range)?;
            }
        }
        Ok(())
    }
}
