//! The extent of the dimension that a loop writes along, which stands in for a bound that cannot be read beforehand.
//!
//! In `a[(k * rows + j) * columns + i] = …`, the loop over `i` is unlikely to run more than `columns` times.

use gridlift_summary::{LoopId, NodeId, Operation, Operator, Statement, Summary};

/// What an address gains in each iteration of a loop: a plain number times some values.
struct Stride {
    scale: i64,
    factors: Vec<NodeId>,
}

/// The values whose product is the extent. `None` unless a loop around this one steps over whole rows of a store in it.
pub fn extent(summary: &Summary, id: LoopId) -> Option<Vec<NodeId>> {
    let mut addresses = Vec::new();
    gather_stores(summary, &summary.loops[id.0].body, &mut addresses);
    addresses.into_iter().find_map(|address| {
        let own = stride(summary, address, id)?;
        let parent_of = |inner: &LoopId| summary.loops[inner.0].parent;
        std::iter::successors(parent_of(&id), parent_of)
            .filter_map(|outer| stride(summary, address, outer)?.over(&own))
            .min_by_key(Vec::len)
    })
}

fn gather_stores(summary: &Summary, statements: &[Statement], addresses: &mut Vec<NodeId>) {
    for statement in statements {
        match statement {
            Statement::Access(access) if access.is_write => addresses.push(access.address),
            Statement::Loop(id) => gather_stores(summary, &summary.loops[id.0].body, addresses),
            Statement::Branch {
                then, otherwise, ..
            } => {
                gather_stores(summary, then, addresses);
                gather_stores(summary, otherwise, addresses);
            }
            Statement::Access(_) | Statement::Cost { .. } | Statement::Stop(_) => {}
        }
    }
}

/// `None` unless exactly one term of the value moves with the loop, and does so evenly.
fn stride(summary: &Summary, id: NodeId, level: LoopId) -> Option<Stride> {
    let node = summary.node(id);
    let may_move = |side: NodeId| summary.node(side).level >= Some(level);
    let stride_of = |side: NodeId| stride(summary, side, level);
    match node.operation {
        _ if !may_move(id) => None,
        Operation::Carried(position) => {
            let own_level = node.level?;
            let carried = summary.loops[own_level.0].carried[position];
            match summary.node(carried.next).operation {
                _ if own_level != level => stride_of(carried.initial),
                Operation::Binary(Operator::Add, own, step) if own == id => {
                    Stride::ONE.times(summary, step)
                }
                _ => None,
            }
        }
        Operation::Binary(Operator::Add | Operator::Sub, left, right) => {
            stride_of(left).xor(stride_of(right))
        }
        Operation::Binary(Operator::Mul, left, right) => {
            if may_move(left) {
                stride_of(left)?.times(summary, right)
            } else {
                stride_of(right)?.times(summary, left)
            }
        }
        Operation::SignExtend(value)
        | Operation::ZeroExtend(value)
        | Operation::Truncate(value) => stride_of(value),
        _ => None,
    }
}

impl Stride {
    const ONE: Self = Self {
        scale: 1,
        factors: Vec::new(),
    };

    /// `None` if the factor changes within the call.
    fn times(mut self, summary: &Summary, factor: NodeId) -> Option<Self> {
        let node = summary.node(factor);
        match node.operation {
            _ if node.level.is_some() => return None,
            Operation::Constant(number) => self.scale = self.scale.checked_mul(number)?,
            Operation::Binary(Operator::Mul, left, right) => {
                return self.times(summary, left)?.times(summary, right);
            }
            Operation::SignExtend(value) | Operation::ZeroExtend(value) => {
                return self.times(summary, value);
            }
            _ => self.factors.push(factor),
        }
        Some(self)
    }

    /// The factors that it has beyond those of a shorter stride, if it has any.
    fn over(mut self, shorter: &Self) -> Option<Vec<NodeId>> {
        for factor in &shorter.factors {
            let position = self.factors.iter().position(|own| own == factor)?;
            self.factors.remove(position);
        }
        let is_multiple = self.scale.unsigned_abs() == shorter.scale.unsigned_abs();
        (is_multiple && !self.factors.is_empty()).then_some(self.factors)
    }
}
