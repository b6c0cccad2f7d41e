//! Statements: everything that has an effect or an order.

use std::rc::Rc;

use gridlift_maths::Function;

use crate::{Op, Type, Value};

/// Statements in the order in which they run.
pub type Block = Vec<Stmt>;

/// One effect. Variables that it defines are visible to the rest of its block.
///
/// If it does not run they are zero, or a loop's initial values. Only the host's plans rely on that zero.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// It runs where this holds. A vector here is a mask.
    pub guard: Value,
    /// The line in the user's source, or 0.
    pub line: u32,
    /// What it does.
    pub kind: Kind,
}

/// What a statement does.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Kind {
    /// Reads `place` into `result`.
    Load { result: Value, place: Place },
    /// Writes `value` to `place`.
    Store { place: Place, value: Value },
    /// Combines `value` into `place` by an operation for which order does not matter.
    Update {
        place: Place,
        op: Op,
        value: Value,
        atomic: bool,
    },
    /// Atomically writes the integer `value` to `place`, and reads what was there into `result`.
    Exchange {
        result: Value,
        place: Place,
        value: Value,
    },
    /// Contributes `operands` to one of the nest's [`Fold`](crate::Fold)s.
    Accumulate { fold: usize, operands: Vec<Value> },
    /// Calls a function.
    Call {
        callee: Callee,
        arguments: Vec<Value>,
        results: Vec<Value>,
    },
    /// Points `result` at uninitialised memory that lasts to the end of the block.
    Reserve {
        result: Value,
        bytes: i64,
        memory: Memory,
    },
    /// Repeats a block.
    Loop(Box<Loop>),
    /// Runs a block under one guard. Its variables stay visible after it.
    Group(Block),
    /// Waits for all threads of a GPU group, and orders their accesses.
    Barrier,
    /// Leaves at once, from any depth.
    Exit { target: Target, values: Vec<Value> },
}

/// Where an [`Kind::Exit`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Back into the user's function, by the region's exit with this number.
    Source(u32),
    /// Out of a generated routine.
    Return,
    /// Nowhere: the code is right only if this never runs, and the guard must show so. The text says what went wrong.
    Broken(&'static str),
}

/// Where an access goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The first byte, or one address for each lane.
    pub address: Value,
    /// What is known about the address.
    pub memory: Memory,
    /// The address is a multiple of this.
    pub align: u32,
    /// The bytes between the lanes of a vector at one address, unless they are adjacent.
    pub stride: Option<Value>,
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Memory {
    /// Any of the host's.
    Host,
    /// The array with this number in the nest's declaration. Different arrays do not overlap where either is written.
    Array(u32),
    /// Reserved by this thread.
    Private,
    /// Reserved by this GPU group.
    Shared,
}

/// A function that a statement calls.
#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// A function of the maths library, which leaves `errno` alone. A further result is the error's number, or 0.
    Maths(Function),
    /// A function of the maths library, which may set `errno`.
    MathsWithErrno(Function),
    /// `memset`, with a fourth argument that the address is a multiple of.
    Fill,
    /// `memmove`, with a fourth argument that the addresses are multiples of.
    Copy,
    /// `malloc` or `calloc`.
    Allocate(Rc<str>),
    /// `free`.
    Free,
    /// Whether as many bytes as the second argument says can be read at the first. Only a nest's preloads ask.
    IsReadable,
    /// Any other function, by name. Only the host can run it.
    Named(Rc<str>),
    /// A function, by name, that ends the program when it has these arguments. A nest assumes that it is not called.
    Fatal(Rc<str>),
    /// The function that the first argument points to.
    Pointer,
    /// It does nothing, but no value stays in a CPU's vector registers across it.
    FreeRegisters,
    /// An operation of some GPUs. All threads of a group call it together, but for the start of a copy.
    Device(DeviceOperation),
}

