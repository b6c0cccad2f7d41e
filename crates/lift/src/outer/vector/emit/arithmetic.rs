//! Computations: once for all lanes, in a vector, or lane by lane.

use gridlift_abi::VECTOR_LANES;
use gridlift_ir::Tie;
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::Emitter;
use super::forms::Form;
use crate::outer::vector::operations;
use crate::outer::vector::shapes::Shape;
use crate::rounding;

impl Emitter<'_> {
    /// Returns `None` for an instruction without a result.
    pub(super) fn compute(&mut self, instruction: Item) -> Option<Form> {
        let is_uniform = operations::inputs(instruction)
            .into_iter()
            .all(|input| self.shape_of(input) == Shape::Uniform);
        if is_uniform {
            let copy = self.noting_errno(instruction, None, |this| this.copy_for(instruction, 0));
            return (!copy.ty().is_void()).then_some(Form::Uniform(copy));
        }
        let in_vector = match self.shapes.of_value(instruction) {
            Shape::Linear(_) => return Some(Form::Linear(self.linear(instruction))),
            Shape::Vector if operations::has_vector_form(instruction) => {
                self.in_vector(instruction)
            }
            _ => None,
        };
        in_vector
            .map(Form::Vector)
            .or_else(|| self.lane_by_lane(instruction))
    }

    /// A copy of an instruction with the operands of one lane.
    pub(super) fn copy_for(&self, instruction: Item, lane: usize) -> Item {
        self.builder
            .copy(instruction, |operand| self.lane_of(operand, lane))
    }

    /// A lane that is masked must not call anything, or divide by whatever it holds.
    pub(super) fn lane_by_lane(&mut self, instruction: Item) -> Option<Form> {
        let ty = instruction.ty();
        let needs_branch = self.mask().is_some()
            && (instruction.is(LLVMCall) && !instruction.calls("llvm.")
                || ty.is_void()
                || matches!(
                    instruction.opcode(),
                    Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)
                ) && instruction
                    .operand(1)
                    .integer()
                    .is_none_or(|divisor| divisor <= 0));
        let mut results = Vec::new();
        for lane in 0..VECTOR_LANES {
            let run = |this: &mut Self| {
                this.noting_errno(instruction, Some(lane), |this| {
                    this.copy_for(instruction, lane)
                })
            };
            if !needs_branch {
                results.push(run(self));
            } else if ty.is_void() {
                self.if_active(lane, |this| _ = run(this));
            } else {
                let cell = self.cell_with(Shape::Uniform, ty, &Form::Uniform(ty.zero()));
                self.if_active(lane, |this| {
                    let result = run(this);
                    this.write_cell(&cell, &Form::Uniform(result));
                });
                results.push(self.read(&cell).uniform());
            }
        }
        (!ty.is_void()).then_some(Form::Scalars(results))
    }

    /// Returns `None` where only the scalar instruction is known to give the plain build's bits.
    fn in_vector(&self, instruction: Item) -> Option<Item> {
        let builder = &self.builder;
        let inputs: Vec<Item> = operations::inputs(instruction)
            .into_iter()
            .map(|input| self.vector_of(input))
            .collect();
        let opcode = instruction.opcode()?;
        let result = match opcode {
            LLVMCall => return self.call_in_vector(instruction, &inputs),
            LLVMFNeg => builder.negate_real(inputs[0]),
            LLVMFreeze => builder.freeze(inputs[0]),
            LLVMFCmp => builder.compare_reals(instruction.real_predicate(), inputs[0], inputs[1]),
            LLVMICmp => builder.compare(instruction.integer_predicate(), inputs[0], inputs[1]),
            LLVMSelect => builder.select(inputs[0], inputs[1], inputs[2]),
            _ if inputs.len() == 1 => {
                builder.cast(opcode, inputs[0], instruction.ty().vector(VECTOR_LANES))
            }
            _ => builder.binary(opcode, inputs[0], inputs[1]),
        };
        Some(with_flags_of(instruction, result, &inputs))
    }

    fn call_in_vector(&self, call: Item, inputs: &[Item]) -> Option<Item> {
        let builder = &self.builder;
        let task = self.subject.body.task.function();
        let ty = inputs[0].ty();
        let intrinsic =
            |name: &str| builder.call(self.module.intrinsic(name, &[ty]), Some(ty), inputs);
        let result = match operations::intrinsic_of(call)? {
            "llvm.fmuladd" if task.fuses() => intrinsic("llvm.fma"),
            "llvm.fmuladd" => {
                let product =
                    with_flags_of(call, builder.binary(LLVMFMul, inputs[0], inputs[1]), inputs);
                builder.binary(LLVMFAdd, product, inputs[2])
            }
            name @ ("llvm.minnum" | "llvm.maxnum") => {
                let [favourite, rival] = match rounding::tie(task, call)? {
                    Tie::BySign => return Some(intrinsic(name)),
                    Tie::First => [inputs[0], inputs[1]],
                    Tie::Second => [inputs[1], inputs[0]],
                };
                let [low, high] = if name == "llvm.minnum" {
                    [rival, favourite]
                } else {
                    [favourite, rival]
                };
                let better = builder.select(builder.is_less_real(low, high), rival, favourite);
                return Some(builder.select(builder.is_nan(favourite), rival, better));
            }
            name => intrinsic(name),
        };
        if let Some(errors) = self
            .errors
            .as_ref()
            .filter(|_| operations::may_set_errno(call))
        {
            errors.note_roots_of(builder, inputs[0], self.mask());
        }
        Some(with_flags_of(call, result, inputs))
    }
}

/// The builder may have folded the copy to a constant or to one of its inputs, which must stay as they are.
fn with_flags_of(original: Item, copy: Item, inputs: &[Item]) -> Item {
    if copy.block().is_some() && !inputs.contains(&copy) {
        copy.set_fast_math_flags(original.fast_math_flags());
    }
    copy
}
