//! The functions of `shim/shortcut.cpp`: a way past the regions of a short function.
//!
//! A call of a few nanoseconds notices the estimates, and the registers that its function saves for the runtime's sake. So such
//! a function keeps its body as it was written. It starts by comparing the product of its sizes with a limit in memory, below which no region would be
//! taken, and hands the larger calls to a second function that has the regions. It also remembers the sizes of a larger call in
//! which that function has had nothing to do, or only loops that the runtime has found brief. A body with nested loops lies in a third function, which both call.

use std::ffi::{CStr, c_char};
use std::mem::offset_of;

use gridlift_abi::{ENTRY_SYMBOL, FullRegionState, Region, RegionState};

use crate::Item;

/// The positions of fields in a [`Region`].
const FLAGS_FIELD: u32 = 3;
const STATE_FIELD: u32 = 10;
const TIDY_UP: &CStr = c"sroa,early-cse,simplifycfg";

/// A region or an outer loop of the function.
#[repr(C)]
struct Gate {
    /// Its call of the runtime.
    call: Item,
    state: Item,
    /// Where the state has the function to call after the original loops.
    hook_offset: usize,
    /// Where it has the word that says whether the calls are brief.
    brief_offset: usize,
    /// Where it has the word that says whether the function has rested.
    rested_offset: usize,
    /// Whether the runtime only raises its threshold when it raises those of all others.
    speaks_for_all: bool,
    /// Whether it lies in another, whose estimate includes its work.
    is_inner: bool,
    /// Whether its estimate guesses the length of no loop, or it leaves its loops to gates with estimates of their own.
    is_counted: bool,
}

unsafe extern "C" {
    fn gridlift_shim_suits_shortcut(function: Item) -> bool;
    fn gridlift_shim_private_copy(function: Item, suffix: *const c_char) -> Item;
    fn gridlift_shim_add_shortcut(
        host: Item,
        plain: Item,
        tidied: Item,
        runtime: Item,
        gates: *const Gate,
        gate_count: usize,
        least_work: f64,
        resting_calls: u32,
    ) -> bool;
}

/// A function, and its copy from before any region was put in place.
pub struct Shortcut {
    /// The function.
    pub host: Item,
    plain: Item,
}

impl Shortcut {
    /// Returns `None` for a function that is long, or that cannot have a copy.
    pub fn prepare(host: Item) -> Option<Self> {
        // SAFETY: the handle is a live function with a body.
        let suits = unsafe { gridlift_shim_suits_shortcut(host) };
        suits.then(|| Self {
            host,
            plain: private_copy(host, c".lifted"),
        })
    }

    /// Adds the test, unless some size is not known at the function's start.
    pub fn install(self) {
        let Some(runtime) = self.host.module().function(ENTRY_SYMBOL) else {
            return self.discard();
        };
        let tidied = private_copy(self.host, c".tidied");
        tidied.run_passes(TIDY_UP);
        let calls = (self.host.blocks().into_iter())
            .flat_map(|block| block.instructions())
            .filter(|instruction| instruction.calls(ENTRY_SYMBOL));
        let gates: Option<Vec<Gate>> = calls.map(Gate::of).collect();
        // SAFETY: the handles are live, and the copies have the host's type.
        let is_added = gates.is_some_and(|gates| unsafe {
            gridlift_shim_add_shortcut(
                self.host,
                self.plain,
                tidied,
                runtime,
                gates.as_ptr(),
                gates.len(),
                RegionState::LEAST_WORK,
                FullRegionState::RESTING_CALLS,
            )
        });
        tidied.erase();
        if !is_added {
            self.discard();
        }
    }

    /// Removes the copy.
    pub fn discard(self) {
        self.plain.erase();
    }
}

impl Gate {
    /// That of a call of the runtime.
    fn of(call: Item) -> Option<Self> {
        let descriptor = Some(call.operand(0))
            .filter(|own| own.is_read_only_variable())?
            .operand(0);
        let flags = descriptor.element(FLAGS_FIELD)?.integer()? as u32;
        Some(Self {
            call,
            state: descriptor.element(STATE_FIELD)?,
            hook_offset: offset_of!(RegionState, after_original),
            brief_offset: offset_of!(FullRegionState, is_brief),
            rested_offset: offset_of!(FullRegionState, has_rested),
            speaks_for_all: flags & (Region::IS_FALLBACK | Region::HOLDS_REGIONS) == 0,
            is_inner: flags & (Region::IS_FALLBACK | Region::IS_PREFERRED) != 0,
            is_counted: flags & (Region::IS_COUNTED | Region::PREFERS_OUTER_LOOPS) != 0,
        })
    }
}

fn private_copy(function: Item, suffix: &CStr) -> Item {
    // SAFETY: the handle is a live function with a body.
    unsafe { gridlift_shim_private_copy(function, suffix.as_ptr()) }
}
