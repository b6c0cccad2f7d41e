//! How addresses move along a dimension.

use std::collections::HashSet;

use gridlift_ir::{Memory, Polynomial, Stmt, Substitution, Type, Value, walk};
use gridlift_poly::{Dimension, Kernel};

/// An access in an inner loop counts for this many outside it.
const LOOP_WEIGHT: f64 = 16.0;
/// A dimension of a smaller constant size does not fill the lanes.
pub const FEWEST_LANES: i64 = 8;

/// The distance between the addresses of neighbouring points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stride {
    Zero,
    /// One element.
    Unit,
    /// One element if a value that is only known at run time has the given value, as in a Fortran descriptor.
    UnitIf {
        value: Value,
        is: i64,
        bytes: Value,
    },
    /// Any other number of bytes.
    Even(Value),
    Irregular,
}

/// The variables that differ between the points of one dimension.
pub struct Along {
    pub index: Value,
    varying: HashSet<Value>,
}

/// Visits each access to an array, with the number of loops around it.
pub fn for_each_access<'a>(block: &'a [Stmt], depth: i32, visit: &mut impl FnMut(&'a Stmt, i32)) {
    for stmt in block {
        if stmt
            .access()
            .is_some_and(|(place, _)| place.memory != Memory::Private)
        {
            visit(stmt, depth);
        }
        for_each_access(
            stmt.body(),
            depth + i32::from(stmt.as_loop().is_some()),
            visit,
        );
    }
}

impl Along {
    /// A load or a call counts as the same for all points if it is for those that make it.
    pub fn new(block: &[Stmt], index: Value) -> Self {
        let mut along = Self {
            index,
            varying: [index].into(),
        };
        loop {
            let before = along.varying.len();
            walk(block, &mut |stmt| along.propagate(stmt));
            if along.varying.len() == before {
                return along;
            }
        }
    }

    fn propagate(&mut self, stmt: &Stmt) {
        let Some(inner) = stmt.as_loop() else {
            if stmt.operands()[1..]
                .iter()
                .any(|&operand| self.varies(operand))
            {
                self.varying.extend(stmt.definitions());
            }
            return;
        };
        for carried in &inner.carried {
            if self.diverges(inner) || self.varies(carried.initial) || self.varies(carried.next) {
                self.varying.extend([carried.current, carried.result]);
            } else if self.varies(stmt.guard) {
                self.varying.insert(carried.result);
            }
        }
    }

    pub fn add_varying(&mut self, variable: Value) {
        self.varying.insert(variable);
    }

    pub fn varies(&self, value: Value) -> bool {
        value.uses_any(|variable| self.varying.contains(variable))
    }

    /// Whether points leave a loop at different times.
    pub fn diverges(&self, inner: &gridlift_ir::Loop) -> bool {
        inner
            .limit
            .into_iter()
            .chain([inner.repeat])
            .any(|value| self.varies(value))
    }

    /// What an integer or a pointer grows by from one point to the next, if that is the same for all.
    pub fn slope(&self, value: Value) -> Option<Polynomial> {
        let (slope, rest) = Polynomial::of(value).linear_in(self.index)?;
        let is_even = !slope
            .atoms()
            .chain(rest.atoms())
            .any(|atom| self.varies(atom));
        is_even.then_some(slope)
    }

    pub fn stride(&self, stmt: &Stmt) -> Stride {
        let Some((place, ty)) = stmt.access() else {
            return Stride::Zero;
        };
        let Some(slope) = self.slope(place.address) else {
            return Stride::Irregular;
        };
        let terms: Vec<_> = slope.terms().collect();
        let bytes = slope.to_value(Type::I64);
        match terms[..] {
            [] => Stride::Zero,
            _ if slope.as_constant() == Some(ty.bytes()) => Stride::Unit,
            [(atoms, factor)] if atoms.len() == 1 && factor > 0 && ty.bytes() % factor == 0 => {
                Stride::UnitIf {
                    value: atoms[0],
                    is: ty.bytes() / factor,
                    bytes,
                }
            }
            _ => Stride::Even(bytes),
        }
    }

