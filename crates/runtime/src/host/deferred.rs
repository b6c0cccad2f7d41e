//! The sweeps that a CPU plan has handed over and that have not yet run.

use std::ops::Range;

use gridlift_abi::{Sweep, Task};

use super::pool::part;
use super::tiling::{Crew, Extent, Form, Phase, Pipeline, Queue, Step};
use super::{Division, Pool, topology};
use crate::region::array;

/// A sweep with at most this fraction of the work of another may run as one piece among that one's rows.
const SLIGHT: u64 = 16;
/// A share of fewer rows cannot be taken through many sweeps, so several threads work on a larger one.
const FEWEST_ROWS: u64 = 32;
/// The threads of a team wait for each other after each step. This many operations of a sweep for each repay that.
const LEAST_WORK_IN_TEAM: u64 = 100_000;
/// With this many parts of a row for each thread of a team, it matters little if one has a part more.
const MANY_PARTS: u64 = 8;

struct Waiting {
    task: Task,
    arguments: Vec<u64>,
    layers: u64,
    rows: u64,
    row_items: u64,
    work: u64,
    /// Its one row stands for all of its items, which run in order.
    is_collapsed: bool,
    /// Each row may depend on those before it.
    is_ordered: bool,
}

/// One of the threads that work on a share.
#[derive(Clone, Copy)]
struct Member {
    number: u64,
    of: u64,
}

/// What running a queue has taken.
#[derive(Clone, Copy)]
pub struct Launches {
    pub count: u64,
    /// The most in any of them.
    pub threads: usize,
}

/// At least one sweep.
pub struct Deferred {
    queue: Queue,
    waiting: Vec<Waiting>,
}

impl Member {
    const ALONE: Self = Self { number: 0, of: 1 };
}

impl Waiting {
    fn run_items(&self, items: Range<u64>, thread: usize) {
        let arguments = self.arguments.as_ptr();
        // SAFETY: the plan vouches for its task, which needs no scratch memory.
        unsafe {
            (self.task)(
                arguments,
                items.start,
                items.end,
                thread as u64,
                std::ptr::null_mut(),
            )
        }
    }

    /// Runs a member's part of some rows. That is the same part of each row, so it finds the last sweep's in its cache.
    fn run_rows(&self, rows: Range<i64>, member: Member, thread: usize) {
        let columns = match member.number {
            _ if !self.is_collapsed => part(self.layers * self.row_items, member.of, member.number),
            0 => 0..self.row_items,
            _ => return,
        };
        for layer in columns.start / self.row_items..columns.end.div_ceil(self.row_items) {
            let before = layer * self.row_items;
            let own =
                columns.start.saturating_sub(before)..self.row_items.min(columns.end - before);
            let first_item = |row: i64| (layer * self.rows + row as u64) * self.row_items;
            if own == (0..self.row_items) {
                self.run_items(first_item(rows.start)..first_item(rows.end), thread);
            } else if !own.is_empty() {
                for first in rows.clone().map(first_item) {
                    self.run_items(first + own.start..first + own.end, thread);
                }
            }
        }
    }
}

/// The threads that should work on each share, if a queue starts with a sweep of so many rows and parts of a row.
fn team_size(threads: u64, rows: u64, parts: u64, work: u64) -> u64 {
    let is_even = |team: &u64| {
        threads.is_multiple_of(*team) && (parts.is_multiple_of(*team) || parts >= MANY_PARTS * team)
    };
    let largest = if work / threads < LEAST_WORK_IN_TEAM {
        1
    } else {
        threads
    };
    let mut possible = (1..=largest).filter(is_even);
    let widest = possible.clone().next_back().unwrap_or(1);
    possible
        .find(|team| rows * team / threads >= FEWEST_ROWS)
        .unwrap_or(widest)
}

impl Deferred {
    /// # Safety
    /// The sweep comes from a plan.
    pub unsafe fn starting_with(sweep: &Sweep, work: u64, threads: usize) -> Self {
        let parts = sweep.tasks.items / sweep.rows;
        let crew = Crew {
            threads: threads as i64,
            team: team_size(threads as u64, sweep.rows, parts, work) as i64,
            caches: topology::caches(threads),
        };
        let mut deferred = Self {
            queue: Queue::new(crew),
            waiting: Vec::new(),
        };
        // SAFETY: the caller's promise.
        let has_joined = unsafe { deferred.push(sweep, work) };
        assert!(has_joined, "an empty queue takes any sweep");
        deferred
    }

    /// All of memory includes the tables of partial results, which no band describes.
    pub fn touches(&self, bytes: &Range<u64>) -> bool {
        *bytes == (0..u64::MAX) || self.queue.touches(bytes)
    }

