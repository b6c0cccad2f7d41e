// The parts of LLVM that its C interface lacks. `src/shim/mod.rs` declares these functions.

#include "effort.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <dlfcn.h>

using namespace llvm;

struct Field {
  Value *value;
  int64_t offset;
  // The value is a phi of the region's first loop, and stands for what that phi starts as.
  bool initial;
};

struct Exit {
  BasicBlock *from;
  uint64_t successor;
  const Field *fields;
  uint64_t field_count;
};

// An operand that goes into the record when its instruction is reached.
struct Memo {
  Instruction *instruction;
  uint32_t operand;
  int64_t offset;
};

struct Edge {
  BasicBlock *from;
  uint64_t successor;
};

// A fill or a copy that waits for the region. Memos keep its operands in three words of the record. The last is its
// length, which is 0 unless it is waiting.
struct Waiting {
  MemIntrinsic *call;
  int64_t offset;
  const Edge *detours;
  uint64_t detour_count;
};

struct Site {
  BasicBlock *entry;
  bool entry_is_header;
  BasicBlock *const *blocks;
  uint64_t block_count;
  const Field *inputs;
  uint64_t input_count;
  const Exit *exits;
  uint64_t exit_count;
  const Memo *memos;
  uint64_t memo_count;
  const Waiting *waiting;
  uint64_t waiting_count;
  int64_t record_bytes;
  bool runs_everywhere;
};

struct Aliases {
  TargetLibraryInfoImpl functions;
  TargetLibraryInfo library;
  AssumptionCache assumptions;
  DominatorTree dominators;
  BasicAAResult basic;
  TypeBasedAAResult types;
  AAResults all;
  explicit Aliases(Function &function)
      : functions(function.getParent()->getTargetTriple()), library(functions, &function), assumptions(function),
        dominators(function), basic(function.getDataLayout(), function, library, assumptions, &dominators),
        types(false), all(library) {
    all.addAAResult(basic);
    all.addAAResult(types);
  }
};

using Transform = bool (*)(Module *);

// In `remarks.cpp`.
void hideRemarksBeyond(Module &module, const SmallPtrSetImpl<const Function *> &written);

namespace {

using BlockSet = SmallPtrSet<BasicBlock *, 32>;

// What the pipeline that is running on this thread knows of the libraries. Only it has heard of `-fveclib`.
thread_local const TargetLibraryInfo *pipeline_library;

// Whether a pipeline has been built for a link.
std::atomic<bool> is_linking;

struct Gridlift : PassInfoMixin<Gridlift> {
  Transform transform;
  explicit Gridlift(Transform transform) : transform(transform) {}
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (module.empty())
      return PreservedAnalyses::all();
    auto &functions = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    TargetLibraryInfo library = functions.getResult<TargetLibraryAnalysis>(*module.begin());
    SaveAndRestore<const TargetLibraryInfo *> lend(pipeline_library, &library);
    SmallPtrSet<const Function *, 32> written(from_range, make_pointer_range(module));
    if (!transform(&module))
      return PreservedAnalyses::all();
    hideRemarksBeyond(module, written);
    // This analysis outlives any pass, and would still take globals whose addresses now go to the runtime for private.
    analyses.invalidate(module, PreservedAnalyses::none());
    RecomputeGlobalsAAPass().run(module, analyses);
    return PreservedAnalyses::none();
  }
};

// Comes first, because it may give an empty module the contents of a stored one.
struct GridliftRestore : PassInfoMixin<GridliftRestore> {
  Transform restore;
  explicit GridliftRestore(Transform restore) : restore(restore) {}
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (!restore(&module))
      return PreservedAnalyses::all();
    analyses.invalidate(module, PreservedAnalyses::none());
    RecomputeGlobalsAAPass().run(module, analyses);
    return PreservedAnalyses::none();
  }
};

bool hasFortran(Module &module) {
  NamedMDNode *producers = module.getNamedMetadata("llvm.ident");
  auto is_flang = [](MDNode *producer) {
    return cast<MDString>(producer->getOperand(0))->getString().contains("flang");
  };
  return producers && any_of(producers->operands(), is_flang);
}

// In a remark, flang prints a file's folder without its root, and then its name. So the whole folder goes behind another root.
DIFile *fileForFlang(LLVMContext &context, StringRef path) {
  SmallString<256> whole(path);
  sys::fs::make_absolute(whole);
  return DIFile::get(context, sys::path::filename(whole), ("//./" + sys::path::parent_path(whole)).str());
}

