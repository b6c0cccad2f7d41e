//! Where each pointer of the copies may come from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::context::Context;
use super::copies::Copies;
use crate::outer::calls;
use crate::outer::roots::{self, Part};

/// A pointer that may lie at more distances from an argument walks along it.
const MOST_OFFSETS: usize = 8;

/// The bytes between one of the task's arguments and a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Offsets {
    OneOf(BTreeSet<i64>),
    Any,
}

/// All that a pointer may point into. With nothing set, it is null or points to a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// A variable of one of the copies.
    pub is_local: bool,
    /// Anything that the program can reach.
    pub is_unknown: bool,
    /// What the task's call passes, by position.
    pub arguments: BTreeMap<usize, Offsets>,
}

/// Two parameters that a function takes for the start and the end of one array.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub first: usize,
    pub end: usize,
}

pub struct Origins {
    /// Under a function stands what it returns.
    known: HashMap<Item, Origin>,
    /// Those of the called function. Its second parameter counts as a pointer into the first.
    pub bounds: Option<Bounds>,
}

impl Offsets {
    fn join(&mut self, other: &Self) {
        if let (Self::OneOf(own), Self::OneOf(others)) = (&mut *self, other) {
            own.extend(others);
            if own.len() <= MOST_OFFSETS {
                return;
            }
        }
        *self = Self::Any;
    }

    fn moved(&self, bytes: Option<i64>) -> Self {
        let (Self::OneOf(offsets), Some(bytes)) = (self, bytes) else {
            return Self::Any;
        };
        let moved: Option<_> = offsets.iter().map(|own| own.checked_add(bytes)).collect();
        moved.map_or(Self::Any, Self::OneOf)
    }
}

impl Origin {
    const LOCAL: Self = Self {
        is_local: true,
        is_unknown: false,
        arguments: BTreeMap::new(),
    };
    const UNKNOWN: Self = Self {
        is_local: false,
        is_unknown: true,
        arguments: BTreeMap::new(),
    };

    fn argument(position: usize, offsets: Offsets) -> Self {
        Self {
            arguments: BTreeMap::from([(position, offsets)]),
            ..Self::default()
        }
    }

    /// The argument that it points into, if it can point into nothing else.
    pub fn sole_argument(&self) -> Option<usize> {
        let (&position, _) = self.arguments.first_key_value()?;
        (self.arguments.len() == 1 && !self.is_local && !self.is_unknown).then_some(position)
    }

    fn join(&mut self, other: &Self) {
        self.is_local |= other.is_local;
        self.is_unknown |= other.is_unknown;
        for (&position, offsets) in &other.arguments {
            let own = self.arguments.entry(position);
            own.or_insert_with(|| offsets.clone()).join(offsets);
        }
    }
}

impl Bounds {
    /// Finds them by the subtraction with which the function gets the array's length.
    fn of(function: Item) -> Option<Self> {
        let parameters = function.parameters();
        let position_of = |number: Item| {
            let pointer = number.is(LLVMPtrToInt).then(|| number.operand(0))?;
            // A last call of the function itself has become a loop, which starts with the parameter.
            let choices = if pointer.is(LLVMPHI) {
                pointer.operands()
            } else {
                vec![pointer]
            };
            let unfrozen = |own: Item| {
                if own.is(LLVMFreeze) {
                    own.operand(0)
                } else {
                    own
                }
            };
            let mut starts = choices.into_iter().map(unfrozen);
            starts.find_map(|start| parameters.iter().position(|&own| own == start))
        };
        let instructions = function.instructions().into_iter();
        instructions.filter(|own| own.is(LLVMSub)).find_map(|own| {
            let end = position_of(own.operand(0))?;
            let first = position_of(own.operand(1))?;
            (first != end).then_some(Self { first, end })
        })
    }
}

/// The bytes that a `getelementptr` adds, if they are fixed.
pub fn fixed_step(step: Item, function: Item) -> Option<i64> {
    let mut parts = roots::parts(step, function.module().layout()).into_iter();
    parts.try_fold(0_i64, |sum, part| match part {
        Part::Bytes(bytes) => sum.checked_add(bytes),
        Part::Scaled { .. } => None,
    })
}

