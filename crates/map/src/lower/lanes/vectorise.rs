//! Runs neighbouring points of a kernel in the lanes of vectors. Each lane does just what its point would, in order.
//!
//! What is the same for all points stays scalar. A condition that differs becomes a mask, and a loop that points
//! leave at different times runs until the last has left.

use std::cmp::Ordering;
use std::collections::HashMap;

use gridlift_ir::{
    Block, Builder, Callee, Carried, Kind, Loop, Op, Place, Stmt, Type, Value, logic,
};

use crate::shape::at;
use crate::shape::spill::{Spilled, for_each_lane};
use crate::shape::strides::{Along, Stride};

/// An integer with a gentler slope cannot wrap round twice within a vector.
const MOST_SLOPE: i64 = 1024;
/// Unrolled calls put their results together in a register. A vector that is loaded from several stores must wait for them.
const MOST_UNROLLED_CALLS: u16 = 8;

/// An integer that moves evenly along the lanes.
struct Ends {
    first: Value,
    last: Value,
    /// Whether it does not wrap round between them.
    is_straight: Value,
}

pub(super) struct Vectoriser {
    pub along: Along,
    /// The index of the first lane's point.
    first: Value,
    pub lanes: u16,
    pub vectors: HashMap<Value, Value>,
}

/// The points from `first` on, as far as `mask` has true lanes. It has at least one.
pub fn vectorise(body: &[Stmt], index: Value, first: Value, mask: Value) -> Block {
    let body = at(body, []);
    Vectoriser {
        along: Along::new(&body, index),
        first,
        lanes: mask.ty().lanes,
        vectors: HashMap::new(),
    }
    .block(&body, mask)
}

/// A mask of the first `count` lanes, where `count` is less than 2³¹.
pub fn first_lanes(lanes: u16, count: Value) -> Value {
    Value::iota(Type::I32, lanes).less(count.resized(Type::I32).splat(lanes))
}

pub fn all_lanes(lanes: u16) -> Value {
    Value::from(true).splat(lanes)
}

impl Vectoriser {
    pub fn wide(&mut self, value: Value) -> Value {
        if let Some(&known) = self.vectors.get(&value) {
            return known;
        }
        let ty = value.ty();
        let lanes = self.lanes;
        let wide = if !self.along.varies(value) {
            value.splat(lanes)
        } else if let Some(slope) = ty.is_integer().then(|| self.along.slope(value)).flatten() {
            self.in_first_lane(value).splat(lanes)
                + Value::iota(ty, lanes) * slope.to_value(ty).splat(lanes)
        } else {
            let (op, operands) = value
                .operation()
                .expect("a varying variable is defined before it is used");
            Value::apply(
                op,
                ty.with_lanes(lanes),
                &operands
                    .iter()
                    .map(|&operand| self.wide(operand))
                    .collect::<Vec<_>>(),
            )
        };
        self.vectors.insert(value, wide);
        wide
    }

    /// Only for a value that has a slope. Terms that vary otherwise cancel in it.
    fn in_first_lane(&self, value: Value) -> Value {
        let here = value.replaced(self.along.index, self.first);
        let is_plain = !value
            .uses_any(|&variable| variable != self.along.index && self.along.varies(variable));
        if is_plain {
            here
        } else {
            gridlift_ir::Polynomial::of(here)
                .to_value(Type::I64)
                .word_as(value.ty())
        }
    }

    fn define(&mut self, variable: Value) -> Value {
        let wide = Value::variable(variable.ty().with_lanes(self.lanes));
        self.vectors.insert(variable, wide);
        wide
    }

    fn place(&mut self, stmt: &Stmt, place: Place) -> Place {
        let (address, stride) = match self.along.stride(stmt) {
            Stride::Irregular => (self.wide(place.address), None),
            Stride::Unit => (self.in_first_lane(place.address), None),
            Stride::Zero => (self.in_first_lane(place.address), Some(0.into())),
            Stride::Even(bytes) | Stride::UnitIf { bytes, .. } => {
                (self.in_first_lane(place.address), Some(bytes))
            }
        };
        Place {
            address,
            stride,
            ..place
        }
    }

