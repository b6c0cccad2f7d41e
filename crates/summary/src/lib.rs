//! Decides whether the iterations of a loop are independent, once its sizes and addresses are known.
//!
//! The compiler reduces a loop to a [`Summary`]: the integer arithmetic behind its addresses, bounds and branches.
//! The runtime hands that to [`judge`] with the values of one call. Numbers settle what symbols cannot, such as padded
//! rows, equal pointers and ragged tiles, and counted loops collapse to strided boxes, so the cost follows the size of
//! the body and not of the data. The answer holds for as long as its [`Observations`] do.

mod budget;
mod evaluate;
mod judge;
mod linear;
mod observations;
mod sample;
mod summary;
mod text;
mod trace;

pub use budget::Budget;
pub use judge::{
    Digit, Dimension, Induction, Judgement, Key, Objection, OwnBlocks, Plan, SavedBlock, Scratch,
    Span, judge,
};
pub use observations::{Extremes, Memory, Observations, Table};
pub use sample::sampled_work;
pub use summary::*;
