//! Turns the analysed copy of a loop into the functions that the runtime calls.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;

use gridlift_abi::workspace;
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};
use gridlift_summary::{ArrayId, LoopId};

use super::accesses::Access;
use super::arrays::{Arrays, Placement, Treatment};
use super::dry_run::DryRun;
use super::frame::WORD;
use super::order::Split;
use super::tape::{Reading, Tape};
use super::task::Draft;
use super::watches::{RareUpdate, Record, Subscript, Watches};
use super::work_lists::add_stamps;
use super::{Body, calls, recursion};
use crate::align_short_loops;

/// Only the late part of the user's pipeline still lies ahead, and that would not use what is now known to be apart.
pub const CLEAN_UP: &CStr =
    c"sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),\
    early-cse<memssa>,adce,instcombine<no-verify-fixpoint>,simplifycfg";
const LEAST_CLEAN_UP: &CStr = c"sroa,simplifycfg";

/// The functions beside the task, as [`gridlift_abi::OuterLoop`] describes them.
pub struct Companions {
    pub advance: Option<Draft>,
    pub replay: Option<Draft>,
    pub dry_run: Option<Draft>,
}

/// The analyses in `body` no longer hold afterwards.
pub fn instrument(
    body: &Body,
    split: &Split,
    arrays: &Arrays,
    tape: &Tape,
) -> Result<Companions, Decline> {
    let reader = |reading| tape.reader(reading, body, split, arrays);
    let companions = Companions {
        advance: (!split.early.is_empty()).then(|| advance(body, split)),
        replay: (!tape.fragments.is_empty()).then(|| reader(Reading::Replay)),
        dry_run: DryRun::is_needed(body, split, arrays).then(|| reader(Reading::DryRun)),
    };
    let at_start = Builder::before(body.task.entry.terminator());
    let watches = Watches::open(&at_start, body.task.parameters().workspace, arrays);
    let rare_updates = watch(body, split, arrays, &watches);
    let stamping = add_stamps(body, arrays, &watches);
    watches.close(&Builder::before(body.done().terminator()));
    shift(body, arrays);
    let mut records = tape.record(body, split);
    records.extend(&stamping.accesses);
    declare_apart(body, split, arrays, records);
    recursion::connect(body, arrays);
    count_iterations(body);
    let stopped = leave_at_stops(body, split, arrays);
    stamping.add_branches(stopped);
    rare_updates
        .into_iter()
        .for_each(RareUpdate::put_behind_branch);

    let checked_calls = body.task.checked_calls.iter();
    if !checked_calls
        .flat_map(|own| own.functions())
        .all(|copy| copy.is_valid())
    {
        return Err(Cause::Internal.because("the copy of a recursive function is not valid code"));
    }
    let others = [&companions.advance, &companions.replay, &companions.dry_run]
        .into_iter()
        .flatten();
    for function in others.map(Draft::function).chain([body.task.function()]) {
        function.strip_debug_info();
        if !function.is_valid() {
            return Err(Cause::Internal.because("its task is not valid code"));
        }
        function.run_passes(if body.is_huge() {
            LEAST_CLEAN_UP
        } else {
            CLEAN_UP
        });
        if function == body.task.function() && !body.is_huge() && function.separate_edges() {
            function.run_passes(CLEAN_UP);
        }
        align_short_loops(function);
    }
    Ok(companions)
}

/// The function that runs the early part alone.
fn advance(body: &Body, split: &Split) -> Draft {
    let task = &body.task;
    let pointer = task.module().pointer_type();
    let word = task.module().integer_type(64);
    let draft = Draft::new(
        task.host,
        &format!("{}.advance", task.function().name()),
        None,
        &[pointer, pointer, word],
    );
    let [frame, state, count] = draft.function().parameters()[..] else {
        unreachable!("it was declared with three")
    };
    let [entry, repeat, end] =
        ["entry", "repeat", "end"].map(|name| draft.function().add_block(name));
    let prologue = Builder::before(Builder::at_end(entry).jump(repeat));
    let builder = Builder::at_end(repeat);
    let left = builder.phi(word);
    let mut copies: HashMap<Item, Item> = HashMap::new();
    let copy_of = |copies: &HashMap<Item, Item>, value: Item| match task.input_offset(value) {
        Some(offset) => prologue.load(value.ty(), prologue.field(frame, offset)),
        None => copies.get(&value).copied().unwrap_or(value),
    };
    for &instruction in &split.early {
        let copy = if instruction.is(LLVMPHI) {
            builder.phi(instruction.ty())
        } else {
            builder.copy(instruction, |operand| copy_of(&copies, operand))
        };
        copies.insert(instruction, copy);
    }
    let fewer = builder.binary(LLVMSub, left, builder.word(1));
    left.add_incoming(entry, count);
    left.add_incoming(repeat, fewer);
    builder.branch(builder.is_null(fewer), end, repeat);

    let epilogue = Builder::at_end(end);
    for &phi in split.early.iter().filter(|item| item.is(LLVMPHI)) {
        let cell = prologue.field(state, body.state_offset(phi));
        let next = phi
            .incoming()
            .into_iter()
            .find(|&(from, _)| from != task.entry)
            .expect("a loop has a latch")
            .1;
        let next = copy_of(&copies, next);
        copies[&phi].add_incoming(entry, prologue.load(phi.ty(), cell));
        copies[&phi].add_incoming(repeat, next);
        epilogue.store(next, cell);
    }
    epilogue.leave(None);
    draft
}