    pub fn block(&mut self, block: &[Stmt], outer: Value) -> Block {
        let mut b = Builder::default();
        for stmt in block {
            let (varying, uniform): (Vec<_>, Vec<_>) = logic::conjuncts(stmt.guard)
                .into_iter()
                .partition(|&test| self.along.varies(test));
            let uniform = logic::all(uniform);
            let own = self.wide(logic::all(varying));
            let mask = outer & own;
            let somewhere = if own.is_true() {
                uniform
            } else {
                uniform & mask.any()
            };
            let mut masked = |kind: Kind| b.when(uniform, |b| b.extend([Stmt::new(mask, kind)]));
            match &stmt.kind {
                Kind::Load { .. } | Kind::Call { .. }
                    if !self.along.varies(stmt.definitions()[0]) =>
                {
                    b.extend([Stmt {
                        guard: somewhere,
                        ..stmt.clone()
                    }])
                }
                Kind::Load { result, place } => masked(Kind::Load {
                    place: self.place(stmt, *place),
                    result: self.define(*result),
                }),
                Kind::Store { place, value } => {
                    let store = Kind::Store {
                        place: self.place(stmt, *place),
                        value: self.wide(*value),
                    };
                    b.when(uniform, |b| self.store(b, store, stmt.guard, outer, own));
                }
                Kind::Accumulate { fold, operands } => {
                    masked(Kind::Accumulate {
                        fold: *fold,
                        operands: operands.iter().map(|&operand| self.wide(operand)).collect(),
                    });
                }
                Kind::Update {
                    place,
                    op,
                    value,
                    atomic: true,
                } => {
                    b.when(uniform & mask.any(), |b| {
                        self.update_each(b, *place, *op, (*value, mask))
                    });
                }
                Kind::Call {
                    callee,
                    arguments,
                    results,
                } => b.when(somewhere, |b| {
                    self.call_each(b, callee, (arguments, results), mask)
                }),
                Kind::Loop(inner) if self.along.diverges(inner) => {
                    self.divergent(&mut b, inner, uniform, mask)
                }
                Kind::Loop(inner) => self.uniform(&mut b, inner, somewhere, (mask, own)),
                _ => unreachable!("a sweep with such a statement stays scalar"),
            }
        }
        b.finish()
    }

    /// A masked store costs AMD's cores as much as twenty plain ones, so it is avoided where a branch is likely to be foreseen.
    /// A test of data often fails in all lanes, and a test of the position mostly gives the same in all.
    fn store(&mut self, b: &mut Builder, store: Kind, guard: Value, outer: Value, own: Value) {
        let index = self.along.index;
        let mut data_tests = logic::conjuncts(guard);
        data_tests.retain(|test| test.uses_any(|&used| used != index && self.along.varies(used)));
        let is_needed = if !data_tests.is_empty() {
            self.wide(logic::all(data_tests)).any()
        } else if !own.is_true() && outer.is_true() {
            let tests = logic::conjuncts(guard).into_iter();
            let varying = logic::all(tests.filter(|&test| self.along.varies(test)));
            let leaves_some_out = match self.in_all_lanes(varying, true) {
                Some(holds) => !holds,
                None => (!own).any(),
            };
            b.when(!leaves_some_out, |b| {
                b.extend([Stmt::new(outer, store.clone())])
            });
            leaves_some_out & own.any()
        } else {
            true.into()
        };
        b.when(is_needed, |b| b.extend([Stmt::new(outer & own, store)]));
    }

    /// A scalar test under which a test of the position is certain to have this outcome in all lanes.
    fn in_all_lanes(&self, test: Value, outcome: bool) -> Option<Value> {
        let having = |test: Value| if outcome { test } else { !test };
        if !self.along.varies(test) {
            return Some(having(test));
        }
        let (op, operands) = test.operation()?;
        match (op, &*operands) {
            (Op::Not, &[inner]) => self.in_all_lanes(inner, !outcome),
            (Op::And | Op::Or, &[a, b]) => {
                let a = self.in_all_lanes(a, outcome)?;
                let b = self.in_all_lanes(b, outcome)?;
                let needs_both = (op == Op::And) == outcome;
                Some(if needs_both { a & b } else { a | b })
            }
            (Op::Eq | Op::SLt | Op::ULt, &[a, b]) => {
                let order = if op == Op::Eq { Op::SLt } else { op };
                let a = self.ends(a, order)?;
                let b = self.ends(b, order)?;
                let is_less = |a: &Ends, b: &Ends| {
                    [a.first.binary(order, b.first), a.last.binary(order, b.last)]
                };
                let at_both_ends = match op {
                    Op::Eq if outcome => a.first.equals(b.first) & a.last.equals(b.last),
                    Op::Eq => logic::all(is_less(&a, &b)) | logic::all(is_less(&b, &a)),
                    _ => logic::all(is_less(&a, &b).map(having)),
                };
                Some(at_both_ends & a.is_straight & b.is_straight)
            }
            _ => None,
        }
    }

