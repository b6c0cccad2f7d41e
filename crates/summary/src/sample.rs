//! Tells roughly how much work a call has, by looking at three of its iterations.
//!
//! The compiler's estimate must guess the bounds that an iteration loads from tables, and can be ten thousand times too
//! high. A judgement finds the truth, but may take longer than many such calls do.

use crate::summary::{
    Comparison, LoopId, NodeId, Operation, Operator, Relation, Statement, Summary, sign_extend,
};

/// A sample gives up after it has computed this many values.
const MOST_STEPS: u32 = 3000;

/// Reads the word at an offset in a call's frame.
pub type ReadInput<'a> = &'a dyn Fn(usize) -> i64;
/// Does what [`Memory::read`](crate::Memory::read) does.
pub type ReadMemory<'a> = &'a dyn Fn(u64, u64, bool) -> Option<i64>;

/// The simple operations of a call if each iteration were like the heaviest of its first, middle and last. `None` if
/// the length of some loop only shows as it runs.
pub fn sampled_work(summary: &Summary, input: ReadInput, read: ReadMemory) -> Option<u64> {
    let mut sampler = Sampler {
        summary,
        input,
        read,
        iterations: vec![0; summary.loops.len()],
        counting: None,
        steps_left: MOST_STEPS,
    };
    let trips = sampler.trips(LoopId::OUTER)?;
    let mut heaviest = 0;
    for iteration in [0, trips / 2, trips - 1] {
        heaviest = heaviest.max(sampler.iteration_work(LoopId::OUTER, iteration)?);
    }
    Some(heaviest.saturating_mul(trips))
}

struct Sampler<'a> {
    summary: &'a Summary,
    input: ReadInput<'a>,
    read: ReadMemory<'a>,
    /// The iteration at which each loop stands.
    iterations: Vec<u64>,
    /// The loop whose length is being found.
    counting: Option<LoopId>,
    steps_left: u32,
}

