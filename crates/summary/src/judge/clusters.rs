//! Examines each cluster of spans whose hulls overlap: either no two iterations share a written byte, or it is scratch.

use std::collections::BTreeSet;
use std::ops::Range;

use super::overlap::{may_cross, may_cross_with_distinct_keys, may_meet};
use super::{Objection, OwnBlocks, Scratch, Span, is_wide, scratch};
use crate::budget::Budget;
use crate::evaluate::Call;
use crate::observations::Observations;
use crate::summary::Role;
use crate::trace::Trace;

/// A thread's copy of one piece of scratch is at most this large.
const MOST_SCRATCH_BYTES: u64 = 256 << 20;
/// Pieces that share a shift keep their distance in the copy, which costs addresses but no memory.
const MOST_SCRATCH_SPREAD: u64 = 16 << 30;

pub struct Examiner<'a> {
    pub call: Call<'a>,
    pub trace: &'a Trace,
    pub is_speculative: bool,
    pub observations: &'a mut Observations,
    pub budget: &'a mut Budget,
}

pub struct Findings {
    /// The memory that must be private.
    pub scratch: Vec<Scratch>,
    pub blocks: Vec<OwnBlocks>,
}

struct Cluster<'a> {
    spans: &'a [Span],
    hull: Range<u64>,
    /// Why its iterations cannot share it.
    conflict: Option<String>,
}

fn clusters_of(sorted: &[Span]) -> Vec<Cluster<'_>> {
    let mut clusters = Vec::new();
    let mut rest = sorted;
    while let Some(first) = rest.first() {
        let mut hull = first.hull.clone();
        let mut count = 0;
        while let Some(next) = rest.get(count).filter(|next| next.hull.start < hull.end) {
            hull.end = hull.end.max(next.hull.end);
            count += 1;
        }
        clusters.push(Cluster {
            spans: &rest[..count],
            hull,
            conflict: None,
        });
        rest = &rest[count..];
    }
    clusters
}

/// Whether each iteration keeps to a band of its own, which is the usual case and needs no pairs.
fn is_banded(spans: &[Span]) -> bool {
    let first = &spans[0];
    let is_alike = |span: &Span| span.stride == first.stride && span.iterations == first.iterations;
    let start = spans
        .iter()
        .map(|span| span.start)
        .min()
        .unwrap_or_default();
    let end = spans
        .iter()
        .map(|span| span.start + span.extent())
        .max()
        .unwrap_or_default();
    spans
        .iter()
        .all(|span| is_alike(span) && span.key.is_none())
        && end - start <= first.stride.abs()
}

