//! Decides whether a call's iterations are independent, with as little effort as will do.

mod blocks;
mod clusters;
mod filled;
mod overlap;
mod plan;
mod scratch;
mod span;

use std::collections::BTreeSet;
use std::ops::Range;

use self::clusters::{Examiner, Findings};
pub use self::plan::{Induction, OwnBlocks, Plan, SavedBlock, Scratch};
pub use self::span::{Digit, Dimension, Key, Span};
use crate::budget::{Budget, Spent};
use crate::evaluate::{Call, Effort, Failure, evaluate};
use crate::linear::Meaning;
use crate::observations::{Memory, Observations, Table};
use crate::summary::{ArrayId, NodeId, Role, Summary};
use crate::trace::{Touch, Trace, for_each_touch};

/// No program has memory from here on.
const END_OF_MEMORY: u64 = 1 << 62;
/// An access that seems to range over more than this has not really been bounded.
const MOST_HULL_BYTES: u64 = 1 << 42;
/// No variable of which each thread has its own, such as `errno`, is longer.
const WORD: i128 = 8;
/// An iteration that may record more than this is watched for running out of tape instead.
const MOST_TAPE_BYTES: u64 = 4 << 20;
/// What sorting and joining one access costs, in steps of the budget.
const SPAN_STEPS: u64 = 100;
/// Before the finer attempts, this many iterations are looked at alone, in a loop that has many times more.
const SAMPLE_ITERATIONS: u64 = 4;
const LEAST_SAMPLED_ITERATIONS: u64 = 16 * SAMPLE_ITERATIONS;
/// That may take one part in this many of the budget.
const SAMPLE_SHARE: u64 = 8;

/// The answer for one call.
#[derive(Debug)]
pub struct Judgement {
    /// How to run it, or why not.
    pub verdict: Result<Plan, Objection>,
    /// The answer is the same for any call with the same inputs for which these hold.
    pub observations: Observations,
    /// The simple operations of the call, roughly, if the judgement got far enough to tell.
    pub work: Option<u64>,
}

/// Why a call cannot run in parallel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// The budget did not suffice to tell.
    OverBudget,
    /// The iterations may depend on each other, as the text says.
    Dependent(String),
    /// The first iteration does what only the original loop may. The text ends a sentence about it.
    Stops(String),
}

impl From<Spent> for Objection {
    fn from(_: Spent) -> Self {
        Self::OverBudget
    }
}

impl From<Failure> for Objection {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::OverBudget => Self::OverBudget,
            Failure::Uncounted => {
                Self::Dependent("the iterations cannot be counted beforehand".into())
            }
            Failure::Carried => {
                Self::Dependent("a variable does not change by a fixed step".into())
            }
            Failure::Stops(what) => Self::Stops(what),
        }
    }
}

/// Judges one call. `input` reads the word at an offset in its frame.
pub fn judge(
    summary: &Summary,
    input: &dyn Fn(usize) -> i64,
    memory: &dyn Memory,
    budget: &mut Budget,
) -> Judgement {
    let call = Call {
        summary,
        input,
        memory,
        sample: None,
    };
    let mut observations = Observations::default();
    let mut work = None;
    let verdict = with_least_effort(call, budget, &mut observations, &mut work);
    Judgement {
        verdict,
        observations,
        work,
    }
}

fn with_least_effort(
    call: Call,
    budget: &mut Budget,
    observations: &mut Observations,
    work: &mut Option<u64>,
) -> Result<Plan, Objection> {
    let mut distrusted = BTreeSet::new();
    let mut effort = Effort::Coarse;
    loop {
        let trace = evaluate(call, effort, &distrusted, budget, observations)?;
        *work = Some(trace.work());
        let may_try_harder = trace.is_rough && effort < Effort::Enumerate;
        let verdict = match spans_of(call.summary, &trace, budget) {
            Ok(spans) => {
                let overwritten = overwritten_loads(&spans, observations, budget)?;
                if overwritten.is_empty() {
                    plan_of(call, &trace, spans, observations, budget)
                } else if let Some(plan) =
                    plan_with_blocks(call, &trace, spans, observations, budget)?
                {
                    Ok(plan)
                } else if overwritten
                    .iter()
                    .any(|&load| call.summary.node(load).level.is_none())
                {
                    Err(Objection::Dependent(
                        "the loop may change one of its own bounds or pointers".into(),
                    ))
                } else {
                    distrusted.extend(overwritten);
                    continue;
                }
            }
            Err(objection) => Err(objection),
        };
        match verdict {
            Err(Objection::Dependent(_)) if may_try_harder => {
                let is_long = trace.iterations() >= LEAST_SAMPLED_ITERATIONS;
                effort = match effort {
                    Effort::Coarse if trace.may_have_digits => Effort::Digits,
                    Effort::Coarse | Effort::Digits => Effort::Split,
                    Effort::Split | Effort::Enumerate => Effort::Enumerate,
                };
                if effort == Effort::Split && is_long {
                    judge_first_iterations(call, budget, observations)?;
                }
                // A load may only have seemed to be overwritten.
                distrusted.clear();
            }
            verdict => return verdict,
        }
    }
}

