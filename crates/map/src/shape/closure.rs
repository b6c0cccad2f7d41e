//! Passes over a table, in which pass `k` updates each cell from its row's cell in column `k` and its column's cell in row
//! `k`. Shortest paths and transitive closures are of this kind.

use gridlift_ir::{Kind, Place, Polynomial, Stmt, Substitution, Type, Value, logic};
use gridlift_poly::{Dimension, Kernel};

use super::strides::lane_dimension;

pub struct Closure {
    pub pivots: Dimension,
    pub pass: Kernel,
    /// Rows and columns.
    pub dimensions: [Dimension; 2],
    pub ty: Type,
    /// A pass writes each cell, even if that does not change it.
    pub stores_always: bool,
    /// One of its loads has no condition, so all passes together read each cell of a square table.
    loads_always: bool,
    cell: Place,
    /// A cell's next value, and the variables for its row's pivot, its column's pivot and itself.
    update: Value,
    operands: [Value; 3],
}

impl Closure {
    pub fn of(pivots: Dimension, kernel: &Kernel) -> Option<Self> {
        let (
            &Stmt {
                guard,
                kind: Kind::Store { place: cell, value },
                ..
            },
            loads,
        ) = kernel.body.split_last()?
        else {
            return None;
        };
        let lane = lane_dimension(&kernel.dimensions, &kernel.body);
        let ty = value.ty();
        let dimensions = [1 - lane, lane].map(|side| kernel.dimensions[side]);
        let operands = [ty; 3].map(Value::variable);
        let mut named = Substitution::default();
        let sources = [dimensions[1].index, dimensions[0].index, pivots.index];
        let sources =
            sources.map(|index| Polynomial::of(cell.address.replaced(index, pivots.index)));
        let mut roles = [false; 3];
        for load in loads {
            let Kind::Load { result, place } = load.kind else {
                return None;
            };
            let role = sources
                .iter()
                .position(|source| *source == Polynomial::of(place.address))?;
            (place.memory == cell.memory && result.ty() == ty && !cell.address.uses(result))
                .then_some(())?;
            named.insert(result, operands[role]);
            roles[role] = true;
        }
        let is_level = [cell.address, dimensions[0].count, dimensions[1].count]
            .iter()
            .all(|value| !value.uses(pivots.index));
        let update = named.value(guard).select(named.value(value), operands[2]);
        (is_level && roles[0] && roles[1]).then_some(Self {
            pivots,
            pass: kernel.clone(),
            dimensions,
            ty,
            stores_always: guard.is_true(),
            loads_always: loads.iter().any(|load| load.guard.is_true()),
            cell,
            update,
            operands,
        })
    }

    /// Whether every pivot's row and column are in the table.
    pub fn holds(&self) -> Value {
        self.pivots
            .count
            .at_most(self.dimensions[0].count.min(self.dimensions[1].count))
    }

    /// Whether those are in the table, and the source itself touches all of it.
    pub fn holds_and_is_readable(&self) -> Value {
        let has_all_pivots = |side: Dimension| side.count.equals(self.pivots.count);
        let is_square = logic::all(self.dimensions.map(has_all_pivots));
        let is_covered =
            is_square & Value::from(self.loads_always) | Value::from(self.stores_always);
        self.holds() & is_covered
    }

    pub fn cell(&self, position: [Value; 2]) -> Place {
        let address = Substitution::of(
            self.dimensions
                .map(|side| side.index)
                .into_iter()
                .zip(position),
        )
        .value(self.cell.address);
        Place {
            address,
            ..self.cell
        }
    }

    /// A cell after one pass, given its row's pivot, its column's pivot and itself.
    pub fn updated(&self, position: [Value; 2], pass: Value, values: [Value; 3]) -> Value {
        let indices = self
            .dimensions
            .map(|side| side.index)
            .into_iter()
            .zip(position)
            .chain([(self.pivots.index, pass)]);
        Substitution::of(indices.chain(self.operands.into_iter().zip(values))).value(self.update)
    }
}
