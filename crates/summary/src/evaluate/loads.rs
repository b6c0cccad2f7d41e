//! Values from the program's memory: bounds, pointers and tables of indices.

use super::{Evaluator, Step};
use crate::linear::{Interval, Linear, Meaning, Term, Variable};
use crate::observations::{Cell, Contents, Extremes, ObservedTable, Table};
use crate::summary::{LoopId, NodeId};

/// A scan looks at this many entries in one step of the budget.
const ENTRIES_PER_STEP: u64 = 4;
/// A table whose entries lie in several dimensions is scanned with its gaps, if they make it at most this much longer.
const MOST_SPARSITY: i128 = 2;

impl Evaluator<'_> {
    pub(super) fn load(
        &mut self,
        load: NodeId,
        address: NodeId,
        is_always_readable: bool,
    ) -> Step<Linear> {
        let bits = self.call.summary.node(load).bits;
        if self.distrusted.contains(&load) {
            return Ok(self.anything(bits));
        }
        let address = self.value(address)?;
        let bytes = u64::from(bits.div_ceil(8));
        let known = match address.as_constant() {
            Some(address) => self.cell(
                Cell {
                    address: address as u64,
                    bytes,
                    load,
                },
                is_always_readable,
            ),
            None => {
                self.ask_for_constant(&address)?;
                self.entry(load, &address, bytes)?
            }
        };
        Ok(known.unwrap_or_else(|| self.anything(bits)))
    }

    fn cell(&mut self, cell: Cell, is_always_readable: bool) -> Option<Linear> {
        let value = self
            .call
            .memory
            .read(cell.address, cell.bytes, is_always_readable)?;
        self.observations.cells.insert(
            cell,
            Contents {
                value,
                is_always_readable,
            },
        );
        Some(i128::from(value).into())
    }

    /// Gives the distance between two looked-up pointers, such as the ends of a vector, the range that it really has.
    /// Any other form stays as it is.
    pub(super) fn narrowed(&mut self, difference: Linear) -> Step<Linear> {
        self.narrowed_if(difference, |extremes| extremes.unit() > 1)
    }

    /// The length of an access. If that is the distance between any two entries, it gets the range that it really has.
    pub(super) fn length(&mut self, id: NodeId) -> Step<Linear> {
        let form = self.value(id)?;
        let form = self.narrowed_if(form, |_| true)?;
        self.as_unsigned(form, self.call.summary.node(id).bits)
    }

    fn narrowed_if(&mut self, difference: Linear, suits: fn(Extremes) -> bool) -> Step<Linear> {
        let table_of = |term: Term| match self.variables.get(term.variable).meaning {
            Meaning::Entry(number) => {
                Some(number).filter(|&own| suits(self.observations.tables[own].extremes))
            }
            _ => None,
        };
        let [first, second] = difference.terms[..] else {
            return Ok(difference);
        };
        let (Some(one), Some(other)) = (table_of(first), table_of(second)) else {
            return Ok(difference);
        };
        let [Some(firsts), Some(seconds)] = [
            self.keep_entries(one, first)?,
            self.keep_entries(other, second)?,
        ] else {
            return Ok(difference);
        };
        // Lengths in bytes must stay multiples of their elements' size.
        let unit = 1 << (first.factor | second.factor | difference.constant).trailing_zeros();
        let values = (firsts.iter().zip(&seconds))
            .map(|(one, other)| (one + other + difference.constant) / unit);
        let Some(range) = values.map(Interval::only).reduce(Interval::union) else {
            return Ok(difference);
        };
        let mut bound = difference;
        bound.constant /= unit;
        bound.terms.iter_mut().for_each(|term| term.factor /= unit);
        Ok(self.variables.any_below(range, Some(bound)) * unit)
    }

    /// Has the judgement rest on each entry of a table, and returns what a term of its variable comes to for each.
    fn keep_entries(&mut self, table: usize, term: Term) -> Step<Option<Vec<i128>>> {
        let observed = &mut self.observations.tables[table];
        self.budget.spend(observed.table.count / ENTRIES_PER_STEP)?;
        if observed.entries.is_none() {
            observed.entries = self.call.memory.entries(&observed.table);
        }
        let value_of = |&entry: &i64| {
            term.factor
                .saturating_mul(observed.extremes.steps_to(entry))
        };
        Ok((observed.entries.as_ref()).map(|entries| entries.iter().map(value_of).collect()))
    }

    /// A table that holds all values of an address.
    fn table_at(&self, address: &Linear, bytes: u64) -> Option<Table> {
        let range = self.variables.range(address);
        let stride = address.terms.iter().map(|term| term.factor.abs()).min()?;
        let mut entries: i128 = 1;
        for term in &address.terms {
            let variable = self.variables.get(term.variable);
            if term.factor % stride != 0
                || !matches!(
                    variable.meaning,
                    Meaning::Counter(_) | Meaning::Digit { .. }
                )
            {
                return None;
            }
            entries = entries.saturating_mul(variable.greatest + 1);
        }
        let count = range.width() / stride + 1;
        if count / MOST_SPARSITY > entries {
            return None;
        }
        let start = range.least.try_into().ok()?;
        Some(Table {
            start,
            bytes,
            stride: stride.try_into().ok()?,
            count: count.try_into().ok()?,
        })
    }

    fn entry(&mut self, load: NodeId, address: &Linear, bytes: u64) -> Step<Option<Linear>> {
        let Some(table) = self.table_at(address, bytes) else {
            return Ok(None);
        };
        let tables = &self.observations.tables;
        self.budget.spend(tables.len() as u64)?;
        let number = match tables.iter().position(|known| known.table == table) {
            Some(number) => number,
            None => {
                self.budget.spend(table.count / ENTRIES_PER_STEP)?;
                let Some(extremes) = self.call.memory.extremes(&table) else {
                    return Ok(None);
                };
                self.observations.tables.push(ObservedTable {
                    table,
                    load,
                    extremes,
                    must_be_distinct: false,
                    entries: None,
                });
                self.observations.tables.len() - 1
            }
        };
        let extremes = self.observations.tables[number].extremes;
        let range = Interval {
            least: extremes.least.into(),
            greatest: extremes.greatest.into(),
        };
        let follows_outer_loop = matches!(&address.terms[..], [only]
            if only.factor > 0 && self.variables.get(only.variable).meaning == Meaning::Counter(LoopId::OUTER));
        if range.width() == 0 || !follows_outer_loop {
            return Ok(Some(self.variables.any(range)));
        }
        let variable = Variable {
            greatest: extremes.steps_to(extremes.greatest),
            bound: None,
            meaning: Meaning::Entry(number),
        };
        let known = self.entry_variables.entry(number);
        let variable = *known.or_insert_with(|| self.variables.add(variable));
        Ok(Some(
            Linear::of(variable) * extremes.unit().into() + range.least,
        ))
    }
}