/// Fails if the first iterations certainly depend on each other, as in a triangular solve. A finer attempt would go through
/// all iterations to find that.
fn judge_first_iterations(
    call: Call,
    budget: &mut Budget,
    observations: &mut Observations,
) -> Result<(), Objection> {
    let sample = Call {
        sample: Some(SAMPLE_ITERATIONS),
        ..call
    };
    let steps = budget.steps() / SAMPLE_SHARE;
    let mut share = Budget::new(steps);
    let mut dependence = || {
        let trace = evaluate(
            sample,
            Effort::Split,
            &BTreeSet::new(),
            &mut share,
            observations,
        )
        .ok()?;
        let spans = spans_of(call.summary, &trace, &mut share).ok()?;
        let is_exact = !trace.is_rough
            && overwritten_loads(&spans, observations, &mut share)
                .ok()?
                .is_empty();
        let objection = is_exact
            .then(|| plan_of(sample, &trace, spans, observations, &mut share))?
            .err();
        objection.filter(|objection| *objection != Objection::OverBudget)
    };
    let dependence = dependence();
    budget.spend(steps - share.steps())?;
    dependence.map_or(Ok(()), Err)
}

fn unbounded(summary: &Summary, array: ArrayId) -> Objection {
    let name = summary.describe(array);
    Objection::Dependent(format!("the addresses in {name} cannot be bounded"))
}

fn is_wide(hull: &Range<u64>) -> bool {
    hull.end - hull.start > MOST_HULL_BYTES
}

/// Whether an access is only wide because a table gives its start. Rows may lie in several heaps, and empty ones at null.
fn is_block(touch: &Touch, trace: &Trace) -> bool {
    let mut within_block = touch.address.clone();
    let is_entry = |variable| matches!(trace.variables.get(variable).meaning, Meaning::Entry(_));
    within_block.terms.retain(|term| !is_entry(term.variable));
    let width = trace.variables.loose_range(&within_block).width();
    width + i128::from(touch.bytes) <= MOST_HULL_BYTES.into()
}

/// The spans of a trace, sorted by the starts of their hulls.
fn spans_of(summary: &Summary, trace: &Trace, budget: &mut Budget) -> Result<Vec<Span>, Objection> {
    let mut count = 0;
    let mut vast = None;
    for stretch in &trace.stretches {
        for_each_touch(&stretch.effect.events, &mut |touch| {
            count += 1;
            let is_vast =
                trace.variables.loose_range(&touch.address).width() >= END_OF_MEMORY.into();
            if is_vast
                || touch.hull.end >= END_OF_MEMORY
                || is_wide(&touch.hull) && !is_block(touch, trace)
                || touch.bytes >= END_OF_MEMORY
            {
                vast = Some(touch.array);
            }
        });
    }
    if let Some(array) = vast {
        return Err(unbounded(summary, array));
    }
    budget.spend(count * SPAN_STEPS)?;
    let mut spans = span::spans_of(trace);
    spans.sort_by_key(|span| span.hull.start);
    Ok(spans)
}

/// What the evaluation has read, with the load that did.
fn observed_spans(observations: &Observations) -> impl Iterator<Item = (NodeId, Span)> {
    let cells = observations.cells.keys().map(|cell| {
        (
            cell.load,
            Span::of_table(&Table {
                start: cell.address,
                bytes: cell.bytes,
                stride: 0,
                count: 1,
            }),
        )
    });
    cells.chain(
        observations
            .tables
            .iter()
            .map(|observed| (observed.load, Span::of_table(&observed.table))),
    )
}

/// The loads whose values the evaluation took from memory although the loop may change them.
fn overwritten_loads(
    spans: &[Span],
    observations: &Observations,
    budget: &mut Budget,
) -> Result<Vec<NodeId>, Spent> {
    let writes: Vec<&Span> = spans.iter().filter(|span| span.is_write).collect();
    let written = joined(writes.iter().map(|span| span.hull.clone()));
    let mut overwritten = Vec::new();
    for (load, observed) in observed_spans(observations) {
        if overwritten.contains(&load) || !Plan::meets(&written, &observed.hull) {
            continue;
        }
        budget.spend(writes.len() as u64)?;
        for write in &writes {
            if overlap::may_meet(write, &observed, budget)? {
                overwritten.push(load);
                break;
            }
        }
    }
    Ok(overwritten)
}

