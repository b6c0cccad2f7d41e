//! Reads integers as polynomials, and conditions as formulas.
//!
//! Machine integers wrap and polynomials do not, so a reading comes with ranges that the guard has to establish.

use std::collections::HashSet;

use gridlift_ir::{Monomial, Op, Polynomial, Type, Value};

use super::gcd;
use super::notation::{Derived, Formula, Notation};

/// Integers this narrow often wrap on purpose, so that is modelled and not ruled out.
const WRAPPING_BITS: u32 = 16;
/// What the guard can compute exactly in `double`.
pub(crate) const LARGEST_EXACT: i64 = 1 << 52;
/// The operations that one reading may visit.
const MOST_STEPS: u32 = 2000;

/// A polynomial must stay between two numbers.
pub(crate) struct Range {
    /// What the polynomial stands for.
    pub value: Value,
    pub polynomial: Polynomial,
    pub least: i64,
    pub greatest: i64,
}

pub(crate) struct Converter<'a> {
    notation: &'a mut Notation,
    shape: &'a Shape,
    /// Values whose ranges cannot be established.
    opaque: &'a HashSet<Value>,
    pub ranges: Vec<Range>,
    steps: u32,
}

/// How a nest uses its inputs.
#[derive(Default)]
pub(crate) struct Shape {
    /// The variables that decide how often loops run.
    pub sizes: HashSet<Value>,
    /// The atoms that serve as 64-bit counts or offsets, and so are not several fields in one register.
    pub wide: HashSet<Value>,
}

impl<'a> Converter<'a> {
    pub fn new(notation: &'a mut Notation, shape: &'a Shape, opaque: &'a HashSet<Value>) -> Self {
        Self {
            notation,
            shape,
            opaque,
            ranges: Vec::new(),
            steps: 0,
        }
    }

    /// A polynomial that equals the value modulo its width.
    pub fn wrapped(&mut self, value: Value) -> Polynomial {
        self.steps += 1;
        let is_packed = value.operands_of(Op::Trunc).is_some_and(|[wide]| {
            Polynomial::of(wide)
                .atoms()
                .any(|atom| self.notation.is_fixed(atom) && !self.shape.wide.contains(&atom))
                && self.notation.is_fixed(wide)
        });
        let known = (self.steps < MOST_STEPS && !is_packed).then(|| {
            self.attempt(|this| {
                Polynomial::step(value, |operand| Some(this.wrapped(operand)))
                    .or_else(|| this.other(value))
            })
        });
        known.flatten().unwrap_or_else(|| Polynomial::atom(value))
    }

