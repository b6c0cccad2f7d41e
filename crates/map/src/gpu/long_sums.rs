//! The three launches of [long sums](crate::shape::long_sums): partial sums, movements, and the true totals.

use gridlift_abi::Region;
use gridlift_ir::{Block, Builder, Memory, Type, Value};
use gridlift_poly::{Dimension, Kernel};

use super::Gpu;
use super::partition::Partition;
use crate::host::arguments::Arguments;
use crate::host::plan::NestRun;
use crate::lower::settlement::{self, Chunks};
use crate::lower::{Code, Tiles};
use crate::schedule::{Schedule, SumsInChunks};
use crate::shape::at;
use crate::shape::long_sums::Movement;

/// Each cell of a table has room for the widest sum.
const CELL_BYTES: i64 = 8;

/// An array on the device, with one column for each chunk.
#[derive(Clone, Copy)]
struct Table {
    memory: Memory,
    start: Value,
    columns: i64,
}

impl Table {
    fn new(gpu: &mut Gpu, rows: usize, columns: i64, nest: &mut NestRun) -> Self {
        let bytes = rows as i64 * columns * CELL_BYTES;
        let start = gpu.temporary(bytes);
        Self {
            memory: Memory::Array(nest.add_array(start, bytes.into())),
            start,
            columns,
        }
    }

    fn address(self, row: usize, chunk: Value) -> Value {
        let row_start = row as i64 * self.columns * CELL_BYTES;
        self.start.offset(chunk * CELL_BYTES + row_start)
    }

    fn load(self, b: &mut Builder, row: usize, chunk: Value, ty: Type) -> Value {
        b.load(self.memory, self.address(row, chunk), ty)
    }

    fn store_column(self, b: &mut Builder, chunk: Value, values: impl Iterator<Item = Value>) {
        for (row, value) in values.enumerate() {
            b.store(self.memory, self.address(row, chunk), value);
        }
    }
}

pub fn run(
    gpu: &mut Gpu,
    b: &mut Builder,
    schedule: &Schedule,
    method: &SumsInChunks,
    nest: &mut NestRun,
) {
    let sums = &method.sums;
    let types = sums.types();
    let partial_sums = Table::new(gpu, types.len(), method.most_chunks, nest);
    let rows = types.len() * Movement::VALUES;
    let movements = Table::new(gpu, rows, method.most_chunks, nest);
    let length = method.length;
    let iterations = sums.chain.stretched();
    let chunks = Dimension {
        index: Value::variable(Type::I64),
        count: iterations.div_ceil(length),
    };
    let first = chunks.index * length;
    let count = length.min(iterations - first);
    let kernel = |body: Block| Kernel {
        dimensions: vec![chunks],
        body: at(&[&sums.chain.before[..], &body].concat(), []),
    };

    let adding = kernel(Builder::build(|b| {
        let own = sums.partial_sums(b, first, count);
        partial_sums.store_column(b, chunks.index, own.into_iter());
    }));
    let trying = kernel(Builder::build(|b| {
        let initial: Vec<_> = sums.chain.carried.iter().map(|own| own.initial).collect();
        let guesses = b.fold(chunks.index, &initial, |b, earlier, totals| {
            let add = |(row, &total): (usize, &Value)| {
                total + partial_sums.load(b, row, earlier, total.ty())
            };
            totals.iter().enumerate().map(add).collect()
        });
        let own = sums.movements(b, first, count, &guesses);
        movements.store_column(b, chunks.index, own.into_iter().flat_map(Movement::values));
    }));
    let is_long = Value::from(1).less(chunks.count);
    b.when(is_long, |b| {
        gpu.parallel(b, &adding, &[], nest);
        gpu.parallel(b, &trying, &[], nest);
    });

    let load = |b: &mut Builder, chunk: Value| {
        let of_sum = |(sum, &ty): (usize, &Type)| {
            let load = |part| movements.load(b, sum * Movement::VALUES + part, chunk, ty);
            Movement::of_values(std::array::from_fn(load))
        };
        types.iter().enumerate().map(of_sum).collect()
    };
    let mut arguments = Arguments::default();
    let chunks = Chunks {
        count: arguments.pass(chunks.count),
        length: arguments.pass(length),
        have_movements: is_long,
        load: &load,
    };
    let code = Code::new(schedule.memory.bytes, |b, worker| {
        settlement::write(b, worker, method, &chunks)
    });
    let tiles = Tiles::new(vec![1.into()], arguments, code);
    gpu.launch(b, schedule, &tiles, Partition::of(schedule), nest);
    gpu.mapping.flags |= Region::ADDS_IN_CHUNKS;
}
