//! Matrix tiles and asynchronous copies: their use, a kernel that checks a chip's, and their portable expansion.

use gridlift_ir::{
    Builder, Callee, Cell, DeviceOperation, FloatOrder, Kind, Memory, Op, Program, Role, Routine, Type, Value, walk,
    walk_mut,
};

pub const LANES: i64 = 32;
/// A tile has this many rows and columns, and takes this many steps at once.
pub const SIDE: i64 = 8;
pub const DEPTH: i64 = 4;
/// The most copies, and sets of them, that one thread has under way in the portable expansion.
const MOST_COPIES: i64 = 32;
const PROBE_ROUNDS: i64 = 256;

/// See [`DeviceOperation::MultiplyTiles`].
pub fn multiply(b: &mut Builder, rows: &[Value], columns: &[Value], sums: &[Value]) -> Vec<Value> {
    let operation = DeviceOperation::MultiplyTiles { rows: rows.len() as u8, columns: columns.len() as u8 };
    let (arguments, results) = ([rows, columns, sums].concat(), sums.iter().map(|sum| Value::variable(sum.ty())));
    let results: Vec<_> = results.collect();
    b.push(Kind::Call { callee: Callee::Device(operation), arguments, results: results.clone() });
    results
}

fn fused(a: Value, b: Value, sum: Value) -> Value {
    Value::apply(Op::Fma(FloatOrder::Strict), Type::F64, &[a, b, sum])
}

/// The kernel that [`gridlift_abi::Region::HAS_PROBE`] describes. Without `has_tiles` it writes nothing.
pub fn probe(name: String, has_tiles: bool) -> Routine {
    let lane = Value::apply(Op::LocalId, Type::I64, &[]);
    // Full mantissas and both signs show any other order or rounding. Every fourth round stays among the subnormals.
    let number = |round: Value, line: Value, step: Value, is_sum: bool| {
        let seed = (((round * 64 + line) * 8 + step) + 1) * 0x2545_f491_4f6c_dd1d;
        let bits = seed.binary(Op::Xor, seed.binary(Op::LShr, 29)) * 0x5851_f42d_4c95_7f2d;
        let exponent = (round % 4).equals(0).select(Value::from(if is_sum { 0 } else { 504 }), 1020);
        ((bits & (i64::MIN | ((1 << 54) - 1))) + exponent.binary(Op::Shl, 52)).word_as(Type::F64)
    };
    let body = Builder::build(|b| {
        let (row, pair) = (lane / DEPTH, lane % DEPTH);
        let points = [0, SIDE].map(|top| [0, 1].map(|half| (row + top, pair * 2 + (2 * SIDE + half))));
        let agrees = b.fold(PROBE_ROUNDS, &[1.into()], |b, round, so_far| {
            let term = |line: Value, step: Value| number(round, line, step, false);
            let start = |&(row, column): &(Value, Value)| number(round, row + 4 * SIDE, column % SIDE, true);
            let sums: Vec<_> = points.as_flattened().iter().map(start).collect();
            let found = multiply(b, &[0, SIDE].map(|top| term(row + top, pair)), &[term(row + 2 * SIDE, pair)], &sums);
            let is_right = |((&(row, column), &sum), found): ((&(Value, Value), &Value), Value)| {
                let chain =
                    (0..DEPTH).map(Value::from).fold(sum, |sum, step| fused(term(row, step), term(column, step), sum));
                chain.to_word().equals(found.to_word())
            };
            let all = gridlift_ir::logic::all(points.as_flattened().iter().zip(&sums).zip(found).map(is_right));
            vec![all.select(so_far[0], 0)]
        });
        b.last_loop().unroll = Some(1);
        b.store(Memory::Array(0), Value::constant(Type::PTR, 0).offset(lane * 8), agrees[0]);
    });
    let (role, parameters) =
        (Role::Kernel { group_size: LANES as u32, arrays: vec![0] }, [Type::I64; 3].map(Value::variable));
    Routine {
        name,
        role,
        parameters: parameters.to_vec(),
        result: None,
        body: if has_tiles { body } else { Vec::new() },
    }
}

