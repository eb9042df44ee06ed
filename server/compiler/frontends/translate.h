#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

namespace offload::compiler {

/// Turns each unit into a bitcode file in `scratch`, with clang or llvm-spirv.
/// Notes in `manifest` what the build options and the preprocessor reveal.
std::vector<Path> translate_units(const CompileJob& job, const Path& scratch, Manifest& manifest);

} // namespace offload::compiler
