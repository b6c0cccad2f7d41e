//! Replays a floating-point sum in vectors, with the bits of the serial order.
//!
//! While a total stays between two neighbouring powers of two, its possible values are evenly spaced. Each term then
//! moves it by a whole number of steps, which does not depend on where it stands, unless the term falls halfway between
//! two steps. So the steps of a block of terms can be counted in any order, as integers. A block in which the total
//! might pass a power of two, or that has such a tie, is added one term at a time.

use gridlift_abi::workspace;
use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntUGE, LLVMIntULT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item, Ty, TypeKind};

use super::frame::WORD;
use super::task::{Draft, Task};

/// A block has two to this power of terms. A longer one would more often have a tie.
const BLOCK_BITS: i64 = 8;
const BLOCK_TERMS: i64 = 1 << BLOCK_BITS;
/// Each block that fails doubles the terms that are added serially before the next try, up to this number. That bounds
/// what a total near zero wastes.
const MOST_SERIAL_TERMS: i64 = 32 * BLOCK_TERMS;
/// The classes of `llvm.is.fpclass` for numbers that are not zero, subnormal, infinite or NaN.
const NORMAL_CLASSES: i64 = 0x108;

/// An ordered part that only adds one term, or one product, to one variable.
pub struct LongSum {
    addition: Item,
    /// The operand of `addition` that is the total so far.
    total: Item,
    /// The words of a record.
    recorded: Vec<Item>,
    fraction_bits: u32,
}

/// Where the total lies in the frame.
pub struct Offsets {
    pub initial: usize,
    pub results: Vec<usize>,
}

/// How far a replay has come.
#[derive(Clone, Copy)]
struct Position {
    record: Item,
    total: Item,
}

/// What the terms of a block do to the bits of the total at its start.
struct Count {
    /// The bits afterwards, if the count holds.
    bits: Item,
    holds: Item,
    next_record: Item,
}

struct Replay<'a> {
    sum: &'a LongSum,
    task: &'a Task,
    function: Item,
    frame: Item,
    prologue: Builder,
}

impl LongSum {
    /// `is_total` tells which operands are the ordered variable.
    pub fn of(addition: Item, recorded: &[Item], is_total: impl Fn(Item) -> bool) -> Option<Self> {
        let fraction_bits = match addition.ty().kind() {
            TypeKind::Float => f32::MANTISSA_DIGITS - 1,
            TypeKind::Double => f64::MANTISSA_DIGITS - 1,
            _ => return None,
        };
        let operands = addition.operands();
        let mut uses = (0..operands.len()).filter(|&position| is_total(operands[position]));
        let position = uses.next()?;
        let is_product = addition.calls("llvm.fmuladd.") || addition.calls("llvm.fma.");
        let adds = addition.is(LLVMFAdd)
            || addition.is(LLVMFSub) && position == 0
            || is_product && position == 2;
        (adds && uses.next().is_none() && !recorded.is_empty()).then(|| Self {
            addition,
            total: operands[position],
            recorded: recorded.to_vec(),
            fraction_bits,
        })
    }

