//! The code that keeps the lowest and the highest address of each watch.

use gridlift_abi::workspace;
use llvm_sys::LLVMIntPredicate::LLVMIntSLT;
use llvm_sys::LLVMOpcode::*;

use super::arrays::Arrays;
use super::frame::WORD;
use super::roots::{self, Part};
use super::task::Task;
use crate::llvm::{Builder, Item};

/// Times an index of 32 bits, this still fits a signed word.
const MOST_ELEMENT_BYTES: i64 = 1 << 30;

/// One end of a watch's range.
struct Extreme {
    variable: Item,
    /// Its place in the workspace.
    home: Item,
}

/// The lowest and the highest address of each watch, while a function runs.
pub struct Watches(Vec<[Extreme; 2]>);

/// An address that is `start + index * bytes`, where only the index changes in a task.
pub struct Subscript {
    start: Item,
    /// It is extended from 32 bits or fewer, so the sum cannot wrap round between two addresses that the task has used.
    index: Item,
    bytes: i64,
}

impl Subscript {
    pub fn of(task: &Task, pointer: Item) -> Option<Self> {
        pointer.is(LLVMGetElementPtr).then_some(())?;
        let [Part::Scaled { index, bytes }] = roots::parts(pointer, task.module().layout())[..]
        else {
            return None;
        };
        let start = pointer.operand(0);
        let is_fixed = task.input_offset(start).is_some() || start.is_global_variable();
        let is_extended = (index.is(LLVMSExt) || index.is(LLVMZExt))
            && index.ty().integer_bits() == Some(64)
            && index
                .operand(0)
                .ty()
                .integer_bits()
                .is_some_and(|bits| bits <= 32);
        (is_fixed && is_extended && (1..MOST_ELEMENT_BYTES).contains(&bytes)).then_some(Self {
            start,
            index,
            bytes,
        })
    }
}

impl Watches {
    /// Reads them from the workspace. The builder is in the entry block.
    pub fn open(builder: &Builder, workspace: Item, arrays: &Arrays) -> Self {
        let word = builder.module.integer_type(64);
        let shift_count = arrays
            .list
            .iter()
            .filter(|array| array.shift.is_some())
            .count();
        let extreme = |position: usize| {
            let extreme = Extreme {
                variable: builder.reserve(word),
                home: builder.field(workspace, position * WORD),
            };
            builder.store(builder.load(word, extreme.home), extreme.variable);
            extreme
        };
        let positions =
            (0..arrays.watches.len()).map(|number| workspace::watch(shift_count, number));
        Self(
            positions
                .map(|lowest| [lowest, lowest + 1].map(extreme))
                .collect(),
        )
    }

    pub fn see(&self, builder: &Builder, number: usize, pointer: Item) {
        let word = builder.module.integer_type(64);
        let address = builder.cast(LLVMPtrToInt, pointer, word);
        let [lowest, highest] = &self.0[number];
        builder.store(
            builder.unsigned_min(builder.load(word, lowest.variable), address),
            lowest.variable,
        );
        builder.store(
            builder.unsigned_max(builder.load(word, highest.variable), address),
            highest.variable,
        );
    }

    /// Has the same effect as [`Self::see`] once the task has reached `at_end`, with one instruction fewer for each access.
    pub fn see_subscript(
        &self,
        task: &Task,
        builder: &Builder,
        at_end: &Builder,
        number: usize,
        subscript: Subscript,
    ) {
        let Subscript {
            start,
            index,
            bytes,
        } = subscript;
        let word = index.ty();
        let at_start = Builder::before(task.entry.terminator());
        let [least, greatest] = [i64::MAX, i64::MIN].map(|initial| {
            let variable = at_start.reserve(word);
            at_start.store(word.constant(initial), variable);
            variable
        });
        for (variable, operation) in [(least, "llvm.smin"), (greatest, "llvm.smax")] {
            let operation = task.module().intrinsic(operation, &[word]);
            let so_far = builder.load(word, variable);
            builder.store(
                builder.call(operation, Some(word), &[so_far, index]),
                variable,
            );
        }

        let [least, greatest] = [least, greatest].map(|variable| at_end.load(word, variable));
        let is_unused = at_end.compare(LLVMIntSLT, greatest, least);
        let start = at_end.cast(LLVMPtrToInt, start, word);
        let address = |index| {
            at_end.binary(
                LLVMAdd,
                start,
                at_end.binary(LLVMMul, index, word.constant(bytes)),
            )
        };
        let [lowest, highest] = self.0[number].each_ref().map(|extreme| extreme.variable);
        let [old_lowest, old_highest] =
            [lowest, highest].map(|variable| at_end.load(word, variable));
        let new_lowest = at_end.unsigned_min(old_lowest, address(least));
        let new_highest = at_end.unsigned_max(old_highest, address(greatest));
        at_end.store(at_end.select(is_unused, old_lowest, new_lowest), lowest);
        at_end.store(at_end.select(is_unused, old_highest, new_highest), highest);
    }

    /// Writes them back to the workspace.
    pub fn close(&self, builder: &Builder) {
        for extreme in self.0.iter().flatten() {
            builder.store(
                builder.load(builder.module.integer_type(64), extreme.variable),
                extreme.home,
            );
        }
    }
}
