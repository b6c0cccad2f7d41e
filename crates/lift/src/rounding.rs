//! What the rest of the user's pipeline makes of floating-point operations. Lifted code has to give the same bits.
//!
//! The vectoriser and the back end run after the plugin, so their choices are predicted here from the flags.

use gridlift_ir::{Cause, Decline, Tie, at_line};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Ty, TypeKind, fast_maths};
use gridlift_maths::Function;

/// How far LLVM looks into an expression for a NaN.
const MOST_NAN_DEPTH: u32 = 6;

/// The intrinsics that give a NaN only if their first operand is one.
const KEEP_NUMBERS: [&str; 8] = [
    "llvm.fabs",
    "llvm.copysign",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.rint",
    "llvm.nearbyint",
    "llvm.round",
];

fn lane_of(ty: Ty) -> Ty {
    if matches!(ty.kind(), TypeKind::Vector(_)) {
        ty.member(0)
    } else {
        ty
    }
}

fn has_flags(item: Item, flags: u32) -> bool {
    item.fast_math_flags() & flags == flags
}

/// Whether the flags of an instruction let two compilations of it round differently.
/// `fuses` is whether the processor has fused multiply-adds.
pub(crate) fn is_free(item: Item, fuses: bool) -> bool {
    let is_sum = item.is(LLVMFAdd) || item.is(LLVMFSub);
    let may_fuse = fuses && is_sum && has_flags(item, fast_maths::CONTRACTS);
    may_fuse && item.operands().into_iter().any(is_product) || has_other_freedom(item)
}

/// Whether they could still do so if it were decided which products are fused.
pub(crate) fn has_other_freedom(item: Item) -> bool {
    let freedoms = fast_maths::REGROUPS | fast_maths::TAKES_RECIPROCALS | fast_maths::APPROXIMATES;
    let rounds = matches!(
        item.opcode(),
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMCall)
    );
    rounds && item.fast_math_flags() & freedoms != 0 || may_be_split(item)
}

/// Whether an instruction calls a function of the maths library that is not correctly rounded.
pub(crate) fn is_inexact_call(item: Item) -> bool {
    if !item.is(LLVMCall) && !item.is(LLVMInvoke) {
        return false;
    }
    let symbol = item.callee().name();
    let in_library =
        Function::from_c_name(&symbol).or_else(|| Function::from_complex_name(&symbol));
    (in_library.map(|(function, _)| function))
        .or_else(|| Function::from_intrinsic(&symbol))
        .is_some_and(|function| !function.is_exact())
}

/// Arm's vectoriser may take a running sum of products apart: it multiplies in vectors, and adds in order. Those terms
/// are rounded twice, and the ones that are left over once. Its model of costs decides, so that cannot be predicted.
fn may_be_split(item: Item) -> bool {
    item.calls("llvm.fmuladd")
        && item.operand(2).is(LLVMPHI)
        && item
            .block()
            .is_some_and(|block| !block.function().is_for_x86())
}

fn is_product(term: Item) -> bool {
    term.is(LLVMFMul) || term.is(LLVMFNeg) && is_product(term.operand(0))
}

/// Refuses a call that the plain build may give to a vector maths library. That rounds otherwise than the scalar one,
/// and which iterations it gets is known only to the vectoriser.
pub(crate) fn check_library(item: Item) -> Result<(), Decline> {
    if !item.is(LLVMCall) && !item.is(LLVMInvoke) {
        return Ok(());
    }
    let symbol = item.callee().name();
    let function =
        Function::from_intrinsic(&symbol).or_else(|| Some(Function::from_c_name(&symbol)?.0));
    match function {
        Some(function) if !function.is_exact() && item.has_vector_version() => {
            Err(Cause::Unsupported.because(format!(
                "the plain build may take `{}`{} from a vector library, which rounds otherwise; build without -fveclib",
                function.name(),
                at_line(item.line())
            )))
        }
        _ => Ok(()),
    }
}

/// Refuses a quotient or a root that the plain build may compute from the processor's estimate of a reciprocal. It does
/// so in some iterations only, and each kind of processor has other estimates.
pub(crate) fn check_estimates(function: Item, item: Item) -> Result<(), Decline> {
    let what = if item.is(LLVMFDiv)
        && has_flags(
            item,
            fast_maths::TAKES_RECIPROCALS | fast_maths::HAS_NO_INFINITY,
        ) {
        "quotient"
    } else if item.calls("llvm.sqrt") && has_flags(item, fast_maths::APPROXIMATES) {
        "square root"
    } else {
        return Ok(());
    };
    let lane = lane_of(item.ty());
    let is_estimated = match function.text_attribute("reciprocal-estimates").as_deref() {
        Some("none") => false,
        None | Some("default") => function.is_for_x86() && lane.kind() == TypeKind::Float,
        // x86 has no estimates in `double`.
        Some(_) => !function.is_for_x86() || lane.kind() == TypeKind::Float,
    };
    if !is_estimated {
        return Ok(());
    }
    Err(Cause::Unsupported.because(format!(
        "the plain build may only estimate a {what}{}, as fast maths allows; build with -mrecip=none",
        at_line(item.line())
    )))
}

/// Which zero the plain build's `llvm.minnum` or `llvm.maxnum` returns. `None` if it leaves that to the C library.
///
/// The instruction of x86 returns its second operand for equal numbers and for NaNs alike, so the back end puts an
/// operand there that is known to be a number. If it knows none, it puts the first there and tests that for a NaN.
pub(crate) fn tie(function: Item, call: Item) -> Option<Tie> {
    let is_number = |operand: u32| is_never_nan(call.operand(operand), call, MOST_NAN_DEPTH);
    let is_half = lane_of(call.ty()).is_ieee_half();
    if !function.is_for_x86() {
        Some(Tie::BySign)
    } else if is_half && !function.has_feature(c"+avx512fp16") {
        None
    } else if has_flags(call, fast_maths::HAS_NO_NAN) || is_number(1) {
        Some(Tie::Second)
    } else if is_number(0) || function.attribute("minsize").is_none() {
        Some(Tie::First)
    } else {
        None
    }
}

/// Whether the back end can tell that a value is a number. It sees only the block of the `user`.
fn is_never_nan(value: Item, user: Item, depth: u32) -> bool {
    if value.is_constant() {
        return true;
    }
    if depth == 0 || value.block() != user.block() {
        return false;
    }
    let is_number = |operand: u32| is_never_nan(value.operand(operand), user, depth - 1);
    match value.opcode() {
        Some(LLVMPHI) => false,
        _ if has_flags(value, fast_maths::HAS_NO_NAN) => true,
        Some(LLVMSIToFP | LLVMUIToFP) => true,
        Some(LLVMFNeg | LLVMFPExt | LLVMFPTrunc) => is_number(0),
        Some(LLVMSelect) => is_number(1) && is_number(2),
        _ if value.calls("llvm.minnum") || value.calls("llvm.maxnum") => {
            is_number(0) || is_number(1)
        }
        _ => KEEP_NUMBERS.iter().any(|name| value.calls(name)) && is_number(0),
    }
}
