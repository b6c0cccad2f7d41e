// Copies of functions and loops for guarded code, and the boxes of memory that loops touch.
// `src/shim/guards.rs` declares these functions.

#include "loops.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

constexpr unsigned DIMENSIONS = 3;

// All that one access touches while a loop runs.
struct Box {
  BasicBlock *header;
  Instruction *before;
  Value *base;
  int64_t offset;
  Value *bytes;
  // Null where a dimension is unused.
  Value *counts[DIMENSIONS];
  Value *strides[DIMENSIONS];
};

// A way from the plain copy of a function into the guarded one. It is taken if the conditions of both branches hold.
struct Crossing {
  BranchInst *first;
  BranchInst *second;
};

namespace {

// A guard may change memory that these take for constant, and may keep a loop from what its pragmas demand.
void dropAssurances(BasicBlock &block) {
  for (Instruction &instruction : block)
    for (unsigned kind : {LLVMContext::MD_invariant_load, LLVMContext::MD_invariant_group, LLVMContext::MD_loop,
                          LLVMContext::MD_access_group})
      instruction.setMetadata(kind, nullptr);
}

AttributeList withoutPromises(LLVMContext &context, AttributeList attributes, unsigned parameters) {
  AttributeMask mask;
  for (auto kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::Speculatable,
                    Attribute::NoAlias, Attribute::ReadOnly, Attribute::ReadNone, Attribute::WriteOnly,
                    Attribute::Captures, Attribute::Initializes, Attribute::AllocSize, Attribute::AllocKind,
                    Attribute::Builtin, Attribute::NoCallback, Attribute::NonNull, Attribute::Dereferenceable})
    mask.addAttribute(kind);
  mask.addAttribute("alloc-family");
  attributes = attributes.removeFnAttributes(context, mask).removeRetAttributes(context, mask);
  for (unsigned position = 0; position < parameters; position++)
    attributes = attributes.removeParamAttributes(context, position, mask);
  return attributes;
}

SmallVector<BasicBlock *> copyBlocks(ArrayRef<BasicBlock *> blocks, ValueToValueMapTy &copies) {
  SmallVector<BasicBlock *> made;
  for (BasicBlock *block : blocks) {
    made.push_back(CloneBasicBlock(block, copies, ".guarded", block->getParent()));
    copies[block] = made.back();
    for (Instruction &copy : *made.back()) {
      copy.dropDbgRecords();
      copy.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    }
  }
  remapInstructionsInBlocks(made, copies);
  return made;
}

// Has the uses of `value` that `isReached` take `other` on the paths that lead through the block of that.
void merge(Instruction *value, Instruction *other, function_ref<bool(BasicBlock *)> isReached) {
  SmallVector<Use *> uses;
  for (Use &use : value->uses()) {
    auto *user = cast<Instruction>(use.getUser());
    auto *phi = dyn_cast<PHINode>(user);
    BasicBlock *place = phi ? phi->getIncomingBlock(use) : user->getParent();
    if (place != value->getParent() && isReached(place))
      uses.push_back(&use);
  }
  if (uses.empty())
    return;
  // A marker cannot name a merged variable, which without any lives for the whole call.
  if (isa<AllocaInst>(value)) {
    erase_if(uses, [](Use *use) { return cast<Instruction>(use->getUser())->isLifetimeStartOrEnd(); });
    for (Instruction *variable : {value, other})
      for (User *user : make_early_inc_range(variable->users()))
        if (cast<Instruction>(user)->isLifetimeStartOrEnd())
          cast<Instruction>(user)->setOperand(0, PoisonValue::get(value->getType()));
  }
  SSAUpdater updater;
  updater.Initialize(value->getType(), value->getName());
  updater.AddAvailableValue(value->getParent(), value);
  updater.AddAvailableValue(other->getParent(), other);
  for (Use *use : uses)
    updater.RewriteUse(*use);
}

// Leaves only the variables in the first block, and returns the block that has the rest.
BasicBlock *splitOffVariables(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  auto isVariable = [](Instruction &instruction) {
    return isa<AllocaInst>(instruction) && cast<AllocaInst>(instruction).isStaticAlloca();
  };
  auto first = find_if_not(entry, isVariable);
  for (Instruction &instruction : make_early_inc_range(make_range(first, entry.end())))
    if (isVariable(instruction))
      instruction.moveBefore(first);
  return entry.splitBasicBlock(first, "gridlift.body");
}

