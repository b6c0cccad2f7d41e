// Takes tests such as `k == n` out of innermost loops, where they would keep LLVM from using vectors. Such a loop gets a
// copy without the tests, which runs the stretches between the iterations that they pick out.
// `src/shim/outline.rs` declares the function at the end.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace {

// A longer body would add much to the time of the compile.
constexpr unsigned MOST_INSTRUCTIONS = 300;
// A shorter loop would hardly fill a vector between its edges.
constexpr unsigned FEWEST_TRIPS = 16;

// A test whose two sides are equal in one iteration.
struct EdgeTest {
  ICmpInst *test;
  // The number of that iteration, from zero, in the width of the two sides.
  WeakTrackingVH iteration;
};

struct EdgedLoop {
  // The header comes first.
  SmallVector<BasicBlock *> blocks;
  BasicBlock *preheader;
  BasicBlock *latch;
  // It may be a variable of an earlier loop, which the change of that loop replaces.
  WeakTrackingVH last_iteration;
  SmallVector<EdgeTest> tests;
};

bool may_use_vectors(Loop &loop, ScalarEvolution &evolution) {
  if (!loop.isInnermost() || !loop.getLoopPredecessor() || !loop.getLoopLatch() ||
      loop.getExitingBlock() != loop.getLoopLatch())
    return false;
  unsigned most_trips = evolution.getSmallConstantMaxTripCount(&loop);
  if (most_trips != 0 && most_trips < FEWEST_TRIPS)
    return false;
  unsigned size = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      bool is_call = isa<CallBase>(instruction) && (!isa<IntrinsicInst>(instruction) || isa<MemIntrinsic>(instruction));
      if (is_call || isa<AllocaInst>(instruction) || ++size > MOST_INSTRUCTIONS)
        return false;
    }
  return all_of(loop.getHeader()->phis(), [&](PHINode &phi) {
    return evolution.isSCEVable(phi.getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(&phi));
  });
}

// Null unless the sides of the test come one nearer to each other in each iteration.
const SCEV *equal_iteration(ICmpInst &test, Loop &loop, ScalarEvolution &evolution) {
  auto *type = dyn_cast<IntegerType>(test.getOperand(0)->getType());
  if (!test.isEquality() || !type || type->getBitWidth() > 64)
    return nullptr;
  const SCEV *left = evolution.getSCEV(test.getOperand(0));
  const SCEV *right = evolution.getSCEV(test.getOperand(1));
  auto *difference = dyn_cast<SCEVAddRecExpr>(evolution.getMinusSCEV(left, right));
  if (!difference || difference->getLoop() != &loop)
    return nullptr;
  const SCEV *step = difference->getStepRecurrence(evolution);
  if (step->isOne())
    return evolution.getNegativeSCEV(difference->getStart());
  return step->isAllOnesValue() ? difference->getStart() : nullptr;
}

std::optional<EdgedLoop> find_edges(Loop &loop, ScalarEvolution &evolution) {
  if (!may_use_vectors(loop, evolution))
    return std::nullopt;
  EdgedLoop edged{SmallVector<BasicBlock *>(loop.blocks()), loop.getLoopPredecessor(), loop.getLoopLatch()};
  Instruction *before = edged.preheader->getTerminator();
  SCEVExpander expander(evolution, "edge", /*PreserveLCSSA=*/false);
  const SCEV *last = evolution.getBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(last) || last->getType()->getIntegerBitWidth() > 64 ||
      !expander.isSafeToExpandAt(last, before))
    return std::nullopt;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      auto *test = dyn_cast<ICmpInst>(&instruction);
      if (!test || test->hasOneUse() && test->user_back() == edged.latch->getTerminator())
        continue;
      const SCEV *iteration = equal_iteration(*test, loop, evolution);
      if (iteration && expander.isSafeToExpandAt(iteration, before))
        edged.tests.push_back({test, expander.expandCodeFor(iteration, nullptr, before)});
    }
  if (edged.tests.empty())
    return std::nullopt;
  edged.last_iteration = expander.expandCodeFor(last, nullptr, before);
  return edged;
}

