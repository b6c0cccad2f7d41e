//! Starts the runtime's own threads, and lists those of the process.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::mem::{self, MaybeUninit};
use std::os::fd::AsRawFd;
use std::ptr;

use super::affinity::{self, with_all_cores};
use crate::guest::signals::with_signals_blocked;
use crate::guest::worker_stack_bytes;

/// A thread that takes none of the program's signals. Rust's own threads end the program if an allocation fails.
pub struct Thread(libc::pthread_t);

impl Thread {
    /// Starts one on the calling thread's cores, if the system has room for it.
    pub fn start<F: FnOnce() + Send + 'static>(work: F) -> Option<Self> {
        extern "C" fn run<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
            // SAFETY: the name is short enough, and `start` has handed the box over.
            unsafe {
                libc::syscall(libc::SYS_prctl, libc::PR_SET_NAME, c"gridlift".as_ptr());
                Box::from_raw(work.cast::<F>())();
            }
            ptr::null_mut()
        }
        let work = Box::into_raw(Box::new(work));
        let mut attributes = MaybeUninit::uninit();
        let attributes = attributes.as_mut_ptr();
        let mut thread = 0;
        // SAFETY: the attributes are initialised first, and the box goes either to the thread or back here.
        with_signals_blocked(|| unsafe {
            libc::pthread_attr_init(attributes);
            libc::pthread_attr_setstacksize(attributes, worker_stack_bytes() as usize);
            let status = libc::pthread_create(&mut thread, attributes, run::<F>, work.cast());
            libc::pthread_attr_destroy(attributes);
            if status != 0 {
                drop(Box::from_raw(work));
            }
            (status == 0).then(|| Self(thread))
        })
    }

    /// Moves it from one of its cores to another.
    pub fn move_off(&self, core: usize, cores: &[usize]) {
        affinity::move_off(self.0, core, cores);
    }

    /// Waits for its end.
    pub fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
        mem::forget(self);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_detach(self.0) };
    }
}

/// Starts a thread that nothing waits for, and returns whether that worked.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> bool {
    with_signals_blocked(|| with_all_cores(|| Thread::start(work).is_some()))
}

/// Whether the calling thread is the one that the process began with.
pub fn is_main_thread() -> bool {
    // SAFETY: the call has no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::c_long::from(std::process::id()) }
}

/// The kernel's IDs of all threads of the process, or none without `/proc`.
///
/// `fs::read_dir` would bring `opendir` and its like into the link, and a program may have its own of those.
pub fn thread_ids() -> Vec<libc::pid_t> {
    const LENGTH_OFFSET: usize = mem::offset_of!(libc::dirent64, d_reclen);
    const NAME_OFFSET: usize = mem::offset_of!(libc::dirent64, d_name);
    let Ok(folder) = File::open("/proc/self/task") else {
        return Vec::new();
    };
    let mut ids = Vec::new();
    let mut buffer = vec![0_u8; 4096];
    loop {
        // SAFETY: the kernel writes no more than the buffer's length.
        let filled = unsafe {
            libc::syscall(
                libc::SYS_getdents64,
                folder.as_raw_fd(),
                buffer.as_mut_ptr(),
                buffer.len(),
            )
        };
        let Ok(filled @ 1..) = usize::try_from(filled) else {
            return ids;
        };
        let mut entries = &buffer[..filled];
        while !entries.is_empty() {
            let name = CStr::from_bytes_until_nul(&entries[NAME_OFFSET..]).unwrap_or_default();
            ids.extend(name.to_string_lossy().parse::<libc::pid_t>());
            entries = &entries
                [u16::from_ne_bytes([entries[LENGTH_OFFSET], entries[LENGTH_OFFSET + 1]]).into()..];
        }
    }
}
