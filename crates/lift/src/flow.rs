//! A function's control flow: dominators and natural loops. Blocks are numbered in reverse post-order.

use std::collections::{BTreeSet, HashMap, HashSet};

use gridlift_llvm::Opcode::{LLVMInvoke, LLVMResume, LLVMUnreachable};
use gridlift_llvm::{Block, Item};

/// One of a function's loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub(crate) usize);

pub(crate) struct Flow {
    pub blocks: Vec<Block>,
    pub number: HashMap<Block, usize>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    pub dominator: Vec<usize>,
    /// The blocks of each loop, by its header.
    pub loops: HashMap<usize, BTreeSet<usize>>,
    /// The header of the innermost loop around each block. A header's own loop does not count.
    pub parent: Vec<Option<usize>>,
    /// The block can only lead to a panic, an abort or an exception. What is cleaned up after that does not count.
    doomed: Vec<bool>,
}

impl Flow {
    /// Returns `None` for a declaration, or if some cycle has two ways in.
    pub fn of(function: Item) -> Option<Self> {
        let blocks = reverse_post_order(function.entry_block()?);
        let number: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<usize>> = blocks
            .iter()
            .map(|block| block.successors().iter().map(|next| number[next]).collect())
            .collect();
        let count = blocks.len();
        let mut predecessors = vec![Vec::new(); count];
        for (from, targets) in successors.iter().enumerate() {
            targets
                .iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .for_each(|&to| predecessors[to].push(from));
        }
        let dominator = vec![0; count];
        let parent = vec![None; count];
        let doomed = vec![false; count];
        let mut flow = Self {
            blocks,
            number,
            successors,
            predecessors,
            dominator,
            loops: HashMap::new(),
            parent,
            doomed,
        };
        // Back edges do not affect dominators where every cycle has one way in, which is checked next.
        for block in 1..count {
            let earlier = flow.predecessors[block]
                .iter()
                .copied()
                .filter(|&from| from < block);
            flow.dominator[block] = earlier.reduce(|a, b| flow.common_dominator(a, b))?;
        }
        for header in 0..count {
            let latches = flow.latches(header);
            if latches.iter().any(|&latch| !flow.dominates(header, latch)) {
                return None;
            }
            if !latches.is_empty() {
                flow.add_loop(header, latches);
            }
        }
        for block in (0..count).rev() {
            let last = flow.blocks[block].terminator();
            let onward = flow.ordinary_successors(block);
            flow.doomed[block] = last.is(LLVMUnreachable)
                || last.is(LLVMResume)
                || !onward.is_empty() && onward.iter().all(|&next| flow.doomed[next]);
        }
        Some(flow)
    }

    fn add_loop(&mut self, header: usize, mut pending: Vec<usize>) {
        let mut body = BTreeSet::from([header]);
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                self.parent[block] = Some(header);
                pending.extend(&self.predecessors[block]);
            }
        }
        self.loops.insert(header, body);
    }

    pub fn latches(&self, header: usize) -> Vec<usize> {
        self.predecessors[header]
            .iter()
            .copied()
            .filter(|&from| from >= header)
            .collect()
    }

    /// Where a block goes unless its call throws.
    pub fn ordinary_successors(&self, block: usize) -> &[usize] {
        let all = &self.successors[block];
        if self.blocks[block].terminator().is(LLVMInvoke) {
            &all[..1]
        } else {
            all
        }
    }

    /// The branch that repeats a loop. It carries the loop's place in the source.
    pub fn loop_branch(&self, header: usize) -> Item {
        self.blocks[self.latches(header)[0]].terminator()
    }

    pub fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b {
                a = self.dominator[a]
            } else {
                b = self.dominator[b]
            }
        }
        a
    }

    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.common_dominator(a, b) == a
    }

    /// A block, and those from which it can be reached within one iteration of the loop `level`.
    pub fn leading_to(&self, block: usize, level: Option<usize>) -> HashSet<usize> {
        let mut found = HashSet::new();
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if found.insert(block) && Some(block) != level {
                pending.extend(&self.predecessors[block]);
            }
        }
        found
    }

    /// The blocks of the loop that `node` heads, or else the one block.
    pub fn members(&self, node: usize) -> Vec<usize> {
        self.loops
            .get(&node)
            .map_or_else(|| vec![node], |body| body.iter().copied().collect())
    }

    /// The header of the innermost loop that holds a block.
    pub fn loop_of(&self, block: usize) -> Option<usize> {
        if self.loops.contains_key(&block) {
            Some(block)
        } else {
            self.parent[block]
        }
    }

    /// The number of the block that holds an instruction, if it can run.
    pub fn home(&self, item: Item) -> Option<usize> {
        item.block()
            .and_then(|block| self.number.get(&block).copied())
    }

    /// Whether an edge out of a loop is a failure, as opposed to a way for the loop to end.
    pub fn is_failure(&self, header: usize, from: usize, to: usize) -> bool {
        let body = &self.loops[&header];
        let ends_well = || {
            body.iter()
                .flat_map(|&b| self.ordinary_successors(b))
                .any(|to| !body.contains(to) && !self.doomed[*to])
        };
        self.doomed[to] && (ends_well() || !self.successors[from].contains(&header))
    }
}

fn reverse_post_order(entry: Block) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = HashSet::from([entry]);
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, untried)) = path.last_mut() {
        match untried.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
