//! Chooses by the clock, for one region.
//!
//! The original loops are the baseline. Every other place is charged all the time that it takes, with its guards, its
//! inspectors and the attempts that fail. A place that is not winning only gets a small share of the time for trials.

mod forecast;

use std::collections::BTreeMap;
use std::time::Instant;

use gridlift_abi::Estimate;

use self::forecast::Forecast;
use super::aftermath::Gaps;
use super::pace::Pace;
use super::{Attempt, BIG_WORK, Machine, Placement};

const PLACES: [Placement; 4] = [
    Placement::OneCore,
    Placement::AllCores,
    Placement::Gpu,
    Placement::Original,
];

/// A place that seems slower is tried once the others have used this many times what it would lose.
const PATIENCE: f64 = 25.0;
/// Each trial that a place loses, and its first run too, doubles that wait, up to this many times.
const MOST_DOUBLINGS: u32 = 10;
/// The least that a plan takes on one thread, and on several. A call that is faster where it runs now gets no trial there.
const QUICKEST_PLAN_SECONDS: f64 = 1e-6;
const QUICKEST_SHARED_SECONDS: f64 = 4e-6;
/// A place that has been the best for this long has its lost trials forgiven.
const FORGIVING_SECONDS: f64 = 0.1;
/// A place's first short calls find cold caches and sleeping threads, so a trial goes on for this long after its first.
const TRIAL_SECONDS: f64 = 200e-6;
const SHORT_SECONDS: f64 = 2e-3;
/// The cores must first fetch their data from the caller's cache, so their trial goes on while they keep getting faster,
/// unless they take this many times as long as the original loops.
const MOST_COLD_RATIO: f64 = 2.5;
/// After this long without a run, and a dozen calls, the times of a place say little about the machine as it is now.
const STALE_SECONDS: f64 = 20e-3;

/// A call that takes longer hardly notices cold caches, and is likely to be one of few.
const LONG_SECONDS: f64 = 10e-3;
/// The original loops may need as little as this share of their nominal time, in vectors and in the cache.
const BEST_ORIGINAL_RATIO: f64 = 0.25;

/// After an attempt that was wasted, the original loops run for this many times as long before the next.
const REPAYMENT: f64 = 100.0;
/// The same after work that is kept, such as the judgement of an outer loop, once that has taken this long in all.
const REPAYMENT_OF_INVESTMENT: f64 = 33.0;
const FREE_INVESTMENT_SECONDS: f64 = 5e-3;
/// Less is free for calls that are over in a fraction of their judgement's time, and would have to repeat often to repay it.
const FREE_DOUBTFUL_SECONDS: f64 = 0.4e-3;
const MOST_INVESTMENT_PER_RUN: f64 = 4.0;
/// The same once this many judgements have each outlasted their call. The inputs then keep changing, as in a factorisation,
/// and each further one doubles the repayment.
const MOST_SLOW_INVESTMENTS: u32 = 16;
/// What this many runs have saved may be wasted before anything has to be repaid.
const MOST_SAVED_RUNS: f64 = 8.0;
/// A run that was abandoned part-way counts as this many times slower than expected.
const ABANDONMENT_PENALTY: f64 = 16.0;

/// Choosing would slow short calls down, so one choice serves for calls of this much time.
const STREAK_SECONDS: f64 = 200e-6;
const SHORTEST_CALL_SECONDS: f64 = 50e-9;
/// The streak of original loops whose time never comes, as when they end in an exception.
const UNTIMED_STREAK_CALLS: u32 = 16;

/// The times that a region has shown.
#[derive(Default)]
pub struct History {
    /// By the binary exponent of the work, because caches make rates depend on size.
    sizes: BTreeMap<u64, SizeClass>,
    /// The latest ratio of each place at any size.
    latest: [Option<f64>; PLACES.len()],
    /// What the pool would have saved so far.
    pool_forgone_seconds: f64,
    /// The parallel operations of the calls so far.
    total_work: f64,
    invested_seconds: f64,
    /// How many investments have taken longer than the rest of their call.
    slow_investments: u32,
    /// The time of the original loops so far.
    original_seconds: f64,
    /// Whether the clock has preferred the same loops as written to another way of sharing them.
    is_second_choice: bool,
    latest_run: Option<TimedRun>,
}

/// A run whose gap to the next call is not yet known.
#[derive(Clone, Copy)]
struct TimedRun {
    size: u64,
    place: Placement,
    seconds: f64,
    /// How many calls it stands for, itself included.
    calls: f64,
    end: Option<Instant>,
}

