//! While the calls of an outer loop are small, the loops inside it do not come to the runtime.
//!
//! They have less work still. But their estimates guess the same bounds, so each would take its own time to find that out.

use std::cell::Cell;
use std::mem;
use std::sync::Mutex;

use gridlift_abi::Region;

use crate::choice::LEAST_WORK;
use crate::guest::signals;
use crate::region::{self, Call};

thread_local! {
    /// The place for the loops inside the small call that this thread is in.
    static OPEN: Cell<Option<&'static Parking>> = const { Cell::new(None) };
}

/// The loops inside one outer loop that are kept from the runtime.
#[derive(Default)]
pub struct Parking(Mutex<Vec<Parked>>);

struct Parked(&'static Region);

// SAFETY: a region's description is never written, and its state is atomic.
unsafe impl Send for Parked {}

impl Parking {
    /// Takes the loops that this thread meets until it [closes](close) the place.
    pub fn open(&'static self) {
        OPEN.set(Some(self));
    }

    /// Lets the loops come to the runtime again.
    pub fn release(&self) {
        let parked = self.0.try_lock().map(|mut parked| mem::take(&mut *parked));
        for Parked(region) in parked.unwrap_or_default() {
            region::skip_below(region, LEAST_WORK);
        }
    }
}

/// Comes at the end of the small call.
pub fn close() {
    OPEN.set(None);
}

/// Whether the call lies inside a small one. Its loop is then parked.
pub fn takes(call: &Call) -> bool {
    let Some(parking) = OPEN.get().filter(|_| call.has(Region::IS_FALLBACK)) else {
        return false;
    };
    let _hold = signals::hold();
    if let Ok(mut parked) = parking.0.try_lock() {
        parked.push(Parked(call.region));
        call.skip_below(f64::INFINITY);
    }
    true
}
