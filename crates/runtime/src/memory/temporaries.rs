//! Has `malloc` keep the memory of arrays that the program allocates and frees at each step.
//!
//! glibc returns the top of its heap to Linux once that is twice as large as the largest block that has been freed. So a step
//! with several temporary arrays takes all their page faults again, and one thread undoes them while the others wait.

use std::alloc::Layout;
use std::hint::black_box;
use std::ops::Range;
use std::sync::Mutex;

use super::{allocator, length, meet};

/// glibc makes a mapping for each block of this size or more, whatever it has seen before.
const ALWAYS_MAPPED_BYTES: u64 = 32 << 20;
/// The largest block that still moves its thresholds.
const MOST_EXAMPLE_BYTES: u64 = ALWAYS_MAPPED_BYTES - (1 << 20);
/// An array is a temporary once it has been found without memory this many times.
const LEAST_SIGHTINGS: u32 = 3;
const MOST_ARRAYS: usize = 32;

static FRESH_ARRAYS: Mutex<FreshArrays> = Mutex::new(FreshArrays::NONE);

/// The latest arrays that had no memory when a loop was about to fill them. None overlaps another.
struct FreshArrays {
    arrays: Vec<FreshArray>,
    /// What `malloc` has been shown so far.
    example_bytes: u64,
}

struct FreshArray {
    range: Range<u64>,
    sightings: u32,
}

impl FreshArrays {
    const NONE: Self = Self {
        arrays: Vec::new(),
        example_bytes: 0,
    };

    /// Returns the size of a block to show to `malloc`, if that has grown.
    fn add(&mut self, range: &Range<u64>) -> Option<u64> {
        let sightings = self
            .arrays
            .extract_if(.., |known| meet(&known.range, range))
            .map(|known| known.sightings)
            .max();
        if self.arrays.len() == MOST_ARRAYS {
            self.arrays.remove(0);
        }
        self.arrays.push(FreshArray {
            range: range.clone(),
            sightings: sightings.unwrap_or(0).saturating_add(1),
        });
        let temporary_bytes: u64 = self
            .arrays
            .iter()
            .filter(|known| known.sightings >= LEAST_SIGHTINGS)
            .map(|known| length(&known.range))
            .sum();
        // Twice this leaves room for the smaller temporaries that no loop has shown.
        let wanted = (temporary_bytes / 4 * 3).min(MOST_EXAMPLE_BYTES);
        (wanted > self.example_bytes).then(|| {
            self.example_bytes = wanted;
            wanted
        })
    }
}

/// Takes note of an array that has no memory yet, and that a loop is about to fill. Signals must be held.
///
/// Freeing one large block, which is never touched, is all it takes. That changes nothing for a program that has set
/// the thresholds itself, or that has another allocator.
pub fn note_fresh(array: &Range<u64>) {
    if length(array) >= ALWAYS_MAPPED_BYTES {
        return;
    }
    let example = FRESH_ARRAYS
        .try_lock()
        .ok()
        .and_then(|mut fresh| fresh.add(array))
        .and_then(|bytes| Layout::array::<u8>(bytes as usize).ok());
    if let Some(layout) = example
        && let Some(block) = black_box(allocator::try_allocate(layout))
    {
        // SAFETY: the block has just been allocated with this layout.
        unsafe { allocator::release(block, layout) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MEBIBYTE: u64 = 1 << 20;

    fn array(number: u64) -> Range<u64> {
        4 * number * MEBIBYTE..4 * (number + 1) * MEBIBYTE
    }

    #[test]
    fn only_arrays_that_keep_losing_their_memory_count() {
        let mut fresh = FreshArrays::NONE;
        assert_eq!((0..100).find_map(|number| fresh.add(&array(number))), None);
        let steps = [0, 1].repeat(5).into_iter();
        let examples = Vec::from_iter(steps.filter_map(|number| fresh.add(&array(number))));
        assert_eq!(examples, [3 * MEBIBYTE, 6 * MEBIBYTE]);
    }
}
