//! Remembers strided boxes that the device has, which saves going through their rows at every time step.

use std::collections::VecDeque;
use std::ops::Range;

use crate::memory::{Shape, encloses, meet};

/// Enough for all the nests of an application's time step.
const MOST_BOXES: usize = 512;

/// The latest come first.
#[derive(Default)]
pub struct RecentBoxes(VecDeque<Entry>);

struct Entry {
    hull: Range<u64>,
    shape: Shape,
}

impl RecentBoxes {
    /// Whether one of them plainly holds a box.
    pub fn cover(&self, shape: &Shape) -> bool {
        let hull = shape.hull();
        (self.0.iter()).any(|own| encloses(&own.hull, &hull) && own.shape.covers(shape))
    }

    /// A single run is as quick to look up among the present ranges, and is left out.
    pub fn add(&mut self, shape: Shape) {
        if shape.run_count() > 1 {
            self.0.truncate(MOST_BOXES - 1);
            let hull = shape.hull();
            self.0.push_front(Entry { hull, shape });
        }
    }

    /// Drops those that may meet a range.
    pub fn forget(&mut self, range: &Range<u64>) {
        self.0.retain(|own| !meet(&own.hull, range));
    }
}
