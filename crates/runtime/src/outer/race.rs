//! Times a loop's two tasks against each other within its first long call, since there may be no other.

use std::time::Duration;

use super::contest::Task;
use super::vectors::LANES;

/// A lap has about this many operations, so that the clock's own time does not count.
const LAP_WORK: u64 = 400_000;
/// A lap with this many takes about a millisecond, and hardly notices cold caches.
const LONG_LAP_WORK: u64 = 10 * LAP_WORK;
/// The compiler expects the vector task to win, so the other must be ahead by one part in this many.
const LEAST_LEAD: u32 = 10;

/// For how long the tasks take turns.
#[derive(Clone, Copy)]
struct Course {
    /// The first laps, which find cold caches and do not count.
    cold_laps: u32,
    timed_laps: u32,
    /// A call needs this many laps for each thread, so that those of the loser cost little.
    least_laps: u64,
}

impl Course {
    const OF_SHORT_LAPS: Self = Self {
        cold_laps: 2,
        timed_laps: 6,
        least_laps: 40,
    };
    const OF_LONG_LAPS: Self = Self {
        cold_laps: 0,
        timed_laps: 4,
        least_laps: 16,
    };
}

/// One thread's laps so far.
pub struct Race {
    course: Course,
    lap_iterations: u64,
    laps: u32,
    /// The least time for a thousand iterations.
    best_scalar: Duration,
    best_vector: Duration,
}

impl Race {
    /// Returns `None` if the call is too short for one.
    pub fn within(work: u64, iterations: u64, threads: usize) -> Option<Self> {
        let iteration_work = (work / iterations).max(1);
        let lap_iterations = LAP_WORK.div_ceil(iteration_work).next_multiple_of(LANES);
        let course = if lap_iterations * iteration_work >= LONG_LAP_WORK {
            Course::OF_LONG_LAPS
        } else {
            Course::OF_SHORT_LAPS
        };
        (iterations / lap_iterations >= course.least_laps * threads as u64).then_some(Self {
            course,
            lap_iterations,
            laps: 0,
            best_scalar: Duration::MAX,
            best_vector: Duration::MAX,
        })
    }

    /// The most iterations in a lap.
    pub fn lap_iterations(&self) -> u64 {
        self.lap_iterations
    }

    /// The task for the next lap.
    pub fn runner(&self) -> Task {
        if self.laps.is_multiple_of(2) {
            Task::Vector
        } else {
            Task::Scalar
        }
    }

    /// Takes note of a lap, and returns the winner after the last.
    pub fn record(&mut self, iterations: u64, time: Duration) -> Option<Task> {
        let pace = time * 1000 / iterations as u32;
        match self.runner() {
            _ if self.laps < self.course.cold_laps => {}
            Task::Scalar => self.best_scalar = self.best_scalar.min(pace),
            Task::Vector => self.best_vector = self.best_vector.min(pace),
        }
        self.laps += 1;
        (self.laps == self.course.cold_laps + self.course.timed_laps).then(|| {
            if self.best_scalar < self.best_vector - self.best_vector / LEAST_LEAD {
                Task::Scalar
            } else {
                Task::Vector
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner if the laps take this many microseconds.
    fn winner(laps: [u64; 8]) -> Option<Task> {
        let mut race = Race::within(1 << 30, 1 << 20, 2)?;
        laps.into_iter()
            .find_map(|lap| race.record(race.lap_iterations(), Duration::from_micros(lap)))
    }

    #[test]
    fn only_a_clear_lead_beats_the_vector_task() {
        assert_eq!(winner([90, 9, 90, 60, 90, 60, 90, 900]), Some(Task::Scalar));
        assert_eq!(winner([90, 9, 90, 85, 900, 85, 90, 85]), Some(Task::Vector));
    }

    #[test]
    fn a_call_of_few_iterations_has_no_race() {
        assert!(Race::within(1 << 40, 100, 2).is_none());
    }

    #[test]
    fn long_iterations_settle_it_in_four_laps() {
        let mut race = Race::within(1 << 30, 128, 2).unwrap();
        let results = [9, 4, 9, 5].map(|lap| race.record(LANES, Duration::from_millis(lap)));
        assert_eq!(results, [None, None, None, Some(Task::Scalar)]);
    }
}
