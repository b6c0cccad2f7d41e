//! Which products are fused into their sums, where the flags leave that to the back end, as flang's do by default.
//!
//! The back end may decide otherwise for each copy of a loop. The last bits would then depend on where a call runs, and
//! no clock could choose the place. So the decision is made once, by the back end's own rule, and written into the
//! lifted code and the original loops alike.

use std::collections::HashMap;

use gridlift_llvm::Linkage::{
    LLVMAvailableExternallyLinkage, LLVMExternalLinkage, LLVMInternalLinkage, LLVMPrivateLinkage,
};
use gridlift_llvm::Opcode::{LLVMCall, LLVMFAdd, LLVMFMul, LLVMFNeg, LLVMFSub};
use gridlift_llvm::{Block, Builder, Item, Module, TypeKind, fast_maths};

use crate::rounding;

/// The metadata on a sum that is to be fused. It holds the position of the product.
const MARK: &str = "gridlift.fuses";

/// A sum and a product that become one multiply-add.
#[derive(Clone, Copy)]
pub(crate) struct Fusion {
    pub sum: Item,
    /// Which of the sum's operands holds the product.
    side: u32,
}

/// The operands of a multiply-add.
pub(crate) struct Terms {
    pub factors: [Item; 2],
    pub addend: Item,
    pub negates_product: bool,
    pub negates_addend: bool,
}

impl Fusion {
    /// What the back end makes of an instruction, on a processor with fused multiply-adds.
    pub fn predict(sum: Item) -> Option<Self> {
        let is_sum = (sum.is(LLVMFAdd) || sum.is(LLVMFSub))
            && matches!(sum.ty().kind(), TypeKind::Float | TypeKind::Double);
        if !is_sum || !may_fuse(sum) {
            return None;
        }
        // The back end sees one block at a time, and computes no product twice.
        let is_own = |term: Item| term.block() == sum.block() && term.users().len() == 1;
        let is_product = |term: Item| term.is(LLVMFMul) && may_fuse(term) && is_own(term);
        let is_negated_product =
            |term: Item| term.is(LLVMFNeg) && is_own(term) && is_product(term.operand(0));
        let side = (0..2)
            .find(|&side| is_product(sum.operand(side)))
            .or_else(|| (0..2).find(|&side| is_negated_product(sum.operand(side))))?;
        Some(Self { sum, side })
    }

    pub fn terms(self) -> Terms {
        let term = self.sum.operand(self.side);
        let is_negated = term.is(LLVMFNeg);
        let product = if is_negated { term.operand(0) } else { term };
        let subtracts = self.sum.is(LLVMFSub);
        Terms {
            factors: [product.operand(0), product.operand(1)],
            addend: self.sum.operand(1 - self.side),
            negates_product: is_negated != (subtracts && self.side == 1),
            negates_addend: subtracts && self.side == 0,
        }
    }

    /// The same for a copy of the sum.
    pub fn of_copy(self, sum: Item) -> Self {
        Self { sum, ..self }
    }

    fn mark(self) {
        let side = Builder::before(self.sum).integer(32, self.side.into());
        self.sum.set_metadata(MARK, &[side]);
    }

    fn marked(sum: Item) -> Option<Self> {
        let side = sum.metadata(MARK)?[0]?.integer()? as u32;
        Some(Self { sum, side })
    }

    fn apply(self) {
        let terms = self.terms();
        let builder = Builder::before(self.sum);
        let signed = |value: Item, is_negated: bool| {
            if is_negated {
                builder.negate_real(value)
            } else {
                value
            }
        };
        let operands = [
            signed(terms.factors[0], terms.negates_product),
            terms.factors[1],
            signed(terms.addend, terms.negates_addend),
        ];
        let fused = builder.call_intrinsic("llvm.fma", &operands);
        fused.set_fast_math_flags(self.sum.fast_math_flags() & !fast_maths::CONTRACTS);
        let mut unused = self.sum.operand(self.side);
        self.sum.replace_by(fused);
        // A product left behind would make the loop look heavier than it is.
        while unused.users().is_empty() {
            let operand = unused.operand(0);
            let is_negation = unused.is(LLVMFNeg);
            unused.erase();
            if !is_negation {
                break;
            }
            unused = operand;
        }
    }
}

fn may_fuse(item: Item) -> bool {
    item.fast_math_flags() & fast_maths::CONTRACTS != 0
}

