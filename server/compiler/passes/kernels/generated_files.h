#pragma once

#include "server/contracts/messages.h"

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

/// Generated text may hold many kernels, whose names only the preprocessor knows. This moves the
/// debug info of each kernel and its helpers to KERNEL.cl, beside the saved text. A helper of
/// several kernels gets its own file. Lines stay the same, since the server puts the whole text in
/// each file.
void name_generated_files(llvm::Module& module, const CompileJob& job);

} // namespace offload::compiler
