//! Keeps a driver from regrouping floating-point operations.
//!
//! OpenCL forbids that, but Intel's CPU runtime does it in two places. It vectorises any inner loop that it recognises as
//! a sum or a product, and it turns `(a + b) * c` and `(a - b) * c` into a sum and a difference of two products. So the
//! values concerned go through an exclusive or with the launch's offset, which is zero but not known to be.

use std::collections::HashSet;

use gridlift_llvm::{Builder, Item, Opcode, TypeKind};

use crate::Module;
use crate::analysis::flow::ordered_blocks;
use crate::analysis::queries::Query;
use crate::vendor::{Vendor, builtin_symbol};

struct Veils {
    module: Module,
    kernel: Item,
    zero: Option<Item>,
}

pub(super) fn keep(module: Module, kernel: Item) {
    let mut veils = Veils {
        module,
        kernel,
        zero: None,
    };
    veils.cover_folds();
    veils.cover_butterflies();
}

impl Veils {
    fn cover_folds(&mut self) {
        let mut earlier = HashSet::new();
        for block in ordered_blocks(self.kernel) {
            let mut phis = block.instructions();
            phis.retain(|value| value.opcode() == Some(Opcode::LLVMPHI));
            for phi in phis {
                for (index, (from, value)) in (0..).zip(phi.incoming()) {
                    if !earlier.contains(&from) && may_be_a_fold(value) {
                        let end = from.instructions().pop();
                        let end = end.expect("a block ends in a terminator");
                        phi.set_operand(index, self.veiled(value, end));
                    }
                }
            }
            earlier.insert(block);
        }
    }

    fn cover_butterflies(&mut self) {
        for block in ordered_blocks(self.kernel) {
            let instructions = block.instructions();
            let operands_of = |opcode: Opcode| -> HashSet<Vec<Item>> {
                let alike = instructions
                    .iter()
                    .filter(|own| own.opcode() == Some(opcode));
                let both_ways = |own: &Item| {
                    [[0, 1], [1, 0]].map(|order| order.map(|index| own.operand(index)).to_vec())
                };
                alike.flat_map(both_ways).collect()
            };
            let sums = operands_of(Opcode::LLVMFAdd);
            let differences = operands_of(Opcode::LLVMFSub);
            let is_wing = |value: Item| match value.opcode() {
                Some(Opcode::LLVMFAdd) => differences.contains(&value.operands()),
                Some(Opcode::LLVMFSub) => sums.contains(&value.operands()),
                _ => false,
            };
            let products =
                (instructions.iter()).filter(|own| own.opcode() == Some(Opcode::LLVMFMul));
            for &product in products {
                for index in [0, 1]
                    .into_iter()
                    .filter(|&index| is_wing(product.operand(index)))
                {
                    product.set_operand(index, self.veiled(product.operand(index), product));
                }
            }
        }
    }

    /// The same number, as the driver cannot tell. Any other value is left as it is.
    fn veiled(&mut self, value: Item, before: Item) -> Item {
        let bits = match value.ty().kind() {
            TypeKind::Float => self.module.integer_type(32),
            TypeKind::Double => self.module.integer_type(64),
            _ => return value,
        };
        let zero = *(self.zero).get_or_insert_with(|| launch_offset(self.module, self.kernel));
        let b = Builder::before(before);
        let veiled = b.xor(
            b.cast(Opcode::LLVMBitCast, value, bits),
            b.resize_unsigned(zero, bits),
        );
        b.cast(Opcode::LLVMBitCast, veiled, value.ty())
    }
}

/// A chain of `fma` calls is left alone, by the driver too.
fn may_be_a_fold(value: Item) -> bool {
    use Opcode::*;
    matches!(
        value.opcode(),
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMSelect | LLVMPHI)
    )
}

fn launch_offset(module: Module, kernel: Item) -> Item {
    let b = Builder::at_entry(kernel);
    let symbol = builtin_symbol(Query::GlobalOffset.opencl_name(), "j");
    let axis = b.integer(32, 0);
    let ty = module.integer_type(64).function(&[axis.ty()]);
    b.call_function(
        module.declare_with(&symbol, ty, Vendor::Spir.function_convention(), &[]),
        &[axis],
    )
}
