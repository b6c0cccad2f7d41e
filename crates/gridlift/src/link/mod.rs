//! `gridlift-ld`, which the compilers run in place of their linker.
//!
//! Only here are the real inputs known, temporary objects and `-l` libraries among them. A weak reference pulls nothing
//! out of an archive, so the runtime is added as an object, and only if an input refers to it.

mod inputs;
pub mod runtime;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use self::inputs::Survey;
use crate::command_line::response_file;
use crate::{installation, process};

/// The variable in which a wrapper names the linker that `gridlift-ld` stands in for.
pub const REAL_LINKER: &str = "GRIDLIFT_REAL_LINKER";

/// By default a file sees only the smallest functions of other files, and a loop nest is rarely one.
const IMPORT_LIMIT: &str = "-import-instr-limit=1000";

/// Where clang finds the linker of this name, given the arguments that steer its search.
pub fn find_linker(name: &OsStr, search: &[OsString]) -> Result<PathBuf> {
    let mut question = OsString::from("-print-prog-name=");
    question.push(name);
    let answer = process::output_of(Command::new(installation::llvm_tool("clang")).args(search).arg(question))?;
    Ok(answer.trim_end_matches('\n').into())
}

/// Runs the real linker, with the plugin if it generates code and with the runtime if the result needs it.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let linker =
        env::var_os(REAL_LINKER).context("gridlift-ld is run by gridlift's compilers; link with gridlift cc")?;
    let words = response_file::expand_all(arguments);
    let has = |flags: &[&str]| words.iter().any(|word| flags.iter().any(|flag| word == flag));
    let survey = Survey::of(&words);

    let mut command = Command::new(&linker);
    let plugin = if survey.has_bitcode { plugin_for(Path::new(&linker)) } else { None };
    if let Some(plugin) = &plugin {
        command.arg("--load-pass-plugin").arg(plugin).args(["-mllvm", IMPORT_LIMIT]);
    }
    let wanted = (survey.refers_to_runtime || plugin.is_some()) && !survey.defines_runtime;
    // A partial link leaves the runtime to the final one, and a freestanding program has no C library to run it on.
    if !wanted || has(&["-r", "--relocatable"]) || !has(&["-lc"]) || !runtime::suits_emulation(&words) {
        return process::replace_with(command.args(arguments));
    }
    if has(&["-shared"]) {
        // The pool's threads outlive `dlclose`.
        command.args(["-z", "nodelete"]);
    }
    let folder = tempfile::tempdir().context("cannot create a temporary folder for the runtime")?;
    // It goes first, so that every library on the line can satisfy it.
    process::wait_for(command.arg(runtime::write_into(folder.path())?).args(arguments))
}

/// The plugin, if this linker can load it. Only the lld of the plugin's own LLVM can.
fn plugin_for(linker: &Path) -> Option<PathBuf> {
    let plugin = installation::plugin()?;
    let version = process::output_of(Command::new(linker).arg("--version")).unwrap_or_default();
    if version.contains(&format!("LLD {}.", installation::LLVM_VERSION)) {
        return Some(plugin);
    }
    eprintln!(
        "gridlift: warning: {} cannot lift the loops of -flto objects; link with -fuse-ld={}",
        linker.display(),
        installation::llvm_tool("lld")
    );
    None
}
