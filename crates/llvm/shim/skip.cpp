// Has a loop skip its idle iterations. `src/shim/idle.rs` declares the function at the end.
//
//   before: a short loop goes straight to `start`
//   plan:   how many iterations the next stretch has
//   start:  the loop as it is written, for one stretch
//   after:  to the loop's exit, if that was the last stretch
//   batch:  `test` for each of some iterations. If all are idle, `onward` goes to the next batch, else `busy` to `plan`

#include "idle.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace {

// So many iterations run as they are written at the start of a call, and whenever a test has skipped none. That keeps
// the tests to a small share of the time where they are in vain.
constexpr uint64_t PAUSE = 16 * BATCH;

class Rewriter {
  const IdleLoop &idle;
  BasicBlock *header = idle.loop->getHeader();
  BasicBlock *latch = idle.loop->getLoopLatch();
  IRBuilder<> builder{header->getContext()};
  Type *word = builder.getInt64Ty();

  // These are known before the loop.
  Value *total = nullptr;
  // The address of the number of iterations that run before the next test. It lasts through the function's call.
  Value *pause = nullptr;
  // The first value of each counter, and the first address of each load.
  DenseMap<Value *, Value *> starts;

  BasicBlock *before = nullptr;
  BasicBlock *plan = nullptr;
  // The iterations that are over when `plan` is reached, and the state that they have left.
  PHINode *done = nullptr;
  MapVector<PHINode *, PHINode *> planned_state;

  BasicBlock *addBlock(StringRef name) {
    return BasicBlock::Create(header->getContext(), "gridlift." + name, header->getParent(), latch->getNextNode());
  }

  Value *number(uint64_t value) { return builder.getInt64(value); }

  PHINode *merge(std::initializer_list<std::pair<BasicBlock *, Value *>> sources) {
    PHINode *phi = builder.CreatePHI(sources.begin()->second->getType(), sources.size());
    for (auto [from, value] : sources)
      phi->addIncoming(value, from);
    return phi;
  }

  // The value of a counter, or the address of a load, in some iteration.
  Value *advance(Value *owner, int64_t step, Value *iteration) {
    Value *start = starts.at(owner);
    Value *distance = builder.CreateMul(iteration, ConstantInt::getSigned(word, step));
    if (start->getType()->isPointerTy())
      return builder.CreatePtrAdd(start, distance);
    return builder.CreateAdd(start, builder.CreateTrunc(distance, start->getType()));
  }

  void prepare(SCEVExpander &expander) {
    Instruction *entry = idle.loop->getLoopPredecessor()->getTerminator();
    auto expand = [&](const SCEV *value) { return expander.expandCodeFor(value, value->getType(), entry); };
    Value *repeats = expand(idle.repeats);
    for (auto [phi, counter] : idle.counters)
      starts[phi] = phi->getIncomingValueForBlock(entry->getParent());
    for (auto [load, address] : idle.addresses)
      starts[load] = expand(address.start);

    builder.SetInsertPointPastAllocas(header->getParent());
    pause = builder.CreateAlloca(word);
    builder.CreateStore(number(PAUSE), pause);

    before = SplitBlockPredecessors(header, {entry->getParent()}, ".gridlift");
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    builder.SetCurrentDebugLocation(latch->getTerminator()->getDebugLoc());
    total = builder.CreateAdd(builder.CreateZExt(repeats, word), number(1));
  }

  // Has the loop run in stretches. Returns how many iterations are over after the present one.
  Value *cutIntoStretches() {
    BasicBlock *start = addBlock("start");
    plan = addBlock("plan");
    builder.CreateCondBr(builder.CreateICmpULT(total, number(SHORTEST_LOOP)), start, plan);

    builder.SetInsertPoint(plan);
    done = merge({{before, number(0)}});
    for (PHINode &phi : header->phis())
      if (!idle.counters.contains(&phi))
        planned_state[&phi] = merge({{before, phi.getIncomingValueForBlock(before)}});
    Value *left = builder.CreateSub(total, done);
    Value *due = builder.CreateLoad(word, pause);
    Value *wanted = builder.CreateBinaryIntrinsic(Intrinsic::umax, due, number(1));
    Value *leaves_a_batch = builder.CreateICmpUGT(left, builder.CreateAdd(wanted, number(BATCH)));
    Value *length = builder.CreateSelect(leaves_a_batch, wanted, left);
    builder.CreateStore(builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, due, length), pause);
    Value *end = builder.CreateAdd(done, length);
    MapVector<PHINode *, Value *> firsts;
    for (auto [phi, state] : planned_state)
      firsts[phi] = state;
    for (auto [phi, counter] : idle.counters)
      firsts[phi] = advance(phi, counter.step, done);
    builder.CreateBr(start);

