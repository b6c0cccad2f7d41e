//! Gives an inner loop one latch again, where the optimiser has copied its closing test onto several paths.
//!
//! That happens to a loop that skips some iterations, as with `if (i /= j)`, if its body also tests for empty arrays.
//! LLVM then takes the skipping path for a loop of its own. In neither form could the iterations be counted.

use std::collections::HashSet;

use gridlift_llvm::IntPredicate::LLVMIntEQ;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

use super::scalars::HEADER;
use super::task::Task;
use crate::flow::Flow;

/// How many operations deep two tests are compared.
const MOST_DEPTH: u32 = 3;

/// A loop whose closing test has copies.
struct Frayed {
    header: Block,
    /// The header of the loop that the skipping path has become, which follows the other at once.
    inner_header: Option<Block>,
    tests: Vec<Test>,
}

/// A branch that either leaves the loop or starts its next iteration.
#[derive(Clone, Copy)]
struct Test {
    branch: Item,
    /// Which of its successors lies outside.
    exit_side: usize,
}

pub fn unify(task: &Task) {
    let function = task.function();
    while let Some(frayed) = Flow::of(function).and_then(|flow| Frayed::find(&flow)) {
        if let Some(inner_header) = frayed.inner_header {
            merge_headers(frayed.header, inner_header);
        }
        let old_blocks: HashSet<Block> = function.blocks().into_iter().collect();
        // With all values in memory, edges can be moved freely.
        function.run_passes(c"lcssa");
        frayed.put_variables_in_memory();
        function.run_passes(c"reg2mem");
        let mut edge_blocks = function.blocks();
        edge_blocks.retain(|block| !old_blocks.contains(block));
        frayed.join_tests(task);
        function.run_passes(c"mem2reg,instsimplify,dce");
        edge_blocks.into_iter().for_each(Block::bypass_if_empty);
    }
}

impl Frayed {
    fn find(flow: &Flow) -> Option<Self> {
        let inner_headers =
            (HEADER + 1..flow.blocks.len()).filter(|own| flow.loops.contains_key(own));
        inner_headers
            .into_iter()
            .find_map(|header| Self::at(header, flow))
    }

    fn at(header: usize, flow: &Flow) -> Option<Self> {
        let members = &flow.loops[&header];
        let only_chooses = || {
            flow.blocks[header]
                .instructions()
                .iter()
                .all(|own| own.is(LLVMPHI) || own.is(LLVMBr))
        };
        let inner_header = match flow.successors[header][..] {
            [next] if flow.loops.contains_key(&next) && only_chooses() => Some(next),
            _ => None,
        };
        let headers: Vec<usize> = [header].into_iter().chain(inner_header).collect();
        let mut tests = Vec::new();
        let mut closes_inner_loop = false;
        for &block in members {
            let &[first, second] = &flow.successors[block][..] else {
                continue;
            };
            let exit_side = usize::from(members.contains(&first));
            let next = [second, first][exit_side];
            if members.contains(&first) != members.contains(&second)
                && let Some(reached) = header_ahead(next, &headers, flow)
            {
                closes_inner_loop |= reached != header;
                let branch = flow.blocks[block].terminator();
                tests.push(Test { branch, exit_side });
            }
        }
        let (first, others) = tests.split_first()?;
        let is_copy = |test: &Test| {
            let conditions = test
                .branch
                .branch_condition()
                .zip(first.branch.branch_condition());
            test.exit_side == first.exit_side
                && conditions.is_some_and(|(one, other)| are_alike(one, other, MOST_DEPTH))
        };
        (!others.is_empty() && others.iter().all(is_copy)).then(|| Self {
            header: flow.blocks[header],
            inner_header: inner_header
                .filter(|_| closes_inner_loop)
                .map(|own| flow.blocks[own]),
            tests,
        })
    }

    /// Where an exit takes the value that a variable would have next, it loads that from the variable's cell. A total then
    /// stays one chain of values, as the ordered part needs it.
    fn put_variables_in_memory(&self) {
        let variables = phis_of(self.header);
        let at_entry = Builder::at_entry(self.header.function());
        let cells: Vec<Item> = variables
            .iter()
            .map(|own| at_entry.reserve(own.ty()))
            .collect();
        for test in &self.tests {
            let block = test.branch.parent();
            let exit = block.successors()[test.exit_side];
            let next_values: Vec<Item> =
                variables.iter().map(|&own| test.next_value(own)).collect();
            let edge = exit.interpose(&[block]);
            let builder = Builder::before(edge.terminator());
            for phi in phis_of(exit) {
                let side = phi.incoming().iter().position(|&(from, _)| from == edge);
                let side = side.expect("a phi knows each edge") as u32;
                if let Some(variable) = next_values
                    .iter()
                    .position(|&next| next == phi.operand(side))
                {
                    phi.set_operand(side, builder.load(phi.ty(), cells[variable]));
                }
            }
        }
        let first = self.header.instructions()[variables.len()];
        for (&variable, &cell) in variables.iter().zip(&cells) {
            for (from, value) in variable.incoming() {
                Builder::before(from.terminator()).store(value, cell);
            }
        }
        for (variable, cell) in variables.into_iter().zip(cells) {
            variable.replace_by(Builder::before(first).load(variable.ty(), cell));
        }
    }

