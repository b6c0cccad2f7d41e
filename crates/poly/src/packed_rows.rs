//! The inspector of a sparse matrix whose rows follow each other in memory. It can scan all their indices as one array,
//! in vectors, and it need not find again where that array starts and ends.

use gridlift_ir::{
    Block, Fold, Kind, Law, Loop, Memory, Op, Place, Polynomial, Stmt, Substitution, Type, Value,
    logic,
};

use crate::{Analysis, Check, Dimension, Kernel, Step};

/// Why the guard fails where the scan would read between the rows, which may not be mapped.
pub const GAP_BETWEEN_ROWS: &str = "its rows do not follow each other";
/// Where a row of these bounds would leave a gap, all rows are taken to do so.
const SAMPLE_ROWS: [[i64; 2]; 2] = [[100, 110], [100, 100]];

/// The variables into which the inspector of the extents loads a row's bounds.
#[derive(Clone, Copy)]
struct Bounds {
    start: Value,
    end: Value,
    /// The address of the first row's start, and the number of rows.
    table: Value,
    rows: Value,
}

/// The inspector with one flat scan, if its own inspector finds the extent of the rows.
pub(crate) fn flattened(inspector: &Analysis) -> Option<Analysis> {
    let mut extents = inspector.inspector.as_deref()?.clone();
    let scan = only_kernel(&inspector.steps)?;
    let extents_kernel = only_kernel(&extents.steps)?;
    let bounds = Bounds::of(extents_kernel)?;
    let body = in_terms_of(bounds, scan)?;
    let (loops, outside): (Block, Block) =
        body.into_iter().partition(|stmt| stmt.as_loop().is_some());
    let [row] = &loops[..] else {
        return None;
    };
    let entry = Entry::of(row)?;
    // The table of bounds must not be part of the footprint that is scanned.
    let is_beside_table = |stmt: &Stmt| {
        stmt.access()
            .is_none_or(|(place, _)| place.memory != entry.place.memory)
    };
    scan.body.iter().all(is_beside_table).then_some(())?;
    let mut has_gap = entry.leaves_gap(bounds)?;

    let mut flat = inspector.clone();
    let known = in_terms_of(bounds, extents_kernel)?;
    for stmt in &outside {
        let Kind::Accumulate { fold, .. } = stmt.kind else {
            return None;
        };
        let own = &mut flat.nest.folds[fold];
        let is_same = |(number, other): &(usize, &Fold)| {
            other.law == own.law && contributions(&known, *number) == contributions(&outside, fold)
        };
        let (_, same) = extents.nest.folds.iter().enumerate().find(is_same)?;
        contributions(&entry.inner.body, fold)
            .is_empty()
            .then_some(())?;
        own.initial.clone_from(&same.results);
    }
    if let Some(mut widened) = bounds.narrow(&mut extents, has_gap) {
        has_gap = bounds.end.less(bounds.start);
        replace_extents(&mut flat, &mut widened);
    }
    flat.steps = vec![Step::Parallel(entry.scan_of_all(&flat)?)];
    let gaps = report_gaps(&mut extents, has_gap, bounds.start.ty())?;
    flat.inspected_checks.push(Check {
        condition: gaps.equals(0),
        otherwise: GAP_BETWEEN_ROWS,
    });
    flat.inspector = Some(Box::new(extents));
    Some(flat)
}

fn only_kernel(steps: &[Step]) -> Option<&Kernel> {
    match steps {
        [Step::Parallel(kernel)] if kernel.dimensions.len() == 1 => Some(kernel),
        _ => None,
    }
}

/// The guard and the operands of each contribution to a fold.
fn contributions(block: &[Stmt], wanted: usize) -> Vec<Vec<Value>> {
    let is_wanted =
        |stmt: &&Stmt| matches!(stmt.kind, Kind::Accumulate { fold, .. } if fold == wanted);
    block.iter().filter(is_wanted).map(Stmt::operands).collect()
}

/// Replaces the results of an inspector's own inspector, wherever they are used but in its steps.
fn replace_extents(inspector: &mut Analysis, replacements: &mut Substitution) {
    let mut values: Vec<&mut Value> = Vec::new();
    for footprint in &mut inspector.footprints {
        values.extend([&mut footprint.start, &mut footprint.run]);
        values.extend(&mut footprint.row_offset);
        for (count, stride) in &mut footprint.dimensions {
            values.extend([count, stride]);
        }
    }
    let checks = inspector.inspected_checks.iter_mut();
    values.extend(checks.map(|check| &mut check.condition));
    let folds = inspector.nest.folds.iter_mut();
    values.extend(folds.flat_map(|fold| &mut fold.initial));
    for value in values {
        *value = replacements.value(*value);
    }
}