    builder.SetInsertPoint(start);
    for (auto [phi, first] : firsts)
      phi->setIncomingValueForBlock(before, merge({{before, phi->getIncomingValueForBlock(before)}, {plan, first}}));
    header->replacePhiUsesWith(before, start);
    Value *count = merge({{before, total}, {plan, length}});
    Value *over = merge({{before, total}, {plan, end}});
    builder.CreateBr(header);
    countDown(start, count);
    return over;
  }

  void countDown(BasicBlock *start, Value *count) {
    builder.SetInsertPoint(header, header->begin());
    PHINode *left = merge({{start, count}});
    auto *repeat = cast<BranchInst>(latch->getTerminator());
    builder.SetInsertPoint(repeat);
    Value *next = builder.CreateSub(left, number(1));
    left->addIncoming(next, latch);
    bool repeats_if_true = repeat->getSuccessor(0) == header;
    repeat->setCondition(repeats_if_true ? builder.CreateIsNotNull(next) : builder.CreateIsNull(next));
  }

  // What a value of the body would be in a later iteration, if all before that were idle and it took this path.
  Value *predict(Value *original, const Path &path, Value *iteration, DenseMap<Value *, Value *> &known) {
    Value *value = onPath(path, original);
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !idle.loop->contains(instruction))
      return value;
    if (Value *copy = known.lookup(value))
      return copy;
    Value *copy = nullptr;
    if (auto *phi = dyn_cast<PHINode>(value)) {
      const auto *counter = idle.counters.find(phi);
      copy = counter == idle.counters.end() ? phi->getIncomingValueForBlock(latch)
                                            : advance(phi, counter->second.step, iteration);
    } else if (auto *load = dyn_cast<LoadInst>(value)) {
      Value *address = advance(load, idle.addresses.lookup(load).step, iteration);
      copy = builder.CreateAlignedLoad(load->getType(), address, load->getAlign());
    } else {
      Instruction *operation = instruction->clone();
      for (Use &operand : operation->operands())
        operand.set(predict(operand, path, iteration, known));
      operation->dropUBImplyingAttrsAndMetadata();
      copy = builder.Insert(operation);
    }
    known[value] = copy;
    return copy;
  }

  // An iteration behind a busy one may compute nonsense. Each condition is frozen, so that this cannot spread.
  Value *isIdle(Value *iteration) {
    Value *takes_any = builder.getFalse();
    for (const Path &path : idle.paths) {
      DenseMap<Value *, Value *> known;
      Value *takes_this = builder.getTrue();
      for (Fork fork : forksOf(path)) {
        Value *condition = builder.CreateFreeze(predict(fork.condition, path, iteration, known));
        takes_this = builder.CreateAnd(takes_this, fork.stays ? condition : builder.CreateNot(condition));
      }
      takes_any = builder.CreateOr(takes_any, takes_this);
    }
    return takes_any;
  }

  // Writes a loop that LLVM's vectoriser takes. Returns whether the batch from `first` on is idle.
  Value *testBatch(Value *first) {
    BasicBlock *batch = builder.GetInsertBlock();
    BasicBlock *tested = addBlock("tested");
    BasicBlock *test = addBlock("test");
    builder.CreateBr(test);
    builder.SetInsertPoint(test);
    PHINode *position = merge({{batch, number(0)}});
    PHINode *so_far = merge({{batch, builder.getTrue()}});
    Value *are_idle = builder.CreateAnd(so_far, isIdle(builder.CreateAdd(first, position)));
    Value *next = builder.CreateNUWAdd(position, number(1));
    position->addIncoming(next, test);
    so_far->addIncoming(are_idle, test);
    builder.CreateCondBr(builder.CreateICmpEQ(next, number(BATCH)), tested, test);
    builder.SetInsertPoint(tested);
    return are_idle;
  }

  void resumeAt(Value *iteration) {
    done->addIncoming(iteration, builder.GetInsertBlock());
    for (auto [phi, state] : planned_state)
      state->addIncoming(phi->getIncomingValueForBlock(latch), builder.GetInsertBlock());
  }

  // The last iteration always runs, since it makes the values that are used after the loop.
  void skipAfterStretch(Value *over) {
    auto *repeat = cast<BranchInst>(latch->getTerminator());
    unsigned way_out = repeat->getSuccessor(0) == header ? 1 : 0;
    BasicBlock *exit = repeat->getSuccessor(way_out);
    BasicBlock *busy = addBlock("busy");
    BasicBlock *onward = addBlock("onward");
    BasicBlock *batch = addBlock("batch");
    BasicBlock *after = addBlock("after");
    repeat->setSuccessor(way_out, after);
    exit->replacePhiUsesWith(latch, after);
    builder.SetInsertPoint(after);
    builder.CreateCondBr(builder.CreateICmpEQ(over, total), exit, batch);

    builder.SetInsertPoint(batch);
    PHINode *reached = merge({{after, over}});
    // The last batch overlaps the one before it, so that all have one length.
    Value *last_batch = builder.CreateSub(total, number(BATCH + 1));
    Value *first = builder.CreateBinaryIntrinsic(Intrinsic::umin, reached, last_batch);
    builder.CreateCondBr(testBatch(first), onward, busy);

    builder.SetInsertPoint(onward);
    Value *end = builder.CreateAdd(first, number(BATCH));
    reached->addIncoming(end, onward);
    resumeAt(end);
    builder.CreateCondBr(builder.CreateICmpEQ(first, last_batch), plan, batch);

    builder.SetInsertPoint(busy);
    Value *was_in_vain = builder.CreateICmpEQ(first, over);
    builder.CreateStore(builder.CreateSelect(was_in_vain, number(PAUSE), number(BATCH)), pause);
    resumeAt(first);
    builder.CreateBr(plan);
  }

public:
  explicit Rewriter(const IdleLoop &idle) : idle(idle) {}

  void run(SCEVExpander &expander) {
    prepare(expander);
    skipAfterStretch(cutIntoStretches());
  }
};

} // namespace

extern "C" void gridlift_shim_skip_idle_iterations(BasicBlock *header) {
  Loops all(*header->getParent());
  if (std::optional<IdleLoop> idle = findIdleLoop(all, header))
    Rewriter(*idle).run(all.expander);
}
