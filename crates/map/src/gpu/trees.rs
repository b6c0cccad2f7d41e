//! Combines the states of a group's threads in a fixed tree, neighbours first.

use std::collections::BTreeSet;

use gridlift_ir::{Builder, Kind, Memory, Type, Value};

use crate::lower::matrix_tiles::LANES;
use crate::lower::within_sub_group;
use crate::shape::folds::States;

/// Gives each fold's state for the whole group to `finish`, in the first thread. All the folds share one barrier.
pub fn combine(
    b: &mut Builder,
    states: &States,
    folds: &BTreeSet<usize>,
    (id, threads): (Value, i64),
    finish: impl Fn(&mut Builder, usize, &[Value]),
) {
    if threads == 1 {
        for &fold in folds {
            let own = states.get(b, fold);
            finish(b, fold, &own);
        }
        return;
    }
    let sub_groups = threads / LANES;
    let slot = |exchange: Value, part: i64, sub_group: Value| {
        exchange.offset((sub_group + part * sub_groups) * 8)
    };
    let share = |&fold: &usize| {
        let own = states.get(b, fold);
        let state = within_sub_group(b, &states.folds[fold], own);
        (
            fold,
            b.reserve(Memory::Shared, state.len() as i64 * sub_groups * 8),
            state,
        )
    };
    let shared: Vec<_> = folds.iter().map(share).collect();
    b.when((id % LANES).equals(0), |b| {
        for (_, exchange, state) in &shared {
            for (part, value) in (0..).zip(state) {
                b.store(
                    Memory::Shared,
                    slot(*exchange, part, id / LANES),
                    value.to_word(),
                );
            }
        }
    });
    b.push(Kind::Barrier);
    b.when(id.equals(0), |b| {
        for (fold, exchange, first) in &shared {
            let whole = b.fold(sub_groups - 1, first, |b, earlier, state| {
                let load = |(part, like): (i64, &Value)| {
                    b.load(
                        Memory::Shared,
                        slot(*exchange, part, earlier + 1),
                        Type::I64,
                    )
                    .word_as(like.ty())
                };
                states.folds[*fold].combine(state, &(0..).zip(state).map(load).collect::<Vec<_>>())
            });
            finish(b, *fold, &whole);
        }
    });
}
