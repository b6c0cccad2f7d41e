//! The memory that a nest touches, as strided boxes.

use std::collections::BTreeMap;

use gridlift_canon::Nest;
use gridlift_ir::text::Printer;
use gridlift_ir::{Cause, Polynomial, Stmt, Type, Value, logic};
use gridlift_isl::{Compare, Comparison, Relation, Set, Tuple};

use crate::model::variables::{POINT, Y};
use crate::model::{Array, FAR, Model, Origin};
use crate::{Outcome, decline};

/// The strided dimensions that a footprint has at most.
pub(crate) const MOST_DIMENSIONS: usize = 3;
/// Exactness is not worth proving for more accesses than this.
const MOST_EXACT_ACCESSES: usize = 8;

/// `run` bytes at `start`, repeated in each dimension.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The array's number.
    pub array: u32,
    /// These bytes are written, as opposed to read.
    pub writes: bool,
    /// All of them are, as opposed to some.
    pub is_exact: bool,
    /// The first run, or with `row_offset` the first cell that holds a pointer to one.
    pub start: Value,
    /// Zero if nothing is touched.
    pub run: Value,
    /// Counts and strides.
    pub dimensions: Vec<(Value, Value)>,
    /// The bytes from a row's pointer to its run.
    pub row_offset: Option<Value>,
}

impl Footprint {
    /// The lowest address, and the bytes from there to the end of the highest run.
    pub fn hull(&self) -> (Value, Value) {
        let (below, bytes) = hull(self.run, &self.dimensions);
        (
            self.start.offset(below),
            self.run.equals(0).select(self.run, bytes),
        )
    }

    pub(crate) fn print(&self, names: &[String], printer: &mut Printer) {
        let verb = if self.writes { "write" } else { "read" };
        let amount = if self.is_exact { "all" } else { "some" };
        let mut text = format!(
            "{verb} {amount} of array{} `{}`:",
            self.array, names[self.array as usize]
        );
        text += &format!(
            " {} bytes at {}",
            printer.value(self.run),
            printer.value(self.start)
        );
        for &(count, stride) in &self.dimensions {
            text += &format!(
                ", {} times by {}",
                printer.value(count),
                printer.value(stride)
            );
        }
        if let Some(offset) = self.row_offset {
            text += &format!(", {} into rows", printer.value(offset));
        }
        printer.line(&text);
    }
}

fn hull(run: Value, dimensions: &[(Value, Value)]) -> (Value, Value) {
    dimensions
        .iter()
        .fold((0.into(), run), |(below, bytes), &(count, stride)| {
            let reach = (count - 1) * stride;
            (below + reach.min(0), bytes + reach.abs())
        })
}

/// The subscripts of some accesses.
struct Bounds {
    is_touched: Value,
    /// The first subscript and the count in each dimension.
    sides: Vec<(Value, Value)>,
}

pub(crate) fn all(model: &mut Model, nest: &Nest) -> Outcome<Vec<Footprint>> {
    let mut found = Vec::new();
    for array in 0..model.arrays.len() {
        let members = model.members(array);
        let Array {
            is_written,
            is_scattered,
            whole_bytes,
            ..
        } = model.arrays[array];
        if is_written && !is_scattered && whole_bytes.is_none() {
            let bounds = bounds(model, &members)?;
            require_distinct_cells(model, array, &bounds);
        }
        for writes in [false, true] {
            let takes_part = |id: &&usize| match model.nodes[**id].stmt.kind {
                gridlift_ir::Kind::Load { .. } => !writes,
                gridlift_ir::Kind::Store { .. } => writes,
                _ => true,
            };
            let side: Vec<_> = members.iter().filter(takes_part).copied().collect();
            // The bytes that are written hold all that is read then, and their old values need not go to a device.
            if !side.is_empty()
                && (writes || !crate::exposure::is_overwritten_first(model, &members)?)
            {
                found.push(of_accesses(model, array, &side, writes)?);
            }
        }
    }
    let mut cells = Vec::new();
    let must_last = |stmt: &&Stmt| {
        stmt.definitions()
            .iter()
            .all(|result| !nest.snapshots.contains(result))
    };
    for stmt in nest
        .preloads
        .iter()
        .filter(must_last)
        .chain(&nest.poststores)
    {
        let Some((place, ty)) = stmt.access() else {
            continue;
        };
        if !cells.contains(&place.address) {
            cells.push(place.address);
        }
        let number = model.arrays.len()
            + cells
                .iter()
                .position(|&cell| cell == place.address)
                .unwrap_or_default();
        let writes = stmt.written().is_some();
        let run = if writes {
            ty.bytes().into()
        } else {
            stmt.guard.select(ty.bytes().into(), 0)
        };
        let start = place.address;
        let dimensions = Vec::new();
        found.push(Footprint {
            array: number as u32,
            writes,
            is_exact: !writes,
            start,
            run,
            dimensions,
            row_offset: None,
        });
    }
    Ok(found)
}

