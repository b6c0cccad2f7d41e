//! An accumulation over a plane of points, in which each step combines values of the point's row with values of its
//! column. Matrix products over any semiring are of this kind, as are distances and correlations.

use gridlift_ir::{
    Block, Builder, Kind, Op, Polynomial, Stmt, Substitution, Type, Value, defined_variables,
    free_variables, logic, remove_dead,
};
use gridlift_poly::{Dimension, Kernel};

use super::Reason;
use super::accumulation::Accumulation;
use super::strides::{Along, is_narrow, lane_dimension};

pub const NOT_A_CONTRACTION: Reason =
    "its steps do not combine values of a row with values of a column";

/// The most values that a step takes from one side, and the most that a point carries.
const MOST_VALUES: usize = 4;

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;

/// The rows, or the columns.
pub struct Side {
    pub dimension: Dimension,
    /// What a step needs of one row, and the variable that stands for each in [`Contraction::next`].
    pub terms: Vec<(Value, Value)>,
    /// The loads behind the terms.
    pub loads: Block,
}

pub struct Contraction {
    pub accumulation: Accumulation,
    pub sides: [Side; 2],
    /// The kernel's other dimensions.
    pub batch: Vec<Dimension>,
    /// The carried values after one step.
    next: Vec<Value>,
    /// The part of the loop's guard that is the same for the whole plane.
    pub runs: Value,
    /// The rest of it: a half-plane, as in a triangular product.
    pub boundary: Value,
}

