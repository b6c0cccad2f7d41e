//! The nest that answers a model's probes: the original, with everything removed that they do not need.

use std::collections::HashSet;

use gridlift_canon::Nest;
use gridlift_ir::{
    Block, Cause, Fold, Kind, Law, Stmt, Target, Value, any_stmt, free_variables, logic, walk,
    walk_mut,
};

use crate::freshness::loaded_before_writes;
use crate::model::{Model, Node, unstable};
use crate::speculation::CONFLICT;
use crate::{Aliasing, Analysis, Outcome, analyse_at_depth, decline, packed_rows};

/// How many inspectors may serve one another, as for `a[b[c[i]]]`.
const MOST_INSPECTORS: u32 = 4;

/// `depth` counts the inspectors that `nest` itself serves.
pub(crate) fn nest_for(model: &mut Model, nest: &Nest, depth: u32) -> Outcome<Option<Nest>> {
    let Some(first) = model.probes.first() else {
        return Ok(None);
    };
    let line = model.nodes[first.node].stmt.line;
    let reads_changes = |node: &&Node| {
        node.access
            .as_ref()
            .is_none_or(|access| model.arrays[access.array].is_written)
    };
    let mut changing: HashSet<_> = model
        .nodes
        .iter()
        .filter(reads_changes)
        .flat_map(|node| node.stmt.definitions())
        .collect();
    let mut sliced = slice(model, nest, &changing);
    if sliced.is_none() {
        changing = &changing - &loaded_before_writes(model)?;
        sliced = slice(model, nest, &changing);
    }
    let Some(mut nest) = sliced.filter(|_| depth < MOST_INSPECTORS) else {
        return decline(
            Cause::Irregular,
            format!(
                "an index or a test depends on data that the loop itself changes{}",
                gridlift_ir::at_line(line)
            ),
        );
    };
    drop_needless_exits(&mut nest);
    run_idle_loops_once(&mut nest.body);
    crate::extremes::shorten(&mut nest.body, &nest.folds);
    Ok(Some(nest))
}

/// Schedules what [`nest_for`] has given.
pub(crate) fn schedule(inspection: Option<Nest>, depth: u32) -> Outcome<Option<Box<Analysis>>> {
    let Some(nest) = inspection else {
        return Ok(None);
    };
    let inspector = analyse_at_depth(&nest, Aliasing::Joined, depth + 1)?;
    Ok(Some(Box::new(
        packed_rows::flattened(&inspector).unwrap_or(inspector),
    )))
}

/// The nest without its effects, unless a probe depends on a variable that is `changing`.
fn slice(model: &Model, nest: &Nest, changing: &HashSet<Value>) -> Option<Nest> {
    let unstable = unstable(&nest.body, |load| changing.contains(&load.definitions()[0]));
    let mut slicer = Slicer {
        model,
        unstable,
        folds: Vec::new(),
        is_stable: true,
    };
    let body = slicer.block(&model.roots);
    slicer.is_stable.then(|| Nest {
        body,
        folds: slicer.folds,
        facts: nest.facts.clone(),
        ..Nest::default()
    })
}

struct Slicer<'a> {
    model: &'a Model,
    /// The variables whose values may depend on what the nest writes.
    unstable: HashSet<Value>,
    folds: Vec<Fold>,
    is_stable: bool,
}

impl Slicer<'_> {
    fn is_unstable(&self, value: Value) -> bool {
        value.uses_any(|variable| self.unstable.contains(variable))
    }

    fn block(&mut self, ids: &[usize]) -> Block {
        let model = self.model;
        let mut block = Block::new();
        for &id in ids {
            let node = &model.nodes[id];
            let folds = self.folds.len();
            let mut stmt = node.stmt.clone();
            let is_exit = matches!(stmt.kind, Kind::Exit { .. });
            let is_trusted = matches!(
                stmt.kind,
                Kind::Exit {
                    target: Target::Broken(CONFLICT),
                    ..
                }
            );
            for probe in model.probes.iter().filter(|probe| probe.node == id) {
                // A range only grows if a condition is left out. An exit needs its whole condition.
                let tests = logic::conjuncts(stmt.guard)
                    .into_iter()
                    .filter(|&test| is_exit || !self.is_unstable(test));
                let guard = logic::all(tests);
                self.is_stable &=
                    is_trusted || !self.is_unstable(guard) && !self.is_unstable(probe.value);
                for (&op, &result) in probe.operations.iter().zip(&probe.results) {
                    let kind = Kind::Accumulate {
                        fold: self.folds.len(),
                        operands: vec![probe.value],
                    };
                    block.push(Stmt {
                        guard,
                        ..stmt.with_kind(kind)
                    });
                    self.folds.push(Fold {
                        law: Law::Operation(op),
                        initial: vec![op.identity(result.ty())],
                        results: vec![result],
                    });
                }
            }
            if let Kind::Loop(inner) = &mut stmt.kind {
                inner.body = self.block(&node.children);
                self.is_stable &= self.folds.len() == folds || !self.is_unstable(inner.counter);
            }
            if is_exit && !node.is_refuted && !is_trusted || !stmt.has_effect() {
                block.push(stmt);
            }
        }
        block
    }
}

/// An exit stays only if it comes before an indirect read, which it may be there to protect.
fn drop_needless_exits(nest: &mut Nest) {
    let without_exits_from = |first: usize| {
        let mut body = nest.body.clone();
        let mut position = 0;
        walk_mut(&mut body, &mut |stmt| {
            if position >= first && matches!(stmt.kind, Kind::Exit { .. }) {
                stmt.guard = false.into();
            }
            position += 1;
        });
        gridlift_canon::tidy(&mut body, &mut []);
        body
    };
    let mut needed = HashSet::new();
    let mut position = 0;
    let mut last_indirect = 0;
    walk(&without_exits_from(0), &mut |stmt| {
        needed.extend(stmt.definitions())
    });
    walk(&nest.body, &mut |stmt| {
        if let Kind::Load { result, place } = stmt.kind
            && needed.contains(&result)
            && place.address.uses_any(|variable| needed.contains(variable))
        {
            last_indirect = position;
        }
        position += 1;
    });
    nest.body = without_exits_from(last_indirect);
}

/// A time loop around the same subscripts adds nothing to their ranges.
fn run_idle_loops_once(block: &mut Block) {
    walk_mut(block, &mut |stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind
            && inner.carried.is_empty()
            && any_stmt(&inner.body, Stmt::has_effect)
            && !free_variables(&inner.body).contains(&inner.counter)
            && let Some(trips) = inner.trips()
        {
            stmt.guard = stmt.guard & !trips.less(1);
            inner.limit = Some(1.into());
        }
    });
}
