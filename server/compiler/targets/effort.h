// How hard LLVM may work on a module, if the time is to stay in proportion to the module's size.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Whether the function is too large for passes whose time grows with the square of its size.
bool is_large(const llvm::Function& function);

enum class Effort : uint8_t {
    full,
    /// Nothing is moved into or out of a loop or a block. Allocating registers takes time for each
    /// value in each block that it lives through, and such moves lengthen those lives.
    limited,
    /// The code has too many long-lived values as it is, so they are kept on the stack.
    none,
};

/// The effort for generating the module's code.
Effort effort_for(const llvm::Module& module);

} // namespace offload::compiler
