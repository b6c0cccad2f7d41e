//! The few instructions in the user's function that tell whether a call is large enough for the runtime to look at.

use std::collections::HashMap;

use gridlift_llvm::IntPredicate::LLVMIntSLT;
use gridlift_llvm::Opcode::{self, *};
use gridlift_llvm::{Builder, Item};
use gridlift_summary::{LoopId, NodeId, Operation, Operator, Statement, Summary};

use super::extents;

/// How often a loop is taken to run if neither its bounds nor its arrays tell beforehand. The runtime corrects a guess
/// that is too high.
const GUESSED_TRIPS: i64 = 100;
/// A counter that doubles or halves is through its range in about this many.
const GEOMETRIC_TRIPS: i64 = 16;
/// Counts and work are cut off here, so that no product overflows and a `double` holds the result exactly.
const MOST_TRIPS: i64 = 1 << 23;
const MOST_WORK: i64 = 1 << 39;
/// Only this many loops are counted exactly. The others are taken to run as often as the last of those.
const MOST_COUNTED: usize = 12;

/// Counts are worked out in 64 bits, as the runtime finds any wrap-around.
struct Estimator<'a> {
    builder: &'a Builder,
    summary: &'a Summary,
    inputs: &'a HashMap<usize, Item>,
    /// A node may be reached along exponentially many paths, as in a hash, so each result is kept.
    known: HashMap<NodeId, Option<Item>>,
    steps: HashMap<(NodeId, LoopId), Option<i64>>,
    trips: Vec<(LoopId, Item)>,
    has_guessed: bool,
}

/// The simple operations of a call.
pub struct Estimate {
    /// A 64-bit integer.
    pub work: Item,
    /// Whether some loop could not be counted.
    pub is_guess: bool,
}

/// `inputs` has the value at each offset of the frame that is at hand.
pub fn estimate(builder: &Builder, summary: &Summary, inputs: &HashMap<usize, Item>) -> Estimate {
    let mut estimator = Estimator {
        builder,
        summary,
        inputs,
        known: HashMap::new(),
        steps: HashMap::new(),
        trips: Vec::new(),
        has_guessed: false,
    };
    let work = estimator.work(LoopId::OUTER);
    Estimate {
        work,
        is_guess: estimator.has_guessed,
    }
}

