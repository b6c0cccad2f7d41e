//! What the plugin tells `gridlift report` about each loop.

use serde::{Deserialize, Serialize};

/// An object with a lifted region keeps its verdicts in this section, one line each.
pub const VERDICT_SECTION: &str = ".gridlift.loops";

/// What became of one loop nest.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// The source file, as the log names it.
    pub file: String,
    /// The line of the outermost loop, or 0. For a region it is the line that the log gives.
    pub line: u32,
    /// The symbol that holds the loop after inlining.
    pub function: String,
    /// Whether it is now a region.
    pub lifted: bool,
    /// The stable name of the reason why it is not.
    pub code: String,
    /// The text of its remark: what was done, or the cause and the way out.
    pub message: String,
    /// How each nest is mapped, in a line of words each.
    pub mappings: Vec<String>,
}

impl Verdict {
    /// One line of JSON, with its end.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("strings and numbers always serialise") + "\n"
    }
}
