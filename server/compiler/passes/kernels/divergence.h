#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// A ballot or a non-uniform reduction concerns the lanes that reach it together: by the same
/// calls, and in the same round of each loop. If the module has such a collective, this makes
/// work-items tell the engine which way they take to each sub-group collective. See
/// executor/lane_path.h.
void follow_divergence(llvm::Module& module);

} // namespace offload::compiler
