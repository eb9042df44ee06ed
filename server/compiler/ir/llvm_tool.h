#pragma once

#include "server/base/files.h"

namespace offload::compiler {

/// Finds one of LLVM 19's programs, such as clang. Throws Error if it is not installed.
Path llvm_tool(const std::string& name);

} // namespace offload::compiler
