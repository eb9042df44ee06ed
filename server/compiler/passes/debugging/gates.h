#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Starts each of the user's lines as server/contracts/gate.h describes.
void add_gates(llvm::Module& module);

} // namespace offload::compiler