/// Has the inspector of the extents also look for gaps. Returns its result, which is 0 if there is none.
fn report_gaps(extents: &mut Analysis, has_gap: Value, ty: Type) -> Option<Value> {
    let result = Value::variable(ty);
    let [Step::Parallel(kernel)] = &mut extents.steps[..] else {
        return None;
    };
    let report = Kind::Accumulate {
        fold: extents.nest.folds.len(),
        operands: vec![result.like(1)],
    };
    kernel.body.push(Stmt::new(has_gap, report));
    extents.nest.folds.push(Fold {
        law: Law::Operation(Op::Or),
        initial: vec![result.like(0)],
        results: vec![result],
    });
    Some(result)
}

impl Bounds {
    fn of(kernel: &Kernel) -> Option<Self> {
        let rows = kernel.dimensions[0];
        let load = |stmt: &Stmt| match stmt.kind {
            Kind::Load { result, place } if result.ty().is_integer() => {
                Some((result, place.address))
            }
            _ => None,
        };
        let loads: Vec<_> = kernel.body.iter().filter_map(load).collect();
        let is_before = |one: Value, other: Value| {
            Polynomial::of(one.replaced(rows.index, rows.index + 1)) == Polynomial::of(other)
                && one != other
        };
        let (start, end, address) = match loads[..] {
            [(a, at_a), (b, at_b)] if is_before(at_a, at_b) => (a, b, at_a),
            [(a, at_a), (b, at_b)] if is_before(at_b, at_a) => (b, a, at_b),
            _ => return None,
        };
        (start.ty() == end.ty()).then(|| Self {
            start,
            end,
            table: address.replaced(rows.index, 0.into()),
            rows: rows.count,
        })
    }

    /// Has the inspector of the extents work in 32 bits, which is several times faster in vectors. A gap must then be
    /// the same as a row that ends before it starts. Returns what stands for its former results.
    fn narrow(self, extents: &mut Analysis, has_gap: Value) -> Option<Substitution> {
        let in_empty_row = |value: Value| {
            Substitution::of([(self.end, self.start)]).value_with(value, &true_if_identical)
        };
        let has_no_gaps = self.in_full_row(has_gap).is_false() && in_empty_row(has_gap).is_false();
        (self.start.ty() == Type::I32 && has_no_gaps).then_some(())?;
        let mut kernel = only_kernel(&extents.steps)?.clone();
        let known = in_terms_of(self, &kernel)?;
        kernel.body.retain(|stmt| stmt.access().is_some());
        let is_for_full_rows = |stmt: &Stmt| {
            matches!(stmt.kind, Kind::Accumulate { .. })
                && self.in_full_row(stmt.guard).is_true()
                && in_empty_row(stmt.guard).is_false()
        };
        known.iter().all(is_for_full_rows).then_some(())?;

        let mut folds = extents.nest.folds.clone();
        let mut widened = Substitution::default();
        for (number, fold) in folds.iter_mut().enumerate() {
            let (op, extreme) = match fold.law {
                Law::Operation(Op::SMin) => (Op::SMin, self.start),
                Law::Operation(Op::SMax) => (Op::SMax, self.end - 1),
                _ => return None,
            };
            let shift = self.shift_of(&contributions(&known, number))?;
            let result = Value::variable(Type::I32);
            widened.insert(fold.results[0], result.resized(Type::I64) + shift);
            fold.results = vec![result];
            fold.initial = vec![op.identity(Type::I32)];
            let contribution = Kind::Accumulate {
                fold: number,
                operands: vec![extreme],
            };
            let is_full = self.start.less(self.end);
            kernel.body.push(Stmt::new(is_full, contribution));
        }
        extents.nest.folds = folds;
        extents.steps = vec![Step::Parallel(kernel)];
        Some(widened)
    }

    /// The constant by which a fold's two contributions differ from the positions of a row's first and last entry.
    fn shift_of(self, contributions: &[Vec<Value>]) -> Option<i64> {
        let [of_first, of_last] = contributions else {
            return None;
        };
        let shift = |operands: &[Value], position: Value| {
            let subscript = self.in_full_row(*operands.last()?);
            (subscript.ty() == Type::I64).then_some(())?;
            Polynomial::of(subscript - position).as_constant()
        };
        let first = shift(of_first, self.start.resized(Type::I64))?;
        (shift(of_last, self.end.resized(Type::I64) - 1)? == first).then_some(first)
    }

    /// What a value is in a row that has entries, and so between 1 and 2³² of them.
    fn in_full_row(self, value: Value) -> Value {
        let [start, end] = [self.start, self.end].map(|bound| bound.resized(Type::I64));
        let length = Polynomial::of(end - start);
        let beyond_length = |other: Value| (Polynomial::of(other) - length.clone()).as_constant();
        let rule = |part: Value| {
            let Some((op, operands)) = part.operation() else {
                return part;
            };
            let (a, b) = match *operands {
                [a, b] if a.ty() == Type::I64 => (a, b),
                _ => return part,
            };
            match (op, beyond_length(a), b.signed()) {
                (Op::UMin, Some(-1 | 0), Some(limit)) if limit >= 1 << 32 => a,
                (Op::SMax, Some(0), Some(0)) => a,
                (Op::SLt, Some(0), Some(1)) => false.into(),
                _ => true_if_identical(part),
            }
        };
        let given = logic::given(self.start.less(self.end), value);
        Substitution::default().value_with(given, &rule)
    }
}

