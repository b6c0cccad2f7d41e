//! Divides a function into the largest stretches that have loops and no effect but writes to memory.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::{Aliases, Item, Loops};

use crate::block_owners::BlockOwners;
use crate::extent::Extent;
use crate::flow::{Flow, LoopId};
use crate::heap_changes::{self, HeapChanges};
use crate::scopes;
use crate::site::Site;
use crate::translate::{self, Context};

/// A region stops growing at this many of its function's instructions, and the next one starts.
const MOST_INSTRUCTIONS: usize = 6000;

/// What is known about one function's loops.
pub struct Survey {
    pub(crate) flow: Flow,
    pub(crate) context: Context,
    pub(crate) aliases: Aliases,
    /// The most iterations of each loop, by its header.
    most_trips: OnceCell<HashMap<usize, u64>>,
    /// The fills and copies that are in some region's prelude.
    pub(crate) waiting: RefCell<HashSet<Item>>,
    /// For each block that has been looked at, what keeps it out of regions.
    obstacles: RefCell<HashMap<usize, Option<Decline>>>,
}

impl Survey {
    /// Returns `None` if the function has no well-formed loop.
    pub fn of(function: Item) -> Option<Self> {
        let flow = Flow::of(function).filter(|flow| !flow.loops.is_empty())?;
        Some(Self {
            flow,
            context: Context::of(function),
            aliases: Aliases::of(function),
            most_trips: OnceCell::new(),
            waiting: Default::default(),
            obstacles: Default::default(),
        })
    }

    /// All loops, outer and earlier ones first.
    pub fn loops(&self) -> Vec<LoopId> {
        self.flow
            .loops
            .keys()
            .copied()
            .map(LoopId)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The loop around another.
    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.flow.parent[id.0].map(LoopId)
    }

    /// The most iterations that a loop's tests and the sizes of its variables allow.
    pub fn most_trips(&self, id: LoopId) -> u64 {
        let of_all = || {
            let loops = Loops::of(self.flow.blocks[0].function());
            let of_one = |&header: &usize| (header, loops.most_trips(self.flow.blocks[header]));
            self.flow.loops.keys().map(of_one).collect()
        };
        self.most_trips.get_or_init(of_all)[&id.0]
    }

    /// The first thing in a loop that no region can hold.
    pub fn obstacle(&self, id: LoopId) -> Option<Decline> {
        if self.size(id.0) > MOST_INSTRUCTIONS {
            return Some(Cause::Budget.because(format!(
                "it has more than {MOST_INSTRUCTIONS} instructions; split it"
            )));
        }
        let members = self.flow.members(id.0);
        // Arrays move from the stack to the heap, which only works if their whole life is in the region.
        let is_inside = |item: Item| {
            self.flow
                .home(item)
                .is_some_and(|home| members.binary_search(&home).is_ok())
        };
        let is_whole = |save: Item| {
            self.flow.loops.contains_key(&id.0)
                && is_inside(save)
                && save.users().into_iter().all(is_inside)
        };
        let instructions = members
            .iter()
            .flat_map(|&block| self.flow.blocks[block].instructions());
        if !instructions.filter_map(scopes::save_of).all(is_whole) {
            return Some(
                Cause::Unsupported
                    .because("it may be left while a variable-length array is in scope"),
            );
        }
        members.iter().find_map(|&block| self.obstacle_in(block))
    }

    fn size(&self, node: usize) -> usize {
        self.flow
            .members(node)
            .into_iter()
            .map(|block| self.flow.blocks[block].instructions().len())
            .sum()
    }

    /// Whether a node is a loop that only the cores can run.
    fn needs_host(&self, node: usize) -> bool {
        let body = self.flow.loops.get(&node);
        body.is_some_and(|body| {
            body.iter()
                .any(|&block| translate::needs_host(self.flow.blocks[block]))
        })
    }

    /// Where the stretches lie.
    pub fn owners(&self, extents: &[Extent]) -> BlockOwners {
        BlockOwners::of(&self.flow, extents)
    }

