//! The values that a nest's outermost loop carries become folds, which do not tie its iterations together.

mod chain;
mod choice;
mod influence;
mod operation;
mod postponed;
mod unordered;

use gridlift_ir::{
    Block, Carried, Cause, Decline, Fold, Kind, Law, Op, Stmt, Value, any_stmt, free_variables,
    logic,
};

pub(crate) use operation::contribution;

use self::influence::Influence;
use crate::{Nest, Permissions};

pub(crate) use postponed::Postponement;

/// A reason names one of a loop's first so many carried values.
const MOST_COMPARED: usize = 8;

/// What one stretch of straight-line code does to a group of carried values.
struct Step {
    /// `None` fits any law.
    law: Option<Law>,
    contributions: Vec<(Value, Vec<Value>)>,
}

pub(crate) fn extract(
    nest: &mut Nest,
    permissions: Permissions,
    postponement: Postponement,
) -> Result<(), Decline> {
    let Some(position) = nest.body.iter().position(|stmt| stmt.as_loop().is_some()) else {
        return Ok(());
    };
    while nest.root().is_some_and(|root| !root.carried.is_empty()) {
        let root = &nest.body[position];
        let Some((rewritten, fold)) = best_group(root, nest.folds.len(), permissions) else {
            let reason = reason(root);
            postponed::postpone(nest, position, postponement).ok_or(reason)?;
            break;
        };
        nest.body[position] = rewritten;
        nest.folds.push(fold);
    }
    nest.tidy();
    unordered::relax(nest);
    Ok(())
}

/// None of the loop's carried values is a reduction as it stands.
fn reason(root: &Stmt) -> Decline {
    let all = root.as_loop().map_or(&[][..], |own| &own.carried);
    let name = |carried: &Carried| {
        let name = [carried.current, carried.initial]
            .iter()
            .find_map(|value| value.name());
        name.map_or_else(|| "a variable".to_owned(), |name| format!("`{name}`"))
    };
    let total = best_group(root, 0, Permissions { reorder: true }).and_then(|(_, fold)| {
        let Law::Operation(op) = fold.law else {
            return None;
        };
        let carried = all
            .iter()
            .find(|carried| fold.results.contains(&carried.result))?;
        Some(format!("the {} into {}", kind_of_total(op)?, name(carried)))
    });
    if let Some(total) = total {
        return Cause::Order.because(format!(
            "{total} must keep its order; --gridlift-reorder allows it to run in parallel"
        ));
    }
    // The others may only follow the one that most of them depend on, as a position follows its maximum.
    let influence = Influence::within(root);
    let followers = |leader: &&Carried| influence.dependants(leader, all).count();
    let leader = all
        .iter()
        .take(MOST_COMPARED)
        .rev()
        .max_by_key(followers)
        .map(name)
        .unwrap_or_default();
    Cause::Carried.because(format!(
        "each iteration needs the value of {leader} from the one before"
    ))
}

/// The word for what an operation accumulates, if that rounds differently in another order.
pub fn kind_of_total(op: Op) -> Option<&'static str> {
    match op {
        Op::FAdd(_) => Some("sum"),
        Op::FMul(_) => Some("product"),
        _ => None,
    }
}

/// Removes some carried value that is a reduction, with any that are chosen along with it.
fn best_group(root: &Stmt, number: usize, permissions: Permissions) -> Option<(Stmt, Fold)> {
    let all = &root.as_loop()?.carried;
    let influence = Influence::within(root);
    let group_of = |leader: &Carried| {
        let followers = influence
            .dependants(leader, all)
            .filter(|other| other.current != leader.current);
        [leader]
            .into_iter()
            .chain(followers)
            .copied()
            .collect::<Vec<_>>()
    };
    // An index that goes with a minimum would pass for a reduction of its own, and then keep the minimum from being one.
    let mut groups: Vec<_> = all.iter().map(group_of).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let before = free_variables(std::slice::from_ref(root));
    groups.into_iter().find_map(|group| {
        let mut chain = Chain {
            number,
            permissions,
            first: group[0].initial.signed(),
            law: None,
        };
        let mut rewritten = root.clone();
        chain.through_loop(&mut rewritten, &group)?;
        // Partial results must not be used for anything else.
        let after = free_variables(std::slice::from_ref(&rewritten));
        let (initial, results) = group
            .iter()
            .map(|carried| (carried.initial, carried.result))
            .unzip();
        let uses_carried = |stmt: &Stmt| {
            let is_carried =
                |variable: &Value| all.iter().any(|carried| carried.current == *variable);
            matches!(stmt.kind, Kind::Accumulate { .. })
                && stmt
                    .operands()
                    .iter()
                    .any(|value| value.uses_any(is_carried))
        };
        (after.is_subset(&before) && !any_stmt(rewritten.body(), uses_carried)).then(|| {
            (
                rewritten,
                Fold {
                    law: chain.law.unwrap_or(Law::Last),
                    initial,
                    results,
                },
            )
        })
    })
}

