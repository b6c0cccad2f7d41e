//! The order and the nesting of a function's blocks.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::{Block, Item};

/// The reachable blocks in reverse post-order, so that each follows the blocks that dominate it.
pub(crate) fn ordered_blocks(function: Item) -> Vec<Block> {
    let entry = function.blocks()[0];
    let mut seen = HashSet::from([entry]);
    let mut finished = Vec::new();
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}

/// The number of loops around each of these blocks, which are in reverse post-order.
pub(crate) fn loop_depths(blocks: &[Block]) -> Vec<u32> {
    let mut depths = vec![0; blocks.len()];
    for position in loops(blocks).into_iter().flatten() {
        depths[position] += 1;
    }
    depths
}

/// The blocks of each of a function's loops that holds no other.
pub(crate) fn innermost_loops(function: Item) -> Vec<Vec<Block>> {
    let blocks = ordered_blocks(function);
    let all = loops(&blocks);
    let holds_another = |outer: &HashSet<usize>| {
        all.iter()
            .any(|inner| inner != outer && inner.is_subset(outer))
    };
    all.iter()
        .filter(|body| !holds_another(body))
        .map(|body| body.iter().map(|&position| blocks[position]).collect())
        .collect()
}

/// Each loop, as the positions of its members among blocks in reverse post-order.
fn loops(blocks: &[Block]) -> Vec<HashSet<usize>> {
    let position: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (from, block) in blocks.iter().enumerate() {
        block
            .successors()
            .iter()
            .for_each(|to| predecessors[position[to]].push(from));
    }
    let body_of = |header: usize| {
        let mut pending: Vec<usize> = predecessors[header]
            .iter()
            .copied()
            .filter(|&from| from >= header)
            .collect();
        let mut body = HashSet::new();
        while let Some(block) = pending.pop() {
            if block >= header && body.insert(block) && block != header {
                pending.extend(&predecessors[block]);
            }
        }
        body
    };
    (0..blocks.len())
        .map(body_of)
        .filter(|body| !body.is_empty())
        .collect()
}
