//! Gives a task its own copy of each small variable of the host's that only serves within one iteration.
//!
//! Fortran declares a vector such as `distance(3)` for a whole routine. As a work array it would have to be complete after
//! each iteration of a speculative run, though it is often only filled under a branch. And the descriptor with which it
//! passes `a(:, i)` must move into registers, or no address in the callee could be known beforehand.

use std::collections::HashSet;
use std::ops::Range;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, Layout};

use super::calls::{self, Effect};
use super::fortran;
use super::frame::WORD;
use super::roots::{self, Part, Source};
use super::source::SourceLoop;
use super::task::Task;
use crate::flow::Flow;

/// A larger array is hardly filled without a loop.
const MOST_BYTES: i64 = 256;

/// What an iteration's copy must hold at first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// Anything, since each byte is written before it is read.
    Undefined,
    /// What the host's variable holds, since the optimiser has moved some stores in front of the loop.
    Inherited,
    /// The same as undefined, but the order of the writes and the reads is not plain from the branches.
    Zero,
}

/// An instruction in the loop, and some bytes of the variable.
struct Use {
    instruction: Item,
    bytes: Range<i64>,
}

/// What the host does with a variable.
struct Uses<'a> {
    source: &'a SourceLoop<'a>,
    layout: Layout,
    all_bytes: i64,
    is_descriptor: bool,
    /// What the loop may read, is certain to write, and may write.
    reads: Vec<Use>,
    certain_writes: Vec<Use>,
    possible_writes: Vec<Range<i64>>,
    /// The blocks outside the loop that read it, and that write it.
    other_readers: Vec<usize>,
    other_writers: Vec<usize>,
}

/// Which paths count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Paths {
    All,
    /// Those that start no further iteration of any loop.
    Forward,
}

/// An address in the variable, with its offset if that is fixed.
#[derive(Clone, Copy)]
struct Address {
    pointer: Item,
    offset: Option<i64>,
}

