//! Rough costs of instructions, in simple operations.

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::calls::{self, Effect};
use super::control::Control;

const DIVISION: u64 = 12;
const LIBRARY_CALL: u64 = 60;
/// How often a loop is taken to run where only the shares of its parts matter.
const NOMINAL_TRIPS: f64 = 16.0;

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
                (Effect::Hint | Effect::Marker, _) => 0,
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
            Effect::Computes | Effect::Remainder | Effect::Hint => true,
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
    let depth = std::iter::successors(control.flow.loop_of(block), |&header| {
        control.flow.parent[header]
    })
    .count();
    if depth == 0 {
        0.0
    } else {
        NOMINAL_TRIPS.powi(depth as i32 - 1)
    }
}

/// The nominal cost of one outer iteration.
pub fn of_iteration(control: &Control) -> f64 {
    let of_block = |block: usize| {
        control.flow.blocks[block]
            .instructions()
            .into_iter()
            .map(weight)
            .sum::<u64>() as f64
    };
    (0..control.flow.blocks.len())
        .map(|block| of_block(block) * frequency(control, block))
        .sum()
}
