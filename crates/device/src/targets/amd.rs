//! Linked code objects for AMD's chips.

use std::fs;
use std::process::Command;

use gridlift_llvm::{Builder, FileType, Item, Machine, Opcode, StrengthReduction};

use super::{Settings, library, pipelines};
use crate::passes::implicit_inputs;
use crate::passes::math::Library;
use crate::vendor::{amd_generation, amd_lanes};
use crate::{Error, Module};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const LINKER: &str = "ld.lld-22";
/// Every ROCm from 5.3 on loads version 5.
const CODE_OBJECT_VERSION: i64 = 500;

pub(super) const CHIPS: &[&str] = &[
    "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90a", "gfx90c", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031", "gfx1032",
    "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201",
];

pub(super) fn compile(module: Module, chip: &str, settings: &Settings) -> Result<Vec<u8>, Error> {
    let machine = Machine::new(TRIPLE, chip, "")?;
    module.set_triple(TRIPLE);
    module.set_layout(&machine.layout());
    module.set_flag("amdhsa_code_object_version", CODE_OBJECT_VERSION);
    move_allocas(module);
    module
        .definitions()
        .into_iter()
        .for_each(|function| function.set_text_attribute("target-cpu", chip));
    let (kind, path) = match &settings.rocm_bitcode {
        Some(folder) => (Library::Ocml, folder.join("ocml.bc")),
        None => (Library::Libclc, library::libclc("amdgcn-amd-amdhsa.bc")),
    };
    super::lower(module, kind)?;
    super::bound_ids(module, settings)?;
    for atomic in super::atomics(module) {
        atomic.set_scope("agent");
        // Buffers lie in the card's own memory. Without these promises, most updates become compare-and-swap loops.
        atomic.set_metadata("amdgpu.no.fine.grained.memory", &[]);
        atomic.set_metadata("amdgpu.no.remote.memory", &[]);
    }
    module.optimise(pipelines::SIMPLIFY, Some(&machine))?;
    if library::link(module, &path)? {
        module
            .definitions()
            .into_iter()
            .for_each(|function| function.set_text_attribute("target-cpu", chip));
        define_controls(module, chip);
        module.optimise(pipelines::INLINE_LIBRARY, Some(&machine))?;
    }
    super::require_definitions(module)?;
    implicit_inputs::run(module, &implicit_inputs::Options::default())?;
    link(&machine.emit(module, FileType::LLVMObjectFile, StrengthReduction::On)?)
        .map_err(|error| Error::Backend(format!("{LINKER}: {error}")))
}

/// Private memory has an address space of its own here.
fn move_allocas(module: Module) {
    let instructions = module
        .definitions()
        .into_iter()
        .flat_map(Item::instructions);
    let allocas: Vec<_> = instructions
        .filter(|instruction| instruction.opcode() == Some(Opcode::LLVMAlloca))
        .collect();
    for old in allocas {
        // A lifetime marker must name an `alloca` itself.
        let is_marker = |user: &Item| {
            user.called_function()
                .is_some_and(|f| f.name().starts_with("llvm.lifetime."))
        };
        old.users()
            .into_iter()
            .filter(is_marker)
            .for_each(Item::erase);
        let builder = Builder::before(old);
        let new = builder.reserve_array(old.pointee(), old.operand(0));
        new.aligned(old.alignment());
        old.replace_by(builder.cast(Opcode::LLVMAddrSpaceCast, new, old.ty()));
    }
}

/// ocml reads its settings from constants. Those not named here, such as fast maths and flush-to-zero, are off.
fn define_controls(module: Module, chip: &str) {
    for variable in module
        .variables()
        .into_iter()
        .filter(|variable| variable.is_declaration())
    {
        let value = match variable.name().strip_prefix("__oclc_") {
            Some("ISA_version") => isa_version(chip),
            Some("ABI_version") => CODE_OBJECT_VERSION,
            Some("wavefrontsize64") => i64::from(amd_lanes(chip) == 64),
            Some("correctly_rounded_sqrt32") => 1,
            Some(_) => 0,
            None => continue,
        };
        variable.set_initial_value(variable.pointee().constant(value));
    }
    super::hide_all_but_kernels(module);
}

/// 9010 for `gfx90a`: the last two characters are the minor version and the stepping, in hexadecimal.
fn isa_version(chip: &str) -> i64 {
    let mut digits = chip.chars().rev().filter_map(|digit| digit.to_digit(16));
    let stepping = digits.next().unwrap_or(0);
    let minor = digits.next().unwrap_or(0);
    i64::from(amd_generation(chip) * 1000 + minor * 100 + stepping)
}

fn link(object: &[u8]) -> std::io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("kernels.o");
    let output = folder.path().join("kernels.hsaco");
    fs::write(&input, object)?;
    let ran = Command::new(LINKER)
        .args(["-shared", "--no-undefined", "-o"])
        .args([&output, &input])
        .output()?;
    if !ran.status.success() {
        return Err(std::io::Error::other(
            String::from_utf8_lossy(&ran.stderr).trim_end(),
        ));
    }
    fs::read(output)
}
