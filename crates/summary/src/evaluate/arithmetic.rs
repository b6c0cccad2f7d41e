//! Integer arithmetic on linear forms.
//!
//! A node's form has the right low bits, which is all that sums and products need. Division, comparison and extension
//! first ask for the true integer, which exists only if the value does not wrap around within the stretch.

use super::{Effort, Evaluator, Interruption, Step};
use crate::linear::{Interval, Linear, Meaning, Term, VariableId};
use crate::summary::{Comparison, NodeId, Operator, Relation};

/// A loop of up to this many iterations is short enough to go through one at a time.
pub const SHORT_LOOP: i128 = 32;
/// A stretch is split where a quotient changes, if that happens at most this often.
const FEW_CHANGES: i128 = 2;

fn signed_window(bits: u32) -> Interval {
    Interval {
        least: -(1 << (bits - 1)),
        greatest: (1 << (bits - 1)) - 1,
    }
}

fn unsigned_window(bits: u32) -> Interval {
    Interval {
        least: 0,
        greatest: (1 << bits) - 1,
    }
}

fn sign_of(range: Interval) -> Option<bool> {
    (range.greatest < 0 || range.least >= 0).then_some(range.greatest < 0)
}

impl Evaluator<'_> {
    pub(super) fn anything(&mut self, bits: u32) -> Linear {
        self.variables.any(signed_window(bits))
    }

    pub(super) fn bit(&mut self, truth: Option<bool>) -> Linear {
        truth.map_or_else(|| self.anything(1), |holds| i128::from(holds).into())
    }

    pub(super) fn signed(&mut self, id: NodeId) -> Step<Linear> {
        let form = self.value(id)?;
        self.as_signed(form, self.call.summary.node(id).bits)
    }

    pub(super) fn unsigned(&mut self, id: NodeId) -> Step<Linear> {
        let form = self.value(id)?;
        self.as_unsigned(form, self.call.summary.node(id).bits)
    }

    pub(super) fn as_signed(&mut self, form: Linear, bits: u32) -> Step<Linear> {
        self.within(form, signed_window(bits))
    }

    pub(super) fn as_unsigned(&mut self, form: Linear, bits: u32) -> Step<Linear> {
        self.within(form, unsigned_window(bits))
    }

    /// The integer in the window that has a form's low bits.
    fn within(&mut self, form: Linear, window: Interval) -> Step<Linear> {
        let period = window.width() + 1;
        let range = self.variables.range(&form);
        let shift = (range.least - window.least).div_euclid(period) * period;
        let shifted = form + -shift;
        if range.greatest - shift <= window.greatest {
            return Ok(shifted);
        }
        if range.width() < period {
            self.is_negative(&(shifted + -(window.greatest + 1)))?;
        } else {
            self.ask_for_constant(&shifted)?;
        }
        Ok(self.variables.any(window))
    }

    /// The counters in a form, outermost first, unless it also holds what shorter stretches would not make exact.
    fn counters(&self, form: &Linear) -> Vec<Term> {
        let is_counter = |term: &Term| {
            matches!(
                self.variables.get(term.variable).meaning,
                Meaning::Counter(_)
            )
        };
        if form.terms.iter().all(is_counter) {
            form.terms.to_vec()
        } else {
            Vec::new()
        }
    }

    fn may_enumerate(&self, counter: VariableId) -> bool {
        let variable = self.variables.get(counter);
        let Meaning::Counter(id) = variable.meaning else {
            return false;
        };
        match self.effort {
            Effort::Coarse | Effort::Digits => false,
            Effort::Split => variable.greatest < SHORT_LOOP,
            Effort::Enumerate => variable.greatest < SHORT_LOOP || self.has_inner_loops[id.0],
        }
    }

    /// Interrupts the evaluation if the effort allows a loop to make this form more nearly constant.
    pub(super) fn ask_for_constant(&mut self, form: &Linear) -> Step<()> {
        let counters = self.counters(form);
        match counters
            .iter()
            .find(|term| self.may_enumerate(term.variable))
        {
            Some(term) => Err(Interruption::Enumerate(term.variable)),
            None => {
                self.is_rough |= !counters.is_empty();
                Ok(())
            }
        }
    }

    /// Whether an integer is negative, if that is the same throughout the present stretches.
    pub(super) fn is_negative(&mut self, number: &Linear) -> Step<Option<bool>> {
        if let Some(sign) = sign_of(self.variables.range(number)) {
            return Ok(Some(sign));
        }
        if self.effort >= Effort::Split {
            for term in self.counters(number) {
                if let Some(position) = self.first_change_of_sign(number, term) {
                    return Err(Interruption::Split(term.variable, position));
                }
            }
        }
        self.ask_for_constant(number)?;
        Ok(None)
    }

    /// The first value of a counter at which what is known about a number's sign differs from the start.
    fn first_change_of_sign(&self, number: &Linear, term: Term) -> Option<u64> {
        let rest = self.variables.loose_range(&number.without(term.variable));
        let sign_at = |position: i128| {
            let shift = term.factor.saturating_mul(position);
            sign_of(Interval {
                least: rest.least.saturating_add(shift),
                greatest: rest.greatest.saturating_add(shift),
            })
        };
        let mut same = 0;
        let mut different = self.variables.get(term.variable).greatest;
        if sign_at(same) == sign_at(different) {
            return None;
        }
        while different - same > 1 {
            let middle = same.midpoint(different);
            if sign_at(middle) == sign_at(0) {
                same = middle
            } else {
                different = middle
            }
        }
        Some(different as u64)
    }

    /// `left - right`. For an equality only its low bits are right.
    pub(super) fn difference(&mut self, test: Comparison) -> Step<Linear> {
        Ok(match test.relation {
            Relation::Equal | Relation::Unequal => (self.value(test.left)?
                - &self.value(test.right)?)
                .wrapped(self.call.summary.node(test.left).bits),
            _ if test.is_signed => self.signed(test.left)? - &self.signed(test.right)?,
            _ => self.unsigned(test.left)? - &self.unsigned(test.right)?,
        })
    }

    pub(super) fn compare(&mut self, test: Comparison) -> Step<Option<bool>> {
        let difference = self.difference(test)?;
        match test.relation {
            Relation::Less => self.is_negative(&difference),
            Relation::AtMost => self.is_negative(&(difference + -1)),
            Relation::Equal | Relation::Unequal => {
                let difference =
                    self.as_signed(difference, self.call.summary.node(test.left).bits)?;
                let is_zero = match [
                    self.is_negative(&difference)?,
                    self.is_negative(&-difference)?,
                ] {
                    [Some(true), _] | [_, Some(true)] => Some(false),
                    [Some(false), Some(false)] => Some(true),
                    _ => None,
                };
                Ok(is_zero.map(|is_zero| is_zero == (test.relation == Relation::Equal)))
            }
        }
    }

    /// A form that covers two others.
    pub(super) fn either(&mut self, first: Linear, second: Linear, bits: u32) -> Linear {
        let difference = (second.clone() - &first).wrapped(bits);
        if let Some(distance) = difference.as_constant() {
            return if distance == 0 {
                first
            } else {
                self.variables.any(unsigned_window(1)) * distance + &first
            };
        }
        let both = self
            .variables
            .range(&first)
            .union(self.variables.range(&second));
        let change = self.variables.range(&difference).union(Interval {
            least: 0,
            greatest: 0,
        });
        if change.width() < both.width() {
            self.variables.any(change) + &first
        } else {
            self.variables.any(both)
        }
    }

    pub(super) fn min(&mut self, first: Linear, second: Linear) -> Step<Linear> {
        let difference = first.clone() - &second;
        if self.variables.range(&difference).greatest <= 0 {
            return Ok(first);
        }
        Ok(match self.is_negative(&difference)? {
            Some(true) => first,
            Some(false) => second,
            None => {
                let [one, other] = [&first, &second].map(|form| self.variables.range(form));
                let range = Interval {
                    least: one.least.min(other.least),
                    greatest: one.greatest.min(other.greatest),
                };
                self.variables.any_below(
                    range,
                    Some(if first.terms.is_empty() {
                        second
                    } else {
                        first
                    }),
                )
            }
        })
    }

    pub(super) fn max(&mut self, first: Linear, second: Linear) -> Step<Linear> {
        Ok(-self.min(-first, -second)?)
    }

    /// An integer divided by a positive number, rounded down. `None` if that is not linear.
    fn exact_quotient(&mut self, number: &Linear, divisor: i128) -> Step<Option<Linear>> {
        let (multiples, others) = number
            .terms
            .iter()
            .copied()
            .partition(|term| term.factor % divisor == 0);
        let rest = Linear {
            constant: number.constant,
            terms: others,
        };
        let range = self.variables.range(&rest);
        let least = range.least.div_euclid(divisor);
        let changes = range.greatest.div_euclid(divisor) - least;
        if changes == 0 {
            let mut quotient = Linear {
                constant: least,
                terms: multiples,
            };
            quotient
                .terms
                .iter_mut()
                .for_each(|term| term.factor /= divisor);
            return Ok(Some(quotient));
        }
        self.ask_for_digits(&rest, divisor)?;
        if changes <= FEW_CHANGES {
            self.is_negative(&(rest + -((least + 1) * divisor)))?;
        } else {
            self.ask_for_constant(&rest)?;
        }
        Ok(None)
    }

    pub(super) fn quotient(&mut self, number: &Linear, divisor: i128) -> Step<Linear> {
        let range = self.variables.range(number);
        let rough = Interval {
            least: range.least.div_euclid(divisor),
            greatest: range.greatest.div_euclid(divisor),
        };
        Ok(self
            .exact_quotient(number, divisor)?
            .unwrap_or_else(|| self.variables.any(rough)))
    }

    fn remainder(&mut self, number: Linear, divisor: i128) -> Step<Linear> {
        Ok(match self.exact_quotient(&number, divisor)? {
            Some(quotient) => number - &(quotient * divisor),
            None => self.variables.any(Interval {
                least: 0,
                greatest: divisor - 1,
            }),
        })
    }

    fn product(&mut self, left: NodeId, right: NodeId) -> Step<Linear> {
        let left = self.signed(left)?;
        let right = self.signed(right)?;
        self.ask_for_constant(&left)?;
        self.ask_for_constant(&right)?;
        let [left, right] = [left, right].map(|factor| self.variables.range(&factor));
        let scaled = |by: i128| {
            let [one, other] = [left.least, left.greatest].map(|end| end.saturating_mul(by));
            Interval {
                least: one.min(other),
                greatest: one.max(other),
            }
        };
        let range = scaled(right.least).union(scaled(right.greatest));
        Ok(if range.width() < 1 << 64 {
            self.variables.any(range)
        } else {
            self.anything(64)
        })
    }

    fn masked(&mut self, number: Linear, mask: i128, bits: u32) -> Step<Linear> {
        let mask = mask & unsigned_window(bits).greatest;
        if mask == 0 {
            return Ok(0.into());
        }
        let unit = 1 << mask.trailing_zeros();
        if (mask + unit).count_ones() == 1 {
            let low_part = self.remainder(number, mask + unit)?;
            return Ok(self.quotient(&low_part, unit)? * unit);
        }
        self.ask_for_constant(&number)?;
        Ok(self.variables.any(Interval {
            least: 0,
            greatest: mask,
        }))
    }

    /// The second operand is not looked at if the first decides, as it may load what does not exist then.
    fn logical(&mut self, decisive: bool, left: NodeId, right: NodeId) -> Step<Linear> {
        let first = self.truth(left)?;
        if first == Some(decisive) {
            return Ok(self.bit(first));
        }
        let second = self.truth(right)?;
        Ok(self.bit(second.filter(|&second| second == decisive || first.is_some())))
    }

    fn signed_division(
        &mut self,
        operator: Operator,
        dividend: NodeId,
        divisor: i128,
    ) -> Step<Linear> {
        let number = self.signed(dividend)?;
        let range = self.variables.range(&number);
        match (operator, self.is_negative(&number)?) {
            (Operator::SDiv, Some(false)) => self.quotient(&number, divisor),
            (Operator::SDiv, Some(true)) => Ok(-self.quotient(&-number, divisor)?),
            (Operator::SDiv, None) => Ok(self.variables.any(Interval {
                least: range.least / divisor,
                greatest: range.greatest / divisor,
            })),
            (_, Some(false)) => self.remainder(number, divisor),
            (_, Some(true)) => Ok(-self.remainder(-number, divisor)?),
            (_, None) => Ok(self.variables.any(Interval {
                least: 1 - divisor,
                greatest: divisor - 1,
            })),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: NodeId,
        right: NodeId,
        bits: u32,
    ) -> Step<Linear> {
        if bits == 1 && matches!(operator, Operator::And | Operator::Or) {
            return self.logical(operator == Operator::Or, left, right);
        }
        let first = self.value(left)?;
        let second = self.value(right)?;
        if let Some((first, second)) = first.as_constant().zip(second.as_constant()) {
            let result = operator.apply(first as i64, second as i64, bits);
            return Ok(
                result.map_or_else(|| self.anything(bits), |number| i128::from(number).into())
            );
        }
        let is_shift = |distance: i128| (0..i128::from(bits)).contains(&distance);
        match (operator, first.as_constant(), second.as_constant()) {
            (Operator::Add, ..) => Ok(first + &second),
            (Operator::Sub, ..) => self.narrowed(first - &second),
            (Operator::Mul, _, Some(factor)) => Ok(first * factor),
            (Operator::Mul, Some(factor), _) => Ok(second * factor),
            (Operator::Mul, ..) => self.product(left, right),
            (Operator::Shl, _, Some(distance)) if is_shift(distance) => Ok(first * (1 << distance)),
            (Operator::LShr, _, Some(distance)) if is_shift(distance) => {
                let number = self.unsigned(left)?;
                self.quotient(&number, 1 << distance)
            }
            (Operator::AShr, _, Some(distance)) if is_shift(distance) => {
                let number = self.signed(left)?;
                self.quotient(&number, 1 << distance)
            }
            (Operator::UDiv, _, Some(divisor @ 1..)) => {
                let number = self.unsigned(left)?;
                self.quotient(&number, divisor)
            }
            (Operator::URem, _, Some(divisor @ 1..)) => {
                let number = self.unsigned(left)?;
                self.remainder(number, divisor)
            }
            (Operator::SDiv | Operator::SRem, _, Some(divisor @ 1..)) => {
                self.signed_division(operator, left, divisor)
            }
            (Operator::And, _, Some(mask)) => self.masked(first, mask, bits),
            (Operator::And, Some(mask), _) => self.masked(second, mask, bits),
            (Operator::Xor, _, Some(-1)) => Ok(-first + -1),
            (Operator::SMin | Operator::SMax, ..) => {
                let first = self.signed(left)?;
                let second = self.signed(right)?;
                if operator == Operator::SMin {
                    self.min(first, second)
                } else {
                    self.max(first, second)
                }
            }
            (Operator::UMin | Operator::UMax, ..) => {
                let first = self.unsigned(left)?;
                let second = self.unsigned(right)?;
                if operator == Operator::UMin {
                    self.min(first, second)
                } else {
                    self.max(first, second)
                }
            }
            (Operator::Or | Operator::Xor, ..) => {
                self.ask_for_constant(&second)?;
                self.ask_for_constant(&first)?;
                let [first, second] = [self.unsigned(left)?, self.unsigned(right)?];
                let greatest =
                    self.variables.range(&first).greatest | self.variables.range(&second).greatest;
                Ok(self
                    .variables
                    .any(unsigned_window(128 - greatest.leading_zeros())))
            }
            _ => {
                self.ask_for_constant(&second)?;
                Ok(self.anything(bits))
            }
        }
    }
}
