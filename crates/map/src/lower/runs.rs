//! Each sub-group takes one run of consecutive points, so that the states of folds combine in the source's order.
//!
//! In each round its threads take neighbouring points, and so read neighbouring addresses. Their states are then
//! combined, and the first thread keeps the result.

use gridlift_ir::{Builder, Callee, DeviceOperation, Fold, Kind, Law, Op, Value};

use super::Code;
use super::matrix_tiles::LANES;
use crate::host::arguments::Arguments;
use crate::schedule::Schedule;
use crate::shape::folds::{States, used_in};
use crate::shape::{at, grid};

/// The host combines one state for each group, so a kernel with folds has no more than this.
pub const MOST_GROUPS: i64 = 1024;

pub fn groups(schedule: &Schedule) -> Value {
    let points = grid::points(&schedule.kernel.dimensions);
    points.div_ceil(schedule.group_size).min(MOST_GROUPS)
}

/// In a round each thread takes `together` consecutive points.
pub fn code<'a>(
    schedule: &Schedule,
    together: i64,
    folds: &'a [Fold],
    arguments: &mut Arguments,
) -> Code<'a> {
    let kernel = schedule.kernel.clone();
    let points = grid::points(&kernel.dimensions);
    let at_once = (groups(schedule) * schedule.group_size * together).max(1);
    let rounds = arguments.pass(points.div_ceil(at_once));
    let points = arguments.pass(points);
    let counts: Vec<_> = (kernel.dimensions.iter())
        .map(|own| arguments.pass(own.count))
        .collect();
    Code::new(0, move |b, worker| {
        let thread = worker.coordinates[0] * worker.group_size + worker.thread;
        let lane = worker.thread % LANES;
        let all_rounds = b.repeat(rounds, |b, round| {
            let first = (((thread / LANES) * rounds + round) * LANES + lane) * together;
            let own = (first.min(points), (first + together).min(points));
            let mut body = Builder::build(|b| {
                grid::for_each(b, &counts, own, |b, point| {
                    let indices = kernel.dimensions.iter().map(|own| own.index);
                    b.extend(at(&kernel.body, indices.zip(point.iter().copied())));
                });
            });
            let states = States::new(b, folds, 1);
            states.collect(&mut body);
            b.extend(body);
            for fold in used_in(&kernel.body).0 {
                let own_state = states.get(b, fold);
                let state = within_sub_group(b, &folds[fold], own_state);
                b.when(lane.equals(0), |b| {
                    contribute(b, fold, &folds[fold], &state)
                });
            }
        });
        all_rounds.unroll = Some(1);
    })
}

/// Makes contributions that have this state together.
fn contribute(b: &mut Builder, number: usize, fold: &Fold, state: &[Value]) {
    let mut accumulate = |guard: Value, operands: Vec<Value>| {
        b.when(guard, |b| {
            b.push(Kind::Accumulate {
                fold: number,
                operands,
            });
        });
    };
    let (operands, &[has_any, has_restarted]) = state.split_at(fold.results.len()) else {
        return accumulate(true.into(), state.to_vec());
    };
    if matches!(&fold.law, Law::Best(choice) if choice.nan_restarts) {
        let not_a_number = Value::float(operands[0].ty(), f64::NAN);
        accumulate(has_restarted, [&[not_a_number], &operands[1..]].concat());
    }
    accumulate(has_any, operands.to_vec());
}

/// The state of a whole sub-group, which only its first thread gets.
pub fn within_sub_group(b: &mut Builder, fold: &Fold, own: Vec<Value>) -> Vec<Value> {
    b.fold(i64::from(LANES.ilog2()), &own, |b, level, state| {
        let distance = Value::from(1).binary(Op::Shl, level);
        let results: Vec<_> = state
            .iter()
            .map(|part| Value::variable(part.ty()))
            .collect();
        let callee = Callee::Device(DeviceOperation::ShuffleDown);
        let arguments = [&[distance], state].concat();
        b.push(Kind::Call {
            callee,
            arguments,
            results: results.clone(),
        });
        fold.combine(state, &results)
    })
}
