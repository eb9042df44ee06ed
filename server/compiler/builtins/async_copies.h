#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Defines a device copy's asynchronous copies as loops, so that each element's bounds are tested.
/// As in the executor, each work-item copies its share at once, and the wait is a barrier.
void define_async_copies(llvm::Module& module);

} // namespace offload::compiler
