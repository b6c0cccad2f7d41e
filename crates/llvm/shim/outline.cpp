// What it takes to copy a loop into a function of its own and to edit that, beyond LLVM's C interface.
// `src/shim/outline.rs` declares these functions.

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace {

// Marks the declaration of another file's `static` variable, if no pointer in memory leads to that.
constexpr StringLiteral UNCAPTURED = "gridlift-uncaptured";

template <typename T> struct Slice {
  T *start;
  uint64_t length;
  T *begin() const { return start; }
  T *end() const { return start + length; }
};

struct Replacement {
  Value *original;
  Value *copy;
};

struct LoopCopy {
  // The header comes first.
  Slice<BasicBlock *> blocks;
  BasicBlock *latch;
  // Instructions from outside the loop, which go at the end of `entry`.
  Slice<Instruction *> imports;
  Slice<Replacement> inputs;
  // What each phi of the header starts as.
  Slice<Replacement> initial_values;
  BasicBlock *entry;
  BasicBlock *done;
  BasicBlock *stopped;
};

struct Separated {
  Instruction *access;
  uint64_t array;
};

// A store that kept its link would let passes on the copy rewrite the debug records of the original's function.
void detach_from_variables(Instruction &copy) {
  copy.dropDbgRecords();
  copy.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
}

} // namespace

