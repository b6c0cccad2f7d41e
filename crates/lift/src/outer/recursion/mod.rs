//! Calls of recursive functions, which a task cannot take in.
//!
//! The task calls *checked copies* of such a function and of its callees. No summary describes what they do. Instead they
//! write only their own variables and what the call lends them, and they check while they run that they read nothing
//! else that the loop writes. If a check fails, the runtime takes their chunk back.

mod aftermath;
mod checks;
mod context;
mod copies;
mod exposure;
mod family;
mod loans;
mod origins;

use gridlift_abi::workspace;
use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use self::context::{Context, Window};
use self::copies::Copies;
use self::exposure::Exposure;
pub use self::family::Families;
use self::loans::{Loans, Marker, Use};
use self::origins::Origins;
use super::Body;
use super::arrays::Arrays;
use super::roots::{self, Source};
use super::task::Task;
use crate::translate::describe_call;

/// The attribute of each copy. Its value is [`IS_EXACT`] unless the flags leave some last bits open.
pub const CHECKED: &str = "gridlift-checked";
const IS_EXACT: &str = "exact";
/// These markers take an address and a number of bytes, and return the address.
pub const LEND: &str = "gridlift.lend";
pub const LEND_FOR_WRITING: &str = "gridlift.lend_for_writing";

/// Nothing tells how long a call takes. A guess that is too high is corrected by the clock, and one that is too low is not.
const WORK_OF_TIMED_CALL: u64 = 100_000;
/// The clock has no say where the last bits may depend on the place.
const WORK_OF_UNTIMED_CALL: u64 = 1_000;

/// A task's call of some copies.
pub struct CheckedCall {
    call: Item,
    /// How a message names the call.
    description: String,
    copies: Copies,
    markers: Vec<Marker>,
    window_count: usize,
}

/// The simple operations that a call of a copy is taken to have.
pub fn guessed_work(call: Item) -> u64 {
    if call.callee().text_attribute(CHECKED).as_deref() == Some(IS_EXACT) {
        WORK_OF_TIMED_CALL
    } else {
        WORK_OF_UNTIMED_CALL
    }
}

/// Sends the recursive calls among some to checked copies, and returns the others.
///
/// A call that gets the same array as a recursive one goes along with it, as the last pass of a sort does.
pub fn use_copies(task: &mut Task, mut calls: Vec<Item>, families: &Families) -> Vec<Item> {
    let leading_pointers = |call: &Item| match call.arguments()[..] {
        [first, end, ..] if first.ty().is_pointer() && end.ty().is_pointer() => Some([first, end]),
        _ => None,
    };
    let is_recursive = |call: &Item| families.is_recursive(call.callee());
    let recursive = calls.iter().filter(|call| is_recursive(call));
    let arrays: Vec<[Item; 2]> = recursive.filter_map(leading_pointers).collect();
    calls.retain(|call| {
        let shares_array = leading_pointers(call).is_some_and(|own| arrays.contains(&own));
        let is_wanted = is_recursive(call) || shares_array;
        let Some(family) = is_wanted.then(|| families.of(call.callee())).flatten() else {
            return true;
        };
        let description = describe_call(*call);
        let copies = Copies::of(&family, task);
        let no_context_yet = task.module().pointer_type().zero();
        task.checked_calls.push(CheckedCall {
            call: call.with_last_argument(copies.functions[0], no_context_yet),
            description,
            copies,
            markers: Vec::new(),
            window_count: 0,
        });
        false
    });
    calls
}