/// What NVIDIA's GPUs can do: every one a shuffle, and those with tensor cores the rest. Each has a portable expansion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeviceOperation {
    /// Each sub-group of 32 lanes takes 8×8 tiles of `double` sums through four fused multiply-adds, in order.
    ///
    /// The arguments are a term for each row of tiles, one for each column of them, and two sums for each tile. The
    /// results are the new sums. Lane `4 * g + t` holds step `t` of row or column `g`, and the sums in row `g` of
    /// columns `2 * t` and `2 * t + 1`.
    MultiplyTiles {
        /// The rows of tiles.
        rows: u8,
        /// The columns of tiles.
        columns: u8,
    },
    /// Gives each lane of a sub-group of 32 the values of a later lane, or its own if there is none. The first argument is
    /// the distance, and the others are the values.
    ShuffleDown,
    /// Starts to copy 4, 8 or 16 aligned bytes to shared memory at the first argument.
    StartCopy {
        /// Where the second argument points.
        from: Memory,
        /// What the bytes hold.
        element: Type,
        /// How many of those.
        count: u8,
    },
    /// Makes a set of the copies that the thread has started since the last.
    CloseCopies,
    /// Waits for the thread's sets of copies.
    AwaitCopies {
        /// So many of the latest may still be under way.
        open: u8,
    },
}

/// A loop. Its body runs while `counter < limit`, and each time after the first only if `repeat` held.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Counts iterations from 0, in 64 bits.
    pub counter: Value,
    /// Known before the loop starts.
    pub limit: Option<Value>,
    /// Evaluated at the end of the body.
    pub repeat: Value,
    /// Values that pass between iterations or out of the loop. No other variable of the body is visible after it.
    pub carried: Vec<Carried>,
    /// One iteration.
    pub body: Block,
    /// How often the back end should unroll it, where the mapping has an opinion.
    pub unroll: Option<u32>,
    /// Whether the back end may split the sums that it carries over the lanes of a vector, if their order is free.
    pub may_regroup: bool,
}

/// A value that a loop passes on.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    /// The variable that holds it during an iteration.
    pub current: Value,
    /// What the first iteration sees.
    pub initial: Value,
    /// What the following iteration sees.
    pub next: Value,
    /// The variable that holds the last `next`, or `initial` if the body never ran.
    pub result: Value,
}

impl Place {
    /// A naturally aligned scalar, or adjacent ones.
    pub fn new(address: Value, memory: Memory, ty: Type) -> Self {
        Self {
            address,
            memory,
            align: ty.bytes() as u32,
            stride: None,
        }
    }
}

impl Carried {
    /// Starts a carried value that does not yet change.
    pub fn new(initial: Value) -> Self {
        let current = Value::variable(initial.ty());
        Self {
            current,
            initial,
            next: current,
            result: Value::variable(initial.ty()),
        }
    }
}

impl Loop {
    /// A loop of `limit` iterations that carries nothing.
    pub fn counted(counter: Value, limit: Value, body: Block) -> Self {
        let repeat = true.into();
        Self {
            counter,
            limit: Some(limit),
            repeat,
            carried: Vec::new(),
            body,
            unroll: None,
            may_regroup: false,
        }
    }

    /// The number of iterations, if it is known before the loop starts.
    pub fn trips(&self) -> Option<Value> {
        self.limit.filter(|_| self.repeat.is_true())
    }

    /// The variables that may differ between iterations.
    pub fn varying(&self) -> std::collections::HashSet<Value> {
        let mut found = defined_variables(&self.body);
        found.extend(
            self.carried
                .iter()
                .map(|carried| carried.current)
                .chain([self.counter]),
        );
        found
    }
}

impl Stmt {
    /// A statement with no place in the source.
    pub fn new(guard: Value, kind: Kind) -> Self {
        Self {
            guard,
            line: 0,
            kind,
        }
    }

    /// Another statement with this one's guard and line.
    pub fn with_kind(&self, kind: Kind) -> Self {
        Self {
            guard: self.guard,
            line: self.line,
            kind,
        }
    }

    /// The loop, if it is one.
    pub fn as_loop(&self) -> Option<&Loop> {
        if let Kind::Loop(inner) = &self.kind {
            Some(inner)
        } else {
            None
        }
    }

    /// The statements inside it.
    pub fn body(&self) -> &[Stmt] {
        match &self.kind {
            Kind::Loop(inner) => &inner.body,
            Kind::Group(body) => body,
            _ => &[],
        }
    }

    /// The block inside it.
    pub fn body_mut(&mut self) -> Option<&mut Block> {
        match &mut self.kind {
            Kind::Loop(inner) => Some(&mut inner.body),
            Kind::Group(body) => Some(body),
            _ => None,
        }
    }