extern "C" {

// Fills the function of `entry`, and replaces each of `wanted` by its copy.
void gridlift_shim_copy_loop(const LoopCopy &loop, Value **wanted, uint64_t wanted_count) {
  ValueToValueMapTy copies;
  for (auto [original, copy] : loop.inputs)
    copies[original] = copy;
  for (Instruction *original : loop.imports) {
    Instruction *copy = original->clone();
    detach_from_variables(*copy);
    copy->insertInto(loop.entry, loop.entry->end());
    RemapInstruction(copy, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    copies[original] = copy;
  }
  SmallPtrSet<BasicBlock *, 32> inside(loop.blocks.begin(), loop.blocks.end());
  for (BasicBlock *block : loop.blocks)
    copies[block] = CloneBasicBlock(block, copies, "", loop.entry->getParent());
  auto *header = cast<BasicBlock>(copies[*loop.blocks.begin()]);
  for (BasicBlock *block : loop.blocks) {
    auto *copy = cast<BasicBlock>(copies[block]);
    for (PHINode &phi : copy->phis())
      phi.removeIncomingValueIf([&](unsigned way) { return !inside.contains(phi.getIncomingBlock(way)); }, false);
    Instruction *last = copy->getTerminator();
    for (unsigned way = 0; way < last->getNumSuccessors(); way++)
      if (!inside.contains(last->getSuccessor(way)))
        last->setSuccessor(way, block == loop.latch ? loop.done : loop.stopped);
    for (Instruction &instruction : *copy) {
      detach_from_variables(instruction);
      RemapInstruction(&instruction, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    }
  }
  for (auto [phi, initial] : loop.initial_values)
    cast<PHINode>(copies[phi])->addIncoming(initial, loop.entry);
  BranchInst::Create(header, loop.entry);
  for (Value *&value : MutableArrayRef(wanted, wanted_count))
    if (Value *copy = copies.lookup(value))
      value = copy;
}

// Gives a new function the processor, the floating-point rules and the hardening of another.
void gridlift_shim_inherit_attributes(Function *heir, Function *from) {
  for (Attribute attribute : from->getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() && !attribute.getKindAsString().starts_with("instrument-function"))
      heir->addFnAttr(attribute);
  for (auto kind : {Attribute::OptimizeForSize, Attribute::MinSize, Attribute::UWTable, Attribute::NoRedZone})
    if (from->hasFnAttribute(kind))
      heir->addFnAttr(from->getFnAttribute(kind));
  heir->addFnAttr(Attribute::NoUnwind);
}

// Whatever could throw in a task is cut off later, so no call needs a way out for exceptions.
void gridlift_shim_prune(Function *function) {
  for (BasicBlock &block : *function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator()))
      changeToCall(invoke);
  removeUnreachableBlocks(*function);
}

bool gridlift_shim_inline(CallBase *call) {
  InlineFunctionInfo inlining;
  return InlineFunction(*call, inlining, true).isSuccess();
}

// Puts a direct call of `target` before a call through a pointer, for when that points to it.
void gridlift_shim_pin(CallBase *call, Function *target) {
  if (isLegalToPromote(*call, target))
    promoteCallWithIfThenElse(*call, target);
}

bool gridlift_shim_has_address_taken(Function *function) { return function->hasAddressTaken(); }

bool gridlift_shim_may_be_captured(Value *object) {
  auto *global = dyn_cast<GlobalVariable>(object);
  if (global && !global->hasLocalLinkage())
    return !global->hasAttribute(UNCAPTURED);
  SmallPtrSet<Value *, 16> seen;
  SmallVector<Value *> pending{object};
  while (!pending.empty())
    for (Use &use : pending.pop_back_val()->uses()) {
      User *user = use.getUser();
      auto *call = dyn_cast<CallBase>(user);
      if (isa<GEPOperator, PHINode, SelectInst, FreezeInst>(user) && user->getType()->isPointerTy()) {
        if (seen.insert(user).second)
          pending.push_back(user);
      } else if (isa<StoreInst>(user)) {
        if (use.getOperandNo() != StoreInst::getPointerOperandIndex())
          return true;
      } else if (call) {
        if (!call->isArgOperand(&use) || !call->doesNotCapture(call->getArgOperandNo(&use)))
          return true;
      } else if (!isa<LoadInst, ICmpInst>(user)) {
        return true;
      }
    }
  return false;
}

// Keeps that answer for the local variables of a module from which only some functions will be taken.
void gridlift_shim_note_captures(Module *module) {
  for (GlobalVariable &variable : module->globals())
    if (variable.hasLocalLinkage() && !gridlift_shim_may_be_captured(&variable))
      variable.addAttribute(UNCAPTURED);
}

bool gridlift_shim_is_thread_dependent(Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  return constant && constant->isThreadDependent();
}

bool gridlift_shim_only_computes(CallBase *call) { return call->doesNotAccessMemory() && call->willReturn(); }

// Leaves for `target`, which has no phi, before an instruction if a condition holds. That is expected to be rare.
void gridlift_shim_leave_if(Instruction *before, Value *condition, BasicBlock *target) {
  MDNode *weights = MDBuilder(before->getContext()).createUnlikelyBranchWeights();
  SplitBlockAndInsertIfThen(condition, before, false, weights)->setSuccessor(0, target);
}

// The instructions from `first` to `last` lie in one block, and nothing else uses their values.
void gridlift_shim_run_rarely(Instruction *first, Instruction *last, Value *condition) {
  MDNode *weights = MDBuilder(first->getContext()).createUnlikelyBranchWeights();
  BasicBlock *rare = SplitBlockAndInsertIfThen(condition, first, false, weights)->getParent();
  rare->splice(rare->begin(), first->getParent(), first->getIterator(), std::next(last->getIterator()));
}

// Tells the optimiser that the accesses of array `a` and of array `b` never meet if `are_apart[a * count + b]`.
void gridlift_shim_separate(const Separated *accesses, uint64_t access_count, const bool *are_apart, uint64_t count) {
  if (!access_count)
    return;
  LLVMContext &context = accesses->access->getContext();
  MDBuilder builder(context);
  MDNode *domain = builder.createAnonymousAliasScopeDomain("gridlift");
  SmallVector<Metadata *> scopes;
  for (uint64_t array = 0; array < count; array++)
    scopes.push_back(builder.createAnonymousAliasScope(domain));
  SmallVector<MDNode *> strangers;
  for (uint64_t array = 0; array < count; array++) {
    SmallVector<Metadata *> others;
    for (uint64_t other = 0; other < count; other++)
      if (are_apart[array * count + other])
        others.push_back(scopes[other]);
    strangers.push_back(others.empty() ? nullptr : MDNode::get(context, others));
  }
  for (auto [access, array] : ArrayRef(accesses, access_count)) {
    auto extend = [&](unsigned kind, MDNode *more) {
      access->setMetadata(kind, MDNode::concatenate(access->getMetadata(kind), more));
    };
    extend(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[array]));
    extend(LLVMContext::MD_noalias, strangers[array]);
  }
}

// A copy of an instruction for another function, where the original's scopes and lines mean nothing.
Instruction *gridlift_shim_clone(Instruction *original) {
  Instruction *copy = original->clone();
  copy->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa, LLVMContext::MD_fpmath});
  detach_from_variables(*copy);
  copy->setDebugLoc({});
  return copy;
}

void gridlift_shim_forbid_reordering(Instruction *instruction) {
  if (isa<FPMathOperator>(instruction))
    instruction->setHasAllowReassoc(false);
}

void gridlift_shim_forbid_fusing(Instruction *instruction) {
  if (isa<FPMathOperator>(instruction))
    instruction->setHasAllowContract(false);
}

