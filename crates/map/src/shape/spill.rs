//! Vectors in memory, for what must be done one lane at a time.

use gridlift_ir::{Builder, Loop, Memory, Op, Type, Value};

/// Loops over the lanes of a mask. `visit` gets the lane's number and its share of each vector.
pub fn for_each_lane<'a>(
    b: &'a mut Builder,
    mask: Value,
    vectors: &[Value],
    visit: impl FnOnce(&mut Builder, Value, &[Value]),
) -> &'a mut Loop {
    let all: Vec<_> = vectors
        .iter()
        .chain([&mask])
        .map(|&vector| Spilled::of(b, vector))
        .collect();
    let each = b.repeat(i64::from(mask.ty().lanes), |b, lane| {
        let own: Vec<_> = all.iter().map(|lanes| lanes.get(b, lane)).collect();
        b.when(own[vectors.len()] | Value::from(mask.is_true()), |b| {
            visit(b, lane, &own[..vectors.len()])
        });
    });
    each.unroll = Some(1);
    each
}

/// A vector in memory, where a variable can pick its lanes.
pub struct Spilled {
    start: Value,
    ty: Type,
}

impl Spilled {
    pub fn of(b: &mut Builder, vector: Value) -> Self {
        let ty = vector.ty();
        let stored = if vector.ty().bits() == 1 {
            vector.cast(Op::ZExt, Type::I8)
        } else {
            vector
        };
        let start = b.reserve(Memory::Private, ty.bytes() * i64::from(ty.lanes));
        b.store(Memory::Private, start, stored);
        Self { start, ty }
    }

    fn get(&self, b: &mut Builder, lane: Value) -> Value {
        let ty = self.ty.with_lanes(1);
        let address = self.start.offset(lane * self.ty.bytes());
        if ty == Type::BOOL {
            !b.load(Memory::Private, address, Type::I8).equals(0)
        } else {
            b.load(Memory::Private, address, ty)
        }
    }

    /// The lanes are not truth values.
    pub fn set(&self, b: &mut Builder, lane: Value, value: Value) {
        b.store(
            Memory::Private,
            self.start.offset(lane * self.ty.bytes()),
            value,
        );
    }

    pub fn vector(&self, b: &mut Builder) -> Value {
        b.load(Memory::Private, self.start, self.ty)
    }
}
