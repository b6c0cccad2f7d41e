//! `opt`: kernel passes on anyone's GPU module.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use gridlift_device::{Context, Pass};
use lexopt::prelude::*;

pub const USAGE: &str = "\
usage: gridlift opt --passes=LIST [--triple=TRIPLE] [-o OUT] IN

Runs kernel passes on LLVM IR, as text or bitcode, and prints the result as text. IN may be - for standard input.

  --passes=LIST     any of these, separated by commas, each with parameters as in NAME<ONE;TWO>:
      ids               lower neutral and OpenCL position queries and barriers to the target's own
      ranges            bound position registers from the launch bounds
      implicit-inputs   find the IDs and pointers that each AMDGPU function needs
      math              call the device's maths library
      walk-order        choose the order in which local IDs fill a sub-group
  --triple=TRIPLE   replace the module's target triple
  -o OUT            write to a file";

pub fn run(mut parser: lexopt::Parser) -> Result<()> {
    let mut passes = Vec::<Pass>::new();
    let mut triple = None;
    let mut input = None::<PathBuf>;
    let mut output = PathBuf::from("-");
    while let Some(argument) = parser.next()? {
        match argument {
            Long("passes") => {
                for name in parser.value()?.to_string_lossy().split(',') {
                    passes.push(name.trim().parse()?);
                }
            }
            Long("triple") => triple = Some(parser.value()?.string()?),
            Short('o') => output = parser.value()?.into(),
            // LLVM's `opt` needs this to print text.
            Short('S') => {}
            Short('h') | Long("help") => {
                return crate::write(Path::new("-"), format!("{USAGE}\n").as_bytes());
            }
            Value(path) if input.is_none() => input = Some(path.into()),
            _ => bail!("{}\n\n{USAGE}", argument.unexpected()),
        }
    }
    let Some(input) = input.filter(|_| !passes.is_empty()) else {
        bail!("a list of passes and an input are needed\n\n{USAGE}");
    };
    let context = Context::default();
    let module = crate::read_module(&context, &input)?;
    triple.inspect(|triple| module.set_triple(triple));
    let mut remarks = Vec::new();
    for pass in passes {
        remarks.extend(pass.run(*module)?);
    }
    module.verify().map_err(|detail| {
        anyhow!("the passes left invalid IR, which is a fault in Gridlift: {detail}")
    })?;
    for remark in remarks.iter() {
        eprintln!("{remark}");
    }
    crate::write(&output, module.to_string().as_bytes())
}
