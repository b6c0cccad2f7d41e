//! Faults on request, which test their containment. `GRIDLIFT_INJECT_FAULT=KIND:FUNCTION` names one.

use gridlift_llvm::Item;

const VARIABLE: &str = "GRIDLIFT_INJECT_FAULT";

/// Whether a fault of this kind is wanted in a function.
pub fn is_requested(kind: &str, function: &str) -> bool {
    std::env::var(VARIABLE).is_ok_and(|request| request.split_once(':') == Some((kind, function)))
}

/// Panics outside any region, if that is wanted for a file with one of these functions.
pub fn fail_file_if_requested(functions: &[Item]) {
    let is_doomed = |function: &Item| is_requested("file", &function.name());
    assert!(!functions.iter().any(is_doomed), "a fault is injected");
}
