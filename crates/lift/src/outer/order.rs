//! Splits off what must keep the source's order, so that the rest of an iteration can run on any thread.
//!
//! The *ordered part* is all that depends on a running total, a cursor, or a cell that many iterations update. An
//! iteration records that part's operands on a tape, and the tape is replayed in order. The *early part* is a short
//! recurrence that the rest depends on, such as a generator's seed. It runs ahead, to give each thread its start.
//! If it is too long for that, the runtime predicts it.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};
use gridlift_summary::{LoopId, NodeId, Operation, Seed, SeedKind};

use super::Body;
use super::accesses::{Access, Group, RootId};
use super::calls::{self, Effect};
use super::cursors::Cursor;
use super::progress::Progress;
use super::weights::{self, weight};
use super::work_lists::WorkList;
use crate::translate::source_name;

/// The ordered and the early part may have at most this share of an iteration's cost.
const MOST_SERIAL_SHARE: f64 = 0.4;
/// What recording an operand and reading it again costs.
const OPERAND_WEIGHT: u64 = 2;
/// An operand on the tape is at most this wide.
const MOST_OPERAND_BYTES: i64 = 8;
/// The loops around an update, the outer one included, from which on it is taken for part of a block's work.
const DEPTH_OF_OWN_BLOCKS: u32 = 3;

/// The instructions that do not run in parallel.
#[derive(Clone, Default)]
pub struct Split {
    pub ordered: HashSet<Item>,
    /// The cell in which the replay keeps each ordered value that outlives its block.
    pub cells: HashMap<Item, usize>,
    /// Each after its operands. The phis of the header come first.
    pub early: Vec<Item>,
    /// The early part's variables, if the runtime is to predict them instead of running it.
    pub seeds: Vec<Seed>,
}

/// The outer loop's variables that do not change by a fixed step.
fn irregular_variables(body: &Body) -> Vec<Item> {
    let is_regular = |phi: Item| {
        let mut variables = body.values.variables[LoopId::OUTER.0]
            .iter()
            .filter(|variable| variable.phi == phi);
        variables.any(|&variable| {
            body.facts.progress(variable, LoopId::OUTER, &body.values) != Progress::Irregular
                && !body.facts.get(variable.node).is_opaque
        })
    };
    body.outer_phis()
        .into_iter()
        .filter(|&phi| !is_regular(phi))
        .collect()
}

/// Variables that only take each other's values name the buffers of a time loop, in which each step reads what the last
/// has written.
fn is_swapped_buffer(phi: Item, body: &Body) -> bool {
    let outer_phis = body.outer_phis();
    let uncast = |value: Item| {
        if value.is(LLVMIntToPtr) || value.is(LLVMPtrToInt) {
            value.operand(0)
        } else {
            value
        }
    };
    let source_of = |variable: &Item| {
        variable
            .operands()
            .into_iter()
            .map(uncast)
            .find(|value| value != variable && outer_phis.contains(value))
    };
    let mut sources = std::iter::successors(source_of(&phi), source_of).take(outer_phis.len());
    sources.any(|source| source == phi)
}

fn carried(phi: Item, body: &Body) -> Decline {
    let initial = phi
        .incoming()
        .into_iter()
        .find_map(|(_, value)| body.task.input_offset(value));
    let name = initial
        .and_then(|offset| body.task.frame.value_at(offset))
        .map(source_name)
        .unwrap_or_default();
    let what = if name.is_empty() {
        "a value".to_owned()
    } else {
        format!("`{name}`")
    };
    Cause::Carried.because(format!("each iteration needs {what} from the one before"))
}

/// The most that the ordered and the early part may cost in one iteration.
fn serial_limit(body: &Body) -> f64 {
    let blocks = body.control.flow.blocks.iter();
    let costs = (blocks.zip(weights::likely_frequencies(body)))
        .map(|(&block, frequency)| weights::of_block(block) as f64 * frequency);
    MOST_SERIAL_SHARE * costs.sum::<f64>()
}

