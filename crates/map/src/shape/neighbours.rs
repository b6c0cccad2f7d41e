//! A wavefront whose skewed rows lie in the lanes of a vector: at step `s`, lane `l` is in row `l` and column `s - lag * l`.
//! Most of what a point reads is then already in its own lane or in the one before, from the step before.

use gridlift_ir::{Kind, Polynomial, Stmt, Substitution, Type, Value, defined_variables};
use gridlift_poly::Kernel;

use super::{Reason, require};

/// No neighbour is more rows away than this, nor more columns than twice this.
const FURTHEST: i64 = 2;

/// Where a load's value for the next step comes from. A number is the position of a load, or of the store.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Memory,
    SameLane(usize),
    /// The first lane has none before it, and loads its own.
    LaneBefore(usize),
    /// It depends on the column alone, so the lane before has loaded the same, as many steps ago as the lag is.
    Column,
}

pub struct Neighbours {
    /// One for each load.
    pub sources: Vec<Source>,
    /// The rows are so long that a step's stores miss the other cells which stay in registers.
    pub condition: Value,
}

/// An access goes to the cell that another lane stores to at another step.
#[derive(Clone, Copy, PartialEq)]
struct Distance {
    lanes: i64,
    steps: i64,
}

impl Neighbours {
    pub fn of(kernel: &Kernel, lag: i64) -> Result<Self, Reason> {
        let body = &kernel.body;
        let [row, column] = [0, 1].map(|side| kernel.dimensions[side].index);
        let (last, loads) = body.split_last().ok_or("it does nothing")?;
        let Kind::Store {
            place: written,
            value,
        } = last.kind
        else {
            return Err("it does not end with a store");
        };
        let is_load = |stmt: &Stmt| matches!(stmt.kind, Kind::Load { .. });
        require(
            loads.iter().all(is_load),
            "it does more than to load and to store once",
        )?;
        require(
            body.iter().all(|stmt| stmt.guard.is_true()),
            "it has branches",
        )?;

        let bytes = value.ty().bytes();
        let cell = |down: i64, along: i64| {
            let mut moved = Substitution::of([(row, row + down), (column, column + along)]);
            Polynomial::of(moved.value(written.address))
        };
        let pitch = cell(1, 0) - cell(0, 0);
        let data = defined_variables(body);
        let varies = |used: &Value| data.contains(used) || [row, column].contains(used);
        let is_table = !written.address.uses_any(|used| data.contains(used))
            && pitch.atoms().all(|atom| !atom.uses_any(varies))
            && (cell(0, 1) - cell(0, 0)).as_constant() == Some(bytes);
        require(
            is_table && bytes >= 4,
            "it does not fill a table of words, row by row",
        )?;

        let mut distances = Vec::new();
        for (place, ty) in loads.iter().filter_map(Stmt::access) {
            if place.memory != written.memory {
                distances.push(None);
                continue;
            }
            let address = Polynomial::of(place.address);
            let near = nearby_cells().find(|&[down, along]| cell(down, along) == address);
            let [down, along] = (near.filter(|_| ty == value.ty()))
                .ok_or("it reads a cell that is not at a short, fixed distance")?;
            distances.push(Some(Distance {
                lanes: down,
                steps: down * lag + along,
            }));
        }
        let source = |(position, load): (usize, &Stmt)| match (distances[position], load.access()) {
            (Some(distance), _) => source_in_table(distance, &distances),
            (None, Some((place, _)))
                if place.address.uses(column)
                    && !place
                        .address
                        .uses_any(|used| *used == row || data.contains(used)) =>
            {
                Source::Column
            }
            _ => Source::Memory,
        };
        let sources: Vec<_> = loads.iter().enumerate().map(source).collect();
        let steps = distances.iter().flatten().map(|own| own.steps.abs());
        let shortest_row = (steps.max().unwrap_or(0) + lag + 2) * bytes;
        let condition = !pitch.to_value(Type::I64).abs().less(shortest_row);
        Ok(Self { sources, condition })
    }

    /// Whether a point reads what the row above has stored in the step before.
    pub fn takes_from_row_above(&self) -> bool {
        let store = self.sources.len();
        self.sources.contains(&Source::LaneBefore(store))
    }

    pub fn loads_from_memory(&self) -> usize {
        let is_memory = |source: &&Source| **source == Source::Memory;
        self.sources.iter().filter(is_memory).count()
    }
}

/// A point of a wavefront depends only on those above and left of it, and only those below and right depend on it.
fn nearby_cells() -> impl Iterator<Item = [i64; 2]> {
    let row = |down: i64| (-2 * FURTHEST..=2 * FURTHEST).map(move |along| [down, along]);
    (-FURTHEST..=FURTHEST)
        .flat_map(row)
        .filter(|[down, along]| down * along >= 0)
}

/// `all` has an entry for each load, so the store's position is its length.
fn source_in_table(own: Distance, all: &[Option<Distance>]) -> Source {
    let holder = |lanes: i64| match own.steps + 1 {
        // A load of the point's own cell holds what the store is about to replace.
        0 => (lanes == 0).then_some(all.len()),
        steps => all
            .iter()
            .position(|other| *other == Some(Distance { lanes, steps })),
    };
    (holder(own.lanes).map(Source::SameLane))
        .or(holder(own.lanes + 1).map(Source::LaneBefore))
        .unwrap_or(Source::Memory)
}
