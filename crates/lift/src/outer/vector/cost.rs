//! Predicts whether a vector task would gain. One that would not only costs compile time, as the clock drops it.

use std::collections::HashMap;

use gridlift_abi::VECTOR_LANES;
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::shapes::{self, Shape, Shapes};
use super::{Subject, operations};
use crate::outer::calls::{self, Effect};
use crate::outer::{accesses, weights};

const LANES: f64 = VECTOR_LANES as f64;
/// The scalar task must cost this many times as much.
const LEAST_GAIN: f64 = 1.6;
/// What it costs to move one value between scalars and a vector, beyond the work of the lanes.
const PACKING: f64 = LANES - 1.0;
/// What each lane pays to keep an access or a call from happening where it is masked.
const MASKING: f64 = 2.0;
/// What testing and combining the masks of a block costs.
const MASKED_BLOCK: f64 = 4.0;
/// Lanes that leave a loop early still wait for the last one.
const DIVERGENT_LOOP_FACTOR: f64 = 1.5;
/// An iteration waits for the floating-point operations on the way from one value of a recurrence to the next. Each takes
/// as long as this many simple operations that do not depend on each other.
const LATENCY: f64 = 10.0;

pub fn check_gain(subject: Subject, shapes: &Shapes) -> Result<(), Decline> {
    let control = &subject.body.control;
    let mut scalar = 0.0;
    let mut vector = 0.0;
    for (block, handle) in control.flow.blocks.iter().enumerate() {
        let mut instructions = handle.instructions();
        instructions.retain(|instruction| !subject.split.ordered.contains(instruction));
        let loops_around = || {
            std::iter::successors(control.flow.loop_of(block), |&header| {
                control.flow.parent[header]
            })
        };
        let wait = if loops_around().count() > 1 {
            recurrence_latency(&instructions)
        } else {
            0.0
        };
        let one_lane = instructions
            .iter()
            .map(|&instruction| weights::weight(instruction) as f64)
            .sum::<f64>()
            .max(wait);
        let own_costs = instructions
            .iter()
            .map(|&instruction| cost_in_vectors(instruction, block, subject, shapes));
        let all_lanes = own_costs.sum::<f64>().max(wait)
            + if shapes.is_masked(block) {
                MASKED_BLOCK
            } else {
                0.0
            };

        let frequency = weights::frequency(control, block);
        // A lane on its own would only run a branch now and then.
        let share = if shapes.is_masked(block) && !control.always_runs(block) {
            0.5
        } else {
            1.0
        };
        let has_own_vectors = wait == 0.0
            && control
                .flow
                .loop_of(block)
                .is_some_and(|own| runs_in_vectors(own, subject));
        scalar += frequency * share * one_lane * if has_own_vectors { 1.0 } else { LANES };
        let waits_for_lanes = loops_around().any(|header| shapes.is_divergent_loop(header));
        vector += frequency
            * all_lanes
            * if waits_for_lanes {
                DIVERGENT_LOOP_FACTOR
            } else {
                1.0
            };
    }
    if scalar >= LEAST_GAIN * vector {
        Ok(())
    } else {
        Err(Cause::Small.because(format!(
            "vectors across its iterations would gain only {:.1} times",
            scalar / vector
        )))
    }
}

