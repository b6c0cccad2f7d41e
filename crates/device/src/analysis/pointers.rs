//! Which bytes of a structure a function reads through a pointer to it.

use std::collections::HashSet;
use std::ops::Range;

use crate::Module;
use crate::llvm::{Opcode, Value};

/// What happens to a pointer and to those derived from it.
#[derive(Default)]
pub(crate) struct Reach<'c> {
    /// Each access, with the bytes that it may touch. One behind a `select` or a `phi` is listed once for each offset.
    pub accesses: Vec<(Value<'c>, Range<i64>)>,
    /// Whether some use is not understood, so that any byte may be read.
    pub escapes: bool,
    /// Whether some access may go through another pointer instead.
    pub merges: bool,
}

/// A pointer that advances in a loop has no end of offsets.
const MOST_STEPS: usize = 4096;

pub(crate) fn follow<'c>(module: &Module<'c>, base: Value<'c>) -> Reach<'c> {
    let (mut reach, mut seen, mut pending) = (Reach::default(), HashSet::new(), vec![(base, 0i64)]);
    while let Some((pointer, offset)) = pending.pop() {
        if !seen.insert((pointer, offset)) {
            continue;
        }
        if seen.len() > MOST_STEPS {
            return Reach { escapes: true, merges: true, ..reach };
        }
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::LLVMLoad) => {
                    reach.accesses.push((user, offset..offset.saturating_add(module.size_of(user.ty()) as i64)));
                }
                Some(Opcode::LLVMGetElementPtr) => match module.offsets(user) {
                    (bytes, steps) if steps.is_empty() => pending.push((user, offset.wrapping_add(bytes))),
                    _ => reach.escapes = true,
                },
                Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => pending.push((user, offset)),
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

/// The parameters that receive a pointer, if a call passes it to a body that cannot be replaced at link time.
fn receivers<'c>(call: Value<'c>, pointer: Value<'c>) -> Option<Vec<Value<'c>>> {
    let callee = call.callee().filter(|&callee| super::launch::has_final_body(callee))?;
    let (arguments, parameters) = (call.arguments(), callee.parameters());
    let passed = arguments.iter().zip(&parameters).filter(|(argument, _)| **argument == pointer);
    (arguments.len() == parameters.len()).then(|| passed.map(|(_, parameter)| *parameter).collect())
}
