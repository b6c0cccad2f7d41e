//! `gridlift cc`, `c++` and `fc`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;
use gridlift_options::Options;

use super::{fortran, plugin_or_warn};
use crate::command_line::intent::{Intent, Lto};
use crate::command_line::plugin_flags::plugin_flags;
use crate::command_line::{gnu, own_flags, polly_acc, response_file, strip_prefix};
use crate::front_end::FrontEnd;
use crate::relift::Drafts;
use crate::{installation, link, process};

/// Runs the front end, with the plugin loaded and `gridlift-ld` as its linker.
pub fn run(front_end: FrontEnd, arguments: &[OsString]) -> Result<ExitCode> {
    let mut command = Command::new(front_end.program());
    if arguments
        .first()
        .is_some_and(|first| first == "-cc1" || first == "-cc1as" || first == "-fc1")
    {
        return process::replace_with(command.args(arguments));
    }
    let (mut options, mut arguments) = take_options(front_end, arguments)?;
    if front_end == FrontEnd::Fortran && fortran::prepare(&mut arguments)? == fortran::Next::Stop {
        return Ok(ExitCode::SUCCESS);
    }
    options.plain_command = super::plain_command(front_end, &arguments);
    let intent = Intent::of(&response_file::expand_all(&arguments));

    let mut added = Vec::new();
    let plugin = if intent.optimises || (intent.links && intent.lto != Lto::Off) {
        plugin_or_warn()
    } else {
        None
    };
    let may_be_relifted = plugin.is_some() && intent.lto == Lto::Off && intent.suits_runtime();
    let drafts = may_be_relifted
        .then(|| Drafts::for_command(&options))
        .flatten();
    options.units = drafts.as_ref().map(|drafts| drafts.folder().to_owned());
    if let Some(plugin) = plugin {
        added.extend(plugin_flags(front_end, &intent, &plugin));
        if intent.lto == Lto::Full && !intent.needs_full_lto && intent.suits_runtime() {
            let end = arguments.iter().take_while(|word| *word != "--").count();
            arguments.splice(
                end..end,
                thin_lto_flags(front_end).iter().map(OsString::from),
            );
        }
    }
    if intent.links
        && intent.suits_runtime()
        && let Some(linker) = real_linker(&intent)?
    {
        arguments.retain(|argument| !chooses_linker(front_end, argument));
        added.push(joined(
            linker_flag(front_end),
            &installation::alias("gridlift-ld")?,
        ));
        command.env(link::REAL_LINKER, linker);
        if intent.linker_flavour.is_none() && intent.linker_path.is_none() {
            command.env(link::LINKER_IS_DEFAULT, "1");
        }
    }
    if front_end == FrontEnd::Fortran || added.is_empty() {
        command.args(added);
    } else {
        command
            .arg("--start-no-unused-arguments")
            .args(added)
            .arg("--end-no-unused-arguments");
    }
    command
        .args(arguments)
        .env(gridlift_options::VARIABLE, own_flags::encode(options)?);
    let Some(drafts) = drafts else {
        return process::replace_with(&mut command);
    };
    let status = process::wait_for(&mut command)?;
    if status == ExitCode::SUCCESS && !intent.links {
        drafts.keep(intent.output.as_ref());
    }
    Ok(status)
}

/// Splits a command line into what it asks of Gridlift and what it asks of the front end.
fn take_options(front_end: FrontEnd, arguments: &[OsString]) -> Result<(Options, Vec<OsString>)> {
    let gnu = gnu::Translator::new(front_end);
    let may_remove = |word: &OsStr| {
        own_flags::is_own(word)
            || polly_acc::may_translate(word)
            || chooses_linker(front_end, word)
            || gnu.concerns(word)
            || (front_end == FrontEnd::Fortran && fortran::concerns(word))
    };
    let (own, mut rest): (Vec<_>, Vec<_>) = response_file::expand_where(arguments, may_remove)
        .into_iter()
        .partition(|word| own_flags::is_own(word));
    let mut options = Options::default();
    for note in polly_acc::translate(&mut options, &mut rest)? {
        eprintln!("gridlift: note: {note}");
    }
    own.iter()
        .try_for_each(|flag| own_flags::apply(&mut options, flag))?;
    let gnu::Translation { arguments, note } = gnu.translate(rest)?;
    if let Some(note) = note {
        eprintln!("gridlift: note: {note}");
    }
    Ok((options, arguments))
}

/// Turns `-flto=full` into `-flto=thin`. The first vectorises a file's loops before the linker sees their callees.
fn thin_lto_flags(front_end: FrontEnd) -> &'static [&'static str] {
    match front_end {
        // The driver of flang would warn of this flag.
        FrontEnd::Fortran => &["-Xflang", "-flto=thin"],
        // An object for a full link counts as split, and the objects of one link must agree on that.
        FrontEnd::C | FrontEnd::Cxx => &[
            "--start-no-unused-arguments",
            "-flto=thin",
            "-fsplit-lto-unit",
            "--end-no-unused-arguments",
        ],
    }
}

/// The flag that names the linker's executable; flang lacks `--ld-path`.
fn linker_flag(front_end: FrontEnd) -> &'static str {
    if front_end == FrontEnd::Fortran {
        "-fuse-ld="
    } else {
        "--ld-path="
    }
}

fn chooses_linker(front_end: FrontEnd, argument: &OsStr) -> bool {
    strip_prefix(argument, linker_flag(front_end)).is_some()
}

/// The linker that the front end would run. `None` if there is none, for the front end to report.
fn real_linker(intent: &Intent) -> Result<Option<PathBuf>> {
    let name = match (&intent.linker_path, &intent.linker_flavour) {
        (Some(path), _) => path.clone(),
        (None, Some(path)) if Path::new(path).is_absolute() => path.clone(),
        (None, Some(flavour)) if !flavour.is_empty() && flavour != "ld" => {
            joined("ld.", Path::new(flavour))
        }
        (None, _) => "ld".into(),
    };
    let linker = if name.as_encoded_bytes().contains(&b'/') {
        PathBuf::from(name)
    } else {
        link::find_linker(&name, &intent.tool_search)?
    };
    Ok(Some(linker).filter(|linker| linker.is_file()))
}

fn joined(flag: &str, value: &Path) -> OsString {
    [OsStr::new(flag), value.as_os_str()].into_iter().collect()
}
