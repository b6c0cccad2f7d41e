//! What Rust's `println!` and its kin read.
//!
//! They pass a template, and a list on the stack that pairs the address of each value with the function that formats it.

use std::collections::HashSet;

use gridlift_llvm::Opcode::{LLVMAlloca, LLVMIntToPtr, LLVMPHI, LLVMStore};
use gridlift_llvm::{Item, Layout};

use super::privacy::base_of;

/// An address and a function.
const ENTRY_BYTES: i64 = 16;
/// That of the largest value in [`SCALARS`].
pub const VALUE_BYTES: i64 = 16;
/// The types whose formatters in the standard library read nothing but the value.
const SCALARS: &[&str] = &[
    "bool",
    "char",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "core::time::Duration",
];

/// The addresses of the values that a call prints from a list. `None` unless all are scalars.
pub fn printed_values(call: Item, list: Item, layout: Layout) -> Option<Vec<Item>> {
    // Text without values has its length in place of the list.
    if list.is_constant() {
        let is_length = list.is(LLVMIntToPtr);
        return is_length.then(Vec::new);
    }
    let list_bytes = list
        .variable_bytes(layout)
        .filter(|_| list.is(LLVMAlloca))?;
    let count = (list_bytes / ENTRY_BYTES) as usize;
    // The list is filled just before the call. A copy of that code may fill it elsewhere too.
    let instructions = call.block()?.instructions();
    let (formatters, addresses): (Vec<Item>, Vec<Item>) = (instructions.into_iter().rev())
        .skip_while(|&instruction| instruction != call)
        .filter(|instruction| {
            instruction.is(LLVMStore) && points_into(instruction.operand(1), list)
        })
        .take(2 * count)
        .map(|store| store.operand(0))
        .partition(|&stored| is_scalar_formatter(stored));
    let is_complete = formatters.len() == count
        && addresses.len() == count
        && addresses.iter().all(|address| address.ty().is_pointer());
    is_complete.then_some(addresses)
}

/// Where a function can switch to its guarded body, an address from before a loop comes through phis.
fn points_into(address: Item, variable: Item) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![address];
    while let Some(base) = pending.pop().map(base_of) {
        if base.is(LLVMPHI) {
            if seen.insert(base) {
                pending.extend(base.operands());
            }
        } else if base != variable {
            return false;
        }
    }
    true
}

fn is_scalar_formatter(value: Item) -> bool {
    if !value.is_function() || value.is_emitted() {
        return false;
    }
    let path = format!("{:#}", rustc_demangle::demangle(&value.name()));
    (path.strip_prefix('<'))
        .and_then(|rest| rest.split_once(" as core::fmt::"))
        .is_some_and(|(subject, _)| SCALARS.contains(&subject))
}
