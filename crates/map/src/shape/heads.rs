//! A wavefront whose points each search a long run of finished cells, as a dynamic programme over intervals does.
//!
//! A point needs its left neighbour only for its first value and for the last few steps of its loop. The *head* of the
//! loop is the steps that all points of a short strip have. If the loop's operation is associative, the heads can be
//! worked out together before any point of the strip runs.

use gridlift_ir::{
    Block, Carried, Kind, Loop, Memory, Op, Stmt, Type, Value, any_stmt, defined_variables,
    remove_dead,
};
use gridlift_poly::Kernel;

use super::strides::{Along, Stride};
use super::{Reason, has_loop, require};

pub struct Heads {
    /// That of the loop in a point's body.
    pub position: usize,
    pub search: Loop,
    /// The steps of a point's loop, given only where the point is. They are none if its guard does not hold.
    pub trips: Value,
    /// The loads before the loop that its steps need. Nothing writes their arrays.
    pub inputs: Block,
    pub operation: Operation,
    /// The loads in the loop and the stores of a point that share an array. Their addresses are linear in the column and the step.
    pub rivals: Vec<Rivals>,
}

/// How a loop combines its terms. Their grouping changes no bit, as long as they keep their order.
#[derive(Clone, Copy)]
pub enum Operation {
    OfIntegers(Op),
    /// A floating-point term replaces the best so far if it compares so with it, which a NaN never does.
    Best {
        outcome: u8,
    },
}

pub struct Rivals {
    pub load: Stmt,
    pub store: Stmt,
}

impl Heads {
    pub fn of(kernel: &Kernel) -> Result<Self, Reason> {
        let body = &kernel.body;
        let column = kernel.dimensions[1].index;
        let position = (body.iter().position(|stmt| stmt.as_loop().is_some()))
            .ok_or("its points run no loop")?;
        let is_access = |stmt: &Stmt| {
            matches!(stmt.kind, Kind::Load { place, .. } | Kind::Store { place, .. }
                if matches!(place.memory, Memory::Array(_)))
        };
        let mut others = body[..position].iter().chain(&body[position + 1..]);
        require(others.all(is_access), "its points do more than one search")?;

        let stmt = &body[position];
        let search = stmt.as_loop().expect("it was found as a loop");
        let is_load = |own: &Stmt| is_access(own) && own.written().is_none() && own.guard.is_true();
        require(
            !has_loop(&search.body) && search.body.iter().all(is_load),
            "the steps of its loop do more than read",
        )?;
        let [best] = search.carried[..] else {
            return Err("its loop does not carry one value");
        };
        let operation =
            Operation::of(best).ok_or("the operation of its loop is not associative")?;
        let data = defined_variables(body);
        let trips = (search.trips().map(|trips| stmt.guard.select(trips, 0)))
            .filter(|trips| !trips.uses_any(|variable| data.contains(variable)))
            .ok_or("the length of its loop depends on data")?;

        let along = Along::new(body, column);
        let is_adjacent = |load: &Stmt| matches!(along.stride(load), Stride::Zero | Stride::Unit);
        require(
            search.body.iter().all(is_adjacent),
            "neighbouring points do not read neighbouring cells",
        )?;
        Ok(Self {
            position,
            search: search.clone(),
            trips,
            inputs: inputs(body, position, search, operation)?,
            operation,
            rivals: rivals(kernel, search)?,
        })
    }

    /// The loop of one point for so many steps, from the operation's identity.
    pub fn head(&self, steps: Value) -> Stmt {
        Stmt::new(
            true.into(),
            Kind::Loop(Box::new(head(&self.search, self.operation, steps))),
        )
    }
}

fn head(search: &Loop, operation: Operation, steps: Value) -> Loop {
    let best = search.carried[0];
    Loop {
        limit: Some(steps),
        carried: vec![Carried {
            initial: operation.identity(best.current.ty()),
            ..best
        }],
        unroll: Some(1),
        ..search.clone()
    }
}

