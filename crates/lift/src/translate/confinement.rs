//! Finds the local variables that a region reaches only by their own addresses, so that no other access can touch them.

use std::collections::HashSet;

use gridlift_ir::{Callee, Kind, Op, Stmt, Type, Value, walk};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{
    LLVMAlloca, LLVMCall, LLVMGetElementPtr, LLVMLoad, LLVMPHI, LLVMSelect, LLVMStore,
};

use super::{Translated, sections};
use crate::block_owners::BlockOwners;
use crate::extent::Extent;
use crate::flow::Flow;

/// Variables, by the values that point to their starts.
#[derive(Default)]
pub(super) struct Confined {
    pub all: HashSet<Value>,
    /// Those that the function may read outside the region.
    pub read_outside: HashSet<Value>,
}

/// Follows the addresses of one variable through its function.
struct Tracer<'a> {
    flow: &'a Flow,
    extent: &'a Extent,
    owners: &'a BlockOwners,
    seen: HashSet<(Item, Origin)>,
    is_read_outside: bool,
}

/// Whether the translation of an address would show the variable that it points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Shown,
    Hidden,
}

impl Confined {
    pub fn in_region(
        region: &Translated,
        flow: &Flow,
        extent: &Extent,
        owners: &BlockOwners,
    ) -> Self {
        let mut confined = Self::default();
        for input in region
            .inputs
            .iter()
            .filter(|input| input.item.is(LLVMAlloca))
        {
            let mut tracer = Tracer {
                flow,
                extent,
                owners,
                seen: HashSet::new(),
                is_read_outside: false,
            };
            if tracer.has_no_alias(input.item, Origin::Shown) {
                confined.all.insert(input.variables[0]);
                confined
                    .read_outside
                    .extend(tracer.is_read_outside.then_some(input.variables[0]));
            }
        }
        walk(&region.body, &mut |stmt| {
            if let Kind::Reserve { result, .. } = stmt.kind {
                confined.all.insert(result);
            }
        });
        walk(&region.body, &mut |stmt| {
            for value in plain_values(stmt) {
                confined.all.retain(|&variable| !value.uses(variable));
            }
        });
        confined
    }
}

impl Tracer<'_> {
    /// Whether no input of the region but the variable itself can hold an address that comes from `pointer`.
    fn has_no_alias(&mut self, pointer: Item, origin: Origin) -> bool {
        !self.seen.insert((pointer, origin))
            || pointer
                .users()
                .into_iter()
                .all(|user| self.allows(user, pointer, origin))
    }

    fn allows(&mut self, user: Item, pointer: Item, origin: Origin) -> bool {
        let Some(home) = self.flow.home(user) else {
            return true;
        };
        let derives = matches!(
            user.opcode(),
            Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect)
        );
        if self.extent.blocks.contains(&home) {
            // What the region itself does with an address shows in its translation.
            let is_carried = user.is(LLVMPHI) && self.flow.loops.contains_key(&home);
            return origin == Origin::Shown
                && !is_carried
                && (!derives || self.has_no_alias(user, origin));
        }
        match user.opcode() {
            Some(LLVMGetElementPtr) if !self.owners.seals(user) => self.has_no_alias(user, origin),
            _ if derives => self.has_no_alias(user, Origin::Hidden),
            Some(LLVMStore) => user.operand(0) != pointer,
            Some(LLVMCall) if user.calls("llvm.lifetime") => true,
            _ => {
                self.is_read_outside = true;
                user.is(LLVMLoad)
                    || user.calls("llvm.mem")
                    || sections::FUNCTIONS.iter().any(|name| user.calls(name))
            }
        }
    }
}

/// The addresses through which a statement reads or writes, and which it does not keep.
pub(super) fn addresses(stmt: &Stmt) -> Vec<Value> {
    match &stmt.kind {
        Kind::Call {
            callee: Callee::Fill | Callee::Copy | Callee::Named(_),
            arguments,
            ..
        } => arguments
            .iter()
            .copied()
            .filter(|argument| argument.ty() == Type::PTR)
            .collect(),
        _ => stmt
            .access()
            .iter()
            .map(|(place, _)| place.address)
            .collect(),
    }
}

/// What a statement evaluates, but for the pointers that its addresses start from.
fn plain_values(stmt: &Stmt) -> Vec<Value> {
    let mut values = [stmt.operands(), stmt.trailing_operands()].concat();
    let mut pending = addresses(stmt);
    for address in &pending {
        let position = values
            .iter()
            .position(|value| value == address)
            .expect("an address is an operand");
        values.swap_remove(position);
    }
    // A pointer that moves on under many conditions is a choice of choices, whose arms share their bases.
    let mut bases = HashSet::new();
    while let Some(address) = pending.pop() {
        let (base, offset) = address.base_and_offset();
        values.push(offset);
        if !bases.insert(base) {
            continue;
        }
        match base.operands_of(Op::Select) {
            Some([test, chosen, otherwise]) => {
                values.push(test);
                pending.extend([chosen, otherwise]);
            }
            None => values.extend(base.operation().map(|_| base)),
        }
    }
    values
}
