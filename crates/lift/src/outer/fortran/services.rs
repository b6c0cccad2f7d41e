//! The library's functions that work on one descriptor: for sections that are arguments, `norm2` and `allocate`.

use gridlift_llvm::IntPredicate::LLVMIntNE;
use gridlift_llvm::{Builder, Item, Ty};

use super::rank_of;
use super::writer::Writer;
use crate::outer::flatten::stop_if;
use crate::outer::task::{Draft, Stop, Task};
use crate::translate::descriptors::{EXTRA, MOST_RANK, RANK};
use crate::translate::sections::{COPY_IN, COPY_OUT, IS_CONTIGUOUS, NORMS};

/// The metadata on a call of `free` whose block the same statement has allocated.
const FREES_TEMPORARY: &str = "gridlift.frees_temporary";

/// A call that can be replaced.
pub struct Service {
    kind: Kind,
    rank: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It takes a section.
    IsContiguous,
    /// It takes a descriptor to fill with a packed copy, and a section.
    CopyIn,
    /// It takes a section, and a packed copy to write back and free.
    CopyOut,
    /// The same with null for the section, which the callee could not change.
    Discard,
    /// It takes a section, a place in the source code, and 0 for all dimensions.
    Norm,
    /// It takes an allocatable array, this dimension, and its two bounds.
    SetBounds {
        dimension: i64,
    },
    /// These two take an allocatable array, and return 0 if they succeed. Flang only calls them for a statement with `stat=`.
    Allocate,
    Deallocate,
}

/// Whether a call of `free` is certain to be given a temporary array of its own iteration, if it runs at all.
pub fn frees_temporary(call: Item) -> bool {
    (call.metadata(FREES_TEMPORARY)).is_some_and(|items| !items.is_empty())
}

impl Service {
    pub fn of(call: Item, name: &str) -> Option<Self> {
        // On other machines the library may have been built with fused multiply-adds.
        let is_whole_norm = || call.operand(3).is_null() && call.parent().function().is_for_x86();
        let kind = match name {
            IS_CONTIGUOUS => Kind::IsContiguous,
            COPY_IN => Kind::CopyIn,
            COPY_OUT if call.operand(0).is_null() => Kind::Discard,
            COPY_OUT => Kind::CopyOut,
            "_FortranAAllocatableSetBounds" => Kind::SetBounds {
                dimension: call.operand(1).integer()?,
            },
            "_FortranAAllocatableAllocate" => Kind::Allocate,
            "_FortranAAllocatableDeallocate" => Kind::Deallocate,
            _ if NORMS.contains(&name) && is_whole_norm() => Kind::Norm,
            _ => return None,
        };
        let rank = rank_of(kind.subject(&call.arguments()))?;
        (1..=MOST_RANK)
            .contains(&rank)
            .then_some(Self { kind, rank })
    }

    pub fn expand(self, call: Item, task: &mut Task) {
        self.stop_unless_plain(call, task);
        let types: Vec<Ty> = call.arguments().into_iter().map(Item::ty).collect();
        let result_type = call.ty().is_sized().then(|| call.ty());
        let draft = Draft::new(task.host, "gridlift.service", result_type, &types);
        let parameters = draft.function().parameters();
        let subject = self.kind.subject(&parameters);
        let mut writer = Writer::new(draft.function(), self.rank);
        let mut result = result_type.map(Ty::zero);
        match self.kind {
            Kind::IsContiguous => result = Some(writer.is_contiguous(subject)),
            Kind::Norm => result = Some(writer.norm(subject, call.ty())),
            Kind::CopyIn => writer.pack(subject, parameters[0]),
            Kind::CopyOut | Kind::Discard => {
                if self.kind == Kind::CopyOut {
                    writer.copy(subject, parameters[0]);
                }
                let yes = task.module().integer_type(1).constant(1);
                writer.free(subject).set_metadata(FREES_TEMPORARY, &[yes]);
            }
            Kind::SetBounds { dimension } => {
                writer.set_bounds(subject, dimension, parameters[2], parameters[3])
            }
            Kind::Allocate => writer.allocate(subject),
            Kind::Deallocate => _ = writer.free(subject),
        }
        writer.finish(result);
        call.set_callee(draft.function());
        assert!(call.inline(), "nothing in it can prevent that");
    }

    /// Leaves to the library all errors, and types that need setting up or tearing down.
    fn stop_unless_plain(&self, call: Item, task: &mut Task) {
        let builder = Builder::before(call);
        let descriptor = self.kind.subject(&call.arguments());
        let byte = builder.module.integer_type(8);
        let differs = |offset: i64, expected: i64| {
            let found = builder.load_unaligned(byte, builder.field(descriptor, offset as usize));
            builder.compare(LLVMIntNE, found, byte.constant(expected))
        };
        let is_unusual = builder.or(differs(RANK, self.rank), differs(EXTRA, 0));
        stop_if(
            task,
            &builder,
            is_unusual,
            Stop::for_good("hands Fortran's library an array of a derived type"),
        );

        let is_absent = || builder.is_null(builder.load(builder.module.pointer_type(), descriptor));
        let fails = match self.kind {
            Kind::SetBounds { .. } | Kind::Allocate => builder.not(is_absent()),
            Kind::Deallocate => is_absent(),
            _ => return,
        };
        stop_if(
            task,
            &builder,
            fails,
            Stop::for_good("fails to allocate or deallocate an array"),
        );
    }
}

impl Kind {
    /// The descriptor that is read, among the arguments.
    fn subject(self, arguments: &[Item]) -> Item {
        match self {
            Self::CopyIn | Self::CopyOut | Self::Discard => arguments[1],
            _ => arguments[0],
        }
    }
}