    /// Gives a body to `draft`, which has the parameters of a [`gridlift_abi::Replay`].
    pub fn write_replay(&self, draft: &Draft, task: &Task, offsets: &Offsets) {
        let function = draft.function();
        let [frame, start, workspace] = function.parameters()[..] else {
            unreachable!("a replay has three")
        };
        let [entry, head, choice, trial, serial, end] =
            ["entry", "head", "choice", "trial", "serial", "end"]
                .map(|name| function.add_block(name));
        let prologue = Builder::before(Builder::at_end(entry).jump(head));
        let stop = prologue.load(
            start.ty(),
            prologue.field(workspace, workspace::TAPE * WORD),
        );
        let initial = prologue.load(self.total.ty(), prologue.field(frame, offsets.initial));
        let replay = Replay {
            sum: self,
            task,
            function,
            frame,
            prologue,
        };

        let builder = Builder::at_end(head);
        let word = builder.module.integer_type(64);
        let block_bytes = builder.word(BLOCK_TERMS * self.record_bytes() as i64);
        let here = Position {
            record: builder.phi(start.ty()),
            total: builder.phi(initial.ty()),
        };
        let serial_bytes = builder.phi(word);
        let arrive = |from: Block, position: Position, bytes: Item| {
            here.record.add_incoming(from, position.record);
            here.total.add_incoming(from, position.total);
            serial_bytes.add_incoming(from, bytes);
        };
        let first = Position {
            record: start,
            total: initial,
        };
        arrive(entry, first, block_bytes);
        let address = |pointer| builder.cast(LLVMPtrToInt, pointer, word);
        let bytes_left = builder.binary(LLVMSub, address(stop), address(here.record));
        builder.branch(builder.is_null(bytes_left), end, choice);

        let builder = Builder::at_end(choice);
        let has_block = builder.compare(LLVMIntUGE, bytes_left, block_bytes);
        builder.branch(has_block, trial, serial);

        let (counted, count) = replay.count_steps(trial, here);
        let builder = Builder::at_end(counted);
        let after_block = Position {
            record: count.next_record,
            total: builder.cast(LLVMBitCast, count.bits, initial.ty()),
        };
        arrive(counted, after_block, block_bytes);
        builder.branch(count.holds, head, serial);

        let builder = Builder::at_end(serial);
        let last = builder.displace(here.record, builder.unsigned_min(serial_bytes, bytes_left));
        let more_bytes = builder.unsigned_min(
            builder.binary(LLVMAdd, serial_bytes, serial_bytes),
            builder.word(MOST_SERIAL_TERMS * self.record_bytes() as i64),
        );
        let (added, after_terms) = replay.add_serially(serial, here, last, head);
        arrive(added, after_terms, more_bytes);

        let epilogue = Builder::at_end(end);
        for &offset in &offsets.results {
            epilogue.store(here.total, epilogue.field(frame, offset));
        }
        epilogue.leave(None);
    }

    fn record_bytes(&self) -> usize {
        self.recorded.len() * WORD
    }
}

