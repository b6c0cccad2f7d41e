//! What a loop does in one call, with numbers in place of its inputs.

use std::ops::Range;

use crate::linear::{Linear, VariableId, Variables};
use crate::summary::ArrayId;

/// The result of evaluating a summary.
#[derive(Debug)]
pub struct Trace {
    /// Consecutive stretches of the outer loop, from its first iteration on.
    pub stretches: Vec<Stretch>,
    /// Whether the loop ends in the ordinary way after the last of them.
    pub finishes: bool,
    /// What each of the outer loop's carried values gains in an iteration.
    pub steps: Vec<i64>,
    pub variables: Variables,
    /// Whether more effort could make it more exact.
    pub is_rough: bool,
    /// Whether the outer loop divides its counter, so that digits could.
    pub may_have_digits: bool,
}

/// Iterations of the outer loop that all do the same, but for a shift of their addresses.
#[derive(Debug)]
pub struct Stretch {
    pub iterations: Range<u64>,
    /// The position among them, unless there is only one or it has digits.
    pub counter: Option<VariableId>,
    /// Its digits, from the lowest on.
    pub digits: Vec<VariableId>,
    pub effect: Effect,
}

/// What some statements do.
#[derive(Debug, Default)]
pub struct Effect {
    pub events: Vec<Event>,
    /// Their simple operations, roughly.
    pub work: u64,
    /// The most that they record. `u64::MAX` stands for no bound.
    pub tape_bytes: u64,
    /// The first thing that only the original loop may do, and that they may meet.
    pub stop: Option<Stop>,
}

/// Something that only the original loop may do.
#[derive(Debug)]
pub struct Stop {
    pub what: String,
    pub is_certain: bool,
}

/// The accesses of an [`Effect`], in their order.
#[derive(Debug)]
pub enum Event {
    Touch(Touch),
    /// The body happens for each value of the variable in turn.
    Repeat(VariableId, Vec<Event>),
    /// One of the two happens.
    Either(Vec<Event>, Vec<Event>),
}

/// A read or a write.
#[derive(Debug)]
pub struct Touch {
    pub array: ArrayId,
    pub is_write: bool,
    pub address: Linear,
    /// Its greatest length.
    pub bytes: u64,
    /// Whether it always touches that many.
    pub is_whole: bool,
    /// The length that it has each time, if that varies.
    pub varying_length: Option<Box<Linear>>,
    /// All that it may touch in the whole stretch.
    pub hull: Range<u64>,
}

impl Trace {
    /// The iterations of the outer loop.
    pub fn iterations(&self) -> u64 {
        self.stretches
            .last()
            .map_or(0, |stretch| stretch.iterations.end)
    }

    /// The simple operations of all its iterations, roughly.
    pub fn work(&self) -> u64 {
        let of = |stretch: &Stretch| {
            stretch
                .effect
                .work
                .saturating_mul(stretch.iterations.end - stretch.iterations.start)
        };
        self.stretches.iter().map(of).fold(0, u64::saturating_add)
    }
}

impl Effect {
    pub fn append(&mut self, later: Self) {
        self.events.extend(later.events);
        self.work = self.work.saturating_add(later.work);
        self.tape_bytes = self.tape_bytes.saturating_add(later.tape_bytes);
        if self.stop.is_none() || later.stop.as_ref().is_some_and(|stop| stop.is_certain) {
            self.stop = later.stop;
        }
    }

    /// One of two effects.
    pub fn either(first: Self, second: Self) -> Self {
        let is_silent = first.events.is_empty() && second.events.is_empty();
        Self {
            events: if is_silent {
                Vec::new()
            } else {
                vec![Event::Either(first.events, second.events)]
            },
            work: first.work.max(second.work),
            tape_bytes: first.tape_bytes.max(second.tape_bytes),
            stop: first.stop.or(second.stop).map(|stop| Stop {
                is_certain: false,
                ..stop
            }),
        }
    }
}

/// Calls `visit` for each access.
pub fn for_each_touch<'a>(events: &'a [Event], visit: &mut impl FnMut(&'a Touch)) {
    for event in events {
        match event {
            Event::Touch(touch) => visit(touch),
            Event::Repeat(_, body) => for_each_touch(body, visit),
            Event::Either(first, second) => {
                for_each_touch(first, visit);
                for_each_touch(second, visit);
            }
        }
    }
}