/// Adds the loans to a task whose variables are in registers.
pub fn lend(task: &mut Task) -> Result<(), Decline> {
    for mut checked in std::mem::take(&mut task.checked_calls) {
        let instructions = task.instructions();
        let is_own = |own: &&Item| own.is(LLVMCall) && own.callee() == checked.copies.functions[0];
        let call = match instructions.iter().filter(is_own).collect::<Vec<_>>()[..] {
            // It has been cut off with a rare branch.
            [] => continue,
            [&call] => call,
            _ => unreachable!("flattening copies no call"),
        };
        checked.call = call;
        checked.add_checks(task).map_err(|objection| {
            Cause::Call.because(format!(
                "it {}, which is recursive and {objection}",
                checked.description
            ))
        })?;
        task.checked_calls.push(checked);
    }
    // This comes last, since it makes lent memory look like the iteration's own.
    let markers = task
        .checked_calls
        .iter()
        .flat_map(|own| own.markers.clone());
    for marker in markers.collect::<Vec<_>>() {
        aftermath::use_loan(&marker, task);
    }
    Ok(())
}

impl CheckedCall {
    fn add_checks(&mut self, task: &Task) -> Result<(), &'static str> {
        let origins = Origins::of(&self.copies);
        let uses = Use::all(&self.copies, &origins);
        let loans = Loans::of(self.call, &uses, &origins, task)?;
        let exposure = Exposure::of(&self.copies, &origins, task);
        let may_be_local = |&position: &usize| {
            let sources = roots::sources(task, self.call.operand(position as u32));
            (sources.iter()).any(|own| matches!(own, Source::Local(_)))
        };
        if exposure.kept.iter().any(may_be_local) {
            return Err("keeps the address of one of the iteration's variables");
        }
        self.window_count = loans.window_count;
        for &function in &self.copies.functions {
            self.window_count = checks::add(function, &uses, &loans, self.window_count)
                .ok_or("has unusual control flow")?;
        }
        self.copies.functions.iter().for_each(|own| own.prune());
        self.markers = loans.mark(self.call, &origins, &exposure);
        Ok(())
    }

    /// Those of all its copies.
    pub fn instructions(&self) -> impl Iterator<Item = Item> {
        self.copies.instructions()
    }

    pub fn functions(&self) -> &[Item] {
        &self.copies.functions
    }

    /// Leaves the copies in the module.
    pub fn keep(self) {
        self.copies.keep();
    }
}

/// Turns down a task in which the copies' checks would miss something.
pub fn check_arrays(body: &Body, arrays: &Arrays) -> Result<(), Decline> {
    for checked in &body.task.checked_calls {
        let description = &checked.description;
        if arrays.watches.iter().any(|watch| watch.is_write) {
            return Err(Cause::Call.because(format!(
                "it {description}, and updates elements that cannot be bounded before it starts"
            )));
        }
        let address_bound = checked.markers.iter().filter(|own| own.needs_real_address);
        for access in address_bound.flat_map(|own| body.accesses.of_instruction(own.call)) {
            let array = &arrays.list[arrays.placements[access.position].array.0];
            if array.shift.is_some() {
                let what = body.accesses.describe(access.group.root);
                return Err(Cause::Call.because(format!(
                    "it {description} and depends on the address of {what}"
                )));
            }
        }
    }
    Ok(())
}

/// Gives each call its context, and removes the markers. Comes after those have been shifted.
pub fn connect(body: &Body, arrays: &Arrays) {
    let task = &body.task;
    let checks_word = workspace::checks(arrays.shift_count(), arrays.watches.len());
    for checked in &task.checked_calls {
        let context = Context::open(task, checked.window_count, checks_word);
        let last_argument = checked.call.arguments().len() - 1;
        (checked.call).set_operand(last_argument as u32, context.address);
        let builder = Builder::before(checked.call);
        for Marker { call, window, .. } in &checked.markers {
            let Some(id) = *window else { continue };
            let word = task.module().integer_type(64);
            let lent = Window {
                first: builder.cast(LLVMPtrToInt, call.operand(0), word),
                length: loans::window_length(&builder, call.operand(1)),
            };
            context.set_window(&builder, id, lent);
        }
    }
    for marker in task.instructions() {
        if marker.calls(LEND) {
            marker.replace_by(marker.operand(0));
        }
    }
}
