//! The flags that Gridlift adds to a compile by clang or flang.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::intent::Intent;
use crate::front_end::FrontEnd;

/// Asking for remarks makes the compiler track source lines without emitting them. No pass has an empty name, so
/// nothing is printed, and a later flag of the user's replaces this one.
const TRACK_LINES: &str = "-Rpass-missed=^$";

/// Those that load the plugin, and keep the names and lines that it needs.
pub fn plugin_flags(front_end: FrontEnd, intent: &Intent, plugin: &Path) -> Vec<OsString> {
    let mut flags = vec![
        [OsStr::new("-fpass-plugin="), plugin.as_os_str()]
            .into_iter()
            .collect(),
    ];
    if front_end != FrontEnd::Fortran {
        flags.push("-fno-discard-value-names".into());
    }
    // Tracked lines show in objects for OpenMP and for some other systems, which must stay the plain compiler's.
    if !intent.openmp
        && intent
            .target
            .as_ref()
            .is_none_or(|target| target.contains("linux"))
    {
        flags.push(TRACK_LINES.into());
    }
    flags
}
