// Has a short function run as it was written while its sizes are small. `src/shim/shortcut.rs` declares these functions.

#include "shortcut.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

// A longer function hardly notices its size tests.
constexpr unsigned MOST_INSTRUCTIONS = 300;
// A large call has both functions' frames on the stack, and the program has only planned for one.
constexpr uint64_t MOST_LOCAL_BYTES = 256;
// More sizes would cost what the shortcut saves.
constexpr unsigned MOST_SIZES = 4;
// Limits on the product of the sizes are powers of two in this range. Longer loops do not notice their size tests either.
constexpr uint64_t LEAST_LIMIT = 8;
constexpr uint64_t MOST_LIMIT = 1024;
// The limit for loops whose estimate is high, and which the runtime has found to end at once all the same.
constexpr uint64_t DISMISSED_LIMIT = 64;
// A size below this may leave a loop without iterations, whose estimate then means nothing.
constexpr uint64_t SAFE_SIZE = 4;
// Threads that call with different sizes would keep taking the key's cache line from each other, so it only changes this often.
constexpr uint64_t MOST_KEY_CHANGES = 16;
// Each gate has two bits in a word.
constexpr uint64_t MOST_KEYED_GATES = 32;
// Any large odd number mixes sizes into a key well enough.
constexpr uint64_t KEY_FACTOR = 0x9e3779b97f4a7c15;

// Whether a copy does the same as the original, and the assembler accepts both.
bool can_be_copied(Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return true;
  Intrinsic::ID id = call->getIntrinsicID();
  bool sees_frame = id == Intrinsic::returnaddress || id == Intrinsic::frameaddress ||
                    id == Intrinsic::addressofreturnaddress || id == Intrinsic::localescape;
  return !sees_frame && !call->isInlineAsm() && !call->cannotDuplicate() && !call->isMustTailCall() &&
         !call->hasFnAttr(Attribute::ReturnsTwice);
}

uint64_t local_bytes(Function &function) {
  uint64_t bytes = 0;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      if (std::optional<TypeSize> size = variable->getAllocationSize(function.getDataLayout()))
        bytes += size->getKnownMinValue();
  return bytes;
}

// Whether tools count its entries, and would then count two.
bool is_instrumented(Function &function) {
  return any_of(function.getAttributes().getFnAttrs(), [](Attribute attribute) {
    StringRef key = attribute.isStringAttribute() ? attribute.getKindAsString() : "";
    return key.contains("instrument") || key.starts_with("xray") || key.starts_with("patchable") || key == "fentry-call";
  });
}

// The work behind a choice between it and none.
Value *without_choice(Value *estimate) {
  Value *work;
  while (match(estimate, m_Select(m_Value(), m_PosZeroFP(), m_Value(work))) ||
         match(estimate, m_Select(m_Value(), m_Value(work), m_PosZeroFP())))
    estimate = work;
  return estimate;
}

bool is_pure(Instruction &instruction) {
  return !instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction);
}

// Whether a formula takes it as given.
bool is_input(Value *value) {
  return isa<Argument, LoadInst>(value) || match(value, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value())));
}

// The estimates of a function's gates, as formulas in the integers that it is given or loads.
struct Estimates {
  Function *runtime;
  SmallVector<Value *> work;
  SetVector<Value *> sizes;
  SmallPtrSet<Value *, 32> seen;

  // Returns false unless the gate has one estimate, whose sizes are known at the start of `function`.
  bool add(const Gate &gate, Function &function) {
    SmallVector<Value *> found;
    for (User *user : gate.state->users())
      if (auto *threshold = dyn_cast<LoadInst>(user); threshold && threshold->getFunction() == &function)
        for (User *test : threshold->users())
          found.push_back(isa<FCmpInst>(test) ? test->getOperand(test->getOperand(0) == threshold) : nullptr);
    return found.size() == 1 && found.front() && add_sizes(work.emplace_back(found.front()));
  }