/// What is known about the calls of one size. Sizes may take turns, as the levels of a multigrid or the passes of an FFT do.
#[derive(Clone, Copy, Default)]
struct SizeClass {
    standings: [Standing; PLACES.len()],
    /// How long the original loops must still run to make up for wasted attempts.
    debt_seconds: f64,
    /// What the latest runs of a plan have saved, which later attempts may waste.
    saved_seconds: f64,
    streak: Option<Streak>,
    trial: Option<Trial>,
}

/// How one place does at one size.
#[derive(Clone, Copy, Default)]
struct Standing {
    pace: Pace,
    gaps: Gaps,
    trials: u32,
    /// The time of other places since this one ran.
    idle_seconds: f64,
    /// Its own time since its latest trial.
    served_seconds: f64,
}

/// Calls that go where the last went.
#[derive(Clone, Copy)]
struct Streak {
    place: Placement,
    calls_left: u32,
}

/// A place that is being tried.
#[derive(Clone, Copy)]
struct Trial {
    place: Placement,
    /// The time that it still gets, once it has run.
    seconds_left: Option<f64>,
}

/// The binary exponent of the work.
fn size(estimate: &Estimate) -> u64 {
    estimate.parallel_work.to_bits() >> (f64::MANTISSA_DIGITS - 1)
}

impl History {
    /// Hands over up to `most` calls of this size that go to the original loops without a choice, this one included.
    pub fn take_original_streak(&mut self, estimate: &Estimate, most: u32) -> u32 {
        let is_wanted = |streak: &&mut Streak| streak.place == Placement::Original;
        let Some(streak) = self.streak(estimate).filter(is_wanted) else {
            return 0;
        };
        let calls = streak.calls_left.min(most);
        streak.calls_left -= calls;
        calls
    }

    /// Takes note that only one in so many calls of this size's streak will come to the runtime.
    pub fn thin_out_streak(&mut self, estimate: &Estimate, factor: u32) {
        if let Some(streak) = self.streak(estimate) {
            streak.calls_left /= factor;
        }
    }

    /// The place for a call that needs no choice.
    pub fn again(&mut self, estimate: &Estimate) -> Option<Placement> {
        let streak = self
            .streak(estimate)
            .filter(|streak| streak.calls_left > 0)?;
        streak.calls_left -= 1;
        Some(streak.place)
    }

    /// The place for a call. `gpu_forgone_seconds` adds up, over all regions, what the GPU would have saved.
    pub fn choose(
        &mut self,
        estimate: &Estimate,
        machine: &Machine,
        gpu_forgone_seconds: &mut f64,
    ) -> Placement {
        self.total_work += estimate.parallel_work;
        let place = self.choose_afresh(estimate, machine, gpu_forgone_seconds);
        self.class(estimate).streak = (place == Placement::Original).then_some(Streak::UNTIMED);
        place
    }

    /// Takes note of a call that runs as written without a choice.
    pub fn hold_back(&mut self, estimate: &Estimate) {
        self.total_work += estimate.parallel_work;
        self.class(estimate).streak = Some(Streak::UNTIMED);
    }

    /// Whether the original loops end so soon at this size that any gain would be lost to the cache lines that move.
    pub fn is_brief(&self, estimate: &Estimate) -> bool {
        let pace = |class: &SizeClass| class.standings[Placement::Original as usize].pace.ratio();
        let nominal_seconds = Machine::UNSEEN.seconds(Placement::Original, estimate);
        self.sizes
            .get(&size(estimate))
            .and_then(pace)
            .is_some_and(|ratio| ratio * nominal_seconds < 2.0 * QUICKEST_SHARED_SECONDS)
    }

    /// Whether the calls of every size so far are too short for any trial that is still to come.
    pub fn is_settled(&self, estimate: &Estimate) -> bool {
        let nominal_seconds = Machine::UNSEEN.seconds(Placement::Original, estimate);
        let is_settled = |(&own_size, class): (&u64, &SizeClass)| {
            let pace = |place: Placement| class.standings[place as usize].pace;
            let quickest_rival = if pace(Placement::OneCore).runs() > 0 {
                QUICKEST_SHARED_SECONDS
            } else {
                QUICKEST_PLAN_SECONDS
            };
            let scale = 2f64.powi(own_size as i32 - size(estimate) as i32);
            (pace(Placement::Original).ratio())
                .is_some_and(|ratio| ratio * scale * nominal_seconds < quickest_rival)
        };
        // The means are slow to follow when the data makes the calls longer.
        let was_brief = |run: TimedRun| run.seconds < QUICKEST_SHARED_SECONDS;
        self.latest_run.is_some_and(was_brief) && self.sizes.iter().all(is_settled)
    }