    /// Forgets the ranges of a reading that fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.ranges.len();
        let read = read(self);
        if read.is_none() {
            self.ranges.truncate(before);
        }
        read
    }

    /// A polynomial that equals the value as a signed or unsigned number.
    pub fn exact(&mut self, value: Value, signed: bool) -> Option<Polynomial> {
        let ty = value.ty();
        let bits = value.ty().bits();
        if !ty.is_integer() || self.opaque.contains(&value) {
            return None;
        }
        if let Some(constant) = value
            .cast(if signed { Op::SExt } else { Op::ZExt }, Type::I64)
            .signed()
        {
            return (signed || constant >= 0).then(|| constant.into());
        }
        let polynomial = self.wrapped(value);
        let (varying, _) = self.notation.split(&polynomial);
        let is_one_atom = polynomial
            .atoms()
            .any(|atom| polynomial == Polynomial::atom(atom) && atom.ty().bits() <= bits);
        let is_plain_data = !varying.is_zero()
            && varying
                .terms()
                .all(|(m, _)| matches!(m[..], [atom] if self.notation.is_data(atom)));
        let (least, greatest) = match (bits, signed) {
            (_, true) if is_one_atom => return Some(polynomial),
            (..64, _) if is_plain_data => return None,
            (64, true) if self.notation.is_affine(&polynomial) => return Some(polynomial),
            (64, _) => (if signed { -LARGEST_EXACT } else { 0 }, LARGEST_EXACT),
            (_, true) => ty.signed_range(),
            (_, false) => (0, (1 << bits) - 1),
        };
        if bits <= WRAPPING_BITS {
            if varying.is_zero() {
                return Some(Polynomial::atom(
                    value.cast(if signed { Op::SExt } else { Op::ZExt }, Type::I64),
                ));
            }
            let laps = self.quotient(polynomial.clone() - least.into(), 1 << bits)?;
            return Some(polynomial - laps * (1 << bits).into());
        }
        self.ranges.push(Range {
            value,
            polynomial: polynomial.clone(),
            least,
            greatest,
        });
        Some(polynomial)
    }

    /// Like [`Converter::exact`] for a signed number, if the result is affine.
    pub fn affine(&mut self, value: Value) -> Option<Polynomial> {
        self.exact(value, true)
            .filter(|polynomial| self.notation.is_affine(polynomial))
    }

    /// The same reading of several values, or none.
    pub fn both(&mut self, values: [Value; 2], signed: bool) -> Option<[Polynomial; 2]> {
        Some([
            self.exact(values[0], signed)?,
            self.exact(values[1], signed)?,
        ])
    }

    fn other(&mut self, value: Value) -> Option<Polynomial> {
        let (op, operands) = value.operation().filter(|_| value.ty().is_integer())?;
        let a = *operands.first()?;
        let constant = operands.get(1).and_then(|b| b.signed()).filter(|&b| b > 0);
        match op {
            Op::SExt | Op::ZExt if a.ty() != Type::BOOL => return self.exact(a, op == Op::SExt),
            // A size that is halved or clamped is a parameter of its own.
            _ if self.notation.is_fixed(value) => return None,
            _ => {}
        }
        match op {
            Op::ZExt | Op::SExt => {
                let test = self.formula(a)?;
                self.choice(
                    value,
                    test,
                    (if op == Op::ZExt { 1 } else { -1 }).into(),
                    0.into(),
                )
            }
            Op::Select if let Some(level) = self.level_by_parity(a, operands[1], operands[2]) => {
                Some(level)
            }
            Op::Select
                if let Some(within) = self.choice_within_row(a, operands[1], operands[2]) =>
            {
                Some(within)
            }
            Op::Select => {
                let test = self.formula(a)?;
                let a = self.exact(operands[1], true)?;
                let b = self.exact(operands[2], true)?;
                self.choice(value, test, a, b)
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => self.extreme(op, [a, operands[1]]),
            Op::And => self.masked(a, operands[1].signed()?),
            // The optimiser's spelling of the other parity. Flipping every bit that a mask leaves subtracts from it.
            Op::Xor
                if a.operands_of(Op::And)
                    .is_some_and(|[_, mask]| mask == operands[1]) =>
            {
                Some(Polynomial::from(constant?) - self.wrapped(a))
            }
            Op::AShr | Op::LShr => {
                let whole = self.exact(a, op == Op::AShr)?;
                self.quotient(whole, 1 << constant.filter(|&shift| shift < 32)?)
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.divided(op, a, constant),
            _ => None,
        }
    }

    fn extreme(&mut self, op: Op, operands: [Value; 2]) -> Option<Polynomial> {
        let [a, b] = self.both(operands, matches!(op, Op::SMin | Op::SMax))?;
        let is_less = Formula::Negative(a.clone() - b.clone());
        let [first, second] = [&a, &b].map(|side| side.to_value(Type::I64));
        if matches!(op, Op::SMin | Op::UMin) {
            self.choice(first.min(second), is_less, a, b)
        } else {
            self.choice(first.max(second), !is_less, a, b)
        }
    }

    /// A mask of adjacent bits keeps what lies between two powers of two.
    fn masked(&mut self, value: Value, mask: i64) -> Option<Polynomial> {
        if mask == 0 {
            return None;
        }
        let low = 1 << mask.trailing_zeros().min(62);
        let high = mask
            .checked_add(low)
            .filter(|high| high.count_ones() <= 1)?;
        if high == 0 {
            let whole = self.exact(value, true)?;
            return Some(self.quotient(whole, low)? * low.into());
        }
        let whole = self.wrapped(value);
        let above = self.quotient(whole.clone(), high)? * high.into();
        let kept = self.quotient(whole.clone(), low)? * low.into() - above;
        Some(self.remainder(whole.to_value(Type::I64) & mask, kept))
    }

    /// A quotient or a remainder. Only a positive constant will do for the divisor.
    fn divided(&mut self, op: Op, dividend: Value, divisor: Option<i64>) -> Option<Polynomial> {
        let signed = matches!(op, Op::SDiv | Op::SRem);
        let whole = self.exact(dividend, signed)?;
        let divisor = divisor?;
        let mut quotient = self.quotient(whole.clone(), divisor)?;
        let (_, left_over) = whole.divided_by_monomial(&[], divisor);
        if signed && !left_over.is_zero() {
            let upwards = self.quotient(whole.clone() + (divisor - 1).into(), divisor)?;
            let atom = whole.to_value(Type::I64).binary(Op::SDiv, divisor);
            quotient = self.choice(atom, Formula::Negative(whole.clone()), upwards, quotient)?;
        }
        if matches!(op, Op::UDiv | Op::SDiv) {
            return Some(quotient);
        }
        let atom = whole.to_value(Type::I64).binary(op, divisor);
        Some(self.remainder(atom, whole - quotient * divisor.into()))
    }

    /// The optimiser turns `step % 2 * n` into a choice. As a product again, it shows that `n` is a stride.
    fn level_by_parity(
        &mut self,
        test: Value,
        chosen: Value,
        otherwise: Value,
    ) -> Option<Polynomial> {
        let (bit, if_odd, if_even) = match test.operation()? {
            (Op::Trunc, whole) => (whole[0] & 1, chosen, otherwise),
            (Op::Eq, sides)
                if sides[1].bits() == Some(0)
                    && sides[0].operands_of::<2>(Op::And)?[1].bits() == Some(1) =>
            {
                (sides[0], otherwise, chosen)
            }
            _ => return None,
        };
        if !self.notation.is_fixed(chosen) || !self.notation.is_fixed(otherwise) {
            return None;
        }
        self.attempt(|this| {
            let first = this.wrapped(if_even);
            let stride = this.wrapped(if_odd) - first.clone();
            let is_plain_choice =
                stride.as_constant().is_some() && test.operands_of::<2>(Op::Eq).is_some();
            let bit = this.affine(bit).filter(|_| !is_plain_choice)?;
            Some(first + stride * bit)
        })
    }

    /// The optimiser turns a choice between two cells of a row into one between two whole offsets. With the start of the
    /// row and the size of a cell taken out again, what is left to choose is affine.
    fn choice_within_row(
        &mut self,
        test: Value,
        chosen: Value,
        otherwise: Value,
    ) -> Option<Polynomial> {
        self.attempt(|this| {
            let arms = [this.wrapped(chosen), this.wrapped(otherwise)];
            let is_shared = |monomial: &Monomial| {
                arms[0].coefficient(monomial) == arms[1].coefficient(monomial)
            };
            let row = arms[0].filtered(is_shared);
            if this.notation.is_affine(&row) {
                return None;
            }
            let columns = arms.map(|arm| arm - row.clone());
            let cell = columns
                .iter()
                .flat_map(Polynomial::terms)
                .map(|(_, factor)| factor)
                .fold(0, gcd)
                .max(1);
            let [chosen, otherwise] = columns.map(|column| column.divided_by_monomial(&[], cell).0);
            let atom = test.select(chosen.to_value(Type::I64), otherwise.to_value(Type::I64));
            let formula = this.formula(test)?;
            Some(row + this.choice(atom, formula, chosen, otherwise)? * cell.into())
        })
    }

    fn quotient(&mut self, dividend: Polynomial, divisor: i64) -> Option<Polynomial> {
        let (whole, rest) = dividend.divided_by_monomial(&[], divisor);
        if rest.is_zero() {
            return Some(whole);
        }
        let atom = dividend.to_value(Type::I64).div_floor(divisor.into());
        (self.notation.is_affine(&dividend) && divisor <= 1 << WRAPPING_BITS).then_some(())?;
        if !self.notation.is_fixed(atom) {
            self.notation
                .derived
                .insert(atom, Derived::Quotient(dividend, divisor));
        }
        Some(Polynomial::atom(atom))
    }

    fn remainder(&mut self, atom: Value, terms: Polynomial) -> Polynomial {
        if self.notation.is_fixed(atom)
            || terms.as_constant().is_some()
            || !self.notation.is_affine(&terms)
        {
            return terms;
        }
        self.notation.derived.insert(atom, Derived::Sum(terms));
        Polynomial::atom(atom)
    }

    fn choice(
        &mut self,
        atom: Value,
        test: Formula,
        a: Polynomial,
        b: Polynomial,
    ) -> Option<Polynomial> {
        (self.notation.is_affine(&a) && self.notation.is_affine(&b)).then_some(())?;
        if !self.notation.is_fixed(atom) && !self.notation.counters.contains_key(&atom) {
            self.notation
                .derived
                .entry(atom)
                .or_insert(Derived::Choice(test, a, b));
        }
        Some(Polynomial::atom(atom))
    }

    /// An affine formula that holds exactly where the condition does.
    pub fn formula(&mut self, condition: Value) -> Option<Formula> {
        self.steps += 1;
        if let Some([opposite]) = condition.operands_of(Op::Not) {
            return self.formula(opposite).map(|formula| !formula);
        }
        let is_fixed = self.notation.is_fixed(condition);
        // A test of a flag or a seed is only true or false. Reading it as numbers would restrict them for no gain.
        let is_flag =
            is_fixed && condition.uses_any(|variable| !self.shape.sizes.contains(variable));
        let read = (self.steps < MOST_STEPS && !is_flag)
            .then(|| self.attempt(|this| this.connective(condition)))
            .flatten();
        read.or_else(|| {
            is_fixed.then(|| !Formula::Negative(Polynomial::atom(condition.to_word()) - 1.into()))
        })
    }

    fn connective(&mut self, condition: Value) -> Option<Formula> {
        let (op, operands) = condition.operation()?;
        let &[a, b] = &*operands else { return None };
        if matches!(op, Op::SLt | Op::Eq) {
            // Only the difference has to be affine, as in `i * n < (i + 1) * n`.
            let gap = self
                .both([a, b], true)
                .map(|[a, b]| a - b)
                .filter(|gap| self.notation.is_affine(gap))?;
            return Some(if op == Op::Eq {
                Formula::Zero(gap)
            } else {
                Formula::Negative(gap)
            });
        }
        let mut affine = |value: Value, signed: bool| {
            let read = self.exact(value, signed);
            read.filter(|polynomial| self.notation.is_affine(polynomial))
        };
        Some(match op {
            Op::ULt => {
                // As unsigned numbers, negative ones come last.
                let wraps = b.signed().is_some_and(|bound| bound < 0);
                let a = affine(a, true)?;
                let sides = vec![
                    !Formula::Negative(a.clone()),
                    Formula::Negative(a - affine(b, wraps)?),
                ];
                if wraps {
                    Formula::Any(sides)
                } else {
                    Formula::All(sides)
                }
            }
            Op::And => Formula::All(vec![self.formula(a)?, self.formula(b)?]),
            Op::Or => Formula::Any(vec![self.formula(a)?, self.formula(b)?]),
            _ => return None,
        })
    }
}