  bool add_sizes(Value *formula) {
    Value *value = without_choice(formula);
    if (isa<ConstantData>(value) || !seen.insert(value).second)
      return true;
    if (is_input(value)) {
      sizes.insert(value);
      auto *type = dyn_cast<IntegerType>(value->getType());
      bool is_number = type && type->getBitWidth() >= 16 && type->getBitWidth() <= 64;
      return is_number && sizes.size() <= MOST_SIZES && is_known_at_start(value);
    }
    auto *instruction = dyn_cast<Instruction>(value);
    return instruction && is_pure(*instruction) && all_of(instruction->operands(), [&](Value *operand) {
             return isa<Function>(operand) || add_sizes(operand);
           });
  }

  // All that the estimates depend on, with their choices. Empty unless that is a few integers which are known at the start.
  SmallVector<Value *> deciders() {
    SetVector<Value *> met(work.begin(), work.end());
    SmallVector<Value *> found;
    for (size_t next = 0; next < met.size(); next++) {
      Value *value = met[next];
      auto *instruction = dyn_cast<Instruction>(value);
      if (is_input(value)) {
        if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64 || !is_known_at_start(value))
          return {};
        found.push_back(value);
      } else if (instruction && is_pure(*instruction)) {
        met.insert(instruction->value_op_begin(), instruction->value_op_end());
      } else if (!isa<Constant>(value)) {
        return {};
      }
    }
    return found.size() <= MOST_SIZES ? found : SmallVector<Value *>();
  }

  bool is_known_at_start(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return true;
    auto *load = dyn_cast<LoadInst>(instruction);
    return (load ? is_same_at_start(*load) : is_pure(*instruction)) &&
           all_of(instruction->operands(), [&](Value *operand) { return is_known_at_start(operand); });
  }

  bool is_same_at_start(LoadInst &load) {
    BasicBlock *home = load.getParent();
    bool is_readable =
        home->isEntryBlock() || isDereferenceablePointer(load.getPointerOperand(), load.getType(), load.getDataLayout());
    auto has_change = [&](auto &&range) { return any_of(range, [&](Instruction &own) { return may_change_sizes(own); }); };
    if (!load.isSimple() || !is_readable || has_change(make_range(home->begin(), load.getIterator())))
      return false;
    return none_of(predecessors(home), [&](BasicBlock *before) {
      return any_of(inverse_depth_first(before), [&](BasicBlock *block) { return has_change(*block); });
    });
  }

  // The runtime is not called where the shortcut is taken.
  bool may_change_sizes(Instruction &instruction) {
    if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledOperand() == runtime)
      return false;
    if (isa<AssumeInst>(instruction))
      return false;
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      return !isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
    return instruction.mayWriteToMemory() || !isGuaranteedToTransferExecutionToSuccessor(&instruction);
  }

  // A gate's greatest estimate while the product of all sizes is below a limit. Each subset of the sizes is tried with an
  // equal share of the limit.
  double greatest(Value *estimate, uint64_t limit) const {
    double most = 0;
    for (unsigned subset = sizes.empty() ? 0 : 1; subset < 1u << sizes.size(); subset++) {
      uint64_t side = std::ceil(std::pow(limit - 1, 1.0 / std::max(1, popcount(subset))));
      auto with_least = [&](uint64_t least) {
        DenseMap<Value *, Constant *> known;
        for (auto [position, size] : enumerate(sizes))
          known[size] = ConstantInt::get(size->getType(), subset >> position & 1 ? std::max(side, least) : least);
        auto *number = dyn_cast_or_null<ConstantFP>(evaluate(estimate, known));
        return number ? number->getValueAPF().convertToDouble() : INFINITY;
      };
      most = std::max(most, std::min(with_least(1), with_least(SAFE_SIZE)));
    }
    return most;
  }

  static Constant *evaluate(Value *formula, DenseMap<Value *, Constant *> &known) {
    Value *value = without_choice(formula);
    if (auto *constant = dyn_cast<Constant>(value))
      return constant;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    auto *instruction = cast<Instruction>(value);
    SmallVector<Constant *> operands;
    for (Value *operand : instruction->operands())
      operands.push_back(evaluate(operand, known));
    bool is_known = !is_contained(operands, nullptr);
    return known[value] = is_known ? ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout()) : nullptr;
  }
};

