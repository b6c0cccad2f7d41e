//! A time loop of sweeps over a plane, in which each point writes its own cell and reads cells at fixed distances.

use std::collections::{BTreeMap, HashSet};

use gridlift_ir::{Kind, Memory, Polynomial, Stmt, Type, Value, defined_variables};
use gridlift_poly::{Dimension, Kernel, Step};

use super::strides::lane_dimension;

/// Rows and columns.
pub type Offset = [i64; 2];

/// No neighbour or first cell is further away.
const FURTHEST: i64 = 16;

/// An array that the sweeps write.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub array: u32,
    pub ty: Type,
    /// The address of the cell in row 0 and column 0.
    pub origin: Value,
    /// The bytes from one row to the next.
    pub pitch: Value,
}

pub struct Sweep<'a> {
    /// Loads, stores and calls.
    pub body: &'a [Stmt],
    pub dimensions: [Dimension; 2],
    /// The cell of its first point.
    pub first: Offset,
    /// By position in the body, each access to a field: the field's number, and the distance from the point's own cell.
    pub accesses: BTreeMap<usize, (usize, Offset)>,
}

pub struct Stencil<'a> {
    pub fields: Vec<Field>,
    pub sweeps: Vec<Sweep<'a>>,
}

impl<'a> Stencil<'a> {
    pub fn of(rounds: &Dimension, steps: &'a [Step]) -> Option<Self> {
        let plane = |step: &'a Step| match step {
            Step::Parallel(kernel) if kernel.dimensions.len() == 2 => Some(kernel),
            _ => None,
        };
        let kernels: Vec<_> = steps.iter().map(plane).collect::<Option<_>>()?;
        let written: HashSet<_> = kernels
            .iter()
            .flat_map(|kernel| &kernel.body)
            .filter_map(Stmt::written)
            .map(|place| place.memory)
            .collect();
        let mut stencil = Self { fields: Vec::new(), sweeps: Vec::new() };
        kernels.into_iter().try_for_each(|kernel| stencil.add(kernel, rounds.index, &written))?;
        Some(stencil).filter(|stencil| !stencil.fields.is_empty())
    }

    fn add(&mut self, kernel: &'a Kernel, round: Value, written: &HashSet<Memory>) -> Option<()> {
        let (body, lane) = (&kernel.body[..], lane_dimension(&kernel.dimensions, &kernel.body));
        let (dimensions, data) = ([1 - lane, lane].map(|side| kernel.dimensions[side]), defined_variables(body));
        let is_level = |value: Value| {
            !value.uses_any(|v| *v == round || data.contains(v) || dimensions.iter().any(|d| d.index == *v))
        };
        let (mut cells, mut stored) = (Vec::new(), HashSet::new());
        for (position, stmt) in body.iter().enumerate() {
            match (&stmt.kind, stmt.access()) {
                (Kind::Call { .. }, _) => {}
                // Points in the rim compute nonsense, which must not steer a load.
                (Kind::Load { place, .. }, _) if !written.contains(&place.memory) => {
                    let is_steered =
                        [place.address, stmt.guard].iter().any(|value| value.uses_any(|v| data.contains(v)));
                    (!is_steered).then_some(())?;
                }
                (Kind::Load { .. } | Kind::Store { .. }, Some((place, ty))) if stmt.guard.is_true() => {
                    let Memory::Array(array) = place.memory else { return None };
                    let (origin, pitch, cell) = cell_of(place.address, ty, dimensions)?;
                    let field = Field { array, ty, origin, pitch };
                    let number = self.fields.iter().position(|known| known.array == array).unwrap_or(self.fields.len());
                    self.fields.extend((number == self.fields.len()).then_some(field));
                    let is_aligned = i64::from(place.align) >= ty.bytes();
                    (self.fields[number] == field && is_level(origin) && is_level(pitch) && is_aligned).then_some(())?;
                    cells.push((position, number, cell));
                    stored.extend(stmt.written().map(|_| cell));
                }
                _ => return None,
            }
        }
        let first =
            *stored.iter().next().filter(|_| stored.len() == 1 && dimensions.iter().all(|d| is_level(d.count)))?;
        let relative = |(position, field, cell): (usize, usize, Offset)| {
            (position, (field, [cell[0] - first[0], cell[1] - first[1]]))
        };
        self.sweeps.push(Sweep { body, dimensions, first, accesses: cells.into_iter().map(relative).collect() });
        Some(())
    }

    /// How far in from the edge of a tile the cells are spoilt after some steps, for lack of their neighbours outside.
    pub fn rim(&self, steps: i64) -> i64 {
        let mut rims = vec![0; self.fields.len()];
        for sweep in (0..steps).flat_map(|_| &self.sweeps) {
            let spoilt =
                sweep.accesses.values().map(|&(field, [down, along])| rims[field] + down.abs().max(along.abs())).max();
            sweep.written().for_each(|field| rims[field] = spoilt.unwrap_or(0));
        }
        rims.into_iter().max().unwrap_or(0)
    }

    /// The boxes of a field's cells that the sweeps touch: the first row and column, and the numbers of them.
    pub fn boxes(&self, field: usize) -> Vec<(Offset, [Value; 2])> {
        let mut found = Vec::new();
        for sweep in &self.sweeps {
            for (_, offset) in sweep.accesses.values().filter(|access| access.0 == field) {
                let own = ([0, 1].map(|side| sweep.first[side] + offset[side]), sweep.dimensions.map(|d| d.count));
                found.extend((!found.contains(&own)).then_some(own));
            }
        }
        found
    }

    /// Whether each step writes a field before it reads it, so that only the last step's values matter.
    pub fn is_output(&self, field: usize) -> bool {
        let accesses = self
            .sweeps
            .iter()
            .flat_map(|sweep| sweep.accesses.iter().map(|(&position, access)| (&sweep.body[position], access)));
        let own: Vec<_> = accesses.filter(|(_, access)| access.0 == field).collect();
        own[0].0.written().is_some() && own.iter().all(|(_, access)| access.1 == [0, 0]) && self.boxes(field).len() == 1
    }
}

impl Sweep<'_> {
    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.accesses
            .iter()
            .filter(|(position, _)| self.body[**position].written().is_some())
            .map(|(_, access)| access.0)
    }

    /// The fields of which it reads other points' cells.
    pub fn exchanged(&self) -> Vec<usize> {
        let fields: std::collections::BTreeSet<_> =
            self.accesses.values().filter(|access| access.1 != [0, 0]).map(|access| access.0).collect();
        fields.into_iter().collect()
    }
}

/// An address as an origin, a pitch, and the cell that the first point accesses.
fn cell_of(address: Value, ty: Type, [rows, columns]: [Dimension; 2]) -> Option<(Value, Value, Offset)> {
    let (base, offset) = address.base_and_offset();
    let (step, rest) = Polynomial::of(offset).linear_in(columns.index)?;
    let (pitch, rest) = rest.linear_in(rows.index).filter(|_| step.as_constant() == Some(ty.bytes()))?;
    let (atoms, factor) = pitch.terms().max_by_key(|(atoms, _)| atoms.len()).filter(|term| term.1 > 0)?;
    let near = |count: i64| if count.abs() <= FURTHEST { count } else { 0 };
    let row = near(rest.coefficient(atoms).checked_add(factor / 2)?.div_euclid(factor));
    let rest = rest - pitch.clone() * Polynomial::from(row);
    let column = near(rest.coefficient(&[]) / ty.bytes());
    let rest = rest - Polynomial::from(column * ty.bytes());
    Some((base.offset(rest.to_value(Type::I64)), pitch.to_value(Type::I64), [row, column]))
}
