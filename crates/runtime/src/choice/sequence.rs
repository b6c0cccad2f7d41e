//! Places a repeating sequence of regions as a whole, since a GPU only gains on them if their data stays there.
//!
//! Sizes and nominal rates decide, so every run moves at the same call. The clock may only send a sequence back, and
//! only one whose bits do not depend on the place.

use std::collections::BTreeMap;

use gridlift_abi::Estimate;

use super::sizes::{HEAD_START, on_host};
use super::{
    BIG_WORK, COLD_START_SECONDS, Claim, GpuOffer, LEAST_WORK, MODULE_LOAD_SECONDS, Machine,
    Placement, repays_homecoming,
};

/// A long stretch that a GPU would lose on, such as a set-up, is forgiven beyond this many seconds.
const DEEPEST_DEBT_SECONDS: f64 = 10.0;
/// After a retreat the sequence must earn this many times what the move has lost, and twice as much after the next.
const RETREAT_FACTOR: f64 = 30.0;
/// The clock judges the GPU each time that it has done this many seconds of the host's nominal work.
const LAP_SECONDS: f64 = 0.25;
/// The first lap holds the uploads, so it may take this much longer.
const FIRST_LAP_ALLOWANCE: f64 = 4.0;
/// Edge loops go where their data is. More tiny calls than this in a row are an inner loop of the host's.
const MOST_TINY_CALLS: u32 = 64;

/// One call of a region that has a GPU plan.
pub struct Member<'a> {
    /// The ID of its region.
    pub region: u64,
    /// Its size.
    pub estimate: &'a Estimate,
    /// The machine as every run sees it.
    pub machine: Machine,
    /// Whether a GPU gives the bits of the host.
    pub is_exact: bool,
}

/// Running totals of what has happened around the calls.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    /// The clock.
    pub seconds: f64,
    /// How often all data has had to be on the host.
    pub interruptions: u64,
    /// The bytes that host code has brought home between those.
    pub bytes: u64,
}

/// Where a thread's sequence stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Plain code runs. The calls add up what a GPU would gain at best.
    Unguarded,
    /// Guarded code runs on the host, which shows how often the data would come home.
    Watched,
    /// It runs on the GPU.
    Resident,
    /// There is no GPU for it.
    Hopeless,
}

/// A stretch of calls that the clock times.
#[derive(Clone, Copy)]
struct Lap {
    start: f64,
    /// The nominal time of its calls on the host.
    host_seconds: f64,
    allowance: f64,
}

/// What one thread's calls have earned.
pub struct Sequence {
    /// Where it stands.
    pub stage: Stage,
    /// The seconds that the GPU would nominally have saved.
    balance: f64,
    /// What it would have saved the calls from plain code, at best.
    best_gain: f64,
    /// For each region, the number of interruptions before its latest call.
    members: BTreeMap<u64, u64>,
    /// The most that one of their calls has moved. Together they would keep about that much on the device, or more.
    most_bytes: f64,
    bytes_charged: u64,
    tiny_calls: u32,
    /// Whether some member rounds otherwise on a GPU. It is settled at the first move.
    has_inexact_members: bool,
    /// Whether every run counts the same calls.
    is_repeatable: bool,
    moves: u32,
    lap: Option<Lap>,
    /// What the latest lap on the GPU has lost, in nominal seconds, if it has lost.
    latest_loss: Option<f64>,
    /// The real seconds for each nominal one while it was watched.
    host_pace: f64,
}

/// A call's nominal times.
struct Times {
    on_host: f64,
    /// With its data on the device.
    resident: f64,
    copies: f64,
}

impl Member<'_> {
    fn times(&self) -> Times {
        let machine = Machine {
            gpu: Some(GpuOffer::UNSEEN),
            ..self.machine
        };
        let copies = self.estimate.bytes / GpuOffer::UNSEEN.rates.bus_bytes_per_second;
        let host = if self.estimate.parallel_work < BIG_WORK {
            Placement::Original
        } else {
            on_host(&machine)
        };
        let resident = machine.seconds(Placement::Gpu, self.estimate) - copies;
        Times {
            on_host: machine.unseen_seconds(host, self.estimate),
            resident,
            copies,
        }
    }
}

impl Sequence {
    /// One that has seen no call.
    pub const fn new() -> Self {
        Self {
            stage: Stage::Unguarded,
            balance: 0.0,
            best_gain: 0.0,
            members: BTreeMap::new(),
            most_bytes: 0.0,
            bytes_charged: 0,
            tiny_calls: 0,
            has_inexact_members: false,
            is_repeatable: true,
            moves: 0,
            lap: None,
            latest_loss: None,
            host_pace: 0.0,
        }
    }

