//! What flang's library does with an array section that is an argument: test it for gaps, pack it, or take its norm.

use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE, LLVMIntSGT};
use gridlift_llvm::Linkage::LLVMExternalLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item, RealPredicate, Ty};

use super::rank_of;
use crate::outer::flatten::stop_if;
use crate::outer::task::{Draft, Stop, Task};
use crate::translate::descriptors::{
    ALLOCATABLE, ATTRIBUTE, DIMENSIONS, ELEMENT_BYTES, EXTENT, MOST_RANK, RANK, STRIDE,
};
use crate::translate::sections::{COPY_IN, COPY_OUT, IS_CONTIGUOUS, NORMS};

/// The metadata on a call of `free` whose block the same statement has allocated.
const FREES_TEMPORARY: &str = "gridlift.frees_temporary";

/// A call that can be replaced.
pub struct Service {
    kind: Kind,
    rank: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It takes a section.
    IsContiguous,
    /// It takes a descriptor to fill with a packed copy, and a section.
    CopyIn,
    /// It takes a section, and a packed copy to write back and free.
    CopyOut,
    /// The same with null for the section, which the callee could not change.
    Free,
    /// It takes a section, a place in the source code, and 0 for all dimensions.
    Norm,
}

/// The fields of a descriptor.
#[derive(Clone)]
struct Section {
    start: Item,
    element_bytes: Item,
    extents: Vec<Item>,
    strides: Vec<Item>,
}

/// Writes the function that is inlined in the place of a call.
struct Writer {
    builder: Builder,
    rank: i64,
}

/// Whether a call of `free` is certain to be given a temporary array of its own iteration, if it runs at all.
pub fn frees_temporary(call: Item) -> bool {
    call.metadata(FREES_TEMPORARY)
        .is_some_and(|items| !items.is_empty())
}

impl Service {
    pub fn of(call: Item, name: &str) -> Option<Self> {
        // On other machines the library may have been built with fused multiply-adds.
        let is_whole_norm = || call.operand(3).is_null() && call.parent().function().is_for_x86();
        let kind = match name {
            IS_CONTIGUOUS => Kind::IsContiguous,
            COPY_IN => Kind::CopyIn,
            COPY_OUT if call.operand(0).is_null() => Kind::Free,
            COPY_OUT => Kind::CopyOut,
            _ if NORMS.contains(&name) && is_whole_norm() => Kind::Norm,
            _ => return None,
        };
        let rank = rank_of(call.operand(kind.position_of_source()))?;
        (1..=MOST_RANK)
            .contains(&rank)
            .then_some(Self { kind, rank })
    }

    pub fn expand(self, call: Item, task: &mut Task) {
        let builder = Builder::before(call);
        let byte = builder.module.integer_type(8);
        let source = call.operand(self.kind.position_of_source());
        let rank = builder.load_unaligned(byte, builder.field(source, RANK as usize));
        let is_other = builder.compare(LLVMIntNE, rank, byte.constant(self.rank));
        stop_if(
            task,
            &builder,
            is_other,
            Stop::for_good("passes an array of an unexpected rank"),
        );

        let types: Vec<Ty> = call.arguments().into_iter().map(Item::ty).collect();
        let result = matches!(self.kind, Kind::IsContiguous | Kind::Norm).then(|| call.ty());
        let draft = Draft::new(task.host, "gridlift.section", result, &types);
        let parameters = draft.function().parameters();
        let mut writer = Writer {
            builder: Builder::at_end(draft.function().add_block("entry")),
            rank: self.rank,
        };
        let [first, second] = [0, 1].map(|position| parameters.get(position).copied());
        let mut value = None;
        match (self.kind, first, second) {
            (Kind::IsContiguous, Some(section), _) => value = Some(writer.is_contiguous(section)),
            (Kind::Norm, Some(section), _) => value = Some(writer.norm(section, call.ty())),
            (Kind::CopyIn, Some(packed), Some(section)) => writer.pack(section, packed),
            (Kind::CopyOut, Some(section), Some(packed)) => {
                writer.copy(&writer.read(packed), &writer.read(section));
                writer.free(packed);
            }
            (Kind::Free, _, Some(packed)) => writer.free(packed),
            _ => unreachable!("the library's functions take their descriptors first"),
        }
        writer.builder.leave(value);
        call.set_callee(draft.function());
        assert!(call.inline(), "nothing in it can prevent that");
    }
}

impl Kind {
    /// Which argument is the descriptor that is read.
    fn position_of_source(self) -> u32 {
        match self {
            Self::IsContiguous | Self::Norm => 0,
            Self::CopyIn | Self::CopyOut | Self::Free => 1,
        }
    }
}

impl Writer {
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
    fn is_contiguous(&self, descriptor: Item) -> Item {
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

    fn pack(&mut self, descriptor: Item, packed_descriptor: Item) {
        let section = self.read(descriptor);
        let builder = &self.builder;
        let at_least =
            |value, least| builder.call_intrinsic("llvm.smax", &[value, builder.word(least)]);
        let mut packed = section.clone();
        let mut bytes = section.element_bytes;
        for (stride, &extent) in packed.strides.iter_mut().zip(&section.extents) {
            *stride = bytes;
            bytes = builder.mul(bytes, at_least(extent, 0));
        }
        let pointer = builder.module.pointer_type();
        let malloc =
            (builder.module).declare("malloc", Some(pointer), &[bytes.ty()], LLVMExternalLinkage);
        packed.start = builder.call_function(malloc, &[at_least(bytes, 1)]);

        self.copy_bytes(
            descriptor,
            packed_descriptor,
            builder.word(DIMENSIONS * (self.rank + 1)),
        );
        builder.store(packed.start, packed_descriptor);
        let attribute = self.field(packed_descriptor, ATTRIBUTE);
        builder.store_unaligned(builder.integer(8, ALLOCATABLE), attribute);
        for (dimension, &stride) in (1..).zip(&packed.strides) {
            builder.store(
                stride,
                self.field(packed_descriptor, DIMENSIONS * dimension + STRIDE),
            );
        }
        self.copy(&section, &packed);
    }

    fn free(&self, descriptor: Item) {
        let builder = &self.builder;
        let pointer = builder.module.pointer_type();
        let free = (builder.module).declare("free", None, &[pointer], LLVMExternalLinkage);
        let call = builder.call_function(free, &[builder.load(pointer, descriptor)]);
        call.set_metadata(FREES_TEMPORARY, &[builder.integer(1, 1)]);
        builder.store(pointer.zero(), descriptor);
    }

    fn copy(&mut self, from: &Section, to: &Section) {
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
    fn norm(&mut self, descriptor: Item, ty: Ty) -> Item {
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
