//! Variables that only seem to pass from one iteration to the next.
//!
//! After `if (kind == 1) a = …; else if (kind == 2) a = …;` the compiler must allow for an `a` that is left over from an
//! earlier iteration. The task instead stops where it would use such a value, and only hands the last one on in order.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::flatten::stop_if;
use super::task::{Stop, Task};
use crate::flow::Flow;

/// A variable of the loop, and the choices through which its old value may pass unchanged.
struct Web {
    variable: Item,
    /// Phis and selects, each after one of its operands. The variable comes first.
    members: Vec<Item>,
}

/// What the uses of a member get in its place.
#[derive(Clone, Copy)]
struct Twin {
    /// The same value, unless that is left over.
    value: Item,
    is_left_over: Item,
}

/// Returns whether a flattened task has any.
pub fn cut(task: &mut Task) -> bool {
    let Some(flow) = Flow::of(task.function()) else {
        return false;
    };
    let header = task.entry.successors()[0];
    let variables = header.instructions().into_iter();
    let mut has_changed = false;
    for variable in variables.take_while(|own| own.is(LLVMPHI)) {
        if let Some(web) = Web::of(variable).filter(|web| web.is_set_before_use(task, &flow)) {
            web.cut(task);
            has_changed = true;
        }
    }
    if has_changed {
        task.function().run_passes(c"instsimplify,dce");
    }
    has_changed
}

fn is_choice_of(user: Item, value: Item) -> bool {
    user.is(LLVMPHI) || user.is(LLVMSelect) && user.operand(0) != value
}

/// The values between which a phi or a select chooses.
fn choices(member: Item) -> Vec<Item> {
    let condition_count = member.is(LLVMSelect).into();
    member.operands().split_off(condition_count)
}

impl Web {
    /// `None` if its value may pass into another variable of the loop, or if its lanes may be set one by one.
    fn of(variable: Item) -> Option<Self> {
        (variable.ty().scalar() == variable.ty()).then_some(())?;
        let mut members = vec![variable];
        let mut position = 0;
        while let Some(&member) = members.get(position) {
            position += 1;
            for user in member.users() {
                if is_choice_of(user, member) && !members.contains(&user) {
                    (user.block() != variable.block() || user.is(LLVMSelect)).then_some(())?;
                    members.push(user);
                }
            }
        }
        Some(Self { variable, members })
    }

    /// The instructions that compute with a member.
    fn uses(&self, member: Item, task: &Task) -> Vec<Item> {
        let mut users = member.users();
        users.retain(|&user| !is_choice_of(user, member) && task.output_offset(user).is_none());
        users
    }

    /// Whether each use follows a choice of a new value in the same pass of its loop, and no new value comes from a use.
    fn is_set_before_use(&self, task: &Task, flow: &Flow) -> bool {
        let is_new = |value: &Item| !self.members.contains(value);
        let is_in_header = |member: Item| {
            member.is(LLVMPHI)
                && flow
                    .home(member)
                    .is_some_and(|at| flow.loops.contains_key(&at))
        };
        // A choice between one new value and the old is how a program keeps the last of something.
        let is_set = |member: Item| {
            !is_in_header(member) && self.new_values_behind(member, &is_in_header) > 1
        };
        let used =
            || (self.members.iter().copied()).filter(|&own| !self.uses(own, task).is_empty());
        let new_values = self
            .members
            .iter()
            .flat_map(|&own| choices(own))
            .filter(is_new);
        used().next().is_some() && used().all(is_set) && !self.is_behind(new_values.collect())
    }

    fn new_values_behind(&self, member: Item, is_in_header: &dyn Fn(Item) -> bool) -> usize {
        let mut seen = HashSet::new();
        let mut pending = vec![member];
        while let Some(value) = pending.pop() {
            if seen.insert(value) && self.members.contains(&value) && !is_in_header(value) {
                pending.extend(choices(value));
            }
        }
        seen.iter()
            .filter(|own| !self.members.contains(own))
            .count()
    }

    /// Whether any of some values is computed from a member.
    fn is_behind(&self, mut pending: Vec<Item>) -> bool {
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if self.members.contains(&value) {
                return true;
            }
            if value.block().is_some() && seen.insert(value) {
                pending.extend(value.operands());
            }
        }
        false
    }

    fn cut(&self, task: &mut Task) {
        let twins = self.twins();
        for &member in &self.members {
            for user in self.uses(member, task) {
                let stop = Stop::for_good("uses a value that is left over from an earlier one");
                stop_if(
                    task,
                    &Builder::before(user),
                    twins[&member].is_left_over,
                    stop,
                );
                for (operand, position) in user.operands().into_iter().zip(0..) {
                    if operand == member {
                        user.set_operand(position, twins[&member].value);
                    }
                }
            }
        }
    }

    fn twins(&self) -> HashMap<Item, Twin> {
        let ty = self.variable.ty();
        let bit = self.variable.parent().function().module().integer_type(1);
        let left_over = Twin {
            value: ty.zero(),
            is_left_over: bit.constant(1),
        };
        let mut twins = HashMap::from([(self.variable, left_over)]);
        for &member in &self.members[1..] {
            let builder = Builder::before(member);
            let blank = |ty: gridlift_llvm::Ty| {
                if member.is(LLVMPHI) {
                    builder.phi(ty)
                } else {
                    // Operands that are no constants keep the builder from folding it.
                    builder.select(member.operand(0), builder.freeze(ty.zero()), ty.zero())
                }
            };
            let twin = Twin {
                value: blank(ty),
                is_left_over: blank(bit),
            };
            twins.insert(member, twin);
        }
        for &member in &self.members[1..] {
            let twin = twins[&member];
            let twin_of = |value: Item| {
                twins.get(&value).copied().unwrap_or(Twin {
                    value,
                    is_left_over: bit.zero(),
                })
            };
            if member.is(LLVMPHI) {
                for (from, value) in member.incoming() {
                    twin.value.add_incoming(from, twin_of(value).value);
                    (twin.is_left_over).add_incoming(from, twin_of(value).is_left_over);
                }
            } else {
                for position in [1, 2] {
                    let choice = twin_of(member.operand(position));
                    twin.value.set_operand(position, choice.value);
                    twin.is_left_over.set_operand(position, choice.is_left_over);
                }
            }
        }
        twins
    }
}
