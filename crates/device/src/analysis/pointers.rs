//! Which bytes of a structure a function reads through a pointer to it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use gridlift_llvm::{Item, Opcode};

use crate::Module;

/// What happens to a pointer and to those derived from it.
#[derive(Default)]
pub(crate) struct Reach {
    /// Each access, with the bytes that it may touch. One behind a `select` or a `phi` is listed once for each offset.
    pub accesses: Vec<(Item, Range<i64>)>,
    /// Whether some use is not understood, so that any byte may be read.
    pub escapes: bool,
    /// Whether some access may go through another pointer, or to another offset, instead.
    pub merges: bool,
}

/// A pointer that advances in a loop has no end of offsets.
const MOST_STEPS: usize = 4096;

pub(crate) fn follow(module: Module, base: Item) -> Reach {
    let mut reach = Reach::default();
    let mut seen = HashSet::new();
    let mut pending = vec![(base, 0i64)];
    while let Some((pointer, offset)) = pending.pop() {
        if !seen.insert((pointer, offset)) {
            continue;
        }
        if seen.len() > MOST_STEPS {
            return Reach {
                escapes: true,
                merges: true,
                ..reach
            };
        }
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::LLVMLoad) => {
                    reach.accesses.push((
                        user,
                        offset..offset.saturating_add(module.layout().size(user.ty())),
                    ));
                }
                Some(Opcode::LLVMGetElementPtr) => match possible_offsets(module, user) {
                    Some(all) => {
                        reach.merges |= all.len() > 1;
                        pending.extend(
                            all.into_iter()
                                .map(|bytes| (user, offset.wrapping_add(bytes))),
                        );
                    }
                    None => reach.escapes = true,
                },
                Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => {
                    pending.push((user, offset))
                }
                Some(Opcode::LLVMSelect | Opcode::LLVMPHI) => {
                    reach.merges = true;
                    pending.push((user, offset));
                }
                Some(Opcode::LLVMICmp) => {}
                _ => match receivers(user, pointer) {
                    Some(parameters) => {
                        reach.merges = true;
                        pending.extend(parameters.into_iter().map(|parameter| (parameter, offset)));
                    }
                    None => reach.escapes = true,
                },
            }
        }
    }
    reach
}

/// All that a `getelementptr` may add to its pointer, if each index is one of a few constants.
fn possible_offsets(module: Module, address: Item) -> Option<BTreeSet<i64>> {
    let (constant, steps) = module.layout().offsets(address);
    let mut offsets = BTreeSet::from([constant]);
    for (index, step) in steps {
        let counts = possible_constants(index)?;
        let moved = |&offset: &i64| {
            counts
                .iter()
                .map(move |count| offset.wrapping_add(count.wrapping_mul(step)))
        };
        offsets = offsets.iter().flat_map(moved).collect();
        if offsets.len() > MOST_STEPS {
            return None;
        }
    }
    Some(offsets)
}

/// The constants that an integer is chosen from, by `select` and `phi`.
fn possible_constants(integer: Item) -> Option<BTreeSet<i64>> {
    let mut found = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut pending = vec![integer];
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::LLVMSelect) => pending.extend(&value.operands()[1..]),
            Some(Opcode::LLVMPHI) => pending.extend(value.operands()),
            // An index is extended with its sign in any case.
            Some(Opcode::LLVMSExt) => pending.push(value.operand(0)),
            _ => _ = found.insert(value.integer()?),
        }
    }
    Some(found)
}

/// The parameters that receive a pointer, if a call passes it to a body that cannot be replaced at link time.
fn receivers(call: Item, pointer: Item) -> Option<Vec<Item>> {
    let callee = call
        .called_function()
        .filter(|&callee| super::launch::has_final_body(callee))?;
    let arguments = call.arguments();
    let parameters = callee.parameters();
    let passed = arguments
        .iter()
        .zip(&parameters)
        .filter(|(argument, _)| **argument == pointer);
    (arguments.len() == parameters.len()).then(|| passed.map(|(_, parameter)| *parameter).collect())
}
