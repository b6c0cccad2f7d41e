//! What a judgement has read from the program's memory, and so when it still holds.

use std::collections::BTreeMap;

use crate::summary::NodeId;

/// `malloc` aligns no further, so any more zeros are chance.
const GREATEST_UNIT: i64 = 16;
/// So many entries of a table take about as much memory as the record of one cell.
const ENTRIES_PER_RECORD: usize = 8;

/// The program's memory. A read gives `None` where nothing is mapped.
pub trait Memory {
    /// The integer of 1, 2, 4 or 8 bytes at an address, read with a sign.
    fn read(&self, address: u64, bytes: u64, is_always_readable: bool) -> Option<i64>;
    /// The least and the greatest entry of a table.
    fn extremes(&self, table: &Table) -> Option<Extremes>;
    /// Whether all entries of a table lie between these extremes, and no two are equal.
    fn is_distinct(&self, table: &Table, extremes: Extremes) -> bool;
    /// All entries of a table.
    fn entries(&self, table: &Table) -> Option<Vec<i64>>;
}

/// Integers at regular distances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The address of the first.
    pub start: u64,
    /// The size of each: 1, 2, 4 or 8.
    pub bytes: u64,
    /// The bytes from one to the next.
    pub stride: i64,
    /// Their number.
    pub count: u64,
}

/// The least and the greatest entry of a [`Table`], read with a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extremes {
    /// The least.
    pub least: i64,
    /// The greatest.
    pub greatest: i64,
    /// The bits that are set in any entry. It may be -1 where no entry is an address.
    pub set_bits: i64,
}

impl Extremes {
    /// A power of two that divides all entries. With it, the length of a vector follows from its two pointers.
    pub fn unit(self) -> i64 {
        1 << (self.set_bits | GREATEST_UNIT).trailing_zeros()
    }

    /// How many units an entry lies above the least.
    pub(crate) fn steps_to(self, entry: i64) -> i128 {
        (i128::from(entry) - i128::from(self.least)) >> self.unit().trailing_zeros()
    }
}

/// The reads that a judgement rests on.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub(crate) cells: BTreeMap<Cell, Contents>,
    pub(crate) tables: Vec<ObservedTable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub address: u64,
    pub bytes: u64,
    pub load: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    pub value: i64,
    pub is_always_readable: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct ObservedTable {
    pub table: Table,
    pub load: NodeId,
    pub extremes: Extremes,
    pub must_be_distinct: bool,
    /// They are only kept if the judgement rests on each.
    pub entries: Option<Vec<i64>>,
}

impl Observations {
    /// Whether memory still is as the judgement found it.
    pub fn still_hold(&self, memory: &dyn Memory) -> bool {
        let is_unchanged = |(cell, contents): (&Cell, &Contents)| {
            memory.read(cell.address, cell.bytes, contents.is_always_readable)
                == Some(contents.value)
        };
        self.cells.iter().all(is_unchanged)
            && self
                .tables
                .iter()
                .all(|observed| observed.still_holds(memory))
    }

    /// The number of records, as a measure of the memory that they take.
    pub fn count(&self) -> usize {
        let kept_entries = self
            .tables
            .iter()
            .flat_map(|own| &own.entries)
            .map(Vec::len);
        self.cells.len() + self.tables.len() + kept_entries.sum::<usize>() / ENTRIES_PER_RECORD
    }
}

impl ObservedTable {
    fn still_holds(&self, memory: &dyn Memory) -> bool {
        if self.entries.is_some() {
            return memory.entries(&self.table) == self.entries;
        }
        let is_within = |now: Extremes| {
            self.extremes.least <= now.least
                && now.greatest <= self.extremes.greatest
                && now.unit() >= self.extremes.unit()
        };
        let keeps_extremes = || memory.extremes(&self.table).is_some_and(is_within);
        if self.must_be_distinct {
            memory.is_distinct(&self.table, self.extremes)
                && (self.extremes.unit() == 1 || keeps_extremes())
        } else {
            keeps_extremes()
        }
    }
}
