//! Integers of widths that no machine has, such as the `i24` in which rustc moves a pixel of three bytes.
//!
//! Such an integer is a few equal *limbs*, lowest first, so that it is loaded and stored as the fields that it was made
//! of. Taking it apart and putting it together only moves limbs. Any other operation is done in 64 bits.

use gridlift_ir::{Decline, Op, Type, Value};
use gridlift_llvm::IntPredicate::{LLVMIntSGE, LLVMIntSGT, LLVMIntSLE, LLVMIntSLT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, Ty};

use super::arithmetic::compare;
use super::{Parts, Translator, halves, unsupported};

const WORD_BITS: u32 = 64;

/// An odd width, and how it is cut up.
#[derive(Clone, Copy)]
pub(super) struct OddWidth {
    bits: u32,
    limb: Type,
}

impl OddWidth {
    pub fn of(ty: Ty) -> Option<Self> {
        let bits = ty
            .integer_bits()
            .filter(|&bits| bits < WORD_BITS && Type::integer(bits).is_none())?;
        let limb_bits = if bits % 8 == 0 {
            1 << bits.trailing_zeros()
        } else {
            bits.next_power_of_two().max(8)
        };
        Some(Self {
            bits,
            limb: Type::integer(limb_bits)?,
        })
    }

    /// Whether its limbs are exactly the bytes that it takes in memory. Otherwise it is one limb with bits to spare.
    pub fn fills_limbs(self) -> bool {
        self.bits.is_multiple_of(self.limb.bits())
    }

    /// The limbs, with their offsets in memory.
    pub fn parts(self) -> Vec<(Type, i64)> {
        (0..self.limbs() as i64)
            .map(|index| (self.limb, index * self.limb.bytes()))
            .collect()
    }

    /// The limbs of a word's low bits.
    pub fn split(self, word: Value) -> Parts {
        let word = if self.fills_limbs() {
            word
        } else {
            word & self.mask()
        };
        self.parts()
            .into_iter()
            .map(|(limb, offset)| word.binary(Op::LShr, 8 * offset).word_as(limb))
            .collect()
    }

    /// The unsigned number that the limbs make up.
    fn joined(self, limbs: &[Value]) -> Value {
        let shifted = limbs
            .iter()
            .zip(self.parts())
            .map(|(limb, (_, at))| limb.to_word().binary(Op::Shl, 8 * at));
        let word = shifted.fold(Value::from(0), |word, limb| word | limb);
        // A value from outside the region has anything in its spare bits.
        if self.fills_limbs() {
            word
        } else {
            word & self.mask()
        }
    }

    fn sign_extended(self, word: Value) -> Value {
        let sign = 1 << (self.bits - 1);
        word.binary(Op::Xor, sign) - sign
    }

    fn limbs(self) -> usize {
        self.bits.div_ceil(self.limb.bits()) as usize
    }

    fn mask(self) -> i64 {
        ((1_u64 << self.bits) - 1) as i64
    }
}

/// Whether an instruction takes or gives an integer of an odd width.
pub(super) fn are_used_by(item: Item) -> bool {
    item.operands()
        .into_iter()
        .chain([item])
        .any(|value| OddWidth::of(value.ty()).is_some())
}

/// An intrinsic whose first operands and result have one odd width.
pub(super) fn intrinsic(call: Item, name: &str, arguments: &[Parts]) -> Option<Parts> {
    let width = OddWidth::of(call.ty())?;
    let bits = Value::from(i64::from(width.bits));
    let unsigned = |index: usize| width.joined(&arguments[index]);
    let signed = |index: usize| width.sign_extended(unsigned(index));
    let funnel =
        |left: Value| unsigned(0).binary(Op::Shl, left) | unsigned(1).binary(Op::LShr, bits - left);
    let word = match name.split('.').nth(1)? {
        "umin" => unsigned(0).binary(Op::UMin, unsigned(1)),
        "umax" => unsigned(0).binary(Op::UMax, unsigned(1)),
        "smin" => signed(0).min(signed(1)),
        "smax" => signed(0).max(signed(1)),
        "abs" => signed(0).abs(),
        "fshl" => funnel(unsigned(2) % bits),
        "fshr" => funnel(bits - unsigned(2) % bits),
        _ => return None,
    };
    Some(width.split(word))
}

