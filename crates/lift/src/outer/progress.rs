//! How a loop's variable gets from one iteration to the next.

use std::collections::{HashMap, HashSet};

use gridlift_summary::{LoopId, NodeId, Operation, Operator};

use super::facts::Facts;
use super::values::{Values, Variable};

/// From the simplest course to the hardest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// It keeps its value, or is loaded again from where it came.
    Steady,
    /// It gains the same in each iteration.
    Linear,
    Irregular,
}

impl Facts {
    pub fn progress(&self, variable: Variable, level: LoopId, values: &Values) -> Progress {
        let mut walk = Walk {
            facts: self,
            values,
            variable,
            level,
            seen: HashSet::new(),
            is_reloaded: false,
            has_changing_choice: false,
            has_twin: false,
        };
        match walk.progress(variable.carried.next) {
            Progress::Linear if walk.is_reloaded || walk.has_changing_choice => Progress::Irregular,
            // Two pointers that swap have no load to come back to.
            _ if walk.has_twin && !walk.is_reloaded => Progress::Irregular,
            progress => progress,
        }
    }
}

/// Follows the next value of a variable back to its present one.
struct Walk<'a> {
    facts: &'a Facts,
    values: &'a Values,
    variable: Variable,
    level: LoopId,
    seen: HashSet<NodeId>,
    is_reloaded: bool,
    has_changing_choice: bool,
    /// Whether it may take the value of another variable of the same loop.
    has_twin: bool,
}

impl Walk<'_> {
    /// Whether a node is the same in each iteration, and does not depend on the variable.
    fn is_invariant(&self, id: NodeId) -> bool {
        let fact = self.facts.get(id);
        let depth = self.values.graph.depth(Some(self.level));
        id != self.variable.node
            && fact.is_invariant_at(depth)
            && !(fact.is_unpredictable && self.is_inside(id))
    }

    /// Whether an inner loop ends at a fixed distance from where its counter starts. The optimiser may count by any index
    /// that runs on from row to row, so that both the start and the end change.
    fn has_invariant_length(&self, inner: LoopId) -> bool {
        /// A longer sum is no such test.
        const MOST_PARTS: usize = 32;
        let graph = &self.values.graph;
        let endings = &self.facts.endings[inner.0];
        let ([exit], false) = (&endings.tests[..], endings.has_others) else {
            return false;
        };
        let mut factors: HashMap<NodeId, i64> = HashMap::new();
        let mut pending = vec![(exit.test.left, 1), (exit.test.right, -1)];
        for _ in 0..MOST_PARTS {
            let Some((id, sign)) = pending.pop() else {
                return (factors.iter())
                    .all(|(&term, &factor)| factor == 0 || self.is_invariant(term));
            };
            let node = graph.node(id);
            match node.operation {
                Operation::Binary(Operator::Add, left, right) => {
                    pending.extend([(left, sign), (right, sign)])
                }
                Operation::Binary(Operator::Sub, left, right) => {
                    pending.extend([(left, sign), (right, -sign)])
                }
                Operation::Truncate(value) => pending.push((value, sign)),
                Operation::Carried(position) if node.level == Some(inner) => {
                    let carried = self.values.variables[inner.0][position].carried;
                    if graph.split_offset(carried.next).0 != id {
                        return false;
                    }
                    pending.push((carried.initial, sign));
                }
                _ => *factors.entry(id).or_default() += sign,
            }
        }
        false
    }

    fn is_inside(&self, id: NodeId) -> bool {
        self.values
            .graph
            .is_within(self.values.graph.node(id).level, self.level)
    }

    fn progress(&mut self, id: NodeId) -> Progress {
        let graph = &self.values.graph;
        if id == self.variable.node || !self.seen.insert(id) {
            return Progress::Steady;
        }
        let node = graph.node(id);
        match node.operation {
            Operation::Load { address, .. } if self.is_invariant(address) => {
                self.is_reloaded = true;
                Progress::Steady
            }
            Operation::Binary(operator @ (Operator::Add | Operator::Sub), left, right)
                if self.is_inside(id) =>
            {
                let (own, step) = match operator {
                    Operator::Add if !self.is_inside(left) => (right, left),
                    _ => (left, right),
                };
                if self.is_invariant(step) {
                    self.progress(own).max(Progress::Linear)
                } else {
                    Progress::Irregular
                }
            }
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                self.has_changing_choice |= !self.is_invariant(condition);
                self.progress(then).max(self.progress(otherwise))
            }
            Operation::AfterLoop { ended, value } => {
                let count = self.facts.get(self.values.repeats[ended.0]);
                let may_change =
                    count.is_unpredictable || count.changes_at(graph.depth(Some(self.level)));
                self.has_changing_choice |= may_change && !self.has_invariant_length(ended);
                self.progress(value)
            }
            Operation::Carried(position)
                if node.level != Some(self.level) && self.is_inside(id) =>
            {
                let inner =
                    self.values.variables[node.level.map_or(0, |level| level.0)][position].carried;
                self.progress(inner.initial).max(self.progress(inner.next))
            }
            // The optimiser may keep two copies of one bound, and refresh one from the other.
            Operation::Carried(position)
                if node.level == Some(self.level) && self.variable.is_preloaded =>
            {
                let twin = self.values.variables[self.level.0][position];
                self.has_twin = true;
                if twin.is_preloaded {
                    self.progress(twin.carried.next)
                } else {
                    Progress::Irregular
                }
            }
            Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.progress(value),
            // After `if (tracing) trace();` the optimiser knows that the switch is off, unless it loads it again.
            Operation::Constant(0) if self.variable.is_preloaded && node.bits <= 32 => {
                self.is_reloaded = true;
                Progress::Steady
            }
            _ if id == self.variable.carried.initial => {
                self.is_reloaded = true;
                Progress::Steady
            }
            // An inner loop may start from what the one around it has loaded.
            _ if self.level != LoopId::OUTER
                && self.facts.get(id).is_fixed()
                && !self.is_inside(id) =>
            {
                self.is_reloaded = true;
                if graph.as_constant(id).is_some() {
                    Progress::Irregular
                } else {
                    Progress::Steady
                }
            }
            _ => Progress::Irregular,
        }
    }
}
