//! Which products are fused into their sums, where the flags leave that to the back end, as flang's do by default.
//!
//! The back end may decide otherwise for each copy of a loop. The last bits would then depend on where a call runs, and
//! no clock could choose the place. So the decision is made once, by the back end's own rule, and written into the
//! lifted code and the original loops alike.

use gridlift_llvm::Linkage::{LLVMExternalLinkage, LLVMInternalLinkage, LLVMPrivateLinkage};
use gridlift_llvm::Opcode::{LLVMFAdd, LLVMFMul, LLVMFNeg, LLVMFSub};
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
/// file's code in the place of a function that is imported or weak.
pub(crate) fn can_be_fixed(function: Item) -> bool {
    let is_own = matches!(
        function.linkage(),
        LLVMExternalLinkage | LLVMInternalLinkage | LLVMPrivateLinkage
    );
    is_own && function.module().is_fortran() && function.fuses()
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
    /// The functions, besides that of the loop, that [`Self::mark_fusions`] may change.
    pub fn fixable_callees(&self) -> impl Iterator<Item = Item> {
        (self.callees.iter().copied()).filter(|&callee| can_be_fixed(callee))
    }

    /// Notes the fusions that the lifted code has made. It removes no instruction, so all handles stay valid.
    /// [`apply_marked_fusions`] must follow before any pass runs.
    pub fn mark_fusions(&self) {
        let is_fixable = |block: &Block| can_be_fixed(block.function());
        let mut blocks = match self.blocks.first() {
            Some(first) if is_fixable(first) => self.blocks.clone(),
            _ => Vec::new(),
        };
        blocks.extend(self.fixable_callees().flat_map(Item::blocks));
        predict_all(&blocks).into_iter().for_each(Fusion::mark);
        forbid_fusing(&blocks);
    }
}

/// Turns each sum that [`OriginalCode::mark_fusions`] has noted, and each copy of one, into a multiply-add.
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
