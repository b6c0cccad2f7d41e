//! The code that leads a work list's accesses to the thread's copy, and that writes and checks their stamps.

use std::mem::offset_of;

use gridlift_abi::{Checks, StampedCopy, workspace};
use gridlift_llvm::IntPredicate::{LLVMIntNE, LLVMIntUGE};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

use crate::outer::Body;
use crate::outer::accesses::{Access, Length};
use crate::outer::arrays::{Arrays, Treatment};
use crate::outer::calls;
use crate::outer::frame::WORD;
use crate::outer::watches::Watches;

const STAMP_BYTES: i64 = 4;
/// The copy starts at a multiple of this, so that it keeps every alignment.
const PAGE: i64 = 4096;

/// What the task keeps at hand for one list.
struct List {
    /// The address of the runtime's [`StampedCopy`].
    record: Item,
    elements: Item,
    stamps: Item,
    /// A variable with the address that the copy's first byte stands for, or 0 before the first store.
    origin: Item,
}

/// A branch that can only be added once nothing relies on the task's control flow any more.
pub enum LateBranch {
    /// Some instructions that lie together only run if a condition holds.
    Rarely {
        first: Item,
        last: Item,
        condition: Item,
    },
    /// The task stops before an instruction if a condition holds.
    Stop { before: Item, condition: Item },
}

/// What has been added to a task.
#[derive(Default)]
pub struct Stamping {
    /// The loads and stores of copies and stamps, which are apart from all of the program's memory.
    pub accesses: Vec<Item>,
    branches: Vec<LateBranch>,
}

struct Stamper<'a> {
    watches: &'a Watches,
    /// The address of the runtime's [`Checks`].
    checks: Item,
    /// The present iteration's.
    stamp: Item,
    added: Stamping,
}

pub fn add_stamps(body: &Body, arrays: &Arrays, watches: &Watches) -> Stamping {
    let mut listed = Vec::new();
    for (access, placement) in body.accesses.list.iter().zip(&arrays.placements) {
        if let Treatment::Stamped(watch) = placement.treatment {
            listed.push((access, watch));
        }
    }
    if listed.is_empty() {
        return Stamping::default();
    }
    let at_start = Builder::before(body.task.entry.terminator());
    let pointer = at_start.module.pointer_type();
    let position = workspace::checks(arrays.shift_count(), arrays.watches.len());
    let cell = at_start.field(body.task.parameters().workspace, position * WORD);
    let checks = at_start.load(pointer, cell);
    let mut stamper = Stamper {
        watches,
        checks,
        stamp: count_stamps(body, checks),
        added: Stamping::default(),
    };
    for watch in 0..arrays.watches.len() {
        let mut accesses = listed.iter().filter(|(_, own)| *own == watch).peekable();
        if accesses.peek().is_some() {
            let copy = List::open(body, checks, watch);
            let element_bytes = arrays.watches[watch].bytes as i64;
            accesses.for_each(|(access, _)| stamper.redirect(access, &copy, watch, element_bytes));
        }
    }
    stamper.added
}

/// Returns the stamp of the present iteration.
fn count_stamps(body: &Body, checks: Item) -> Item {
    let at_start = Builder::before(body.task.entry.terminator());
    let ty = at_start.module.integer_type(32);
    let first = at_start.load(ty, at_start.field(checks, offset_of!(Checks, first_stamp)));
    let flow = &body.control.flow;
    let header = flow.blocks[body.control.headers[0]];
    let latch = flow.blocks[body.control.latch(gridlift_summary::LoopId::OUTER)];
    let stamp = Builder::before(header.instructions()[0]).phi(ty);
    let next = Builder::before(latch.terminator()).add(stamp, ty.constant(1));
    stamp.add_incoming(body.task.entry, first);
    stamp.add_incoming(latch, next);
    stamp
}

impl List {
    fn open(body: &Body, checks: Item, watch: usize) -> Self {
        let at_start = Builder::before(body.task.entry.terminator());
        let pointer = at_start.module.pointer_type();
        let records = at_start.load(
            pointer,
            at_start.field(checks, offset_of!(Checks, work_lists)),
        );
        let record = at_start.field(records, watch * size_of::<StampedCopy>());
        let field = |offset: usize| at_start.load(pointer, at_start.field(record, offset));
        let copy = Self {
            record,
            elements: field(offset_of!(StampedCopy, elements)),
            stamps: field(offset_of!(StampedCopy, stamps)),
            origin: at_start.reserve(at_start.module.integer_type(64)),
        };
        at_start.store(at_start.word(0), copy.origin);
        let at_end = Builder::before(body.done().terminator());
        let home = at_end.field(copy.record, offset_of!(StampedCopy, origin));
        at_end.store(copy.origin(&at_end), home);
        copy
    }

