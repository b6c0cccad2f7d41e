//! The little that the wrapper must understand of a clang or flang command line.

use std::ffi::OsString;

use crate::command_line::{strip_prefix, takes_a_value};
use crate::installation::runtime::Architecture;

const STOP_BEFORE_CODE: [&str; 5] = ["-E", "-M", "-MM", "-fsyntax-only", "--precompile"];

const STOP_BEFORE_LINK: [&str; 4] = ["-c", "-S", "--compile", "--assemble"];
/// Flags that clang takes only with `-flto=full`, or whose meaning a thin link would change.
const NEED_FULL_LTO: [&str; 2] = ["-fvirtual-function-elimination", "-funified-lto"];

/// How much code generation is left to the linker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lto {
    /// None.
    #[default]
    Off,
    /// It compiles each file, with a view of the others.
    Thin,
    /// It compiles all files as one.
    Full,
}

/// What a command line asks for.
#[derive(Debug, Default, PartialEq)]
pub struct Intent {
    /// It generates code above `-O0`.
    pub optimises: bool,
    /// It does not stop before the link.
    pub links: bool,
    /// The kind of link-time optimisation.
    pub lto: Lto,
    /// Some flag rules out a thin link in place of a full one.
    pub needs_full_lto: bool,
    /// The value of `--target`.
    pub target: Option<String>,
    /// The value of `-o`.
    pub output: Option<OsString>,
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
        let mut intent = Self {
            links: true,
            ..Self::default()
        };
        let mut generates_code = true;
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match &*argument.to_string_lossy() {
                "--" => break,
                "-O0" => intent.optimises = false,
                "-fno-lto" => intent.lto = Lto::Off,
                "-flto=thin" => intent.lto = Lto::Thin,
                "-fno-openmp" => intent.openmp = false,
                flag @ ("-B" | "-target") => {
                    let Some(value) = arguments.next() else { break };
                    intent.tool_search.extend([argument.clone(), value.clone()]);
                    if flag == "-target" {
                        intent.target = Some(value.to_string_lossy().into_owned());
                    }
                }
                flag if let Some(target) = flag.strip_prefix("--target=") => {
                    intent.tool_search.push(argument.clone());
                    intent.target = Some(target.to_owned());
                }
                flag if STOP_BEFORE_LINK.contains(&flag) => intent.links = false,
                flag if NEED_FULL_LTO.contains(&flag) => intent.needs_full_lto = true,
                "-o" | "--output" => intent.output = arguments.next().cloned(),
                flag if takes_a_value(flag) => drop(arguments.next()),
                flag if STOP_BEFORE_CODE.contains(&flag) => generates_code = false,
                flag if flag.starts_with("-O") && !flag.starts_with("-Obj") => {
                    intent.optimises = true
                }
                flag if flag == "-flto" || flag.starts_with("-flto=") => intent.lto = Lto::Full,
                flag if flag == "-fopenmp" || flag.starts_with("-fopenmp=") => intent.openmp = true,
                flag if ["-B", "--gcc-"]
                    .iter()
                    .any(|prefix| flag.starts_with(prefix)) =>
                {
                    intent.tool_search.push(argument.clone());
                }
                _ => {
                    let value = |prefix| strip_prefix(argument, prefix).map(OsString::from);
                    intent.output = value("--output=").or(value("-o")).or(intent.output);
                    intent.linker_flavour = value("-fuse-ld=").or(intent.linker_flavour);
                    intent.linker_path = value("--ld-path=").or(intent.linker_path);
                }
            }
        }
        intent.optimises &= generates_code;
        intent.links &= generates_code;
        intent
    }

    /// Whether the program is for a system that the runtime can be built for. Any other's link is the front end's business.
    pub fn suits_runtime(&self) -> bool {
        self.target
            .as_deref()
            .is_none_or(|target| Architecture::of_target(target).is_some())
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
    fn the_last_target_decides_about_the_runtime() {
        let own = format!("--target={}-pc-linux-gnu", std::env::consts::ARCH);
        assert!(intent(&format!("-target wasm32-wasi {own} a.c")).suits_runtime());
        assert!(!intent(&format!("{own} -target wasm32-wasi a.c")).suits_runtime());
        assert!(!intent(&own.replace("gnu", "musl")).suits_runtime());
    }

    #[test]
    fn values_are_not_flags() {
        assert!(intent("a.o -Xlinker -E -Xlinker -S").links);
        assert!(!intent("a.c -Xlinker -O1").optimises);
        assert!(!intent("-O2 -E a.c").links);
    }
}
