//! Fortran's assignment to a whole allocatable array, which flang leaves to its library.

use gridlift_llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE, LLVMIntSLT, LLVMIntULT};
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::rank_of;
use crate::translate::descriptors::{
    DIMENSIONS, ELEMENT_BYTES, EXTENT, LAST_NUMERIC_TYPE, RANK, STRIDE, TYPE,
};

/// The function takes the descriptors of the target and of the source, and then a place in the source code.
pub const ASSIGN: &str = "_FortranAAssign";

/// The rank of both sides, if their descriptors on the stack agree on one. A scalar on the right has another.
pub fn rank(call: Item) -> Option<i64> {
    let descriptors = call.arguments().into_iter().take(2);
    let mut ranks = descriptors.filter_map(rank_of);
    let first = ranks.next()?;
    (first > 0 && ranks.all(|other| other == first)).then_some(first)
}

/// Between dense numeric arrays of one shape, the assignment is a copy.
pub struct Assignment {
    /// Whether that is the case.
    pub is_copy: Item,
    target: Item,
    source: Item,
    bytes: Item,
}

impl Assignment {
    /// Reads the descriptors of a call that has a [`rank`].
    pub fn read(call: Item, builder: &Builder) -> Self {
        let rank = rank(call).expect("only such a call counts as an assignment");
        let module = builder.module;
        let byte = module.integer_type(8);
        let word = module.integer_type(64);
        let both = |offset: i64, ty| {
            [0, 1].map(|side| {
                builder.load_unaligned(ty, builder.field(call.operand(side), offset as usize))
            })
        };
        let equal = |left, right| builder.compare(LLVMIntEQ, left, right);

        let [target, source] = both(0, module.pointer_type());
        let [type_code, source_type_code] = both(TYPE, byte);
        let [element_bytes, source_element_bytes] = both(ELEMENT_BYTES, word);
        let numbered_from_zero = builder.binary(LLVMSub, type_code, byte.constant(1));
        let mut conditions = vec![
            builder.compare(LLVMIntNE, target, target.ty().zero()),
            builder.compare(
                LLVMIntULT,
                numbered_from_zero,
                byte.constant(LAST_NUMERIC_TYPE),
            ),
            equal(type_code, source_type_code),
            equal(element_bytes, source_element_bytes),
        ];
        conditions.extend(both(RANK, byte).map(|own| equal(own, byte.constant(rank))));

        let mut bytes = element_bytes;
        for dimension in (1..=rank).map(|number| number * DIMENSIONS) {
            let [extent, source_extent] = both(dimension + EXTENT, word);
            conditions.push(equal(extent, source_extent));
            conditions.extend(both(dimension + STRIDE, word).map(|stride| equal(stride, bytes)));
            let is_empty = builder.compare(LLVMIntSLT, extent, word.zero());
            bytes = builder.binary(
                LLVMMul,
                bytes,
                builder.select(is_empty, word.zero(), extent),
            );
        }
        // An array that is not allocated may have no bounds, and a choice does not pass their poison on.
        let never = module.integer_type(1).zero();
        let is_copy = (conditions.into_iter())
            .reduce(|so_far, next| builder.select(so_far, next, never))
            .expect("there are some");
        Self {
            is_copy,
            target,
            source,
            bytes,
        }
    }

    /// The two sides may overlap.
    pub fn copy(self, builder: &Builder) {
        let types = [self.target.ty(), self.source.ty(), self.bytes.ty()];
        let is_volatile = builder.module.integer_type(1).zero();
        builder.call(
            builder.module.intrinsic("llvm.memmove", &types),
            None,
            &[self.target, self.source, self.bytes, is_volatile],
        );
    }
}
