//! Instructions without effects.

use gridlift_ir::{Decline, FloatOrder, Op, Type, Value};
use gridlift_llvm::IntPredicate::{self, *};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Item, fast_maths};

use super::{Parts, Translator, halves, odd_integers, unsupported};
use crate::fusion::Fusion;

pub(super) fn float_order(item: Item) -> FloatOrder {
    if item.fast_math_flags() & fast_maths::REGROUPS == 0 {
        FloatOrder::Strict
    } else {
        FloatOrder::Free
    }
}

impl Translator<'_> {
    pub(super) fn pure(&mut self, item: Item) -> Result<Parts, Decline> {
        let types = self.context.types(item)?;
        match item.opcode() {
            Some(LLVMGetElementPtr) => return Ok(vec![self.element_address(item)?]),
            Some(LLVMFreeze) => return self.value(item.operand(0)),
            Some(LLVMBitCast) => return Ok(reinterpret(&self.value(item.operand(0))?, &types)),
            Some(
                LLVMExtractValue | LLVMInsertValue | LLVMExtractElement | LLVMInsertElement
                | LLVMShuffleVector,
            ) => {
                return self.rearrange(item);
            }
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => {
                return Err(unsupported("an atomic operation", item));
            }
            Some(LLVMAlloca) => return Err(unsupported("a variable-length local array", item)),
            _ if types.is_empty() || item.is(LLVMLandingPad) || item.is(LLVMVAArg) => {
                return Err(unsupported("a way out that is not a branch", item));
            }
            _ if odd_integers::are_used_by(item) => return self.odd_operation(item),
            _ => {}
        }
        if let Some(fused) = self.contracted(item)? {
            return Ok(vec![fused]);
        }
        let operands = item
            .operands()
            .into_iter()
            .map(|operand| self.value(operand))
            .collect::<Result<Vec<_>, _>>()?;
        let of_lane = |lane: usize| {
            operands
                .iter()
                .map(|parts| parts[lane.min(parts.len() - 1)])
                .collect::<Vec<_>>()
        };
        let translate = if halves::are_used_by(item) {
            Self::half_lane
        } else {
            Self::lane
        };
        types
            .into_iter()
            .enumerate()
            .map(|(lane, ty)| translate(self, item, ty, &of_lane(lane)))
            .collect()
    }

    pub(super) fn lane(
        &mut self,
        item: Item,
        ty: Type,
        operands: &[Value],
    ) -> Result<Value, Decline> {
        let a = operands[0];
        let order = float_order(item);
        let op = match item.opcode() {
            Some(LLVMICmp) => return Ok(compare(item.integer_predicate(), a, operands[1])),
            Some(LLVMPtrToInt) => return Ok(a.to_word().cast(Op::Trunc, ty)),
            Some(LLVMIntToPtr) => return Ok(a.to_word().word_as(ty)),
            Some(LLVMFRem) => return Ok(self.truncated_remainder(true.into(), a, operands[1])),
            Some(LLVMAdd | LLVMSub) if ty == Type::BOOL => Op::Xor,
            Some(LLVMAdd) => Op::Add,
            Some(LLVMOr) if item.is_disjoint_or() && ty != Type::BOOL => Op::Add,
            Some(LLVMSub) => Op::Sub,
            Some(LLVMMul) => Op::Mul,
            Some(LLVMSDiv) => Op::SDiv,
            Some(LLVMUDiv) => Op::UDiv,
            Some(LLVMSRem) => Op::SRem,
            Some(LLVMURem) => Op::URem,
            Some(LLVMShl) => Op::Shl,
            Some(LLVMLShr) => Op::LShr,
            Some(LLVMAShr) => Op::AShr,
            Some(LLVMAnd) => Op::And,
            Some(LLVMOr) => Op::Or,
            Some(LLVMXor) => Op::Xor,
            Some(LLVMSelect) => Op::Select,
            Some(LLVMFAdd) => Op::FAdd(order),
            Some(LLVMFSub) => Op::FSub(order),
            Some(LLVMFMul) => Op::FMul(order),
            Some(LLVMFDiv) => Op::FDiv,
            Some(LLVMFNeg) => Op::FNeg,
            // LLVM numbers its predicates by the same four bits.
            Some(LLVMFCmp) => Op::FCmp(item.real_predicate() as u8),
            Some(LLVMZExt) if !item.extends_non_negative() => Op::ZExt,
            Some(LLVMSExt | LLVMZExt) => Op::SExt,
            Some(LLVMTrunc) => Op::Trunc,
            Some(LLVMFPExt | LLVMFPTrunc) => Op::FResize,
            Some(LLVMSIToFP) => Op::SIToF,
            Some(LLVMUIToFP) => Op::UIToF,
            Some(LLVMFPToSI) => Op::FToSI,
            Some(LLVMFPToUI) => Op::FToUI,
            _ => {
                return Err(unsupported(
                    "an instruction that Gridlift does not know",
                    item,
                ));
            }
        };
        Ok(Value::apply(op, ty, operands))
    }

    /// A sum with a product as one operation, where the flags allow it and the processor has it.
    fn contracted(&mut self, item: Item) -> Result<Option<Value>, Decline> {
        let Some(fusion) = Fusion::predict(item).filter(|_| self.context.fuses) else {
            return Ok(None);
        };
        let terms = fusion.terms();
        let mut signed = |term: Item, is_negated: bool| -> Result<Value, Decline> {
            let value = self.scalar(term)?;
            Ok(if is_negated {
                value.cast(Op::FNeg, value.ty())
            } else {
                value
            })
        };
        let operands = [
            signed(terms.factors[0], terms.negates_product)?,
            signed(terms.factors[1], false)?,
            signed(terms.addend, terms.negates_addend)?,
        ];
        let order = float_order(item);
        Ok(Some(Value::apply(
            Op::Fma(order),
            operands[0].ty(),
            &operands,
        )))
    }

    /// Picks parts out of structs and vectors, or puts them in.
    fn rearrange(&mut self, item: Item) -> Result<Parts, Decline> {
        let mut whole = self.value(item.operand(0))?;
        if item.is(LLVMShuffleVector) {
            whole.extend(self.value(item.operand(1))?);
            return Ok(item
                .shuffle_mask()
                .into_iter()
                .map(|lane| whole[lane.max(0) as usize])
                .collect());
        }
        let inserts = item.is(LLVMInsertValue) || item.is(LLVMInsertElement);
        let path = if item.is(LLVMExtractValue) || item.is(LLVMInsertValue) {
            item.indices()
        } else {
            let lane = item
                .operand(if inserts { 2 } else { 1 })
                .integer()
                .filter(|&lane| (lane as usize) < whole.len());
            vec![lane.ok_or_else(|| unsupported("a vector indexed by a variable", item))? as u32]
        };
        let mut ty = item.operand(0).ty();
        let mut first = 0;
        for index in path {
            for earlier in 0..index {
                first += self.context.parts(ty.member(earlier))?.len();
            }
            ty = ty.member(index);
        }
        let range = first..first + self.context.parts(ty)?.len();
        if !inserts {
            return Ok(whole[range].to_vec());
        }
        whole.splice(range, self.value(item.operand(1))?);
        Ok(whole)
    }
}

