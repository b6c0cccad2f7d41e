//! Arrays that only carry values from one statement of a kernel to another. Registers do that, so the stores go.

use gridlift_ir::{
    Callee, Kind, Memory, Region, Stmt, Value, any_stmt, remove_dead, statements_that_use,
};
use gridlift_poly::{Analysis, Step};

use super::Part;

pub(super) fn remove(parts: &mut [Part], region: &Region) {
    for part in parts {
        match part {
            Part::Loop(_, inner) => remove(inner, region),
            Part::Nest(stmt, analysis) => {
                let writes = analysis
                    .footprints
                    .iter()
                    .filter(|own| own.writes && own.row_offset.is_none());
                for (array, base) in writes
                    .map(|own| (own.array, own.start.base()))
                    .collect::<Vec<_>>()
                {
                    let own = std::slice::from_ref(&*stmt);
                    if is_private(base, region)
                        && statements_that_use(base, own) == statements_that_use(base, &region.body)
                        && is_only_written(analysis, array, base)
                    {
                        remove_array(analysis, array);
                    }
                }
            }
            Part::Plain(_) | Part::Zeroing(..) => {}
        }
    }
}

fn is_private(base: Value, region: &Region) -> bool {
    let makes = |stmt: &Stmt| {
        matches!(
            stmt.kind,
            Kind::Call {
                callee: Callee::Allocate(_),
                ..
            } | Kind::Reserve { .. }
        ) && stmt.definitions() == [base]
    };
    region.facts.of(base).is_unread_outside || any_stmt(&region.body, makes)
}

/// Whether the nest is one kernel that stores to the array, lets its address go nowhere, and has other work too.
fn is_only_written(analysis: &Analysis, array: u32, base: Value) -> bool {
    let [Step::Parallel(kernel)] = &analysis.steps[..] else {
        return false;
    };
    let nest = &analysis.nest;
    let is_own = |stmt: &Stmt| matches!(stmt.kind, Kind::Store { place, value } if place.memory == Memory::Array(array) && !value.uses(base));
    let is_needed = |stmt: &Stmt| {
        !is_own(stmt)
            && stmt
                .operands()
                .into_iter()
                .chain(stmt.trailing_operands())
                .any(|value| value.uses(base))
    };
    let is_apart = statements_that_use(base, &nest.preloads)
        + statements_that_use(base, &nest.poststores)
        == 0
        && !nest.results.iter().any(|result| result.uses(base));
    let has_more = any_stmt(&kernel.body, |stmt| stmt.has_effect() && !is_own(stmt));
    is_apart && has_more && analysis.inspector.is_none() && !any_stmt(&kernel.body, is_needed)
}

fn remove_array(analysis: &mut Analysis, array: u32) {
    analysis
        .footprints
        .retain(|footprint| footprint.array != array);
    if let [Step::Parallel(kernel)] = &mut analysis.steps[..] {
        gridlift_ir::walk_mut(&mut kernel.body, &mut |stmt| {
            if stmt
                .written()
                .is_some_and(|place| place.memory == Memory::Array(array))
            {
                stmt.guard = false.into();
            }
        });
        remove_dead(&mut kernel.body, &[]);
    }
}
