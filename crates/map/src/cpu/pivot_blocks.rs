//! Runs a closure in [blocks of pivots](crate::lower::pivot_blocks). A block with a conflict runs pass by pass.

use gridlift_ir::{Builder, Kind, Substitution, Type, Value};
use gridlift_poly::{Dimension, Step};

use super::Cpu;
use crate::host::plan::{self, NestRun, Platform};
use crate::lower::pivot_blocks::{Stores, Tables};
use crate::shape::closure::Closure;

pub fn run(cpu: &mut Cpu, b: &mut Builder, closure: &Closure, most: i64, nest: &mut NestRun) {
    let tables = Tables::new(closure, most, cpu.services, nest);
    let stores = if closure.stores_always {
        Stores::All
    } else {
        Stores::Changed
    };
    tables.for_each_block(b, |b, block| {
        cpu.services.settle_all(b);
        b.push(Kind::Store {
            place: tables.conflict(),
            value: Value::constant(Type::I32, 0),
        });
        let is_usable = closure.holds_and_is_readable();
        b.when(is_usable, |b| {
            for step in block.preparation() {
                cpu.step(b, &step, nest);
            }
        });
        cpu.services.settle_all(b);
        let is_clear = is_usable & b.load_from(tables.conflict(), Type::I32).equals(0);
        b.when(is_clear, |b| cpu.step(b, &block.update(stores), nest));
        b.when(!is_clear, |b| {
            let passes = Dimension {
                index: closure.pivots.index.renewed(),
                count: block.count,
            };
            let steps = [Step::Wavefront(closure.pass.clone())];
            let mut in_turn = Builder::build(|b| plan::repeat(cpu, b, passes, &steps, nest));
            Substitution::of([(closure.pivots.index, block.first + passes.index)])
                .apply(&mut in_turn);
            b.extend(in_turn);
        });
    });
}
