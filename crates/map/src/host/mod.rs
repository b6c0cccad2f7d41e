//! The code that the host runs: the test before the original loops, and the plans.

pub mod arguments;
pub mod entry;
pub mod estimate;
pub mod flags;
pub mod in_place;
mod narrow;
pub mod outline;
pub mod plan;
pub mod services;
mod simulated_time;
mod slices;
mod small_nests;
