//! Learns how far each place is from its nominal time, for one region.

use std::collections::BTreeMap;

use gridlift_abi::Estimate;

use super::{BIG_WORK, Machine, Place};

const PLACES: [Place; 4] = [Place::OneCore, Place::AllCores, Place::Gpu, Place::Original];
/// A place that seems slower is tried once the others have used this many times its cost, and then ever more rarely.
const PATIENCE: f64 = 25.0;
/// The share of a gain that counts while only nominal rates promise it.
const TRUST: f64 = 0.15;
/// Choosing and timing would slow short calls down, so one choice serves for calls of this much time.
const STREAK_SECONDS: f64 = 200e-6;
/// A place's first short calls find cold caches and sleeping threads, so a trial goes on for this long after its first.
const TRIAL_SECONDS: f64 = 200e-6;
const SHORT_SECONDS: f64 = 2e-3;
/// A run that gave up counts as this many times slower than expected.
const FAILURE_PENALTY: f64 = 16.0;

/// The times that a region has shown.
#[derive(Default)]
pub struct History {
    /// By the binary exponent of the work, because caches make rates depend on size.
    sizes: BTreeMap<u64, [Seen; 4]>,
    /// The latest ratio at any size.
    latest: [Option<f64>; 4],
    /// What the pool would have saved so far.
    pool_forgone_seconds: f64,
    /// The parallel operations of the calls that have been chosen for.
    total_work: f64,
    streak: Option<Streak>,
    /// A place that is being tried, and the time that it still gets once it has run.
    trial: Option<(Place, Option<f64>)>,
}

/// Calls of one size that go where the last went, untimed.
#[derive(Clone, Copy)]
struct Streak {
    size: u64,
    place: Place,
    calls_left: u32,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    /// Real over nominal time.
    ratio: Option<f64>,
    trials: u32,
    /// The time of other places since this one ran.
    idle_seconds: f64,
}

/// The binary exponent of the work.
fn size(estimate: &Estimate) -> u64 {
    estimate.parallel_work.to_bits() >> 52
}

impl History {
    /// The place for a call that needs neither a choice nor a record, if it is among the wanted ones.
    pub fn again(&mut self, estimate: &Estimate, is_wanted: impl Fn(Place) -> bool) -> Option<Place> {
        let goes_on =
            |streak: &&mut Streak| streak.size == size(estimate) && streak.calls_left > 0 && is_wanted(streak.place);
        let streak = self.streak.as_mut().filter(goes_on)?;
        streak.calls_left -= 1;
        Some(streak.place)
    }

    /// The place for a call. One that is not yet set up is taken when the time that it would have saved, which
    /// `gpu_forgone_seconds` adds up over all regions, reaches its set-up time. That is never worse than twice the best.
    pub fn choose(&mut self, estimate: &Estimate, machine: &Machine, gpu_forgone_seconds: &mut f64) -> Place {
        self.total_work += estimate.parallel_work;
        if self.total_work < BIG_WORK {
            return Place::Original;
        }
        let expected = PLACES.map(|place| self.ratio(place, estimate) * machine.seconds(place, estimate));
        if let Some((place, _)) = self.trial.filter(|trial| expected[trial.0 as usize] < 10.0 * SHORT_SECONDS) {
            return place;
        }
        let seen = *self.seen(estimate);
        // A small call has too little to gain from a guess.
        let is_known = |place: Place| estimate.parallel_work >= BIG_WORK || seen[place as usize].ratio.is_some();
        let core_wins = expected[Place::OneCore as usize] <= expected[Place::Original as usize];
        let mut best = if core_wins && is_known(Place::OneCore) { Place::OneCore } else { Place::Original };
        for (place, forgone) in [(Place::AllCores, &mut self.pool_forgone_seconds), (Place::Gpu, gpu_forgone_seconds)] {
            let (gain, setup) = (expected[best as usize] - expected[place as usize], machine.setup_seconds(place));
            if gain > 0.0 && setup > 0.0 {
                *forgone += gain;
            }
            if gain > 0.0 && *forgone >= setup && is_known(place) {
                best = place;
            }
        }
        let is_due = |&place: &Place| {
            let (Seen { trials, idle_seconds, .. }, own) = (seen[place as usize], expected[place as usize]);
            let promise = if is_known(place) { 0.0 } else { TRUST * (1.0 - own / expected[best as usize]) };
            let cost = own + machine.setup_seconds(place) + TRIAL_SECONDS;
            place != best && idle_seconds * promise.max(1.0 / PATIENCE) >= cost * f64::from(1 << trials.min(10))
        };
        let due = PLACES.into_iter().find(is_due).inspect(|&place| self.seen(estimate)[place as usize].trials += 1);
        self.trial =
            due.or(Some(best).filter(|&place| seen[place as usize].ratio.is_none())).map(|place| (place, None));
        due.unwrap_or(best)
    }

