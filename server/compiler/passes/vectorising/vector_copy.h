// A vector copy runs 16 neighbouring work-items, a pack, as the lanes of vector instructions.
#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Finishes a module whose kernels have their checks or traces, but not yet their helpers. A kernel
/// that cannot run as packs gets the reason as its `unsupported`.
void make_vector_copy(llvm::Module& module, const std::vector<llvm::Function*>& entries,
                      const Variant& variant, const Emitter& emitter, Manifest& manifest);

} // namespace offload::compiler
