//! The function of `shim/trips.cpp`.

use std::ffi::c_void;

use crate::{Block, Loops};

unsafe extern "C" {
    fn gridlift_shim_most_trips(loops: *mut c_void, header: Block) -> u64;
}

impl Loops {
    /// The most iterations that a loop's tests and the sizes of its variables allow. It is `u64::MAX` if they allow any.
    pub fn most_trips(&self, header: Block) -> u64 {
        // SAFETY: the block belongs to the function of this analysis.
        unsafe { gridlift_shim_most_trips(self.0, header) }
    }
}