fn cost_in_vectors(instruction: Item, block: usize, subject: Subject, shapes: &Shapes) -> f64 {
    let weight = weights::weight(instruction) as f64;
    let shape = shapes.of_value(instruction);
    let addresses = accesses::addresses(instruction);
    let masking = if shapes.is_masked(block) {
        MASKING * LANES
    } else {
        0.0
    };
    if !addresses.is_empty() {
        let of_address = |address: &accesses::Address| {
            let pointer = shapes.seen_from(instruction.operand(address.operand), block);
            let is_interleaved = subject
                .interleaving
                .home(instruction, address.operand)
                .is_some();
            let element = if instruction.is(LLVMStore) {
                instruction.operand(0).ty()
            } else {
                instruction.ty()
            };
            let is_whole = pointer == Shape::Uniform
                || !is_interleaved
                    && shapes::is_contiguous(pointer, element, subject.body.task.module().layout());
            let packing = if shape == Shape::Scalars {
                0.0
            } else {
                PACKING
            };
            if is_whole {
                weight
            } else {
                weight * LANES + packing + masking
            }
        };
        return addresses.iter().map(of_address).sum();
    }
    let inputs = operations::inputs(instruction);
    let inputs_in = |wanted: Shape| {
        inputs
            .iter()
            .filter(|&&input| shapes.seen_from(input, block) == wanted)
            .count() as f64
    };
    match shape {
        _ if instruction.is(LLVMPHI) || instruction.is(LLVMBr) => 0.0,
        _ if calls::is_call(instruction)
            && matches!(calls::effect(instruction), Effect::Hint | Effect::Marker) =>
        {
            0.0
        }
        Shape::Uniform | Shape::Linear(_) => weight,
        Shape::Vector if operations::has_vector_form(instruction) => {
            weight + PACKING * inputs_in(Shape::Scalars)
        }
        Shape::Vector => weight * LANES + PACKING * (1.0 + inputs_in(Shape::Vector)) + masking,
        Shape::Scalars => weight * LANES + PACKING * inputs_in(Shape::Vector),
    }
}

/// The time of the longest chain of floating-point operations from a block's phis back to them.
fn recurrence_latency(instructions: &[Item]) -> f64 {
    let phis: Vec<Item> = instructions
        .iter()
        .copied()
        .filter(|item| item.is(LLVMPHI) && item.ty().is_real())
        .collect();
    let mut ready: HashMap<Item, f64> = phis.iter().map(|&phi| (phi, 0.0)).collect();
    for &instruction in instructions
        .iter()
        .filter(|item| !item.is(LLVMPHI) && item.ty().is_real())
    {
        let operands = instruction
            .operands()
            .into_iter()
            .filter_map(|operand| ready.get(&operand).copied());
        if let Some(latest) = operands.reduce(f64::max) {
            // Fast maths lets the optimiser split such a chain.
            let own = if instruction.may_be_reordered() {
                0.0
            } else {
                LATENCY + weights::weight(instruction) as f64
            };
            ready.insert(instruction, latest + own);
        }
    }
    phis.iter()
        .flat_map(|phi| phi.operands())
        .filter_map(|next| ready.get(&next).copied())
        .fold(0.0, f64::max)
}

/// Whether LLVM is likely to give an inner loop vectors of its own, as it does if the loop walks along its arrays.
fn runs_in_vectors(header: usize, subject: Subject) -> bool {
    let task = &subject.body.task;
    let flow = &subject.body.control.flow;
    let layout = task.module().layout();
    let members = &flow.loops[&header];
    if flow.parent[header].is_none()
        || members
            .iter()
            .any(|&block| block != header && flow.loops.contains_key(&block))
    {
        return false;
    }
    let mut along: HashMap<Item, Shape> = HashMap::new();
    for instruction in members
        .iter()
        .flat_map(|&block| flow.blocks[block].instructions())
    {
        let shape_of = |value: Item| along.get(&value).copied().unwrap_or(Shape::Uniform);
        let inputs: Vec<Shape> = operations::inputs(instruction)
            .into_iter()
            .map(shape_of)
            .collect();
        let walks_along = match instruction.opcode() {
            Some(LLVMLoad) => {
                inputs[0] == Shape::Uniform
                    || shapes::is_contiguous(inputs[0], instruction.ty(), layout)
            }
            Some(LLVMStore) => {
                shapes::is_contiguous(inputs[1], instruction.operand(0).ty(), layout)
            }
            Some(LLVMCall) => {
                operations::has_vector_form(instruction) && !operations::may_set_errno(instruction)
            }
            _ => true,
        };
        if !walks_along {
            return false;
        }
        let shape = if instruction.is(LLVMPHI) {
            shapes::fixed_slope(instruction, layout).map_or(Shape::Vector, Shape::Linear)
        } else if inputs.iter().all(|&input| input == Shape::Uniform) {
            Shape::Uniform
        } else {
            shapes::slope_of(instruction, &inputs, layout).map_or(Shape::Vector, Shape::Linear)
        };
        along.insert(instruction, shape);
    }
    true
}
