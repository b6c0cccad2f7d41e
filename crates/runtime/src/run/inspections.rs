//! Remembers what inspectors found, so that a time loop inspects unchanged index arrays once.
//!
//! On the cores an answer lasts for one run of a plan. On a GPU it lasts for as long as the transaction is open.

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::RangeSet;

use crate::memory::{Access, meet};

/// Enough for every inspector of a time step. It bounds the memory when keys never repeat.
const MOST_ANSWERS: usize = 1024;

/// The answers that still hold, and the inspections under way.
#[derive(Default)]
pub struct Inspections {
    answers: BTreeMap<Key, Answer>,
    /// Covers the inputs of all answers, so that most writes need no search.
    all_inputs: RangeSet<u64>,
    running: Vec<Running>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    region: u64,
    words: Vec<u64>,
}

struct Answer {
    found: Vec<u64>,
    inputs: Vec<Range<u64>>,
}

struct Running {
    key: Key,
    inputs: Vec<Range<u64>>,
    is_stale: bool,
}

impl Inspections {
    /// An earlier answer. A miss starts an inspection.
    pub fn recall(&mut self, region: u64, words: &[u64]) -> Option<&[u64]> {
        let words = words.to_vec();
        let key = Key { region, words };
        let known = self.answers.get(&key);
        if known.is_none() {
            self.running.push(Running {
                key,
                inputs: Vec::new(),
                is_stale: false,
            });
        }
        // An inspection that uses an earlier answer depends on all that this one does.
        for running in &mut self.running {
            (running.inputs).extend(known.iter().flat_map(|answer| answer.inputs.clone()));
        }
        known.map(|answer| &*answer.found)
    }

    /// Ends the latest inspection.
    pub fn remember(&mut self, found: &[u64]) {
        let Some(Running { key, inputs, .. }) = self.running.pop().filter(|own| !own.is_stale)
        else {
            return;
        };
        if self.answers.len() == MOST_ANSWERS {
            self.answers.clear();
            self.all_inputs.clear();
        }
        let ranges = inputs.iter().filter(|input| !input.is_empty());
        self.all_inputs.extend(ranges.cloned());
        let found = found.to_vec();
        self.answers.insert(key, Answer { found, inputs });
    }

    /// Takes note of a nest's reads and writes. What an inspector writes is its own scratch memory, and no input.
    pub fn declared(&mut self, accesses: &[Access]) {
        if self.answers.is_empty() && self.running.is_empty() {
            return;
        }
        let writes = || accesses.iter().filter(|access| access.writes());
        for access in accesses {
            if access.reads() && writes().all(|written| written.array != access.array) {
                self.read(access.hull());
            }
            if access.rows.is_some() {
                self.read(access.shape.hull());
            }
        }
        writes().for_each(|access| self.written(&access.hull()));
    }

    /// Takes note of bytes that the running inspections depend on.
    pub fn read(&mut self, range: Range<u64>) {
        for running in &mut self.running {
            running.inputs.push(range.clone());
        }
    }

    /// Drops the answers that depend on these bytes.
    pub fn written(&mut self, range: &Range<u64>) {
        let is_among = |inputs: &[Range<u64>]| inputs.iter().any(|input| meet(input, range));
        for running in &mut self.running {
            running.is_stale |= is_among(&running.inputs);
        }
        if !range.is_empty() && self.all_inputs.overlaps(range) {
            self.answers.retain(|_, answer| !is_among(&answer.inputs));
            self.all_inputs.remove(range.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_holds_until_its_input_is_written() {
        let mut inspections = Inspections::default();
        assert_eq!(inspections.recall(7, &[1, 5]), None);
        inspections.read(100..200);
        inspections.remember(&[42]);
        inspections.written(&(200..300));
        assert_eq!(inspections.recall(7, &[1, 5]), Some(&[42][..]));
        inspections.written(&(199..200));
        assert_eq!(inspections.recall(7, &[1, 5]), None);

        inspections.read(100..200);
        inspections.written(&(150..151));
        inspections.remember(&[43]);
        assert_eq!(inspections.recall(7, &[1, 5]), None);
    }
}