/// The source's name for each array, and for the single cells that the footprints add.
pub(crate) fn array_names(model: &Model, footprints: &[Footprint]) -> Vec<String> {
    let mut names: Vec<_> = model
        .arrays
        .iter()
        .map(|array| array.name.clone())
        .collect();
    let count = footprints
        .iter()
        .map(|part| part.array as usize + 1)
        .fold(names.len(), usize::max);
    names.resize(count, "a field".into());
    names
}

fn bounds(model: &mut Model, members: &[usize]) -> Outcome<Bounds> {
    let rank = model.nodes[members[0]]
        .access
        .as_ref()
        .map_or(0, |access| access.subscripts.len());
    let mut is_touched = Value::from(false);
    let mut sides = Vec::new();
    for dimension in 0..rank {
        // The points of a stencil differ by constants, and need only their outermost.
        let mut ends: BTreeMap<(Value, bool, Polynomial), i64> = BTreeMap::new();
        for &id in members {
            let Some(access) = model.nodes[id].access.clone() else {
                continue;
            };
            let scope = model.nodes[id].scope.clone();
            let subscript = &access.subscripts[dimension];
            let mut is_present = model.has_iterations(&scope)?;
            for irregular in &access.subscripts {
                if !model.notation.is_affine(irregular) {
                    let (least, greatest) =
                        model.extent(&model.notation.split(irregular).0, &scope, id)?;
                    is_present = is_present & least.at_most(greatest);
                }
            }
            is_touched = is_touched | is_present;
            let (least, greatest) = model.extent(subscript, &scope, id)?;
            let greatest = greatest
                + if dimension + 1 == rank {
                    access.width - 1
                } else {
                    0
                };
            for (is_upper, end) in [
                (false, Polynomial::of(least)),
                (true, Polynomial::of(greatest)),
            ] {
                let constant = end.coefficient(&[]);
                let known = ends
                    .entry((is_present, is_upper, end - constant.into()))
                    .or_insert(constant);
                *known = if is_upper {
                    constant.max(*known)
                } else {
                    constant.min(*known)
                };
            }
        }
        let [least, greatest] = [false, true].map(|upper| {
            let side = ends.iter().filter(|entry| entry.0.1 == upper).map(
                |((is_present, _, end), &constant)| {
                    let end = (end.clone() + constant.into()).to_value(Type::I64);
                    if *is_present == is_touched {
                        end
                    } else {
                        is_present.select(end, if upper { -FAR } else { FAR })
                    }
                },
            );
            side.reduce(if upper { Value::max } else { Value::min })
                .unwrap_or(0.into())
        });
        sides.push((
            least,
            Polynomial::of(greatest - least + 1).to_value(Type::I64),
        ));
    }
    Ok(Bounds { is_touched, sides })
}

/// Different subscripts mean different cells if each stride clears everything that the smaller ones reach.
fn require_distinct_cells(model: &mut Model, array: usize, bounds: &Bounds) {
    let strides = model.arrays[array].strides.clone();
    let own = &bounds.sides[bounds.sides.len() - strides.len()..];
    let cell = strides[strides.len() - 1].to_value(Type::I64);
    let mut dimensions: Vec<_> = own
        .iter()
        .zip(&strides)
        .map(|(side, stride)| (side.1, stride.to_value(Type::I64).abs()))
        .collect();
    // The comparison is in `double`, where a product that is too large to be exact is too large to pass.
    let reach = |(count, stride): (Value, Value)| (count - 1).to_real() * stride.to_real();
    let run = dimensions.pop().map_or(0.0.into(), reach) + cell.to_real();
    let clears = dimensions
        .iter()
        .enumerate()
        .map(|(index, &(count, stride))| {
            let smaller = dimensions
                .iter()
                .enumerate()
                .filter(|other| other.0 != index);
            let reached = smaller.fold(run, |sum, (_, &other)| {
                other.1.at_most(stride).select(sum + reach(other), sum)
            });
            count.less(2)
                | reached.at_most(stride.to_real()) & stride.less(1 << 50) & !stride.less(0)
        });
    let condition = !bounds.is_touched | logic::all(clears);
    model.require(condition, "a subscript runs past the end of its row");
}

