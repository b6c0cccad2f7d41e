// What `shim.cpp` needs of `effort.cpp`.

#pragma once

#include "llvm/Passes/PassBuilder.h"

// Has the pipelines of this builder skip the passes that some generated functions are not worth.
void limitOptimisation(llvm::PassBuilder &builder);

// The same for the passes that generated code goes through before it joins the module.
void limitCleanUp(llvm::PassInstrumentationCallbacks &callbacks);

// Notes that the default of a branch is the original code of a region that a GPU can run.
void markOriginal(llvm::SwitchInst &choice);
