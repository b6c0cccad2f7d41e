//! One kernel: its entry point, its blocks, and the types and IDs of its values.

use std::collections::{BTreeSet, HashMap};

use gridlift_llvm::{Block, Item, Opcode, Ty, TypeKind};
use spirv::{ExecutionMode, ExecutionModel, Op};

use super::assembler::{Assembler, Id, Words, text};
use super::memory::storage_class;
use super::scalars::container;
use crate::analysis::flow::ordered_blocks;
use crate::analysis::launch::required_group;
use crate::{Error, Module};

pub(super) struct Writer<'a> {
    pub assembler: &'a mut Assembler,
    pub module: Module,
    kernel: Item,
    /// These open the first block.
    pub variables: Words,
    /// Constant expressions come next, where they dominate every use.
    prologue: Words,
    body: Words,
    values: HashMap<Item, Id>,
    labels: HashMap<Block, Id>,
    /// The words of `body` that wait for a `phi`'s operands.
    pending: Vec<(usize, Item)>,
    /// The built-in variables that are read.
    pub interface: BTreeSet<Id>,
}

pub(super) fn write(assembler: &mut Assembler, module: Module, kernel: Item) -> Result<(), Error> {
    let blocks = ordered_blocks(kernel);
    let labels = blocks
        .iter()
        .map(|&block| (block, assembler.fresh()))
        .collect();
    let mut writer = Writer {
        assembler,
        module,
        kernel,
        variables: Words::default(),
        prologue: Words::default(),
        body: Words::default(),
        values: HashMap::new(),
        labels,
        pending: Vec::new(),
        interface: BTreeSet::new(),
    };
    let id = writer.signature()?;
    writer
        .assembler
        .functions
        .push(Op::Label, &[writer.labels[&blocks[0]]]);
    for (position, block) in blocks.into_iter().enumerate() {
        if position > 0 {
            writer.body.push(Op::Label, &[writer.labels[&block]]);
        }
        block
            .instructions()
            .into_iter()
            .try_for_each(|instruction| writer.instruction(instruction))?;
    }
    for (at, operand) in std::mem::take(&mut writer.pending) {
        writer.body.0[at] = writer.value(operand)?;
    }
    writer.body.push(Op::FunctionEnd, &[]);

    let Writer {
        variables,
        prologue,
        body,
        interface,
        ..
    } = writer;
    assembler
        .functions
        .0
        .extend([variables.0, prologue.0, body.0].concat());
    let entry = [
        vec![ExecutionModel::Kernel as u32, id],
        text(&kernel.name()),
        interface.into_iter().collect(),
    ];
    assembler.entry_points.push(Op::EntryPoint, &entry.concat());
    assembler.modes.push(
        Op::ExecutionMode,
        &[id, ExecutionMode::ContractionOff as u32],
    );
    if let Some([x, y, z]) = required_group(kernel)? {
        assembler.modes.push(
            Op::ExecutionMode,
            &[
                id,
                ExecutionMode::LocalSize as u32,
                x as u32,
                y as u32,
                z as u32,
            ],
        );
    }
    Ok(())
}

