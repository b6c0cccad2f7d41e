//! Leaves the small nests of a host's loop as they are written.
//!
//! A guard and a launch take as long as a few thousand operations. The estimate of a call may have had to guess its sizes,
//! and one long call has no other chance to find that it is made of millions of tiny nests.

use std::mem::offset_of;

use gridlift_abi::ExtendedRegionState;
use gridlift_ir::{Builder, Cell, Stmt, Symbols, Type, Value};
use gridlift_poly::Analysis;

use super::estimate;
use super::services::field;

/// A nest with this much work may wait in the runtime's queue, to be tiled with later ones.
const QUEUED_WORK: f64 = 200_000.0;
/// So many small nests after it are lifted all the same. They are likely to be its edges, and would have the queue run early.
const MOST_EDGES: i64 = 32;

/// What a plan keeps for this choice.
#[derive(Clone, Copy)]
pub struct SmallNests {
    /// Whether the user has asked for the cores, whatever they cost.
    is_forced: Value,
    edges_left: Cell,
}

impl SmallNests {
    pub fn new(b: &mut Builder, symbols: &Symbols) -> Self {
        let state = Value::symbol(&symbols.state());
        let word = offset_of!(ExtendedRegionState, is_forced);
        Self {
            is_forced: !field(b, state, word, Type::I64).equals(0),
            edges_left: b.cell(0.into()),
        }
    }

    /// Whether a nest is worth lifting this time. Its preloads have been made.
    pub fn admits(self, b: &mut Builder, original: &Stmt, analysis: &Analysis) -> Value {
        let work = estimate::shared_work(original, analysis);
        let edges_left = b.get(self.edges_left);
        let may_be_queued = !work.less(Value::from(QUEUED_WORK));
        let later_edges = may_be_queued.select(MOST_EDGES.into(), (edges_left - 1).max(0));
        b.set(self.edges_left, later_edges);
        self.is_forced | Value::from(0.0).less(work) | !edges_left.equals(0)
    }
}
