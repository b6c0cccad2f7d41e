//! What kind of work a kernel is. The recipes for both kinds of place choose from these answers.

pub mod accumulation;
pub mod bands;
pub mod batches;
pub mod chain;
pub mod closure;
pub mod collapse;
pub mod contraction;
pub mod copy_back;
pub mod corner;
pub mod cost;
pub mod edges;
pub mod folds;
pub mod followers;
pub mod grid;
pub mod heads;
pub mod inner_loops;
pub mod interior;
pub mod jam;
pub mod lanes;
pub mod long_sums;
pub mod masks;
pub mod neighbours;
pub mod own_run;
pub mod periodic;
pub mod pipeline;
pub mod ragged;
pub mod reroll;
pub mod reuse;
pub mod scatters;
pub mod spill;
pub mod stencil;
pub mod straight_line;
pub mod strides;

use gridlift_ir::{Block, Stmt, Substitution, Value};

/// Why a kernel is not of some kind, as a clause about it.
pub type Reason = &'static str;

pub fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// A copy of a block for one point.
pub fn at(block: &[Stmt], point: impl IntoIterator<Item = (Value, Value)>) -> Block {
    Substitution::of(point).copy(block)
}

pub fn has_loop(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| stmt.as_loop().is_some())
}

/// The statements at any depth.
pub fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + size(stmt.body())).sum()
}