pub(crate) fn of_accesses(
    model: &mut Model,
    array: usize,
    members: &[usize],
    writes: bool,
) -> Outcome<Footprint> {
    if let Array {
        origin: Origin::Pointer(start),
        whole_bytes: Some(bytes),
        ..
    } = model.arrays[array]
    {
        let array = array as u32;
        let run = bytes.into();
        let dimensions = Vec::new();
        return Ok(Footprint {
            array,
            writes,
            is_exact: !writes,
            start,
            run,
            dimensions,
            row_offset: None,
        });
    }
    let Bounds { is_touched, sides } = bounds(model, members)?;
    let mut is_exact = fills_box(model, members)?;
    let place = |array: usize, sides: &[(Value, Value)]| {
        let strides = model.arrays[array]
            .strides
            .iter()
            .map(|stride| stride.to_value(Type::I64));
        let first = strides.clone().zip(sides).fold(
            model.arrays[array].shift.to_value(Type::I64),
            |sum, (s, side)| sum + side.0 * s,
        );
        (
            first,
            sides
                .iter()
                .map(|side| side.1)
                .zip(strides)
                .collect::<Vec<_>>(),
        )
    };
    let (table_sides, own) = sides.split_at(sides.len() - model.arrays[array].strides.len());
    let (first, mut dimensions) = place(array, own);
    let run = dimensions
        .pop()
        .map_or(0.into(), |(count, cell)| count * cell);
    let kept = if table_sides.is_empty() {
        MOST_DIMENSIONS.min(dimensions.len())
    } else {
        0
    };
    is_exact &= kept == dimensions.len();
    let (below, run) = hull(run, &dimensions.split_off(kept));
    let (origin, offset, row_offset) = match model.arrays[array].origin {
        Origin::Pointer(base) => (Origin::Pointer(base), first + below, None),
        Origin::Rows(table) => {
            let offset;
            (offset, dimensions) = place(table, table_sides);
            dimensions = rows_only(model, members, dimensions);
            (model.arrays[table].origin, offset, Some(first + below))
        }
    };
    let (Origin::Pointer(base), true) = (origin, dimensions.len() <= MOST_DIMENSIONS) else {
        return decline(
            Cause::Irregular,
            format!(
                "{} lies behind too many pointers",
                gridlift_ir::quoted(&model.arrays[array].name)
            ),
        );
    };
    let mut footprint = Footprint {
        array: array as u32,
        writes,
        is_exact,
        start: base.offset(offset),
        run,
        dimensions,
        row_offset,
    };
    if !is_exact && row_offset.is_none() {
        trim_diagonal(model, members, base, &mut footprint)?;
    }
    footprint.run = is_touched.select(footprint.run, 0);
    Ok(footprint)
}

