//! Cuts some rows of each sweep into tiles that fit the cache.
//!
//! A row's *position* is its number plus its sweep's lag. It depends on no later position, so tiles are ranges of those.

use std::ops::Range;

use super::{Caches, Form, Queue, Skew};

/// Some rows of one sweep, which are independent of each other unless the sweep is ordered.
#[derive(Clone)]
pub struct Step {
    /// Its number in the queue.
    pub sweep: usize,
    pub rows: Range<i64>,
}

/// For each sweep of a queue, the positions of the rows that one thread or team is to run.
pub struct Piece<'a> {
    pub(super) queue: &'a Queue,
    positions: Vec<Range<i64>>,
}

impl<'a> Piece<'a> {
    /// On a ring the rows may lie beyond its ends.
    pub(super) fn new(queue: &'a Queue, rows_of: impl Fn(Skew) -> Range<i64>) -> Self {
        let positions = queue.sweeps.iter().map(|sweep| {
            let mut rows = rows_of(sweep.skew);
            if !matches!(queue.form, Form::Ring { .. }) {
                rows = rows.start.max(0)..rows.end.min(sweep.extent.rows);
            }
            rows.start + sweep.skew.lag..rows.end + sweep.skew.lag
        });
        Self {
            queue,
            positions: positions.collect(),
        }
    }

    /// `fewest` is about how many there must be.
    pub fn tiles(&self, caches: Caches, fewest: i64) -> impl Iterator<Item = Range<i64>> + use<> {
        let used = self
            .positions
            .iter()
            .filter(|range| !range.is_empty())
            .cloned();
        let all = used
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or_default();
        let height = (caches.near_bytes / self.queue.row_bytes())
            .max(self.least_height(caches))
            .clamp(1, (all.end - all.start) / fewest + 1);
        all.step_by(height as usize)
            .map(move |top| top..top + height)
    }

    /// Where the rows that one row reads overflow the near cache, a sweep must take each layer through many rows.
    fn least_height(&self, caches: Caches) -> i64 {
        let bands = self
            .queue
            .sweeps
            .iter()
            .flat_map(|sweep| &sweep.extent.bands);
        bands
            .filter(|band| band.stride > 0 && band.length > caches.near_bytes as u64)
            .map(|band| (2 * (band.length / band.stride as u64)) as i64)
            .max()
            .unwrap_or(1)
    }

    /// Hands over the steps of some sweeps in one tile, in order.
    pub fn steps(&self, tile: &Range<i64>, sweeps: Range<usize>, take: &mut impl FnMut(Step)) {
        for number in sweeps {
            let sweep = &self.queue.sweeps[number];
            let own = &self.positions[number];
            let mut first = own.start.max(tile.start) - sweep.skew.lag;
            let end = own.end.min(tile.end) - sweep.skew.lag;
            let period = match self.queue.form {
                Form::Ring { period } => period,
                Form::Line | Form::Pipeline => sweep.extent.rows,
            };
            while first < end {
                let start = first.rem_euclid(period);
                let count = (end - first).min(period - start);
                let rows = start..sweep.extent.rows.min(start + count);
                if !rows.is_empty() {
                    take(Step {
                        sweep: number,
                        rows,
                    });
                }
                first += count;
            }
        }
    }
}