// Unless its address has escaped, LLVM takes what a `noalias` parameter points to for out of a guard's reach.
void exposeParameters(Function &function, IRBuilder<> &builder) {
  for (Argument &parameter : function.args())
    if (parameter.hasNoAliasAttr()) {
      parameter.removeAttr(Attribute::ReadOnly);
      auto *type = FunctionType::get(builder.getVoidTy(), {parameter.getType()}, false);
      builder.CreateCall(InlineAsm::get(type, "", "r", true), {&parameter})->setDoesNotThrow();
    }
}

Crossing addCrossing(BasicBlock *plain, BasicBlock *guarded) {
  Function &function = *plain->getParent();
  LLVMContext &context = function.getContext();
  BasicBlock *rest = plain->splitBasicBlock(plain->getFirstNonPHIIt(), "gridlift.plain");
  BasicBlock *ask = BasicBlock::Create(context, "gridlift.ask", &function);
  BasicBlock *cross = BasicBlock::Create(context, "gridlift.cross", &function);
  plain->getTerminator()->eraseFromParent();
  IRBuilder<> builder(plain);
  Crossing crossing;
  crossing.first = builder.CreateCondBr(builder.getFalse(), ask, rest, MDBuilder(context).createUnlikelyBranchWeights());
  builder.SetInsertPoint(ask);
  crossing.second = builder.CreateCondBr(builder.getFalse(), cross, rest);
  builder.SetInsertPoint(cross);
  exposeParameters(function, builder);
  builder.CreateBr(guarded);
  for (auto [own, copy] : zip(plain->phis(), guarded->phis()))
    copy.addIncoming(&own, cross);
  return crossing;
}

// A box while it is being widened, one loop at a time.
struct Reach {
  const SCEV *start;
  SmallVector<const SCEV *> counts;
  SmallVector<const SCEV *> strides;
  // Nothing is touched unless each of these values is as its flag says.
  SmallVector<std::pair<Value *, bool>> conditions;
};

// Whether a block runs in every iteration, or in none by a condition that this notes.
bool runsThroughout(Loops &all, BasicBlock *block, Loop *loop, Reach &reach) {
  if (all.dominators.dominates(block, loop->getLoopLatch()))
    return true;
  BasicBlock *before = block->getUniquePredecessor();
  auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
  if (!branch || all.loops.getLoopFor(before) != loop)
    return false;
  if (branch->isConditional())
    reach.conditions.emplace_back(branch->getCondition(), branch->getSuccessor(0) == block);
  return runsThroughout(all, before, loop, reach);
}

// What a block of a loop reaches in all iterations. For a store that must be exact, and for a load it is a bound.
std::optional<Reach> widen(Loops &all, Reach reach, BasicBlock *block, Loop *loop, bool isStore) {
  ScalarEvolution &evolution = all.evolution;
  BasicBlock *latch = loop->getLoopLatch();
  if (!latch || !loop->getLoopPreheader() || (isStore && loop->getExitingBlock() != latch))
    return {};
  // The counts of inner loops only mean something where those are entered.
  if ((isStore || !reach.counts.empty()) && !runsThroughout(all, block, loop, reach))
    return {};
  if (!evolution.isLoopInvariant(reach.start, loop)) {
    auto *walk = dyn_cast<SCEVAddRecExpr>(reach.start);
    if (!walk || walk->getLoop() != loop || !walk->isAffine() || reach.counts.size() == DIMENSIONS)
      return {};
    BasicBlock *exiting = loop->isLoopExiting(latch) ? latch : loop->getExitingBlock();
    const SCEV *repeats = exiting ? evolution.getExitCount(loop, exiting) : evolution.getCouldNotCompute();
    Type *word = Type::getInt64Ty(block->getContext());
    if (isa<SCEVCouldNotCompute>(repeats) || evolution.getTypeSizeInBits(repeats->getType()) > 64)
      return {};
    reach.counts.push_back(evolution.getAddExpr(evolution.getNoopOrZeroExtend(repeats, word), evolution.getOne(word)));
    reach.strides.push_back(walk->getStepRecurrence(evolution));
    reach.start = walk->getStart();
  }
  auto isKnownBefore = [&](const SCEV *value) {
    return evolution.isLoopInvariant(value, loop) &&
           all.expander.isSafeToExpandAt(value, loop->getLoopPreheader()->getTerminator());
  };
  auto isFixed = [&](auto condition) { return loop->isLoopInvariant(condition.first); };
  bool isKnown = isKnownBefore(reach.start) && all_of(reach.counts, isKnownBefore) &&
                 all_of(reach.strides, isKnownBefore) && all_of(reach.conditions, isFixed);
  return isKnown ? std::optional(reach) : std::nullopt;
}

