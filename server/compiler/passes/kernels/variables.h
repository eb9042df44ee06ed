// Program-scope variables become buffer arguments of the kernels that use them. A launch's blocks
// then hold all of its memory, and every copy of a kernel works on the same values.
#pragma once

#include "server/contracts/kernel.h"
#include "server/contracts/recipe.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Lists the variables in the manifest, and adds them to the kernels' parameters there. In the
/// code, each variable gives way to a slot that holds its address. The variables stay as they are
/// if an initial value ties one of them to a constant.
void lift_variables(llvm::Module& module, const std::vector<llvm::Function*>& kernels,
                    const Recipe& recipe, Manifest& manifest);
/// Makes each entry fill in the slots from its arguments. With `clears_others`, it empties the
/// other slots, so that gdb does not show what an earlier launch has left there.
void fill_in_slots(const std::vector<llvm::Function*>& entries, const Manifest& manifest,
                   bool clears_others);

} // namespace offload::compiler
