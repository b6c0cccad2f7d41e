//! `gridlift-backend`: the device crate as a program. The plugin runs `serve`, and `gridlift opt` runs `opt`.

mod compile;
mod opt;
mod serve;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context as _, Result, bail};
use gridlift_device::{Context, Error, OwnedModule};

fn main() -> ExitCode {
    gridlift_device::exit_on_fatal_errors();
    let mut arguments = env::args_os().skip(1);
    let command = arguments.next().unwrap_or_default();
    let parser = lexopt::Parser::from_args(arguments);
    let result = match command.to_str() {
        Some("compile") => compile::run(parser),
        Some("serve") => serve::run(),
        Some("opt") => opt::run(parser),
        _ => Err(anyhow::anyhow!(
            "expected the command 'compile' or 'opt'\n\n{}\n\n{}",
            compile::USAGE,
            opt::USAGE
        )),
    };
    result.map_or_else(
        |error| {
            eprintln!("gridlift: error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The path `-` stands for standard input.
fn read_module<'c>(context: &'c Context, path: &Path) -> Result<OwnedModule<'c>> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes)
    } else {
        fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.with_context(|| format!("cannot read '{}'", path.display()))?;
    let file = path.to_string_lossy().into_owned();
    let module = context.parse(&file, &bytes);
    Ok(module.map_err(|detail| Error::NotIr { file, detail })?)
}

/// The path `-` stands for standard output, whose reader may stop early.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    match if path == "-" {
        io::stdout().write_all(bytes)
    } else {
        fs::write(path, bytes)
    } {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            bail!("cannot write '{}': {error}", path.display())
        }
        _ => Ok(()),
    }
}
