//! Turns down the loops that could never gain from a task, most of them before any work is spent on them.

use std::collections::HashSet;

use gridlift_abi::RegionState;
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Opcode::{LLVMGetElementPtr, LLVMLoad};
use gridlift_llvm::{Block, Builder, Item, Module};
use gridlift_summary::{Role, Summary};

use super::arrays::Arrays;
use super::calls::{self, Callees, Effect};
use super::flatten::MOST_INSTRUCTIONS;
use super::order::Split;
use super::source::SourceLoop;
use super::{Body, estimate, weights};
use crate::{LoopId, Survey, rounding};

/// A loop whose sizes are fixed needs this many operations to gain from a second thread.
const LEAST_WORK: i64 = 30_000;
/// A loop with at most this many iterations walks a small table, such as that of the species or the directions of a model.
const MOST_TRIPS_OVER_TABLE: u64 = 64;

/// What decides whether a loop deserves a task.
pub struct Outline {
    /// The simple operations in its blocks, inner loops counted once.
    pub weight: u64,
    /// Whether it holds another loop.
    pub has_inner_loop: bool,
    /// The functions that it calls and whose bodies are at hand.
    pub callees: Vec<Item>,
}

impl Survey {
    /// A loop at a glance.
    pub fn outline(&self, id: LoopId) -> Outline {
        let members = self.flow.members(id.0);
        let instructions = || {
            members
                .iter()
                .flat_map(|&block| self.flow.blocks[block].instructions())
        };
        Outline {
            weight: instructions().map(weights::weight).sum(),
            has_inner_loop: members
                .iter()
                .any(|&block| block != id.0 && self.flow.loops.contains_key(&block)),
            callees: visible_callees(instructions()),
        }
    }

    /// The most simple operations that a loop can come to. It is `u64::MAX` where nothing bounds them.
    fn most_work(&self, id: LoopId) -> u64 {
        let flow = &self.flow;
        let mut of_iteration = 0_u64;
        for block in flow.members(id.0) {
            let work = if flow.loop_of(block) == Some(id.0) {
                let instructions = flow.blocks[block].instructions().into_iter();
                instructions.map(weights::most).fold(0, u64::saturating_add)
            } else if flow.loops.contains_key(&block) && flow.parent[block] == Some(id.0) {
                self.most_work(LoopId(block))
            } else {
                0
            };
            of_iteration = of_iteration.saturating_add(work);
        }
        of_iteration.saturating_mul(self.most_trips(id))
    }

    /// Whether each iteration of the loop around it looks up how long it is, as for the rows of a sparse matrix.
    pub fn has_length_from_table(&self, id: LoopId) -> bool {
        let Some(parent) = self.parent(id) else {
            return false;
        };
        let flow = &self.flow;
        let lies_in = |value: Item, around: LoopId| {
            let number = value.block().and_then(|block| flow.number.get(&block));
            number.is_some_and(|number| flow.members(around.0).contains(number))
        };
        let branches = flow.latches(id.0).into_iter();
        let mut pending: Vec<Item> = branches.map(|at| flow.blocks[at].terminator()).collect();
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if !value.is(LLVMLoad) {
                let operands = value.operands().into_iter();
                pending.extend(operands.filter(|&own| lies_in(own, parent) && seen.insert(own)));
            } else if !lies_in(value, id) && lies_in(value.operand(0), parent) {
                let address = value.operand(0);
                let mut indices = address.operands().into_iter().skip(1);
                if address.is(LLVMGetElementPtr) && indices.any(|own| lies_in(own, parent)) {
                    return true;
                }
            }
        }
        false
    }
}

impl Outline {
    /// The functions that one calls, and whose bodies are at hand.
    pub fn callees_of(function: Item) -> Vec<Item> {
        visible_callees(function.blocks().into_iter().flat_map(Block::instructions))
    }
}

fn visible_callees(instructions: impl Iterator<Item = Item>) -> Vec<Item> {
    let is_visible = |&call: &Item| calls::is_call(call) && calls::effect(call) == Effect::Visible;
    instructions.filter(is_visible).map(Item::callee).collect()
}

/// Removes the declarations that discarded tasks have added to a module, which had `count` functions before.
pub fn remove_unused_declarations(module: Module, count: usize) {
    for function in module.functions().into_iter().skip(count) {
        if function.entry_block().is_none() && function.users().is_empty() {
            function.erase();
        }
    }
}

