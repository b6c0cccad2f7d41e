//! The first thread makes a chain's steps in order. The last threads work out the terms of the next stretch meanwhile,
//! and hand them over in shared memory.

use gridlift_ir::{Builder, Kind, Substitution, Value};

use super::Worker;
use crate::schedule::Buffer;
use crate::shape::chain::Chain;
use crate::shape::{at, grid};

/// The steps whose loads from shared memory are under way together.
const UNROLLED_STEPS: u32 = 8;

pub struct Handover<'a> {
    worker: &'a Worker<'a>,
    chain: &'a Chain,
    terms: Vec<Value>,
    /// Each has one row for the even stretches, and one for the odd.
    buffers: &'a [Buffer],
    /// The iterations in a stretch.
    length: i64,
    /// The first of the stretched iterations that it makes, and how many.
    first: Value,
    count: Value,
}

pub fn write(b: &mut Builder, worker: &Worker, chain: &Chain, buffers: &[Buffer]) {
    let mut whole = Builder::default();
    whole.extend(chain.before.clone());
    // No thread may store before all have loaded.
    whole.push(Kind::Barrier);
    let initial: Vec<_> = chain.carried.iter().map(|own| own.initial).collect();
    let results = Handover::new(worker, chain, buffers).run(&mut whole, &initial);
    let results = chain
        .carried
        .iter()
        .map(|carried| carried.result)
        .zip(results);
    whole.when(worker.thread.equals(0), |b| {
        b.extend(at(&chain.after, results))
    });
    b.extend(at(&whole.finish(), []));
}

impl<'a> Handover<'a> {
    pub fn new(worker: &'a Worker, chain: &'a Chain, buffers: &'a [Buffer]) -> Self {
        Self {
            worker,
            chain,
            terms: chain.terms(),
            buffers,
            length: buffers[0].pitch,
            first: 0.into(),
            count: chain.stretched(),
        }
    }

    /// The same for some iterations of a chain without stores.
    pub fn within(self, first: Value, count: Value) -> Self {
        Self {
            first,
            count,
            ..self
        }
    }

    /// Returns the results, which only the first thread has.
    pub fn run(&self, b: &mut Builder, initial: &[Value]) -> Vec<Value> {
        let dimensions = &self.chain.dimensions;
        let lines = if self.chain.has_stores() {
            grid::points(&dimensions[..dimensions.len() - 1])
        } else {
            1.into()
        };
        let stretches = lines * self.count.div_ceil(self.length);
        let results = b.fold(stretches + 1, initial, |b, stretch, current| {
            let step = self.worker.thread - (self.worker.group_size - self.length);
            let has_step =
                stretch.less(stretches) & !step.less(0) & step.less(self.steps_in(stretch));
            b.when(has_step, |b| self.prepare(b, stretch, step));
            let earlier = (stretch - 1).max(0);
            let is_adding = self.worker.thread.equals(0) & !stretch.equals(0);
            let steps = is_adding.select(self.steps_in(earlier), 0);
            let next = b.fold(steps, current, |b, step, current| {
                self.advance(b, earlier, step, current)
            });
            b.last_loop().unroll = Some(UNROLLED_STEPS);
            b.push(Kind::Barrier);
            next
        });
        b.last_loop().unroll = Some(1);
        results
    }

    fn stretches_per_line(&self) -> Value {
        self.count.div_ceil(self.length).max(1)
    }

    fn steps_in(&self, stretch: Value) -> Value {
        let done = stretch % self.stretches_per_line() * self.length;
        (self.count - done).min(self.length)
    }

    /// Runs the body of one iteration, and leaves its terms in the buffers.
    fn prepare(&self, b: &mut Builder, stretch: Value, step: Value) {
        let dimensions = &self.chain.dimensions;
        let line = stretch / self.stretches_per_line();
        let in_line = self.first + stretch % self.stretches_per_line() * self.length + step;
        let divisors: Vec<_> = dimensions.iter().map(|own| own.count.max(1)).collect();
        let point = grid::coordinates(&divisors, line * self.chain.stretched() + in_line);
        let mut here = Substitution::of(dimensions.iter().map(|own| own.index).zip(point));
        b.extend(here.copy(&self.chain.body));
        for (&term, &buffer) in self.terms.iter().zip(self.buffers) {
            let value = here.value(term);
            let value = if value.ty() == buffer.ty {
                value
            } else {
                value.to_word()
            };
            self.worker.store(b, buffer, [stretch % 2, step], value);
        }
    }

    fn advance(
        &self,
        b: &mut Builder,
        stretch: Value,
        step: Value,
        current: &[Value],
    ) -> Vec<Value> {
        let carried = &self.chain.carried;
        let mut here = Substitution::of(
            carried
                .iter()
                .map(|own| own.current)
                .zip(current.iter().copied()),
        );
        for (&term, &buffer) in self.terms.iter().zip(self.buffers) {
            let loaded = self.worker.load(b, buffer, [stretch % 2, step]);
            here.insert(
                term,
                if term.ty() == buffer.ty {
                    loaded
                } else {
                    loaded.word_as(term.ty())
                },
            );
        }
        carried.iter().map(|own| here.value(own.next)).collect()
    }
}
