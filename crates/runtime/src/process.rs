//! The state that all regions of a process share.
//!
//! A forked child has none of the parent's threads and may inherit held locks, so it abandons this state and makes
//! its own.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

use gridlift_board::Board;

use crate::board;
use crate::choice::WarmUp;
use crate::gpu::SharedGpus;
use crate::guest::signals;
use crate::host::{self, Pool};
use crate::outer::Workspaces;
use crate::settings::{DeviceRequest, Settings};
use crate::visit::Callers;

static CURRENT: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());

/// Everything shared. Each part costs nothing until it is used.
#[derive(Default)]
pub struct Process {
    settings: OnceLock<Settings>,
    pool: OnceLock<Pool>,
    board: OnceLock<Option<&'static Board>>,
    /// What the pool's threads need for outer loops.
    pub workspaces: Workspaces,
    /// How long calls must still run as written.
    pub warm_up: WarmUp,
    /// The threads that keep the workers alive.
    pub callers: Callers,
    /// One transaction runs at a time.
    pub gpus: SharedGpus,
    /// Whether a thread is opening the GPU in the background.
    pub gpu_is_starting: AtomicBool,
    /// The threads that are compiling kernels for it.
    pub gpu_compiles: AtomicUsize,
}

impl Process {
    /// This process's state.
    pub fn current() -> &'static Self {
        static WATCHING_FORKS: AtomicBool = AtomicBool::new(false);
        if CURRENT.load(Ordering::Acquire).is_null() {
            if !WATCHING_FORKS.swap(true, Ordering::AcqRel) {
                // SAFETY: the handler only stores to an atomic.
                unsafe { libc::pthread_atfork(None, None, Some(forget_in_child)) };
            }
            // The loser of a race leaks an empty state, once.
            let fresh = Box::into_raw(Box::default());
            let _ = CURRENT.compare_exchange(
                ptr::null_mut(),
                fresh,
                Ordering::AcqRel,
                Ordering::Acquire,
            );
        }
        // SAFETY: the pointer is set by now, and a state is never freed.
        unsafe { &*CURRENT.load(Ordering::Acquire) }
    }

    /// The user's settings.
    pub fn settings(&self) -> &Settings {
        once(&self.settings, Settings::from_environment)
    }

    /// What `gridlift profile` reads, if the process runs under that.
    pub fn board(&self) -> Option<&'static Board> {
        let folder = self.settings().boards.as_deref()?;
        *once(&self.board, || board::create(folder))
    }

    /// The thread pool, which starts its threads as they are needed.
    pub fn pool(&self) -> &Pool {
        let settings = self.settings();
        once(&self.pool, || {
            let pool = Pool::new(
                settings
                    .threads
                    .unwrap_or_else(|| host::cores(settings.job)),
            )
            .recording(settings.records_tasks)
            .posting_jobs(self.board().map(|board| &board.has_job));
            if settings.threads.is_none() && settings.request == DeviceRequest::Auto {
                pool.giving_way()
            } else {
                pool
            }
        })
    }

    /// Whether the pool has started its threads.
    pub fn has_workers(&self) -> bool {
        self.pool.get().is_some_and(Pool::is_warm)
    }

    /// Ends the pool's threads, if it has any.
    pub fn dismiss_workers(&self) {
        self.pool.get().into_iter().for_each(Pool::dismiss);
    }

    /// Whether a driver is open, or is being opened.
    pub fn may_have_a_driver(&self) -> bool {
        self.gpu_is_starting.load(Ordering::Acquire)
            || self
                .gpus
                .try_lock()
                .is_none_or(|mut gpus| gpus.opened().is_some())
    }
}

/// Initialises a cell, which would stay locked if a signal handler jumped out of that.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let _hold = signals::hold();
        cell.get_or_init(make)
    })
}

extern "C" fn forget_in_child() {
    CURRENT.store(ptr::null_mut(), Ordering::Release);
}