    /// Whether any call may have had [`BIG_WORK`].
    pub fn has_big_calls(&self) -> bool {
        let big = size(&Estimate {
            parallel_work: BIG_WORK,
            ..Estimate::default()
        });
        self.sizes.range(big..).next().is_some()
    }

    /// Takes note of the time at which the run that was just recorded has ended.
    pub fn note_end(&mut self, end: Instant) {
        if let Some(run) = &mut self.latest_run {
            run.end = Some(end);
        }
    }

    /// Takes note of the time at which the next call starts, apart from those of a streak in the original loops.
    /// A call of another size tells nothing, since it does not wait for the end of that streak.
    pub fn note_start(&mut self, estimate: &Estimate, start: Instant) {
        let Some(run) = self
            .latest_run
            .take()
            .filter(|run| run.size == size(estimate))
        else {
            return;
        };
        if let Some((end, class)) = run.end.zip(self.sizes.get_mut(&run.size)) {
            let untimed_seconds = (run.calls - 1.0) * run.seconds;
            let all_gaps = (start - end).as_secs_f64() - untimed_seconds;
            let standing = &mut class.standings[run.place as usize];
            standing.gaps.add(all_gaps.max(0.0) / run.calls);
        }
    }

    /// The time of the original loops so far, with that of the untimed calls to come.
    pub fn original_seconds(&self) -> f64 {
        self.original_seconds
    }

    fn choose_afresh(
        &mut self,
        estimate: &Estimate,
        machine: &Machine,
        gpu_forgone_seconds: &mut f64,
    ) -> Placement {
        let class = *self.class(estimate);
        if self.total_work < BIG_WORK || class.debt_seconds > 0.0 {
            return Placement::Original;
        }
        let mut seconds =
            PLACES.map(|place| self.ratio(&class, place) * machine.seconds(place, estimate));
        seconds[Placement::AllCores as usize] +=
            class.delay_after_cores(seconds[Placement::Original as usize]);
        let forecast = Forecast {
            estimate,
            machine,
            class,
            is_second_choice: self.is_second_choice,
            seconds,
        };
        let goes_on = |trial: &Trial| {
            trial.seconds_left.is_some() && forecast.seconds(trial.place).is_finite()
        };
        if let Some(trial) = class.trial.filter(goes_on) {
            return trial.place;
        }
        let best = self.best(&forecast, gpu_forgone_seconds);
        let challenger = PLACES
            .into_iter()
            .find(|&place| place != best && forecast.is_due(place, best));
        if let Some(place) = challenger {
            let standing = &mut self.class(estimate).standings[place as usize];
            standing.trials += 1;
            standing.served_seconds = 0.0;
        }
        let tried = challenger.or(Some(best).filter(|&place| !forecast.has_run(place)));
        self.class(estimate).trial = tried.map(|place| Trial {
            place,
            seconds_left: None,
        });
        challenger.unwrap_or(best)
    }

    /// A place that is not yet set up is taken when the time that it would have saved reaches its set-up time. That is
    /// never worse than twice the best.
    fn best(&mut self, forecast: &Forecast, gpu_forgone_seconds: &mut f64) -> Placement {
        let core_wins =
            forecast.seconds(Placement::OneCore) <= forecast.seconds(Placement::Original);
        let mut best = if core_wins && forecast.is_trusted(Placement::OneCore) {
            Placement::OneCore
        } else {
            Placement::Original
        };
        let has_timed_a_plan = [Placement::OneCore, Placement::AllCores]
            .iter()
            .any(|&place| self.latest[place as usize].is_some());
        for (place, forgone) in [
            (Placement::AllCores, &mut self.pool_forgone_seconds),
            (Placement::Gpu, gpu_forgone_seconds),
        ] {
            let to_beat = match place {
                // The original loops may hold an outer loop that has all cores, so their time counts once it is known.
                Placement::Gpu if !has_timed_a_plan && !forecast.has_run(best) => {
                    forecast.machine.unseen_seconds(best, forecast.estimate)
                }
                _ => forecast.seconds(best),
            };
            let gain = to_beat - forecast.seconds(place);
            let setup = forecast.machine.setup_seconds(place);
            if gain > 0.0 && setup > 0.0 {
                *forgone += gain;
            }
            if gain > 0.0 && *forgone >= setup && forecast.is_trusted(place) {
                best = place;
            }
        }
        best
    }

    /// Takes note that the region around these loops has left them as written, though it has a plan of its own.
    pub fn note_second_choice(&mut self) {
        self.is_second_choice = true;
    }

