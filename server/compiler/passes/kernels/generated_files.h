#pragma once

#include "server/contracts/messages.h"

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

/// Generated text may hold many kernels, whose names only the preprocessor knows. This moves each
/// kernel's debug info to KERNEL.cl beside the saved text, and each helper's to the file of the
/// first kernel that uses it. The lines stay the same, since the server puts the whole text in each
/// file.
void name_generated_files(llvm::Module& module, const CompileJob& job);

} // namespace offload::compiler