/// With rows of a fixed length, `r[k][k + j]` looks like a row of an array whose rows are one cell longer. The box
/// around a triangle of such cells sticks out of the real array, and into its neighbour. One run from the first byte that
/// is touched to the last then takes its place.
fn trim_diagonal(
    model: &mut Model,
    members: &[usize],
    base: Value,
    footprint: &mut Footprint,
) -> Outcome<()> {
    let Array { strides, shift, .. } = &model.arrays[footprint.array as usize];
    let shift = shift.to_value(Type::I64);
    let strides: Option<Vec<i64>> = strides.iter().map(Polynomial::as_constant).collect();
    let Some(&[pitch, cell]) = strides.as_deref() else {
        return Ok(());
    };
    let is_triangular = |&id: &usize| {
        let mut limits = (model.loops_around(id).into_iter())
            .filter_map(|outer| model.nodes[outer].stmt.as_loop()?.limit);
        limits.any(|limit| !model.notation.is_fixed(limit))
    };
    if members.len() > MOST_EXACT_ACCESSES || !members.iter().any(is_triangular) {
        return Ok(());
    }
    let mut first = Value::from(FAR);
    let mut end = Value::from(-FAR);
    for &id in members {
        let scope = model.nodes[id].scope.clone();
        let Some(access) = model.nodes[id].access.clone() else {
            continue;
        };
        if !access
            .subscripts
            .iter()
            .all(|own| model.notation.is_affine(own))
        {
            return Ok(());
        }
        let [row, column] = [0, 1].map(|side| access.subscripts[side].clone());
        let flat = row * Polynomial::from(pitch) + column * Polynomial::from(cell);
        let (least, greatest) = model.extent(&flat, &scope, id)?;
        let is_present = model.has_iterations(&scope)?;
        first = first.min(is_present.select(least, FAR));
        end = end.max(is_present.select(greatest + access.width * cell, -FAR));
    }
    let (_, box_bytes) = hull(footprint.run, &footprint.dimensions);
    let sticks_out = (footprint.run / 2).less(box_bytes - (end - first));
    let start = shift + first;
    footprint.start = base.offset(sticks_out.select(start, footprint.start.base_and_offset().1));
    footprint.run = sticks_out.select(end - first, footprint.run);
    for (count, _) in &mut footprint.dimensions {
        *count = sticks_out.select(1.into(), *count);
    }
    Ok(())
}

/// A table's entries may hold more than a pointer, as a `vector` does. Only the pointers lead to rows.
fn rows_only(
    model: &Model,
    members: &[usize],
    mut dimensions: Vec<(Value, Value)>,
) -> Vec<(Value, Value)> {
    let last = dimensions.len() - 1;
    let subscripts: Vec<_> = members
        .iter()
        .filter_map(|&id| Some(&model.nodes[id].access.as_ref()?.subscripts[last]))
        .collect();
    let differences = subscripts
        .iter()
        .map(|&subscript| subscript.clone() - subscripts[0].coefficient(&[]).into());
    let step = differences
        .flat_map(|d| d.terms().map(|term| term.1).collect::<Vec<_>>())
        .fold(0, crate::model::gcd)
        .max(1);
    dimensions[last] = (dimensions[last].0.div_ceil(step), dimensions[last].1 * step);
    dimensions
}

/// Whether the accesses surely touch every cell of their bounding box.
fn fills_box(model: &mut Model, members: &[usize]) -> Outcome<bool> {
    let mut possible = None::<Set>;
    let mut certain = None::<Set>;
    let mut rank = 0;
    for &id in members {
        let Some(access) = model.nodes[id].access.clone() else {
            continue;
        };
        let scope = model.nodes[id].scope.clone();
        if members.len() > MOST_EXACT_ACCESSES
            || !access
                .subscripts
                .iter()
                .all(|subscript| model.notation.is_affine(subscript))
        {
            return Ok(false);
        }
        rank = access.subscripts.len();
        let is_touched = scope.for_some(0, model.cells(&access));
        let cells = Set::from(POINT.tuple(rank).such_that(is_touched));
        let add = |known: &mut Option<Set>| {
            *known = Some(
                known
                    .take()
                    .map_or(cells.clone(), |known| known.union(&cells)),
            )
        };
        add(&mut possible);
        if scope.is_exact {
            add(&mut certain);
        }
    }
    let (Some(possible), Some(certain)) = (possible, certain) else {
        return Ok(false);
    };
    box_lies_in(&possible, &certain, rank)
}

/// Whether `certain` holds the whole bounding box of `possible`.
pub(crate) fn box_lies_in(possible: &Set, certain: &Set, rank: usize) -> Outcome<bool> {
    let possible = possible.coalesce();
    let side = |dimension: usize, comparison: Comparison| {
        let pairs = Tuple::of([Y]).to(POINT.tuple(rank));
        let half = Relation::from(pairs.such_that(POINT.at(dimension).compare(comparison, Y)));
        possible
            .coordinate(dimension)
            .to_instances()
            .apply(&half)
            .to_set()
            .coalesce()
    };
    if possible.is_empty()? || possible.pieces()? > MOST_EXACT_ACCESSES {
        return Ok(false);
    }
    let sides = (0..rank).flat_map(|dimension| {
        [
            side(dimension, Comparison::AtLeast),
            side(dimension, Comparison::AtMost),
        ]
    });
    Ok(sides
        .reduce(|all, side| all.intersect(&side))
        .map_or(Ok(false), |all| all.is_subset(&certain.coalesce()))?)
}