    /// Each copy only notes its result, and one new latch acts on that.
    fn join_tests(&self, task: &Task) {
        let function = task.function();
        let flow = Flow::of(function).expect("merging two headers leaves natural loops");
        let old_latches = flow.latches(flow.number[&self.header]);
        let old_latches: Vec<Block> = old_latches
            .into_iter()
            .map(|own| flow.blocks[own])
            .collect();
        let latch = self.header.interpose(&old_latches);

        let at_entry = Builder::at_entry(function);
        let bit = task.module().integer_type(1);
        let word = task.module().integer_type(64);
        let [leaves, which] = [bit, word].map(|ty| at_entry.reserve(ty));
        let at_header = Builder::before(self.header.instructions()[0]);
        at_header.store(bit.zero(), leaves);
        at_header.store(word.zero(), which);

        let mut way_out = None;
        for (test, number) in self.tests.iter().zip(0..) {
            let block = test.branch.parent();
            let [exit, next] =
                [test.exit_side, 1 - test.exit_side].map(|side| block.successors()[side]);
            let builder = Builder::before(test.branch);
            let condition = test
                .branch
                .branch_condition()
                .expect("it has two successors");
            builder.store(
                if test.exit_side == 0 {
                    condition
                } else {
                    builder.not(condition)
                },
                leaves,
            );
            builder.store(builder.word(number), which);
            builder.jump(next);
            test.branch.erase();

            let choice = Builder::at_end(function.add_block("way_out"));
            let branch = match way_out {
                None => choice.jump(exit),
                Some(others) => {
                    let is_own =
                        choice.compare(LLVMIntEQ, choice.load(word, which), choice.word(number));
                    choice.branch(is_own, exit, others)
                }
            };
            way_out = Some(branch.parent());
        }
        let old_end = latch.terminator();
        let builder = Builder::before(old_end);
        builder.branch(
            builder.load(bit, leaves),
            way_out.expect("there are tests"),
            self.header,
        );
        old_end.erase();
    }
}

impl Test {
    /// What a phi of the header gets if this test starts another iteration.
    fn next_value(&self, variable: Item) -> Item {
        let block = self.branch.parent();
        let mut path = vec![block, block.successors()[1 - self.exit_side]];
        while let Some(&last) = path.last().filter(|&&last| last != variable.parent()) {
            path.push(last.successors()[0]);
        }
        let take_edge = |value: Item, edge: &[Block]| {
            let is_chosen_here = value.is(LLVMPHI) && value.parent() == edge[1];
            if is_chosen_here {
                along(value, edge[0])
            } else {
                value
            }
        };
        path.windows(2).rev().fold(variable, take_edge)
    }
}

fn phis_of(block: Block) -> Vec<Item> {
    let instructions = block.instructions().into_iter();
    instructions.take_while(|own| own.is(LLVMPHI)).collect()
}

fn along(phi: Item, from: Block) -> Item {
    let way = phi.incoming().into_iter().find(|way| way.0 == from);
    way.expect("a phi knows each edge").1
}

/// Which of some headers a block leads to, without a choice and with nothing that must not run once too often.
fn header_ahead(mut block: usize, headers: &[usize], flow: &Flow) -> Option<usize> {
    let is_harmless = |own: &Item| {
        matches!(
            own.opcode(),
            Some(LLVMPHI | LLVMBr | LLVMAdd | LLVMSub | LLVMGetElementPtr)
        )
    };
    while !headers.contains(&block) {
        let &[next] = &flow.successors[block][..] else {
            return None;
        };
        let is_plain = flow.blocks[block].instructions().iter().all(is_harmless);
        block = (is_plain && !flow.loops.contains_key(&block)).then_some(next)?;
    }
    Some(block)
}

fn are_alike(one: Item, other: Item, depth: u32) -> bool {
    let is_same_operation = match one.opcode() {
        _ if depth == 0 || one.opcode() != other.opcode() => false,
        Some(LLVMICmp) => one.integer_predicate() == other.integer_predicate(),
        Some(LLVMAdd | LLVMSub) => true,
        _ => false,
    };
    let have_alike_operands =
        || (0..2).all(|side| are_alike(one.operand(side), other.operand(side), depth - 1));
    one == other || is_same_operation && have_alike_operands()
}

/// Has the inner loop's latches go to the outer header, which takes over its variables.
fn merge_headers(outer: Block, inner: Block) {
    let outer_phis = phis_of(outer);
    let sources_of = |block: Block| -> Vec<Block> {
        let blocks = block.function().blocks().into_iter();
        let edges = blocks.flat_map(|from| from.successors().into_iter().map(move |to| (from, to)));
        edges
            .filter(|&(_, to)| to == block)
            .map(|(from, _)| from)
            .collect()
    };
    let outer_sources = sources_of(outer);
    let mut latches = sources_of(inner);
    latches.retain(|&from| from != outer);
    for phi in phis_of(inner) {
        let merged = Builder::before(outer.instructions()[0]).phi(phi.ty());
        let initial = along(phi, outer);
        for &from in &outer_sources {
            let is_chosen = outer_phis.contains(&initial);
            merged.add_incoming(
                from,
                if is_chosen {
                    along(initial, from)
                } else {
                    initial
                },
            );
        }
        for &latch in &latches {
            merged.add_incoming(latch, along(phi, latch));
        }
        phi.replace_by(merged);
    }
    for latch in latches {
        for &phi in &outer_phis {
            phi.add_incoming(latch, phi);
        }
        latch.terminator().replace_successor(inner, outer);
    }
}
