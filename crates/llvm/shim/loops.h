// LLVM's analyses of a function's loops. `src/shim/guards.rs` owns them.

#pragma once

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

// A value of a nest that has been copied, and its copy.
struct Copied {
  llvm::WeakTrackingVH value;
  llvm::WeakTrackingVH copy;
  const llvm::Loop *nest;
};

struct Loops {
  llvm::TargetLibraryInfoImpl functions;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;
  llvm::SCEVExpander expander;
  std::vector<Copied> unmerged;
  explicit Loops(llvm::Function &function)
      : functions(function.getParent()->getTargetTriple()), library(functions, &function), assumptions(function),
        dominators(function), loops(dominators), evolution(function, library, assumptions, dominators, loops),
        expander(evolution, "gridlift", false) {}
};