/// Comes before the task is flattened, which then puts the copies into registers if it can.
pub fn localise(task: &Task, source: &SourceLoop) {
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

fn replace(variable: Item, start: Start, task: &Task) {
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
        copy_words(
            &builder,
            (start == Start::Inherited).then_some(original),
            copy,
            bytes,
        );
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

impl<'a> Uses<'a> {
    /// `None` if the variable is large, or if its address gets out of sight.
    fn of(variable: Item, task: &Task, source: &'a SourceLoop) -> Option<Self> {
        let layout = task.module().layout();
        let all_bytes = layout.size(variable.pointee());
        if all_bytes > MOST_BYTES || roots::object_size(variable, task) != Some(all_bytes) {
            return None;
        }
        let mut uses = Self {
            source,
            layout,
            all_bytes,
            is_descriptor: task.module().is_fortran() && fortran::is_descriptor(variable.pointee()),
            reads: Vec::new(),
            certain_writes: Vec::new(),
            possible_writes: Vec::new(),
            other_readers: Vec::new(),
            other_writers: Vec::new(),
        };
        let mut seen = HashSet::new();
        let mut pending = vec![Address {
            pointer: variable,
            offset: Some(0),
        }];
        while let Some(address) = pending.pop() {
            let is_inside = uses.is_inside(address.pointer);
            for user in address.pointer.users() {
                // The task must get fixed addresses, and hand none back.
                if is_inside != uses.is_inside(user) && (is_inside || address.offset.is_none()) {
                    return None;
                }
                match user.opcode()? {
                    LLVMGetElementPtr => pending.push(address.after(user, layout)),
                    LLVMPHI | LLVMSelect if uses.is_descriptor && !uses.is_in_header(user) => {
                        let chosen = Address {
                            pointer: user,
                            offset: None,
                        };
                        pending.extend(seen.insert(user).then_some(chosen));
                    }
                    _ => uses.add(user, address)?,
                }
            }
        }
        Some(uses)
    }

    fn add(&mut self, user: Item, address: Address) -> Option<()> {
        let is_operand = |position| user.operand(position) == address.pointer;
        let size_of = |value: Item| Some(self.layout.stored_size(value.ty()));
        let length = || user.operand(2).integer();
        let effect = user.is(LLVMCall).then(|| calls::effect(user));
        match (user.opcode()?, effect) {
            (LLVMLoad, _) => self.read(user, address.bytes(size_of(user))),
            (LLVMStore, _) if !is_operand(0) => {
                self.write(user, address.bytes(size_of(user.operand(0))))
            }
            (_, Some(Effect::Copies)) if is_operand(1) && !is_operand(0) => {
                self.read(user, address.bytes(length()))
            }
            (_, Some(Effect::Copies)) if is_operand(1) => return None,
            (_, Some(Effect::Copies | Effect::Fills)) => self.write(user, address.bytes(length())),
            (_, Some(Effect::Hint)) => {}
            // No Fortran procedure can keep the address of a descriptor.
            (LLVMCall, _) if self.is_descriptor => {
                self.read(user, None);
                let only_reads = |(position, argument): (usize, Item)| {
                    let callee = user.callee();
                    argument != address.pointer
                        || callee.is_function() && callee.parameter_has(position, "readonly")
                };
                if !user.arguments().into_iter().enumerate().all(only_reads) {
                    self.write(user, None);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn read(&mut self, instruction: Item, bytes: Option<Range<i64>>) {
        if !self.is_inside(instruction) {
            return self
                .other_readers
                .extend(self.source.flow.home(instruction));
        }
        let bytes = bytes.unwrap_or(0..self.all_bytes);
        self.reads.push(Use { instruction, bytes });
    }

    fn write(&mut self, instruction: Item, bytes: Option<Range<i64>>) {
        if !self.is_inside(instruction) {
            return self
                .other_writers
                .extend(self.source.flow.home(instruction));
        }
        (self.possible_writes).push(bytes.clone().unwrap_or(0..self.all_bytes));
        (self.certain_writes).extend(bytes.map(|bytes| Use { instruction, bytes }));
    }

    /// `None` if anything may read what an earlier iteration has written, or if the loop only reads.
    fn start(&self) -> Option<Start> {
        if self.possible_writes.is_empty() {
            return None;
        }
        let header = [self.source.header];
        // The descriptor of a variable is set up at the start of its routine. Any other serves a single statement, of
        // which the optimiser may have made copies.
        let is_compilers_own =
            self.is_descriptor && !self.leads(&self.other_writers, &header, Paths::Forward);
        let paths = if is_compilers_own {
            Paths::Forward
        } else {
            Paths::All
        };
        if self.leads(&header, &self.other_readers, paths) {
            return None;
        }
        let unset: Vec<i64> = self
            .reads
            .iter()
            .flat_map(|read| self.unset_bytes(read))
            .collect();
        let is_constant = |byte| !self.possible_writes.iter().any(|own| own.contains(byte));
        if unset.is_empty() {
            (self.is_descriptor || !self.reads.is_empty()).then_some(Start::Undefined)
        } else if is_compilers_own {
            Some(Start::Zero)
        } else {
            (self.is_descriptor && unset.iter().all(is_constant)).then_some(Start::Inherited)
        }
    }

    /// Whether a path leads from any of some blocks to any of some others.
    fn leads(&self, from: &[usize], to: &[usize], paths: Paths) -> bool {
        let mut pending = if to.is_empty() {
            Vec::new()
        } else {
            from.to_vec()
        };
        let mut seen = HashSet::new();
        while let Some(block) = pending.pop() {
            let successors = self.source.flow.successors[block].iter().copied();
            let allowed = successors.filter(|&next| paths == Paths::All || next > block);
            pending.extend(allowed.filter(|&next| seen.insert(next)));
        }
        to.iter().any(|block| seen.contains(block))
    }

    /// The bytes of a read that the same iteration is not certain to have written.
    fn unset_bytes(&self, read: &Use) -> Vec<i64> {
        let is_earlier = |write: &&Use| self.dominates(write.instruction, read.instruction);
        let earlier: Vec<&Use> = self.certain_writes.iter().filter(is_earlier).collect();
        let is_unset = |byte: &i64| !earlier.iter().any(|write| write.bytes.contains(byte));
        read.bytes.clone().filter(is_unset).collect()
    }

    fn is_inside(&self, instruction: Item) -> bool {
        let home = self.source.flow.home(instruction);
        home.is_some_and(|home| self.source.members.contains(&home))
    }

    fn is_in_header(&self, instruction: Item) -> bool {
        self.source.flow.home(instruction) == Some(self.source.header)
    }

    fn dominates(&self, earlier: Item, later: Item) -> bool {
        let flow = self.source.flow;
        match [earlier, later].map(|instruction| flow.home(instruction)) {
            [Some(one), Some(other)] if one != other => flow.dominates(one, other),
            [Some(home), Some(_)] => {
                let in_order = flow.blocks[home].instructions().into_iter();
                in_order
                    .take_while(|&own| own != later)
                    .any(|own| own == earlier)
            }
            _ => false,
        }
    }
}
