//! Writes a task's summary, with only the nodes that the runtime can use.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use gridlift_ir::{Cause, Decline};
use gridlift_summary::{
    Access, ArrayId, Carried, Exit, Loop, LoopId, Node, NodeId, Operation, Statement, Summary,
};

use super::Body;
use super::accesses::{Length, joined};
use super::arrays::{Arrays, Treatment};
use super::calls;
use super::graph::Graph;
use super::order::Split;
use super::tape::Tape;
use super::weights::weight;

/// The runtime recurses into a node's operands, so chains are at most this long.
const MOST_NODE_DEPTH: usize = 1500;

struct Writer<'a> {
    body: &'a Body,
    arrays: &'a Arrays,
    tape: &'a Tape,
    /// Where addresses and counts are loaded from. A load from any other address that changes is data.
    needed_addresses: HashSet<NodeId>,
    /// The positions of each block's accesses.
    accesses: HashMap<usize, Vec<usize>>,
    /// The steps that each step is the anchor of, within the loop of some header.
    followers: HashMap<Step, Vec<usize>>,
    graph: Graph,
    copies: HashMap<NodeId, NodeId>,
    /// For each loop, the positions among its variables of those that the summary has.
    carried: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    header: usize,
    block: usize,
}

/// Accesses of one block that differ only in their constant offsets.
#[derive(Default)]
struct Neighbours {
    read: Vec<Range<i64>>,
    written: Vec<Range<i64>>,
}

pub fn summarise(
    body: &Body,
    split: &Split,
    arrays: &Arrays,
    tape: &Tape,
) -> Result<Summary, Decline> {
    let control = &body.control;
    let mut graph = Graph::default();
    graph.parents.clone_from(&body.values.graph.parents);
    let mut writer = Writer {
        body,
        arrays,
        tape,
        needed_addresses: needed_addresses(body, arrays),
        accesses: HashMap::new(),
        followers: HashMap::new(),
        graph,
        copies: HashMap::new(),
        carried: vec![Vec::new(); control.headers.len()],
    };
    for (position, access) in body.accesses.list.iter().enumerate() {
        writer
            .accesses
            .entry(access.home)
            .or_default()
            .push(position);
    }
    for &header in &control.headers {
        for step in control.steps(header) {
            writer
                .followers
                .entry(Step {
                    header,
                    block: control.anchors[step],
                })
                .or_default()
                .push(step);
        }
    }

    let outer_variables = &body.values.variables[LoopId::OUTER.0];
    let is_induction =
        |phi| !split.ordered.contains(&phi) && !body.facts.get(body.variable_node(phi)).is_opaque;
    for variable in outer_variables
        .iter()
        .filter(|variable| is_induction(variable.phi))
    {
        writer.copy(variable.node);
    }
    let mut loops: Vec<Loop> = (0..control.headers.len())
        .map(|id| writer.write_loop(LoopId(id)))
        .collect();
    // The next value of one variable may bring in another.
    while let Some(id) =
        (0..loops.len()).find(|&id| loops[id].carried.len() < writer.carried[id].len())
    {
        let carried =
            body.values.variables[id][writer.carried[id][loops[id].carried.len()]].carried;
        loops[id].carried.push(Carried {
            initial: writer.copy(carried.initial),
            next: writer.copy(carried.next),
        });
    }
    if depth(&writer.graph.nodes) > MOST_NODE_DEPTH {
        return Err(Cause::Budget.because("its addresses take too long a chain of operations"));
    }
    let offset_of = |position: &usize| body.state_offset(outer_variables[*position].phi);
    let mut locals = body.accesses.locals.iter();
    let allocates = locals.any(|&local| calls::is_call(local));
    Ok(Summary {
        induction_offsets: writer.carried[LoopId::OUTER.0]
            .iter()
            .map(offset_of)
            .collect(),
        nodes: writer.graph.nodes,
        loops,
        arrays: arrays.list.clone(),
        watches: arrays.watches.clone(),
        state_bytes: body.task.frame.state_bytes,
        ordered_words: tape.outputs.iter().map(|output| output.offset).collect(),
        // A dry run reads its cursors even if no iteration gets to them, which may fault.
        may_always_stop: allocates || split.has_marker() || !body.task.checked_calls.is_empty(),
        seeds: split.seeds.clone(),
    })
}

