//! What the plugin tells `gridlift report` about each loop.

use serde::{Deserialize, Serialize};

/// An object with a lifted region keeps its verdicts in this section, one line each.
pub const VERDICT_SECTION: &str = ".gridlift.loops";

/// What became of the loop on one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// The source file, as the log names it.
    pub file: String,
    /// The loop's line, or 0.
    pub line: u32,
    /// The symbol that holds the loop after inlining.
    pub function: String,
    /// Whether most of its work can now run in parallel.
    pub lifted: bool,
    /// The stable name of the reason why it is not.
    pub code: String,
    /// The text of its remark: what was done, or the cause and the way out.
    pub message: String,
    /// How each nest is mapped, in a line of words each.
    pub mappings: Vec<String>,
    /// The line of a loop around it with which it is lifted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u32>,
    /// The lines under which the log records its runs. A region goes by its first loop, which may be another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log_lines: Vec<u32>,
    /// The lines under which the log records the regions that it lies in. A function may hold several copies of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<u32>,
    /// The lines that it covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The function in which the user has written it, where `function` does not say that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_in: Option<String>,
    /// Whether a link has compiled the file again. This then replaces what was said when the file was first compiled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_link: bool,
}

/// Some lines of a file, with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    /// The first.
    pub first: u32,
    /// The last.
    pub last: u32,
}

impl Verdict {
    /// `None` if the line is no verdict.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        let verdict: Self = serde_json::from_slice(line).ok()?;
        (verdict.lifted || !verdict.code.is_empty()).then_some(verdict)
    }

    /// Those in a file from `--gridlift-report`, or in the section of an object that holds them.
    pub fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let lines = bytes.split(|byte| b"\n\0".contains(byte));
        lines.filter_map(Self::from_line)
    }

    /// One line of JSON, with its end.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("strings and numbers always serialise") + "\n"
    }
}
