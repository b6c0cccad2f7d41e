//! `gridlift-ld`, which the compilers run in place of their linker.
//!
//! Only here are the real inputs known, temporary objects and `-l` libraries among them. A weak reference pulls nothing
//! out of an archive, so the runtime is added as an object, and only if an input refers to it.

mod attempts;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use self::attempts::Attempt;
use crate::command_line::response_file;
use crate::installation::runtime::Architecture;
use crate::link_inputs::Survey;
use crate::{installation, process, relift};

/// The variable in which a wrapper names the linker that `gridlift-ld` stands in for.
pub const REAL_LINKER: &str = "GRIDLIFT_REAL_LINKER";
/// The variable that a wrapper sets if the user has chosen no linker, so that lld may stand in for the real one.
pub const LINKER_IS_DEFAULT: &str = "GRIDLIFT_LINKER_IS_DEFAULT";

/// Where lld is stricter than GNU ld, or drops sections that that keeps.
const GNU_DEFAULTS: [&str; 3] = ["--undefined-version", "-z", "nostart-stop-gc"];

/// Has lld take the bitcode of a fat object, as GNU ld's plugin always does.
const FAT_LTO: &str = "--fat-lto-objects";

/// By default a file sees only the smallest functions of other files, and a loop nest is rarely one.
const IMPORT_LIMIT: &str = "-import-instr-limit=1000";

/// Where clang finds the linker of this name, given the arguments that steer its search.
pub fn find_linker(name: &OsStr, search: &[OsString]) -> Result<PathBuf> {
    let mut question = OsString::from("-print-prog-name=");
    question.push(name);
    let answer = process::output_of(
        Command::new(installation::llvm_tool("clang"))
            .args(search)
            .arg(question),
    )?;
    Ok(answer.trim_end_matches('\n').into())
}

/// Links with the plugin if the linker generates code, and with the runtime if the result needs it.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let linker = env::var_os(REAL_LINKER)
        .context("gridlift-ld is run by gridlift's compilers; link with gridlift cc")?;
    let words = response_file::expand_all(arguments);
    let has = |flags: &[&str]| {
        words
            .iter()
            .any(|word| flags.iter().any(|flag| word == flag))
    };
    let survey = Survey::of(&words);
    let takes_fat_bitcode = survey.has_fat_objects && has(&["-plugin", FAT_LTO]);
    let lifting = if survey.has_bitcode || takes_fat_bitcode {
        lifting_linker(Path::new(&linker))?
    } else {
        None
    };
    // A partial link leaves the runtime to the final one, and a freestanding program has no C library to run it on.
    let takes_runtime = !survey.defines_runtime && !has(&["-r", "--relocatable"]) && has(&["-lc"]);
    let architecture = Architecture::of_link(&words).filter(|_| takes_runtime);
    let runtime = architecture.and_then(Architecture::runtime);
    if let Some(Architecture { name, .. }) = architecture
        && runtime.is_none()
        && survey.refers_to_runtime
    {
        eprintln!(
            "gridlift: warning: the original loops will run, as gridlift-runtime-{name}.o is not installed beside gridlift"
        );
    }
    let needs_runtime = runtime.is_some() && survey.refers_to_runtime;
    let mut plain = Command::new(&linker);
    plain.args(arguments);
    let folder = tempfile::tempdir().context("cannot create a temporary folder for the runtime");
    // Bitcode may define any symbol, and its loops see other files anyway.
    let may_relift = runtime.is_some() && !survey.has_bitcode && lifting.is_none();
    let relifted = match &folder {
        Ok(folder) if may_relift => relift::relift(&words, folder.path()),
        _ => None,
    };
    if lifting.is_none() && !needs_runtime && relifted.is_none() {
        drop(folder);
        return process::replace_with(&mut plain);
    }

    let folder = folder?;
    // The runtime goes first, so that every library on the line can satisfy it.
    let mut additions = Vec::new();
    if let Some(runtime) = runtime {
        additions.push(runtime.write_into(folder.path())?.into_os_string());
        if has(&["-shared"]) {
            // The pool's threads outlive `dlclose`.
            additions.extend(["-z", "nodelete"].map(OsString::from));
        }
    }
    let mut attempts = Vec::new();
    if let Some(mut command) = lifting {
        command
            .args(takes_fat_bitcode.then_some(FAT_LTO))
            .args(&additions)
            .args(arguments);
        attempts.push(Attempt {
            command,
            loss: "the loops of -flto objects are not lifted, as lld cannot make this link",
            relifted: None,
        });
    }
    if let Some(relifted) = &relifted {
        let mut command = Command::new(&linker);
        command.args(&additions).args(&relifted.arguments);
        attempts.push(Attempt {
            command,
            loss: "loops that call other files are not lifted, as the link fails with them",
            relifted: Some(relifted),
        });
    }
    if needs_runtime {
        let mut command = Command::new(&linker);
        command.args(&additions).args(arguments);
        attempts.push(Attempt {
            command,
            loss: "the original loops will run, as this link cannot take the runtime",
            relifted: None,
        });
    }
    attempts::first_that_links(attempts, &mut plain)
}

/// The start of a command that lifts loops as it links. Only the lld of the plugin's own LLVM can load the plugin.
fn lifting_linker(chosen: &Path) -> Result<Option<Command>> {
    let Some(plugin) = installation::plugin() else {
        return Ok(None);
    };
    let stands_in = env::var_os(LINKER_IS_DEFAULT).is_some() && !is_own_lld(chosen);
    let linker = if stands_in {
        find_linker(OsStr::new("ld.lld"), &[])?
    } else {
        chosen.to_owned()
    };
    if !is_own_lld(&linker) {
        eprintln!(
            "gridlift: warning: {} cannot lift the loops of -flto objects; link with -fuse-ld={}",
            chosen.display(),
            installation::llvm_tool("lld")
        );
        return Ok(None);
    }
    let mut command = Command::new(linker);
    command
        .arg("--load-pass-plugin")
        .arg(plugin)
        .args(["-mllvm", IMPORT_LIMIT]);
    if stands_in {
        command.args(GNU_DEFAULTS);
    }
    Ok(Some(command))
}

fn is_own_lld(linker: &Path) -> bool {
    let version = process::output_of(Command::new(linker).arg("--version")).unwrap_or_default();
    version.contains(&format!("LLD {}.", installation::LLVM_VERSION))
}
