//! The steps of a product of `double`s with fused multiply-adds, four at a time on matrix tiles.
//!
//! Asynchronous copies keep several stretches on their way. A panel holds each row's four steps side by side, so the
//! lanes of a sub-group read and write consecutive words.

use gridlift_ir::{Builder, Callee, DeviceOperation, Kind, Op, Stmt, Type, Value};

use super::{THREADS, Tile, Tiling};
use crate::gpu::matrix_tiles::{DEPTH, LANES, SIDE, multiply};
use crate::shape::contraction::{COLUMNS, Contraction, ROWS};

const STRETCH: i64 = 8;
const STAGES: i64 = 4;
/// How the sub-groups divide a tile.
const SUB_GROUPS: [i64; 2] = [4, 2];

/// Whether each step is one fused multiply-add of a row's term and a column's.
pub fn fits(contraction: &Contraction) -> bool {
    contraction.product_step().is_some_and(|(step, [row, column, sum])| {
        matches!(step.operation(), Some((Op::Fma(_), x)) if [[row, column, sum], [column, row, sum]].iter().any(|own| *own == *x))
    })
}

/// Whether it would be, if the build fused.
pub fn lacks_fusing(contraction: &Contraction) -> bool {
    let is_product = |part: &Value| matches!(part.operation(), Some((Op::FMul(_), _)));
    let step = contraction.product_step().and_then(|(step, _)| step.operation());
    matches!(step, Some((Op::FAdd(_) | Op::FSub(_), parts)) if parts.iter().any(is_product))
}

pub fn shared_bytes(tiling: Tiling) -> i64 {
    STAGES * stage_length(tiling) * 8
}

fn stage_length(tiling: Tiling) -> i64 {
    (tiling.side(ROWS) + tiling.side(COLUMNS)) * STRETCH
}

pub fn write(b: &mut Builder, tile: &Tile) {
    let (sub_group, lane) = (tile.thread.id / LANES, tile.thread.id % LANES);
    let places = [sub_group / SUB_GROUPS[COLUMNS], sub_group % SUB_GROUPS[COLUMNS]];
    let starts = [ROWS, COLUMNS].map(|side| {
        let length = tile.tiling.side(side) / SUB_GROUPS[side];
        (0..length / SIDE).map(|which| places[side] * length + which * SIDE).collect::<Vec<_>>()
    });
    let rows = starts[ROWS].iter().map(|&start| start + lane / DEPTH).collect();
    let columns =
        starts[COLUMNS].iter().flat_map(|&start| [0, 1].map(|half| start + lane % DEPTH * 2 + half)).collect();
    let sides = [ROWS, COLUMNS].map(|side| Side::new(tile, side));
    tile.write(b, [rows, columns], |b, trips, initial| {
        let (whole, rest) = (trips / STRETCH, trips % STRETCH);
        let fetch = |b: &mut Builder, stretch: Value| {
            b.when(stretch.less(whole), |b| sides.iter().for_each(|side| side.fetch(b, stretch, None)));
            b.when(stretch.equals(whole), |b| sides.iter().for_each(|side| side.fetch(b, stretch, Some(rest))));
            b.call_void(Callee::Device(DeviceOperation::CloseCopies), &[]);
        };
        let await_stage = |b: &mut Builder| {
            b.call_void(Callee::Device(DeviceOperation::AwaitCopies { open: STAGES as u8 - 2 }), &[]);
            // After this every thread's copies have landed, and none still reads the stage that is filled next.
            b.push(Kind::Barrier);
        };
        let advance = |b: &mut Builder, stretch: Value, quad: Value, steps: Option<Value>, sums: &[Value]| {
            let [rows, columns] = [ROWS, COLUMNS].map(|side| {
                let term = |&start: &Value| sides[side].term(b, stretch, [quad, start + lane / DEPTH], steps);
                starts[side].iter().map(term).collect::<Vec<_>>()
            });
            multiply(b, &rows, &columns, sums)
        };
        b.repeat(STAGES - 1, fetch).unroll = Some(1);
        let sums = b.fold(whole, initial, |b, stretch, sums| {
            await_stage(b);
            fetch(b, stretch + (STAGES - 1));
            (0..STRETCH / DEPTH).fold(sums.to_vec(), |sums, quad| advance(b, stretch, quad.into(), None, &sums))
        });
        b.last_loop().unroll = Some(1);
        await_stage(b);
        let sums = b.fold(rest.div_ceil(DEPTH), &sums, |b, quad, sums| advance(b, whole, quad, Some(rest), sums));
        b.last_loop().unroll = Some(1);
        sums
    });
}

