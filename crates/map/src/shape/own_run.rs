//! Points that each work over and over on a short run of their own row, as those beside a block of pivots do.

use std::collections::BTreeSet;
use std::ops::Range;

use gridlift_ir::{
    Kind, Memory, Place, Polynomial, Stmt, Type, Value, any_stmt, defined_variables,
};
use gridlift_poly::Kernel;

use super::strides::{Along, Stride};
use super::{Reason, has_loop, require};

/// The runs of all lanes must fit the first-level cache.
const LONGEST_RUN: i64 = 64;
/// Copying a cell in and out must be small beside the work on it.
const FEWEST_STORES_PER_CELL: usize = 8;

const NOT_A_RUN: Reason = "a point's cells are not one short run of its row";

/// What one loop, and the loops directly inside it, touch of a point's row.
#[derive(Clone)]
pub struct OwnRun {
    /// The loop's position in the kernel's body.
    pub position: usize,
    /// Cell 0 of a point's row.
    pub origin: Place,
    pub ty: Type,
    /// The point is certain to touch each of these cells, and touches no other.
    pub cells: Range<i64>,
    /// The inner loops are certain to write each of these, and write no other.
    pub rewritten: Range<i64>,
}

/// The cells that the accesses go to, over all iterations.
#[derive(Default)]
struct Census {
    possible: BTreeSet<i64>,
    certain: BTreeSet<i64>,
    inner_stores: Vec<i64>,
}

/// A counter, with the value that it has.
type Iteration = (Value, i64);

impl OwnRun {
    /// It is right only for two points or more: a cell that all of them read is then in no point's run.
    pub fn of(kernel: &Kernel) -> Result<Self, Reason> {
        let [rows] = kernel.dimensions[..] else {
            return Err("it has several dimensions");
        };
        let along = Along::new(&kernel.body, rows.index);
        let position = (kernel.body.iter())
            .position(|stmt| has_loop(stmt.body()))
            .ok_or("it has no loop within a loop")?;
        let nest = &kernel.body[position..=position];
        let is_irregular = |stmt: &Stmt| {
            let is_plain = matches!(
                stmt.kind,
                Kind::Load { .. } | Kind::Store { .. } | Kind::Loop(_)
            );
            !is_plain || along.varies(stmt.guard)
        };
        require(
            !any_stmt(nest, is_irregular),
            "its points do not all take the same loads and stores",
        )?;
        let (stored, ty) = (nest[0].body().iter().flat_map(Stmt::body))
            .find(|stmt| {
                stmt.written().is_some()
                    && !matches!(along.stride(stmt), Stride::Zero | Stride::Unit)
            })
            .and_then(Stmt::access)
            .filter(|(place, _)| matches!(place.memory, Memory::Array(_)))
            .ok_or("no inner loop writes along a row of the point's own")?;

        let inside = defined_variables(nest);
        let (base, offset) = stored.address.base_and_offset();
        let is_fixed = |atoms: &Vec<Value>| {
            !atoms.is_empty()
                && !atoms
                    .iter()
                    .any(|atom| atom.uses_any(|used| inside.contains(used)))
        };
        let address = base.offset(
            Polynomial::of(offset)
                .filtered(is_fixed)
                .to_value(Type::I64),
        );
        require(!base.uses_any(|used| inside.contains(used)), NOT_A_RUN)?;
        let mut run = Self {
            position,
            origin: Place { address, ..stored },
            ty,
            cells: 0..0,
            rewritten: 0..0,
        };
        let mut census = Census::default();
        run.count(&nest[0], &[], &along, &mut census)
            .ok_or(NOT_A_RUN)?;
        run.cells = as_range(&census.certain).ok_or(NOT_A_RUN)?;
        run.rewritten =
            as_range(&census.inner_stores.iter().copied().collect()).ok_or(NOT_A_RUN)?;
        require(census.possible == census.certain, NOT_A_RUN)?;
        let is_reused = census.inner_stores.len() >= FEWEST_STORES_PER_CELL * census.certain.len();
        require(is_reused, "it does too little with each cell")?;
        Ok(run)
    }

    /// For an access to the point's row, the bytes from cell 0.
    pub fn offset_of(&self, stmt: &Stmt, along: &Along) -> Option<Polynomial> {
        let (place, _) = stmt.access()?;
        (place.memory == self.origin.memory && along.varies(place.address))
            .then(|| Polynomial::of(place.address) - Polynomial::of(self.origin.address))
    }

    /// Goes through each iteration of a statement. It fails where an address or a loop's length is not a number by then.
    fn count(
        &self,
        stmt: &Stmt,
        around: &[Iteration],
        along: &Along,
        census: &mut Census,
    ) -> Option<()> {
        let is_in_inner_loop = around.len() > 1;
        if let Some(inner) = stmt.as_loop() {
            (!is_in_inner_loop && (around.is_empty() || stmt.guard.is_true())).then_some(())?;
            let trips = evaluate(&Polynomial::of(inner.trips()?), around)?;
            (trips <= LONGEST_RUN).then_some(())?;
            for trip in 0..trips {
                let inside = [around, &[(inner.counter, trip)]].concat();
                for own in &inner.body {
                    self.count(own, &inside, along, census)?;
                }
            }
        } else if let Some(offset) = self.offset_of(stmt, along) {
            let (cell, rest) = offset.divided_by_monomial(&[], self.ty.bytes());
            (stmt.access()?.1 == self.ty && rest.is_zero()).then_some(())?;
            let cell = evaluate(&cell, around)?;
            census.possible.insert(cell);
            census.certain.extend(stmt.guard.is_true().then_some(cell));
            if is_in_inner_loop && stmt.written().is_some() {
                stmt.guard.is_true().then_some(())?;
                census.inner_stores.push(cell);
            }
        }
        Some(())
    }
}

fn evaluate(polynomial: &Polynomial, iterations: &[Iteration]) -> Option<i64> {
    polynomial.terms().try_fold(0_i64, |sum, (atoms, factor)| {
        let product = atoms.iter().try_fold(factor, |product, atom| {
            let (_, value) = iterations.iter().find(|(counter, _)| counter == atom)?;
            product.checked_mul(*value)
        })?;
        sum.checked_add(product)
    })
}

/// The cells, if they are few and have no gap.
fn as_range(cells: &BTreeSet<i64>) -> Option<Range<i64>> {
    let range = *cells.first()?..cells.last()? + 1;
    let length = cells.len() as i64;
    (range.end - range.start == length && length <= LONGEST_RUN).then_some(range)
}
