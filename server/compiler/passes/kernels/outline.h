// An outline is a program's IR with its built-ins linked and its entries added. All the costly work
// comes after that, and is done for one kernel at a time.
#pragma once

#include "server/base/files.h"

#include <memory>

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace offload::compiler {

void write_outline(const llvm::Module& module, const Path& file);

struct LoneKernel {
    std::unique_ptr<llvm::Module> module;
    llvm::Function* entry = nullptr;
};

/// Reads only what the kernel with this index can reach. It becomes the module's kernel 0.
LoneKernel read_kernel(const Path& outline, uint32_t index, llvm::LLVMContext& context);

} // namespace offload::compiler