impl Translator<'_> {
    /// A scalar, with an integer of an odd width as an unsigned word.
    pub(super) fn scalar_or_word(&mut self, item: Item) -> Result<Value, Decline> {
        match OddWidth::of(item.ty()) {
            Some(width) => Ok(width.joined(&self.value(item)?)),
            None => self.scalar(item),
        }
    }

    pub(super) fn odd_operation(&mut self, item: Item) -> Result<Parts, Decline> {
        if halves::are_used_by(item) {
            return Err(unsupported(
                "a conversion between `_Float16` and an integer of an odd width",
                item,
            ));
        }
        if let Some(limbs) = self.moved_limbs(item)? {
            return Ok(limbs);
        }
        let is_signed = match item.opcode() {
            Some(LLVMICmp) => matches!(
                item.integer_predicate(),
                LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE
            ),
            opcode => matches!(
                opcode,
                Some(LLVMSDiv | LLVMSRem | LLVMAShr | LLVMSExt | LLVMSIToFP)
            ),
        };
        let mut operands = Vec::new();
        for operand in item.operands() {
            let value = self.scalar_or_word(operand)?;
            let signed_width = OddWidth::of(operand.ty()).filter(|_| is_signed);
            operands.push(signed_width.map_or(value, |width| width.sign_extended(value)));
        }
        let width = OddWidth::of(item.ty());
        let ty = if width.is_some() {
            Type::I64
        } else {
            self.context.types(item)?[0]
        };
        let result = match item.opcode() {
            Some(LLVMICmp) => compare(item.integer_predicate(), operands[0], operands[1]),
            Some(LLVMTrunc | LLVMZExt) => operands[0].to_word().word_as(ty),
            Some(LLVMSExt) => operands[0].resized(ty),
            Some(LLVMIntToPtr | LLVMPtrToInt) => {
                return Err(unsupported("an address of an odd width", item));
            }
            _ => self.lane(item, ty, &operands)?,
        };
        Ok(width.map_or_else(|| vec![result], |width| width.split(result)))
    }

    /// The result of an instruction that keeps the limbs apart.
    fn moved_limbs(&mut self, item: Item) -> Result<Option<Parts>, Decline> {
        let operands = item
            .operands()
            .into_iter()
            .map(|operand| self.value(operand))
            .collect::<Result<Vec<_>, _>>()?;
        let first = &operands[0];
        let Some(width) = OddWidth::of(item.ty()) else {
            let ty = self.context.types(item)?[0];
            let is_within_limb = item.is(LLVMTrunc) && ty.bits() <= first[0].ty().bits();
            return Ok(is_within_limb.then(|| vec![first[0].cast(Op::Trunc, ty)]));
        };
        let zeros = std::iter::repeat(Value::constant(width.limb, 0));
        let pairwise = |op: Op| {
            first
                .iter()
                .zip(&operands[1])
                .map(|(&a, &b)| a.binary(op, b))
                .collect()
        };
        let limbs_shifted = || {
            let shift = usize::try_from(item.operand(1).integer()?)
                .ok()
                .filter(|_| width.fills_limbs())?;
            shift
                .is_multiple_of(width.limb.bits() as usize)
                .then(|| shift / width.limb.bits() as usize)
        };
        let is_one_limb = OddWidth::of(item.operand(0).ty()).is_none()
            && first[0].ty().bits() <= width.limb.bits();
        let mut limbs: Parts = match item.opcode() {
            Some(LLVMAnd) => pairwise(Op::And),
            Some(LLVMOr) => pairwise(Op::Or),
            Some(LLVMXor) => pairwise(Op::Xor),
            Some(LLVMSelect) => operands[1]
                .iter()
                .zip(&operands[2])
                .map(|(&a, &b)| first[0].select(a, b))
                .collect(),
            Some(LLVMZExt) if is_one_limb => vec![first[0].cast(Op::ZExt, width.limb)],
            Some(LLVMLShr) if let Some(count) = limbs_shifted() => {
                first.iter().copied().skip(count).collect()
            }
            Some(LLVMShl) if let Some(count) = limbs_shifted() => zeros
                .take(count)
                .chain(first.iter().copied())
                .take(width.limbs())
                .collect(),
            _ => return Ok(None),
        };
        limbs.resize(width.limbs(), Value::constant(width.limb, 0));
        Ok(Some(limbs))
    }
}
