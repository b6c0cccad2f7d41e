//! Sums that must keep their order, taken out of the loop that works out their terms.
//!
//! The iterations leave their terms in arrays, and a second loop combines those in the source's order.

use std::collections::{BTreeSet, HashSet};

use gridlift_ir::{
    Builder, Carried, Fold, Kind, Law, Loop, Memory, Op, Stmt, Substitution, Type, Value,
    defined_variables, free_variables, logic,
};

use crate::{Nest, weight};

/// The weight of an iteration that makes storing its terms and reading them again negligible.
const LEAST_WEIGHT: f64 = 100.0;
const MOST_TERMS: usize = 8;
const MOST_HEAVY_ITERATIONS: i64 = 1 << 26;
const MOST_ITERATIONS: i64 = 1 << 32;

/// Which sums get a loop of their own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Postponement {
    /// Those of the outermost loop, if their terms are far more work than adding them is.
    OfHeavyTerms,
    /// Also light ones, and those that run on through inner loops. This suits a GPU, which has no quick single thread.
    OfAllTerms,
}

/// The loops down which some values are carried.
struct Descent {
    /// The position of each inner loop in the body around it.
    path: Vec<usize>,
    /// Those of the innermost loop, in the order of the outermost's.
    carried: Vec<Carried>,
    /// The number of the innermost loop's iteration among all of its iterations, and how many those are.
    slot: Value,
    slots: Value,
    /// The same count as a real number, which cannot overflow.
    real_slots: Value,
}

/// Moves all that the loop at `position` still carries to a loop of its own, if the body uses none of it.
pub(super) fn postpone(nest: &mut Nest, position: usize, which: Postponement) -> Option<()> {
    let first = nest.body[position].clone();
    let root = first.as_loop()?;
    let descent = Descent::from(root)?;
    let mut varying = defined_variables(&root.body);
    if !descent.path.is_empty() {
        varying.extend(root.varying());
        varying.retain(|&variable| descent.carried.iter().all(|own| own.current != variable));
    }
    let terms = terms(&descent.carried, &varying);
    let (is_wanted, is_few) = match which {
        Postponement::OfHeavyTerms => (
            descent.path.is_empty() && is_heavy(root),
            descent.slots.less(MOST_HEAVY_ITERATIONS),
        ),
        Postponement::OfAllTerms => (
            true,
            (descent.real_slots).less(Value::from(MOST_ITERATIONS as f64)),
        ),
    };
    (is_wanted && terms.len() <= MOST_TERMS).then_some(())?;

    let arrays: Vec<_> = terms
        .into_iter()
        .map(|term| (term, Value::variable(Type::PTR).named("scratch")))
        .collect();
    let mut stripped = first.clone();
    let innermost = descent.without_carried(&mut stripped)?;
    innermost.body.extend(Builder::build(|b| {
        for (term, array) in &arrays {
            b.store(Memory::Host, array.offset(descent.slot * 8), term.to_word());
        }
    }));
    let inputs = free_variables(std::slice::from_ref(&first));
    (free_variables(std::slice::from_ref(&stripped)).iter())
        .all(|used| inputs.contains(used) || arrays.iter().any(|(_, array)| array == used))
        .then_some(())?;
    nest.body[position] = stripped;

    let mut b = Builder::default();
    let mut results = Substitution::default();
    let initial: Vec<_> = root.carried.iter().map(|carried| carried.initial).collect();
    let lasts = b.fold(descent.slots, &initial, |b, index, current| {
        let stored = |&(term, array): &(Value, Value)| {
            (
                term,
                b.load(Memory::Host, array.offset(index * 8), Type::I64)
                    .word_as(term.ty()),
            )
        };
        let own = (descent.carried.iter())
            .map(|carried| carried.current)
            .zip(current.iter().copied());
        let mut known = Substitution::of(
            [(root.counter, index)]
                .into_iter()
                .chain(arrays.iter().map(stored))
                .chain(own),
        );
        (descent.carried.iter())
            .map(|carried| known.value(carried.next))
            .collect()
    });
    for (carried, last) in root.carried.iter().zip(lasts) {
        let word = Value::variable(Type::I64);
        b.push(Kind::Accumulate {
            fold: nest.folds.len(),
            operands: vec![last.to_word()],
        });
        nest.folds.push(Fold {
            law: Law::Operation(Op::Or),
            initial: vec![0.into()],
            results: vec![word],
        });
        results.insert(carried.result, word.word_as(last.ty()));
    }
    nest.body.extend(b.finish().into_iter().map(|stmt| Stmt {
        line: first.line,
        ..stmt
    }));
    let bytes = descent.slots.max(1) * 8;
    nest.scratch
        .extend(arrays.iter().map(|&(_, array)| (array, bytes)));
    nest.require(
        first.guard & is_few,
        "the iterations together need too much scratch memory",
    );
    nest.replace_results(&mut results);
    Some(())
}

