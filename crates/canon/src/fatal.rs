//! Calls that end the program, such as the one that reports a zero divisor. A nest is assumed to make none.

use gridlift_ir::{Callee, Kind, Stmt, walk_mut};

use crate::{Nest, assumption};

pub(crate) fn rule_out(nest: &mut Nest) {
    walk_mut(&mut nest.body, &mut |stmt| {
        if matches!(
            stmt.kind,
            Kind::Call {
                callee: Callee::Fatal(_),
                ..
            }
        ) {
            *stmt = Stmt {
                line: stmt.line,
                ..assumption(
                    stmt.guard,
                    false.into(),
                    "an iteration would stop the program, or make a call that only the original loop can",
                )
            };
        }
    });
}
