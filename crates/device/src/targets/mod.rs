//! From Gridlift's vendor-neutral kernels to one device's code.

mod amd;
mod library;
mod nvidia;
mod pipelines;
mod spirv;

use std::path::PathBuf;
use std::str::FromStr;

use gridlift_llvm::{Item, Linkage, Opcode, Ordering};

use crate::passes::{ids, math, ranges, walk_order};
use crate::vendor::KERNEL_ATTRIBUTE;
use crate::{Error, Module};

/// A kind of device, with its chip where code is tied to one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// PTX for this NVIDIA chip and all later ones.
    Cuda(String),
    /// SPIR-V for any OpenCL driver that takes it.
    OpenCl,
    /// A linked code object for this AMD chip alone.
    Hip(String),
}

/// How to compile. Without the vendor's maths library, libclc takes its place.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// NVIDIA's maths library.
    pub libdevice: Option<PathBuf>,
    /// The folder of ROCm's device libraries.
    pub rocm_bitcode: Option<PathBuf>,
    /// Leaves out the `ranges` pass, to measure what it gains.
    pub without_ranges: bool,
}

/// Returns the device code, and leaves the module as the code generator last saw it.
pub fn compile(module: Module, target: &Target, settings: &Settings) -> Result<Vec<u8>, Error> {
    match target {
        Target::Cuda(chip) => nvidia::compile(module, chip, settings),
        Target::OpenCl => spirv::compile(module),
        Target::Hip(chip) => amd::compile(module, chip, settings),
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.split_once(':') {
            None if text == "opencl" => Ok(Self::OpenCl),
            Some(("cuda", chip)) if nvidia::CHIPS.contains(&chip) => {
                Ok(Self::Cuda(chip.to_owned()))
            }
            Some(("hip", chip)) if amd::CHIPS.contains(&chip) => Ok(Self::Hip(chip.to_owned())),
            Some(("cuda", chip)) => Err(Error::UnknownChip {
                chip: chip.to_owned(),
                known: nvidia::CHIPS,
            }),
            Some(("hip", chip)) => Err(Error::UnknownChip {
                chip: chip.to_owned(),
                known: amd::CHIPS,
            }),
            _ => Err(Error::UnknownTarget(text.to_owned())),
        }
    }
}

/// The passes that every target starts with. The module has its triple already.
fn lower(module: Module, library: math::Library) -> Result<(), Error> {
    // Maths comes first: no optimisation may take a call for the host's function and fold it.
    if let Some(declined) = math::run(module, Some(library))?.first() {
        return Err(Error::Unsupported {
            function: declined.function.clone(),
            what: declined.reason(),
        });
    }
    hide_all_but_kernels(module);
    // The walk order reads addresses, which must be values by then.
    module.optimise(pipelines::INTO_REGISTERS, None)?;
    walk_order::run(module, &walk_order::Options::default())?;
    ids::run(module)
}

fn bound_ids(module: Module, settings: &Settings) -> Result<(), Error> {
    if settings.without_ranges {
        Ok(())
    } else {
        ranges::run(module)
    }
}

fn hide_all_but_kernels(module: Module) {
    let variables = module
        .variables()
        .into_iter()
        .filter(|variable| !variable.is_declaration());
    let helpers = module
        .definitions()
        .into_iter()
        .filter(|function| function.text_attribute(KERNEL_ATTRIBUTE).is_none());
    variables
        .chain(helpers)
        .for_each(|global| global.set_linkage(Linkage::LLVMInternalLinkage));
}

/// Only one device ever sees a buffer, so an atomic update need not be ordered against the host.
fn atomics(module: Module) -> impl Iterator<Item = Item> {
    let instructions = module
        .definitions()
        .into_iter()
        .flat_map(Item::instructions);
    instructions.filter(|instruction| {
        instruction.opcode() != Some(Opcode::LLVMFence)
            && instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
    })
}

/// Device code has nothing to link against later.
fn require_definitions(module: Module) -> Result<(), Error> {
    let missing = module
        .declarations()
        .into_iter()
        .filter(|function| !function.is_intrinsic());
    match missing.flat_map(Item::direct_calls).next() {
        Some(call) => Err(undefined_call(call)),
        None => Ok(()),
    }
}

fn undefined_call(call: Item) -> Error {
    let callee = call
        .called_function()
        .map_or("a function through a pointer".to_owned(), |f| {
            format!("'{}'", f.name())
        });
    unsupported(
        call,
        format!("it calls {callee}, which the device does not have"),
    )
}

fn unsupported(instruction: Item, what: String) -> Error {
    Error::Unsupported {
        function: instruction.parent().function().name(),
        what,
    }
}