    /// Returns whether the sweep could join the others.
    ///
    /// # Safety
    /// The sweep comes from a plan.
    pub unsafe fn push(&mut self, sweep: &Sweep, work: u64) -> bool {
        // SAFETY: the caller's promise.
        let bands = unsafe { array(sweep.bands, sweep.band_count) };
        // SAFETY: likewise.
        let arguments = unsafe { array(sweep.tasks.arguments, sweep.argument_words) };
        let extent = Extent {
            rows: sweep.rows as i64,
            bands: bands.to_vec(),
            is_ordered: sweep.is_ordered != 0,
            work,
        };
        let mut waiting = Waiting {
            task: sweep.tasks.task,
            arguments: arguments.to_vec(),
            layers: sweep.tasks.items / (sweep.rows * sweep.row_items),
            rows: sweep.rows,
            row_items: sweep.row_items,
            work,
            is_collapsed: false,
            is_ordered: extent.is_ordered,
        };
        if !self.queue.push(extent.clone()) {
            let is_slight = self.waiting.iter().any(|other| work <= other.work / SLIGHT);
            if !is_slight || !self.queue.push(extent.collapsed()) {
                return false;
            }
            waiting = Waiting {
                layers: 1,
                rows: 1,
                row_items: sweep.tasks.items,
                is_collapsed: true,
                ..waiting
            };
        }
        self.waiting.push(waiting);
        true
    }

    /// Runs them all. `divide` says how to spread so many items with so much work.
    pub fn run(self, pool: &Pool, divide: impl Fn(u64, u64) -> Division) -> Launches {
        let threads = match self.queue.form {
            _ if self.waiting.len() == 1 => self.run_in_turn(pool, divide),
            Form::Pipeline => match self.queue.pipeline() {
                pipeline if pipeline.is_lopsided() => self.run_in_turn(pool, divide),
                pipeline => self.run_pipeline(pool, &pipeline),
            },
            Form::Line | Form::Ring { .. } => {
                let used = Phase::IN_ORDER.map(|phase| self.run_phase(pool, phase));
                used.into_iter().max().unwrap_or(1)
            }
        };
        Launches {
            count: self.waiting.len() as u64,
            threads,
        }
    }

    fn run_step(&self, step: Step, member: Member, thread: usize) {
        self.waiting[step.sweep].run_rows(step.rows, member, thread);
    }

    /// Runs each of some items on a thread of its own, and returns how many threads that took.
    fn side_by_side(&self, pool: &Pool, items: u64, run: impl Fn(u64, usize) + Sync) -> usize {
        let division = Division {
            items,
            threads: self.queue.crew.threads as usize,
            chunks: 1,
        };
        pool.run(division, &|first, end, thread| {
            (first..end).for_each(|item| run(item, thread))
        })
    }

    /// Runs each sweep to its end before the next starts.
    fn run_in_turn(&self, pool: &Pool, divide: impl Fn(u64, u64) -> Division) -> usize {
        let run_sweep = |sweep: &Waiting| {
            if sweep.is_ordered {
                sweep.run_rows(0..sweep.rows as i64, Member::ALONE, 0);
                return 1;
            }
            let division = divide(sweep.layers * sweep.rows * sweep.row_items, sweep.work);
            pool.run_work(sweep.work, division, &|first, end, thread| {
                sweep.run_items(first..end, thread)
            })
        };
        self.waiting.iter().map(run_sweep).max().unwrap_or(1)
    }

    fn run_pipeline(&self, pool: &Pool, pipeline: &Pipeline) -> usize {
        let run_beat = |beat: usize| {
            self.side_by_side(pool, pipeline.stages() as u64, |stage, thread| {
                pipeline.steps(beat, stage as usize, |step| {
                    self.run_step(step, Member::ALONE, thread)
                });
            })
        };
        (0..pipeline.beats()).map(run_beat).max().unwrap_or(1)
    }

    fn run_phase(&self, pool: &Pool, phase: Phase) -> usize {
        let pieces = self.queue.pieces(phase);
        let team = self.queue.crew.team as u64;
        if team == 1 {
            return self.side_by_side(pool, pieces as u64, |piece, thread| {
                self.queue.steps(phase, piece as i64, |step| {
                    self.run_step(step, Member::ALONE, thread)
                });
            });
        }
        // A team's step needs all of the one before it. The pool has no barrier but a job's end, so each step is a job.
        let steps_of = |piece: i64| {
            let mut steps = Vec::new();
            self.queue.steps(phase, piece, |step| steps.push(step));
            steps
        };
        let steps: Vec<Vec<Step>> = (0..pieces).map(steps_of).collect();
        let run_beat = |beat: usize| {
            self.side_by_side(pool, pieces as u64 * team, |item, thread| {
                if let Some(step) = steps[(item / team) as usize].get(beat) {
                    let member = Member {
                        number: item % team,
                        of: team,
                    };
                    self.run_step(step.clone(), member, thread);
                }
            })
        };
        let beats = steps.iter().map(Vec::len).max().unwrap_or(0);
        (0..beats).map(run_beat).max().unwrap_or(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_form_teams_only_where_rows_are_few_and_long() {
        const MUCH: u64 = 1 << 30;
        assert_eq!(team_size(2, 256, 8, MUCH), 1);
        assert_eq!(team_size(64, 4096, 8, MUCH), 1);
        assert_eq!(team_size(64, 256, 8, MUCH), 8);
        assert_eq!(team_size(64, 256, 6, MUCH), 2);
        assert_eq!(team_size(64, 256, 1, MUCH), 1);
        assert_eq!(team_size(64, 256, 8, 1 << 20), 1);
    }
}
