//! Gives each iteration its own copy of the work arrays, and makes kernels of the pieces.
//!
//! The copies of neighbouring iterations of the outermost loop are interleaved, element by element. So the threads of a
//! sub-group, which each walk through their own copy, still touch neighbouring addresses.

use gridlift_ir::{
    Builder, Cause, Kind, Memory, Place, Polynomial, Substitution, Type, Value, walk_mut,
};

use super::independence::{WorkArray, counter_of};
use super::pieces::Piece;
use crate::footprint::{self, MOST_DIMENSIONS};
use crate::model::Model;
use crate::{Analysis, Dimension, Footprint, Kernel, Outcome, Step, decline};

/// The iterations whose copies are interleaved. They make a *bundle*, in which each has a *lane*.
const LANES: i64 = 32;
/// No GPU has room for more than this, and no address overflows below it.
const MOST_BYTES: f64 = (1_u64 << 38) as f64;
/// The copies are numbered from here on, until the nest's own arrays have all been counted.
const FIRST_NUMBER: u32 = 1 << 15;

/// The copies of all work arrays of a nest.
pub(super) struct Copies {
    root: usize,
    arrays: Vec<CopiedArray>,
}

/// The copies of one array.
struct CopiedArray {
    /// What one iteration writes of the original.
    written: Footprint,
    /// An access to one of its elements.
    place: Place,
    element: Type,
    /// The loops inside the outermost whose iterations have copies too. Their indices are the source's counters.
    inner_loops: Vec<Dimension>,
    number: u32,
    start: Value,
    bytes: Value,
}

/// An iteration of the outermost loop.
#[derive(Clone, Copy)]
struct Seat {
    bundle: Value,
    lane: Value,
}

/// The iterations of a loop of fixed length.
fn iterations_of(model: &Model, id: usize) -> Dimension {
    let stmt = &model.nodes[id].stmt;
    let index = counter_of(model, id);
    let limit = model.limits[&index].to_value(Type::I64);
    Dimension {
        index,
        count: stmt.guard.select(limit.max(0), 0),
    }
}

impl Copies {
    pub fn allot(
        model: &mut Model,
        work_arrays: &[WorkArray],
        pieces: &[Piece],
        root: usize,
    ) -> Outcome<Self> {
        let is_distributed = |id: &&usize| pieces.iter().any(|piece| piece.loops.contains(id));
        let mut arrays = Vec::new();
        for (number, work) in (FIRST_NUMBER..).zip(work_arrays) {
            let inner_loops = (work.loops[1..].iter().take_while(is_distributed))
                .map(|&id| iterations_of(model, id))
                .collect();
            let bundles = iterations_of(model, root).count.div_ceil(LANES);
            arrays.push(CopiedArray::new(
                model,
                work.array,
                bundles,
                inner_loops,
                number,
            )?);
        }
        Ok(Self { root, arrays })
    }

    /// The pieces as kernels. In the end each array must hold what the last iteration has left in its copy.
    pub fn steps(&self, model: &Model, pieces: &[Piece]) -> Vec<Step> {
        let last = iterations_of(model, self.root).count - 1;
        let last_seat = Seat {
            bundle: last / LANES,
            lane: last % LANES,
        };
        // The elements between those that are written must come back as they were.
        let before = (self.arrays.iter())
            .filter(|array| !array.written.is_exact)
            .map(|array| array.transfer(last_seat, Direction::ToCopy));
        let after = (self.arrays.iter()).map(|array| array.transfer(last_seat, Direction::Back));
        let kernels = pieces.iter().map(|piece| self.kernel(model, piece));
        before
            .chain(kernels)
            .chain(after)
            .map(Step::Parallel)
            .collect()
    }

    fn kernel(&self, model: &Model, piece: &Piece) -> Kernel {
        let loops: Vec<Dimension> = (piece.loops.iter())
            .map(|&id| iterations_of(model, id))
            .collect();
        let renewed = |own: &Dimension| Dimension {
            index: Value::variable(Type::I64),
            count: own.count,
        };
        let mut dimensions: Vec<Dimension> = loops.iter().map(renewed).collect();
        let mut indices: Vec<Value> = dimensions.iter().map(|own| own.index).collect();
        let mut body = piece.body.clone();
        let seat = Seat {
            bundle: dimensions[0].index,
            lane: Value::variable(Type::I64),
        };
        let mut uses_copies = false;
        walk_mut(&mut body, &mut |stmt| {
            if let Some(place) = stmt.place_mut()
                && let Some(array) = self.arrays.iter().find(|own| own.holds(*place))
            {
                *place = array.in_copy(*place, seat, |inner| inner.index);
                uses_copies = true;
            }
        });
        if uses_copies {
            dimensions[0].count = loops[0].count.div_ceil(LANES);
            dimensions.push(Dimension {
                index: seat.lane,
                count: LANES.into(),
            });
            indices[0] = seat.bundle * LANES + seat.lane;
            let is_inside = loops[0].index.less(loops[0].count);
            for stmt in body.iter_mut() {
                stmt.guard = is_inside & stmt.guard;
            }
        }
        let counters = loops.iter().map(|own| own.index);
        Kernel {
            dimensions,
            body: Substitution::of(counters.zip(indices)).copy(&body),
        }
    }

