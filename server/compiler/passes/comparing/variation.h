#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Sends each result that a device may round in its own way through the service `vary`. The
/// built-ins must not be linked yet, since they are known by their names.
void add_variation(llvm::Module& module);

} // namespace offload::compiler
