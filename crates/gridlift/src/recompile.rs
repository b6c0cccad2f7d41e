//! Repeats a compile of the user's build without writing into the build's folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Flags that name a file to write in their next argument, or at their end.
const WRITE_TO_VALUE: [&str; 8] = [
    "-o",
    "--output",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
];
/// The starts of other flags that write a file, or that let a warning of another compiler's stop this one.
const DROPPED: [&str; 15] = [
    "-MD",
    "-MMD",
    "-MP",
    "-Wp,-MD,",
    "-Wp,-MMD,",
    "-save-temps",
    "--save-temps",
    "-ftime-trace",
    "-fproc-stat-report",
    "-fmodule-output",
    "-foptimization-record-file",
    "--gridlift-emit",
    "--gridlift-report",
    "-Werror",
    "-pedantic-errors",
];
/// Flags that name the folder for a Fortran file's own modules, which is searched too.
const MODULE_FOLDER: [&str; 2] = ["-J", "-module-dir"];
const SEARCHED_FOLDER: [&str; 3] = ["-I", "-isystem", "-fintrinsic-modules-path"];

/// A compile whose only outputs are those that its caller adds, and Fortran's modules.
pub struct Recompilation {
    /// Where it must run.
    pub folder: PathBuf,
    pub arguments: Vec<OsString>,
}

/// The command of Gridlift's that compiles a source file.
pub fn tool_for(source: &Path) -> Option<&'static str> {
    let extension = source.extension()?.to_str()?;
    match extension.to_ascii_lowercase().as_str() {
        _ if extension == "C" => Some("c++"),
        "c" | "ll" | "bc" => Some("cc"),
        "cc" | "cp" | "cpp" | "cxx" | "c++" => Some("c++"),
        "f" | "for" | "fpp" | "f77" | "f90" | "f95" | "f03" | "f08" => Some("fc"),
        "rs" => Some("rustc"),
        _ => None,
    }
}

impl Recompilation {
    /// Compiles `source` alone, with the flags among `words`, which were given in `directory`.
    ///
    /// flang writes modules into the folder that it runs in, and looks there first. So Fortran is compiled in `modules`, where
    /// the modules that another compiler has left in the build cannot get in the way.
    pub fn new(words: &[String], source: &Path, directory: &Path, modules: &Path) -> Self {
        let is_fortran = tool_for(source) == Some("fc");
        let mut arguments: Vec<OsString> = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let mut value_of = |flags: &[&'static str]| {
                let flag = *flags.iter().find(|flag| word.starts_with(**flag))?;
                let value = match word[flag.len()..].trim_start_matches('=') {
                    "" => words.next()?,
                    joined => joined,
                };
                Some((flag, directory.join(value)))
            };
            let is_dropped = DROPPED.iter().any(|start| word.starts_with(start));
            if is_dropped || word == "--" || is_input(word) || value_of(&WRITE_TO_VALUE).is_some() {
                continue;
            }
            if !is_fortran {
                arguments.push(word.into());
                // The next word is no input, whatever it looks like.
                if word == "-include" || word == "--extern" || word.starts_with("-X") {
                    arguments.extend(words.next().map(OsString::from));
                }
            } else if let Some((_, folder)) = value_of(&MODULE_FOLDER) {
                arguments.extend(["-I".into(), folder.into()]);
            } else if let Some((flag, folder)) = value_of(&SEARCHED_FOLDER) {
                arguments.extend([flag.into(), folder.into()]);
            } else {
                arguments.push(word.into());
            }
        }
        if is_fortran {
            arguments.extend(["-I".into(), directory.into(), directory.join(source).into()]);
        } else {
            arguments.push(source.into());
        }
        Self {
            folder: if is_fortran { modules } else { directory }.to_owned(),
            arguments,
        }
    }
}

/// Whether an argument is a source file, an object or a library.
fn is_input(word: &str) -> bool {
    let path = Path::new(word);
    let has_no_loops = path.extension().is_some_and(|extension| {
        ["o", "a", "so", "s", "S"]
            .iter()
            .any(|own| extension == *own)
    });
    !word.starts_with('-') && (has_no_loops || tool_for(path).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(line: &str, source: &str) -> String {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        let again = Recompilation::new(&words, source.as_ref(), "/b".as_ref(), "/m".as_ref());
        let arguments = again.arguments.join(" ".as_ref());
        format!("{}: {}", again.folder.display(), arguments.display())
    }

    #[test]
    fn outputs_and_other_inputs_are_dropped() {
        assert_eq!(
            repeated("-O2 -MD -MFa.d -oa -include x.c b.c a.c c.o -Werror", "a.c"),
            "/b: -O2 -include x.c a.c"
        );
    }

    #[test]
    fn fortran_runs_among_its_own_modules() {
        assert_eq!(
            repeated("-Jmod -I /x -c ../a.f90 -o a.o", "../a.f90"),
            "/m: -I /b/mod -I /x -c -I /b /b/../a.f90"
        );
    }
}
