//! How each value differs from lane to lane, and which lanes reach each block.
//!
//! The analysis starts from the best case and goes round until nothing gets worse.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Layout, Ty};
use gridlift_summary::LoopId;

use super::{Subject, operations};
use crate::outer::control::Edge;
use crate::outer::progress::Progress;
use crate::outer::roots::{self, Part};

/// The form in which a value is kept for all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One value serves them all.
    Uniform,
    /// An integer or a pointer that gains the same from each lane to the next.
    Linear(Slope),
    /// One value for each lane.
    Scalars,
    Vector,
}

/// What is known about a linear value. Whatever its type, it is computed in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slope {
    /// What it gains, if that is a plain number.
    pub step: Option<i64>,
    /// Whether those 64 bits are the value with its sign extended. If not, only the value's own bits are right.
    pub is_exact: bool,
}

/// The lanes that run a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    All,
    /// Those that arrive at this step by one of its edges.
    Arriving(usize),
    /// Those that have not yet left the loop with this header.
    Looping(usize),
}

pub struct Shapes<'a> {
    subject: Subject<'a>,
    values: HashMap<Item, Shape>,
    /// For each block.
    lanes: Vec<Lanes>,
    /// For each step. It differs from `lanes` at the header of a divergent loop.
    entering: Vec<Lanes>,
    /// The headers of the loops that some lanes may leave before others.
    divergent_loops: HashSet<usize>,
}

impl Shape {
    /// The form of a value about which nothing is known.
    pub fn varying(ty: Ty) -> Self {
        if operations::fits_lane(ty) {
            Self::Vector
        } else {
            Self::Scalars
        }
    }

    fn slope(self) -> Option<Slope> {
        match self {
            Self::Uniform => Some(Slope {
                step: Some(0),
                is_exact: true,
            }),
            Self::Linear(slope) => Some(slope),
            Self::Scalars | Self::Vector => None,
        }
    }

    /// What it gains from lane to lane, if that is a plain number.
    pub fn step(self) -> Option<i64> {
        self.slope()?.step
    }

    /// A form that can hold either.
    fn join(self, other: Self) -> Self {
        match (self.slope(), other.slope()) {
            _ if self == other => self,
            (Some(one), Some(two)) => Self::Linear(Slope {
                step: one.step.filter(|_| one.step == two.step),
                is_exact: one.is_exact && two.is_exact,
            }),
            _ if self == Self::Vector || other == Self::Vector => Self::Vector,
            _ => Self::Scalars,
        }
    }
}

impl<'a> Shapes<'a> {
    pub fn of(subject: Subject<'a>) -> Self {
        let flow = &subject.body.control.flow;
        let all = vec![Lanes::All; flow.blocks.len()];
        let mut shapes = Self {
            subject,
            values: HashMap::new(),
            lanes: all.clone(),
            entering: all,
            divergent_loops: HashSet::new(),
        };
        while shapes.go_round() {}
        shapes
    }

    /// The shape of an instruction where it is computed.
    pub fn of_value(&self, value: Item) -> Shape {
        self.values.get(&value).copied().unwrap_or(Shape::Uniform)
    }

    /// The shape of a value where a block uses it.
    pub fn seen_from(&self, value: Item, block: usize) -> Shape {
        let flow = &self.subject.body.control.flow;
        let own_loop = flow.home(value).and_then(|home| flow.loop_of(home));
        if own_loop.is_some_and(|header| !flow.loops[&header].contains(&block)) {
            self.after_its_loop(value)
        } else {
            self.of_value(value)
        }
    }

    /// Lanes that leave a loop at different times take different values with them.
    pub fn after_its_loop(&self, value: Item) -> Shape {
        if self.leaves_at_different_times(value) {
            Shape::varying(value.ty())
        } else {
            self.of_value(value)
        }
    }

    pub fn leaves_at_different_times(&self, value: Item) -> bool {
        !self.divergent_loops.is_empty()
            && self
                .subject
                .body
                .control
                .loops_left_by(value)
                .iter()
                .any(|header| self.divergent_loops.contains(header))
    }

    pub fn lanes(&self, block: usize) -> Lanes {
        self.lanes[block]
    }

    pub fn entering(&self, step: usize) -> Lanes {
        self.entering[step]
    }

    /// Whether only some lanes may run a block.
    pub fn is_masked(&self, block: usize) -> bool {
        self.lanes[block] != Lanes::All
    }

    pub fn is_divergent_loop(&self, header: usize) -> bool {
        self.divergent_loops.contains(&header)
    }

    /// Whether lanes may come to a block by different edges, or at different times.
    pub fn is_meeting_point(&self, block: usize) -> bool {
        self.common_lanes(block).is_none()
    }

    /// Whether the lanes that run a block may take different ways from it.
    fn splits_lanes(&self, block: usize) -> bool {
        let control = &self.subject.body.control;
        let branch = control.flow.blocks[block].terminator();
        let condition = branch
            .is(LLVMBr)
            .then(|| branch.branch_condition())
            .flatten();
        block != control.latch(LoopId::OUTER)
            && condition.is_some_and(|condition| self.seen_from(condition, block) != Shape::Uniform)
    }

