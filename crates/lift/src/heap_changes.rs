//! Finds where a region would allocate a block that outlives it, or free one that is older.
//!
//! The cores could not repeat such a region after a GPU has failed, so it would have to bring all results home.

use gridlift_llvm::Item;

use crate::extent::Extent;
use crate::flow::Flow;

/// Where the calls lie that leave the heap changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeapChanges {
    /// In regions, which then reach as far as they can.
    Inside,
    /// Between regions, whose results can then stay on a GPU.
    Between,
}

/// The first block between the loops of an extent that has such a call.
pub(crate) fn first_in(flow: &Flow, extent: &Extent) -> Option<usize> {
    let is_inside = |item: Item| {
        flow.home(item)
            .is_some_and(|home| extent.blocks.contains(&home))
    };
    let allocates = |item: Item| item.calls("malloc") || item.calls("calloc");
    let is_lasting = |item: Item| {
        if item.calls("free") {
            let block = item.operand(0);
            return !(allocates(block) && is_inside(block));
        }
        allocates(item)
            && !item
                .users()
                .into_iter()
                .any(|user| user.calls("free") && is_inside(user))
    };
    let level = extent.level(flow);
    let mut between_loops = extent
        .blocks
        .iter()
        .copied()
        .filter(|&block| flow.loop_of(block) == level);
    between_loops.find(|&block| {
        flow.blocks[block]
            .instructions()
            .into_iter()
            .any(is_lasting)
    })
}
