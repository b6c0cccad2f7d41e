//! Chooses between a loop's scalar task and its vector task, by the clock.

use std::collections::BTreeMap;
use std::time::Duration;

use super::vectors::LANES;

/// Before any time is known, a group of iterations is taken to last as long as this many single ones.
const NOMINAL_GROUP_COST: u64 = 2;
/// The task that is behind gets this many calls in a row, of which the first finds cold caches.
const TRIAL_CALLS: u32 = 2;
/// Its first trial comes after this many calls, and each further one this many times later.
const FIRST_TRIAL: u32 = 4;
const TRIAL_SPACING: u32 = 8;

/// One of a loop's tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Scalar,
    Vector,
}

/// The calls of one loop, by the binary exponent of their work.
#[derive(Default)]
pub struct Contests(BTreeMap<u32, Contest>);

struct Contest {
    leader: Task,
    calls: u32,
    next_trial: u32,
    /// The least seconds for an operation in the leader's last calls before a trial, and in that trial.
    leader_pace: f64,
    rival_pace: f64,
}

impl Task {
    /// The task whose busiest thread would be done first, at nominal rates.
    pub fn by_sizes(iterations: u64, threads: usize) -> Self {
        let single_rounds = iterations.div_ceil(threads as u64);
        let group_rounds = iterations.div_ceil(LANES).div_ceil(threads as u64);
        let is_vector_ahead =
            iterations >= LANES && NOMINAL_GROUP_COST * group_rounds < single_rounds;
        if is_vector_ahead {
            Self::Vector
        } else {
            Self::Scalar
        }
    }

    fn other(self) -> Self {
        if self == Self::Scalar {
            Self::Vector
        } else {
            Self::Scalar
        }
    }
}

impl Contests {
    /// The task for the next call. `favourite` leads until both have been timed.
    pub fn choose(&mut self, work: u64, favourite: Task) -> Task {
        let contest = self.0.entry(size(work)).or_insert(Contest {
            leader: favourite,
            calls: 0,
            next_trial: FIRST_TRIAL,
            leader_pace: f64::INFINITY,
            rival_pace: f64::INFINITY,
        });
        if contest.calls < contest.next_trial {
            contest.leader
        } else {
            contest.leader.other()
        }
    }

    /// Whether no call of this size has been timed.
    pub fn is_new(&self, work: u64) -> bool {
        self.0
            .get(&size(work))
            .is_none_or(|contest| contest.calls == 0)
    }

    /// Gives the lead to the winner of a race.
    pub fn promote(&mut self, work: u64, winner: Task) {
        if let Some(contest) = self.0.get_mut(&size(work)) {
            contest.leader = winner;
            contest.next_trial = FIRST_TRIAL * TRIAL_SPACING;
        }
    }

    /// Takes note of a call that has run to its end.
    pub fn record(&mut self, work: u64, task: Task, time: Duration) {
        let Some(contest) = self.0.get_mut(&size(work)) else {
            return;
        };
        let pace = time.as_secs_f64() / work.max(1) as f64;
        contest.calls = contest.calls.saturating_add(1);
        if task != contest.leader {
            contest.rival_pace = contest.rival_pace.min(pace);
        } else if contest.calls.saturating_add(TRIAL_CALLS) > contest.next_trial {
            contest.leader_pace = contest.leader_pace.min(pace);
        }
        if contest.calls >= contest.next_trial.saturating_add(TRIAL_CALLS) {
            if contest.rival_pace < contest.leader_pace {
                contest.leader = contest.leader.other();
            }
            contest.next_trial = contest.next_trial.saturating_mul(TRIAL_SPACING);
            contest.leader_pace = f64::INFINITY;
            contest.rival_pace = f64::INFINITY;
        }
    }
}

fn size(work: u64) -> u32 {
    work.max(1).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a thousand calls go to the slower task.
    fn slow_calls(favourite: Task, faster: Task) -> usize {
        let mut contests = Contests::default();
        let call = |_| {
            let task = contests.choose(5000, favourite);
            contests.record(
                5000,
                task,
                Duration::from_micros(if task == faster { 10 } else { 15 }),
            );
            task
        };
        (0..1000).map(call).filter(|&task| task != faster).count()
    }

    #[test]
    fn the_faster_task_gets_nearly_all_calls() {
        assert_eq!(slow_calls(Task::Vector, Task::Vector), 6);
        assert_eq!(slow_calls(Task::Vector, Task::Scalar), 8);
        assert_eq!(slow_calls(Task::Scalar, Task::Vector), 8);
    }

    #[test]
    fn vectors_do_not_take_work_from_idle_threads() {
        assert_eq!(Task::by_sizes(22, 2), Task::Vector);
        assert_eq!(Task::by_sizes(22, 16), Task::Scalar);
        assert_eq!(Task::by_sizes(3, 1), Task::Scalar);
    }
}
