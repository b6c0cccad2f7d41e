//! A vector that is loaded across two cache lines is slow unless both are in the first-level cache. A sweep can only align
//! its vectors for one array, so it asks for the lines of the rows that it reads ahead of time.

use gridlift_ir::{Builder, Kind, Memory, Polynomial, Stmt, Value, defined_variables};

use crate::lower::cache::{self, LINE_BYTES, Level};
use crate::shape::strides::{Along, Stride};

/// Far enough to hide the second-level cache, and near enough for the lines to stay.
const DISTANCE_BYTES: i64 = 512;
/// A sweep over more rows has no slots for further loads.
const MOST_ROWS: usize = 6;

/// A row that a sweep reads at consecutive addresses.
struct Row {
    /// The address without its constant, which neighbouring cells share.
    origin: Polynomial,
    /// The address of its first load.
    address: Value,
    element_bytes: i64,
}

/// Asks for the lines that will be loaded some vectors after the one that starts at `first`.
pub fn ahead(b: &mut Builder, body: &[Stmt], index: Value, first: Value, lanes: i64) {
    let rows = rows(body, index);
    if rows.len() > MOST_ROWS || !super::only_moves_data(body) {
        return;
    }
    for row in rows {
        let start = row.address.replaced(index, first).offset(DISTANCE_BYTES);
        for bytes in (0..lanes * row.element_bytes).step_by(LINE_BYTES as usize) {
            cache::prefetch(b, start.offset(bytes), Level::First);
        }
    }
}

fn rows(body: &[Stmt], index: Value) -> Vec<Row> {
    let along = Along::new(body, index);
    let inside = defined_variables(body);
    let mut rows: Vec<Row> = Vec::new();
    for stmt in body {
        let Kind::Load { result, place } = stmt.kind else {
            continue;
        };
        let is_in_row = matches!(place.memory, Memory::Array(_))
            && along.stride(stmt) == Stride::Unit
            && !place.address.uses_any(|part| inside.contains(part));
        if !is_in_row {
            continue;
        }
        let origin = Polynomial::of(place.address).filtered(|atoms| !atoms.is_empty());
        if rows.iter().all(|row| row.origin != origin) {
            rows.push(Row {
                origin,
                address: place.address,
                element_bytes: result.ty().bytes(),
            });
        }
    }
    rows
}
