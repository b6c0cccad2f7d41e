//! The one pool that all regions of a process use.

use std::sync::OnceLock;

use super::{Pool, cores};
use crate::guest::{PerProcess, once};
use crate::settings::DeviceRequest;
use crate::{board, settings};

static POOL: PerProcess<OnceLock<Pool>> = PerProcess::new();

/// The pool, which starts its threads as they are needed.
pub fn pool() -> &'static Pool {
    let settings = settings::current();
    once(POOL.get(), || {
        let pool = Pool::new(settings.threads.unwrap_or_else(|| cores(settings.job)))
            .recording(settings.records_tasks)
            .posting_jobs(board::current().map(|board| &board.has_job));
        if settings.threads.is_none() && settings.request == DeviceRequest::Auto {
            pool.giving_way()
        } else {
            pool
        }
    })
}

/// Whether the pool has started its threads.
pub fn has_workers() -> bool {
    POOL.get().get().is_some_and(Pool::is_warm)
}

/// Ends the pool's threads, if it has any.
pub fn dismiss_workers() {
    POOL.get().get().into_iter().for_each(Pool::dismiss);
}
