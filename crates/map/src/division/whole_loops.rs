//! Loops that the division leaves to the host, but that a recipe for one kind of place does better to take as a whole.

use gridlift_canon::{Context, count_by_data};
use gridlift_ir::{
    Builder, Callee, Carried, Kind, Loop, Memory, Polynomial, Region, Stmt, Substitution, Type,
    Value, free_variables, walk_mut,
};
use gridlift_poly::{CONFLICT, Check, Step};

use super::{Division, Part, blocks, forwarding, schedule};
use crate::recipes::Repetition;
use crate::recipes::gpu::has_time_tiles;
use crate::shape::closure::Closure;
use crate::shape::periodic;

/// An equation of second order in time rotates three arrays. With more, two cycles would reach too far for a tile.
const LONGEST_CYCLE: usize = 3;

/// Gives the parts that replace a host's loop, from the loop and the parts of its body.
type Rewrite = fn(&Stmt, &[Part], &Context) -> Option<Vec<Part>>;

const FOR_CORES: &[Rewrite] = &[as_closure];
const FOR_GPU: &[Rewrite] = &[as_closure, in_cycles, with_copies_by_rows];

impl Division {
    pub(crate) fn for_cores(&self, region: &Region) -> Self {
        let mut parts = rewritten(&self.parts, &self.context, FOR_CORES);
        forwarding::forward_copies(&mut parts, region);
        Self {
            parts,
            ..self.clone()
        }
    }

    pub(crate) fn for_gpu(&self) -> Result<Self, String> {
        if has_survey(&self.parts) {
            return Err(
                "it stores through a cursor that data moves, which only the cores do".into(),
            );
        }
        let parts = rewritten(&self.parts, &self.context, FOR_GPU);
        Ok(Self {
            parts: blocks::with_launches_for_each(&parts, &self.context),
            ..self.clone()
        })
    }
}

fn has_survey(parts: &[Part]) -> bool {
    parts.iter().any(|part| match part {
        Part::Nest(_, found) => found.survey.is_some(),
        Part::Loop(_, inner) => has_survey(inner),
        Part::Plain(_) | Part::Zeroing(..) => false,
    })
}

fn rewritten(parts: &[Part], context: &Context, ways: &[Rewrite]) -> Vec<Part> {
    let rewrite = |part: &Part| {
        let Part::Loop(stmt, inner) = part else {
            return vec![part.clone()];
        };
        let whole = inner
            .iter()
            .all(is_sweep)
            .then(|| ways.iter().find_map(|way| way(stmt, inner, context)));
        whole
            .flatten()
            .unwrap_or_else(|| vec![Part::Loop(stmt.clone(), rewritten(inner, context, ways))])
    };
    parts.iter().flat_map(rewrite).collect()
}

/// Whether a part may be a step of a stencil or of a closure.
fn is_sweep(part: &Part) -> bool {
    let is_box =
        |step: &Step| matches!(step, Step::Parallel(kernel) if kernel.dimensions.len() <= 3);
    match part {
        Part::Nest(_, found) => found.steps.iter().all(is_box),
        other => matches!(other, Part::Plain(stmt) if stmt.access().is_some()),
    }
}

fn as_closure(stmt: &Stmt, inner: &[Part], context: &Context) -> Option<Vec<Part>> {
    let [Part::Nest(_, pass)] = inner else {
        return None;
    };
    let rules_out_conflicts = |check: &Check| check.otherwise == CONFLICT;
    pass.inspected_checks
        .iter()
        .any(rules_out_conflicts)
        .then_some(())?;
    let whole = schedule(stmt, context).ok()?;
    let [Step::Repeat(pivots, steps)] = &whole.steps[..] else {
        return None;
    };
    let [Step::Wavefront(kernel)] = &steps[..] else {
        return None;
    };
    Closure::of(*pivots, kernel).map(|_| vec![Part::Nest(stmt.clone(), Box::new(whole.clone()))])
}

