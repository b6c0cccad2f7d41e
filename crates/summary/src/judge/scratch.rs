//! Whether some memory is scratch: each iteration writes a byte before it reads it, or else none writes it.
//!
//! One iteration of each stretch is played through on a map of the memory.

use std::ops::Range;

use crate::budget::{Budget, Spent};
use crate::linear::{VariableId, Variables};
use crate::trace::{Event, Touch, Trace};

/// The present iteration has certainly written the unit.
const DEFINED: u8 = 1;
/// Some iteration may write it.
const WRITTEN: u8 = 2;
/// Some iteration may read what it held before that iteration.
const EXPOSED: u8 = 4;
/// Some iteration may leave it as it was.
const SKIPPED: u8 = 8;
/// The map has one entry for this many bytes, if all accesses are aligned to it.
const LARGEST_UNIT: u64 = 64;
/// Clearing or reading the map handles this many entries in one step of the budget.
const ENTRIES_PER_STEP: u64 = 8;

/// How the iterations use some memory.
pub struct Usage {
    /// Whether an iteration may read what another has written.
    pub carries_values: bool,
    /// Whether the last iteration overwrites all that the others write.
    pub is_last_complete: bool,
    /// Whether each iteration does.
    pub is_each_complete: bool,
    /// What they read without writing it.
    pub read: Vec<Range<u64>>,
    /// What the last iteration certainly writes.
    pub written: Vec<Range<u64>>,
}

/// An event that concerns the memory, with addresses in units from its start.
enum Action {
    Touch(StridedAccess),
    Repeat {
        depth: usize,
        count: i64,
        body: Vec<Action>,
    },
    Either(Vec<Action>, Vec<Action>),
}

struct StridedAccess {
    is_write: bool,
    start: i64,
    /// For each enclosing `Repeat`, from the outermost on.
    strides: Vec<i64>,
    length: i64,
    /// Whether every unit of that length is touched.
    is_whole: bool,
}

struct Compiler<'a> {
    memory: &'a Range<u64>,
    unit: i128,
    variables: &'a Variables,
    counters: Vec<VariableId>,
}

struct Player<'a> {
    map: Vec<u8>,
    counters: Vec<i64>,
    /// The units that have become defined, in order, so that a branch can take its own back.
    defined: Vec<usize>,
    budget: &'a mut Budget,
}

fn concerns(touch: &Touch, memory: &Range<u64>) -> bool {
    touch.hull.start < memory.end && memory.start < touch.hull.end
}

/// The largest power of two that divides all addresses and lengths.
fn unit_of(trace: &Trace, memory: &Range<u64>) -> u64 {
    let mut bits = LARGEST_UNIT | memory.start | memory.end;
    for stretch in &trace.stretches {
        crate::trace::for_each_touch(&stretch.effect.events, &mut |touch| {
            if concerns(touch, memory) {
                bits |= touch.bytes | touch.address.constant as u64;
                touch
                    .address
                    .terms
                    .iter()
                    .for_each(|term| bits |= term.factor as u64);
            }
        });
    }
    1 << bits.trailing_zeros()
}

impl Compiler<'_> {
    fn place(&self, touch: &Touch) -> StridedAccess {
        let mut strides = vec![0; self.counters.len()];
        let mut rest = touch.address.clone() + -i128::from(self.memory.start);
        for term in &touch.address.terms {
            if let Some(depth) = self
                .counters
                .iter()
                .position(|&counter| counter == term.variable)
            {
                strides[depth] = (term.factor / self.unit) as i64;
                rest = rest.without(term.variable);
            }
        }
        let range = self.variables.loose_range(&rest);
        StridedAccess {
            is_write: touch.is_write,
            start: (range.least / self.unit) as i64,
            strides,
            length: ((range.width() + i128::from(touch.bytes)) / self.unit) as i64,
            is_whole: touch.is_whole && rest.terms.is_empty(),
        }
    }

    fn actions(&mut self, events: &[Event]) -> Vec<Action> {
        let mut actions = Vec::new();
        for event in events {
            match event {
                Event::Touch(touch) if concerns(touch, self.memory) => {
                    actions.push(Action::Touch(self.place(touch)))
                }
                Event::Touch(_) => {}
                Event::Either(first, second) => {
                    let [first, second] = [first, second].map(|side| self.actions(side));
                    if !first.is_empty() || !second.is_empty() {
                        actions.push(Action::Either(first, second));
                    }
                }
                Event::Repeat(counter, body) => {
                    let depth = self.counters.len();
                    self.counters.push(*counter);
                    let body = self.actions(body);
                    self.counters.pop();
                    // A second pass over the same addresses finds nothing new.
                    let count = if moves_with(&body, depth) {
                        self.variables.get(*counter).greatest + 1
                    } else {
                        1
                    };
                    if !body.is_empty() {
                        actions.push(Action::Repeat {
                            depth,
                            count: count as i64,
                            body,
                        });
                    }
                }
            }
        }
        actions
    }
}

