//! A vector that is stored across two cache lines takes as long as two, so long sweeps start their vectors at a line.

use gridlift_ir::{Stmt, Value, defined_variables};

use crate::lower::cache::LINE_BYTES;
use crate::shape::strides::{Along, Stride};

/// A shorter sweep does not repay one more partial vector.
pub const SHORTEST_SWEEP: i64 = 256;

/// The points from `first` on that come before the first one whose store is aligned. There are fewer than `lanes`.
///
/// `None` unless the points only load and store. The results of any other must not depend on where an array lies.
pub fn lead(body: &[Stmt], index: Value, first: Value, lanes: i64) -> Option<Value> {
    if !super::only_moves_data(body) {
        return None;
    }
    let along = Along::new(body, index);
    let inside = defined_variables(body);
    let is_contiguous =
        |stmt: &&Stmt| stmt.written().is_some() && along.stride(stmt) == Stride::Unit;
    let (place, ty) = body.iter().find(is_contiguous)?.access()?;
    let address = Some(place.address).filter(|own| !own.uses_any(|part| inside.contains(part)))?;
    let boundary = LINE_BYTES.min(lanes * ty.bytes());
    let start = address.replaced(index, first).to_word();
    Some(((start * -1) & (boundary - 1)) / ty.bytes())
}