    /// Notes that the clock may hide some calls from now on, as an outer loop around regions does.
    pub fn note_hidden_calls(&mut self) {
        self.is_repeatable &= self.moves > 0;
    }

    /// Counts some calls like this one from plain code. Once the calls have earned the driver's start, they are worth watching.
    pub fn count_unguarded(&mut self, member: &Member, calls: u64) -> Claim {
        let times = member.times();
        self.best_gain += (times.on_host - times.resident).max(0.0) * calls as f64;
        if self.best_gain >= COLD_START_SECONDS {
            Claim::Earned
        } else if self.best_gain >= HEAD_START * COLD_START_SECONDS {
            Claim::Near
        } else {
            Claim::None
        }
    }

    /// Begins to watch.
    pub fn watch(&mut self) {
        self.stage = Stage::Watched;
        self.balance = 0.0;
    }

    /// Counts a call from guarded code. One that has earned the GPU joins the open transaction.
    pub fn count(&mut self, member: &Member, meter: Meter) -> Claim {
        if !self.admits(member) {
            return Claim::None;
        }
        let times = member.times();
        self.most_bytes = self.most_bytes.max(member.estimate.bytes);
        let is_first_since_interruption =
            self.members.insert(member.region, meter.interruptions) != Some(meter.interruptions);
        // What the host has needed goes back up as well, more often than not.
        let brought_home =
            2.0 * (meter.bytes - std::mem::replace(&mut self.bytes_charged, meter.bytes)) as f64;
        let copies = if is_first_since_interruption {
            times.copies
        } else {
            0.0
        } + brought_home / GpuOffer::UNSEEN.rates.bus_bytes_per_second;
        let compiles = MODULE_LOAD_SECONDS * self.members.len() as f64;
        let lowest = self.balance.min(-DEEPEST_DEBT_SECONDS);
        self.balance = (self.balance + times.on_host - times.resident - copies)
            .max(lowest)
            .min(2.0 * compiles);

        let lap = *self.lap.get_or_insert(Lap {
            start: meter.seconds,
            host_seconds: 0.0,
            allowance: 1.0,
        });
        match self.stage {
            Stage::Watched if self.balance >= compiles => self.move_to_gpu(lap, meter),
            Stage::Resident => self.judge(lap, meter),
            _ => {}
        }
        self.lap
            .iter_mut()
            .for_each(|lap| lap.host_seconds += times.on_host);
        match self.stage {
            Stage::Resident => Claim::Earned,
            _ if self.balance > 0.0 => Claim::Near,
            _ => Claim::None,
        }
    }

    /// Whether a call that has no GPU plan would bring all data home.
    pub fn is_interrupted_by(&self, estimate: &Estimate) -> bool {
        repays_homecoming(estimate, self.most_bytes)
    }

    /// Lets the clock judge a sequence on the GPU, and returns whether it is still there.
    pub fn stays_resident(&mut self, meter: Meter) -> bool {
        if let Some(lap) = self.lap.filter(|_| self.stage == Stage::Resident) {
            self.judge(lap, meter);
        }
        self.stage == Stage::Resident
    }

    fn admits(&mut self, member: &Member) -> bool {
        let work = member.estimate.parallel_work;
        self.tiny_calls = if work < LEAST_WORK {
            self.tiny_calls.saturating_add(1)
        } else {
            0
        };
        if member.is_exact {
            return self.tiny_calls <= MOST_TINY_CALLS;
        }
        let is_admitted =
            work >= BIG_WORK && self.is_repeatable && (self.moves == 0 || self.has_inexact_members);
        self.has_inexact_members |= is_admitted;
        is_admitted
    }

    fn move_to_gpu(&mut self, watched: Lap, meter: Meter) {
        self.host_pace = (meter.seconds - watched.start) / watched.host_seconds;
        self.lap = Some(Lap {
            start: meter.seconds,
            host_seconds: 0.0,
            allowance: FIRST_LAP_ALLOWANCE,
        });
        self.stage = Stage::Resident;
        self.moves += 1;
    }

