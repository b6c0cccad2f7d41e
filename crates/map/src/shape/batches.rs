//! Makes a point's long loop wait for memory once in several iterations, as the few threads of a line solve need.
//!
//! What one iteration leaves for the next stays in registers. The other loads of a *batch* of iterations all start
//! before any is used.

use gridlift_ir::{Block, Carried, Kind, Loop, Stmt, Substitution, Type, Value};

use super::reuse::reuse;
use super::straight_line::{Reordered, Separation, with_loads_first};

/// How large a batch may be.
#[derive(Clone, Copy)]
pub struct Limits {
    pub iterations: i64,
    /// What its loads bring into registers.
    pub bytes: i64,
    pub statements: i64,
}

/// A counted loop without inner blocks that reads memory, and is not known to be shorter than a batch.
pub fn as_sweep(stmt: &Stmt, limits: Limits) -> Option<&Loop> {
    let inner = stmt.as_loop()?;
    let is_short = (inner.trips()?.signed()).is_some_and(|trips| trips < limits.iterations);
    let is_flat = inner.body.iter().all(|own| own.body().is_empty());
    (is_flat && !is_short && loaded_bytes(&inner.body) > 0).then_some(inner)
}

/// The body of a point, with each of its sweeps in batches.
pub fn in_batches(body: &[Stmt], limits: Limits, separation: &mut Separation) -> Block {
    let mut changed = Block::new();
    for stmt in with_loads_first(body, separation).block {
        match as_sweep(&stmt, limits) {
            Some(sweep) => changed.extend(batched(&stmt, sweep, limits, separation)),
            None => changed.push(stmt),
        }
    }
    changed
}

fn batched(stmt: &Stmt, sweep: &Loop, limits: Limits, separation: &mut Separation) -> Block {
    let trips = sweep.trips().expect("a sweep is counted").max(0);
    let mut block = Block::new();
    let mut single = reordered(sweep.clone(), separation);
    if single.body.iter().all(is_access) {
        let kept = reuse(single.clone());
        if separation.assume(kept.condition) {
            let guard = stmt.guard & !trips.less(1);
            block.extend(kept.first.into_iter().map(|load| Stmt { guard, ..load }));
            single = kept.inner;
        }
    }
    single.unroll = Some(1);
    let length = batch_length(&single.body, limits);
    if length > 1 {
        let batches = reordered(unrolled(&single, trips / length, length), separation);
        for (own, earlier) in single.carried.iter_mut().zip(&batches.carried) {
            own.initial = earlier.result;
        }
        single = last_iterations(single, trips, trips % length);
        block.push(stmt.with_kind(Kind::Loop(Box::new(batches))));
    }
    block.push(stmt.with_kind(Kind::Loop(Box::new(single))));
    block
}

fn is_access(stmt: &Stmt) -> bool {
    matches!(stmt.kind, Kind::Load { .. } | Kind::Store { .. })
}

fn loaded_bytes(body: &[Stmt]) -> i64 {
    let of_stmt = |stmt: &Stmt| match stmt.kind {
        // A register holds four bytes, however few are loaded.
        Kind::Load { result, .. } => result.ty().bytes().max(4),
        _ => 0,
    };
    body.iter().map(of_stmt).sum()
}

fn batch_length(body: &[Stmt], limits: Limits) -> i64 {
    let is_call = |stmt: &Stmt| matches!(stmt.kind, Kind::Call { .. });
    let bytes = loaded_bytes(body);
    if bytes == 0 || body.iter().any(is_call) {
        return 1;
    }
    let most = (limits.iterations)
        .min(limits.bytes / bytes)
        .min(limits.statements / body.len() as i64);
    1 << most.max(1).ilog2()
}

fn reordered(mut inner: Loop, separation: &mut Separation) -> Loop {
    let Reordered {
        block,
        mut replaced,
    } = with_loads_first(&inner.body, separation);
    inner.body = block;
    for carried in &mut inner.carried {
        carried.next = replaced.value(carried.next);
    }
    inner
}

/// A loop each of whose `count` iterations makes `length` of another's.
fn unrolled(single: &Loop, count: Value, length: i64) -> Loop {
    let counter = Value::variable(Type::I64);
    let mut carried: Vec<Carried> = (single.carried.iter())
        .map(|own| Carried::new(own.initial))
        .collect();
    let mut state: Vec<Value> = carried.iter().map(|own| own.current).collect();
    let mut body = Block::new();
    for offset in 0..length {
        let currents = single.carried.iter().map(|own| own.current);
        let mut here = Substitution::of(currents.zip(state));
        here.insert(single.counter, counter * length + offset);
        body.extend(here.copy(&single.body));
        let advanced = single.carried.iter().map(|own| here.value(own.next));
        state = advanced.collect();
    }
    for (own, next) in carried.iter_mut().zip(state) {
        own.next = next;
    }
    Loop {
        carried,
        unroll: Some(1),
        ..Loop::counted(counter, count, body)
    }
}

fn last_iterations(mut single: Loop, trips: Value, count: Value) -> Loop {
    let counter = single.counter.renewed();
    let mut shifted = Substitution::of([(single.counter, trips - count + counter)]);
    shifted.apply(&mut single.body);
    for carried in &mut single.carried {
        carried.next = shifted.value(carried.next);
    }
    Loop {
        counter,
        limit: Some(count),
        ..single
    }
}
