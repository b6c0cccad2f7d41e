//! Where the loops of a changed function lie in its machine code.
//!
//! A loop of a few instructions can run at half its speed if it lies across two 64-byte lines. Any change to a function
//! moves its loops, so a fast one could become slow without being touched.

use gridlift_llvm::Item;

use crate::flow::Flow;

/// A loop with more instructions hardly notices one more line.
const MOST_INSTRUCTIONS: usize = 60;
/// The padding before a loop runs each time that the loop starts, so one inside another gets less.
const LINE_BYTES: u32 = 64;
const HALF_LINE_BYTES: u32 = 32;

/// Has the short loops of a function start where they cross as few lines as they can.
pub fn align_short_loops(function: Item) {
    let is_for_size = ["optsize", "minsize"]
        .iter()
        .any(|name| function.attribute(name).is_some());
    let Some(flow) = Flow::of(function).filter(|_| !is_for_size) else {
        return;
    };
    let is_short = |header: usize| {
        let sizes = flow.loops[&header]
            .iter()
            .map(|&block| flow.blocks[block].instructions().len());
        sizes.sum::<usize>() <= MOST_INSTRUCTIONS
    };
    // All latches of a loop must have the same metadata.
    for &header in flow
        .loops
        .keys()
        .filter(|&&header| is_short(header) && flow.latches(header).len() == 1)
    {
        let bytes = if flow.parent[header].is_some() {
            HALF_LINE_BYTES
        } else {
            LINE_BYTES
        };
        flow.loop_branch(header).align_loop(bytes);
    }
}
