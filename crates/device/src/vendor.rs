//! The three families of device IR.

use gridlift_llvm::Convention::*;
use gridlift_llvm::Item;

use crate::{Error, Module};

/// The attribute that marks one of Gridlift's kernels. Its value is the exact size of the one-dimensional group.
pub(crate) const KERNEL_ATTRIBUTE: &str = "gridlift-kernel";
/// Its value is the number of the kernel's groups that a multiprocessor need hold at once.
pub(crate) const RESIDENT_ATTRIBUTE: &str = "gridlift-resident";

pub(crate) const GLOBAL_SPACE: u32 = 1;
pub(crate) const SHARED_SPACE: u32 = 3;
pub(crate) const AMD_PRIVATE_SPACE: u32 = 5;

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    Amd,
    Spir,
}

impl Vendor {
    pub fn of(module: Module) -> Option<Self> {
        match module.triple().split('-').next()? {
            "nvptx" | "nvptx64" => Some(Self::Nvidia),
            "amdgcn" => Some(Self::Amd),
            "spir" | "spir64" => Some(Self::Spir),
            arch => {
                (arch.starts_with("spirv32") || arch.starts_with("spirv64")).then_some(Self::Spir)
            }
        }
    }

    /// The module's vendor, for a pass that serves all three.
    pub fn required(module: Module, pass: &'static str) -> Result<Self, Error> {
        let wrong = || Error::WrongTarget {
            pass,
            targets: "NVPTX, AMDGPU and SPIR-V",
            triple: module.triple(),
        };
        Self::of(module).ok_or_else(wrong)
    }

    pub fn kernel_convention(self) -> u32 {
        match self {
            Self::Nvidia => LLVMPTXKernelCallConv as u32,
            Self::Amd => LLVMAMDGPUKERNELCallConv as u32,
            Self::Spir => LLVMSPIRKERNELCallConv as u32,
        }
    }

    pub fn function_convention(self) -> u32 {
        if self == Self::Spir {
            LLVMSPIRFUNCCallConv as u32
        } else {
            LLVMCCallConv as u32
        }
    }
}

/// Whether a function has any vendor's kernel convention.
pub(crate) fn is_kernel(function: Item) -> bool {
    [Vendor::Nvidia, Vendor::Amd, Vendor::Spir]
        .iter()
        .any(|vendor| vendor.kernel_convention() == function.convention())
}

/// 9 for `gfx90a` and `gfx9-generic`, 11 for `gfx1100`. Chips before gfx9 also go by code names, and an unnamed chip
/// counts as the oldest that HSA runs on.
pub(crate) fn amd_generation(chip: &str) -> u32 {
    let number = |version: &str| match version.split_once('-') {
        Some((major, _)) => major.parse().ok(),
        None => version.get(..version.len().checked_sub(2)?)?.parse().ok(),
    };
    let oldest = ["tahiti", "pitcairn", "verde", "oland", "hainan"].contains(&chip);
    chip.strip_prefix("gfx")
        .and_then(number)
        .unwrap_or(if oldest { 6 } else { 7 })
}

/// The threads in a wavefront, as HIP runs the chip.
pub(crate) fn amd_lanes(chip: &str) -> u64 {
    if amd_generation(chip) >= 10 { 32 } else { 64 }
}

/// The plain name of an OpenCL built-in: `exp` for `_Z3expf`.
pub(crate) fn builtin_name(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}

/// The symbol of an OpenCL built-in, from the Itanium codes of its parameters.
pub(crate) fn builtin_symbol(name: &str, parameters: &str) -> String {
    format!("_Z{}{name}{parameters}", name.len())
}
