//! Finds the loops whose iterations plainly depend on each other, so that they get no task and no false remark.
//!
//! Addresses are worked out for arbitrary large inputs and iterations. Two that are equal then are equal as formulas.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use gridlift_ir::{Cause, Decline};
use gridlift_summary::{Array, LoopId, NodeId, Operation, Operator, Relation, Role};

use super::Body;
use super::accesses::{Access, RootId};
use super::arrays::Arrays;
use super::values::Values;

/// About how far a number is shifted where that is not fixed, so that a row of that length is long.
const SAMPLE_SHIFT: i64 = 12;
/// How many iterations apart, in the outer loop and in inner ones, two accesses are compared.
const NEAR: i64 = 2;

/// An iteration of the nest, relative to the sample.
#[derive(Clone, Copy, Default)]
struct Displacement {
    outer: i64,
    innermost: i64,
    between: i64,
}

struct Sampler<'a> {
    values: &'a Values,
    displacement: Displacement,
    known: HashMap<NodeId, i64>,
    /// What each variable gains in an iteration.
    steps: &'a HashMap<NodeId, i64>,
}

fn arbitrary(seed: impl Hash) -> i64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    1000 + (hasher.finish() % 1_000_000) as i64
}

impl Sampler<'_> {
    fn value(&mut self, id: NodeId) -> i64 {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let graph = &self.values.graph;
        let node = graph.node(id);
        let value = match node.operation {
            Operation::Constant(number) => number,
            Operation::Load { address, .. } => arbitrary(self.value(address)),
            Operation::Binary(operator, left, right) => {
                let is_shift = matches!(operator, Operator::Shl | Operator::LShr | Operator::AShr);
                let is_arbitrary = graph.as_constant(right).is_none();
                let right = if is_shift && is_arbitrary {
                    SAMPLE_SHIFT + self.value(right) % 4
                } else {
                    self.value(right)
                };
                operator
                    .apply(self.value(left), right, 64)
                    .unwrap_or_else(|| arbitrary((id, self.displacement.outer)))
            }
            Operation::SignExtend(value)
            | Operation::ZeroExtend(value)
            | Operation::Truncate(value) => self.value(value),
            Operation::Carried(position) => {
                let level = node.level.expect("a variable belongs to a loop");
                let shift = match level {
                    LoopId::OUTER => self.displacement.outer,
                    _ if graph.parents.contains(&Some(level)) => self.displacement.between,
                    _ => self.displacement.innermost,
                };
                let iteration = arbitrary(graph.depth(Some(level))) + shift;
                let step = self.steps.get(&id).copied().unwrap_or_default();
                self.value(self.values.variables[level.0][position].carried.initial)
                    .wrapping_add(step.wrapping_mul(iteration))
            }
            Operation::Input(_) => arbitrary(id),
            _ => arbitrary((id, node.level.map(|_| self.displacement.outer))),
        };
        self.known.insert(id, value);
        value
    }
}

/// The accesses to the arrays that the iterations write in parallel.
struct Contended<'a> {
    body: &'a Body,
    arrays: &'a Arrays,
    accesses: Vec<&'a Access>,
    steps: HashMap<NodeId, i64>,
}

/// An array in which one iteration is certain to use what another writes, given sizes that are large enough.
pub fn find(body: &Body, arrays: &Arrays) -> Option<RootId> {
    let written_groups = body.accesses.written_groups().into_iter();
    let written: HashSet<RootId> = written_groups.map(|group| group.root).collect();
    let is_special_case = |access: &Access| {
        let mut guards = body.guards_within(LoopId::OUTER, access.home);
        guards.any(|guard| usual_truth(guard, &body.values) == Some(false))
    };
    let is_contended = |access: &&Access| {
        array_of(access, arrays).role == Role::Parallel
            && written.contains(&access.group.root)
            && !is_special_case(access)
    };
    let contended = Contended {
        body,
        arrays,
        accesses: body.accesses.list.iter().filter(is_contended).collect(),
        steps: steps_of(body),
    };
    contended
        .scattered_root()
        .or_else(|| contended.recurring_root())
}

