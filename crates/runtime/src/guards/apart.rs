//! Replays a journal in a forked copy of the process.
//!
//! A replay takes memory back to an earlier time. That must not happen here while MPI may read or fill a buffer.

use std::io;
use std::ops::Range;

use super::journal::{Journal, give_up};
use crate::host::Copier;
use crate::memory::duplicate::{self, Duplicate, Side};
use crate::memory::{Block, length, program};

const CHUNK_BYTES: u64 = 1 << 20;

/// Gives the host's memory the lost results, which lie in `ranges`. Only bytes that the replay changes are written.
///
/// The ranges must lie within the program's objects, since the replay also changes the records of `malloc`.
pub fn replay(journal: Journal, ranges: &[Range<u64>], copier: fn() -> Copier<'static>) {
    // SAFETY: the child runs loops, on a pool of its own.
    let taken = match unsafe { duplicate::fork() } {
        Ok(Side::Child(parent)) => {
            let before = packed_copy(ranges);
            journal.replay(copier());
            parent.show_memory(before.range().start)
        }
        Ok(Side::Parent(child)) => take_changes(child, ranges),
        Err(error) => Err(error),
    };
    if let Err(error) = taken {
        give_up(&format!("no process could compute them again ({error})"));
    }
}

/// The bytes of all ranges, one after the other.
fn packed_copy(ranges: &[Range<u64>]) -> Block {
    let Ok(mut copy) = Block::new(ranges.iter().map(length).sum()) else {
        give_up("the host has no memory to compute them again")
    };
    let mut rest = &mut copy[..];
    for range in ranges {
        let (part, later) = rest.split_at_mut(length(range) as usize);
        // SAFETY: the range lies within an object of the program's.
        part.copy_from_slice(unsafe { program::bytes(range.clone()) });
        rest = later;
    }
    copy
}

fn take_changes(mut child: Duplicate, ranges: &[Range<u64>]) -> io::Result<()> {
    let mut copy = child.wait_for_report()?;
    for range in ranges {
        for start in range.clone().step_by(CHUNK_BYTES as usize) {
            let bytes = CHUNK_BYTES.min(range.end - start);
            let before = child.read(copy..copy + bytes)?;
            let after = child.read(start..start + bytes)?;
            // SAFETY: the program's loops write the bytes that differ.
            unsafe { program::store_differences(start, &before, &after) };
            copy += bytes;
        }
    }
    Ok(())
}