Function *gridlift_shim_copy_function(Function *function) {
  ValueToValueMapTy copies;
  return CloneFunction(function, copies);
}

// The copy is private to its module, and promises nothing about its effects.
Function *gridlift_shim_copy_with_last_parameter(Function *function) {
  SmallVector<Type *> parameters(function->getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(function->getContext()));
  auto *type = FunctionType::get(function->getReturnType(), parameters, false);
  Function *copy =
      Function::Create(type, GlobalValue::InternalLinkage, function->getName() + ".checked", function->getParent());
  ValueToValueMapTy copies;
  for (Argument &parameter : function->args())
    copies[&parameter] = copy->getArg(parameter.getArgNo());
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(copy, function, copies, CloneFunctionChangeType::LocalChangesOnly, returns);
  copy->setVisibility(GlobalValue::DefaultVisibility);
  copy->setLinkage(GlobalValue::InternalLinkage);
  for (auto kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::WillReturn,
                    Attribute::MustProgress, Attribute::Speculatable})
    copy->removeFnAttr(kind);
  copy->addFnAttr(Attribute::NoUnwind);
  stripDebugInfo(*copy);
  return copy;
}

CallInst *gridlift_shim_with_last_argument(CallInst *call, Function *callee, Value *last) {
  SmallVector<Value *> arguments(call->args());
  arguments.push_back(last);
  CallInst *longer = CallInst::Create(callee, arguments, "", call->getIterator());
  longer->setCallingConv(callee->getCallingConv());
  longer->setAttributes(call->getAttributes().removeFnAttributes(call->getContext()));
  if (isa<FPMathOperator>(call))
    longer->copyFastMathFlags(call);
  call->replaceAllUsesWith(longer);
  call->eraseFromParent();
  return longer;
}

// The new successor has no phis.
void gridlift_shim_divert_edges(BasicBlock *from, BasicBlock *old, BasicBlock *target) {
  Instruction *branch = from->getTerminator();
  for (unsigned position = 0; position < branch->getNumSuccessors(); position++)
    if (branch->getSuccessor(position) == old) {
      old->removePredecessor(from, true);
      branch->setSuccessor(position, target);
    }
}

void gridlift_shim_strip_debug_info(Function *function) { stripDebugInfo(*function); }

bool gridlift_shim_is_valid_function(Function *function) { return !verifyFunction(*function); }

// Has the back end start a loop at a multiple of some bytes, unless the source has asked for an alignment of its own.
void gridlift_shim_align_loop(Instruction *branch, uint32_t bytes) {
  constexpr StringLiteral KEY = "llvm.loop.align";
  LLVMContext &context = branch->getContext();
  MDNode *old = branch->getMetadata(LLVMContext::MD_loop);
  if (old && findOptionMDForLoopID(old, KEY))
    return;
  Metadata *number = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), bytes));
  MDNode *option = MDNode::get(context, {MDString::get(context, KEY), number});
  branch->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(context, old, {}, {option}));
}

void gridlift_shim_mark_cold(CallBase *call) { call->addFnAttr(Attribute::Cold); }

void gridlift_shim_bypass_if_empty(BasicBlock *block) {
  if (block->size() != 1 || !block->getSingleSuccessor())
    return;
  // A block that splits a loop's back edge has a copy of the loop's metadata, for whose sake LLVM would keep it.
  block->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  TryToSimplifyUncondBranchFromEmptyBlock(block);
}

// Returns a new block on the way from some blocks to another.
BasicBlock *gridlift_shim_interpose(BasicBlock *to, BasicBlock **from, uint64_t count) {
  return SplitBlockPredecessors(to, ArrayRef(from, count), ".gridlift");
}

// Has these users of `original` take `copy` on the paths that lead through the copy's block.
void gridlift_shim_merge(Instruction *original, Instruction *copy, Instruction **users, uint64_t count) {
  SSAUpdater updater;
  updater.Initialize(original->getType(), original->getName());
  updater.AddAvailableValue(original->getParent(), original);
  updater.AddAvailableValue(copy->getParent(), copy);
  for (Instruction *user : ArrayRef(users, count))
    for (Use &use : user->operands())
      if (use == original)
        updater.RewriteUse(use);
}

// The function now calls the runtime, which keeps state, starts threads and passes pointers to them.
void gridlift_shim_drop_promises(Function *function) {
  for (auto kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::Speculatable})
    function->removeFnAttr(kind);
}
}
