//! What kind of work a kernel is. Both kinds of place lay it out from these answers.

pub mod accumulation;
pub mod contraction;
pub mod folds;
pub mod grid;
pub mod scatters;
pub mod strides;

use gridlift_ir::{Block, Stmt, Substitution, Value};

/// A copy of a block for one point.
pub fn at(block: &[Stmt], point: impl IntoIterator<Item = (Value, Value)>) -> Block {
    Substitution::of(point).copy(block)
}

/// Interleaves copies of a block for independent points, so that all their loads are under way together.
pub fn jammed(copies: Vec<Block>) -> Block {
    let length = copies.first().map_or(0, Vec::len);
    let mut copies: Vec<_> = copies.into_iter().map(Vec::into_iter).collect();
    (0..length).flat_map(|_| copies.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()).collect()
}

pub fn has_loop(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| stmt.as_loop().is_some())
}

/// The statements at any depth.
pub fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + size(stmt.body())).sum()
}
