#pragma once

#include "server/common/kernel.h"

namespace llvm {
class DIScope;
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Makes variables readable by gdb, and notes the user's files in `manifest`.
void prepare_debug_info(llvm::Module& module, Manifest& manifest);

std::string file_of(const llvm::DIScope& scope);
/// Whether the user wrote it, rather than the compiler or the authors of SYCL's headers.
bool is_user_code(const llvm::Function& function);

} // namespace offload::compiler
