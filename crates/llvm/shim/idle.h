// A loop in which an iteration may change nothing but the counters. `src/idle.rs` explains what becomes of it.

#pragma once

#include "loops.h"

#include "llvm/ADT/MapVector.h"

// How many iterations are tested together.
constexpr uint64_t BATCH = 64;
// A loop with fewer iterations runs as it is written. Neither its first nor its last is ever skipped.
constexpr uint64_t SHORTEST_LOOP = BATCH + 2;

// A way from the header to the latch.
using Path = llvm::SmallVector<llvm::BasicBlock *>;

// A value that changes by a constant in each iteration.
struct Progression {
  const llvm::SCEV *start;
  int64_t step;
};

struct IdleLoop {
  llvm::Loop *loop;
  // One less than the number of iterations.
  const llvm::SCEV *repeats;
  // The phis of the header that count. Its others hold the loop's state.
  llvm::MapVector<llvm::PHINode *, Progression> counters;
  // The ways through the body that have no effect, and leave the state as it is.
  llvm::SmallVector<Path> paths;
  // The addresses of the loads that decide whether an iteration takes one of them.
  llvm::MapVector<llvm::LoadInst *, Progression> addresses;
};

std::optional<IdleLoop> findIdleLoop(Loops &all, llvm::BasicBlock *header);

// What a value stands for on a path. It is no phi of the path, unless of its first block.
llvm::Value *onPath(const Path &path, llvm::Value *value);

// The branches that could leave a path before it has come to the latch.
struct Fork {
  llvm::Value *condition;
  // The value for which it stays on the path.
  bool stays;
};
llvm::SmallVector<Fork> forksOf(const Path &path);