/// The test in front of a loop over a small table would cost a good part of its time, and could never pass.
pub(super) fn check_tables(survey: &Survey, id: LoopId) -> Result<(), Decline> {
    if survey.most_trips(id) <= MOST_TRIPS_OVER_TABLE
        && (survey.most_work(id) as f64) < RegionState::LEAST_WORK
    {
        return Err(Cause::Small.because("it is too short to gain"));
    }
    Ok(())
}

pub(super) fn check(source: &SourceLoop, callees: &Callees) -> Result<(), Decline> {
    let flow = source.flow;
    let is_inside = |block: Block| {
        flow.number
            .get(&block)
            .is_some_and(|number| source.members.contains(number))
    };
    match callees.passable_size(flow.blocks[source.header], is_inside, |block| {
        block == flow.blocks[source.latch]
    }) {
        None => Err(Cause::Call.because("every iteration does what only the original loop may")),
        Some(size) if size > MOST_INSTRUCTIONS => Err(Cause::Budget.because(format!(
            "with its callees it has over {MOST_INSTRUCTIONS} instructions"
        ))),
        Some(_) => Ok(()),
    }
}

pub(super) fn check_count(body: &Body) -> Result<(), Decline> {
    let outer = gridlift_summary::LoopId::OUTER;
    let endings = &body.facts.endings[outer.0];
    let counting: Vec<_> = body.facts.counting_tests(outer, &body.values).collect();
    let ordinary_are_known = body.has_ordinary_exit
        && !endings.has_others
        && endings
            .tests
            .iter()
            .filter(|exit| !exit.is_early)
            .all(|exit| counting.contains(&exit));
    let moves = |side| body.facts.get(side).changes_with_outer_loop();
    if (ordinary_are_known || !body.has_ordinary_exit)
        && counting
            .iter()
            .any(|exit| moves(exit.test.left) || moves(exit.test.right))
    {
        Ok(())
    } else {
        Err(Cause::Uncounted.because("its number of iterations is not known when it starts"))
    }
}

/// Some stops only prove certain once their descriptors or arguments are known.
pub(super) fn check_stops(body: &Body) -> Result<(), Decline> {
    for (&block, markers) in &body.markers {
        let is_certain = |marker: Item| marker.operand(0).integer().is_some_and(|bit| bit != 0);
        if let Some(&(marker, _)) = markers.iter().find(|&&(marker, _)| is_certain(marker))
            && body.control.always_runs(block)
        {
            let what = &body.task.stop_of(marker).what;
            return Err(Cause::Call.because(format!("every iteration {what}")));
        }
    }
    Ok(())
}

/// A loop that only rewrites the same memory is a time loop, and one that writes nothing is a search.
pub(super) fn check_effect(body: &Body, split: &Split, arrays: &Arrays) -> Result<(), Decline> {
    let has_own_write = body.accesses.list.iter().any(|access| {
        let array = &arrays.list[arrays.placements[access.position].array.0];
        access.is_write && array.shift.is_none() && array.role == Role::Parallel
    });
    if has_own_write || !split.ordered.is_empty() {
        Ok(())
    } else {
        Err(Cause::Dependence.because("no iteration has a result of its own"))
    }
}

/// A task keeps the flags of its instructions, so its inner loops use estimates as the original's do. An innermost loop
/// would be cut into chunks, though, and other iterations would then be left over from its vectors.
pub(super) fn check_rounding(body: &Body) -> Result<(), Decline> {
    let is_innermost = body.control.flow.loops.len() == 1;
    for item in body.task.all_instructions() {
        rounding::check_library(item)?;
        if is_innermost {
            rounding::check_estimates(body.task.function(), item)?;
        }
    }
    Ok(())
}

pub(super) fn check_size(
    body: &Body,
    source: &SourceLoop,
    summary: &Summary,
) -> Result<(), Decline> {
    let latch = source.flow.blocks[source.latch];
    let constant_start = |phi: Item| {
        let mut starts = phi
            .incoming()
            .into_iter()
            .filter(|&(from, _)| from != latch)
            .map(|(_, value)| value);
        starts
            .next()
            .filter(|first| first.integer().is_some() && starts.all(|other| other == *first))
    };
    let variables = body.task.frame.variables.iter();
    let inputs = variables
        .filter_map(|field| Some((field.offset, constant_start(field.value)?)))
        .collect();
    // Without inputs nearly all of it folds away, and the clean-up removes the rest.
    let estimate = estimate::estimate(
        &Builder::before(body.task.entry.terminator()),
        summary,
        &inputs,
    );
    match estimate.work.integer() {
        Some(work) if work < LEAST_WORK && !estimate.is_guess => {
            Err(Cause::Small.because("it is too short to gain"))
        }
        _ => Ok(()),
    }
}
