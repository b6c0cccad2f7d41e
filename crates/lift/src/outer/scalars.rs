//! The scalars of the host's that a task keeps in memory, because the loop passes their addresses to functions.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Ty};

use super::calls::{self, Effect};
use super::frame::WORD;
use super::roots::{self, Source};
use super::task::Task;
use crate::flow::Flow;

/// The block at which each iteration of a flattened task starts.
pub const HEADER: usize = 1;

/// A few bytes at a fixed place in one of the host's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    /// A variable on the host's stack, a global variable, or a parameter that nothing aliases.
    pub object: Item,
    pub offset: i64,
    pub ty: Ty,
}

/// An instruction, and one pointer that it uses.
pub struct Reference {
    instruction: Item,
    pointer: Item,
    sources: Vec<Source>,
}

impl Scalar {
    /// Where it lies, for an instruction of the host's.
    pub fn address(self, builder: &Builder) -> Item {
        builder.displace(self.object, builder.word(self.offset))
    }

    fn overlaps(self, other: Self, task: &Task) -> bool {
        let end = |scalar: Self| scalar.offset + task.module().layout().stored_size(scalar.ty);
        self.object == other.object && self.offset < end(other) && other.offset < end(self)
    }
}

/// Every use of a pointer, other than to compute another or to compare it.
pub fn references(task: &Task) -> Vec<Reference> {
    let mut references = Vec::new();
    for instruction in task.instructions() {
        let is_harmless = match instruction.opcode() {
            Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect | LLVMFreeze) => {
                instruction.ty().is_pointer()
            }
            Some(LLVMICmp) => true,
            Some(LLVMCall) => calls::effect(instruction) == Effect::Hint,
            _ => task.input_offset(instruction).is_some(),
        };
        if is_harmless {
            continue;
        }
        let is_data = |operand: &Item| operand.ty().is_pointer() && !operand.is_function();
        let operands = instruction.operands().into_iter().filter(is_data);
        let pointers = operands.filter(|&pointer| task.offset_of(pointer).is_none());
        references.extend(pointers.map(|pointer| Reference {
            instruction,
            pointer,
            sources: roots::sources(task, pointer),
        }));
    }
    references
}

impl Reference {
    /// What it loads or stores, if that is at a fixed place.
    fn scalar(&self, task: &Task) -> Option<Scalar> {
        let ty = match self.instruction.opcode()? {
            LLVMLoad => self.instruction.ty(),
            LLVMStore if self.instruction.operand(0) != self.pointer => {
                self.instruction.operand(0).ty()
            }
            _ => return None,
        };
        let place = roots::displaced(task, self.pointer);
        let is_hosts = matches!(self.sources[..], [Source::Object(_) | Source::Parameter(_)]);
        let is_number = ty.is_real() || ty.integer_bits().is_some_and(|bits| bits % 8 == 0);
        let fits = is_number && task.module().layout().size(ty) as usize <= WORD;
        (is_hosts && fits && !place.is_indexed && is_identified(place.base, task)).then_some(
            Scalar {
                object: place.base,
                offset: place.offset,
                ty,
            },
        )
    }
}

pub fn accesses_of(scalar: Scalar, references: &[Reference], task: &Task) -> Vec<Item> {
    let own = references
        .iter()
        .filter(|reference| reference.scalar(task) == Some(scalar));
    own.map(|reference| reference.instruction).collect()
}

/// Whether the language keeps an object apart from every other for which this holds.
fn is_identified(object: Item, task: &Task) -> bool {
    let parameters = task.host.parameters();
    match parameters.iter().position(|&parameter| parameter == object) {
        Some(position) => task.host.parameter_has(position, "noalias"),
        None => object.is(LLVMAlloca) || object.is_global_variable() && object.is_present(),
    }
}

/// The scalars that a task stores to, each once.
pub fn written_scalars(references: &[Reference], task: &Task) -> Vec<Scalar> {
    let mut written = Vec::new();
    let stores = references
        .iter()
        .filter(|own| own.instruction.is(LLVMStore));
    for scalar in stores.filter_map(|store| store.scalar(task)) {
        if !written.contains(&scalar) {
            written.push(scalar);
        }
    }
    written
}

/// Whether a path from the start of a block meets another of a scalar's `uses` before one that is a store.
pub fn may_read_first(flow: &Flow, start: usize, uses: &[Item]) -> bool {
    let homes: HashSet<usize> = uses.iter().filter_map(|&own| flow.home(own)).collect();
    let first_use = |block: usize| {
        let mut instructions = flow.blocks[block].instructions().into_iter();
        Some((block, instructions.find(|own| uses.contains(own))?))
    };
    let first_uses: HashMap<usize, Item> = homes.into_iter().filter_map(first_use).collect();
    let mut seen = HashSet::from([start]);
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        match first_uses.get(&block) {
            Some(first) if first.is(LLVMStore) => {}
            Some(_) => return true,
            None => pending.extend(
                flow.successors[block]
                    .iter()
                    .filter(|&&next| seen.insert(next)),
            ),
        }
    }
    false
}

/// Whether the task reaches the scalar's bytes in no other way than by loading and storing it as a whole.
pub fn is_alone(scalar: Scalar, references: &[Reference], task: &Task) -> bool {
    let object = scalar.object;
    let is_captured = object.may_be_captured();
    // No reference shows what a recursive function reads.
    if !task.checked_calls.is_empty() && (is_captured || object.is_global_variable()) {
        return false;
    }
    let is_apart = |source: &Source| match *source {
        Source::Local(_) | Source::Null => true,
        Source::Object(other) | Source::Parameter(other) if other == object => false,
        Source::Object(other) if is_identified(other, task) => true,
        Source::Parameter(other) if is_identified(other, task) || !object.is_global_variable() => {
            true
        }
        // The search has lost track, as at a vector of pointers.
        Source::Other(other) if !other.is(LLVMLoad) => false,
        _ => !is_captured,
    };
    references
        .iter()
        .all(|reference| match reference.scalar(task) {
            Some(other) => other == scalar || !other.overlaps(scalar, task),
            None => reference.sources.iter().all(is_apart),
        })
}
