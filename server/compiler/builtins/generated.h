// Families of built-ins with too many overloads to write out. Each `define_` function gives a
// declaration its body, from its name and type, and returns false if it is not of that family.
#pragma once

#include "server/compiler/ir/builtin_name.h"
#include "server/contracts/kernel_interface.h"

#include <optional>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

bool define_atomic(llvm::Function& function, const BuiltinName& name);
bool define_collective(llvm::Function& function, const BuiltinName& name);
bool is_collective(const BuiltinName& name);
/// All that a collective's name says about it, which leaves out its types.
std::optional<CollectiveCall> collective_named(const BuiltinName& name);
/// Intel's block reads and writes, of memory or of an image.
bool define_block_access(llvm::Function& function, const BuiltinName& name);
/// `library` provides each maths function for a single lane.
bool define_maths(llvm::Function& function, const BuiltinName& name, const llvm::Module& library);
bool define_image_function(llvm::Function& function, const BuiltinName& name);
/// Sends each call of printf, and each failed assertion, to the engine.
void lower_printing(llvm::Module& module);

} // namespace offload::compiler