impl Sampler<'_> {
    fn iteration_work(&mut self, id: LoopId, iteration: u64) -> Option<u64> {
        self.iterations[id.0] = iteration;
        Some(self.work(&self.summary.loops[id.0].body)?.saturating_add(1))
    }

    /// Both ways of each branch count, and an inner loop is taken at its middle.
    fn work(&mut self, statements: &[Statement]) -> Option<u64> {
        let mut total: u64 = 0;
        for statement in statements {
            let own = match statement {
                Statement::Cost { work, .. } => *work,
                Statement::Loop(id) => {
                    let trips = self.trips(*id)?;
                    self.iteration_work(*id, trips / 2)?.saturating_mul(trips)
                }
                Statement::Branch {
                    then, otherwise, ..
                } => self.work(then)?.saturating_add(self.work(otherwise)?),
                Statement::Access(_) | Statement::Stop(_) => 0,
            };
            total = total.saturating_add(own);
        }
        Some(total)
    }

    /// The most iterations that a loop runs. It is at least 1.
    fn trips(&mut self, id: LoopId) -> Option<u64> {
        self.counting = Some(id);
        let exits = &self.summary.loops[id.0].exits;
        let trips = exits
            .iter()
            .find_map(|exit| self.trips_until(id, exit.test));
        self.counting = None;
        trips
    }

    /// The sides of the test must come closer by the same amount in each iteration.
    fn trips_until(&mut self, id: LoopId, test: Comparison) -> Option<u64> {
        let mut gap_at = |iteration| {
            self.iterations[id.0] = iteration;
            Some(self.value(test.right)?.wrapping_sub(self.value(test.left)?))
        };
        let gap = gap_at(0)?;
        let step = gap_at(1)?.wrapping_sub(gap);
        let steps = gap.unsigned_abs().checked_div(step.unsigned_abs())?;
        Some(steps + 1)
    }

    fn value(&mut self, id: NodeId) -> Option<i64> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let node = self.summary.node(id);
        let value = match node.operation {
            Operation::Constant(number) => number,
            Operation::Input(offset) => (self.input)(offset),
            Operation::Carried(position) => self.counter(id, node.level?, position)?,
            // Such a loop searches memory, and two of its iterations say nothing about where it ends.
            Operation::Load { .. } if node.level.is_some() && node.level == self.counting => {
                return None;
            }
            Operation::Load {
                address,
                is_always_readable,
            } => {
                let address = self.value(address)? as u64;
                (self.read)(address, node.bits.div_ceil(8).into(), is_always_readable)?
            }
            Operation::Binary(operator, left, right) => {
                operator.apply(self.value(left)?, self.value(right)?, node.bits)?
            }
            Operation::Compare(test) => self.holds(test)?.into(),
            Operation::Select {
                condition,
                then,
                otherwise,
            } => match self.value(condition)? {
                0 => self.value(otherwise)?,
                _ => self.value(then)?,
            },
            Operation::SignExtend(value) | Operation::Truncate(value) => self.value(value)?,
            Operation::ZeroExtend(value) => self.unsigned_value(value)? as i64,
            Operation::Unknown | Operation::AfterLoop { .. } => return None,
        };
        Some(sign_extend(value.into(), node.bits) as i64)
    }

    fn unsigned_value(&mut self, id: NodeId) -> Option<u64> {
        let mask = u64::MAX >> (u64::BITS - self.summary.node(id).bits);
        Some(self.value(id)? as u64 & mask)
    }

    fn holds(&mut self, test: Comparison) -> Option<bool> {
        let order = if test.is_signed {
            self.value(test.left)?.cmp(&self.value(test.right)?)
        } else {
            let left = self.unsigned_value(test.left)?;
            left.cmp(&self.unsigned_value(test.right)?)
        };
        Some(match test.relation {
            Relation::Equal => order.is_eq(),
            Relation::Unequal => order.is_ne(),
            Relation::Less => order.is_lt(),
            Relation::AtMost => order.is_le(),
        })
    }

    /// The value of a variable that gains the same in each iteration of its loop.
    fn counter(&mut self, id: NodeId, level: LoopId, position: usize) -> Option<i64> {
        let carried = self.summary.loops[level.0].carried[position];
        let Operation::Binary(Operator::Add, own, step) = self.summary.node(carried.next).operation
        else {
            return None;
        };
        if own != id || self.summary.node(step).level == Some(level) {
            return None;
        }
        let gained = self
            .value(step)?
            .wrapping_mul(self.iterations[level.0] as i64);
        Some(self.value(carried.initial)?.wrapping_add(gained))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summary::{Carried, Exit, Loop, Node};

    const INNER: LoopId = LoopId(1);
    const ROWS: i64 = 5;
    const CELL_WORK: u64 = 9;

    fn add(summary: &mut Summary, operation: Operation, level: Option<LoopId>) -> NodeId {
        summary.nodes.push(Node {
            operation,
            bits: 64,
            level,
        });
        NodeId(summary.nodes.len() - 1)
    }

    /// Adds a loop that counts from 0, and ends when the next count is what `end` gives. Returns its counter.
    fn add_loop(
        summary: &mut Summary,
        body: Statement,
        end: impl FnOnce(&mut Summary, NodeId) -> NodeId,
    ) -> NodeId {
        let level = Some(LoopId(summary.loops.len()));
        let initial = add(summary, Operation::Constant(0), None);
        let one = add(summary, Operation::Constant(1), None);
        let counter = add(summary, Operation::Carried(0), level);
        let next = add(
            summary,
            Operation::Binary(Operator::Add, counter, one),
            level,
        );
        let test = Comparison {
            relation: Relation::Equal,
            is_signed: false,
            left: next,
            right: end(summary, counter),
        };
        summary.loops.push(Loop {
            parent: None,
            carried: vec![Carried { initial, next }],
            exits: vec![Exit {
                test,
                never_wraps: true,
                is_early: false,
            }],
            has_other_exits: false,
            repeats: one,
            body: vec![body],
        });
        counter
    }

    /// The work of a loop over rows. The inner loop's end is the entry of `table` at the counter of the loop `indexed_by`.
    fn work_of_rows(table: &[i64], indexed_by: LoopId) -> Option<u64> {
        let mut summary = Summary::default();
        let row = add_loop(&mut summary, Statement::Loop(INNER), |summary, _| {
            add(summary, Operation::Input(0), None)
        });
        let cell_cost = Statement::Cost {
            work: CELL_WORK,
            tape_bytes: 0,
        };
        add_loop(&mut summary, cell_cost, |summary, cell| {
            let load = Operation::Load {
                address: if indexed_by == INNER { cell } else { row },
                is_always_readable: false,
            };
            add(summary, load, Some(indexed_by))
        });
        sampled_work(&summary, &|_| ROWS, &|address, _, _| {
            table.get(address as usize).copied()
        })
    }

    #[test]
    fn the_longest_of_three_rows_stands_for_all() {
        let work = work_of_rows(&[2, 900, 7, 900, 3], LoopId::OUTER);
        assert_eq!(work, Some(ROWS as u64 * (7 * (CELL_WORK + 1) + 1)));
    }

    #[test]
    fn a_search_or_an_unreadable_bound_gives_no_answer() {
        assert_eq!(work_of_rows(&[9; 5], INNER), None);
        assert_eq!(work_of_rows(&[2, 2], LoopId::OUTER), None);
    }
}
