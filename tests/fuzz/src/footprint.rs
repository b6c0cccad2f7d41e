//! Walks a call's iterations, to learn whether it is valid C and how large its arrays must be.

use crate::nest::{
    Affine, Bend, Call, Condition, Counter, INDEX_LIMIT, INT, Nest, Place, SIZES, Statement, Subscript, Value,
};

const MOST_STEPS: u64 = 3_000_000;

/// The memory of one array in one call.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Between rows.
    pub stride: i64,
    /// The lowest element that may be touched.
    pub first: i64,
    /// One past the highest.
    pub end: i64,
}

/// `None` if a counter or a subscript would wrap, or if the call is too long.
pub fn extents(nest: &Nest, call: &Call) -> Option<Vec<Extent>> {
    let walk = |strides: Vec<i64>| {
        let mut walker = Walker {
            nest,
            values: call.sizes.to_vec(),
            counters: vec![INT; SIZES],
            extents: strides.into_iter().map(|stride| Extent { stride, first: i64::MAX, end: 0 }).collect(),
            steps: 0,
        };
        walker.block(&nest.body).map(|()| walker.extents)
    };
    // With no stride, an extent is that of the columns.
    let columns = walk(vec![0; nest.arrays.len()])?;
    // Only a flat subscript may run into the next row.
    let padding = |nested: bool| if nested { call.padding.max(0) } else { call.padding };
    let strides =
        columns.iter().zip(&nest.arrays).map(|(row, array)| (row.end + padding(array.nested)).max(1)).collect();
    Some(walk(strides)?.into_iter().map(|extent| Extent { first: extent.first.min(extent.end), ..extent }).collect())
}

struct Walker<'a> {
    nest: &'a Nest,
    values: Vec<i64>,
    counters: Vec<Counter>,
    extents: Vec<Extent>,
    steps: u64,
}

impl Walker<'_> {
    fn block(&mut self, statements: &[Statement]) -> Option<()> {
        for statement in statements {
            self.steps = Some(self.steps + 1).filter(|steps| *steps < MOST_STEPS)?;
            match statement {
                Statement::Loop { counter, first, end, step, downward, body } => {
                    let (first, end) = (self.natural(first)?, self.bound(end, *counter, *downward)?);
                    (first.max(end) + step <= counter.largest).then_some(())?;
                    self.counters.push(*counter);
                    for offset in (0..end - first).step_by(*step as usize) {
                        self.values.push(if *downward { end - 1 - offset } else { first + offset });
                        self.block(body)?;
                        self.values.pop();
                    }
                    self.counters.pop();
                }
                Statement::If { condition, then, otherwise } => {
                    let known = self.condition(condition)?;
                    for (branch, taken) in [(then, true), (otherwise, false)] {
                        if known != Some(!taken) {
                            self.block(branch)?;
                        }
                    }
                }
                Statement::Update { target, value, .. } => self.place(target).and(self.value(value))?,
                Statement::Leave { condition, .. } => {
                    if self.condition(condition)? == Some(true) {
                        break;
                    }
                }
            }
        }
        Some(())
    }

    /// The inner `None` is a condition that depends on data.
    fn condition(&mut self, condition: &Condition) -> Option<Option<bool>> {
        match condition {
            Condition::Large(place) => self.place(place).map(|()| None),
            Condition::Affine(left, relation, right) => {
                let order = self.natural(left)?.cmp(&self.natural(right)?);
                Some(Some(match *relation {
                    "<" => order.is_lt(),
                    ">=" => order.is_ge(),
                    "==" => order.is_eq(),
                    _ => order.is_ne(),
                }))
            }
        }
    }

    fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Read(place) => self.place(place),
            Value::Variable(_) | Value::Constant(_) => Some(()),
            Value::Binary(left, _, right) => self.value(left).and(self.value(right)),
            Value::Select(condition, then, otherwise) => match self.condition(condition)? {
                Some(taken) => self.value(if taken { then } else { otherwise }),
                None => self.value(then).and(self.value(otherwise)),
            },
        }
    }

    fn place(&mut self, place: &Place) -> Option<()> {
        let Place::Cell { array, subscripts } = place else { return Some(()) };
        let (mut low, mut high, stride) = (0, 0, self.extents[*array].stride);
        for subscript in subscripts {
            let (least, most) = match subscript {
                Subscript::Direct(affine) => self.natural(affine).map(|value| (value, value))?,
                Subscript::Indirect(affine) => {
                    let at = self.natural(affine)?;
                    self.touch(self.nest.arrays.len() - 1, at, at);
                    (0, INDEX_LIMIT - 1)
                }
            };
            (low, high) = (low * stride + least, high * stride + most);
        }
        self.touch(*array, low, high);
        Some(())
    }

    fn touch(&mut self, array: usize, low: i64, high: i64) {
        let extent = &mut self.extents[array];
        (extent.first, extent.end) = (extent.first.min(low), extent.end.max(high + 1));
    }

    /// A loop's end may be negative only where all arithmetic on it is signed, and nothing narrows it.
    fn bound(&self, end: &Affine, counter: Counter, downward: bool) -> Option<i64> {
        let is_signed = counter.signed
            && end.bend.is_none()
            && end.terms.iter().all(|&(_, variable)| self.counters[variable].signed);
        if is_signed && !downward { Some(self.evaluate(end)) } else { self.natural(end) }
    }

    fn natural(&self, affine: &Affine) -> Option<i64> {
        Some(self.evaluate(affine)).filter(|value| *value >= 0)
    }

    fn evaluate(&self, affine: &Affine) -> i64 {
        let sum = affine.terms.iter().map(|&(factor, variable)| factor * self.values[variable]).sum::<i64>()
            + affine.constant;
        match affine.bend.filter(|_| sum >= 0) {
            None => sum,
            Some(Bend::Remainder(divisor)) => sum % divisor,
            Some(Bend::Quotient(divisor)) => sum / divisor,
            Some(Bend::Wrap(size)) => sum % (self.values[size] + 1),
            Some(Bend::Clamp(size)) => sum.min(self.values[size]),
        }
    }
}
