//! Has the original loop call the runtime again when a pause is over.

use gridlift_abi::OuterLoop;
use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntSLT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

/// The way from the original loop back to the call of the runtime.
///
/// ```text
/// before ─▶ … ─▶ start ─▶ header ─▶ … ─▶ latch ─▶ countdown ─▶ header
///    ▲                                               │ the pause is over
///    └──────────────────── again ◀───────────────────┘
/// ```
pub struct WayBack {
    header: Block,
    countdown: Block,
    again: Block,
    /// Where the first call and the later ones meet.
    pub before: Block,
    /// The length of the last pause, or 0 at the first call.
    pub last_pause: Item,
}

impl WayBack {
    /// `entry` is the only way into the loop.
    pub fn open(entry: Block, header: Block, latch: Block) -> Self {
        let countdown = header.interpose(&[latch]);
        let again = header.interpose(&[countdown]);
        for phi in header.instructions() {
            if phi.is(LLVMPHI) {
                let ways = phi.incoming().into_iter();
                let next_values = ways.filter(|&(from, _)| from == again);
                next_values.for_each(|(_, value)| phi.add_incoming(countdown, value));
            }
        }
        countdown.terminator().erase();
        let builder = Builder::at_end(countdown);
        builder.branch(builder.module.integer_type(1).zero(), again, header);

        let before = header.interpose(&[entry, again]);
        let builder = Builder::before(before.instructions()[0]);
        let last_pause = builder.phi(builder.module.integer_type(64));
        last_pause.add_incoming(entry, builder.word(0));
        Self {
            header,
            countdown,
            again,
            before,
            last_pause,
        }
    }

    /// Counts the iterations of a pause. `skipped` leads to `start` without a call of the runtime, and `answered` after one.
    pub fn close(self, start: Block, skipped: Block, answered: &[Block], frame: Item) {
        let builder = Builder::before(start.instructions()[0]);
        let word = builder.module.integer_type(64);
        let pause = builder.phi(word);
        pause.add_incoming(skipped, word.zero());
        for &block in answered {
            let builder = Builder::before(block.terminator());
            let answer = builder.load(word, frame);
            let is_paused = builder.compare(LLVMIntSLT, answer, word.zero());
            let length = builder.binary(LLVMAnd, answer, builder.word(!OuterLoop::PAUSE as i64));
            pause.add_incoming(block, builder.select(is_paused, length, word.zero()));
        }
        self.last_pause.add_incoming(self.again, pause);

        // Without a pause it stays at 0. If it wrapped round, LLVM would take that for the number of iterations, and its
        // tests for overlapping arrays in front of the loop would overflow.
        let left = Builder::before(self.header.instructions()[0]).phi(word);
        let branch = self.countdown.terminator();
        let builder = Builder::before(branch);
        let fewer = builder.call_intrinsic("llvm.usub.sat", &[left, builder.word(1)]);
        left.add_incoming(start, pause);
        left.add_incoming(self.countdown, fewer);
        branch.set_condition(builder.compare(LLVMIntEQ, left, builder.word(1)));
    }
}
