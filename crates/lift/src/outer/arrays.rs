//! Sorts a task's accesses into the summary's arrays, and decides how the runtime learns each one's addresses.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;
use gridlift_summary::{Array, ArrayId, Role, Watch};

use super::Body;
use super::accesses::{Access, Length, RootId};
use super::calls::{self, Effect};
use super::order::Split;
use super::roots::{self, Source, only};
use super::work_lists::WorkList;

/// The optimiser is told which arrays are apart if there are at most this many. Its lists grow with their square.
const MOST_SEPARATED: usize = 96;

/// How the runtime learns what an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// From a statement of the summary.
    Described,
    /// It is somewhere in a variable of this many bytes.
    Within { object: Item, bytes: i64 },
    /// From the watch with this number.
    Watched(usize),
    /// It goes to a thread's copy of a work list, whose writes the watch with this number sees.
    Stamped(usize),
    /// It need not, as the loop writes nothing that the access could meet.
    Ignored,
}

pub struct Arrays {
    pub list: Vec<Array>,
    pub watches: Vec<Watch>,
    /// For each of the task's accesses.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub array: ArrayId,
    pub treatment: Treatment,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    root: RootId,
    role: Role,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// Each iteration may use the same addresses.
    Scratch,
    /// One address that the loop only reads, such as that of a bound or a coefficient.
    Setting,
    Other,
}

/// The roots that are written where the address does not change with the outer loop, and whether also elsewhere.
fn scratch_roots(body: &Body, split: &Split) -> HashMap<RootId, bool> {
    let parallel_writes = || {
        body.accesses
            .list
            .iter()
            .filter(|a| a.is_write && !split.ordered.contains(&a.instruction))
    };
    let changes = |access: &Access| body.address_fact(access).changes_with_outer_loop();
    let changing: HashSet<RootId> = parallel_writes()
        .filter(|a| changes(a))
        .map(|access| access.group.root)
        .collect();
    let fixed = parallel_writes()
        .filter(|access| !changes(access))
        .map(|access| access.group.root);
    fixed.map(|root| (root, changing.contains(&root))).collect()
}

/// Whether a variable of the host is only used by this loop, which runs once for each time that it exists.
fn is_dead_afterwards(sources: &[Source], body: &Body) -> bool {
    let Some(&Source::Object(variable)) = only(sources).filter(|_| !body.is_in_loop) else {
        return false;
    };
    let mut pending = vec![variable];
    let mut seen = HashSet::new();
    while let Some(address) = pending.pop().filter(|_| variable.is(LLVMAlloca)) {
        for user in address
            .users()
            .into_iter()
            .filter(|&user| seen.insert(user))
        {
            let is_inside = user
                .block()
                .is_some_and(|block| body.source_blocks.contains(&block));
            let is_harmless = match user.opcode() {
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => {
                    pending.push(user);
                    true
                }
                Some(LLVMLoad) => is_inside,
                Some(LLVMStore) => user.operand(0) != address,
                Some(LLVMCall) => match calls::effect(user) {
                    Effect::Hint | Effect::Fills => true,
                    effect => effect == Effect::Copies && is_inside,
                },
                _ => false,
            };
            if !is_harmless {
                return false;
            }
        }
    }
    variable.is(LLVMAlloca)
}

/// The global variable that an access must stay within, if there is one and it holds none of the loop's other arrays.
fn enclosing_variable(access: &Access, body: &Body) -> Option<Treatment> {
    let root = access.group.root;
    let &Source::Object(object) = only(body.accesses.sources(root))? else {
        return None;
    };
    if body.accesses.has_neighbours(root) {
        return None;
    }
    let bytes = roots::object_size(object, &body.task).filter(|_| object.is_global_variable())?;
    Some(Treatment::Within { object, bytes })
}

pub fn has_enclosing_variable(access: &Access, body: &Body) -> bool {
    enclosing_variable(access, body).is_some()
}

impl Arrays {
    pub fn of(body: &Body, split: &Split, work_lists: &[WorkList]) -> Result<Self, Decline> {
        let scratch = scratch_roots(body, split);
        let written: HashSet<_> = body.accesses.written_groups().into_iter().collect();
        let early: HashSet<Item> = split.early.iter().copied().collect();
        let mut arrays = Self {
            list: Vec::new(),
            watches: Vec::new(),
            placements: Vec::new(),
        };
        let mut identities: Vec<Identity> = Vec::new();
        for access in &body.accesses.list {
            let fact = body.address_fact(access);
            let root = access.group.root;
            let work_list = work_lists.iter().find(|list| list.root == root);
            let role = match &access.instruction {
                instruction if split.ordered.contains(instruction) => Role::Ordered,
                instruction if early.contains(instruction) => Role::Early,
                _ if work_list.is_some() => Role::Stamped,
                _ => Role::Parallel,
            };
            if work_list.is_some() && role != Role::Stamped {
                return Err(Cause::Dependence.because("a work array depends on what runs in order"));
            }
            let is_scratch = scratch
                .get(&root)
                .is_some_and(|&is_mixed| !is_mixed || !fact.changes_with_outer_loop());
            // A watch sees only addresses, and could not tell whether the copy has what is read there.
            let is_described =
                !body.is_watched(access) || enclosing_variable(access, body).is_some();
            let kind = if role == Role::Parallel
                && is_scratch
                && is_described
                && !body.accesses.may_be_local(access)
            {
                Kind::Scratch
            } else if role != Role::Stamped
                && fact.is_fixed()
                && access.group.cell.is_some()
                && !written.contains(&access.group)
            {
                Kind::Setting
            } else {
                Kind::Other
            };
            let identity = Identity { root, role, kind };
            let array = ArrayId(
                identities
                    .iter()
                    .position(|known| *known == identity)
                    .unwrap_or_else(|| {
                        identities.push(identity);
                        arrays.add(identity, body);
                        identities.len() - 1
                    }),
            );
            let treatment = match work_list {
                Some(list) => {
                    Treatment::Stamped(arrays.watch(array, true, list.element_bytes.into()))
                }
                None => arrays.treat(access, array, body)?,
            };
            arrays.placements.push(Placement { array, treatment });
        }
        if identities.len() <= MOST_SEPARATED && !body.is_huge() {
            arrays.separate(&identities, body);
        }
        Ok(arrays)
    }

