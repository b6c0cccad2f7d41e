//! Interned pure values.
//!
//! Equal expressions are one [`Value`], so comparing is cheap. The table belongs to the thread, which lets formulas in
//! the compiler read as formulas: `first + tile * size`. A [`ValueScope`] frees it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::{fmt, ops};

use rustc_hash::FxHashMap;

use crate::{Op, Scalar, Type, effort, simplify};

/// A pure expression over constants and variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// The outermost form of a [`Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The same bits in every lane, zero-extended.
    Constant(u64),
    /// Defined by a statement, or an input.
    Variable,
    /// The address of a routine or of data in the same object.
    Symbol(Rc<str>),
    /// The address of constant text that ends in a NUL.
    Text(Rc<str>),
    /// An operation and its operands.
    Apply(Op, Rc<[Value]>),
}

struct Entry {
    node: Node,
    ty: Type,
    variables: Rc<[Value]>,
    /// What the source calls it.
    name: Option<Rc<str>>,
    copied_from: Option<Value>,
}

#[derive(Default)]
struct Table {
    /// The number of the first entry. Numbers are not used again, so a value that has outlived its scope is caught.
    first: u32,
    entries: Vec<Entry>,
    interned: FxHashMap<(Node, Type), Value>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// Frees all of this thread's values when it is dropped. Any use of one of them after that panics.
#[derive(Default)]
#[must_use]
pub struct ValueScope(PhantomData<*const Table>);

impl Drop for ValueScope {
    fn drop(&mut self) {
        TABLE.with_borrow_mut(|table| {
            *table = Table {
                first: table.next().0,
                ..Table::default()
            };
        });
    }
}

impl Table {
    fn next(&self) -> Value {
        Value(self.first + self.entries.len() as u32)
    }

    fn position(&self, value: Value) -> usize {
        let position = value.0.checked_sub(self.first);
        position.expect("a value has outlived its scope") as usize
    }

    fn entry(&self, value: Value) -> &Entry {
        &self.entries[self.position(value)]
    }

    fn add_variable(&mut self, ty: Type, copied_from: Option<Value>) -> Value {
        let value = self.next();
        self.entries.push(Entry {
            node: Node::Variable,
            ty,
            variables: [value].into(),
            name: copied_from.and_then(|original| self.entry(original).name.clone()),
            copied_from,
        });
        value
    }
}

impl Value {
    pub(crate) fn intern(node: Node, ty: Type) -> Self {
        TABLE.with_borrow_mut(|table| {
            let key = (node, ty);
            if let Some(&known) = table.interned.get(&key) {
                return known;
            }
            let mut variables = Vec::new();
            if let Node::Apply(_, operands) = &key.0 {
                variables.extend(
                    operands
                        .iter()
                        .flat_map(|&operand| &*table.entry(operand).variables),
                );
                variables.sort_unstable();
                variables.dedup();
            }
            let value = table.next();
            table.entries.push(Entry {
                node: key.0.clone(),
                ty,
                variables: variables.into(),
                name: None,
                copied_from: None,
            });
            table.interned.insert(key, value);
            value
        })
    }

    /// A new variable.
    pub fn variable(ty: Type) -> Self {
        TABLE.with_borrow_mut(|table| table.add_variable(ty, None))
    }

    /// A copy of this variable: a new one with its type, its name and its [`Facts`](crate::Facts).
    pub fn renewed(self) -> Self {
        TABLE.with_borrow_mut(|table| table.add_variable(table.entry(self).ty, Some(self)))
    }

    pub(crate) fn copied_from(self) -> Option<Self> {
        self.inspect(|entry| entry.copied_from)
    }

    /// Records what the user's source calls this variable.
    pub fn named(self, name: &str) -> Self {
        if !name.is_empty() {
            TABLE.with_borrow_mut(|table| {
                let position = table.position(self);
                table.entries[position].name = Some(name.into());
            });
        }
        self
    }

    /// What the user's source calls this variable.
    pub fn name(self) -> Option<Rc<str>> {
        self.inspect(|entry| entry.name.clone())
    }

    /// The constant with these low bits.
    pub fn constant(ty: Type, bits: i64) -> Self {
        Self::intern(
            Node::Constant(bits as u64 & (u64::MAX >> (64 - ty.bits()))),
            ty,
        )
    }

    /// A floating-point constant.
    pub fn float(ty: Type, number: f64) -> Self {
        let bits = if ty.scalar == Scalar::F32 {
            u64::from((number as f32).to_bits())
        } else {
            number.to_bits()
        };
        Self::constant(ty, bits as i64)
    }

    /// The address of a routine or of data in the same object.
    pub fn symbol(name: &str) -> Self {
        Self::intern(Node::Symbol(name.into()), Type::PTR)
    }

    /// The address of a C string.
    pub fn text(text: &str) -> Self {
        Self::intern(Node::Text(text.into()), Type::PTR)
    }

