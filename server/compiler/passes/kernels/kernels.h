// Finds a module's kernels, describes them in the manifest, and adds the symbols through which the
// engine runs them.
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
/// Makes the kernel tell the engine when a work-item leaves the user's code, so that a step in gdb
/// ends cleanly there.
void mark_body_ends(llvm::Function& function, const Kernel& kernel, uint32_t index);

/// Records in `manifest` why the executor cannot run a kernel, if the kernel reaches something
/// unsupported. Then hides every symbol, and adds and returns an entry for each kernel: a function
/// that unpacks the launch's arguments and calls the kernel.
std::vector<llvm::Function*> add_entries(llvm::Module& module,
                                         const std::vector<llvm::Function*>& functions,
                                         const std::set<std::string>& missing, Manifest& manifest);
/// Records the functions that each kernel reaches, the stack that it needs, and whether it uses the
/// result of an atomic or volatile access.
void describe_code(llvm::Module& module, const std::vector<llvm::Function*>& entries,
                   Manifest& manifest);
/// Exports the address of each function, followed by the end of the module's code.
void add_function_table(llvm::Module& module, Manifest& manifest);

} // namespace offload::compiler
