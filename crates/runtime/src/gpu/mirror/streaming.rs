//! Moves the device's memory from one slice's ranges to the next one's.
//!
//! The new ranges get buffers of their own while the last slice's kernel still runs, so their upload overlaps it.

use std::ops::Range;

use rangemap::RangeSet;

use super::{Home, Mirror, TEMPORARIES, lost_values};
use crate::memory::{Block, coalesce, common, length, meet};
use crate::outcome::Result;

/// Downloading a gap of this size costs less than one more call.
const IGNORED_GAP: u64 = 4096;

/// Homes that have lost their place, and whose values have yet to be saved.
#[must_use]
pub struct Vacated(Vec<Home>);

impl Mirror<'_> {
    /// Gives each of these ranges, no two of which touch, a home of just its size, and takes all other homes of the
    /// program's memory out of use. If the device has no room, nothing has changed.
    pub fn move_to(&mut self, ranges: &[Range<u64>]) -> Result<Vacated> {
        let mut fresh = Vec::new();
        for range in ranges {
            if self
                .home_of(range.start)
                .is_none_or(|home| home.range != *range)
            {
                let give_back = |mirror: &mut Self, fresh: &[Home]| {
                    for home in fresh.iter() {
                        mirror.give_up(home);
                    }
                };
                let home = self
                    .build(0, range.clone())
                    .inspect_err(|_| give_back(self, &fresh))?;
                fresh.push(home);
            }
        }
        let vacated = self.vacate(|home| !ranges.contains(home));
        self.copies
            .homes
            .extend(fresh.iter().map(|home| (home.range.start, home.clone())));
        let moved = fresh.iter().try_for_each(|home| {
            vacated
                .0
                .iter()
                .try_for_each(|old| self.take_over(home, old))?;
            self.restore(home)
        });
        match moved {
            Ok(()) => Ok(vacated),
            Err(refusal) => self
                .save(vacated, &RangeSet::new())
                .and(Err(refusal))
                .map_err(lost_values),
        }
    }

    /// Takes homes of the program's memory out of use, by their ranges.
    pub fn vacate(&mut self, is_needless: impl Fn(&Range<u64>) -> bool) -> Vacated {
        let leaving = self
            .copies
            .homes
            .extract_if(..TEMPORARIES.start, |_, home| is_needless(&home.range));
        self.copies.recent = Default::default();
        Vacated(leaving.map(|(_, home)| home).collect())
    }

    /// Puts on the shelf what the device may have changed in these homes, and frees them once they are idle.
    pub fn save(&mut self, Vacated(homes): Vacated, dirty: &RangeSet<u64>) -> Result<()> {
        let saved = homes
            .iter()
            .try_for_each(|home| self.shelve(home, dirty))
            .and_then(|()| self.device.finish());
        for home in homes.iter() {
            self.give_up(home);
        }
        saved
    }

    /// Brings back what the shelf has of a home.
    pub(super) fn restore(&mut self, home: &Home) -> Result<()> {
        let shelf = std::mem::take(&mut self.copies.shelf);
        let restored = shelf
            .parts(&home.range)
            .try_for_each(|(part, bytes)| self.upload(home.locate(part.start), bytes));
        self.copies.shelf = shelf;
        self.copies.shelf.remove(&home.range);
        restored
    }

    /// Copies only what is present, as the rest may be uploaded meanwhile.
    fn take_over(&mut self, home: &Home, old: &Home) -> Result<()> {
        let shared = meet(&home.range, &old.range).then(|| common(&home.range, &old.range));
        let mut parts = shared.iter().flat_map(|shared| {
            self.copies
                .present
                .overlapping(shared)
                .map(|part| common(part, shared))
        });
        parts.try_for_each(|part| {
            self.device.copy(
                home.locate(part.start),
                old.locate(part.start),
                length(&part),
            )
        })
    }

    fn shelve(&mut self, home: &Home, dirty: &RangeSet<u64>) -> Result<()> {
        let mut homeless = RangeSet::from_iter([home.range.clone()]);
        self.homes_touching(&home.range)
            .into_iter()
            .for_each(|heir| homeless.remove(heir.range));
        for range in homeless {
            dirty
                .gaps(&range)
                .for_each(|clean| self.copies.present.remove(clean));
            for part in coalesce(
                self.copies
                    .present
                    .overlapping(&range)
                    .map(|part| common(part, &range)),
                IGNORED_GAP,
            ) {
                let mut bytes = Block::new(length(&part))?;
                self.device
                    .download(&mut bytes, home.locate(part.start), self.copier)?;
                self.bytes_out += length(&part);
                self.copies.shelf.put(part.start, bytes);
            }
        }
        Ok(())
    }

    fn give_up(&mut self, home: &Home) {
        self.stock.give(self.device, home.allocation);
    }
}
