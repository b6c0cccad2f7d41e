//! Why a pass or a compile stopped.

use std::path::PathBuf;

/// Bad input, something that a device lacks, or a fault further down.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("'{file}' is not valid LLVM IR: {detail}")]
    NotIr { file: String, detail: String },
    #[error("unknown pass '{0}'; the passes are ids, ranges, implicit-inputs, math and walk-order")]
    UnknownPass(String),
    #[error("pass '{pass}' has no parameter '{parameter}'; it takes {accepted}")]
    UnknownParameter {
        pass: &'static str,
        parameter: String,
        accepted: &'static str,
    },
    #[error("pass '{pass}' is for {targets} modules, but this module {}", describe_triple(.triple))]
    WrongTarget {
        pass: &'static str,
        targets: &'static str,
        triple: String,
    },
    #[error("malformed launch bound on '{function}': {bound} must be {expected}")]
    MalformedBound {
        function: String,
        bound: String,
        expected: &'static str,
    },
    #[error(
        "unknown target '{0}'; the targets are cuda:CHIP, opencl and hip:CHIP, as in cuda:sm_70 and hip:gfx942"
    )]
    UnknownTarget(String),
    #[error("unknown chip '{chip}'; the chips are {}", .known.join(", "))]
    UnknownChip {
        chip: String,
        known: &'static [&'static str],
    },
    #[error("cannot use the maths library '{}': {detail}", .file.display())]
    Library { file: PathBuf, detail: String },
    #[error("'{function}' cannot run on this device: {what}")]
    Unsupported { function: String, what: String },
    #[error("code generation failed: {0}")]
    Backend(String),
}

/// LLVM's own message, where no better one is known.
impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Backend(message)
    }
}

fn describe_triple(triple: &str) -> String {
    if triple.is_empty() {
        "has no target triple".to_owned()
    } else {
        format!("has the target triple '{triple}'")
    }
}
