#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Notes in the manifest which pointer parameters each kernel only reads through. The module must
/// have been optimised, so that no pointer takes a way through the stack.
void find_read_only_parameters(const llvm::Module& module, Manifest& manifest);

} // namespace offload::compiler
