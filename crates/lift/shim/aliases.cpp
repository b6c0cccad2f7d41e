// Writes down what LLVM will no longer see once a function hands its arrays to the runtime: that no pointer which is loaded
// or passed in leads to an array whose address has gone nowhere. The original loops may need that to run in vectors.
// `src/llvm/outline.rs` declares the function at the end.

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace {

// Each one lengthens the tags of all other accesses.
constexpr unsigned MOST_OBJECTS = 32;

// Whether an address, and all that are computed from it, only serve to load and to store.
bool is_only_accessed(const Value *address) {
  return all_of(address->uses(), [](const Use &use) {
    if (auto *store = dyn_cast<StoreInst>(use.getUser()))
      return use.getOperandNo() == store->getPointerOperandIndex();
    return isa<LoadInst, MemIntrinsic>(use.getUser()) || (isa<GEPOperator>(use.getUser()) && is_only_accessed(use.getUser()));
  });
}

bool is_confined(const Value *object) {
  if (auto *variable = dyn_cast<GlobalVariable>(object))
    return variable->hasLocalLinkage() && !variable->hasSection() && is_only_accessed(variable);
  return isIdentifiedFunctionLocal(object) && !PointerMayBeCaptured(object, /*ReturnCaptures=*/true);
}

bool comes_from_elsewhere(const Value *object) { return isa<LoadInst, Argument>(object); }

void add_tags(Instruction &access, unsigned kind, MDNode *tags) {
  access.setMetadata(kind, MDNode::concatenate(access.getMetadata(kind), tags));
}

} // namespace

extern "C" void gridlift_shim_keep_aliases(Function *function) {
  MapVector<const Value *, SmallVector<Instruction *>> by_object;
  for (Instruction &access : instructions(function))
    if (const Value *address = getLoadStorePointerOperand(&access))
      by_object[getUnderlyingObjectAggressive(address)].push_back(&access);

  LLVMContext &context = function->getContext();
  MDBuilder builder(context);
  MDNode *domain = builder.createAnonymousAliasScopeDomain("gridlift.confined");
  SmallVector<Metadata *> scopes;
  SmallVector<Instruction *> others;
  for (auto &[object, accesses] : by_object) {
    if (scopes.size() < MOST_OBJECTS && is_confined(object)) {
      MDNode *own = MDNode::get(context, scopes.emplace_back(builder.createAnonymousAliasScope(domain)));
      // The tags hold within one call. This keeps it so if a link inlines the function into a loop.
      IRBuilder<>(&*function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca()).CreateNoAliasScopeDeclaration(own);
      for (Instruction *access : accesses)
        add_tags(*access, LLVMContext::MD_alias_scope, own);
    } else if (comes_from_elsewhere(object)) {
      others.append(accesses);
    }
  }
  if (!scopes.empty())
    for (Instruction *access : others)
      add_tags(*access, LLVMContext::MD_noalias, MDNode::get(context, scopes));
}