fn moves_with(actions: &[Action], depth: usize) -> bool {
    actions.iter().any(|action| match action {
        Action::Touch(place) => place.strides[depth] != 0,
        Action::Repeat { body, .. } => moves_with(body, depth),
        Action::Either(first, second) => moves_with(first, depth) || moves_with(second, depth),
    })
}

impl Player<'_> {
    fn touch(&mut self, place: &StridedAccess) -> Result<(), Spent> {
        let shifts = place
            .strides
            .iter()
            .zip(&self.counters)
            .map(|(stride, counter)| stride.wrapping_mul(*counter));
        let start = shifts.fold(place.start, i64::wrapping_add);
        // A loop whose count is only bounded may seem to go beyond the hull.
        let [first, end] = [start, start.saturating_add(place.length)]
            .map(|at| at.clamp(0, self.map.len() as i64));
        self.budget.spend(2 + (end - first) as u64 / 2)?;
        for unit in first as usize..end as usize {
            let entry = &mut self.map[unit];
            if *entry & DEFINED != 0 {
                continue;
            }
            *entry |= if place.is_write { WRITTEN } else { EXPOSED };
            if place.is_write && place.is_whole {
                *entry |= DEFINED;
                self.defined.push(unit);
            }
        }
        Ok(())
    }

    /// Returns the units that the actions define, and leaves them undefined.
    fn play_and_take_back(&mut self, actions: &[Action]) -> Result<Vec<usize>, Spent> {
        let before = self.defined.len();
        self.play(actions)?;
        let units = self.defined.split_off(before);
        for &unit in units.iter() {
            self.map[unit] &= !DEFINED;
        }
        Ok(units)
    }

    fn play(&mut self, actions: &[Action]) -> Result<(), Spent> {
        for action in actions {
            match action {
                Action::Touch(place) => self.touch(place)?,
                Action::Repeat { depth, count, body } => {
                    for position in 0..*count {
                        self.counters.truncate(*depth);
                        self.counters.push(position);
                        self.play(body)?;
                    }
                }
                Action::Either(first, second) => {
                    let mut by_first = self.play_and_take_back(first)?;
                    let mut by_both = self.play_and_take_back(second)?;
                    if !by_both.is_empty() {
                        by_first.sort_unstable();
                        by_both.retain(|unit| by_first.binary_search(unit).is_ok());
                    }
                    for &unit in by_both.iter() {
                        self.map[unit] |= DEFINED;
                    }
                    self.defined.extend(by_both);
                }
            }
        }
        Ok(())
    }
}

/// Finds out how a trace uses some memory. No access lies partly inside it.
pub fn usage(trace: &Trace, memory: &Range<u64>, budget: &mut Budget) -> Result<Usage, Spent> {
    let unit = unit_of(trace, memory);
    let entries = (memory.end - memory.start) / unit;
    budget.spend(entries)?;
    let mut compiler = Compiler {
        memory,
        unit: unit.into(),
        variables: &trace.variables,
        counters: Vec::new(),
    };
    let mut player = Player {
        map: vec![0; entries as usize],
        counters: Vec::new(),
        defined: Vec::new(),
        budget,
    };
    for stretch in &trace.stretches {
        player
            .budget
            .spend(entries / ENTRIES_PER_STEP + stretch.effect.events.len() as u64)?;
        player.map.iter_mut().for_each(|entry| *entry &= !DEFINED);
        player.defined.clear();
        player.play(&compiler.actions(&stretch.effect.events))?;
        player
            .map
            .iter_mut()
            .for_each(|entry| *entry |= if *entry & DEFINED == 0 { SKIPPED } else { 0 });
    }
    let map = player.map;
    let any_with = |flags: u8| map.iter().any(|entry| entry & flags == flags);
    let ranges_with = |flag: u8| {
        let mut ranges = Vec::new();
        let mut start = memory.start;
        for run in map.chunk_by(|a, b| a & flag == b & flag) {
            let end = start + run.len() as u64 * unit;
            ranges.extend((run[0] & flag != 0).then_some(start..end));
            start = end;
        }
        ranges
    };
    Ok(Usage {
        carries_values: any_with(WRITTEN | EXPOSED),
        is_last_complete: map
            .iter()
            .all(|entry| entry & (WRITTEN | DEFINED) != WRITTEN),
        is_each_complete: !any_with(WRITTEN | SKIPPED),
        read: ranges_with(EXPOSED),
        written: ranges_with(DEFINED),
    })
}
