//! Which blocks a region holds, and the edges that leave it.

use std::collections::BTreeSet;

use gridlift_llvm::Item;

use crate::flow::{Flow, LoopId};

/// The blocks of a region.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// The header of its first loop, or else a block of which it holds only the final branch.
    pub(crate) entry: usize,
    pub(crate) entry_is_header: bool,
    pub(crate) blocks: BTreeSet<usize>,
    /// Its outermost loops.
    pub loops: Vec<LoopId>,
}

impl Extent {
    /// Orders regions so that each comes after those whose results it may use. Their first loops need not be in that order.
    pub fn position(&self) -> usize {
        self.entry
    }

    /// The header of the innermost loop around it.
    pub(crate) fn level(&self, flow: &Flow) -> Option<usize> {
        if self.entry_is_header {
            flow.parent[self.entry]
        } else {
            flow.loop_of(self.entry)
        }
    }
}

/// An edge out of a region, and the region's values that are still needed there.
pub(crate) struct Departure {
    pub from: usize,
    pub to: usize,
    pub live: Vec<Item>,
}
