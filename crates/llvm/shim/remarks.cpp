// Keeps LLVM's remarks to the functions that the user has written. `shim.cpp` calls this.

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

constexpr StringLiteral GENERATED = "gridlift-generated";

// Passes on all but the remarks about generated functions, which have no line or repeat those about the user's own.
struct RemarkFilter : DiagnosticHandler {
  std::unique_ptr<DiagnosticHandler> compilers;

  explicit RemarkFilter(std::unique_ptr<DiagnosticHandler> handler) : compilers(std::move(handler)) {
    HasErrors = compilers->HasErrors;
  }

  bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
    auto *remark = dyn_cast<DiagnosticInfoOptimizationBase>(&diagnostic);
    bool is_hidden = remark && remark->getSeverity() == DS_Remark && remark->getFunction().hasFnAttribute(GENERATED);
    return is_hidden || compilers->handleDiagnostics(diagnostic);
  }

  bool isAnalysisRemarkEnabled(StringRef pass) const override { return compilers->isAnalysisRemarkEnabled(pass); }
  bool isMissedOptRemarkEnabled(StringRef pass) const override { return compilers->isMissedOptRemarkEnabled(pass); }
  bool isPassedOptRemarkEnabled(StringRef pass) const override { return compilers->isPassedOptRemarkEnabled(pass); }
  bool isAnyRemarkEnabled() const override { return compilers->isAnyRemarkEnabled(); }
};

} // namespace

void hideRemarksBeyond(Module &module, const SmallPtrSetImpl<const Function *> &written) {
  LLVMContext &context = module.getContext();
  if (!context.getDiagHandlerPtr()->isAnyRemarkEnabled())
    return;
  for (Function &function : module)
    if (!function.isDeclaration() && !written.contains(&function))
      function.addFnAttr(GENERATED);
  // A linker's handler counts on LLVM to leave out the remarks that nobody has asked for.
  context.setDiagnosticHandler(std::make_unique<RemarkFilter>(context.getDiagnosticHandler()), /*RespectFilters=*/true);
}