    /// Adds the copies to the memory that the nest touches. The originals are only read to be written back.
    pub fn declared_in(&self, mut analysis: Analysis) -> Analysis {
        let first_number = analysis.names.len() as u32;
        for (number, array) in (first_number..).zip(&self.arrays) {
            let original = &array.written;
            let footprints = &mut analysis.footprints;
            footprints.retain(|own| own.array != original.array || own.writes);
            footprints.extend((!original.is_exact).then(|| Footprint {
                writes: false,
                ..original.clone()
            }));
            footprints.push(Footprint {
                array: number,
                writes: true,
                is_exact: false,
                start: array.start,
                run: array.bytes,
                dimensions: Vec::new(),
                row_offset: None,
            });
            let name = analysis.names[original.array as usize].clone();
            analysis.names.push(name);
            analysis.nest.scratch.push((array.start, array.bytes));
        }
        for step in &mut analysis.steps {
            let Step::Parallel(kernel) = step else {
                continue;
            };
            walk_mut(&mut kernel.body, &mut |stmt| {
                if let Some(place) = stmt.place_mut()
                    && let Memory::Array(number @ FIRST_NUMBER..) = place.memory
                {
                    place.memory = Memory::Array(first_number + (number - FIRST_NUMBER));
                }
            });
        }
        analysis
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToCopy,
    Back,
}

impl CopiedArray {
    fn new(
        model: &mut Model,
        array: usize,
        bundles: Value,
        inner_loops: Vec<Dimension>,
        number: u32,
    ) -> Outcome<Self> {
        let members = model.members(array);
        let (place, element) = (model.canonical(members[0]).and_then(|stmt| stmt.access()))
            .expect("a member accesses its array");
        let is_one_element = |id: &usize| {
            let node = &model.nodes[*id];
            let has_size = |(own, ty): (Place, Type)| {
                ty.bytes() == element.bytes() && i64::from(own.align) >= ty.bytes()
            };
            node.stmt.access().is_some_and(has_size)
                && node.access.as_ref().is_some_and(|access| {
                    access.width == 1 && access.subscripts.len() <= MOST_DIMENSIONS + 1
                })
        };
        if !members.iter().all(is_one_element) {
            return decline(
                Cause::Unsupported,
                "a work array has elements of several sizes",
            );
        }
        let stores: Vec<usize> = (members.into_iter())
            .filter(|&id| model.nodes[id].stmt.written().is_some())
            .collect();
        let written = footprint::of_accesses(model, array, &stores, true)?;
        let counts = inner_loops.iter().map(|own| own.count);
        let factors: Vec<Value> = counts
            .chain([bundles, written.hull().1, LANES.into()])
            .collect();
        let product = |a: Value, b: Value| a * b;
        let real_bytes = factors
            .iter()
            .map(|own| own.to_real())
            .fold(1.0.into(), product);
        model.require(
            real_bytes.at_most(Value::from(MOST_BYTES)),
            "the iterations together need too much scratch memory",
        );
        Ok(Self {
            written,
            place,
            element,
            inner_loops,
            number,
            start: Value::variable(Type::PTR).named("scratch"),
            bytes: factors.into_iter().fold(1.into(), product),
        })
    }

    fn holds(&self, place: Place) -> bool {
        place.memory == self.place.memory
    }

    /// Where an element lies in one copy. `iteration` picks one of each inner loop.
    fn in_copy(&self, place: Place, seat: Seat, iteration: impl Fn(&Dimension) -> Value) -> Place {
        let (lowest, bytes) = self.written.hull();
        let slot = (self.inner_loops.iter()).fold(seat.bundle, |outer, inner| {
            outer * inner.count + iteration(inner)
        });
        let within = place.address.base_and_offset().1 - lowest.base_and_offset().1;
        let offset = (slot * bytes + within) * LANES + seat.lane * self.element.bytes();
        Place {
            address: self
                .start
                .offset(Polynomial::of(offset).to_value(Type::I64)),
            memory: Memory::Array(self.number),
            ..place
        }
    }

    /// A kernel that moves the box around the written elements between the array and the last iteration's copy.
    fn transfer(&self, last_seat: Seat, direction: Direction) -> Kernel {
        let Footprint { start, run, .. } = self.written;
        let along_run = (run / self.element.bytes(), self.element.bytes().into());
        let mut dimensions = Vec::new();
        let mut address = start;
        for &(count, stride) in self.written.dimensions.iter().chain([&along_run]) {
            let index = Value::variable(Type::I64);
            dimensions.push(Dimension {
                index,
                count: run.equals(0).select(0.into(), count),
            });
            address = address.offset(index * stride);
        }
        let original = Place {
            address,
            ..self.place
        };
        let copy = self.in_copy(original, last_seat, |inner| inner.count - 1);
        let (from, to) = match direction {
            Direction::ToCopy => (original, copy),
            Direction::Back => (copy, original),
        };
        let body = Builder::build(|b| {
            let value = b.load_from(from, self.element);
            b.push(Kind::Store { place: to, value });
        });
        Kernel { dimensions, body }
    }
}