impl Split {
    /// The work lists need no order.
    pub fn of(body: &Body, work_lists: &[WorkList]) -> Result<Self, Decline> {
        let limit = serial_limit(body);
        let mut split = Self::default();
        let mut early_phis = Vec::new();
        for phi in irregular_variables(body) {
            if is_swapped_buffer(phi, body) {
                return Err(carried(phi, body));
            }
            if !split.try_to_order(vec![phi], body, limit) {
                early_phis.push(phi);
            }
        }
        let is_listed = |group: &Group| work_lists.iter().any(|list| list.root == group.root);
        for group in (body.accesses.written_groups().into_iter()).filter(|own| !is_listed(own)) {
            let members: Vec<&Access> = body.accesses.of_group(group).collect();
            let is_erratic = |access: &&Access| access.is_write && body.is_watched(access);
            let must_order = members.iter().any(is_erratic);
            if !must_order && !is_contended(group, &members, body) {
                continue;
            }
            let is_ordered = split.try_to_order(
                members.iter().map(|access| access.instruction).collect(),
                body,
                limit,
            );
            if must_order && !is_ordered {
                let what = body.accesses.describe(group.root);
                return Err(Cause::Dependence.because(format!(
                    "two iterations may write the same element of {what}"
                )));
            }
        }
        early_phis.retain(|phi| !split.ordered.contains(phi));
        if let Some(&first) = early_phis.first() {
            split.early = early_part(&early_phis, &split.ordered, body)
                .ok_or_else(|| carried(first, body))?;
            if split.cost(body) > limit
                || split.early.iter().any(|&instruction| may_trap(instruction))
            {
                split.seeds =
                    seeds(&split.early, &early_phis, body).ok_or_else(|| carried(first, body))?;
            }
        }
        Ok(split)
    }

    /// The same with the updates of one more array, if the loop does nothing else with that.
    ///
    /// This is for an array in which the iterations turn out to meet, as the pairs of particles do in their forces.
    pub fn with_updates_of(&self, root: RootId, body: &Body) -> Option<Self> {
        let own = || (body.accesses.list.iter()).filter(|access| access.group.root == root);
        let is_updated = |load: &Access| {
            let address = body.addresses[load.position];
            own().any(|store| store.is_write && body.addresses[store.position] == address)
        };
        let accesses: Vec<Item> = own().map(|access| access.instruction).collect();
        let mut larger = self.clone();
        let is_possible = self.early.is_empty()
            && own().all(is_updated)
            && larger.try_to_order(accesses, body, serial_limit(body));
        is_possible.then_some(larger)
    }

    /// Adds some instructions to the ordered part, with all that depends on them, if that leaves it valid and light.
    fn try_to_order(&mut self, seeds: Vec<Item>, body: &Body, limit: f64) -> bool {
        let mut larger = self.clone();
        let is_possible = larger.close_over(seeds, body)
            && larger.cost(body) <= limit
            && larger.assign_cells(body);
        if is_possible {
            *self = larger;
        }
        is_possible
    }

    fn close_over(&mut self, mut pending: Vec<Item>, body: &Body) -> bool {
        while let Some(instruction) = pending.pop() {
            if body.task.output_offset(instruction).is_some() || !self.ordered.insert(instruction) {
                continue;
            }
            if !can_be_replayed(instruction, body) {
                return false;
            }
            pending.extend(instruction.users());
            for access in body
                .accesses
                .of_instruction(instruction)
                .filter(|access| access.is_write)
            {
                pending.extend(
                    body.accesses
                        .of_group(access.group)
                        .map(|other| other.instruction),
                );
            }
        }
        // A dry run finds addresses and full lists without writing, so neither may depend on other memory than cursors.
        let from_memory = self.values_from_memory(body);
        let mut accesses = body.accesses.list.iter();
        accesses.all(|access| !from_memory.contains(&access.pointer()))
            && !from_memory.iter().any(|item| item.calls(calls::STOP))
            && self
                .ordered
                .iter()
                .flat_map(|&item| self.recorded_operands(item, body))
                .all(|operand| {
                    operand.ty().is_sized()
                        && body.task.module().layout().size(operand.ty()) <= MOST_OPERAND_BYTES
                })
    }

