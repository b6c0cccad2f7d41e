//! Branches become guards, and natural loops become loop statements.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;

use gridlift_ir::{Callee, Carried, Decline, Kind, Loop, Target, Value, logic};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{LLVMInvoke, LLVMPHI, LLVMRet, LLVMSwitch, LLVMUnreachable};

use super::{Parts, Translator, all_blocks, is_branch, unsupported};
use crate::LoopId;
use crate::extent::{Departure, Extent};
use crate::flow::Flow;

/// The target of a callee's `ret`.
const CALLER: usize = usize::MAX;

/// A region, or a whole callee.
pub(super) struct Body<'a> {
    pub flow: &'a Flow,
    pub blocks: &'a BTreeSet<usize>,
    pub exits: &'a [Departure],
}

#[derive(Clone, Copy)]
struct Edge {
    /// The block or inner loop that it leaves.
    node: usize,
    from: usize,
    to: usize,
    /// When it is taken, given that `node` runs.
    condition: Value,
}

/// A way into a block, and when it is taken.
#[derive(Clone, Copy)]
struct Way {
    from: usize,
    taken: Value,
}

/// The blocks and loops directly inside one loop or body. They form no cycle.
#[derive(Default)]
struct Level {
    edges: Vec<Edge>,
    /// For each node but the first, its dominator, and when it runs given that the dominator does.
    reached: BTreeMap<usize, (usize, Value)>,
}

impl Level {
    /// When `node` runs, given that its dominator `ancestor` does.
    fn predicate(&self, node: usize, ancestor: usize) -> Value {
        match self.reached.get(&node) {
            Some(&(dominator, local)) if node != ancestor => {
                self.predicate(dominator, ancestor) & local
            }
            _ => true.into(),
        }
    }

    fn common_dominator(&self, edges: &[Edge]) -> Option<usize> {
        edges.iter().map(|edge| edge.node).reduce(|mut a, mut b| {
            while a != b {
                if a > b {
                    a = self.reached[&a].0
                } else {
                    b = self.reached[&b].0
                }
            }
            a
        })
    }

    /// One for each edge into `to`, given that `ancestor` runs.
    fn ways(&self, to: usize, ancestor: Option<usize>) -> Vec<Way> {
        let edges = self.edges_to(to);
        let ancestor = ancestor
            .or(self.common_dominator(&edges))
            .unwrap_or_default();
        let way = |edge: &Edge| Way {
            from: edge.from,
            taken: self.predicate(edge.node, ancestor) & edge.condition,
        };
        edges.iter().map(way).collect()
    }

    fn edges_to(&self, to: usize) -> Vec<Edge> {
        self.edges
            .iter()
            .copied()
            .filter(|edge| edge.to == to)
            .collect()
    }
}

impl Body<'_> {
    /// Whether the edge is translated as an exit statement, after which nothing needs to test for it.
    fn leaves_at_once(&self, from: usize, to: usize) -> bool {
        let own_loop = self
            .flow
            .loop_of(from)
            .filter(|header| self.blocks.contains(header));
        to != CALLER
            && !self.blocks.contains(&to)
            && own_loop.is_none_or(|header| self.flow.is_failure(header, from, to))
    }

    /// Whether every way on from `start` that stays in the region passes `node`, before the level's end.
    fn always_reaches(&self, start: usize, node: usize, level: &Level, nodes: &[usize]) -> bool {
        let mut pending = vec![start];
        let mut seen = HashSet::from([node]);
        while let Some(at) = pending.pop() {
            for edge in level.edges.iter().filter(|edge| edge.node == at) {
                if edge.to > node || edge.to <= at || !nodes.contains(&edge.to) {
                    return false;
                }
                pending.extend(seen.insert(edge.to).then_some(edge.to));
            }
        }
        true
    }
}

