//! A time loop of a sweep into a second array, and a copy of that back into the first.

use gridlift_ir::{Kind, Memory, Place, Polynomial, Stmt, Type, Value, any_stmt};
use gridlift_poly::{Dimension, Footprint, Kernel, Step};

use super::at;

pub struct CopyBack {
    pub rounds: Dimension,
    pub steps: Vec<Step>,
    pub sweep: Kernel,
    /// The position of its store to the second array.
    pub store: usize,
    /// Where the copy takes that value, in terms of the sweep's point.
    pub home: Place,
    pub array: u32,
    pub ty: Type,
    /// The first byte and the end of all that the nest touches of the array.
    pub ends: [Value; 2],
}

impl CopyBack {
    pub fn of(rounds: Dimension, steps: &[Step], footprints: &[Footprint]) -> Option<Self> {
        let round = rounds.index;
        let [Step::Parallel(sweep), Step::Parallel(copy)] = steps else {
            return None;
        };
        let counts = |kernel: &Kernel| {
            kernel
                .dimensions
                .iter()
                .map(|dimension| dimension.count)
                .collect::<Vec<_>>()
        };
        (counts(sweep) == counts(copy) && counts(sweep).iter().all(|count| !count.uses(round)))
            .then_some(())?;
        let copy = at(
            &copy.body,
            copy.dimensions
                .iter()
                .zip(&sweep.dimensions)
                .map(|(from, to)| (from.index, to.index)),
        );
        let [
            Stmt {
                kind:
                    Kind::Load {
                        result,
                        place: second,
                    },
                ..
            },
            Stmt {
                kind: Kind::Store { place: home, value },
                ..
            },
        ] = copy[..]
        else {
            return None;
        };
        let Memory::Array(array) = home.memory else {
            return None;
        };
        let ty = value.ty();
        let is_plain = value == result && copy.iter().all(|stmt| stmt.guard.is_true());
        (is_plain
            && !home.address.uses(round)
            && !home.address.uses(result)
            && second.memory != home.memory)
            .then_some(())?;

        let fills = |stmt: &Stmt| {
            matches!(stmt.kind, Kind::Store { place, value } if stmt.guard.is_true() && place.memory == second.memory
                && value.ty().bytes() == ty.bytes() && Polynomial::of(place.address) == Polynomial::of(second.address))
        };
        let store = sweep.body.iter().position(fills)?;
        let is_in_the_way = |stmt: &Stmt| {
            let Some((place, own)) = stmt.access() else {
                return false;
            };
            let is_element =
                stmt.written().is_none() && [own.bytes(), place.align.into()] == [ty.bytes(); 2];
            place.memory == second.memory || place.memory == home.memory && !is_element
        };
        let is_clear = !any_stmt(&sweep.body[..store], is_in_the_way)
            && !any_stmt(&sweep.body[store + 1..], is_in_the_way);
        let own: Vec<_> = footprints
            .iter()
            .filter(|footprint| footprint.array == array)
            .collect();
        (is_clear
            && i64::from(home.align) == ty.bytes()
            && own.iter().all(|own| own.row_offset.is_none()))
        .then_some(())?;
        let hulls = own
            .iter()
            .map(|own| own.hull())
            .map(|(start, bytes)| [start.to_word(), start.to_word() + bytes]);
        let ends = hulls.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        Some(Self {
            rounds,
            steps: steps.to_vec(),
            sweep: sweep.clone(),
            store,
            home,
            array,
            ty,
            ends,
        })
    }
}
