#pragma once

#include "server/base/files.h"

namespace llvm {
class Function;
}

namespace offload::compiler {

/// Writes the kernel's module as SPIR-V, whose built-ins the driver supplies. `version` is ten
/// times the newest that the driver takes.
void write_spirv(llvm::Function& kernel, uint32_t version, const Path& output);

} // namespace offload::compiler