// flang writes no summary for a thin link, so its files are merged for a full one. That pipeline has no point between
// its inlining and its vectoriser at which a module may change. So the inlining is done ahead of it here.
struct GridliftMergedFortran : PassInfoMixin<GridliftMergedFortran> {
  ModulePassManager passes;
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    return hasFortran(module) ? passes.run(module, analyses) : PreservedAnalyses::all();
  }
};

// The lifted path skips the region's lifetime markers, so their variables must live for the whole call.
void dropLifetimes(ArrayRef<BasicBlock *> blocks) {
  SmallPtrSet<Value *, 8> variables;
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block)
      if (instruction.isLifetimeStartOrEnd() && isa<AllocaInst>(instruction.getOperand(0)))
        variables.insert(instruction.getOperand(0));
  for (Value *variable : variables)
    for (User *user : make_early_inc_range(variable->users()))
      if (cast<Instruction>(user)->isLifetimeStartOrEnd())
        cast<Instruction>(user)->eraseFromParent();
}

// The function now calls the runtime, which keeps state, starts threads and passes pointers to them.
void dropPromises(Function &function) {
  for (auto kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::Speculatable})
    function.removeFnAttr(kind);
}

// Returns a block that runs just before the region, and only jumps to it.
BasicBlock *openEntry(const Site &site, BlockSet &inside) {
  if (!site.entry_is_header) {
    inside.insert(SplitBlock(site.entry, site.entry->getTerminator()));
    return site.entry;
  }
  SmallVector<BasicBlock *> outside;
  for (BasicBlock *from : predecessors(site.entry))
    if (!inside.contains(from) && !is_contained(outside, from))
      outside.push_back(from);
  return SplitBlockPredecessors(site.entry, outside, ".gridlift");
}

// Inlines every call of a generated function, and drops the function.
void dissolve(Function *routine) {
  routine->setLinkage(GlobalValue::InternalLinkage);
  // What goes to the runtime is long, so the function is best laid out for the calls that do not.
  for (Instruction &instruction : instructions(routine))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && !isa<IntrinsicInst>(call))
      call->addFnAttr(Attribute::Cold);
  for (User *user : make_early_inc_range(routine->users())) {
    InlineFunctionInfo inlining;
    InlineFunction(*cast<CallInst>(user), inlining);
  }
  if (routine->use_empty())
    routine->eraseFromParent();
}

// Calls `leave` on the way from the original code to `to`.
void callOnEdge(BasicBlock *from, BasicBlock *to, Function *leave) {
  BasicBlock *between = SplitBlockPredecessors(to, {from}, ".gridlift");
  IRBuilder<>(between->getTerminator()).CreateCall(leave);
}

void mergeDefinitions(Instruction *original, ArrayRef<Instruction *> copies, const BlockSet &inside) {
  SSAUpdater updater;
  updater.Initialize(original->getType(), original->getName());
  updater.AddAvailableValue(original->getParent(), original);
  for (Instruction *copy : copies)
    updater.AddAvailableValue(copy->getParent(), copy);
  SmallVector<Use *> later;
  for (Use &use : original->uses())
    if (!inside.contains(cast<Instruction>(use.getUser())->getParent()))
      later.push_back(&use);
  for (Use *use : later)
    updater.RewriteUse(*use);
}

constexpr unsigned LENGTH_OPERAND = 2;

Value *operandCell(IRBuilder<> &builder, Value *record, const Waiting &waiting, unsigned operand) {
  return builder.CreatePtrAdd(record, builder.getInt64(waiting.offset + 8 * operand));
}

void markDone(Instruction *before, Value *record, const Waiting &waiting) {
  IRBuilder<> builder(before);
  builder.CreateStore(builder.getInt64(0), operandCell(builder, record, waiting, LENGTH_OPERAND));
}

// Makes the call first of all on an edge, if it is waiting.
void catchUp(BasicBlock *from, BasicBlock *to, Value *record, const Waiting &waiting) {
  Instruction *onward = SplitBlockPredecessors(to, {from}, ".gridlift")->getTerminator();
  IRBuilder<> builder(onward);
  Instruction *call = waiting.call->clone();
  // Scopes that say what does not alias may have ended on the way.
  call->dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
  for (unsigned operand = 0; operand <= LENGTH_OPERAND; operand++) {
    Value *cell = operandCell(builder, record, waiting, operand);
    call->setOperand(operand, builder.CreateLoad(call->getOperand(operand)->getType(), cell));
  }
  Value *is_waiting = builder.CreateIsNotNull(call->getOperand(LENGTH_OPERAND));
  call->insertBefore(SplitBlockAndInsertIfThen(is_waiting, onward, false)->getIterator());
  markDone(onward, record, waiting);
}

