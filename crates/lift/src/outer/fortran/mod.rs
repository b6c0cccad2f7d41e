//! Calls of flang's library that a task replaces by code of its own, so that their accesses can be seen.

mod assignments;
mod services;
mod writer;

use gridlift_llvm::Opcode::LLVMAlloca;
use gridlift_llvm::{Builder, Item, Ty};

use self::assignments::Assignment;
pub use self::services::frees_temporary;
use super::calls::{self, Effect};
use super::flatten::stop_if;
use super::task::{Stop, Task};
use crate::translate::descriptors::DIMENSIONS;

/// The widths of the integers that follow the address at the start of every descriptor.
const HEADER_BITS: [u32; 6] = [64, 32, 8, 8, 8, 8];

/// Their symbols end in the kinds of their arguments.
const SCALAR_FUNCTIONS: [&str; 11] = [
    "ErfcScaled",
    "Exponent",
    "FPow",
    "Fraction",
    "Nearest",
    "RRSpacing",
    "Scale",
    "SetExponent",
    "Spacing",
    "cpow",
    "zpow",
];

/// Whether a call of a function with this name can be replaced.
pub fn can_expand(call: Item, name: &str) -> bool {
    name == assignments::ASSIGN && assignments::rank(call).is_some()
        || services::Service::of(call, name).is_some()
}

/// Whether a function of the library computes a number from its arguments alone.
pub fn only_computes(name: &str) -> bool {
    let kindless = |name: &str| {
        let stem = name.trim_end_matches(['4', '8', '_', 'i', 'k']);
        SCALAR_FUNCTIONS.contains(&stem)
    };
    name.strip_prefix("_FortranA").is_some_and(kindless)
}

pub fn expand_all(task: &mut Task) {
    let is_wanted = |&call: &Item| calls::is_call(call) && calls::effect(call) == Effect::Expands;
    for call in task.instructions().into_iter().filter(is_wanted) {
        match services::Service::of(call, &call.callee().name()) {
            Some(service) => service.expand(call, task),
            None => expand_assignment(call, task),
        }
    }
}

fn expand_assignment(call: Item, task: &mut Task) {
    let builder = Builder::before(call);
    let assignment = Assignment::read(call, &builder);
    let stop = Stop::for_good("assigns to an array that has another shape, or gaps");
    stop_if(task, &builder, builder.not(assignment.is_copy), stop);
    assignment.copy(&builder);
    task.may_allocate_first |= !call.operand(0).is(LLVMAlloca);
    call.erase();
}

/// Whether a type is that of the record in which Fortran keeps an array's address, bounds and strides.
pub fn is_descriptor(ty: Ty) -> bool {
    let members = if ty.is_struct() {
        ty.members()
    } else {
        Vec::new()
    };
    let Some((address, others)) = members.split_first() else {
        return false;
    };
    let bits = others.iter().map(|member| member.integer_bits());
    address.is_pointer() && bits.take(HEADER_BITS.len()).eq(HEADER_BITS.map(Some))
}

/// The rank that a descriptor on the stack has room for.
fn rank_of(descriptor: Item) -> Option<i64> {
    let layout = descriptor
        .is(LLVMAlloca)
        .then(|| descriptor.parent().function().module().layout())?;
    Some(layout.size(descriptor.pointee()) / DIMENSIONS - 1)
}
