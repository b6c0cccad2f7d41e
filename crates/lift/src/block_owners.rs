//! Which region each block of a function belongs to.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::{Block, Item};

use crate::extent::Extent;
use crate::flow::Flow;

/// The regions that a function is to have, by their positions.
#[derive(Default)]
pub struct BlockOwners {
    owners: HashMap<Block, usize>,
    entries: HashSet<Block>,
}

impl BlockOwners {
    pub(crate) fn of(flow: &Flow, extents: &[Extent]) -> Self {
        let owned = extents
            .iter()
            .enumerate()
            .flat_map(|(owner, extent)| extent.blocks.iter().map(move |&block| (block, owner)));
        Self {
            owners: owned
                .map(|(block, owner)| (flow.blocks[block], owner))
                .collect(),
            entries: extents
                .iter()
                .map(|extent| flow.blocks[extent.entry])
                .collect(),
        }
    }

    /// Whether an instruction lies in a region.
    pub(crate) fn holds(&self, instruction: Item) -> bool {
        instruction
            .block()
            .is_some_and(|block| self.owners.contains_key(&block))
    }

    /// Whether a region holds any of a block, if only its final branch.
    pub(crate) fn touches(&self, block: Block) -> bool {
        self.owners.contains_key(&block) || self.entries.contains(&block)
    }

    /// Whether an instruction has an operand from its own region. A region hands out only the values that the source
    /// uses after it, so no other region may take that operand as an input.
    pub(crate) fn seals(&self, instruction: Item) -> bool {
        let owner = |item: Item| self.owners.get(&item.block()?);
        owner(instruction).is_some_and(|own| {
            instruction
                .operands()
                .into_iter()
                .any(|operand| owner(operand) == Some(own))
        })
    }
}
