#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Makes variables readable by gdb, and notes the user's files in `manifest`.
void prepare_debug_info(llvm::Module& module, Manifest& manifest);

} // namespace offload::compiler
