//! The words on the task's stack through which the copies make their checks.

use std::mem::offset_of;

use gridlift_abi::{Checks, workspace};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

use crate::outer::frame::WORD;
use crate::outer::task::Task;

/// The address of the runtime's [`Checks`].
const CHECKS: usize = 0;
/// The address of the word that is set once the run is given up.
const CANCELLED: usize = 1;
/// The lowest address that the stack may reach.
const STACK_LIMIT: usize = 2;
const FIRST_WINDOW: usize = 3;
/// An iteration that the source never gets to may recurse for ever. Any other that needs more is left to the original loop.
const MOST_STACK_BYTES: i64 = 1 << 20;

/// The context as one function sees it.
#[derive(Clone, Copy)]
pub struct Context {
    pub address: Item,
    function: Item,
}

/// Two words of the context: an address, and how many from there on need no further look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowId(pub usize);

/// The values of those words.
#[derive(Clone, Copy)]
pub struct Window {
    pub first: Item,
    pub length: Item,
}

impl Window {
    /// The number of places in it at which some bytes may start. The optimiser moves this out of loops.
    pub fn starts_for(self, bytes: Item, builder: &Builder) -> Item {
        let ends = builder.add(self.length, builder.word(1));
        builder.call_intrinsic("llvm.usub.sat", &[ends, bytes])
    }
}

fn stack_pointer(builder: &Builder) -> Item {
    let module = builder.module;
    let read = module.intrinsic("llvm.stacksave", &[module.pointer_type()]);
    let pointer = builder.call_function(read, &[]);
    builder.cast(LLVMPtrToInt, pointer, module.integer_type(64))
}

impl Context {
    /// That of a copy.
    pub fn of(function: Item) -> Self {
        let parameters = function.parameters();
        Self {
            address: *parameters.last().expect("a copy has a context"),
            function,
        }
    }

    /// Whether a copy has computed an address from its context, or from what that leads to.
    pub fn leads_to(self, mut address: Item) -> bool {
        while address.is(LLVMGetElementPtr) || address.is(LLVMLoad) {
            address = address.operand(0);
        }
        address == self.address
    }

    /// A new one with empty windows. `checks_word` is the position of the runtime's checks in the workspace.
    pub fn open(task: &Task, window_count: usize, checks_word: usize) -> Self {
        let module = task.module();
        let words = FIRST_WINDOW + 2 * window_count;
        let address = Builder::at_entry(task.function()).reserve(module.words_type(words));
        let context = Self {
            address,
            function: task.function(),
        };
        let builder = Builder::before(task.entry.terminator());
        for word in FIRST_WINDOW..words {
            builder.store(builder.word(0), context.word(&builder, word));
        }
        for (word, position) in [(CHECKS, checks_word), (CANCELLED, workspace::CANCELLED)] {
            let cell = builder.field(task.parameters().workspace, position * WORD);
            let value = builder.load(module.pointer_type(), cell);
            builder.store(value, context.word(&builder, word));
        }
        let limit = builder.sub(stack_pointer(&builder), builder.word(MOST_STACK_BYTES));
        builder.store(limit, context.word(&builder, STACK_LIMIT));
        context
    }

    fn word(self, builder: &Builder, position: usize) -> Item {
        builder.field(self.address, position * WORD)
    }

    fn pointer(self, builder: &Builder, position: usize) -> Item {
        builder.load(builder.module.pointer_type(), self.word(builder, position))
    }

    fn window_address(self, builder: &Builder, id: WindowId) -> Item {
        self.word(builder, FIRST_WINDOW + 2 * id.0)
    }

    pub fn window(self, builder: &Builder, id: WindowId) -> Window {
        let address = self.window_address(builder, id);
        let word = builder.module.integer_type(64);
        Window {
            first: builder.load(word, address),
            length: builder.load(word, builder.field(address, WORD)),
        }
    }

    pub fn set_window(self, builder: &Builder, id: WindowId, window: Window) {
        let address = self.window_address(builder, id);
        builder.store(window.first, address);
        builder.store(window.length, builder.field(address, WORD));
    }

    /// One bit that tells whether the run is given up.
    pub fn is_cancelled(self, builder: &Builder) -> Item {
        let flag = self.pointer(builder, CANCELLED);
        builder.not(builder.is_null(builder.load_afresh(builder.module.integer_type(32), flag)))
    }

    /// One bit that tells whether the calls have taken too much of the stack.
    pub fn is_too_deep(self, builder: &Builder) -> Item {
        let word = builder.module.integer_type(64);
        let limit = builder.load(word, self.word(builder, STACK_LIMIT));
        let is_below = gridlift_llvm::IntPredicate::LLVMIntULT;
        builder.compare(is_below, stack_pointer(builder), limit)
    }

    /// Calls the function at some offset in the runtime's checks, and returns the first and the last instruction for that.
    fn call(self, builder: &Builder, offset: usize, arguments: &[Item]) -> [Item; 2] {
        let checks = self.pointer(builder, CHECKS);
        let callee = builder.load(builder.module.pointer_type(), builder.field(checks, offset));
        let call = builder.call(callee, None, &[&[checks], arguments].concat());
        [checks, call.cold()]
    }

    /// Has the runtime check a read and renew a window, if a condition holds.
    pub fn check_read_if(self, condition: Item, read: Window, id: WindowId, before: Item) {
        let builder = Builder::before(before);
        let arguments = [read.first, read.length, self.window_address(&builder, id)];
        let [first, last] = self.call(&builder, offset_of!(Checks, check_read), &arguments);
        first.run_rarely(last, condition);
    }

    pub fn add_block_that_gives_up(self) -> Block {
        let block = self.function.add_block("give_up");
        let builder = Builder::at_end(block);
        self.call(&builder, offset_of!(Checks, give_up), &[]);
        builder.unreachable();
        block
    }
}
