// Finds the paths on which an iteration is idle. `src/shim/idle.rs` declares the function at the end.

#include "idle.h"

#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace {

// A body with many branches has too many paths to look at them all.
constexpr unsigned MOST_VISITS = 400;
// The test takes all paths at once, so it gains little if they are many or long.
constexpr unsigned MOST_PATHS = 3;
constexpr unsigned MOST_OPERATIONS = 24;

std::optional<Progression> progressionOf(Loops &all, Loop *loop, Value *value) {
  if (!all.evolution.isSCEVable(value->getType()))
    return std::nullopt;
  const SCEV *start = all.evolution.getSCEV(value);
  int64_t step = 0;
  if (auto *recurrence = dyn_cast<SCEVAddRecExpr>(start); recurrence && recurrence->getLoop() == loop) {
    auto *constant = dyn_cast<SCEVConstant>(recurrence->getStepRecurrence(all.evolution));
    if (!constant || constant->getAPInt().getBitWidth() > 64)
      return std::nullopt;
    start = recurrence->getStart();
    step = constant->getAPInt().getSExtValue();
  }
  bool is_known_before = all.evolution.isLoopInvariant(start, loop) &&
                         all.expander.isSafeToExpandAt(start, loop->getLoopPredecessor()->getTerminator());
  return is_known_before ? std::optional(Progression{start, step}) : std::nullopt;
}

// Whether a loop that has started runs all its iterations. Only then may the test read for those that are still ahead.
bool runsToItsEnd(Loop *loop) {
  BasicBlock *latch = loop->getLoopLatch();
  BasicBlock *before = loop->getLoopPredecessor();
  if (!latch || !before || loop->getExitingBlock() != latch)
    return false;
  auto goes_on = [](Instruction &instruction) {
    return !instruction.isAtomic() && !instruction.isVolatile() &&
           isGuaranteedToTransferExecutionToSuccessor(&instruction);
  };
  return isa<BranchInst>(latch->getTerminator()) && isa<BranchInst>(before->getTerminator()) &&
         all_of(loop->blocks(), [&](BasicBlock *block) { return all_of(*block, goes_on); });
}

bool hasNoEffect(BasicBlock *block) {
  return isa<BranchInst>(block->getTerminator()) && none_of(*block, [](Instruction &instruction) {
           return instruction.mayHaveSideEffects() && !isAssumeLikeIntrinsic(&instruction);
         });
}