    /// The number of arrays of which each thread may have a copy.
    pub fn shift_count(&self) -> usize {
        let shifted = self.list.iter().filter(|array| array.shift.is_some());
        shifted.count()
    }

    /// Chooses the pairs that the task takes to be apart, and that the runtime must therefore check.
    fn separate(&mut self, identities: &[Identity], body: &Body) {
        let mut loops_of_array = vec![HashSet::new(); identities.len()];
        for (access, placement) in body.accesses.list.iter().zip(&self.placements) {
            loops_of_array[placement.array.0].insert(body.control.level(access.home));
        }
        // A transform that goes through a buffer is often called in place, even in Fortran. Its loops each use only
        // one of the two arguments, and gain nothing from knowing that they are apart.
        let may_be_in_place = |one: usize, other: usize| {
            is_argument(&identities[one], body)
                && is_argument(&identities[other], body)
                && loops_of_array[one].is_disjoint(&loops_of_array[other])
        };
        for (one, array) in self.list.iter_mut().enumerate() {
            let is_apart = |&other: &usize| {
                is_likely_apart(&identities[one], &identities[other], body)
                    && !may_be_in_place(one, other)
            };
            array.apart_from = (0..identities.len())
                .filter(is_apart)
                .map(ArrayId)
                .collect();
        }
    }

    fn add(&mut self, identity: Identity, body: &Body) {
        let is_scratch = identity.kind == Kind::Scratch;
        self.list.push(Array {
            name: body.accesses.name(identity.root),
            role: identity.role,
            shift: is_scratch.then(|| self.shift_count()),
            is_dead_afterwards: is_scratch
                && is_dead_afterwards(body.accesses.sources(identity.root), body),
            apart_from: Vec::new(),
        });
    }

    fn treat(
        &mut self,
        access: &Access,
        array: ArrayId,
        body: &Body,
    ) -> Result<Treatment, Decline> {
        let only_reads = || !body.accesses.list.iter().any(|other| other.is_write);
        if body.address_fact(access).lookups > 0 && only_reads() {
            return Ok(Treatment::Ignored);
        }
        if !body.is_watched(access) {
            return Ok(Treatment::Described);
        }
        if let Some(within) = enclosing_variable(access, body) {
            return Ok(within);
        }
        if only_reads() {
            return Ok(Treatment::Ignored);
        }
        let is_parallel_write = |other: &Access| other.is_write && other.group == access.group;
        let clashes = self.list[array.0].role != Role::Ordered
            && body.accesses.list.iter().any(is_parallel_write);
        let (Length::Fixed(bytes), false) =
            (access.length, clashes || body.accesses.may_be_local(access))
        else {
            let what = body.accesses.describe(access.group.root);
            return Err(Cause::Irregular.because(format!(
                "the addresses in {what} cannot be bounded before it starts"
            )));
        };
        Ok(Treatment::Watched(self.watch(
            array,
            access.is_write,
            bytes as u64,
        )))
    }

    /// Has an array's watch allow for one more access, and returns its number.
    fn watch(&mut self, array: ArrayId, is_write: bool, bytes: u64) -> usize {
        let known = self.watches.iter().position(|watch| watch.array == array);
        let number = known.unwrap_or_else(|| {
            self.watches.push(Watch {
                array,
                is_write,
                bytes,
            });
            self.watches.len() - 1
        });
        let watch = &mut self.watches[number];
        watch.is_write |= is_write;
        watch.bytes = watch.bytes.max(bytes);
        number
    }
}

/// Whether it is an array that the host's caller has passed, and not a work array or a single value.
fn is_argument(identity: &Identity, body: &Body) -> bool {
    identity.kind == Kind::Other
        && matches!(body.accesses.sources(identity.root), [Source::Parameter(_)])
}

fn is_likely_apart(one: &Identity, other: &Identity, body: &Body) -> bool {
    let [ones, others] = [one, other].map(|identity| body.accesses.sources(identity.root));
    if ones == others {
        let member_of = |identity: &Identity| body.accesses.roots[identity.root.0].member;
        return member_of(one) != member_of(other);
    }
    let is_apart = |source: &Source| {
        others
            .iter()
            .all(|other| source.is_likely_apart_from(other, body.task.host))
    };
    // A coefficient is sometimes an element of an array that the loop updates, but hardly ever a variable of its own.
    let is_own_variable = |identity: &Identity, sources: &[Source]| {
        identity.kind == Kind::Setting
            && matches!(sources, [Source::Object(object)] if !calls::is_call(*object))
    };
    !ones.iter().any(|source| others.contains(source))
        && (ones.iter().all(is_apart)
            || is_own_variable(one, ones)
            || is_own_variable(other, others))
}