    /// An operation, simplified.
    pub fn apply(op: Op, ty: Type, operands: &[Self]) -> Self {
        simplify::apply(op, ty, operands)
    }

    /// Looks at the table's entry without copying it. `look` must not make values.
    #[inline]
    fn inspect<T>(self, look: impl FnOnce(&Entry) -> T) -> T {
        TABLE.with_borrow(|table| look(table.entry(self)))
    }

    /// The outermost form.
    pub fn node(self) -> Node {
        effort::take_step();
        self.inspect(|entry| entry.node.clone())
    }

    /// The type.
    pub fn ty(self) -> Type {
        self.inspect(|entry| entry.ty)
    }

    /// All variables in the expression, in order of creation.
    pub fn variables(self) -> Rc<[Self]> {
        self.inspect(|entry| entry.variables.clone())
    }

    /// Whether `variable` occurs in the expression.
    pub fn uses(self, variable: Self) -> bool {
        self.inspect(|entry| entry.variables.binary_search(&variable).is_ok())
    }

    /// Whether any variable in the expression passes the test.
    pub fn uses_any(self, test: impl FnMut(&Self) -> bool) -> bool {
        self.variables().iter().any(test)
    }

    /// The operation and its operands, unless this is a leaf.
    pub fn operation(self) -> Option<(Op, Rc<[Self]>)> {
        effort::take_step();
        self.inspect(|entry| match &entry.node {
            Node::Apply(op, operands) => Some((*op, operands.clone())),
            _ => None,
        })
    }

    /// The operands, if the operation is `op`.
    pub fn operands_of<const N: usize>(self, op: Op) -> Option<[Self; N]> {
        effort::take_step();
        self.inspect(|entry| match &entry.node {
            Node::Apply(found, operands) if *found == op => (**operands).try_into().ok(),
            _ => None,
        })
    }

    /// A constant's bits.
    pub fn bits(self) -> Option<u64> {
        self.inspect(|entry| {
            if let Node::Constant(bits) = entry.node {
                Some(bits)
            } else {
                None
            }
        })
    }

    /// A constant as a signed integer.
    pub fn signed(self) -> Option<i64> {
        let spare = 64 - self.ty().bits();
        self.bits().map(|bits| (bits << spare) as i64 >> spare)
    }

    /// A floating-point constant.
    pub fn real(self) -> Option<f64> {
        match self.ty().scalar {
            Scalar::F32 => self
                .bits()
                .map(|bits| f64::from(f32::from_bits(bits as u32))),
            Scalar::F64 => self.bits().map(f64::from_bits),
            _ => None,
        }
    }

    /// Whether this is the constant `true`.
    pub fn is_true(self) -> bool {
        self.ty().scalar == Scalar::Bool && self.bits() == Some(1)
    }

    /// Whether this is the constant `false`.
    pub fn is_false(self) -> bool {
        self.ty().scalar == Scalar::Bool && self.bits() == Some(0)
    }

    /// A constant of this value's type.
    pub fn like(self, bits: i64) -> Self {
        Self::constant(self.ty(), bits)
    }

    /// An operation on two values of one type.
    pub fn binary(self, op: Op, other: impl Operand) -> Self {
        let ty = if op.is_comparison() {
            Type::BOOL.with_lanes(self.ty().lanes)
        } else {
            self.ty()
        };
        Self::apply(op, ty, &[self, other.beside(self)])
    }

    /// A conversion of each lane.
    pub fn cast(self, op: Op, to: Type) -> Self {
        Self::apply(op, to.with_lanes(self.ty().lanes), &[self])
    }

    /// The same signed number in another width, wrapped if need be.
    pub fn resized(self, to: Type) -> Self {
        self.cast(
            if to.bits() > self.ty().bits() {
                Op::SExt
            } else {
                Op::Trunc
            },
            to,
        )
    }

    /// The bits of any scalar as a 64-bit integer.
    pub fn to_word(self) -> Self {
        self.cast(
            Op::Bitcast,
            Type::integer(self.ty().bits()).unwrap_or(Type::I64),
        )
        .cast(Op::ZExt, Type::I64)
    }

    /// The reverse of [`Value::to_word`].
    pub fn word_as(self, ty: Type) -> Self {
        self.cast(Op::Trunc, Type::integer(ty.bits()).unwrap_or(Type::I64))
            .cast(Op::Bitcast, ty)
    }

    /// A signed integer as a `double`.
    pub fn to_real(self) -> Self {
        self.cast(Op::SIToF, Type::F64)
    }

    /// This scalar in every lane.
    pub fn splat(self, lanes: u16) -> Self {
        if self.ty().lanes == lanes {
            self
        } else {
            Self::apply(Op::Splat, self.ty().with_lanes(lanes), &[self])
        }
    }

    /// The vector whose lanes hold their own numbers.
    pub fn iota(ty: Type, lanes: u16) -> Self {
        Self::apply(Op::Iota, ty.with_lanes(lanes), &[])
    }