pub(super) fn compare(predicate: IntPredicate, a: Value, b: Value) -> Value {
    match predicate {
        LLVMIntEQ => a.equals(b),
        LLVMIntNE => !a.equals(b),
        LLVMIntSLT => a.less(b),
        LLVMIntSGT => b.less(a),
        LLVMIntSLE => !b.less(a),
        LLVMIntSGE => !a.less(b),
        LLVMIntULT => a.binary(Op::ULt, b),
        LLVMIntUGT => b.binary(Op::ULt, a),
        LLVMIntULE => !b.binary(Op::ULt, a),
        LLVMIntUGE => !a.binary(Op::ULt, b),
    }
}

/// The same little-endian bits, cut into other parts.
fn reinterpret(parts: &[Value], types: &[Type]) -> Parts {
    let from = i64::from(parts[0].ty().bits());
    let to = i64::from(types[0].bits());
    let part = |(index, &ty): (usize, &Type)| {
        let start = index as i64 * to;
        if from == to {
            return parts[index].cast(Op::Bitcast, ty);
        }
        let overlapping = (start / from..=(start + to - 1) / from).map(|source| {
            let word = parts[source as usize].to_word();
            let shift = source * from - start;
            if shift >= 0 {
                word.binary(Op::Shl, shift)
            } else {
                word.binary(Op::LShr, -shift)
            }
        });
        overlapping
            .fold(Value::from(0), |bits, piece| bits | piece)
            .word_as(ty)
    };
    types.iter().enumerate().map(part).collect()
}
