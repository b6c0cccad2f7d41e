//! Translates a task's integers, pointers and branches into nodes.

use std::collections::HashMap;

use gridlift_llvm::IntPredicate::*;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Ty};
use gridlift_summary::{
    Carried, Comparison, LOCAL_MEMORY, LoopId, NodeId, Operation, Operator, Relation,
};

use super::accesses::Accesses;
use super::control::{Control, Edge};
use super::graph::Graph;
use super::roots::{self, Part};
use super::task::Task;

/// The made-up addresses of an iteration's own allocations are this far apart.
const LOCAL_SPACING: i64 = 1 << 44;

/// A phi at the head of a loop.
#[derive(Clone, Copy)]
pub struct Variable {
    pub phi: Item,
    pub node: NodeId,
    pub carried: Carried,
    /// Whether the host starts it with a value from memory.
    pub is_preloaded: bool,
}

/// A task as nodes.
pub struct Values {
    pub graph: Graph,
    /// The variables of each loop that have nodes.
    pub variables: Vec<Vec<Variable>>,
    /// For each step, when it runs, given that its anchor does.
    pub guards: Vec<NodeId>,
    /// For each loop, when another iteration follows.
    pub repeats: Vec<NodeId>,
    known: HashMap<Item, NodeId>,
}

/// The width of a value that a node can stand for. Floating-point numbers are only ever copied.
pub fn bits_of(ty: Ty, task: &Task) -> Option<u32> {
    match ty.integer_bits() {
        Some(bits) => (bits <= 64).then_some(bits),
        None => {
            (ty.is_pointer() || ty.is_real()).then(|| 8 * task.module().layout().size(ty) as u32)
        }
    }
}

/// All that the translation reads, and the frame, which gains the addresses of global variables.
pub struct Translator<'a> {
    pub task: &'a mut Task,
    pub control: &'a Control,
    pub accesses: &'a Accesses,
    pub values: &'a mut Values,
}

impl Values {
    /// The node of an instruction, as its own block sees it.
    pub fn node_of(&self, instruction: Item) -> Option<NodeId> {
        self.known.get(&instruction).copied()
    }

    pub fn of(task: &mut Task, control: &Control, accesses: &Accesses) -> Self {
        let mut graph = Graph::default();
        graph.parents = control
            .headers
            .iter()
            .map(|&header| control.flow.parent[header].map(|h| control.id(h)))
            .collect();
        let always = graph.truth(true);
        let mut values = Self {
            graph,
            variables: vec![Vec::new(); control.headers.len()],
            guards: vec![always; control.flow.blocks.len()],
            repeats: Vec::new(),
            known: HashMap::new(),
        };
        let mut translator = Translator {
            task,
            control,
            accesses,
            values: &mut values,
        };
        (0..control.flow.blocks.len()).for_each(|block| translator.block(block));
        (0..control.headers.len()).for_each(|id| translator.close_loop(LoopId(id)));
        values
    }
}

