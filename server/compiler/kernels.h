#pragma once

#include "server/common/kernel.h"

#include <set>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

std::vector<llvm::Function*> find_kernels(llvm::Module& module);
/// The kernel's name, place and parameters.
Kernel describe_kernel(const llvm::Function& function);
/// Tells the agent when a work-item leaves the user's code, so that a step ends cleanly there.
void mark_body_ends(llvm::Function& function, const Kernel& kernel, uint32_t index);

/// Records what each kernel can reach and whether the executor can run all of it. Then adds the
/// entries and the function table, and hides every other symbol.
void export_kernels(llvm::Module& module, const std::vector<llvm::Function*>& functions,
                    const std::set<std::string>& missing, Manifest& manifest);

} // namespace offload::compiler
