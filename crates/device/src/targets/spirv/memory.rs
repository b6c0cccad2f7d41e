//! Variables, addresses, and accesses through them.

use gridlift_llvm::{AtomicOperation, Item, Ordering, Ty, TypeKind};
use spirv::{Capability, Decoration, MemoryAccess, MemorySemantics, Op, Scope, StorageClass};

use super::assembler::Id;
use super::kernel::Writer;
use super::scalars::{Extension, Held, container};
use crate::Error;
use crate::vendor::{GLOBAL_SPACE, SHARED_SPACE};

pub(super) fn storage_class(pointer: Ty) -> Option<StorageClass> {
    match pointer.address_space()? {
        0 => Some(StorageClass::Function),
        GLOBAL_SPACE => Some(StorageClass::CrossWorkgroup),
        SHARED_SPACE => Some(StorageClass::Workgroup),
        _ => None,
    }
}

/// What a barrier or a fence orders.
pub(super) const ALL_MEMORY: MemorySemantics = MemorySemantics::SEQUENTIALLY_CONSISTENT
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

/// The pieces in which an integer is stored: their number, and the bits of each.
fn pieces(bits: u32) -> (u32, u32) {
    let bytes = bits.div_ceil(8);
    if bytes.is_power_of_two() {
        (1, 8 * bytes)
    } else {
        (bytes, 8)
    }
}

