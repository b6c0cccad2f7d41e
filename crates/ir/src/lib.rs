//! The representation that regions, host plans and kernels share.
//!
//! It is predicated SSA. Pure arithmetic is a graph of interned [`Value`]s that belong to no place in the program and
//! never trap. Everything with an effect is a [`Stmt`], which runs in order under a guard and may define variables.

mod builder;
mod complex;
mod decline;
mod effort;
mod facts;
mod fold;
pub mod logic;
mod op;
mod polynomial;
mod program;
pub mod reals;
mod rewrite;
mod simplify;
mod stmt;
pub mod text;
mod types;
mod value;
mod verify;

pub use builder::{Builder, Cell};
pub use complex::Complex;
pub use decline::{Cause, Decline, at_line, quoted};
pub use effort::{Effort, EffortSpent};
pub use facts::{Facts, VariableFacts};
pub use fold::{Choice, Fold, Law};
pub use op::{FloatOrder, Op, Tie};
pub use polynomial::{Monomial, Polynomial};
pub use program::{Program, Region, Role, Routine, Slot, Surroundings, Symbols, Transient};
pub use rewrite::{Substitution, free_variables, remove_dead, statements_that_use};
pub use stmt::{
    Block, Callee, Carried, DeviceOperation, Kind, Loop, Memory, Place, Stmt, Target, any_stmt,
    defined_variables, walk, walk_mut,
};
pub use types::{Scalar, Type};
pub use value::{Node, Value, ValueScope};
pub use verify::{operands_agree, verify};
