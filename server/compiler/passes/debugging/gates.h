#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Puts an idle gate at the start of each line of the user's code. See server/contracts/gate.h.
void add_gates(llvm::Module& module);

} // namespace offload::compiler
