//! Whether two spans share a byte: a linear equation in bounded integers, solved from the longest stride down.

use smallvec::SmallVec;

use super::span::{Digit, Span};
use crate::budget::{Budget, Spent};

/// The search for one pair gives up after this many guesses, and answers that they may meet.
const MOST_GUESSES: u32 = 4096;
/// What setting up one equation and making one guess cost, in steps of the budget.
const EQUATION_STEPS: u64 = 60;
const GUESS_STEPS: u64 = 20;

/// `stride` times an integer from `least` to `greatest`.
#[derive(Clone, Copy, Debug)]
struct Unknown {
    stride: i128,
    least: i128,
    greatest: i128,
}

/// Asks for values of the unknowns whose sum is from `least` to `greatest`.
#[derive(Clone)]
struct Equation {
    unknowns: SmallVec<[Unknown; 8]>,
    least: i128,
    greatest: i128,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn ceiling_quotient(number: i128, divisor: i128) -> i128 {
    -(-number).div_euclid(divisor)
}

impl Equation {
    /// A byte of `a` is a byte of `b`, leaving out their outer strides and keys.
    fn new(a: &Span, b: &Span) -> Self {
        let distance = b.start - a.start;
        let mut equation = Self {
            unknowns: SmallVec::new(),
            least: distance - (a.run - 1),
            greatest: distance + (b.run - 1),
        };
        a.dimensions
            .iter()
            .for_each(|dimension| equation.add(dimension.stride, 0, dimension.count - 1));
        b.dimensions
            .iter()
            .for_each(|dimension| equation.add(-dimension.stride, 0, dimension.count - 1));
        equation
    }

    fn add(&mut self, stride: i128, least: i128, greatest: i128) {
        if stride < 0 {
            return self.add(-stride, -greatest, -least);
        }
        match self
            .unknowns
            .iter_mut()
            .find(|known| known.stride == stride)
        {
            Some(known) => {
                known.least += least;
                known.greatest += greatest;
            }
            None if stride == 0 => {}
            None => self.unknowns.push(Unknown {
                stride,
                least,
                greatest,
            }),
        }
    }

    fn with_any_keys(mut self, a: &Span, b: &Span) -> Self {
        a.key.inspect(|key| self.add(key.stride, 0, key.greatest));
        b.key.inspect(|key| self.add(-key.stride, 0, key.greatest));
        self
    }

    fn with_any_iterations(mut self, a: &Span, b: &Span) -> Self {
        self.add_digits(&a.position(), &b.position());
        self
    }

    /// Each digit of `a` and of `b` may have any value.
    fn add_digits(&mut self, of_a: &[Digit], of_b: &[Digit]) {
        for digit in of_a {
            self.add(digit.stride, 0, digit.radix - 1);
        }
        for digit in of_b {
            self.add(-digit.stride, 0, digit.radix - 1);
        }
    }