/// A plan for a call whose tables lie among the blocks that it writes, as those of a vector of vectors often do.
fn plan_with_blocks(
    call: Call,
    trace: &Trace,
    spans: Vec<Span>,
    observations: &mut Observations,
    budget: &mut Budget,
) -> Result<Option<Plan>, Objection> {
    let mut regular = spans.clone();
    regular.retain(|span| span.key.is_none());
    if !overwritten_loads(&regular, observations, budget)?.is_empty() {
        return Ok(None);
    }
    let plan = match plan_of(call, trace, spans, observations, budget) {
        Err(Objection::OverBudget) => return Err(Objection::OverBudget),
        verdict => verdict.ok(),
    };
    Ok(plan.filter(|plan| {
        observed_spans(observations).all(|(_, observed)| {
            !Plan::meets(&plan.written, &observed.hull)
                && !Plan::meets(&plan.written_in_order, &observed.hull)
        })
    }))
}

fn plan_of(
    call: Call,
    trace: &Trace,
    spans: Vec<Span>,
    observations: &mut Observations,
    budget: &mut Budget,
) -> Result<Plan, Objection> {
    let summary = call.summary;
    let effects = || trace.stretches.iter().map(|stretch| &stretch.effect);
    let tape_bytes = effects()
        .map(|effect| effect.tape_bytes)
        .max()
        .filter(|&bytes| bytes <= MOST_TAPE_BYTES);
    let is_speculative = summary.may_always_stop
        || !summary.seeds.is_empty()
        || !summary.watches.is_empty()
        || tape_bytes.is_none()
        || effects().any(|effect| effect.stop.is_some());

    let Findings { scratch, blocks } = Examiner {
        call,
        trace,
        is_speculative,
        observations,
        budget,
    }
    .examine(&spans)?;

    let has_blocks = |span: &Span| blocks.iter().any(|own| own.holds(span));
    let is_lost = |span: &&Span| span.is_write && is_wide(&span.hull) && !has_blocks(span);
    if let Some(span) = spans.iter().find(is_lost) {
        return Err(unbounded(summary, span.array));
    }
    let written_blocks = || blocks.iter().flat_map(|own| own.written.iter().cloned());
    let is_ordered = |span: &Span| summary.array(span.array).role == Role::Ordered;
    let is_private = |span: &Span| {
        summary
            .array(span.array)
            .shift
            .is_some_and(|shift| scratch.iter().any(|own| own.shifts.contains(&shift)))
    };
    let hulls = |is_wanted: &dyn Fn(&Span) -> bool| -> Vec<Range<u64>> {
        spans
            .iter()
            .filter(|span| is_wanted(span))
            .map(|span| span.hull.clone())
            .collect()
    };
    let observed = || observed_spans(observations).map(|(_, span)| span.hull);
    let may_be_variable = |span: &Span| {
        let is_one_run = i128::from(span.hull.end - span.hull.start) == span.run;
        if is_ordered(span) {
            false
        } else if span.is_write {
            // The blocks themselves are listed instead.
            !has_blocks(span)
        } else if span.key.is_some() {
            // Rows in several heaps enclose every variable.
            !is_wide(&span.hull) || span.extent() <= WORD
        } else {
            is_one_run
        }
    };
    let variables = hulls(&may_be_variable).into_iter().chain(observed());
    let written = hulls(&|span| span.is_write && !is_ordered(span) && !has_blocks(span));
    let is_in_place = |span: &&Span| span.is_write && !is_ordered(span) && !is_private(span);
    let mut writes: Vec<Span> = spans.iter().filter(is_in_place).cloned().collect();
    writes.sort_by_key(|span| span.iterations.start);
    let inductions = summary.induction_offsets.iter().zip(&trace.steps);
    Ok(Plan {
        iterations: trace.iterations(),
        finishes: trace.finishes,
        work: trace.work(),
        tape_bytes,
        is_speculative,
        inductions: inductions
            .map(|(&offset, &step)| Induction { offset, step })
            .collect(),
        written: joined(written.into_iter().chain(written_blocks())),
        touched: joined(
            hulls(&|span| !is_ordered(span))
                .into_iter()
                .chain(observed()),
        ),
        variables: joined(variables.chain(written_blocks())),
        written_in_order: joined(hulls(&|span| span.is_write && is_ordered(span))),
        read_in_order: joined(hulls(&|span| !span.is_write && is_ordered(span))),
        shares_shifted_array: spans
            .iter()
            .any(|span| summary.array(span.array).shift.is_some() && !is_private(span)),
        filled: filled::ranges(trace),
        writes,
        blocks,
        scratch,
    })
}

/// Sorts ranges, and joins those that overlap.
fn joined(ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    ranges
}

impl Plan {
    /// Whether a range shares a byte with one of a plan's sorted lists.
    pub fn meets(sorted: &[Range<u64>], range: &Range<u64>) -> bool {
        sorted
            .get(sorted.partition_point(|known| known.end <= range.start))
            .is_some_and(|next| next.start < range.end)
    }
}
