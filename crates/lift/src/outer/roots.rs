//! What a pointer of a task points into, as far as its way from the function's arguments and variables tells.
//!
//! Nothing here has to be right for the answers to be: the runtime compares real addresses. It only decides which
//! accesses are treated alike. The exception is memory that belongs to one iteration, which the runtime never sees.

use std::collections::HashSet;

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Layout};

use super::calls::{self, Effect};
use super::recursion::LEND;
use super::task::Task;
use crate::translate::source_name;

/// How many loads of pointers are followed.
const MOST_LOADS: u32 = 4;

/// One thing that a pointer may point into.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A variable or an allocation of one iteration, or memory that it has on loan.
    Local(Item),
    /// A global variable, a variable on the host's stack, or the result of one of the host's calls.
    Object(Item),
    /// One of the host's parameters.
    Parameter(Item),
    /// What a pointer in other memory points into. It lies at this offset there, if that is fixed.
    Loaded(Vec<Source>, Option<i64>),
    /// No memory.
    Null,
    /// Anything.
    Other(Item),
}

/// A pointer as a base and the bytes after it.
pub struct Displaced {
    pub base: Item,
    /// The sum of the constant parts.
    pub offset: i64,
    /// Whether there are other parts.
    pub is_indexed: bool,
}

/// One index of an address computation.
pub enum Part {
    Bytes(i64),
    Scaled { index: Item, bytes: i64 },
}

/// The parts that a `getelementptr` adds to its pointer.
pub fn parts(address: Item, layout: Layout) -> Vec<Part> {
    let mut ty = address.pointee();
    let mut parts = Vec::new();
    for (position, index) in address.operands().into_iter().skip(1).enumerate() {
        if position > 0 && ty.is_struct() {
            let field = index.integer().unwrap_or_default() as u32;
            parts.push(Part::Bytes(layout.member_offset(ty, field)));
            ty = ty.member(field);
            continue;
        }
        if position > 0 {
            ty = ty.member(0);
        }
        let bytes = layout.size(ty);
        parts.push(index.integer().map_or(Part::Scaled { index, bytes }, |n| {
            Part::Bytes(n.wrapping_mul(bytes))
        }));
    }
    parts
}

/// Strips the address arithmetic from a pointer, in the task and on into its host.
pub fn displaced(task: &Task, pointer: Item) -> Displaced {
    let mut found = Displaced {
        base: pointer,
        offset: 0,
        is_indexed: false,
    };
    loop {
        if let Some(input) = task.input_value(found.base) {
            found.base = input;
        } else if found.base.is(LLVMGetElementPtr) && found.base.ty().is_pointer() {
            for part in parts(found.base, task.module().layout()) {
                match part {
                    Part::Bytes(bytes) => found.offset = found.offset.wrapping_add(bytes),
                    Part::Scaled { .. } => found.is_indexed = true,
                }
            }
            found.base = found.base.operand(0);
        } else {
            return found;
        }
    }
}

/// All that a pointer may point into.
pub fn sources(task: &Task, pointer: Item) -> Vec<Source> {
    sources_within(task, pointer, MOST_LOADS)
}

fn sources_within(task: &Task, pointer: Item, loads_left: u32) -> Vec<Source> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        let base = displaced(task, pointer).base;
        if !seen.insert(base) {
            continue;
        }
        let is_in_task = base
            .block()
            .is_some_and(|block| block.function() == task.function());
        let source = match base.opcode() {
            Some(LLVMPHI | LLVMFreeze) => {
                pending.extend(base.operands());
                continue;
            }
            Some(LLVMSelect) => {
                pending.extend(&base.operands()[1..]);
                continue;
            }
            Some(LLVMLoad) if loads_left > 0 => {
                let cell = displaced(task, base.operand(0));
                let is_fixed = !cell.is_indexed && !cell.base.is(LLVMPHI);
                Source::Loaded(
                    sources_within(task, cell.base, loads_left - 1),
                    is_fixed.then_some(cell.offset),
                )
            }
            _ if is_in_task && (is_allocation(base) || base.calls(LEND)) => Source::Local(base),
            Some(LLVMAlloca | LLVMCall | LLVMInvoke) if !is_in_task => Source::Object(base),
            _ if base.is_global_variable() => Source::Object(base),
            _ if base.is_parameter() => Source::Parameter(base),
            _ if base.is_constant() && base.is_zero_or_undefined() => Source::Null,
            _ => Source::Other(base),
        };
        if !found.contains(&source) {
            found.push(source);
        }
    }
    found
}