    /// The place that it accesses, and the type that it moves.
    pub fn access(&self) -> Option<(Place, Type)> {
        match self.kind {
            Kind::Load {
                place,
                result: value,
            }
            | Kind::Store { place, value }
            | Kind::Update { place, value, .. }
            | Kind::Exchange { place, value, .. } => Some((place, value.ty())),
            _ => None,
        }
    }

    /// The place that it accesses.
    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match &mut self.kind {
            Kind::Load { place, .. }
            | Kind::Store { place, .. }
            | Kind::Update { place, .. }
            | Kind::Exchange { place, .. } => Some(place),
            _ => None,
        }
    }

    /// The place that it stores to or updates.
    pub fn written(&self) -> Option<Place> {
        if let Kind::Store { place, .. }
        | Kind::Update { place, .. }
        | Kind::Exchange { place, .. } = self.kind
        {
            Some(place)
        } else {
            None
        }
    }

    /// Whether it stores or updates anything but a floating-point number.
    pub fn writes_integer(&self) -> bool {
        self.written().is_some() && self.access().is_some_and(|(_, ty)| !ty.is_float())
    }

    /// The variables that it leaves to the rest of its block.
    pub fn definitions(&self) -> Vec<Value> {
        match &self.kind {
            Kind::Load { result, .. }
            | Kind::Exchange { result, .. }
            | Kind::Reserve { result, .. } => vec![*result],
            Kind::Call { results, .. } => results.clone(),
            Kind::Loop(inner) => inner.carried.iter().map(|carried| carried.result).collect(),
            Kind::Group(body) => body.iter().flat_map(Self::definitions).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables that it gives to its body.
    pub fn bound_inside(&self) -> Vec<Value> {
        let of_loop = |inner: &Loop| {
            inner
                .carried
                .iter()
                .map(|carried| carried.current)
                .chain([inner.counter])
                .collect()
        };
        self.as_loop().map_or_else(Vec::new, of_loop)
    }

    /// The values that it evaluates before it starts, the guard among them.
    pub fn operands(&self) -> Vec<Value> {
        let mut found = vec![self.guard];
        found.extend(
            self.access()
                .iter()
                .flat_map(|(place, _)| [place.address].into_iter().chain(place.stride)),
        );
        match &self.kind {
            Kind::Store { value, .. }
            | Kind::Update { value, .. }
            | Kind::Exchange { value, .. } => found.push(*value),
            Kind::Accumulate {
                operands: values, ..
            }
            | Kind::Call {
                arguments: values, ..
            }
            | Kind::Exit { values, .. } => {
                found.extend(values);
            }
            Kind::Loop(inner) => found.extend(
                inner
                    .carried
                    .iter()
                    .map(|carried| carried.initial)
                    .chain(inner.limit),
            ),
            Kind::Load { .. } | Kind::Reserve { .. } | Kind::Group(_) | Kind::Barrier => {}
        }
        found
    }

    /// The values that it evaluates after each run of its body.
    pub fn trailing_operands(&self) -> Vec<Value> {
        let of_loop = |inner: &Loop| {
            inner
                .carried
                .iter()
                .map(|carried| carried.next)
                .chain([inner.repeat])
                .collect()
        };
        self.as_loop().map_or_else(Vec::new, of_loop)
    }

    /// Whether it matters even if nothing uses its variables. What its body does is not counted.
    pub fn has_effect(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Load { .. }
                | Kind::Reserve { .. }
                | Kind::Loop(_)
                | Kind::Group(_)
                | Kind::Call {
                    callee: Callee::Maths(_),
                    ..
                }
        )
    }
}

/// Visits every statement at any depth, each before its body.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        walk(stmt.body(), visit);
    }
}

/// Visits every statement at any depth, each before its body.
pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        if let Some(body) = stmt.body_mut() {
            walk_mut(body, visit);
        }
    }
}

/// The variables that a block defines at any depth, counters and carried values included.
pub fn defined_variables(block: &[Stmt]) -> std::collections::HashSet<Value> {
    let mut found = std::collections::HashSet::new();
    walk(block, &mut |stmt| {
        found.extend(stmt.definitions().into_iter().chain(stmt.bound_inside()))
    });
    found
}

/// Whether any statement at any depth passes a test.
pub fn any_stmt(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk(block, &mut |stmt| found = found || test(stmt));
    found
}
