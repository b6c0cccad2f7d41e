//! Undoes the differences between spellings of one computation, the optimiser's own included.
//!
//! Passes on a whole region are exact. Passes on a [`Nest`] may assume things, because a nest runs behind a guard and
//! falls back to the code as it was. They assume that different base pointers mean different arrays, and record
//! anything else as an exit to [`Target::Broken`](gridlift_ir::Target::Broken).

mod alignment;
mod blank_arrays;
mod bulk;
mod choices;
mod chunks;
mod corners;
mod cursors;
mod dealing;
mod deferred_writes;
mod errno;
mod fatal;
mod first_iterations;
mod inductions;
mod invariants;
mod large;
mod nest;
mod packing;
mod passes;
mod positions;
mod promotion;
mod recomputation;
mod reductions;
mod reloads;
mod rows;
mod scratch;
mod steady;
mod strides;
mod tidy;
mod tiles;
mod trips;
mod updates;

use gridlift_ir::{Block, Decline, Facts, Kind, Region, Stmt, Target, Value, any_stmt};

pub use blank_arrays::BlankArrays;
pub use dealing::{Cursor, Dealing};
pub use deferred_writes::{Deferred, Formula, ListedArray, Term, WriteList};
pub use errno::ERRNO_CODE_BITS;
pub use large::weight;
pub use nest::Nest;
pub use promotion::keep_in_registers;
pub use reductions::kind_of_total;
pub use scratch::MOST_STACK_BYTES;
pub use tidy::tidy;
pub use tiles::{Tiling, Untiled, without_tiles};
pub use trips::count_by_data;
pub use updates::Scatters;

use passes::Freedom;
use reductions::Postponement;
use reloads::Totals;

/// What the command line allows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    /// Every floating-point sum and product may be reordered.
    pub reorder: bool,
}

/// What the nests of one region share.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// What the command line allows.
    pub permissions: Permissions,
    /// What is known about the region's variables.
    pub facts: Facts,
    /// The arrays that are blank at the region's start and unread after it.
    pub blank_arrays: BlankArrays,
}

impl Context {
    /// That of a region which has been [simplified](region).
    pub fn of(region: &Region, permissions: Permissions) -> Self {
        Self {
            permissions,
            facts: region.facts.clone(),
            blank_arrays: BlankArrays::of(region),
        }
    }
}

/// Simplifies a region, and returns the condition on its inputs under which the result is right.
pub fn region(region: &mut Region) -> Value {
    passes::on_region(region, &mut |_, _| ())
}

/// A copy of a region's body in which loops show their trip counts. It only serves estimates.
pub fn with_likely_trips(body: &Block) -> Block {
    let mut copy = body.clone();
    trips::count_all(&mut copy, &mut [], |_| true);
    copy
}

/// Makes a nest of one loop, fill or copy.
pub fn nest(root: &Stmt, context: &Context, scatters: Scatters) -> Result<Nest, Decline> {
    finished(
        counted(root, &context.facts, Totals::Reloaded)?,
        context.permissions,
        scatters,
    )
}

/// Makes a nest of a loop with running totals or random numbers, in chunks that do not depend on each other.
pub fn nest_in_chunks(root: &Stmt, context: &Context) -> Option<Nest> {
    may_pass_integers(root).then_some(())?;
    let mut nest = counted(root, &context.facts, Totals::Carried).ok()?;
    let passes = chunks::cut(&mut nest)?;
    let mut nest = finished(nest, context.permissions, Scatters::Indirect).ok()?;
    let position = nest.body.iter().position(|stmt| stmt.as_loop().is_some())?;
    nest.body.splice(position..position, passes);
    Some(nest)
}

/// Makes a nest of a loop that deals elements out through cursors.
pub fn dealing(root: &Stmt, context: &Context) -> Option<Dealing> {
    may_pass_integers(root).then_some(())?;
    let mut nest = counted(root, &context.facts, Totals::Reloaded).ok()?;
    nest.pays = Some(chunks::pays(nest.root()?)?);
    let cursor = dealing::find_cursor(&mut nest)?;
    let nest = finished(nest, context.permissions, Scatters::Indirect).ok()?;
    dealing::is_intact(&nest, &cursor).then_some(Dealing { nest, cursor })
}

/// Makes a nest of a loop that only lists the writes which it would make through indices.
pub fn nest_with_deferred_writes(root: &Stmt, context: &Context) -> Result<Deferred, Decline> {
    deferred_writes::defer(nest(root, context, Scatters::Indirect)?)
}

/// Makes a nest of a loop with sums in order, in which a loop of its own adds up the terms that the first has listed.
pub fn nest_with_listed_terms(root: &Stmt, context: &Context) -> Result<Nest, Decline> {
    let freedom = Freedom {
        permissions: context.permissions,
        scatters: Scatters::Indirect,
        postponement: Postponement::OfAllTerms,
    };
    let nest = counted(root, &context.facts, Totals::Reloaded)?;
    passes::finish(nest, freedom, &mut |_, _| ())
}

/// Whether a loop carries or writes anything but floating-point numbers, as it does a total, a seed or a cursor.
fn may_pass_integers(root: &Stmt) -> bool {
    let mut carried = root.as_loop().into_iter().flat_map(|own| &own.carried);
    carried.any(|own| !own.current.ty().is_float()) || any_stmt(root.body(), Stmt::writes_integer)
}

/// A nest whose outermost loop has a known length, and carries all that it keeps rewriting.
fn counted(root: &Stmt, facts: &Facts, totals: Totals) -> Result<Nest, Decline> {
    passes::count(Nest::new(root, facts), totals, &mut |_, _| ())
}

fn finished(nest: Nest, permissions: Permissions, scatters: Scatters) -> Result<Nest, Decline> {
    passes::finish(
        nest,
        Freedom {
            permissions,
            scatters,
            postponement: Postponement::OfHeavyTerms,
        },
        &mut |_, _| (),
    )
}

/// Does what [`region`] does, and shows `observe` the body after each pass, with the name of that.
pub fn trace_region(region: &mut Region, observe: &mut dyn FnMut(&str, &Block)) -> Value {
    passes::on_region(region, observe)
}

/// Does what [`nest`] does, and shows `observe` the nest at the start and after each pass, with the name of that.
pub fn trace_nest(
    root: &Stmt,
    context: &Context,
    observe: &mut dyn FnMut(&str, &Nest),
) -> Result<Nest, Decline> {
    let nest = Nest::new(root, &context.facts);
    observe("", &nest);
    let nest = passes::count(nest, Totals::Reloaded, observe)?;
    passes::finish(
        nest,
        Freedom {
            permissions: context.permissions,
            scatters: Scatters::Indirect,
            postponement: Postponement::OfHeavyTerms,
        },
        observe,
    )
}

/// A statement that says that `condition` is assumed to hold wherever `guard` does.
fn assumption(guard: Value, condition: Value, otherwise: &'static str) -> Stmt {
    Stmt::new(
        guard & !condition,
        Kind::Exit {
            target: Target::Broken(otherwise),
            values: Vec::new(),
        },
    )
}