    /// All that depends on an ordered load which a dry run cannot follow.
    fn values_from_memory(&self, body: &Body) -> HashSet<Item> {
        let cursor_accesses = |instruction: Item| {
            let groups = body
                .accesses
                .of_instruction(instruction)
                .map(|own| own.group);
            let cursors = groups.filter(|&group| Cursor::of(group, body).is_some());
            cursors.flat_map(|group| body.accesses.of_group(group))
        };
        let is_lost = |&item: &Item| item.is(LLVMLoad) && cursor_accesses(item).next().is_none();
        let mut pending: Vec<Item> = self.ordered.iter().copied().filter(is_lost).collect();
        let mut found = HashSet::new();
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(value.users());
                pending.extend(cursor_accesses(value).map(|access| access.instruction));
            }
        }
        found
    }

    /// The cursors in memory that the ordered part moves, and that a dry run can follow.
    pub fn cursors(&self, body: &Body) -> Vec<Cursor> {
        let from_memory = self.values_from_memory(body);
        let is_followed = |access: &Access| {
            self.ordered.contains(&access.instruction) && !from_memory.contains(&access.instruction)
        };
        (body.accesses.written_groups().into_iter())
            .filter(|&group| body.accesses.of_group(group).all(is_followed))
            .filter_map(|group| Cursor::of(group, body))
            .collect()
    }

    /// Whether the ordered part decides about a stop, as it does when it finds a list full.
    pub fn has_marker(&self) -> bool {
        self.ordered.iter().any(|item| item.calls(calls::STOP))
    }

    /// What an iteration must record for an ordered instruction.
    pub fn recorded_operands(&self, instruction: Item, body: &Body) -> Vec<Item> {
        let is_recorded = |operand: &Item| {
            operand.block().is_some()
                && !self.ordered.contains(operand)
                && body.task.input_offset(*operand).is_none()
        };
        if instruction.is(LLVMPHI) {
            Vec::new()
        } else {
            instruction
                .operands()
                .into_iter()
                .filter(is_recorded)
                .collect()
        }
    }

    fn cost(&self, body: &Body) -> f64 {
        let frequencies = weights::likely_frequencies(body);
        // A block records each operand once.
        let mut recorded = HashSet::new();
        let of_ordered = |&instruction: &Item| {
            let operands = self.recorded_operands(instruction, body).into_iter();
            let new_operands = operands
                .filter(|&operand| recorded.insert((instruction.block(), operand)))
                .count();
            let own = weight(instruction) + OPERAND_WEIGHT * new_operands as u64;
            let home = body.control.flow.home(instruction);
            own as f64 * home.map_or(0.0, |home| frequencies[home])
        };
        self.ordered.iter().map(of_ordered).sum::<f64>()
            + self
                .early
                .iter()
                .map(|&item| weight(item) as f64)
                .sum::<f64>()
    }

    /// The replay has no branches but a choice of block, so a phi and its operands must share a cell. Returns whether
    /// each value is then still in its cell wherever it is used.
    fn assign_cells(&mut self, body: &Body) -> bool {
        let flow = &body.control.flow;
        let in_order: Vec<Item> = flow
            .blocks
            .iter()
            .flat_map(|block| block.instructions())
            .collect();
        let in_order: Vec<Item> = in_order
            .into_iter()
            .filter(|item| self.ordered.contains(item))
            .collect();
        for &phi in in_order.iter().filter(|item| item.is(LLVMPHI)) {
            for ((from, value), position) in phi.incoming().into_iter().zip(0..) {
                if !self.ordered.contains(&value) && from != body.task.entry {
                    let copy = Builder::before(from.terminator()).freeze(value);
                    phi.set_operand(position, copy);
                    self.ordered.insert(copy);
                }
            }
        }
        self.cells.clear();
        let outlives_block = |value: Item| {
            value
                .users()
                .iter()
                .any(|user| user.block() != value.block())
        };
        for (cell, &first) in in_order
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is(LLVMPHI) || outlives_block(**item))
        {
            let mut pending = vec![first];
            while let Some(value) = pending.pop() {
                if self.cells.contains_key(&value) {
                    continue;
                }
                self.cells.insert(value, cell);
                pending.extend(
                    value
                        .users()
                        .into_iter()
                        .filter(|user| user.is(LLVMPHI) && self.ordered.contains(user)),
                );
                pending.extend(value.operands().into_iter().filter(|_| value.is(LLVMPHI)));
            }
        }
        self.cells
            .keys()
            .all(|&value| self.is_current_at_each_use(value, body))
    }

    fn is_current_at_each_use(&self, value: Item, body: &Body) -> bool {
        let flow = &body.control.flow;
        let cell = self.cells[&value];
        let sharers = |block: usize| -> Vec<Item> {
            flow.blocks[block]
                .instructions()
                .into_iter()
                .filter(|item| self.cells.get(item) == Some(&cell))
                .collect()
        };
        // The blocks at whose ends the cell must hold the value.
        let mut pending = Vec::new();
        for user in value.users() {
            let Some(home) = flow.home(user) else {
                continue;
            };
            if user.is(LLVMPHI) {
                let ways = user
                    .incoming()
                    .into_iter()
                    .filter(|&(_, incoming)| incoming == value);
                pending.extend(ways.map(|(from, _)| flow.number[&from]));
            } else if user.block() != value.block() {
                if sharers(home).iter().any(|other| other.is(LLVMPHI)) {
                    return false;
                }
                pending.extend(&flow.predecessors[home]);
            }
        }
        let mut seen = HashSet::new();
        while let Some(block) = pending.pop() {
            match sharers(block).last() {
                Some(&last) if last != value => return false,
                None if seen.insert(block) => pending.extend(&flow.predecessors[block]),
                _ => {}
            }
        }
        !value.is(LLVMPHI)
            || flow
                .home(value)
                .is_some_and(|home| sharers(home).iter().filter(|v| v.is(LLVMPHI)).count() == 1)
    }
}

