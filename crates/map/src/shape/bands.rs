//! The memory that each row of a kernel touches. With it the runtime can tile kernels together, or stream one.

use std::collections::{BTreeMap, BTreeSet};

use gridlift_ir::{Kind, Memory, Op, Polynomial, Stmt, Type, Value};
use gridlift_poly::{Dimension, Kernel};

use super::edges::{Span, Subscript};
use crate::records::Band;

/// More would take the runtime too long to compare.
const MOST_BANDS: usize = 64;

/// How a layout's items form rows. All are the host's values.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The variable that counts points across the rows, if there is more than one row.
    pub index: Option<Value>,
    /// How many of its values make one row.
    pub height: Value,
    pub count: Value,
    /// The consecutive items in each.
    pub items: Value,
    /// Each may depend on those before it.
    pub is_ordered: bool,
}

impl Rows {
    /// All points in one row.
    pub fn one() -> Self {
        Self {
            index: None,
            height: 1.into(),
            count: 1.into(),
            items: 1.into(),
            is_ordered: false,
        }
    }
}

/// Accesses this many rows apart are taken to lie in different planes.
const FAR_ROWS: i64 = 64;

/// No address reaches this one.
const EVERYWHERE: i64 = 1 << 62;

/// Which subscripts a caller can do with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subscripts {
    Linear,
    /// Also those that wrap round or are clamped. Their bands only serve to order rows, as they may be far too large.
    WithEdges,
}

/// What the accesses of one band have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    base: Value,
    stride: Value,
    writes: bool,
    plane: Value,
    /// What a subscript's wrapping round adds to the address.
    wrap: Value,
}

/// Bytes from a family's base, the last one included.
#[derive(Clone, Copy)]
struct Reach {
    first_row: Span,
    all_rows: Span,
}

impl Reach {
    fn widen(&mut self, by: Span) {
        self.first_row = self.first_row + by;
        self.all_rows = self.all_rows + by;
    }
}

struct Collector<'a> {
    rows: Rows,
    subscripts: Subscripts,
    /// The variables that are the same for all points.
    outer: &'a dyn Fn(&Value) -> bool,
    counts: &'a dyn Fn(Memory) -> bool,
    families: BTreeMap<Family, Reach>,
    /// Whether each subscript with edges is a straight line between them.
    has_straight_lines: Value,
}

/// What each row touches, if every address has such subscripts.
pub fn of(
    body: &[Stmt],
    dimensions: &[Dimension],
    rows: Rows,
    subscripts: Subscripts,
) -> Option<Vec<Band>> {
    among(body, dimensions, rows, subscripts, |memory| {
        memory != Memory::Private
    })
}

/// The same for one array, with a row for each value of the outermost index.
pub fn of_array(Kernel { dimensions, body }: &Kernel, array: u32) -> Option<Vec<Band>> {
    of_points(body, dimensions, Some(dimensions.first()?.index), array)
}

/// The same for any body, with a row for each value of `index`, or with one row.
pub fn of_points(
    body: &[Stmt],
    dimensions: &[Dimension],
    index: Option<Value>,
    array: u32,
) -> Option<Vec<Band>> {
    let rows = Rows {
        index,
        ..Rows::one()
    };
    among(body, dimensions, rows, Subscripts::Linear, |memory| {
        memory == Memory::Array(array)
    })
}

fn among(
    body: &[Stmt],
    dimensions: &[Dimension],
    rows: Rows,
    subscripts: Subscripts,
    counts: impl Fn(Memory) -> bool,
) -> Option<Vec<Band>> {
    let mut outer = gridlift_ir::free_variables(body);
    outer.retain(|variable| {
        dimensions
            .iter()
            .all(|dimension| dimension.index != *variable)
    });
    let mut collector = Collector {
        rows,
        subscripts,
        outer: &|variable| outer.contains(variable),
        counts: &counts,
        families: BTreeMap::new(),
        has_straight_lines: true.into(),
    };
    collector.block(body, dimensions)?;
    let is_known = collector.has_straight_lines;
    let band = |(family, reach): (Family, Reach)| {
        let Reach {
            first_row,
            all_rows,
        } = reach;
        let length = first_row.greatest - first_row.least + 1;
        let address = |offset: Value, unknown: i64| {
            is_known.select(family.base.offset(offset), family.base.like(unknown))
        };
        Band {
            start: address(first_row.least + family.wrap, 0),
            stride: is_known.select(family.stride, 0),
            length: is_known.select(length, EVERYWHERE),
            writes: i64::from(family.writes).into(),
            lowest: address(all_rows.least, 0),
            end: address(all_rows.greatest + 1, EVERYWHERE),
        }
    };
    let families = collector.families;
    (families.len() <= MOST_BANDS).then(|| families.into_iter().map(band).collect())
}

/// The least and the greatest value of something like a row's parity.
fn range(atom: Value) -> Option<[i64; 2]> {
    match atom
        .operation()
        .as_ref()
        .map(|(op, operands)| (*op, &operands[..]))?
    {
        (Op::And, &[_, mask]) => Some([0, mask.signed().filter(|mask| *mask >= 0)?]),
        (Op::URem, &[_, divisor]) => {
            Some([0, divisor.signed().filter(|divisor| *divisor > 0)? - 1])
        }
        (Op::Select, &[_, a, b]) => a
            .signed()
            .zip(b.signed())
            .map(|(a, b)| [a.min(b), a.max(b)]),
        _ => None,
    }
}

