//! Keeps a driver from regrouping floating-point operations.
//!
//! OpenCL forbids that, but Intel's CPU runtime does it in two places. It vectorises any inner loop that it recognises as
//! a sum or a product, and it turns `(a + b) * c` and `(a - b) * c` into a sum and a difference of two products. So the
//! values concerned go through an exclusive or with the launch's offset, which is zero but not known to be.

use std::collections::HashSet;

use crate::Module;
use crate::analysis::flow::ordered_blocks;
use crate::analysis::queries::Query;
use crate::llvm::{Builder, Kind, Opcode, Value};
use crate::vendor::{Vendor, builtin_symbol};

struct Veils<'m, 'c> {
    module: &'m Module<'c>,
    kernel: Value<'c>,
    zero: Option<Value<'c>>,
}

pub(super) fn keep<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let mut veils = Veils {
        module,
        kernel,
        zero: None,
    };
    veils.cover_folds();
    veils.cover_butterflies();
}

impl<'c> Veils<'_, 'c> {
    fn cover_folds(&mut self) {
        let mut earlier = HashSet::new();
        for block in ordered_blocks(self.kernel) {
            let mut phis = block.instructions();
            phis.retain(|value| value.opcode() == Some(Opcode::LLVMPHI));
            for phi in phis {
                for (index, (value, from)) in (0..).zip(phi.incoming()) {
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
            let operands_of = |opcode: Opcode| -> HashSet<Vec<Value>> {
                let alike = instructions
                    .iter()
                    .filter(|own| own.opcode() == Some(opcode));
                let both_ways = |own: &Value<'c>| {
                    [[0, 1], [1, 0]].map(|order| order.map(|index| own.operand(index)).to_vec())
                };
                alike.flat_map(both_ways).collect()
            };
            let sums = operands_of(Opcode::LLVMFAdd);
            let differences = operands_of(Opcode::LLVMFSub);
            let is_wing = |value: Value<'c>| match value.opcode() {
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
    fn veiled(&mut self, value: Value<'c>, before: Value<'c>) -> Value<'c> {
        let bits = match value.ty().kind() {
            Kind::Float => self.module.context().int(32),
            Kind::Double => self.module.context().int(64),
            _ => return value,
        };
        let zero = *(self.zero).get_or_insert_with(|| launch_offset(self.module, self.kernel));
        let b = Builder::before(self.module, before);
        let veiled = b.xor(
            b.cast(Opcode::LLVMBitCast, value, bits),
            b.resize(zero, bits),
        );
        b.cast(Opcode::LLVMBitCast, veiled, value.ty())
    }
}

/// A chain of `fma` calls is left alone, by the driver too.
fn may_be_a_fold(value: Value<'_>) -> bool {
    use Opcode::*;
    matches!(
        value.opcode(),
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMSelect | LLVMPHI)
    )
}

fn launch_offset<'c>(module: &Module<'c>, kernel: Value<'c>) -> Value<'c> {
    let b = Builder::at_entry(module, kernel);
    let symbol = builtin_symbol(Query::GlobalOffset.opencl_name(), "j");
    let axis = b.int(32, 0);
    let ty = module.context().int(64).function(&[axis.ty()]);
    b.call(
        module.declare(&symbol, ty, Vendor::Spir.function_convention(), &[]),
        &[axis],
    )
}
