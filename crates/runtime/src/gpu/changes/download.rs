//! Brings the device's results to the host.
//!
//! They go straight to their place. What the cores would need of the old contents is saved first, while the device is
//! still at work.

use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeSet;

use super::undo::{Undo, store_differences};
use super::{Changes, Contents, IGNORED_GAP, Shared};
use crate::gpu::mirror::Mirror;
use crate::host::Copier;
use crate::memory::{Shape, coalesce, common, encloses, length, meet, program};
use crate::outcome::Result;

/// A shorter range is not worth a download of its own.
const LEAST_DIRECT_BYTES: u64 = 1 << 20;
/// Results that lie between bytes of others pass through a buffer of this size.
const WINDOW_BYTES: u64 = 32 << 20;

/// The bytes that one download changes for certain.
pub struct Results {
    /// Where the device has the current values, in ascending order.
    current: Vec<Range<u64>>,
    /// What is written whole, in ascending order.
    runs: Vec<Range<u64>>,
    boxes: Vec<Shape>,
}

/// What some ascending ranges have of a window.
fn clipped<'a>(
    ranges: &'a [Range<u64>],
    window: &'a Range<u64>,
) -> impl Iterator<Item = Range<u64>> + 'a {
    let first = ranges.partition_point(|range| range.end <= window.start);
    ranges[first..]
        .iter()
        .take_while(|range| range.start < window.end)
        .map(|range| common(range, window))
}

fn parts_of<'a>(
    set: &'a RangeSet<u64>,
    window: Range<u64>,
) -> impl Iterator<Item = Range<u64>> + 'a {
    set.overlapping(window.clone())
        .map(move |range| common(range, &window))
}

impl Results {
    /// Whether these plainly have every byte that others have in a window.
    fn cover(&self, others: &Self, window: &Range<u64>) -> bool {
        let is_within = |all: &[Range<u64>], part: Range<u64>| {
            clipped(all, &part)
                .next()
                .is_some_and(|own| encloses(&own, &part))
        };
        let has_box = |shape: &Shape| self.boxes.iter().any(|own| own.covers(shape));
        let mut boxes = (others.boxes.iter()).filter(|shape| meet(&shape.hull(), window));
        clipped(&others.current, window).all(|part| is_within(&self.current, part))
            && clipped(&others.runs, window).all(|run| is_within(&self.runs, run))
            && boxes.all(has_box)
    }

    /// Calls `work` for each run in a window, on several threads. Runs may overlap.
    pub fn for_each_run(
        &self,
        window: &Range<u64>,
        copier: Copier,
        work: impl Fn(Range<u64>) + Sync,
    ) {
        copier.share(length(window), length(window), |offsets| {
            let share = window.start + offsets.start..window.start + offsets.end;
            let boxes: Vec<_> = self
                .boxes
                .iter()
                .filter(|shape| meet(&shape.hull(), &share))
                .collect();
            for part in clipped(&self.current, &share) {
                clipped(&self.runs, &part).for_each(&work);
                boxes
                    .iter()
                    .flat_map(|shape| shape.runs_within(&part))
                    .for_each(&work);
            }
        });
    }
}