impl Translator<'_> {
    pub(super) fn whole_region(&mut self, body: &Body, extent: &Extent) -> Result<(), Decline> {
        let level = extent.level(body.flow);
        let inner = body
            .blocks
            .iter()
            .copied()
            .filter(|&node| node != extent.entry && body.flow.parent[node] == level);
        self.level(body, &[vec![extent.entry], inner.collect()].concat(), None)
            .map(drop)
    }

    /// Inlines a function, and returns its result.
    pub(super) fn whole_function(&mut self, flow: &Flow) -> Result<Parts, Decline> {
        let body = Body {
            flow,
            blocks: &all_blocks(flow),
            exits: &[],
        };
        let nodes: Vec<_> = body
            .blocks
            .iter()
            .copied()
            .filter(|&node| flow.parent[node].is_none())
            .collect();
        let level = self.level(&body, &nodes, None)?;
        let returned = |from: usize| flow.blocks[from].terminator().operands().first().copied();
        self.merge(&level.ways(CALLER, None), returned)
    }

    fn level(
        &mut self,
        body: &Body,
        nodes: &[usize],
        header: Option<usize>,
    ) -> Result<Level, Decline> {
        let outer_guard = self.guard;
        let mut level = Level::default();
        for &node in nodes {
            let ways = level.ways(node, None);
            if ways.is_empty() && node != nodes[0] && !self.context.avoided.is_empty() {
                continue;
            }
            if let Some(dominator) = level.common_dominator(&level.edges_to(node)) {
                let certain = body.always_reaches(dominator, node, &level, nodes);
                let local = if certain {
                    true.into()
                } else {
                    logic::minimise(logic::any(ways.iter().map(|way| way.taken)))
                };
                level.reached.insert(node, (dominator, local));
            }
            self.guard = outer_guard & level.predicate(node, nodes[0]);
            let whole = body.blocks.contains(&node);
            let edges = if whole && Some(node) != header && body.flow.loops.contains_key(&node) {
                self.inner_loop(body, node, &ways)?
            } else {
                if whole {
                    self.block(body.flow, node, &ways)?;
                }
                self.branches(body.flow, node)?
            };
            let mut kept = Vec::new();
            let outermost = header.is_none();
            for edge in edges {
                let leaves = outermost && edge.to != CALLER && !body.blocks.contains(&edge.to);
                if leaves || body.leaves_at_once(edge.from, edge.to) {
                    self.exit(body, edge)?
                } else if edge.to != CALLER
                    && self.context.avoided.contains(&body.flow.blocks[edge.to])
                {
                    self.rule_out(edge)
                } else {
                    kept.push(edge)
                }
            }
            if let [only] = &mut kept[..] {
                only.condition = true.into();
            }
            level.edges.extend(kept);
        }
        self.guard = outer_guard;
        Ok(level)
    }

    fn exit(&mut self, body: &Body, edge: Edge) -> Result<(), Decline> {
        let number = body
            .exits
            .iter()
            .position(|exit| (exit.from, exit.to) == (edge.from, edge.to));
        let number = number.expect("every edge out of a region is one of its exits");
        let values = body.exits[number]
            .live
            .iter()
            .map(|&live| self.value(live))
            .collect::<Result<Vec<_>, _>>()?;
        self.line = body.flow.blocks[edge.from].terminator().line();
        self.push(
            edge.condition,
            Kind::Exit {
                target: Target::Source(number as u32),
                values: values.concat(),
            },
        );
        Ok(())
    }

    fn rule_out(&mut self, edge: Edge) {
        let fatal = Kind::Call {
            callee: Callee::Fatal("abort".into()),
            arguments: Vec::new(),
            results: Vec::new(),
        };
        self.push(edge.condition, fatal);
    }

    fn block(&mut self, flow: &Flow, node: usize, ways: &[Way]) -> Result<(), Decline> {
        let instructions = flow.blocks[node].instructions();
        for &item in &instructions[..instructions.len() - 1] {
            if !item.is(LLVMPHI) {
                self.instruction(item)?;
            } else if !ways.is_empty() {
                let merged = self.phi(flow, item, ways)?;
                self.known.insert(item, merged);
            }
        }
        Ok(())
    }

    fn phi(&mut self, flow: &Flow, phi: Item, ways: &[Way]) -> Result<Parts, Decline> {
        let incoming = phi.incoming();
        self.merge(ways, |from| {
            incoming
                .iter()
                .find(|&&(block, _)| block == flow.blocks[from])
                .map(|&(_, value)| value)
        })
    }

    /// The value that arrives by whichever of `ways` is taken.
    fn merge(
        &mut self,
        ways: &[Way],
        arriving: impl Fn(usize) -> Option<Item>,
    ) -> Result<Parts, Decline> {
        let mut choices: Vec<(Parts, Value)> = Vec::new();
        for &Way { from, taken } in ways {
            let Some(item) = arriving(from) else { continue };
            let parts = self.value(item)?;
            match choices.iter_mut().find(|choice| choice.0 == parts) {
                Some(same) => same.1 = logic::minimise(same.1 | taken),
                None => choices.push((parts, taken)),
            }
        }
        // The earliest arrival is the default, because later ones tend to be computed from it.
        let pick = |(otherwise, _): (Parts, Value), (chosen, taken): (Parts, Value)| {
            (
                chosen
                    .into_iter()
                    .zip(otherwise)
                    .map(|(a, b)| taken.select(a, b))
                    .collect(),
                taken,
            )
        };
        Ok(choices
            .into_iter()
            .reduce(pick)
            .map_or_else(Vec::new, |merged| merged.0))
    }

    fn branches(&mut self, flow: &Flow, node: usize) -> Result<Vec<Edge>, Decline> {
        let last = flow.blocks[node].terminator();
        let edge = |to, condition| Edge {
            node,
            from: node,
            to,
            condition,
        };
        let conditions = if last.is(LLVMRet) {
            return Ok(vec![edge(CALLER, true.into())]);
        } else if last.is(LLVMUnreachable) {
            return Ok(Vec::new());
        } else if last.is(LLVMSwitch) {
            let key = self.scalar_or_word(last.operand(0))?;
            let cases = (1..flow.successors[node].len() as u32)
                .map(|case| Ok(key.equals(self.scalar_or_word(last.case_value(case))?)));
            let cases = cases.collect::<Result<Vec<_>, Decline>>()?;
            [vec![!logic::any(cases.iter().copied())], cases].concat()
        } else if last.is(LLVMInvoke) {
            // No call that a region can hold throws.
            self.instruction(last)?;
            vec![true.into()]
        } else if is_branch(last) {
            let test = last
                .branch_condition()
                .map_or(Ok(true.into()), |test| self.scalar(test))?;
            vec![test, !test]
        } else {
            return Err(unsupported(
                "a computed jump, or the handling of an exception",
                last,
            ));
        };
        let mut edges: Vec<Edge> = Vec::new();
        for (&to, condition) in flow.successors[node].iter().zip(conditions) {
            match edges.iter_mut().find(|known| known.to == to) {
                Some(known) => known.condition = known.condition | condition,
                None => edges.push(edge(to, condition)),
            }
        }
        Ok(edges)
    }

    /// What a phi of the region's first loop starts as.
    fn first_value(&mut self, flow: &Flow, header: usize, phi: Item) -> Result<Parts, Decline> {
        let is_outside = |from| flow.number.get(&from).is_none_or(|&from| from < header);
        let mut starts = phi
            .incoming()
            .into_iter()
            .filter(|&(block, _)| is_outside(block))
            .map(|(_, value)| value);
        match starts.next() {
            Some(first) if starts.all(|other| other == first) => self.value(first),
            _ => self.input(phi, true),
        }
    }

    /// Gives the phis of a loop's header their variables, and returns those with their first values.
    fn carry(
        &mut self,
        flow: &Flow,
        header: usize,
        phis: &[Item],
        ways: &[Way],
    ) -> Result<Vec<Carried>, Decline> {
        let mut carried = Vec::new();
        for &phi in phis {
            let initial = if ways.is_empty() {
                self.first_value(flow, header, phi)?
            } else {
                self.phi(flow, phi, ways)?
            };
            self.note_loads(phi)?;
            let current = self.variables_for(phi)?;
            let start = |(initial, &current): (Value, &Value)| Carried {
                current,
                initial,
                next: current,
                result: current.renewed(),
            };
            carried.extend(initial.into_iter().zip(&current).map(start));
            self.known.insert(phi, current);
        }
        Ok(carried)
    }

    /// Translates a loop, and returns the edges by which it ends.
    fn inner_loop(
        &mut self,
        body: &Body,
        header: usize,
        ways: &[Way],
    ) -> Result<Vec<Edge>, Decline> {
        let flow = body.flow;
        let phis: Vec<_> = flow.blocks[header]
            .instructions()
            .into_iter()
            .filter(|item| item.is(LLVMPHI))
            .collect();
        let mut carried = self.carry(flow, header, &phis, ways)?;
        let outer_block = mem::take(&mut self.output.body);
        let guard = mem::replace(&mut self.guard, true.into());
        let locals = self.reserve_locals(flow, header)?;
        let nodes: Vec<_> = flow
            .members(header)
            .into_iter()
            .filter(|&n| n == header || flow.parent[n] == Some(header))
            .collect();
        let level = self.level(body, &nodes, Some(header))?;
        let next = phis
            .iter()
            .map(|&phi| self.phi(flow, phi, &level.ways(header, None)))
            .collect::<Result<Vec<_>, _>>()?;
        carried
            .iter_mut()
            .zip(next.concat())
            .for_each(|(carried, next)| carried.next = next);
        let repeat = logic::minimise(logic::any(
            level
                .ways(header, Some(header))
                .into_iter()
                .map(|way| way.taken),
        ));
        let counter = Value::variable(gridlift_ir::Type::I64);
        let statements = mem::replace(&mut self.output.body, outer_block);
        let mut built = Loop {
            limit: None,
            repeat,
            carried,
            ..Loop::counted(counter, counter, statements)
        };

        let members = &flow.loops[&header];
        let varying = built.varying();
        let mut afterwards = |value: Value| {
            if !value.uses_any(|variable| varying.contains(variable)) {
                return value;
            }
            let known = built
                .carried
                .iter()
                .find(|carried| carried.next == value)
                .copied();
            let passed = known.unwrap_or_else(|| Carried {
                next: value,
                ..Carried::new(value.like(0))
            });
            built.carried.extend(known.is_none().then_some(passed));
            passed.result
        };
        let ends = level
            .edges
            .iter()
            .filter(|edge| !members.contains(&edge.to));
        let taken = |edge: &Edge| level.predicate(edge.node, header) & edge.condition;
        let is_sole_end = ends.clone().count() == 1;
        let mut condition = |edge: &Edge| {
            if is_sole_end {
                true.into()
            } else {
                afterwards(taken(edge))
            }
        };
        let ends = ends
            .map(|edge| Edge {
                node: header,
                condition: condition(edge),
                ..*edge
            })
            .collect();
        for item in members
            .iter()
            .flat_map(|&block| flow.blocks[block].instructions())
        {
            let used_later = item
                .users()
                .into_iter()
                .any(|user| flow.home(user).is_some_and(|at| !members.contains(&at)));
            if let Some(parts) = self.known.get_mut(&item).filter(|_| used_later) {
                for part in parts.iter_mut() {
                    *part = afterwards(*part);
                }
            }
        }
        self.release_locals(locals);
        if self.callers.is_empty() {
            self.output.loops.insert(counter, LoopId(header));
        }
        self.output.facts.of_mut(counter).counter_in_region = Some(counter);
        self.guard = guard;
        self.line = flow.loop_branch(header).line();
        self.push(true.into(), Kind::Loop(Box::new(built)));
        Ok(ends)
    }
}
