//! What the host does with one of its variables, and so whether each iteration may have a copy.

use std::collections::HashSet;
use std::ops::Range;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Layout};

use crate::outer::calls::{self, Effect};
use crate::outer::fortran;
use crate::outer::frame::WORD;
use crate::outer::roots::{self, Part};
use crate::outer::source::SourceLoop;
use crate::outer::task::Task;
use crate::translate::descriptors::{ATTRIBUTE, SECTION};

/// A larger array is hardly filled without a loop.
const MOST_BYTES: i64 = 256;

/// What an iteration's copy must hold at first.
pub enum Start {
    /// Anything, since each byte is written before it is read.
    Undefined,
    /// What the host's variable holds, since the optimiser has moved stores in front of the loop. These
    /// fields are known to hold values that the host has at hand.
    Inherited(Vec<Field>),
    /// The same as undefined, but the order of the writes and the reads is not plain from the branches.
    Zero,
}

pub struct Field {
    pub offset: usize,
    pub value: Item,
}

/// An instruction, and some bytes of the variable.
struct Use {
    instruction: Item,
    bytes: Range<i64>,
}

/// What the host does with a variable.
pub struct Uses<'a> {
    source: &'a SourceLoop<'a>,
    layout: Layout,
    all_bytes: i64,
    is_descriptor: bool,
    /// Whether it is a record of whole words, of which no callee keeps the address. No Fortran procedure can do so with a
    /// descriptor.
    may_be_passed: bool,
    /// Whether it describes an array that is neither allocatable nor a pointer, so that no callee can change it.
    is_section: bool,
    /// The calls that may change it otherwise.
    changing_calls: Vec<Item>,
    /// What the loop may read, is certain to write, and may write.
    reads: Vec<Use>,
    certain_writes: Vec<Use>,
    possible_writes: Vec<Range<i64>>,
    /// What may read it outside the loop, and what may write it there.
    other_reads: Vec<Use>,
    other_writes: Vec<Use>,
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
    pub fn of(variable: Item, task: &Task, source: &'a SourceLoop) -> Option<Self> {
        let layout = task.module().layout();
        let all_bytes = layout.size(variable.pointee());
        if all_bytes > MOST_BYTES || roots::object_size(variable, task) != Some(all_bytes) {
            return None;
        }
        let is_descriptor =
            task.module().is_fortran() && fortran::is_descriptor(variable.pointee());
        let is_record = variable.pointee().is_struct()
            && all_bytes % WORD as i64 == 0
            && variable.alignment() as usize >= WORD;
        let mut uses = Self {
            source,
            layout,
            all_bytes,
            is_descriptor,
            may_be_passed: is_descriptor || is_record && !variable.may_be_captured(),
            is_section: false,
            changing_calls: Vec::new(),
            reads: Vec::new(),
            certain_writes: Vec::new(),
            possible_writes: Vec::new(),
            other_reads: Vec::new(),
            other_writes: Vec::new(),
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
        if !uses.is_section {
            for call in std::mem::take(&mut uses.changing_calls) {
                uses.write(call, None);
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
                self.is_section |= self.is_descriptor
                    && address.offset == Some(ATTRIBUTE)
                    && user.operand(0).integer() == Some(SECTION);
                self.write(user, address.bytes(size_of(user.operand(0))))
            }
            (_, Some(Effect::Copies)) if is_operand(1) && !is_operand(0) => {
                self.read(user, address.bytes(length()))
            }
            (_, Some(Effect::Copies)) if is_operand(1) => return None,
            (_, Some(Effect::Copies | Effect::Fills)) => self.write(user, address.bytes(length())),
            (_, Some(Effect::Hint)) => {}
            (LLVMCall | LLVMInvoke, _) if self.may_be_passed => {
                self.read(user, None);
                let only_reads = |(position, argument): (usize, Item)| {
                    let callee = user.callee();
                    argument != address.pointer
                        || callee.is_function() && callee.parameter_has(position, "readonly")
                };
                if !user.arguments().into_iter().enumerate().all(only_reads) {
                    self.changing_calls.push(user);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn read(&mut self, instruction: Item, bytes: Option<Range<i64>>) {
        let bytes = bytes.unwrap_or(0..self.all_bytes);
        let list = if self.is_inside(instruction) {
            &mut self.reads
        } else {
            &mut self.other_reads
        };
        list.push(Use { instruction, bytes });
    }

    fn write(&mut self, instruction: Item, certain: Option<Range<i64>>) {
        let bytes = certain.clone().unwrap_or(0..self.all_bytes);
        if self.is_inside(instruction) {
            self.possible_writes.push(bytes);
            (self.certain_writes).extend(certain.map(|bytes| Use { instruction, bytes }));
        } else {
            self.other_writes.push(Use { instruction, bytes });
        }
    }

    /// `None` if anything may read what an earlier iteration has written, or if a copy would tell nothing new.
    pub fn start(&self) -> Option<Start> {
        if self.possible_writes.is_empty() {
            // The loop may also reach the array itself, and must know that the two are one.
            let fields = self.hoisted_fields();
            let knows_array =
                self.may_be_passed && fields.iter().any(|field| field.value.ty().is_pointer());
            return knows_array.then_some(Start::Inherited(fields));
        }
        let header = [self.source.header];
        let homes = |uses: &[Use]| -> Vec<usize> {
            uses.iter()
                .filter_map(|own| self.source.flow.home(own.instruction))
                .collect()
        };
        // The descriptor of a variable is set up at the start of its routine. Any other serves a single statement, of
        // which the optimiser may have made copies.
        let is_compilers_own =
            self.is_descriptor && !self.leads(&homes(&self.other_writes), &header, Paths::Forward);
        let paths = if is_compilers_own {
            Paths::Forward
        } else {
            Paths::All
        };
        if self.leads(&header, &homes(&self.other_reads), paths) {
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
            (self.is_descriptor && unset.iter().all(is_constant))
                .then(|| Start::Inherited(self.hoisted_fields()))
        }
    }

    /// The stores in front of the loop whose bytes nothing else changes on the way to it.
    fn hoisted_fields(&self) -> Vec<Field> {
        let flow = self.source.flow;
        let field_of = |write: &Use| {
            let store = write.instruction;
            let is_in_front =
                |&home: &usize| store.is(LLVMStore) && flow.dominates(home, self.source.header);
            let home = flow.home(store).filter(is_in_front)?;
            let meets =
                |bytes: &Range<i64>| bytes.start < write.bytes.end && write.bytes.start < bytes.end;
            let may_follow = |other: &Use| {
                let own_home = Vec::from_iter(flow.home(other.instruction));
                other.instruction != store
                    && meets(&other.bytes)
                    && (own_home == [home] || self.leads(&[home], &own_home, Paths::All))
                    && self.leads(&own_home, &[self.source.header], Paths::All)
            };
            let is_whole = write.bytes.end - write.bytes.start
                == self.layout.stored_size(store.operand(0).ty());
            let is_last = !self.possible_writes.iter().any(meets)
                && !self.other_writes.iter().any(may_follow);
            (is_whole && is_last).then(|| Field {
                offset: write.bytes.start as usize,
                value: store.operand(0),
            })
        };
        self.other_writes.iter().filter_map(field_of).collect()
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
