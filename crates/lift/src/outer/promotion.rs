//! Turns a scalar that iterations hand on through memory into a variable of the loop.
//!
//! A seed or a cursor stays in memory if the loop passes its address to a function, as Fortran does with every argument. Once the
//! task has taken that function in, it can keep the scalar in a register. The host loads it before the loop, and stores it afterwards.

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Ty};

use super::calls::{self, Effect, STOP};
use super::frame::WORD;
use super::roots::{self, Source};
use super::task::Task;
use crate::flow::Flow;

/// A loop that carries more scalars than this through memory is hardly a parallel one.
const MOST_SCALARS: usize = 8;

/// A few bytes at a fixed place in one of the host's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    /// A variable on the host's stack, a global variable, or a parameter that nothing aliases.
    pub object: Item,
    pub offset: i64,
    pub ty: Ty,
}

/// An instruction, and one pointer that it uses.
struct Reference {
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

/// The scalars that an iteration of a flattened task reads before it writes them, and that nothing else in it can touch.
pub fn carried_scalars(task: &Task) -> Vec<Scalar> {
    let Some(flow) = Flow::of(task.function()) else {
        return Vec::new();
    };
    let references = references(task);
    let mut written: Vec<Scalar> = Vec::new();
    let stores = references
        .iter()
        .filter(|own| own.instruction.is(LLVMStore));
    for scalar in stores.filter_map(|store| store.scalar(task)) {
        if !written.contains(&scalar) {
            written.push(scalar);
        }
    }
    written.retain(|&scalar| {
        let accesses = accesses_of(scalar, &references, task);
        is_read_first(&accesses, &flow)
            && is_alone(scalar, &references, task)
            && can_be_loaded_early(scalar, &accesses, &flow)
    });
    if written.len() > MOST_SCALARS {
        written.clear();
    }
    written
}

/// Puts the scalars of a flattened task's frame into registers. Returns whether each has become a variable of the loop.
pub fn promote(task: &Task) -> bool {
    let references = references(task);
    let state = task.parameters().state;
    let mut blocks = task.function().blocks().into_iter();
    let Some(done) = blocks.find(|block| block.terminator().is(LLVMRet)) else {
        return false;
    };
    let at_start = Builder::before(task.entry.terminator());
    let at_end = Builder::before(done.terminator());
    let mut initial_values = Vec::new();
    for promoted in &task.frame.scalars {
        let ty = promoted.scalar.ty;
        let register = at_start.reserve(ty);
        let initial = at_start.load(ty, at_start.field(state, promoted.offset));
        at_start.store(initial, register);
        initial_values.push(initial);
        for access in accesses_of(promoted.scalar, &references, task) {
            access.set_operand(access.is(LLVMStore).into(), register);
        }
        at_end.store(
            at_end.load(ty, register),
            at_end.field(state, promoted.offset),
        );
    }
    task.function().run_passes(c"mem2reg");
    let starts_variable =
        |initial: &Item| matches!(initial.users()[..], [user] if user.is(LLVMPHI));
    let are_variables = initial_values.iter().all(starts_variable);
    task.function().run_passes(c"dce");
    are_variables
}

/// Every use of a pointer, other than to compute another or to compare it.
fn references(task: &Task) -> Vec<Reference> {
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

fn accesses_of(scalar: Scalar, references: &[Reference], task: &Task) -> Vec<Item> {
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

/// Whether some load may see what an earlier iteration has stored. `accesses` are in the order of their blocks.
fn is_read_first(accesses: &[Item], flow: &Flow) -> bool {
    let is_covered = |position: usize, load: Item| {
        let mut stores = accesses
            .iter()
            .enumerate()
            .filter(|(_, own)| own.is(LLVMStore));
        stores.any(
            |(store_position, &store)| match flow.home(store).zip(flow.home(load)) {
                Some((writer, reader)) if writer == reader => store_position < position,
                Some((writer, reader)) => flow.dominates(writer, reader),
                None => false,
            },
        )
    };
    let mut loads = accesses
        .iter()
        .enumerate()
        .filter(|(_, own)| own.is(LLVMLoad));
    loads.any(|(position, &load)| !is_covered(position, load))
}

/// Whether the task reaches the scalar's bytes in no other way than by loading and storing it as a whole.
fn is_alone(scalar: Scalar, references: &[Reference], task: &Task) -> bool {
    let object = scalar.object;
    let is_captured = object.may_be_captured();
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

/// A parameter may be null, so the loop's first iteration must be certain to get to it.
fn can_be_loaded_early(scalar: Scalar, accesses: &[Item], flow: &Flow) -> bool {
    if !scalar.object.is_parameter() {
        return true;
    }
    let Some(&latch) = flow.latches(1).first() else {
        return false;
    };
    let mut before_any_stop = (flow.blocks.iter())
        .flat_map(|block| block.instructions())
        .take_while(|instruction| !instruction.calls(STOP));
    let always_runs = |access: Item| {
        flow.home(access)
            .is_some_and(|home| flow.dominates(home, latch))
    };
    before_any_stop.any(|instruction| accesses.contains(&instruction) && always_runs(instruction))
}