impl Contraction {
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let kernel = &super::collapse::collapsed(kernel);
        let accumulation =
            Accumulation::of(kernel).filter(|found| found.inner.carried.len() <= MOST_VALUES)?;
        let dimensions = &kernel.dimensions;
        let preferred = lane_dimension(dimensions, &accumulation.after);
        let wide = || {
            (0..dimensions.len())
                .rev()
                .filter(|&index| !is_narrow(&dimensions[index]))
        };
        let mut columns: Vec<_> = wide().collect();
        columns.sort_by_key(|&column| column != preferred);
        let mut planes = columns.into_iter().flat_map(|column| {
            wide()
                .filter(move |&row| row != column)
                .map(move |row| [row, column])
        });
        planes.find_map(|plane| Self::over(kernel, plane))
    }

    fn over(kernel: &Kernel, plane: [usize; 2]) -> Option<Self> {
        let accumulation = Accumulation::of(kernel)?;
        let dimensions = plane.map(|index| kernel.dimensions[index]);
        let inner = &accumulation.inner;
        let indices = dimensions.map(|d| d.index);
        let outer = free_variables(&kernel.body);
        let is_level = |value: Value| {
            !value.uses_any(|variable| indices.contains(variable) || !outer.contains(variable))
        };
        let (level, sloped): (Vec<_>, Vec<_>) = logic::conjuncts(accumulation.guard)
            .into_iter()
            .partition(|&test| is_level(test));
        let is_half_plane = |test: Value| {
            let test = test
                .operands_of(Op::Not)
                .map_or(test, |[opposite]| opposite);
            let gap = test
                .operands_of(Op::SLt)
                .filter(|[a, _]| a.ty() == Type::I64)
                .map(|[a, b]| Polynomial::of(a - b));
            let is_plain = |atoms: &Vec<Value>| {
                atoms.iter().all(|&atom| is_level(atom))
                    || atoms.len() == 1 && indices.contains(&atoms[0])
            };
            gap.is_some_and(|gap| {
                gap.terms()
                    .all(|(atoms, factor)| is_plain(atoms) && factor.unsigned_abs() <= 1 << 16)
            })
        };
        (is_level(accumulation.trips)
            && sloped.len() <= 1
            && sloped.iter().all(|&test| is_half_plane(test)))
        .then_some(())?;

        let mut loads = [accumulation.before.clone(), inner.body.clone()].concat();
        for load in loads.iter_mut() {
            load.change_values(&mut |value| logic::given(accumulation.guard, value));
        }
        let next: Vec<_> = inner
            .carried
            .iter()
            .map(|carried| logic::given(accumulation.guard, carried.next))
            .collect();
        let along = indices.map(|index| Along::new(&loads, index));
        let is_carried = |variable: &Value| {
            inner
                .carried
                .iter()
                .any(|carried| carried.current == *variable)
        };
        let mut terms = [Vec::new(), Vec::new()];
        let mut pending = next.clone();
        let mut seen = std::collections::HashSet::new();
        while let Some(value) = pending.pop() {
            let side = [ROWS, COLUMNS]
                .into_iter()
                .find(|side| !along[1 - side].varies(value));
            match side.filter(|_| !value.uses_any(is_carried) && value.ty() != Type::BOOL) {
                _ if !seen.insert(value) || is_level(value) || is_carried(&value) => {}
                Some(side) => terms[side].push((value, Value::variable(value.ty()))),
                None => pending.extend(value.operation()?.1.iter()),
            }
        }
        let mut named = Substitution::of(terms.concat());
        let side = |side: usize| {
            let values: Vec<_> = terms[side].iter().map(|term| term.0).collect();
            let mut loads = loads.clone();
            remove_dead(&mut loads, &values);
            let is_apart = !free_variables(&loads)
                .iter()
                .any(|variable| *variable == indices[1 - side] || is_carried(variable));
            let is_own = values.iter().any(|&value| along[side].varies(value))
                && values.len() <= MOST_VALUES;
            (is_apart && is_own).then(|| Side {
                dimension: dimensions[side],
                terms: terms[side].clone(),
                loads,
            })
        };
        let batch = (0..kernel.dimensions.len())
            .filter(|index| !plane.contains(index))
            .map(|index| kernel.dimensions[index])
            .collect();
        let sides = [side(ROWS)?, side(COLUMNS)?];
        let next = next.into_iter().map(|value| named.value(value)).collect();
        Some(Self {
            accumulation,
            sides,
            batch,
            next,
            runs: logic::all(level),
            boundary: logic::all(sloped),
        })
    }

    /// The other dimensions in which only this side's terms differ, and then its own.
    pub fn dimensions_of(&self, side: usize) -> Vec<Dimension> {
        let other = &self.sides[1 - side];
        let shared = other
            .terms
            .iter()
            .map(|term| term.0)
            .chain(self.next.iter().copied());
        let shared: Vec<_> = shared
            .chain([self.accumulation.trips, self.accumulation.guard])
            .chain(free_variables(&other.loads))
            .collect();
        let is_own =
            |dimension: &&Dimension| shared.iter().all(|value| !value.uses(dimension.index));
        self.batch
            .iter()
            .filter(is_own)
            .copied()
            .chain([self.sides[side].dimension])
            .collect()
    }

    /// Whether a side's loads are closer from step to step than from row to row. Quotients are taken to change rarely.
    pub fn is_along_steps(&self, side: usize) -> bool {
        let indices = [
            self.sides[side].dimension.index,
            self.accumulation.inner.counter,
        ];
        let rarely = |part: Value| match part.operation() {
            Some((Op::UDiv, operands)) if operands[0].bits().is_some() => part.like(0),
            Some((Op::URem, operands)) if operands[0].bits().is_some() => operands[0],
            _ => part,
        };
        let is_dense = |moved: [i64; 2]| {
            self.sides[side]
                .loads
                .iter()
                .filter_map(|load| load.access())
                .any(|(place, ty)| {
                    let at = |point: [i64; 2]| {
                        Substitution::of(indices.into_iter().zip(point.map(Value::from)))
                            .value_with(place.address, &rarely)
                    };
                    (Polynomial::of(at(moved)) - Polynomial::of(at([0, 0]))).as_constant()
                        == Some(ty.bytes())
                })
        };
        is_dense([0, 1]) && !is_dense([1, 0])
    }

    /// The rows and the columns.
    pub fn plane(&self) -> [Dimension; 2] {
        [ROWS, COLUMNS].map(|side| self.sides[side].dimension)
    }

    /// How many values a step takes from one side.
    pub fn terms(&self, side: usize) -> i64 {
        self.sides[side].terms.len() as i64
    }

    /// The position of the load that can be copied as it is, because the side's one term needs no other.
    pub fn copied_load(&self, side: usize) -> Option<usize> {
        let own = &self.sides[side];
        let &[(term, _)] = &own.terms[..] else {
            return None;
        };
        let loaded = defined_variables(&own.loads);
        let indices = [self.accumulation.inner.counter, own.dimension.index];
        own.loads.iter().position(|load: &Stmt| {
            let Kind::Load { result, place } = load.kind else {
                return false;
            };
            let is_other =
                |used: &Value| *used != result && loaded.contains(used) || indices.contains(used);
            let is_whole =
                [i64::from(place.align), result.ty().bytes()] == [self.register_bytes(); 2];
            is_whole && term.uses(result) && !term.uses_any(is_other)
        })
    }

    /// Whether each step is one fused multiply-add of a row's `double` and a column's.
    pub fn is_fused_product(&self) -> bool {
        let Some((step, [row, column, sum])) = self.product_step() else {
            return false;
        };
        let Some((Op::Fma(_), operands)) = step.operation() else {
            return false;
        };
        *operands == [row, column, sum] || *operands == [column, row, sum]
    }

    /// Whether it would be, if the build fused.
    pub fn lacks_fusing(&self) -> bool {
        let is_product = |part: &Value| matches!(part.operation(), Some((Op::FMul(_), _)));
        let step = self.product_step().and_then(|(step, _)| step.operation());
        matches!(step, Some((Op::FAdd(_) | Op::FSub(_), parts)) if parts.iter().any(is_product))
    }

    /// What the widest value takes of a GPU's registers.
    pub fn register_bytes(&self) -> i64 {
        self.widest_bytes().max(4)
    }

    pub fn carried_types(&self) -> Vec<Type> {
        self.next.iter().map(|value| value.ty()).collect()
    }

    /// If a step takes one `double` from each side into one sum: the step, and the variables for those three.
    fn product_step(&self) -> Option<(Value, [Value; 3])> {
        let [rows, columns] = [ROWS, COLUMNS].map(|side| &self.sides[side].terms[..]);
        let (&[(_, row)], &[(_, column)], &[step]) = (rows, columns, &self.next[..]) else {
            return None;
        };
        let variables = [row, column, self.accumulation.inner.carried[0].current];
        variables
            .iter()
            .all(|variable| variable.ty() == Type::F64)
            .then_some((step, variables))
    }

    /// Whether a step needs no register for anything in between.
    pub fn is_one_operation(&self) -> bool {
        self.next
            .iter()
            .filter_map(|value| value.operation())
            .all(|(_, operands)| operands.iter().all(|operand| operand.operation().is_none()))
    }

    /// The size of the widest value that is carried or taken from a side.
    pub fn widest_bytes(&self) -> i64 {
        let terms = self
            .sides
            .iter()
            .flat_map(|side| &side.terms)
            .map(|term| term.0);
        terms
            .chain(self.next.iter().copied())
            .map(|value| value.ty().bytes())
            .max()
            .unwrap_or(1)
    }

    /// One point's carried values after a step with these terms.
    pub fn step(&self, current: &[Value], terms: [&[Value]; 2]) -> Vec<Value> {
        let carried = self
            .accumulation
            .inner
            .carried
            .iter()
            .map(|carried| carried.current)
            .zip(current.iter().copied());
        let given = self.sides.iter().zip(terms).flat_map(|(side, values)| {
            side.terms
                .iter()
                .map(|term| term.1)
                .zip(values.iter().copied())
        });
        let mut known = Substitution::of(carried.chain(given));
        self.next.iter().map(|&value| known.value(value)).collect()
    }

    /// Whether the loop runs anywhere in a rectangle, given its first and last row and column.
    pub fn reaches(&self, [rows, columns]: [[Value; 2]; 2]) -> Value {
        let [row, column] = [ROWS, COLUMNS].map(|side| self.sides[side].dimension.index);
        let corners = rows.into_iter().flat_map(|i| {
            columns.map(|j| Substitution::of([(row, i), (column, j)]).value(self.boundary))
        });
        logic::any(corners)
    }

    /// The terms of one row or column at one step, where `exists` holds. They are arbitrary if no point needs them.
    pub fn terms_at(
        &self,
        b: &mut Builder,
        side: usize,
        (position, step): (Value, Value),
        exists: Value,
    ) -> Vec<Value> {
        let mut ends = [[position; 2]; 2];
        ends[1 - side] = [0.into(), self.sides[1 - side].dimension.count - 1];
        let own = &self.sides[side];
        let is_needed = exists & self.reaches(ends);
        let mut here = Substitution::of([
            (own.dimension.index, position),
            (self.accumulation.inner.counter, step),
        ]);
        b.extend(
            here.copy(&own.loads)
                .into_iter()
                .map(|load| gridlift_ir::Stmt {
                    guard: is_needed & load.guard,
                    ..load
                }),
        );
        own.terms.iter().map(|term| here.value(term.0)).collect()
    }
}
