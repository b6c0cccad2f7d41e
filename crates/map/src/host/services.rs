//! Calls from a plan into the runtime.

use std::mem::offset_of;

use gridlift_abi::{Run, Services as Table, USE_DIMENSIONS, Use};
use gridlift_ir::{Builder, Callee, Memory, Transient, Type, Value};
use gridlift_poly::Footprint;

use crate::records::{self, Candidate, Cut, Launch, Reach, Sweep, TaskSet, Words, with_flags};

/// The runtime, as seen from one plan.
#[derive(Clone, Copy)]
pub struct Services {
    pub run: Value,
}

/// Lays values out in consecutive 64-bit fields.
pub fn record(b: &mut Builder, fields: &[Value]) -> Value {
    let start = b.reserve(Memory::Private, 8 * fields.len().max(1) as i64);
    for (index, &field) in (0..).zip(fields) {
        b.store(
            Memory::Host,
            start.offset(8 * index),
            if field.ty().bits() == 64 {
                field
            } else {
                field.to_word()
            },
        );
    }
    start
}

pub fn field(b: &mut Builder, record: Value, offset: usize, ty: Type) -> Value {
    b.load(Memory::Host, record.offset(offset as i64), ty)
}

/// Memory that a nest touches, as the runtime hears of it.
pub struct Declared {
    pub footprint: Footprint,
    pub element_bytes: i64,
    /// See [`Use::IN_PLACE`].
    pub is_in_place: Value,
}

impl Declared {
    fn as_use(&self) -> records::Use {
        let footprint = &self.footprint;
        let direction = if footprint.writes {
            Use::WRITE
        } else {
            Use::READ
        };
        let flags = direction
            | if footprint.is_exact { Use::EXACT } else { 0 }
            | footprint.row_offset.map_or(0, |_| Use::ROWS)
            | (self.element_bytes as u32) << Use::ELEMENT_SHIFT;
        let mut count = [1.into(); USE_DIMENSIONS];
        let mut stride = [0.into(); USE_DIMENSIONS];
        for (axis, &dimension) in footprint.dimensions.iter().enumerate() {
            (count[axis], stride[axis]) = dimension;
        }
        let in_place = with_flags(footprint.array, flags | Use::IN_PLACE);
        records::Use {
            array: self
                .is_in_place
                .select(in_place.into(), with_flags(footprint.array, flags)),
            start: footprint.start,
            run: footprint.run,
            count,
            stride,
            row_offset: footprint
                .row_offset
                .unwrap_or(footprint.start.base_and_offset().1),
        }
    }
}

impl Services {
    fn arguments(self, b: &mut Builder, service: usize, own: &[Value]) -> Vec<Value> {
        let table = field(b, self.run, offset_of!(Run, services), Type::PTR);
        [&[field(b, table, service, Type::PTR), self.run], own].concat()
    }

    fn ask(self, b: &mut Builder, service: usize, own: &[Value], ty: Type) -> Value {
        let arguments = self.arguments(b, service, own);
        b.call(Callee::Pointer, &arguments, ty)
    }

    fn tell(self, b: &mut Builder, service: usize, own: &[Value]) {
        let arguments = self.arguments(b, service, own);
        b.call_void(Callee::Pointer, &arguments);
    }

    pub fn threads_as(self, b: &mut Builder, variable: Value) {
        let threads = field(b, self.run, offset_of!(Run, threads), Type::I64);
        b.define(variable, threads);
    }

    pub fn vector_bytes(self, b: &mut Builder) -> Value {
        field(b, self.run, offset_of!(Run, vector_bytes), Type::I64)
    }

    pub fn guard_failed(self, b: &mut Builder, detail: &str) {
        self.tell(b, offset_of!(Table, guard_failed), &[Value::text(detail)]);
    }

    pub fn declare(self, b: &mut Builder, footprints: &[Declared], names: &[String]) -> Value {
        let uses: Vec<_> = footprints
            .iter()
            .flat_map(|own| own.as_use().words())
            .collect();
        let names: Vec<_> = names.iter().map(|name| Value::text(name)).collect();
        let own = [
            record(b, &uses),
            (footprints.len() as i64).into(),
            record(b, &names),
        ];
        self.ask(b, offset_of!(Table, declare), &own, Type::BOOL)
    }

    pub fn cut(self, b: &mut Builder, rows: Value, reaches: &[Reach], is_awaited: bool) {
        let cut = Cut {
            rows,
            reaches: record(b, &reaches.words()),
            reach_count: (reaches.len() as i64).into(),
            is_awaited: i64::from(is_awaited).into(),
        };
        let cut = record(b, &cut.words());
        self.tell(b, offset_of!(Table, cut), &[cut]);
    }

