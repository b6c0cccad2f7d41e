//! How a call can run in parallel.

use std::ops::Range;

use super::span::Span;

/// All that the runtime needs to share out the iterations of one call.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// How many it may run, from the first on.
    pub iterations: u64,
    /// Whether the loop ends after them. If not, the original loop goes on.
    pub finishes: bool,
    /// The simple operations in all of them, roughly.
    pub work: u64,
    /// The most that one of them records for the ordered part, if there is a bound that can be met.
    pub tape_bytes: Option<u64>,
    /// Whether an iteration may have to be taken back.
    pub is_speculative: bool,
    /// The variables that change by a fixed step.
    pub inductions: Vec<Induction>,
    /// The memory of which each thread needs a copy.
    pub scratch: Vec<Scratch>,
    /// Whether the iterations also use an array in place that has a shift, as they do if they only read it.
    pub shares_shifted_array: bool,
    /// What the iterations write in place, in the order of the stretches.
    pub writes: Vec<Span>,
    /// Where those writes go to blocks that lie scattered among other memory.
    pub blocks: Vec<OwnBlocks>,
    /// Long ranges in every page of which the iterations are certain to write.
    pub filled: Vec<Range<u64>>,
    /// Sorted ranges that hold all that the parallel part writes, scratch included.
    pub written: Vec<Range<u64>>,
    /// The same for all that it touches, or that the plan rests on.
    pub touched: Vec<Range<u64>>,
    /// The parts of that in which it may use a variable of its own, such as `errno`. The rest are reads along arrays,
    /// whose bounds may reach far past their ends.
    pub variables: Vec<Range<u64>>,
    /// The same for what the ordered part writes.
    pub written_in_order: Vec<Range<u64>>,
    /// The same for what it reads.
    pub read_in_order: Vec<Range<u64>>,
}

/// Blocks that the iterations look up, each its own.
#[derive(Clone, Debug)]
pub struct OwnBlocks {
    /// The memory in which they lie.
    pub hull: Range<u64>,
    /// Those that are written, in the order of their addresses.
    pub written: Vec<Range<u64>>,
    /// The same in the order of the iterations, if those may have to be taken back.
    pub saved: Vec<SavedBlock>,
}

/// What one iteration may write.
#[derive(Clone, Debug)]
pub struct SavedBlock {
    /// Its number.
    pub iteration: u64,
    /// The block.
    pub bytes: Range<u64>,
}

impl OwnBlocks {
    pub(super) fn holds(&self, span: &Span) -> bool {
        self.hull.start <= span.hull.start && span.hull.end <= self.hull.end
    }
}

impl Plan {
    /// Whether [`Self::blocks`] tell more exactly than one of [`Self::writes`] what that writes.
    pub fn has_blocks_for(&self, span: &Span) -> bool {
        self.blocks.iter().any(|own| own.holds(span))
    }
}

/// A variable that changes by a fixed step.
#[derive(Clone, Copy, Debug)]
pub struct Induction {
    /// Its place in the frame.
    pub offset: usize,
    /// What it gains in an iteration.
    pub step: i64,
}

/// Memory of which each thread has a copy.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    /// Its addresses. Large parts may be unused.
    pub hull: Range<u64>,
    /// The shifts that lead the task to the copy.
    pub shifts: Vec<usize>,
    /// What must be copied in.
    pub read: Vec<Range<u64>>,
    /// What must be copied back after the last iteration.
    pub written: Vec<Range<u64>>,
}
