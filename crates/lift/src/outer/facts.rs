//! What can be said about each node before the program runs: whether the runtime will be able to bound it.
//!
//! Like roots, these facts only steer choices. The runtime proves whatever a result rests on.

use gridlift_llvm::Opcode::{LLVMAdd, LLVMSub};
use gridlift_summary::{Comparison, Exit, LoopId, NodeId, Operation, Operator, Relation};

use super::accesses::Accesses;
use super::calls;
use super::control::Control;
use super::graph::Graph;
use super::progress::Progress;
use super::values::{Translator, Values, Variable};

/// The runtime follows an address through this many tables that it must scan. Longer chains are watched.
const MOST_LOOKUPS: u8 = 1;

/// A set of loops around a node, as a bit for each depth.
type Depths = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fact {
    /// The runtime cannot bound it.
    pub is_opaque: bool,
    /// It depends on something opaque, if only through a choice between values that are not.
    pub is_unpredictable: bool,
    /// The loops in which it changes.
    changes_in: Depths,
    /// The loops in which a load that it depends on changes its address.
    looks_up_in: Depths,
    /// The length of the longest chain of such loads.
    pub lookups: u8,
}

impl Fact {
    fn union(self, other: Self) -> Self {
        Self {
            is_opaque: self.is_opaque || other.is_opaque,
            is_unpredictable: self.is_unpredictable || other.is_unpredictable,
            changes_in: self.changes_in | other.changes_in,
            looks_up_in: self.looks_up_in | other.looks_up_in,
            lookups: self.lookups.max(other.lookups),
        }
    }

    pub fn changes_at(self, depth: u32) -> bool {
        self.changes_in & bit(depth) != 0
    }

    pub fn looks_up_at(self, depth: u32) -> bool {
        self.looks_up_in & bit(depth) != 0
    }

    /// Whether it is the same throughout a loop at this depth.
    pub fn is_invariant_at(self, depth: u32) -> bool {
        self.changes_in >> depth == 0
    }

    pub fn changes_with_outer_loop(self) -> bool {
        self.changes_at(1)
    }

    pub fn is_fixed(self) -> bool {
        self.changes_in == 0 && !self.is_opaque
    }

    pub fn is_boundable(self) -> bool {
        !self.is_opaque && self.lookups <= MOST_LOOKUPS
    }
}

fn bit(depth: u32) -> Depths {
    1 << depth.min(Depths::BITS - 1)
}

/// The ways in which a loop ends.
#[derive(Clone, Default)]
pub struct Endings {
    /// Comparisons that each iteration makes.
    pub tests: Vec<Exit>,
    pub has_others: bool,
}

pub struct Facts {
    of_nodes: Vec<Fact>,
    pub endings: Vec<Endings>,
    /// For each loop, whether the runtime may be left to go through its iterations one by one.
    is_followable: Vec<bool>,
}

/// Adds the comparisons of which one holds if a bit has some value. Returns whether those are all the ways.
fn alternatives(graph: &Graph, bit: NodeId, value: bool, found: &mut Vec<Comparison>) -> bool {
    match graph.node(bit).operation {
        Operation::Compare(test) => {
            found.push(if value { test } else { test.negated() });
            true
        }
        Operation::Binary(Operator::Xor, inner, one) if graph.as_constant(one) == Some(-1) => {
            alternatives(graph, inner, !value, found)
        }
        Operation::Binary(operator, left, right)
            if operator == if value { Operator::Or } else { Operator::And } =>
        {
            alternatives(graph, left, value, found) & alternatives(graph, right, value, found)
        }
        _ => false,
    }
}

