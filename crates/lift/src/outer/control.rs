//! The shape of a task's control flow: which block decides about which, within one iteration of each loop.
//!
//! Seen from a loop's body, a loop inside it is a single *step*, named by its header. Any other step is a block.

use std::collections::HashMap;

use gridlift_llvm::Item;
use gridlift_llvm::Opcode::LLVMPHI;
use gridlift_summary::LoopId;

use crate::flow::Flow;

/// Stands for the end of the iteration among the steps.
const END: usize = usize::MAX;

/// An edge between two blocks.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
}

pub struct Control {
    pub flow: Flow,
    /// The header of each loop, by its number.
    pub headers: Vec<usize>,
    /// For each step, the nearest one that always comes before it.
    pub anchors: Vec<usize>,
    /// For each step, whether it runs whenever its anchor does.
    pub follows_anchor: Vec<bool>,
    /// The edges out of each loop, by its number.
    pub exits: Vec<Vec<Edge>>,
}

impl Control {
    pub fn of(flow: Flow) -> Self {
        let mut headers: Vec<usize> = flow.loops.keys().copied().collect();
        headers.sort_unstable();
        let exits_of = |header: &usize| {
            let members = &flow.loops[header];
            let edges = members.iter().flat_map(|&from| {
                flow.successors[from]
                    .iter()
                    .map(move |&to| Edge { from, to })
            });
            edges.filter(|edge| !members.contains(&edge.to)).collect()
        };
        let exits = headers.iter().map(exits_of).collect();
        let count = flow.blocks.len();
        let mut control = Self {
            flow,
            headers,
            anchors: vec![0; count],
            follows_anchor: vec![true; count],
            exits,
        };
        for header in control.headers.clone() {
            control.place_steps(header);
        }
        control
    }

    /// The innermost loop that holds a block.
    pub fn level(&self, block: usize) -> Option<LoopId> {
        self.flow.loop_of(block).map(|header| self.id(header))
    }

    pub fn id(&self, header: usize) -> LoopId {
        LoopId(self.headers.partition_point(|&other| other < header))
    }

    pub fn latch(&self, id: LoopId) -> usize {
        self.flow.latches(self.headers[id.0])[0]
    }

    /// Whether a block runs in each complete iteration of its innermost loop.
    pub fn always_runs(&self, block: usize) -> bool {
        self.level(block)
            .is_none_or(|level| self.flow.dominates(block, self.latch(level)))
    }

    /// The headers of the loops that a value is used after, from the innermost on. A phi uses it at the end of an edge's source.
    pub fn loops_left_by(&self, value: Item) -> Vec<usize> {
        let flow = &self.flow;
        let mut places = Vec::new();
        for user in value.users() {
            if user.is(LLVMPHI) {
                let ways = user
                    .incoming()
                    .into_iter()
                    .filter(|&(_, incoming)| incoming == value);
                places.extend(ways.filter_map(|(from, _)| flow.number.get(&from)));
            } else {
                places.extend(flow.home(user));
            }
        }
        let innermost = flow.home(value).and_then(|home| flow.loop_of(home));
        let is_left = |header: &usize| {
            places
                .iter()
                .any(|place| !flow.loops[header].contains(place))
        };
        std::iter::successors(innermost, |&header| flow.parent[header])
            .take_while(is_left)
            .collect()
    }

    /// The step of a loop's body that holds a block.
    pub fn step_of(&self, mut block: usize, header: usize) -> usize {
        while let Some(parent) =
            self.flow.parent[block].filter(|&parent| parent != header && block != header)
        {
            block = parent;
        }
        block
    }

    /// Whether a step of a loop's body is a loop.
    pub fn is_inner_loop(&self, step: usize, header: usize) -> bool {
        step != header && self.flow.loops.contains_key(&step)
    }

    /// The steps of a loop's body after its header, in order.
    pub fn steps(&self, header: usize) -> Vec<usize> {
        self.flow.loops[&header]
            .iter()
            .copied()
            .filter(|&block| self.flow.parent[block] == Some(header))
            .collect()
    }

    fn place_steps(&mut self, header: usize) {
        let steps = self.steps(header);
        let mut next_certain: HashMap<usize, usize> = HashMap::new();
        for &step in steps.iter().rev().chain([&header]) {
            let targets = if self.is_inner_loop(step, header) {
                self.exits[self.id(step).0]
                    .iter()
                    .map(|edge| edge.to)
                    .collect()
            } else {
                self.flow.successors[step].clone()
            };
            let within = |to: usize| {
                if self.flow.parent[to] == Some(header) {
                    to
                } else {
                    END
                }
            };
            let meet = |mut one: usize, mut other: usize| {
                while one != other {
                    if one < other {
                        one = next_certain[&one]
                    } else {
                        other = next_certain[&other]
                    }
                }
                one
            };
            let certain = targets.into_iter().map(within).reduce(meet).unwrap_or(END);
            next_certain.insert(step, certain);
        }
        for step in steps {
            let anchor = self.step_of(self.flow.dominator[step], header);
            self.anchors[step] = anchor;
            let mut certain =
                std::iter::successors(Some(anchor), |known| next_certain.get(known).copied());
            self.follows_anchor[step] = certain.find(|&later| later >= step) == Some(step);
        }
    }
}
