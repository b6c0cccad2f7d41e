//! Copies of a family that only call each other, and that give up where they cannot go on.

use std::collections::HashMap;

use gridlift_llvm::Item;

use super::context::Context;
use super::family::{self, Family};
use super::{CHECKED, IS_EXACT};
use crate::flow::Flow;
use crate::outer::calls;
use crate::outer::task::Task;
use crate::{fusion, rounding};

/// They are removed from their module unless they are kept. Each has a [`Context`] as a further, last parameter.
pub struct Copies {
    /// The copy of the called function comes first.
    pub functions: Vec<Item>,
}

impl Copies {
    pub fn of(family: &Family, task: &mut Task) -> Self {
        let mut copies = Self {
            functions: Vec::new(),
        };
        for &original in &family.functions {
            let copy = original.copy_with_last_parameter();
            copies.functions.push(copy);
            if fusion::can_be_fixed(original) {
                // The checks split blocks, which would part some products from their sums.
                fusion::fix_copy(copy, &fusion::predict_all(&copy.blocks()));
                if !task.original.callees.contains(&original) {
                    task.original.callees.push(original);
                }
            }
        }
        let fuses = task.host.fuses();
        let is_free = |own: Item| rounding::is_free(own, fuses);
        let is_exact = !copies.instructions().any(is_free);
        for &copy in &copies.functions {
            copy.set_text_attribute(CHECKED, if is_exact { IS_EXACT } else { "" });
        }
        let originals = family.functions.iter().copied();
        let copy_of: HashMap<Item, Item> = originals.zip(copies.functions.clone()).collect();
        for &copy in &copies.functions {
            copy.prune();
            call_copies(copy, &copy_of);
            give_up_at_stops(copy);
            if Flow::of(copy).is_none() {
                copy.run_passes(c"lower-switch,fix-irreducible");
            }
        }
        copies
    }

    pub fn instructions(&self) -> impl Iterator<Item = Item> {
        self.functions.iter().flat_map(|own| own.instructions())
    }

    pub fn keep(mut self) {
        self.functions.clear();
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for function in self.functions.drain(..) {
            function.replace_by(function.ty().zero());
        }
    }
}

fn call_copies(function: Item, copy_of: &HashMap<Item, Item>) {
    let all_calls = || (function.instructions().into_iter()).filter(|&own| calls::is_call(own));
    for call in all_calls().filter(|call| !call.callee().is_function()) {
        let targets = calls::possible_targets(call).into_iter();
        targets
            .filter(|target| copy_of.contains_key(target))
            .for_each(|target| call.pin(target));
    }
    for call in all_calls().filter(|call| call.calls_as_declared()) {
        if let Some(&copy) = copy_of.get(&call.callee()) {
            call.with_last_argument(copy, Context::of(function).address);
        }
    }
}

fn give_up_at_stops(function: Item) {
    // A call of anything but a copy is a stop, though a call through a pointer has just been given ways round it.
    let open = family::open_blocks(function, &|_| false);
    let give_up = Context::of(function).add_block_that_gives_up();
    for &block in &open {
        for next in block.successors() {
            if !open.contains(&next) {
                block.divert(next, give_up);
            }
        }
    }
    let entry = function.entry_block().expect("a copy has a body");
    if !open.contains(&entry) {
        let always = function.module().integer_type(1).constant(1);
        entry.instructions()[0].leave_if(always, give_up);
    }
    function.prune();
}
