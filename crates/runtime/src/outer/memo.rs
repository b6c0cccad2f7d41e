//! The judgements of one outer loop, and how much effort it has earned for more.
//!
//! Judging may take a small share of the work that the loop has done and is about to do. All of it is counted and
//! none timed, so the same run makes the same choices.

use std::hash::Hasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fnv::FnvHasher;
use gridlift_summary::{Budget, Judgement, Objection, Operation, Summary, judge, sampled_work};

use super::inspection::{Inspection, Reader};
use crate::guest::signals;
use crate::memory::Reservation;
use crate::outcome::{Reason, Result};

/// The loop's simple operations that earn one step of a judgement. A step takes as long as 10 to 60 of them.
const WORK_PER_STEP: u64 = 200;
/// With `GRIDLIFT_DEVICE=cpu`, a loop starts with this many steps however small its calls are.
const FORCED_STEPS: u64 = 20_000_000;
/// What setting a judgement up costs.
const LEAST_STEPS: u64 = 5000;
/// No judgement takes more than this many steps, which also bounds its memory to a few megabytes.
const MOST_STEPS: u64 = 40_000_000;
/// An estimate counts every branch and may guess several bounds, so it can be over ten thousand times too high.
const MOST_DOUBTS: u32 = 16;
/// After this many, even a look at the kept judgements is mostly wasted.
const HOPELESS_DOUBTS: u32 = 8;
/// The judgements that are kept, and the reads that they may rest on together.
const MOST_ENTRIES: usize = 512;
const MOST_OBSERVATIONS: usize = 100_000;
/// A refusal stands for up to this many calls with the same inputs before memory is looked at again. At first it is fewer,
/// since the first call may have set something up.
const REFUSAL_CALLS: u32 = 32;
/// A judgement recurses, and the caller's stack may be small.
const STACK_BYTES: u64 = 8 << 20;

struct Entry {
    hash: u64,
    inputs: Vec<i64>,
    judgement: Arc<Judgement>,
    unchecked_calls: u32,
    /// How many go unchecked after the next look.
    next_unchecked_calls: u32,
}

/// An input that the summary reads.
struct Input {
    offset: usize,
    bits: u32,
}

pub struct Memo {
    pub summary: Arc<Summary>,
    inputs: Vec<Input>,
    /// The latest is the last.
    entries: Vec<Entry>,
    /// The steps that have been earned and not spent.
    credit: u64,
    /// The steps that are worth trying with, since fewer did not suffice.
    least_steps: u64,
    /// Whether the clock may not choose the loop's place, and so never finds that judgements take longer than the loop.
    is_untimed: bool,
    /// For such a loop, the new judgements that have refused it since the last that passed. Each halves what calls earn.
    doubts: u32,
}

impl Memo {
    pub fn new(summary: Summary, is_forced: bool, is_exact: bool) -> Self {
        let input_of = |node: &gridlift_summary::Node| match node.operation {
            Operation::Input(offset) => Some(Input {
                offset,
                bits: node.bits,
            }),
            _ => None,
        };
        let inputs = summary.nodes.iter().filter_map(input_of).collect();
        let credit = if is_forced { FORCED_STEPS } else { 0 };
        Self {
            summary: Arc::new(summary),
            inputs,
            entries: Vec::new(),
            credit,
            least_steps: LEAST_STEPS,
            is_untimed: !is_forced && !is_exact,
            doubts: 0,
        }
    }

    pub fn earn(&mut self, work: u64) {
        self.credit = self
            .credit
            .saturating_add((work / WORK_PER_STEP) >> self.doubts)
            .min(MOST_STEPS);
    }

    /// Whether no clock may place the loop, and its latest judgements have all refused it.
    pub fn is_hopeless(&self) -> bool {
        self.doubts >= HOPELESS_DOUBTS
    }

    /// What a sample says of a call's work. `None` if it says nothing, or if a judgement has been made and so comes cheaply.
    pub fn sampled_work(&self, input: &dyn Fn(usize) -> i64) -> Option<u64> {
        if !self.entries.is_empty() {
            return None;
        }
        let reader = Reader::default();
        let read =
            |address, bytes, is_always_readable| reader.read(address, bytes, is_always_readable);
        sampled_work(&self.summary, input, &read)
    }

