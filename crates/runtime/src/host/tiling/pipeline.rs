//! Gives each thread some of a queue's sweeps.

use std::ops::Range;

use super::tiles::{Piece, Step};
use super::{Queue, Queued};

/// A pipeline has at least this many tiles, and this many for each stage, so that it soon fills.
const FEWEST_TILES: i64 = 64;
const TILES_PER_STAGE: i64 = 4;
/// A pipeline keeps its rows in cache, which makes up for stages that are uneven by less than this.
const LOPSIDED_PERCENT: u128 = 140;
/// Fewer sweeps are mostly different kernels, whose estimates and page faults do not even out between the stages.
const FEWEST_PARALLEL_SWEEPS: usize = 8;

/// Within one beat the stages are independent of each other.
pub struct Pipeline<'a> {
    all_rows: Piece<'a>,
    /// The first sweep of each stage, and the end.
    starts: Vec<usize>,
    tiles: Vec<Range<i64>>,
}

impl Queue {
    /// Divides the sweeps into stages of about equal work, at most one for each thread.
    pub fn pipeline(&self) -> Pipeline<'_> {
        let work = || {
            self.sweeps
                .iter()
                .map(|sweep| u128::from(sweep.extent.work))
        };
        let total = work().sum::<u128>() + 1;
        let mut starts = vec![0];
        let mut before = 0;
        for (number, own) in work().enumerate() {
            let stage = (before + own / 2) * self.crew.threads as u128 / total;
            if number > 0 && stage >= starts.len() as u128 {
                starts.push(number);
            }
            before += own;
        }
        starts.push(self.sweeps.len());
        let all_rows = Piece::new(self, |_| 0..i64::MAX);
        let fewest = FEWEST_TILES.max(TILES_PER_STAGE * self.crew.threads);
        Pipeline {
            tiles: all_rows.tiles(self.crew.caches, fewest).collect(),
            all_rows,
            starts,
        }
    }
}

impl Pipeline<'_> {
    pub fn stages(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether its slowest stage is likely to take clearly longer than all sweeps would, if each in turn had all threads.
    pub fn is_lopsided(&self) -> bool {
        let queue = self.all_rows.queue;
        let are_parallel = queue.sweeps.iter().all(|sweep| !sweep.extent.is_ordered);
        if are_parallel && queue.sweeps.len() < FEWEST_PARALLEL_SWEEPS {
            return true;
        }
        let work_of = |sweep: &Queued| u128::from(sweep.extent.work);
        let stage_work = |ends: &[usize]| {
            queue.sweeps[ends[0]..ends[1]]
                .iter()
                .map(work_of)
                .sum::<u128>()
        };
        let slowest = self.starts.windows(2).map(stage_work).max().unwrap_or(0);
        let shared_time = |sweep: &Queued| {
            let threads = queue.crew.threads.min(sweep.extent.rows);
            work_of(sweep)
                / if sweep.extent.is_ordered {
                    1
                } else {
                    threads as u128
                }
        };
        let in_turn: u128 = queue.sweeps.iter().map(shared_time).sum();
        slowest * 100 > in_turn * LOPSIDED_PERCENT
    }

    pub fn beats(&self) -> usize {
        self.tiles.len() + self.stages() - 1
    }

    /// Hands over the steps of one stage in one beat, in order.
    pub fn steps(&self, beat: usize, stage: usize, mut take: impl FnMut(Step)) {
        if let Some(tile) = beat
            .checked_sub(stage)
            .and_then(|number| self.tiles.get(number))
        {
            let sweeps = self.starts[stage]..self.starts[stage + 1];
            self.all_rows.steps(tile, sweeps, &mut take);
        }
    }
}