/// `records` are the accesses to the tape and to the thread's work lists, which are apart from all else.
fn declare_apart(body: &Body, split: &Split, arrays: &Arrays, records: Vec<Item>) {
    let unchecked = arrays.list.len();
    let tape = unchecked + 1;
    let mut members = vec![Vec::new(); tape];
    members.push(records);
    for (access, placement) in body.accesses.list.iter().zip(&arrays.placements) {
        let is_stamped = |own: &Access| {
            matches!(
                arrays.placements[own.position].treatment,
                Treatment::Stamped(_)
            )
        };
        let uses_list = body
            .accesses
            .of_instruction(access.instruction)
            .any(is_stamped);
        if !split.ordered.contains(&access.instruction) && !uses_list {
            // A watch only tells afterwards whether its accesses were apart, and a copy belongs to two arrays.
            let is_checked = !calls::is_call(access.instruction)
                && !matches!(placement.treatment, Treatment::Watched(_));
            members[if is_checked {
                placement.array.0
            } else {
                unchecked
            }]
            .push(access.instruction);
        }
    }
    let are_apart = |one: usize, other: usize| match arrays.list.get(one) {
        _ if one == tape || other == tape => one != other,
        Some(array) => array.apart_from.contains(&ArrayId(other)),
        None => false,
    };
    gridlift_llvm::separate(&members, are_apart);
}

/// Whether a block's loop carries a floating-point value, such as a sum. A branch then costs it no vectors.
fn is_in_scalar_loop(body: &Body, block: usize) -> bool {
    let flow = &body.control.flow;
    flow.loop_of(block).is_some_and(|header| {
        let mut instructions = flow.blocks[header].instructions().into_iter();
        instructions.any(|item| item.is(LLVMPHI) && item.ty().is_real())
    })
}

fn watch(body: &Body, split: &Split, arrays: &Arrays, watches: &Watches) -> Vec<RareUpdate> {
    let mut rare_updates = Vec::new();
    let at_end = Builder::before(body.done().terminator());
    // The runtime only opens windows where it knows all that the loop writes.
    let only_reads = arrays.watches.iter().all(|watch| !watch.is_write);
    for record in Record::all(body, split, arrays) {
        let Record {
            watch,
            lowest,
            highest,
            ..
        } = record;
        let shares_watch = |other: &&Placement| other.treatment == Treatment::Watched(watch);
        let is_alone = arrays.placements.iter().filter(shares_watch).count() == 1;
        let has_window = only_reads && is_in_scalar_loop(body, lowest.home);
        match Subscript::of(&body.task, lowest.pointer()).filter(|_| is_alone) {
            Some(subscript) => {
                let builder = Builder::before(lowest.instruction);
                let is_outside = has_window
                    .then(|| subscript.leaves_window(&body.task, &builder, arrays, watch));
                let update = watches.see_subscript(&body.task, &builder, &at_end, watch, subscript);
                rare_updates.extend(is_outside.map(|condition| update.only_if(condition)));
            }
            None if has_window => {
                rare_updates.push(watches.see_outside_window(&body.task, arrays, &record));
            }
            None => {
                watches.see_lowest(
                    &Builder::before(lowest.instruction),
                    watch,
                    lowest.pointer(),
                );
                watches.see_highest(
                    &Builder::before(highest.instruction),
                    watch,
                    highest.pointer(),
                );
            }
        }
    }
    rare_updates
}

