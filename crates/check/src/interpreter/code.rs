//! Statements as instructions on a flat frame of words. Each value has a slot, with a word for each thread or lane in
//! which it may differ.

use std::hash::BuildHasher;

use gridlift_ir::{Callee, Kind, Loop, Memory, Node, Op, Place, Stmt, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arithmetic::Operation;

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub at: usize,
    pub width: usize,
}

impl Slot {
    pub fn range(self) -> std::ops::Range<usize> {
        self.at..self.at + self.width
    }

    /// The word of a thread or a lane.
    pub fn of(self, lane: usize) -> usize {
        if self.width == 1 {
            self.at
        } else {
            self.at + lane
        }
    }
}

pub enum Instruction {
    Compute {
        operation: Operation,
        to: Slot,
        operands: [Slot; 3],
    },
    Access(Access),
    Accumulate {
        fold: usize,
        operands: Vec<Slot>,
    },
    Call {
        callee: Callee,
        arguments: Vec<Slot>,
        results: Vec<(Slot, Type)>,
    },
    /// The variables in `defined` are zero where the body does not run.
    When {
        guard: Slot,
        body: Vec<Instruction>,
        defined: Vec<Slot>,
    },
    Repeat(Box<Repeat>),
    Barrier,
    Unknown(&'static str),
}

pub struct Access {
    pub verb: Verb,
    pub ty: Type,
    pub value: Slot,
    pub address: Slot,
    /// The bytes between the lanes of a vector at one address.
    pub stride: Slot,
    pub mask: Option<Slot>,
    pub memory: gridlift_ir::Memory,
}

#[derive(Clone, Copy)]
pub enum Verb {
    Load,
    Store,
    Update {
        operation: Operation,
        is_atomic: bool,
    },
    Exchange {
        result: Slot,
    },
}

pub struct Repeat {
    pub guard: Slot,
    pub counter: Slot,
    pub limit: Option<Slot>,
    pub again: Option<Slot>,
    pub carried: Vec<Carried>,
    pub body: Vec<Instruction>,
}

pub struct Carried {
    pub current: Slot,
    pub initial: Slot,
    pub next: Slot,
}

/// What a block needs in order to run.
#[derive(Default)]
pub struct Code {
    pub threads: usize,
    pub body: Vec<Instruction>,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub group: [Slot; 3],
    pub constants: Vec<(Slot, u64)>,
    pub reserved: Vec<(Slot, u64, Memory)>,
    pub words: usize,
    /// The number of instructions at any depth.
    pub size: usize,
}

/// The address that stands for a symbol or a text.
pub fn address_of(name: &str) -> u64 {
    FxBuildHasher.hash_one(name) | 1 << 62
}

#[derive(Default)]
struct Scope {
    body: Vec<Instruction>,
    is_loop: bool,
    /// What goes out of sight with it.
    computed: Vec<(Value, usize)>,
}

struct Translator {
    code: Code,
    scopes: Vec<Scope>,
    /// By value and width, with 0 for its own: the slot, and the depth of the scope that fills it.
    known: FxHashMap<(Value, usize), (Slot, usize)>,
}

impl Code {
    /// A block for one thread. `outputs` are evaluated after it.
    pub fn serial(inputs: &[Value], block: &[Stmt], outputs: &[Value]) -> Self {
        let mut translator = Translator::new(1, inputs, &[]);
        translator.block(block);
        translator.code.outputs = outputs
            .iter()
            .map(|&value| translator.value(value).0)
            .collect();
        translator.finish()
    }

    /// A block for threads in lock step. Its inputs are those that all share, then those of each thread.
    pub fn in_lock_step(threads: usize, common: &[Value], own: &[Value], block: &[Stmt]) -> Self {
        let mut translator = Translator::new(threads, common, own);
        translator.block(block);
        translator.finish()
    }
}

impl Translator {
    fn new(threads: usize, common: &[Value], own: &[Value]) -> Self {
        let code = Code {
            threads,
            ..Code::default()
        };
        let mut this = Self {
            code,
            scopes: vec![Scope::default()],
            known: FxHashMap::default(),
        };
        this.code.group = [1; 3].map(|width| this.slot(width));
        for (variables, width) in [(common, 1), (own, threads)] {
            for &variable in variables {
                let slot = this.bind(variable, width);
                this.code.inputs.push(slot);
            }
        }
        this
    }

    fn finish(mut self) -> Code {
        Code {
            body: self.scopes.swap_remove(0).body,
            ..self.code
        }
    }

    fn slot(&mut self, width: usize) -> Slot {
        self.code.words += width;
        Slot {
            at: self.code.words - width,
            width,
        }
    }

    fn constant(&mut self, bits: u64, width: usize) -> Slot {
        let slot = self.slot(width);
        self.code.constants.push_mut((slot, bits)).0
    }

