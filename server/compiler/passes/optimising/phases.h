// Makes a fast copy's barriers cheap. A phase is the code from one barrier to the next, and a loop
// runs it for a whole work-group, with no switch of stacks.
#pragma once

#include <cstddef>
#include <vector>

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Cuts each of `kernels`, which must be optimised already, into phases. A kernel stays as it is if
/// its private memory is large, or if it has any collective other than a work-group barrier that
/// was inlined into its entry. One call of an entry runs `lanes` work-items.
void loop_between_barriers(llvm::Module& module, const std::vector<size_t>& kernels,
                           const Emitter& emitter, unsigned lanes = 1);

/// `call` must be one of Service::collective.
bool is_group_barrier(const llvm::CallBase& call);

} // namespace offload::compiler