    /// Whether the original loops have been timed at this size.
    pub fn knows_original(&self, estimate: &Estimate) -> bool {
        self.sizes
            .get(&size(estimate))
            .is_some_and(|class| class.standings[Placement::Original as usize].pace.runs() > 0)
    }

    /// Takes note of what came of a call in a place.
    pub fn record(
        &mut self,
        place: Placement,
        estimate: &Estimate,
        machine: &Machine,
        attempt: Attempt,
    ) {
        let nominal_seconds = machine.seconds(place, estimate);
        match attempt {
            Attempt::Ran { seconds } if nominal_seconds.is_finite() => {
                return self.record_run(place, estimate, machine, seconds);
            }
            Attempt::Refused { wasted_seconds } => {
                self.class(estimate).charge(wasted_seconds, REPAYMENT)
            }
            Attempt::Abandoned if nominal_seconds.is_finite() => {
                let class = *self.class(estimate);
                let ratio = self.ratio(&class, place) * ABANDONMENT_PENALTY;
                let standing = &mut self.class(estimate).standings[place as usize];
                standing.pace.set_ratio(ratio, nominal_seconds);
                standing.idle_seconds = 0.0;
            }
            Attempt::Ran { .. } | Attempt::Abandoned => {}
        }
        let class = self.class(estimate);
        class.trial = None;
        class.streak = None;
    }

    /// Takes note of time that later calls may not need again, and that therefore is no part of a place's pace. Returns
    /// whether the gains so far have paid for it. `run_seconds` is what the rest of the call has taken, if it has run.
    pub fn record_investment(
        &mut self,
        estimate: &Estimate,
        seconds: f64,
        run_seconds: Option<f64>,
    ) -> bool {
        self.invested_seconds += seconds;
        let outlasts = |calls: f64| run_seconds.is_some_and(|run| seconds > calls * run);
        self.slow_investments = self.slow_investments.saturating_add(outlasts(1.0).into());
        let is_doubtful =
            outlasts(MOST_INVESTMENT_PER_RUN) || self.slow_investments > MOST_SLOW_INVESTMENTS;
        let free_seconds = if is_doubtful {
            FREE_DOUBTFUL_SECONDS
        } else {
            FREE_INVESTMENT_SECONDS
        };
        let unfunded = (self.invested_seconds - free_seconds).clamp(0.0, seconds);
        let doublings = self.slow_investments.saturating_sub(MOST_SLOW_INVESTMENTS);
        let repayment = REPAYMENT_OF_INVESTMENT * f64::from(1 << doublings.min(MOST_DOUBLINGS));
        let class = self.class(estimate);
        class.charge(unfunded, repayment);
        let is_paid = class.debt_seconds == 0.0;
        if !is_paid {
            class.streak = None;
        }
        is_paid
    }

    fn record_run(
        &mut self,
        place: Placement,
        estimate: &Estimate,
        machine: &Machine,
        seconds: f64,
    ) {
        let class = self.class(estimate);
        let trial = class.trial.filter(|trial| trial.place == place);
        let starts_trial = trial.is_some_and(|trial| trial.seconds_left.is_none());
        // The original loops are only timed at the start of a streak.
        let mut calls = 1.0;
        class.streak = class.streak.filter(|_| place != Placement::Original);
        if class.trial.is_none() && class.streak.is_none() && place != Placement::Gpu {
            let calls_left = (STREAK_SECONDS / seconds.max(SHORTEST_CALL_SECONDS)) as u32;
            class.streak = Some(Streak { place, calls_left });
            self.total_work += estimate.parallel_work * f64::from(calls_left);
            if place == Placement::Original {
                calls += f64::from(calls_left);
            }
        }
        if place == Placement::Original {
            self.original_seconds += calls * seconds;
        }
        self.latest_run = Some(TimedRun {
            size: size(estimate),
            place,
            seconds,
            calls,
            end: None,
        });

        let class = self.class(estimate);
        let before = class.standings[place as usize];
        let has_paused = before.idle_seconds > 0.0 || before.pace.runs() == 0;
        class.debt_seconds = (class.debt_seconds - calls * seconds).max(0.0);
        for standing in &mut class.standings {
            standing.idle_seconds += calls * seconds;
        }
        if let Some(ratio) = class.standings[Placement::Original as usize]
            .pace
            .ratio()
            .filter(|_| place != Placement::Original)
        {
            let saved = (ratio * machine.seconds(Placement::Original, estimate) - seconds).max(0.0);
            class.saved_seconds = (class.saved_seconds + saved).min(MOST_SAVED_RUNS * saved);
        }
        let own = &mut class.standings[place as usize];
        let is_stale = own.idle_seconds > STALE_SECONDS.max(PATIENCE / 2.0 * seconds);
        own.idle_seconds = 0.0;
        own.served_seconds += calls * seconds;
        if own.served_seconds > FORGIVING_SECONDS.max(PATIENCE * seconds) {
            own.trials = 0;
        }
        if starts_trial || is_stale {
            own.pace = Pace::default();
        }
        if has_paused && place == Placement::AllCores && seconds > TRIAL_SECONDS {
            own.pace.cool();
        }
        let nominal_seconds = machine.seconds(place, estimate);
        match place {
            Placement::Original => own.pace.add_sample(seconds, nominal_seconds),
            _ => own.pace.add_to_mean(seconds, nominal_seconds),
        }
        let pace = own.pace;
        let original = class.standings[Placement::Original as usize].pace.ratio();
        let original_seconds =
            original.map(|ratio| ratio * machine.seconds(Placement::Original, estimate));
        let may_yet_win = place == Placement::AllCores
            && pace.is_warming()
            && seconds < LONG_SECONDS
            && original_seconds.is_some_and(|original| seconds < MOST_COLD_RATIO * original);
        class.trial = trial.and_then(|trial| trial.after(seconds, may_yet_win));
        self.latest[place as usize] = pace.ratio();
    }