    /// Whether it may hold with one more unknown, which is not 0.
    fn may_hold_apart(
        &self,
        stride: i128,
        greatest: i128,
        budget: &mut Budget,
    ) -> Result<bool, Spent> {
        for direction in [1, -1] {
            let mut equation = self.clone();
            equation.add(stride * direction, 1, greatest);
            if greatest > 0 && equation.may_hold(budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn may_hold(mut self, budget: &mut Budget) -> Result<bool, Spent> {
        self.unknowns.sort_by_key(|unknown| -unknown.stride);
        let mut guesses_left = MOST_GUESSES;
        let found = search(&self.unknowns, self.least, self.greatest, &mut guesses_left);
        budget.spend(EQUATION_STEPS + u64::from(MOST_GUESSES - guesses_left) * GUESS_STEPS)?;
        Ok(found)
    }
}

fn search(unknowns: &[Unknown], least: i128, greatest: i128, guesses_left: &mut u32) -> bool {
    let Some((first, rest)) = unknowns.split_first() else {
        return least <= 0 && 0 <= greatest;
    };
    let unit = unknowns
        .iter()
        .fold(0, |unit, unknown| gcd(unknown.stride, unit));
    if ceiling_quotient(least, unit) > greatest.div_euclid(unit) {
        return false;
    }
    let least_rest: i128 = rest
        .iter()
        .map(|unknown| unknown.stride * unknown.least)
        .sum();
    let greatest_rest: i128 = rest
        .iter()
        .map(|unknown| unknown.stride * unknown.greatest)
        .sum();
    let from = ceiling_quotient(least - greatest_rest, first.stride).max(first.least);
    let to = (greatest - least_rest)
        .div_euclid(first.stride)
        .min(first.greatest);
    (from..=to).any(|guess| {
        let Some(fewer) = guesses_left.checked_sub(1) else {
            return true;
        };
        *guesses_left = fewer;
        search(
            rest,
            least - guess * first.stride,
            greatest - guess * first.stride,
            guesses_left,
        )
    })
}

fn hulls_meet(a: &Span, b: &Span) -> bool {
    a.hull.start < b.hull.end && b.hull.start < a.hull.end
}

/// Whether they may share a byte, in any iterations.
pub fn may_meet(a: &Span, b: &Span, budget: &mut Budget) -> Result<bool, Spent> {
    Ok(hulls_meet(a, b)
        && Equation::new(a, b)
            .with_any_keys(a, b)
            .with_any_iterations(a, b)
            .may_hold(budget)?)
}

/// Whether they may share a byte in two different iterations.
pub fn may_cross(a: &Span, b: &Span, budget: &mut Budget) -> Result<bool, Spent> {
    if a.iterations != b.iterations || !hulls_meet(a, b) {
        return may_meet(a, b, budget);
    }
    // Two iterations differ in some digit, and agree in all higher ones.
    let mut equation = Equation::new(a, b).with_any_keys(a, b);
    let of_a = a.position();
    let of_b = b.position();
    for place in (0..of_a.len()).rev() {
        let Digit { stride, radix } = of_a[place];
        equation.add(stride - of_b[place].stride, 0, radix - 1);
        let mut with_lower = equation.clone();
        with_lower.add_digits(&of_a[..place], &of_b[..place]);
        if with_lower.may_hold_apart(stride, radix - 1, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The same for two spans with one key, if that differs from iteration to iteration.
pub fn may_cross_with_distinct_keys(
    a: &Span,
    b: &Span,
    budget: &mut Budget,
) -> Result<bool, Spent> {
    match a
        .key
        .filter(|_| a.key == b.key && a.iterations == b.iterations)
    {
        Some(key) => Equation::new(a, b)
            .with_any_iterations(a, b)
            .may_hold_apart(key.stride, key.greatest, budget),
        None => Ok(true),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::span::Dimension;
    use super::*;
    use crate::observations::Observations;
    use crate::summary::ArrayId;

    fn random_span(random: &mut fastrand::Rng, iterations: u64, stride: i128) -> Span {
        let dimensions = (0..random.usize(0..3))
            .map(|_| Dimension {
                stride: random.i128(1..40),
                count: random.i128(2..5),
            })
            .collect();
        Span {
            array: ArrayId(0),
            is_write: true,
            iterations: 0..iterations,
            start: random.i128(1000..1060),
            stride,
            digits: Vec::new(),
            dimensions,
            key: None,
            run: random.i128(1..5),
            hull: 0..u64::MAX,
        }
    }

    fn bytes(span: &Span, iteration: u64) -> BTreeSet<i128> {
        let first = span.start + span.offset(iteration, &Observations::default(), |_, _| 0);
        span.dimensions
            .iter()
            .fold((first..first + span.run).collect(), |bytes, dimension| {
                bytes
                    .iter()
                    .flat_map(|byte| (0..dimension.count).map(move |i| byte + i * dimension.stride))
                    .collect()
            })
    }

    #[test]
    fn the_answers_agree_with_listing_every_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        let budget = &mut Budget::new(u64::MAX);
        for _ in 0..5000 {
            let count = random.u64(1..5);
            let stride = random.i128(-70..70);
            let other_stride = if random.bool() {
                stride
            } else {
                random.i128(-70..70)
            };
            let a = random_span(&mut random, count, stride);
            let b = random_span(&mut random, count, other_stride);
            let pairs = || (0..count).flat_map(|i| (0..count).map(move |j| (i, j)));
            let share = |&(i, j): &(u64, u64)| !bytes(&a, i).is_disjoint(&bytes(&b, j));
            assert_eq!(
                may_meet(&a, &b, budget).unwrap(),
                pairs().any(|pair| share(&pair)),
                "{a:?} {b:?}"
            );
            let crosses = pairs().filter(share).any(|(i, j)| i != j);
            let answer = may_cross(&a, &b, budget).unwrap();
            assert!(
                if stride == other_stride {
                    answer == crosses
                } else {
                    answer || !crosses
                },
                "{a:?} {b:?}"
            );
        }
    }

    #[test]
    fn so_do_those_for_positions_with_digits() {
        let mut random = fastrand::Rng::with_seed(1);
        let budget = &mut Budget::new(u64::MAX);
        let mut independent = 0;
        for _ in 0..3000 {
            let digits: Vec<Digit> = (0..random.usize(2..4))
                .map(|_| Digit {
                    stride: random.i128(-300..300),
                    radix: random.i128(1..4),
                })
                .collect();
            let count = digits.iter().map(|digit| digit.radix as u64).product();
            let [a, b] = [(); 2].map(|()| Span {
                digits: digits.clone(),
                ..random_span(&mut random, count, 0)
            });
            let mut pairs = (0..count).flat_map(|i| (0..count).map(move |j| (i, j)));
            let crosses = pairs.any(|(i, j)| i != j && !bytes(&a, i).is_disjoint(&bytes(&b, j)));
            assert_eq!(may_cross(&a, &b, budget).unwrap(), crosses, "{a:?} {b:?}");
            independent += usize::from(!crosses);
        }
        assert!((500..2500).contains(&independent), "{independent}");
    }
}
