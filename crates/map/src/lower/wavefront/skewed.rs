//! The skewed rows of a wavefront in the lanes of one vector.

use gridlift_ir::{Block, Carried, Kind, Loop, Op, Stmt, Type, Value};
use gridlift_poly::Kernel;

use crate::lower::lanes::{all_lanes, vectorise};
use crate::schedule::Skew;
use crate::shape::at;
use crate::shape::neighbours::{Neighbours, Source};
use crate::shape::reuse::Reuse;

/// The loop over the steps, given the point of a lane at a step. It reads as many steps ahead as the lag is.
pub fn in_lanes(
    kernel: &Kernel,
    skew: Skew,
    position: impl Fn(Value, Value) -> [Value; 2],
) -> Reuse {
    let lanes = skew.rows_together as u16;
    let neighbours = Neighbours::of(kernel, skew.lag).expect("the recipe has found the neighbours");
    let lane = Value::variable(Type::I64);
    let step = Value::variable(Type::I64);
    let point = |block: &[Stmt], lane: Value, step: Value| {
        at(
            block,
            kernel
                .dimensions
                .iter()
                .map(|own| own.index)
                .zip(position(lane, step)),
        )
    };
    // A body without branches keeps one statement for each of its own.
    let in_vectors = |step: Value| {
        vectorise(
            &point(&kernel.body, lane, step),
            lane,
            0.into(),
            all_lanes(lanes),
        )
    };
    let at_start = in_vectors(0.into());
    let steady = in_vectors(step);
    let held_by = |holder: usize| match steady[holder].kind {
        Kind::Store { value, .. } => value,
        _ => steady[holder].definitions()[0],
    };

    let mut first = Block::new();
    let mut inner = Loop::counted(step, 0.into(), Block::new());
    for (load, &source) in neighbours.sources.iter().enumerate() {
        let mut shifted = |vector: Value, steps_ahead: i64| {
            let ahead = point(&kernel.body[load..=load], 0.into(), step + steps_ahead);
            let entering = ahead[0].definitions()[0].splat(lanes);
            inner.body.extend(ahead);
            vector.binary(Op::ShiftIn, entering)
        };
        let next = match source {
            Source::Memory => {
                inner.body.push(steady[load].clone());
                continue;
            }
            Source::SameLane(holder) => held_by(holder),
            Source::LaneBefore(holder) => shifted(held_by(holder), 1),
            Source::Column => {
                // Each vector waits in a queue until its step comes.
                let mut next = shifted(held_by(load), skew.lag);
                for due in (1..skew.lag).rev() {
                    let early = in_vectors(due.into()).swap_remove(load);
                    let waiting = Carried {
                        next,
                        ..Carried::new(early.definitions()[0])
                    };
                    first.push(early);
                    inner.carried.push(waiting);
                    next = waiting.current;
                }
                next
            }
        };
        first.push(at_start[load].clone());
        inner.carried.push(Carried {
            current: held_by(load),
            initial: at_start[load].definitions()[0],
            next,
            result: held_by(load).renewed(),
        });
    }
    inner.body.extend(steady.last().cloned());
    Reuse {
        condition: neighbours.condition,
        first,
        inner,
    }
}
