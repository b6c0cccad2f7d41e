//! Loops that would make many narrow launches on a GPU, or none at all, but are independent once their work arrays have
//! copies. The cores run such a loop as an outer loop, so only a GPU gets this form of it.

use gridlift_canon::{Context, Scatters};
use gridlift_ir::{Stmt, any_stmt};
use gridlift_poly::{Analysis, Step, analyse_by_distribution};

use super::{Division, Part};

/// A loop with a smaller constant length would leave most threads of each sub-group idle.
const FEWEST_ITERATIONS: i64 = 16;

impl Division {
    /// The form in which each such loop is one nest. `None` if the region has none.
    pub fn with_solvers(&self) -> Option<Self> {
        let mut parts = self.parts.clone();
        distribute(&mut parts, &self.context).then(|| Self {
            parts,
            ..self.clone()
        })
    }
}

/// Returns whether any part has changed.
fn distribute(parts: &mut [Part], context: &Context) -> bool {
    let mut has_changed = false;
    for part in parts {
        if let Some(analysis) = distributed(part, context) {
            *part = Part::Nest(part.stmt().clone(), Box::new(analysis));
            has_changed = true;
        } else if let Part::Loop(_, inner) = part {
            has_changed |= distribute(inner, context);
        }
    }
    has_changed
}

fn distributed(part: &Part, context: &Context) -> Option<Analysis> {
    let stmt = Some(part.stmt()).filter(|stmt| is_narrow(part) && may_be_independent(stmt))?;
    let nest = gridlift_canon::nest(stmt, context, Scatters::Indirect).ok()?;
    analyse_by_distribution(&nest).ok()
}

/// Whether a loop repeats launches of a line, a wavefront or one thread, or gives each thread a long copy of scratch.
fn is_narrow(part: &Part) -> bool {
    fn holds_line(steps: &[Step]) -> bool {
        steps.iter().any(|step| match step {
            Step::Serial(_) | Step::Wavefront(_) => true,
            Step::Parallel(kernel) => kernel.dimensions.len() == 1,
            Step::Repeat(_, inner) => holds_line(inner),
        })
    }
    fn has_line(part: &Part) -> bool {
        match part {
            Part::Nest(_, found) => holds_line(&found.steps),
            Part::Loop(_, inner) => inner.iter().any(has_line),
            Part::Plain(stmt) => stmt.as_loop().is_some(),
            Part::Zeroing(..) => false,
        }
    }
    match part {
        Part::Loop(..) => has_line(part),
        Part::Nest(_, found) => {
            let repeats_line =
                |step: &Step| matches!(step, Step::Repeat(_, inner) if holds_line(inner));
            let has_own_copies = !found.nest.scratch.is_empty() && found.nest.pays.is_none();
            found.steps.iter().any(repeats_line) || has_own_copies && holds_line(&found.steps)
        }
        Part::Plain(_) | Part::Zeroing(..) => false,
    }
}

/// Spares the analysis of time loops, whose inner loops write the same elements in each iteration.
fn may_be_independent(stmt: &Stmt) -> bool {
    let Some(outer) = stmt.as_loop() else {
        return false;
    };
    let moves = |stmt: &Stmt| {
        stmt.written()
            .is_some_and(|place| place.address.uses(outer.counter))
    };
    let length = outer.limit.and_then(|limit| limit.signed());
    length.is_none_or(|length| length >= FEWEST_ITERATIONS)
        && outer.body.iter().any(|inner| any_stmt(inner.body(), moves))
}