impl Operation {
    fn of(best: Carried) -> Option<Self> {
        let (op, operands) = best.next.operation()?;
        let (operation, term) = match (op, &operands[..]) {
            (Op::Select, &[test, term, holder]) if holder == best.current => {
                let is_test = |outcome: &u8| {
                    Self::wins(*outcome, term, holder) == test
                        || Self::wins(Op::LESS + Op::GREATER - *outcome, holder, term) == test
                };
                let outcomes = [Op::LESS, Op::GREATER].into_iter();
                let outcome = outcomes.filter(|_| term.ty().is_float()).find(is_test)?;
                (Self::Best { outcome }, term)
            }
            (
                Op::Add | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax,
                &([holder, term] | [term, holder]),
            ) if holder == best.current => (Self::OfIntegers(op), term),
            _ => return None,
        };
        (!term.uses(best.current)).then_some(operation)
    }

    fn wins(outcome: u8, term: Value, holder: Value) -> Value {
        term.binary(Op::FCmp(outcome), holder)
    }

    /// The term that leaves any holder unchanged.
    pub fn identity(self, ty: Type) -> Value {
        match self {
            Self::OfIntegers(op) => op.identity(ty),
            Self::Best { outcome: Op::LESS } => Value::float(ty, f64::INFINITY),
            Self::Best { .. } => Value::float(ty, f64::NEG_INFINITY),
        }
    }

    pub fn combine(self, holder: Value, term: Value) -> Value {
        match self {
            Self::OfIntegers(op) => holder.binary(op, term),
            Self::Best { outcome } => Self::wins(outcome, term, holder).select(term, holder),
        }
    }
}

fn array_of(stmt: &Stmt) -> Option<Memory> {
    stmt.access().map(|(place, _)| place.memory)
}

fn inputs(
    body: &[Stmt],
    position: usize,
    search: &Loop,
    operation: Operation,
) -> Result<Block, Reason> {
    let mut needed = body[..position].to_vec();
    needed.retain(|stmt| stmt.written().is_none());
    let alone = head(search, operation, 1.into());
    let result = alone.carried[0].result;
    needed.push(Stmt::new(true.into(), Kind::Loop(Box::new(alone))));
    remove_dead(&mut needed, &[result]);
    needed.pop();
    let is_written = |load: &Stmt| {
        any_stmt(body, |store| {
            store.written().is_some() && array_of(store) == array_of(load)
        })
    };
    require(
        !needed.iter().any(is_written),
        "the steps of its loop use a cell that another point may write",
    )?;
    Ok(needed)
}

fn rivals(kernel: &Kernel, search: &Loop) -> Result<Vec<Rivals>, Reason> {
    let body = &kernel.body;
    let mut data = defined_variables(body);
    data.remove(&search.counter);
    let column = kernel.dimensions[1].index;
    // Each of the two moves an address by the same distance wherever the other is.
    let is_linear = |stmt: &Stmt| {
        let address = stmt.access().expect("it is an access").0.address;
        let has_even_slope = |index: Value| {
            let slope = Along::new(&[], index).slope(address);
            slope.is_some_and(|slope| {
                (slope.atoms()).all(|atom| !atom.uses(column) && !atom.uses(search.counter))
            })
        };
        !address.uses_any(|variable| data.contains(variable))
            && has_even_slope(column)
            && has_even_slope(search.counter)
    };
    let mut found = Vec::new();
    for store in body.iter().filter(|stmt| stmt.written().is_some()) {
        for load in (search.body.iter()).filter(|load| array_of(load) == array_of(store)) {
            require(
                is_linear(load) && is_linear(store),
                "its loop may read any cell that it writes",
            )?;
            found.push(Rivals {
                load: load.clone(),
                store: store.clone(),
            });
        }
    }
    Ok(found)
}
