// Stored modules, and functions taken from them. `src/shim/units.rs` declares these functions.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

extern "C" bool gridlift_shim_is_fortran(Module *module);

namespace {

// How a function was declared before an import gave it a body.
struct Declaration {
  std::string name;
  AttributeList attributes;
  GlobalValue::LinkageTypes linkage;
  GlobalValue::VisibilityTypes visibility;
  GlobalValue::UnnamedAddr unnamed_address;
  bool is_local_to_image;
};

// An imported function, as its own module has it.
struct Lent {
  Function *function;
  GlobalValue::LinkageTypes linkage;
  Comdat *comdat;
};

void dropBody(Function &function) {
  function.deleteBody();
  function.setComdat(nullptr);
}

void dropInitializer(GlobalVariable &variable) {
  variable.setInitializer(nullptr);
  variable.setLinkage(GlobalValue::ExternalLinkage);
  variable.setComdat(nullptr);
  variable.clearMetadata();
}

// Declares a nameless function or variable of the same type.
GlobalValue *declareLike(GlobalValue &global) {
  Module &module = *global.getParent();
  if (auto *type = dyn_cast<FunctionType>(global.getValueType()))
    return Function::Create(type, GlobalValue::ExternalLinkage, "", module);
  return new GlobalVariable(module, global.getValueType(), false, GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                            global.getThreadLocalMode());
}

void hide(GlobalValue &global, StringRef symbol) {
  global.setName(symbol);
  global.setVisibility(GlobalValue::HiddenVisibility);
}

// Whether a program cannot tell a copy of it from the original.
bool mayBeCopied(GlobalVariable &variable) {
  if (variable.hasLocalLinkage())
    return variable.isConstant() && variable.hasGlobalUnnamedAddr();
  return variable.hasLinkOnceODRLinkage();
}

// A copy of a function serves its calls, but has another address.
void keepAddress(Function &function, StringRef symbol) {
  if (function.hasGlobalUnnamedAddr() || !function.hasAddressTaken())
    return;
  GlobalValue *original = declareLike(function);
  hide(*original, symbol);
  function.replaceUsesWithIf(original, [](Use &use) {
    auto *call = dyn_cast<CallBase>(use.getUser());
    return !(call && call->isCallee(&use));
  });
}

void replaceByDeclaration(GlobalValue &global, StringRef private_symbol) {
  GlobalValue *declaration = declareLike(global);
  declaration->takeName(&global);
  if (global.hasLocalLinkage())
    hide(*declaration, private_symbol);
  global.replaceAllUsesWith(declaration);
  global.eraseFromParent();
}

// A caller in C may pass memory of another type than the callee names, and no harm comes of that between files.
void dropTypeTags(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      for (unsigned kind : {LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct})
        instruction.setMetadata(kind, nullptr);
}

bool suits(Function &definition, GlobalValue *declared) {
  if (!declared)
    return true;
  auto *function = dyn_cast<Function>(declared);
  return function && function->isDeclaration() && function->getFunctionType() == definition.getFunctionType() &&
         function->getCallingConv() == definition.getCallingConv();
}

} // namespace

// The functions that have been imported into a module.
struct Imports {
  Module *module;
  SmallPtrSet<Function *, 32> own;
  std::vector<Declaration> declarations;
  std::vector<Lent> lent;
};

