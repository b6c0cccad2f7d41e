//! State that all threads of a process share, and that a forked child starts afresh.
//!
//! A child has none of its parent's threads and may inherit held locks, so it abandons each such value and makes its own.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use super::signals;

/// The forks between the first process and this one.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// A value that costs nothing until it is used, and is never freed.
pub struct PerProcess<T>(AtomicPtr<Owned<T>>);

struct Owned<T> {
    generation: u32,
    value: T,
}

impl<T: Default + Sync> PerProcess<T> {
    /// One without a value.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// This process's value.
    pub fn get(&self) -> &T {
        let known = self.0.load(Acquire);
        // SAFETY: the pointer is null, or leads to a value that is never freed.
        match unsafe { known.as_ref() } {
            Some(owned) if owned.generation == GENERATION.load(Relaxed) => &owned.value,
            _ => self.replace(known),
        }
    }

    #[cold]
    fn replace(&self, known: *mut Owned<T>) -> &T {
        watch_forks();
        let fresh = Box::into_raw(Box::new(Owned {
            generation: GENERATION.load(Relaxed),
            value: T::default(),
        }));
        // The loser of a race leaks an empty value, once.
        let current = self.0.compare_exchange(known, fresh, AcqRel, Acquire);
        // SAFETY: either pointer comes from a box that is never freed.
        unsafe { &(*current.err().unwrap_or(fresh)).value }
    }
}

fn watch_forks() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn begin_generation() {
        GENERATION.fetch_add(1, Relaxed);
    }
    if !IS_WATCHING.swap(true, AcqRel) {
        // SAFETY: the handler only adds to an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(begin_generation)) };
    }
}

/// Initialises a cell, which would stay locked if a signal handler jumped out of that.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let _hold = signals::hold();
        cell.get_or_init(make)
    })
}
