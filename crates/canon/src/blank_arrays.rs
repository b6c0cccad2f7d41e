//! Arrays that hold nothing when a region starts, and that nothing reads after it. A nest may leave them unwritten.

use std::collections::{HashMap, HashSet};
use std::slice;

use gridlift_ir::{Block, Callee, Kind, Region, Stmt, Value, statements_that_use, walk};

/// Those of one region.
#[derive(Clone, Debug, Default)]
pub struct BlankArrays {
    /// Each array, with the number of the region's statements that may reach it.
    uses: HashMap<Value, usize>,
    inputs: HashSet<Value>,
    /// The counters of the loops that no other loop of the region repeats.
    outermost_loops: HashSet<Value>,
}

impl BlankArrays {
    pub(crate) fn of(region: &Region) -> Self {
        // The code after the region may get pointers into an input, but is known to read nothing through them.
        let is_exit = |stmt: &&Stmt| matches!(stmt.kind, Kind::Exit { .. });
        let exits: Block = region.body.iter().filter(is_exit).cloned().collect();
        let mut uses = HashMap::new();
        for input in region.input_variables() {
            let facts = region.facts.of(input);
            if facts.is_blank && facts.is_unread_outside {
                let all = statements_that_use(input, &region.body);
                uses.insert(input, all - statements_that_use(input, &exits));
            }
        }
        walk(&region.body, &mut |stmt| {
            if let Some(array) = made_blank(stmt) {
                uses.insert(array, statements_that_use(array, &region.body));
            }
        });
        let loops = region.body.iter().filter_map(Stmt::as_loop);
        Self {
            uses,
            inputs: region.input_variables().into_iter().collect(),
            outermost_loops: loops.map(|own| own.counter).collect(),
        }
    }

    /// Whether an array is one of them, and no other statement touches it.
    pub fn belongs_to(&self, array: Value, stmt: &Stmt) -> bool {
        let is_all = |&all: &usize| all == statements_that_use(array, slice::from_ref(stmt));
        self.uses.get(&array).is_some_and(is_all)
    }

    /// Whether a condition that has held at one run of a statement holds at all later ones while the arrays live.
    pub fn keeps_holding(&self, condition: Value, stmt: &Stmt) -> bool {
        let runs_once = stmt
            .as_loop()
            .is_some_and(|own| self.outermost_loops.contains(&own.counter));
        runs_once || !condition.uses_any(|variable| !self.inputs.contains(variable))
    }
}

fn made_blank(stmt: &Stmt) -> Option<Value> {
    match &stmt.kind {
        // An allocation with two arguments is `calloc`.
        Kind::Call {
            callee: Callee::Allocate(_),
            arguments,
            results,
        } if arguments.len() == 1 => Some(results[0]),
        Kind::Reserve { result, .. } => Some(*result),
        _ => None,
    }
}