impl Changes {
    /// Makes the host's bytes current in some ascending ranges of the program's memory.
    ///
    /// A failure may leave rubbish, but only in bytes that `undo` restores, or that the cores overwrite without reading.
    ///
    /// # Safety
    /// The program writes all the ranges and boxes noted, and all the watched bytes that the device changed.
    pub unsafe fn download(
        &mut self,
        mirror: &mut Mirror,
        wanted: &[Range<u64>],
        undo: &mut Vec<Undo>,
    ) -> Result<()> {
        let stale: Vec<_> = wanted
            .iter()
            .flat_map(|range| parts_of(&self.dirty, range.clone()))
            .collect();
        let results = Arc::new(self.results_in(&stale, &mirror.copies.present));
        let whole = results
            .current
            .iter()
            .flat_map(|part| clipped(&results.runs, part));
        let direct: Vec<_> = whole
            .filter(|range| length(range) >= LEAST_DIRECT_BYTES)
            .collect();
        let mixed = self.mixed_transfers(&results, &direct);

        for range in direct.iter().chain(&mixed) {
            for window in self.unsaved_inputs(range, &results) {
                // SAFETY: the caller's promise.
                undo.push(unsafe { Undo::of_results(&results, &window, mirror.copier) }?);
                self.saved.insert(window, Shared(results.clone()));
            }
        }
        for range in direct {
            // SAFETY: the caller's promise.
            mirror.load(range.start, unsafe { program::bytes_mut(range) })?;
        }
        let mut spare = None;
        for range in mixed {
            for start in range.clone().step_by(WINDOW_BYTES as usize) {
                let window = start..range.end.min(start + WINDOW_BYTES);
                let fitting = spare
                    .take()
                    .filter(|spare: &Contents| spare.bytes.len() as u64 == length(&window));
                let mut new = fitting.map_or_else(|| Contents::with_room_for(&window), Ok)?;
                new.start = start;
                mirror.load(start, &mut new.bytes)?;
                // SAFETY: the caller's promise.
                spare = unsafe { self.apply(new, &results, mirror.copier, undo) };
            }
        }
        for range in stale {
            self.watched.remove(range.clone());
            self.dirty.remove(range);
        }
        Ok(())
    }

    /// Where the old bytes must be saved before results replace them. The way back only needs a byte's oldest value since
    /// the host last wrote it, so an array that comes home every few steps is saved once.
    fn unsaved_inputs(&self, range: &Range<u64>, results: &Results) -> Vec<Range<u64>> {
        let mut unsaved: RangeSet<u64> = parts_of(&self.inputs, range.clone()).collect();
        for (window, Shared(earlier)) in self.saved.overlapping(range) {
            let window = common(window, range);
            if earlier.cover(results, &window) {
                unsaved.remove(window);
            }
        }
        coalesce(unsaved, IGNORED_GAP)
    }

    fn results_in(&self, stale: &[Range<u64>], present: &RangeSet<u64>) -> Results {
        let current: Vec<_> = stale
            .iter()
            .flat_map(|range| parts_of(present, range.clone()))
            .collect();
        let runs = current
            .iter()
            .flat_map(|part| parts_of(&self.runs, part.clone()))
            .collect();
        let is_wanted = |shape: &Shape| clipped(&current, &shape.hull()).next().is_some();
        Results {
            runs,
            boxes: self.boxes.iter().copied().filter(is_wanted).collect(),
            current,
        }
    }

    /// What has to cross the bus beside the `direct` ranges.
    fn mixed_transfers(&self, results: &Results, direct: &[Range<u64>]) -> Vec<Range<u64>> {
        let Some((first, last)) = results.current.first().zip(results.current.last()) else {
            return Vec::new();
        };
        let hull = first.start..last.end;
        let mut written: RangeSet<u64> = results.runs.iter().cloned().collect();
        written.extend(
            self.watched
                .overlapping(&hull)
                .map(|(range, _)| range.clone()),
        );
        written.extend(
            results
                .boxes
                .iter()
                .flat_map(|shape| shape.transfers_within(&hull)),
        );
        for range in direct.iter() {
            written.remove(range.clone());
        }
        coalesce(
            results
                .current
                .iter()
                .flat_map(|part| parts_of(&written, part.clone())),
            IGNORED_GAP,
        )
    }

    /// Stores the results among `new`. Gives that back, unless `undo` needs it.
    unsafe fn apply(
        &self,
        new: Contents,
        results: &Results,
        copier: Copier,
        undo: &mut Vec<Undo>,
    ) -> Option<Contents> {
        let window = new.range();
        let mut watched = Vec::new();
        for part in clipped(&results.current, &window) {
            let snapshots = self.watched.overlapping(&part);
            watched.extend(
                snapshots.map(|(range, snapshot)| (common(range, &part), snapshot.0.clone())),
            );
        }
        for (range, old) in &watched {
            // SAFETY: the program writes the bytes that differ.
            unsafe { store_differences(range, old, &new, copier) };
        }
        results.for_each_run(&window, copier, |run| {
            // SAFETY: the program writes the run.
            unsafe { program::bytes_mut(run.clone()) }.copy_from_slice(new.part(&run));
        });
        if watched.is_empty() {
            return Some(new);
        }
        undo.push(Undo::of_differences(watched, new));
        None
    }
}
