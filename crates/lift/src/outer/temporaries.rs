//! Gives a task its own copy of each small array of the host's that only serves within one iteration.
//!
//! Fortran declares a vector such as `distance(3)` for a whole routine. As a work array it would have to be complete after
//! each iteration of a speculative run, though it is often only filled under a branch.

use std::collections::HashMap;
use std::ops::Range;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Layout};

use super::calls::{self, Effect};
use super::roots::{self, Part, Source};
use super::source::SourceLoop;
use super::task::Task;

/// A larger array is hardly filled without a loop.
const MOST_BYTES: i64 = 256;

/// An instruction, and the bytes of the array that it may read or is certain to write.
struct Use {
    instruction: Item,
    bytes: Range<i64>,
}

#[derive(Default)]
struct Uses {
    reads: Vec<Use>,
    writes: Vec<Use>,
}

/// An address in the array, with its offset if that is fixed.
#[derive(Clone, Copy)]
struct Address {
    pointer: Item,
    offset: Option<i64>,
}

pub fn localise(task: &Task, source: &SourceLoop) {
    let inputs = task.entry.instructions().into_iter();
    let pointers: Vec<Item> = inputs
        .filter(|&input| input.ty().is_pointer() && task.input_value(input).is_some())
        .collect();
    let mut arrays = Vec::new();
    for &pointer in &pointers {
        if let [Source::Object(object)] = roots::sources(task, pointer)[..]
            && object.is(LLVMAlloca)
            && !arrays.contains(&object)
        {
            arrays.push(object);
        }
    }
    arrays.retain(|&array| is_temporary(array, task, source));
    let mut copies = HashMap::new();
    for array in arrays {
        let copy = Builder::before(task.entry.instructions()[0]).reserve(array.pointee());
        copy.set_alignment(array.alignment());
        copies.insert(array, copy);
    }
    for pointer in pointers {
        let place = roots::displaced(task, pointer);
        if let Some(&copy) = copies.get(&place.base) {
            let builder = Builder::before(pointer);
            pointer.replace_by(builder.displace(copy, builder.word(place.offset)));
        }
    }
}

/// Whether the host only ever reads what the same iteration has written.
fn is_temporary(array: Item, task: &Task, source: &SourceLoop) -> bool {
    let layout = task.module().layout();
    let bytes = layout.size(array.pointee());
    let is_small = bytes <= MOST_BYTES && roots::object_size(array, task) == Some(bytes);
    let uses = is_small.then(|| Uses::of(array, bytes, layout, source));
    uses.flatten().is_some_and(|uses| {
        let is_covered = |read: &Use| uses.covers(read, source);
        !uses.reads.is_empty() && uses.reads.iter().all(is_covered)
    })
}

fn is_inside(instruction: Item, source: &SourceLoop) -> bool {
    let home = source.flow.home(instruction);
    home.is_some_and(|home| source.members.contains(&home))
}

impl Address {
    fn after(self, step: Item, layout: Layout) -> Self {
        let add = |offset: i64, part| match part {
            Part::Bytes(bytes) => Some(offset + bytes),
            Part::Scaled { .. } => None,
        };
        let mut parts = roots::parts(step, layout).into_iter();
        Self {
            pointer: step,
            offset: self.offset.and_then(|offset| parts.try_fold(offset, add)),
        }
    }

    fn bytes(self, length: Option<i64>) -> Option<Range<i64>> {
        Some(self.offset?..self.offset? + length?)
    }
}

impl Uses {
    /// `None` if the array's address goes anywhere else, reaches the loop with an index added, or leaves it.
    fn of(array: Item, all_bytes: i64, layout: Layout, source: &SourceLoop) -> Option<Self> {
        let mut uses = Self::default();
        let mut pending = vec![Address {
            pointer: array,
            offset: Some(0),
        }];
        while let Some(address) = pending.pop() {
            if address.offset.is_none() && !is_inside(address.pointer, source) {
                return None;
            }
            for instruction in address.pointer.users() {
                if is_inside(address.pointer, source) && !is_inside(instruction, source) {
                    return None;
                }
                let effect = instruction.is(LLVMCall).then(|| calls::effect(instruction));
                let is_operand = |position| instruction.operand(position) == address.pointer;
                let mut read = |length| {
                    let bytes = address.bytes(length).unwrap_or(0..all_bytes);
                    uses.reads.push(Use { instruction, bytes });
                };
                let mut write = |length| {
                    let bytes = address.bytes(length).unwrap_or_default();
                    uses.writes.push(Use { instruction, bytes });
                };
                match (instruction.opcode()?, effect) {
                    (LLVMGetElementPtr, _) => pending.push(address.after(instruction, layout)),
                    (LLVMLoad, _) => read(Some(layout.stored_size(instruction.ty()))),
                    (LLVMStore, _) if !is_operand(0) => {
                        write(Some(layout.stored_size(instruction.operand(0).ty())))
                    }
                    (_, Some(Effect::Copies)) if is_operand(1) => {
                        read(instruction.operand(2).integer())
                    }
                    (_, Some(Effect::Copies | Effect::Fills)) => {
                        write(instruction.operand(2).integer())
                    }
                    (_, Some(Effect::Hint)) => {}
                    _ => return None,
                }
            }
        }
        Some(uses)
    }

    /// Whether each byte of a read has been written earlier in the same iteration.
    fn covers(&self, read: &Use, source: &SourceLoop) -> bool {
        let is_earlier = |write: &&Use| {
            is_inside(write.instruction, source)
                && dominates(write.instruction, read.instruction, source)
        };
        let earlier: Vec<&Use> = self.writes.iter().filter(is_earlier).collect();
        let is_written = |byte| earlier.iter().any(|write| write.bytes.contains(&byte));
        is_inside(read.instruction, source) && read.bytes.clone().all(is_written)
    }
}

fn dominates(earlier: Item, later: Item, source: &SourceLoop) -> bool {
    let flow = source.flow;
    match [earlier, later].map(|instruction| flow.home(instruction)) {
        [Some(one), Some(other)] if one != other => flow.dominates(one, other),
        [Some(home), Some(_)] => {
            let mut in_order = flow.blocks[home].instructions().into_iter();
            in_order.find(|&own| own == earlier || own == later) == Some(earlier)
                && earlier != later
        }
        _ => false,
    }
}