/// Only the access moves, so the program's pointers keep the values that it compares and stores.
fn shift(body: &Body, arrays: &Arrays) {
    let entry = Builder::before(body.task.entry.terminator());
    let load = |number: usize| {
        entry.load(
            entry.module.integer_type(64),
            entry.field(
                body.task.parameters().workspace,
                workspace::shift(number) * WORD,
            ),
        )
    };
    let shifts: Vec<Option<Item>> = arrays
        .list
        .iter()
        .map(|array| array.shift.map(load))
        .collect();
    let mut shifted = HashMap::new();
    // A call may both read and write through one operand.
    let mut operands = HashSet::new();
    for (access, placement) in body.accesses.list.iter().zip(&arrays.placements) {
        if let Some(shift) = shifts[placement.array.0]
            && operands.insert((access.instruction, access.operand))
        {
            let address = shifted_address(access.pointer(), shift, body, &mut shifted);
            access.instruction.set_operand(access.operand, address);
        }
    }
}

/// Adds the shift as near to the root as it can, where it costs least and hides nothing from the optimiser.
fn shifted_address(
    pointer: Item,
    shift: Item,
    body: &Body,
    known: &mut HashMap<[Item; 2], Item>,
) -> Item {
    if let Some(&address) = known.get(&[pointer, shift]) {
        return address;
    }
    let address = if pointer.is(LLVMGetElementPtr)
        && pointer
            .block()
            .is_some_and(|block| block != body.task.entry)
    {
        let base = shifted_address(pointer.operand(0), shift, body, known);
        let copy = Builder::before(pointer).copy(pointer, |operand| operand);
        copy.set_operand(0, base);
        copy.drop_address_promises();
        copy
    } else {
        let mut place = pointer
            .block()
            .filter(|&block| block != body.task.entry)
            .and_then(|_| pointer.next_instruction());
        while let Some(phi) = place.filter(|item| item.is(LLVMPHI)) {
            place = phi.next_instruction();
        }
        let builder = Builder::before(place.unwrap_or(body.task.entry.terminator()));
        // The optimiser must not take the copy for a part of the variable.
        let word = builder.module.integer_type(64);
        builder.cast(
            LLVMIntToPtr,
            builder.binary(LLVMAdd, builder.cast(LLVMPtrToInt, pointer, word), shift),
            pointer.ty(),
        )
    };
    known.insert([pointer, shift], address);
    address
}

/// The loop now ends by the task's count alone.
fn count_iterations(body: &Body) {
    let control = &body.control;
    let header = control.flow.blocks[control.headers[LoopId::OUTER.0]];
    let latch = control.flow.blocks[control.latch(LoopId::OUTER)];
    let top = Builder::before(header.instructions()[0]);
    let done_so_far = top.phi(top.module.integer_type(64));
    let branch = latch.terminator();
    let builder = Builder::before(branch);
    let one_more = builder.binary(LLVMAdd, done_so_far, builder.word(1));
    done_so_far.add_incoming(body.task.entry, builder.word(0));
    done_so_far.add_incoming(latch, one_more);
    let first_successor_if = if latch.successors()[0] == header {
        LLVMIntNE
    } else {
        LLVMIntEQ
    };
    branch.set_condition(builder.compare(
        first_successor_if,
        one_more,
        body.task.parameters().count,
    ));
}

/// Returns the block in which the task gives up.
fn leave_at_stops(body: &Body, split: &Split, arrays: &Arrays) -> Block {
    let task = &body.task;
    let stopped = task.function().add_block("stopped");
    Builder::at_end(stopped).leave(Some(task.module().integer_type(8).constant(0)));
    let markers: Vec<Item> = body
        .markers
        .values()
        .flatten()
        .map(|&(marker, _)| marker)
        .filter(|marker| !split.ordered.contains(marker))
        .collect();

    // An iteration that the source never gets to may loop for ever.
    if !body.markers.is_empty() || !arrays.watches.is_empty() || !task.checked_calls.is_empty() {
        let entry = Builder::before(task.entry.terminator());
        let flag = entry.load(
            entry.module.pointer_type(),
            entry.field(task.parameters().workspace, workspace::CANCELLED * WORD),
        );
        let inner_loops = (1..body.control.headers.len()).map(LoopId);
        let uncounted =
            inner_loops.filter(|&id| body.facts.counting_tests(id, &body.values).next().is_none());
        let branches: Vec<Item> = uncounted
            .map(|id| body.control.flow.blocks[body.control.latch(id)].terminator())
            .collect();
        for branch in branches {
            let builder = Builder::before(branch);
            let is_cancelled = builder
                .not(builder.is_null(builder.load_afresh(builder.module.integer_type(32), flag)));
            branch.leave_if(is_cancelled, stopped);
        }
    }
    for marker in markers {
        marker.leave_if(marker.operand(0), stopped);
        marker.erase();
    }
    stopped
}