// Leaves the calls to the lifted code, and makes them wherever that does not run.
void postpone(const Site &site, AllocaInst *record, SwitchInst *choice) {
  for (const Memo &memo : ArrayRef(site.memos, site.memo_count)) {
    IRBuilder<> builder(memo.instruction);
    Value *cell = builder.CreatePtrAdd(record, builder.getInt64(memo.offset));
    builder.CreateStore(builder.CreateFreeze(memo.instruction->getOperand(memo.operand)), cell);
  }
  if (site.memo_count) {
    IRBuilder<> builder(record->getNextNode());
    builder.CreateMemSet(record, builder.getInt8(0), site.record_bytes, record->getAlign());
  }
  for (const Waiting &waiting : reverse(ArrayRef(site.waiting, site.waiting_count))) {
    for (const Edge &edge : ArrayRef(waiting.detours, waiting.detour_count))
      catchUp(edge.from, edge.from->getTerminator()->getSuccessor(edge.successor), record, waiting);
    catchUp(choice->getParent(), choice->getDefaultDest(), record, waiting);
    for (auto exit : choice->cases())
      markDone(exit.getCaseSuccessor()->getTerminator(), record, waiting);
    waiting.call->eraseFromParent();
  }
}

} // namespace

extern "C" {

void gridlift_shim_register(PassBuilder &builder, Transform restore, Transform transform) {
  limitOptimisation(builder);
  builder.registerOptimizerEarlyEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel level, ThinOrFullLTOPhase phase) {
        if (phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          is_linking = true;
        // A thin link runs this point again, with callees from other files in reach. A full link does not.
        if (level == OptimizationLevel::O0 || phase == ThinOrFullLTOPhase::ThinLTOPreLink)
          return;
        passes.addPass(GridliftRestore(restore));
        passes.addPass(Gridlift(transform));
      });
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=, &builder](ModulePassManager &passes, OptimizationLevel level) {
        if (level == OptimizationLevel::O0)
          return;
        is_linking = true;
        GridliftMergedFortran fortran;
        fortran.passes = builder.buildModuleSimplificationPipeline(level, ThinOrFullLTOPhase::ThinLTOPostLink);
        fortran.passes.addPass(Gridlift(transform));
        passes.addPass(std::move(fortran));
      });
}

bool gridlift_shim_has_feature(Function *function, const char *feature) {
  std::string error;
  const Triple &triple = function->getParent()->getTargetTriple();
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return false;
  std::unique_ptr<MCSubtargetInfo> subtarget(
      target->createMCSubtargetInfo(triple, function->getFnAttribute("target-cpu").getValueAsString(),
                                    function->getFnAttribute("target-features").getValueAsString()));
  return subtarget && subtarget->checkFeatures(feature);
}

bool gridlift_shim_has_annotation(Function *function, const char *text) {
  return any_of(function->users(), [&](User *user) {
    StringRef found;
    auto *entry = dyn_cast<ConstantStruct>(user);
    return entry && entry->getNumOperands() > 1 && entry->getOperand(1)->getType()->isPointerTy() &&
           getConstantStringInfo(entry->getOperand(1), found) && found == text;
  });
}

bool gridlift_shim_is_standard(Function *function) {
  static const TargetLibraryInfoImpl library(function->getParent()->getTargetTriple());
  LibFunc known;
  return library.getLibFunc(function->getName(), known);
}

bool gridlift_shim_has_vector_version(Instruction *instruction) {
  auto *call = dyn_cast<CallBase>(instruction);
  if (!call || call->isNoBuiltin() || !call->getCalledFunction())
    return false;
  return call->hasFnAttr("vector-function-abi-variant") ||
         pipeline_library->isFunctionVectorizable(call->getCalledFunction()->getName());
}

// Returns a string to free.
char *gridlift_shim_demangle(Function *function) { return strdup(demangle(function->getName()).c_str()); }

Aliases *gridlift_shim_open_aliases(Function *function) { return new Aliases(*function); }

void gridlift_shim_close_aliases(Aliases *aliases) { delete aliases; }