impl Replay<'_> {
    /// The source's own addition, of one record to `total`.
    fn add(&self, builder: &Builder, record: Item, total: Item) -> Item {
        let sum = self.sum;
        let copy = builder.copy(sum.addition, |operand| {
            if operand == sum.total {
                total
            } else if let Some(position) = sum.recorded.iter().position(|&word| word == operand) {
                builder.load(operand.ty(), builder.field(record, position * WORD))
            } else if let Some(offset) = self.task.input_offset(operand) {
                let prologue = &self.prologue;
                prologue.load(operand.ty(), prologue.field(self.frame, offset))
            } else {
                operand
            }
        });
        // A replay that the optimiser may reorder would give bits that depend on the size of the chunks.
        copy.forbid_reordering();
        copy
    }

    /// Ends `before` with a loop over the records up to `last`, which goes on to `after`. Returns the loop's block.
    fn add_serially(
        &self,
        before: Block,
        start: Position,
        last: Item,
        after: Block,
    ) -> (Block, Position) {
        let repeat = self.function.add_block("term");
        Builder::at_end(before).jump(repeat);
        let builder = Builder::at_end(repeat);
        let record = carried(&builder, before, start.record);
        let total = carried(&builder, before, start.total);
        let next = Position {
            record: builder.field(record, self.sum.record_bytes()),
            total: self.add(&builder, record, total),
        };
        record.add_incoming(repeat, next.record);
        total.add_incoming(repeat, next.total);
        builder.branch(builder.compare(LLVMIntEQ, next.record, last), after, repeat);
        (repeat, next)
    }

    /// Ends `before` with a loop over one block of records. Returns the open block after it.
    fn count_steps(&self, before: Block, start: Position) -> (Block, Count) {
        let [repeat, after] = ["steps", "counted"].map(|name| self.function.add_block(name));
        let real = start.total.ty();
        let builder = Builder::at_end(before);
        let integer = self.integer_type(&builder);
        let one = integer.constant(1);
        let bits = builder.cast(LLVMBitCast, start.total, integer);
        let neighbour = builder.cast(LLVMBitCast, builder.binary(LLVMAdd, bits, one), real);
        let longest = self.longest_move(&builder, bits);
        let lowest = builder.binary(LLVMSub, bits, longest);
        builder.jump(repeat);

        let builder = Builder::at_end(repeat);
        let term = carried(&builder, before, builder.word(0));
        let moved = carried(&builder, before, bits);
        let spread = carried(&builder, before, integer.zero());
        let untied = carried(&builder, before, one);
        let record_bytes = builder.word(self.sum.record_bytes() as i64);
        let record = builder.displace(start.record, builder.binary(LLVMMul, term, record_bytes));
        let [own, other] = [start.total, neighbour].map(|total| {
            let sum = builder.freeze(self.add(&builder, record, total));
            builder.cast(LLVMBitCast, sum, integer)
        });
        let next_term = builder.binary(LLVMAdd, term, builder.word(1));
        let next_moved = builder.binary(LLVMAdd, moved, builder.binary(LLVMSub, own, bits));
        let next_spread = builder.binary(LLVMOr, spread, builder.binary(LLVMSub, own, lowest));
        // A tie rounds both neighbours to an even number.
        let next_untied = builder.binary(LLVMAnd, untied, builder.binary(LLVMXor, own, other));
        term.add_incoming(repeat, next_term);
        moved.add_incoming(repeat, next_moved);
        spread.add_incoming(repeat, next_spread);
        untied.add_incoming(repeat, next_untied);
        let is_done = builder.compare(LLVMIntEQ, next_term, builder.word(BLOCK_TERMS));
        builder.branch(is_done, after, repeat);

        let builder = Builder::at_end(after);
        let bit = builder.module.integer_type(1);
        let classes = builder.module.integer_type(32).constant(NORMAL_CLASSES);
        let classify = builder.module.intrinsic("llvm.is.fpclass", &[real]);
        let is_normal = builder.call(classify, Some(bit), &[start.total, classes]);
        let widest = builder.binary(LLVMAdd, longest, longest);
        let stays = builder.compare(LLVMIntULT, next_spread, widest);
        let has_no_tie = builder.cast(LLVMTrunc, next_untied, bit);
        let count = Count {
            bits: next_moved,
            holds: builder.binary(
                LLVMAnd,
                is_normal,
                builder.binary(LLVMAnd, stays, has_no_tie),
            ),
            next_record: builder
                .field(start.record, BLOCK_TERMS as usize * self.sum.record_bytes()),
        };
        (after, count)
    }

    /// A number of steps, zero or a power of two, by which each term of a block may move the total. All of them together
    /// then take it at most half of the way to the nearest power of two.
    fn longest_move(&self, builder: &Builder, bits: Item) -> Item {
        let integer = bits.ty();
        let all_steps = integer.constant((1 << self.sum.fraction_bits) - 1);
        let below = builder.binary(LLVMAnd, bits, all_steps);
        let above = builder.binary(LLVMSub, all_steps, below);
        let room = builder.unsigned_min(below, above);
        let share = builder.binary(LLVMLShr, room, integer.constant(BLOCK_BITS + 1));
        let count_zeros = builder.module.intrinsic("llvm.ctlz", &[integer]);
        let zero_is_poison = builder.module.integer_type(1).zero();
        let odd_share = builder.binary(LLVMOr, share, integer.constant(1));
        let zeros = builder.call(count_zeros, Some(integer), &[odd_share, zero_is_poison]);
        let width = integer.integer_bits().expect("it is an integer");
        let top_bit = builder.binary(LLVMLShr, integer.constant(1 << (width - 1)), zeros);
        builder.binary(LLVMAnd, share, top_bit)
    }

    fn integer_type(&self, builder: &Builder) -> Ty {
        let bytes = builder.module.layout().size(self.sum.total.ty());
        builder.module.integer_type(8 * bytes as u32)
    }
}

/// A variable of the loop whose only block `builder` starts.
fn carried(builder: &Builder, before: Block, initial: Item) -> Item {
    let phi = builder.phi(initial.ty());
    phi.add_incoming(before, initial);
    phi
}
