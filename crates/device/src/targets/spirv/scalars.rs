//! Arithmetic, comparisons and conversions.

use gridlift_llvm::{IntPredicate, Item, Opcode, RealPredicate, Ty, TypeKind};
use spirv::Op;

use super::assembler::Id;
use super::kernel::Writer;
use crate::Error;

/// The width of the SPIR-V integer that holds one of `bits`.
pub(super) fn container(bits: u32) -> u32 {
    match bits {
        8 | 16 => bits,
        ..=32 => 32,
        _ => 64,
    }
}

/// How an integer fills the rest of its container.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extension {
    Zero,
    Sign,
}

/// An integer in a container of `width` bits.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub id: Id,
    pub width: u32,
}

impl Writer<'_> {
    /// An integer, a truth value or a pointer as a SPIR-V integer.
    pub fn integer(&mut self, value: Item, extension: Extension) -> Result<Held, Error> {
        let id = self.value(value)?;
        let bits = value.ty().integer_bits().unwrap_or(64);
        let width = container(bits);
        let ty = self.assembler.int(width);
        let id = if value.ty().address_space().is_some() {
            self.emit(Op::ConvertPtrToU, ty, &[id])
        } else if bits == 1 {
            let yes = if extension == Extension::Sign {
                u64::MAX
            } else {
                1
            };
            let [yes, no] = [yes, 0].map(|number| self.assembler.number(width, number));
            self.emit(Op::Select, ty, &[id, yes, no])
        } else if bits < width && extension == Extension::Sign {
            let top = self.with_number(
                Op::ShiftLeftLogical,
                Held { id, width },
                (width - bits).into(),
            );
            self.with_number(Op::ShiftRightArithmetic, top, (width - bits).into())
                .id
        } else {
            id
        };
        Ok(Held { id, width })
    }

    pub fn with_number(&mut self, op: Op, left: Held, right: u64) -> Held {
        let ty = self.assembler.int(left.width);
        let right = self.assembler.number(left.width, right);
        Held {
            id: self.emit(op, ty, &[left.id, right]),
            ..left
        }
    }

    pub fn resize(&mut self, held: Held, width: u32, extension: Extension) -> Held {
        if held.width == width {
            return held;
        }
        let op = if extension == Extension::Sign {
            Op::SConvert
        } else {
            Op::UConvert
        };
        let ty = self.assembler.int(width);
        Held {
            id: self.emit(op, ty, &[held.id]),
            width,
        }
    }

    /// The low `bits` of an integer, as a value of that type is kept.
    pub fn keep(&mut self, held: Held, bits: u32) -> Id {
        let mut held = self.resize(held, container(bits), Extension::Zero);
        if bits < held.width {
            held = self.with_number(Op::BitwiseAnd, held, (1 << bits) - 1);
        }
        if bits > 1 {
            return held.id;
        }
        let boolean = self.assembler.boolean();
        let zero = self.assembler.number(held.width, 0);
        self.emit(Op::INotEqual, boolean, &[held.id, zero])
    }

    pub fn arithmetic(&mut self, opcode: Opcode, value: Item) -> Result<Id, Error> {
        use Opcode::*;
        let op = match (opcode, value.ty().integer_bits()) {
            (LLVMFAdd, _) => Op::FAdd,
            (LLVMFSub, _) => Op::FSub,
            (LLVMFMul, _) => Op::FMul,
            (LLVMFDiv, _) => Op::FDiv,
            (LLVMFNeg, _) => Op::FNegate,
            (LLVMAnd, Some(1)) => Op::LogicalAnd,
            (LLVMOr, Some(1)) => Op::LogicalOr,
            (LLVMXor, Some(1)) => Op::LogicalNotEqual,
            (_, Some(bits)) => return self.integer_arithmetic(opcode, value, bits),
            _ => return Err(self.unsupported(value)),
        };
        let ty = self.ty(value.ty())?;
        let operands = self.values(&value.operands())?;
        Ok(self.emit(op, ty, &operands))
    }

    fn integer_arithmetic(&mut self, opcode: Opcode, value: Item, bits: u32) -> Result<Id, Error> {
        use Extension::*;
        use Opcode::*;
        let (op, extension) = match opcode {
            LLVMAdd => (Op::IAdd, Zero),
            LLVMSub => (Op::ISub, Zero),
            LLVMMul => (Op::IMul, Zero),
            LLVMUDiv => (Op::UDiv, Zero),
            LLVMSDiv => (Op::SDiv, Sign),
            LLVMURem => (Op::UMod, Zero),
            LLVMSRem => (Op::SRem, Sign),
            LLVMAnd => (Op::BitwiseAnd, Zero),
            LLVMOr => (Op::BitwiseOr, Zero),
            LLVMXor => (Op::BitwiseXor, Zero),
            LLVMShl => (Op::ShiftLeftLogical, Zero),
            LLVMLShr => (Op::ShiftRightLogical, Zero),
            LLVMAShr => (Op::ShiftRightArithmetic, Sign),
            _ => return Err(self.unsupported(value)),
        };
        let left = self.integer(value.operand(0), extension)?;
        let mut right = self.integer(value.operand(1), extension)?;
        // Too long a shift would be poison to the driver's optimiser, and SPIR-V has no `freeze` to contain that.
        if matches!(opcode, LLVMShl | LLVMLShr | LLVMAShr) && !value.operand(1).is_constant() {
            right = self.with_number(Op::BitwiseAnd, right, (left.width - 1).into());
        }
        let ty = self.assembler.int(left.width);
        let id = self.emit(op, ty, &[left.id, right.id]);
        Ok(self.keep(Held { id, ..left }, bits))
    }

    pub fn compare_integers(&mut self, comparison: Item) -> Result<Id, Error> {
        use Extension::*;
        use IntPredicate::*;
        let (op, extension) = match comparison.integer_predicate() {
            LLVMIntEQ => (Op::IEqual, Zero),
            LLVMIntNE => (Op::INotEqual, Zero),
            LLVMIntUGT => (Op::UGreaterThan, Zero),
            LLVMIntUGE => (Op::UGreaterThanEqual, Zero),
            LLVMIntULT => (Op::ULessThan, Zero),
            LLVMIntULE => (Op::ULessThanEqual, Zero),
            LLVMIntSGT => (Op::SGreaterThan, Sign),
            LLVMIntSGE => (Op::SGreaterThanEqual, Sign),
            LLVMIntSLT => (Op::SLessThan, Sign),
            LLVMIntSLE => (Op::SLessThanEqual, Sign),
        };
        let left = self.integer(comparison.operand(0), extension)?;
        let right = self.integer(comparison.operand(1), extension)?;
        let boolean = self.assembler.boolean();
        Ok(self.emit(op, boolean, &[left.id, right.id]))
    }

    pub fn compare_reals(&mut self, comparison: Item) -> Result<Id, Error> {
        use RealPredicate::*;
        let boolean = self.assembler.boolean();
        let op = match comparison.real_predicate() {
            LLVMRealPredicateFalse => {
                return Ok(self.assembler.constant(Op::ConstantFalse, boolean, &[]));
            }
            LLVMRealPredicateTrue => {
                return Ok(self.assembler.constant(Op::ConstantTrue, boolean, &[]));
            }
            LLVMRealOEQ => Op::FOrdEqual,
            LLVMRealOGT => Op::FOrdGreaterThan,
            LLVMRealOGE => Op::FOrdGreaterThanEqual,
            LLVMRealOLT => Op::FOrdLessThan,
            LLVMRealOLE => Op::FOrdLessThanEqual,
            LLVMRealONE => Op::FOrdNotEqual,
            LLVMRealORD => Op::Ordered,
            LLVMRealUNO => Op::Unordered,
            LLVMRealUEQ => Op::FUnordEqual,
            LLVMRealUGT => Op::FUnordGreaterThan,
            LLVMRealUGE => Op::FUnordGreaterThanEqual,
            LLVMRealULT => Op::FUnordLessThan,
            LLVMRealULE => Op::FUnordLessThanEqual,
            LLVMRealUNE => Op::FUnordNotEqual,
        };
        let operands = self.values(&comparison.operands())?;
        Ok(self.emit(op, boolean, &operands))
    }

    pub fn convert(&mut self, opcode: Opcode, from: Item, to: Ty) -> Result<Id, Error> {
        use Opcode::*;
        let extension = if matches!(opcode, LLVMSExt | LLVMSIToFP) {
            Extension::Sign
        } else {
            Extension::Zero
        };
        let ty = self.ty(to)?;
        let bits = to.integer_bits().unwrap_or(64);
        let (op, operand) = match opcode {
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt => {
                let held = self.integer(from, extension)?;
                let held = self.resize(held, container(bits), extension);
                return Ok(self.keep(held, bits));
            }
            LLVMFPToUI | LLVMFPToSI => {
                let op = if opcode == LLVMFPToSI {
                    Op::ConvertFToS
                } else {
                    Op::ConvertFToU
                };
                let real = self.value(from)?;
                let width = container(bits);
                let int = self.assembler.int(width);
                let id = self.emit(op, int, &[real]);
                return Ok(self.keep(Held { id, width }, bits));
            }
            LLVMSIToFP => (Op::ConvertSToF, self.integer(from, extension)?.id),
            LLVMUIToFP => (Op::ConvertUToF, self.integer(from, extension)?.id),
            LLVMIntToPtr => {
                let held = self.integer(from, extension)?;
                (Op::ConvertUToPtr, self.resize(held, 64, extension).id)
            }
            LLVMBitCast if from.ty() == to || matches!(to.kind(), TypeKind::Pointer(_)) => {
                return self.value(from);
            }
            LLVMBitCast => (Op::Bitcast, self.value(from)?),
            _ => (Op::FConvert, self.value(from)?),
        };
        Ok(self.emit(op, ty, &[operand]))
    }
}
