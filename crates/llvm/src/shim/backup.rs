//! The functions of `shim/backup.cpp`: a way back from changes to a module.

use std::ffi::c_void;

use crate::{Item, Module};

unsafe extern "C" {
    fn gridlift_shim_open_backup(module: Module) -> *mut c_void;
    fn gridlift_shim_save_function(backup: *mut c_void, function: Item);
    fn gridlift_shim_restore(backup: *mut c_void);
    fn gridlift_shim_close_backup(backup: *mut c_void);
    fn gridlift_shim_spoil(function: Item);
}

/// What a module was like. Dropping it keeps the changes.
pub struct Backup(*mut c_void);

impl Backup {
    /// Notes which globals the module has.
    pub fn of(module: Module) -> Self {
        // SAFETY: the handle is a live module.
        Self(unsafe { gridlift_shim_open_backup(module) })
    }

    /// Copies the function that holds an instruction, before it changes.
    pub fn save_function_of(&mut self, instruction: Item) {
        let function = instruction
            .block()
            .expect("an instruction lies in a block")
            .function();
        // SAFETY: this owns the backup, and the handle is a live function.
        unsafe { gridlift_shim_save_function(self.0, function) }
    }

    /// Gives the saved functions their old bodies, and removes every global that has been added.
    ///
    /// # Safety
    /// No handle to what was in those bodies, or to an added global, may be used afterwards.
    pub unsafe fn restore(self) {
        // SAFETY: this owns the backup, and the caller forgets what is removed.
        unsafe { gridlift_shim_restore(self.0) }
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        // SAFETY: this owns the backup, whose copies nothing else refers to.
        unsafe { gridlift_shim_close_backup(self.0) }
    }
}

impl Item {
    /// Makes a function invalid, to test the way back.
    pub fn spoil(self) {
        assert!(
            self.entry_block().is_some(),
            "only a function with a body can be spoilt"
        );
        // SAFETY: the handle is a live function with a body.
        unsafe { gridlift_shim_spoil(self) }
    }
}