    /// Zero if it fails.
    pub fn next_slice(self, b: &mut Builder, rows_left: Value) -> Value {
        self.ask(b, offset_of!(Table, next_slice), &[rows_left], Type::I64)
    }

    pub fn parallel(self, b: &mut Builder, set: TaskSet) -> Value {
        let set = record(b, &set.words());
        self.ask(b, offset_of!(Table, parallel), &[set], Type::BOOL)
    }

    /// Runs the items in their order on this thread if the runtime is too old to share them out.
    pub fn wavefront(self, b: &mut Builder, set: TaskSet, steps: Value, is_reversed: bool) {
        let has_service = !self.choose(b, &[]).equals(0);
        b.when(has_service, |b| {
            let own = [
                record(b, &set.words()),
                steps,
                i64::from(is_reversed).into(),
            ];
            self.tell(b, offset_of!(Table, wavefront), &own);
        });
        b.when(!has_service, |b| {
            self.settle_all(b);
            let [first, thread] = [Value::from(0); 2];
            let scratch = set.arguments.like(0);
            let call = [set.task, set.arguments, first, set.items, thread, scratch];
            b.call_void(Callee::Pointer, &call);
        });
    }

    pub fn defer(self, b: &mut Builder, sweep: Sweep) {
        let sweep = record(b, &sweep.words());
        self.tell(b, offset_of!(Table, defer), &[sweep]);
    }

    pub fn settle(self, b: &mut Builder, address: Value, bytes: i64) {
        self.tell(
            b,
            offset_of!(Table, settle),
            &[address.to_word(), bytes.into()],
        );
    }

    pub fn settle_all(self, b: &mut Builder) {
        self.settle(b, 0.into(), -1);
    }

    /// Returns the position of one candidate.
    pub fn choose(self, b: &mut Builder, candidates: &[Candidate]) -> Value {
        let own = [
            record(b, &candidates.words()),
            (candidates.len() as i64).into(),
        ];
        self.ask(b, offset_of!(Table, choose), &own, Type::I64)
    }

    pub fn launch(
        self,
        b: &mut Builder,
        kernel: usize,
        groups: [Value; 3],
        words: &[Value],
    ) -> Value {
        let launch = Launch {
            arguments: record(b, words),
            kernel: (kernel as i64).into(),
            groups,
        };
        let launch = record(b, &launch.words());
        self.ask(b, offset_of!(Table, launch), &[launch], Type::BOOL)
    }

    pub fn read(self, b: &mut Builder, address: Value, bytes: Value, to: Value) -> Value {
        self.ask(
            b,
            offset_of!(Table, read),
            &[address.to_word(), bytes, to],
            Type::BOOL,
        )
    }

    pub fn write(self, b: &mut Builder, address: Value, bytes: Value, from: Value) -> Value {
        self.ask(
            b,
            offset_of!(Table, write),
            &[address.to_word(), bytes, from],
            Type::BOOL,
        )
    }

    pub fn is_readable(self, b: &mut Builder, address_and_bytes: &[Value]) -> Value {
        self.ask(
            b,
            offset_of!(Table, is_readable),
            address_and_bytes,
            Type::BOOL,
        )
    }

    /// Null if there is no room.
    pub fn temporary(self, b: &mut Builder, bytes: Value) -> Value {
        self.ask(b, offset_of!(Table, temporary), &[bytes], Type::PTR)
    }

    pub fn release(self, b: &mut Builder, address: Value) {
        b.when(!address.equals(0), |b| {
            self.tell(b, offset_of!(Table, release), &[address])
        });
    }

    pub fn allocated(self, b: &mut Builder, address: Value, bytes: Value) {
        self.tell(
            b,
            offset_of!(Table, allocated),
            &[address, bytes, Value::symbol("free")],
        );
    }

    pub fn freed(self, b: &mut Builder, address: Value) {
        self.tell(
            b,
            offset_of!(Table, freed),
            &[address, Value::symbol("free")],
        );
    }

    pub fn transient(
        self,
        b: &mut Builder,
        &Transient {
            start,
            bytes,
            is_blank,
        }: &Transient,
    ) {
        let own = [start, bytes, i64::from(is_blank).into()];
        b.when(!start.equals(0) & !bytes.equals(0), |b| {
            self.tell(b, offset_of!(Table, transient), &own)
        });
    }

    pub fn recall(self, b: &mut Builder, key: &[Value], found: Value) -> Value {
        let own = [record(b, key), (key.len() as i64).into(), found];
        self.ask(b, offset_of!(Table, recall), &own, Type::BOOL)
    }

    pub fn remember(self, b: &mut Builder, found: Value, words: i64) {
        self.tell(b, offset_of!(Table, remember), &[found, words.into()]);
    }
}
