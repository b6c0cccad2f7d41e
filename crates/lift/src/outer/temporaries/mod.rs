//! Gives a task its own copy of each small variable of the host's that only serves within one iteration.
//!
//! Fortran declares a vector such as `distance(3)` for a whole routine. As a work array it would have to be complete after
//! each iteration of a speculative run, though it is often only filled under a branch. And the descriptor with which it
//! passes `a(:, i)` must move into registers, or no address in the callee could be known beforehand.

mod uses;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use self::uses::{Field, Start, Uses};
use super::fortran;
use super::frame::WORD;
use super::roots::{self, Source};
use super::source::SourceLoop;
use super::task::Task;
use crate::flow::Flow;

/// Comes before the task is flattened, which then puts the copies into registers if it can.
pub fn localise(task: &mut Task, source: &SourceLoop) {
    let mut variables = Vec::new();
    for pointer in pointer_inputs(task) {
        if let [Source::Object(object)] = roots::sources(task, pointer)[..]
            && object.is(LLVMAlloca)
            && !variables.contains(&object)
        {
            variables.push(object);
        }
    }
    for variable in variables {
        if let Some(start) = Uses::of(variable, task, source).and_then(|uses| uses.start()) {
            replace(variable, start, task);
        }
    }
}

fn pointer_inputs(task: &Task) -> Vec<Item> {
    let mut inputs = task.entry.instructions();
    inputs.retain(|&input| input.ty().is_pointer() && task.input_value(input).is_some());
    inputs
}

fn replace(variable: Item, start: Start, task: &mut Task) {
    let mut pointers = pointer_inputs(task);
    pointers.retain(|&pointer| roots::displaced(task, pointer).base == variable);
    let users: Vec<Item> = pointers.iter().flat_map(|own| own.users()).collect();
    let first_use = match start {
        Start::Undefined => None,
        _ => match start_of_uses(&users, task) {
            None => return,
            found => found,
        },
    };
    let copy = Builder::before(task.entry.instructions()[0]).reserve(variable.pointee());
    copy.set_alignment(variable.alignment());
    let offset_of = |pointer| roots::displaced(task, pointer).offset;
    let at_entry = Builder::before(task.entry.terminator());
    for &pointer in &pointers {
        let own = at_entry.field(copy, offset_of(pointer) as usize);
        for user in pointer.users() {
            let positions = (0..).zip(user.operands());
            for (position, _) in positions.filter(|&(_, operand)| operand == pointer) {
                user.set_operand(position, own);
            }
        }
    }
    let bytes = task.module().layout().size(variable.pointee());
    if let Some(builder) = first_use.map(Builder::before) {
        let original = builder.displace(pointers[0], builder.word(-offset_of(pointers[0])));
        match start {
            Start::Inherited(fields) => {
                copy_words(&builder, Some(original), copy, bytes);
                store_fields(&fields, copy, &builder, task);
            }
            _ => copy_words(&builder, None, copy, bytes),
        }
    }
    // LLVM keeps both variables in memory if a copy may come from either.
    let is_copy_from_choice =
        |user: &&Item| user.calls("llvm.memcpy") && user.operand(1).is(LLVMPHI);
    for &call in users.iter().filter(is_copy_from_choice) {
        if fortran::is_descriptor(variable.pointee()) && call.operand(2).integer() == Some(bytes) {
            copy_words(
                &Builder::before(call),
                Some(call.operand(1)),
                call.operand(0),
                bytes,
            );
            call.erase();
        }
    }
}

fn store_fields(fields: &[Field], copy: Item, builder: &Builder, task: &mut Task) {
    let at_entry = Builder::before(task.entry.terminator());
    for &Field { offset, value } in fields {
        let is_input = task.frame.inputs.iter().any(|input| input.value == value);
        let own = match value.block() {
            None if !value.is_parameter() => value,
            // Any other value may come from a region, which only hands out those that the source uses after it.
            Some(block) if !is_input && Some(block) != task.host.entry_block() => continue,
            _ => task.load_input(&at_entry, value),
        };
        builder.store_unaligned(own, builder.field(copy, offset));
    }
}

/// The latest place in an iteration that comes before all of some instructions.
fn start_of_uses(users: &[Item], task: &Task) -> Option<Item> {
    let flow = Flow::of(task.function())?;
    let mut homes = Vec::new();
    for &user in users {
        let home = flow.home(user)?;
        homes.push(if user.is(LLVMPHI) {
            flow.dominator[home]
        } else {
            home
        });
    }
    let home = homes
        .into_iter()
        .reduce(|one, other| flow.common_dominator(one, other))?;
    flow.loop_of(home)?;
    let mut instructions = flow.blocks[home].instructions().into_iter();
    instructions.find(|own| !own.is(LLVMPHI) && !own.is_landing_pad())
}

/// Fills a descriptor from another, or with zeros.
fn copy_words(builder: &Builder, from: Option<Item>, to: Item, bytes: i64) {
    let module = builder.module;
    let offsets = || (0..bytes as usize).step_by(WORD);
    let word_at = |offset: usize| {
        let ty = if offset == 0 {
            module.pointer_type()
        } else {
            module.integer_type(64)
        };
        from.map_or(ty.zero(), |from| {
            builder.load(ty, builder.field(from, offset))
        })
    };
    let words: Vec<Item> = offsets().map(word_at).collect();
    for (offset, word) in offsets().zip(words) {
        builder.store(word, builder.field(to, offset));
    }
}
