//! What the copies learn of the addresses that they are passed, beyond the memory that lies there.

use std::collections::BTreeSet;

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::copies::Copies;
use super::origins::Origins;
use crate::outer::calls::{self, Effect};
use crate::outer::task::Task;

/// Both sets hold positions of the task's arguments.
#[derive(Default)]
pub struct Exposure {
    /// Those that are compared with other addresses, or taken as numbers.
    compared: BTreeSet<usize>,
    /// Those that may be stored or returned.
    pub kept: BTreeSet<usize>,
}

impl Exposure {
    pub fn of(copies: &Copies, origins: &Origins, task: &Task) -> Self {
        let mut exposure = Self::default();
        let mut all_instructions = copies.instructions().chain(task.instructions());
        let makes_pointers = all_instructions.any(|own| own.is(LLVMIntToPtr));
        for instruction in copies.instructions() {
            for (position, operand) in instruction.operands().into_iter().enumerate() {
                let arguments = origins.get(operand).arguments.into_keys();
                match instruction.opcode() {
                    Some(LLVMLoad | LLVMRet) => {}
                    Some(LLVMStore) if position == 1 => {}
                    Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect | LLVMFreeze)
                        if instruction.ty().is_pointer() => {}
                    Some(LLVMCall) if calls::effect(instruction) != Effect::Computes => {}
                    Some(LLVMICmp) if are_in_one_argument(&instruction.operands(), origins) => {}
                    Some(LLVMICmp) if instruction.operand(1).is_null() => {}
                    Some(LLVMICmp) => exposure.compared.extend(arguments),
                    Some(LLVMPtrToInt) if only_gives_distances(instruction, origins) => {}
                    Some(LLVMPtrToInt) if !makes_pointers => exposure.compared.extend(arguments),
                    _ => exposure.kept.extend(arguments),
                }
            }
        }
        let result = origins.result_of(copies.functions[0]);
        exposure.kept.extend(result.arguments.into_keys());
        exposure
    }

    /// Whether the copies may behave otherwise if an argument's memory lies elsewhere.
    pub fn is_seen(&self, position: usize) -> bool {
        self.compared.contains(&position) || self.kept.contains(&position)
    }
}

fn are_in_one_argument(pointers: &[Item], origins: &Origins) -> bool {
    let argument_of = |pointer: &Item| origins.get(*pointer).sole_argument();
    let first = argument_of(&pointers[0]);
    first.is_some() && pointers.iter().all(|own| argument_of(own) == first)
}

/// Whether an address as a number is only used to subtract two places in one argument.
fn only_gives_distances(number: Item, origins: &Origins) -> bool {
    let pointer_behind = |side: Item| side.is(LLVMPtrToInt).then(|| side.operand(0));
    number.users().into_iter().all(|user| {
        let pointers: Option<Vec<Item>> = user.operands().into_iter().map(pointer_behind).collect();
        user.is(LLVMSub) && pointers.is_some_and(|own| are_in_one_argument(&own, origins))
    })
}
