//! Whether each iteration fills a work array before it reads it.
//!
//! A store is *certain* if it writes the same elements in every iteration. Any other access must stay within what
//! certain stores have written before it. The last iteration then also overwrites all that the others write.

use std::collections::{BTreeSet, HashMap};

use gridlift_ir::{Kind, Polynomial, Type, logic};
use gridlift_isl::{Comparison, Condition, Instances, Relation, Set};

use super::independence::{WorkArray, counter_of, without_constant};
use crate::Outcome;
use crate::model::variables::POINT;
use crate::model::{Access, Model, Scope};
use crate::privatisation::{FEWEST_ITERATIONS, earlier_writes};

/// A loop with more certain stores than this is not searched for those that serve its own loads.
const MOST_SEARCHED_STORES: usize = 48;

/// Accesses that differ only by a constant in their last subscript, as those of an unrolled loop do.
struct Family {
    scope: Scope,
    /// The one whose constant is zero.
    origin: Access,
    constants: BTreeSet<i64>,
}

/// What certain stores have written so far.
#[derive(Default)]
struct Written {
    families: Vec<Family>,
    /// The position of each family, by the condition on its origin's iterations and cells.
    positions: HashMap<Condition, usize>,
    /// All of their cells, until another is added.
    cells: Option<Instances>,
}

/// Has the guard check the sizes for which the array is filled first. Returns `false` if there are none.
pub(super) fn require_written_first(model: &mut Model, work: &WorkArray) -> Outcome<bool> {
    let members = model.members(work.array);
    let depth = work.loops.len();
    let ordinary = require_long_loops(model, &members);
    let statement_of = |id: usize| model.loops_around(id).get(depth).copied().unwrap_or(id);
    let statements: Vec<&[usize]> = members
        .chunk_by(|&a, &b| statement_of(a) == statement_of(b))
        .collect();

    let mut written = Written::default();
    for accesses in statements {
        let (certain, others): (Vec<usize>, Vec<usize>) = accesses
            .iter()
            .partition(|&&id| is_certain_store(model, id, &work.loops));
        for id in others {
            if written.has_twin_of(model, id) {
                continue;
            }
            let touched = model.touches(id).given(&ordinary);
            let mut exposed = touched.subtract(&touched.ending_at(&written.cells(model)));
            for &store in certain.iter().take(MOST_SEARCHED_STORES) {
                if exposed.is_empty()? {
                    break;
                }
                exposed = exposed
                    .subtract(&earlier_writes(model, store, id, depth))
                    .coalesce();
            }
            if !rule_out(model, &exposed, &ordinary)? {
                return Ok(false);
            }
        }
        for &id in certain.iter() {
            written.add(model, id);
        }
    }
    Ok(true)
}

/// Rules out the degenerate sizes, and returns the others.
fn require_long_loops(model: &mut Model, members: &[usize]) -> Set {
    let loops = members.iter().flat_map(|&id| model.loops_around(id));
    let lengths: BTreeSet<Polynomial> = loops
        .filter_map(|id| model.limits.get(&counter_of(model, id)).cloned())
        .filter(|limit| limit.as_constant().is_none() && model.notation.split(limit).0.is_zero())
        .collect();
    let are_long =
        (lengths.iter()).map(|length| !length.to_value(Type::I64).less(FEWEST_ITERATIONS));
    model.require(logic::all(are_long), "a loop is too short");
    let constraints = lengths.iter().map(|length| {
        model
            .notation
            .constraint(length, Comparison::AtLeast, FEWEST_ITERATIONS)
    });
    Set::of_parameters(&Condition::all(constraints))
}

/// Has the guard refuse the sizes for which some elements are exposed. Returns `false` if all ordinary ones are such.
fn rule_out(model: &mut Model, exposed: &Relation, ordinary: &Set) -> Outcome<bool> {
    if exposed.is_empty()? {
        return Ok(true);
    }
    let sizes = exposed.range().to_set().parameters().coalesce();
    if ordinary.is_subset(&sizes)? {
        return Ok(false);
    }
    let test = sizes.has_points(ordinary)?;
    let is_exposed = model.notation.truth(&test, &HashMap::new());
    model.require(!is_exposed, "a work array is read before it is filled");
    Ok(true)
}

fn is_certain_store(model: &Model, id: usize, loops: &[usize]) -> bool {
    let node = &model.nodes[id];
    let counters: Vec<_> = loops.iter().map(|&own| counter_of(model, own)).collect();
    let is_alike_each_time = |id: usize| {
        let stmt = &model.nodes[id].stmt;
        let limit = stmt.as_loop().and_then(|own| own.limit);
        let mut conditions = limit.into_iter().chain([stmt.guard]);
        conditions.all(|value| !value.uses_any(|variable| counters.contains(variable)))
    };
    let mut subscripts = node.access.iter().flat_map(|access| &access.subscripts);
    matches!(node.stmt.kind, Kind::Store { .. })
        && node.scope.is_exact
        && subscripts.all(|subscript| model.notation.is_affine(subscript))
        && is_alike_each_time(id)
        && model.loops_around(id).into_iter().all(is_alike_each_time)
}

impl Family {
    /// The family of one access alone.
    fn of(model: &Model, id: usize) -> Self {
        let node = &model.nodes[id];
        let mut origin = node.access.clone().expect("the node accesses an array");
        let last = origin.subscripts.last_mut().expect("it has a subscript");
        let first = last.coefficient(&[]);
        *last = without_constant(last);
        let constants = (first..first + origin.width).collect();
        Self {
            scope: Scope::clone(&node.scope),
            origin: Access { width: 1, ..origin },
            constants,
        }
    }

    fn condition_on(&self, model: &mut Model, access: &Access) -> Condition {
        self.scope.for_some(0, model.cells(access))
    }

    /// Its cells, with a piece for each run of neighbouring constants.
    fn cells(&self, model: &mut Model) -> Instances {
        let constants: Vec<i64> = self.constants.iter().copied().collect();
        let piece = |run: &[i64]| {
            let mut access = Access {
                width: run.len() as i64,
                ..self.origin.clone()
            };
            let rank = access.subscripts.len();
            access.subscripts[rank - 1] = access.subscripts[rank - 1].clone() + run[0].into();
            POINT
                .tuple(rank)
                .such_that(self.condition_on(model, &access))
        };
        constants.chunk_by(|a, b| a + 1 == *b).map(piece).collect()
    }
}

impl Written {
    fn add(&mut self, model: &mut Model, store: usize) {
        if self.has_twin_of(model, store) {
            return;
        }
        self.cells = None;
        let family = Family::of(model, store);
        let key = family.condition_on(model, &family.origin);
        match self.positions.get(&key) {
            Some(&known) => self.families[known].constants.extend(family.constants),
            None => {
                self.positions.insert(key, self.families.len());
                self.families.push(family);
            }
        }
    }

    /// Whether a store has had the very same iterations and subscripts as an access.
    fn has_twin_of(&self, model: &mut Model, id: usize) -> bool {
        let family = Family::of(model, id);
        let key = family.condition_on(model, &family.origin);
        let known = self.positions.get(&key);
        known.is_some_and(|&known| family.constants.is_subset(&self.families[known].constants))
    }

    fn cells(&mut self, model: &mut Model) -> Instances {
        let families = self.families.iter();
        let add = |all: Instances, family: &Family| all.union(&family.cells(model));
        let all = self
            .cells
            .get_or_insert_with(|| families.fold(Instances::none(), add).coalesce());
        all.clone()
    }
}
