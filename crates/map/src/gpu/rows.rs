//! Sums along the rows of a matrix. Each sum keeps its order on one thread, so the whole group fetches stretches of the
//! rows into shared memory, with its lanes along them.

use gridlift_ir::{Builder, Kind, Loop, Stmt, Substitution, Value, free_variables};
use gridlift_poly::Kernel;

use super::{Layout, Thread};
use crate::host::arguments::Arguments;
use crate::shape::accumulation::Accumulation;
use crate::shape::at;
use crate::shape::strides::{Along, Stride};

const GROUP: i64 = 256;
const ROWS: i64 = 32;
const STRETCH: i64 = 64;
/// An odd row length keeps a column's elements in different banks.
const PITCH: i64 = STRETCH + 1;

pub fn layout(kernel: &Kernel) -> Option<Layout<'_>> {
    let (&[rows], accumulation, outer) =
        (&kernel.dimensions[..], Accumulation::of(kernel)?, free_variables(&kernel.body))
    else {
        return None;
    };
    let (inner, lanes) = (accumulation.inner.clone(), Along::new(&kernel.body, rows.index));
    let steps = Along::new(&inner.body, inner.counter);
    let is_level = |value: Value| !value.uses_any(|variable| *variable == rows.index || !outer.contains(variable));
    let is_staged = |load: &Stmt| {
        let is_direct = free_variables(std::slice::from_ref(load))
            .iter()
            .all(|variable| outer.contains(variable) || *variable == inner.counter);
        is_direct && steps.stride(load) == Stride::Unit && !matches!(lanes.stride(load), Stride::Zero | Stride::Unit)
    };
    let staged = inner
        .body
        .iter()
        .position(is_staged)
        .filter(|_| is_level(accumulation.trips) && is_level(accumulation.guard))?;

    let mut arguments = Arguments::default();
    let count = arguments.pass(rows.count);
    let tile = move |b: &mut Builder, thread: &Thread| {
        let (top, trips, value) = (
            thread.coordinates[0] * ROWS,
            accumulation.guard.select(accumulation.trips.greater(0), 0),
            inner.body[staged].definitions()[0],
        );
        let (sums, mut own) =
            (thread.id.less(ROWS) & (top + thread.id).less(count), Substitution::of([(rows.index, top + thread.id)]));
        let guarded = |block: Vec<Stmt>| block.into_iter().map(move |stmt| Stmt { guard: sums & stmt.guard, ..stmt });
        b.extend(guarded(own.copy(&accumulation.before)));
        let initial: Vec<_> = inner.carried.iter().map(|carried| own.value(carried.initial)).collect();
        let results = b.fold(trips.div_ceil(STRETCH), &initial, |b, stretch, current| {
            let (first, column) = (stretch * STRETCH, thread.id % STRETCH);
            let fetch = |round: i64| {
                let row = thread.id / STRETCH + round * (GROUP / STRETCH);
                let load = at(&inner.body[staged..=staged], [(rows.index, top + row), (inner.counter, first + column)])
                    .remove(0);
                let loaded = load.definitions()[0];
                b.extend([Stmt { guard: load.guard & (top + row).less(count) & (first + column).less(trips), ..load }]);
                (row, loaded)
            };
            let fetched: Vec<_> = (0..ROWS * STRETCH / GROUP).map(fetch).collect();
            b.push(Kind::Barrier);
            fetched.into_iter().for_each(|(row, loaded)| thread.store(b, 0, row * PITCH + column, loaded));
            b.push(Kind::Barrier);

            let mut part = Loop { limit: Some((trips - first).lesser(STRETCH)), unroll: Some(8), ..inner.clone() };
            part.carried.iter_mut().zip(current).for_each(|(carried, &value)| carried.initial = value);
            let mut part = [Stmt::new(sums, Kind::Loop(Box::new(part)))];
            Substitution::of([(inner.counter, first + inner.counter)]).apply(&mut part);
            let place = gridlift_ir::Place::new(
                thread.shared.offset((thread.id * PITCH + inner.counter) * value.ty().bytes()),
                gridlift_ir::Memory::Shared,
                value.ty(),
            );
            part[0]
                .body_mut()
                .into_iter()
                .for_each(|body| body[staged] = Stmt::new(true.into(), Kind::Load { result: value, place }));
            let part = own.clone().copy(&part);
            let results = part[0].definitions();
            b.extend(part);
            results
        });
        inner.carried.iter().zip(results).for_each(|(carried, result)| own.insert(carried.result, result));
        b.when(sums, |b| b.extend(own.copy(&accumulation.after)));
    };
    let (description, extents) = ("sums along rows, staged in shared memory", vec![rows.count.div_ceil(ROWS)]);
    Some(Layout::new(description, extents, GROUP, arguments, tile).with_shared(ROWS * PITCH * 8))
}