// A gate's threshold must exceed this much work.
struct Demand {
  GlobalVariable *state;
  double work;
};

// One way to tell that a call is small.
struct SmallCall {
  uint64_t limit;
  SmallVector<Demand> demands;
};

// What a function remembers between calls.
struct Memory {
  // Calls whose sizes have a smaller product are small.
  GlobalVariable *limit;
  // The values that settle the estimates of a call. If there are none, the other variables are null.
  SmallVector<Value *> deciders;
  // Their key in an *idle* call, which passes by all gates, or 0. It is null if the estimates hold guesses.
  GlobalVariable *idle_key;
  GlobalVariable *key_changes;
  // Their key in the latest *brief* call, which has only asked the runtime about loops that are too short to gain.
  GlobalVariable *brief_key;
  // How many more calls with that key run as written.
  GlobalVariable *rests_left;
};

// The smaller limit comes first. `least_work` is the threshold that the runtime gives a gate unless it wants to see all calls.
SmallVector<SmallCall, 2> small_calls(const Estimates &estimates, ArrayRef<Gate> gates, double least_work) {
  auto below = [&](uint64_t limit) {
    SmallCall call{limit};
    for (auto [gate, estimate] : zip(gates, estimates.work))
      call.demands.push_back({gate.state, estimates.greatest(estimate, limit)});
    return call;
  };
  auto is_little = [&](const Demand &demand) { return demand.work < least_work; };
  SmallVector<SmallCall, 2> calls;
  for (uint64_t limit = LEAST_LIMIT; limit <= MOST_LIMIT; limit *= 2) {
    SmallCall call = below(limit);
    if (!all_of(call.demands, is_little))
      break;
    if (const Gate *speaker = find_if(gates, std::mem_fn(&Gate::speaks_for_all)); speaker != gates.end())
      call.demands = {{speaker->state, 0}};
    calls = {call};
  }
  if (calls.empty() || calls.front().limit < DISMISSED_LIMIT) {
    SmallCall call = below(DISMISSED_LIMIT);
    if (all_of(call.demands, [](const Demand &demand) { return std::isfinite(demand.work); }))
      calls.push_back(call);
  }
  return calls;
}

// A value of another copy of the function that `builder` is at the start of.
Value *at_start(Value *value, IRBuilder<> &builder) {
  if (auto *parameter = dyn_cast<Argument>(value))
    return builder.GetInsertBlock()->getParent()->getArg(parameter->getArgNo());
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return value;
  Instruction *copy = instruction->clone();
  for (Use &operand : copy->operands())
    operand.set(at_start(operand, builder));
  copy->dropUBImplyingAttrsAndMetadata();
  builder.Insert(copy)->setDebugLoc(builder.getCurrentDebugLocation());
  return copy;
}

// Each of several factors is made odd, so that one of zero does not hide the others.
Value *product_of(ArrayRef<Value *> sizes, IRBuilder<> &builder) {
  Value *product = builder.getInt64(1);
  for (Value *size : sizes) {
    Value *factor = builder.CreateZExt(builder.CreateFreeze(at_start(size, builder)), product->getType());
    product = builder.CreateMul(sizes.size() > 1 ? builder.CreateOr(factor, 1) : factor, product);
  }
  return product;
}

// A number that stands for some integers. If others have the same one by chance, a call runs as written.
Value *key_of(ArrayRef<Value *> integers, IRBuilder<> &builder) {
  Value *key = builder.getInt64(1);
  for (Value *integer : integers) {
    Value *wide = builder.CreateZExt(builder.CreateFreeze(at_start(integer, builder)), key->getType());
    key = builder.CreateAdd(builder.CreateMul(key, builder.getInt64(KEY_FACTOR)), wide);
  }
  return key;
}