/// Follows a group of values backwards through nested loops, and puts a contribution in place of each change.
struct Chain {
    number: usize,
    permissions: Permissions,
    /// What the group's leader starts as, if that is a constant.
    first: Option<i64>,
    law: Option<Law>,
}

impl Chain {
    fn through_loop(&mut self, stmt: &mut Stmt, group: &[Carried]) -> Option<()> {
        let Kind::Loop(inner) = &mut stmt.kind else {
            return None;
        };
        inner
            .carried
            .retain(|carried| group.iter().all(|member| member.current != carried.current));
        let (current, next): (Vec<_>, Vec<_>) = group
            .iter()
            .map(|carried| (carried.current, carried.next))
            .unzip();
        self.through_block(&mut inner.body, &current, next)
    }

    fn through_block(
        &mut self,
        block: &mut Block,
        start: &[Value],
        mut values: Vec<Value>,
    ) -> Option<()> {
        let mut end = block.len();
        loop {
            let passes_through = |stmt: &Stmt| {
                let continues = |c: &&Carried| {
                    values[0].uses(c.result) && depends_on_start(block, c.initial, start[0])
                };
                let carried = &stmt.as_loop()?.carried;
                let leader = *carried.iter().find(continues)?;
                let partner = |(value, start): (&Value, &Value)| {
                    let is_it = |c: &&Carried| {
                        c.current != leader.current
                            && value.uses(c.result)
                            && depends_on_start(block, c.initial, *start)
                    };
                    carried.iter().find(is_it).copied()
                };
                [Some(leader)]
                    .into_iter()
                    .chain(values[1..].iter().zip(&start[1..]).map(partner))
                    .collect::<Option<Vec<_>>>()
            };
            let previous = (0..end)
                .rev()
                .find_map(|at| Some((at, passes_through(&block[at])?)));
            let before: Vec<_> = previous.as_ref().map_or(start.to_vec(), |(_, group)| {
                group.iter().map(|c| c.result).collect()
            });
            let step = self.step(&before, &values)?;
            if step.law.is_some() && self.law.is_some() && !choice::same_law(&step.law, &self.law) {
                return None;
            }
            self.law = step.law.or(self.law.take());
            let contribute = |(guard, operands)| {
                Stmt::new(
                    guard,
                    Kind::Accumulate {
                        fold: self.number,
                        operands,
                    },
                )
            };
            block.splice(end..end, step.contributions.into_iter().map(contribute));
            let Some((at, group)) = previous else {
                return Some(());
            };
            self.through_loop(&mut block[at], &group)?;
            end = at;
            values = group.iter().map(|carried| carried.initial).collect();
        }
    }

    fn step(&self, before: &[Value], after: &[Value]) -> Option<Step> {
        if before == after {
            return Some(Step {
                law: None,
                contributions: Vec::new(),
            });
        }
        if let ([old], [new]) = (before, after) {
            if let Some((op, value)) = contribution(*new, (*old, self.first), self.permissions) {
                return Some(Step {
                    law: Some(Law::Operation(op)),
                    contributions: vec![(true.into(), vec![value])],
                });
            }
            if let Some((when, value)) = overwrite(*new, *old) {
                return Some(Step {
                    law: Some(Law::Last),
                    contributions: vec![(when, vec![value])],
                });
            }
        }
        chain::step(before, after)
    }
}

/// Whether `value` is `start`, or what earlier loops of the block made of it.
fn depends_on_start(block: &[Stmt], value: Value, start: Value) -> bool {
    let earlier = block
        .iter()
        .filter_map(Stmt::as_loop)
        .flat_map(|inner| &inner.carried);
    value.uses(start)
        || earlier
            .into_iter()
            .any(|c| value.uses(c.result) && depends_on_start(block, c.initial, start))
}

/// When `new` is something other than `old`, and what it then is, if neither depends on `old`.
fn overwrite(new: Value, old: Value) -> Option<(Value, Value)> {
    if new == old || !new.uses(old) {
        return Some((
            (new != old).into(),
            if new == old { old.like(0) } else { new },
        ));
    }
    let [test, a, b] = new
        .operands_of::<3>(Op::Select)
        .filter(|[test, ..]| !test.uses(old))?;
    let (when_a, a) = overwrite(a, old)?;
    let (when_b, b) = overwrite(b, old)?;
    Some((
        logic::minimise(test.select(when_a, when_b)),
        test.select(a, b),
    ))
}
