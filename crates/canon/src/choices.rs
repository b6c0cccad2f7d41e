//! An access at one of two addresses becomes a guarded access at each, whose subscripts are regular again.

use std::collections::BTreeSet;
use std::{mem, slice};

use gridlift_ir::{Block, Kind, Op, Stmt, Substitution, Type, Value, free_variables, walk};

/// A part of an address that takes one of two values.
struct Choice {
    test: Value,
    part: Value,
    if_true: Value,
    if_false: Value,
}

pub(crate) fn split(block: &mut Block) {
    let outer = free_variables(block);
    split_in(
        block,
        &|stmt| of_arrays(stmt, &outer),
        &mut Substitution::default(),
    );

    let mut regular = outer;
    walk(block, &mut |stmt| {
        regular.extend(stmt.as_loop().map(|inner| inner.counter))
    });
    split_in(
        block,
        &|stmt| of_neighbours(stmt, &regular),
        &mut Substitution::default(),
    );
}

/// An access through a choice of two arrays that changes within the nest.
fn of_arrays(stmt: &Stmt, outer: &BTreeSet<Value>) -> Option<Choice> {
    let base = stmt.access()?.0.address.base();
    let [test, if_true, if_false] = base.operands_of(Op::Select)?;
    base.uses_any(|variable| !outer.contains(variable))
        .then_some(Choice {
            test,
            part: base,
            if_true,
            if_false,
        })
}

/// A load from one of two cells that the counters name, as an upwind scheme picks its donor by the sign of a flux.
/// All variables but the `regular` ones are data.
fn of_neighbours(stmt: &Stmt, regular: &BTreeSet<Value>) -> Option<Choice> {
    let Kind::Load { place, .. } = stmt.kind else {
        return None;
    };
    let uses_data = |value: Value| value.uses_any(|variable| !regular.contains(variable));
    // If one test is all that the data decides, any path through the operations that use data leads to it.
    let mut part = place.address;
    let test = loop {
        let (op, operands) = part.operation()?;
        part = *operands.iter().find(|&&operand| uses_data(operand))?;
        // LLVM writes a choice between neighbours as the sum of one of them and the test.
        let is_added = matches!(op, Op::ZExt | Op::SExt) && part.ty() == Type::BOOL;
        if is_added || op == Op::Select && part == operands[0] {
            break part;
        }
    };
    let is_settled = |outcome: bool| !uses_data(place.address.replaced(test, outcome.into()));
    let choice = Choice {
        test,
        part: test,
        if_true: true.into(),
        if_false: false.into(),
    };
    (is_settled(true) && is_settled(false)).then_some(choice)
}

fn split_in(
    block: &mut Block,
    find: &impl Fn(&Stmt) -> Option<Choice>,
    results: &mut Substitution,
) {
    for mut stmt in mem::take(block) {
        if let Some(body) = stmt.body_mut() {
            split_in(body, find, results);
        }
        stmt.change_values(&mut |value| results.value(value));
        let Some(choice) = find(&stmt) else {
            block.push(stmt);
            continue;
        };
        let arm = |taken: Value, value: Value| {
            let arm = Substitution::of([(choice.part, value)])
                .copy(slice::from_ref(&stmt))
                .remove(0);
            Stmt {
                guard: stmt.guard & taken,
                ..arm
            }
        };
        let mut arms = vec![
            arm(choice.test, choice.if_true),
            arm(!choice.test, choice.if_false),
        ];
        split_in(&mut arms, find, results);
        if let Kind::Load { result, .. } = stmt.kind {
            let merge = |rest: Value, arm: &Stmt| arm.guard.select(arm.definitions()[0], rest);
            results.insert(
                result,
                arms[1..].iter().fold(arms[0].definitions()[0], merge),
            );
        }
        block.extend(arms);
    }
}
