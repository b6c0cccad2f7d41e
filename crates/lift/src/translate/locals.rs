//! Local arrays that live for one iteration. Each iteration gets its own.

use gridlift_ir::Decline;
use llvm_sys::LLVMOpcode::{LLVMAlloca, LLVMCall, LLVMGetElementPtr, LLVMLoad, LLVMStore};

use super::Translator;
use crate::flow::Flow;
use crate::llvm::Item;

const START: &str = "llvm.lifetime.start";

impl Translator<'_> {
    /// Reserves the variables whose whole life lies in one iteration of this loop, and not of an inner one.
    pub(super) fn reserve_locals(&mut self, flow: &Flow, header: usize) -> Result<(), Decline> {
        let members = &flow.loops[&header];
        let own_blocks = members.iter().copied().filter(|&block| flow.loop_of(block) == Some(header));
        for block in own_blocks {
            let instructions = flow.blocks[block].instructions();
            for (position, start) in instructions.iter().enumerate().filter(|(_, item)| item.calls(START)) {
                let variable = start.operand(0);
                let follows = |user: &Item| {
                    let inside = flow.home(*user).is_some_and(|at| members.contains(&at) && flow.dominates(block, at));
                    inside && !instructions[..position].contains(user)
                };
                let mut users = Vec::new();
                let confined =
                    variable.is(LLVMAlloca) && find_accesses(variable, &mut users) && users.iter().all(follows);
                if let (true, Ok(address)) = (confined, confined.then(|| self.reserve(variable)).transpose()) {
                    self.forget_addresses_from(variable);
                    self.known.insert(variable, address.unwrap_or_default());
                }
            }
        }
        Ok(())
    }

    /// Addresses that were computed before the loop are computed again from the new base.
    fn forget_addresses_from(&mut self, pointer: Item) {
        for derived in pointer.users().into_iter().filter(|user| user.is(LLVMGetElementPtr)) {
            self.known.remove(&derived);
            self.forget_addresses_from(derived);
        }
    }
}

/// Collects the instructions that touch memory through `pointer`. Fails if the pointer may be kept anywhere.
fn find_accesses(pointer: Item, found: &mut Vec<Item>) -> bool {
    pointer.users().into_iter().all(|user| {
        if user.is(LLVMGetElementPtr) {
            return find_accesses(user, found);
        }
        if !user.calls("llvm.lifetime") {
            found.push(user);
        }
        let only_borrows = || {
            let (callee, arguments) = (user.callee(), user.arguments().into_iter().enumerate());
            let mut passed = arguments.filter(|&(_, argument)| argument == pointer);
            callee.is_function() && passed.all(|(index, _)| callee.parameter_has(index, "captures"))
        };
        user.is(LLVMLoad) || user.is(LLVMStore) && user.operand(0) != pointer || user.is(LLVMCall) && only_borrows()
    })
}