// Gives the loop a variable that counts its iterations from zero.
PHINode *add_counter(const EdgedLoop &loop) {
  IRBuilder<> builder(&loop.blocks.front()->front());
  PHINode *counter = builder.CreatePHI(builder.getInt64Ty(), 2, "iteration");
  builder.SetInsertPoint(loop.latch->getTerminator());
  Value *next = builder.CreateAdd(counter, builder.getInt64(1));
  for (BasicBlock *from : predecessors(loop.blocks.front()))
    counter->addIncoming(from == loop.latch ? next : builder.getInt64(0), from);
  return counter;
}

// The iterations from `counter` on that no test picks out. The last is left out too, so that only the original loop exits.
Value *stretch_length(IRBuilder<> &builder, const EdgedLoop &loop, Value *counter) {
  Value *length = builder.CreateSub(builder.CreateZExt(loop.last_iteration, counter->getType()), counter);
  for (const EdgeTest &edge : loop.tests) {
    Value *distance = builder.CreateSub(edge.iteration, builder.CreateTrunc(counter, edge.iteration->getType()));
    Value *wide = builder.CreateZExt(builder.CreateFreeze(distance), counter->getType());
    length = builder.CreateBinaryIntrinsic(Intrinsic::umin, length, wide);
  }
  return length;
}

// Each round of the original loop first runs a stretch in the copy, and then one iteration of its own.
void separate_edges(EdgedLoop &loop) {
  BasicBlock *header = loop.blocks.front();
  Function *function = header->getParent();
  PHINode *counter = add_counter(loop);
  BasicBlock *body = header->splitBasicBlock(header->getFirstNonPHIIt(), "edge");
  loop.blocks.push_back(body);
  BasicBlock *latch = loop.latch == header ? body : loop.latch;
  SmallVector<PHINode *> variables(make_pointer_range(header->phis()));
  SmallVector<PHINode *> after_stretch;
  for (PHINode *variable : variables) {
    PHINode *merged = PHINode::Create(variable->getType(), 2, variable->getName(), body->begin());
    variable->replaceAllUsesWith(merged);
    merged->addIncoming(variable, header);
    after_stretch.push_back(merged);
  }

  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> copied_blocks;
  for (BasicBlock *block : loop.blocks) {
    copied_blocks.push_back(CloneBasicBlock(block, copies, ".inside", function));
    copies[block] = copied_blocks.back();
  }
  remapInstructionsInBlocks(copied_blocks, copies);
  auto *copied_header = cast<BasicBlock>(copies[header]);
  auto *copied_latch = cast<BasicBlock>(copies[latch]);
  for (auto [variable, merged] : zip(variables, after_stretch)) {
    auto *copy = cast<PHINode>(copies[variable]);
    merged->addIncoming(copy->getIncomingValueForBlock(copied_latch), copied_latch);
    copy->removeIncomingValueIf([&](unsigned index) { return copy->getIncomingBlock(index) != copied_latch; });
    copy->addIncoming(variable, header);
  }
  for (const EdgeTest &edge : loop.tests) {
    bool holds = edge.test->getPredicate() == ICmpInst::ICMP_NE;
    copies[edge.test]->replaceAllUsesWith(ConstantInt::getBool(function->getContext(), holds));
  }

  IRBuilder<> builder(header->getTerminator());
  Value *length = stretch_length(builder, loop, counter);
  Value *stop = builder.CreateAdd(counter, length);
  Value *is_empty = builder.CreateIsNull(length);
  ReplaceInstWithInst(header->getTerminator(), BranchInst::Create(body, copied_header, is_empty));
  builder.SetInsertPoint(copied_latch->getTerminator());
  Value *next = cast<PHINode>(copies[counter])->getIncomingValueForBlock(copied_latch);
  Value *is_done = builder.CreateICmpEQ(next, stop);
  ReplaceInstWithInst(copied_latch->getTerminator(), BranchInst::Create(body, copied_header, is_done));
}

SmallVector<EdgedLoop, 0> edged_loops(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  TargetLibraryInfoImpl functions(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(functions);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  SmallVector<EdgedLoop, 0> found;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (std::optional<EdgedLoop> edged = find_edges(*loop, evolution))
      found.push_back(std::move(*edged));
  return found;
}

} // namespace

// Returns whether any loop has changed.
extern "C" bool gridlift_shim_separate_edges(Function *function) {
  SmallVector<EdgedLoop, 0> loops = edged_loops(*function);
  for (EdgedLoop &loop : loops)
    separate_edges(loop);
  return !loops.empty();
}
