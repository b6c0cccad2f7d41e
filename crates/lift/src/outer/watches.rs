//! The code that keeps the lowest and the highest address of each watch.

use std::collections::HashMap;

use gridlift_abi::workspace;
use gridlift_llvm::IntPredicate::{LLVMIntSLT, LLVMIntUGE, LLVMIntULT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::Body;
use super::accesses::Access;
use super::arrays::{Arrays, Treatment};
use super::frame::WORD;
use super::order::Split;
use super::roots::{self, Displaced, Part};
use super::task::Task;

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

/// The instructions that show a subscript to its watch, which lie together.
pub struct Update {
    first: Item,
    last: Item,
}

/// An update that is needless unless its condition holds.
pub struct RareUpdate {
    update: Update,
    condition: Item,
}

/// The accesses of one block at constant distances from one address, such as the fields of a structure. A watch only
/// needs to see the two at the ends.
pub struct Record<'a> {
    pub watch: usize,
    pub lowest: &'a Access,
    pub highest: &'a Access,
}

impl<'a> Record<'a> {
    /// Those that the task shows to its watches. The dry run shows the others.
    pub fn all(body: &'a Body, split: &Split, arrays: &Arrays) -> Vec<Self> {
        let place = |access: &Access| without_constants(&body.task, access.pointer());
        let mut records: Vec<Self> = Vec::new();
        let mut positions = HashMap::new();
        for (access, placement) in body.accesses.list.iter().zip(&arrays.placements) {
            let Treatment::Watched(watch) = placement.treatment else {
                continue;
            };
            if split.ordered.contains(&access.pointer()) {
                continue;
            }
            let own = place(access);
            let position = *positions
                .entry((watch, access.home, own.base))
                .or_insert(records.len());
            let Some(record) = records.get_mut(position) else {
                records.push(Self {
                    watch,
                    lowest: access,
                    highest: access,
                });
                continue;
            };
            if own.offset < place(record.lowest).offset {
                record.lowest = access;
            } else if own.offset > place(record.highest).offset {
                record.highest = access;
            }
        }
        records
    }
}

