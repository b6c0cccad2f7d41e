//! Reading and changing single instructions.

use llvm_sys::core::*;

use crate::ffi::queries;
use crate::value::item;
use crate::{
    AtomicOperation, Block, IntPredicate, Item, Opcode, Ordering, RealPredicate, Ty, fast_maths,
};

impl Item {
    /// The block of what must be an instruction.
    #[track_caller]
    pub fn parent(self) -> Block {
        self.block().expect("an instruction lies in a block")
    }

    /// Whether it is a call, also one that may unwind or jump.
    pub fn is_call(self) -> bool {
        [LLVMIsACallInst, LLVMIsAInvokeInst, LLVMIsACallBrInst]
            .into_iter()
            .any(|test| self.is_a(test))
    }

    /// Whether it is a plain call of a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.is(Opcode::LLVMCall) && self.callee().name().starts_with(prefix)
    }

    /// What it calls, if it is a call.
    pub fn called(self) -> Option<Item> {
        self.is_call().then(|| self.callee())
    }

    /// The function that it calls, if it is a direct call.
    pub fn called_function(self) -> Option<Item> {
        self.called().filter(|callee| callee.is_function())
    }

    /// Whether a call has the signature of the function that it calls.
    pub fn calls_as_declared(self) -> bool {
        self.could_call(self.callee())
    }

    /// Whether it is where an exception arrives.
    pub fn is_landing_pad(self) -> bool {
        self.is_a(LLVMIsALandingPadInst)
    }

    /// The address and the type of a load, a store or an atomic update.
    pub fn access(self) -> Option<(Item, Ty)> {
        match self.opcode()? {
            Opcode::LLVMLoad => Some((self.operand(0), self.ty())),
            Opcode::LLVMStore => Some((self.operand(1), self.operand(0).ty())),
            Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => {
                Some((self.operand(0), self.operand(1).ty()))
            }
            _ => None,
        }
    }

    /// Whether an access is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        !self.is_volatile() && self.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
    }

    /// Whether fast maths lets the optimiser regroup an operation.
    pub fn may_be_reordered(self) -> bool {
        self.fast_math_flags() & fast_maths::REGROUPS != 0
    }

    fn has_alignment(self) -> bool {
        self.access().is_some() || self.is(Opcode::LLVMAlloca) || self.is_global()
    }
}