    fn streak(&mut self, estimate: &Estimate) -> Option<&mut Streak> {
        self.sizes.get_mut(&size(estimate))?.streak.as_mut()
    }

    fn class(&mut self, estimate: &Estimate) -> &mut SizeClass {
        let size = size(estimate);
        if !self.sizes.contains_key(&size) {
            // Sizes that shrink or grow from call to call, as in a factorisation, need not learn everything again.
            let neighbour = self.sizes.range(size.saturating_sub(1)..=size + 1).next();
            let paces = neighbour.map(|(_, class)| class.standings.map(|standing| standing.pace));
            let standings = paces.unwrap_or_default().map(|pace| Standing {
                pace: pace.as_guess(),
                ..Standing::default()
            });
            self.sizes.insert(
                size,
                SizeClass {
                    standings,
                    ..SizeClass::default()
                },
            );
        }
        self.sizes.entry(size).or_default()
    }

    /// Real over nominal time. Slow operations are slow on any number of cores, so either CPU place stands in for the
    /// other. Until they are timed, the original loops count as no faster than the plan, and no faster than nominal.
    /// Where they have been timed first and beat the nominal rates, the cores are expected to do so too.
    fn ratio(&self, class: &SizeClass, place: Placement) -> f64 {
        let seen = |place: Placement| class.standings[place as usize].pace.ratio();
        let kin = match place {
            Placement::OneCore => Placement::AllCores,
            Placement::AllCores => Placement::OneCore,
            Placement::Gpu => Placement::Gpu,
            Placement::Original => {
                return seen(place)
                    .unwrap_or_else(|| self.ratio(class, Placement::OneCore).max(1.0));
            }
        };
        let like_original = seen(Placement::Original)
            .filter(|_| place != Placement::Gpu)
            .map(|ratio| {
                // What vectors and caches cannot explain is a fault of the estimate, which all places share.
                let excess = (ratio / BEST_ORIGINAL_RATIO).min(1.0);
                ratio.clamp(BEST_ORIGINAL_RATIO, 1.0) * excess
            });
        seen(place)
            .or(seen(kin))
            .or(self.latest[place as usize])
            .or(self.latest[kin as usize])
            .or(like_original)
            .unwrap_or(1.0)
    }
}

impl SizeClass {
    fn delay_after_cores(&self, original_seconds: f64) -> f64 {
        let gaps = |place: Placement| &self.standings[place as usize].gaps;
        gaps(Placement::AllCores).delay(gaps(Placement::Original), original_seconds)
    }

    fn charge(&mut self, seconds: f64, repayment: f64) {
        self.debt_seconds += repayment * (seconds - self.saved_seconds).max(0.0);
        self.saved_seconds = (self.saved_seconds - seconds).max(0.0);
    }
}

impl Streak {
    const UNTIMED: Self = Self {
        place: Placement::Original,
        calls_left: UNTIMED_STREAK_CALLS,
    };
}

impl Trial {
    /// What is left of it after a run.
    fn after(self, seconds: f64, may_yet_win: bool) -> Option<Self> {
        let left = self
            .seconds_left
            .map_or(TRIAL_SECONDS, |left| left - seconds);
        let goes_on = may_yet_win || seconds < SHORT_SECONDS && left > 0.0;
        goes_on.then_some(Self {
            seconds_left: Some(left),
            ..self
        })
    }
}