bool gridlift_shim_conflict(Aliases *aliases, MemIntrinsic *bulk, Instruction *other) {
  auto *copy = dyn_cast<MemTransferInst>(bulk);
  return isModOrRefSet(aliases->all.getModRefInfo(other, MemoryLocation::getForDest(bulk))) ||
         (copy && isModSet(aliases->all.getModRefInfo(other, MemoryLocation::getForSource(copy))));
}

bool gridlift_shim_always_goes_on(Instruction *instruction) {
  return isGuaranteedToTransferExecutionToSuccessor(instruction);
}

uint32_t gridlift_shim_trailing_zeros(Instruction *instruction, uint32_t operand) {
  return computeKnownBits(instruction->getOperand(operand), instruction->getDataLayout()).countMinTrailingZeros();
}

// A linker scans its whole module when it is made, so one serves all regions.
Linker *gridlift_shim_open_linker(Module *module) { return new Linker(*module); }

void gridlift_shim_close_linker(Linker *linker) { delete linker; }

// Adds textual IR to the module, after running `pipeline` on it. Returns an error message to free, or null.
char *gridlift_shim_link(Module *module, Linker *linker, const char *text, const char *pipeline) {
  LLVMContext &context = module->getContext();
  bool discards = context.shouldDiscardValueNames();
  context.setDiscardValueNames(false);
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> added = parseAssemblyString(text, diagnostic, context);
  context.setDiscardValueNames(discards);
  if (!added)
    return strdup((diagnostic.getMessage() + ": " + diagnostic.getLineContents()).str().c_str());
  added->setDataLayout(module->getDataLayout());
  added->setTargetTriple(module->getTargetTriple());
  std::string faults;
  raw_string_ostream stream(faults);
  if (verifyModule(*added, &stream))
    return strdup(faults.c_str());
  {
    PassInstrumentationCallbacks callbacks;
    limitCleanUp(callbacks);
    PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    ModulePassManager passes;
    if (Error error = builder.parsePassPipeline(passes, pipeline))
      return strdup(toString(std::move(error)).c_str());
    passes.run(*added, modules);
  }
  return linker->linkInModule(std::move(added)) ? strdup("the generated code does not link") : nullptr;
}

// Calls `enter` before the region, and takes the exit that it names, counted from 1, or else the region itself.
void gridlift_shim_divert(const Site &site, Function *enter, Function *leave) {
  Function &function = *site.entry->getParent();
  ArrayRef<BasicBlock *> blocks(site.blocks, site.block_count);
  BlockSet inside(blocks.begin(), blocks.end());
  BasicBlock *before = openEntry(site, inside);
  auto *jump = cast<BranchInst>(before->getTerminator());
  BasicBlock *original = jump->getSuccessor(0);

  IRBuilder<> builder(&*function.getEntryBlock().getFirstInsertionPt());
  AllocaInst *record = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), site.record_bytes));
  record->setAlignment(Align(8));
  auto address = [&](const Field &field) { return builder.CreatePtrAdd(record, builder.getInt64(field.offset)); };

  builder.SetInsertPoint(jump);
  for (const Field &field : ArrayRef(site.inputs, site.input_count)) {
    Value *value = field.initial ? cast<PHINode>(field.value)->getIncomingValueForBlock(before) : field.value;
    builder.CreateAlignedStore(builder.CreateFreeze(value), address(field), Align(8));
  }
  CallInst *call = builder.CreateCall(enter, {record});
  SwitchInst *choice = builder.CreateSwitch(call, original);
  jump->eraseFromParent();
  if (site.runs_everywhere)
    markOriginal(*choice);

  MapVector<Instruction *, SmallVector<Instruction *>> copies;
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> edges;
  for (auto [number, exit] : enumerate(ArrayRef(site.exits, site.exit_count))) {
    BasicBlock *from = exit.from == before ? original : exit.from;
    BasicBlock *to = from->getTerminator()->getSuccessor(exit.successor);
    BasicBlock *landing = BasicBlock::Create(function.getContext(), "gridlift.done", &function, to);
    edges.emplace_back(from, to);
    choice->addCase(builder.getInt32(number + 1), landing);
    builder.SetInsertPoint(landing);
    for (const Field &field : ArrayRef(exit.fields, exit.field_count))
      copies[cast<Instruction>(field.value)].push_back(
          builder.CreateAlignedLoad(field.value->getType(), address(field), Align(8)));
    builder.CreateBr(to);
    for (PHINode &phi : to->phis())
      phi.addIncoming(phi.getIncomingValueForBlock(from), landing);
  }
  for (auto &[value, loads] : copies)
    mergeDefinitions(value, loads, inside);

  for (auto [from, to] : edges)
    callOnEdge(from, to, leave);

  postpone(site, record, choice);
  dropLifetimes(blocks);
  dropPromises(function);
  dissolve(enter);
  dissolve(leave);
}

