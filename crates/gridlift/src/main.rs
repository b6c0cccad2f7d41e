//! The `gridlift` command: thin wrappers that run clang, flang, rustc and cargo with the plugin and the runtime.
//!
//! It starts once for every file of a build, so it does not link LLVM.

mod command_line;
mod compile;
mod installation;
mod link;
mod process;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::command_line::suggestion;
use crate::compile::{FrontEnd, cargo, clang, rustc};

const COMMANDS: [&str; 8] = ["cc", "c++", "fc", "rustc", "opt", "--help", "--version", "--print-link-flags"];

fn main() -> ExitCode {
    let mut arguments = env::args_os();
    let program = arguments.next().unwrap_or_default();
    let arguments: Vec<OsString> = arguments.collect();
    let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    let result = match &*name {
        "gridlift-ld" => link::run(&arguments),
        "cargo-gridlift" => cargo::run(&arguments),
        "gridlift-cc" | "gridlift-c++" | "gridlift-fc" | "gridlift-rustc" => {
            run(name.trim_start_matches("gridlift-"), &arguments)
        }
        _ => match arguments.split_first() {
            Some((command, rest)) => run(&command.to_string_lossy(), rest),
            None => {
                eprint!("{}", include_str!("help.txt"));
                Ok(ExitCode::FAILURE)
            }
        },
    };
    result.unwrap_or_else(|error| {
        eprintln!("gridlift: error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: &str, arguments: &[OsString]) -> Result<ExitCode> {
    match command {
        "cc" => return clang::run(FrontEnd::C, arguments),
        "c++" => return clang::run(FrontEnd::Cxx, arguments),
        "fc" => return clang::run(FrontEnd::Fortran, arguments),
        "rustc" => return rustc::run(arguments),
        "opt" => return opt(arguments),
        "--help" | "-h" | "help" => print!("{}", include_str!("help.txt")),
        "--version" | "-V" => println!("gridlift {}", env!("CARGO_PKG_VERSION")),
        "--print-link-flags" => println!("{}", link::runtime::install()?.display()),
        _ => bail!("unknown command '{command}'{}", suggestion(command, &COMMANDS)),
    }
    Ok(ExitCode::SUCCESS)
}

fn opt(arguments: &[OsString]) -> Result<ExitCode> {
    let backend = installation::backend().context("gridlift-backend is not installed beside gridlift")?;
    process::replace_with(Command::new(backend).arg("opt").args(arguments))
}
