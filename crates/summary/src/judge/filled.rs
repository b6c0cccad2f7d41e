//! Finds the arrays that a call fills, so that the runtime can save their page faults.

use std::ops::Range;

use super::joined;
use super::span::{Dimension, Span};
use crate::linear::VariableId;
use crate::trace::{Event, Stretch, Touch, Trace};

/// No system has smaller pages.
const PAGE: i128 = 4096;
/// A shorter range has too few pages for their faults to matter.
const LEAST_BYTES: u64 = 64 << 10;

/// The long ranges in every page of which a call is certain to write.
pub fn ranges(trace: &Trace) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    for stretch in &trace.stretches {
        let mut counters = Vec::from_iter(stretch.counter);
        for_each_certain_write(&stretch.effect.events, &mut counters, &mut |touch| {
            if leaves_no_page_out(touch, stretch, trace) {
                ranges.push(touch.hull.clone());
            }
        });
    }
    let mut ranges = joined(ranges);
    ranges.retain(|range| range.end - range.start >= LEAST_BYTES);
    ranges
}

/// Visits the writes that no branch avoids, and whose addresses follow from the counters of the loops around them.
fn for_each_certain_write(
    events: &[Event],
    counters: &mut Vec<VariableId>,
    visit: &mut impl FnMut(&Touch),
) {
    for event in events {
        match event {
            Event::Touch(touch) => {
                let mut terms = touch.address.terms.iter();
                if touch.is_write
                    && touch.is_whole
                    && terms.all(|term| counters.contains(&term.variable))
                {
                    visit(touch);
                }
            }
            Event::Repeat(counter, body) => {
                counters.push(*counter);
                for_each_certain_write(body, counters, visit);
                counters.pop();
            }
            Event::Either(..) => {}
        }
    }
}

fn leaves_no_page_out(touch: &Touch, stretch: &Stretch, trace: &Trace) -> bool {
    let mut span = Span::of(touch, stretch, trace);
    span.dimensions.push(Dimension {
        stride: span.stride.abs(),
        count: (stretch.iterations.end - stretch.iterations.start).into(),
    });
    span.dimensions.sort();
    let mut extent = span.run;
    span.dimensions.iter().all(|dimension| {
        let gap = dimension.stride - extent;
        extent += dimension.stride * (dimension.count - 1);
        gap < PAGE
    })
}