/// The part of an offset that is far more than some rows. Any answer is safe, as it only sorts accesses into bands.
fn plane(offset: &Polynomial, pitch: &Polynomial) -> Value {
    let degree = pitch
        .terms()
        .map(|(atoms, _)| atoms.len())
        .max()
        .unwrap_or(0);
    let far = pitch.as_constant().and_then(|bytes| {
        offset
            .coefficient(&[])
            .checked_div(bytes.saturating_mul(FAR_ROWS))
    });
    offset
        .filtered(|atoms| atoms.len() > degree)
        .to_value(Type::I64)
        + far.unwrap_or(0)
}

impl Collector<'_> {
    fn is_level(&self, value: Value) -> bool {
        !value.uses_any(|variable| !(self.outer)(variable))
    }

    fn level(&self, polynomial: &Polynomial) -> Option<Value> {
        Some(polynomial.to_value(Type::I64)).filter(|&value| self.is_level(value))
    }

    fn block(&mut self, block: &[Stmt], dimensions: &[Dimension]) -> Option<()> {
        for stmt in block {
            if let Some(inner) = stmt.as_loop() {
                let own = inner
                    .limit
                    .filter(|&limit| self.is_level(limit))
                    .map(|limit| Dimension {
                        index: inner.counter,
                        count: limit.max(1),
                    });
                let inside: Vec<_> = dimensions.iter().copied().chain(own).collect();
                self.block(&inner.body, &inside)?;
            }
            if let Kind::Group(body) = &stmt.kind {
                self.block(body, dimensions)?;
            }
            match stmt
                .access()
                .filter(|(place, _)| (self.counts)(place.memory))
            {
                Some(_) if matches!(stmt.kind, Kind::Update { .. } | Kind::Exchange { .. }) => {
                    return None;
                }
                Some((place, ty)) => {
                    self.access(
                        place.address,
                        ty.bytes(),
                        stmt.written().is_some(),
                        dimensions,
                    )?;
                }
                None => {}
            }
        }
        Some(())
    }

    fn access(
        &mut self,
        address: Value,
        bytes: i64,
        writes: bool,
        dimensions: &[Dimension],
    ) -> Option<()> {
        let (base, offset) = address.base_and_offset();
        let mut rest = Polynomial::of(offset);
        let element = Span {
            least: 0.into(),
            greatest: (bytes - 1).into(),
        };
        let mut reach = Reach {
            first_row: element,
            all_rows: element,
        };
        for (atoms, factor) in rest.clone().terms() {
            if let [atom] = atoms[..]
                && let Some(ends) = range(atom).filter(|_| !self.is_level(atom))
            {
                let [least, greatest] = ends.map(Value::from);
                reach.widen(Span { least, greatest }.scaled(factor.into()));
                rest = rest - Polynomial::term(atoms.clone(), factor);
            }
        }

        // What the address grows by with the index that counts the rows, and with a whole turn of that.
        let mut pitch = Polynomial::default();
        let mut turn = None;
        for dimension in dimensions {
            let is_across_rows = Some(dimension.index) == self.rows.index;
            let up_to = |count: Value| Span {
                least: 0.into(),
                greatest: count - 1,
            };
            for atom in self.with_edges(&rest, dimension.index) {
                let subscript = Subscript::of(atom, *dimension)?;
                self.has_straight_lines = self.has_straight_lines & subscript.line.holds;
                let slope;
                (slope, rest) = rest.divided_by_monomial(&[atom], 1);
                let step = self.level(&slope)?;
                if !is_across_rows {
                    reach.widen(subscript.values().scaled(step));
                } else if subscript.line.slope == 1 && turn.is_none() {
                    let in_first_row = subscript.offsets() + up_to(self.rows.height);
                    reach.first_row = reach.first_row + in_first_row.scaled(step);
                    reach.all_rows = reach.all_rows + subscript.values().scaled(step);
                    turn = Some(step * dimension.count);
                    pitch = slope;
                } else {
                    return None;
                }
            }
            let slope;
            (slope, rest) = rest.linear_in(dimension.index)?;
            let step = self.level(&slope)?;
            let count = if is_across_rows {
                self.rows.height
            } else {
                dimension.count
            };
            reach.first_row = reach.first_row + up_to(count).scaled(step);
            reach.all_rows = reach.all_rows + up_to(dimension.count).scaled(step);
            if is_across_rows {
                pitch = pitch + slope;
            }
        }
        reach.widen(Span::at(self.level(&rest).filter(|_| self.is_level(base))?));

        let turns = turn.into_iter().flat_map(|turn| [turn, turn * -1]);
        for wrap in turns.chain([0.into()]) {
            let family = Family {
                base,
                stride: pitch.to_value(Type::I64) * self.rows.height,
                writes,
                plane: plane(&rest, &pitch),
                wrap,
            };
            let known = self.families.entry(family).or_insert(reach);
            known.first_row = known.first_row.joined(reach.first_row);
            known.all_rows = known.all_rows.joined(reach.all_rows);
        }
        Some(())
    }

    /// The atoms of an offset that vary with this index alone, and may be subscripts with edges.
    fn with_edges(&self, offset: &Polynomial, index: Value) -> BTreeSet<Value> {
        let varies_with_index = |&atom: &Value| {
            atom != index
                && atom.uses(index)
                && !atom.uses_any(|variable| *variable != index && !(self.outer)(variable))
        };
        let atoms = offset
            .atoms()
            .filter(|_| self.subscripts == Subscripts::WithEdges);
        atoms.filter(varies_with_index).collect()
    }
}