fn is_heavy(root: &Loop) -> bool {
    let is_long = |stmt: &Stmt| {
        stmt.as_loop()
            .is_some_and(|inner| inner.limit.and_then(Value::signed).is_none())
    };
    root.body.iter().any(is_long) || weight(&root.body) >= LEAST_WEIGHT
}

impl Descent {
    /// Follows the carried values down to the loop whose body does not use them.
    fn from(root: &Loop) -> Option<Self> {
        let varying = root.varying();
        let mut descent = Self {
            path: Vec::new(),
            carried: root.carried.clone(),
            slot: root.counter,
            slots: root.trips()?,
            real_slots: root.trips()?.to_real(),
        };
        let mut body = &root.body;
        while let Some(position) = body.iter().position(|stmt| descent.is_used_by(stmt)) {
            let stmt = &body[position];
            let inner = stmt.as_loop()?;
            let trips = stmt.guard.select(inner.trips()?.max(0), 0);
            (!trips.uses_any(|variable| varying.contains(variable))).then_some(())?;
            let continuations = descent.carried.iter().map(|own| continuation(own, stmt));
            descent.carried = continuations.collect::<Option<_>>()?;
            descent.path.push(position);
            descent.slot = descent.slot * trips + inner.counter;
            descent.slots = descent.slots * trips;
            descent.real_slots = descent.real_slots * trips.to_real();
            body = &inner.body;
        }
        Some(descent)
    }

    fn is_used_by(&self, stmt: &Stmt) -> bool {
        let used = free_variables(std::slice::from_ref(stmt));
        self.carried.iter().any(|own| used.contains(&own.current))
    }

    /// Takes the values out of each of the loops, and returns the innermost.
    fn without_carried<'a>(&self, root: &'a mut Stmt) -> Option<&'a mut Loop> {
        let Kind::Loop(outermost) = &mut root.kind else {
            return None;
        };
        let mut removed = std::mem::take(&mut outermost.carried);
        let mut around = &mut **outermost;
        for &position in &self.path {
            let stmt = &mut around.body[position];
            let continuations = removed.iter().map(|own| continuation(own, stmt));
            removed = continuations.collect::<Option<_>>()?;
            let Kind::Loop(inner) = &mut stmt.kind else {
                return None;
            };
            (inner.carried).retain(|own| removed.iter().all(|gone| gone.current != own.current));
            around = inner;
        }
        Some(around)
    }
}

/// The value of an inner loop that starts from one of the outer loop's, and alone makes its next.
fn continuation(outer: &Carried, stmt: &Stmt) -> Option<Carried> {
    let skipped = logic::given(!stmt.guard, outer.next);
    let continues = |own: &&Carried| {
        own.initial == outer.current
            && logic::given(stmt.guard, outer.next) == own.result
            && (stmt.guard.is_true() || skipped == own.result || skipped == outer.current)
    };
    stmt.as_loop()?.carried.iter().find(continues).copied()
}

/// The largest parts of the carried values that come from the body alone.
fn terms(carried: &[Carried], of_body: &HashSet<Value>) -> BTreeSet<Value> {
    let mut found = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<_> = carried.iter().map(|carried| carried.next).collect();
    while let Some(value) = pending.pop() {
        match value.operation() {
            _ if !seen.insert(value) || !value.uses_any(|variable| of_body.contains(variable)) => {}
            Some((_, operands)) if carried.iter().any(|own| value.uses(own.current)) => {
                pending.extend(operands.iter())
            }
            _ => drop(found.insert(value)),
        }
    }
    found
}
