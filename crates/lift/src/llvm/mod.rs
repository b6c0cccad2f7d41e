//! Handles to LLVM's objects. They stay valid while the pass that received the module runs.

mod backup;
mod build;
mod guards;
mod idle;
mod location;
mod outline;
mod read;
mod shim;
mod shortcut;
mod units;
mod vectors;

pub use backup::Backup;
pub(crate) use build::{Builder, Global};
pub(crate) use guards::{Crossing, Loops, Sweep};
pub(crate) use idle::skip_idle_iterations;
pub(crate) use location::Location;
pub use outline::keep_aliases;
pub(crate) use outline::{LoopCopy, separate};
pub use read::{Block, Item, Layout, Module, Ty};
pub(crate) use shim::{Aliases, Diversion, Edge, RawExit, RawField, RawMemo, RawWaiting};
pub use shim::{Linker, is_linking, register};
pub use shortcut::Shortcut;
pub use units::{Imports, UnitError};
