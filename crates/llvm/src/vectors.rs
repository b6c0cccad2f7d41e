//! Building vector code, through LLVM's C interface.

use llvm_sys::core::*;

use crate::builder::{NO_NAME, instructions};
use crate::{Builder, Item, Opcode, Ty};

impl Builder {
    /// A vector with one value in all of its lanes.
    pub fn splat(&self, value: Item, lanes: usize) -> Item {
        let first = self.insert(value.ty().vector(lanes).poison(), 0, value);
        self.shuffle(first, &vec![0; lanes])
    }

    /// A vector of these values.
    pub fn pack(&self, values: &[Item]) -> Item {
        let empty = values[0].ty().vector(values.len()).poison();
        values
            .iter()
            .enumerate()
            .fold(empty, |vector, (lane, &value)| {
                self.insert(vector, lane, value)
            })
    }

    /// Whether some lane of a vector of bits is set.
    pub fn any(&self, bits: Item) -> Item {
        let lanes = bits.ty().member_count().expect("it is a vector");
        let word = self.cast(
            Opcode::LLVMBitCast,
            bits,
            self.module.integer_type(lanes as u32),
        );
        self.not(self.is_null(word))
    }

    /// Reads only the lanes that a mask has set.
    pub fn load_masked(&self, ty: Ty, address: Item, mask: Item) -> Item {
        let function = self
            .module
            .intrinsic("llvm.masked.load", &[ty, address.ty()]);
        self.call(function, Some(ty), &[address, mask, ty.zero()])
    }

    /// Writes only the lanes that a mask has set.
    pub fn store_masked(&self, vector: Item, address: Item, mask: Item) -> Item {
        let function = self
            .module
            .intrinsic("llvm.masked.store", &[vector.ty(), address.ty()]);
        self.call(function, None, &[vector, address, mask])
    }
}

instructions! {
    /// A vector with another value in one lane.
    fn insert(self, vector: Item, lane: usize, value: Item) {
        LLVMBuildInsertElement(self.raw, vector.0, value.0, self.word(lane as i64).0, NO_NAME)
    }

    /// One lane of a vector.
    fn extract(self, vector: Item, lane: usize) {
        LLVMBuildExtractElement(self.raw, vector.0, self.word(lane as i64).0, NO_NAME)
    }

    /// A vector whose lanes come from these lanes of another.
    fn shuffle(self, vector: Item, sources: &[usize]) {
        let index = self.module.integer_type(32);
        let mut lanes: Vec<_> = sources.iter().map(|&lane| index.constant(lane as i64).0).collect();
        let mask = LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32);
        LLVMBuildShuffleVector(self.raw, vector.0, vector.ty().poison().0, mask, NO_NAME)
    }
}
