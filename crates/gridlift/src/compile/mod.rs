//! The wrappers around each compiler.

pub mod cargo;
pub mod clang;
mod fortran;
pub mod rustc;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::command_line::{intent, response_file};
use crate::front_end::FrontEnd;
use crate::installation;

/// Whether a command line of clang's or flang's generates code above `-O0`.
pub fn optimises(arguments: &[OsString]) -> bool {
    intent::Intent::of(arguments).optimises
}

/// The command as text, for a link or `gridlift profile` to repeat. It is empty if it does not fit into the plugin's variable.
fn plain_command(front_end: FrontEnd, arguments: &[OsString]) -> Vec<String> {
    /// Linux takes 128 KiB in one variable, and quoting may double the text.
    const MOST_BYTES: usize = 32 << 10;
    let words = [front_end.program().into()]
        .into_iter()
        .chain(response_file::expand_all(arguments));
    let words: Option<Vec<String>> = words.map(|word| word.into_string().ok()).collect();
    words
        .filter(|words| words.iter().map(|word| word.len() + 3).sum::<usize>() <= MOST_BYTES)
        .unwrap_or_default()
}

/// The plugin. Its absence costs speed and not the build, so it is only a warning.
fn plugin_or_warn() -> Option<PathBuf> {
    let plugin = installation::plugin();
    if plugin.is_none() {
        eprintln!(
            "gridlift: warning: libgridlift_plugin.so is not installed beside gridlift, so no loop is lifted"
        );
    }
    plugin
}