// Threads race for these words, and any value that one of them has stored will do.
Value *load_shared(GlobalVariable *word, IRBuilder<> &builder) {
  return builder.CreateLoad(builder.getInt64Ty(), word, /*isVolatile=*/true);
}

// The greatest limit whose demands the thresholds now meet, or 0. Positive numbers compare as their bits do.
Value *earned_limit(ArrayRef<SmallCall> calls, IRBuilder<> &builder) {
  Value *limit = builder.getInt64(0);
  for (const SmallCall &call : calls) {
    Value *is_met = builder.getTrue();
    for (const Demand &demand : call.demands) {
      Value *work = builder.getInt64(bit_cast<uint64_t>(demand.work));
      is_met = builder.CreateAnd(builder.CreateICmpUGT(load_shared(demand.state, builder), work), is_met);
    }
    limit = builder.CreateSelect(is_met, builder.getInt64(call.limit), limit);
  }
  return limit;
}

// A small call costs one comparison with a limit in memory, and one with the sizes of an idle or a brief call a few more. All
// others bring the limit up to date, and go on to `plain` itself, which is about to swap bodies with the original.
void add_test(Function &plain, ArrayRef<Value *> sizes, ArrayRef<SmallCall> calls, const Memory &memory) {
  GlobalVariable *limit = memory.limit;
  LLVMContext &context = plain.getContext();
  BasicBlock *body = &plain.getEntryBlock();
  auto add_block = [&] { return BasicBlock::Create(context, "gridlift.size", &plain, body); };
  IRBuilder<> builder(add_block());
  if (DISubprogram *scope = plain.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(context, scope->getScopeLine(), 0, scope));
  for (Instruction &instruction : make_early_inc_range(*body))
    if (auto *variable = dyn_cast<AllocaInst>(&instruction); variable && isa<Constant>(variable->getArraySize()))
      variable->moveBefore(plain.getEntryBlock(), plain.getEntryBlock().end());
  BasicBlock *large = add_block();
  BasicBlock *update = add_block();
  BasicBlock *onward = add_block();
  MDNode *likely = MDBuilder(context).createLikelyBranchWeights();
  Value *volume = product_of(sizes, builder);
  builder.CreateCondBr(builder.CreateICmpULT(volume, load_shared(limit, builder)), body, large, likely);

  builder.SetInsertPoint(large);
  Value *key = memory.deciders.empty() ? nullptr : key_of(memory.deciders, builder);
  if (memory.idle_key) {
    BasicBlock *not_idle = add_block();
    builder.CreateCondBr(builder.CreateICmpEQ(key, load_shared(memory.idle_key, builder)), body, not_idle);
    builder.SetInsertPoint(not_idle);
  }
  if (memory.brief_key) {
    BasicBlock *resting = add_block();
    BasicBlock *unknown = add_block();
    Value *rests = load_shared(memory.rests_left, builder);
    Value *is_brief = builder.CreateICmpEQ(key, load_shared(memory.brief_key, builder));
    builder.CreateCondBr(builder.CreateAnd(is_brief, builder.CreateIsNotNull(rests)), resting, unknown);
    builder.SetInsertPoint(resting);
    builder.CreateStore(builder.CreateSub(rests, builder.getInt64(1)), memory.rests_left, /*isVolatile=*/true);
    builder.CreateBr(body);
    builder.SetInsertPoint(unknown);
  }
  Value *earned = earned_limit(calls, builder);
  // A store at every call would make the threads that call the function wait for each other.
  builder.CreateCondBr(builder.CreateICmpEQ(earned, load_shared(limit, builder)), onward, update, likely);
  builder.SetInsertPoint(update);
  builder.CreateStore(earned, limit, /*isVolatile=*/true);
  builder.CreateBr(onward);

  builder.SetInsertPoint(onward);
  SmallVector<Value *> arguments(make_pointer_range(plain.args()));
  CallInst *call = builder.CreateCall(&plain, arguments);
  call->setCallingConv(plain.getCallingConv());
  call->setAttributes(plain.getAttributes().removeFnAttributes(context));
  call->setTailCall();
  builder.Insert(ReturnInst::Create(context, call->getType()->isVoidTy() ? nullptr : call));
}

