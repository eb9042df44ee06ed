#pragma once

#include "server/contracts/kernel.h"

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

/// Records whether the executor can run all that each kernel can reach. Then adds and returns the
/// entries, and hides every other symbol.
std::vector<llvm::Function*> add_entries(llvm::Module& module,
                                         const std::vector<llvm::Function*>& functions,
                                         const std::set<std::string>& missing, Manifest& manifest);
/// Records the functions and the stack that each kernel uses.
void describe_code(llvm::Module& module, const std::vector<llvm::Function*>& entries,
                   Manifest& manifest);
void add_function_table(llvm::Module& module, Manifest& manifest);

} // namespace offload::compiler
