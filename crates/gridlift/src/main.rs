//! The `gridlift` command: thin wrappers that run clang, flang, rustc and cargo with the plugin and the runtime.
//!
//! It starts once for every file of a build, so it does not link LLVM.

mod command_line;
mod commands;
mod compile;
mod doctor;
mod front_end;
mod installation;
mod link;
mod link_inputs;
mod process;
mod profile;
mod recompile;
mod relift;
mod remarks;
mod report;
mod tune;

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

use crate::commands::{Gridlift, Subcommand};
use crate::compile::{cargo, clang, rustc};
use crate::front_end::FrontEnd;

fn main() -> ExitCode {
    let mut arguments = env::args_os();
    let program = arguments.next().unwrap_or_default();
    let arguments: Vec<OsString> = arguments.collect();
    let result = match &*Path::new(&program)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
    {
        "gridlift-ld" => Some(link::run(&arguments)),
        "cargo-gridlift" => Some(cargo::run(&arguments)),
        name => name
            .strip_prefix("gridlift-")
            .and_then(|tool| wrap(tool, &arguments)),
    };
    let result = result.or_else(|| wrap(arguments.first()?.to_str()?, &arguments[1..]));
    result
        .unwrap_or_else(|| run(Gridlift::parse()))
        .unwrap_or_else(|error| {
            if error
                .downcast_ref::<io::Error>()
                .is_none_or(|error| error.kind() != ErrorKind::BrokenPipe)
            {
                eprintln!("gridlift: error: {error:#}");
            }
            ExitCode::FAILURE
        })
}

/// Runs a tool whose arguments, `--help` and `--` among them, are not ours to parse.
fn wrap(tool: &str, arguments: &[OsString]) -> Option<Result<ExitCode>> {
    Some(match tool {
        "cc" => clang::run(FrontEnd::C, arguments),
        "c++" => clang::run(FrontEnd::Cxx, arguments),
        "fc" => clang::run(FrontEnd::Fortran, arguments),
        "rustc" => rustc::run(arguments),
        "opt" => opt(arguments),
        _ => return None,
    })
}

fn run(line: Gridlift) -> Result<ExitCode> {
    match line.command {
        None => println!("{}", installation::runtime::install()?.display()),
        Some(Subcommand::Profile(request)) => return Ok(profile::run(&request)),
        Some(Subcommand::Report(request)) => report::run(&request)?,
        Some(Subcommand::Tune { command }) => return tune::run(&command),
        Some(Subcommand::Doctor) => return doctor::run(),
        Some(Subcommand::Setup) => installation::setup()?,
        Some(Subcommand::Completions { shell }) => {
            clap_complete::generate(
                shell,
                &mut Gridlift::command(),
                "gridlift",
                &mut io::stdout(),
            );
        }
        Some(Subcommand::Manual) => {
            clap_mangen::Man::new(Gridlift::command()).render(&mut io::stdout())?
        }
        Some(
            Subcommand::Cc | Subcommand::Cxx | Subcommand::Fc | Subcommand::Rustc | Subcommand::Opt,
        ) => {
            unreachable!("wrapped tools never reach the parser")
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn opt(arguments: &[OsString]) -> Result<ExitCode> {
    let backend =
        installation::backend().context("gridlift-backend is not installed beside gridlift")?;
    process::replace_with(Command::new(backend).arg("opt").args(arguments))
}
