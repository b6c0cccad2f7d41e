//! Local arrays that live for one iteration. Each iteration gets its own.

use gridlift_ir::{Callee, Decline, Kind, Type, Value};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{LLVMAlloca, LLVMCall, LLVMGetElementPtr, LLVMLoad, LLVMStore};

use super::library::MALLOC_ALIGNMENT;
use super::{Parts, Translator, unsupported};
use crate::flow::Flow;
use crate::scopes;

const START: &str = "llvm.lifetime.start";

impl Translator<'_> {
    /// Reserves the variables whose whole life lies in one iteration of this loop, and not of an inner one.
    pub(super) fn reserve_locals(
        &mut self,
        flow: &Flow,
        header: usize,
    ) -> Result<Vec<(Item, Option<Parts>)>, Decline> {
        let mut outer_meanings = Vec::new();
        let members = &flow.loops[&header];
        let own_blocks = members
            .iter()
            .copied()
            .filter(|&block| flow.loop_of(block) == Some(header));
        for block in own_blocks {
            let instructions = flow.blocks[block].instructions();
            for (position, start) in instructions
                .iter()
                .enumerate()
                .filter(|(_, item)| item.calls(START))
            {
                let variable = start.operand(0);
                let follows = |user: &Item| {
                    let Some(at) = flow.home(*user) else {
                        return true;
                    };
                    if members.contains(&at) {
                        return flow.dominates(block, at)
                            && !instructions[..position].contains(user);
                    }
                    // Another copy of the loop starts the variable's life afresh.
                    let starts = variable
                        .users()
                        .into_iter()
                        .filter(|other| other.calls(START));
                    let mut elsewhere = starts
                        .filter_map(|other| flow.home(other))
                        .filter(|home| !members.contains(home));
                    elsewhere.any(|home| flow.dominates(home, at) && !flow.dominates(home, header))
                };
                let mut users = Vec::new();
                let confined = variable.is(LLVMAlloca)
                    && find_accesses(variable, &mut users)
                    && users.iter().all(follows)
                    && self.can_readdress(variable, flow, header);
                if let (true, Ok(address)) = (
                    confined,
                    confined.then(|| self.reserve(variable)).transpose(),
                ) {
                    self.forget_addresses_from(variable);
                    outer_meanings.push((
                        variable,
                        self.known.insert(variable, address.unwrap_or_default()),
                    ));
                }
            }
        }
        Ok(outer_meanings)
    }

    /// Whether each address that a loop takes from the code before it can be computed again from another base.
    fn can_readdress(&self, pointer: Item, flow: &Flow, header: usize) -> bool {
        let is_in_loop = |item: Item| {
            flow.home(item)
                .is_some_and(|home| flow.loops[&header].contains(&home))
        };
        let serves_loop = |address: Item| {
            let mut accesses = Vec::new();
            find_accesses(address, &mut accesses);
            accesses.into_iter().any(is_in_loop)
        };
        let mut earlier = pointer.users();
        earlier
            .retain(|&user| user.is(LLVMGetElementPtr) && !is_in_loop(user) && serves_loop(user));
        earlier
            .into_iter()
            .all(|address| !self.owners.seals(address) && self.can_readdress(address, flow, header))
    }

    /// Opens or closes the scope of variable-length arrays, or allocates one.
    pub(super) fn scoped_array(&mut self, item: Item) -> Result<Parts, Decline> {
        if item.is(LLVMAlloca) {
            return self.array_on_heap(item);
        }
        if item.calls(scopes::SAVE) {
            return Ok(vec![Value::constant(Type::PTR, 0)]);
        }
        for array in scopes::arrays(item.operand(0)) {
            let arguments = self.value(array)?;
            self.push(
                true.into(),
                Kind::Call {
                    callee: Callee::Free,
                    arguments,
                    results: Vec::new(),
                },
            );
        }
        Ok(Vec::new())
    }

    /// A variable of an inlined function. One of variable length lasts until [`Self::free_automatic_arrays`].
    pub(super) fn callee_variable(&mut self, item: Item) -> Result<Parts, Decline> {
        let is_made_on_entry =
            item.block() == self.callers.last().and_then(|callee| callee.entry_block());
        if item.operand(0).is_constant() || !is_made_on_entry {
            return self.reserve(item);
        }
        let array = self.array_on_heap(item)?;
        self.automatic_arrays.extend(&array);
        Ok(array)
    }

    /// Ends the lives of an inlined function's arrays, and goes back to those of its caller.
    pub(super) fn free_automatic_arrays(&mut self, of_caller: Vec<Value>) {
        for array in std::mem::replace(&mut self.automatic_arrays, of_caller) {
            self.push(
                true.into(),
                Kind::Call {
                    callee: Callee::Free,
                    arguments: vec![array],
                    results: Vec::new(),
                },
            );
        }
    }

    /// The heap has room wherever the stack would.
    fn array_on_heap(&mut self, item: Item) -> Result<Parts, Decline> {
        if item.alignment() > MALLOC_ALIGNMENT as u32 {
            return Err(unsupported(
                "an over-aligned array of variable length",
                item,
            ));
        }
        let bytes =
            self.scalar(item.operand(0))?.to_word() * self.context.layout.size(item.pointee());
        let callee = Callee::Allocate("malloc".into());
        let results = self.variables_for(item)?;
        self.push(
            true.into(),
            Kind::Call {
                callee,
                arguments: vec![bytes],
                results: results.clone(),
            },
        );
        Ok(results)
    }

    /// After the loop, its variables are the function's again.
    pub(super) fn release_locals(&mut self, outer_meanings: Vec<(Item, Option<Parts>)>) {
        for (variable, meaning) in outer_meanings.into_iter().rev() {
            self.forget_addresses_from(variable);
            self.known.remove(&variable);
            self.known
                .extend(meaning.map(|meaning| (variable, meaning)));
        }
    }

    /// Addresses that were computed before the loop are computed again from the new base.
    fn forget_addresses_from(&mut self, pointer: Item) {
        for derived in pointer
            .users()
            .into_iter()
            .filter(|user| user.is(LLVMGetElementPtr))
        {
            self.known.remove(&derived);
            self.forget_addresses_from(derived);
        }
    }
}

/// Whether a save of the stack pointer is followed by no array, as when flang has made a descriptor for a call.
pub(super) fn is_idle_scope(save: Item) -> bool {
    scopes::arrays(save).is_empty()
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
            let callee = user.callee();
            let arguments = user.arguments().into_iter().enumerate();
            let mut passed = arguments.filter(|&(_, argument)| argument == pointer);
            callee.is_function() && passed.all(|(index, _)| callee.parameter_has(index, "captures"))
        };
        user.is(LLVMLoad)
            || user.is(LLVMStore) && user.operand(0) != pointer
            || user.is(LLVMCall) && only_borrows()
    })
}