fn can_be_replayed(instruction: Item, body: &Body) -> bool {
    let mut accesses = body.accesses.of_instruction(instruction);
    match instruction.opcode() {
        Some(LLVMLoad | LLVMStore) => accesses
            .next()
            .is_some_and(|access| !body.accesses.may_be_local(access)),
        Some(LLVMCall) if instruction.calls(calls::STOP) => can_be_checked_late(instruction, body),
        Some(LLVMCall) => {
            calls::effect(instruction) == Effect::Computes && instruction.only_computes()
        }
        Some(LLVMBr | LLVMAlloca | LLVMRet) => false,
        // A dry run must not trap.
        _ => !may_trap(instruction),
    }
}

/// The rest of a marker's chunk runs before the dry run checks it. Either the source gets there too, or the marker is a
/// bounds check in a loop whose iterations are certain to end. A test of a real total would mostly end a short series.
fn can_be_checked_late(marker: Item, body: &Body) -> bool {
    let graph = &body.values.graph;
    let compares_integers = |&(own, test): &(Item, NodeId)| {
        let tested = graph.node(graph.split_negation(test).0);
        own == marker && matches!(tested.operation, Operation::Compare(_))
    };
    let is_counted = |id: LoopId| body.facts.counting_tests(id, &body.values).next().is_some();
    let mut inner_loops = (1..body.control.headers.len()).map(LoopId);
    body.task.stop_of(marker).loop_goes_on
        || body.markers.values().flatten().any(compares_integers) && inner_loops.all(is_counted)
}

fn may_trap(instruction: Item) -> bool {
    matches!(
        instruction.opcode(),
        Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)
    ) && instruction
        .operand(1)
        .integer()
        .is_none_or(|divisor| divisor <= 0)
}

/// The variables of an early part, if that looks like a linear congruential generator: it multiplies, it takes a
/// remainder in some way, and it uses nothing else that changes.
fn seeds(early: &[Item], irregular: &[Item], body: &Body) -> Option<Vec<Seed>> {
    let multiplies = |item: &Item| item.is(LLVMMul) || item.is(LLVMFMul) || item.calls("llvm.fm");
    let wraps_round = |item: &Item| {
        [
            LLVMSRem, LLVMURem, LLVMFRem, LLVMSDiv, LLVMUDiv, LLVMAnd, LLVMFPToSI,
        ]
        .map(Some)
        .contains(&item.opcode())
            || item.calls("llvm.trunc")
            || item.calls("llvm.floor")
    };
    let is_foreign =
        |item: &Item| item.is(LLVMLoad) || item.is(LLVMPHI) && !irregular.contains(item);
    if !early.iter().any(multiplies)
        || !early.iter().any(wraps_round)
        || early.iter().any(is_foreign)
    {
        return None;
    }
    let seed_of = |&phi: &Item| {
        let kind = match phi.ty().integer_bits() {
            Some(bits) => SeedKind::Integer { bits },
            None => (phi.ty() == body.task.module().double_type()).then_some(SeedKind::Double)?,
        };
        Some(Seed {
            offset: body.state_offset(phi),
            kind,
        })
    };
    early
        .iter()
        .filter(|item| item.is(LLVMPHI))
        .map(seed_of)
        .collect()
}