    /// Translates the stretch of one region.
    pub fn lift(&self, extent: &Extent, owners: &BlockOwners) -> Result<Site, Decline> {
        Site::new(&self.context, &self.flow, extent, owners)
    }

    /// The same on the assumption that no branch to an unknown call is taken.
    pub fn lift_without_calls(
        &self,
        extent: &Extent,
        owners: &BlockOwners,
    ) -> Result<Site, Decline> {
        let with_calls = extent
            .blocks
            .iter()
            .filter(|&&block| self.has_unknown_call(block));
        let avoided = with_calls.map(|&block| self.flow.blocks[block]).collect();
        Site::new(&self.context.avoiding(avoided), &self.flow, extent, owners)
    }

    /// Whether a loop has unknown calls, and an iteration can get round each of them.
    pub fn has_only_rare_calls(&self, id: LoopId) -> bool {
        let flow = &self.flow;
        let latches = flow.latches(id.0);
        let is_always_run =
            |&block: &usize| latches.iter().all(|&latch| flow.dominates(block, latch));
        let mut with_calls = flow.members(id.0);
        with_calls.retain(|&block| self.has_unknown_call(block));
        !with_calls.is_empty() && !with_calls.iter().any(is_always_run)
    }

    fn has_unknown_call(&self, block: usize) -> bool {
        self.obstacle_in(block)
            .is_some_and(|obstacle| obstacle.cause == Cause::Call)
    }

    fn obstacle_in(&self, block: usize) -> Option<Decline> {
        let mut known = self.obstacles.borrow_mut();
        known
            .entry(block)
            .or_insert_with(|| translate::obstacle(&self.context, self.flow.blocks[block]))
            .clone()
    }

    /// The stretch of one loop alone.
    pub fn extent_of(&self, id: LoopId) -> Extent {
        Extent {
            entry: id.0,
            entry_is_header: true,
            blocks: self.flow.members(id.0).into_iter().collect(),
            loops: vec![id],
        }
    }

    /// The stretches, in the function's order. None holds a loop of `barred`, or a loop inside one.
    pub fn extents(&self, barred: &HashSet<LoopId>, heap_changes: HeapChanges) -> Vec<Extent> {
        let mut walls = HashSet::new();
        loop {
            let mut found = Vec::new();
            self.divide(None, barred, &walls, &mut found);
            let known_walls = walls.len();
            if heap_changes == HeapChanges::Between {
                walls.extend(
                    found
                        .iter()
                        .filter_map(|extent| heap_changes::first_in(&self.flow, extent)),
                );
            }
            if walls.len() == known_walls {
                found.sort_by_key(Extent::position);
                return found;
            }
        }
    }

    /// Looks among the blocks and loops directly inside the loop `level`. No stretch goes on through one of the `walls`.
    fn divide(
        &self,
        level: Option<usize>,
        barred: &HashSet<LoopId>,
        walls: &HashSet<usize>,
        found: &mut Vec<Extent>,
    ) {
        let flow = &self.flow;
        let all = level.map_or_else(
            || (0..flow.blocks.len()).collect(),
            |header| flow.members(header),
        );
        let nodes: Vec<usize> = all
            .into_iter()
            .filter(|&node| flow.parent[node] == level)
            .collect();
        let fits =
            |node: usize| !barred.contains(&LoopId(node)) && self.obstacle(LoopId(node)).is_none();
        let loops: Vec<usize> = nodes
            .iter()
            .copied()
            .filter(|node| flow.loops.contains_key(node))
            .collect();
        let Some(&last_loop) = loops.last() else {
            return;
        };
        let mut taken = HashSet::new();
        for start in level
            .into_iter()
            .chain(nodes.iter().copied())
            .take_while(|&start| start <= last_loop)
        {
            let is_loop = Some(start) != level && flow.loops.contains_key(&start);
            let opens = if is_loop {
                fits(start)
            } else {
                translate::is_branch(flow.blocks[start].terminator())
            };
            if taken.contains(&start) || !opens {
                continue;
            }
            let start = Start {
                node: start,
                is_loop,
            };
            let may_join = |node: usize| {
                start.node < node
                    && node <= last_loop
                    && flow.parent[node] == level
                    && !taken.contains(&node)
                    && !walls.contains(&node)
            };
            let joined = self.grow(start, &loops, |node| may_join(node) && fits(node));
            if let Some(extent) = self.trim(start, &joined, &loops) {
                taken.extend(extent.blocks.iter().copied().chain([extent.entry]));
                found.push(extent);
            }
        }
        for &header in loops
            .iter()
            .filter(|&header| !taken.contains(header) && !barred.contains(&LoopId(*header)))
        {
            self.divide(Some(header), barred, walls, found);
        }
    }