    /// `order` is the comparison for which the value must not wrap round.
    fn ends(&self, value: Value, order: Op) -> Option<Ends> {
        let is_wide = value.ty().is_integer() && value.ty().bits() >= 32;
        let slope = is_wide.then(|| self.along.slope(value))??;
        let slope = slope.to_value(Type::I64).signed()?;
        (slope.abs() <= MOST_SLOPE).then_some(())?;
        let first = self.in_first_lane(value);
        let last = first + slope * (i64::from(self.lanes) - 1);
        let is_straight = match slope.cmp(&0) {
            Ordering::Less => !first.binary(order, last),
            Ordering::Equal => true.into(),
            Ordering::Greater => !last.binary(order, first),
        };
        Some(Ends {
            first,
            last,
            is_straight,
        })
    }

    /// A rare update of one place for all lanes.
    fn update_each(
        &mut self,
        b: &mut Builder,
        place: Place,
        op: Op,
        (value, mask): (Value, Value),
    ) {
        if !self.along.varies(value) {
            return b.push(Kind::Update {
                place,
                op,
                value,
                atomic: true,
            });
        }
        for_each_lane(b, mask, &[self.wide(value)], |b, _, own| {
            b.push(Kind::Update {
                place,
                op,
                value: own[0],
                atomic: true,
            })
        });
    }

    /// The host's own library is called for each lane, so that the bits are the same.
    fn call_each(
        &mut self,
        b: &mut Builder,
        callee: &Callee,
        (arguments, results): (&[Value], &[Value]),
        mask: Value,
    ) {
        let arguments: Vec<_> = arguments
            .iter()
            .map(|&argument| self.wide(argument))
            .collect();
        let outputs: Vec<_> = results
            .iter()
            .map(|result| Spilled::of(b, result.like(0).splat(self.lanes)))
            .collect();
        let each = for_each_lane(b, mask, &arguments, |b, lane, own| {
            b.push(Kind::Call {
                callee: callee.clone(),
                arguments: own.to_vec(),
                results: results.to_vec(),
            });
            outputs
                .iter()
                .zip(results)
                .for_each(|(output, &result)| output.set(b, lane, result));
        });
        if mask.is_true() && self.lanes <= MOST_UNROLLED_CALLS {
            each.unroll = Some(self.lanes.into());
        }
        self.vectors.extend(
            results
                .iter()
                .zip(outputs)
                .map(|(&result, output)| (result, output.vector(b))),
        );
    }

    /// `own` is the part of the mask that comes from the loop's guard.
    fn uniform(
        &mut self,
        b: &mut Builder,
        inner: &Loop,
        guard: Value,
        (mask, own): (Value, Value),
    ) {
        let mut carried = inner.carried.clone();
        for value in &mut carried {
            if self.along.varies(value.current) {
                let initial = self.wide(value.initial);
                let current = self.define(value.current);
                *value = Carried {
                    initial,
                    current,
                    result: current.renewed(),
                    ..*value
                };
            }
        }
        let body = self.block(&inner.body, mask);
        for (new, old) in carried.iter_mut().zip(&inner.carried) {
            if self.along.varies(old.current) {
                new.next = self.wide(old.next);
            }
            if self.along.varies(old.result) {
                let result = own.select(new.result.splat(self.lanes), self.wide(old.initial));
                self.vectors.insert(old.result, result);
            }
        }
        b.extend([Stmt::new(
            guard,
            Kind::Loop(Box::new(Loop {
                carried,
                body,
                ..inner.clone()
            })),
        )]);
    }
}
