//! Keeps what some iterations are about to overwrite, so that they can be taken back.

use std::ops::Range;
use std::ptr;

use gridlift_summary::{Dimension, Observations, Plan, SavedBlock, Span};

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

fn bytes_of_block(block: &SavedBlock) -> u64 {
    length(&block.bytes) + TRAILER_BYTES + WORD
}

/// What one iteration adds to the log.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub most: u64,
    /// It is less only where the iterations look up blocks of different lengths.
    pub usual: u64,
}

impl Demand {
    pub fn of(plan: &Plan) -> Self {
        let of_stretch = |spans: &[Span]| {
            let regular = spans.iter().filter(|span| !plan.has_blocks_for(span));
            regular.map(bytes_by_runs).fold(0, i128::saturating_add)
        };
        let stretches = plan.writes.chunk_by(|a, b| a.iterations == b.iterations);
        let of_spans = stretches.map(of_stretch).max().unwrap_or_default();
        let of_spans = of_spans.try_into().unwrap_or(u64::MAX);
        let mut demand = Self {
            most: of_spans,
            usual: of_spans,
        };
        for own in &plan.blocks {
            let total = |blocks: &[SavedBlock]| blocks.iter().map(bytes_of_block).sum::<u64>();
            let iterations = own.saved.chunk_by(|a, b| a.iteration == b.iteration);
            let most = iterations.map(total).max().unwrap_or_default();
            demand.most = demand.most.saturating_add(most);
            demand.usual = (demand.usual).saturating_add(total(&own.saved) / plan.iterations);
        }
        demand
    }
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
    let spans = plan.writes.iter().filter(|span| !plan.has_blocks_for(span));
    let blocks = plan.blocks.iter().flat_map(|own| &own.saved);
    let parts = (spans.map(of_span)).chain(blocks.map(|block| bytes_of_block(block).into()));
    let all = parts.fold(0, i128::saturating_add);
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
    /// A fault must be survivable.
    pub unsafe fn save(
        &mut self,
        plan: &Plan,
        iterations: &Range<u64>,
        observations: &Observations,
        fresh: &[Range<u64>],
    ) {
        for own in &plan.blocks {
            let position = |first: u64| own.saved.partition_point(|block| block.iteration < first);
            for block in &own.saved[position(iterations.start)..position(iterations.end)] {
                // SAFETY: the caller's promise.
                unsafe { self.push_bytes(block.bytes.clone()) };
            }
        }
        let writes = &plan.writes;
        let later =
            &writes[writes.partition_point(|span| span.iterations.end <= iterations.start)..];
        for span in later
            .iter()
            .take_while(|span| span.iterations.start < iterations.end)
            .filter(|span| !plan.has_blocks_for(span))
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
        // SAFETY: as for `save`.
        unsafe { self.push_bytes(start..end) }
    }

    unsafe fn push_bytes(&mut self, Range { start, end }: Range<u64>) {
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
