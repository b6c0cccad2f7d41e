//! Learns how far each place is from its nominal time, for one region.

use std::collections::BTreeMap;

use gridlift_abi::Estimate;

use super::{Machine, Place};

const PLACES: [Place; 4] = [Place::OneCore, Place::AllCores, Place::Gpu, Place::Original];
/// A place that seems slower is tried once the others have used this many times its cost, and then ever more rarely.
const PATIENCE: f64 = 25.0;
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
}

#[derive(Clone, Copy, Default)]
struct Seen {
    /// Real over nominal time.
    ratio: Option<f64>,
    trials: u32,
    /// The time of other places since this one ran.
    idle_seconds: f64,
}

impl History {
    /// The place for a call. One that is not yet set up is taken when the time that it would have saved, which
    /// `gpu_forgone_seconds` adds up over all regions, reaches its set-up time. That is never worse than twice the best.
    pub fn choose(&mut self, estimate: &Estimate, machine: &Machine, gpu_forgone_seconds: &mut f64) -> Place {
        let expected = PLACES.map(|place| self.ratio(place, estimate) * machine.seconds(place, estimate));
        let original_wins = expected[Place::Original as usize] < expected[Place::OneCore as usize];
        let mut best = if original_wins { Place::Original } else { Place::OneCore };
        for (place, forgone) in [(Place::AllCores, &mut self.pool_forgone_seconds), (Place::Gpu, gpu_forgone_seconds)] {
            let (gain, setup) = (expected[best as usize] - expected[place as usize], machine.setup_seconds(place));
            if gain > 0.0 && setup > 0.0 {
                *forgone += gain;
            }
            if gain > 0.0 && *forgone >= setup {
                best = place;
            }
        }
        let seen = self.seen(estimate);
        let is_due = |place: &Place| {
            let Seen { trials, idle_seconds, .. } = seen[*place as usize];
            let cost = expected[*place as usize] + machine.setup_seconds(*place);
            *place != best && idle_seconds >= PATIENCE * cost * f64::from(1 << trials.min(10))
        };
        PLACES.into_iter().find(is_due).inspect(|place| seen[*place as usize].trials += 1).unwrap_or(best)
    }

    /// Takes note of a run's time, without its set-up, or that it gave up.
    pub fn record(&mut self, place: Place, estimate: &Estimate, machine: &Machine, seconds: Option<f64>) {
        let (nominal, before) = (machine.seconds(place, estimate), self.ratio(place, estimate));
        if !nominal.is_finite() {
            return;
        }
        let seen = self.seen(estimate);
        let ratio = match seconds.map(|seconds| seconds / nominal) {
            // Interference only ever adds time, so a faster run is believed at once and a slower one by degrees.
            Some(now) => seen[place as usize].ratio.map_or(now, |before| now.min(0.75 * before + 0.25 * now)),
            None => before * FAILURE_PENALTY,
        };
        seen.iter_mut().for_each(|other| other.idle_seconds += seconds.unwrap_or(nominal));
        seen[place as usize] = Seen { ratio: Some(ratio), idle_seconds: 0.0, ..seen[place as usize] };
        if seconds.is_some() {
            self.latest[place as usize] = Some(ratio);
        }
    }

    fn seen(&mut self, estimate: &Estimate) -> &mut [Seen; 4] {
        self.sizes.entry(estimate.parallel_work.to_bits() >> 52).or_default()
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
