//! The contract between a lifted object and the runtime.
//!
//! An object describes each region with a [`Region`] and refers, weakly, to one symbol: [`ENTRY_SYMBOL`]. The runtime
//! chooses a place and calls that place's [`Plan`], generated code that walks the region's sequential control flow
//! and asks for everything else through [`Services`]. Users keep objects, so a layout here never changes: a new
//! service goes at the end of its table, and anything else takes a new entry symbol.
#![no_std]

mod guards;
mod memory;
mod outer;
mod partition;
mod region;
mod services;

pub use guards::{
    Action, Allocate, Binding, GUARDS_SYMBOL, Guards, Heap, LEAST_BULK_BYTES, Manner, Release,
    Spot, TWIN_SECTION, Touch, Twin,
};
pub use memory::{Cut, Reach, USE_DIMENSIONS, Use};
pub use outer::{
    Advance, Checks, Iterations, OuterLoop, Replay, StampedCopy, VECTOR_LANES, VectorIterations,
    VectorTask, workspace,
};
pub use partition::{Claim, Partition};
pub use region::{
    AfterOriginal, Estimate, ExtendedRegionState, FullRegionState, Image, ImageKind, Kernel,
    Parameter, Region, RegionState,
};
pub use services::{Band, Candidate, Launch, Plan, Run, Services, Sweep, Task, TaskSet};

/// The name of the runtime's [`Entry`].
pub const ENTRY_SYMBOL: &str = "gridlift_run_v1";

/// The unused bytes between two threads' private arrays. Intel's cores prefetch into the next page, and would otherwise
/// keep taking lines from each other, which makes a histogram on two threads as slow as on one.
pub const PRIVATE_GAP_BYTES: u64 = 8192;

/// The file in the runtime's cache folder that holds the winners of `gridlift tune`.
pub const TUNING_FILE: &str = "tuning.jsonl";

/// Runs a region somewhere faster. `frame` holds its inputs and receives its outputs, and is opaque to the runtime.
///
/// Returns `false`, with the program's memory and `errno` untouched, if the caller must run the original loops.
pub type Entry =
    unsafe extern "C" fn(region: &'static Region, frame: *mut u8, estimate: &Estimate) -> bool;