// The course of a call is a set of bits. A gate has one until it is reached, and another once it has asked the runtime.
uint64_t unreached_bit(size_t position) { return uint64_t{1} << position; }
uint64_t asked_bit(size_t position) { return uint64_t{1} << (MOST_KEYED_GATES + position); }

// Whether a call has reached all gates, and has asked the runtime about some, all of which are brief.
Value *is_brief(Value *course, ArrayRef<Gate> gates, IRBuilder<> &builder) {
  Value *unexcused = course;
  for (auto [position, gate] : enumerate(gates)) {
    Value *word = builder.CreatePtrAdd(gate.state, builder.getInt64(gate.brief_offset));
    Value *is_long = builder.CreateIsNull(builder.CreateLoad(builder.getInt32Ty(), word, /*isVolatile=*/true));
    unexcused = builder.CreateSelect(is_long, unexcused, builder.CreateAnd(unexcused, ~asked_bit(position)));
  }
  return builder.CreateAnd(builder.CreateIsNotNull(course), builder.CreateIsNull(unexcused));
}

// Has the function with the regions note the key of a call that turns out idle or brief.
void note_quiet_calls(Function &host, ArrayRef<Gate> gates, const Memory &memory, uint32_t resting_calls) {
  IRBuilder<> builder(&host.getEntryBlock(), host.getEntryBlock().begin());
  Type *word = builder.getInt64Ty();
  // Their accesses are volatile, so that they take no register from the loops.
  Value *own_key = builder.CreateAlloca(word);
  Value *course = builder.CreateAlloca(word);
  auto read = [&](Value *slot) { return builder.CreateLoad(word, slot, /*isVolatile=*/true); };
  auto write = [&](Value *value, Value *slot) { builder.CreateStore(value, slot, /*isVolatile=*/true); };
  builder.SetInsertPoint(host.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  write(key_of(memory.deciders, builder), own_key);
  uint64_t unreached = 0;
  for (auto [position, gate] : enumerate(gates))
    unreached |= gate.is_inner ? 0 : unreached_bit(position);
  write(builder.getInt64(unreached), course);

  MDNode *unlikely = MDBuilder(host.getContext()).createUnlikelyBranchWeights();
  for (Instruction *instruction : SmallVector<Instruction *>(make_pointer_range(instructions(host)))) {
    builder.SetInsertPoint(instruction);
    for (auto [position, gate] : enumerate(gates)) {
      if (isa<LoadInst>(instruction) && instruction->getOperand(0) == gate.state && !gate.is_inner)
        write(builder.CreateAnd(read(course), ~unreached_bit(position)), course);
      if (instruction == gate.call)
        write(builder.CreateOr(read(course), asked_bit(position)), course);
    }
    if (!isa<ReturnInst>(instruction))
      continue;
    auto continue_if = [&](Value *condition) {
      builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, instruction, /*Unreachable=*/false, unlikely));
    };
    continue_if(is_brief(read(course), gates, builder));
    write(read(own_key), memory.brief_key);
    write(builder.getInt64(resting_calls), memory.rests_left);
    for (const Gate &gate : gates)
      write(builder.getInt32(1), builder.CreatePtrAdd(gate.state, builder.getInt64(gate.rested_offset)));
    if (!memory.idle_key)
      continue;
    builder.SetInsertPoint(instruction);
    Value *changes = load_shared(memory.key_changes, builder);
    Value *may_change = builder.CreateICmpULT(changes, builder.getInt64(MOST_KEY_CHANGES));
    continue_if(builder.CreateAnd(builder.CreateIsNull(read(course)), may_change));
    write(read(own_key), memory.idle_key);
    write(builder.CreateAdd(changes, builder.getInt64(1)), memory.key_changes);
  }
}

