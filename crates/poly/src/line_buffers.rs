//! Line buffers: arrays that one loop fills for the loops after it, as a stencil does with the sums that its neighbours share.
//!
//! Every row uses the same buffer, and only its own loops run in parallel. If each reader works out the elements that it
//! needs, the buffer goes and all points are independent. That repeats some loads and arithmetic.

use std::collections::HashSet;

use gridlift_canon::Nest;
use gridlift_ir::{
    Block, Kind, Loop, Polynomial, Stmt, Substitution, Target, Type, Value, any_stmt,
    defined_variables, free_variables, remove_dead, walk,
};

use crate::model::Model;
use crate::{Aliasing, Analysis, OPERATIONS, Outcome, analyse_model, schedule};

/// A point that repeats more loads than this would run out of registers.
const MOST_REPEATED_LOADS: usize = 96;
const UNFILLED: &str = "it reads an element of a line buffer that it has not filled";

/// Analyses the nest without its line buffers. `is_disposable` says whether an array is one that nothing else reads or writes.
pub fn analyse_without_line_buffers(
    nest: &Nest,
    is_disposable: impl Fn(Value) -> bool,
) -> Option<Analysis> {
    let mut own_arrays: Vec<Value> = nest.scratch.iter().map(|&(array, _)| array).collect();
    let mut candidates = Vec::new();
    walk(&nest.body, &mut |stmt| {
        if let Kind::Reserve { result, .. } = stmt.kind {
            own_arrays.push(result);
        }
        let base = stmt.written().map(|place| place.address.base());
        candidates.extend(base.filter(|base| own_arrays.contains(base) || is_disposable(*base)));
    });

    let mut rewritten = Rewritten {
        nest: nest.clone(),
        repeated: HashSet::new(),
    };
    for &buffer in &candidates {
        if let Some(without) = rewritten.without(buffer, &candidates) {
            rewritten = without;
        }
    }
    if candidates.iter().all(|&buffer| rewritten.uses(buffer)) {
        return None;
    }
    [Aliasing::Joined, Aliasing::Split]
        .into_iter()
        .find_map(|aliasing| rewritten.analyse(aliasing).ok().flatten())
}

/// A nest from which some buffers are gone.
struct Rewritten {
    nest: Nest,
    /// The results of the loads that readers repeat.
    repeated: HashSet<Value>,
}

impl Rewritten {
    fn without(&self, buffer: Value, candidates: &[Value]) -> Option<Self> {
        if candidates.iter().filter(|&&other| other == buffer).count() > 1 {
            return None;
        }
        let mut removal = Removal {
            buffer,
            candidates,
            elements: Substitution::default(),
            repeated: self.repeated.clone(),
        };
        let mut nest = self.nest.clone();
        nest.body = removal.around_filling(&nest.body)?;
        removal.elements.apply(&mut nest.body);
        remove_dead(&mut nest.body, &needed_after(&self.nest));
        nest.repeats_work = true;
        nest.scratch.retain(|&(array, _)| array != buffer);
        let without = Self {
            nest,
            repeated: removal.repeated,
        };
        let is_gone = !without.uses(buffer);
        (is_gone && without.repeated.len() <= MOST_REPEATED_LOADS).then_some(without)
    }

    fn uses(&self, array: Value) -> bool {
        let Nest { preloads, body, .. } = &self.nest;
        let mut values = needed_after(&self.nest);
        for block in [preloads, body] {
            walk(block, &mut |stmt| {
                values.extend(stmt.operands());
                values.extend(stmt.trailing_operands());
            });
        }
        values.iter().any(|value| value.uses(array))
    }

    /// `None` unless each repeated load is sure to give what it gave in the filling, and the guard can tell that readers
    /// stay within what was filled. The nest is not tidied, which might hide a store that such a load sees.
    fn analyse(&self, aliasing: Aliasing) -> Outcome<Option<Analysis>> {
        gridlift_isl::budget(OPERATIONS);
        let model = Model::of(&self.nest, aliasing)?;
        let is_sound = model.nodes.iter().all(|node| match node.stmt.kind {
            Kind::Load { result, .. } if self.repeated.contains(&result) => node
                .access
                .as_ref()
                .is_some_and(|access| !model.arrays[access.array].is_written),
            Kind::Exit {
                target: Target::Broken(UNFILLED),
                ..
            } => node.is_refuted,
            _ => true,
        });
        if !is_sound {
            return Ok(None);
        }
        let analysis = analyse_model(model, &self.nest, 0, |model, repetition| {
            schedule::run(model, &self.nest, repetition)
        })?;
        let can_pass = !analysis.checks.iter().any(|own| own.condition.is_false());
        Ok(can_pass.then_some(analysis))
    }
}

/// The values that the host uses once the body has run.
fn needed_after(nest: &Nest) -> Vec<Value> {
    let stored = nest.poststores.iter().flat_map(Stmt::operands);
    stored.chain(nest.results.iter().copied()).collect()
}

/// The removal of one buffer, which has only one store.
struct Removal<'a> {
    buffer: Value,
    /// All arrays that may go. A filling that reads one of them could not be repeated.
    candidates: &'a [Value],
    /// What stands for each load of the buffer.
    elements: Substitution,
    repeated: HashSet<Value>,
}

