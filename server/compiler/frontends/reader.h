#pragma once

#include "server/base/files.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Links the units into one module, with plain pointers for images, samplers and events.
std::unique_ptr<llvm::Module> read_units(const std::vector<Path>& units,
                                         llvm::LLVMContext& context);

} // namespace offload::compiler
