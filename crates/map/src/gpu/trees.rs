//! Combines the states of a group's threads in a fixed tree, neighbours first.

use gridlift_ir::{Builder, Callee, DeviceOperation, Fold, Kind, Memory, Type, Value};

use super::matrix_tiles::LANES;

/// The state of the whole group, in its first thread.
pub fn combine(b: &mut Builder, fold: &Fold, own: Vec<Value>, (id, threads): (Value, i64)) -> Vec<Value> {
    if threads == 1 {
        return own;
    }
    let (sub_groups, state) = (threads / LANES, within_sub_group(b, fold, own));
    let exchange = b.reserve(Memory::Shared, state.len() as i64 * sub_groups * 8);
    let slot = |part: i64, sub_group: Value| exchange.offset((sub_group + part * sub_groups) * 8);
    b.when((id % LANES).equals(0), |b| {
        (0..).zip(&state).for_each(|(part, value)| b.store(Memory::Shared, slot(part, id / LANES), value.to_word()));
    });
    b.push(Kind::Barrier);
    b.fold(id.equals(0).select((sub_groups - 1).into(), 0), &state, |b, earlier, state| {
        let load =
            |(part, like): (i64, &Value)| b.load(Memory::Shared, slot(part, earlier + 1), Type::I64).word_as(like.ty());
        fold.combine(state, &(0..).zip(state).map(load).collect::<Vec<_>>())
    })
}

fn within_sub_group(b: &mut Builder, fold: &Fold, own: Vec<Value>) -> Vec<Value> {
    b.fold(i64::from(LANES.ilog2()), &own, |b, level, state| {
        let distance = Value::from(1).binary(gridlift_ir::Op::Shl, level);
        let results: Vec<_> = state.iter().map(|part| Value::variable(part.ty())).collect();
        let (callee, arguments) = (Callee::Device(DeviceOperation::ShuffleDown), [&[distance], state].concat());
        b.push(Kind::Call { callee, arguments, results: results.clone() });
        fold.combine(state, &results)
    })
}
