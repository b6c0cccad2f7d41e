//! Writes the vector task: a loop over groups of iterations, with a straightened copy of the body.

mod allocation;
mod arithmetic;
mod bulk;
mod control;
mod errors;
mod forms;
mod linear;
mod memory;

use std::collections::HashMap;

use gridlift_abi::{VECTOR_LANES, workspace};
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::IntPredicate::LLVMIntEQ;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item, Module};
use gridlift_summary::LoopId;

pub use self::allocation::bytes_on_own_stack;
use self::control::Junction;
use self::errors::Errors;
use self::forms::{Cell, Form};
use self::memory::Memory;
use super::Subject;
use super::shapes::{Lanes, Shape, Shapes};
use crate::outer::calls::{self, Effect};
use crate::outer::frame::WORD;
use crate::outer::instrument;
use crate::outer::task::{Draft, Parameters};
use crate::outer::watches::Watches;

/// The code that is being written, and what stands in it for the values of the scalar task.
struct Emitter<'a> {
    subject: Subject<'a>,
    shapes: &'a Shapes<'a>,
    module: Module,
    function: Item,
    /// Adds to the first block, which holds the variables and runs before all else.
    prologue: Builder,
    /// Adds to the end of the code so far.
    builder: Builder,
    /// The block of the scalar task that is being copied.
    block: usize,
    forms: HashMap<Item, Form>,
    /// Where a value waits for its users outside its loop.
    kept: HashMap<Item, Cell>,
    junctions: HashMap<usize, Junction>,
    masks: HashMap<Lanes, Item>,
    memory: Memory,
    /// A variable with the first free address of the lent stack, which grows upwards.
    stack_top: Item,
    watches: Watches,
    errors: Option<Errors>,
    /// Where the next group's records go.
    tape_cursor: Option<Cell>,
    /// The address of the word that says whether the run is given up, if it can be.
    cancelled: Option<Item>,
    /// The block that gives up.
    stopped: Block,
}

pub fn emit(subject: Subject, shapes: &Shapes) -> Result<Draft, Decline> {
    let task = &subject.body.task;
    let module = task.module();
    let pointer = module.pointer_type();
    let parameters = [pointer, pointer, module.integer_type(64), pointer, pointer];
    let name = format!("{}.vector", task.function().name());
    let draft = Draft::new(task.host, &name, Some(module.integer_type(8)), &parameters);
    let function = draft.function();
    function.set_text_attribute("gridlift-scheduled", "");
    // AVX2 brings no fused multiply-add with it, so nothing rounds otherwise.
    if function.is_for_x86() {
        let features = function
            .text_attribute("target-features")
            .map_or(String::new(), |known| known + ",");
        function.set_text_attribute("target-features", &(features + "+avx2"));
        // On a stack that is aligned to less, a spilled vector may come to lie across two pages.
        function.add_attribute("alignstack", 32);
    }
    Emitter::new(subject, shapes, function).write()?;
    if !function.is_valid() {
        return Err(Cause::Internal.because("its vector task is not valid code"));
    }
    function.run_passes(instrument::CLEAN_UP);
    Ok(draft)
}

impl<'a> Emitter<'a> {
    fn new(subject: Subject<'a>, shapes: &'a Shapes<'a>, function: Item) -> Self {
        let module = function.module();
        let [first, start, stopped] =
            ["variables", "start", "stopped"].map(|name| function.add_block(name));
        let prologue = Builder::before(Builder::at_end(first).jump(start));
        Builder::at_end(stopped).leave(Some(module.integer_type(8).constant(0)));
        let Parameters {
            frame,
            state,
            count,
            workspace,
        } = subject.body.task.parameters();
        let forms: HashMap<Item, Form> = [frame, state, count, workspace]
            .into_iter()
            .zip(function.parameters().into_iter().map(Form::Uniform))
            .collect();
        let own_workspace = function.parameters()[3];
        let may_be_cancelled =
            !subject.body.markers.is_empty() || !subject.arrays.watches.is_empty();
        let cancelled_word = prologue.field(own_workspace, workspace::CANCELLED * WORD);
        let stack_top = prologue.reserve(module.pointer_type());
        prologue.store(
            prologue.load(
                module.pointer_type(),
                prologue.field(own_workspace, workspace::STACK * WORD),
            ),
            stack_top,
        );
        Self {
            stack_top,
            subject,
            shapes,
            module,
            function,
            builder: Builder::at_end(start),
            block: 0,
            forms,
            kept: HashMap::new(),
            junctions: HashMap::new(),
            masks: HashMap::new(),
            memory: Memory::new(&prologue, own_workspace, subject),
            watches: Watches::open(&prologue, own_workspace, subject.arrays),
            errors: Errors::if_needed(&prologue, subject.body),
            tape_cursor: None,
            cancelled: may_be_cancelled
                .then(|| prologue.load(module.pointer_type(), cancelled_word)),
            stopped,
            prologue,
        }
    }

