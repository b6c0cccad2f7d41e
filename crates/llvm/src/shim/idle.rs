//! The functions of `shim/idle.cpp` and `shim/skip.cpp`.

use std::ffi::c_void;

use crate::{Block, Loops};

unsafe extern "C" {
    fn gridlift_shim_has_idle_iterations(loops: *mut c_void, header: Block) -> bool;
    fn gridlift_shim_skip_idle_iterations(header: Block);
}

impl Loops {
    /// Whether a light test of arrays can show that later iterations of a loop will be idle.
    pub fn has_idle_iterations(&self, header: Block) -> bool {
        // SAFETY: the block belongs to the function of this analysis.
        unsafe { gridlift_shim_has_idle_iterations(self.0, header) }
    }
}

/// Adds that test to the loop with this header.
pub fn skip_idle_iterations(header: Block) {
    // SAFETY: the handle is a live block, and no block or instruction of the loop is removed.
    unsafe { gridlift_shim_skip_idle_iterations(header) }
}
