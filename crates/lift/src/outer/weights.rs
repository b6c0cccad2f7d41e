//! Rough costs of instructions, in simple operations.

use std::iter::successors;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Item};
use gridlift_summary::LoopId;

use super::Body;
use super::calls::{self, Effect};
use super::control::Control;
use super::{recursion, roots};

const DIVISION: u64 = 12;
const LIBRARY_CALL: u64 = 60;
/// How often a loop is taken to run where only the shares of its parts matter.
const NOMINAL_TRIPS: f64 = 16.0;
/// A distance in three dimensions takes about this many operations, and this share of the pairs are taken to pass its test.
const LEAST_SCREENING_WEIGHT: u64 = 14;
const SCREENED_SHARE: f64 = 0.2;

pub fn weight(instruction: Item) -> u64 {
    match instruction.opcode() {
        Some(
            LLVMPHI | LLVMGetElementPtr | LLVMBr | LLVMFreeze | LLVMSExt | LLVMZExt | LLVMTrunc
            | LLVMAlloca,
        ) => 0,
        Some(LLVMFDiv | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) => DIVISION,
        Some(LLVMFRem) => LIBRARY_CALL,
        Some(LLVMCall | LLVMInvoke) => {
            let name = instruction.callee().name();
            let is_maths = |name: &str| {
                ["exp", "log", "sin", "cos", "tan", "pow", "atan"]
                    .iter()
                    .any(|f| name.starts_with(f))
            };
            match (calls::effect(instruction), name.strip_prefix("llvm.")) {
                (Effect::Hint | Effect::Marker | Effect::Lends { .. }, _) => 0,
                (Effect::Checked, _) => recursion::guessed_work(instruction),
                _ if name.contains("sqrt") => DIVISION,
                (Effect::Computes, Some(intrinsic)) if !is_maths(intrinsic) => 1,
                (Effect::Fills | Effect::Copies, _) => instruction
                    .operand(2)
                    .integer()
                    .map_or(LIBRARY_CALL, |bytes| 1 + bytes.unsigned_abs() / 16),
                _ => LIBRARY_CALL,
            }
        }
        _ => 1,
    }
}

/// The same, but `u64::MAX` for a call that may take any time.
pub fn most(instruction: Item) -> u64 {
    let is_bounded = !calls::is_call(instruction)
        || match calls::effect(instruction) {
            Effect::Computes | Effect::Remainder | Effect::Updates(_) | Effect::Hint => true,
            Effect::Fills | Effect::Copies => instruction.operand(2).integer().is_some(),
            _ => false,
        };
    if is_bounded {
        weight(instruction)
    } else {
        u64::MAX
    }
}

/// How often a block runs in one outer iteration, nominally.
pub fn frequency(control: &Control, block: usize) -> f64 {
    let depth = successors(control.flow.loop_of(block), |&header| {
        control.flow.parent[header]
    })
    .count();
    if depth == 0 {
        0.0
    } else {
        NOMINAL_TRIPS.powi(depth as i32 - 1)
    }
}

pub fn of_block(block: Block) -> u64 {
    block.instructions().into_iter().map(weight).sum()
}

/// How often each block is likely to run in one outer iteration. It looks closer than [`frequency`] does.
pub fn likely_frequencies(body: &Body) -> Vec<f64> {
    let control = &body.control;
    let trips = likely_trips(body);
    // What an iteration of each block's loop has certainly done before it gets to the block.
    let mut earlier_weights = vec![0; control.flow.blocks.len()];
    for block in 1..earlier_weights.len() {
        let earlier = control.flow.dominator[block];
        if control.level(earlier) == control.level(block) {
            earlier_weights[block] =
                earlier_weights[earlier] + of_block(control.flow.blocks[earlier]);
        }
    }
    let frequency_of = |block: usize| {
        let Some(innermost) = control.level(block) else {
            return 0.0;
        };
        let around = |level: &LoopId| body.values.graph.parents[level.0];
        let inner_loops = || successors(Some(innermost), around).filter(|&id| id != LoopId::OUTER);
        // A costly test mostly picks a few of many candidates, as that of a distance does among pairs of particles.
        let is_screen = |step: usize| {
            earlier_weights[step] >= LEAST_SCREENING_WEIGHT
                && body.facts.get(body.values.guards[step]).is_unpredictable
        };
        let is_screened = inner_loops().any(|level| body.steps_within(level, block).any(is_screen));
        let share = if is_screened { SCREENED_SHARE } else { 1.0 };
        share * inner_loops().map(|level| trips[level.0]).product::<f64>()
    };
    (0..control.flow.blocks.len()).map(frequency_of).collect()
}

/// For each loop, the nominal number of iterations, or less if it walks along a small array such as a vector in space.
fn likely_trips(body: &Body) -> Vec<f64> {
    let control = &body.control;
    let mut trips = vec![NOMINAL_TRIPS; control.headers.len()];
    for (block, handle) in control.flow.blocks.iter().enumerate() {
        let Some(level) = control.level(block).filter(|_| control.always_runs(block)) else {
            continue;
        };
        let loads = handle
            .instructions()
            .into_iter()
            .filter(|own| own.is(LLVMLoad));
        for elements in loads.filter_map(|load| elements_walked_by(load, body)) {
            trips[level.0] = trips[level.0].min(elements as f64);
        }
    }
    trips
}

/// The length of the array from which a load takes another element in each iteration, if that is fixed.
fn elements_walked_by(load: Item, body: &Body) -> Option<i64> {
    let pointer = load.operand(0);
    let place = roots::displaced(&body.task, pointer);
    let walks = place.is_indexed && pointer.block() == load.block();
    let bytes = roots::object_size(place.base, &body.task).filter(|_| walks)?;
    let fact = body.facts.get(body.values.node_of(pointer)?);
    let element_bytes = body.task.module().layout().size(load.ty());
    (fact.lookups == 0 && !fact.is_opaque).then_some(bytes / element_bytes.max(1))
}
