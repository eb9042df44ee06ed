#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// The user's functions that a SYCL kernel's wrapper reaches through library code alone.
std::vector<llvm::Function*> sycl_bodies(llvm::Function& kernel);

/// Gives each lambda a short name: its kernel's, or one made from where it was written. Also sets
/// the display name and place of each SYCL kernel. `functions[i]` is the code of `kernels[i]`.
void name_sycl_kernels(llvm::Module& module, const std::vector<llvm::Function*>& functions,
                       std::vector<Kernel>& kernels);

inline bool is_sycl_kernel(const Kernel& kernel) {
    return kernel.name.starts_with("_ZTS");
}

} // namespace offload::compiler
