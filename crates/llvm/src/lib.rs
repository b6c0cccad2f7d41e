//! Gridlift's one edge with LLVM, for the plugin and for the kernel passes alike.
//!
//! The passes read anyone's IR, so the handles accept every type and operand. A handle is never null. It stays valid while
//! its module lives, until it is erased or a pipeline of passes runs on its function. The folder `shim` holds what the
//! C interface lacks.

mod attributes;
mod builder;
mod constant;
mod context;
mod ffi;
mod function;
mod instruction;
mod location;
mod machine;
mod metadata;
mod module;
mod shim;
mod types;
mod value;
mod vectors;

/// The bits of [`Item::fast_math_flags`].
pub mod fast_maths {
    pub use llvm_sys::{
        LLVMFastMathAllowContract as CONTRACTS, LLVMFastMathAllowReassoc as REGROUPS,
        LLVMFastMathAllowReciprocal as TAKES_RECIPROCALS, LLVMFastMathApproxFunc as APPROXIMATES,
        LLVMFastMathNoInfs as HAS_NO_INFINITY, LLVMFastMathNoNaNs as HAS_NO_NAN,
    };
}

pub use builder::Builder;
pub use context::{Context, OwnedModule};
pub use function::Block;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOperation,
    LLVMCallConv as Convention, LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage,
    LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate,
};
pub use location::Location;
pub use machine::{FileType, Machine, StrengthReduction, exit_on_fatal_errors};
pub use module::{Global, Module};
pub use shim::{
    Aliases, Backup, Crossing, Diversion, Edge, Imports, Linker, LoopCopy, Loops, RawExit,
    RawField, RawMemo, RawWaiting, Repetition, SecondBody, Shortcut, Sweep, UnitError, is_linking,
    keep_aliases, register, separate, skip_idle_iterations,
};
pub use types::{Layout, Ty, TypeKind};
pub use value::Item;