    /// The lanes that take an edge together, unless they may part there.
    fn lanes_on(&self, Edge { from, to }: Edge) -> Option<Lanes> {
        let flow = &self.subject.body.control.flow;
        let leaves = |header: &usize| {
            flow.loops[header].contains(&from) && !flow.loops[header].contains(&to)
        };
        (!self.splits_lanes(from) && !self.divergent_loops.iter().any(leaves))
            .then_some(self.lanes[from])
    }

    /// The lanes that come to a block, if they are the same on all edges but those that repeat a loop.
    fn common_lanes(&self, block: usize) -> Option<Lanes> {
        let earlier = self.subject.body.control.flow.predecessors[block]
            .iter()
            .filter(|&&from| from < block);
        let mut ways = earlier.map(|&from| self.lanes_on(Edge { from, to: block }));
        let first = ways.next().unwrap_or(Some(Lanes::All));
        ways.all(|other| other == first).then_some(first).flatten()
    }

    /// Returns whether anything has changed.
    fn go_round(&mut self) -> bool {
        let control = &self.subject.body.control;
        let mut has_changed = false;
        for (block, handle) in control.flow.blocks.iter().enumerate() {
            let is_in_body = control.flow.parent[block].is_some();
            self.entering[block] = match is_in_body {
                false => Lanes::All,
                true if control.follows_anchor[block] => {
                    self.first_lanes(control.anchors[block], block)
                }
                true => self.common_lanes(block).unwrap_or(Lanes::Arriving(block)),
            };
            let lanes = if self.is_divergent_loop(block) {
                Lanes::Looping(block)
            } else {
                self.entering[block]
            };
            has_changed |= std::mem::replace(&mut self.lanes[block], lanes) != lanes;

            for instruction in handle.instructions() {
                if instruction.ty().is_void() || self.subject.split.ordered.contains(&instruction) {
                    continue;
                }
                let found = self.shape_of(instruction, block);
                let shape = self
                    .values
                    .get(&instruction)
                    .map_or(found, |earlier| earlier.join(found));
                has_changed |= self.values.insert(instruction, shape) != Some(shape);
            }
        }
        for (&header, exits) in control.headers.iter().zip(&control.exits).skip(1) {
            if exits.iter().any(|edge| {
                self.splits_lanes(edge.from) || self.lanes[edge.from] != self.lanes[header]
            }) || exits.iter().any(|&edge| self.lanes_on(edge).is_none())
            {
                has_changed |= self.divergent_loops.insert(header);
            }
        }
        has_changed
    }

    /// The lanes that start an anchor, as a later step sees them. An inner loop counts as a whole.
    fn first_lanes(&self, anchor: usize, step: usize) -> Lanes {
        let is_own_header = self.subject.body.control.flow.parent[step] == Some(anchor);
        if is_own_header {
            self.lanes[anchor]
        } else {
            self.entering[anchor]
        }
    }

    fn shape_of(&self, instruction: Item, block: usize) -> Shape {
        let Subject {
            body, interleaving, ..
        } = self.subject;
        let ty = instruction.ty();
        if instruction.is(LLVMPHI) {
            return self.shape_of_phi(instruction, block);
        }
        if roots::is_allocation(instruction) {
            return if interleaving.holds(instruction) {
                Shape::Uniform
            } else {
                Shape::Scalars
            };
        }
        if instruction.is(LLVMLoad) && interleaving.home(instruction, 0).is_some() {
            return Shape::Vector;
        }
        let layout = body.task.module().layout();
        let inputs: Vec<Shape> = operations::inputs(instruction)
            .into_iter()
            .map(|input| self.seen_from(input, block))
            .collect();
        if inputs.iter().all(|&input| input == Shape::Uniform) {
            return Shape::Uniform;
        }
        if let Some(slope) = slope_of(instruction, &inputs, layout) {
            return Shape::Linear(slope);
        }
        let gives_vector = if instruction.is(LLVMLoad) {
            is_contiguous(inputs[0], ty, layout)
        } else {
            inputs.contains(&Shape::Vector) && operations::has_vector_form(instruction)
        };
        if gives_vector || ty.is_real() {
            Shape::Vector
        } else {
            Shape::Scalars
        }
    }

    fn shape_of_phi(&self, phi: Item, block: usize) -> Shape {
        let body = self.subject.body;
        let flow = &body.control.flow;
        if block == body.control.headers[LoopId::OUTER.0] {
            return self.shape_of_counter(phi);
        }
        if !flow.loops.contains_key(&block) && self.is_meeting_point(block) {
            return Shape::varying(phi.ty());
        }
        // What comes round a loop has no shape yet in the first round.
        let is_known = |value: Item| value.block().is_none() || self.values.contains_key(&value);
        let ways = phi
            .incoming()
            .into_iter()
            .filter(|&(from, value)| is_known(value) && flow.number.contains_key(&from));
        let shapes = ways.map(|(from, value)| self.seen_from(value, flow.number[&from]));
        shapes.reduce(Shape::join).unwrap_or(Shape::Uniform)
    }

