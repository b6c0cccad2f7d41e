//! Keeps what some iterations are about to overwrite, so that they can be taken back.

use std::ops::Range;
use std::ptr;

use gridlift_summary::{Dimension, Observations, Plan, Span};

use super::inspection;
use crate::memory::{Reservation, encloses, huge_pages, length};
use crate::outcome::Result;

/// An entry is the old bytes, padded to whole words, and then their address and their number.
const TRAILER_BYTES: u64 = 16;
const WORD: u64 = 8;

#[derive(Default)]
pub struct UndoLog {
    space: Reservation,
    used: Range<u64>,
}

/// The bytes that one iteration's share of a span takes in the log, run by run.
fn bytes_by_runs(span: &Span) -> i128 {
    let one = span.run + i128::from(TRAILER_BYTES + WORD);
    span.dimensions.iter().fold(one, |bytes, dimension| {
        bytes.saturating_mul(dimension.count)
    })
}

/// Whether consecutive iterations write one run together. Gaps are never kept, as they may be another iteration's.
fn is_dense(span: &Span) -> bool {
    span.key.is_none()
        && span.digits.is_empty()
        && span.dimensions.is_empty()
        && span.stride.abs() <= span.run
}

/// A read of a page without memory maps the shared page of zeros, and the write that follows must then interrupt every core.
fn touch_if_fresh(bytes: &Range<u64>, fresh: &[Range<u64>]) {
    if fresh.iter().any(|array| encloses(array, bytes)) {
        huge_pages::touch(bytes);
    }
}

/// The most that one iteration adds to the log.
pub fn bytes_per_iteration(writes: &[Span]) -> u64 {
    let of_stretch = |spans: &[Span]| {
        spans
            .iter()
            .map(bytes_by_runs)
            .fold(0, i128::saturating_add)
    };
    let most = writes
        .chunk_by(|a, b| a.iterations == b.iterations)
        .map(of_stretch)
        .max();
    most.unwrap_or_default().try_into().unwrap_or(u64::MAX)
}

/// The most that all iterations add to the log, if they run in at most this many chunks.
pub fn bytes_of_call(plan: &Plan, chunks: u64) -> u64 {
    let of_span = |span: &Span| {
        let iterations = i128::from(length(&span.iterations));
        if is_dense(span) {
            iterations * span.stride.abs() + i128::from(chunks) * bytes_by_runs(span)
        } else {
            iterations.saturating_mul(bytes_by_runs(span))
        }
    };
    let all = plan
        .writes
        .iter()
        .map(of_span)
        .fold(0, i128::saturating_add);
    all.try_into().unwrap_or(u64::MAX)
}

impl UndoLog {
    pub fn reserve(&mut self, bytes: u64) -> Result<()> {
        let start = self.space.at_least(bytes)?.start;
        self.used = start..start;
        Ok(())
    }

    pub fn clear(&mut self) {
        self.used.end = self.used.start;
    }

    /// # Safety
    /// A fault must be survivable. The writes are sorted by their stretches.
    pub unsafe fn save(
        &mut self,
        writes: &[Span],
        iterations: &Range<u64>,
        observations: &Observations,
        fresh: &[Range<u64>],
    ) {
        let later =
            &writes[writes.partition_point(|span| span.iterations.end <= iterations.start)..];
        for span in later
            .iter()
            .take_while(|span| span.iterations.start < iterations.end)
        {
            let own = span.iterations.start.max(iterations.start)
                ..span.iterations.end.min(iterations.end);
            // SAFETY: the caller's promise.
            unsafe {
                let start_of = |iteration| {
                    span.start
                        + span.offset(iteration, observations, |t, at| inspection::entry(t, at))
                };
                let [first, last] = [own.start, own.end - 1].map(start_of);
                let all = first.min(last)..first.max(last) + span.extent();
                if span.key.is_none() && span.extent() <= span.stride.abs() {
                    touch_if_fresh(&(all.start as u64..all.end as u64), fresh);
                }
                if is_dense(span) {
                    self.push(all, span);
                } else {
                    own.for_each(|iteration| {
                        self.push_runs(start_of(iteration), &span.dimensions, span)
                    });
                }
            }
        }
    }

    unsafe fn push_runs(&mut self, start: i128, dimensions: &[Dimension], span: &Span) {
        // SAFETY: as for `save`.
        unsafe {
            match dimensions.split_last() {
                Some((last, inner)) => (0..last.count)
                    .for_each(|i| self.push_runs(start + i * last.stride, inner, span)),
                None => self.push(start..start + span.run, span),
            }
        }
    }

    unsafe fn push(&mut self, bytes: Range<i128>, span: &Span) {
        let [start, end] = [bytes.start, bytes.end]
            .map(|at| at.clamp(span.hull.start.into(), span.hull.end.into()) as u64);
        let trailer = self.used.end + (end - start).next_multiple_of(WORD);
        // SAFETY: as for `save`. An entry only counts once it is whole.
        unsafe {
            ptr::copy_nonoverlapping(
                start as *const u8,
                self.used.end as *mut u8,
                (end - start) as usize,
            );
            (trailer as *mut [u64; 2]).write([start, end - start]);
            ptr::write_volatile(&mut self.used.end, trailer + TRAILER_BYTES);
        }
    }

    /// Puts back what has changed. The rest is left alone, as a span may hold bytes that are read-only.
    pub fn restore(&mut self) {
        while !self.used.is_empty() {
            let trailer = self.used.end - TRAILER_BYTES;
            // SAFETY: `push` has written the entry and read those addresses, which no other thread's iterations touch.
            unsafe {
                let [start, bytes] = (trailer as *const [u64; 2]).read();
                self.used.end = trailer - bytes.next_multiple_of(WORD);
                for offset in 0..bytes {
                    let old = ((self.used.end + offset) as *const u8).read();
                    if ((start + offset) as *const u8).read_volatile() != old {
                        ((start + offset) as *mut u8).write_volatile(old);
                    }
                }
            }
        }
    }
}
