// What `shortcut.cpp` and `original.cpp` share.

#pragma once

#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"

// A region or an outer loop of the function.
struct Gate {
  // Its call of the runtime.
  llvm::CallBase *call;
  llvm::GlobalVariable *state;
  // Where the state has the function to call after the original loops.
  uint64_t hook_offset;
  // Where it has the word that says whether the calls are brief.
  uint64_t brief_offset;
  // Where it has the word that says whether the function has rested.
  uint64_t rested_offset;
  // Whether the runtime only raises its threshold when it raises those of all others.
  bool speaks_for_all;
  // Whether it lies in another, whose estimate includes its work.
  bool is_inner;
  // Whether its estimate guesses the length of no loop, or it leaves its loops to gates with estimates of their own.
  bool is_counted;
};

// If `plain` has nested loops, moves its body to a function of its own, which it then only calls. Returns that function, or null.
llvm::Function *set_body_apart(llvm::Function &plain, const llvm::Twine &name);

// Has `host` call `original` in place of its own copy of the loops, wherever it has done nothing but ask the runtime.
void defer_to_original(llvm::Function &host, llvm::Function &original, llvm::ArrayRef<Gate> gates);
