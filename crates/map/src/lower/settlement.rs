//! The last kernel of [long sums](crate::shape::long_sums), in which one group finds the true totals.
//!
//! In each round every thread takes a chunk, and tests whether its movement holds for the total that the chunks before
//! lead to. The first chunk that fails is added in order, and the next round starts behind it.

use gridlift_ir::{Builder, Kind, Op, Value, logic};

use super::Worker;
use super::handover::Handover;
use crate::schedule::{Buffer, SumsInChunks};
use crate::shape::at;
use crate::shape::long_sums::{Movement, moved};

/// The chunks, as the kernel sees them.
pub struct Chunks<'a> {
    pub count: Value,
    /// The iterations in each but the last.
    pub length: Value,
    /// Without this, every chunk is added in order.
    pub have_movements: Value,
    /// Loads the movement of each sum in one chunk.
    pub load: &'a dyn Fn(&mut Builder, Value) -> Vec<Movement>,
}

struct Settlement<'a> {
    worker: &'a Worker<'a>,
    method: &'a SumsInChunks,
    chunks: &'a Chunks<'a>,
}

/// The same in every thread.
struct Progress {
    /// The first chunk that the totals lack.
    chunk: Value,
    /// How many chunks the latest round has added in order.
    in_order: Value,
    totals: Vec<Value>,
}

pub fn write(b: &mut Builder, worker: &Worker, method: &SumsInChunks, chunks: &Chunks) {
    let settlement = Settlement {
        worker,
        method,
        chunks,
    };
    let chain = &method.sums.chain;
    let mut whole = Builder::default();
    whole.extend(chain.before.clone());
    // No thread may store before all have loaded.
    whole.push(Kind::Barrier);
    let start = Progress {
        chunk: 0.into(),
        in_order: 0.into(),
        totals: chain.carried.iter().map(|own| own.initial).collect(),
    };
    let end = whole.fold(chunks.count, &start.values(), |b, _, state| {
        settlement.round(b, &Progress::of_values(state)).values()
    });
    let rounds = whole.last_loop();
    rounds.repeat = rounds.carried[0].next.less(chunks.count);
    rounds.unroll = Some(1);
    let results =
        (chain.carried.iter().map(|own| own.result)).zip(Progress::of_values(&end).totals);
    whole.when(worker.thread.equals(0), |b| {
        b.extend(at(&chain.after, results))
    });
    b.extend(at(&whole.finish(), []));
}

impl Progress {
    fn values(&self) -> Vec<Value> {
        [&[self.chunk, self.in_order], &self.totals[..]].concat()
    }

    fn of_values(values: &[Value]) -> Self {
        Self {
            chunk: values[0],
            in_order: values[1],
            totals: values[2..].to_vec(),
        }
    }
}

impl Settlement<'_> {
    fn round(&self, b: &mut Builder, before: &Progress) -> Progress {
        let Self { worker, chunks, .. } = self;
        let own_chunk = before.chunk + worker.thread;
        let has_chunk = chunks.have_movements & own_chunk.less(chunks.count);
        let movements = b.when(has_chunk, |b| (chunks.load)(b, own_chunk));
        self.add_up_distances(b, &movements, has_chunk);
        let own_totals = self.totals_after(b, worker.thread, &before.totals);
        let holds = (movements.iter().zip(own_totals)).map(|(own, total)| own.holds_for(total));
        let passed = self.first_thread_without(b, has_chunk & logic::all(holds));
        let totals = self.totals_after(b, passed, &before.totals);

        // A total that hovers about a power of two fails again and again, so ever more chunks go without a test.
        let wanted = passed.equals(0).select((before.in_order * 2).max(1), 1);
        let failed = before.chunk + passed;
        let in_order =
            (passed.less(worker.group_size)).select(wanted.min(chunks.count - failed), 0);
        Progress {
            chunk: failed + in_order,
            in_order,
            totals: self.add_in_order(b, failed, in_order, &totals),
        }
    }

    /// Leaves in each thread's column the distance that its chunk and all before it move each total.
    fn add_up_distances(&self, b: &mut Builder, movements: &[Movement], has_chunk: Value) {
        let worker = self.worker;
        let buffers = &self.method.distances;
        let own_cell = [0.into(), worker.thread];
        let publish = |b: &mut Builder, sums: &[Value]| {
            b.push(Kind::Barrier);
            for (&buffer, &sum) in buffers.iter().zip(sums) {
                worker.store(b, buffer, own_cell, sum);
            }
            b.push(Kind::Barrier);
        };
        let own_distance = |own: &Movement| has_chunk.select(own.net, own.net.like(0));
        let own: Vec<_> = movements.iter().map(own_distance).collect();
        publish(b, &own);
        let levels = i64::from(worker.group_size.ilog2());
        b.fold(levels, &own, |b, level, sums| {
            let partner = worker.thread - Value::from(1).binary(Op::Shl, level);
            let with_partner = |(&buffer, &sum): (&Buffer, &Value)| {
                let theirs = worker.load(b, buffer, [0.into(), partner.max(0)]);
                partner.less(0).select(sum, theirs + sum)
            };
            let longer: Vec<_> = buffers.iter().zip(sums).map(with_partner).collect();
            publish(b, &longer);
            longer
        });
    }

    /// The totals after so many of the round's chunks, if the movements of all those hold.
    fn totals_after(&self, b: &mut Builder, chunks: Value, totals: &[Value]) -> Vec<Value> {
        let of_sum = |(&buffer, &total): (&Buffer, &Value)| {
            let distance = self.worker.load(b, buffer, [0.into(), (chunks - 1).max(0)]);
            chunks.equals(0).select(total, moved(total, distance))
        };
        let buffers = self.method.distances.iter();
        buffers.zip(totals).map(of_sum).collect()
    }

    /// The size of the group, if the condition holds for all.
    fn first_thread_without(&self, b: &mut Builder, condition: Value) -> Value {
        let worker = self.worker;
        let buffer = self.method.first_failure;
        let cell = [0.into(); 2];
        b.when(worker.thread.equals(0), |b| {
            worker.store(
                b,
                buffer,
                cell,
                Value::constant(buffer.ty, worker.group_size),
            );
        });
        b.push(Kind::Barrier);
        b.when(!condition, |b| {
            b.push(Kind::Update {
                place: worker.place(buffer, cell),
                op: Op::UMin,
                value: worker.thread.resized(buffer.ty),
                atomic: true,
            });
        });
        b.push(Kind::Barrier);
        worker.load(b, buffer, cell).to_word()
    }

    fn add_in_order(
        &self,
        b: &mut Builder,
        chunk: Value,
        chunks: Value,
        totals: &[Value],
    ) -> Vec<Value> {
        let Self { worker, method, .. } = self;
        let chain = &method.sums.chain;
        let first = chunk * self.chunks.length;
        let count = (chunks * self.chunks.length).min(chain.stretched() - first);
        let handover = Handover::new(worker, chain, &method.terms).within(first, count.max(0));
        // This has a barrier, after which the distances are no longer needed.
        let results = handover.run(b, totals);
        let cell = [0.into(); 2];
        b.when(worker.thread.equals(0), |b| {
            for (&buffer, result) in method.distances.iter().zip(results) {
                worker.store(b, buffer, cell, result);
            }
        });
        b.push(Kind::Barrier);
        let buffers = method.distances.iter();
        buffers
            .map(|&buffer| worker.load(b, buffer, cell))
            .collect()
    }
}
