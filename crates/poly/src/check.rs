//! What the guard of a nest must establish.

use gridlift_ir::Value;

/// Something that must hold at run time.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    /// What must hold.
    pub condition: Value,
    /// What it means if it does not.
    pub otherwise: &'static str,
}

/// The checks of one nest.
#[derive(Default)]
pub(crate) struct Checks {
    /// Those that need no inspector.
    pub direct: Vec<Check>,
    pub inspected: Vec<Check>,
}
