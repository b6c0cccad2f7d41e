//! Minima and maxima that are spelt as a test, with whatever is recorded beside them, such as an index.
//!
//! No spelling is matched. The test is tried on keys that cover every outcome of a comparison, and must behave as an
//! order does.

use gridlift_ir::{Choice, Law, Op, Substitution, Type, Value, logic};

use super::Step;

/// Tests of other things than the two keys, which decide whether there is a candidate at all.
const MOST_SIDE_CONDITIONS: usize = 4;

/// The outcomes of a test where the candidate is less, equal or greater, is a NaN, meets a NaN, and both.
type Outcomes = [bool; 6];

/// What a test does with the candidates for the best key.
struct Behaviour {
    /// Whether there is a candidate at all.
    active: Value,
    outcomes: Outcomes,
    /// Whether the candidate replaces the holder, if there is one.
    wins: Value,
}

pub(super) fn step(before: &[Value], after: &[Value]) -> Option<Step> {
    let holder = before[0];
    let (key_test, key) = replacement(after[0], holder)?;
    let companions = after[1..]
        .iter()
        .zip(&before[1..])
        .map(|(&new, &old)| replacement(new, old));
    let (tests, mut operands): (Vec<_>, Vec<_>) = companions.collect::<Option<_>>()?;
    // Integer keys that tie are the same, so their own test need not break ties as their companions' does.
    let test = tests.first().copied().unwrap_or(key_test);
    operands.insert(0, key);
    let is_fresh = |value: &Value| !value.uses_any(|variable| before.contains(variable));
    (operands.iter().all(is_fresh) && tests.iter().all(|&other| other == test)).then_some(())?;

    let candidate = Value::variable(holder.ty());
    let Behaviour {
        active,
        outcomes,
        wins,
    } = behaviour(test, key, holder, candidate)?;
    let mut of_key = behaviour(key_test, key, holder, candidate)?;
    if holder.ty().is_integer() {
        of_key.outcomes[1] = outcomes[1];
    }
    let [less, _, greater, new_nan, old_nan, both] = outcomes;
    let nan_restarts = new_nan && old_nan;
    let is_order = less != greater && (new_nan && !old_nan || both == new_nan);
    (is_order && of_key.outcomes == outcomes && of_key.active == active && is_fresh(&active))
        .then_some(())?;
    let (least, greatest) = extremes(wins, holder.ty())?;
    let law = Law::Best(Choice {
        candidate,
        holder,
        wins,
        worst: if less { greatest } else { least },
        nan_restarts,
    });
    (extremes(key_test, holder.ty()) == Some((least, greatest))).then(|| Step {
        law: Some(law),
        contributions: vec![(active, operands)],
    })
}

/// Whether two steps follow one law.
pub(super) fn same_law(a: &Option<Law>, b: &Option<Law>) -> bool {
    match (a, b) {
        (Some(Law::Best(a)), Some(Law::Best(b))) => {
            a.worst == b.worst
                && outcomes(a.wins, a.candidate, a.holder)
                    == outcomes(b.wins, b.candidate, b.holder)
        }
        _ => a == b,
    }
}

/// When `old` is replaced, and by what.
fn replacement(new: Value, old: Value) -> Option<(Value, Value)> {
    let (op, operands) = new.operation()?;
    if op == Op::Select {
        let (test, arm) = match *operands {
            [test, arm, kept] if kept == old => (test, arm),
            [test, kept, arm] if kept == old => (!test, arm),
            _ => return None,
        };
        let (inner_test, value) = if arm.uses(old) {
            replacement(arm, old)?
        } else {
            (true.into(), arm)
        };
        return Some((test & inner_test, value));
    }
    let other = *operands
        .iter()
        .find(|&&operand| operand != old)
        .filter(|_| operands.contains(&old))?;
    match op {
        Op::SMin => Some((other.less(old), other)),
        Op::SMax => Some((old.less(other), other)),
        Op::UMin => Some((other.binary(Op::ULt, old), other)),
        Op::UMax => Some((old.binary(Op::ULt, other), other)),
        _ => None,
    }
}

fn behaviour(test: Value, key: Value, holder: Value, candidate: Value) -> Option<Behaviour> {
    let compares_keys = |atom: Value| {
        let is_key = |operand: &Value| *operand == key || *operand == holder;
        atom.operation().is_some_and(|(op, operands)| match op {
            // Being a NaN is tested against any constant.
            Op::FCmp(Op::UNORDERED | 7) => operands
                .iter()
                .all(|operand| is_key(operand) || operand.bits().is_some()),
            _ => op.is_comparison() && operands.iter().all(is_key),
        })
    };
    let sides: Vec<_> = logic::atoms(test)
        .into_iter()
        .filter(|&atom| !compares_keys(atom))
        .collect();
    (sides.len() <= MOST_SIDE_CONDITIONS).then_some(())?;
    let mut found: Option<Behaviour> = None;
    for case in 0..1_u32 << sides.len() {
        let truths = || {
            sides
                .iter()
                .enumerate()
                .map(|(bit, &side)| (side, Value::from(case >> bit & 1 == 1)))
        };
        let wins = Substitution::of(truths().chain([(key, candidate)])).value(test);
        let seen = outcomes(wins, candidate, holder)?;
        if seen != [false; 6] {
            let so_far = found.get_or_insert(Behaviour {
                active: false.into(),
                outcomes: seen,
                wins,
            });
            if so_far.outcomes != seen {
                return None;
            }
            so_far.active =
                so_far.active | logic::all(truths().map(|(side, truth)| side.equals(truth)));
        }
    }
    found.map(|found| Behaviour {
        active: logic::minimise(found.active),
        ..found
    })
}

pub(super) fn outcomes(wins: Value, candidate: Value, holder: Value) -> Option<Outcomes> {
    let ty = holder.ty();
    let nan = f64::NAN;
    let key = |number: f64| {
        if ty.is_float() {
            Value::float(ty, number)
        } else {
            Value::constant(ty, number as i64)
        }
    };
    let mut seen = [false; 6];
    let cases = [
        (1.0, 2.0),
        (1.0, 1.0),
        (2.0, 1.0),
        (nan, 1.0),
        (1.0, nan),
        (nan, nan),
    ];
    for (outcome, (new, old)) in seen
        .iter_mut()
        .zip(cases)
        .take(if ty.is_float() { 6 } else { 3 })
    {
        *outcome = Substitution::of([(candidate, key(new)), (holder, key(old))])
            .value(wins)
            .bits()?
            == 1;
    }
    Some(seen)
}

/// The ends of the one order that a test uses.
fn extremes(test: Value, ty: Type) -> Option<(Value, Value)> {
    if ty.is_float() {
        return Some((
            Value::float(ty, f64::NEG_INFINITY),
            Value::float(ty, f64::INFINITY),
        ));
    }
    let uses = |op| {
        logic::atoms(test).iter().any(|atom| {
            atom.operands_of::<2>(op)
                .is_some_and(|[a, b]| a.ty() == ty && a.bits().or(b.bits()).is_none())
        })
    };
    let (least, greatest) = match (uses(Op::SLt), uses(Op::ULt)) {
        (true, false) => ty.signed_range(),
        (false, true) => (0, -1),
        _ => return None,
    };
    Some((Value::constant(ty, least), Value::constant(ty, greatest)))
}
