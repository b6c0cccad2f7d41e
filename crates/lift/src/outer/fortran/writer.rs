//! Writes the code that stands in for a function of flang's library, for descriptors of one rank.

use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntSGT};
use gridlift_llvm::Linkage::LLVMExternalLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, RealPredicate, Ty};

use crate::translate::descriptors::{
    ALLOCATABLE, ATTRIBUTE, DIMENSIONS, ELEMENT_BYTES, EXTENT, STRIDE,
};

/// The fields of a descriptor.
struct Section {
    start: Item,
    element_bytes: Item,
    extents: Vec<Item>,
    strides: Vec<Item>,
}

pub struct Writer {
    builder: Builder,
    rank: i64,
}

impl Writer {
    pub fn new(function: Item, rank: i64) -> Self {
        let builder = Builder::at_end(function.add_block("entry"));
        Self { builder, rank }
    }

    pub fn finish(self, result: Option<Item>) {
        self.builder.leave(result);
    }

    fn field(&self, descriptor: Item, offset: i64) -> Item {
        self.builder.field(descriptor, offset as usize)
    }

    fn read(&self, descriptor: Item) -> Section {
        let module = self.builder.module;
        let word =
            |offset| (self.builder).load(module.integer_type(64), self.field(descriptor, offset));
        let of_dimensions = |offset| {
            (1..=self.rank)
                .map(|own| word(DIMENSIONS * own + offset))
                .collect()
        };
        Section {
            start: self.builder.load(module.pointer_type(), descriptor),
            element_bytes: word(ELEMENT_BYTES),
            extents: of_dimensions(EXTENT),
            strides: of_dimensions(STRIDE),
        }
    }

    /// A dimension of one element may have any stride, and so may all of an empty array.
    pub fn is_contiguous(&self, descriptor: Item) -> Item {
        let section = self.read(descriptor);
        let builder = &self.builder;
        let equal = |left, right| builder.compare(LLVMIntEQ, left, right);
        let mut bytes = section.element_bytes;
        let mut has_no_gaps = builder.integer(1, 1);
        let mut is_empty = builder.integer(1, 0);
        for (&extent, &stride) in section.extents.iter().zip(&section.strides) {
            let is_dense = builder.or(equal(stride, bytes), equal(extent, builder.word(1)));
            has_no_gaps = builder.and(has_no_gaps, is_dense);
            is_empty = builder.or(is_empty, equal(extent, builder.word(0)));
            bytes = builder.mul(bytes, extent);
        }
        builder.or(has_no_gaps, is_empty)
    }

    pub fn pack(&mut self, descriptor: Item, packed_descriptor: Item) {
        let builder = &self.builder;
        let bytes = builder.word(DIMENSIONS * (self.rank + 1));
        self.copy_bytes(descriptor, packed_descriptor, bytes);
        let attribute = self.field(packed_descriptor, ATTRIBUTE);
        builder.store_unaligned(builder.integer(8, ALLOCATABLE), attribute);
        self.allocate(packed_descriptor);
        self.copy(descriptor, packed_descriptor);
    }

    /// `dimension` counts from 0. An empty dimension starts at 1, whatever its bounds.
    pub fn set_bounds(&self, descriptor: Item, dimension: i64, lower: Item, upper: Item) {
        let builder = &self.builder;
        let is_empty = builder.compare(LLVMIntSGT, lower, upper);
        let extent = builder.add(builder.sub(upper, lower), builder.word(1));
        let start = DIMENSIONS * (dimension + 1);
        builder.store(
            builder.select(is_empty, builder.word(1), lower),
            self.field(descriptor, start),
        );
        builder.store(
            builder.select(is_empty, builder.word(0), extent),
            self.field(descriptor, start + EXTENT),
        );
    }

    /// Gives a descriptor with extents its strides and its memory.
    pub fn allocate(&self, descriptor: Item) {
        let section = self.read(descriptor);
        let builder = &self.builder;
        let at_least =
            |value, least| builder.call_intrinsic("llvm.smax", &[value, builder.word(least)]);
        let mut bytes = section.element_bytes;
        for (dimension, &extent) in (1..).zip(&section.extents) {
            builder.store(
                bytes,
                self.field(descriptor, DIMENSIONS * dimension + STRIDE),
            );
            bytes = builder.mul(bytes, at_least(extent, 0));
        }
        let pointer = builder.module.pointer_type();
        let malloc =
            (builder.module).declare("malloc", Some(pointer), &[bytes.ty()], LLVMExternalLinkage);
        builder.store(
            builder.call_function(malloc, &[at_least(bytes, 1)]),
            descriptor,
        );
    }

