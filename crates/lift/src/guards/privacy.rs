//! Memory that no GPU can ever have a copy of, and that therefore needs no guard.

use std::collections::{HashMap, HashSet};

use gridlift_abi::ENTRY_SYMBOL;
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::library;

/// What is known about a module's variables.
#[derive(Default)]
pub struct Privacy {
    known: HashMap<Item, bool>,
}

/// The pointer from which an address is an offset.
pub fn base_of(mut address: Item) -> Item {
    while address.is(LLVMGetElementPtr) {
        address = address.operand(0);
    }
    address
}

impl Privacy {
    /// Notes a variable of the runtime's own.
    pub fn exempt(&mut self, variable: Item) {
        self.known.insert(variable, true);
    }

    /// A region reaches memory only through addresses that are stored in its frame or passed to the runtime.
    pub fn covers(&mut self, address: Item) -> bool {
        let base = base_of(address);
        if base.is_read_only_variable() {
            return true;
        }
        let is_own = base.is(LLVMAlloca) || base.is_global_variable() && !base.is_linkable();
        is_own && *self.known.entry(base).or_insert_with(|| !escapes(base))
    }
}

fn escapes(variable: Item) -> bool {
    let mut seen = HashSet::from([variable]);
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => {
                    pending.extend(seen.insert(user).then_some(user))
                }
                Some(LLVMLoad | LLVMICmp) => {}
                Some(LLVMStore) if user.operand(0) != pointer => {}
                Some(LLVMCall | LLVMInvoke) if forgets_its_arguments(user) => {}
                _ => return true,
            }
        }
    }
    false
}

fn forgets_its_arguments(call: Item) -> bool {
    let name = call.callee().name();
    let is_intrinsic = [
        "llvm.lifetime.",
        "llvm.memset.",
        "llvm.memcpy.",
        "llvm.memmove.",
    ];
    let returns_no_pointer = !call.ty().is_pointer();
    is_intrinsic.iter().any(|prefix| name.starts_with(prefix))
        || name == ENTRY_SYMBOL
        || returns_no_pointer && library::needs_of(call).is_some()
}
