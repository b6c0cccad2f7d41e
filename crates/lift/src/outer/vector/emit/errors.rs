//! Keeps `errno` as the source leaves it. The lanes' calls come in another order, so each lane has a copy.

use gridlift_abi::VECTOR_LANES;
use gridlift_llvm::Linkage::LLVMExternalLinkage;
use gridlift_llvm::{Builder, Item};

use super::Emitter;
use crate::outer::Body;
use crate::outer::vector::operations;

/// What the root of a negative number sets on Linux.
const EDOM: i64 = 33;
const INT_BYTES: u32 = 4;

/// The addresses of three variables.
pub struct Errors {
    errno: Item,
    /// A vector with the last error of each lane in this group, or 0.
    of_lanes: Item,
    /// The last error of the groups before.
    latest: Item,
}

impl Errors {
    pub fn if_needed(prologue: &Builder, body: &Body) -> Option<Self> {
        if !body
            .task
            .instructions()
            .into_iter()
            .any(operations::may_set_errno)
        {
            return None;
        }
        let module = prologue.module;
        let int = module.integer_type(32);
        let locate = module.declare(
            "__errno_location",
            Some(module.pointer_type()),
            &[],
            LLVMExternalLinkage,
        );
        let errno = prologue.call(locate, Some(module.pointer_type()), &[]);
        let latest = prologue.reserve(int);
        prologue.store(prologue.load_afresh(int, errno), latest);
        Some(Self {
            errno,
            of_lanes: prologue.reserve(int.vector(VECTOR_LANES)),
            latest,
        })
    }

    pub fn start_group(&self, builder: &Builder) {
        builder.store(self.of_lanes.pointee().zero(), self.of_lanes);
    }

    pub fn end_group(&self, builder: &Builder) {
        let errors = self.load_lanes(builder);
        let mut latest = builder.load(self.latest.pointee(), self.latest);
        for error in (0..VECTOR_LANES).map(|lane| builder.extract(errors, lane)) {
            latest = builder.select(builder.is_null(error), latest, error);
        }
        builder.store(latest, self.latest);
    }

    pub fn close(&self, builder: &Builder) {
        builder
            .store(builder.load(self.latest.pointee(), self.latest), self.errno)
            .aligned(INT_BYTES);
    }

    /// Does for a vector what the library's `sqrt` does beside its result.
    pub fn note_roots_of(&self, builder: &Builder, radicands: Item, mask: Option<Item>) {
        let is_negative = builder.is_less_real(radicands, radicands.ty().zero());
        let fails = mask.map_or(is_negative, |mask| {
            builder.select(mask, is_negative, mask.ty().zero())
        });
        self.set_where(builder, fails, self.latest.pointee().constant(EDOM));
    }

    fn set_where(&self, builder: &Builder, lanes: Item, error: Item) {
        builder.store(
            builder.select(
                lanes,
                builder.splat(error, VECTOR_LANES),
                self.load_lanes(builder),
            ),
            self.of_lanes,
        );
    }

    fn load_lanes(&self, builder: &Builder) -> Item {
        builder.load(self.of_lanes.pointee(), self.of_lanes)
    }
}

impl Emitter<'_> {
    /// Has `write` copy an instruction, for one lane or for all that run the block, and notes any error that it sets.
    pub(super) fn noting_errno(
        &self,
        instruction: Item,
        lane: Option<usize>,
        write: impl FnOnce(&Self) -> Item,
    ) -> Item {
        let Some(errors) = self
            .errors
            .as_ref()
            .filter(|_| operations::may_set_errno(instruction))
        else {
            return write(self);
        };
        let builder = &self.builder;
        let int = self.module.integer_type(32);
        builder.store(int.zero(), errors.errno).aligned(INT_BYTES);
        let result = write(self);
        let error = builder.load_afresh(int, errors.errno);
        let has_failed = builder.not(builder.is_null(error));
        let none = has_failed.ty().vector(VECTOR_LANES).zero();
        let lanes = match (lane, self.mask()) {
            (Some(lane), _) => builder.insert(none, lane, has_failed),
            (None, Some(mask)) => builder.select(has_failed, mask, none),
            (None, None) => builder.splat(has_failed, VECTOR_LANES),
        };
        errors.set_where(builder, lanes, error);
        result
    }
}
