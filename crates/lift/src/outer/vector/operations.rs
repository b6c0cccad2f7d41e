//! Which operations have a vector form that gives the same bits in each lane.

use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Ty};

use crate::outer::calls::{self, Effect};

/// The intrinsics whose operands all have the type of their result.
const INTRINSICS: [&str; 17] = [
    "llvm.fma",
    "llvm.fmuladd",
    "llvm.sqrt",
    "llvm.fabs",
    "llvm.copysign",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.rint",
    "llvm.nearbyint",
    "llvm.round",
    "llvm.minnum",
    "llvm.maxnum",
    "llvm.smin",
    "llvm.smax",
    "llvm.umin",
    "llvm.umax",
];

/// Whether there are vectors of a type.
pub fn fits_lane(ty: Ty) -> bool {
    ty.is_real() || matches!(ty.integer_bits(), Some(1 | 8 | 16 | 32 | 64))
}

/// The intrinsic that does the work of a call in vectors, without the types in its name.
pub fn intrinsic_of(call: Item) -> Option<&'static str> {
    let name = call.callee().name();
    if name == "sqrt" || name == "sqrtf" {
        return Some("llvm.sqrt");
    }
    let (stem, _) = name.rsplit_once('.')?;
    INTRINSICS.into_iter().find(|&known| known == stem)
}

/// The operands that an instruction computes with.
pub fn inputs(instruction: Item) -> Vec<Item> {
    if instruction.is(LLVMCall) {
        instruction.arguments()
    } else {
        instruction.operands()
    }
}

/// Whether one vector instruction can do a computation for all lanes.
pub fn has_vector_form(instruction: Item) -> bool {
    let is_known = match instruction.opcode() {
        Some(
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMFCmp | LLVMFPExt
            | LLVMFPTrunc,
        ) => true,
        Some(
            LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor | LLVMShl | LLVMLShr
            | LLVMAShr,
        ) => true,
        Some(
            LLVMICmp | LLVMSelect | LLVMFreeze | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMBitCast,
        ) => true,
        Some(LLVMSIToFP | LLVMUIToFP) => true,
        // For the other widths, a number out of range would give another result than the scalar instruction does.
        Some(LLVMFPToSI) => instruction.ty().integer_bits() == Some(32),
        Some(LLVMCall) => {
            calls::effect(instruction) == Effect::Computes && intrinsic_of(instruction).is_some()
        }
        _ => false,
    };
    is_known
        && fits_lane(instruction.ty())
        && inputs(instruction)
            .into_iter()
            .all(|input| fits_lane(input.ty()))
}

/// Whether an instruction is a call of the maths library that may set `errno`.
pub fn may_set_errno(instruction: Item) -> bool {
    instruction.is(LLVMCall)
        && calls::effect(instruction) == Effect::Computes
        && !instruction.only_computes()
}
