//! A declared use, with any row pointers followed.

use std::ops::Range;

use gridlift_abi::Use;

use super::{Block, Shape, length, span, within};
use crate::outcome::Result;

const POINTER_BYTES: u64 = 8;

/// Memory that a nest touches. It is never empty.
#[derive(Clone, Debug)]
pub struct Access {
    /// The array that it belongs to.
    pub array: u32,
    flags: u32,
    /// The bytes themselves or, if there are rows, the cells that point to them.
    pub shape: Shape,
    /// The runs of a use with [`Use::ROWS`].
    pub rows: Vec<Row>,
}

/// One run behind a pointer.
#[derive(Clone, Debug)]
pub struct Row {
    /// The pointer's address.
    pub cell: u64,
    /// The run.
    pub bytes: Range<u64>,
}

impl Access {
    /// `read` gives the current contents of memory, with zeros where nothing is mapped.
    pub fn resolve(declared: &Use, read: impl FnOnce(u64, &mut [u8]) -> Result<()>) -> Result<Option<Self>> {
        let (array, flags) = (declared.array, declared.flags);
        if flags & Use::ROWS == 0 {
            return Ok(Shape::of(declared, declared.run).map(|shape| Self { array, flags, shape, rows: Vec::new() }));
        }
        let Some(shape) = Shape::of(declared, POINTER_BYTES) else { return Ok(None) };
        let hull = shape.hull();
        let mut table = Block::new(length(&hull))?;
        read(hull.start, &mut table)?;
        let row = |cell: u64| {
            let pointer = u64::from_ne_bytes(*table[within(hull.start, &(cell..hull.end))].first_chunk()?);
            let start = pointer.wrapping_add_signed(declared.row_offset);
            let bytes = Shape::of(&Use { start, count: [1; _], ..*declared }, declared.run)?.hull();
            (pointer != 0).then_some(Row { cell, bytes })
        };
        let rows: Vec<_> = shape.runs().flat_map(|run| run.step_by(POINTER_BYTES as usize)).filter_map(row).collect();
        Ok((!rows.is_empty()).then_some(Self { array, flags, shape, rows }))
    }

    /// Whether the nest may read the values from before it.
    pub fn reads(&self) -> bool {
        self.flags & Use::READ != 0
    }

    /// Whether the nest may write it.
    pub fn writes(&self) -> bool {
        self.flags & Use::WRITE != 0
    }

    /// Whether the nest touches every byte.
    pub fn is_exact(&self) -> bool {
        self.flags & Use::EXACT != 0
    }

    /// One box for each row, or the only box.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        let rows = self.rows.iter().filter_map(|row| Shape::contiguous(row.bytes.clone()));
        self.rows.is_empty().then_some(self.shape).into_iter().chain(rows)
    }

    /// From its lowest byte to its highest.
    pub fn hull(&self) -> Range<u64> {
        let rows = self.rows.iter().map(|row| row.bytes.clone()).reduce(|a, b| span(&a, &b));
        rows.unwrap_or_else(|| self.shape.hull())
    }
}