/// Whether a decision that is written into a function is the one that runs.
///
/// With clang's `-ffp-contract=fast` the back end also fuses what has no flag for it. And the link may put another
/// file's code in the place of a weak function.
pub(crate) fn can_be_fixed(function: Item) -> bool {
    let is_own = matches!(
        function.linkage(),
        LLVMExternalLinkage | LLVMInternalLinkage | LLVMPrivateLinkage
    );
    (is_own || is_imported(function)) && function.module().is_fortran() && function.fuses()
}

/// Whether a function's code is at hand, but another file emits it.
fn is_imported(function: Item) -> bool {
    function.linkage() == LLVMAvailableExternallyLinkage
}

/// Whether fusing is all the freedom that an instruction has. If it has more, its bits are open in any case.
fn only_fuses(item: Item) -> bool {
    may_fuse(item) && !rounding::has_other_freedom(item)
}

/// The fusions in some blocks of a function that [can be fixed](can_be_fixed).
pub(crate) fn predict_all(blocks: &[Block]) -> Vec<Fusion> {
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    instructions
        .filter(|&item| only_fuses(item))
        .filter_map(Fusion::predict)
        .collect()
}

fn forbid_fusing(blocks: &[Block]) {
    for item in blocks.iter().flat_map(|block| block.instructions()) {
        if only_fuses(item) {
            item.forbid_fusing();
        }
    }
}

/// Makes these fusions, and no others, in a function that nothing else has a handle into.
pub(crate) fn fix_copy(function: Item, fusions: &[Fusion]) {
    fusions.iter().copied().for_each(Fusion::apply);
    forbid_fusing(&function.blocks());
}

/// What a lifted loop runs when it runs as written.
#[derive(Clone, Default)]
pub struct OriginalCode {
    pub(crate) blocks: Vec<Block>,
    /// The functions of which the lifted code holds a copy.
    pub(crate) callees: Vec<Item>,
}

impl OriginalCode {
    fn fixable_callees(&self) -> impl Iterator<Item = Item> {
        (self.callees.iter().copied()).filter(|&callee| can_be_fixed(callee))
    }

    /// The functions, besides that of the loop, that [`mark_fusions`] may change.
    pub fn own_callees(&self) -> impl Iterator<Item = Item> {
        self.fixable_callees().filter(|&own| !is_imported(own))
    }

    /// The functions of other files that the loop must not call any longer, as those files make their own decisions.
    fn imports_to_copy(&self) -> Vec<Item> {
        let imports: Vec<Item> = (self.fixable_callees())
            .filter(|&callee| is_imported(callee))
            .collect();
        let has_choice = |import: &Item| {
            let mut instructions = import.instructions().into_iter();
            instructions.any(|item| rounding::is_free(item, true))
        };
        if imports.iter().any(has_choice) {
            imports
        } else {
            Vec::new()
        }
    }
}

/// Notes in some original loops the fusions that their lifted code has made. Returns the copies that they now call
/// instead of functions of other files.
///
/// It removes no instruction, so all handles stay valid. [`apply_marked_fusions`] must follow before any pass runs.
pub fn mark_fusions(originals: &[OriginalCode]) -> Vec<Item> {
    let mut blocks = Vec::new();
    let mut copies = Vec::new();
    let mut copy_of_import = HashMap::new();
    for original in originals {
        let is_fixable = |block: &&Block| can_be_fixed(block.function());
        blocks.extend(original.blocks.iter().filter(is_fixable));
        blocks.extend(original.own_callees().flat_map(Item::blocks));
        for import in original.imports_to_copy() {
            copy_of_import.entry(import).or_insert_with(|| {
                let copy = import.copy_function();
                copy.set_linkage(LLVMInternalLinkage);
                blocks.extend(copy.blocks());
                copies.push(copy);
                copy
            });
        }
    }
    for call in blocks.iter().flat_map(|block| block.instructions()) {
        if let Some(&copy) = call
            .is(LLVMCall)
            .then(|| copy_of_import.get(&call.callee()))
            .flatten()
        {
            call.set_callee(copy);
        }
    }
    predict_all(&blocks).into_iter().for_each(Fusion::mark);
    forbid_fusing(&blocks);
    copies
}

/// Turns each sum that [`mark_fusions`] has noted, and each copy of one, into a multiply-add.
pub fn apply_marked_fusions(module: Module) {
    if !module.is_fortran() {
        return;
    }
    for function in module.definitions() {
        let marked = function.instructions().into_iter().map(Fusion::marked);
        let fusions: Vec<Fusion> = marked.flatten().collect();
        fusions.into_iter().for_each(Fusion::apply);
    }
}