    /// The runtime has made sure that each variable of the outer loop changes by a fixed step.
    fn shape_of_counter(&self, phi: Item) -> Shape {
        let body = self.subject.body;
        let variables = &body.values.variables[LoopId::OUTER.0];
        let variable = *variables
            .iter()
            .find(|variable| variable.phi == phi)
            .expect("it is regular");
        if body.facts.progress(variable, LoopId::OUTER, &body.values) == Progress::Steady {
            return Shape::Uniform;
        }
        let is_wide = phi.ty().integer_bits().is_none_or(|bits| bits == 64);
        let unknown = Slope {
            step: None,
            is_exact: is_wide,
        };
        Shape::Linear(fixed_slope(phi, body.task.module().layout()).unwrap_or(unknown))
    }
}

/// The slope of a loop's variable to which each iteration adds a plain number.
pub fn fixed_slope(phi: Item, layout: Layout) -> Option<Slope> {
    let is_next = |value: &Item| {
        (value.is(LLVMAdd) || value.is(LLVMGetElementPtr)) && value.operand(0) == phi
    };
    let next = phi
        .operands()
        .into_iter()
        .find(is_next)
        .filter(|_| phi.operands().len() == 2)?;
    if next.is(LLVMAdd) {
        let is_exact = next.never_wraps_signed() || phi.ty().integer_bits() == Some(64);
        return Some(Slope {
            step: Some(next.operand(1).integer()?),
            is_exact,
        });
    }
    let fixed = |part: Part| {
        if let Part::Bytes(bytes) = part {
            Some(bytes)
        } else {
            None
        }
    };
    let step = roots::parts(next, layout)
        .into_iter()
        .map(fixed)
        .sum::<Option<i64>>()?;
    Some(Slope {
        step: Some(step),
        is_exact: true,
    })
}

/// Whether the lanes' addresses are those of neighbouring elements, upwards or downwards.
pub fn is_contiguous(address: Shape, element: Ty, layout: Layout) -> bool {
    operations::fits_lane(element)
        && element.integer_bits() != Some(1)
        && address
            .step()
            .is_some_and(|step| step.unsigned_abs() == layout.size(element) as u64)
}

/// The slope of an instruction, if it is linear. `inputs` has the shapes of its operands.
pub fn slope_of(instruction: Item, inputs: &[Shape], layout: Layout) -> Option<Slope> {
    let slopes: Vec<Slope> = inputs
        .iter()
        .map(|input| input.slope())
        .collect::<Option<_>>()?;
    let are_exact = slopes.iter().all(|slope| slope.is_exact);
    if instruction.is(LLVMGetElementPtr) {
        let slope_of_index = |index: Item| {
            let position = instruction
                .operands()
                .iter()
                .position(|&operand| operand == index);
            slopes[position.expect("an index is an operand")]
        };
        let mut step = slopes[0].step;
        for part in roots::parts(instruction, layout) {
            if let Part::Scaled { index, bytes } = part {
                step = step
                    .zip(slope_of_index(index).step)
                    .map(|(sum, own)| sum.wrapping_add(own.wrapping_mul(bytes)));
            }
        }
        let is_narrow = |index: Item| index.ty().integer_bits().is_some_and(|bits| bits <= 64);
        let is_plain = instruction.ty().is_pointer()
            && instruction.operands().into_iter().skip(1).all(is_narrow);
        return (is_plain && are_exact).then_some(Slope {
            step,
            is_exact: true,
        });
    }

    let bits = instruction.ty().integer_bits().filter(|&bits| bits <= 64)?;
    let both = || slopes[0].step.zip(slopes[1].step);
    let scaled = |slope: Slope, factor: Option<i64>| {
        slope
            .step
            .zip(factor)
            .map(|(step, by)| step.wrapping_mul(by))
    };
    let step = match instruction.opcode()? {
        LLVMSExt => return are_exact.then_some(slopes[0]),
        LLVMZExt => return (are_exact && instruction.extends_non_negative()).then_some(slopes[0]),
        LLVMOr if instruction.is_disjoint_or() => {
            return Some(Slope {
                step: both().map(|(a, b)| a.wrapping_add(b)),
                is_exact: are_exact,
            });
        }
        LLVMTrunc => slopes[0].step,
        LLVMAdd => both().map(|(a, b)| a.wrapping_add(b)),
        LLVMSub => both().map(|(a, b)| a.wrapping_sub(b)),
        LLVMMul if inputs[1] == Shape::Uniform => {
            scaled(slopes[0], instruction.operand(1).integer())
        }
        LLVMMul if inputs[0] == Shape::Uniform => {
            scaled(slopes[1], instruction.operand(0).integer())
        }
        LLVMShl => {
            let places = instruction
                .operand(1)
                .integer()
                .filter(|places| (0..i64::from(bits)).contains(places))?;
            scaled(slopes[0], Some(1 << places))
        }
        _ => return None,
    };
    Some(Slope {
        step,
        is_exact: bits == 64 || are_exact && instruction.never_wraps_signed(),
    })
}