impl Estimator<'_> {
    /// The simple operations of a whole loop.
    fn work(&mut self, id: LoopId) -> Item {
        let trips = match self.trips.get(MOST_COUNTED) {
            Some(&(_, last)) => {
                self.has_guessed = true;
                last
            }
            None => {
                let counted = self.count(id);
                self.has_guessed |= counted.is_none();
                let trips = counted
                    .or_else(|| self.extent(id))
                    .unwrap_or(self.builder.word(GUESSED_TRIPS));
                self.trips.push((id, trips));
                // A variable's value depends on whether its loop has been counted yet.
                let summary = self.summary;
                (self.known).retain(|&node, _| summary.node(node).level.is_none());
                trips
            }
        };
        let mut fixed = 1;
        let mut inner = Vec::new();
        gather(&self.summary.loops[id.0].body, &mut fixed, &mut inner);
        let mut body = self.builder.word(fixed as i64);
        for id in inner {
            body = self.builder.binary(LLVMAdd, body, self.work(id));
        }
        let most = self.builder.word(MOST_WORK);
        let whole = self
            .builder
            .binary(LLVMMul, self.builder.unsigned_min(body, most), trips);
        self.builder.unsigned_min(whole, most)
    }

    fn extent(&mut self, id: LoopId) -> Option<Item> {
        let builder = self.builder;
        let most = builder.word(MOST_TRIPS);
        let mut product = builder.word(1);
        for factor in extents::extent(self.summary, id)? {
            let length = builder.unsigned_min(self.value(factor)?, most);
            product = builder.unsigned_min(builder.mul(product, length), most);
        }
        Some(product)
    }

    fn count(&mut self, id: LoopId) -> Option<Item> {
        let summary = self.summary;
        let own = &summary.loops[id.0];
        let (exit, step) = own
            .exits
            .iter()
            .find_map(|exit| {
                let steps = [exit.test.left, exit.test.right].map(|side| self.step_of(side, id));
                Some((exit, steps[0]?.wrapping_sub(steps[1]?))).filter(|&(_, step)| step != 0)
            })
            .or(own.exits.first().map(|exit| (exit, 0)))?;
        let builder = self.builder;
        let sides = [exit.test.left, exit.test.right];
        if step == 0 && sides.iter().any(|&side| self.is_geometric(side, id)) {
            return Some(builder.word(GEOMETRIC_TRIPS));
        }
        let distance = builder.binary(
            LLVMSub,
            self.value(exit.test.right)?,
            self.value(exit.test.left)?,
        );
        let zero = builder.word(0);
        let is_negative = builder.compare(LLVMIntSLT, distance, zero);
        let magnitude = builder.select(
            is_negative,
            builder.binary(LLVMSub, zero, distance),
            distance,
        );
        let stride = sides.iter().find_map(|&side| self.stride_of(side, id));
        let stride = stride.and_then(|stride| self.value(stride));
        let shift = match stride {
            Some(stride) => self.logarithm(stride),
            None => builder.word(step.unsigned_abs().max(1).ilog2().into()),
        };
        let steps = builder.binary(LLVMLShr, magnitude, shift);
        Some(builder.binary(
            LLVMAdd,
            builder.unsigned_min(steps, builder.word(MOST_TRIPS)),
            builder.word(1),
        ))
    }

    /// What a value gains in an iteration of a loop, if that is a plain number.
    fn step_of(&mut self, id: NodeId, level: LoopId) -> Option<i64> {
        if let Some(&known) = self.steps.get(&(id, level)) {
            return known;
        }
        let step = self.compute_step(id, level);
        self.steps.insert((id, level), step);
        step
    }

    fn compute_step(&mut self, id: NodeId, level: LoopId) -> Option<i64> {
        let node = self.summary.node(id);
        let number = |id: NodeId| {
            if let Operation::Constant(n) = self.summary.node(id).operation {
                Some(n)
            } else {
                None
            }
        };
        match node.operation {
            _ if node.level != Some(level) => Some(0),
            Operation::Carried(position) => {
                match self
                    .summary
                    .node(self.summary.loops[level.0].carried[position].next)
                    .operation
                {
                    Operation::Binary(Operator::Add, own, step) if own == id => number(step),
                    _ => None,
                }
            }
            Operation::Binary(Operator::Add, left, right) => Some(
                self.step_of(left, level)?
                    .wrapping_add(self.step_of(right, level)?),
            ),
            Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.step_of(value, level),
            _ => None,
        }
    }

    /// The same for a step that is only known at run time, as in a sieve or a pass of an FFT.
    fn stride_of(&self, id: NodeId, level: LoopId) -> Option<NodeId> {
        let summary = self.summary;
        let moves = |id: NodeId| summary.node(id).level == Some(level);
        match summary.node(id).operation {
            _ if !moves(id) => None,
            Operation::Carried(position) => {
                let next = summary.node(summary.loops[level.0].carried[position].next);
                let Operation::Binary(Operator::Add, left, right) = next.operation else {
                    return None;
                };
                let step = if left == id { right } else { left };
                let is_number = matches!(summary.node(step).operation, Operation::Constant(_));
                ([left, right].contains(&id) && !moves(step) && !is_number).then_some(step)
            }
            Operation::Binary(Operator::Add, left, right) if moves(left) != moves(right) => {
                self.stride_of(if moves(left) { left } else { right }, level)
            }
            Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.stride_of(value, level),
            _ => None,
        }
    }

    /// The position of the highest bit in a number's magnitude. A shift by it is much quicker than a division.
    fn logarithm(&self, number: Item) -> Item {
        let builder = self.builder;
        let may_give_poison = builder.module.integer_type(1).zero();
        let magnitude = builder.call_intrinsic("llvm.abs", &[number, may_give_poison]);
        let positive = builder.binary(LLVMOr, magnitude, builder.word(1));
        let zeros = builder.call_intrinsic("llvm.ctlz", &[positive, may_give_poison]);
        let highest_position = builder.word((u64::BITS - 1).into());
        builder.binary(LLVMSub, highest_position, zeros)
    }

    /// Whether a value follows a variable that each iteration of a loop multiplies or divides.
    fn is_geometric(&self, id: NodeId, level: LoopId) -> bool {
        use Operator::{AShr, LShr, Mul, SDiv, Shl, UDiv};
        let node = self.summary.node(id);
        match node.operation {
            _ if node.level != Some(level) => false,
            Operation::Carried(position) => {
                let next = self.summary.loops[level.0].carried[position].next;
                matches!(
                    self.summary.node(next).operation,
                    Operation::Binary(Shl | LShr | AShr | Mul | UDiv | SDiv, own, _) if own == id
                )
            }
            Operation::Binary(_, value, _)
            | Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.is_geometric(value, level),
            _ => false,
        }
    }

    fn value(&mut self, id: NodeId) -> Option<Item> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let value = self.compute(id);
        self.known.insert(id, value);
        value
    }

    fn widened(&self, value: Item) -> Option<Item> {
        let word = self.builder.module.integer_type(64);
        if value.ty().is_pointer() {
            return Some(self.builder.cast(LLVMPtrToInt, value, word));
        }
        value
            .ty()
            .integer_bits()
            .map(|_| self.builder.resize(value, word, true))
    }

    /// The program may never make this shift, so its distance may be any number.
    fn shift(&self, opcode: Opcode, value: Item, distance: Item) -> Item {
        let builder = self.builder;
        let distance = builder.binary(LLVMAnd, distance, builder.word(63));
        builder.binary(opcode, value, distance)
    }

    fn compute(&mut self, id: NodeId) -> Option<Item> {
        let builder = self.builder;
        let node = self.summary.node(id);
        match node.operation {
            Operation::Constant(number) => Some(builder.word(number)),
            Operation::Input(offset) => self.widened(*self.inputs.get(&offset)?),
            Operation::Load {
                address,
                is_always_readable: true,
            } => {
                let address = builder.cast(
                    LLVMIntToPtr,
                    self.value(address)?,
                    builder.module.pointer_type(),
                );
                self.widened(builder.freeze(
                    builder.load_unaligned(builder.module.integer_type(node.bits), address),
                ))
            }
            // Seen from a loop inside its own, a variable is taken half way, which suits triangles.
            Operation::Carried(position) => {
                let level = node.level?;
                let initial = self.value(self.summary.loops[level.0].carried[position].initial)?;
                let step = self.step_of(id, level);
                let trips = self.trips.iter().find(|&&(counted, _)| counted == level);
                let Some((&(_, trips), step)) = trips.zip(step) else {
                    return Some(initial);
                };
                let half = builder.binary(LLVMLShr, trips, builder.word(1));
                Some(builder.binary(
                    LLVMAdd,
                    initial,
                    builder.binary(LLVMMul, half, builder.word(step)),
                ))
            }
            Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.value(value),
            Operation::Select {
                then, otherwise, ..
            } if node.level.is_none() => self.value(then).or_else(|| self.value(otherwise)),
            Operation::Binary(operator, left, right) => {
                let left = self.value(left)?;
                let right = self.value(right)?;
                let is_less = || builder.compare(LLVMIntSLT, left, right);
                let opcode = match (operator, right.integer()) {
                    (Operator::SMin | Operator::UMin, _) => {
                        return Some(builder.select(is_less(), left, right));
                    }
                    (Operator::SMax | Operator::UMax, _) => {
                        return Some(builder.select(is_less(), right, left));
                    }
                    (Operator::Add, _) => LLVMAdd,
                    (Operator::Sub, _) => LLVMSub,
                    (Operator::Mul, _) => LLVMMul,
                    (Operator::And, _) => LLVMAnd,
                    (Operator::Or, _) => LLVMOr,
                    (Operator::Xor, _) => LLVMXor,
                    (Operator::Shl, _) => return Some(self.shift(LLVMShl, left, right)),
                    (Operator::AShr | Operator::LShr, _) => {
                        return Some(self.shift(LLVMAShr, left, right));
                    }
                    (Operator::SDiv | Operator::UDiv, Some(1..)) => LLVMSDiv,
                    _ => return None,
                };
                Some(builder.binary(opcode, left, right))
            }
            _ => None,
        }
    }
}

/// Adds up the work of some statements outside their loops, and lists those.
fn gather(statements: &[Statement], work: &mut u64, loops: &mut Vec<LoopId>) {
    for statement in statements {
        match statement {
            Statement::Cost { work: more, .. } => *work += more,
            Statement::Loop(id) => loops.push(*id),
            Statement::Branch {
                then, otherwise, ..
            } => {
                gather(then, work, loops);
                gather(otherwise, work, loops);
            }
            Statement::Access(_) | Statement::Stop(_) => {}
        }
    }
}
