//! Evaluates a summary for the inputs of one call.
//!
//! A loop's body is evaluated once for a whole stretch of iterations, with a variable for the counter. Where a value is
//! not linear in that variable, the evaluation either settles for an interval, or gives up and has the loop try again
//! with shorter stretches. [`Effort`] says which.

mod arithmetic;
mod course;
mod digits;
mod loads;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::course::Course;
use self::digits::Wrap;
use crate::budget::{Budget, Spent};
use crate::linear::{Linear, VariableId, Variables};
use crate::observations::{Memory, Observations};
use crate::summary::{LoopId, NodeId, Operation, Summary};
use crate::trace::Trace;

/// What evaluating one node costs, in steps of the budget.
const NODE_STEPS: u64 = 30;

/// How hard to try for exact addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Each loop is one stretch.
    Coarse,
    /// The same, but the outer loop's counter is taken apart where the body divides it.
    Digits,
    /// A stretch ends where a comparison changes its result, and short loops go one iteration at a time.
    Split,
    /// So does any loop but a long innermost one.
    Enumerate,
}

/// One call of a loop.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub summary: &'a Summary,
    /// Reads the word at an offset in the frame.
    pub input: &'a dyn Fn(usize) -> i64,
    pub memory: &'a dyn Memory,
    /// If there is a number, only so many of the first iterations are looked at.
    pub sample: Option<u64>,
}

/// Why there is no trace.
#[derive(Debug)]
pub enum Failure {
    OverBudget,
    /// The outer loop's iterations cannot be counted.
    Uncounted,
    /// One of its variables does not change by a fixed step.
    Carried,
    /// Its first iteration does what only the original loop may do.
    Stops(String),
}

/// Why the evaluation of a stretch was given up.
#[derive(Clone, Copy, Debug)]
enum Interruption {
    /// The stretch with this counter should end before the position.
    Split(VariableId, u64),
    /// It should go one iteration at a time.
    Enumerate(VariableId),
    /// The outer loop's counter should have one more digit.
    Digits(Wrap),
    OverBudget,
}

type Step<T> = Result<T, Interruption>;

impl From<Spent> for Interruption {
    fn from(_: Spent) -> Self {
        Self::OverBudget
    }
}

/// A result, and the binding of its loop for which it holds.
#[derive(Clone)]
struct Stamped<T> {
    stamp: u64,
    value: T,
}

struct Evaluator<'a> {
    call: Call<'a>,
    effort: Effort,
    budget: &'a mut Budget,
    /// Loads of what the loop itself may write.
    distrusted: &'a BTreeSet<NodeId>,
    variables: Variables,
    /// The variable for each observed table that has one, so that two loads of an entry are known to agree.
    entry_variables: BTreeMap<usize, VariableId>,
    observations: Observations,
    is_rough: bool,
    may_have_digits: bool,
    /// The present values of each loop's carried variables.
    bindings: Vec<Stamped<Vec<Linear>>>,
    latest_stamp: u64,
    values: Vec<Option<Stamped<Linear>>>,
    courses: Vec<Option<Stamped<Rc<Course>>>>,
    has_inner_loops: Vec<bool>,
    /// The branches around the present statement that go either way.
    path: Vec<Turn>,
}

/// One side of a branch.
#[derive(Clone, Copy)]
struct Turn {
    condition: NodeId,
    holds: bool,
}

/// Works out what a call does.
pub fn evaluate(
    call: Call,
    effort: Effort,
    distrusted: &BTreeSet<NodeId>,
    budget: &mut Budget,
    observations: &mut Observations,
) -> Result<Trace, Failure> {
    let loops = &call.summary.loops;
    let mut has_inner_loops = vec![false; loops.len()];
    for parent in loops.iter().filter_map(|inner| inner.parent) {
        has_inner_loops[parent.0] = true;
    }
    let mut evaluator = Evaluator {
        call,
        effort,
        budget,
        distrusted,
        variables: Variables::default(),
        entry_variables: BTreeMap::new(),
        observations: Observations::default(),
        is_rough: false,
        may_have_digits: false,
        bindings: vec![
            Stamped {
                stamp: 0,
                value: Vec::new()
            };
            loops.len()
        ],
        latest_stamp: 0,
        values: vec![None; call.summary.nodes.len()],
        courses: vec![None; loops.len()],
        has_inner_loops,
        path: Vec::new(),
    };
    let trace = evaluator.outer_loop();
    *observations = evaluator.observations;
    trace
}

impl Evaluator<'_> {
    fn stamp(&self, level: Option<LoopId>) -> u64 {
        level.map_or(0, |level| self.bindings[level.0].stamp)
    }

    /// Gives a loop's carried variables new values, which outdates all that was computed from the old ones.
    fn bind(&mut self, id: LoopId, carried: Vec<Linear>) {
        self.latest_stamp += 1;
        self.bindings[id.0] = Stamped {
            stamp: self.latest_stamp,
            value: carried,
        };
    }

    /// A form whose low bits are those of the node.
    fn value(&mut self, id: NodeId) -> Step<Linear> {
        let node = self.call.summary.node(id);
        let stamp = self.stamp(node.level);
        if let Some(known) = self.values[id.0]
            .as_ref()
            .filter(|known| known.stamp == stamp)
        {
            return Ok(known.value.clone());
        }
        self.budget.spend(NODE_STEPS)?;
        let value = self.compute(id)?.wrapped(node.bits);
        self.values[id.0] = Some(Stamped {
            stamp,
            value: value.clone(),
        });
        Ok(value)
    }

    fn compute(&mut self, id: NodeId) -> Step<Linear> {
        let node = self.call.summary.node(id);
        match node.operation {
            Operation::Constant(number) => Ok(i128::from(number).into()),
            Operation::Input(offset) => Ok(i128::from((self.call.input)(offset)).into()),
            Operation::Unknown => Ok(self.anything(node.bits)),
            Operation::Carried(index) => {
                let level = node.level.expect("a carried value belongs to a loop");
                Ok(self.bindings[level.0].value[index].clone())
            }
            Operation::AfterLoop { ended, value } => {
                self.bind_last_iteration(ended)?;
                self.value(value)
            }
            Operation::Load {
                address,
                is_always_readable,
            } => self.load(id, address, is_always_readable),
            Operation::Binary(operator, left, right) => {
                self.binary(operator, left, right, node.bits)
            }
            Operation::Compare(test) => {
                let holds = self.compare(test)?;
                Ok(self.bit(holds))
            }
            Operation::Select {
                condition,
                then,
                otherwise,
            } => match self.truth(condition)? {
                Some(true) => self.value(then),
                Some(false) => self.value(otherwise),
                None => {
                    let then = self.value(then)?;
                    let otherwise = self.value(otherwise)?;
                    Ok(self.either(then, otherwise, node.bits))
                }
            },
            Operation::SignExtend(value) => self.signed(value),
            Operation::ZeroExtend(value) => self.unsigned(value),
            Operation::Truncate(value) => self.value(value),
        }
    }

    /// The value of one bit, if it is the same throughout the present stretches.
    fn truth(&mut self, id: NodeId) -> Step<Option<bool>> {
        let bit = self.value(id)?;
        self.ask_for_constant(&bit)?;
        Ok(bit.as_constant().map(|bit| bit != 0))
    }
}