    fn bind(&mut self, variable: Value, width: usize) -> Slot {
        let slot = self.slot(width);
        self.known
            .insert((variable, 0), (slot, self.scopes.len() - 1));
        slot
    }

    fn define(&mut self, variable: Value) -> Slot {
        self.bind(variable, self.code.threads.max(variable.ty().lanes.into()))
    }

    fn push(&mut self, instruction: Instruction) {
        self.push_at(self.scopes.len() - 1, instruction);
    }

    fn push_at(&mut self, depth: usize, instruction: Instruction) {
        self.code.size += 1;
        self.scopes[depth].body.push(instruction);
    }

    /// Computes a value here, or before the outermost loop in which it does not change.
    fn compute(
        &mut self,
        key: (Value, usize),
        operation: Operation,
        width: usize,
        parts: &[(Slot, usize)],
    ) -> (Slot, usize) {
        let deepest = parts.iter().map(|part| part.1).max().unwrap_or(0);
        let first_loop = (deepest + 1..self.scopes.len()).find(|&depth| self.scopes[depth].is_loop);
        let depth = first_loop.unwrap_or(self.scopes.len()) - 1;
        let to = self.slot(width);
        let operands =
            [0, 1, 2].map(|index| parts.get(index).map_or(Slot::default(), |part| part.0));
        self.push_at(
            depth,
            Instruction::Compute {
                operation,
                to,
                operands,
            },
        );
        self.scopes[depth].computed.push(key);
        self.known.insert(key, (to, depth));
        (to, depth)
    }

    fn value(&mut self, value: Value) -> (Slot, usize) {
        if let Some(&known) = self.known.get(&(value, 0)) {
            return known;
        }
        let lanes = usize::from(value.ty().lanes);
        if lanes > 1 && self.code.threads > 1 {
            self.push(Instruction::Unknown("a kernel has vectors"));
            return (self.slot(self.code.threads), 0);
        }
        let bits = match value.node() {
            Node::Apply(Op::GroupId(axis), _) => return (self.code.group[usize::from(axis)], 0),
            Node::Apply(op, operands) => return self.application(value, op, &operands),
            Node::Constant(bits) => bits,
            Node::Symbol(name) | Node::Text(name) => address_of(&name),
            Node::Variable => {
                self.push(Instruction::Unknown("a variable has no value"));
                0
            }
        };
        let slot = self.constant(bits, lanes);
        self.known.insert((value, 0), (slot, 0));
        (slot, 0)
    }

    fn application(&mut self, value: Value, op: Op, operands: &[Value]) -> (Slot, usize) {
        let mut parts: Vec<_> = operands
            .iter()
            .map(|&operand| self.value(operand))
            .collect();
        let width = match op {
            Op::LocalId => self.code.threads,
            Op::Any | Op::Lane(_) => 1,
            _ => parts
                .iter()
                .map(|part| part.0.width)
                .fold(value.ty().lanes.into(), usize::max),
        };
        if op != Op::Splat {
            parts
                .iter_mut()
                .zip(operands)
                .for_each(|(part, &operand)| *part = self.widened(operand, width));
        }
        let from = operands.first().map_or(value.ty(), |first| first.ty());
        self.compute(
            (value, 0),
            Operation {
                op,
                from,
                to: value.ty(),
            },
            width,
            &parts,
        )
    }

    /// A value with at least so many words.
    fn widened(&mut self, value: Value, width: usize) -> (Slot, usize) {
        let own = self.value(value);
        if own.0.width >= width {
            return own;
        }
        let known = self.known.get(&(value, width)).copied();
        known.unwrap_or_else(|| {
            self.compute(
                (value, width),
                Operation::on(Op::Splat, value.ty()),
                width,
                &[own],
            )
        })
    }

    fn scoped<T>(
        &mut self,
        is_loop: bool,
        write: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Instruction>, T) {
        self.scopes.push(Scope {
            is_loop,
            ..Scope::default()
        });
        let written = write(self);
        let scope = self.scopes.pop().unwrap_or_default();
        scope
            .computed
            .iter()
            .for_each(|key| _ = self.known.remove(key));
        (scope.body, written)
    }

    fn block(&mut self, block: &[Stmt]) {
        for run in
            block.chunk_by(|a, b| a.guard == b.guard && a.as_loop().or(b.as_loop()).is_none())
        {
            let guard = run[0].guard;
            if guard.is_true() || guard.ty().is_vector() || run[0].as_loop().is_some() {
                for stmt in run.iter() {
                    self.stmt(stmt);
                }
                continue;
            }
            let guard = self.value(guard).0;
            let (body, ()) = self.scoped(false, |this| run.iter().for_each(|stmt| this.stmt(stmt)));
            let variables = run
                .iter()
                .flat_map(Stmt::definitions)
                .filter(|variable| !self.is_reserved(*variable));
            let defined = variables
                .filter_map(|variable| Some(self.known.get(&(variable, 0))?.0))
                .collect();
            self.push(Instruction::When {
                guard,
                body,
                defined,
            });
        }
    }