bool fitsLane(Type *type) {
  return type->isFloatTy() || type->isDoubleTy() || type->isPointerTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

// Whether an operation cannot fail, and is quick in vectors.
bool isLight(Instruction *instruction) {
  if (auto *call = dyn_cast<IntrinsicInst>(instruction))
    return isa<MinMaxIntrinsic>(call) ||
           is_contained({Intrinsic::fabs, Intrinsic::fmuladd, Intrinsic::abs}, call->getIntrinsicID());
  if (isa<BinaryOperator>(instruction))
    return !instruction->isIntDivRem() && instruction->getOpcode() != Instruction::FRem;
  return isa<CmpInst, SelectInst, CastInst, UnaryOperator, FreezeInst>(instruction);
}

// What the test of one path must compute.
class Test {
  Loops &all;
  Loop *loop;
  const Path &path;
  SmallPtrSet<Instruction *, MOST_OPERATIONS> operations;

  bool addLoad(LoadInst *load) {
    std::optional<Progression> address = progressionOf(all, loop, load->getPointerOperand());
    if (!address)
      return false;
    const DataLayout &layout = load->getDataLayout();
    bool is_always_made = all.dominators.dominates(load->getParent(), loop->getLoopLatch());
    bool is_harmless = loop->isLoopInvariant(load->getPointerOperand()) &&
                       isDereferenceableAndAlignedPointer(load->getPointerOperand(), load->getType(), load->getAlign(),
                                                          layout);
    int64_t bytes = static_cast<int64_t>(layout.getTypeStoreSize(load->getType()));
    addresses.insert({load, *address});
    return (is_always_made || is_harmless) && is_contained({-bytes, int64_t{0}, bytes}, address->step);
  }

public:
  MapVector<LoadInst *, Progression> addresses;

  Test(Loops &all, Loop *loop, const Path &path) : all(all), loop(loop), path(path) {}

  // Returns false if the value cannot be worked out ahead of its iteration.
  bool add(Value *value) {
    auto *instruction = dyn_cast<Instruction>(onPath(path, value));
    if (!fitsLane(value->getType()))
      return false;
    if (!instruction || !loop->contains(instruction) || isa<PHINode>(instruction))
      return true;
    if (!operations.insert(instruction).second)
      return true;
    if (operations.size() > MOST_OPERATIONS)
      return false;
    if (auto *load = dyn_cast<LoadInst>(instruction))
      return addLoad(load);
    return isLight(instruction) && all_of(instruction->operands(), [&](Value *operand) { return add(operand); });
  }
};

// Walks through the blocks that have no effect.
class Search {
  Loops &all;
  IdleLoop &found;
  Path path;
  unsigned visits = 0;

  bool keepsState() const {
    return all_of(path.front()->phis(), [&](PHINode &phi) {
      return found.counters.contains(&phi) || onPath(path, phi.getIncomingValueForBlock(path.back())) == &phi;
    });
  }

  // An inner loop is seldom empty, and skipping changes how it is compiled.
  bool guardsInnerLoop(BasicBlock *block) const {
    auto *branch = cast<BranchInst>(block->getTerminator());
    auto *test = branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    return test && any_of(found.loop->getSubLoops(), [&](Loop *inner) {
             return inner->getLoopPredecessor() && any_of(inner->getHeader()->phis(), [&](PHINode &phi) {
               Value *first = phi.getIncomingValueForBlock(inner->getLoopPredecessor());
               return progressionOf(all, inner, &phi) && is_contained(test->operands(), first);
             });
           });
  }

  void consider() {
    Test test(all, found.loop, path);
    if (!keepsState() || any_of(path, [&](BasicBlock *block) { return guardsInnerLoop(block); }))
      return;
    if (!all_of(forksOf(path), [&](Fork fork) { return test.add(fork.condition); }))
      return;
    found.paths.push_back(path);
    for (const auto &address : test.addresses)
      found.addresses.insert(address);
  }

public:
  Search(Loops &all, IdleLoop &found) : all(all), found(found) {}

  void visit(BasicBlock *block) {
    bool is_open = all.loops.getLoopFor(block) == found.loop && !is_contained(path, block);
    if (!is_open || ++visits > MOST_VISITS || !hasNoEffect(block))
      return;
    path.push_back(block);
    if (block == found.loop->getLoopLatch())
      consider();
    else
      for (BasicBlock *next : successors(block))
        visit(next);
    path.pop_back();
  }
};

} // namespace

Value *onPath(const Path &path, Value *value) {
  auto *phi = dyn_cast<PHINode>(value);
  const auto *place = phi ? find(path, phi->getParent()) : path.end();
  if (place == path.begin() || place == path.end())
    return value;
  return onPath(path, phi->getIncomingValueForBlock(*std::prev(place)));
}

SmallVector<Fork> forksOf(const Path &path) {
  SmallVector<Fork> forks;
  for (auto [block, next] : zip(path, drop_begin(path)))
    if (auto *branch = cast<BranchInst>(block->getTerminator()); branch->isConditional())
      forks.push_back({branch->getCondition(), branch->getSuccessor(0) == next});
  return forks;
}

std::optional<IdleLoop> findIdleLoop(Loops &all, BasicBlock *header) {
  Loop *loop = all.loops.getLoopFor(header);
  if (!loop || loop->getHeader() != header || !hasNoEffect(header) || !runsToItsEnd(loop))
    return std::nullopt;
  const SCEV *repeats = all.evolution.getBackedgeTakenCount(loop);
  if (isa<SCEVCouldNotCompute>(repeats) || !fitsLane(repeats->getType()) ||
      !all.expander.isSafeToExpandAt(repeats, loop->getLoopPredecessor()->getTerminator()) ||
      all.evolution.getUnsignedRangeMax(repeats).ult(SHORTEST_LOOP))
    return std::nullopt;

  IdleLoop found{loop, repeats, {}, {}, {}};
  for (PHINode &phi : header->phis())
    if (auto counter = progressionOf(all, loop, &phi); counter && counter->step != 0)
      found.counters.insert({&phi, *counter});
  Search(all, found).visit(header);
  bool reads_an_array = any_of(found.addresses, [](const auto &address) { return address.second.step != 0; });
  return reads_an_array && found.paths.size() <= MOST_PATHS ? std::optional(found) : std::nullopt;
}

extern "C" bool gridlift_shim_has_idle_iterations(Loops *all, BasicBlock *header) {
  return findIdleLoop(*all, header).has_value();
}
