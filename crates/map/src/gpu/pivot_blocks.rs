//! Runs a closure in [blocks of pivots](crate::lower::pivot_blocks). A conflict in any of them sends the call to the cores.

use gridlift_ir::{Builder, Memory, Type, Value};

use super::{Gpu, give_up_unless};
use crate::host::plan::{NestRun, Platform};
use crate::lower::pivot_blocks::{Stores, Tables};
use crate::shape::closure::Closure;

pub(super) fn run(
    gpu: &mut Gpu,
    b: &mut Builder,
    closure: &Closure,
    most: i64,
    nest: &mut NestRun,
) {
    let tables = Tables::new(closure, most, gpu.services, nest);
    let conflict = tables.conflict().address;
    let flag = b.reserve(Memory::Private, 4);
    b.store(Memory::Host, flag, Value::constant(Type::I32, 0));
    let has_written = gpu.services.write(b, conflict, 4.into(), flag);
    give_up_unless(b, has_written);
    tables.for_each_block(b, |b, block| {
        for step in block.preparation() {
            gpu.step(b, &step, nest);
        }
        gpu.step(b, &block.update(Stores::All), nest);
    });
    let has_read = gpu.services.read(b, conflict, 4.into(), flag);
    give_up_unless(b, has_read);
    let found = b.load(Memory::Host, flag, Type::I32);
    b.when(!found.equals(0), |b| {
        gpu.abandon(b, gridlift_poly::CONFLICT)
    });
}
