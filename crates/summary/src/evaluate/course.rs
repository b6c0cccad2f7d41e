//! How often a loop runs, and what its carried values are in each iteration.
//!
//! Steps and counts are guessed from the first two iterations, and then proved by induction over all of them.

use std::rc::Rc;

use super::{Evaluator, Stamped, Step, Turn};
use crate::linear::{Interval, Linear};
use crate::summary::{Exit, LoopId, Operation, Relation};

/// A loop that is not linear is followed through this many iterations, which is enough to double a 64-bit number.
const MOST_FOLLOWED: usize = 64;
/// No loop ever gets to this iteration.
pub const ENDLESS: i128 = 1 << 50;

pub enum Course {
    Linear(LinearCourse),
    /// The carried values of each iteration.
    Followed(Vec<Vec<Linear>>),
}

pub struct LinearCourse {
    initial: Vec<Linear>,
    /// What each carried value gains in an iteration, if that is fixed.
    pub steps: Vec<Option<i128>>,
    /// The number of the last iteration that it may get to, if there is one.
    pub last: Option<Linear>,
    /// Whether it does get there.
    pub is_exact: bool,
    /// For each exit, the number of the first iteration in which it holds, if it is known to.
    pub taken_at: Vec<Option<Linear>>,
    /// For each exit, whether its test is understood.
    pub are_exits_linear: Vec<bool>,
}

/// The difference between the two sides of an exit's test in iteration `k` is `start + k * slope`.
struct Approach {
    start: Linear,
    slope: i128,
}

