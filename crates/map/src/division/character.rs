//! How well a schedule uses the cores, as against sharing out a loop's iterations with its body left alone.

use std::iter::successors;

use gridlift_canon::weight;
use gridlift_ir::{Loop, Stmt, Value, any_stmt, walk};
use gridlift_poly::{Analysis, Course, Step};

use super::{
    Division, NEGLIGIBLE_SHARE, Part, has_contraction, has_wavefront, narrow_work, serial_share,
};
use crate::shape::{has_loop, inner_loops, lanes};

/// What the schedule makes of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Character {
    /// It is part of a large contraction, whose tiles gain more than sharing out any loop around it could.
    Shaped,
    /// It is part of a wavefront. A loop around that does better, if it is independent.
    Skewed,
    /// It is part of a nest that is parallel at little cost.
    Plain,
    /// It stays serial, because the scheduler has found that an iteration uses what another writes.
    Dependent,
    /// It stays serial for another reason, or its nest needs a costly inspector or a copy of scratch for each iteration,
    /// repeats work to do without a buffer, or has only one parallel dimension around loops that the plain build would vectorise.
    Awkward,
    /// It lies in an awkward loop, which has more work to share.
    WithinAwkward,
}

impl Character {
    /// That of the loops inside one with this, in the same nest.
    fn within(self) -> Self {
        if self == Self::Awkward {
            Self::WithinAwkward
        } else {
            self
        }
    }
}

/// A contraction with less weight than this has small, fixed sizes.
const LEAST_SHAPED_WEIGHT: f64 = 20_000.0;

/// Whether finding the addresses costs about as much as the loop: it follows row pointers or a chain of indices, or it
/// repeats the loop's sums to test them.
fn is_costly_to_inspect(analysis: &Analysis) -> bool {
    let has_row_pointers = analysis
        .footprints
        .iter()
        .any(|footprint| footprint.row_offset.is_some());
    let is_costly = |inner: &Loop| {
        let has_sums = inner.carried.iter().any(|own| own.current.ty().is_float());
        inner.limit.is_none() || has_sums
    };
    let has_costly_loop = |inspector: &Analysis| {
        any_stmt(&inspector.nest.body, |stmt| {
            stmt.as_loop().is_some_and(is_costly)
        })
    };
    let inspectors = || {
        successors(analysis.inspector.as_deref(), |own| {
            own.inspector.as_deref()
        })
    };
    let walks_rows = |inspector: &&Analysis| {
        let has_rows =
            |step: &Step| matches!(step, Step::Parallel(kernel) if has_loop(&kernel.body));
        inspector.steps.iter().any(has_rows)
    };
    let is_chain = inspectors().filter(walks_rows).count() > 1;
    (inspectors().next())
        .is_some_and(|inspector| has_row_pointers || is_chain || has_costly_loop(inspector))
}

/// Rows that are written through pointers must be told apart in either way, and only the scheduler does that in bulk.
fn writes_rows(analysis: &Analysis) -> bool {
    analysis
        .footprints
        .iter()
        .any(|footprint| footprint.writes && footprint.row_offset.is_some())
}

/// Whether the heaviest kernel's work is in inner loops that run in vectors, which the plain build's do not.
fn has_vectors_inside(analysis: &Analysis) -> bool {
    let weight_of = |step: &Step| Step::weights(std::slice::from_ref(step)).parallel;
    let heaviest = (analysis.steps.iter()).max_by(|a, b| weight_of(a).total_cmp(&weight_of(b)));
    let suits = |kernel| inner_loops::hold_the_work(kernel, &analysis.nest.folds).is_ok();
    !is_costly_to_inspect(analysis)
        && matches!(heaviest, Some(Step::Parallel(kernel)) if suits(kernel))
}

