//! Counters and addresses, which need only be computed for the first lane.
//!
//! The copies promise nothing about overflow, since the first lane may have no use for a value that the others need.

use gridlift_abi::VECTOR_LANES;
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::*;

use super::Emitter;
use super::forms::{Cell, Form, Line};
use crate::outer::roots::{self, Part};
use crate::outer::vector::shapes::Shape;

impl Emitter<'_> {
    /// A variable of the outer loop, as it is in the first group. `steps` is laid out like the state.
    pub(super) fn counter(&self, phi: Item, steps: Item) -> Cell {
        let offset = self.subject.body.state_offset(phi);
        let state = self.function.parameters()[1];
        let initial = Form::Uniform(
            self.builder
                .load(phi.ty(), self.builder.field(state, offset)),
        );
        let shape = self.shapes.of_value(phi);
        if shape == Shape::Uniform {
            return self.cell_with(shape, phi.ty(), &initial);
        }
        let step = self.builder.load(
            self.module.integer_type(64),
            self.builder.field(steps, offset),
        );
        self.cell_with(
            shape,
            phi.ty(),
            &Form::Linear(Line {
                step,
                ..self.line(&initial)
            }),
        )
    }

    pub(super) fn in_next_group(&self, counter: &Form) -> Form {
        match *counter {
            Form::Linear(line) => Form::Linear(Line {
                first: self.along(line, VECTOR_LANES),
                ..line
            }),
            _ => counter.clone(),
        }
    }

    pub(super) fn linear(&self, instruction: Item) -> Line {
        let builder = &self.builder;
        let operand = |position: u32| self.line(&self.form_of(instruction.operand(position)));
        let combined = |opcode| {
            let [left, right] = [0, 1].map(operand);
            Line {
                first: builder.binary(opcode, left.first, right.first),
                step: builder.binary(opcode, left.step, right.step),
            }
        };
        match instruction.opcode() {
            Some(LLVMSExt | LLVMZExt | LLVMTrunc) => operand(0),
            Some(LLVMAdd | LLVMOr) => combined(LLVMAdd),
            Some(LLVMSub) => combined(LLVMSub),
            Some(LLVMMul) if self.shape_of(instruction.operand(1)) == Shape::Uniform => {
                self.scaled(operand(0), operand(1).first)
            }
            Some(LLVMMul) => self.scaled(operand(1), operand(0).first),
            Some(LLVMShl) => self.scaled(
                operand(0),
                builder.binary(LLVMShl, builder.word(1), operand(1).first),
            ),
            Some(LLVMGetElementPtr) => {
                let mut address = operand(0);
                for part in roots::parts(instruction, self.module.layout()) {
                    let distance = match part {
                        Part::Bytes(0) => continue,
                        Part::Bytes(bytes) => Line {
                            first: builder.word(bytes),
                            step: builder.word(0),
                        },
                        Part::Scaled { index, bytes } => {
                            self.scaled(self.line(&self.form_of(index)), builder.word(bytes))
                        }
                    };
                    address.first = builder.displace(address.first, distance.first);
                    address.step = builder.binary(LLVMAdd, address.step, distance.step);
                }
                address
            }
            _ => unreachable!("the analysis has found it linear"),
        }
    }

    fn scaled(&self, line: Line, factor: Item) -> Line {
        let times = |value: Item| self.builder.binary(LLVMMul, value, factor);
        Line {
            first: times(line.first),
            step: times(line.step),
        }
    }
}
