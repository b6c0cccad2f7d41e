// Writes down the tests that lead to a loop, such as that its length is positive. LLVM only finds them along blocks with one
// predecessor, and the size test in front of a region breaks that chain. The original loops may need them to run in vectors.
// `src/shim/outline.rs` declares the function at the end.

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

// Earlier tests are unlikely to be about the loop.
constexpr unsigned MOST_TESTS = 8;

// The block that always runs just before one, not counting the way round a loop.
BasicBlock *comes_before(BasicBlock *block, LoopInfo &loops) {
  return loops.isLoopHeader(block) ? loops.getLoopFor(block)->getLoopPredecessor() : block->getSinglePredecessor();
}

bool is_about_integers(Value *condition) {
  Value *first, *second;
  if (match(condition, m_LogicalOp(m_Value(first), m_Value(second))))
    return is_about_integers(first) || is_about_integers(second);
  auto *comparison = dyn_cast<ICmpInst>(condition);
  return comparison && comparison->getOperand(0)->getType()->isIntegerTy();
}

// Just before `place`, which only one way of the branch reaches.
void assume(BranchInst &branch, bool outcome, Instruction *place) {
  IRBuilder<> builder(place);
  auto *comparison = dyn_cast<ICmpInst>(branch.getCondition());
  if (outcome)
    builder.CreateAssumption(branch.getCondition());
  else if (comparison)
    builder.CreateAssumption(
        builder.CreateICmp(comparison->getInversePredicate(), comparison->getOperand(0), comparison->getOperand(1)));
}

} // namespace

// `branches` repeat the loops of `function` that will get a size test. `region_blocks` are those of its regions.
extern "C" void gridlift_shim_keep_conditions(Function *function, Instruction *const *branches, size_t count,
                                              BasicBlock *const *region_blocks, size_t block_count) {
  DominatorTree dominators(*function);
  LoopInfo loops(dominators);
  SmallPtrSet<BasicBlock *, 32> sealed(region_blocks, region_blocks + block_count);
  // What a region or an outer loop hands out is settled, so no value of theirs may gain a user behind them.
  auto may_repeat = [&](Value *condition, BasicBlock *place) {
    auto *test = dyn_cast<Instruction>(condition);
    if (!test || sealed.contains(test->getParent()))
      return false;
    Loop *home = loops.getLoopFor(test->getParent());
    return (!home || home->contains(place)) && is_about_integers(test);
  };
  SmallPtrSet<BasicBlock *, 32> seen;
  for (Instruction *repetition : ArrayRef(branches, count)) {
    Loop *loop = loops.getLoopFor(repetition->getParent());
    BasicBlock *block = loop ? loop->getHeader() : repetition->getParent();
    for (unsigned tests = 0; tests < MOST_TESTS && seen.insert(block).second;) {
      BasicBlock *before = comes_before(block, loops);
      if (!before)
        break;
      auto *branch = dyn_cast<BranchInst>(before->getTerminator());
      bool is_test = branch && branch->isConditional() && block->getSinglePredecessor();
      if (is_test && may_repeat(branch->getCondition(), block)) {
        assume(*branch, branch->getSuccessor(0) == block, &*block->getFirstInsertionPt());
        tests++;
      }
      block = before;
    }
  }
}
