//! The generators of the C library whose state the caller keeps. A program may have its own under the same names.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::outcome::{Reason, Result};

unsafe extern "C" {
    fn rand_r(seed: *mut u32) -> i32;
}

static ARE_READY: AtomicBool = AtomicBool::new(false);

/// The start of the shared object that holds a function.
fn object_of(function: *const ()) -> Option<*mut c_void> {
    let mut found = MaybeUninit::uninit();
    // SAFETY: it fills the structure if it succeeds.
    unsafe {
        (libc::dladdr(function.cast(), found.as_mut_ptr()) != 0)
            .then(|| found.assume_init().dli_fbase)
    }
}

/// Gets them ready for several threads, unless one is not the library's.
pub fn prepare_generators() -> Result<()> {
    if ARE_READY.load(Ordering::Acquire) {
        return Ok(());
    }
    let library = object_of(libc::gnu_get_libc_version as *const ());
    let generators = [
        libc::erand48 as *const (),
        libc::nrand48 as *const (),
        libc::jrand48 as *const (),
        rand_r as *const (),
    ];
    if library.is_none() || generators.iter().any(|&own| object_of(own) != library) {
        return Err(
            Reason::Guard.because("its generator of random numbers may not be the C library's")
        );
    }
    // The first call stores their constants, which two threads must not do at once.
    let mut state = [0; 3];
    // SAFETY: the state has the three words that it needs.
    unsafe { libc::nrand48(state.as_mut_ptr()) };
    ARE_READY.store(true, Ordering::Release);
    Ok(())
}
