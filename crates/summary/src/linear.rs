//! Linear forms over bounded variables, which stand for all values that a node takes in a stretch of iterations.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use crate::summary::{LoopId, sign_extend};

/// A position in [`Variables`]. A variable's bound only holds earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableId(usize);

/// A multiple of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub variable: VariableId,
    pub factor: i128,
}

/// A number plus terms, which are sorted by variable and never 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i128,
    pub terms: SmallVec<[Term; 2]>,
}

/// An integer from 0 to `greatest`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub greatest: i128,
    /// Something else that it never exceeds.
    pub bound: Option<Linear>,
    pub meaning: Meaning,
}

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The position in a stretch of a loop's iterations.
    Counter(LoopId),
    /// A digit of the position in a stretch of the outer loop.
    Digit { is_highest: bool },
    /// An entry of the observed table with this number, as a number of units above the least. Each outer iteration has its own.
    Entry(usize),
    /// Anything else.
    Slack,
}

/// The least and the greatest of some integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub least: i128,
    pub greatest: i128,
}

/// All variables of one evaluation.
#[derive(Debug, Default)]
pub struct Variables(Vec<Variable>);

impl Interval {
    pub fn only(number: i128) -> Self {
        Self {
            least: number,
            greatest: number,
        }
    }

    pub fn width(self) -> i128 {
        self.greatest.saturating_sub(self.least)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

impl Linear {
    pub fn of(variable: VariableId) -> Self {
        Self {
            constant: 0,
            terms: SmallVec::from_slice(&[Term {
                variable,
                factor: 1,
            }]),
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The form with the smallest numbers that has the same low bits.
    pub fn wrapped(mut self, bits: u32) -> Self {
        self.constant = sign_extend(self.constant, bits);
        self.terms.retain(|term| {
            term.factor = sign_extend(term.factor, bits);
            term.factor != 0
        });
        self
    }

    pub fn factor_of(&self, variable: VariableId) -> i128 {
        let own = self.terms.iter().find(|term| term.variable == variable);
        own.map_or(0, |term| term.factor)
    }

    pub fn without(&self, variable: VariableId) -> Self {
        let terms = self
            .terms
            .iter()
            .copied()
            .filter(|term| term.variable != variable)
            .collect();
        Self {
            constant: self.constant,
            terms,
        }
    }
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self {
            constant,
            terms: SmallVec::new(),
        }
    }
}

impl Add<&Linear> for Linear {
    type Output = Self;

    fn add(mut self, other: &Self) -> Self {
        self.constant = self.constant.saturating_add(other.constant);
        for term in &other.terms {
            match self
                .terms
                .binary_search_by_key(&term.variable, |own| own.variable)
            {
                Ok(position) => {
                    self.terms[position].factor =
                        self.terms[position].factor.saturating_add(term.factor)
                }
                Err(position) => self.terms.insert(position, *term),
            }
        }
        self.terms.retain(|term| term.factor != 0);
        self
    }
}

impl Add<i128> for Linear {
    type Output = Self;

    fn add(mut self, number: i128) -> Self {
        self.constant = self.constant.saturating_add(number);
        self
    }
}

impl Sub<&Linear> for Linear {
    type Output = Self;

    fn sub(self, other: &Self) -> Self {
        self + &-other.clone()
    }
}

impl Mul<i128> for Linear {
    type Output = Self;

    fn mul(mut self, number: i128) -> Self {
        self.constant = self.constant.saturating_mul(number);
        self.terms.retain(|term| {
            term.factor = term.factor.saturating_mul(number);
            term.factor != 0
        });
        self
    }
}

impl Neg for Linear {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl Variables {
    /// How many bounds are followed for one result. Each doubles the work.
    const MOST_BOUNDS: u32 = 5;
    /// Sums of this many magnitudes cannot overflow, and it is far beyond 64 bits.
    const HUGE: i128 = 1 << 100;

    pub fn get(&self, id: VariableId) -> &Variable {
        &self.0[id.0]
    }

    pub fn add(&mut self, variable: Variable) -> VariableId {
        self.0.push(variable);
        VariableId(self.0.len() - 1)
    }

    /// Any value of an interval.
    pub fn any(&mut self, interval: Interval) -> Linear {
        self.any_below(interval, None)
    }

    /// Any value of an interval that does not exceed `bound`.
    pub fn any_below(&mut self, interval: Interval, bound: Option<Linear>) -> Linear {
        if interval.width() <= 0 {
            return interval.least.into();
        }
        let bound = bound
            .filter(|bound| !bound.terms.is_empty())
            .map(|bound| bound + -interval.least);
        Linear::of(self.add(Variable {
            greatest: interval.width(),
            bound,
            meaning: Meaning::Slack,
        })) + interval.least
    }

    /// All values of a form, as if its variables were unrelated.
    pub fn loose_range(&self, form: &Linear) -> Interval {
        let mut range = Interval {
            least: form.constant,
            greatest: form.constant,
        };
        for term in &form.terms {
            let reach = term
                .factor
                .saturating_mul(self.get(term.variable).greatest)
                .clamp(-Self::HUGE, Self::HUGE);
            range.least = range.least.saturating_add(reach.min(0));
            range.greatest = range.greatest.saturating_add(reach.max(0));
        }
        range
    }

    /// All values of a form.
    pub fn range(&self, form: &Linear) -> Interval {
        if form
            .terms
            .iter()
            .all(|term| self.get(term.variable).bound.is_none())
        {
            return self.loose_range(form);
        }
        let least = -self.greatest(&-form.clone(), Self::MOST_BOUNDS);
        // Bounds that contradict each other belong to code that never runs.
        Interval {
            least,
            greatest: self.greatest(form, Self::MOST_BOUNDS).max(least),
        }
    }

    /// Removes the latest variable first, as its bound may cancel earlier ones.
    fn greatest(&self, form: &Linear, bounds_left: u32) -> i128 {
        let Some(last) = form.terms.last().filter(|_| bounds_left > 0) else {
            return self
                .loose_range(form)
                .greatest
                .clamp(-Self::HUGE, Self::HUGE);
        };
        let rest = form.without(last.variable);
        let variable = self.get(last.variable);
        let reach = last
            .factor
            .saturating_mul(variable.greatest)
            .clamp(0, Self::HUGE);
        match variable.bound.as_ref().filter(|_| last.factor > 0) {
            Some(bound) => {
                let by_bound =
                    self.greatest(&(bound.clone() * last.factor + &rest), bounds_left - 1);
                by_bound.min(self.greatest(&(rest + reach), bounds_left - 1))
            }
            None => self.greatest(&(rest + reach), bounds_left),
        }
    }
}