void expand(Loops &all, Reach reach, Value *bytes, Loop *loop, Box &box) {
  box.header = loop->getHeader();
  box.before = loop->getLoopPreheader()->getTerminator();
  auto valueOf = [&](const SCEV *value) { return all.expander.expandCodeFor(value, value->getType(), box.before); };
  auto *sum = dyn_cast<SCEVAddExpr>(reach.start);
  if (auto *constant = sum ? dyn_cast<SCEVConstant>(sum->getOperand(0)) : nullptr) {
    box.offset = constant->getAPInt().getSExtValue();
    reach.start = all.evolution.getMinusSCEV(reach.start, constant);
  }
  box.base = valueOf(reach.start);
  for (unsigned dimension = 0; dimension < reach.counts.size(); dimension++) {
    box.counts[dimension] = valueOf(reach.counts[dimension]);
    box.strides[dimension] = valueOf(reach.strides[dimension]);
  }
  // A condition goes into a count where there is one, so that neighbouring boxes stay alike.
  Value *&size = reach.counts.empty() ? box.bytes : box.counts[0];
  box.bytes = bytes;
  for (auto [condition, holds] : reach.conditions) {
    const SCEV *flag = all.evolution.getUnknown(condition);
    flag = all.evolution.getZeroExtendExpr(holds ? flag : all.evolution.getNotSCEV(flag), size->getType());
    size = valueOf(all.evolution.getMulExpr(flag, all.evolution.getUnknown(size)));
  }
}

} // namespace

