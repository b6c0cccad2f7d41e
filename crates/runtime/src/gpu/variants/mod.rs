//! Picks one of several kernels that give the same results: as the user says, as `gridlift tune` found, or by a model.

mod trial;
mod winners;

use std::collections::HashMap;
use std::time::Duration;

use gridlift_abi::Candidate;

use self::trial::Trial;
use self::winners::Scope;
use super::device::Properties;
use crate::region::Call;
use crate::settings;

/// A choice in a region's plan, at sizes that are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point {
    /// The first candidate's.
    kernel: u64,
    /// The bits in the number of its groups.
    size: u32,
}

/// What is known about the variants of one region on one device.
#[derive(Default)]
pub struct Variants {
    scope: Scope,
    multiprocessors: u64,
    /// Read at the first choice.
    winners: Option<HashMap<Point, usize>>,
    trial: Trial,
}

impl Variants {
    /// Before any choice.
    pub fn new(call: &Call, device: &Properties) -> Self {
        Self {
            scope: Scope::new(call, device),
            multiprocessors: device.multiprocessors,
            ..Self::default()
        }
    }

    /// The position of the candidate to launch. Under `gridlift tune`, a new point makes the run a trial run.
    pub fn choose(&mut self, candidates: &[Candidate]) -> usize {
        let [first, _, ..] = candidates else {
            return 0;
        };
        let settings = settings::current();
        if let Some(number) = settings.variant {
            return number % candidates.len();
        }
        let point = Point {
            kernel: first.kernel,
            size: u64::BITS - first.groups.leading_zeros(),
        };
        let stored = settings
            .cache
            .as_deref()
            .filter(|_| settings.tune.is_none());
        let winners = self.winners.get_or_insert_with(|| {
            stored
                .map(|folder| self.scope.load(folder))
                .unwrap_or_default()
        });
        let modelled = modelled(candidates, self.multiprocessors);
        self.trial.stop_timing(candidates);
        match winners.get(&point) {
            Some(&winner) if winner < candidates.len() => winner,
            _ if settings.tune.is_some() && first.groups > 0 => {
                self.trial.choose(point, candidates, modelled)
            }
            _ => modelled,
        }
    }

    /// Where the time of this kernel is to be added up, if it is on trial.
    pub fn clock_of(&mut self, kernel: u64) -> Option<&mut Duration> {
        self.trial.clock_of(kernel)
    }

    /// Follows a run of the plan to its end. Returns whether that was a trial run, which is to be discarded.
    pub fn end_rehearsal(&mut self, call: &Call) -> bool {
        let Some(contests) = self.trial.end_round() else {
            return false;
        };
        for (point, contest) in contests {
            self.winners
                .get_or_insert_default()
                .insert(point, contest.winner());
            if let Some(file) = &settings::current().tune {
                self.scope.store(file, call, point, &contest);
            }
        }
        true
    }

    /// Follows a run that failed.
    pub fn abandon_trial(&mut self) {
        self.trial = Trial::default();
    }
}

/// The candidate whose waves of groups take the least time on this many multiprocessors; the first, of equals.
fn modelled(candidates: &[Candidate], multiprocessors: u64) -> usize {
    let time = |candidate: &Candidate| {
        candidate
            .groups
            .div_ceil(multiprocessors.saturating_mul(candidate.resident).max(1)) as f64
            * candidate.cost
    };
    (0..candidates.len())
        .min_by(|&a, &b| time(&candidates[a]).total_cmp(&time(&candidates[b])))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_tiles_win_once_they_fill_the_chip() {
        let tiles = |large: u64| {
            [(large, 1, 6.0), (4 * large, 2, 4.0)].map(|(groups, resident, cost)| Candidate {
                kernel: 0,
                groups,
                resident,
                cost,
            })
        };
        assert_eq!(
            [10, 50, 100, 101, 10_000].map(|large| modelled(&tiles(large), 100)),
            [1, 1, 0, 0, 0]
        );
        assert_eq!(
            [
                modelled(&tiles(0), 100),
                modelled(&tiles(1), 0),
                modelled(&[], 100)
            ],
            [0; 3]
        );
    }
}
