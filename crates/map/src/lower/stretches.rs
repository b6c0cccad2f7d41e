//! Takes all points of a tile through one stretch of their loops at a time. Each keeps the order of its own steps.

use gridlift_ir::{Builder, Kind, Loop, Stmt, Substitution, Value};

use super::staging::Before;
use super::tile::Tile;
use crate::schedule::{Binding, Stretches};
use crate::shape::accumulation::Accumulation;

/// The steps of a stretch whose loads from shared memory are under way together.
const UNROLLED_STEPS: u32 = 8;

pub fn write(b: &mut Builder, tile: &Tile, stretches: &Stretches) {
    let accumulation = Accumulation::of_point(&tile.schedule.kernel.body);
    let accumulation = accumulation.expect("only an accumulation is cut into stretches");
    if stretches.waiting.is_empty() {
        in_registers(b, tile, &accumulation, stretches.length);
    } else {
        through_memory(b, tile, &accumulation, stretches);
    }
}

/// Each thread has at most one point. All points of the tile take the same number of steps.
fn in_registers(b: &mut Builder, tile: &Tile, accumulation: &Accumulation, length: i64) {
    let Accumulation { inner, .. } = accumulation;
    let start = tile.start();
    let exists = start.exists();
    let mut own = Substitution::of(start.point());
    // If the group has one point, its loads before the loop may tell every thread what to fetch.
    let has_one_point = tile.schedule.bound_to(Binding::Threads).next().is_none();
    let prepares = exists | Value::from(has_one_point);
    b.extend(own.copy(&accumulation.before).into_iter().map(|load| Stmt {
        guard: prepares & load.guard,
        ..load
    }));
    // An empty row comes to no other barrier between those loads and its thread's stores.
    if has_one_point && overwrites_what_it_has_read(accumulation) {
        b.push(Kind::Barrier);
    }
    let trips = own.value(accumulation.guard.select(accumulation.trips.max(0), 0));
    let initial: Vec<_> = inner
        .carried
        .iter()
        .map(|carried| own.value(carried.initial))
        .collect();
    let results = b.fold(trips.div_ceil(length), &initial, |b, stretch, current| {
        let first = stretch * length;
        let mut part = Loop {
            limit: Some((trips - first).min(length)),
            unroll: Some(UNROLLED_STEPS),
            ..inner.clone()
        };
        for (carried, &value) in part.carried.iter_mut().zip(current) {
            carried.initial = value;
        }
        if let Some(staging) = &tile.schedule.staging {
            let mut stage = tile.stage(staging);
            stage.first[1] = first;
            stage.counts[1] = trips;
            let known = if has_one_point {
                own.clone()
            } else {
                tile.unstaged_origins(staging)
            };
            stage.fill(b, tile.worker, &inner.body, &known, Before::InUse);
            stage.redirect(tile.worker, &mut part.body);
        }
        let mut part = [Stmt::new(exists, Kind::Loop(Box::new(part)))];
        Substitution::of([(inner.counter, first + inner.counter)]).apply(&mut part);
        let part = own.clone().copy(&part);
        let results = part[0].definitions();
        b.extend(part);
        results
    });
    for (carried, result) in inner.carried.iter().zip(results) {
        own.insert(carried.result, result);
    }
    b.when(exists, |b| b.extend(own.copy(&accumulation.after)));
}

fn overwrites_what_it_has_read(accumulation: &Accumulation) -> bool {
    let mut written = accumulation.after.iter().filter_map(Stmt::written);
    written.any(|store| {
        let mut read = accumulation.before.iter().filter_map(Stmt::access);
        read.any(|(load, _)| load.memory == store.memory)
    })
}

/// The thread has a row of points, whose carried values wait in local memory.
fn through_memory(
    b: &mut Builder,
    tile: &Tile,
    accumulation: &Accumulation,
    stretches: &Stretches,
) {
    let Tile {
        schedule, worker, ..
    } = tile;
    let row = schedule.bound_to(Binding::Lanes).next();
    let row = row
        .expect("only lanes have more points than registers")
        .dimension;
    let cell = [0.into(), row.index - worker.origin(schedule, row)];
    let keep = |b: &mut Builder, which: usize, value: Value| {
        worker.store(b, stretches.waiting[which], cell, value);
    };
    let fetch = |b: &mut Builder, which: usize| worker.load(b, stretches.waiting[which], cell);
    let trips = Substitution::of(tile.start().point())
        .value(accumulation.trips)
        .max(0);

    tile.for_each_point(b, &accumulation.start(keep));
    b.repeat(trips.div_ceil(stretches.length), |b, stretch| {
        let first = stretch * stretches.length;
        let steps = (trips - first).min(stretches.length);
        let advance = accumulation.with_before(|b| {
            let before: Vec<_> = (0..stretches.waiting.len())
                .map(|which| fetch(b, which))
                .collect();
            let after = accumulation.stretch(b, (first, steps), &before);
            for (which, value) in after.into_iter().enumerate() {
                keep(b, which, value);
            }
        });
        tile.for_each_point(b, &advance);
    });
    tile.for_each_point(b, &accumulation.finish(fetch));
}