impl Writer<'_> {
    /// Each kernel gets a shared variable of its own, so a driver counts only those that it uses.
    pub fn global(&mut self, variable: Item) -> Result<Id, Error> {
        if variable.ty().address_space() != Some(SHARED_SPACE) || variable.initial_value().is_none()
        {
            return Err(self.unsupported(format_args!("@{}", variable.name())));
        }
        let storage = self.storage(self.module.layout().size(variable.pointee()) as u64);
        let id = self
            .assembler
            .global_variable(StorageClass::Workgroup, storage, None);
        self.assembler.name(id, &format!("shared{id}"));
        self.first_byte(variable, id)
    }

    pub fn alloca(&mut self, alloca: Item) -> Result<Id, Error> {
        let count = alloca
            .operand(0)
            .unsigned()
            .ok_or_else(|| self.unsupported(alloca))?;
        let storage = self.storage(count * self.module.layout().size(alloca.pointee()) as u64);
        let ty = self.assembler.pointer(StorageClass::Function, storage);
        let id = self.assembler.fresh();
        self.variables
            .push(Op::Variable, &[ty, id, StorageClass::Function as u32]);
        self.first_byte(alloca, id)
    }

    /// An array of 64-bit words, which aligns every scalar even where a driver ignores the decoration.
    fn storage(&mut self, bytes: u64) -> Id {
        let word = self.assembler.int(64);
        let length = self.assembler.number(64, bytes.div_ceil(8).max(1));
        self.assembler.ty(Op::TypeArray, &[word, length])
    }

    fn first_byte(&mut self, variable: Item, id: Id) -> Result<Id, Error> {
        self.assembler
            .decorate(id, Decoration::Alignment, &[variable.alignment().max(8)]);
        let ty = self.ty(variable.ty())?;
        Ok(self.emit(Op::Bitcast, ty, &[id]))
    }

    /// A `getelementptr` may leave its buffer and come back, as the address of an array's first element does.
    pub fn address(&mut self, address: Item) -> Result<Id, Error> {
        let ty = self.ty(address.ty())?;
        let (bytes, steps) = self.module.layout().offsets(address);
        let mut pointer = self.value(address.operand(0))?;
        for (index, step) in steps {
            let index = self.integer(index, Extension::Sign)?;
            let index = self.resize(index, 64, Extension::Sign);
            let offset = if step == 1 {
                index
            } else {
                self.with_number(Op::IMul, index, step as u64)
            };
            pointer = self.emit(Op::PtrAccessChain, ty, &[pointer, offset.id]);
        }
        Ok(self.advance(ty, pointer, bytes))
    }

    fn advance(&mut self, ty: Id, pointer: Id, bytes: i64) -> Id {
        if bytes == 0 {
            return pointer;
        }
        let offset = self.assembler.number(64, bytes as u64);
        self.emit(Op::PtrAccessChain, ty, &[pointer, offset])
    }

    /// A pointer to a value of type `pointee`, `bytes` past an address.
    pub fn typed(&mut self, address: Item, bytes: u32, pointee: Id) -> Result<Id, Error> {
        let untyped = self.ty(address.ty())?;
        let pointer = self.value(address)?;
        let pointer = self.advance(untyped, pointer, bytes.into());
        let ty = self
            .assembler
            .pointer(storage_class(address.ty()).expect("it has a type"), pointee);
        Ok(if ty == untyped {
            pointer
        } else {
            self.emit(Op::Bitcast, ty, &[pointer])
        })
    }

    pub fn load(&mut self, load: Item) -> Result<Id, Error> {
        let address = load.operand(0);
        let ty = self.ty(load.ty())?;
        if load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let operands = self.atomic(load)?;
            return Ok(self.emit(Op::AtomicLoad, ty, &operands));
        }
        let Some(bits) = self.stored_bits(load)? else {
            let pointer = self.typed(address, 0, ty)?;
            return Ok(self.emit(Op::Load, ty, &[&[pointer], &access(load, 1)[..]].concat()));
        };
        let (count, width) = pieces(bits);
        let whole = container(bits);
        let piece_type = self.assembler.int(width);
        let whole_type = self.assembler.int(whole);
        let mut sum = None;
        for piece in 0..count {
            let pointer = self.typed(address, piece, piece_type)?;
            let id = self.emit(
                Op::Load,
                piece_type,
                &[&[pointer], &access(load, count)[..]].concat(),
            );
            let held = self.resize(Held { id, width }, whole, Extension::Zero);
            sum = Some(sum.map_or(held.id, |low| {
                let high = self.with_number(Op::ShiftLeftLogical, held, 8 * u64::from(piece));
                self.emit(Op::BitwiseOr, whole_type, &[low, high.id])
            }));
        }
        Ok(self.keep(
            Held {
                id: sum.expect("there is a piece"),
                width: whole,
            },
            bits,
        ))
    }

    pub fn store(&mut self, store: Item) -> Result<(), Error> {
        let value = store.operand(0);
        let address = store.operand(1);
        let id = self.value(value)?;
        let ty = self.ty(value.ty())?;
        if store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let operands = self.atomic(store)?;
            self.effect(Op::AtomicStore, &[&operands[..], &[id]].concat());
        } else if let Some(bits) = self.stored_bits(store)? {
            let (count, width) = pieces(bits);
            let whole = self.integer(value, Extension::Zero)?;
            let piece_type = self.assembler.int(width);
            for piece in 0..count {
                let shift = 8 * u64::from(piece);
                let rest = if piece == 0 {
                    whole
                } else {
                    self.with_number(Op::ShiftRightLogical, whole, shift)
                };
                let part = self.resize(rest, width, Extension::Zero);
                let pointer = self.typed(address, piece, piece_type)?;
                self.effect(
                    Op::Store,
                    &[&[pointer, part.id], &access(store, count)[..]].concat(),
                );
            }
        } else {
            let pointer = self.typed(address, 0, ty)?;
            self.effect(Op::Store, &[&[pointer, id], &access(store, 1)[..]].concat());
        }
        Ok(())
    }

    /// The width of an integer that is accessed. A structure's fields would not lie where LLVM puts them.
    fn stored_bits(&self, instruction: Item) -> Result<Option<u32>, Error> {
        let (_, ty) = instruction.access().expect("it is an access");
        if ty.kind() == TypeKind::Struct {
            Err(self.unsupported(instruction))
        } else {
            Ok(ty.integer_bits())
        }
    }

    pub fn update(&mut self, update: Item) -> Result<Id, Error> {
        use AtomicOperation::*;
        let op = match update.atomic_operation() {
            LLVMAtomicRMWBinOpXchg => Op::AtomicExchange,
            LLVMAtomicRMWBinOpAdd => Op::AtomicIAdd,
            LLVMAtomicRMWBinOpSub => Op::AtomicISub,
            LLVMAtomicRMWBinOpAnd => Op::AtomicAnd,
            LLVMAtomicRMWBinOpOr => Op::AtomicOr,
            LLVMAtomicRMWBinOpXor => Op::AtomicXor,
            LLVMAtomicRMWBinOpMax => Op::AtomicSMax,
            LLVMAtomicRMWBinOpMin => Op::AtomicSMin,
            LLVMAtomicRMWBinOpUMax => Op::AtomicUMax,
            LLVMAtomicRMWBinOpUMin => Op::AtomicUMin,
            _ => return Err(self.unsupported(update)),
        };
        let [pointer, scope, semantics] = self.atomic(update)?;
        let value = self.value(update.operand(1))?;
        let ty = self.ty(update.ty())?;
        Ok(self.emit(op, ty, &[pointer, scope, semantics, value]))
    }

    pub fn compare_and_swap(&mut self, swap: Item) -> Result<Id, Error> {
        let [pointer, scope, semantics] = self.atomic(swap)?;
        let relaxed = self.assembler.number(32, 0);
        let expected = self.value(swap.operand(1))?;
        let new = self.value(swap.operand(2))?;
        let ty = self.ty(swap.operand(1).ty())?;
        let boolean = self.assembler.boolean();
        let both = self.ty(swap.ty())?;
        let old = self.emit(
            Op::AtomicCompareExchange,
            ty,
            &[pointer, scope, semantics, relaxed, new, expected],
        );
        let swapped = self.emit(Op::IEqual, boolean, &[old, expected]);
        Ok(self.emit(Op::CompositeConstruct, both, &[old, swapped]))
    }

    pub fn fence(&mut self) {
        let operands = [Scope::Device as u32, ALL_MEMORY.bits()]
            .map(|word| self.assembler.number(32, word.into()));
        self.effect(Op::MemoryBarrier, &operands);
    }

    /// The pointer, the scope and the ordering of an atomic access.
    fn atomic(&mut self, instruction: Item) -> Result<[Id; 3], Error> {
        let (address, ty) = instruction.access().expect("it is an access");
        match ty.integer_bits() {
            Some(32) => {}
            Some(64) => self.assembler.require(Capability::Int64Atomics),
            _ => return Err(self.unsupported(instruction)),
        }
        let scope = if address.ty().address_space() == Some(SHARED_SPACE) {
            Scope::Workgroup
        } else {
            Scope::Device
        };
        let semantics = match instruction.ordering() {
            Ordering::LLVMAtomicOrderingUnordered | Ordering::LLVMAtomicOrderingMonotonic => {
                MemorySemantics::empty()
            }
            _ => ALL_MEMORY,
        };
        let ty = self.ty(ty)?;
        let [scope, semantics] =
            [scope as u32, semantics.bits()].map(|word| self.assembler.number(32, word.into()));
        Ok([self.typed(address, 0, ty)?, scope, semantics])
    }
}

/// The operands that end a load or a store of one of `count` pieces.
fn access(instruction: Item, count: u32) -> [u32; 2] {
    let volatile = if instruction.is_volatile() {
        MemoryAccess::VOLATILE
    } else {
        MemoryAccess::empty()
    };
    [
        (MemoryAccess::ALIGNED | volatile).bits(),
        if count == 1 {
            instruction.alignment()
        } else {
            1
        },
    ]
}
