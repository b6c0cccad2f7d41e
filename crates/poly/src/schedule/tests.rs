//! Blinds the scheduler to dependences, and expects the legality check to notice.

use gridlift_canon::Nest;
use gridlift_ir::{Builder, Cause, Memory, Type, Value};

use super::Scheduler;
use crate::model::Model;
use crate::{Aliasing, OPERATIONS};

/// An array, and the distances from row `i` and column `j`.
type Element = (usize, i64, i64);

/// A square nest of copies from the second element of each pair to the first.
fn nest(copies: &[(Element, Element)]) -> Nest {
    let n = Value::variable(Type::I64);
    let arrays = [(); 2].map(|()| Value::variable(Type::PTR));
    let body = Builder::build(|b| {
        b.repeat(n, |b, i| {
            for &(to, from) in copies {
                b.repeat(n - 2, |b, j| {
                    let address = |(array, down, right): Element| {
                        arrays[array].offset(((i + down) * n + j + right) * 8)
                    };
                    let value = b.load(Memory::Host, address(from), Type::F64);
                    b.store(Memory::Host, address(to), value);
                });
            }
        });
    });
    Nest {
        body,
        ..Nest::default()
    }
}

/// Why the nest has no schedule if the scheduler sees no dependence from one statement to another.
fn refusal(nest: &Nest, hidden: Option<(usize, usize)>) -> Option<Cause> {
    gridlift_isl::budget(OPERATIONS);
    let schedule = Model::of(nest, Aliasing::Joined).and_then(|mut model| {
        let mut scheduler = Scheduler::new(&mut model, nest, super::Repetition::Always)?;
        scheduler
            .dependences
            .retain(|dependence| Some((dependence.from, dependence.to)) != hidden);
        scheduler.finish()
    });
    schedule.err().map(|failure| failure.0.cause)
}

#[test]
fn a_dropped_dependence_is_caught() {
    let cases: [(&str, &[(Element, Element)], _); 5] = [
        ("along a row", &[((0, 0, 1), (0, 0, 0))], (0, 0)),
        ("down a column", &[((0, 1, 0), (0, 0, 0))], (0, 0)),
        ("overwritten later", &[((0, 0, 0), (0, 1, 1))], (0, 0)),
        (
            "backwards between loops",
            &[((1, 0, 0), (0, 0, 0)), ((0, 1, 0), (1, 0, 0))],
            (1, 0),
        ),
        (
            "forwards between loops",
            &[((1, 0, 0), (0, 0, 0)), ((0, 1, 0), (1, 0, 1))],
            (0, 1),
        ),
    ];
    for (name, copies, hidden) in cases {
        assert_eq!(refusal(&nest(copies), None), None, "{name}");
        assert_eq!(
            refusal(&nest(copies), Some(hidden)),
            Some(Cause::Internal),
            "{name}"
        );
    }
}