    /// The nodes after `start` that can only be reached through it, as far as they `may_join` one region.
    fn grow(&self, start: Start, loops: &[usize], may_join: impl Fn(usize) -> bool) -> Vec<usize> {
        let flow = &self.flow;
        let mut inside = match start.as_loop() {
            Some(header) => BTreeSet::from_iter(flow.members(header)),
            None => BTreeSet::from([start.node]),
        };
        let mut first_loop = start.as_loop();
        let mut size = first_loop.map_or(0, |header| self.size(header));
        let successors = inside.iter().flat_map(|&block| &flow.successors[block]);
        let mut onward: BTreeSet<usize> = successors.copied().collect();
        let mut joined = Vec::new();
        while let Some(node) = onward.pop_first() {
            let is_loop = loops.contains(&node);
            let mut predecessors = flow.predecessors[node].iter();
            let is_entered = predecessors.all(|&from| from >= node || inside.contains(&from));
            // A loop that needs the host would keep the rest of its region off a GPU.
            let is_alike =
                |first: usize| !is_loop || self.needs_host(first) == self.needs_host(node);
            if is_entered
                && may_join(node)
                && first_loop.is_none_or(is_alike)
                && size + self.size(node) <= MOST_INSTRUCTIONS
            {
                let members = flow.members(node);
                let successors = members.iter().flat_map(|&block| &flow.successors[block]);
                onward.extend(successors.filter(|&&next| next > node));
                inside.extend(members);
                joined.push(node);
                first_loop = first_loop.or(is_loop.then_some(node));
                size += self.size(node);
            }
        }
        joined
    }

    /// Keeps what lies between the last point that all loops follow and the ends of the loops.
    fn trim(&self, start: Start, joined: &[usize], level_loops: &[usize]) -> Option<Extent> {
        let flow = &self.flow;
        let nodes: Vec<usize> = start
            .as_loop()
            .into_iter()
            .chain(joined.iter().copied())
            .collect();
        let loops: Vec<usize> = nodes
            .iter()
            .copied()
            .filter(|node| level_loops.contains(node))
            .collect();
        let mut entry = loops
            .iter()
            .copied()
            .reduce(|a, b| flow.common_dominator(a, b))?;
        entry = loops
            .iter()
            .copied()
            .find(|header| flow.loops[header].contains(&entry))
            .unwrap_or(entry);
        let entry_is_header = loops.contains(&entry);
        let mut blocks = BTreeSet::new();
        for &node in nodes
            .iter()
            .rev()
            .filter(|&&node| flow.dominates(entry, node) && (node != entry || entry_is_header))
        {
            if loops.contains(&node)
                || flow.successors[node]
                    .iter()
                    .any(|next| blocks.contains(next))
            {
                blocks.extend(flow.members(node));
            }
        }
        Some(Extent {
            entry,
            entry_is_header,
            blocks,
            loops: loops.into_iter().map(LoopId).collect(),
        })
    }
}

/// The first node of a stretch.
#[derive(Clone, Copy)]
struct Start {
    node: usize,
    /// Whether it stands for the whole loop that it heads, and not only for its own branch.
    is_loop: bool,
}

impl Start {
    fn as_loop(self) -> Option<usize> {
        self.is_loop.then_some(self.node)
    }
}