    fn is_reserved(&self, variable: Value) -> bool {
        let is_at = |slot: Slot| {
            self.code
                .reserved
                .binary_search_by_key(&slot.at, |own| own.0.at)
                .is_ok()
        };
        self.known
            .get(&(variable, 0))
            .is_some_and(|known| is_at(known.0))
    }

    fn values(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|&value| self.value(value).0).collect()
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let instruction = match &stmt.kind {
            &Kind::Load { result, place } => self.access(stmt, Verb::Load, place, result),
            &Kind::Store { place, value } => self.access(stmt, Verb::Store, place, value),
            &Kind::Update {
                place,
                op,
                value,
                atomic,
            } => {
                let verb = Verb::Update {
                    operation: Operation::on(op, value.ty()),
                    is_atomic: atomic,
                };
                self.access(stmt, verb, place, value)
            }
            &Kind::Exchange {
                result,
                place,
                value,
            } => {
                let result = self.define(result);
                self.access(stmt, Verb::Exchange { result }, place, value)
            }
            Kind::Accumulate { fold, operands } => Instruction::Accumulate {
                fold: *fold,
                operands: self.values(operands),
            },
            Kind::Call {
                callee,
                arguments,
                results,
            } => Instruction::Call {
                callee: callee.clone(),
                arguments: self.values(arguments),
                results: results
                    .iter()
                    .map(|&result| (self.define(result), result.ty()))
                    .collect(),
            },
            &Kind::Reserve {
                result,
                bytes,
                memory,
            } => {
                let slot = self.slot(if memory == Memory::Shared {
                    1
                } else {
                    self.code.threads
                });
                self.known.insert((result, 0), (slot, 0));
                return self.code.reserved.push((slot, bytes as u64, memory));
            }
            Kind::Loop(inner) => self.repeat(stmt.guard, inner),
            Kind::Group(body) => return self.block(body),
            Kind::Barrier => Instruction::Barrier,
            Kind::Exit { .. } => Instruction::Unknown("the code leaves early"),
        };
        self.push(instruction);
    }

    fn access(&mut self, stmt: &Stmt, verb: Verb, place: Place, value: Value) -> Instruction {
        let ty = value.ty();
        let address = self.value(place.address).0;
        let stride = match place.stride {
            Some(stride) => self.value(stride).0,
            None => self.constant(
                if ty.is_vector() && address.width == 1 {
                    ty.bytes() as u64
                } else {
                    0
                },
                1,
            ),
        };
        let mask = stmt
            .guard
            .ty()
            .is_vector()
            .then(|| self.value(stmt.guard).0);
        let value = if matches!(verb, Verb::Load) {
            self.define(value)
        } else {
            self.value(value).0
        };
        if ty.is_vector() && self.code.threads > 1 {
            return Instruction::Unknown("a kernel has vectors");
        }
        Instruction::Access(Access {
            verb,
            ty,
            value,
            address,
            stride,
            mask,
            memory: place.memory,
        })
    }

    fn repeat(&mut self, guard: Value, inner: &Loop) -> Instruction {
        let guard = if guard.ty().is_vector() {
            self.constant(1, 1)
        } else {
            self.value(guard).0
        };
        let limit = inner.limit.map(|limit| self.value(limit).0);
        let initial: Vec<_> = inner
            .carried
            .iter()
            .map(|carried| self.value(carried.initial).0)
            .collect();
        let (body, (counter, carried, again)) = self.scoped(true, |this| {
            let counter = this.bind(inner.counter, 1);
            let current: Vec<_> = inner
                .carried
                .iter()
                .map(|carried| this.define(carried.current))
                .collect();
            this.block(&inner.body);
            let carry = |(index, carried): (usize, &gridlift_ir::Carried)| Carried {
                current: current[index],
                initial: initial[index],
                next: this.widened(carried.next, current[index].width).0,
            };
            let carried: Vec<_> = inner.carried.iter().enumerate().map(carry).collect();
            (
                counter,
                carried,
                (!inner.repeat.is_true()).then(|| this.value(inner.repeat).0),
            )
        });
        for (source, own) in inner.carried.iter().zip(&carried) {
            self.known
                .insert((source.result, 0), (own.current, self.scopes.len() - 1));
        }
        Instruction::Repeat(Box::new(Repeat {
            guard,
            counter,
            limit,
            again,
            carried,
            body,
        }))
    }
}
