//! A vector that is loaded across two cache lines is slow unless both are in the first-level cache. A sweep can only align
//! its vectors for one array, so it asks for the lines of the rows that it reads ahead of time.
//!
//! A line solve that walks down columns asks for the later rows too, since processors do not foresee steps of a page.

use std::ops::Range;

use gridlift_ir::{
    Block, Builder, Kind, Loop, Memory, Polynomial, Stmt, Type, Value, defined_variables, walk_mut,
};

use crate::lower::cache::{self, LINE_BYTES, Level};
use crate::shape::strides::{Along, Stride};

/// Far enough to hide the second-level cache, and near enough for the lines to stay.
const DISTANCE_BYTES: i64 = 512;
/// A sweep over more rows has no slots for further loads.
const MOST_ROWS: usize = 6;
/// A walk down columns looks this many steps ahead, if its steps are at least this long.
const STEPS_AHEAD: i64 = 12;
const SHORTEST_STEP_BYTES: i64 = 1024;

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

/// Has each loop of some vector code ask for the later rows of the columns that it walks down, if it also writes.
pub fn down_columns(mut block: Block) -> Block {
    walk_mut(&mut block, &mut |stmt| {
        if let Kind::Loop(inner) = &mut stmt.kind
            && inner.body.iter().any(|own| own.written().is_some())
        {
            let requests = Builder::build(|b| ask_for_later_rows(b, inner));
            inner.body.splice(0..0, requests);
        }
    });
    block
}

/// What a walk down some columns will touch in a later row.
struct Walk {
    /// The part of the addresses that is not constant.
    origin: Value,
    bytes: Range<i64>,
}

fn ask_for_later_rows(b: &mut Builder, inner: &Loop) {
    let inside = defined_variables(&inner.body);
    let mut walks: Vec<Walk> = Vec::new();
    for (place, ty) in inner.body.iter().filter_map(Stmt::access) {
        let is_run = matches!(place.memory, Memory::Array(_))
            && ty.is_vector()
            && place.stride.is_none()
            && !place.address.ty().is_vector()
            && !place.address.uses_any(|part| inside.contains(part));
        if !is_run {
            continue;
        }
        let (base, offset) = place.address.base_and_offset();
        let offset = Polynomial::of(offset);
        let is_long = |step: &Polynomial| {
            let bytes = step.as_constant();
            bytes.is_none_or(|bytes| bytes.abs() >= SHORTEST_STEP_BYTES)
        };
        let Some((step, _)) = offset
            .linear_in(inner.counter)
            .filter(|(step, _)| is_long(step))
        else {
            continue;
        };
        let later = offset + step * Polynomial::from(STEPS_AHEAD);
        let start = later.coefficient(&[]);
        let origin = base.offset((later - start.into()).to_value(Type::I64));
        let end = start + ty.bytes() * i64::from(ty.lanes);
        match walks.iter_mut().find(|walk| walk.origin == origin) {
            Some(Walk { bytes, .. }) if (start - bytes.start).abs() <= LINE_BYTES => {
                *bytes = bytes.start.min(start)..bytes.end.max(end);
            }
            // Another row of the same array is asked for at another step.
            Some(_) => {}
            None => walks.push(Walk {
                origin,
                bytes: start..end,
            }),
        }
    }
    for Walk { origin, bytes } in walks.into_iter().take(MOST_ROWS) {
        let last = bytes.end - 1;
        for byte in bytes.step_by(LINE_BYTES as usize).chain([last]) {
            cache::prefetch(b, origin.offset(byte), Level::First);
        }
    }
}
