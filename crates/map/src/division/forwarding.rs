//! A nest that fills a temporary, which is then copied to its destination and freed. That is how flang assigns to an
//! allocatable array. Where the destination is apart from the nest's inputs, the nest writes straight to it.

use std::collections::BTreeSet;

use gridlift_ir::{
    Builder, Callee, Carried, Kind, Op, Region, Stmt, Substitution, Value, free_variables, logic,
    walk,
};
use gridlift_poly::{Analysis, Footprint, Step};

use super::Part;
use crate::host::in_place;

/// The copy of a whole temporary.
#[derive(Clone, Copy)]
struct Copy {
    guard: Value,
    destination: Value,
    temporary: Value,
    bytes: Value,
}

pub(super) fn forward_copies(parts: &mut [Part], region: &Region) {
    let inputs = free_variables(&region.body);
    forward_in(parts, &inputs);
}

fn forward_in(parts: &mut [Part], inputs: &BTreeSet<Value>) {
    for position in 0..parts.len() {
        if let Part::Loop(_, inner) = &mut parts[position] {
            forward_in(inner, inputs);
        } else if let Some(copy) = Copy::of(&parts[position])
            && copy.is_last_use(&parts[position + 1..])
            && let Some(start) = copy.first_writer(&parts[..position], inputs)
        {
            // The loads give the destination. They come first, which changes nothing as they cannot read the temporary.
            let between = &mut parts[start..position];
            between.sort_by_key(|part| matches!(part, Part::Nest(..)));
            let is_forwarded =
                logic::any(between.iter_mut().filter_map(|part| copy.redirect(part)));
            if let Part::Nest(stmt, _) = &mut parts[position] {
                stmt.guard = stmt.guard & !is_forwarded;
            }
        }
    }
}

fn excludes(one: Value, other: Value) -> bool {
    let denies = |fact: &Value| logic::conjuncts(other).contains(&!*fact);
    logic::conjuncts(one).iter().any(denies) || logic::implies(one, !other)
}

impl Copy {
    fn of(part: &Part) -> Option<Self> {
        let Part::Nest(stmt, _) = part else {
            return None;
        };
        let Kind::Call {
            callee: Callee::Copy,
            arguments,
            ..
        } = &stmt.kind
        else {
            return None;
        };
        let &[destination, temporary, bytes, _] = &arguments[..] else {
            return None;
        };
        Some(Self {
            guard: stmt.guard,
            destination,
            temporary,
            bytes,
        })
    }

    /// Whether the temporary is freed before anything else happens, wherever the copy runs.
    fn is_last_use(self, later: &[Part]) -> bool {
        let next = later
            .iter()
            .map(Part::stmt)
            .find(|stmt| !excludes(self.guard, stmt.guard));
        next.is_some_and(|stmt| {
            matches!(&stmt.kind, Kind::Call { callee: Callee::Free, arguments, .. } if arguments[0] == self.temporary)
                && logic::implies(self.guard, stmt.guard)
        })
    }

    /// The position from which on there are only loads, and nests of which at most one runs and fills the temporary.
    fn first_writer(self, earlier: &[Part], inputs: &BTreeSet<Value>) -> Option<usize> {
        let allocation = earlier.iter().position(|part| {
            matches!(&part.stmt().kind, Kind::Call { callee: Callee::Allocate(_), arguments, results }
                if arguments.len() == 1 && results[0] == self.temporary)
        })?;
        let is_nest = |part: &Part| matches!(part, Part::Nest(..));
        let start = allocation + earlier[allocation..].iter().position(is_nest)?;
        // The temporary's address may go into a descriptor, but nothing before the nests can write to it.
        let leaves_it_alone = |part: &Part| match part {
            Part::Plain(stmt) => stmt
                .access()
                .is_some_and(|(place, _)| inputs.contains(&place.address.base())),
            _ => false,
        };
        earlier[allocation + 1..start]
            .iter()
            .all(leaves_it_alone)
            .then_some(())?;
        let mut guards = Vec::new();
        for part in &earlier[start..] {
            match part {
                Part::Nest(stmt, analysis) if self.is_filled_by(stmt, analysis) => {
                    guards
                        .iter()
                        .all(|&other| excludes(other, stmt.guard))
                        .then_some(())?;
                    guards.push(stmt.guard);
                }
                _ => (leaves_it_alone(part) && !part.stmt().has_effect()).then_some(())?,
            }
        }
        Some(start)
    }

    fn is_filled_by(self, stmt: &Stmt, analysis: &Analysis) -> bool {
        let nest = &analysis.nest;
        let is_as_expected = |own: &Footprint| {
            own.row_offset.is_none() && own.writes == (own.start.base() == self.temporary)
        };
        stmt.as_loop().is_some_and(|inner| inner.carried.is_empty())
            && matches!(analysis.steps[..], [Step::Parallel(_)])
            && analysis.inspector.is_none()
            && analysis.survey.is_none()
            && nest.poststores.is_empty()
            && nest.scratch.is_empty()
            && analysis.footprints.iter().all(is_as_expected)
    }

    /// Has a nest pick its output when it starts. Returns whether it has run and written to the destination.
    fn redirect(self, part: &mut Part) -> Option<Value> {
        let Part::Nest(stmt, analysis) = part else {
            return None;
        };
        let direct = with_output(analysis, self.temporary, self.destination);
        let destination = self.destination.to_word();
        let is_safe = |footprint: &Footprint| {
            let (start, bytes) = footprint.hull();
            let start = start.to_word();
            let is_before = |end: Value, other: Value| !other.binary(Op::ULt, end);
            if footprint.writes {
                is_before(destination, start) & is_before(start + bytes, destination + self.bytes)
            } else {
                is_before(start + bytes, destination)
                    | is_before(destination + self.bytes, start)
                    | in_place::is_output(&direct, footprint.array)
            }
        };
        let distance = destination - self.temporary.to_word();
        let is_aligned = (distance & (widest_store_alignment(analysis) - 1)).equals(0);
        let is_direct = self.guard & is_aligned & logic::all(direct.footprints.iter().map(is_safe));
        let output = self.temporary.renewed();
        **analysis = with_output(analysis, self.temporary, output);
        let choice = is_direct.select(self.destination, self.temporary);
        analysis
            .nest
            .preloads
            .extend(Builder::build(|b| b.define(output, choice)));
        analysis.nest.results.push(is_direct);
        // The original loops, which run if the nest's guard fails, write to the temporary.
        let Kind::Loop(original) = &mut stmt.kind else {
            unreachable!("only loops count as filling the temporary");
        };
        Some(original.carried.push_mut(Carried::new(false.into())).result)
    }
}

fn widest_store_alignment(analysis: &Analysis) -> i64 {
    let mut widest = 1;
    Step::for_each_block(&analysis.steps, &mut |block| {
        walk(block, &mut |stmt| {
            widest = stmt
                .written()
                .map_or(widest, |place| widest.max(place.align))
        });
    });
    widest.into()
}

fn with_output(analysis: &Analysis, old: Value, new: Value) -> Analysis {
    let mut changed = analysis.clone();
    let mut renaming = Substitution::of([(old, new)]);
    for footprint in &mut changed.footprints {
        footprint.start = renaming.value(footprint.start);
    }
    for check in &mut changed.checks {
        check.condition = renaming.value(check.condition);
    }
    for step in &mut changed.steps {
        if let Step::Parallel(kernel) = step {
            renaming.apply(&mut kernel.body);
        }
    }
    renaming.apply(&mut changed.nest.body);
    changed
}
