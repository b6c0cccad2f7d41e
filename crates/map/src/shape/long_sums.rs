//! Floating-point sums in order, most of whose additions can still be made in parallel.
//!
//! The numbers between two neighbouring powers of two, a *binade*, are evenly spaced. While a total stays in one, a chunk
//! of terms moves it by the same distance wherever it starts, except that a tie rounds towards an even last bit. So each
//! chunk is added to a guess of its total, and to the number beside that. If both move alike, and the true total proves
//! to be in the same binade with room to move, that distance is exact. The few other chunks are added in order.

use gridlift_ir::{Builder, Callee, Kind, Op, Stmt, Substitution, Type, Value, any_stmt, reals};

use super::chain::Chain;
use super::{Reason, grid, require};

/// The other start lies one spacing away, a tie may make that two, and a total must not touch its binade's end.
const MARGIN_IN_SPACINGS: f64 = 3.0;

/// A chain each of whose carried values only has terms added to it.
pub struct LongSums {
    pub chain: Chain,
    /// For each sum, its value after each addition in one iteration.
    additions: Vec<Vec<Value>>,
}

/// What a chunk does to a total near the guess.
#[derive(Clone, Copy)]
pub struct Movement {
    pub guess: Value,
    /// NaN if it is only known for the guess itself.
    pub lowest: Value,
    pub highest: Value,
    pub net: Value,
}

/// One sum on its way through a chunk.
#[derive(Clone, Copy)]
struct Trial {
    total: Value,
    /// The same from the number beside the guess.
    other_total: Value,
    lowest: Value,
    highest: Value,
}

impl LongSums {
    pub fn of(block: &[Stmt]) -> Result<Self, Reason> {
        let chain = Chain::of(block)?;
        let has_effect = |stmt: &Stmt| match &stmt.kind {
            Kind::Load { .. } | Kind::Loop(_) | Kind::Group(_) => false,
            Kind::Call { callee, .. } => !matches!(callee, Callee::Maths(_)),
            _ => true,
        };
        require(
            !any_stmt(&chain.body, has_effect),
            "its iterations do more than to work out terms",
        )?;
        let totals: Vec<Value> = chain.carried.iter().map(|own| own.current).collect();
        let mut additions = Vec::new();
        for carried in &chain.carried {
            let mut found = Vec::new();
            require(
                [Type::F32, Type::F64].contains(&carried.current.ty())
                    && only_adds(carried.next, carried.current, &totals, &mut found),
                "it carries something other than floating-point sums",
            )?;
            additions.push(found);
        }
        Ok(Self { chain, additions })
    }

    pub fn types(&self) -> Vec<Type> {
        let carried = self.chain.carried.iter();
        carried.map(|own| own.current.ty()).collect()
    }

    /// Runs the body of the iteration with this number, and returns what its variables stand for.
    fn iteration(&self, b: &mut Builder, number: Value) -> Substitution {
        let dimensions = &self.chain.dimensions;
        let divisors: Vec<_> = dimensions.iter().map(|own| own.count.max(1)).collect();
        let point = grid::coordinates(&divisors, number);
        let mut here = Substitution::of(dimensions.iter().map(|own| own.index).zip(point));
        b.extend(here.copy(&self.chain.body));
        here
    }

    /// The sums of `count` iterations alone, from the one with the number `first` on.
    pub fn partial_sums(&self, b: &mut Builder, first: Value, count: Value) -> Vec<Value> {
        let zeros: Vec<_> = (self.types().into_iter())
            .map(|ty| Value::float(ty, 0.0))
            .collect();
        b.fold(count, &zeros, |b, step, totals| {
            let mut here = self.iteration(b, first + step);
            let carried = &self.chain.carried;
            for (own, &total) in carried.iter().zip(totals) {
                here.insert(own.current, total);
            }
            carried.iter().map(|own| here.value(own.next)).collect()
        })
    }

    /// What those iterations do to totals near the guesses.
    pub fn movements(
        &self,
        b: &mut Builder,
        first: Value,
        count: Value,
        guesses: &[Value],
    ) -> Vec<Movement> {
        let starts: Vec<_> = (guesses.iter())
            .flat_map(|&guess| Trial::starting_at(guess).values())
            .collect();
        let ends = b.fold(count, &starts, |b, step, state| {
            let here = self.iteration(b, first + step);
            let trials = Trial::all_in(state).enumerate();
            trials
                .flat_map(|(sum, trial)| self.advanced(sum, trial, &here).values())
                .collect()
        });
        let trials = Trial::all_in(&ends).zip(guesses);
        trials.map(|(end, &guess)| end.since(guess)).collect()
    }

