//! PTX, which NVIDIA's driver compiles for the card at hand.

use gridlift_llvm::{Block, FileType, Item, Machine, StrengthReduction};

use super::{Settings, library, pipelines};
use crate::analysis::flow;
use crate::passes::math::Library;
use crate::vendor::GLOBAL_SPACE;
use crate::{Error, Module};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// Strength reduction saves a few instructions in each iteration, which only a light loop notices. Its time grows so fast
/// with a loop's addresses that beyond this many it takes most of the compile.
const MOST_REDUCED_ACCESSES: usize = 24;

pub(super) const CHIPS: &[&str] = &[
    "sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100", "sm_103",
    "sm_120", "sm_121",
];

pub(super) fn compile(module: Module, chip: &str, settings: &Settings) -> Result<Vec<u8>, Error> {
    // LLVM takes the oldest version of PTX that knows the chip, so that old drivers load it.
    let machine = Machine::new(TRIPLE, chip, "")?;
    module.set_triple(TRIPLE);
    module.set_layout(&machine.layout());
    let (kind, path) = match &settings.libdevice {
        Some(path) => (Library::Libdevice, path.clone()),
        None => (Library::Libclc, library::libclc("nvptx64--.bc")),
    };
    super::lower(module, kind)?;
    super::bound_ids(module, settings)?;
    super::atomics(module).for_each(|atomic| atomic.set_scope("device"));
    module.optimise(pipelines::SIMPLIFY, Some(&machine))?;
    if library::link(module, &path)? {
        module.optimise(
            &format!("nvvm-reflect,{}", pipelines::INLINE_LIBRARY),
            Some(&machine),
        )?;
    }
    super::require_definitions(module)?;
    module.definitions().into_iter().for_each(bound_residents);
    Ok(machine.emit(
        module,
        FileType::LLVMAssemblyFile,
        strength_reduction(module),
    )?)
}

fn strength_reduction(module: Module) -> StrengthReduction {
    let mut loops = module
        .definitions()
        .into_iter()
        .flat_map(flow::innermost_loops);
    if loops.any(|blocks| global_accesses(&blocks) > MOST_REDUCED_ACCESSES) {
        StrengthReduction::Off
    } else {
        StrengthReduction::On
    }
}

fn global_accesses(blocks: &[Block]) -> usize {
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    instructions
        .filter_map(Item::access)
        .filter(|(pointer, _)| pointer.ty().address_space() == Some(GLOBAL_SPACE))
        .count()
}

/// Unless told, `ptxas` may spill to make room for more groups. A kernel that never asks for its group runs as one.
fn bound_residents(function: Item) {
    let asks = |instruction: Item| {
        instruction
            .called_function()
            .is_some_and(|callee| callee.name().contains("sreg.ctaid"))
    };
    if let Some(groups) = function.text_attribute(crate::vendor::RESIDENT_ATTRIBUTE) {
        function.set_text_attribute("nvvm.minctasm", &groups);
    } else if function.text_attribute("nvvm.reqntid").is_some()
        && !function.instructions().into_iter().any(asks)
    {
        function.set_text_attribute("nvvm.minctasm", "1");
    }
}
