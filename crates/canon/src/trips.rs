//! Works out how often each loop runs, assuming that its counter does not wrap.

use std::mem;

use gridlift_ir::{
    Block, Kind, Loop, Op, Polynomial, Substitution, Type, Value, free_variables, logic, walk_mut,
};

use crate::{assumption, inductions, tidy};

/// Counts and 64-bit bounds are assumed to lie below this, so that sums of a few do not wrap.
const HUGE: i64 = 1 << 56;

/// Counts the loops whose conditions use only variables that are `known` before the nest or are counters.
pub(crate) fn count_all(block: &mut Block, needed: &mut [Value], known: impl Fn(Value) -> bool) {
    let mut results = Substitution::default();
    count_in(block, &mut results, &known);
    for value in needed.iter_mut() {
        *value = results.value(*value);
    }
    tidy(block, needed);
}

/// Inner loops go first, because an outer loop may step by what they add up to.
fn count_in(block: &mut Block, results: &mut Substitution, known: &impl Fn(Value) -> bool) {
    for mut stmt in mem::take(block) {
        let guard = results.value(stmt.guard);
        if let Some(body) = stmt.body_mut() {
            count_in(body, results, known);
        }
        stmt.change_values(&mut |value| results.value(value));
        if let Kind::Loop(inner) = &mut stmt.kind {
            inductions::replace_in(inner);
            if let Some(TripCount { limit, sound, rest }) = trip_count(inner, known) {
                // The assumption is made wherever the loop may run, as finding out where it does would take an inspector.
                let is_known = |test: &Value| !test.uses_any(|&variable| !known(variable));
                block.push(assumption(
                    logic::all(logic::conjuncts(guard).into_iter().filter(is_known)),
                    sound,
                    "a loop's counter would wrap around",
                ));
                inner.limit = Some(limit);
                inner.repeat = rest;
            }
            close_results(inner, guard, results);
        }
        block.push(stmt);
    }
}

/// Counts the loops that step by one to a bound that is data, such as the end of a sparse row. That assumes only
/// that no loop lives through 2⁵⁶ iterations.
pub fn count_by_data(block: &mut Block) {
    walk_mut(block, &mut |stmt| {
        let Kind::Loop(inner) = &mut stmt.kind else {
            return;
        };
        if let Some(last) = inner
            .limit
            .is_none()
            .then(|| steps_to_bound(inner))
            .flatten()
        {
            let last = last.cast(Op::ZExt, Type::I64).binary(Op::UMin, HUGE);
            inner.limit = Some(last + 1);
            inner.repeat = true.into();
        }
    });
}

/// The number of repeats, as an unsigned number.
fn steps_to_bound(inner: &Loop) -> Option<Value> {
    let (op, operands) = inner
        .repeat
        .operands_of(Op::Not)
        .map_or(inner.repeat, |[equal]| equal)
        .operation()?;
    let is_negated = inner.repeat.operands_of::<1>(Op::Not).is_some();
    let &[a, b] = &*operands else {
        return None;
    };
    let varying = inner.varying();
    let (moving, bound) = if op == Op::Eq && b.uses(inner.counter) {
        (b, a)
    } else {
        (a, b)
    };
    let is_steady = !inner
        .repeat
        .uses_any(|variable| *variable != inner.counter && varying.contains(variable));
    (is_steady && moving.ty().is_integer() && !bound.uses(inner.counter)).then_some(())?;
    let (slope, _) = Polynomial::of(moving).linear_in(inner.counter)?;
    let step = slope.as_constant()?;
    let start = moving.replaced(inner.counter, 0.into());
    match (op, is_negated, step) {
        (Op::Eq, true, 1) => Some(bound - start),
        (Op::SLt | Op::ULt, false, 1) => Some(start.binary(op, bound).select(bound - start, 0)),
        // Fortran counts down what is left of a section.
        (Op::Eq, true, -1) => Some(start - bound),
        (Op::SLt | Op::ULt, true, -1) if bound.signed().is_some_and(|least| least > 0) => Some(
            start
                .binary(op, bound)
                .select(start.like(0), start - bound + 1),
        ),
        _ => None,
    }
}

/// Replaces the results that depend only on the last value of the counter.
fn close_results(inner: &mut Loop, guard: Value, results: &mut Substitution) {
    let Some(trips) = inner.trips() else { return };
    let varying = inner.varying();
    let counter = inner.counter;
    let mut used = free_variables(&inner.body);
    used.extend(
        inner
            .carried
            .iter()
            .flat_map(|carried| carried.next.variables().to_vec()),
    );
    inner.carried.retain(|carried| {
        let open = used.contains(&carried.current)
            || carried
                .next
                .uses_any(|v| *v != counter && varying.contains(v));
        if !open {
            results.insert(
                carried.result,
                guard.select(carried.next.replaced(counter, trips - 1), carried.initial),
            );
        }
        open
    });
}

/// How long a loop runs.
struct TripCount {
    /// The most iterations, which is at least 1.
    limit: Value,
    /// The condition under which that is right.
    sound: Value,
    /// The tests that may end the loop sooner.
    rest: Value,
}

/// The first iteration in which a test is false.
struct LastIteration {
    last: Value,
    /// The condition under which that is right.
    sound: Value,
}