fn depth(nodes: &[Node]) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    for node in nodes {
        depths.push(
            1 + node
                .operation
                .operands()
                .iter()
                .map(|operand| depths[operand.0])
                .max()
                .unwrap_or_default(),
        );
    }
    depths.into_iter().max().unwrap_or_default()
}

fn needed_addresses(body: &Body, arrays: &Arrays) -> HashSet<NodeId> {
    let values = &body.values;
    let described = (0..body.addresses.len())
        .filter(|&at| arrays.placements[at].treatment == Treatment::Described);
    let mut pending: Vec<NodeId> = described
        .flat_map(|at| [body.addresses[at], body.lengths[at]])
        .collect();
    for id in (0..values.variables.len()).map(LoopId) {
        pending.extend(
            body.facts
                .counting_tests(id, values)
                .flat_map(|exit| [exit.test.left, exit.test.right]),
        );
    }
    let mut reached = HashSet::new();
    while let Some(id) = pending.pop() {
        if !reached.insert(id) {
            continue;
        }
        let node = values.graph.node(id);
        match (node.operation, node.level) {
            (
                Operation::Select {
                    then, otherwise, ..
                },
                _,
            ) => pending.extend([then, otherwise]),
            (Operation::Carried(position), Some(level)) => {
                let carried = values.variables[level.0][position].carried;
                pending.extend([carried.initial, carried.next]);
            }
            (operation, _) => pending.extend(operation.operands()),
        }
    }
    let address_of = |id: NodeId| match values.graph.node(id).operation {
        Operation::Load { address, .. } => Some(address),
        _ => None,
    };
    reached.into_iter().filter_map(address_of).collect()
}

