//! Guards for the loops between regions. A loop asks for its memory once, before it starts, wherever it can.

use std::collections::{HashMap, HashSet};

use gridlift_abi::Touch;
use gridlift_llvm::{Block, Item, Loops, Sweep};

use super::effects::{Access, Effect};

/// A larger nest is not worth its guards' compile time. It closes the transaction instead.
const MOST_INSTRUCTIONS: usize = 1500;
const MOST_EFFECTS: usize = 250;
/// Loads whose boxes are alike and lie this close ask for their memory together.
const IGNORED_GAP: i64 = 256;

/// An instruction, and what it needs.
#[derive(Clone)]
pub struct Step {
    pub instruction: Item,
    pub effect: Effect,
}

/// A box that the host asks for before a loop.
pub struct Hoisted {
    /// One of the instructions that touch it.
    pub instruction: Item,
    pub touch: Touch,
    pub sweep: Sweep,
}

/// How a nest is guarded.
#[derive(Default)]
pub struct Plan {
    /// The reads come first.
    pub hoisted: Vec<Hoisted>,
    /// What needs a guard each time that it runs. If there is any, the nest also gets a copy without guards.
    pub remaining: Vec<Step>,
}

/// An outermost loop in which no region runs on a GPU. A transaction may close in it, but cannot open.
pub struct Nest {
    pub header: Block,
    /// The last instruction before it.
    pub start: Item,
    pub steps: Vec<Step>,
    pub instructions: usize,
}

impl Nest {
    /// `None` if the nest is too large.
    pub fn plan(&self, loops: &Loops) -> Option<Plan> {
        if self.instructions > MOST_INSTRUCTIONS || self.steps.len() > MOST_EFFECTS {
            return None;
        }
        // After a call that never returns, the later stores are not made.
        let may_stop = self.steps.iter().any(|step| accesses_of(step).is_none());
        let mut plan = Plan::default();
        for step in &self.steps {
            let hoist = |access: &Access| {
                let Access {
                    address,
                    bytes,
                    is_store,
                } = *access;
                let sweep = (!is_store || !may_stop).then(|| {
                    loops.hoist(self.header, step.instruction, address, bytes, is_store)
                })??;
                let touch = if is_store {
                    Touch::Overwrite
                } else {
                    Touch::Read
                };
                Some(Hoisted {
                    instruction: step.instruction,
                    touch,
                    sweep,
                })
            };
            match accesses_of(step)
                .and_then(|accesses| accesses.iter().map(hoist).collect::<Option<Vec<_>>>())
            {
                Some(hoisted) => plan.hoisted.extend(hoisted),
                None => plan.remaining.push(step.clone()),
            }
        }
        plan.keep_what_later_guards_need(loops);
        plan.hoisted = merged(plan.hoisted);
        Some(plan)
    }
}

fn accesses_of(step: &Step) -> Option<&[Access]> {
    match &step.effect {
        Effect::Accesses(accesses) | Effect::Bulk(accesses) => Some(accesses),
        _ => None,
    }
}

impl Plan {
    /// A guard inside a loop may ask for the old value of something that the loop overwrites later.
    fn keep_what_later_guards_need(&mut self, loops: &Loops) {
        let hoisted = self.hoisted.iter().map(|hoisted| hoisted.sweep.before);
        let guards = self
            .remaining
            .iter()
            .map(|step| step.instruction)
            .chain(hoisted);
        let with_guards: HashSet<Block> = guards
            .filter_map(Item::block)
            .flat_map(|block| loops.around(block))
            .collect();
        for hoisted in &mut self.hoisted {
            if hoisted.touch == Touch::Overwrite && with_guards.contains(&hoisted.sweep.header) {
                hoisted.touch = Touch::Update;
            }
        }
    }
}

/// Joins the boxes that differ only by a short, constant distance, and puts the reads first.
fn merged(mut all: Vec<Hoisted>) -> Vec<Hoisted> {
    all.sort_by_key(|hoisted| (hoisted.touch != Touch::Read, hoisted.sweep.offset));
    let mut kept: Vec<Hoisted> = Vec::new();
    let mut by_base: HashMap<Item, Vec<usize>> = HashMap::new();
    for next in all {
        let earlier = by_base.entry(next.sweep.base).or_default();
        if !earlier.iter().any(|&position| kept[position].absorb(&next)) {
            earlier.push(kept.len());
            kept.push(next);
        }
    }
    kept
}

impl Hoisted {
    /// Grows to hold a box from the same base that starts no earlier, if that adds little. A write must stay exact.
    fn absorb(&mut self, other: &Self) -> bool {
        let own = &mut self.sweep;
        let next = &other.sweep;
        if self.touch != other.touch
            || own.before != next.before
            || own.dimensions != next.dimensions
        {
            return false;
        }
        let Some((own_bytes, next_bytes)) = own.bytes.integer().zip(next.bytes.integer()) else {
            return own.bytes == next.bytes && own.offset == next.offset;
        };
        let distance = next.offset.saturating_sub(own.offset);
        let gap = if self.touch == Touch::Read {
            IGNORED_GAP
        } else {
            0
        };
        let is_near = distance <= own_bytes.saturating_add(gap);
        if is_near {
            own.bytes = own
                .bytes
                .ty()
                .constant(own_bytes.max(distance.saturating_add(next_bytes)));
        }
        is_near
    }
}
