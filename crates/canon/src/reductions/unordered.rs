//! Folds whose order matters in general, but not with the contributions at hand.
//!
//! An ordered fold keeps the whole body in one piece, and all loops but the outermost serial.

use std::collections::HashSet;

use gridlift_ir::{
    Fold, Kind, Law, Op, Stmt, Substitution, Tie, Type, Value, logic, walk, walk_mut,
};

use super::choice;
use crate::Nest;

/// How deep an expression is searched for its sign.
const MOST_DEPTH: u32 = 6;

/// An operation on words that replaces a fold's law.
struct Replacement {
    op: Op,
    /// The word that the fold starts from.
    initial: Value,
    /// The variable that receives the last word.
    word: Value,
    /// What the original fold comes to, in terms of that.
    result: Value,
    /// A contribution's guard and word, from its guard and operand.
    contribution: Box<dyn Fn(Value, Value) -> (Value, Value)>,
}

pub(super) fn relax(nest: &mut Nest) {
    let inner = nest.inner_variables();
    let mut results = Substitution::default();
    for (number, fold) in nest
        .folds
        .iter_mut()
        .enumerate()
        .filter(|(_, fold)| fold.results.len() == 1)
    {
        let found = last_iteration(&nest.body, number, fold, &inner)
            .or_else(|| by_bits(&nest.body, number, fold));
        let Some(Replacement {
            op,
            initial,
            word,
            result,
            contribution,
        }) = found
        else {
            continue;
        };
        results.insert(fold.results[0], result);
        *fold = Fold {
            law: Law::Operation(op),
            initial: vec![initial],
            results: vec![word],
        };
        walk_mut(&mut nest.body, &mut |stmt| {
            if let Kind::Accumulate { fold, operands } = &mut stmt.kind
                && *fold == number
            {
                (stmt.guard, operands[0]) = contribution(stmt.guard, operands[0]);
            }
        });
    }
    nest.replace_results(&mut results);
}

fn operands(block: &[Stmt], number: usize) -> Vec<Value> {
    let mut found = Vec::new();
    walk(block, &mut |stmt| match &stmt.kind {
        Kind::Accumulate { fold, operands } if *fold == number => found.push(operands[0]),
        _ => {}
    });
    found
}

/// A value that every iteration of a box overwrites is contributed by the last alone.
fn last_iteration(
    body: &[Stmt],
    number: usize,
    fold: &Fold,
    inner: &HashSet<Value>,
) -> Option<Replacement> {
    (fold.law == Law::Last && operands(body, number).len() == 1).then_some(())?;
    let mut block = body;
    let mut runs = Vec::new();
    let mut is_last = Value::from(true);
    while let Some(stmt) = block
        .iter()
        .find(|stmt| !operands(std::slice::from_ref(stmt), number).is_empty())
    {
        runs.push(stmt.guard);
        if let Some(repeated) = stmt.as_loop() {
            runs.push(!repeated.trips()?.less(1));
            is_last = is_last & (repeated.counter + 1).equals(repeated.trips()?);
        }
        block = stmt.body();
    }
    let runs = logic::all(runs);
    let word = Value::variable(Type::I64);
    (!runs.uses_any(|variable| inner.contains(variable))).then(|| Replacement {
        op: Op::Or,
        initial: 0.into(),
        word,
        result: runs.select(word.word_as(fold.initial[0].ty()), fold.initial[0]),
        contribution: Box::new(move |guard, value| (guard & is_last, value.to_word())),
    })
}

/// Where no NaN wins, the order of a minimum or maximum only decides between the two zeros. Numbers without a sign
/// have one zero, and compare as their bits do.
fn by_bits(body: &[Stmt], number: usize, fold: &Fold) -> Option<Replacement> {
    let start = fold.initial[0];
    let ty = fold.initial[0].ty();
    let integer = Type::integer(ty.bits()).filter(|_| ty.is_float())?;
    let word = Value::variable(integer);
    let best = word.cast(Op::Bitcast, ty);
    let (is_maximum, ties_win, result) = match &fold.law {
        &Law::Operation(op @ (Op::FMin(tie) | Op::FMax(tie))) => (
            matches!(op, Op::FMax(_)),
            tie != Tie::First,
            start.binary(op, best),
        ),
        Law::Best(own) => {
            let [_, equal, greater, new_nan, ..] =
                choice::outcomes(own.wins, own.candidate, own.holder)?;
            let wins =
                Substitution::of([(own.candidate, best), (own.holder, start)]).value(own.wins);
            let is_number = !best.binary(Op::FCmp(Op::UNORDERED), best);
            (!new_nan).then(|| (greater, equal, (is_number & wins).select(best, start)))?
        }
        _ => return None,
    };
    // A NaN that replaces a first NaN would be lost, but NaNs count as alike.
    let only_positives_win = is_maximum
        && start
            .real()
            .is_some_and(|first| first > 0.0 || first == 0.0 && !ties_win);
    (only_positives_win
        || operands(body, number)
            .into_iter()
            .all(|key| is_unsigned(key, MOST_DEPTH)))
    .then_some(())?;
    let op = if is_maximum { Op::SMax } else { Op::SMin };
    // Both are the bits of a NaN. Without its sign, any NaN is greater than all numbers.
    let without_sign = word.like(integer.signed_range().1);
    let none = if is_maximum {
        word.like(-1)
    } else {
        without_sign
    };
    let ranked = move |key: Value| {
        let bits = key.cast(Op::Bitcast, integer);
        if is_maximum {
            key.binary(Op::FCmp(Op::UNORDERED), key).select(none, bits)
        } else {
            bits & without_sign
        }
    };
    Some(Replacement {
        op,
        initial: none,
        word,
        result,
        contribution: Box::new(move |guard, key| (guard, ranked(key))),
    })
}

/// Whether a floating-point value is a NaN, or else has a clear sign bit.
fn is_unsigned(value: Value, depth: u32) -> bool {
    let all = |operands: &[Value]| {
        depth > 0
            && operands
                .iter()
                .all(|&operand| is_unsigned(operand, depth - 1))
    };
    let Some((op, operands)) = value.operation() else {
        return value.real().is_some_and(f64::is_sign_positive);
    };
    match op {
        Op::Intrinsic("llvm.fabs") | Op::UIToF => true,
        Op::FMul(_) | Op::Fma(_) if operands[0] == operands[1] => all(&operands[2..]),
        Op::FAdd(_) | Op::FMul(_) | Op::Fma(_) | Op::FDiv | Op::FResize => all(&operands),
        Op::Intrinsic("llvm.sqrt") | Op::FMin(_) | Op::FMax(_) => all(&operands),
        Op::Select => all(&operands[1..]),
        _ => false,
    }
}