    fn judge(&mut self, lap: Lap, meter: Meter) {
        let elapsed = meter.seconds - lap.start;
        let on_host = self.host_pace * lap.host_seconds;
        let allowed = lap.allowance * self.host_pace * lap.host_seconds.max(LAP_SECONDS);
        let next = Lap {
            start: meter.seconds,
            host_seconds: 0.0,
            allowance: 1.0,
        };
        if self.balance < 0.0 {
            self.retreat(MODULE_LOAD_SECONDS);
        } else if !self.has_inexact_members && elapsed > allowed {
            // One slow lap may hold output or a checkpoint, which the cores would not have spared.
            let lost_seconds = (elapsed - on_host) / self.host_pace;
            match self.latest_loss.replace(lost_seconds) {
                Some(earlier) => self.retreat(earlier.min(lost_seconds)),
                None => self.lap = Some(next),
            }
        } else if lap.host_seconds >= LAP_SECONDS {
            self.latest_loss = None;
            self.lap = Some(next);
        }
    }

    fn retreat(&mut self, lost_seconds: f64) {
        self.stage = Stage::Watched;
        self.balance =
            -RETREAT_FACTOR * lost_seconds.max(LAP_SECONDS) * 2_f64.powi(self.moves as i32 - 1);
        self.lap = None;
        self.latest_loss = None;
    }
}

#[cfg(test)]
mod tests {
    use super::super::Code;
    use super::*;

    const MACHINE: Machine = Machine {
        threads: 16,
        code: Code::Rewritten,
        pool_is_warm: true,
        gpu: None,
    };
    /// A sweep over 240 MB, which takes five times as long to copy as the cores take to run it.
    const SWEEP: Estimate = Estimate {
        parallel_work: 1e8,
        serial_work: 0.0,
        bytes: 2.4e8,
        launches: 1.0,
    };

    /// A program whose step has five sweeps.
    #[derive(Clone, Copy)]
    struct Program {
        is_exact: bool,
        steps_between_outputs: u64,
        /// The real time of a sweep on the GPU, as a share of that on the host.
        gpu_share: f64,
    }

    /// For each step, whether it ends on the GPU.
    fn places(program: Program, steps: u64) -> Vec<bool> {
        let mut sequence = Sequence::new();
        let mut meter = Meter::default();
        let step = |step: u64| {
            meter.interruptions += u64::from(step.is_multiple_of(program.steps_between_outputs));
            for region in 0..5 {
                let is_exact = program.is_exact || region > 0;
                let member = Member {
                    region,
                    estimate: &SWEEP,
                    machine: MACHINE,
                    is_exact,
                };
                if sequence.stage != Stage::Unguarded {
                    let is_on_gpu = sequence.count(&member, meter) == Claim::Earned;
                    meter.seconds += 0.01 * if is_on_gpu { program.gpu_share } else { 1.0 };
                } else if sequence.count_unguarded(&member, 1) == Claim::Earned {
                    sequence.watch();
                }
            }
            sequence.stage == Stage::Resident
        };
        (0..steps).map(step).collect()
    }

    const GOOD: Program = Program {
        is_exact: true,
        steps_between_outputs: 100,
        gpu_share: 0.1,
    };

    #[test]
    fn a_step_moves_as_a_whole_although_no_region_would_by_itself() {
        let alone = Machine {
            gpu: Some(GpuOffer::UNSEEN),
            ..MACHINE
        };
        assert!(
            alone.seconds(Placement::Gpu, &SWEEP)
                > 4.0 * alone.seconds(Placement::AllCores, &SWEEP)
        );
        let places = places(GOOD, 2000);
        assert!(!places[..100].contains(&true) && !places[400..].contains(&false));
    }

    #[test]
    fn a_step_that_brings_everything_home_stays_on_the_host() {
        assert!(
            !places(
                Program {
                    steps_between_outputs: 2,
                    ..GOOD
                },
                2000
            )
            .contains(&true)
        );
    }

    #[test]
    fn the_clock_sends_a_step_back_from_a_slow_gpu() {
        let places = places(
            Program {
                gpu_share: 3.0,
                ..GOOD
            },
            20_000,
        );
        let on_gpu = places.iter().filter(|&&is_on_gpu| is_on_gpu).count();
        assert!((1..200).contains(&on_gpu), "{on_gpu}");
    }

    #[test]
    fn a_step_with_inexact_maths_moves_at_one_call_whatever_the_clock_says() {
        let [fast, slow] = [0.1, 3.0].map(|gpu_share| {
            places(
                Program {
                    is_exact: false,
                    gpu_share,
                    ..GOOD
                },
                2000,
            )
        });
        assert!(fast == slow && fast[1999]);
    }
}