extern "C" {

// Whether a function's blocks may be copied, and left for the copies.
bool gridlift_shim_may_copy(Function *function) {
  if (function->hasFnAttribute(Attribute::Naked) || function->isPresplitCoroutine() || function->hasGC() ||
      function->hasPrologueData() || function->hasPrefixData())
    return false;
  for (BasicBlock &block : *function)
    for (Instruction &instruction : block) {
      auto *call = dyn_cast<CallBase>(&instruction);
      auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
      // Assembly may define a symbol.
      if (block.hasAddressTaken() || instruction.getType()->isTokenTy() || isa<CallBrInst>(instruction) ||
          (assembly && !assembly->getAsmString().empty()) ||
          (call && (call->isMustTailCall() || call->cannotDuplicate() || call->hasFnAttr(Attribute::ReturnsTwice))))
        return false;
    }
  return true;
}

// Whether a call of a function's symbol is certain to run this very body.
bool gridlift_shim_is_sole_definition(Function *function) {
  return function->isStrongDefinitionForLinker() && function->isDSOLocal();
}

Function *gridlift_shim_make_twin(Function *function) {
  ValueToValueMapTy copies;
  Function *twin = CloneFunction(function, copies);
  twin->setName(function->getName() + ".guarded");
  twin->setComdat(nullptr);
  twin->setVisibility(GlobalValue::DefaultVisibility);
  twin->setLinkage(GlobalValue::InternalLinkage);
  twin->setAttributes(withoutPromises(twin->getContext(), twin->getAttributes(), twin->arg_size()));
  for_each(*twin, dropAssurances);
  return twin;
}

// Gives a function a second copy of its body. Fills in a crossing for its start, and then one for each header.
// Returns the first block of the copy.
BasicBlock *gridlift_shim_double_body(Function *function, BasicBlock *const *headers, uint64_t count,
                                      Crossing *crossings) {
  SmallVector<BasicBlock *> points{splitOffVariables(*function)};
  points.append(headers, headers + count);
  SmallVector<BasicBlock *> blocks(make_pointer_range(drop_begin(*function)));

  DominatorTree dominators(*function);
  SmallVector<Instruction *> carried;
  for (BasicBlock *block : blocks)
    if (any_of(points, [&](BasicBlock *point) { return dominators.properlyDominates(block, point); }))
      append_range(carried, make_pointer_range(*block));

  ValueToValueMapTy copies;
  for (BasicBlock *copy : copyBlocks(blocks, copies))
    dropAssurances(*copy);
  for (auto [position, point] : enumerate(points))
    crossings[position] = addCrossing(point, cast<BasicBlock>(copies[point]));
  for (Instruction *value : carried)
    merge(cast<Instruction>(copies[value]), value, [](BasicBlock *) { return true; });
  return cast<BasicBlock>(copies[points[0]]);
}

Loops *gridlift_shim_open_loops(Function *function) { return new Loops(*function); }

void gridlift_shim_close_loops(Loops *all) { delete all; }

// The header of the innermost loop that holds a block, or null.
BasicBlock *gridlift_shim_loop_of(Loops *all, BasicBlock *block) {
  Loop *loop = all->loops.getLoopFor(block);
  return loop ? loop->getHeader() : nullptr;
}

BasicBlock *gridlift_shim_loop_around(Loops *all, BasicBlock *header) {
  Loop *loop = all->loops.getLoopFor(header)->getParentLoop();
  return loop ? loop->getHeader() : nullptr;
}

// Gives a loop and those inside it a block of their own to start from. Returns the last instruction of the loop's.
Instruction *gridlift_shim_prepare_nest(Loops *all, BasicBlock *header) {
  Loop *nest = all->loops.getLoopFor(header);
  for (Loop *loop : nest->getLoopsInPreorder())
    if (!loop->getLoopPreheader() && !loop->getHeader()->isEHPad())
      InsertPreheaderForLoop(loop, &all->dominators, &all->loops, nullptr, false);
  return nest->getLoopPreheader() ? nest->getLoopPreheader()->getTerminator() : nullptr;
}

// Works out an access's box before as many of the loops around it as it can, up to the one with `header`.
bool gridlift_shim_hoist(Loops *all, BasicBlock *header, Instruction *access, Value *address, Value *bytes,
                         bool isStore, Box *box) {
  Reach reach{all->evolution.getSCEV(address)};
  Loop *nest = all->loops.getLoopFor(header), *outermost = nullptr;
  BasicBlock *block = access->getParent();
  for (Loop *loop = all->loops.getLoopFor(block); loop && nest->contains(loop); loop = loop->getParentLoop()) {
    std::optional<Reach> wider = loop->isLoopInvariant(bytes) ? widen(*all, reach, block, loop, isStore) : std::nullopt;
    if (!wider)
      break;
    reach = *wider;
    outermost = loop;
    block = loop->getLoopPreheader();
  }
  *box = {};
  if (outermost)
    expand(*all, reach, bytes, outermost, *box);
  return outermost;
}

// Copies a prepared nest, and returns a branch that takes the copy unless its condition holds. After this, only other
// nests may be copied, and the function is invalid until the copies are merged.
BranchInst *gridlift_shim_copy_nest(Loops *all, BasicBlock *header, Instruction *start) {
  all->expander.clear();
  BasicBlock *before = start->getParent();
  SmallVector<BasicBlock *> blocks{before->splitBasicBlock(start, "gridlift.checked")};
  Loop *nest = all->loops.getLoopFor(header);
  append_range(blocks, nest->blocks());
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> made = copyBlocks(blocks, copies);
  before->getTerminator()->eraseFromParent();
  BranchInst *choice = BranchInst::Create(blocks[0], made[0], ConstantInt::getTrue(header->getContext()), before);

  for (auto [block, copy] : zip(blocks, made))
    for (BasicBlock *exit : successors(block))
      if (!nest->contains(exit))
        for (PHINode &phi : exit->phis()) {
          Value *value = phi.getIncomingValueForBlock(block), *other = copies.lookup(value);
          phi.addIncoming(other ? other : value, copy);
        }
  for (BasicBlock *block : blocks)
    for (Instruction &value : *block)
      if (!value.getType()->isVoidTy())
        all->unmerged.push_back({&value, copies[&value], nest});
  return choice;
}

// Has the code after each copied nest take its values from whichever copy has run.
void gridlift_shim_merge_nests(Loops *all) {
  for (Copied &copied : all->unmerged)
    if (auto *value = dyn_cast_or_null<Instruction>(copied.value))
      merge(value, cast<Instruction>(copied.copy), [&](BasicBlock *place) { return !copied.nest->contains(place); });
  all->unmerged.clear();
}

// Has a call go elsewhere, and promise nothing about memory.
void gridlift_shim_redirect(CallBase *call, Value *callee) {
  call->setCalledOperand(callee);
  call->setAttributes(withoutPromises(call->getContext(), call->getAttributes(), call->arg_size()));
  call->setMetadata(LLVMContext::MD_callees, nullptr);
}

// The instruction that runs when a call returns, and only then.
Instruction *gridlift_shim_continuation(CallBase *call) {
  auto *invoke = dyn_cast<InvokeInst>(call);
  if (!invoke)
    return call->getNextNode();
  BasicBlock *next = invoke->getNormalDest();
  if (!next->getSinglePredecessor())
    next = SplitEdge(invoke->getParent(), next);
  return &*next->getFirstInsertionPt();
}

// A guard cannot throw, and must find the stack as it is.
void gridlift_shim_mark_as_guard(CallInst *call) {
  call->setDoesNotThrow();
  call->setTailCallKind(CallInst::TCK_NoTail);
}

// Whether a call returns, and touches nothing that the program can reach but `errno`.
bool gridlift_shim_keeps_to_itself(CallBase *call) {
  MemoryEffects effects = call->getMemoryEffects();
  effects = effects.getWithoutLoc(IRMemLocation::InaccessibleMem).getWithoutLoc(IRMemLocation::ErrnoMem);
  return effects.doesNotAccessMemory() && call->willReturn() && call->doesNotThrow();
}

// The size of what an argument or a parameter passes by value in memory, or 0.
uint64_t gridlift_shim_bytes_by_value(Value *owner, uint32_t position) {
  auto *call = dyn_cast<CallBase>(owner);
  Function *function = call ? call->getFunction() : cast<Function>(owner);
  Type *type = call ? call->getParamByValType(position) : function->getParamByValType(position);
  return type ? function->getDataLayout().getTypeAllocSize(type).getKnownMinValue() : 0;
}

// The text that a constant points to, or null.
const char *gridlift_shim_constant_text(Value *pointer, size_t *length) {
  StringRef text;
  if (!getConstantStringInfo(pointer, text))
    return nullptr;
  *length = text.size();
  return text.data();
}

// Adds a function and its twin to the table that the linker gathers from a section.
void gridlift_shim_list_twin(Function *function, Function *twin, const char *section) {
  // Where another definition may take the symbol, the entry must only match this one.
  Constant *address = function;
  if (!gridlift_shim_is_sole_definition(function) && !function->hasComdat())
    address = GlobalAlias::create(GlobalValue::PrivateLinkage, function->getName() + ".own", function);
  Constant *entry = ConstantStruct::getAnon({address, twin});
  auto *global = new GlobalVariable(*function->getParent(), entry->getType(), false, GlobalValue::PrivateLinkage, entry,
                                    "gridlift.twin");
  global->setSection(section);
  global->setAlignment(Align(8));
  appendToUsed(*function->getParent(), {global});
}

// A symbol that need not exist. If it is hidden, only this program or library may define it.
Value *gridlift_shim_weak_symbol(Module *module, const char *name, bool isHidden) {
  if (GlobalValue *known = module->getNamedValue(name))
    return known;
  // With a type of no size, LLVM assumes nothing of the symbol's extent.
  Type *type = ArrayType::get(Type::getInt8Ty(module->getContext()), 0);
  auto *symbol = new GlobalVariable(*module, type, false, GlobalValue::ExternalWeakLinkage, nullptr, name);
  symbol->setVisibility(isHidden ? GlobalValue::HiddenVisibility : GlobalValue::DefaultVisibility);
  return symbol;
}

// The address above all variables of the function, which is then never inlined.
Value *gridlift_shim_top_of_frame(Instruction *before) {
  Function &function = *before->getFunction();
  function.removeFnAttr(Attribute::AlwaysInline);
  function.addFnAttr(Attribute::NoInline);
  IRBuilder<> builder(before);
  bool isArm = function.getParent()->getTargetTriple().isAArch64();
  return builder.CreateIntrinsic(isArm ? Intrinsic::sponentry : Intrinsic::addressofreturnaddress, {builder.getPtrTy()}, {});
}
}
