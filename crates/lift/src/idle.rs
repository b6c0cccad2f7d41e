//! Serial loops in which most iterations may only test some elements and go on, such as a search for the ten largest values.
//!
//! Such an iteration is *idle*: it changes nothing but the counters. So all that follow it see the same state, and can be
//! tested together in vectors. The loop runs as it is written for a stretch, skips the idle iterations after that, and
//! goes on with the next stretch. The runtime has no part in this.

use std::cell::LazyCell;

use gridlift_llvm::{Block, Item, Loops, skip_idle_iterations};

use crate::{LoopId, Survey, rounding};

/// A loop that can skip its idle iterations.
pub struct IdleLoop {
    /// Which of its function's loops it is.
    pub id: LoopId,
    header: Block,
}

impl IdleLoop {
    /// The function that holds it.
    pub fn function(&self) -> Item {
        self.header.function()
    }

    /// One of its instructions.
    pub fn instruction(&self) -> Item {
        self.header.terminator()
    }

    /// Changes the loop.
    pub fn install(self) {
        skip_idle_iterations(self.header);
    }
}

impl Survey {
    /// Those of some loops that can skip iterations.
    pub fn idle_loops(&self, candidates: &[LoopId]) -> Vec<IdleLoop> {
        let function = self.flow.blocks[0].function();
        let analysis = LazyCell::new(|| Loops::of(function));
        let has_branch = |id: &&LoopId| self.flow.loops[&id.0].len() > 1;
        candidates
            .iter()
            .filter(has_branch)
            .map(|&id| IdleLoop {
                id,
                header: self.flow.blocks[id.0],
            })
            .filter(|own| analysis.has_idle_iterations(own.header))
            .filter(|own| self.has_one_rounding(function, own.id))
            .collect()
    }

    /// Whether a loop gives the same bits however the rest of the pipeline compiles it.
    fn has_one_rounding(&self, function: Item, id: LoopId) -> bool {
        let fuses = function.fuses();
        let blocks = self.flow.loops[&id.0].iter();
        let mut instructions = blocks.flat_map(|&block| self.flow.blocks[block].instructions());
        instructions
            .all(|item| !rounding::is_free(item, fuses) && rounding::check_library(item).is_ok())
    }
}
