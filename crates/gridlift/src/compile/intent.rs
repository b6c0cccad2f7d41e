//! The little that the wrapper must understand of a clang or flang command line.

use std::ffi::OsString;

use crate::command_line::strip_prefix;

/// Flags whose next argument belongs to another tool or is a name, and so is no flag of the driver's.
const TAKE_A_VALUE: [&str; 12] = [
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-mllvm",
    "-Xclang",
    "-Xflang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-include",
];
const STOP_BEFORE_CODE: [&str; 5] = ["-E", "-M", "-MM", "-fsyntax-only", "--precompile"];

/// What a command line asks for.
#[derive(Debug, Default, PartialEq)]
pub struct Intent {
    /// It generates code above `-O0`.
    pub optimises: bool,
    /// It does not stop before the link.
    pub links: bool,
    /// Code generation is left to the linker.
    pub lto: bool,
    /// It enables OpenMP.
    pub openmp: bool,
    /// The value of `-fuse-ld=`.
    pub linker_flavour: Option<OsString>,
    /// The value of `--ld-path=`.
    pub linker_path: Option<OsString>,
    /// The arguments that decide where the driver looks for its linker.
    pub tool_search: Vec<OsString>,
}

impl Intent {
    /// Reads a line whose response files are expanded.
    pub fn of(arguments: &[OsString]) -> Self {
        let mut intent = Self { links: true, ..Self::default() };
        let mut generates_code = true;
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match &*argument.to_string_lossy() {
                "--" => break,
                "-c" | "-S" => intent.links = false,
                "-O0" => intent.optimises = false,
                "-fno-lto" => intent.lto = false,
                "-fno-openmp" => intent.openmp = false,
                "-B" | "-target" => {
                    intent.tool_search.extend([Some(argument), arguments.next()].into_iter().flatten().cloned())
                }
                flag if TAKE_A_VALUE.contains(&flag) => drop(arguments.next()),
                flag if STOP_BEFORE_CODE.contains(&flag) => generates_code = false,
                flag if flag.starts_with("-O") && !flag.starts_with("-Obj") => intent.optimises = true,
                flag if flag == "-flto" || flag.starts_with("-flto=") => intent.lto = true,
                flag if flag == "-fopenmp" || flag.starts_with("-fopenmp=") => intent.openmp = true,
                flag if ["-B", "--target=", "--gcc-"].iter().any(|prefix| flag.starts_with(prefix)) => {
                    intent.tool_search.push(argument.clone());
                }
                _ => {
                    let value = |prefix| strip_prefix(argument, prefix).map(OsString::from);
                    intent.linker_flavour = value("-fuse-ld=").or(intent.linker_flavour);
                    intent.linker_path = value("--ld-path=").or(intent.linker_path);
                }
            }
        }
        intent.optimises &= generates_code;
        intent.links &= generates_code;
        intent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intent(line: &str) -> Intent {
        Intent::of(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_last_level_wins() {
        assert!(intent("-O0 -O2 a.c").optimises);
        assert!(!intent("-O2 -O0 a.c").optimises);
        assert!(!intent("a.c").optimises);
    }

    #[test]
    fn values_are_not_flags() {
        assert!(intent("a.o -Xlinker -E -Xlinker -S").links);
        assert!(!intent("a.c -Xlinker -O1").optimises);
        assert!(!intent("-O2 -E a.c").links);
    }
}
