#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Turns SPIR code into ordinary x86-64 code that is as forgiving as a device: integer division
/// never traps, and buffers need not be aligned for vectors.
void adapt_to_host(llvm::Module& module);

} // namespace offload::compiler
