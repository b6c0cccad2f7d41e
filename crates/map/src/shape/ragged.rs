//! A kernel whose rows start and end at different columns, as those of a triangle or of a skewed loop do. Its statements
//! guard themselves, and need not where the loops keep to each row's own columns.

use gridlift_ir::{Op, Polynomial, Stmt, Type, Value, defined_variables, logic, walk_mut};
use gridlift_poly::{Dimension, Kernel};

/// A sum of indices with factors and a constant up to these stays far below [`FAR`] at any point that is ever reached.
const LARGEST_FACTOR: u64 = 1 << 8;
const LARGEST_CONSTANT: u64 = 1 << 32;
/// A bound beyond this compares with such a sum as this does, and this can be moved to the other side without wrapping.
const FAR: i64 = 1 << 61;

pub struct Ragged {
    /// It is right for the columns from `begin` up to `end`. Other points do nothing.
    pub kernel: Kernel,
    /// Both are in terms of the other indices.
    pub begin: Value,
    pub end: Value,
}

/// The column at which a test changes its outcome.
struct Edge {
    column: Value,
    /// Whether the test holds for the columns before it, and not for those from it on.
    holds_before: bool,
}

impl Ragged {
    /// `columns` is one of the dimensions. `None` if the statements share no test of the position.
    pub fn of(dimensions: &[Dimension], columns: Dimension, body: &[Stmt]) -> Option<Self> {
        let data = defined_variables(body);
        let mut begin = Value::from(0);
        let mut end = columns.count;
        let mut known = Vec::new();
        for test in common_tests(body) {
            let is_of_position = dimensions.iter().any(|own| test.uses(own.index));
            if !is_of_position || test.uses_any(|variable| data.contains(variable)) {
                continue;
            }
            match Edge::of(test, dimensions, columns.index) {
                Some(edge) if edge.holds_before => end = end.min(edge.column),
                Some(edge) => begin = begin.max(edge.column),
                None if !test.uses(columns.index) => end = test.select(end, 0),
                None => continue,
            }
            known.push(test);
        }
        let known = Some(logic::all(known)).filter(|known| !known.is_true())?;
        let mut body = body.to_vec();
        walk_mut(&mut body, &mut |stmt| {
            stmt.change_values(&mut |value| logic::given(known, value));
        });
        let dimensions = dimensions.to_vec();
        Some(Self {
            kernel: Kernel { dimensions, body },
            begin,
            end,
        })
    }

    /// The same for a plane, whose rows may also all be whole.
    pub fn of_plane(kernel: &Kernel) -> Self {
        let columns = kernel.dimensions[1];
        Self::of(&kernel.dimensions, columns, &kernel.body).unwrap_or_else(|| Self {
            kernel: kernel.clone(),
            begin: 0.into(),
            end: columns.count,
        })
    }
}

impl Edge {
    fn of(test: Value, dimensions: &[Dimension], index: Value) -> Option<Self> {
        if let Some([opposite]) = test.operands_of(Op::Not) {
            let edge = Self::of(opposite, dimensions, index)?;
            return Some(Self {
                holds_before: !edge.holds_before,
                ..edge
            });
        }
        let is_never_negative = |side: &Value| {
            sum_of_indices(*side, dimensions)
                .is_some_and(|sum| sum.terms().all(|(_, factor)| factor > 0))
        };
        let unsigned = test
            .operands_of(Op::ULt)
            .filter(|sides: &[Value; 2]| sides.iter().all(is_never_negative));
        let [low, high] = test.operands_of(Op::SLt).or(unsigned)?;
        let (moving, fixed) = match [low.uses(index), high.uses(index)] {
            [true, false] => (low, high),
            [false, true] => (high, low),
            _ => return None,
        };
        let (slope, rest) = sum_of_indices(moving, dimensions)?.linear_in(index)?;
        let slope = slope.as_constant().filter(|slope| slope.abs() == 1)?;
        let bound = match sum_of_indices(fixed, dimensions) {
            Some(_) => fixed,
            None => fixed.max(-FAR).min(FAR),
        };
        // The two sides are equal here, so the test does not hold.
        let meeting = (bound - rest.to_value(Type::I64)) * slope;
        let holds_before = (moving == low) == (slope > 0);
        Some(Self {
            column: if holds_before { meeting } else { meeting + 1 },
            holds_before,
        })
    }
}

/// A value as a sum of small multiples of the indices, which cannot wrap.
fn sum_of_indices(value: Value, dimensions: &[Dimension]) -> Option<Polynomial> {
    let sum = (value.ty() == Type::I64).then(|| Polynomial::of(value))?;
    let is_small = sum.terms().all(|(atoms, factor)| match atoms[..] {
        [] => factor.unsigned_abs() <= LARGEST_CONSTANT,
        [atom] => {
            factor.unsigned_abs() <= LARGEST_FACTOR
                && dimensions.iter().any(|own| own.index == atom)
        }
        _ => false,
    });
    is_small.then_some(sum)
}

/// Whether a diagonal edge cuts off a part of the plane.
pub fn is_triangular(kernel: &Kernel) -> bool {
    let is_diagonal = |test: &Value| kernel.dimensions.iter().all(|own| test.uses(own.index));
    common_tests(&kernel.body).iter().any(is_diagonal)
}

/// The tests that all statements' guards hold.
fn common_tests(body: &[Stmt]) -> Vec<Value> {
    let of_each = body.iter().map(|stmt| logic::conjuncts(stmt.guard));
    let common = of_each.reduce(|mut common, own| {
        common.retain(|test| own.contains(test));
        common
    });
    common.unwrap_or_default()
}
