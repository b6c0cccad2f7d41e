//! `compile`: vendor-neutral kernels to one target's code.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gridlift_device::{Context, Settings, Target};
use lexopt::prelude::*;

pub const USAGE: &str = "\
usage: gridlift-backend compile --target TARGET [OPTIONS] IN -o OUT

  --target TARGET      cuda:CHIP (PTX), opencl (SPIR-V) or hip:CHIP (a linked code object)
  --libdevice FILE     NVIDIA's maths library; libclc is used without it
  --rocm-bitcode DIR   the folder of ROCm's ocml.bc; libclc is used without it
  --keep-ll FILE       also write the LLVM IR that the code generator ended with
  --without-ranges     leave out the ranges pass, to measure what it gains";

pub fn run(mut parser: lexopt::Parser) -> Result<()> {
    let mut target = None::<Target>;
    let mut settings = Settings::default();
    let mut input = None::<PathBuf>;
    let mut output = None::<PathBuf>;
    let mut kept = None::<PathBuf>;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target") => target = Some(parser.value()?.to_string_lossy().parse()?),
            Long("libdevice") => settings.libdevice = Some(parser.value()?.into()),
            Long("rocm-bitcode") => settings.rocm_bitcode = Some(parser.value()?.into()),
            Long("keep-ll") => kept = Some(parser.value()?.into()),
            Long("without-ranges") => settings.without_ranges = true,
            Short('o') => output = Some(parser.value()?.into()),
            Short('h') | Long("help") => {
                return crate::write(Path::new("-"), format!("{USAGE}\n").as_bytes());
            }
            Value(path) if input.is_none() => input = Some(path.into()),
            _ => bail!("{}\n\n{USAGE}", argument.unexpected()),
        }
    }
    let (Some(target), Some(input), Some(output)) = (target, input, output) else {
        bail!("a target, an input and an output are needed\n\n{USAGE}");
    };
    let context = Context::default();
    let module = crate::read_module(&context, &input)?;
    let code = gridlift_device::compile(*module, &target, &settings);
    // It matters most when the compile has failed.
    if let Some(path) = kept {
        crate::write(&path, module.to_string().as_bytes())?;
    }
    crate::write(&output, &code?)
}