/// Settles a test of whether two sums are equal, if they have the same terms.
fn true_if_identical(test: Value) -> Value {
    match test.operands_of(Op::Eq) {
        Some([a, b]) if a.ty() == Type::I64 && Polynomial::of(a - b).is_zero() => true.into(),
        _ => test,
    }
}

/// A kernel's statements without its loads, if those are of each row's bounds and nothing else depends on the row.
fn in_terms_of(bounds: Bounds, kernel: &Kernel) -> Option<Block> {
    let rows = kernel.dimensions[0];
    (rows.count == bounds.rows).then_some(())?;
    let bytes = bounds.start.ty().bytes();
    let mut named = Substitution::default();
    let mut body = Block::new();
    for stmt in &kernel.body {
        let Kind::Load { result, place } = stmt.kind else {
            body.push(stmt.clone());
            continue;
        };
        (stmt.guard.is_true() && result.ty() == bounds.start.ty()).then_some(())?;
        let offset =
            Polynomial::of(place.address) - Polynomial::of(bounds.table.offset(rows.index * bytes));
        match offset.as_constant()? {
            0 => named.insert(result, bounds.start),
            next if next == bytes => named.insert(result, bounds.end),
            _ => return None,
        }
    }
    named.apply(&mut body);
    let uses_row = |stmt: &Stmt| stmt.operands().iter().any(|value| value.uses(rows.index));
    (!gridlift_ir::any_stmt(&body, uses_row)).then_some(body)
}

/// The loop over one row, which loads one index and contributes what follows from that.
struct Entry<'a> {
    inner: &'a Loop,
    /// How many entries the row has.
    length: Value,
    index: Value,
    place: Place,
}

impl<'a> Entry<'a> {
    fn of(row: &'a Stmt) -> Option<Self> {
        let inner = row.as_loop().filter(|inner| inner.carried.is_empty())?;
        let (load, rest) = inner.body.split_first()?;
        let Kind::Load { result, place } = load.kind else {
            return None;
        };
        let step = place.address.replaced(inner.counter, inner.counter + 1);
        let stride = (Polynomial::of(step) - Polynomial::of(place.address)).as_constant()?;
        let contributes = |stmt: &Stmt| matches!(stmt.kind, Kind::Accumulate { .. });
        let is_plain =
            load.guard.is_true() && stride == result.ty().bytes() && rest.iter().all(contributes);
        is_plain.then_some(Self {
            inner,
            length: row.guard.select(inner.trips()?.max(0), 0),
            index: result,
            place,
        })
    }

    /// Whether the next row does not start where this one ends. `None` if that is so for usual rows, or if the
    /// contributions depend on the row.
    fn leaves_gap(&self, bounds: Bounds) -> Option<Value> {
        let counter = self.inner.counter;
        let of_row = |used: &Value| [bounds.start, bounds.end, counter].contains(used);
        let mut operands = self.inner.body[1..].iter().flat_map(Stmt::operands);
        (!operands.any(|value| value.uses_any(of_row)) && !self.place.address.uses(bounds.end))
            .then_some(())?;
        let after_row = self.place.address.replaced(counter, self.length);
        let next_row = Substitution::of([(counter, 0.into()), (bounds.start, bounds.end)])
            .value(self.place.address);
        let gap = (Polynomial::of(next_row) - Polynomial::of(after_row)).to_value(Type::I64);
        let has_none = |[start, end]: [i64; 2]| {
            let sample = [
                (bounds.start, bounds.start.like(start)),
                (bounds.end, bounds.end.like(end)),
            ];
            Polynomial::of(Substitution::of(sample).value(gap)).is_zero()
        };
        SAMPLE_ROWS
            .into_iter()
            .all(has_none)
            .then(|| !gap.equals(0))
    }

    /// The kernel that goes through all of the indices' footprint.
    fn scan_of_all(&self, inspector: &Analysis) -> Option<Kernel> {
        let mut own = (inspector.footprints.iter())
            .filter(|own| self.place.memory == Memory::Array(own.array));
        let footprint = own
            .next()
            .filter(|found| found.dimensions.is_empty() && found.row_offset.is_none())?;
        own.next().is_none().then_some(())?;
        let bytes = self.index.ty().bytes();
        let entries = Dimension {
            index: Value::variable(Type::I64),
            count: footprint.run / bytes,
        };
        let mut body = self.inner.body.clone();
        body[0].place_mut()?.address = footprint.start.offset(entries.index * bytes);
        Some(Kernel {
            dimensions: vec![entries],
            body,
        })
    }
}