fn trip_count(inner: &Loop, known: &impl Fn(Value) -> bool) -> Option<TripCount> {
    let varying = inner.varying();
    let unknown = |&variable: &Value| {
        variable != inner.counter && (varying.contains(&variable) || !known(variable))
    };
    let mut lasts = Vec::new();
    let mut sound = Value::from(true);
    let mut rest = Value::from(true);
    let mut earlier = Value::from(true);
    for written in logic::conjuncts(inner.repeat) {
        // A later test matters only where the earlier ones hold.
        let test = logic::given(earlier, written);
        earlier = earlier & written;
        match Some(test)
            .filter(|test| !test.uses_any(unknown))
            .and_then(|test| last_iteration(test, inner.counter))
        {
            Some(found) => {
                lasts.push(found.last);
                sound = sound & found.sound;
            }
            None => rest = rest & test,
        }
    }
    let min = |a: Value, b: Value| {
        if Polynomial::of(a) == Polynomial::of(b) {
            a
        } else {
            a.min(b)
        }
    };
    let limit = lasts.into_iter().reduce(min)? + 1;
    Some(TripCount {
        limit: inner.limit.map_or(limit, |known| known.min(limit)),
        sound,
        rest,
    })
}

fn last_iteration(test: Value, counter: Value) -> Option<LastIteration> {
    if !test.uses(counter) {
        return Some(LastIteration {
            last: test.select(HUGE.into(), 0),
            sound: true.into(),
        });
    }
    let (negated, comparison) = test
        .operands_of(Op::Not)
        .map_or((false, test), |[inner]| (true, inner));
    let (op, operands) = comparison.operation()?;
    match (op, negated) {
        (Op::Eq, true) => until_equal(operands[0], operands[1], counter),
        (Op::SLt | Op::ULt, false) => {
            while_less(operands[0], operands[1], op == Op::SLt, 0, counter)
        }
        (Op::SLt | Op::ULt, true) => {
            while_less(operands[1], operands[0], op == Op::SLt, 1, counter)
        }
        _ => None,
    }
}

fn until_equal(a: Value, b: Value, counter: Value) -> Option<LastIteration> {
    let Some((slope, gap)) = Polynomial::of(a - b).linear_in(counter) else {
        // One side is widened, so it steps evenly only while it stays in its own range.
        if a.ty() != Type::I64 {
            return None;
        }
        let a = Line::of(a, true, counter)?;
        let b = Line::of(b, true, counter)?;
        let closing = (a.slope - b.slope)
            .signed()
            .filter(|step| matches!(step, 1 | -1))?;
        let last = (b.start - a.start) * closing;
        let sound = !last.less(0) & a.stays_in_range(last) & b.stays_in_range(last);
        return Some(LastIteration { last, sound });
    };
    let Some(step) = slope
        .as_constant()
        .filter(|&step| step != 0 && step != i64::MIN)
    else {
        let step = slope.to_value(a.ty()).resized(Type::I64);
        let distance = (-gap).to_value(a.ty()).resized(Type::I64);
        let last = distance.binary(Op::SDiv, step);
        let sound = !step.equals(0) & (last * step).equals(distance) & in_range(last, 0, HUGE);
        return Some(LastIteration { last, sound });
    };
    let distance = gap * Polynomial::from(-step.signum());
    let step = step.abs();
    let (quotient, rest) = distance.divided_by_monomial(&[], step);
    if a.ty() == Type::I64 && rest.is_zero() {
        let last = quotient.to_value(Type::I64);
        return Some(LastIteration {
            last,
            sound: in_range(last, 0, HUGE / step),
        });
    }
    let distance = distance.to_value(a.ty()).cast(Op::ZExt, Type::I64);
    Some(LastIteration {
        last: distance / step,
        sound: (distance % step).equals(0) & in_range(distance, 0, HUGE),
    })
}

/// For `a < b + slack`.
fn while_less(
    a: Value,
    b: Value,
    signed: bool,
    slack: i64,
    counter: Value,
) -> Option<LastIteration> {
    let a = Line::of(a, signed, counter)?;
    let b = Line::of(b, signed, counter)?;
    let closing = a.slope - b.slope;
    let gap = Polynomial::of(b.start - a.start + slack).to_value(Type::I64);
    // A loop that tests at its end is entered only if the test held one step earlier, unless it is a `do` loop.
    let last = (gap + (closing - 1)).div_floor(closing);
    let sound = !last.less(0)
        & in_range(closing, 1, 1 << 32)
        & a.stays_in_range(last)
        & b.stays_in_range(last);
    Some(LastIteration { last, sound })
}

fn in_range(value: Value, least: i64, greatest: i64) -> Value {
    !value.less(least) & value.at_most(greatest)
}

/// An integer that changes evenly, in 64 bits, and the range in which its own type agrees.
struct Line {
    start: Value,
    slope: Value,
    least: i64,
    greatest: i64,
}

impl Line {
    fn of(value: Value, signed: bool, counter: Value) -> Option<Self> {
        if let Some((op @ (Op::SExt | Op::ZExt), narrow)) =
            value.operation().filter(|_| value.uses(counter))
        {
            let line = Self::of(narrow[0], op == Op::SExt, counter)?;
            return Some(Self {
                least: if signed { line.least } else { 0 },
                ..line
            });
        }
        let ty = value.ty();
        let (slope, _) = Polynomial::of(value).linear_in(counter)?;
        let start = value
            .replaced(counter, 0.into())
            .cast(if signed { Op::SExt } else { Op::ZExt }, Type::I64);
        let (least_signed, greatest_signed) = ty.signed_range();
        let (least, greatest) = match (ty == Type::I64, signed) {
            (true, _) => (if signed { -HUGE } else { 0 }, HUGE),
            (false, true) => (least_signed, greatest_signed),
            (false, false) => (0, 2 * greatest_signed + 1),
        };
        Some(Self {
            start,
            slope: slope.to_value(ty).resized(Type::I64),
            least,
            greatest,
        })
    }

    fn stays_in_range(&self, last: Value) -> Value {
        let Self {
            least, greatest, ..
        } = *self;
        in_range(self.start, least, greatest)
            & in_range(self.start + self.slope * last, least, greatest)
    }
}
