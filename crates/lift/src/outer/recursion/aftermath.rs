//! The task's own accesses to an array that it has lent to a call.
//!
//! The last pass of a sort is often inlined, and no summary could bound its steps. It may use the same loan instead.

use std::collections::HashSet;

use gridlift_llvm::IntPredicate::LLVMIntUGE;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::context::Window;
use super::loans::{self, Marker};
use crate::flow::Flow;
use crate::outer::accesses;
use crate::outer::flatten::stop_if;
use crate::outer::task::{Stop, Task};

/// Has the later accesses that start from the ends of an array go through its marker, and stop outside it.
pub fn use_loan(marker: &Marker, task: &mut Task) {
    let (Some(ends), Some(flow)) = (marker.ends, Flow::of(task.function())) else {
        return;
    };
    let start = marker.call.parent();
    let is_later = |own: &Item| {
        let homes = flow.home(marker.call).zip(flow.home(*own));
        own.parent() != start && homes.is_some_and(|(first, later)| flow.dominates(first, later))
    };
    for instruction in task.instructions().into_iter().filter(is_later) {
        for address in accesses::addresses(instruction) {
            let pointer = instruction.operand(address.operand);
            if instruction.calls(super::LEND) || !starts_from(pointer, ends) {
                continue;
            }
            let builder = Builder::before(instruction);
            let number =
                |own: Item| builder.cast(LLVMPtrToInt, own, builder.module.integer_type(64));
            let window = Window {
                first: number(ends[0]),
                length: loans::window_length(&builder, marker.call.operand(1)),
            };
            let distance = builder.sub(number(pointer), window.first);
            let starts = window.starts_for(address.length.as_word(&builder), &builder);
            let is_outside = builder.compare(LLVMIntUGE, distance, starts);
            let stop =
                Stop::for_good("leaves the array that it has passed to a recursive function");
            stop_if(task, &builder, is_outside, stop);
            instruction.set_operand(address.operand, builder.displace(marker.call, distance));
        }
    }
}

/// Whether all ways to a pointer start at one of two others.
fn starts_from(pointer: Item, ends: [Item; 2]) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![pointer];
    while let Some(value) = pending.pop() {
        if ends.contains(&value) || !seen.insert(value) {
            continue;
        }
        if ![LLVMGetElementPtr, LLVMPHI, LLVMSelect, LLVMFreeze]
            .iter()
            .any(|&opcode| value.is(opcode))
        {
            return false;
        }
        pending.extend(
            value
                .operands()
                .into_iter()
                .filter(|own| own.ty().is_pointer()),
        );
    }
    true
}