/// Whether the schedule has moved a parallel loop out of a serial one, and runs it in vectors. Sharing out the source's own
/// loops could only do that again for each iteration of the serial one.
fn sweeps_interchanged_loop(analysis: &Analysis) -> bool {
    let is_interchanged = |(_, course): &(Value, Course)| matches!(course, Course::Interchanged);
    let is_vectorised = |step: &Step| match step {
        Step::Parallel(kernel) if narrow_work(std::slice::from_ref(step)) > 0.0 => {
            lanes::has_contiguous_lines(kernel)
        }
        _ => true,
    };
    analysis.nest.scratch.is_empty()
        && !is_costly_to_inspect(analysis)
        && analysis.courses.iter().any(is_interchanged)
        && analysis.steps.iter().all(is_vectorised)
}

/// Whether the loops that write memory run inside one point, other than as line solves with lanes across the lines.
fn has_scalar_lines(steps: &[Step], analysis: &Analysis) -> bool {
    steps.iter().any(|step| match step {
        Step::Repeat(_, inner) => has_scalar_lines(inner, analysis),
        Step::Parallel(kernel) if lanes::suit_line_solves(kernel, &analysis.nest.folds) => false,
        _ => narrow_work(std::slice::from_ref(step)) > 0.0,
    })
}

/// Whether a parallel nest pays much for its parallelism.
fn is_awkward(analysis: &Analysis) -> bool {
    let nest = &analysis.nest;
    let is_one_pass = nest.pays.is_none();
    let copies_scratch = !nest.scratch.is_empty() && analysis.survey.is_none();
    nest.repeats_work
        || is_one_pass && (copies_scratch || has_scalar_lines(&analysis.steps, analysis))
        || is_costly_to_inspect(analysis)
}

fn character(stmt: &Stmt, analysis: &Analysis) -> Character {
    if has_contraction(&analysis.steps) && weight(std::slice::from_ref(stmt)) >= LEAST_SHAPED_WEIGHT
    {
        Character::Shaped
    } else if has_wavefront(&analysis.steps) {
        Character::Skewed
    } else if serial_share(analysis) > NEGLIGIBLE_SHARE
        || analysis
            .steps
            .iter()
            .any(|step| matches!(step, Step::Repeat(..)))
    {
        Character::Dependent
    } else if writes_rows(analysis)
        || has_vectors_inside(analysis)
        || !analysis.nest.repeats_work && sweeps_interchanged_loop(analysis)
    {
        Character::Plain
    } else if is_awkward(analysis) {
        Character::Awkward
    } else {
        Character::Plain
    }
}

fn add_characters(parts: &[Part], dependent: &[Value], found: &mut Vec<(Value, Character)>) {
    for part in parts {
        let own_counter = part.stmt().as_loop().map(|own| own.counter);
        let serial = |counter| {
            (
                counter,
                if dependent.contains(&counter) {
                    Character::Dependent
                } else {
                    Character::Awkward
                },
            )
        };
        match part {
            Part::Zeroing(..) => {}
            Part::Plain(_) => found.extend(own_counter.map(serial)),
            Part::Loop(_, inner) => {
                found.extend(own_counter.map(serial));
                add_characters(inner, dependent, found);
            }
            Part::Nest(stmt, analysis) => {
                let own = character(stmt, analysis);
                let is_costly = !analysis.nest.scratch.is_empty()
                    || has_scalar_lines(&analysis.steps, analysis);
                let next_level = match own {
                    Character::Dependent if is_costly && !writes_rows(analysis) => {
                        Character::Awkward
                    }
                    Character::Dependent => Character::Plain,
                    other => other.within(),
                };
                found.extend(own_counter.map(|counter| (counter, own)));
                for inner in stmt.body().iter().filter_map(Stmt::as_loop) {
                    found.push((inner.counter, next_level));
                    walk(&inner.body, &mut |stmt| {
                        found.extend(
                            stmt.as_loop()
                                .map(|deep| (deep.counter, next_level.within())),
                        )
                    });
                }
            }
        }
    }
}

impl Division {
    /// The character of each loop, by its counter.
    pub fn characters(&self) -> Vec<(Value, Character)> {
        let mut found = Vec::new();
        add_characters(&self.parts, &self.dependent, &mut found);
        found
    }
}