    /// Returns the call of `free`.
    pub fn free(&self, descriptor: Item) -> Item {
        let builder = &self.builder;
        let pointer = builder.module.pointer_type();
        let free = (builder.module).declare("free", None, &[pointer], LLVMExternalLinkage);
        let call = builder.call_function(free, &[builder.load(pointer, descriptor)]);
        builder.store(pointer.zero(), descriptor);
        call
    }

    pub fn copy(&mut self, from_descriptor: Item, to_descriptor: Item) {
        let from = &self.read(from_descriptor);
        let to = &self.read(to_descriptor);
        self.for_each_element(&from.extents, &mut Vec::new(), &|writer, indices| {
            let [source, target] = [from, to].map(|section| writer.element(section, indices));
            writer.copy_bytes(source, target, from.element_bytes);
        });
    }

    fn copy_bytes(&self, from: Item, to: Item, bytes: Item) {
        let builder = &self.builder;
        let memcpy = (builder.module).intrinsic("llvm.memcpy", &[to.ty(), from.ty(), bytes.ty()]);
        let is_volatile = builder.integer(1, 0);
        builder.call_function(memcpy, &[to, from, bytes, is_volatile]);
    }

    /// `norm2`, with the library's roundings: it sums in `double`, scaled by the greatest magnitude so far.
    pub fn norm(&mut self, descriptor: Item, ty: Ty) -> Item {
        let section = self.read(descriptor);
        let double = self.builder.module.double_type();
        let [greatest_cell, sum_cell] = [double; 2].map(|ty| self.builder.reserve(ty));
        for cell in [greatest_cell, sum_cell] {
            self.builder.store(double.zero(), cell);
        }
        self.for_each_element(&section.extents, &mut Vec::new(), &|writer, indices| {
            let builder = &writer.builder;
            let element = builder.load_unaligned(ty, writer.element(&section, indices));
            let widened = if ty == double {
                element
            } else {
                builder.cast(LLVMFPExt, element, double)
            };
            let magnitude = builder.call_intrinsic("llvm.fabs", &[widened]);
            let [greatest, sum] = [greatest_cell, sum_cell].map(|cell| builder.load(double, cell));
            let is_first =
                builder.compare_reals(RealPredicate::LLVMRealOEQ, greatest, double.zero());
            let is_greater = builder.is_less_real(greatest, magnitude);
            let smaller = builder.select(is_greater, greatest, magnitude);
            let larger = builder.select(is_greater, magnitude, greatest);
            let ratio = builder.binary(LLVMFDiv, smaller, larger);
            let square = builder.fmul(ratio, ratio);
            let rescaled = builder.select(is_greater, builder.fmul(sum, square), sum);
            builder.store(builder.select(is_first, magnitude, larger), greatest_cell);
            builder.store(
                builder.select(is_first, sum, builder.fadd(rescaled, square)),
                sum_cell,
            );
        });
        let builder = &self.builder;
        let [greatest, sum] = [greatest_cell, sum_cell].map(|cell| builder.load(double, cell));
        let one = builder.cast(LLVMSIToFP, builder.word(1), double);
        let root = builder.call_intrinsic("llvm.sqrt", &[builder.fadd(sum, one)]);
        let norm = builder.fmul(greatest, root);
        if ty == double {
            norm
        } else {
            builder.cast(LLVMFPTrunc, norm, ty)
        }
    }

    /// `indices` start with that of the last dimension.
    fn element(&self, section: &Section, indices: &[Item]) -> Item {
        let steps = indices.iter().zip(section.strides.iter().rev());
        steps.fold(section.start, |address, (&index, &stride)| {
            (self.builder).displace(address, self.builder.mul(index, stride))
        })
    }

    /// Writes loops in array element order. `indices` holds those of the loops around them.
    fn for_each_element(
        &mut self,
        extents: &[Item],
        indices: &mut Vec<Item>,
        visit: &dyn Fn(&Self, &[Item]),
    ) {
        let Some((&extent, inner_extents)) = extents.split_last() else {
            return visit(self, indices);
        };
        let [body, after] =
            ["elements", "after"].map(|name| self.builder.function().add_block(name));
        let zero = self.builder.word(0);
        let has_any = self.builder.compare(LLVMIntSGT, extent, zero);
        let before = self.builder.branch(has_any, body, after).parent();
        self.builder = Builder::at_end(body);
        let index = self.builder.phi(zero.ty());
        indices.push(index);
        self.for_each_element(inner_extents, indices, visit);
        indices.pop();
        let next = self.builder.add(index, self.builder.word(1));
        let is_last = self.builder.compare(LLVMIntEQ, next, extent);
        let latch = self.builder.branch(is_last, after, body).parent();
        index.add_incoming(before, zero);
        index.add_incoming(latch, next);
        self.builder = Builder::at_end(after);
    }
}