    fn advanced(&self, sum: usize, trial: Trial, iteration: &Substitution) -> Trial {
        let carried = self.chain.carried[sum];
        let starting_at = |total: Value| {
            let mut here = iteration.clone();
            here.insert(carried.current, total);
            here
        };
        let mut here = starting_at(trial.total);
        let mut next = Trial {
            total: here.value(carried.next),
            other_total: starting_at(trial.other_total).value(carried.next),
            ..trial
        };
        for &addition in &self.additions[sum] {
            let total = here.value(addition);
            next.lowest = total.less(next.lowest).select(total, next.lowest);
            next.highest = next.highest.less(total).select(total, next.highest);
        }
        next
    }
}

/// Whether `value` is `total` with terms added, perhaps under conditions. Collects its value after each addition.
fn only_adds(value: Value, total: Value, totals: &[Value], additions: &mut Vec<Value>) -> bool {
    if value == total || additions.contains(&value) {
        return true;
    }
    let is_term = |operand: Value| !operand.uses_any(|variable| totals.contains(variable));
    let Some((op, operands)) = value.operation() else {
        return false;
    };
    let before = match (op, &operands[..]) {
        (Op::Select, &[condition, chosen, otherwise]) if is_term(condition) => {
            return only_adds(chosen, total, totals, additions)
                && only_adds(otherwise, total, totals, additions);
        }
        (Op::FAdd(_) | Op::FSub(_), &[before, term]) if is_term(term) => before,
        (Op::FAdd(_), &[term, before]) if is_term(term) => before,
        (Op::Fma(_), &[left, right, before]) if is_term(left) && is_term(right) => before,
        _ => return false,
    };
    additions.push(value);
    only_adds(before, total, totals, additions)
}

impl Trial {
    fn starting_at(guess: Value) -> Self {
        Self {
            total: guess,
            other_total: beside(guess),
            lowest: guess,
            highest: guess,
        }
    }

    fn values(self) -> [Value; 4] {
        [self.total, self.other_total, self.lowest, self.highest]
    }

    fn all_in(values: &[Value]) -> impl Iterator<Item = Self> {
        let (each, _) = values.as_chunks();
        each.iter()
            .map(|&[total, other_total, lowest, highest]| Self {
                total,
                other_total,
                lowest,
                highest,
            })
    }

    fn since(self, guess: Value) -> Movement {
        let ty = guess.ty();
        let not_a_number = Value::float(ty, f64::NAN);
        let margin = (beside(guess) - guess).abs() * Value::float(ty, MARGIN_IN_SPACINGS);
        let distance = self.total - guess;
        let holds_nearby = reals::is_equal(distance, self.other_total - beside(guess))
            & share_binade(self.lowest - margin, guess)
            & share_binade(self.highest + margin, guess);
        let stands_still = have_same_bits(self.total, guess);
        Movement {
            guess,
            lowest: holds_nearby.select(self.lowest - guess - margin, not_a_number),
            highest: self.highest - guess + margin,
            net: stands_still.select(
                Value::float(ty, 0.0),
                holds_nearby.select(distance, not_a_number),
            ),
        }
    }
}

impl Movement {
    pub const VALUES: usize = 4;

    pub fn values(self) -> [Value; Self::VALUES] {
        [self.guess, self.lowest, self.highest, self.net]
    }

    pub fn of_values([guess, lowest, highest, net]: [Value; Self::VALUES]) -> Self {
        Self {
            guess,
            lowest,
            highest,
            net,
        }
    }

    /// Whether the chunk takes a true total to [`moved`] by its net distance.
    pub fn holds_for(self, total: Value) -> Value {
        let has_room = !reals::is_nan(self.lowest)
            & share_binade(total + self.lowest, self.guess)
            & share_binade(total + self.highest, self.guess);
        // A total of zero has no binade, and often stays zero for long.
        has_room | have_same_bits(total, self.guess) & is_zero(self.net)
    }
}

/// Adding zero could change the sign of a zero, or the payload of a NaN.
pub fn moved(total: Value, distance: Value) -> Value {
    is_zero(distance).select(total, total + distance)
}

fn is_zero(number: Value) -> Value {
    reals::is_equal(number, Value::float(number.ty(), 0.0))
}

/// The number that differs in the last bit.
fn beside(number: Value) -> Value {
    number.to_word().binary(Op::Xor, 1).word_as(number.ty())
}

fn have_same_bits(a: Value, b: Value) -> Value {
    a.to_word().equals(b.to_word())
}

/// Whether two numbers have the same sign and exponent.
fn share_binade(a: Value, b: Value) -> Value {
    let digits = if a.ty() == Type::F32 {
        f32::MANTISSA_DIGITS
    } else {
        f64::MANTISSA_DIGITS
    };
    let differences = a.to_word().binary(Op::Xor, b.to_word());
    (differences.binary(Op::LShr, i64::from(digits - 1))).equals(0)
}