impl Evaluator<'_> {
    pub(super) fn course(&mut self, id: LoopId) -> Step<Rc<Course>> {
        let stamp = self.stamp(self.call.summary.loops[id.0].parent);
        if let Some(known) = self.courses[id.0]
            .as_ref()
            .filter(|known| known.stamp == stamp)
        {
            return Ok(Rc::clone(&known.value));
        }
        let linear = self.linear_course(id)?;
        let is_perfect = linear.is_exact && linear.steps.iter().all(Option::is_some);
        let followed = if is_perfect || id == LoopId::OUTER {
            None
        } else {
            self.follow(id, &linear)?
        };
        let course = Rc::new(followed.map_or(Course::Linear(linear), Course::Followed));
        self.courses[id.0] = Some(Stamped {
            stamp,
            value: Rc::clone(&course),
        });
        Ok(course)
    }

    /// Binds a loop's carried values to those of an iteration.
    pub(super) fn bind_iteration(&mut self, id: LoopId, course: &LinearCourse, number: &Linear) {
        let summary = self.call.summary;
        let mut values = Vec::with_capacity(course.steps.len());
        for (index, carried) in summary.loops[id.0].carried.iter().enumerate() {
            values.push(match course.steps[index] {
                Some(step) => number.clone() * step + &course.initial[index],
                None => self.anything(summary.node(carried.initial).bits),
            });
        }
        self.bind(id, values);
    }

    pub(super) fn bind_last_iteration(&mut self, id: LoopId) -> Step<()> {
        match &*self.course(id)? {
            Course::Followed(iterations) => {
                self.bind(id, iterations.last().cloned().unwrap_or_default())
            }
            Course::Linear(course) => {
                let last = match &course.last {
                    Some(last) if course.is_exact => last.clone(),
                    _ => self.any_iteration(course),
                };
                self.bind_iteration(id, course, &last);
            }
        }
        Ok(())
    }

    pub(super) fn greatest_iteration(&self, course: &LinearCourse) -> i128 {
        course.last.as_ref().map_or(ENDLESS, |last| {
            self.variables.range(last).greatest.clamp(0, ENDLESS)
        })
    }

    fn any_iteration(&mut self, course: &LinearCourse) -> Linear {
        let range = Interval {
            least: 0,
            greatest: self.greatest_iteration(course),
        };
        self.variables.any_below(range, course.last.clone())
    }

    fn next_values(&mut self, id: LoopId) -> Step<Vec<Linear>> {
        self.call.summary.loops[id.0]
            .carried
            .iter()
            .map(|carried| self.value(carried.next))
            .collect()
    }

    fn linear_course(&mut self, id: LoopId) -> Step<LinearCourse> {
        let summary = self.call.summary;
        let own = &summary.loops[id.0];
        let initial = own
            .carried
            .iter()
            .map(|carried| self.value(carried.initial))
            .collect::<Step<Vec<_>>>()?;
        let widths: Vec<u32> = own
            .carried
            .iter()
            .map(|carried| summary.node(carried.initial).bits)
            .collect();
        self.bind(id, initial.clone());
        let mut steps = Vec::new();
        for (index, next) in self.next_values(id)?.into_iter().enumerate() {
            let step = (next - &initial[index]).wrapped(widths[index]);
            self.ask_for_constant(&step)?;
            steps.push(step.as_constant());
        }
        let mut course = LinearCourse {
            initial,
            steps,
            last: None,
            is_exact: false,
            taken_at: Vec::new(),
            are_exits_linear: vec![true; own.exits.len()],
        };
        // Each round that finds a guess wrong drops it for good.
        loop {
            let approaches = self.guess_end(id, &mut course)?;
            let number = self.any_iteration(&course);
            self.bind_iteration(id, &course, &number);
            let mut is_proved = true;
            for (index, carried) in own.carried.iter().enumerate() {
                let Some(step) = course.steps[index] else {
                    continue;
                };
                let expected = (number.clone() + 1) * step + &course.initial[index];
                if self.value(carried.next)? != expected.wrapped(widths[index]) {
                    course.steps[index] = None;
                    is_proved = false;
                }
            }
            for (index, approach) in approaches.iter().enumerate() {
                let Some(approach) = approach else { continue };
                if !self.follows(&own.exits[index], approach, &number)? {
                    course.are_exits_linear[index] = false;
                    is_proved = false;
                }
            }
            if is_proved {
                course.is_exact = course.last.is_some()
                    && !own.has_other_exits
                    && course.are_exits_linear.iter().all(|&is_linear| is_linear);
                return Ok(course);
            }
        }
    }

    /// Sets the course's end as the first two iterations suggest it, and returns what remains to be proved.
    fn guess_end(&mut self, id: LoopId, course: &mut LinearCourse) -> Step<Vec<Option<Approach>>> {
        let summary = self.call.summary;
        let exits = &summary.loops[id.0].exits;
        self.bind_iteration(id, course, &0.into());
        let starts = exits
            .iter()
            .map(|exit| self.difference(exit.test))
            .collect::<Step<Vec<_>>>()?;
        self.bind_iteration(id, course, &1.into());
        course.last = None;
        course.taken_at = vec![None; exits.len()];
        let mut approaches = Vec::new();
        for (index, start) in starts.into_iter().enumerate() {
            let exit = &exits[index];
            let slope =
                (self.difference(exit.test)? - &start).wrapped(summary.node(exit.test.left).bits);
            let approach = slope.as_constant().map(|slope| Approach { start, slope });
            let taken_at = match approach.as_ref().filter(|_| course.are_exits_linear[index]) {
                Some(approach) => self.first_taken(id, exit, approach)?,
                None => Taken::Unknown,
            };
            course.are_exits_linear[index] = !matches!(taken_at, Taken::Unknown);
            if let Taken::At(number) = taken_at {
                course.taken_at[index] = Some(number.clone());
                course.last = Some(match course.last.take() {
                    Some(earlier) => self.min(earlier, number)?,
                    None => number,
                });
            }
            approaches.push(approach.filter(|_| course.are_exits_linear[index]));
        }
        Ok(approaches)
    }

    /// Whether an exit's test behaves as guessed in the bound iteration, which has this number.
    fn follows(&mut self, exit: &Exit, approach: &Approach, number: &Linear) -> Step<bool> {
        let expected = number.clone() * approach.slope + &approach.start;
        let found = self.difference(exit.test)?;
        if exit.test.relation != Relation::Equal {
            return Ok(found == expected);
        }
        // Sides that drift a whole period apart would be equal again.
        let bits = self.call.summary.node(exit.test.left).bits;
        let drift = self.variables.range(&(number.clone() * approach.slope));
        Ok(
            found == expected.wrapped(bits)
                && (exit.never_wraps || drift.width() < 1 << (bits - 1)),
        )
    }

    fn first_taken(&mut self, id: LoopId, exit: &Exit, approach: &Approach) -> Step<Taken> {
        let Approach { start, slope } = approach;
        match exit.test.relation {
            Relation::Unequal => Ok(Taken::Unknown),
            Relation::Equal => self.first_equal(id, exit, approach),
            Relation::Less | Relation::AtMost => {
                // The test holds once this is negative.
                let margin = start.clone()
                    + if exit.test.relation == Relation::Less {
                        0
                    } else {
                        -1
                    };
                if *slope >= 0 {
                    return Ok(match self.is_negative(&margin)? {
                        Some(true) => Taken::At(0.into()),
                        Some(false) => Taken::Never,
                        None => Taken::Unknown,
                    });
                }
                let number = self.quotient(&margin, -slope)? + 1;
                if self.is_ruled_out_below_zero(&number)? {
                    return Ok(Taken::At(number));
                }
                Ok(Taken::At(self.max(number, 0.into())?))
            }
        }
    }

    /// Whether the branch around a loop skips it where a form is negative, as Fortran does with a count from two
    /// entries of a table. The loop's end then stays tied to the second entry.
    fn is_ruled_out_below_zero(&mut self, form: &Linear) -> Step<bool> {
        let Some(&Turn { condition, holds }) = self.path.last().filter(|_| !form.terms.is_empty())
        else {
            return Ok(false);
        };
        let Operation::Compare(test) = self.call.summary.node(condition).operation else {
            return Ok(false);
        };
        let test = if holds { test } else { test.negated() };
        let never_negative = match test.relation {
            Relation::Less => -self.difference(test)? + -1,
            Relation::AtMost => -self.difference(test)?,
            Relation::Equal | Relation::Unequal => return Ok(false),
        };
        let margin = form.clone() - &never_negative;
        Ok(margin.as_constant().is_some_and(|margin| margin >= 0))
    }

    fn first_equal(&mut self, id: LoopId, exit: &Exit, approach: &Approach) -> Step<Taken> {
        let bits = self.call.summary.node(exit.test.left).bits;
        let pace = approach.slope.abs();
        let towards = if approach.slope > 0 {
            -approach.start.clone()
        } else {
            approach.start.clone()
        };
        // A narrow counter without a sign may well have further to go than half its range.
        let distance = if exit.never_wraps && bits >= 32 {
            self.as_signed(towards, bits)?
        } else {
            self.as_unsigned(towards, bits)?
        };
        if let Some(distance) = distance.as_constant() {
            return Ok(match distance {
                0 => Taken::At(0.into()),
                1.. if pace > 0 && distance % pace == 0 => Taken::At((distance / pace).into()),
                _ if pace == 0 || exit.never_wraps => Taken::Never,
                _ => Taken::Unknown,
            });
        }
        self.ask_for_constant(&distance)?;
        let is_multiple = |number: i128| pace > 0 && number % pace == 0;
        let always_meets = is_multiple(distance.constant)
            && distance.terms.iter().all(|term| is_multiple(term.factor));
        // With a negative distance the test never holds, so the loop is not entered unless it has another way out.
        let own = &self.call.summary.loops[id.0];
        let is_only_exit = own.exits.len() == 1 && !own.has_other_exits;
        if always_meets && (is_only_exit || self.variables.range(&distance).least >= 0) {
            Ok(Taken::At(self.quotient(&distance, pace)?))
        } else {
            Ok(Taken::Unknown)
        }
    }

    /// Goes through a loop one iteration at a time. Returns `None` if it is long, or if its end depends on data.
    fn follow(&mut self, id: LoopId, linear: &LinearCourse) -> Step<Option<Vec<Vec<Linear>>>> {
        if linear.is_exact && self.greatest_iteration(linear) >= MOST_FOLLOWED as i128 {
            return Ok(None);
        }
        let mut iterations = vec![linear.initial.clone()];
        while iterations.len() <= MOST_FOLLOWED {
            self.bind(id, iterations[iterations.len() - 1].clone());
            match self.truth(self.call.summary.loops[id.0].repeats)? {
                Some(true) => iterations.push(self.next_values(id)?),
                Some(false) => return Ok(Some(iterations)),
                None => break,
            }
        }
        Ok(None)
    }
}

/// When an exit's test first holds.
enum Taken {
    At(Linear),
    Never,
    Unknown,
}
