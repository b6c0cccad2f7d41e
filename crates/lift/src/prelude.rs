//! Fills and copies on the way to a region. They can wait for it, and then run where it does.

use std::collections::{BTreeSet, HashSet};

use gridlift_llvm::Opcode::{LLVMCall, LLVMInvoke, LLVMLoad};
use gridlift_llvm::{Aliases, Item};

use crate::block_owners::BlockOwners;
use crate::extent::Extent;
use crate::flow::Flow;
use crate::{privacy, translate};

/// A fill or a copy that is known to be shorter stays where it is.
const LEAST_BYTES: i64 = 64 << 10;
const MOST_CALLS: usize = 16;
/// How far back they are looked for.
const MOST_BLOCKS: usize = 128;

/// A call of `memset` or `memcpy` that waits.
pub(crate) struct Waiting {
    pub call: Item,
    /// The region's input that it writes through.
    pub array: Item,
    /// The edges that lead away from the region, as blocks and positions among their successors. It waits no longer there.
    pub detours: Vec<(usize, usize)>,
}

/// The calls that write what one of the region's `inputs` points to, in their order. Each is `taken` by one region only.
pub(crate) fn find(
    flow: &Flow,
    (extent, owners): (&Extent, &BlockOwners),
    inputs: &[Item],
    aliases: &Aliases,
    taken: &mut HashSet<Item>,
) -> Vec<Waiting> {
    let approach = approach(flow, extent, owners);
    let mut found = Vec::<Waiting>::new();
    for &block in approach.iter().rev() {
        let instructions = flow.blocks[block].instructions();
        for (position, &call) in instructions
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, call)| is_bulk(**call))
        {
            let Some(&array) = inputs
                .iter()
                .find(|&&input| privacy::are_related(input, call.operand(0)))
            else {
                continue;
            };
            let (onward, detours) = ways_on(flow, extent, &approach, block);
            let passed = onward
                .into_iter()
                .flat_map(|later| flow.blocks[later].instructions());
            let mut passed = instructions[position + 1..].iter().copied().chain(passed);
            // Those that wait keep their order. An allocator's exception is one more detour, if the function sees it.
            let lets_pass = |other: Item| {
                let stays = other.always_goes_on()
                    || other.is(LLVMInvoke) && privacy::factors(other).is_some();
                found.iter().any(|later| later.call == other)
                    || stays && !aliases.conflict(call, other)
            };
            if found.len() < MOST_CALLS && passed.all(lets_pass) && taken.insert(call) {
                found.insert(
                    0,
                    Waiting {
                        call,
                        array,
                        detours,
                    },
                );
            }
        }
    }
    found
}

/// Whether the calls may write a pointer or a size that the region loads.
pub(crate) fn may_set_sizes(
    flow: &Flow,
    extent: &Extent,
    calls: &[Waiting],
    aliases: &Aliases,
) -> bool {
    let instructions = extent
        .blocks
        .iter()
        .flat_map(|&block| flow.blocks[block].instructions());
    instructions
        .filter(|item| {
            item.is(LLVMLoad) && !item.ty().is_real() || item.is(LLVMInvoke) || item.is(LLVMCall)
        })
        .filter(|item| !item.calls("llvm."))
        .any(|reader| {
            calls
                .iter()
                .any(|waiting| aliases.conflict(waiting.call, reader))
        })
}

fn is_bulk(call: Item) -> bool {
    (call.calls("llvm.memset.p0.i64") || call.calls("llvm.memcpy.p0.p0.i64"))
        && call
            .operand(2)
            .integer()
            .is_none_or(|bytes| bytes >= LEAST_BYTES)
        && call.operand(3).is_null()
}

/// The blocks that lead to the region without a loop or another region.
fn approach(flow: &Flow, extent: &Extent, owners: &BlockOwners) -> BTreeSet<usize> {
    let level = extent.level(flow);
    let before = |block: usize| {
        flow.predecessors[block]
            .iter()
            .copied()
            .filter(move |&from| from < block)
    };
    let mut found: BTreeSet<_> = (!extent.entry_is_header)
        .then_some(extent.entry)
        .into_iter()
        .collect();
    let mut pending: BTreeSet<_> = before(extent.entry).collect();
    while let Some(block) = pending.pop_last().filter(|_| found.len() < MOST_BLOCKS) {
        let last = flow.blocks[block].terminator();
        let is_plain = translate::is_branch(last) || last.is(LLVMInvoke);
        if is_plain && flow.loop_of(block) == level && !owners.touches(flow.blocks[block]) {
            found.insert(block);
            pending.extend(before(block));
        }
    }
    found
}

/// The blocks of the approach that come after `start`, and the edges that leave it before the region.
fn ways_on(
    flow: &Flow,
    extent: &Extent,
    approach: &BTreeSet<usize>,
    start: usize,
) -> (Vec<usize>, Vec<(usize, usize)>) {
    let mut blocks = Vec::new();
    let mut detours = Vec::new();
    let mut pending = BTreeSet::from([start]);
    while let Some(from) = pending.pop_first() {
        blocks.extend((from != start).then_some(from));
        for (position, &to) in flow.successors[from]
            .iter()
            .enumerate()
            .filter(|_| from != extent.entry)
        {
            if to > from && approach.contains(&to) {
                pending.insert(to);
            } else if to < from || to != extent.entry {
                detours.push((from, position));
            }
        }
    }
    (blocks, detours)
}
