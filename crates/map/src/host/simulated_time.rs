//! Guesses the number of steps of a loop such as `while (time < end) { ...; time += step; }`.

use gridlift_ir::{Loop, Op, Type, Value, logic};

/// A step that the loop changes may start out tiny, and another test may end the loop first. The guess is then at most this.
const MOST_DOUBTFUL_STEPS: i64 = 1000;
/// An end that lies further off only stands for "never".
const MOST_STEPS: f64 = 1e9;

/// The values with which such a loop starts.
pub struct SimulatedTime {
    start: Value,
    end: Value,
    step: Value,
    is_doubtful: bool,
}

impl SimulatedTime {
    pub fn of(inner: &Loop) -> Option<Self> {
        let tests = logic::conjuncts(inner.repeat);
        tests
            .into_iter()
            .find_map(|test| Self::of_test(inner, test))
    }

    fn of_test(inner: &Loop, test: Value) -> Option<Self> {
        let (Op::FCmp(outcomes), sides) = test.operation()? else {
            return None;
        };
        let [later_time, end] = match outcomes & (Op::LESS | Op::GREATER) {
            Op::LESS => [sides[0], sides[1]],
            Op::GREATER => [sides[1], sides[0]],
            _ => return None,
        };
        let time = inner.carried.iter().find(|own| own.next == later_time)?;
        let (Op::FAdd(_), terms) = later_time.operation()? else {
            return None;
        };
        let carried_step = inner.carried.iter().find(|own| {
            own.current != time.current
                && (terms.contains(&own.next) || terms.contains(&own.current))
        });
        let step = match carried_step {
            Some(carried) => carried.initial,
            None => terms[1 - terms.iter().position(|&term| term == time.current)?],
        };
        Some(Self {
            start: time.initial,
            end,
            step,
            is_doubtful: carried_step.is_some() || test != inner.repeat,
        })
    }

    /// The same with a guess for each value, if each has one.
    pub fn guessed(self, mut guess: impl FnMut(Value) -> Option<Value>) -> Option<Self> {
        Some(Self {
            start: guess(self.start)?,
            end: guess(self.end)?,
            step: guess(self.step)?,
            ..self
        })
    }

    /// Right to an eighth, or else `unknown`. A real division could trap, but the bits of a positive number are nearly its logarithm.
    pub fn steps(&self, unknown: i64) -> Value {
        let bits = |number: Value| number.cast(Op::FResize, Type::F64).to_word().max(0);
        let [one, most] = [1.0, MOST_STEPS].map(|number| f64::to_bits(number) as i64);
        let logarithm = (bits(self.end - self.start) - bits(self.step)).max(0);
        let quotient = (logarithm.min(most - one) + one).word_as(Type::F64);
        let mut steps = quotient.cast(Op::FToSI, Type::I64);
        if self.is_doubtful {
            steps = steps.min(MOST_DOUBTFUL_STEPS);
        }
        logarithm.less(most - one).select(steps, unknown)
    }
}