    /// The judgement for a call. `input` reads the word at an offset in its frame. `judging_time` is set if a new
    /// one has to be made.
    pub fn judgement(
        &mut self,
        input: &dyn Fn(usize) -> i64,
        memory: &Inspection,
        is_forced: bool,
        judging_time: &mut Duration,
    ) -> Result<Arc<Judgement>> {
        let values = || {
            self.inputs
                .iter()
                .map(|own| input(own.offset) << (64 - own.bits))
        };
        let mut hasher = FnvHasher::default();
        values().for_each(|value| hasher.write_i64(value));
        let hash = hasher.finish();
        for entry in self
            .entries
            .iter_mut()
            .rev()
            .filter(|entry| entry.hash == hash && values().eq(entry.inputs.iter().copied()))
        {
            if entry.judgement.verdict.is_err() && entry.unchecked_calls > 0 && !is_forced {
                entry.unchecked_calls -= 1;
                return Ok(Arc::clone(&entry.judgement));
            }
            if entry.judgement.observations.still_hold(memory) {
                entry.unchecked_calls = entry.next_unchecked_calls;
                entry.next_unchecked_calls = (2 * entry.next_unchecked_calls).min(REFUSAL_CALLS);
                if entry.judgement.verdict.is_ok() {
                    self.doubts = 0;
                }
                return Ok(Arc::clone(&entry.judgement));
            }
        }
        let inputs = values().collect();
        let start = Instant::now();
        let judgement = self.judge(input, memory);
        *judging_time = start.elapsed();
        let judgement = Arc::new(judgement?);
        self.keep(Entry {
            hash,
            inputs,
            judgement: Arc::clone(&judgement),
            unchecked_calls: 0,
            next_unchecked_calls: 2,
        });
        Ok(judgement)
    }

    fn judge(&mut self, input: &dyn Fn(usize) -> i64, memory: &Inspection) -> Result<Judgement> {
        let too_costly = || {
            Reason::Small
                .because("checking that the iterations are independent would cost too much")
        };
        let steps = self.credit;
        if steps <= self.least_steps {
            return Err(too_costly());
        }
        let mut budget = Budget::new(steps);
        // A judgement allocates a great deal, and one hold is cheaper than one for each block.
        let _hold = signals::hold_handlers();
        let mut stack = Reservation::default();
        let start = stack.at_least(STACK_BYTES)?.start;
        // SAFETY: the stack is mapped, aligned and unused, and the runtime never unwinds.
        let judgement = unsafe {
            psm::on_stack(start as *mut u8, STACK_BYTES as usize, || {
                judge(&self.summary, input, memory, &mut budget)
            })
        };
        self.credit = budget.steps().saturating_sub(LEAST_STEPS);
        match judgement.verdict {
            Ok(_) => self.doubts = 0,
            // The next attempt waits for twice the steps anyway.
            Err(Objection::OverBudget) if steps < MOST_STEPS => {}
            Err(_) => self.doubt(),
        }
        if matches!(judgement.verdict, Err(Objection::OverBudget)) {
            self.credit = 0;
            self.least_steps = (2 * steps).min(MOST_STEPS);
            return Err(too_costly());
        }
        self.least_steps = (steps - budget.steps()).max(LEAST_STEPS);
        Ok(judgement)
    }

    fn doubt(&mut self) {
        if self.is_untimed {
            self.doubts = (self.doubts + 1).min(MOST_DOUBTS);
            self.credit /= 2;
        }
    }

    fn keep(&mut self, entry: Entry) {
        /// Each that has the same inputs costs a look at memory in every call.
        const MOST_ALIKE: usize = 4;
        let alike: Vec<usize> = (0..self.entries.len())
            .filter(|&at| self.entries[at].hash == entry.hash)
            .collect();
        if alike.len() >= MOST_ALIKE {
            self.entries.remove(alike[0]);
        }
        let mut observations: usize = self
            .entries
            .iter()
            .map(|known| known.judgement.observations.count())
            .sum();
        while self.entries.len() >= MOST_ENTRIES || observations > MOST_OBSERVATIONS {
            observations -= self.entries.remove(0).judgement.observations.count();
        }
        self.entries.push(entry);
    }
}