/// What a condition comes to if no two sizes or strides happen to be equal.
fn usual_truth(condition: NodeId, values: &Values) -> Option<bool> {
    let graph = &values.graph;
    let is_layout = |side: NodeId| graph.node(side).level.is_none() && graph.node(side).bits == 64;
    let of_both = |left, right| [left, right].map(|side| usual_truth(side, values));
    match graph.node(condition).operation {
        Operation::Constant(number) => Some(number != 0),
        Operation::Compare(test) if is_layout(test.left) && is_layout(test.right) => {
            match test.relation {
                Relation::Equal => Some(false),
                Relation::Unequal => Some(true),
                Relation::Less | Relation::AtMost => None,
            }
        }
        Operation::Binary(operator, left, right) => match (operator, of_both(left, right)) {
            (Operator::Or, [Some(false), Some(false)]) => Some(false),
            (Operator::And, [Some(false), _] | [_, Some(false)]) => Some(false),
            (Operator::Xor, [Some(one), Some(other)]) => Some(one != other),
            _ => None,
        },
        _ => None,
    }
}

fn array_of<'a>(access: &Access, arrays: &'a Arrays) -> &'a Array {
    &arrays.list[arrays.placements[access.position].array.0]
}

/// What each variable gains in an iteration.
fn steps_of(body: &Body) -> HashMap<NodeId, i64> {
    let mut first = Sampler {
        values: &body.values,
        displacement: Displacement::default(),
        known: HashMap::new(),
        steps: &HashMap::new(),
    };
    let mut steps = HashMap::new();
    for variable in body.values.variables.iter().flatten() {
        if !body.facts.get(variable.node).is_fixed() {
            let next = first.value(variable.carried.next);
            steps.insert(variable.node, next.wrapping_sub(first.value(variable.node)));
        }
    }
    steps
}

impl Contended<'_> {
    /// A store through a table could hit any element, and so also one that another iteration reaches directly.
    fn scattered_root(&self) -> Option<RootId> {
        let is_indirect = |access: &Access| self.body.address_fact(access).lookups > 0;
        let is_scatter = |access: &&&Access| {
            access.is_write && is_indirect(access) && array_of(access, self.arrays).shift.is_none()
        };
        let scatters = self.accesses.iter().filter(is_scatter);
        let scattered: HashSet<_> = scatters.map(|access| access.group).collect();
        let is_hit = |access: &&&Access| !is_indirect(access) && scattered.contains(&access.group);
        Some(self.accesses.iter().find(is_hit)?.group.root)
    }

    /// The array in which a nearby iteration uses an address that the sample writes.
    fn recurring_root(&self) -> Option<RootId> {
        let mut writes = HashSet::new();
        for distance in -NEAR..=NEAR {
            for [innermost, between] in [[distance, 0], [0, distance], [distance, distance]] {
                let sample = self.addresses(Displacement {
                    outer: 0,
                    innermost,
                    between,
                });
                let stores = sample.filter(|(access, _)| access.is_write);
                writes.extend(stores.map(|(access, address)| (access.group.root, address)));
            }
        }
        for outer in [-NEAR, -1, 1, NEAR] {
            let mut defined = HashSet::new();
            for (access, address) in self.addresses(Displacement {
                outer,
                ..Displacement::default()
            }) {
                let root = access.group.root;
                let is_scratch = array_of(access, self.arrays).shift.is_some();
                if is_scratch && access.is_write {
                    defined.insert(root);
                }
                let may_see_old_value = || !defined.contains(&root) && self.precedes_writes(access);
                if writes.contains(&(root, address)) && (!is_scratch || may_see_old_value()) {
                    return Some(root);
                }
            }
        }
        None
    }

    fn addresses(&self, displacement: Displacement) -> impl Iterator<Item = (&Access, i64)> {
        let mut sampler = Sampler {
            values: &self.body.values,
            displacement,
            known: HashMap::new(),
            steps: &self.steps,
        };
        (self.accesses.iter())
            .map(move |&access| (access, sampler.value(self.body.addresses[access.position])))
    }

    /// A read that only follows when the loop that fills the scratch is empty does not count.
    fn precedes_writes(&self, read: &Access) -> bool {
        let root = read.group.root;
        let mut writes =
            (self.accesses.iter()).filter(|other| other.is_write && other.group.root == root);
        self.body.accesses.sources(root).len() == 1
            && writes.all(|write| self.body.control.flow.dominates(read.home, write.home))
    }
}

pub fn dependence(body: &Body, root: RootId) -> Decline {
    Cause::Dependence.because(format!(
        "an iteration uses what another writes to {}",
        body.accesses.describe(root)
    ))
}
