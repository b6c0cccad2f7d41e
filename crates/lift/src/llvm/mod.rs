//! Handles to LLVM's objects. They stay valid while the pass that received the module runs.

mod read;
mod shim;

pub use read::{Block, Item, Layout, Module, Ty};
pub(crate) use shim::{Aliases, RawExit, RawField, RawMemo, RawWaiting, divert};
pub use shim::{Linker, register};
