//! What is inlined into the user's function. A small call costs its estimate, a comparison and a branch.

use std::mem::offset_of;

use gridlift_abi::{ENTRY_SYMBOL, RegionState};
use gridlift_ir::{
    Builder, Callee, Kind, Memory, Place, Region, Role, Routine, Symbols, Type, Value,
};

use super::estimate;
use super::services::{field, record};
use crate::Subject;
use crate::records::Words;

/// Defines the region's inputs from its record.
pub fn load_inputs(b: &mut Builder, region: &Region, record: Value) {
    for slot in &region.inputs {
        let place = Place::new(record.offset(slot.offset), Memory::Host, slot.variable.ty());
        b.push(Kind::Load {
            result: slot.variable,
            place,
        });
    }
}

/// A plan's frame is the region's record, followed by one more than the number of the exit that was taken.
pub fn exit_cell(region: &Region, frame: Value) -> Value {
    frame.offset(region.record_bytes)
}

pub fn enter(subject: &Subject) -> Routine {
    let region = subject.region;
    let outer = Value::variable(Type::PTR);
    let original = Value::constant(Type::I32, 0);
    let body = Builder::build(|b| {
        load_inputs(b, region, outer);
        b.when(!subject.condition, |b| b.leave(original));
        let estimate = estimate::of_region(b, subject).estimate;
        let state = Value::symbol(&subject.symbols.state());
        let threshold = offset_of!(RegionState, least_work);
        let least_work = field(b, state, threshold, Type::F64);
        b.when(estimate.parallel_work.less(least_work), |b| {
            b.leave(original)
        });
        let runtime = Value::symbol(ENTRY_SYMBOL);
        b.when(runtime.equals(0), |b| {
            // No later call gets this far.
            b.store(
                Memory::Host,
                state.offset(threshold as i64),
                f64::INFINITY.into(),
            );
            b.leave(original);
        });

        // The runtime gets a copy, so that the function's own record can live in registers.
        let frame = b.reserve(Memory::Private, region.record_bytes + 8);
        region
            .inputs
            .iter()
            .for_each(|slot| b.store(Memory::Host, frame.offset(slot.offset), slot.variable));
        b.store(Memory::Host, exit_cell(region, frame), original);
        let arguments = [
            runtime,
            Value::symbol(&subject.symbols.region()),
            frame,
            record(b, &estimate.words()),
        ];
        let has_run = b.call(Callee::Pointer, &arguments, Type::BOOL);
        b.when(!has_run, |b| b.leave(original));
        for slot in region.outputs.iter().flatten() {
            let output = b.load(Memory::Host, frame.offset(slot.offset), slot.variable.ty());
            b.store(Memory::Host, outer.offset(slot.offset), output);
        }
        let exit = b.load(Memory::Host, exit_cell(region, frame), Type::I32);
        b.leave(exit);
    });
    Routine {
        name: subject.symbols.enter(),
        role: Role::Entry,
        parameters: vec![outer],
        result: Some(Type::I32),
        body,
    }
}

pub fn leave(symbols: &Symbols) -> Routine {
    let body = Builder::build(|b| {
        let hook = field(
            b,
            Value::symbol(&symbols.state()),
            offset_of!(RegionState, after_original),
            Type::PTR,
        );
        b.when(!hook.equals(0), |b| {
            b.call_void(Callee::Pointer, &[hook, Value::symbol(&symbols.region())])
        });
    });
    Routine {
        name: symbols.leave(),
        role: Role::Entry,
        parameters: Vec::new(),
        result: None,
        body,
    }
}
