//! Judges the places for one call: which may be taken on a guess, and which has earned a trial.

use gridlift_abi::Estimate;

use super::{
    BEST_ORIGINAL_RATIO, LONG_SECONDS, MOST_DOUBLINGS, PATIENCE, PLACES, QUICKEST_PLAN_SECONDS,
    QUICKEST_SHARED_SECONDS, SizeClass, Standing, TRIAL_SECONDS,
};
use crate::choice::{BIG_WORK, Code, Machine, Placement, is_piecemeal};

/// A trial counts as losing at least this share of its time, so that places of equal speed do not take turns.
const LEAST_TRIAL_LOSS: f64 = 0.25;
/// The share of a gain that counts while only nominal rates promise it.
const TRUST: f64 = 0.15;
/// Small launches may lose a tenth each. A call of them takes a guess only from about 10 ms on, where it may be the only one.
const BIG_PIECEMEAL_WORK: f64 = 100.0 * BIG_WORK;
/// With fewer serial operations than this for each launch, the launches are not tiny nests between large sweeps. Their data is
/// then in the cache, and the original loops are as fast as they ever are.
const LEAST_SERIAL_NEST: f64 = 10.0;
/// On this many threads, an inspector that ends in a refusal has cost under a tenth of the original loops' time.
const THREADS_FOR_BLIND_INSPECTION: usize = 8;
/// A plan gets this many calls for each of its threads before the original loops are timed. More threads make it less
/// likely that those win, and dearer to find out.
const UNCHALLENGED_RUNS: f64 = 1.5;
/// Long calls tend to be few, so one is a large part of the gain. Those of an outer loop, whose task is the same code
/// and so cannot be much slower, get more. So do those that beat the original loops' nominal time on many threads.
const UNCHALLENGED_RUNS_OF_LIKELY_WINNER: f64 = 6.0;
const MANY_THREADS: usize = 8;
/// A call that takes this many times as long as the original loops nominally do counts as one call more.
const SUSPECT_RATIO: f64 = 4.0;
/// An estimate may be far too high. So even a contraction is only believed to gain this much on each thread.
const MOST_CREDIBLE_GAIN: f64 = 4.0;

/// What one call is likely to take in each place.
pub(super) struct Forecast<'a> {
    pub estimate: &'a Estimate,
    pub machine: &'a Machine,
    pub class: SizeClass,
    pub is_second_choice: bool,
    pub seconds: [f64; PLACES.len()],
}

impl Forecast<'_> {
    pub fn seconds(&self, place: Placement) -> f64 {
        self.seconds[place as usize]
    }

    fn standing(&self, place: Placement) -> &Standing {
        &self.class.standings[place as usize]
    }

    pub fn has_run(&self, place: Placement) -> bool {
        self.standing(place).pace.runs() > 0
    }

    /// A small call has too little to gain from a guess, and so has a larger one that is made of small launches. On one
    /// core, those are more likely to lose at any size. A costly inspector has too much to lose on a few, and a second
    /// choice is unlikely to gain where the first has not.
    pub fn is_trusted(&self, place: Placement) -> bool {
        let risks_inspection = self.machine.code == Code::Inspected
            && self.machine.threads < THREADS_FOR_BLIND_INSPECTION;
        let least_work = match place {
            Placement::AllCores if risks_inspection || self.is_second_choice => f64::INFINITY,
            _ if !is_piecemeal(self.estimate) => BIG_WORK,
            Placement::OneCore if self.machine.code != Code::Packed => f64::INFINITY,
            _ if self.estimate.serial_work < LEAST_SERIAL_NEST * self.estimate.launches => {
                BIG_PIECEMEAL_WORK / BEST_ORIGINAL_RATIO
            }
            _ => BIG_PIECEMEAL_WORK,
        };
        self.estimate.parallel_work >= least_work || self.has_run(place)
    }

    /// Whether a place has earned a trial against the best.
    pub fn is_due(&self, place: Placement, best: Placement) -> bool {
        let quickest = match place {
            Placement::Original => 0.0,
            Placement::OneCore => QUICKEST_PLAN_SECONDS,
            Placement::AllCores | Placement::Gpu => QUICKEST_SHARED_SECONDS,
        };
        if self.has_run(best) && self.seconds(best) < quickest {
            return false;
        }
        let own = self.seconds(place);
        let at_stake = match place {
            _ if self.has_run(place) => (own - self.seconds(best)).max(LEAST_TRIAL_LOSS * own),
            Placement::Original if self.is_in_doubt(best) => return true,
            Placement::Original if best != Placement::Gpu => {
                own.min(MOST_CREDIBLE_GAIN * self.machine.threads as f64 * self.seconds(best))
            }
            _ => own,
        };
        let cost = at_stake + self.machine.setup_seconds(place) + TRIAL_SECONDS;
        let promise = if self.is_trusted(place) {
            0.0
        } else {
            TRUST * (1.0 - own / self.seconds(best))
        };
        let standing = self.standing(place);
        let allowance = standing.idle_seconds * promise.max(1.0 / PATIENCE);
        let doublings = standing.trials + u32::from(self.has_run(place));
        allowance >= cost * f64::from(1 << doublings.min(MOST_DOUBLINGS))
    }

    /// Whether a place has had its first calls, and is slow enough that the original loops may beat it.
    fn is_in_doubt(&self, place: Placement) -> bool {
        let ratio = self.seconds(place) / self.machine.seconds(Placement::Original, self.estimate);
        let has_many_threads = self.machine.threads >= MANY_THREADS;
        let runs_per_thread = match self.machine.code {
            _ if has_many_threads && ratio < 1.0 => UNCHALLENGED_RUNS_OF_LIKELY_WINNER,
            Code::Original if self.seconds(place) > LONG_SECONDS => {
                UNCHALLENGED_RUNS_OF_LIKELY_WINNER
            }
            _ => UNCHALLENGED_RUNS,
        };
        let may_gain_much =
            place == Placement::Gpu || self.machine.code == Code::Packed || has_many_threads;
        let runs =
            f64::from(self.standing(place).pace.runs()) * (1.0 + ratio / SUSPECT_RATIO).floor();
        self.standing(Placement::Original).trials == 0
            && runs >= runs_per_thread * self.machine.threads.max(1) as f64
            && !(may_gain_much && ratio < BEST_ORIGINAL_RATIO)
    }
}