/// Strips the last steps of an address computation, as far as they add small constants.
fn without_constants(task: &Task, pointer: Item) -> Displaced {
    let mut found = Displaced {
        base: pointer,
        offset: 0,
        is_indexed: false,
    };
    let small = |part: Part| match part {
        Part::Bytes(bytes) if bytes.unsigned_abs() < MOST_ELEMENT_BYTES as u64 => Some(bytes),
        Part::Bytes(_) | Part::Scaled { .. } => None,
    };
    while found.base.is(LLVMGetElementPtr) {
        let parts = roots::parts(found.base, task.module().layout());
        let Some(bytes) = parts.into_iter().map(small).sum::<Option<i64>>() else {
            break;
        };
        found.offset += bytes;
        found.base = found.base.operand(0);
    }
    found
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

impl Subscript {
    /// Whether it lies outside its watch's window. That takes one comparison, which nothing has to wait for.
    pub fn leaves_window(
        &self,
        task: &Task,
        builder: &Builder,
        arrays: &Arrays,
        number: usize,
    ) -> Item {
        let word = self.index.ty();
        let at_start = Builder::before(task.entry.terminator());
        let [first, end] = window(task, &at_start, arrays, number);
        let start = at_start.cast(LLVMPtrToInt, self.start, word);
        let starts_within = at_start.compare(
            LLVMIntULT,
            at_start.binary(LLVMSub, start, first),
            at_start.binary(LLVMSub, end, first),
        );
        let room = at_start.binary(LLVMSub, end, start);
        let indices = at_start.binary(LLVMUDiv, room, word.constant(self.bytes));
        let harmless_indices = at_start.select(starts_within, indices, word.zero());
        // Otherwise the optimiser moves the choice into the loop, as a second branch.
        builder.compare(LLVMIntUGE, self.index, at_start.freeze(harmless_indices))
    }
}

/// The first address of a watch's window, and its end, which is no lower.
fn window(task: &Task, at_start: &Builder, arrays: &Arrays, number: usize) -> [Item; 2] {
    let word = task.module().integer_type(64);
    let position = workspace::window(arrays.shift_count(), arrays.watches.len(), number);
    [position, position + 1].map(|own| {
        let cell = at_start.field(task.parameters().workspace, own * WORD);
        at_start.load(word, cell)
    })
}

impl Update {
    pub fn only_if(self, condition: Item) -> RareUpdate {
        RareUpdate {
            update: self,
            condition,
        }
    }
}

impl RareUpdate {
    /// This adds blocks, so it comes after all that relies on the task's control flow.
    pub fn put_behind_branch(self) {
        self.update
            .first
            .run_rarely(self.update.last, self.condition);
    }
}

impl Watches {
    /// Reads them from the workspace. The builder is in the entry block.
    pub fn open(builder: &Builder, workspace: Item, arrays: &Arrays) -> Self {
        let word = builder.module.integer_type(64);
        let shift_count = arrays.shift_count();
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
        self.see_lowest(builder, number, pointer);
        self.see_highest(builder, number, pointer);
    }

    pub fn see_lowest(&self, builder: &Builder, number: usize, pointer: Item) {
        let word = builder.module.integer_type(64);
        let address = builder.cast(LLVMPtrToInt, pointer, word);
        let [Extreme { variable, .. }, _] = self.0[number];
        builder.store(
            builder.unsigned_min(builder.load(word, variable), address),
            variable,
        );
    }

    pub fn see_highest(&self, builder: &Builder, number: usize, pointer: Item) {
        let word = builder.module.integer_type(64);
        let address = builder.cast(LLVMPtrToInt, pointer, word);
        let [_, Extreme { variable, .. }] = self.0[number];
        builder.store(
            builder.unsigned_max(builder.load(word, variable), address),
            variable,
        );
    }

    /// Sees both ends of a record, but only if one lies outside the watch's window.
    pub fn see_outside_window(&self, task: &Task, arrays: &Arrays, record: &Record) -> RareUpdate {
        let word = task.module().integer_type(64);
        let [lowest, highest] = [record.lowest, record.highest].map(Access::pointer);
        let span = without_constants(task, highest).offset - without_constants(task, lowest).offset;

        let at_start = Builder::before(task.entry.terminator());
        let [first, end] = window(task, &at_start, arrays, record.watch);
        let room = at_start.unsigned_max(at_start.binary(LLVMSub, end, first), word.constant(span));
        let harmless_starts = at_start.freeze(at_start.binary(LLVMSub, room, word.constant(span)));

        let builder = Builder::before(record.lowest.instruction);
        let address = builder.cast(LLVMPtrToInt, lowest, word);
        let distance = builder.binary(LLVMSub, address, first);
        let is_outside = builder.compare(LLVMIntUGE, distance, harmless_starts);

        let [low, high] = self.0[record.watch].each_ref().map(|own| own.variable);
        let so_far = builder.load(word, low);
        builder.store(builder.unsigned_min(so_far, address), low);
        let last_address = builder.binary(LLVMAdd, address, word.constant(span));
        let higher = builder.unsigned_max(builder.load(word, high), last_address);
        let update = Update {
            first: so_far,
            last: builder.store(higher, high),
        };
        update.only_if(is_outside)
    }

    /// Has the same effect as [`Self::see`] once the task has reached `at_end`, with one instruction fewer for each access.
    pub fn see_subscript(
        &self,
        task: &Task,
        builder: &Builder,
        at_end: &Builder,
        number: usize,
        subscript: Subscript,
    ) -> Update {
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
        let update_extreme = |variable: Item, operation: &str| {
            let operation = task.module().intrinsic(operation, &[word]);
            let so_far = builder.load(word, variable);
            let extreme = builder.call(operation, Some(word), &[so_far, index]);
            Update {
                first: so_far,
                last: builder.store(extreme, variable),
            }
        };
        let update = Update {
            first: update_extreme(least, "llvm.smin").first,
            last: update_extreme(greatest, "llvm.smax").last,
        };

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
        update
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