    fn write(mut self) -> Result<(), Decline> {
        let body = self.subject.body;
        let [_, _, groups, own_workspace, steps] = self.function.parameters()[..] else {
            unreachable!("it has five")
        };
        let header = body.control.headers[LoopId::OUTER.0];
        self.instructions_of(0)?;

        let tape_word = self.builder.field(own_workspace, workspace::TAPE * WORD);
        if !self.subject.tape.fragments.is_empty() {
            let start = Form::Uniform(self.builder.load(self.module.pointer_type(), tape_word));
            self.tape_cursor =
                Some(self.cell_with(Shape::Uniform, self.module.pointer_type(), &start));
        }
        let counters: Vec<(Item, Cell)> = self
            .own_phis(header)
            .into_iter()
            .map(|phi| (phi, self.counter(phi, steps)))
            .collect();
        let groups_left = self.cell_with(Shape::Uniform, groups.ty(), &Form::Uniform(groups));
        self.open_kept_values(header);

        let [head, done] = ["group", "done"].map(|name| self.function.add_block(name));
        self.builder.jump(head);
        self.builder = Builder::at_end(head);
        self.errors
            .iter()
            .for_each(|errors| errors.start_group(&self.builder));
        self.block = header;
        for (phi, cell) in &counters {
            let form = self.read(cell);
            self.write_cell(cell, &self.in_next_group(&form));
            self.define(*phi, form);
        }
        self.block_and_followers(header)?;
        self.errors
            .iter()
            .for_each(|errors| errors.end_group(&self.builder));
        self.advance_tape();
        let fewer = self.builder.binary(
            LLVMSub,
            self.read(&groups_left).uniform(),
            self.builder.word(1),
        );
        self.write_cell(&groups_left, &Form::Uniform(fewer));
        self.builder.branch(
            self.builder.compare(LLVMIntEQ, fewer, self.builder.word(0)),
            done,
            head,
        );

        self.builder = Builder::at_end(done);
        self.store_state();
        self.tape_cursor
            .iter()
            .for_each(|cursor| _ = self.builder.store(self.read(cursor).uniform(), tape_word));
        self.watches.close(&self.builder);
        self.errors
            .iter()
            .for_each(|errors| errors.close(&self.builder));
        self.builder
            .leave(Some(self.module.integer_type(8).constant(1)));
        self.memory.declare_apart(self.subject.arrays);
        Ok(())
    }

    /// The last lane has run the last iteration.
    fn store_state(&mut self) {
        let body = self.subject.body;
        self.block = body.control.flow.number[&body.done()];
        let state = self.function.parameters()[1];
        for store in body.done().instructions() {
            let Some(offset) = body.task.output_offset(store) else {
                continue;
            };
            if !self.subject.split.ordered.contains(&store.operand(0)) {
                self.builder.store(
                    self.lane_of(store.operand(0), VECTOR_LANES - 1),
                    self.builder.field(state, offset),
                );
            }
        }
    }

    /// The phis of a block that are no part of the ordered updates.
    fn own_phis(&self, block: usize) -> Vec<Item> {
        let instructions = self.subject.body.control.flow.blocks[block]
            .instructions()
            .into_iter();
        instructions
            .take_while(|item| item.is(LLVMPHI))
            .filter(|phi| !self.subject.split.ordered.contains(phi))
            .collect()
    }

    /// Copies all that lies between a block's phis and its branch.
    fn instructions_of(&mut self, block: usize) -> Result<(), Decline> {
        self.block = block;
        self.memory.forget_addresses();
        let handle = self.subject.body.control.flow.blocks[block];
        for instruction in handle.instructions() {
            self.watch(instruction);
            let is_left_out =
                instruction.is(LLVMPHI) || self.subject.split.ordered.contains(&instruction);
            if !is_left_out && instruction != handle.terminator() {
                self.instruction(instruction)?;
            }
        }
        self.record(block);
        Ok(())
    }

    fn instruction(&mut self, instruction: Item) -> Result<(), Decline> {
        let effect = calls::is_call(instruction).then(|| calls::effect(instruction));
        let form = match (instruction.opcode(), effect) {
            (Some(LLVMLoad), _) => Some(self.load(instruction)),
            (Some(LLVMAlloca), _) => Some(self.reserve(instruction)),
            (Some(LLVMStore), _) => {
                self.store(instruction);
                None
            }
            (_, Some(Effect::Fills | Effect::Copies)) => return self.fill_or_copy(instruction),
            (_, Some(Effect::Allocates { .. } | Effect::AllocatesArray)) => {
                Some(self.allocate(instruction))
            }
            (_, Some(Effect::Hint)) => self.move_stack(instruction),
            (_, Some(Effect::Marker)) => {
                self.stop_where(instruction.operand(0));
                None
            }
            _ => self.compute(instruction),
        };
        for form in form.into_iter() {
            self.define(instruction, form);
        }
        Ok(())
    }

    /// Each lane records the operands of a block's ordered updates, one iteration's length after the lane before.
    fn record(&mut self, block: usize) {
        let tape = self.subject.tape;
        let Some((cursor, number)) = self.tape_cursor.as_ref().zip(
            tape.fragments
                .iter()
                .position(|fragment| fragment.block == block),
        ) else {
            return;
        };
        let cursor = self.read(cursor).uniform();
        let earlier: u64 = tape.fragments[..number]
            .iter()
            .map(|fragment| tape.bytes(fragment.block))
            .sum();
        let words = tape.words_of(number, &self.builder);
        for lane in 0..VECTOR_LANES {
            let start = lane * tape.bytes_of_all() + earlier as usize;
            for (position, &word) in words.iter().enumerate() {
                let store = self.builder.store(
                    self.lane_of(word, lane),
                    self.builder.field(cursor, start + position * WORD),
                );
                self.memory.note_record(store);
            }
        }
    }

    fn advance_tape(&self) {
        if let Some(cursor) = &self.tape_cursor {
            let later = self.builder.field(
                self.read(cursor).uniform(),
                VECTOR_LANES * self.subject.tape.bytes_of_all(),
            );
            self.write_cell(cursor, &Form::Uniform(later));
        }
    }
}