extern "C" {

// The order of each value's uses is kept, because later passes depend on it.
MemoryBuffer *gridlift_shim_bitcode(Module *module) {
  SmallVector<char, 0> bytes;
  raw_svector_ostream stream(bytes);
  WriteBitcodeToFile(*module, stream, true);
  return MemoryBuffer::getMemBufferCopy(StringRef(bytes.data(), bytes.size())).release();
}

// Returns a new module in the context of `beside`, or null.
Module *gridlift_shim_parse(Module *beside, const char *bitcode, size_t length) {
  Expected<std::unique_ptr<Module>> parsed =
      parseBitcodeFile(MemoryBufferRef(StringRef(bitcode, length), ""), beside->getContext());
  if (parsed)
    return parsed->release();
  consumeError(parsed.takeError());
  return nullptr;
}

// Returns how many globals the module has, and lists as many as there is room for.
size_t gridlift_shim_globals(Module *module, GlobalValue **globals, size_t room) {
  size_t count = 0;
  for (GlobalValue &global : module->global_values())
    if (count++ < room)
      globals[count - 1] = &global;
  return count;
}

bool gridlift_shim_is_unique_definition(GlobalValue *global) {
  return global->hasExternalLinkage() && !global->isDeclaration() && !global->hasComdat();
}

void gridlift_shim_clear(Module *module) {
  module->dropAllReferences();
  for (GlobalValue *global : to_vector(make_pointer_range(module->global_values()))) {
    global->removeDeadConstantUsers();
    global->eraseFromParent();
  }
  for (NamedMDNode &node : make_early_inc_range(module->named_metadata()))
    node.eraseFromParent();
  module->setModuleInlineAsm("");
}

// Moves all of `source` into the empty `module`, in its order, and deletes it.
void gridlift_shim_absorb(Module *module, Module *source) {
  for (GlobalObject &global : source->global_objects())
    if (Comdat *comdat = global.getComdat()) {
      Comdat *own = module->getOrInsertComdat(comdat->getName());
      own->setSelectionKind(comdat->getSelectionKind());
      global.setComdat(own);
    }
  module->getFunctionList().splice(module->end(), source->getFunctionList());
  for (GlobalVariable &variable : make_early_inc_range(source->globals())) {
    variable.removeFromParent();
    module->insertGlobalVariable(&variable);
  }
  for (GlobalAlias &alias : make_early_inc_range(source->aliases())) {
    alias.removeFromParent();
    module->insertAlias(&alias);
  }
  for (GlobalIFunc &resolved : make_early_inc_range(source->ifuncs())) {
    resolved.removeFromParent();
    module->insertIFunc(&resolved);
  }
  for (NamedMDNode &node : source->named_metadata())
    for (MDNode *operand : node.operands())
      module->getOrInsertNamedMetadata(node.getName())->addOperand(operand);
  module->setModuleInlineAsm(source->getModuleInlineAsm());
  module->setSourceFileName(source->getSourceFileName());
  delete source;
}

// Gives a local global a second name, by which the other objects of the same program reach it.
void gridlift_shim_expose(GlobalValue *global, const char *symbol) {
  hide(*GlobalAlias::create(GlobalValue::ExternalLinkage, "", global), symbol);
}

Imports *gridlift_shim_open_imports(Module *module) {
  auto *imports = new Imports{module};
  for (Function &function : *module) {
    if (!function.isDeclaration())
      imports->own.insert(&function);
    else if (!function.isIntrinsic())
      imports->declarations.push_back({function.getName().str(), function.getAttributes(), function.getLinkage(),
                                       function.getVisibility(), function.getUnnamedAddr(), function.isDSOLocal()});
  }
  return imports;
}

// Leaves of one global of a source what an importer may have. A local one that cannot be copied gets `private_symbol`.
void gridlift_shim_prepare_import(Imports *imports, GlobalValue *global, bool is_wanted, const char *private_symbol) {
  bool is_local = global->hasLocalLinkage();
  if (global->hasAppendingLinkage()) {
    global->eraseFromParent();
  } else if (auto *function = dyn_cast<Function>(global)) {
    if (is_local)
      keepAddress(*function, private_symbol);
    else if (!function->isDeclaration() && !function->hasLinkOnceODRLinkage() &&
             !(is_wanted && suits(*function, imports->module->getNamedValue(function->getName()))))
      dropBody(*function);
  } else if (auto *variable = dyn_cast<GlobalVariable>(global)) {
    if (variable->isDeclaration() || mayBeCopied(*variable))
      return;
    dropInitializer(*variable);
    if (is_local)
      hide(*variable, private_symbol);
  } else {
    replaceByDeclaration(*global, private_symbol);
  }
}

// Links a prepared source in, and deletes it. Returns whether that has worked.
bool gridlift_shim_import(Imports *imports, Module *source) {
  if (!gridlift_shim_is_fortran(source))
    dropTypeTags(*source);
  if (!imports->module->getNamedMetadata("llvm.dbg.cu"))
    StripDebugInfo(*source);
  else if (!source->debug_compile_units().empty())
    stripNonLineTableDebugInfo(*source);
  for (NamedMDNode &node : make_early_inc_range(source->named_metadata()))
    if (node.getName() != "llvm.dbg.cu")
      node.eraseFromParent();
  source->setModuleInlineAsm("");
  return !Linker::linkModules(*imports->module, std::unique_ptr<Module>(source));
}

// Marks all that has been linked in as bodies to look at, and not to emit.
void gridlift_shim_seal_imports(Imports *imports) {
  for (Function &function : *imports->module)
    if (!function.isDeclaration() && !imports->own.contains(&function)) {
      imports->lent.push_back({&function, function.getLinkage(), function.getComdat()});
      function.setComdat(nullptr);
      function.setLinkage(GlobalValue::AvailableExternallyLinkage);
    }
}

// Takes the bodies away again, so that the optimiser knows no more about the original calls than in the plain build.
void gridlift_shim_close_imports(Imports *imports) {
  for (Declaration &declaration : imports->declarations) {
    Function *function = imports->module->getFunction(declaration.name);
    if (!function || !function->hasAvailableExternallyLinkage())
      continue;
    dropBody(*function);
    function->setAttributes(declaration.attributes);
    function->setLinkage(declaration.linkage);
    function->setVisibility(declaration.visibility);
    function->setUnnamedAddr(declaration.unnamed_address);
    function->setDSOLocal(declaration.is_local_to_image);
  }
  // Lifted code may hold the address of a copy. The optimiser drops those that nothing uses.
  for (Lent &lent : imports->lent) {
    if (lent.function->isDeclaration())
      continue;
    if (GlobalValue::isDiscardableIfUnused(lent.linkage)) {
      lent.function->setLinkage(lent.linkage);
      lent.function->setComdat(lent.comdat);
    } else {
      dropBody(*lent.function);
    }
  }
  delete imports;
}
}