impl Examiner<'_> {
    pub fn examine(&mut self, sorted: &[Span]) -> Result<Findings, Objection> {
        let mut blocks = Vec::new();
        let mut clusters = clusters_of(sorted);
        for cluster in clusters
            .iter_mut()
            .filter(|cluster| cluster.spans.iter().any(|span| span.is_write))
        {
            let conflict =
                (self.check_separation(cluster.spans)).and_then(|()| self.conflict(cluster.spans));
            let is_in_doubt = matches!(conflict, Ok(Some(_)) | Err(Objection::Dependent(_)))
                || conflict.is_ok() && is_wide(&cluster.hull);
            if is_in_doubt && let Some(own) = self.own_blocks(&cluster.hull)? {
                blocks.push(own);
            } else {
                cluster.conflict = conflict?;
            }
        }
        let mut pieces = Vec::new();
        while let Some(position) = clusters
            .iter()
            .position(|cluster| cluster.conflict.is_some())
        {
            let seed = clusters.swap_remove(position);
            pieces.push(self.privatise(seed, &mut clusters)?);
        }
        Ok(Findings {
            scratch: pieces,
            blocks,
        })
    }

    /// Each pair of spans whose hulls overlap and of which one writes, until `visit` finds something.
    fn find_pair<T>(
        &mut self,
        sorted: &[Span],
        mut visit: impl FnMut(&mut Self, &Span, &Span) -> Result<Option<T>, Objection>,
    ) -> Result<Option<T>, Objection> {
        for (position, first) in sorted.iter().enumerate() {
            for second in sorted[position..]
                .iter()
                .take_while(|second| second.hull.start < first.hull.end)
            {
                self.budget.spend(1)?;
                if (first.is_write || second.is_write)
                    && let Some(found) = visit(self, first, second)?
                {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    fn describe(&self, first: &Span, second: &Span) -> String {
        let [one, other] = [first, second].map(|span| self.call.summary.describe(span.array));
        if one == other {
            one
        } else {
            format!("{one} and {other}")
        }
    }

    /// Accesses that change their order, or that the task takes to be apart, must not meet even within one iteration.
    fn check_separation(&mut self, spans: &[Span]) -> Result<(), Objection> {
        if spans.iter().all(|span| span.array == spans[0].array) {
            return Ok(());
        }
        let summary = self.call.summary;
        let overlap = self.find_pair(spans, |this, first, second| {
            let one = summary.array(first.array);
            let must_be_apart = one.role != summary.array(second.array).role
                || one.apart_from.contains(&second.array);
            Ok((must_be_apart && may_meet(first, second, this.budget)?)
                .then(|| this.describe(first, second)))
        })?;
        overlap.map_or(Ok(()), |names| {
            Err(Objection::Dependent(format!("the uses of {names} overlap")))
        })
    }

    fn conflict(&mut self, spans: &[Span]) -> Result<Option<String>, Objection> {
        if is_banded(spans) {
            return Ok(None);
        }
        let summary = self.call.summary;
        self.find_pair(spans, |this, first, second| {
            let is_parallel = [first, second]
                .iter()
                .all(|span| summary.array(span.array).role == Role::Parallel);
            let crosses = is_parallel
                && may_cross(first, second, this.budget)?
                && !this.are_apart_by_keys(first, second)?;
            Ok(crosses.then(|| {
                format!(
                    "two iterations may use the same element of {}",
                    this.describe(first, second)
                )
            }))
        })
    }

    fn are_apart_by_keys(&mut self, first: &Span, second: &Span) -> Result<bool, Objection> {
        let Some(key) = first.key else {
            return Ok(false);
        };
        if may_cross_with_distinct_keys(first, second, self.budget)? {
            return Ok(false);
        }
        let observed = &mut self.observations.tables[key.table];
        if !observed.must_be_distinct {
            self.budget.spend(observed.table.count)?;
            observed.must_be_distinct = self
                .call
                .memory
                .is_distinct(&observed.table, observed.extremes);
        }
        Ok(observed.must_be_distinct)
    }

    /// Makes a cluster private, and with it all others that one of its shifts would move.
    fn privatise<'s>(
        &mut self,
        seed: Cluster<'s>,
        others: &mut Vec<Cluster<'s>>,
    ) -> Result<Scratch, Objection> {
        let summary = self.call.summary;
        let refusal = Objection::Dependent(seed.conflict.clone().unwrap_or_default());
        let shift_of = |span: &Span| summary.array(span.array).shift;
        let mut piece = Scratch {
            hull: seed.hull.clone(),
            ..Scratch::default()
        };
        let mut shifts = BTreeSet::new();
        let mut pending = vec![seed];
        while let Some(cluster) = pending.pop() {
            for span in cluster.spans {
                shifts.insert(shift_of(span).ok_or_else(|| refusal.clone())?);
            }
            self.budget.spend(others.len() as u64)?;
            let is_moved =
                |span: &Span| shift_of(span).is_some_and(|shift| shifts.contains(&shift));
            pending.extend(others.extract_if(.., |other| other.spans.iter().any(is_moved)));

            piece.hull =
                piece.hull.start.min(cluster.hull.start)..piece.hull.end.max(cluster.hull.end);
            if cluster.hull.end - cluster.hull.start > MOST_SCRATCH_BYTES
                || piece.hull.end - piece.hull.start > MOST_SCRATCH_SPREAD
            {
                return Err(refusal);
            }
            let usage = scratch::usage(self.trace, &cluster.hull, self.budget)?;
            if usage.carries_values {
                return Err(refusal);
            }
            // The original loop may take over after any iteration of a speculative run.
            let is_complete = if self.is_speculative {
                usage.is_each_complete
            } else {
                usage.is_last_complete
            };
            let is_dead = !self.is_speculative
                && self.trace.finishes
                && cluster
                    .spans
                    .iter()
                    .all(|span| summary.array(span.array).is_dead_afterwards);
            if !is_complete && !is_dead && self.call.sample.is_none() {
                let name = summary.describe(cluster.spans[0].array);
                return Err(Objection::Dependent(format!(
                    "the iterations write different parts of {name}"
                )));
            }
            piece.read.extend(usage.read);
            piece
                .written
                .extend(usage.written.into_iter().filter(|_| !is_dead));
        }
        piece.shifts = shifts.into_iter().collect();
        Ok(piece)
    }
}
