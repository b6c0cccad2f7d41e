//! A forked copy of the process that runs one region's original loops, and then shows its memory.

use std::io;
use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use gridlift_abi::Region;

use crate::guest::signals::with_signals_blocked;
use crate::memory::duplicate::{self, Duplicate, Parent, Side};
use crate::memory::program;
use crate::region::Call;

/// Ends the list of written ranges.
const GO: Range<u64> = 0..0;

/// Set only in a witness.
static DUTY: OnceLock<Duty> = OnceLock::new();

struct Duty {
    region: usize,
    parent: Parent,
    start: Instant,
}

/// The parent's end.
pub struct Witness(Duplicate);

impl Witness {
    /// Forks. The child returns `None`, once it is told to go on into the original loops.
    pub fn call(call: &Call) -> io::Result<Option<Self>> {
        // The child stays inside this closure while it waits, so it takes none of the program's signals meanwhile.
        with_signals_blocked(|| {
            // SAFETY: the child only runs loops, which may allocate.
            let parent = match unsafe { duplicate::fork() }? {
                Side::Parent(child) => return Ok(Some(Self(child))),
                Side::Child(parent) => parent,
            };
            loop {
                match parent.receive() {
                    GO => break,
                    written => program::prepare_for_writes(&written),
                }
            }
            DUTY.get_or_init(|| Duty {
                region: ptr::from_ref(call.region) as usize,
                parent,
                start: Instant::now(),
            });
            Ok(None)
        })
    }

    /// Lets it run, and returns how long the loops took. They are expected to write these ranges.
    pub fn run_original(
        &mut self,
        written: impl Iterator<Item = Range<u64>>,
    ) -> io::Result<Duration> {
        for range in written.chain([GO]) {
            self.0.send(&range)?;
        }
        let nanoseconds = self
            .0
            .wait_for_report()
            .map_err(|_| io::Error::other("the original loop did not finish"))?;
        Ok(Duration::from_nanos(nanoseconds))
    }

    /// Its bytes after the loops, with zeros where nothing is mapped.
    pub fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.0.read(range)
    }
}

/// Whether this process is a witness, in which every region runs its original loops.
pub fn is_witness() -> bool {
    DUTY.get().is_some()
}

/// In the witness of this region, answers the parent and never returns.
pub fn after_original(region: &Region) {
    if let Some(duty) = DUTY.get()
        && duty.region == ptr::from_ref(region) as usize
    {
        let nanoseconds = duty.start.elapsed().as_nanos() as u64;
        duty.parent.show_memory(nanoseconds);
    }
}
