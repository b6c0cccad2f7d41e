//! The strided boxes that a transaction has written whole.

use std::ops::Range;

use crate::memory::{Shape, encloses};

/// How many boxes on each side of a new one are compared with it.
const NEIGHBOURS: usize = 32;

/// In ascending order. A time loop writes the same boxes at every step, and each is kept once.
#[derive(Default)]
pub struct Boxes(Vec<Shape>);

impl Boxes {
    pub fn iter(&self) -> impl Iterator<Item = &Shape> {
        self.0.iter()
    }

    /// Adds a box unless a neighbour covers it, and drops the neighbours that it covers.
    pub fn add(&mut self, shape: Shape) {
        let Err(position) = self.0.binary_search(&shape) else {
            return;
        };
        let near = position.saturating_sub(NEIGHBOURS)..self.0.len().min(position + NEIGHBOURS);
        if self.0[near.clone()].iter().any(|own| own.covers(&shape)) {
            return;
        }
        self.0
            .extract_if(near, |own| shape.covers(own))
            .for_each(drop);
        let position = self.0.partition_point(|own| *own < shape);
        self.0.insert(position, shape);
    }

    /// Drops the boxes that lie wholly in a block.
    pub fn remove_within(&mut self, block: &Range<u64>) {
        self.0.retain(|shape| !encloses(block, &shape.hull()));
    }
}

#[cfg(test)]
mod tests {
    use gridlift_abi::Use;

    use super::*;

    /// Rows of 64 bytes that lie 100 apart.
    fn rows(start: u64, count: u64) -> Shape {
        let declared = Use {
            array: 0,
            flags: Use::WRITE,
            start,
            run: 64,
            count: [count, 1, 1],
            stride: [100, 0, 0],
            row_offset: 0,
        };
        Shape::of(&declared, declared.run).unwrap()
    }

    #[test]
    fn a_long_step_that_repeats_adds_no_boxes() {
        let mut boxes = Boxes::default();
        let arrays = 5 * NEIGHBOURS;
        for _ in 0..3 {
            (0..arrays as u64).for_each(|array| boxes.add(rows(array * 10_000, 8)));
        }
        assert_eq!(boxes.iter().count(), arrays);
    }

    #[test]
    fn only_the_largest_of_nested_boxes_stays() {
        let mut boxes = Boxes::default();
        for shape in [rows(200, 2), rows(100, 5), rows(300, 3)] {
            boxes.add(shape);
        }
        assert_eq!(boxes.0, [rows(100, 5)]);
    }
}
