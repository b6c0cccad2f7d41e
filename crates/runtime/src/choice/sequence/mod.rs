//! Places a repeating sequence of regions as a whole, since a GPU only gains on them if their data stays there.
//!
//! Sizes and nominal rates decide, so that runs can repeat. The clock may only send a sequence back, and
//! only one whose bits do not depend on the place.

mod member;
mod rehearsal;
mod settling;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use gridlift_abi::Estimate;

pub use self::member::Member;
use self::rehearsal::Rehearsals;
use self::settling::Settling;
use super::sizes::HEAD_START;
use super::{
    BIG_WORK, COLD_START_SECONDS, Claim, GpuOffer, LEAST_WORK, MODULE_LOAD_SECONDS,
    compiles_at_once, repays_homecoming,
};

/// A long stretch that a GPU would lose on, such as a set-up, is forgiven beyond this many seconds.
const DEEPEST_DEBT_SECONDS: f64 = 10.0;
/// What NVIDIA's driver takes for a region of a real application, in the mean.
const MEAN_COMPILE_SECONDS: f64 = 0.2;
/// After a retreat the sequence must earn this many times what the move has lost, and twice as much after the next.
const RETREAT_FACTOR: f64 = 30.0;
/// The clock judges the GPU each time that it has done this many seconds of the host's nominal work.
const LAP_SECONDS: f64 = 0.25;
/// A sequence that has been watched for this many nominal seconds on the host is unlikely to move soon.
const PATIENCE_SECONDS: f64 = 8.0;
/// Edge loops go where their data is. More tiny calls than this in a row are an inner loop of the host's.
const MOST_TINY_CALLS: u32 = 64;

/// Running totals of what has happened around the calls.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    /// The clock.
    pub seconds: f64,
    /// How often all data has had to be on the host.
    pub interruptions: u64,
    /// The bytes that host code has brought home between those.
    pub bytes: u64,
    /// What is on the GPU now.
    pub device_bytes: u64,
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

/// The calls that outer loops may hide from a sequence, in some runs and not in others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hidden {
    /// None so far.
    Nothing,
    /// Only calls whose bits do not depend on the place.
    ExactCalls,
    /// Any.
    AnyCalls,
}

/// A stretch of calls that the clock times.
#[derive(Clone, Copy)]
struct Lap {
    start: f64,
    /// The nominal time of its calls on the host.
    host_seconds: f64,
}

/// What a sequence keeps of a region's latest call.
struct LatestCall {
    /// How many came before it.
    interruptions: u64,
    /// The nominal time of all its copies.
    copy_seconds: f64,
}