fn endings(translator: &mut Translator, id: LoopId) -> Endings {
    let control = translator.control;
    let latch = control.latch(id);
    let is_unconditional =
        |block: usize| control.level(block) == Some(id) && control.flow.dominates(block, latch);
    let steps_without_wrapping = |variable: &Variable| {
        let steps = variable
            .phi
            .incoming()
            .into_iter()
            .map(|(_, value)| value)
            .filter(|value| value.block().is_some());
        steps
            .into_iter()
            .any(|step| (step.is(LLVMAdd) || step.is(LLVMSub)) && step.never_wraps())
    };
    let mut endings = Endings::default();
    let mut add = |values: &Values, condition: NodeId, is_early: bool| {
        let mut tests = Vec::new();
        let is_complete = alternatives(&values.graph, condition, true, &mut tests);
        for test in tests {
            let is_safe_counter = |side: NodeId| {
                let mut counters = values.variables[id.0]
                    .iter()
                    .filter(|variable| steps_without_wrapping(variable));
                counters.any(|counter| counter.node == side || counter.carried.next == side)
            };
            let never_wraps = values.graph.node(test.left).bits == 64
                || [test.left, test.right].into_iter().any(is_safe_counter);
            endings.tests.push(Exit {
                test,
                never_wraps,
                is_early,
            });
        }
        is_complete
    };
    let mut has_others = false;
    for &edge in &control.exits[id.0] {
        // A loop that had no exit at its latch was given one that depends on the task's own count.
        let condition = translator.direction(edge);
        has_others |= !is_unconditional(edge.from) || !add(translator.values, condition, false);
    }
    if id == LoopId::OUTER {
        for block in (0..control.flow.blocks.len()).filter(|&block| is_unconditional(block)) {
            for marker in control.flow.blocks[block]
                .instructions()
                .into_iter()
                .filter(|item| item.calls(calls::STOP))
            {
                let condition = translator.value(marker.operand(0), block);
                add(translator.values, condition, true);
            }
        }
    }
    Endings {
        has_others,
        ..endings
    }
}

pub fn all_endings(translator: &mut Translator) -> Vec<Endings> {
    (0..translator.control.headers.len())
        .map(|id| endings(translator, LoopId(id)))
        .collect()
}

impl Facts {
    pub fn of(
        values: &Values,
        endings: Vec<Endings>,
        control: &Control,
        accesses: &Accesses,
    ) -> Self {
        let graph = &values.graph;
        let is_followable = |id: LoopId| {
            let has_inner_loop = graph.parents.contains(&Some(id));
            let touches_memory = accesses
                .list
                .iter()
                .any(|access| control.level(access.home) == Some(id));
            id != LoopId::OUTER && (has_inner_loop || !touches_memory)
        };
        let mut facts = Self {
            of_nodes: vec![Fact::default(); graph.nodes.len()],
            is_followable: (0..endings.len())
                .map(|id| is_followable(LoopId(id)))
                .collect(),
            endings,
        };
        facts.settle(values);
        facts
    }

    /// Treats a variable as one that the runtime cannot bound, and likewise all that depends on it.
    pub fn give_up_on(&mut self, variable: NodeId, values: &Values) {
        let fact = &mut self.of_nodes[variable.0];
        if fact.changes_with_outer_loop() {
            fact.is_opaque = true;
            fact.is_unpredictable = true;
            self.settle(values);
        }
    }

