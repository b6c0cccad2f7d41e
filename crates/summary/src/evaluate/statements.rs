//! Evaluates statements, and cuts loops into the stretches that their bodies ask for.

use std::mem;
use std::ops::Range;

use super::course::{Course, ENDLESS, LinearCourse};
use super::{Effort, Evaluator, Failure, Interruption, NODE_STEPS, Step, Turn};
use crate::linear::{Linear, Meaning, Variable};
use crate::summary::{Access, LOCAL_MEMORY, LoopId, NodeId, Statement};
use crate::trace::{Effect, Event, Stop, Stretch, Touch, Trace};

/// For the estimate of its work, a loop that may end at any time is taken to run at most this often.
const GUESSED_TRIPS: u64 = 24;
/// So many iterations show what it costs to go through a loop one at a time.
const FORECAST_ITERATIONS: u64 = 4;
/// A loop with so many stretches is not just split at its edges.
const FORECAST_STRETCHES: usize = 64;

/// A point in the evaluation of a loop.
#[derive(Clone, Copy)]
struct Milestone {
    iteration: u64,
    /// What was left of the budget.
    steps: u64,
}

impl Evaluator<'_> {
    pub(super) fn outer_loop(&mut self) -> Result<Trace, Failure> {
        // Only a loop around this one could ask for anything else than more budget.
        let course = self
            .course(LoopId::OUTER)
            .map_err(|_| Failure::OverBudget)?;
        let Course::Linear(course) = &*course else {
            unreachable!("the outer loop is never followed")
        };
        let steps = course
            .steps
            .iter()
            .map(|step| step.map(|step| step as i64))
            .collect::<Option<_>>();
        let steps = steps.ok_or(Failure::Carried)?;

        let mut count = ENDLESS;
        let mut ordinary_count = ENDLESS;
        for (index, exit) in self.call.summary.loops[LoopId::OUTER.0]
            .exits
            .iter()
            .enumerate()
        {
            let taken_at = course.taken_at[index].as_ref().map(Linear::as_constant);
            match taken_at {
                Some(Some(number)) if exit.is_early => count = count.min(number),
                Some(Some(number)) => ordinary_count = ordinary_count.min(number + 1),
                // A statement of the body tests an early exit again.
                _ if exit.is_early => {}
                None if course.are_exits_linear[index] => {}
                _ => return Err(Failure::Uncounted),
            }
        }
        count = count.min(ordinary_count);
        // The steps are proved only as far as the course goes.
        if count >= ENDLESS || count > self.greatest_iteration(course) + 1 {
            return Err(Failure::Uncounted);
        }

        count = count.min(self.call.sample.map_or(count, i128::from));
        let stretches = if self.effort == Effort::Digits {
            self.stretches_with_digits(course, count as u64)
        } else {
            self.stretches(LoopId::OUTER, course, 0..count as u64)
        };
        let mut stretches = stretches.map_err(|_| Failure::OverBudget)?;
        let mut finishes = count == ordinary_count;
        let is_certain = |stretch: &Stretch| {
            stretch
                .effect
                .stop
                .as_ref()
                .is_some_and(|stop| stop.is_certain)
        };
        if let Some(position) = stretches.iter().position(is_certain) {
            let stop = stretches
                .drain(position..)
                .next()
                .and_then(|stretch| stretch.effect.stop);
            if let Some(stop) = stop.filter(|_| position == 0) {
                return Err(Failure::Stops(stop.what));
            }
            finishes = false;
        }
        Ok(Trace {
            stretches,
            finishes,
            steps,
            variables: mem::take(&mut self.variables),
            is_rough: self.is_rough || self.effort == Effort::Digits,
            may_have_digits: self.may_have_digits,
        })
    }

    fn stretches(
        &mut self,
        id: LoopId,
        course: &LinearCourse,
        iterations: Range<u64>,
    ) -> Step<Vec<Stretch>> {
        let mut stretches = Vec::new();
        let mut first = iterations.start;
        let mut ends = vec![iterations.end];
        let mut enumerated_end = first;
        let beginning = self.milestone(first);
        let mut enumeration: Option<Milestone> = None;
        while first < iterations.end {
            ends.retain(|&end| end > first);
            let end = if first < enumerated_end {
                first + 1
            } else {
                ends[ends.len() - 1]
            };
            let counter = (end - first > 1).then(|| {
                let bound = course.last.clone().filter(|last| !last.terms.is_empty());
                self.variables.add(Variable {
                    greatest: (end - first - 1).into(),
                    bound: bound.map(|last| last + -i128::from(first)),
                    meaning: Meaning::Counter(id),
                })
            });
            self.bind_iteration(
                id,
                course,
                &(counter.map(Linear::of).unwrap_or_default() + i128::from(first)),
            );
            match self.block(&self.call.summary.loops[id.0].body) {
                Ok(effect) => {
                    stretches.push(Stretch {
                        iterations: first..end,
                        counter,
                        digits: Vec::new(),
                        effect,
                    });
                    first = end;
                    if let Some(start) =
                        enumeration.take_if(|start| first - start.iteration == FORECAST_ITERATIONS)
                    {
                        self.forecast(start, first..enumerated_end)?;
                    } else if stretches.len() == FORECAST_STRETCHES {
                        self.forecast(beginning, first..iterations.end)?;
                    }
                }
                Err(Interruption::Split(variable, position)) if Some(variable) == counter => {
                    ends.push(first + position)
                }
                Err(Interruption::Enumerate(variable)) if Some(variable) == counter => {
                    enumerated_end = end;
                    enumeration = Some(self.milestone(first));
                }
                Err(other) => return Err(other),
            }
        }
        Ok(stretches)
    }

    /// Gives up at once if the rest of a loop would clearly exhaust the budget, at its pace since a milestone.
    fn forecast(&self, since: Milestone, rest: Range<u64>) -> Step<()> {
        let steps_each = (since.steps - self.budget.steps()) / (rest.start - since.iteration);
        let iterations_left = rest.end.saturating_sub(rest.start);
        // In a triangle the later iterations are half as costly.
        if steps_each.saturating_mul(iterations_left) / 2 > self.budget.steps() {
            return Err(Interruption::OverBudget);
        }
        Ok(())
    }

    fn milestone(&self, iteration: u64) -> Milestone {
        Milestone {
            iteration,
            steps: self.budget.steps(),
        }
    }

    fn inner_loop(&mut self, id: LoopId) -> Step<Effect> {
        let mut whole = Effect::default();
        match &*self.course(id)? {
            Course::Followed(iterations) => {
                for carried in iterations {
                    self.bind(id, carried.clone());
                    whole.append(self.block(&self.call.summary.loops[id.0].body)?);
                }
                Ok(whole)
            }
            Course::Linear(course) => {
                if let Some(last) = &course.last {
                    self.ask_for_constant(last)?;
                }
                let greatest = self.greatest_iteration(course);
                for stretch in self.stretches(id, course, 0..greatest as u64 + 1)? {
                    let trips = stretch.iterations.end - stretch.iterations.start;
                    let is_counted = course.is_exact && greatest < i128::from(i32::MAX);
                    whole.append(repeated(
                        stretch,
                        if is_counted {
                            trips
                        } else {
                            trips.min(GUESSED_TRIPS)
                        },
                    ));
                }
                let is_fixed = course.is_exact
                    && course
                        .last
                        .as_ref()
                        .is_some_and(|last| last.terms.is_empty());
                Ok(if is_fixed {
                    whole
                } else {
                    Effect::either(whole, Effect::default())
                })
            }
        }
    }

    pub(super) fn block(&mut self, statements: &[Statement]) -> Step<Effect> {
        let mut effect = Effect::default();
        for statement in statements {
            self.budget.spend(NODE_STEPS)?;
            match statement {
                Statement::Access(access) => {
                    effect.events.extend(self.touch(access)?.map(Event::Touch))
                }
                Statement::Branch {
                    condition,
                    then,
                    otherwise,
                } => effect.append(match self.truth(*condition)? {
                    Some(true) => self.block(then)?,
                    Some(false) => self.block(otherwise)?,
                    None => Effect::either(
                        self.side(*condition, true, then)?,
                        self.side(*condition, false, otherwise)?,
                    ),
                }),
                Statement::Loop(id) => effect.append(self.inner_loop(*id)?),
                Statement::Stop(what) => {
                    let stop = Some(Stop {
                        what: what.clone(),
                        is_certain: true,
                    });
                    effect.append(Effect {
                        stop,
                        ..Effect::default()
                    });
                }
                &Statement::Cost { work, tape_bytes } => effect.append(Effect {
                    work,
                    tape_bytes,
                    ..Effect::default()
                }),
            }
        }
        Ok(effect)
    }

    fn side(&mut self, condition: NodeId, holds: bool, statements: &[Statement]) -> Step<Effect> {
        self.path.push(Turn { condition, holds });
        let effect = self.block(statements);
        self.path.pop();
        effect
    }

    /// `None` if the access touches nothing that another iteration can.
    fn touch(&mut self, access: &Access) -> Step<Option<Touch>> {
        let address = self.unsigned(access.address)?;
        let bytes = self.length(access.bytes)?;
        self.ask_for_constant(&bytes)?;
        let start = self.variables.range(&address).least;
        let end = self.variables.range(&(address.clone() + &bytes)).greatest;
        let is_local =
            start >= (LOCAL_MEMORY / 2).into() && end <= (LOCAL_MEMORY + LOCAL_MEMORY / 2).into();
        let clamp = |number: i128| number.clamp(0, u64::MAX.into()) as u64;
        let most_bytes = clamp(self.variables.range(&bytes).greatest);
        Ok((!is_local && most_bytes > 0 && start < end).then(|| Touch {
            array: access.array,
            is_write: access.is_write,
            address,
            bytes: most_bytes,
            is_whole: access.is_whole && bytes.terms.is_empty(),
            varying_length: (!bytes.terms.is_empty()).then(|| Box::new(bytes)),
            hull: clamp(start)..clamp(end),
        }))
    }
}

/// The effect of all iterations of a stretch.
fn repeated(stretch: Stretch, likely_trips: u64) -> Effect {
    let Stretch {
        iterations,
        counter,
        mut effect,
        ..
    } = stretch;
    if let Some(counter) = counter.filter(|_| !effect.events.is_empty()) {
        effect.events = vec![Event::Repeat(counter, effect.events)];
    }
    effect.work = effect.work.saturating_mul(likely_trips);
    effect.tape_bytes = effect
        .tape_bytes
        .saturating_mul(iterations.end - iterations.start);
    effect
}