    /// One lane of a vector.
    pub fn lane(self, lane: u16) -> Self {
        Self::apply(Op::Lane(lane), self.ty().with_lanes(1), &[self])
    }

    /// Whether any lane is true.
    pub fn any(self) -> Self {
        if self.ty().is_vector() {
            Self::apply(Op::Any, Type::BOOL, &[self])
        } else {
            self
        }
    }

    /// `chosen` where this is true, else `otherwise`.
    pub fn select(self, chosen: Self, otherwise: impl Operand) -> Self {
        Self::apply(
            Op::Select,
            chosen.ty(),
            &[self, chosen, otherwise.beside(chosen)],
        )
    }

    /// This pointer plus a number of bytes.
    pub fn offset(self, bytes: impl Into<Self>) -> Self {
        Self::apply(Op::Offset, self.ty(), &[self, bytes.into()])
    }

    /// A pointer as the pointer that it derives from, and the bytes past that.
    pub fn base_and_offset(self) -> (Self, Self) {
        self.operands_of(Op::Offset)
            .map_or_else(|| (self, 0.into()), |[base, offset]| (base, offset))
    }

    /// The pointer that this one derives from.
    pub fn base(self) -> Self {
        self.base_and_offset().0
    }

    /// Equality of integers or pointers.
    pub fn equals(self, other: impl Operand) -> Self {
        self.binary(Op::Eq, other)
    }

    /// The signed or floating-point `<`.
    pub fn less(self, other: impl Operand) -> Self {
        self.binary(
            if self.ty().is_float() {
                Op::FCmp(Op::LESS)
            } else {
                Op::SLt
            },
            other,
        )
    }

    /// The signed or floating-point `<=`.
    pub fn at_most(self, other: impl Operand) -> Self {
        let other = other.beside(self);
        if self.ty().is_float() {
            self.binary(Op::FCmp(Op::LESS | Op::EQUAL), other)
        } else {
            !other.less(self)
        }
    }

    /// The lesser, as signed or floating-point numbers.
    pub fn min(self, other: impl Operand) -> Self {
        let other = other.beside(self);
        if self.ty().is_float() {
            self.less(other).select(self, other)
        } else {
            self.binary(Op::SMin, other)
        }
    }

    /// The greater, as signed or floating-point numbers.
    pub fn max(self, other: impl Operand) -> Self {
        let other = other.beside(self);
        if self.ty().is_float() {
            self.less(other).select(other, self)
        } else {
            self.binary(Op::SMax, other)
        }
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        if self.ty().is_float() {
            Self::apply(Op::Intrinsic("llvm.fabs"), self.ty(), &[self])
        } else {
            self.max(self.like(0) - self)
        }
    }

    /// The quotient of two numbers that are not negative, rounded up.
    pub fn div_ceil(self, divisor: impl Operand) -> Self {
        let divisor = divisor.beside(self);
        (self + (divisor - 1)) / divisor
    }

    /// The quotient by a positive number, rounded down.
    pub fn div_floor(self, divisor: Self) -> Self {
        match divisor.bits() {
            Some(bits) if bits.is_power_of_two() => {
                self.binary(Op::AShr, i64::from(bits.trailing_zeros()))
            }
            _ => self
                .less(0)
                .select(self - (divisor - 1), self)
                .binary(Op::SDiv, divisor),
        }
    }
}

/// A second operand: a value, or a literal that takes the first operand's type.
pub trait Operand {
    /// The operand as a value.
    fn beside(self, first: Value) -> Value;
}

impl Operand for Value {
    fn beside(self, _: Value) -> Value {
        self
    }
}

impl Operand for i64 {
    fn beside(self, first: Value) -> Value {
        if first.ty().is_float() {
            Value::float(first.ty(), self as f64)
        } else {
            first.like(self)
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::constant(Type::I64, number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::float(Type::F64, number)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::constant(Type::BOOL, i64::from(truth))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $integer:expr, $float:expr) => {
        impl<T: Operand> ops::$name<T> for Value {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(
                    if self.ty().is_float() {
                        $float
                    } else {
                        $integer
                    },
                    other,
                )
            }
        }
    };
}

operator!(Add, add, Op::Add, Op::FAdd(crate::FloatOrder::Strict));
operator!(Sub, sub, Op::Sub, Op::FSub(crate::FloatOrder::Strict));
operator!(Mul, mul, Op::Mul, Op::FMul(crate::FloatOrder::Strict));
// The compiler's own integer divisions are of counts, so they are unsigned.
operator!(Div, div, Op::UDiv, Op::FDiv);
operator!(Rem, rem, Op::URem, Op::URem);
operator!(BitAnd, bitand, Op::And, Op::And);
operator!(BitOr, bitor, Op::Or, Op::Or);

impl ops::Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        Self::apply(Op::Not, self.ty(), &[self])
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::value(*self))
    }
}
