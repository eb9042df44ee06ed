// How hard LLVM may work on a module, if the time is to stay in proportion to the module's size.
#pragma once

#include <cstdint>
#include <memory>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Whether the function, or one of its blocks, is too large for passes whose time grows with the
/// square of its size.
bool is_large(const llvm::Function& function);
/// Whether it is so large that even the small square terms of the lighter passes matter.
bool is_huge(const llvm::Function& function);

enum class Effort : uint8_t {
    full,
    /// Nothing is moved into or out of a loop or a block. Allocating registers takes time for each
    /// value in each block that it lives through, and such moves lengthen those lives.
    limited,
    /// The code is huge, or has too many long-lived values as it is. Values are kept on the stack.
    none,
};

/// The effort for generating the module's code.
Effort effort_for(const llvm::Module& module);
/// Moves the helpers that the checks call to a module of their own, so that they get full effort
/// where the kernel gets none. The two must be linked together.
std::unique_ptr<llvm::Module> split_off_helpers(llvm::Module& module);

} // namespace offload::compiler