impl Origins {
    pub fn of(copies: &Copies) -> Self {
        let called = copies.functions[0];
        let mut origins = Self {
            known: HashMap::new(),
            bounds: Bounds::of(called),
        };
        for (position, parameter) in called.parameters().into_iter().enumerate() {
            let origin = match origins.bounds {
                Some(Bounds { first, end }) if [first, end].contains(&position) => {
                    Origin::argument(first, Offsets::Any)
                }
                _ => Origin::argument(position, Offsets::OneOf(BTreeSet::from([0]))),
            };
            origins.pass(&origin, parameter, position);
        }
        // The checks use the context, and need none themselves.
        origins.known.remove(&Context::of(called).address);
        let instructions: Vec<Item> = copies.instructions().collect();
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for &instruction in &instructions {
                has_changed |= origins.follow(instruction);
            }
        }
        origins
    }

    pub fn get(&self, pointer: Item) -> Origin {
        if !pointer.is_constant() {
            return self.known.get(&pointer).cloned().unwrap_or_default();
        }
        let mut base = pointer;
        while base.is(LLVMGetElementPtr) {
            base = base.operand(0);
        }
        if base.is_global_variable() && base.is_read_only_variable()
            || pointer.is_zero_or_undefined()
        {
            Origin::default()
        } else {
            Origin::UNKNOWN
        }
    }

    /// What a copy may return.
    pub fn result_of(&self, function: Item) -> Origin {
        self.known.get(&function).cloned().unwrap_or_default()
    }

    /// Returns whether that adds anything.
    fn add(&mut self, value: Item, origin: &Origin) -> bool {
        let own = self.known.entry(value).or_default();
        let before = own.clone();
        own.join(origin);
        *own != before
    }

    fn pass(&mut self, origin: &Origin, parameter: Item, position: usize) -> bool {
        let function = parameter.parameter_of().expect("it is a parameter");
        let is_copied = function.bytes_by_value(position) > 0;
        let local = Origin::LOCAL;
        parameter.ty().is_pointer() && self.add(parameter, if is_copied { &local } else { origin })
    }

    /// Hands on what is known of an instruction's operands. Returns whether that adds anything.
    fn follow(&mut self, instruction: Item) -> bool {
        let function = instruction.parent().function();
        let is_call_of_copy = calls::calls_checked_copy(instruction);
        let mut has_changed = false;
        if is_call_of_copy {
            let parameters = instruction.callee().parameters();
            for (position, argument) in instruction.arguments().into_iter().enumerate() {
                has_changed |= self.pass(&self.get(argument), parameters[position], position);
            }
        } else if instruction.is(LLVMRet) {
            let results = instruction.operands().into_iter();
            for result in results.filter(|own| own.ty().is_pointer()) {
                has_changed |= self.add(function, &self.get(result));
            }
        }
        if !instruction.ty().is_pointer() {
            return has_changed;
        }
        let mut origin = Origin::default();
        match instruction.opcode() {
            Some(LLVMAlloca) => origin = Origin::LOCAL,
            Some(LLVMGetElementPtr) => {
                let bytes = fixed_step(instruction, function);
                origin = self.get(instruction.operand(0));
                // Programs that have run out of pointers use indices from null.
                origin.is_unknown |= instruction.operand(0).is_zero_or_undefined();
                (origin.arguments.values_mut()).for_each(|own| *own = own.moved(bytes));
            }
            Some(LLVMPHI | LLVMSelect | LLVMFreeze) => {
                let choices = instruction.operands().into_iter();
                for choice in choices.filter(|own| own.ty().is_pointer()) {
                    origin.join(&self.get(choice));
                }
            }
            _ if is_call_of_copy => origin = self.result_of(instruction.callee()),
            _ if instruction.is(LLVMLoad) && Context::of(function).leads_to(instruction) => {}
            _ => origin = Origin::UNKNOWN,
        }
        has_changed | self.add(instruction, &origin)
    }
}
