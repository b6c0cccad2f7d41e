// A bound on a loop's iterations. `src/shim/trips.rs` declares this function.

#include "loops.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace {

std::optional<uint64_t> bytesOf(Value *object, const DataLayout &layout) {
  // Another file may declare an array with any size.
  if (auto *global = dyn_cast<GlobalVariable>(object); global && !global->isDeclaration())
    return layout.getTypeAllocSize(global->getValueType()).getKnownMinValue();
  if (auto *variable = dyn_cast<AllocaInst>(object))
    if (std::optional<TypeSize> size = variable->getAllocationSize(layout); size && size->isFixed())
      return size->getFixedValue();
  return {};
}

// How often an access can move on before it leaves its variable.
std::optional<uint64_t> mostSteps(ScalarEvolution &evolution, const Loop *loop, Instruction &access) {
  Value *address = getLoadStorePointerOperand(&access);
  auto *walk = address ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(address)) : nullptr;
  if (!walk || walk->getLoop() != loop)
    return {};
  auto *step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
  auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(walk));
  std::optional<uint64_t> bytes = base ? bytesOf(base->getValue(), access.getDataLayout()) : std::nullopt;
  if (!step || step->isZero() || !bytes)
    return {};
  return *bytes / step->getAPInt().abs().getLimitedValue();
}

} // namespace

// The most iterations that a loop's tests and the sizes of its variables allow, or `UINT64_MAX`.
extern "C" uint64_t gridlift_shim_most_trips(Loops *all, BasicBlock *header) {
  Loop *loop = all->loops.getLoopFor(header);
  BasicBlock *latch = loop && loop->getHeader() == header ? loop->getLoopLatch() : nullptr;
  if (!latch)
    return UINT64_MAX;
  uint64_t by_tests = all->evolution.getSmallConstantMaxTripCount(loop);
  uint64_t most = by_tests ? by_tests : UINT64_MAX;
  for (BasicBlock *block : loop->blocks())
    if (all->dominators.dominates(block, latch))
      for (Instruction &instruction : *block)
        if (std::optional<uint64_t> steps = mostSteps(all->evolution, loop, instruction))
          most = std::min(most, *steps + 1);
  return most;
}
