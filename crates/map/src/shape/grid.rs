//! Boxes of tiles, numbered with the last coordinate running fastest.

use gridlift_ir::{Builder, Value};
use gridlift_poly::Dimension;

pub fn points(dimensions: &[Dimension]) -> Value {
    let counts: Vec<_> = dimensions.iter().map(|own| own.count).collect();
    volume(&counts)
}

pub fn volume(extents: &[Value]) -> Value {
    extents
        .iter()
        .fold(1.into(), |product: Value, &extent| product * extent)
}

pub fn coordinates(extents: &[Value], mut number: Value) -> Vec<Value> {
    let mut found = vec![number; extents.len()];
    for (index, &extent) in extents.iter().enumerate().rev() {
        found[index] = if index == 0 { number } else { number % extent };
        number = number / extent;
    }
    found
}

/// Visits the tiles numbered from `first` up to `end`, with no division after the first.
pub fn for_each(
    b: &mut Builder,
    extents: &[Value],
    (first, end): (Value, Value),
    visit: impl FnOnce(&mut Builder, &[Value]),
) {
    b.fold(
        end - first,
        &coordinates(extents, first),
        |b, _, current| {
            visit(b, current);
            let mut next = current.to_vec();
            let mut carries = Value::from(true);
            for (coordinate, &extent) in next.iter_mut().zip(extents).rev() {
                let wraps = carries & (*coordinate + 1).equals(extent);
                *coordinate = wraps.select(0.into(), carries.select(*coordinate + 1, *coordinate));
                carries = wraps;
            }
            next
        },
    );
    b.last_loop().unroll = Some(1);
}

/// The range of one of several nearly equal shares.
pub fn share(total: Value, shares: Value, which: Value) -> (Value, Value) {
    let start = |which: Value| which * (total / shares) + which.min(total % shares);
    (start(which), start(which + 1))
}

/// The least multiple of `unit` that covers `count` in as few pieces as `most` would.
pub fn even_size(count: Value, most: Value, unit: i64) -> Value {
    count
        .div_ceil(count.div_ceil(most.max(1)).max(1))
        .div_ceil(unit)
        .max(1)
        * unit
}

/// The tiles on an anti-diagonal.
pub struct Diagonal {
    /// The first row that has one.
    pub top: Value,
    pub length: Value,
}

pub fn diagonal([rows, columns]: [Value; 2], number: Value) -> Diagonal {
    let top = (number - columns + 1).max(0);
    let length = number.min(rows - 1) - top + 1;
    Diagonal { top, length }
}

/// How many anti-diagonals there are.
pub fn diagonals([rows, columns]: [Value; 2]) -> Value {
    rows.min(columns)
        .less(1)
        .select(0.into(), rows + columns - 1)
}
