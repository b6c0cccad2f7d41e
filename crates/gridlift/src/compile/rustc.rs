//! `gridlift rustc`. Stable rustc loads no plugin, so it emits bitcode and lld lifts the loops at link time.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use gridlift_options::Options;
use serde::{Deserialize, Serialize};

use super::plugin_or_warn;
use crate::command_line::{own_flags, response_file};
use crate::installation::runtime::Architecture;
use crate::installation::{self, LLVM_VERSION};
use crate::remarks::Remarks;
use crate::{link, process};

/// Names the compiler to wrap, where it is not `rustc`.
pub const REAL_RUSTC: &str = "GRIDLIFT_RUSTC";
/// Carries the [`Request`] of `cargo gridlift` to each compile.
pub const CARGO_OPTIONS: &str = "GRIDLIFT_CARGO_OPTIONS";

/// What the flags ask of Gridlift.
#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    /// What goes on to the plugin.
    pub options: Options,
    remarks: Remarks,
}

impl Request {
    /// Records Gridlift's flags, and returns the other arguments.
    pub fn take(&mut self, arguments: &[OsString]) -> Result<Vec<OsString>> {
        let mut others = Vec::new();
        for argument in arguments {
            if own_flags::is_own(argument) {
                own_flags::apply(&mut self.options, argument)?;
            } else if !self.remarks.take(argument) {
                others.push(argument.clone());
            }
        }
        Ok(others)
    }
}

/// Runs rustc, set up for link-time lifting.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let from_cargo = env::var(CARGO_OPTIONS).ok();
    let mut request: Request = from_cargo
        .as_deref()
        .map_or(Ok(Request::default()), serde_json::from_str)?;
    let arguments = request.take(&expand(arguments))?;

    let rustc = env::var_os(REAL_RUSTC).unwrap_or_else(|| "rustc".into());
    let version = process::output_of(Command::new(&rustc).arg("-vV"))?;
    if let Some(request) = from_cargo.filter(|_| arguments == ["-vV"]) {
        // Cargo rebuilds when this text changes, so it never mixes lifted and plain artefacts.
        println!("{version}gridlift: {} {request}", env!("CARGO_PKG_VERSION"));
        return Ok(ExitCode::SUCCESS);
    }
    let mut command = Command::new(rustc);
    command.args(&arguments);
    if !reaches_our_linker(&arguments) || plugin_or_warn().is_none() {
        return process::replace_with(&mut command);
    }
    check_llvm(&version)?;
    leave_code_to_linker(&mut command, &arguments)?;

    let Request {
        mut options,
        remarks,
    } = request;
    if !remarks.are_wanted() {
        return process::replace_with(
            command.env(gridlift_options::VARIABLE, own_flags::encode(options)?),
        );
    }
    let verdicts =
        tempfile::NamedTempFile::new().context("cannot create a temporary file for the remarks")?;
    let report = options.report.replace(verdicts.path().to_owned());
    let status =
        process::wait_for(command.env(gridlift_options::VARIABLE, own_flags::encode(options)?))?;
    remarks.print(verdicts.path(), report.as_deref())?;
    Ok(status)
}

/// Has rustc emit bitcode with source lines, and link it with `gridlift-ld`.
fn leave_code_to_linker(command: &mut Command, arguments: &[OsString]) -> Result<()> {
    let has_lines = match setting(arguments, "debuginfo") {
        Some(level) => !matches!(level, "0" | "none"),
        None => arguments.iter().any(|word| word == "-g"),
    };
    if !has_lines {
        command.arg("-Cdebuginfo=line-tables-only");
    }
    // With a fat link rustc optimises the whole program itself, and the plugin never sees it.
    if matches!(
        setting(arguments, "lto"),
        Some("" | "fat" | "true" | "yes" | "y" | "on")
    ) {
        command.arg("-Clto=thin");
    }
    let mut linker_path = OsString::from("-Clink-arg=--ld-path=");
    linker_path.push(installation::alias("gridlift-ld")?);
    command
        .args(["-Clinker-plugin-lto", "-Clink-arg=-fuse-ld=lld"])
        .arg(format!("-Clinker={}", installation::llvm_tool("clang")))
        .arg(linker_path)
        .args(values(arguments, "--target").map(|target| format!("-Clink-arg=--target={target}")))
        .env(
            link::REAL_LINKER,
            link::find_linker(OsStr::new("ld.lld"), &[])?,
        );
    Ok(())
}

/// The last value of a `-C` option, in either spelling. It is empty if the option has none.
fn setting<'a>(arguments: &'a [OsString], name: &str) -> Option<&'a str> {
    let words: Vec<&str> = arguments.iter().filter_map(|word| word.to_str()).collect();
    (0..words.len()).rev().find_map(|index| {
        let option = match words[index].strip_prefix("-C")? {
            "" => words.get(index + 1)?,
            joined => joined,
        };
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        (key == name).then_some(value)
    })
}

/// The version of rustc, if Gridlift can use it.
pub fn usable_version() -> Result<String> {
    let version = process::output_of(Command::new("rustc").arg("-vV"))?;
    check_llvm(&version).map(|()| version.lines().next().unwrap_or_default().to_owned())
}

/// Expands the response files that hold a flag of Gridlift's. Those of rustc have one argument on each line.
fn expand(arguments: &[OsString]) -> Vec<OsString> {
    let words_of = |argument: &OsString| {
        let text = String::from_utf8(response_file::read(argument)?).ok()?;
        let words: Vec<OsString> = text.lines().map(OsString::from).collect();
        words
            .iter()
            .any(|word| own_flags::is_own(word) || Remarks::default().take(word))
            .then_some(words)
    };
    arguments
        .iter()
        .flat_map(|argument| words_of(argument).unwrap_or_else(|| vec![argument.clone()]))
        .collect()
}

/// Bitcode is of no use in an output that another linker will read, or that is for a machine without a runtime.
fn reaches_our_linker(arguments: &[OsString]) -> bool {
    let has_runtime = |target| {
        Architecture::of_target(target)
            .and_then(Architecture::runtime)
            .is_some()
    };
    values(arguments, "--target")
        .all(|target| target == env!("GRIDLIFT_HOST") || has_runtime(target))
        && values(arguments, "--crate-type").all(|kind| kind != "staticlib")
        && values(arguments, "--emit").all(|kind| !kind.starts_with("obj"))
}

/// The comma-separated values of a long option, in either spelling.
fn values<'a>(arguments: &'a [OsString], option: &'a str) -> impl Iterator<Item = &'a str> {
    let value_at = move |(index, argument): (usize, &'a OsString)| match argument
        .to_str()?
        .strip_prefix(option)?
    {
        "" => arguments.get(index + 1)?.to_str(),
        joined => joined.strip_prefix('='),
    };
    arguments
        .iter()
        .enumerate()
        .filter_map(value_at)
        .flat_map(|list| list.split(','))
}

fn check_llvm(verbose_version: &str) -> Result<()> {
    let field = |name| {
        verbose_version
            .lines()
            .find_map(|line| line.strip_prefix(name))
    };
    let major: u32 = field("LLVM version: ")
        .and_then(|version| version.split('.').next()?.parse().ok())
        .context("rustc -vV names no LLVM version")?;
    ensure!(
        major <= LLVM_VERSION,
        "rustc {} uses LLVM {major}, whose bitcode Gridlift's LLVM {LLVM_VERSION} cannot read; \
         use an older toolchain, as in RUSTUP_TOOLCHAIN={}",
        field("release: ").unwrap_or("?"),
        env!("CARGO_PKG_RUST_VERSION"),
    );
    Ok(())
}
