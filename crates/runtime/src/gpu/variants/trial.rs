//! The trial runs of one call under `gridlift tune`. Each takes the next variant at every point that has no winner yet.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::time::Duration;

use gridlift_abi::Candidate;

use super::Point;

/// Every variant runs this often and keeps its best time, as a kernel's first launch may include its loading.
const PASSES: usize = 3;

/// The times so far.
#[derive(Default)]
pub struct Trial {
    round: usize,
    contests: BTreeMap<Point, Contest>,
    /// What the launches at each point have taken in this round.
    clocks: BTreeMap<Point, Duration>,
    /// The kernels that are being timed.
    chosen: HashMap<u64, Point>,
}

/// The variants at one point.
pub struct Contest {
    /// The best time of each.
    pub times: Vec<Duration>,
    /// The one that the model would take.
    pub modelled: usize,
    /// The groups of the first.
    pub groups: u64,
}

impl Contest {
    /// The fastest; the model's, of equals.
    pub fn winner(&self) -> usize {
        (0..self.times.len())
            .min_by_key(|&variant| (self.times[variant], variant != self.modelled))
            .unwrap_or(0)
    }
}

impl Trial {
    /// This round's variant.
    pub(super) fn choose(
        &mut self,
        point: Point,
        candidates: &[Candidate],
        modelled: usize,
    ) -> usize {
        let untried = || Contest {
            times: vec![Duration::MAX; candidates.len()],
            modelled,
            groups: candidates[0].groups,
        };
        self.contests.entry(point).or_insert_with(untried);
        let variant = self.round % candidates.len();
        self.clocks.entry(point).or_default();
        self.chosen.insert(candidates[variant].kernel, point);
        variant
    }

    /// Later launches of these kernels belong to another choice.
    pub fn stop_timing(&mut self, candidates: &[Candidate]) {
        self.chosen.retain(|kernel, _| {
            candidates
                .iter()
                .all(|candidate| candidate.kernel != *kernel)
        });
    }

    /// See [`super::Variants::clock_of`].
    pub fn clock_of(&mut self, kernel: u64) -> Option<&mut Duration> {
        self.clocks.get_mut(self.chosen.get(&kernel)?)
    }

    /// `None` if nothing is on trial. Otherwise the finished contests, which are none until the last round.
    pub(super) fn end_round(&mut self) -> Option<BTreeMap<Point, Contest>> {
        let most_variants = self
            .contests
            .values()
            .map(|contest| contest.times.len())
            .max()?;
        for (point, time) in mem::take(&mut self.clocks) {
            let times = &mut self.contests.get_mut(&point)?.times;
            let variant = self.round % times.len();
            times[variant] = times[variant].min(time);
        }
        self.chosen.clear();
        self.round += 1;
        Some(if self.round < PASSES * most_variants {
            BTreeMap::new()
        } else {
            mem::take(self).contests
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_gets_the_variant_with_its_best_total() {
        let candidates = |kernels: &[u64]| -> Vec<_> {
            kernels
                .iter()
                .map(|&kernel| Candidate {
                    kernel,
                    groups: 1,
                    resident: 1,
                    cost: 1.0,
                })
                .collect()
        };
        let pair = candidates(&[0, 1]);
        let triple = candidates(&[2, 3, 4]);
        let choices = [
            (&pair, 1, [5, 4, 0]),
            (&pair, 2, [1, 9, 0]),
            (&triple, 1, [3, 3, 1]),
            (&triple, 1, [3, 1, 4]),
        ];
        let mut trial = Trial::default();
        assert!(trial.end_round().is_none());
        let contests = (0..).find_map(|round| {
            for (candidates, size, seconds) in choices {
                trial.stop_timing(candidates);
                let variant = trial.choose(
                    Point {
                        kernel: candidates[0].kernel,
                        size,
                    },
                    candidates,
                    0,
                );
                let loading = if round < 2 { 100 * variant as u64 } else { 0 };
                *trial.clock_of(candidates[variant].kernel).unwrap() +=
                    Duration::from_secs(seconds[variant] + loading);
            }
            assert!(trial.clock_of(5).is_none());
            trial.end_round().filter(|contests| !contests.is_empty())
        });
        assert_eq!(
            contests
                .unwrap()
                .values()
                .map(Contest::winner)
                .collect::<Vec<_>>(),
            [1, 0, 1]
        );
        assert!(trial.end_round().is_none());
    }
}
