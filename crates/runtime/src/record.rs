//! What the runtime keeps about each region between calls.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

use gridlift_abi::Region;

use crate::bypass::Bypass;
use crate::choice::{Census, History, Savings};
use crate::region::Call;
use crate::{host, outer};

/// One region's.
pub struct Record {
    /// Unique in the process, even if another library is later loaded at the region's address.
    pub id: u64,
    /// The times seen so far.
    pub history: Mutex<History>,
    /// What a GPU would have saved, if the clock has no say in that.
    pub savings: Savings,
    /// The calls that have come from plain code.
    pub census: Census,
    /// The threads that are timing its original loops.
    pub timers: AtomicU32,
    /// Whether any thread but the main one has been seen to call it.
    has_other_callers: AtomicBool,
    /// The calls that need no look.
    pub bypass: Bypass,
    /// What is known about an outer loop's calls.
    pub outer: outer::Notes,
}

impl Record {
    fn new(id: u64) -> Self {
        Self {
            id,
            history: Mutex::default(),
            bypass: Bypass::default(),
            savings: Savings::default(),
            census: Census::default(),
            timers: AtomicU32::new(0),
            has_other_callers: AtomicBool::new(false),
            outer: outer::Notes::default(),
        }
    }

    /// Whether this thread is the main one, and no other has ever asked. Several would take a count from each other's caches.
    pub fn is_only_called_by_main_thread(&self) -> bool {
        thread_local! {
            static IS_MAIN_THREAD: bool = host::is_main_thread();
        }
        if !IS_MAIN_THREAD.with(bool::clone) {
            self.has_other_callers.store(true, Ordering::Relaxed);
        }
        !self.has_other_callers.load(Ordering::Relaxed)
    }
}

impl Call<'_> {
    /// The region's record, if it has one yet.
    pub fn recorded(&self) -> Option<&'static Record> {
        // SAFETY: the pointer is only ever set to a record, and a record is never freed.
        unsafe {
            self.state()
                .private
                .load(Ordering::Acquire)
                .cast::<Record>()
                .as_ref()
        }
    }

    /// The region's record, made on first use.
    pub fn record(&self) -> &'static Record {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let slot = &self.state().private;
        if slot.load(Ordering::Acquire).is_null() {
            let record = Record::new(NEXT_ID.fetch_add(1, Ordering::Relaxed));
            // The loser of a race leaks a few bytes, once.
            let record = Box::into_raw(Box::new(record)).cast();
            let _ =
                slot.compare_exchange(ptr::null_mut(), record, Ordering::AcqRel, Ordering::Acquire);
        }
        // SAFETY: the pointer is set by now, and a record is never freed.
        unsafe { &*slot.load(Ordering::Acquire).cast() }
    }
}

/// Gives up what is known of a region, which an escape from a call may have left locked or half written.
pub fn renew(region: &Region) {
    // SAFETY: a region's state is static.
    let slot = unsafe { &(*region.state).private };
    // SAFETY: the pointer is only ever set to a record, and a record is never freed.
    if let Some(old) = unsafe { slot.load(Ordering::Acquire).cast::<Record>().as_ref() } {
        slot.store(
            Box::into_raw(Box::new(Record::new(old.id))).cast(),
            Ordering::Release,
        );
    }
}