    /// Facts only ever grow, and each round carries them once more round the loops.
    fn settle(&mut self, values: &Values) {
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for id in (0..values.graph.nodes.len()).map(NodeId) {
                let fact = self.derive(id, values).union(self.get(id));
                has_changed |= fact != self.get(id);
                self.of_nodes[id.0] = fact;
            }
        }
    }

    pub fn get(&self, id: NodeId) -> Fact {
        self.of_nodes[id.0]
    }

    fn derive(&self, id: NodeId, values: &Values) -> Fact {
        let graph = &values.graph;
        let node = graph.node(id);
        let depth = graph.depth(node.level);
        let of_operands = || {
            node.operation
                .operands()
                .into_iter()
                .map(|id| self.get(id))
                .fold(Fact::default(), Fact::union)
        };
        match node.operation {
            Operation::Unknown => Fact {
                is_opaque: true,
                is_unpredictable: true,
                changes_in: (bit(depth) - 1) << 1,
                ..Fact::default()
            },
            Operation::Carried(position) => {
                let level = node.level.expect("a variable belongs to a loop");
                self.of_variable(values.variables[level.0][position], level, values)
            }
            Operation::AfterLoop { ended, value } => {
                let inner = self.get(value);
                let around = (bit(depth) << 1) - 1;
                let mut fact = inner;
                if inner.changes_at(depth + 1) {
                    fact = fact.union(self.get(values.repeats[ended.0]));
                    fact.is_opaque = inner.is_opaque;
                }
                Fact {
                    changes_in: fact.changes_in & around,
                    looks_up_in: fact.looks_up_in & around,
                    ..fact
                }
            }
            Operation::Load { address, .. } => {
                let fact = self.get(address);
                let lookups = if fact.changes_in == 0 {
                    fact.lookups
                } else {
                    (fact.lookups + 1).min(MOST_LOOKUPS + 1)
                };
                let is_opaque = fact.is_opaque || lookups > MOST_LOOKUPS;
                let is_unpredictable = fact.is_unpredictable || is_opaque;
                Fact {
                    is_opaque,
                    is_unpredictable,
                    looks_up_in: fact.changes_in,
                    lookups,
                    ..fact
                }
            }
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                let arms = self.get(then).union(self.get(otherwise));
                let is_reload = self.get(then).is_fixed()
                    && [then, otherwise].iter().any(|&arm| is_copied(graph, arm));
                if is_reload && arms.is_fixed() {
                    return arms;
                }
                let choice = self.get(condition);
                let is_unpredictable =
                    arms.is_unpredictable || choice.is_unpredictable || choice.looks_up_in != 0;
                Fact {
                    is_unpredictable,
                    changes_in: arms.changes_in | choice.changes_in,
                    ..arms
                }
            }
            Operation::Binary(Operator::And | Operator::Or, left, right) if node.bits == 1 => {
                Fact {
                    is_opaque: self.get(left).is_opaque && self.get(right).is_opaque,
                    ..of_operands()
                }
            }
            _ => of_operands(),
        }
    }

    fn of_variable(&self, variable: Variable, level: LoopId, values: &Values) -> Fact {
        let depth = values.graph.depth(Some(level));
        let mut fact = self
            .get(variable.carried.initial)
            .union(self.get(variable.carried.next));
        let progress = self.progress(variable, level, values);
        if progress == Progress::Steady {
            return fact;
        }
        fact.changes_in |= bit(depth);
        let is_predictable = |fact: Fact| !fact.is_unpredictable && !fact.looks_up_at(depth);
        let is_counted =
            progress == Progress::Linear && self.counting_tests(level, values).next().is_some();
        let is_followed = self.is_followable[level.0]
            && is_predictable(fact)
            && is_predictable(self.get(values.repeats[level.0]));
        if !is_counted && !is_followed {
            fact.is_opaque = true;
            fact.is_unpredictable = true;
        }
        fact
    }

    /// The tests from which the runtime can tell how often a loop runs at most.
    pub fn counting_tests(&self, id: LoopId, values: &Values) -> impl Iterator<Item = &Exit> {
        let depth = values.graph.depth(Some(id));
        self.endings[id.0].tests.iter().filter(move |exit| {
            let both = self.get(exit.test.left).union(self.get(exit.test.right));
            let is_data = both.looks_up_at(depth) || id == LoopId::OUTER && both.is_unpredictable;
            both.is_boundable() && !is_data && exit.test.relation != Relation::Unequal
        })
    }
}

fn is_copied(graph: &Graph, id: NodeId) -> bool {
    matches!(
        graph.node(id).operation,
        Operation::Load { .. } | Operation::Carried(_) | Operation::AfterLoop { .. }
    )
}
