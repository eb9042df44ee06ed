// Makes a fast copy's barriers cheap. A phase is the code from one barrier to the next, and a loop
// runs it for a whole work-group, with no switch of stacks.
#pragma once

#include <cstddef>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// For optimised code. Leaves alone each kernel that waits in any other way than at a work-group
/// barrier in its entry, or whose private memory is large.
void loop_between_barriers(llvm::Module& module, const std::vector<size_t>& kernels,
                           const Emitter& emitter);

} // namespace offload::compiler