    fn origin(&self, builder: &Builder) -> Item {
        builder.load(builder.module.integer_type(64), self.origin)
    }

    /// Whether some bytes lie outside the copy. Before the first store, all do.
    fn misses(&self, address: Item, bytes: Item, builder: &Builder) -> Item {
        let ends = builder.word(StampedCopy::BYTES as i64 + 1);
        let starts = builder.call_intrinsic("llvm.usub.sat", &[ends, bytes]);
        builder.compare(
            LLVMIntUGE,
            builder.sub(address, self.origin(builder)),
            starts,
        )
    }

    /// The first store puts itself in the middle of the copy.
    fn settle(&self, address: Item, bytes: Item, builder: &Builder) -> LateBranch {
        let condition = self.misses(address, bytes, builder);
        let so_far = self.origin(builder);
        let below = builder.sub(address, builder.word(StampedCopy::BYTES as i64 / 2));
        let chosen = builder.and(below, builder.word(-PAGE));
        let origin = builder.select(builder.is_null(so_far), chosen, so_far);
        LateBranch::Rarely {
            first: so_far,
            last: builder.store(origin, self.origin),
            condition,
        }
    }
}

impl Stamper<'_> {
    fn redirect(&mut self, access: &Access, copy: &List, watch: usize, element_bytes: i64) {
        let builder = Builder::before(access.instruction);
        let address = builder.cast(
            LLVMPtrToInt,
            access.pointer(),
            builder.module.integer_type(64),
        );
        let bytes = access.length.as_word(&builder);
        if access.is_write {
            self.added
                .branches
                .push(copy.settle(address, bytes, &builder));
        }
        let mut is_lost = copy.misses(address, bytes, &builder);
        let is_call = calls::is_call(access.instruction);
        if is_call {
            let odd_bits = builder.and(builder.or(address, bytes), builder.word(element_bytes - 1));
            is_lost = builder.or(is_lost, builder.not(builder.is_null(odd_bits)));
        }
        let origin = copy.origin(&builder);
        self.added.branches.push(LateBranch::Stop {
            before: origin,
            condition: is_lost,
        });
        if access.is_write {
            let last = builder.displace(
                access.pointer(),
                builder.sub(bytes, builder.word(element_bytes)),
            );
            self.watches.see_lowest(&builder, watch, access.pointer());
            self.watches.see_highest(&builder, watch, last);
        }

        let offset = builder.sub(address, origin);
        let elements =
            |bytes: Item| builder.lshr(bytes, builder.word(element_bytes.ilog2().into()));
        let stamps = builder.displace(
            copy.stamps,
            builder.mul(elements(offset), builder.word(STAMP_BYTES)),
        );
        (access.instruction).set_operand(access.operand, builder.displace(copy.elements, offset));
        match access.length {
            Length::Fixed(bytes) if !is_call => {
                self.added.accesses.push(access.instruction);
                for element in 0..bytes / element_bytes {
                    let stamp = builder.field(stamps, (element * STAMP_BYTES) as usize);
                    self.use_stamp(stamp, access.is_write, &builder);
                }
            }
            _ => _ = self.call_runtime(stamps, elements(bytes), access.is_write, &builder),
        }
    }

    fn use_stamp(&mut self, place: Item, is_write: bool, builder: &Builder) {
        if is_write {
            return self
                .added
                .accesses
                .push(builder.store_typed(self.stamp, place));
        }
        let found = builder.load_typed(self.stamp.ty(), place);
        self.added.accesses.push(found);
        let condition = builder.compare(LLVMIntNE, found, self.stamp);
        let [first, last] = self.call_runtime(place, builder.word(1), false, builder);
        self.added.branches.push(LateBranch::Rarely {
            first,
            last: last.cold(),
            condition,
        });
    }

    /// Returns the first and the last instruction for that.
    fn call_runtime(
        &self,
        stamps: Item,
        count: Item,
        is_write: bool,
        builder: &Builder,
    ) -> [Item; 2] {
        let offset = if is_write {
            offset_of!(Checks, write_stamps)
        } else {
            offset_of!(Checks, check_stamps)
        };
        let cell = builder.field(self.checks, offset);
        let callee = builder.load(builder.module.pointer_type(), cell);
        [
            cell,
            builder.call(callee, None, &[self.checks, stamps, count, self.stamp]),
        ]
    }
}

impl Stamping {
    /// `stopped` is the block in which the task gives up.
    pub fn add_branches(self, stopped: Block) {
        for branch in self.branches {
            match branch {
                LateBranch::Rarely {
                    first,
                    last,
                    condition,
                } => first.run_rarely(last, condition),
                LateBranch::Stop { before, condition } => before.leave_if(condition, stopped),
            }
        }
    }
}
