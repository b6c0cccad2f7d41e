//! Loops over the blocks of a mesh, each of which has its own sizes and arrays.
//!
//! The schedule of such a loop has one parallel dimension, so a GPU would give each block a single thread. If the
//! blocks are few, the host goes through them instead, and launches the nests of each.

use gridlift_canon::{Context, count_by_data};
use gridlift_ir::{Builder, Stmt, Substitution, Value};
use gridlift_poly::{Analysis, Step};

use super::passes::Passes;
use super::{Division, NEGLIGIBLE_SHARE, Part, is_candidate, narrow_work, serial_share};

/// A block's launches take as long as one thread takes for a hundred cells. A mesh that is worth a GPU has millions of
/// cells, so up to about this many blocks are each large enough for launches of their own.
const MOST_LAUNCHED_BLOCKS: i64 = 256;

/// Gives each loop over blocks a second form, for calls with few blocks.
pub(super) fn with_launches_for_each(parts: &[Part], context: &Context) -> Vec<Part> {
    let rewrite = |part: &Part| match part {
        Part::Loop(stmt, inner) => {
            let inner = with_launches_for_each(inner, context);
            vec![Part::Loop(stmt.clone(), inner)]
        }
        Part::Nest(stmt, whole) => {
            both_forms(stmt, whole, context).unwrap_or_else(|| vec![part.clone()])
        }
        Part::Plain(_) | Part::Zeroing(..) => vec![part.clone()],
    };
    parts.iter().flat_map(rewrite).collect()
}

fn both_forms(stmt: &Stmt, whole: &Analysis, context: &Context) -> Option<Vec<Part>> {
    let is_one_pass = whole.nest.pays.is_none() && whole.nest.scratch.is_empty();
    let has_nest_inside = |inner: &Stmt| inner.body().iter().any(is_candidate);
    if !is_one_pass || narrow_work(&whole.steps) == 0.0 || !stmt.body().iter().any(has_nest_inside)
    {
        return None;
    }
    let mut counted = vec![stmt.clone()];
    count_by_data(&mut counted);
    let are_few = counted[0].as_loop()?.trips()?.at_most(MOST_LAUNCHED_BLOCKS);
    if are_few.is_false() {
        return None;
    }
    let by_host = renamed(stmt, stmt.guard & are_few);
    let body = Division::of_block(by_host.body(), context, &Passes::default()).parts;
    if !body.iter().all(keeps_gpu_busy) || !body.iter().any(is_plane_or_volume) {
        return None;
    }
    let by_threads = renamed(stmt, stmt.guard & !are_few);
    let results = Builder::build(|b| {
        let alternatives = (by_host.definitions().into_iter()).zip(by_threads.definitions());
        for (result, (if_few, if_many)) in stmt.definitions().into_iter().zip(alternatives) {
            b.define(result, are_few.select(if_few, if_many));
        }
    });
    let mut parts = vec![Part::Loop(by_host, body)];
    if !are_few.is_true() {
        let own = super::schedule(&by_threads, context).ok()?;
        parts.push(Part::Nest(by_threads, Box::new(own)));
    }
    parts.extend(results.into_iter().map(Part::Plain));
    Some(parts)
}

/// A copy with variables of its own, under another guard.
fn renamed(stmt: &Stmt, guard: Value) -> Stmt {
    let guarded = Stmt {
        guard,
        ..stmt.clone()
    };
    Substitution::default().copy(&[guarded]).remove(0)
}

/// Whether a part is parallel, or is a single statement of the host's.
fn keeps_gpu_busy(part: &Part) -> bool {
    match part {
        Part::Plain(stmt) => stmt.as_loop().is_none(),
        Part::Nest(_, found) => serial_share(found) <= NEGLIGIBLE_SHARE,
        Part::Zeroing(..) => true,
        Part::Loop(..) => false,
    }
}

fn is_plane_or_volume(part: &Part) -> bool {
    let is_wide =
        |step: &Step| matches!(step, Step::Parallel(kernel) if kernel.dimensions.len() > 1);
    matches!(part, Part::Nest(_, found) if found.steps.iter().any(is_wide))
}
