//! `_Float16`. A value is its 16 bits, and an operation is done in `float` and rounded again.
//!
//! A `float` has more than twice the digits, so a sum, product, quotient or root comes out as if it were rounded once.

use gridlift_ir::{Decline, Op, Type, Value};
use gridlift_llvm::Opcode::{LLVMFNeg, LLVMFPTrunc, LLVMFRem, LLVMSelect};
use gridlift_llvm::{Item, Ty, TypeKind};

use super::{Parts, Translator, unsupported};

const SIGN: i64 = 0x8000;
const INFINITY: i64 = 0x7c00;
const FRACTION_BITS: i32 = 10;
/// The exponent of the least normal number.
const LEAST_EXPONENT: i32 = -14;

/// The intrinsics that give the same in `float`.
const WIDENED: [&str; 14] = [
    "sqrt",
    "fabs",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "roundeven",
    "copysign",
    "minnum",
    "maxnum",
    "minimum",
    "maximum",
];

pub(super) fn is_half(ty: Ty) -> bool {
    let lane = if matches!(ty.kind(), TypeKind::Vector(_)) {
        ty.member(0)
    } else {
        ty
    };
    lane.is_ieee_half()
}

/// Whether an instruction takes or gives such numbers.
pub(super) fn are_used_by(item: Item) -> bool {
    item.operands()
        .into_iter()
        .chain([item])
        .any(|value| is_half(value.ty()))
}

/// The bits of a number that the type holds, and that is not a NaN.
pub(super) fn constant(number: f64) -> Value {
    let sign = if number.is_sign_negative() { SIGN } else { 0 };
    if number.is_infinite() {
        return Value::constant(Type::I16, sign | INFINITY);
    }
    let exponent = (LEAST_EXPONENT..)
        .find(|&exponent| number.abs() < 2_f64.powi(exponent + 1))
        .unwrap_or_default();
    // The leading one of a normal number carries into the exponent's field.
    let digits = (number.abs() * 2_f64.powi(FRACTION_BITS - exponent)) as i64;
    Value::constant(
        Type::I16,
        sign | ((i64::from(exponent - LEAST_EXPONENT) << FRACTION_BITS) + digits),
    )
}

/// A `float` that rounds to the same 16 bits as a `double`: cut short, and odd if anything was cut off.
fn rounded_to_odd(double: Value) -> Value {
    let near = double.cast(Op::FResize, Type::F32);
    let back = near.cast(Op::FResize, Type::F64);
    let went_outwards = double.abs().less(back.abs());
    let is_inexact = back.binary(Op::FCmp(Op::LESS | Op::GREATER), double);
    let cut = near.cast(Op::Bitcast, Type::I32) - went_outwards.cast(Op::ZExt, Type::I32);
    (cut | is_inexact.cast(Op::ZExt, Type::I32)).cast(Op::Bitcast, Type::F32)
}

impl Translator<'_> {
    /// One lane of an intrinsic whose operands and result are such numbers.
    pub(super) fn half_intrinsic(
        &mut self,
        call: Item,
        name: &str,
        ty: Type,
        operands: &[Value],
    ) -> Option<Value> {
        name.split('.')
            .nth(1)
            .filter(|stem| WIDENED.contains(stem))?;
        let widened: Parts = operands
            .iter()
            .map(|operand| operand.cast(Op::FromHalf, Type::F32))
            .collect();
        Some(
            self.intrinsic(call, name, Type::F32, &widened)?
                .cast(Op::ToHalf, ty),
        )
    }

    /// One lane of an instruction that takes or gives such numbers.
    pub(super) fn half_lane(
        &mut self,
        item: Item,
        ty: Type,
        operands: &[Value],
    ) -> Result<Value, Decline> {
        match item.opcode() {
            Some(LLVMSelect) => return self.lane(item, ty, operands),
            Some(LLVMFNeg) => return Ok(operands[0].binary(Op::Xor, SIGN)),
            Some(LLVMFPTrunc) if operands[0].ty() == Type::F64 => {
                return Ok(rounded_to_odd(operands[0]).cast(Op::ToHalf, ty));
            }
            Some(LLVMFRem) => return Err(unsupported("a remainder of `_Float16` numbers", item)),
            _ => {}
        }
        let widen = |(&value, operand): (&Value, Item)| {
            if is_half(operand.ty()) {
                value.cast(Op::FromHalf, Type::F32)
            } else {
                value
            }
        };
        let widened: Parts = operands.iter().zip(item.operands()).map(widen).collect();
        if is_half(item.ty()) {
            Ok(self.lane(item, Type::F32, &widened)?.cast(Op::ToHalf, ty))
        } else {
            self.lane(item, ty, &widened)
        }
    }
}
