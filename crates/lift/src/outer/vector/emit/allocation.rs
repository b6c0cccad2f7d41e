//! The memory of one iteration, for all lanes.
//!
//! The lanes together need more stack than a thread may have, so large variables go on one that the runtime lends.

use gridlift_abi::VECTOR_LANES;
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::Emitter;
use super::forms::Form;
use crate::outer::roots;
use crate::outer::task::Task;

/// A variable of more bytes than this, for all lanes together, goes on the stack that the runtime lends.
const MOST_STACK_BYTES: i64 = 32 << 10;
/// All that the vector task allocates is aligned to this, or to what the source asks if that is more.
const ALIGNMENT: u32 = 64;
/// A request for more memory than this fails, and must not wrap round to a small one when the lanes multiply it.
const HOPELESS_BYTES: i64 = 1 << 56;

/// The size of one lane's copy of a variable, if that is fixed and small.
pub fn bytes_on_own_stack(variable: Item, task: &Task) -> Option<i64> {
    let is_small = |&bytes: &i64| bytes <= MOST_STACK_BYTES / VECTOR_LANES as i64;
    roots::object_size(variable, task)
        .filter(is_small)
        .filter(|_| variable.block() == Some(task.entry))
}

impl Emitter<'_> {
    /// A local variable for all lanes.
    pub(super) fn reserve(&mut self, variable: Item) -> Form {
        let is_interleaved = self.subject.interleaving.holds(variable);
        let copies_per_block = if is_interleaved {
            VECTOR_LANES as i64
        } else {
            1
        };
        let alignment = variable.alignment().max(ALIGNMENT);
        let one_block = || match bytes_on_own_stack(variable, &self.subject.body.task) {
            Some(bytes) => {
                let ty = self
                    .module
                    .integer_type(8)
                    .array((bytes * copies_per_block) as u64);
                self.prologue.reserve(ty).aligned(alignment)
            }
            None => {
                let builder = &self.builder;
                let count = builder.resize(
                    self.form_of(variable.operand(0)).uniform(),
                    self.module.integer_type(64),
                    false,
                );
                let element_bytes =
                    self.module.layout().size(variable.pointee()) * copies_per_block;
                self.take_from_stack(
                    builder.binary(LLVMMul, count, builder.word(element_bytes)),
                    alignment,
                )
            }
        };
        if is_interleaved {
            Form::Uniform(one_block())
        } else {
            Form::Scalars((0..VECTOR_LANES).map(|_| one_block()).collect())
        }
    }

    fn take_from_stack(&self, bytes: Item, alignment: u32) -> Item {
        let builder = &self.builder;
        let top = builder.load(self.module.pointer_type(), self.stack_top);
        let negated = builder.binary(
            LLVMSub,
            builder.word(0),
            builder.cast(LLVMPtrToInt, top, bytes.ty()),
        );
        let start = builder.displace(
            top,
            builder.binary(LLVMAnd, negated, builder.word(i64::from(alignment) - 1)),
        );
        builder.store(builder.displace(start, bytes), self.stack_top);
        start
    }

    /// Saves or restores the top of the lent stack. All other hints to the optimiser are dropped.
    pub(super) fn move_stack(&self, hint: Item) -> Option<Form> {
        if hint.calls("llvm.stackrestore") {
            self.builder
                .store(self.form_of(hint.operand(0)).uniform(), self.stack_top);
        }
        let load_top = || {
            Form::Uniform(
                self.builder
                    .load(self.module.pointer_type(), self.stack_top),
            )
        };
        hint.calls("llvm.stacksave").then(load_top)
    }

    /// A call of `malloc` or `calloc`.
    pub(super) fn allocate(&mut self, call: Item) -> Form {
        if !self.subject.interleaving.holds(call) {
            return self.lane_by_lane(call).expect("it returns a pointer");
        }
        let builder = &self.builder;
        let mut arguments: Vec<Item> = call
            .arguments()
            .into_iter()
            .map(|size| self.form_of(size).uniform())
            .collect();
        let for_one_lane = builder.unsigned_min(arguments[0], builder.word(HOPELESS_BYTES));
        arguments[0] = builder.binary(LLVMMul, for_one_lane, builder.word(VECTOR_LANES as i64));
        Form::Uniform(builder.call(call.callee(), Some(call.ty()), &arguments))
    }
}