/// A time loop that swaps or rotates its arrays has them back in place after a few rounds. So such cycles of rounds make a
/// plain stencil, and the loop itself runs the last few.
fn in_cycles(stmt: &Stmt, inner: &[Part], context: &Context) -> Option<Vec<Part>> {
    let mut counted = vec![stmt.clone()];
    count_by_data(&mut counted);
    let rounds = counted[0].as_loop()?.trips()?;
    let original = stmt.as_loop()?;
    let mut used = free_variables(&original.body);
    used.extend(
        original
            .carried
            .iter()
            .flat_map(|carried| carried.next.variables().to_vec()),
    );
    let swapped: Vec<_> = original
        .carried
        .iter()
        .filter(|carried| used.contains(&carried.current))
        .collect();
    let given = |state: &[Value]| {
        Substitution::of(
            swapped
                .iter()
                .map(|carried| carried.current)
                .zip(state.iter().copied()),
        )
    };
    let after = |state: &[Value]| {
        swapped
            .iter()
            .map(|carried| given(state).value(carried.next))
            .collect::<Vec<_>>()
    };
    let varying = original.varying();
    let mut states = vec![Vec::from_iter(swapped.iter().map(|own| own.initial))];
    loop {
        let next = after(&states[states.len() - 1]);
        if next == states[0] {
            break;
        }
        let is_known = |value: &Value| !value.uses_any(|v| varying.contains(v));
        (states.len() < LONGEST_CYCLE && next.iter().all(is_known)).then_some(())?;
        states.push(next);
    }
    let length = Some(states.len() as i64).filter(|&length| length > 1)?;

    let cycle = Value::variable(Type::I64);
    let cycles = (rounds - 1).max(0) / length;
    let round = |(offset, state): (i64, &Vec<Value>)| {
        let mut here = given(state);
        here.insert(original.counter, cycle * length + offset);
        here.copy(&original.body)
    };
    let whole = Loop::counted(cycle, cycles, (0..).zip(&states).flat_map(round).collect());
    let whole = Stmt {
        guard: stmt.guard & !cycles.less(1),
        ..stmt.with_kind(Kind::Loop(Box::new(whole)))
    };
    let whole = as_stencil(whole, context)?;

    let counter = Carried {
        current: original.counter,
        next: original.counter + 1,
        ..Carried::new(cycles * length)
    };
    let limit = original.limit.map(|limit| limit - cycles * length);
    let carried = [&original.carried[..], &[counter]].concat();
    let rest = Loop {
        counter: original.counter.renewed(),
        limit,
        carried,
        ..original.clone()
    };
    Some(vec![
        whole,
        Part::Loop(stmt.with_kind(Kind::Loop(Box::new(rest))), inner.to_vec()),
    ])
}

/// A time loop that copies a whole plane back in one call. If that is so many rows, the copy is one more sweep.
fn with_copies_by_rows(stmt: &Stmt, inner: &[Part], context: &Context) -> Option<Vec<Part>> {
    let mut rounds = stmt
        .as_loop()
        .filter(|rounds| rounds.carried.is_empty())?
        .clone();
    let is_copy = |stmt: &Stmt| {
        matches!(
            stmt.kind,
            Kind::Call {
                callee: Callee::Copy,
                ..
            }
        )
    };
    rounds.body.iter().any(is_copy).then_some(())?;
    let field = inner.iter().find_map(|part| {
        let Part::Nest(_, found) = part else {
            return None;
        };
        let stencil = periodic::or_bounded::<2>(rounds.counter, &found.steps)?;
        stencil.fields.first().copied()
    })?;
    let ty = field.ty;
    let pitch = field.strides[0];
    let mut fits = !pitch.less(1);
    for copy in rounds.body.iter_mut().filter(|stmt| is_copy(stmt)) {
        let Kind::Call { arguments, .. } = &copy.kind else {
            continue;
        };
        let &[to, from, bytes, _] = &arguments[..] else {
            return None;
        };
        let columns = Polynomial::of(pitch).divided_by_monomial(&[], ty.bytes());
        (to.base() != from.base() && columns.1.is_zero()).then_some(())?;
        let is_aligned = |start: Value| (start.to_word() % ty.bytes()).equals(0);
        let rows = bytes / pitch.max(1);
        fits =
            fits & !rows.less(1) & (rows * pitch).equals(bytes) & is_aligned(to) & is_aligned(from);
        let mut sweep = Builder::build(|b| {
            b.repeat(rows, |b, row| {
                b.repeat(columns.0.to_value(Type::I64), |b, column| {
                    let offset = row * pitch + column * ty.bytes();
                    let element = b.load(Memory::Host, from.offset(offset), ty);
                    b.store(Memory::Host, to.offset(offset), element);
                });
            });
        });
        walk_mut(&mut sweep, &mut |own| own.line = copy.line);
        copy.kind = sweep.pop()?.kind;
    }
    let outer = free_variables(std::slice::from_ref(stmt));
    (!fits.uses_any(|variable| !outer.contains(variable))).then_some(())?;
    let whole = Stmt {
        guard: stmt.guard & fits,
        ..stmt.with_kind(Kind::Loop(Box::new(rounds)))
    };
    let whole = Substitution::default().copy(&[whole]).pop()?;
    Some(vec![
        as_stencil(whole, context)?,
        Part::Loop(
            Stmt {
                guard: stmt.guard & !fits,
                ..stmt.clone()
            },
            inner.to_vec(),
        ),
    ])
}

fn as_stencil(time_loop: Stmt, context: &Context) -> Option<Part> {
    let whole = schedule(&time_loop, context)
        .ok()
        .filter(|whole| whole.inspector.is_none())?;
    let [Step::Repeat(rounds, steps)] = &whole.steps[..] else {
        return None;
    };
    let repetition = Repetition {
        rounds: *rounds,
        steps: steps.clone(),
    };
    has_time_tiles(&repetition).then(|| Part::Nest(time_loop, Box::new(whole)))
}
