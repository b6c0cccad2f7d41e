// Writes down what LLVM will no longer see once a function hands its arrays to the runtime: that no pointer which is loaded
// or passed in leads to an array whose address has gone nowhere, and that static pointers lead to blocks of their own. The
// original loops may need that to run in vectors.
// `src/shim/outline.rs` declares the function at the end.

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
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

// The static pointers that only ever hold blocks which were allocated for them, so that no two lead to the same memory.
SmallPtrSet<const Value *, 16> owners_in(Module &module) {
  SmallPtrSet<const Value *, 16> owners;
  for (GlobalVariable &variable : module.globals()) {
    auto is_read_or_fresh = [&](User *user) {
      auto *store = dyn_cast<StoreInst>(user);
      if (!store)
        return isa<LoadInst>(user);
      Value *block = store->getValueOperand();
      auto goes_elsewhere = [&](User *other) {
        auto *second = dyn_cast<StoreInst>(other);
        return second && second->getValueOperand() == block && second->getPointerOperand() != &variable;
      };
      return isa<ConstantPointerNull>(block) || (isNoAliasCall(block) && none_of(block->users(), goes_elsewhere));
    };
    if (variable.hasLocalLinkage() && !variable.hasSection() && isa<ConstantPointerNull>(variable.getInitializer()) &&
        all_of(variable.users(), is_read_or_fresh))
      owners.insert(&variable);
  }
  return owners;
}

using Accesses = MapVector<const Value *, SmallVector<Instruction *>>;

Accesses accesses_by_object(Function &function) {
  Accesses found;
  for (Instruction &access : instructions(function))
    if (const Value *address = getLoadStorePointerOperand(&access))
      found[getUnderlyingObjectAggressive(address)].push_back(&access);
  return found;
}

// A new scope for some accesses of a function.
Metadata *add_scope(Function &function, MDNode *domain, ArrayRef<Instruction *> accesses) {
  Metadata *scope = MDBuilder(function.getContext()).createAnonymousAliasScope(domain);
  MDNode *own = MDNode::get(function.getContext(), scope);
  // The tags hold within one call. This keeps it so if a link inlines the function into a loop.
  IRBuilder<>(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()).CreateNoAliasScopeDeclaration(own);
  for (Instruction *access : accesses)
    add_tags(*access, LLVMContext::MD_alias_scope, own);
  return scope;
}

void keep_confined_apart(Function &function, const Accesses &by_object, function_ref<bool(const Value *)> is_at_risk) {
  MDNode *domain = MDBuilder(function.getContext()).createAnonymousAliasScopeDomain("gridlift.confined");
  SmallVector<Metadata *> scopes;
  SmallVector<Instruction *> others;
  for (auto &[object, accesses] : by_object) {
    if (scopes.size() < MOST_OBJECTS && is_at_risk(object) && is_confined(object))
      scopes.push_back(add_scope(function, domain, accesses));
    else if (comes_from_elsewhere(object))
      others.append(accesses);
  }
  if (!scopes.empty())
    for (Instruction *access : others)
      add_tags(*access, LLVMContext::MD_noalias, MDNode::get(function.getContext(), scopes));
}

void keep_owned_apart(Function &function, const Accesses &by_object, const SmallPtrSetImpl<const Value *> &owners) {
  Accesses by_owner;
  for (auto &[object, accesses] : by_object)
    if (auto *load = dyn_cast<LoadInst>(object); load && owners.contains(load->getPointerOperand()))
      if (by_owner.size() < MOST_OBJECTS || by_owner.contains(load->getPointerOperand()))
        by_owner[load->getPointerOperand()].append(accesses);
  if (by_owner.size() < 2)
    return;
  MDNode *domain = MDBuilder(function.getContext()).createAnonymousAliasScopeDomain("gridlift.owned");
  // One of any two tags is enough to keep their accesses apart.
  SmallVector<Metadata *> earlier;
  for (auto &[owner, accesses] : by_owner) {
    if (!earlier.empty())
      for (Instruction *access : accesses)
        add_tags(*access, LLVMContext::MD_noalias, MDNode::get(function.getContext(), earlier));
    earlier.push_back(add_scope(function, domain, accesses));
  }
}

} // namespace

// The hosts are about to call the runtime. What they hand to it is also lost to the bystanders, which are all other functions.
extern "C" void gridlift_shim_keep_aliases(Function **first_host, uint64_t host_count, Function **first_bystander,
                                           uint64_t bystander_count) {
  if (host_count == 0)
    return;
  auto owners = owners_in(*(*first_host)->getParent());
  SmallPtrSet<const Value *, 32> used_by_hosts;
  for (Function *host : ArrayRef(first_host, host_count)) {
    Accesses by_object = accesses_by_object(*host);
    used_by_hosts.insert_range(make_first_range(by_object));
    keep_confined_apart(*host, by_object, [](const Value *) { return true; });
    keep_owned_apart(*host, by_object, owners);
  }
  auto is_at_risk = [&](const Value *object) { return used_by_hosts.contains(object); };
  for (Function *bystander : ArrayRef(first_bystander, bystander_count)) {
    Accesses by_object = accesses_by_object(*bystander);
    keep_confined_apart(*bystander, by_object, is_at_risk);
    if (any_of(make_first_range(by_object), [&](const Value *object) { return is_at_risk(object) && owners.contains(object); }))
      keep_owned_apart(*bystander, by_object, owners);
  }
}
