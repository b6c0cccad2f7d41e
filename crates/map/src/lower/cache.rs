//! A core's caches.

use gridlift_ir::{Builder, Callee, Type, Value};

pub const LINE_BYTES: i64 = 64;

/// A cache, with the number that LLVM calls its locality.
#[derive(Clone, Copy)]
pub enum Level {
    First = 3,
    Second = 2,
}

/// Asks for the line at an address, which need not be mapped.
pub fn prefetch(b: &mut Builder, address: Value, level: Level) {
    const FOR_READING: i64 = 0;
    const OF_DATA: i64 = 1;
    let how = [FOR_READING, level as i64, OF_DATA].map(|word| Value::constant(Type::I32, word));
    b.call_void(
        Callee::Named("llvm.prefetch.p0".into()),
        &[&[address], &how[..]].concat(),
    );
}
