#pragma once

#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Passes and returns structs and vectors where gdb looks for them: by the System V rules, with a
/// vector counted as an array. Otherwise `finish` and calls in expressions show wrong values.
void use_gdb_calling_convention(llvm::Module& module, const std::vector<llvm::Function*>& kernels);

} // namespace offload::compiler