    /// The place that was chosen did not run.
    pub fn end_trial(&mut self) {
        self.trial = None;
    }

    /// Takes note of a run's time, without its set-up, or that it gave up.
    pub fn record(&mut self, place: Place, estimate: &Estimate, machine: &Machine, seconds: Option<f64>) {
        let (nominal, before) = (machine.seconds(place, estimate), self.ratio(place, estimate));
        if !nominal.is_finite() {
            return;
        }
        let is_settled = self.trial.is_none() && place != Place::Gpu;
        self.trial = self.trial.zip(seconds).and_then(|((tried, left), seconds)| {
            let left = left.map_or(TRIAL_SECONDS, |left| left - seconds);
            (tried == place && seconds < SHORT_SECONDS && left > 0.0).then_some((place, Some(left)))
        });
        let calls_left =
            seconds.filter(|_| is_settled).map_or(0, |seconds| (STREAK_SECONDS / seconds.max(1e-6)) as u32);
        self.streak = Some(Streak { size: size(estimate), place, calls_left });
        self.total_work += estimate.parallel_work * f64::from(calls_left);
        let seen = self.seen(estimate);
        let ratio = match seconds.map(|seconds| seconds / nominal) {
            // Interference only ever adds time, so a faster run is believed at once and a slower one by degrees.
            Some(now) => seen[place as usize].ratio.map_or(now, |before| now.min(0.75 * before + 0.25 * now)),
            None => before * FAILURE_PENALTY,
        };
        seen.iter_mut().for_each(|other| {
            other.idle_seconds += seconds.unwrap_or(nominal) * f64::from(calls_left.saturating_add(1))
        });
        seen[place as usize] = Seen { ratio: Some(ratio), idle_seconds: 0.0, ..seen[place as usize] };
        if seconds.is_some() {
            self.latest[place as usize] = Some(ratio);
        }
    }

    fn seen(&mut self, estimate: &Estimate) -> &mut [Seen; 4] {
        self.sizes.entry(size(estimate)).or_default()
    }

    /// Slow operations are slow on any number of cores, so either CPU place stands in for the other.
    fn ratio(&mut self, place: Place, estimate: &Estimate) -> f64 {
        let kin = match place {
            Place::OneCore => Place::AllCores,
            Place::AllCores => Place::OneCore,
            Place::Gpu => Place::Gpu,
            // Until they are timed, the original loops count as no faster than the plan, and no faster than nominal.
            Place::Original => {
                let unseen = self.ratio(Place::OneCore, estimate).max(1.0);
                return self.seen(estimate)[place as usize].ratio.unwrap_or(unseen);
            }
        };
        let [own, kin] = [place, kin].map(|place| (self.seen(estimate)[place as usize].ratio, place as usize));
        own.0.or(kin.0).or(self.latest[own.1]).or(self.latest[kin.1]).unwrap_or(1.0)
    }
}
