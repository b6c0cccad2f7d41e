//! What a dry run does in place of the ordered part's accesses and markers.
//!
//! It comes before each replay, which cannot be taken back. It shows the watches the addresses that the ordered part
//! computes for itself, and finds out whether a list would fill up.

use gridlift_abi::OuterLoop;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Builder, Item};

use super::Body;
use super::accesses::Access;
use super::arrays::{Arrays, Treatment};
use super::cursors::Shadows;
use super::order::Split;
use super::watches::Watches;

pub struct DryRun<'a> {
    arrays: &'a Arrays,
    watches: Watches,
    shadows: Shadows,
    /// The variable that gathers its result.
    findings: Item,
}

impl<'a> DryRun<'a> {
    pub fn is_needed(body: &Body, split: &Split, arrays: &Arrays) -> bool {
        let mut placed_accesses = body.accesses.list.iter().zip(&arrays.placements);
        let computes_watched_address = placed_accesses.any(|(access, placement)| {
            matches!(placement.treatment, Treatment::Watched(_))
                && split.ordered.contains(&access.pointer())
        });
        computes_watched_address || split.has_marker()
    }

    /// The builder is in the entry block of `function`, which has the parameters of a replay.
    pub fn open(
        body: &Body,
        split: &Split,
        arrays: &'a Arrays,
        function: Item,
        builder: &Builder,
    ) -> Self {
        let [frame, _, workspace] = function.parameters()[..] else {
            unreachable!("a replay has three")
        };
        let findings = builder.reserve(builder.module.integer_type(64));
        builder.store(builder.word(0), findings);
        Self {
            arrays,
            watches: Watches::open(builder, workspace, arrays),
            shadows: Shadows::open(split.cursors(body), &body.task, frame, builder),
            findings,
        }
    }

    /// Stands in for a load or a store, and gives a load's value. `copy_of` finds the operands.
    pub fn access(
        &self,
        access: &Access,
        builder: &Builder,
        mut copy_of: impl FnMut(Item) -> Item,
    ) -> Option<Item> {
        let instruction = access.instruction;
        // Beyond the end of a full list, the address is poison.
        let address = builder.freeze(copy_of(access.pointer()));
        if let Treatment::Watched(number) = self.arrays.placements[access.position].treatment {
            self.watches.see(builder, number, address);
        }
        let cursor = self.shadows.variable_of(access);
        if !access.is_write {
            let ty = instruction.ty();
            return Some(cursor.map_or(ty.zero(), |variable| builder.load(ty, variable)));
        }
        let clashes = self.shadows.clash_with(access, address, builder);
        self.find(OuterLoop::CURSOR_IS_OVERWRITTEN, clashes, builder);
        if let Some(variable) = cursor {
            builder.store(copy_of(instruction.operand(0)), variable);
        }
        None
    }

    /// Stands in for a marker with this condition.
    pub fn marker(&self, condition: Item, builder: &Builder) {
        self.find(OuterLoop::LIST_IS_FULL, builder.freeze(condition), builder);
    }

    /// Ends the function.
    pub fn close(self, builder: &Builder) {
        self.watches.close(builder);
        builder.leave(Some(
            builder.load(builder.module.integer_type(64), self.findings),
        ));
    }

    fn find(&self, finding: u64, condition: Item, builder: &Builder) {
        let bit = builder.select(condition, builder.word(finding as i64), builder.word(0));
        let so_far = builder.load(bit.ty(), self.findings);
        builder.store(builder.binary(LLVMOr, so_far, bit), self.findings);
    }
}