impl Writer<'_> {
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::Unsupported {
            function: self.kernel.name(),
            what: format!("SPIR-V has nothing for '{what}'"),
        }
    }

    /// Appends an instruction that has a result.
    pub fn emit(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.assembler.fresh();
        self.body.push(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.body.push(op, operands);
    }

    pub fn ty(&mut self, ty: Ty) -> Result<Id, Error> {
        Ok(match ty.kind() {
            TypeKind::Int(1) => self.assembler.boolean(),
            TypeKind::Int(bits @ ..=64) => self.assembler.int(container(bits)),
            TypeKind::Half if ty.to_string() == "half" => self.assembler.real(16),
            TypeKind::Float => self.assembler.real(32),
            TypeKind::Double => self.assembler.real(64),
            TypeKind::Pointer(_) => {
                let class = storage_class(ty).ok_or_else(|| self.unsupported(ty))?;
                let byte = self.assembler.int(8);
                self.assembler.pointer(class, byte)
            }
            TypeKind::Struct => {
                let members = ty
                    .members()
                    .into_iter()
                    .map(|member| self.ty(member))
                    .collect::<Result<Vec<_>, _>>()?;
                self.assembler.ty(Op::TypeStruct, &members)
            }
            _ => return Err(self.unsupported(ty)),
        })
    }

    pub fn value(&mut self, value: Item) -> Result<Id, Error> {
        if let Some(&id) = self.values.get(&value) {
            return Ok(id);
        }
        if !value.is_constant() {
            return Err(self.unsupported(value));
        }
        let body = std::mem::take(&mut self.body);
        let id = self.constant(value);
        self.prologue
            .0
            .extend(std::mem::replace(&mut self.body, body).0);
        id.inspect(|&id| _ = self.values.insert(value, id))
    }

    pub fn values(&mut self, values: &[Item]) -> Result<Vec<Id>, Error> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn constant(&mut self, value: Item) -> Result<Id, Error> {
        let ty = self.ty(value.ty())?;
        Ok(
            match (value.ty().kind(), value.unsigned(), value.real_bits()) {
                (TypeKind::Int(1), Some(1), _) => {
                    self.assembler.constant(Op::ConstantTrue, ty, &[])
                }
                (TypeKind::Int(1), Some(_), _) => {
                    self.assembler.constant(Op::ConstantFalse, ty, &[])
                }
                (TypeKind::Int(bits), Some(number), _) => {
                    self.assembler.number(container(bits), number)
                }
                (_, _, Some(bits)) => self.assembler.scalar(
                    ty,
                    8 * self.module.layout().size(value.ty()) as u32,
                    bits,
                ),
                // Zero stands in for an undefined value, which makes `freeze` a copy.
                _ if value.is_undefined() || value.is_null() => {
                    self.assembler.constant(Op::ConstantNull, ty, &[])
                }
                _ if value.is_global() => self.global(value)?,
                (TypeKind::Struct, ..) => {
                    let fields = self.values(&value.operands())?;
                    self.emit(Op::CompositeConstruct, ty, &fields)
                }
                _ => self.operation(value)?,
            },
        )
    }

    fn signature(&mut self) -> Result<Id, Error> {
        let void = self.assembler.ty(Op::TypeVoid, &[]);
        let parameters = self.kernel.parameters();
        let types = parameters
            .iter()
            .map(|parameter| self.ty(parameter.ty()))
            .collect::<Result<Vec<_>, _>>()?;
        let ty = self
            .assembler
            .ty(Op::TypeFunction, &[&[void], &types[..]].concat());
        let id = self.assembler.fresh();
        self.assembler
            .functions
            .push(Op::Function, &[void, id, 0, ty]);
        for (parameter, ty) in parameters.into_iter().zip(types) {
            let id = self.assembler.fresh();
            self.assembler
                .functions
                .push(Op::FunctionParameter, &[ty, id]);
            self.values.insert(parameter, id);
        }
        Ok(id)
    }

    fn instruction(&mut self, instruction: Item) -> Result<(), Error> {
        let result = match instruction.opcode() {
            Some(Opcode::LLVMRet | Opcode::LLVMUnreachable) => {
                self.effect(Op::Return, &[]);
                None
            }
            Some(Opcode::LLVMBr) => self.branch(instruction).map(|()| None)?,
            Some(Opcode::LLVMStore) => self.store(instruction).map(|()| None)?,
            Some(Opcode::LLVMFence) => {
                self.fence();
                None
            }
            Some(Opcode::LLVMCall) => self.call(instruction)?,
            Some(Opcode::LLVMPHI) => Some(self.phi(instruction)?),
            _ => Some(self.operation(instruction)?),
        };
        self.values.extend(result.map(|id| (instruction, id)));
        Ok(())
    }

    /// An instruction or a constant expression that has a result.
    fn operation(&mut self, value: Item) -> Result<Id, Error> {
        use Opcode::*;
        let Some(opcode) = value.opcode() else {
            return Err(self.unsupported(value));
        };
        let ty = self.ty(value.ty())?;
        match opcode {
            LLVMAlloca => self.alloca(value),
            LLVMGetElementPtr => self.address(value),
            LLVMLoad => self.load(value),
            LLVMAtomicRMW => self.update(value),
            LLVMAtomicCmpXchg => self.compare_and_swap(value),
            LLVMFreeze => self.value(value.operand(0)),
            LLVMICmp => self.compare_integers(value),
            LLVMFCmp => self.compare_reals(value),
            LLVMSelect => {
                let operands = self.values(&value.operands())?;
                self.select(value.ty(), operands[0], [operands[1], operands[2]])
            }
            LLVMExtractValue => {
                let whole = self.value(value.operand(0))?;
                Ok(self.emit(
                    Op::CompositeExtract,
                    ty,
                    &[vec![whole], value.indices()].concat(),
                ))
            }
            LLVMInsertValue => {
                let operands = self.values(&[value.operand(1), value.operand(0)])?;
                Ok(self.emit(
                    Op::CompositeInsert,
                    ty,
                    &[operands, value.indices()].concat(),
                ))
            }
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast => {
                self.convert(opcode, value.operand(0), value.ty())
            }
            _ => self.arithmetic(opcode, value),
        }
    }

    /// SPIR-V 1.0 selects only scalars.
    fn select(&mut self, ty: Ty, condition: Id, choices: [Id; 2]) -> Result<Id, Error> {
        let whole = self.ty(ty)?;
        if ty.kind() != TypeKind::Struct {
            return Ok(self.emit(Op::Select, whole, &[condition, choices[0], choices[1]]));
        }
        let mut fields = Vec::new();
        for (member, index) in ty.members().into_iter().zip(0..) {
            let part = self.ty(member)?;
            let choices =
                choices.map(|choice| self.emit(Op::CompositeExtract, part, &[choice, index]));
            fields.push(self.select(member, condition, choices)?);
        }
        Ok(self.emit(Op::CompositeConstruct, whole, &fields))
    }

    fn branch(&mut self, branch: Item) -> Result<(), Error> {
        let targets: Vec<_> = branch
            .parent()
            .successors()
            .iter()
            .map(|block| self.labels[block])
            .collect();
        match targets[..] {
            [then, otherwise] if then != otherwise => {
                let condition = self.value(branch.operand(0))?;
                self.effect(Op::BranchConditional, &[condition, then, otherwise]);
            }
            _ => self.effect(Op::Branch, &targets[..1]),
        }
        Ok(())
    }

    /// Lists each reachable predecessor once. Operands are filled in when the whole kernel is written.
    fn phi(&mut self, phi: Item) -> Result<Id, Error> {
        let ty = self.ty(phi.ty())?;
        let mut operands = Vec::new();
        for (block, operand) in phi.incoming() {
            if let Some(&label) = self
                .labels
                .get(&block)
                .filter(|label| !operands.contains(*label))
            {
                // The opcode, the type and the result come first.
                self.pending
                    .push((self.body.0.len() + 3 + operands.len(), operand));
                operands.extend([0, label]);
            }
        }
        Ok(self.emit(Op::Phi, ty, &operands))
    }
}
