//! Reads command lines: Gridlift's own flags, GCC's, Polly-ACC's, and response files.

pub mod gnu;
pub mod intent;
pub mod own_flags;
pub mod plugin_flags;
pub mod polly_acc;
pub mod response_file;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Flags whose next argument belongs to another tool or is a name, and so is no flag of the driver's.
const TAKE_A_VALUE: &str = "-o -x -D -U -I -J -L -l -MF -MT -MQ -include -isystem -module-dir \
    -fintrinsic-modules-path -mllvm -mmlir -Xclang -Xflang -Xlinker -Xassembler -Xpreprocessor";

/// Whether the argument after this one of clang's or flang's is its value.
pub fn takes_a_value(flag: &str) -> bool {
    TAKE_A_VALUE.split(' ').any(|known| known == flag)
}

/// What follows `prefix` in an argument, which need not be UTF-8.
pub fn strip_prefix<'a>(argument: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    argument
        .as_bytes()
        .strip_prefix(prefix.as_bytes())
        .map(OsStr::from_bytes)
}

/// The end of a message about an unknown word: the nearest known one, or all of them.
pub fn suggestion(word: &str, known: &[&str]) -> String {
    let distance = |candidate: &str| strsim::damerau_levenshtein(word, candidate);
    match known.iter().min_by_key(|candidate| distance(candidate)) {
        Some(nearest) if distance(nearest) <= 2 => format!("; did you mean '{nearest}'?"),
        _ => format!("; the choices are {}", known.join(", ")),
    }
}
