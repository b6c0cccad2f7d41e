//! Passes on GPU kernels in LLVM IR, and code generation for NVIDIA, AMD and OpenCL devices.
//!
//! [`Pass`] works on anyone's GPU module. [`compile`] takes Gridlift's vendor-neutral kernels through all the passes
//! to device code. Nothing here knows about regions.

mod analysis;
mod error;
mod passes;
mod targets;
mod vendor;

pub use error::Error;
pub use gridlift_llvm::{Context, Module, OwnedModule, exit_on_fatal_errors};
pub use passes::{Pass, walk_order};
pub use targets::{Settings, Target, compile};
