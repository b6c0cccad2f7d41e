//! Faults on request, which test their containment. `GRIDLIFT_INJECT_FAULT=KIND:FUNCTION` names one.

const VARIABLE: &str = "GRIDLIFT_INJECT_FAULT";

/// Whether a fault of this kind is wanted in a function.
pub fn is_requested(kind: &str, function: &str) -> bool {
    std::env::var(VARIABLE).is_ok_and(|request| request.split_once(':') == Some((kind, function)))
}
