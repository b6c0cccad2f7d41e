//! SPIR-V for OpenCL, written directly from LLVM IR.
//!
//! SPIR-V's pointers are typed and its integers come in four widths. LLVM's own generator guesses the former and rejects
//! the rest. Here every pointer points to bytes and is cast at each access, and an integer of any other width is kept,
//! zero-extended, in a wider one. The result is version 1.0 with no extension, which every driver takes.

mod assembler;
mod calls;
mod expand;
mod kernel;
mod memory;
mod order;
mod scalars;

use assembler::Assembler;
use gridlift_llvm::Item;

use super::pipelines;
use crate::passes::math::Library;
use crate::vendor::is_kernel;
use crate::{Error, Module};

const TRIPLE: &str = "spirv64-unknown-unknown";
const LAYOUT: &str = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

pub(super) fn compile(module: Module) -> Result<Vec<u8>, Error> {
    module.set_triple(TRIPLE);
    module.set_layout(LAYOUT);
    super::lower(module, Library::OpenCl)?;
    expand::block_operations(module)?;
    let (kernels, helpers): (Vec<_>, Vec<Item>) = module
        .definitions()
        .into_iter()
        .partition(|&f| is_kernel(f));
    for helper in helpers {
        for flag in ["optnone", "noinline"].into_iter() {
            helper.remove_attribute(flag);
        }
        helper.add_attribute("alwaysinline", 0);
    }
    module.optimise(pipelines::FOR_DRIVER, None)?;
    expand::intrinsics(module);
    for &kernel in kernels.iter() {
        order::keep(module, kernel);
    }
    let mut assembler = Assembler::new();
    kernels
        .into_iter()
        .try_for_each(|function| kernel::write(&mut assembler, module, function))?;
    Ok(assembler.finish())
}