/// The same kernels for any device. Each lane holds what it does on a tensor core, and a copy poisons its target until it
/// is awaited, so a mistake in the indexing or in the order shows in the result.
pub fn expanded(program: &Program) -> Program {
    let mut program = program.clone();
    for Routine { role, body, .. } in &mut program.routines {
        let (Role::Kernel { group_size, .. }, mut widest, mut target) = (&role, 0, None) else { continue };
        walk(body, &mut |stmt| match &stmt.kind {
            Kind::Call { callee: Callee::Device(DeviceOperation::MultiplyTiles { rows, columns }), .. } => {
                widest = widest.max(i64::from(rows + columns));
            }
            Kind::Call { callee: Callee::Device(DeviceOperation::StartCopy { .. }), arguments, .. } => {
                target = Some(arguments[0].base());
            }
            _ => {}
        });
        let mut start = Builder::default();
        let (exchange, copies) = (
            start.reserve(Memory::Shared, widest * i64::from(*group_size) * 8),
            target.map(|target| Copies::new(&mut start, target)),
        );
        walk_mut(body, &mut |stmt| {
            let Kind::Call { callee: Callee::Device(operation), arguments, results } = stmt.kind.clone() else {
                return;
            };
            stmt.kind = Kind::Group(Builder::build(|b| match (operation, &copies) {
                (DeviceOperation::MultiplyTiles { rows, columns }, _) => {
                    let sums = multiply_through(b, exchange, (rows.into(), columns.into()), &arguments);
                    results.iter().zip(sums).for_each(|(&result, sum)| b.define(result, sum));
                }
                (DeviceOperation::StartCopy { from }, Some(copies)) => {
                    copies.start(b, arguments[0], from, arguments[1])
                }
                (DeviceOperation::CloseCopies, Some(copies)) => copies.close(b),
                (DeviceOperation::AwaitCopies { open }, Some(copies)) => copies.wait(b, open.into()),
                (_, None) => {}
            }));
        });
        body.splice(..0, start.finish());
        gridlift_ir::remove_dead(body, &[]);
    }
    program
}

fn multiply_through(
    b: &mut Builder,
    exchange: Value,
    (rows, columns): (usize, usize),
    arguments: &[Value],
) -> Vec<Value> {
    let (id, (terms, sums)) = (Value::apply(Op::LocalId, Type::I64, &[]), arguments.split_at(rows + columns));
    let slot = |lane: Value, which: usize| {
        exchange.offset(((id / LANES * LANES + lane) * terms.len() as i64 + which as i64) * 8)
    };
    b.push(Kind::Barrier);
    terms.iter().enumerate().for_each(|(which, &term)| b.store(Memory::Shared, slot(id % LANES, which), term));
    b.push(Kind::Barrier);
    let sums = b.fold(DEPTH, sums, |b, step, sums| {
        let mut term = |line: Value, which: usize| b.load(Memory::Shared, slot(line * DEPTH + step, which), Type::F64);
        let left: Vec<_> = (0..rows).map(|which| term(id % LANES / DEPTH, which)).collect();
        let right: Vec<_> = (0..2 * columns).map(|n| term(id % DEPTH * 2 + n as i64 % 2, rows + n / 2)).collect();
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        pairs.zip(sums).map(|((a, b), &sum)| fused(a, b, sum)).collect()
    });
    b.last_loop().unroll = Some(1);
    sums
}

/// One thread's copies that have not landed.
struct Copies {
    target: Value,
    /// A ring of offsets and values, and one of how many copies had started when each set was closed.
    pending: Value,
    ends: Value,
    started: Cell,
    landed: Cell,
    closed: Cell,
}

impl Copies {
    fn new(b: &mut Builder, target: Value) -> Self {
        let [pending, ends] = [16, 8].map(|bytes| b.reserve(Memory::Private, bytes * MOST_COPIES));
        let [started, landed, closed] = [0; 3].map(|zero| b.cell(Value::from(zero as i64)));
        Self { target, pending, ends, started, landed, closed }
    }

    fn entry(&self, number: Value, field: i64) -> Value {
        self.pending.offset(number % MOST_COPIES * 16 + field * 8)
    }

    fn start(&self, b: &mut Builder, to: Value, memory: Memory, from: Value) {
        let (number, value) = (b.get(self.started), b.load(memory, from, Type::F64));
        b.store(Memory::Private, self.entry(number, 0), to.base_and_offset().1);
        b.store(Memory::Private, self.entry(number, 1), value);
        b.store(Memory::Shared, to, f64::NAN.into());
        b.set(self.started, number + 1);
    }

    fn close(&self, b: &mut Builder) {
        let (set, started) = (b.get(self.closed), b.get(self.started));
        b.store(Memory::Private, self.ends.offset(set % MOST_COPIES * 8), started);
        b.set(self.closed, set + 1);
    }

    fn wait(&self, b: &mut Builder, open: i64) {
        let (last, landed) = (b.get(self.closed) - (open + 1), b.get(self.landed));
        b.when(!last.less(0), |b| {
            let end = b.load(Memory::Private, self.ends.offset(last % MOST_COPIES * 8), Type::I64);
            b.repeat(end - landed, |b, later| {
                let offset = b.load(Memory::Private, self.entry(landed + later, 0), Type::I64);
                let value = b.load(Memory::Private, self.entry(landed + later, 1), Type::F64);
                b.store(Memory::Shared, self.target.offset(offset), value);
            });
            b.set(self.landed, end.greater(landed));
        });
    }
}