impl Writer<'_> {
    fn copy(&mut self, id: NodeId) -> NodeId {
        if let Some(&copy) = self.copies.get(&id) {
            return copy;
        }
        let node = self.body.values.graph.node(id);
        let fact = self.body.facts.get(id);
        let is_data = matches!(node.operation, Operation::Load { address, .. }
            if !fact.is_fixed() && !self.needed_addresses.contains(&address));
        let copy = match (node.operation, node.level) {
            _ if fact.is_opaque || is_data => {
                self.graph.fresh(Operation::Unknown, node.bits, node.level)
            }
            (Operation::Carried(position), Some(level)) => {
                self.carried[level.0].push(position);
                self.graph.fresh(
                    Operation::Carried(self.carried[level.0].len() - 1),
                    node.bits,
                    node.level,
                )
            }
            (
                Operation::Load {
                    address,
                    is_always_readable,
                },
                Some(_),
            ) => {
                let address = self.copy(address);
                self.graph.fresh(
                    Operation::Load {
                        address,
                        is_always_readable,
                    },
                    node.bits,
                    node.level,
                )
            }
            (operation, _) => {
                let operation = operation.map_operands(|operand| self.copy(operand));
                self.graph.add(operation, node.bits)
            }
        };
        self.copies.insert(id, copy);
        copy
    }

    fn write_loop(&mut self, id: LoopId) -> Loop {
        let body = self.body;
        let header = body.control.headers[id.0];
        let counting: Vec<Exit> = body
            .facts
            .counting_tests(id, &body.values)
            .copied()
            .collect();
        let endings = &body.facts.endings[id.0];
        let mut statements = Vec::new();
        self.write_step(
            Step {
                header,
                block: header,
            },
            &mut statements,
        );
        Loop {
            parent: body.values.graph.parents[id.0],
            carried: Vec::new(),
            has_other_exits: endings.has_others || counting.len() < endings.tests.len(),
            exits: counting
                .iter()
                .map(|&exit| Exit {
                    test: exit.test.map_operands(|side| self.copy(side)),
                    ..exit
                })
                .collect(),
            repeats: self.copy(body.values.repeats[id.0]),
            body: statements,
        }
    }

    /// Writes a step, and all that it is the anchor of.
    fn write_step(&mut self, step: Step, statements: &mut Vec<Statement>) {
        let control = &self.body.control;
        if control.is_inner_loop(step.block, step.header) {
            statements.push(Statement::Loop(control.id(step.block)));
        } else {
            self.write_block(step.block, statements);
        }
        for follower in self.followers.get(&step).cloned().unwrap_or_default() {
            let next = Step {
                block: follower,
                ..step
            };
            if control.follows_anchor[follower] {
                self.write_step(next, statements);
                continue;
            }
            let mut then = Vec::new();
            self.write_step(next, &mut then);
            if then
                .iter()
                .all(|statement| matches!(statement, Statement::Cost { .. }))
            {
                statements.extend(then);
                continue;
            }
            let guard = self.body.values.guards[follower];
            let (tested, is_negated) = self.body.values.graph.split_negation(guard);
            let condition = self.copy(tested);
            let (mut then, mut otherwise) = if is_negated {
                (Vec::new(), then)
            } else {
                (then, Vec::new())
            };
            match statements.last_mut() {
                Some(Statement::Branch {
                    condition: same,
                    then: first,
                    otherwise: second,
                }) if *same == condition => {
                    first.append(&mut then);
                    second.append(&mut otherwise);
                }
                _ => statements.push(Statement::Branch {
                    condition,
                    then,
                    otherwise,
                }),
            }
        }
    }

    fn write_block(&mut self, block: usize, statements: &mut Vec<Statement>) {
        let body = self.body;
        let instructions = body.control.flow.blocks[block].instructions();
        for &(marker, condition) in body.markers.get(&block).into_iter().flatten() {
            let what = body.task.stop_of(marker).what.clone();
            let then = vec![Statement::Stop(what)];
            statements.push(Statement::Branch {
                condition: self.copy(condition),
                then,
                otherwise: Vec::new(),
            });
        }
        let mut pending: BTreeMap<(ArrayId, NodeId), Neighbours> = BTreeMap::new();
        for position in self.accesses.get(&block).cloned().unwrap_or_default() {
            let access = &body.accesses.list[position];
            let array = self.arrays.placements[position].array;
            let is_write = access.is_write;
            let (address, bytes, is_whole) =
                match (self.arrays.placements[position].treatment, access.length) {
                    (Treatment::Watched(_) | Treatment::Stamped(_) | Treatment::Ignored, _) => {
                        continue;
                    }
                    (Treatment::Within { object, bytes }, _) => (
                        self.copy(body.objects[&object]),
                        self.graph.constant(bytes, 64),
                        false,
                    ),
                    (Treatment::Described, Length::Variable(_)) => (
                        self.copy(body.addresses[position]),
                        self.copy(body.lengths[position]),
                        true,
                    ),
                    (Treatment::Described, Length::Fixed(bytes)) => {
                        let (base, offset) =
                            body.values.graph.split_offset(body.addresses[position]);
                        let key = (array, self.copy(base));
                        // Reads are listed first, which must not hide that scratch was written under another name.
                        let is_rival = |(other, own): (&(ArrayId, NodeId), &Neighbours)| {
                            *other != key
                                && self.arrays.list[other.0.0].shift.is_some()
                                && !own.written.is_empty()
                        };
                        if !is_write
                            && self.arrays.list[array.0].shift.is_some()
                            && pending.iter().any(is_rival)
                        {
                            self.flush(&mut pending, statements);
                        }
                        let range = offset..offset.wrapping_add(bytes);
                        let own = pending.entry(key).or_default();
                        if is_write {
                            own.written.push(range);
                            own.written = joined(std::mem::take(&mut own.written), 0);
                        } else if !own
                            .written
                            .iter()
                            .any(|known| known.start <= range.start && range.end <= known.end)
                        {
                            own.read.push(range);
                        }
                        continue;
                    }
                };
            self.flush(&mut pending, statements);
            statements.push(Statement::Access(Access {
                array,
                address,
                bytes,
                is_write,
                is_whole,
            }));
        }
        self.flush(&mut pending, statements);
        let work = instructions.into_iter().map(weight).sum();
        if work > 0 || self.tape.bytes(block) > 0 {
            statements.push(Statement::Cost {
                work,
                tape_bytes: self.tape.bytes(block),
            });
        }
    }

    fn flush(
        &mut self,
        pending: &mut BTreeMap<(ArrayId, NodeId), Neighbours>,
        statements: &mut Vec<Statement>,
    ) {
        for is_write in [false, true] {
            for (&(array, base), own) in pending.iter() {
                let ranges = if is_write { &own.written } else { &own.read };
                for range in joined(ranges.clone(), 0) {
                    let address = self.graph.offset(base, range.start);
                    let bytes = self.graph.constant(range.end.wrapping_sub(range.start), 64);
                    statements.push(Statement::Access(Access {
                        array,
                        address,
                        bytes,
                        is_write,
                        is_whole: true,
                    }));
                }
            }
        }
        pending.clear();
    }
}
