//! Accesses as strided boxes of bytes.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::linear::{Meaning, VariableId};
use crate::observations::{Observations, Table};
use crate::summary::ArrayId;
use crate::trace::{Stretch, Touch, Trace, for_each_touch};

/// What some accesses may touch in a stretch of outer iterations.
///
/// Iteration `iterations.start + i` touches `run` bytes at `start + i * stride`, plus a multiple of each dimension's
/// stride, plus what its key says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// What they go through.
    pub array: ArrayId,
    /// Whether they write.
    pub is_write: bool,
    /// The stretch.
    pub iterations: Range<u64>,
    /// An address.
    pub start: i128,
    /// In bytes.
    pub stride: i128,
    /// If there are any, from the lowest on, they take the place of `stride`, which is then 0.
    pub digits: Vec<Digit>,
    /// From the shortest stride to the longest.
    pub dimensions: SmallVec<[Dimension; 3]>,
    /// The part of the address that each iteration looks up in a table.
    pub key: Option<Key>,
    /// In bytes.
    pub run: i128,
    /// No byte lies outside this.
    pub hull: Range<u64>,
}

/// `count` places, `stride` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dimension {
    /// Positive.
    pub stride: i128,
    /// At least 2.
    pub count: i128,
}

/// A digit of an iteration's position in its stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digit {
    /// The bytes that each of its units adds.
    pub stride: i128,
    /// How many values it has.
    pub radix: i128,
}

/// Iteration `iterations.start + i` adds `stride` times the distance of a table's entry `i` from the least entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// The table's number among the observations.
    pub table: usize,
    /// In bytes.
    pub stride: i128,
    /// The greatest of those distances.
    pub greatest: i128,
}

impl Span {
    pub(super) fn of(touch: &Touch, stretch: &Stretch, trace: &Trace) -> Self {
        let digit = |&variable: &VariableId| Digit {
            stride: touch.address.factor_of(variable),
            radix: trace.variables.get(variable).greatest + 1,
        };
        let mut span = Self {
            array: touch.array,
            is_write: touch.is_write,
            iterations: stretch.iterations.clone(),
            start: touch.address.constant,
            stride: 0,
            digits: stretch.digits.iter().map(digit).collect(),
            dimensions: SmallVec::new(),
            key: None,
            run: touch.bytes.into(),
            hull: touch.hull.clone(),
        };
        for term in &touch.address.terms {
            let variable = trace.variables.get(term.variable);
            match variable.meaning {
                _ if Some(term.variable) == stretch.counter => span.stride = term.factor,
                _ if stretch.digits.contains(&term.variable) => {}
                Meaning::Entry(table) if span.key.is_none() => {
                    span.key = Some(Key {
                        table,
                        stride: term.factor,
                        greatest: variable.greatest,
                    });
                }
                _ => {
                    span.start += (term.factor * variable.greatest).min(0);
                    span.dimensions.push(Dimension {
                        stride: term.factor.abs(),
                        count: variable.greatest + 1,
                    });
                }
            }
        }
        span.dimensions.sort();
        span
    }

    /// The bytes of a table, as a read in no particular iteration.
    pub(super) fn of_table(table: &Table) -> Self {
        let dimension = Dimension {
            stride: table.stride.into(),
            count: table.count.into(),
        };
        Self {
            array: ArrayId(usize::MAX),
            is_write: false,
            iterations: 0..1,
            start: table.start.into(),
            stride: 0,
            digits: Vec::new(),
            dimensions: SmallVec::from_iter((table.count > 1).then_some(dimension)),
            key: None,
            run: table.bytes.into(),
            hull: table.start..table.start + (table.count - 1) * table.stride as u64 + table.bytes,
        }
    }

    /// The bytes from the first to the last that one iteration may touch, for one value of its key.
    pub fn extent(&self) -> i128 {
        self.dimensions.iter().fold(self.run, |extent, next| {
            extent + next.stride * (next.count - 1)
        })
    }

    /// What an iteration of the stretch adds to `start`. `entry` reads an entry of a table.
    pub fn offset(
        &self,
        iteration: u64,
        observations: &Observations,
        entry: impl Fn(&Table, u64) -> i64,
    ) -> i128 {
        let position = iteration - self.iterations.start;
        let keyed = self.key.map_or(0, |key| {
            let observed = &observations.tables[key.table];
            key.stride * observed.extremes.steps_to(entry(&observed.table, position))
        });
        let mut offset = self.stride * i128::from(position) + keyed;
        let mut higher = i128::from(position);
        for digit in &self.digits {
            offset += digit.stride * (higher % digit.radix);
            higher /= digit.radix;
        }
        offset
    }

    /// Its digits. A plain position is one digit.
    pub(super) fn position(&self) -> SmallVec<[Digit; 3]> {
        if !self.digits.is_empty() {
            return SmallVec::from_slice(&self.digits);
        }
        smallvec![Digit {
            stride: self.stride,
            radix: (self.iterations.end - self.iterations.start).into(),
        }]
    }

    /// Two spans of one shape differ only in their starts and runs.
    fn compare_shapes(&self, other: &Self) -> Ordering {
        let traits = |span: &Self| {
            (
                span.iterations.start,
                span.array,
                span.is_write,
                span.stride,
                span.key,
            )
        };
        traits(self)
            .cmp(&traits(other))
            .then_with(|| self.digits.cmp(&other.digits))
            .then_with(|| self.dimensions.cmp(&other.dimensions))
    }

    /// Makes one run of those that follow each other without a gap, and likewise one dimension of two.
    fn simplify(&mut self) {
        let mut kept = SmallVec::<[Dimension; 3]>::new();
        for next in self.dimensions.drain(..) {
            match kept.last_mut() {
                None if next.stride <= self.run => self.run += next.stride * (next.count - 1),
                Some(last)
                    if next.stride % last.stride == 0
                        && next.stride / last.stride <= last.count =>
                {
                    last.count += next.stride / last.stride * (next.count - 1);
                }
                _ => kept.push(next),
            }
        }
        self.dimensions = kept;
    }
}

/// All accesses of a trace, in as few spans as is easy.
pub fn spans_of(trace: &Trace) -> Vec<Span> {
    let mut spans = Vec::new();
    for stretch in &trace.stretches {
        for_each_touch(&stretch.effect.events, &mut |touch| {
            spans.push(Span::of(touch, stretch, trace))
        });
    }
    // The fields of a record join in the first round, and the records of a row in the second.
    for _ in 0..2 {
        spans.sort_unstable_by(|a, b| a.compare_shapes(b).then(a.start.cmp(&b.start)));
        spans.dedup_by(|next, kept| {
            let joins = next.start <= kept.start + kept.run && next.compare_shapes(kept).is_eq();
            if joins {
                kept.run = kept.run.max(next.start - kept.start + next.run);
                kept.hull = kept.hull.start.min(next.hull.start)..kept.hull.end.max(next.hull.end);
            }
            joins
        });
        spans.iter_mut().for_each(Span::simplify);
    }
    spans
}
