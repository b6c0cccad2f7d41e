//! Where a loop is, as verdicts and the log name it.

use gridlift_lift::Position;
use gridlift_llvm::Item;
use gridlift_options::Verdict;

pub fn file_of(function: Item, position: Position) -> String {
    Some(position.file())
        .filter(|file| !file.is_empty())
        .unwrap_or_else(|| function.module().source_file())
}

/// A verdict that only names its loop.
pub fn about(function: Item, position: Position) -> Verdict {
    Verdict {
        file: file_of(function, position),
        line: position.line(),
        function: function.name(),
        ..Verdict::default()
    }
}