/// Whether an iteration looks up where a block of elements starts, and goes over that in loops within loops. Such blocks
/// mostly have one owner each, and the updates of one might not fit on the tape.
fn is_in_own_block(access: &Access, body: &Body) -> bool {
    let fact = body.address_fact(access);
    let depth = body.values.graph.depth(body.control.level(access.home));
    depth >= DEPTH_OF_OWN_BLOCKS
        && fact.looks_up_at(1)
        && (2..=depth).any(|inner| fact.changes_at(inner))
        && (2..=depth).all(|inner| !fact.looks_up_at(inner))
}

/// Whether a block lies under a branch that some iterations may take and others not.
fn is_optional(block: usize, body: &Body) -> bool {
    let varies = |guard| {
        let fact = body.facts.get(guard);
        !fact.is_fixed() || fact.is_unpredictable
    };
    !body.control.always_runs(block) && body.guards_within(LoopId::OUTER, block).any(varies)
}

/// Whether many iterations are likely to update the same elements, or to set the same flag.
fn is_contended(group: Group, members: &[&Access], body: &Body) -> bool {
    let facts = || members.iter().map(|access| body.address_fact(access));
    if facts().any(|fact| fact.changes_with_outer_loop() && fact.lookups == 0) {
        return false;
    }
    if members.iter().all(|access| is_in_own_block(access, body)) {
        return false;
    }
    let (stores, loads): (Vec<&Access>, Vec<&Access>) =
        members.iter().partition(|access| access.is_write);
    // The optimiser peels and unrolls inner loops, which makes single elements of scratch look like flags.
    let is_indexed = |other: &&Access| other.group.root == group.root && other.group.cell.is_none();
    let mut indexed = body.accesses.list.iter().filter(is_indexed);
    if group.cell.is_some() && indexed.any(|other| other.is_write || loads.is_empty()) {
        return false;
    }
    if loads.is_empty() {
        return group.cell.is_some() && stores.iter().all(|store| is_optional(store.home, body));
    }
    let mut dependent = HashSet::new();
    let mut pending: Vec<Item> = loads.iter().map(|load| load.instruction).collect();
    while let Some(value) = pending.pop() {
        if dependent.insert(value) {
            pending.extend(value.users());
        }
    }
    // Scratch that a recurrence runs through also depends on its own loads, but is not written where it is read.
    let is_read = |store: &&Access| {
        group.cell.is_some()
            || loads
                .iter()
                .any(|load| body.addresses[load.position] == body.addresses[store.position])
    };
    stores
        .iter()
        .all(|store| dependent.contains(&store.instruction))
        && stores.iter().any(is_read)
}

/// The instructions that compute the next values of some variables, if they need no branch and no inner loop.
fn early_part(phis: &[Item], ordered: &HashSet<Item>, body: &Body) -> Option<Vec<Item>> {
    let control = &body.control;
    let outer_phis = body.outer_phis();
    let mut members = HashSet::new();
    let mut pending = phis.to_vec();
    while let Some(value) = pending.pop() {
        let Some(home) = control.flow.home(value) else {
            continue;
        };
        if body.task.input_offset(value).is_some() || !members.insert(value) {
            continue;
        }
        let is_simple = match value.opcode()? {
            LLVMPHI => outer_phis.contains(&value),
            LLVMLoad => body
                .accesses
                .of_instruction(value)
                .next()
                .is_some_and(|access| {
                    !body.is_watched(access)
                        && body.accesses.is_likely_unchanged(access)
                        && !body.accesses.may_be_local(access)
                }),
            _ => can_be_replayed(value, body) || may_trap(value),
        };
        if !is_simple
            || ordered.contains(&value)
            || control
                .level(home)
                .is_some_and(|level| level != LoopId::OUTER)
        {
            return None;
        }
        pending.extend(value.operands());
    }
    let in_order = control
        .flow
        .blocks
        .iter()
        .flat_map(|block| block.instructions());
    let (phis, others): (Vec<Item>, Vec<Item>) = in_order
        .filter(|item| members.contains(item))
        .partition(|item| item.is(LLVMPHI));
    Some([phis, others].concat())
}
