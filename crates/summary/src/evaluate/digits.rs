//! An outer loop that takes its counter apart, as `row = tile / n` and `column = tile % n` do.
//!
//! Neither is linear in the counter. But both are linear in its *digits*, if the counter is written as `row * n + column`.

use std::ops::Range;

use super::course::LinearCourse;
use super::{Effort, Evaluator, Interruption, Step};
use crate::linear::{Linear, Meaning, Variable, VariableId};
use crate::summary::LoopId;
use crate::trace::Stretch;

/// A quotient that rises by one each time that a counter or a digit has passed a period.
#[derive(Clone, Copy, Debug)]
pub struct Wrap {
    variable: VariableId,
    period: u64,
    /// The variable's first value at which a period starts.
    first_start: u64,
}

/// Some iterations, and how many values each digit of their positions has, from the lowest digit on.
struct Grid {
    iterations: Range<u64>,
    radices: Vec<u64>,
}

impl Grid {
    /// The same iterations in their order, so that the digit at a place either becomes two or has less than a period.
    fn divided(self, place: usize, wrap: Wrap) -> Vec<Self> {
        let count = self.radices[place];
        let periods = (count - wrap.first_start) / wrap.period;
        let rest = count - wrap.first_start - periods * wrap.period;
        let mut start = self.iterations.start;
        let part = |digits: &[u64]| {
            let radices = [&self.radices[..place], digits, &self.radices[place + 1..]].concat();
            let first = start;
            start += radices.iter().product::<u64>();
            Self {
                iterations: first..start,
                radices,
            }
        };
        let parts = [&[wrap.first_start][..], &[wrap.period, periods], &[rest]].map(part);
        let is_used = |grid: &Self| !grid.iterations.is_empty();
        parts.into_iter().filter(is_used).collect()
    }
}

impl Evaluator<'_> {
    /// Interrupts the evaluation if more digits would make this quotient linear, and the effort allows them.
    pub(super) fn ask_for_digits(&mut self, number: &Linear, divisor: i128) -> Step<()> {
        let [term] = number.terms[..] else {
            return Ok(());
        };
        if term.factor <= 0 || divisor % term.factor != 0 {
            return Ok(());
        }
        let variable = self.variables.get(term.variable);
        let wrap = Wrap {
            variable: term.variable,
            period: (divisor / term.factor) as u64,
            first_start: ((-number.constant).rem_euclid(divisor) as u64)
                .div_ceil(term.factor as u64),
        };
        let count = variable.greatest as u64 + 1;
        // Only the highest digit can be cut into parts whose iterations follow each other.
        let is_possible = match variable.meaning {
            Meaning::Counter(LoopId::OUTER) | Meaning::Digit { is_highest: true } => true,
            Meaning::Digit { .. } => wrap.first_start == 0 && count.is_multiple_of(wrap.period),
            _ => false,
        };
        if !is_possible || count <= wrap.period {
            return Ok(());
        }
        self.may_have_digits = true;
        if self.effort == Effort::Digits {
            return Err(Interruption::Digits(wrap));
        }
        Ok(())
    }

    /// The outer loop's stretches, each with as many digits as its body asks for.
    pub(super) fn stretches_with_digits(
        &mut self,
        course: &LinearCourse,
        count: u64,
    ) -> Step<Vec<Stretch>> {
        let mut stretches = Vec::new();
        let mut pending = Vec::from_iter((count > 0).then(|| Grid {
            iterations: 0..count,
            radices: vec![count],
        }));
        while let Some(grid) = pending.pop() {
            let digits = self.bind_digits(course, &grid);
            match self.block(&self.call.summary.loops[LoopId::OUTER.0].body) {
                Ok(effect) => stretches.push(Stretch {
                    iterations: grid.iterations,
                    counter: None,
                    digits,
                    effect,
                }),
                Err(Interruption::Digits(wrap)) => {
                    let place = digits.iter().position(|&own| own == wrap.variable);
                    let place = place.expect("only a digit of this stretch can wrap");
                    pending.extend(grid.divided(place, wrap).into_iter().rev());
                }
                Err(other) => return Err(other),
            }
        }
        Ok(stretches)
    }

    fn bind_digits(&mut self, course: &LinearCourse, grid: &Grid) -> Vec<VariableId> {
        let mut number = Linear::from(i128::from(grid.iterations.start));
        let mut weight = 1;
        let mut digits = Vec::new();
        for (place, &radix) in grid.radices.iter().enumerate() {
            let digit = self.variables.add(Variable {
                greatest: i128::from(radix) - 1,
                bound: None,
                meaning: Meaning::Digit {
                    is_highest: place + 1 == grid.radices.len(),
                },
            });
            if radix > 1 {
                number = number + &(Linear::of(digit) * weight);
            }
            weight *= i128::from(radix);
            digits.push(digit);
        }
        self.bind_iteration(LoopId::OUTER, course, &number);
        digits
    }
}
