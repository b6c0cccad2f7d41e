// Runs the nest of a short function in a function that holds nothing else.
//
// A nest uses every register. One more test in its function changes what is spilled, which can cost short inner loops half
// their speed. A function of its own gets the very code of the plain build.

#include "shortcut.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {

LoopInfo loops_of(Function &function) { return LoopInfo(DominatorTree(function)); }

// Calls `callee` with the arguments of the function that `builder` is in.
CallInst *pass_on(Function &callee, IRBuilder<> &builder) {
  Function &caller = *builder.GetInsertBlock()->getParent();
  if (DISubprogram *scope = caller.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(caller.getContext(), scope->getScopeLine(), 0, scope));
  SmallVector<Value *> arguments(make_pointer_range(caller.args()));
  CallInst *call = builder.CreateCall(&callee, arguments);
  call->setCallingConv(callee.getCallingConv());
  call->setAttributes(callee.getAttributes().removeFnAttributes(callee.getContext()));
  return call;
}

void return_result(CallInst *call, IRBuilder<> &builder) {
  builder.Insert(ReturnInst::Create(call->getContext(), call->getType()->isVoidTy() ? nullptr : call));
}

// Whether a call runs one nest and little else, so that its time can stand for the nest's.
bool is_one_nest(Function &function) {
  LoopInfo loops = loops_of(function);
  auto is_other_work = [&](Instruction &instruction) {
    bool is_call = isa<MemIntrinsic>(instruction) || (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction));
    return is_call && !loops.getLoopFor(instruction.getParent()) && !isa<UnreachableInst>(instruction.getParent()->getTerminator());
  };
  auto leads_to_another = [&](Loop *first) {
    return any_of(loops, [&](Loop *second) {
      return first != second && isPotentiallyReachable(first->getHeader(), second->getHeader());
    });
  };
  return none_of(instructions(function), is_other_work) && none_of(loops, leads_to_another);
}

// Whether the program could tell that an instruction has run, unless it is a call of the runtime that takes the loops over.
bool leaves_trace(Instruction &instruction, ArrayRef<Gate> gates) {
  if (any_of(gates, [&](const Gate &gate) { return gate.call == &instruction; }))
    return false;
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction); intrinsic && intrinsic->isAssumeLikeIntrinsic())
    return false;
  if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    const Value *object = getUnderlyingObject(store->getPointerOperand());
    return !isa<AllocaInst>(object) && none_of(gates, [&](const Gate &gate) { return gate.state == object; });
  }
  return instruction.mayHaveSideEffects();
}

// Whether the function may start again at the end of `before`, and would miss no gate by that.
bool can_start_again(BasicBlock *before, ArrayRef<Gate> gates) {
  auto has_trace = [&](BasicBlock *block) { return any_of(*block, [&](Instruction &own) { return leaves_trace(own, gates); }); };
  auto lies_ahead = [&](const Gate &gate) { return isPotentiallyReachable(before->getTerminator(), gate.call); };
  return none_of(inverse_depth_first(before), has_trace) && none_of(gates, lies_ahead);
}

// Tells the runtime that the original loops of a gate have ended, if it has asked for that.
void call_hook(const Gate &gate, IRBuilder<> &builder) {
  Function *host = builder.GetInsertBlock()->getParent();
  BasicBlock *telling = BasicBlock::Create(host->getContext(), "gridlift.tell", host);
  BasicBlock *onward = BasicBlock::Create(host->getContext(), "gridlift.told", host);
  Value *hook = builder.CreateLoad(builder.getPtrTy(), builder.CreatePtrAdd(gate.state, builder.getInt64(gate.hook_offset)));
  builder.CreateCondBr(builder.CreateIsNull(hook), onward, telling);
  builder.SetInsertPoint(telling);
  FunctionType *type = FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, /*isVarArg=*/false);
  builder.CreateCall(type, hook, {gate.call->getArgOperand(0)})->addFnAttr(Attribute::Cold);
  builder.CreateBr(onward);
  builder.SetInsertPoint(onward);
}

// A variable that tells whether the runtime has run any iteration.
Value *watch_runtime(Function &host, ArrayRef<Gate> gates) {
  IRBuilder<> builder(&host.getEntryBlock(), host.getEntryBlock().begin());
  Value *has_run = builder.CreateAlloca(builder.getInt1Ty());
  builder.SetInsertPoint(host.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.CreateStore(builder.getFalse(), has_run);
  for (const Gate &gate : gates) {
    builder.SetInsertPoint(gate.call->getNextNode());
    builder.CreateStore(builder.CreateOr(builder.CreateLoad(builder.getInt1Ty(), has_run), gate.call), has_run);
  }
  return has_run;
}

} // namespace

Function *set_body_apart(Function &plain, const Twine &name) {
  if (all_of(loops_of(plain), std::mem_fn(&Loop::isInnermost)))
    return nullptr;
  ValueToValueMapTy copies;
  Function *original = CloneFunction(&plain, copies);
  original->setName(name);
  original->setComdat(plain.getComdat());
  original->removeFnAttr(Attribute::AlwaysInline);
  original->addFnAttr(Attribute::NoInline);

  IRBuilder<> builder(BasicBlock::Create(plain.getContext(), "gridlift.small", &plain, &plain.getEntryBlock()));
  CallInst *call = pass_on(*original, builder);
  call->setTailCall();
  return_result(call, builder);
  EliminateUnreachableBlocks(plain);
  return original;
}

void defer_to_original(Function &host, Function &original, ArrayRef<Gate> gates) {
  if (!is_one_nest(original) || !all_of(gates, [](const Gate &gate) { return isa<CallInst>(gate.call); }))
    return;
  LoopInfo loops = loops_of(host);
  SmallVector<BasicBlock *> starts;
  for (Loop *loop : loops) {
    SmallVector<BasicBlock *> outside(make_filter_range(predecessors(loop->getHeader()), [&](BasicBlock *from) { return !loop->contains(from); }));
    BasicBlock *before = SplitBlockPredecessors(loop->getHeader(), outside, ".gridlift");
    if (before && can_start_again(before, gates))
      starts.push_back(before);
  }
  if (starts.empty())
    return;

  Value *has_run = watch_runtime(host, gates);
  // The runtime expects to hear from an inner gate before the one around it.
  SmallVector<Gate> inner_first(gates);
  stable_sort(inner_first, [](const Gate &first, const Gate &second) { return first.is_inner > second.is_inner; });
  for (BasicBlock *before : starts) {
    SmallVector<Gate> passed(make_filter_range(
        inner_first, [&](const Gate &gate) { return isPotentiallyReachable(gate.call, before->getTerminator()); }));
    BasicBlock *resume = SplitBlock(before, before->getTerminator());
    BasicBlock *afresh = BasicBlock::Create(host.getContext(), "gridlift.afresh", &host);
    before->getTerminator()->eraseFromParent();
    IRBuilder<> builder(before);
    builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), has_run), resume, afresh);
    builder.SetInsertPoint(afresh);
    CallInst *call = pass_on(original, builder);
    for (const Gate &gate : passed)
      call_hook(gate, builder);
    return_result(call, builder);
  }
}