// Faults of debug information alone do not count. Others are printed, to be reported.
bool gridlift_shim_is_valid(Module *module) {
  bool has_broken_debug_info;
  return !verifyModule(*module, &errs(), &has_broken_debug_info);
}

// The compiler itself runs on these two libraries, so they are loaded.
bool gridlift_shim_is_in_system_library(const char *symbol) {
  static void *const libraries[] = {dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD),
                                    dlopen("libm.so.6", RTLD_LAZY | RTLD_NOLOAD)};
  return any_of(libraries, [&](void *library) { return library && dlsym(library, symbol); });
}

bool gridlift_shim_is_linking() { return is_linking; }

bool gridlift_shim_is_fortran(Module *module) { return hasFortran(*module); }

// The name of the type in an access's tag for alias analysis, or null.
const char *gridlift_shim_tag_name(Instruction *access, size_t *length) {
  MDNode *tag = access->getMetadata(LLVMContext::MD_tbaa);
  auto *type = tag && tag->getNumOperands() ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  auto *name = type && type->getNumOperands() ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  *length = name ? name->getLength() : 0;
  return name ? name->getString().data() : nullptr;
}

const char *gridlift_shim_units_folder(DILocation *location, size_t *length) {
  DICompileUnit *unit = location->getScope()->getSubprogram()->getUnit();
  StringRef folder = unit ? unit->getDirectory() : "";
  *length = folder.size();
  return folder.data();
}

// The name of the function in which a place is written, or null if the symbol of `holder` says it.
const char *gridlift_shim_written_in(DILocation *location, Function *holder, size_t *length) {
  DISubprogram *own = location->getScope()->getSubprogram();
  bool is_program = own->isMainSubprogram() && hasFortran(*holder->getParent());
  StringRef name = is_program || own->getLinkageName().empty() ? own->getName() : own->getLinkageName();
  *length = name.size();
  return own == holder->getSubprogram() && !is_program ? nullptr : name.data();
}

// Has the lines that are only tracked for remarks written to the object, and lets a profiler unwind every function.
void gridlift_shim_emit_lines(Module *module) {
  // With debug information and `-fbasic-block-sections`, LLVM cannot assemble the thunks of these features.
  auto has_thunks = [](Function &function) {
    StringRef features = function.getFnAttribute("target-features").getValueAsString();
    return features.contains("+retpoline") || features.contains("+lvi-cfi");
  };
  if (any_of(*module, has_thunks))
    return;
  // `debug_compile_units` skips the units that only track lines. The call makes them units of line tables, and drops the
  // variables that flang describes even there.
  if (module->getNamedMetadata("llvm.dbg.cu") && module->debug_compile_units().empty())
    stripNonLineTableDebugInfo(*module);
  // flang never asks for unwind tables. A user of clang who has turned them off gets none.
  if (module->getUwtable() == UWTableKind::None && !hasFortran(*module))
    return;
  for (Function &function : *module)
    if (!function.isDeclaration() && !function.hasUWTable())
      function.setUWTableKind(UWTableKind::Default);
}

// A remark prints only the name of its place's file, so it gets a place whose file has `path` as its name.
void gridlift_shim_remark(Instruction *at, DILocation *const *place, const char *path, bool lifted, const char *name,
                          const char *text) {
  DebugLoc location(place ? *place : nullptr);
  bool is_for_flang = !is_linking && hasFortran(*at->getModule());
  if (location && (is_for_flang || location->getFilename() != path)) {
    LLVMContext &context = at->getContext();
    DIFile *file = is_for_flang ? fileForFlang(context, path) : DIFile::get(context, path, "");
    auto *scope = DILexicalBlockFile::get(context, location->getScope(), file, 0);
    location = DILocation::get(context, location.getLine(), location.getCol(), scope);
  }
  if (lifted)
    at->getContext().diagnose(OptimizationRemark("gridlift", name, location, at->getParent()) << text);
  else
    at->getContext().diagnose(OptimizationRemarkMissed("gridlift", name, location, at->getParent()) << text);
}
}
