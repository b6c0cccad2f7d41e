// Copies of functions, from which a module can be put back as it was. `src/shim/backup.rs` declares these functions.

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

// A label whose address is taken, and the copy of its block.
struct Label {
  WeakTrackingVH address;
  BasicBlock *copy;
};

struct Saved {
  Function *original;
  Function *copy;
  SmallVector<Label, 0> labels;
};

void restore(Saved &saved) {
  Function &original = *saved.original, &copy = *saved.copy;
  SmallVector<BasicBlock *> changed(make_pointer_range(original));
  for (BasicBlock *block : changed)
    block->dropAllReferences();
  original.splice(original.begin(), &copy);
  for (Label &label : saved.labels)
    if (label.address)
      label.address->replaceAllUsesWith(BlockAddress::get(label.copy));
  for (BasicBlock *block : changed)
    block->eraseFromParent();
  for (auto [own, copied] : zip(original.args(), copy.args()))
    copied.replaceAllUsesWith(&own);
  original.setAttributes(copy.getAttributes());
  original.setSubprogram(copy.getSubprogram());
  copy.setSubprogram(nullptr);
}

} // namespace

struct Backup {
  Module *module;
  // The linker may replace a declaration, and these handles follow that.
  std::vector<WeakTrackingVH> globals;
  std::vector<Saved> functions;
};

extern "C" {

// Notes which globals the module has.
Backup *gridlift_shim_open_backup(Module *module) {
  auto *backup = new Backup{module};
  for (GlobalValue &global : module->global_values())
    backup->globals.emplace_back(&global);
  return backup;
}

// The copy is a function of the module, as the verifier allows globals no users elsewhere.
void gridlift_shim_save_function(Backup *backup, Function *function) {
  if (any_of(backup->functions, [&](const Saved &saved) { return saved.original == function; }))
    return;
  ValueToValueMapTy copies;
  Saved saved{function, CloneFunction(function, copies)};
  for (BasicBlock &block : *function)
    if (block.hasAddressTaken())
      saved.labels.push_back({BlockAddress::get(&block), cast<BasicBlock>(copies[&block])});
  backup->functions.push_back(std::move(saved));
}

// Gives the saved functions their old bodies, and removes every global that has been added.
void gridlift_shim_restore(Backup *backup) {
  for (Saved &saved : backup->functions)
    restore(saved);
  backup->functions.clear();

  SmallPtrSet<Value *, 32> known(backup->globals.begin(), backup->globals.end());
  removeFromUsedLists(*backup->module, [&](Constant *used) { return !known.contains(used); });
  SmallVector<GlobalObject *> added;
  for (GlobalObject &global : backup->module->global_objects())
    if (!known.contains(&global) && !global.hasAppendingLinkage())
      added.push_back(&global);
  for (GlobalObject *global : added) {
    if (auto *function = dyn_cast<Function>(global))
      function->dropAllReferences();
    else if (auto *variable = dyn_cast<GlobalVariable>(global))
      variable->dropAllReferences();
  }
  for (GlobalObject *global : added) {
    global->removeDeadConstantUsers();
    if (global->use_empty())
      global->eraseFromParent();
  }
}

void gridlift_shim_close_backup(Backup *backup) {
  for (Saved &saved : backup->functions)
    saved.copy->eraseFromParent();
  delete backup;
}

// Makes a function invalid: its first block, which none may lead to, gets a predecessor.
void gridlift_shim_spoil(Function *function) {
  BranchInst::Create(&function->getEntryBlock(), BasicBlock::Create(function->getContext(), "", function));
}
}