pub fn is_allocation(instruction: Item) -> bool {
    let allocates = || {
        matches!(
            calls::effect(instruction),
            Effect::Allocates { .. } | Effect::AllocatesArray
        )
    };
    instruction.is(LLVMAlloca) || calls::is_call(instruction) && allocates()
}

/// Whether an iteration's own memory can only be reached through the pointers that [`sources`] follows.
pub fn stays_private(task: &Task, allocation: Item) -> bool {
    let header = task.entry.successors()[0];
    let mut seen = HashSet::from([allocation]);
    let mut pending = vec![allocation];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let is_harmless = match user.opcode() {
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect | LLVMFreeze) => {
                    pending.extend(seen.insert(user).then_some(user));
                    user.ty().is_pointer() && !(user.is(LLVMPHI) && user.block() == Some(header))
                }
                Some(LLVMLoad | LLVMICmp) => true,
                Some(LLVMStore) => user.operand(0) != pointer,
                // As in the length of a vector.
                Some(LLVMPtrToInt) => !task
                    .instructions()
                    .iter()
                    .any(|other| other.is(LLVMIntToPtr)),
                Some(LLVMCall) => {
                    matches!(
                        calls::effect(user),
                        Effect::Hint
                            | Effect::Fills
                            | Effect::Copies
                            | Effect::Compares { .. }
                            | Effect::Updates(_)
                            | Effect::Checked
                            | Effect::Lends { .. }
                            | Effect::Frees
                    )
                }
                _ => false,
            };
            if !is_harmless {
                return false;
            }
        }
    }
    true
}

impl Source {
    /// The variable or the parameter at the start of its way.
    fn origin(&self) -> Option<&Self> {
        match self {
            Self::Loaded(holders, _) => only(holders)?.origin(),
            Self::Object(_) | Self::Parameter(_) => Some(self),
            _ => None,
        }
    }

    /// What the source calls it, or an empty string.
    pub fn name(&self) -> String {
        match self {
            Self::Local(item) | Self::Object(item) | Self::Parameter(item) | Self::Other(item) => {
                source_name(*item)
            }
            Self::Loaded(holders, _) => holders.first().map(Self::name).unwrap_or_default(),
            Self::Null => String::new(),
        }
    }

    /// Whether programs hardly ever have the two overlap. Two arguments often do, and so do their fields.
    pub fn is_likely_apart_from(&self, other: &Self, host: Item) -> bool {
        let is_unique = |source: &Self| match source {
            Self::Object(item) => !calls::is_call(*item),
            Self::Parameter(item) => {
                let position = host
                    .parameters()
                    .iter()
                    .position(|parameter| parameter == item);
                position.is_some_and(|position| host.parameter_has(position, "noalias"))
            }
            _ => false,
        };
        match (self, other) {
            _ if self == other => false,
            (Self::Loaded(_, None), _) | (_, Self::Loaded(_, None)) => false,
            (Self::Loaded(..), Self::Loaded(..)) => self.origin().zip(other.origin()).is_some_and(|(one, two)| {
                one == two
                    || [one, two].iter().all(|origin| matches!(origin, Self::Object(item) if item.is_global_variable()))
            }),
            (Self::Parameter(_), Self::Parameter(_)) => is_unique(self) || is_unique(other),
            (Self::Object(_) | Self::Parameter(_), Self::Object(_) | Self::Parameter(_)) => {
                is_unique(self) && is_unique(other)
            }
            _ => false,
        }
    }
}

/// The one entry of a list.
pub fn only<T>(items: &[T]) -> Option<&T> {
    if let [item] = items { Some(item) } else { None }
}

/// The size of a variable, if it is fixed.
pub fn object_size(object: Item, task: &Task) -> Option<i64> {
    object.variable_bytes(task.module().layout())
}