GlobalVariable *add_word(Function &host, StringRef suffix) {
  Type *word = Type::getInt64Ty(host.getContext());
  return new GlobalVariable(*host.getParent(), word, /*isConstant=*/false, GlobalValue::InternalLinkage,
                            ConstantInt::get(word, 0), host.getName() + suffix);
}

// `to` has no body.
void move_body(Function &from, Function &to) {
  to.splice(to.begin(), &from);
  for (auto [old, moved] : zip(from.args(), to.args()))
    old.replaceAllUsesWith(&moved);
  to.setSubprogram(from.getSubprogram());
  from.setSubprogram(nullptr);
}

} // namespace

extern "C" {

bool gridlift_shim_suits_shortcut(Function *function) {
  return function->getInstructionCount() <= MOST_INSTRUCTIONS && local_bytes(*function) <= MOST_LOCAL_BYTES &&
         !function->isVarArg() && !function->hasOptSize() &&
         !function->doesNotReturn() && !function->hasFnAttribute(Attribute::Naked) && !is_instrumented(*function) &&
         is_contained({CallingConv::C, CallingConv::Fast}, function->getCallingConv()) &&
         none_of(function->args(), std::mem_fn(&Argument::hasPassPointeeByValueCopyAttr)) &&
         none_of(*function, std::mem_fn(&BasicBlock::hasAddressTaken)) && all_of(instructions(*function), can_be_copied);
}

// A copy that only its module sees, and that the linker keeps or drops with the original.
Function *gridlift_shim_private_copy(Function *function, const char *suffix) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(function, copies);
  copy->setName(function->getName() + suffix);
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(function->getComdat());
  return copy;
}

// `tidied` is a copy of `host` with its variables in registers. If the shortcut is made, `host` gets the body of `plain`, and
// `plain` becomes the function for the larger calls. Otherwise `plain` is of no more use.
bool gridlift_shim_add_shortcut(Function *host, Function *plain, Function *tidied, Function *runtime, Gate *first_gate,
                                uint64_t gate_count, double least_work, uint32_t resting_calls) {
  ArrayRef<Gate> all_gates(first_gate, gate_count);
  SmallVector<Gate> gates;
  Estimates estimates{runtime};
  for (const Gate &gate : all_gates) {
    Estimates more = estimates;
    if (more.add(gate, *tidied)) {
      estimates = more;
      gates.push_back(gate);
    } else if (!gate.is_inner) {
      return false;
    }
  }
  SmallVector<SmallCall, 2> calls = small_calls(estimates, gates, least_work);
  if (gates.empty() || calls.empty())
    return false;
  Memory memory{add_word(*host, ".limit")};
  if (all_gates.size() <= MOST_KEYED_GATES)
    memory.deciders = estimates.deciders();
  if (!memory.deciders.empty()) {
    memory.brief_key = add_word(*host, ".brief");
    memory.rests_left = add_word(*host, ".rests");
  }
  // The loops behind a guess may be longer in the next call.
  if (!memory.deciders.empty() && all_of(all_gates, std::mem_fn(&Gate::is_counted))) {
    memory.idle_key = add_word(*host, ".idle");
    memory.key_changes = add_word(*host, ".changes");
  }
  Function *original = set_body_apart(*plain, host->getName() + ".original");
  add_test(*plain, estimates.sizes.getArrayRef(), calls, memory);
  if (verifyFunction(*plain))
    return false;
  if (original)
    defer_to_original(*host, *original, all_gates);
  if (!memory.deciders.empty())
    note_quiet_calls(*host, all_gates, memory, resting_calls);
  tidied->dropAllReferences();
  move_body(*plain, *tidied);
  move_body(*host, *plain);
  move_body(*tidied, *host);
  plain->setAttributes(host->getAttributes());
  plain->removeFnAttr(Attribute::AlwaysInline);
  plain->addFnAttr(Attribute::NoInline);
  return true;
}
}
