//! PTX, which NVIDIA's driver compiles for the card at hand.

use super::{Settings, library, pipelines};
use crate::llvm::{FileType, Machine};
use crate::passes::math::Library;
use crate::{Error, Module};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

pub(super) const CHIPS: &[&str] =
    &["sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100", "sm_103", "sm_120", "sm_121"];

pub(super) fn compile(module: &Module<'_>, chip: &str, settings: &Settings) -> Result<Vec<u8>, Error> {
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
        module.optimise(&format!("nvvm-reflect,{}", pipelines::INLINE_LIBRARY), Some(&machine))?;
    }
    super::require_definitions(module)?;
    machine.emit(module, FileType::LLVMAssemblyFile)
}