    /// Whether each point's element lies just below that of the point before.
    pub fn descends(&self, stmt: &Stmt) -> bool {
        matches!((self.stride(stmt), stmt.access()), (Stride::Even(bytes), Some((_, ty))) if bytes.signed() == Some(-ty.bytes()))
    }

    /// What the accesses cost when neighbouring points run side by side.
    fn cost(&self, block: &[Stmt]) -> f64 {
        let mut cost = 0.0;
        for_each_access(block, 0, &mut |stmt, depth| {
            let own = match self.stride(stmt) {
                Stride::Zero | Stride::Unit => 0.0,
                Stride::Even(bytes) if bytes.signed().is_some_and(|bytes| bytes.abs() <= 64) => 0.5,
                Stride::UnitIf { is: 2.., .. } => 0.8,
                Stride::UnitIf { .. } | Stride::Even(_) => 1.0,
                Stride::Irregular => 1.2,
            };
            cost +=
                own * LOOP_WEIGHT.powi(depth) * if stmt.written().is_some() { 1.5 } else { 1.0 };
        });
        cost
    }
}

pub fn is_narrow(dimension: &Dimension) -> bool {
    let count = dimension
        .count
        .operands_of(gridlift_ir::Op::Select)
        .map_or(dimension.count, |[_, a, b]| a.max(b));
    count.signed().is_some_and(|count| count < FEWEST_LANES)
}

/// The dimension that runs along the lanes. Of equals it is the source's innermost.
pub fn lane_dimension(dimensions: &[Dimension], body: &[Stmt]) -> usize {
    let cost = |dimension: &Dimension| {
        (
            is_narrow(dimension),
            Along::new(body, dimension.index).cost(body),
        )
    };
    let costs: Vec<_> = dimensions.iter().map(cost).collect();
    (0..costs.len())
        .rev()
        .reduce(|best, other| {
            if costs[other] < costs[best] {
                other
            } else {
                best
            }
        })
        .unwrap_or(0)
}

/// Loads that are contiguous along another dimension than that of the lanes.
pub struct Transposed {
    pub across: Dimension,
    /// Their positions in the body.
    pub loads: Vec<usize>,
}

pub fn transposed(dimensions: &[Dimension], body: &[Stmt], lane: usize) -> Option<Transposed> {
    let lanes = Along::new(body, dimensions[lane].index);
    (0..dimensions.len())
        .rev()
        .filter(|&other| other != lane && !is_narrow(&dimensions[other]))
        .find_map(|other| {
            let across = Along::new(body, dimensions[other].index);
            let is_crossed = |stmt: &Stmt| {
                stmt.written().is_none()
                    && across.stride(stmt) == Stride::Unit
                    && !matches!(lanes.stride(stmt), Stride::Zero | Stride::Unit)
            };
            let loads: Vec<_> = (0..body.len())
                .filter(|&position| is_crossed(&body[position]))
                .collect();
            (!loads.is_empty()).then_some(Transposed {
                across: dimensions[other],
                loads,
            })
        })
}

/// Whether a kernel's first store moves to lower addresses along its first dimension.
pub fn runs_backwards(kernel: &Kernel) -> bool {
    let mut first_store = None;
    for_each_access(&kernel.body, 0, &mut |stmt, _| {
        first_store = first_store.or(stmt
            .written()
            .and(stmt.access())
            .map(|(place, _)| place.address));
    });
    let Some((address, dimension)) = first_store.zip(kernel.dimensions.first()) else {
        return false;
    };
    let next = Substitution::of([(dimension.index, dimension.index + 1)]).value(address);
    (Polynomial::of(next) - Polynomial::of(address))
        .as_constant()
        .is_some_and(|bytes| bytes < 0)
}
