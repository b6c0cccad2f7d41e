//! The lock that lets one thread at a time use the device.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Gpus;
use crate::guest::escape::{self, OnEscape};
use crate::guest::{PerProcess, signals};

/// The process's [`Gpus`].
#[derive(Default)]
pub struct SharedGpus(Mutex<Gpus>);

/// The lock is released even if a signal handler jumps out of the call.
pub struct HeldGpus<'a>(OnEscape<MutexGuard<'a, Gpus>>);

/// This process's. One transaction runs at a time.
pub fn shared() -> &'static SharedGpus {
    static GPUS: PerProcess<SharedGpus> = PerProcess::new();
    GPUS.get()
}

impl SharedGpus {
    /// Waits for them.
    pub fn lock(&self) -> HeldGpus<'_> {
        let _hold = signals::hold_handlers();
        HeldGpus(escape::dropped(
            self.0.lock().unwrap_or_else(PoisonError::into_inner),
        ))
    }

    /// `None` if another thread has them.
    pub fn try_lock(&self) -> Option<HeldGpus<'_>> {
        self.0
            .try_lock()
            .ok()
            .map(|guard| HeldGpus(escape::dropped(guard)))
    }
}

impl Deref for HeldGpus<'_> {
    type Target = Gpus;

    fn deref(&self) -> &Gpus {
        &self.0
    }
}

impl DerefMut for HeldGpus<'_> {
    fn deref_mut(&mut self) -> &mut Gpus {
        &mut self.0
    }
}
