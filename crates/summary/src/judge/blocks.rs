//! Whether each iteration keeps to blocks of its own, whose starts and ends it looks up in tables.
//!
//! The rows of `double **`, a vector of vectors and the allocatable arrays in an array of records are such blocks. They lie
//! anywhere among each other, so only the tables' entries can tell. That costs far less than evaluating each iteration.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use super::clusters::Examiner;
use super::{OwnBlocks, SavedBlock};
use crate::budget::Spent;
use crate::linear::{Linear, Meaning, VariableId};
use crate::summary::{ArrayId, Role};
use crate::trace::{Stretch, Touch, for_each_touch};

/// What working out one block and sorting it in costs, in steps of the budget.
const BLOCK_STEPS: u64 = 8;
/// This bounds the memory of the list.
const MOST_BLOCKS: u64 = 4 << 20;

/// Some accesses of each iteration, from their first byte to just past their last.
struct Reach {
    array: ArrayId,
    is_write: bool,
    start: Linear,
    end: Linear,
}

/// A reach in one iteration.
struct Block {
    bytes: Range<i128>,
    iteration: u64,
    array: ArrayId,
}

/// The entries of some of the observed tables, by their numbers.
type Entries = BTreeMap<usize, Vec<i64>>;

impl Examiner<'_> {
    /// What the iterations write within some memory, if none touches what another writes there, nor what must be apart
    /// from its own writes. The tables' entries then become part of the observations.
    pub(super) fn own_blocks(&mut self, memory: &Range<u64>) -> Result<Option<OwnBlocks>, Spent> {
        let [stretch] = &self.trace.stretches[..] else {
            return Ok(None);
        };
        let Some(reaches) = self.reaches(stretch, memory) else {
            return Ok(None);
        };
        let count = reaches.len() as u64 * stretch.iterations.end;
        if count > MOST_BLOCKS {
            return Ok(None);
        }
        self.budget.spend(count * BLOCK_STEPS)?;
        let Some(entries) = self.entries_behind(&reaches) else {
            return Ok(None);
        };
        let blocks_of = |is_write: bool| {
            let wanted = reaches.iter().filter(move |own| own.is_write == is_write);
            let iterations =
                wanted.flat_map(|reach| stretch.iterations.clone().map(move |own| (reach, own)));
            let blocks =
                iterations.map(|(reach, iteration)| self.block(reach, iteration, &entries));
            blocks.filter(|block| !block.bytes.is_empty())
        };
        let Some(written) = self.joined(blocks_of(true).collect()) else {
            return Ok(None);
        };
        let is_harmless = |read: Block| {
            let later =
                &written[written.partition_point(|own| own.bytes.end <= read.bytes.start)..];
            let mut met = later
                .iter()
                .take_while(|own| own.bytes.start < read.bytes.end);
            met.all(|write| self.may_overlap(write, &read))
        };
        if !blocks_of(false).all(is_harmless) {
            return Ok(None);
        }
        for (table, entries) in entries {
            self.observations.tables[table].entries = Some(entries);
        }
        let within_memory = |at: i128| at.clamp(memory.start.into(), memory.end.into()) as u64;
        let bytes_of =
            |block: &Block| within_memory(block.bytes.start)..within_memory(block.bytes.end);
        let to_save = |block: &Block| SavedBlock {
            iteration: block.iteration,
            bytes: bytes_of(block),
        };
        let mut saved = Vec::new();
        if self.is_speculative {
            saved.extend(written.iter().map(to_save));
            saved.sort_unstable_by_key(|block| block.iteration);
        }
        Ok(Some(OwnBlocks {
            hull: memory.clone(),
            written: written.iter().map(bytes_of).collect(),
            saved,
        }))
    }

    /// `None` if some access is not of the parallel part, or if none depends on a table.
    fn reaches(&self, stretch: &Stretch, memory: &Range<u64>) -> Option<Vec<Reach>> {
        let mut touches = Vec::new();
        for_each_touch(&stretch.effect.events, &mut |touch| {
            let is_inside = touch.hull.start < memory.end && memory.start < touch.hull.end;
            touches.extend(is_inside.then_some(touch));
        });
        let mut reaches: Vec<Reach> = Vec::new();
        for touch in touches {
            let reach = self.reach(touch, stretch)?;
            let is_alike = |known: &&mut Reach| {
                (known.array, known.is_write) == (reach.array, reach.is_write)
                    && known.start.terms == reach.start.terms
                    && known.end.terms == reach.end.terms
            };
            match reaches.iter_mut().find(is_alike) {
                Some(known) => {
                    known.start.constant = known.start.constant.min(reach.start.constant);
                    known.end.constant = known.end.constant.max(reach.end.constant);
                }
                None => reaches.push(reach),
            }
        }
        let is_looked_up = |reach: &Reach| self.tables_in(&reach.start).next().is_some();
        (stretch.digits.is_empty() && reaches.iter().any(is_looked_up)).then_some(reaches)
    }

    fn reach(&self, touch: &Touch, stretch: &Stretch) -> Option<Reach> {
        let is_parallel = self.call.summary.array(touch.array).role == Role::Parallel;
        if !is_parallel {
            return None;
        }
        // To take an iteration back, the runtime saves its blocks. Past their real ends lies the allocator's memory.
        let must_be_tight = self.is_speculative && touch.is_write;
        let upper_bound = |form: Linear| self.upper_bound(form, stretch, must_be_tight);
        let length = touch.varying_length.as_deref().cloned();
        let length = length.unwrap_or(i128::from(touch.bytes).into());
        Some(Reach {
            array: touch.array,
            is_write: touch.is_write,
            start: -upper_bound(-touch.address.clone())?,
            end: upper_bound(touch.address.clone() + &length)?,
        })
    }

    /// The most that a form comes to within an iteration, in terms of that iteration's number and entries. A tight bound
    /// rests on no value of which only the range is known.
    fn upper_bound(
        &self,
        mut form: Linear,
        stretch: &Stretch,
        must_be_tight: bool,
    ) -> Option<Linear> {
        let variables = &self.trace.variables;
        let is_known = |variable: VariableId| {
            Some(variable) == stretch.counter
                || matches!(variables.get(variable).meaning, Meaning::Entry(_))
        };
        while let Some(&term) = form.terms.iter().rfind(|term| !is_known(term.variable)) {
            let variable = variables.get(term.variable);
            let is_loose = variable.bound.is_none() && variable.meaning == Meaning::Slack;
            if must_be_tight && is_loose {
                return None;
            }
            form = form.without(term.variable);
            if term.factor > 0 {
                let bound = variable.bound.clone().unwrap_or(variable.greatest.into());
                form = form + &(bound * term.factor);
            }
        }
        Some(form)
    }

    fn tables_in(&self, form: &Linear) -> impl Iterator<Item = usize> {
        let table_of = |variable| match self.trace.variables.get(variable).meaning {
            Meaning::Entry(table) => Some(table),
            _ => None,
        };
        form.terms
            .iter()
            .filter_map(move |term| table_of(term.variable))
    }

    /// `None` if some table is not mapped, or lacks an entry for some iteration.
    fn entries_behind(&self, reaches: &[Reach]) -> Option<Entries> {
        let forms = reaches.iter().flat_map(|reach| [&reach.start, &reach.end]);
        let mut entries = Entries::new();
        for number in forms.flat_map(|form| self.tables_in(form)) {
            let table = &self.observations.tables[number].table;
            if let Entry::Vacant(place) = entries.entry(number) {
                let is_complete = table.count == self.trace.iterations();
                place.insert(self.call.memory.entries(table).filter(|_| is_complete)?);
            }
        }
        Some(entries)
    }

    fn block(&self, reach: &Reach, iteration: u64, entries: &Entries) -> Block {
        let value_of = |variable| match self.trace.variables.get(variable).meaning {
            Meaning::Entry(table) => {
                let extremes = self.observations.tables[table].extremes;
                extremes.steps_to(entries[&table][iteration as usize])
            }
            _ => iteration.into(),
        };
        let evaluate = |form: &Linear| {
            let terms = form
                .terms
                .iter()
                .map(|term| term.factor.saturating_mul(value_of(term.variable)));
            terms.fold(form.constant, i128::saturating_add)
        };
        Block {
            bytes: evaluate(&reach.start)..evaluate(&reach.end),
            iteration,
            array: reach.array,
        }
    }

    /// Sorts written blocks, and joins those that overlap. `None` if any must not.
    fn joined(&self, mut blocks: Vec<Block>) -> Option<Vec<Block>> {
        blocks.sort_unstable_by_key(|block| block.bytes.start);
        let mut joined: Vec<Block> = Vec::with_capacity(blocks.len());
        for block in blocks {
            match joined
                .last_mut()
                .filter(|last| block.bytes.start < last.bytes.end)
            {
                Some(last) if last.iteration == block.iteration && last.array == block.array => {
                    last.bytes.end = last.bytes.end.max(block.bytes.end);
                }
                Some(_) => return None,
                None => joined.push(block),
            }
        }
        Some(joined)
    }

    fn may_overlap(&self, one: &Block, other: &Block) -> bool {
        let apart_from = &self.call.summary.array(one.array).apart_from;
        one.iteration == other.iteration && !apart_from.contains(&other.array)
    }
}