queries!(Item {
    /// The block, if it is an instruction.
    pub fn block(self) -> Option<Block> {
        self.is_instruction().then(|| Block(LLVMGetInstructionParent(self.0)))
    }

    /// The one after it in its block.
    pub fn next_instruction(self) -> Option<Item> {
        item(LLVMGetNextInstruction(self.checked(LLVMIsAInstruction)))
    }

    /// What a call calls, which need not be a function.
    pub fn callee(self) -> Item {
        assert!(self.is_call(), "no call: {self}");
        Item(LLVMGetCalledValue(self.0))
    }

    /// Has a call go to another function of the same type.
    pub fn set_callee(self, function: Item) {
        assert!(self.is_call(), "no call: {self}");
        LLVMSetOperand(self.0, LLVMGetNumOperands(self.0) as u32 - 1, function.0)
    }

    /// Has a terminator go to another block instead of one. It leaves the phis of both alone.
    pub fn replace_successor(self, old: Block, new: Block) {
        let sides = (0..).zip(self.parent().successors());
        for (side, _) in sides.filter(|&(_, target)| target == old) {
            LLVMSetSuccessor(self.0, side, new.0);
        }
    }

    /// Turns an atomic load into an ordinary one.
    pub fn make_non_atomic(self) {
        assert!(self.is(Opcode::LLVMLoad), "no load: {self}");
        LLVMSetOrdering(self.0, Ordering::LLVMAtomicOrderingNotAtomic)
    }

    /// Those of a call.
    pub fn arguments(self) -> Vec<Item> {
        assert!(self.is_call(), "no call: {self}");
        (0..LLVMGetNumArgOperands(self.0)).map(|index| self.operand(index)).collect()
    }

    /// Whether a call has the signature of a function.
    pub fn could_call(self, function: Item) -> bool {
        function.is_global() && LLVMGetCalledFunctionType(self.0) == function.pointee().0
    }

    /// The ways into a phi, each with its value.
    pub fn incoming(self) -> Vec<(Block, Item)> {
        let phi = self.checked(LLVMIsAPHINode);
        let way = |index| (Block(LLVMGetIncomingBlock(phi, index)), Item(LLVMGetIncomingValue(phi, index)));
        (0..LLVMCountIncoming(phi)).map(way).collect()
    }

    /// Adds a way into a phi.
    pub fn add_incoming(self, from: Block, value: Item) {
        LLVMAddIncoming(self.checked(LLVMIsAPHINode), [value.0].as_mut_ptr(), [from.0].as_mut_ptr(), 1)
    }

    /// The value for which a switch goes to one of its successors but the first.
    pub fn case_value(self, successor: u32) -> Item {
        Item(LLVMGetSwitchCaseValue(self.checked(LLVMIsASwitchInst), successor))
    }

    /// `None` for anything but a conditional branch.
    pub fn branch_condition(self) -> Option<Item> {
        let is_conditional = self.is_a(LLVMIsABranchInst) && LLVMIsConditional(self.0) != 0;
        is_conditional.then(|| Item(LLVMGetCondition(self.0)))
    }

    /// Gives a conditional branch another condition.
    pub fn set_condition(self, condition: Item) {
        LLVMSetCondition(self.checked(LLVMIsABranchInst), condition.0)
    }

    /// The members that an `extractvalue` or an `insertvalue` names.
    pub fn indices(self) -> Vec<u32> {
        assert!(self.is(Opcode::LLVMExtractValue) || self.is(Opcode::LLVMInsertValue));
        std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize).to_vec()
    }

    /// The lane that a `shufflevector` takes for each of its own. It is negative where any will do.
    pub fn shuffle_mask(self) -> Vec<i32> {
        let shuffle = self.checked(LLVMIsAShuffleVectorInst);
        (0..LLVMGetNumMaskElements(shuffle)).map(|index| LLVMGetMaskValue(shuffle, index)).collect()
    }

    /// That of an `icmp`.
    pub fn integer_predicate(self) -> IntPredicate {
        LLVMGetICmpPredicate(self.checked(LLVMIsAICmpInst))
    }

    /// That of an `fcmp`.
    pub fn real_predicate(self) -> RealPredicate {
        LLVMGetFCmpPredicate(self.checked(LLVMIsAFCmpInst))
    }

    /// None for a value that cannot have any.
    pub fn fast_math_flags(self) -> u32 {
        let has_flags = self.is_instruction() && LLVMCanValueUseFastMathFlags(self.0) != 0;
        if has_flags { LLVMGetFastMathFlags(self.0) } else { 0 }
    }

    /// Does nothing to a value that cannot have any.
    pub fn set_fast_math_flags(self, flags: u32) {
        if self.is_instruction() && LLVMCanValueUseFastMathFlags(self.0) != 0 {
            LLVMSetFastMathFlags(self.0, flags)
        }
    }

    /// Whether a `zext` or a `uitofp` promises that its operand is not negative.
    pub fn extends_non_negative(self) -> bool {
        self.is_instruction() && LLVMGetNNeg(self.0) != 0
    }

    /// Whether an `or` promises that its operands share no bit.
    pub fn is_disjoint_or(self) -> bool {
        self.is_instruction() && LLVMGetIsDisjoint(self.0) != 0
    }

    /// Whether an addition or a subtraction promises not to wrap around, with or without a sign.
    pub fn never_wraps(self) -> bool {
        self.never_wraps_signed() || self.is_instruction() && LLVMGetNUW(self.0) != 0
    }

    /// Whether an addition, a subtraction, a product, a shift or a truncation promises to keep its signed value.
    pub fn never_wraps_signed(self) -> bool {
        self.is_instruction() && LLVMGetNSW(self.0) != 0
    }

    /// Has an address computation no longer promise to stay within its object.
    pub fn drop_address_promises(self) {
        LLVMGEPSetNoWrapFlags(self.checked(LLVMIsAGetElementPtrInst), 0)
    }

    /// That of an access, an `alloca` or a global. It is 0 if a global states none.
    pub fn alignment(self) -> u32 {
        assert!(self.has_alignment(), "no alignment: {self}");
        LLVMGetAlignment(self.0)
    }

    /// Changes it.
    pub fn set_alignment(self, bytes: u32) {
        assert!(self.has_alignment(), "no alignment: {self}");
        LLVMSetAlignment(self.0, bytes)
    }

    /// Sets that, and returns the same value.
    pub fn aligned(self, bytes: u32) -> Item {
        assert!(self.has_alignment(), "no alignment: {self}");
        LLVMSetAlignment(self.0, bytes);
        self
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        self.access().is_some() && LLVMGetVolatile(self.0) != 0
    }

    /// How an access or a fence is ordered.
    pub fn ordering(self) -> Ordering {
        use Opcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMFence, LLVMLoad, LLVMStore};
        match self.opcode() {
            Some(LLVMAtomicCmpXchg) => LLVMGetCmpXchgSuccessOrdering(self.0),
            Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMFence) => LLVMGetOrdering(self.0),
            _ => Ordering::LLVMAtomicOrderingNotAtomic,
        }
    }

    /// That of an `atomicrmw`.
    pub fn atomic_operation(self) -> AtomicOperation {
        LLVMGetAtomicRMWBinOp(self.checked(LLVMIsAAtomicRMWInst))
    }

    /// Limits an atomic access or a fence to the threads of a named scope.
    pub fn set_scope(self, scope: &str) {
        assert!(self.ordering() != Ordering::LLVMAtomicOrderingNotAtomic);
        let id = LLVMGetSyncScopeID(self.ty().context(), scope.as_ptr().cast(), scope.len());
        LLVMSetAtomicSyncScopeID(self.0, id)
    }
});
