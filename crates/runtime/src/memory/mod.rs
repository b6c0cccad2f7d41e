//! The program's memory: the boxes that plans declare, whether they overlap, and reaching the bytes.

mod access;
pub mod allocator;
pub mod arena;
mod block;
pub mod duplicate;
pub mod huge_pages;
pub mod mappings;
mod overlap;
pub mod program;
mod reservation;
mod rows;
mod shape;
pub mod temporaries;

use std::ops::Range;

pub use access::Access;
pub use block::Block;
pub use overlap::{find_overlap, needs_each_row};
pub use reservation::Reservation;
pub use rows::{Row, Rows};
pub use shape::Shape;

/// Whether two ranges share a byte. Neither may be empty.
pub fn meet(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether every byte of `inner` is in `outer`.
pub fn encloses(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The least range around both.
pub fn span(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

/// The bytes that both have.
pub fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The bytes in a range.
pub fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// The indices of `part` in a copy that begins at address `start`.
pub fn within(start: u64, part: &Range<u64>) -> Range<usize> {
    (part.start - start) as usize..(part.end - start) as usize
}

/// Sorts ranges, and joins those with at most `gap` bytes between them.
pub fn coalesce(ranges: impl IntoIterator<Item = Range<u64>>, gap: u64) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end + gap;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    ranges
}