/// What one thread's calls have earned.
pub struct Sequence {
    /// Where it stands.
    pub stage: Stage,
    /// The seconds that the GPU would nominally have saved.
    balance: f64,
    /// What it would have saved the calls from plain code, at best.
    best_gain: f64,
    /// By the IDs of their regions.
    members: BTreeMap<u64, LatestCall>,
    /// The most that one of their calls has moved. Together they would keep about that much on the device, or more.
    most_bytes: f64,
    bytes_charged: u64,
    tiny_calls: u32,
    /// Whether some member rounds otherwise on a GPU. It is settled at the first move.
    has_inexact_members: bool,
    hidden: Hidden,
    rehearsals: Rehearsals,
    /// The large calls that it has turned away, each of which would have brought all data home.
    refusals: u64,
    moves: u32,
    lap: Option<Lap>,
    settling: Settling,
    /// What the latest lap on the GPU has lost, in nominal seconds, if it has lost.
    latest_loss: Option<f64>,
    /// The real seconds for each nominal one while it was watched.
    host_pace: f64,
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
            hidden: Hidden::Nothing,
            rehearsals: Rehearsals::new(),
            refusals: 0,
            moves: 0,
            lap: None,
            settling: Settling::new(),
            latest_loss: None,
            host_pace: 0.0,
        }
    }

    /// Notes that the clock may hide some calls from now on, as an outer loop around regions does.
    pub fn note_hidden_calls(&mut self, hidden: Hidden) {
        self.hidden = self.hidden.max(hidden);
    }

    /// Whether it has started the driver and is likely to move soon. A region that went alone meanwhile would copy all
    /// its arrays at each call.
    pub fn is_on_its_way(&self, is_guarded: bool) -> bool {
        let has_patience = self
            .lap
            .is_none_or(|lap| lap.host_seconds < PATIENCE_SECONDS);
        match self.stage {
            Stage::Unguarded => self.best_gain >= HEAD_START * COLD_START_SECONDS,
            Stage::Watched => is_guarded && self.moves == 0 && has_patience,
            Stage::Resident | Stage::Hopeless => false,
        }
    }

    /// Whether it is watched for a rehearsal, which may have begun before the driver has answered.
    pub fn is_rehearsing(&self) -> bool {
        self.stage == Stage::Watched && self.rehearsals.is_under_way()
    }

    /// Counts a call that may lead to a rehearsal. The claim is to guarded code.
    pub fn count_towards_rehearsal(&mut self, member: &Member) -> Claim {
        let is_leading = !member.is_exact
            && member.estimate.parallel_work >= BIG_WORK
            && self.hidden == Hidden::ExactCalls;
        if !is_leading {
            return Claim::None;
        }
        let times = member.times();
        self.rehearsals.add_gain(times.on_host - times.resident)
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
        if self.stage == Stage::Hopeless {
            return Claim::None;
        }
        if self.count_towards_rehearsal(member) == Claim::Earned
            && let Some(gain) = self.rehearsals.begin()
        {
            self.start_afresh(gain, meter);
        }
        if !self.admits(member) {
            self.refusals += u64::from(self.is_interrupted_by(member.estimate));
            return Claim::None;
        }
        // The clock may have told the program to leave out small calls, so they must not decide when bits change.
        let is_small = member.estimate.parallel_work < BIG_WORK;
        if is_small && self.has_inexact_members && self.stage == Stage::Watched {
            return self.claim();
        }
        let times = member.times();
        self.most_bytes = self.most_bytes.max(member.estimate.bytes);
        let interruptions = meter.interruptions + self.refusals;
        let call = LatestCall {
            interruptions,
            copy_seconds: times.copies,
        };
        let is_first_since_interruption = (self.members.insert(member.region, call))
            .is_none_or(|earlier| earlier.interruptions != interruptions);
        // What the host has needed goes back up as well, more often than not.
        let brought_home =
            2.0 * (meter.bytes - std::mem::replace(&mut self.bytes_charged, meter.bytes)) as f64;
        let copies = if is_first_since_interruption {
            times.copies
        } else {
            0.0
        } + brought_home / GpuOffer::UNSEEN.rates.bus_bytes_per_second;
        let rounds = self.members.len() as f64 / compiles_at_once(member.machine.threads) as f64;
        let compiles = MODULE_LOAD_SECONDS.max(rounds * MEAN_COMPILE_SECONDS);
        let lowest = self.balance.min(-DEEPEST_DEBT_SECONDS);
        self.balance = (self.balance + times.on_host - times.resident - copies)
            .max(lowest)
            .min(2.0 * compiles + self.interruption_seconds());

        let lap = *self.lap.get_or_insert(Lap {
            start: meter.seconds,
            host_seconds: 0.0,
        });
        match self.stage {
            Stage::Watched if self.balance >= compiles => self.move_to_gpu(lap, meter),
            Stage::Resident => self.judge(lap, meter),
            _ => self.rehearsals.add_host_time(times.on_host),
        }
        self.lap
            .iter_mut()
            .for_each(|lap| lap.host_seconds += times.on_host);
        if self.stage == Stage::Resident {
            self.settling.note_call(member.region);
        }
        self.claim()
    }

    /// Forgets all that may differ between runs. The rehearsal must still earn the rest of the driver's start.
    fn start_afresh(&mut self, gain: f64, meter: Meter) {
        *self = Self {
            stage: Stage::Watched,
            balance: (gain - COLD_START_SECONDS).min(0.0),
            bytes_charged: meter.bytes,
            hidden: self.hidden,
            rehearsals: self.rehearsals,
            ..Self::new()
        };
    }

    /// What one interruption nominally costs.
    fn interruption_seconds(&self) -> f64 {
        self.members.values().map(|call| call.copy_seconds).sum()
    }

    fn claim(&self) -> Claim {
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
        let is_repeatable = self.hidden == Hidden::Nothing || self.rehearsals.is_under_way();
        let is_admitted =
            work >= BIG_WORK && is_repeatable && (self.moves == 0 || self.has_inexact_members);
        self.has_inexact_members |= is_admitted;
        is_admitted
    }

    fn move_to_gpu(&mut self, watched: Lap, meter: Meter) {
        self.host_pace = (meter.seconds - watched.start) / watched.host_seconds;
        self.lap = Some(Lap {
            start: meter.seconds,
            host_seconds: 0.0,
        });
        // One early interruption is no reason to return. The journal's bound often causes one while the device fills.
        self.balance += self.interruption_seconds();
        self.stage = Stage::Resident;
        self.moves += 1;
    }

    fn judge(&mut self, lap: Lap, meter: Meter) {
        let elapsed = meter.seconds - lap.start;
        let on_host = self.host_pace * lap.host_seconds;
        let allowed = self.host_pace * lap.host_seconds.max(LAP_SECONDS);
        let next = Lap {
            start: meter.seconds,
            host_seconds: 0.0,
        };
        if self.balance < 0.0 {
            self.retreat(MODULE_LOAD_SECONDS);
        } else if self.settling.has_gone_on(meter) {
            self.lap = Some(next);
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
        self.rehearsals.end();
        self.stage = Stage::Watched;
        self.balance =
            -RETREAT_FACTOR * lost_seconds.max(LAP_SECONDS) * 2_f64.powi(self.moves as i32 - 1);
        self.lap = None;
        self.latest_loss = None;
    }
}
