//! The arrays that a loop stores to at its cursor. Positions that are a step apart must lead to different bytes.

use std::ops::Range;

use gridlift_canon::Cursor;
use gridlift_ir::{Kind, Loop, Op, Polynomial, Stmt, Substitution, Type, Value, logic, walk};

use super::table::Reach;
use super::{LARGEST_STEP, stretch};
use crate::Footprint;

pub(super) struct Output {
    pub base: Value,
    /// The bytes for each unit of position.
    stride: i64,
    /// The part of the offset that is neither position nor constant.
    shift: Polynomial,
    /// The bytes that an iteration may write, from there.
    slot: Range<i64>,
    /// Whether each move of the cursor writes all bytes up to where the next one writes.
    leaves_no_gap: bool,
    subscripts: Vec<Subscript>,
}

/// A narrow integer in an address. It is `factor * position + rest` as long as it stays in its range.
struct Subscript {
    factor: i64,
    rest: Value,
    range: Range<i64>,
}

impl Output {
    /// All of a loop's, unless it does something else with one of them.
    pub fn all(whole: &Loop, cursor: &Cursor) -> Option<Vec<Self>> {
        let mut accesses = Vec::new();
        walk(&whole.body, &mut |stmt| {
            accesses.extend(stmt.access().map(|(place, _)| (place.address, stmt)))
        });
        let mut outputs: Vec<Self> = Vec::new();
        for (address, stmt) in &accesses {
            let base = address.base();
            if stmt.written().is_none()
                || !address.uses(cursor.position)
                || outputs.iter().any(|own| own.base == base)
            {
                continue;
            }
            let mut parts = accesses
                .iter()
                .filter(|other| other.0.base() == base)
                .map(|other| Self::of(whole, cursor, other.1));
            let first = parts.next()??;
            let output = parts.try_fold(first, |all, part| all.joined(part?))?;
            if output.slot.end - output.slot.start > output.stride * cursor.step.abs() {
                return None;
            }
            outputs.push(output);
        }
        Some(outputs)
    }

    /// Whether no subscript wraps around.
    pub fn fits(&self, reach: &Reach) -> Value {
        logic::all(self.subscripts.iter().flat_map(
            |Subscript {
                 factor,
                 rest,
                 range,
             }| {
                let ends = [reach.lowest, reach.highest].map(|position| position * *factor + *rest);
                ends.map(|end| !end.less(range.start) & end.less(range.end))
            },
        ))
    }

    /// One of the two is empty. The exact one lets the runtime put a fresh array on huge pages.
    pub fn footprints(&self, reach: &Reach, array: u32) -> [Footprint; 2] {
        let start = self
            .base
            .offset(reach.lowest * self.stride + self.shift.to_value(Type::I64) + self.slot.start);
        let run = (reach.highest - reach.lowest) * self.stride + (self.slot.end - self.slot.start);
        let is_filled = reach.is_dense & Value::from(self.leaves_no_gap);
        let only_if = |holds: Value| stretch(array, start, (reach.is_any & holds).select(run, 0));
        let exact = Footprint {
            is_exact: true,
            ..only_if(is_filled)
        };
        [exact, only_if(!is_filled)]
    }

    fn of(whole: &Loop, cursor: &Cursor, stmt: &Stmt) -> Option<Self> {
        let Kind::Store { place, value } = stmt.kind else {
            return None;
        };
        let varying = whole.varying();
        let is_data = |variable: &Value| *variable != cursor.position && varying.contains(variable);
        let (base, offset) = place.address.base_and_offset();
        if place.address.uses_any(is_data)
            || base.uses(cursor.position)
            || !logic::implies(stmt.guard, cursor.advances)
        {
            return None;
        }
        let position = Value::variable(Type::I64);
        let mut widening = Substitution::of(
            (cursor.position.ty() == Type::I64).then_some((cursor.position, position)),
        );
        let mut subscripts = Vec::new();
        for atom in Polynomial::of(offset)
            .atoms()
            .filter(|&atom| atom != cursor.position && atom.uses(cursor.position))
        {
            let subscript = Subscript::of(atom, cursor.position)?;
            widening.insert(atom, position * subscript.factor + subscript.rest);
            subscripts.push(subscript);
        }
        let (stride, rest) = Polynomial::of(widening.value(offset)).linear_in(position)?;
        let stride = stride
            .as_constant()
            .filter(|stride| (1..=LARGEST_STEP).contains(stride))?;
        let start = i64::from(i32::try_from(rest.coefficient(&[])).ok()?);
        Some(Self {
            base,
            stride,
            shift: rest - start.into(),
            slot: start..start + value.ty().bytes(),
            leaves_no_gap: value.ty().bytes() == stride * cursor.step.abs()
                && logic::implies(cursor.advances, stmt.guard)
                && whole.body.iter().any(|own| std::ptr::eq(own, stmt)),
            subscripts,
        })
    }

    fn joined(mut self, other: Self) -> Option<Self> {
        self.slot = self.slot.start.min(other.slot.start)..self.slot.end.max(other.slot.end);
        self.leaves_no_gap |= other.leaves_no_gap;
        self.subscripts.extend(other.subscripts);
        (self.stride == other.stride && self.shift == other.shift).then_some(self)
    }
}

impl Subscript {
    fn of(widened: Value, position: Value) -> Option<Self> {
        let (op, operands) = widened
            .operation()
            .filter(|(op, _)| matches!(op, Op::SExt | Op::ZExt))?;
        let (least, greatest) = operands[0].ty().signed_range();
        let (factor, rest) = Polynomial::of(operands[0]).linear_in(position)?;
        let factor = factor
            .as_constant()
            .filter(|factor| (1..=LARGEST_STEP).contains(factor))?;
        let range = if op == Op::SExt {
            least..greatest + 1
        } else {
            0..greatest + 1
        };
        Some(Self {
            factor,
            rest: rest.to_value(Type::I64),
            range,
        })
    }
}