/// The rows' panel, or the columns'.
struct Side<'a> {
    tile: &'a Tile<'a>,
    side: usize,
    /// The load that is copied as it is, if the term needs no other. Otherwise the panel holds the terms themselves.
    copied: Option<usize>,
}

impl<'a> Side<'a> {
    fn new(tile: &'a Tile, side: usize) -> Self {
        let (own, counter) = (&tile.contraction.sides[side], tile.contraction.accumulation.inner.counter);
        let (term, loaded) = (own.terms[0].0, gridlift_ir::defined_variables(&own.loads));
        let is_all_it_needs = |load: &Stmt| {
            let Kind::Load { result, place } = load.kind else { return false };
            let is_other = |v: &Value| *v != result && loaded.contains(v) || [counter, own.dimension.index].contains(v);
            result.ty() == Type::F64 && place.align >= 8 && term.uses(result) && !term.uses_any(is_other)
        };
        Self { tile, side, copied: own.loads.iter().position(is_all_it_needs) }
    }

    /// Where this lane's step lies, given which four steps of the stretch and which row or column.
    fn slot(&self, stretch: Value, [quad, position]: [Value; 2]) -> Value {
        let (tiling, length) = (self.tile.tiling, self.tile.tiling.side(self.side));
        let panel =
            stretch % STAGES * stage_length(tiling) + if self.side == ROWS { 0 } else { tiling.side(ROWS) * STRETCH };
        panel + (quad * length + position) * DEPTH + self.tile.thread.id % DEPTH
    }

    /// A short stretch has only so many `steps`. Rows and columns past the edge repeat the last, so that they need no guard.
    fn fetch(&self, b: &mut Builder, stretch: Value, steps: Option<Value>) {
        let (Tile { contraction, thread, first, counts, tiling }, side) = (self.tile, self.side);
        for round in 0..tiling.side(side) * STRETCH / (THREADS * THREADS) {
            let (length, lines, line) = (tiling.side(side), THREADS * THREADS / DEPTH, thread.id / DEPTH);
            let place = match length < lines {
                true => [line / length + round * (lines / length), line % length],
                false => [(round * lines / length).into(), line + round * lines % length],
            };
            let (position, step) =
                ((first[side] + place[1]).lesser(counts[side] - 1), place[0] * DEPTH + thread.id % DEPTH);
            let (mut own, slot, exists) =
                (Builder::default(), self.slot(stretch, place), steps.map_or(true.into(), |steps| step.less(steps)));
            let term = contraction.terms_at(&mut own, side, (position, stretch * STRETCH + step), exists)[0];
            let mut loads = own.finish();
            if let Some(load) = self.copied.map(|position| &mut loads[position])
                && let Some((place, _)) = load.access()
            {
                let arguments = vec![thread.address(0, slot, Type::F64), place.address];
                let callee = Callee::Device(DeviceOperation::StartCopy { from: place.memory });
                load.kind = Kind::Call { callee, arguments, results: Vec::new() };
            }
            b.extend(loads);
            if self.copied.is_none() {
                thread.store(b, 0, slot, term);
            }
        }
    }

    /// Past the last step the product is -0.0, which is the one number that changes no sum.
    fn term(&self, b: &mut Builder, stretch: Value, place: [Value; 2], steps: Option<Value>) -> Value {
        let (own, staged) = (
            &self.tile.contraction.sides[self.side],
            self.tile.thread.load(b, 0, self.slot(stretch, place), Type::F64),
        );
        let term = self
            .copied
            .map_or(staged, |position| own.terms[0].0.replaced(own.loads[position].definitions()[0], staged));
        let padding = Value::from(if self.side == ROWS { -0.0 } else { 0.0 });
        steps.map_or(term, |steps| (place[0] * DEPTH + self.tile.thread.id % DEPTH).less(steps).select(term, padding))
    }
}
