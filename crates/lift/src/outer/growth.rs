//! Lists that grow, as with `push_back`.
//!
//! Only the original loop may give a list more room. So the test for a full list is a marker, at which the runtime pauses:
//! the original loop runs a few iterations, and then calls the runtime again for the rest.

use std::collections::HashSet;

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;
use gridlift_summary::{LoopId, NodeId, Operation, Relation};

use super::order::Split;
use super::roots::{self, Source};
use super::task::Task;
use super::{Body, accesses, calls};

/// What a task does that looks like giving a list more room.
pub struct Growth {
    /// Allocations that outlive their iteration, and stores that point a list to other memory.
    pub instructions: Vec<Item>,
    /// What speaks against these in any other loop.
    pub objection: Decline,
}

impl Growth {
    pub fn of(task: &Task) -> Option<Self> {
        let mut instructions = task.instructions();
        instructions.retain(|&item| {
            calls::is_call(item) && roots::is_allocation(item) && !roots::stays_private(task, item)
        });
        let objection = if instructions.is_empty() {
            redirection()
        } else {
            kept_allocation()
        };
        instructions.extend(redirecting_stores(task));
        (!instructions.is_empty()).then_some(Self {
            instructions,
            objection,
        })
    }
}

/// The stores that change a pointer through which the task reaches an array.
fn redirecting_stores(task: &Task) -> Vec<Item> {
    let is_pointer_store = |item: &Item| item.is(LLVMStore) && item.operand(0).ty().is_pointer();
    let mut stores = task.instructions();
    stores.retain(|item| is_pointer_store(item) && task.output_offset(*item).is_none());
    if stores.is_empty() {
        return stores;
    }
    let pointers = task.instructions().into_iter().flat_map(|item| {
        let addresses = accesses::addresses(item).into_iter();
        addresses.map(move |address| item.operand(address.operand))
    });
    let bases: HashSet<Item> = pointers
        .map(|own| roots::displaced(task, own).base)
        .collect();
    let reached: HashSet<Source> = (bases.into_iter())
        .flat_map(|base| roots::sources(task, base))
        .collect();
    stores.retain(|&store| {
        let cell = roots::displaced(task, store.operand(1));
        let holders = roots::sources(task, cell.base);
        let is_shared = !holders.iter().any(|own| matches!(own, Source::Local(_)));
        let array = Source::Loaded(holders, Some(cell.offset));
        is_shared && !cell.is_indexed && reached.contains(&array) && !moves_on(store, &array, task)
    });
    stores
}

/// Whether a write only moves a cursor within its array.
pub fn moves_on(write: Item, array: &Source, task: &Task) -> bool {
    write.is(LLVMStore)
        && write.operand(0).is(LLVMGetElementPtr)
        && roots::sources(task, write.operand(0)).contains(array)
}

/// Whether the threads may take over again after the original loop has done what only it may. Fails if the loop needs a test for a full list and has none, to explain its [`Growth`].
pub fn may_pause(body: &Body, split: &Split, may_round_otherwise: bool) -> Result<bool, Decline> {
    let mut ordered_markers = split.ordered.iter().filter(|item| item.calls(calls::STOP));
    let is_checked_in_order = ordered_markers.any(|&marker| body.task.stop_of(marker).loop_goes_on);
    if is_checked_in_order && may_round_otherwise {
        // The original loop would get whole chunks, whose sizes follow the clock.
        return Err(Cause::Irregular.because(
            "a list may grow at any iteration, and the flags let the last bits depend on when",
        ));
    }
    let fills_steadily = steady_tests(body).any(|test| test.is_counted);
    let may_pause = is_checked_in_order || fills_steadily;
    match &body.task.unless_it_pauses {
        Some(objection) if !may_pause => Err(objection.clone()),
        _ => Ok(may_pause
            || body.task.may_allocate_first
            || !may_round_otherwise && may_go_on(body)),
    }
}

/// Whether a loop may go on after a rare branch, such as a report of its progress. Counting a pause would slow an
/// innermost loop down.
fn may_go_on(body: &Body) -> bool {
    let mut markers = body.markers.values().flatten();
    body.control.headers.len() > 1
        && markers.any(|&(marker, _)| body.task.stop_of(marker).loop_goes_on)
}

/// Why a loop that swaps its buffers has no task.
pub fn redirection() -> Decline {
    Cause::Carried.because("it changes a pointer through which it reaches an array")
}

/// Why a loop that allocates for later has no task.
pub fn kept_allocation() -> Decline {
    Cause::Irregular.because("it keeps the address of memory that one iteration allocates")
}

/// A marker that may test for a full list whose length moves by a fixed step.
struct SteadyTest {
    condition: Item,
    /// Whether each iteration makes it once, so that the runtime can tell beforehand how many fit.
    is_counted: bool,
}

fn steady_tests(body: &Body) -> impl Iterator<Item = SteadyTest> {
    body.markers.iter().flat_map(move |(&block, markers)| {
        let control = &body.control;
        let is_counted = control.level(block) == Some(LoopId::OUTER) && control.always_runs(block);
        let is_steady = |&&(marker, test): &&(Item, NodeId)| {
            body.task.stop_of(marker).loop_goes_on && reaches_limit(test, body)
        };
        markers
            .iter()
            .filter(is_steady)
            .map(move |&(marker, _)| SteadyTest {
                condition: marker.operand(0),
                is_counted,
            })
    })
}

/// The lengths of lists that fill steadily, but where the runtime cannot tell beforehand how many iterations fit.
///
/// They must be treated as irregular. A chunk that started beyond the limit would never meet it, and write past the list.
pub fn unforeseeable_lengths(body: &Body) -> Vec<NodeId> {
    let uncounted = steady_tests(body).filter(|test| !test.is_counted);
    let tested = arithmetic_behind(uncounted.map(|test| test.condition).collect());
    let latch = body.control.flow.blocks[body.control.latch(LoopId::OUTER)];
    let counters = arithmetic_behind(latch.terminator().branch_condition().into_iter().collect());
    let variables = body.values.variables[LoopId::OUTER.0].iter();
    variables
        .filter(|variable| tested.contains(&variable.phi) && !counters.contains(&variable.phi))
        .map(|variable| variable.node)
        .collect()
}

/// Some values and all that they are computed from, as far as that takes no load.
fn arithmetic_behind(mut pending: Vec<Item>) -> HashSet<Item> {
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if value.block().is_some() && !value.is(LLVMLoad) && found.insert(value) {
            pending.extend(value.operands());
        }
    }
    found
}

/// Whether a test asks if something that moves by a fixed step has come to a limit that only the running program knows.
fn reaches_limit(test: NodeId, body: &Body) -> bool {
    let graph = &body.values.graph;
    let Operation::Compare(comparison) = graph.node(graph.split_negation(test).0).operation else {
        return false;
    };
    let sides = [comparison.left, comparison.right];
    let is_limit =
        |side: NodeId| body.facts.get(side).is_fixed() && graph.as_constant(side).is_none();
    let moves_steadily = |side: NodeId| {
        let fact = body.facts.get(side);
        fact.changes_with_outer_loop() && !fact.is_unpredictable && fact.lookups == 0
    };
    matches!(comparison.relation, Relation::Equal | Relation::Unequal)
        && sides.into_iter().any(is_limit)
        && sides.into_iter().any(moves_steadily)
}
