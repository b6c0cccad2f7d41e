//! What the command line asks of the compiler plugin.
//!
//! The options travel as JSON in one environment variable, the only channel that clang, flang and lld all leave open.

mod build_record;
mod unit;
mod verdict;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

pub use build_record::BuildRecord;
pub use unit::{BlockedLoop, ForeignCalls, Import, PrivateSymbol, Relift, Unit};
pub use verdict::{Span, VERDICT_SECTION, Verdict};

/// The variable that carries [`Options`] from the command to the plugin.
pub const VARIABLE: &str = "GRIDLIFT_PLUGIN_OPTIONS";

/// One compile's settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Where lifted regions may run.
    pub targets: Vec<Target>,
    /// The folder that receives every stage of every region.
    pub emit: Option<PathBuf>,
    /// Floating-point sums and products may be reordered.
    pub reorder: bool,
    /// Loops that call the maths library stay on the host.
    pub exact_math: bool,
    /// Data may stay on a GPU through the calls between files.
    pub whole_program: bool,
    /// Loops are not lifted with the functions that they call in other files, unless by `-flto`.
    pub separate_files: bool,
    /// The program that turns kernels into device code.
    pub backend: Option<PathBuf>,
    /// NVIDIA's maths library, if this machine has it.
    pub libdevice: Option<PathBuf>,
    /// The folder of ROCm's device libraries, if this machine has them.
    pub rocm_bitcode: Option<PathBuf>,
    /// Patterns for the functions and files whose loops stay as they are.
    pub skip: Vec<String>,
    /// The file to which a [`Verdict`] on each loop is appended.
    pub report: Option<PathBuf>,
    /// The cache for the [`BuildRecord`] of a file in which nothing is lifted.
    pub build_records: Option<PathBuf>,
    /// The plain compiler and its arguments, with which the file can be compiled again.
    pub plain_command: Vec<String>,
    /// The folder that receives the file's [`Unit`].
    pub units: Option<PathBuf>,
    /// Set if a link has the file compiled again.
    pub relift: Option<Relift>,
}

impl Options {
    /// The options that the command has set, or `None` if something else loaded the plugin.
    pub fn from_environment() -> Option<serde_json::Result<Self>> {
        std::env::var(VARIABLE)
            .ok()
            .map(|text| serde_json::from_str(&text))
    }

    /// Whether the user leaves out a function, or a file by its path or by the end of its path.
    pub fn skips(&self, function: &str, file: &str) -> bool {
        let tails = file.match_indices('/').map(|(slash, _)| &file[slash + 1..]);
        let names = [function, file].into_iter().chain(tails);
        self.skip
            .iter()
            .map(|pattern| WildMatch::new(pattern))
            .any(|skip| names.clone().any(|name| skip.matches(name)))
    }
}

/// A place that regions are compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// All cores.
    Cpu,
    /// NVIDIA cards, through PTX.
    Cuda,
    /// Any OpenCL device that takes SPIR-V.
    OpenCl,
    /// The same, with the kernels for tensor cores in their portable expansion. It is slow, and serves to test them.
    OpenClWithMatrixTiles,
    /// One AMD chip, such as `gfx942`.
    Hip(String),
}

/// A word of `--gridlift-targets` that names no target.
#[derive(Debug, thiserror::Error)]
#[error("unknown target '{0}'")]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(word: &str) -> Result<Self, UnknownTarget> {
        match (word, word.strip_prefix("hip:")) {
            ("cpu", _) => Ok(Self::Cpu),
            ("cuda", _) => Ok(Self::Cuda),
            ("opencl", _) => Ok(Self::OpenCl),
            ("opencl:matrix-tiles", _) => Ok(Self::OpenClWithMatrixTiles),
            (_, Some(chip)) if chip.starts_with("gfx") => Ok(Self::Hip(chip.to_owned())),
            _ => Err(UnknownTarget(word.to_owned())),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda => f.write_str("cuda"),
            Self::OpenCl => f.write_str("opencl"),
            Self::OpenClWithMatrixTiles => f.write_str("opencl:matrix-tiles"),
            Self::Hip(chip) => write!(f, "hip:{chip}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_a_function_or_the_end_of_a_path() {
        let options = Options {
            skip: vec!["init_*".into(), "vendor/*.c".into()],
            ..Options::default()
        };
        assert!(options.skips("init_grid", "main.c"));
        assert!(options.skips("step", "/src/vendor/fft.c"));
        assert!(!options.skips("reinit_grid", "/src/our_vendor/fft.c"));
    }
}
