//! How far one place is from its nominal time, at one size of call.

/// A mean forgets the runs that lie more than about this far back.
const MEMORY_SECONDS: f64 = 0.1;
/// The weight that earlier runs keep, however long the latest is.
const LEAST_KEPT: f64 = 0.85;
/// A place is still warming its caches while a run takes less than this share of the time of the one before.
const WARMING_RATIO: f64 = 0.9;
/// A sample counts as at most this many times the mean.
const MOST_SAMPLE_EXCESS: f64 = 2.0;

/// The real and the nominal time of a place's recent runs.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    seconds: f64,
    nominal_seconds: f64,
    runs: u32,
    /// The ratio of the latest run, as long as each since a pause has been clearly faster than the one before.
    warming_ratio: Option<f64>,
}

impl Pace {
    /// Real over nominal time, once there has been a run.
    pub fn ratio(&self) -> Option<f64> {
        (self.runs > 0).then(|| self.seconds / self.nominal_seconds)
    }

    /// How many runs it has seen.
    pub fn runs(&self) -> u32 {
        self.runs
    }

    /// Whether its next run may well be faster than any so far.
    pub fn is_warming(&self) -> bool {
        self.warming_ratio.is_some()
    }

    /// Takes note that another place has had the data meanwhile.
    pub fn cool(&mut self) {
        self.warming_ratio = Some(f64::INFINITY);
    }

    /// Adds a run to the mean, in which the rare stalls of a busy machine count in full. The first two runs, and those
    /// that are warming, can only lower it, because they find cold caches and untouched pages.
    pub fn add_to_mean(&mut self, seconds: f64, nominal_seconds: f64) {
        let own = seconds / nominal_seconds;
        let is_warming = self
            .warming_ratio
            .take()
            .is_some_and(|before| own < WARMING_RATIO * before);
        let Some(ratio) = self.ratio().filter(|_| self.runs > 1 && !is_warming) else {
            if self.runs > 1 && self.ratio().is_some_and(|ratio| ratio <= own) {
                self.runs = self.runs.saturating_add(1);
            } else {
                self.set_ratio(
                    self.ratio().map_or(own, |ratio| ratio.min(own)),
                    nominal_seconds,
                );
            }
            self.warming_ratio = is_warming.then_some(own);
            return;
        };
        let kept = (1.0 - ratio * nominal_seconds / MEMORY_SECONDS).max(LEAST_KEPT);
        self.seconds = kept * self.seconds + seconds;
        self.nominal_seconds = kept * self.nominal_seconds + nominal_seconds;
        self.runs = self.runs.saturating_add(1);
    }

    /// Adds a run that stands for many untimed ones, so that one stall must not count for all of them.
    pub fn add_sample(&mut self, seconds: f64, nominal_seconds: f64) {
        let most = self.ratio().map_or(f64::INFINITY, |ratio| {
            MOST_SAMPLE_EXCESS * ratio * nominal_seconds
        });
        self.add_to_mean(seconds.min(most), nominal_seconds);
    }

    /// The same ratio, which counts as a first run and so gives way to the next.
    pub fn as_guess(self) -> Self {
        Self {
            runs: self.runs.min(1),
            ..self
        }
    }

    /// Counts a run, and forgets all before it.
    pub fn set_ratio(&mut self, ratio: f64, nominal_seconds: f64) {
        *self = Self {
            seconds: ratio * nominal_seconds,
            nominal_seconds,
            runs: self.runs.saturating_add(1),
            warming_ratio: None,
        };
    }
}
