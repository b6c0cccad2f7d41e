//! Arithmetic on sizes is the same in every thread, so the host does it once.

use std::collections::{BTreeSet, HashSet};

use gridlift_ir::{Block, Op, Substitution, Type, Value, walk};

use crate::host::arguments::Arguments;

/// A shorter expression costs a thread next to nothing, and shows the back end how narrow its value is.
const FEWEST_OPERATIONS: usize = 6;
/// OpenCL promises room for only 128 arguments.
const MOST_PASSED: usize = 32;

/// Replaces the longest expressions that use only the host's variables by arguments. `own` are the kernel's parameters.
pub fn pass_from_host(bodies: &mut [Block], own: &[Value], arguments: &mut Arguments) {
    let mut search = Search {
        from_host: Arguments::needed_by(&bodies.concat(), own)
            .into_iter()
            .collect(),
        seen: HashSet::new(),
        found: Vec::new(),
    };
    for body in bodies.iter() {
        walk(body, &mut |stmt| {
            let values = stmt.operands().into_iter().chain(stmt.trailing_operands());
            values.for_each(|value| search.visit(value));
        });
    }
    let mut found = search.found;
    found.sort_by_key(|uniform| std::cmp::Reverse(uniform.operations));
    let mut on_host = Substitution::of(
        (search.from_host.iter()).map(|&variable| (variable, arguments.on_host(variable))),
    );
    let mut passed = Substitution::default();
    for uniform in found.iter().take(MOST_PASSED) {
        passed.insert(uniform.value, arguments.pass(on_host.value(uniform.value)));
    }
    for body in bodies.iter_mut() {
        passed.apply(body);
    }
}

struct Uniform {
    value: Value,
    operations: usize,
}

struct Search {
    from_host: BTreeSet<Value>,
    seen: HashSet<Value>,
    found: Vec<Uniform>,
}

impl Search {
    fn visit(&mut self, value: Value) {
        let Some((_, operands)) = value.operation().filter(|_| self.seen.insert(value)) else {
            return;
        };
        let mut parts = HashSet::new();
        let is_uniform = !value.uses_any(|variable| !self.from_host.contains(variable))
            && collect_operations(value, &mut parts);
        if !is_uniform {
            operands.iter().for_each(|&operand| self.visit(operand));
        } else if parts.len() >= FEWEST_OPERATIONS {
            self.found.push(Uniform {
                value,
                operations: parts.len(),
            });
        }
    }
}

/// Returns `false` unless all of the operations are on integers, and have the same result on the host.
fn collect_operations(value: Value, parts: &mut HashSet<Value>) -> bool {
    let is_exact = value.ty().is_integer() || value.ty() == Type::BOOL;
    let Some((op, operands)) = value.operation() else {
        return is_exact;
    };
    let is_own = matches!(op, Op::GroupId(_) | Op::LocalId);
    is_exact
        && !is_own
        && (!parts.insert(value) || operands.iter().all(|&own| collect_operations(own, parts)))
}
