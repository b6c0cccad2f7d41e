// Spares generated code the late passes that would cost the compiler far more than they save the program. The functions
// that the user has written keep the whole pipeline.

#include "effort.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace {

// The crates `emit` and `lift` write these attributes.
constexpr StringLiteral FALLBACK = "gridlift-fallback";
constexpr StringLiteral SCHEDULED = "gridlift-scheduled";
// Marks the branch that leads to a region's original loops by default.
constexpr StringLiteral ORIGINAL = "gridlift.original";

// It compares all pairs of accesses in a loop, to keep in a register what a schedule has already put there.
constexpr StringLiteral LOAD_ELIMINATION = "LoopLoadEliminationPass";
constexpr StringLiteral COSTLY_PASSES[] = {LOAD_ELIMINATION, "LoopVectorizePass", "SLPVectorizerPass", "LoopUnrollPass",
                                           "VectorCombinePass"};
// All that a function gets which is not to be optimised. They leave the code generator far less to do.
constexpr StringLiteral TIDYING_PASSES[] = {"SROAPass", "EarlyCSEPass", "SimplifyCFGPass", "ADCEPass"};

const Function *functionOf(Any &unit) {
  if (const Loop *const *loop = any_cast<const Loop *>(&unit))
    return (*loop)->getHeader()->getParent();
  const Function *const *function = any_cast<const Function *>(&unit);
  return function ? *function : nullptr;
}

bool isWorthOptimising(StringRef pass, Any unit) {
  const Function *function = functionOf(unit);
  if (function && function->hasFnAttribute(FALLBACK))
    return !is_contained(COSTLY_PASSES, pass);
  return !function || pass != LOAD_ELIMINATION || !function->hasFnAttribute(SCHEDULED);
}

bool isWorthCleaning(StringRef pass, Any unit) {
  const Function *function = functionOf(unit);
  return !function || !function->hasOptNone() || is_contained(TIDYING_PASSES, pass);
}

} // namespace

void limitOptimisation(PassBuilder &builder) {
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->registerShouldRunOptionalPassCallback(isWorthOptimising);
}

void limitCleanUp(PassInstrumentationCallbacks &callbacks) {
  callbacks.registerShouldRunOptionalPassCallback(isWorthCleaning);
}

void markOriginal(SwitchInst &choice) { choice.setMetadata(ORIGINAL, MDNode::get(choice.getContext(), {})); }

// Moves the original loops of each marked region among some blocks into a fallback of their own.
extern "C" void gridlift_shim_set_originals_apart(Function *function, BasicBlock *const *blocks, uint64_t count) {
  SmallVector<BasicBlock *> starts;
  for (BasicBlock *block : ArrayRef(blocks, count))
    if (auto *choice = dyn_cast<SwitchInst>(block->getTerminator()); choice && choice->hasMetadata(ORIGINAL))
      starts.push_back(choice->getDefaultDest());
  if (starts.empty())
    return;

  DominatorTree dominators(*function);
  SmallVector<SmallVector<BasicBlock *>> originals;
  for (BasicBlock *start : starts)
    dominators.getDescendants(start, originals.emplace_back());
  CodeExtractorAnalysisCache cache(*function);
  for (ArrayRef<BasicBlock *> original : originals) {
    // A guard before a return must see the function's own frame.
    auto leavesFunction = [](BasicBlock *block) { return isa<ReturnInst, ResumeInst>(block->getTerminator()); };
    auto hasMoved = [&](BasicBlock *block) { return block->getParent() != function; };
    if (original.empty() || any_of(original, leavesFunction) || any_of(original, hasMoved))
      continue;
    if (Function *fallback = CodeExtractor(original).extractCodeRegion(cache)) {
      fallback->setName(function->getName() + ".fallback");
      fallback->removeFnAttr(Attribute::AlwaysInline);
      fallback->addFnAttr(Attribute::NoInline);
      fallback->addFnAttr(FALLBACK);
    }
  }
}
