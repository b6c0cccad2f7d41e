//! The memory that each row of a kernel touches. With it the runtime can tile kernels together.

use std::collections::BTreeMap;

use gridlift_ir::{Kind, Memory, Polynomial, Stmt, Type, Value};
use gridlift_poly::Dimension;

/// More would take the runtime too long to compare.
const MOST_BANDS: usize = 32;

/// How a layout's items form rows. All are the host's values.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The variable that counts points across the rows, if there is more than one row.
    pub index: Option<Value>,
    /// How many of its values make one row.
    pub height: Value,
    pub count: Value,
    /// The consecutive items in each.
    pub items: Value,
    /// Each may depend on those before it.
    pub is_ordered: bool,
}

/// The first byte and the end of what the first row touches, by the array's pointer, the stride, and whether it writes.
type Ends = BTreeMap<(Value, Value, bool), (Value, Value)>;

/// The fields of each [`gridlift_abi::Band`], if every address is linear in the indices.
pub fn of(body: &[Stmt], dimensions: &[Dimension], rows: Rows) -> Option<Vec<[Value; 6]>> {
    let mut outer = gridlift_ir::free_variables(body);
    outer.retain(|variable| dimensions.iter().all(|dimension| dimension.index != *variable));
    let within_row = |&Dimension { index, count }: &Dimension| Dimension {
        index,
        count: if Some(index) == rows.index { rows.height } else { count },
    };
    let (mut ends, mut hulls) = (Ends::new(), Ends::new());
    let is_level = |value: Value| !value.uses_any(|variable| !outer.contains(variable));
    collect(body, &dimensions.iter().map(within_row).collect::<Vec<_>>(), rows, &is_level, &mut ends)?;
    collect(body, dimensions, rows, &is_level, &mut hulls)?;
    let bands = ends.into_iter().zip(hulls.into_values()).map(|(((base, stride, writes), (first, end)), hull)| {
        [base.offset(first), stride, end - first, i64::from(writes).into(), base.offset(hull.0), base.offset(hull.1)]
    });
    (bands.len() <= MOST_BANDS).then(|| bands.collect())
}

fn collect(
    block: &[Stmt],
    dimensions: &[Dimension],
    rows: Rows,
    is_level: &impl Fn(Value) -> bool,
    ends: &mut Ends,
) -> Option<()> {
    for stmt in block {
        if let Some(inner) = stmt.as_loop() {
            let own = inner
                .limit
                .filter(|&limit| is_level(limit))
                .map(|limit| Dimension { index: inner.counter, count: limit.greater(1) });
            collect(&inner.body, &dimensions.iter().copied().chain(own).collect::<Vec<_>>(), rows, is_level, ends)?;
        }
        if matches!(stmt.kind, Kind::Update { .. }) {
            return None;
        }
        let Some((place, ty)) = stmt.access().filter(|(place, _)| place.memory != Memory::Private) else { continue };
        let (base, offset) = place.address.base_and_offset();
        let (mut rest, mut stride, mut below, mut above) =
            (Polynomial::of(offset), Value::from(0), Value::from(0), Value::from(ty.bytes()));
        for dimension in dimensions {
            let slope;
            (slope, rest) = rest.linear_in(dimension.index)?;
            let step = Some(slope.to_value(Type::I64)).filter(|&step| is_level(step))?;
            let reach = step * (dimension.count - 1);
            (below, above) = (below + reach.lesser(0), above + reach.greater(0));
            stride = if Some(dimension.index) == rows.index { step * rows.height } else { stride };
        }
        let start = Some(rest.to_value(Type::I64)).filter(|&start| is_level(start) && is_level(base))?;
        let known = ends.entry((base, stride, stmt.written().is_some())).or_insert((start + below, start + above));
        *known = (known.0.lesser(start + below), known.1.greater(start + above));
    }
    Some(())
}