impl Translator<'_> {
    fn block(&mut self, block: usize) {
        let control = self.control;
        if !control.follows_anchor[block] {
            let ways = control.flow.predecessors[block]
                .iter()
                .filter(|&&from| from < block);
            let mut guard = self.values.graph.truth(false);
            for &from in ways {
                let taken = self.arrival(Edge { from, to: block });
                guard = self.values.graph.binary(Operator::Or, guard, taken);
            }
            self.values.guards[block] = guard;
        }
        for instruction in control.flow.blocks[block].instructions() {
            if let Some(bits) = bits_of(instruction.ty(), self.task) {
                let node = self.compute(instruction, bits, block);
                let node = node.unwrap_or_else(|| {
                    self.values
                        .graph
                        .fresh(Operation::Unknown, bits, control.level(block))
                });
                self.values.known.insert(instruction, node);
            }
        }
    }

    fn close_loop(&mut self, id: LoopId) {
        let header = self.control.headers[id.0];
        let latch = self.control.latch(id);
        for position in 0..self.values.variables[id.0].len() {
            for (from, value) in self.values.variables[id.0][position].phi.incoming() {
                let from = self.control.flow.number[&from];
                let node = self.value(value, from);
                if from == latch {
                    self.values.variables[id.0][position].carried.next =
                        self.values.graph.seen_from(node, Some(id));
                } else {
                    let parent = self.values.graph.parents[id.0];
                    self.values.variables[id.0][position].carried.initial =
                        self.values.graph.seen_from(node, parent);
                }
            }
        }
        let repeats = self.edge_guard(
            Edge {
                from: latch,
                to: header,
            },
            header,
            header,
        );
        self.values.repeats.push(repeats);
    }

    /// When a forward edge is taken, given that its target's anchor runs.
    fn arrival(&mut self, edge: Edge) -> NodeId {
        match self.control.flow.parent[edge.to] {
            Some(header) => self.edge_guard(edge, header, self.control.anchors[edge.to]),
            None => self.values.graph.truth(true),
        }
    }

    /// When a branch goes one way.
    pub fn direction(&mut self, edge: Edge) -> NodeId {
        let targets = &self.control.flow.successors[edge.from];
        let condition = self.control.flow.blocks[edge.from]
            .terminator()
            .branch_condition();
        let Some(condition) = condition.filter(|_| targets[0] != targets[1]) else {
            return self.values.graph.truth(true);
        };
        let holds = self.value(condition, edge.from);
        if targets[0] == edge.to {
            holds
        } else {
            self.values.graph.not(holds)
        }
    }

    /// When an edge is taken in an iteration of a loop, given that one of its steps runs.
    fn edge_guard(&mut self, edge: Edge, header: usize, given: usize) -> NodeId {
        let control = self.control;
        let mut step = control.step_of(edge.from, header);
        let mut guard = if !control.is_inner_loop(step, header) {
            self.direction(edge)
        } else if control.exits[control.id(step).0].len() == 1 {
            self.values.graph.truth(true)
        } else {
            let in_last_iteration = self.edge_guard(edge, step, step);
            self.values
                .graph
                .seen_from(in_last_iteration, Some(control.id(header)))
        };
        while step != given {
            guard = self
                .values
                .graph
                .binary(Operator::And, self.values.guards[step], guard);
            step = control.anchors[step];
        }
        guard
    }

    /// The node of a value that has one, as a block sees it.
    pub fn value(&mut self, item: Item, user: usize) -> NodeId {
        let node = match self.values.known.get(&item) {
            Some(&node) => node,
            None => {
                let node = self.constant(item);
                self.values.known.insert(item, node);
                node
            }
        };
        self.values.graph.seen_from(node, self.control.level(user))
    }

    /// A value of any type as a node, which is unknown if the type has none.
    pub fn any_value(&mut self, item: Item, user: usize) -> NodeId {
        match bits_of(item.ty(), self.task) {
            Some(_) => self.value(item, user),
            None => self
                .values
                .graph
                .fresh(Operation::Unknown, 64, self.control.level(user)),
        }
    }

    fn constant(&mut self, item: Item) -> NodeId {
        let bits = bits_of(item.ty(), self.task).unwrap_or(64);
        if let Some(number) = item.integer().or(item.is_zero_or_undefined().then_some(0)) {
            return self.values.graph.constant(number, bits);
        }
        if item.is(LLVMGetElementPtr)
            && let Some(address) = self.address(item, 0)
        {
            return address;
        }
        if item.is_parameter() || item.ty().is_real() {
            return self.values.graph.fresh(Operation::Unknown, bits, None);
        }
        let offset = self.task.frame.input(item, self.task.module().layout());
        self.values.graph.add(Operation::Input(offset), bits)
    }

    /// The constant part comes last, so that neighbouring accesses share the rest.
    fn address(&mut self, item: Item, block: usize) -> Option<NodeId> {
        let base = self.operand(item, 0, block)?;
        let (mut address, mut offset) = self.values.graph.split_offset(base);
        for part in roots::parts(item, self.task.module().layout()) {
            match part {
                Part::Bytes(bytes) => offset = offset.wrapping_add(bytes),
                Part::Scaled { index, bytes } => {
                    let index = bits_of(index.ty(), self.task).map(|_| self.value(index, block))?;
                    let graph = &mut self.values.graph;
                    let index = graph.resize(index, 64, true);
                    let (index, shift) = graph.split_offset(index);
                    let scale = graph.constant(bytes, 64);
                    let scaled = graph.binary(Operator::Mul, index, scale);
                    address = graph.binary(Operator::Add, address, scaled);
                    offset = offset.wrapping_add(shift.wrapping_mul(bytes));
                }
            }
        }
        Some(self.values.graph.offset(address, offset))
    }

    fn operand(&mut self, instruction: Item, position: u32, block: usize) -> Option<NodeId> {
        let operand = instruction.operand(position);
        bits_of(operand.ty(), self.task).map(|_| self.value(operand, block))
    }

    fn binary(&mut self, operator: Operator, instruction: Item, block: usize) -> Option<NodeId> {
        let left = self.operand(instruction, 0, block)?;
        let right = self.operand(instruction, 1, block)?;
        Some(self.values.graph.binary(operator, left, right))
    }

    /// `None` for a value that the summary does not follow.
    fn compute(&mut self, instruction: Item, bits: u32, block: usize) -> Option<NodeId> {
        if let Some(offset) = self.task.input_offset(instruction) {
            return Some(self.values.graph.add(Operation::Input(offset), bits));
        }
        if let Some(number) = self
            .accesses
            .locals
            .iter()
            .position(|&local| local == instruction)
        {
            return Some(
                self.values
                    .graph
                    .constant(LOCAL_MEMORY + number as i64 * LOCAL_SPACING, bits),
            );
        }
        let operator = match instruction.opcode()? {
            LLVMAdd => Operator::Add,
            LLVMOr if instruction.is_disjoint_or() && bits > 1 => Operator::Add,
            LLVMSub => Operator::Sub,
            LLVMMul => Operator::Mul,
            LLVMUDiv => Operator::UDiv,
            LLVMSDiv => Operator::SDiv,
            LLVMURem => Operator::URem,
            LLVMSRem => Operator::SRem,
            LLVMShl => Operator::Shl,
            LLVMLShr => Operator::LShr,
            LLVMAShr => Operator::AShr,
            LLVMAnd => Operator::And,
            LLVMOr => Operator::Or,
            LLVMXor => Operator::Xor,
            opcode @ (LLVMSExt | LLVMZExt | LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr
            | LLVMFreeze) => {
                let value = self.operand(instruction, 0, block)?;
                let is_signed =
                    opcode == LLVMSExt || opcode == LLVMZExt && instruction.extends_non_negative();
                return Some(self.values.graph.resize(value, bits, is_signed));
            }
            LLVMGetElementPtr => return self.address(instruction, block),
            LLVMICmp => return self.comparison(instruction, block),
            LLVMSelect => {
                let [condition, then, otherwise] =
                    [0, 1, 2].map(|position| self.operand(instruction, position, block));
                return Some(self.values.graph.select(condition?, then?, otherwise?));
            }
            LLVMPHI => return self.phi(instruction, bits, block),
            LLVMLoad => return self.load(instruction, bits, block),
            LLVMCall => return self.intrinsic(instruction, bits, block),
            LLVMExtractValue => return self.checked_arithmetic(instruction, block),
            _ => return None,
        };
        self.binary(operator, instruction, block)
    }

    fn comparison(&mut self, instruction: Item, block: usize) -> Option<NodeId> {
        let first = self.operand(instruction, 0, block)?;
        let second = self.operand(instruction, 1, block)?;
        let predicate = instruction.integer_predicate();
        let relation = match predicate {
            LLVMIntEQ => Relation::Equal,
            LLVMIntNE => Relation::Unequal,
            LLVMIntULT | LLVMIntSLT | LLVMIntUGT | LLVMIntSGT => Relation::Less,
            LLVMIntULE | LLVMIntSLE | LLVMIntUGE | LLVMIntSGE => Relation::AtMost,
        };
        let is_signed = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
        let is_mirrored = matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE);
        let [left, right] = if is_mirrored {
            [second, first]
        } else {
            [first, second]
        };
        Some(self.values.graph.add(
            Operation::Compare(Comparison {
                relation,
                is_signed,
                left,
                right,
            }),
            1,
        ))
    }

    fn phi(&mut self, phi: Item, bits: u32, block: usize) -> Option<NodeId> {
        let control = self.control;
        if control.flow.loops.contains_key(&block) {
            let id = control.id(block);
            let position = self.values.variables[id.0].len();
            let node = self
                .values
                .graph
                .fresh(Operation::Carried(position), bits, Some(id));
            let start = phi
                .operands()
                .into_iter()
                .find_map(|value| self.task.input_offset(value));
            let original = start
                .filter(|_| id == LoopId::OUTER)
                .and_then(|offset| self.task.frame.value_at(offset));
            let is_preloaded = original.is_some_and(|phi| {
                phi.operands()
                    .iter()
                    .any(|value| value.is(LLVMLoad) || value.is(LLVMPHI))
            });
            let carried = Carried {
                initial: node,
                next: node,
            };
            self.values.variables[id.0].push(Variable {
                phi,
                node,
                carried,
                is_preloaded,
            });
            return Some(node);
        }
        let mut merged = None;
        for (from, value) in phi.incoming() {
            let value = self.value(value, block);
            merged = Some(match merged {
                Some(otherwise) => {
                    let taken = self.arrival(Edge {
                        from: control.flow.number[&from],
                        to: block,
                    });
                    self.values.graph.select(taken, value, otherwise)
                }
                None => value,
            });
        }
        merged
    }

    fn load(&mut self, load: Item, bits: u32, block: usize) -> Option<NodeId> {
        let place = roots::displaced(self.task, load.operand(0));
        let is_unchanged = match self.accesses.of_instruction(load).next() {
            Some(access) => {
                self.accesses.is_likely_unchanged(access) && !self.accesses.may_be_local(access)
            }
            None => place.base.is_read_only_variable(),
        };
        if !is_unchanged || ![1, 8, 16, 32, 64].contains(&bits) {
            return None;
        }
        let readable_bytes = match roots::object_size(place.base, self.task) {
            Some(size) => size,
            None if place.base.is_global_variable()
                && place.base.is_present()
                && place.offset == 0 =>
            {
                bits.div_ceil(8).into()
            }
            None => place.base.dereferenceable_bytes(),
        };
        let is_always_readable = !place.is_indexed
            && place.offset >= 0
            && place.offset + i64::from(bits.div_ceil(8)) <= readable_bytes;
        let address = self.operand(load, 0, block)?;
        let operation = Operation::Load {
            address,
            is_always_readable,
        };
        // The runtime refuses a loop that changes a fixed cell. Two loads from any other place may differ.
        Some(match self.values.graph.node(address).level {
            None => self.values.graph.add(operation, bits),
            level => self.values.graph.fresh(operation, bits, level),
        })
    }

    fn intrinsic(&mut self, call: Item, bits: u32, block: usize) -> Option<NodeId> {
        let name = call.callee().name();
        let operator = match name.strip_prefix("llvm.")?.rsplit_once('.')?.0 {
            "smin" => Operator::SMin,
            "smax" => Operator::SMax,
            "umin" => Operator::UMin,
            "umax" => Operator::UMax,
            "expect" => return self.operand(call, 0, block),
            "usub.sat" => {
                let max = self.binary(Operator::UMax, call, block)?;
                let subtrahend = self.operand(call, 1, block)?;
                return Some(self.values.graph.binary(Operator::Sub, max, subtrahend));
            }
            "abs" => {
                let value = self.operand(call, 0, block)?;
                let zero = self.values.graph.constant(0, bits);
                let negated = self.values.graph.binary(Operator::Sub, zero, value);
                return Some(self.values.graph.binary(Operator::SMax, value, negated));
            }
            _ => return None,
        };
        self.binary(operator, call, block)
    }

    /// The wrapped result of an operation that also tells whether it has overflowed.
    fn checked_arithmetic(&mut self, extraction: Item, block: usize) -> Option<NodeId> {
        let call = extraction.operand(0);
        let name =
            (call.calls("llvm.") && extraction.indices() == [0]).then(|| call.callee().name())?;
        let operator = match name.strip_prefix("llvm.")?.split_once(".with.overflow")?.0 {
            "sadd" | "uadd" => Operator::Add,
            "ssub" | "usub" => Operator::Sub,
            _ => Operator::Mul,
        };
        self.binary(operator, call, block)
    }
}
