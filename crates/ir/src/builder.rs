//! Writing blocks in the order in which they run.

use crate::{Block, Callee, Carried, Kind, Loop, Memory, Place, Stmt, Target, Type, Value};

/// A block under construction.
#[derive(Default)]
pub struct Builder {
    block: Block,
}

/// A variable of one thread that can be assigned many times.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    place: Place,
    ty: Type,
}

impl Builder {
    /// The block that `write` builds.
    pub fn build(write: impl FnOnce(&mut Self)) -> Block {
        let mut builder = Self::default();
        write(&mut builder);
        builder.block
    }

    /// The finished block.
    pub fn finish(self) -> Block {
        self.block
    }

    /// Appends a statement that always runs.
    pub fn push(&mut self, kind: Kind) {
        self.block.push(Stmt::new(true.into(), kind));
    }

    /// Appends statements.
    pub fn extend(&mut self, block: impl IntoIterator<Item = Stmt>) {
        self.block.extend(block);
    }

    /// Reads a place.
    pub fn load_from(&mut self, place: Place, ty: Type) -> Value {
        let result = Value::variable(ty);
        self.push(Kind::Load { result, place });
        result
    }

    /// Reads an aligned value.
    pub fn load(&mut self, memory: Memory, address: Value, ty: Type) -> Value {
        self.load_from(Place::new(address, memory, ty), ty)
    }

    /// Writes an aligned value.
    pub fn store(&mut self, memory: Memory, address: Value, value: Value) {
        self.push(Kind::Store {
            place: Place::new(address, memory, value.ty()),
            value,
        });
    }

    /// Reserves memory, aligned for any vector.
    pub fn reserve(&mut self, memory: Memory, bytes: i64) -> Value {
        let result = Value::variable(Type::PTR);
        self.push(Kind::Reserve {
            result,
            bytes,
            memory,
        });
        result
    }

    /// A new cell.
    pub fn cell(&mut self, initial: Value) -> Cell {
        let ty = initial.ty();
        let address = self.reserve(Memory::Private, ty.bytes() * i64::from(ty.lanes));
        let cell = Cell {
            place: Place::new(address, Memory::Private, ty),
            ty,
        };
        self.set(cell, initial);
        cell
    }

    /// What a cell holds now.
    pub fn get(&mut self, cell: Cell) -> Value {
        self.load_from(cell.place, cell.ty)
    }

    /// Defines a variable as what a cell holds now.
    pub fn get_as(&mut self, cell: Cell, result: Value) {
        self.push(Kind::Load {
            result,
            place: cell.place,
        });
    }

    /// Defines a variable as a value.
    pub fn define(&mut self, variable: Value, value: Value) {
        let cell = self.cell(value);
        self.get_as(cell, variable);
    }

    /// Assigns to a cell.
    pub fn set(&mut self, cell: Cell, value: Value) {
        self.push(Kind::Store {
            place: cell.place,
            value,
        });
    }

    /// Calls a function that returns a value.
    pub fn call(&mut self, callee: Callee, arguments: &[Value], ty: Type) -> Value {
        let result = Value::variable(ty);
        self.push(Kind::Call {
            callee,
            arguments: arguments.to_vec(),
            results: vec![result],
        });
        result
    }

    /// Calls a function that returns nothing.
    pub fn call_void(&mut self, callee: Callee, arguments: &[Value]) {
        self.push(Kind::Call {
            callee,
            arguments: arguments.to_vec(),
            results: Vec::new(),
        });
    }

    /// Returns from the routine.
    pub fn leave(&mut self, value: Value) {
        self.push(Kind::Exit {
            target: Target::Return,
            values: vec![value],
        });
    }

    /// Runs what `write` builds only where `guard` holds.
    pub fn when<T>(&mut self, guard: Value, write: impl FnOnce(&mut Self) -> T) -> T {
        if guard.is_true() {
            return write(self);
        }
        self.group(guard, write)
    }

    /// The same, but the statements stay together even if `guard` always holds.
    pub fn group<T>(&mut self, guard: Value, write: impl FnOnce(&mut Self) -> T) -> T {
        let mut inner = Self::default();
        let written = write(&mut inner);
        if !inner.block.is_empty() {
            self.block.push(Stmt::new(guard, Kind::Group(inner.block)));
        }
        written
    }

    /// Runs what `write` builds for each index below `count`.
    pub fn repeat(
        &mut self,
        count: impl Into<Value>,
        write: impl FnOnce(&mut Self, Value),
    ) -> &mut Loop {
        let counter = Value::variable(Type::I64);
        let body = Self::build(|builder| write(builder, counter));
        self.push_loop(Loop::counted(counter, count.into(), body))
    }

    /// Like [`Builder::repeat`], but passes values from each iteration to the next, and returns the last ones.
    pub fn fold(
        &mut self,
        count: impl Into<Value>,
        initial: &[Value],
        write: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let mut carried: Vec<_> = initial.iter().copied().map(Carried::new).collect();
        let current: Vec<_> = carried.iter().map(|carried| carried.current).collect();
        let built = self.repeat(count, |builder, index| {
            carried
                .iter_mut()
                .zip(write(builder, index, &current))
                .for_each(|(carried, next)| carried.next = next);
        });
        built.carried = carried;
        built.carried.iter().map(|carried| carried.result).collect()
    }

    /// Appends a loop, and lends it out for adjustment.
    pub fn push_loop(&mut self, built: Loop) -> &mut Loop {
        self.push(Kind::Loop(Box::new(built)));
        self.last_loop()
    }

    /// The loop that was appended last.
    pub fn last_loop(&mut self) -> &mut Loop {
        match self.block.last_mut().map(|stmt| &mut stmt.kind) {
            Some(Kind::Loop(built)) => built,
            _ => panic!("the last statement is not a loop"),
        }
    }
}