/// The loop that fills a buffer.
struct Filling {
    guard: Value,
    counter: Value,
    trips: Value,
    /// The bytes from the buffer's start to the element of the first iteration.
    first_offset: Polynomial,
    /// The bytes from there to that of the second.
    stride: i64,
    /// Those of its loads that an element needs.
    loads: Block,
    element: Value,
}

impl Removal<'_> {
    fn is_store(&self, stmt: &Stmt) -> bool {
        self.is_access(stmt) && stmt.written().is_some()
    }

    fn is_access(&self, stmt: &Stmt) -> bool {
        stmt.access()
            .is_some_and(|(place, _)| place.address.base() == self.buffer)
    }

    /// Rewrites a block that holds the filling, at any depth.
    fn around_filling(&mut self, block: &[Stmt]) -> Option<Block> {
        let position = block
            .iter()
            .position(|stmt| any_stmt(stmt.body(), |inner| self.is_store(inner)))?;
        let mut holder = block[position].clone();
        let mut later = block[position + 1..].to_vec();
        if holder.body().iter().any(|stmt| self.is_store(stmt)) {
            any_stmt(&later, |stmt| self.is_access(stmt)).then_some(())?;
            let filling = self.filling(holder.guard, holder.as_loop()?)?;
            holder.body_mut()?.retain(|stmt| !self.is_store(stmt));
            later = self.readers(&later, &filling)?;
            // Deeper loops might work out each element many times, so their loads stay and keep the buffer.
            for body in later.iter_mut().filter_map(Stmt::body_mut) {
                *body = self.readers(body, &filling)?;
            }
        } else {
            *holder.body_mut()? = self.around_filling(holder.body())?;
        }
        Some([&block[..position], &[holder], &later].concat())
    }

    fn filling(&self, guard: Value, inner: &Loop) -> Option<Filling> {
        let store = inner.body.iter().find(|stmt| self.is_store(stmt))?;
        let Kind::Store { place, value } = store.kind else {
            return None;
        };
        let is_load = |stmt: &&Stmt| matches!(stmt.kind, Kind::Load { .. });
        let mut loads: Block = inner.body.iter().filter(is_load).cloned().collect();
        remove_dead(&mut loads, &[value]);

        let offset = place.address.base_and_offset().1;
        let mut inputs = free_variables(&loads);
        let loaded = defined_variables(&loads);
        inputs.extend(value.variables().iter().filter(|own| !loaded.contains(own)));
        inputs.extend(offset.variables().iter());
        inputs.remove(&inner.counter);
        let varying = inner.varying();
        let is_repeatable = inputs
            .iter()
            .all(|input| !varying.contains(input) && !self.candidates.contains(input));

        let (stride, first_offset) = Polynomial::of(offset).linear_in(inner.counter)?;
        let stride = stride.as_constant()?;
        let are_apart = stride.unsigned_abs() >= value.ty().bytes().unsigned_abs();
        (store.guard.is_true() && is_repeatable && are_apart).then_some(Filling {
            guard,
            counter: inner.counter,
            trips: inner.trips()?,
            first_offset,
            stride,
            loads,
            element: value,
        })
    }

    /// Replaces the loads of the buffer that lie directly in a block.
    fn readers(&mut self, block: &[Stmt], filling: &Filling) -> Option<Block> {
        let mut rewritten = Block::new();
        for stmt in block {
            match stmt.kind {
                Kind::Load { result, place } if self.is_access(stmt) => {
                    let address = self.elements.value(place.address);
                    let iteration = filling.iteration_that_fills(address, result.ty())?;
                    rewritten.extend(filling.assumptions(stmt, iteration));
                    let mut there = Substitution::of([(filling.counter, iteration)]);
                    for load in there.copy(&filling.loads) {
                        self.repeated.extend(load.definitions());
                        rewritten.push(Stmt {
                            guard: stmt.guard & load.guard,
                            ..load
                        });
                    }
                    self.elements.insert(result, there.value(filling.element));
                }
                _ => rewritten.push(stmt.clone()),
            }
        }
        Some(rewritten)
    }
}

impl Filling {
    fn iteration_that_fills(&self, address: Value, ty: Type) -> Option<Value> {
        let distance = Polynomial::of(address.base_and_offset().1) - self.first_offset.clone();
        let (iteration, remainder) = distance.divided_by_monomial(&[], self.stride);
        (ty == self.element.ty() && remainder.is_zero()).then(|| iteration.to_value(Type::I64))
    }

    /// Exits that would be taken if that iteration had not run where a reader does.
    fn assumptions(&self, reader: &Stmt, iteration: Value) -> Block {
        let exit = |failure: Value| Stmt {
            guard: reader.guard & failure,
            ..reader.with_kind(Kind::Exit {
                target: Target::Broken(UNFILLED),
                values: Vec::new(),
            })
        };
        let failures = [!self.guard, iteration.less(0), !iteration.less(self.trips)];
        failures.map(exit).into()
    }
}
