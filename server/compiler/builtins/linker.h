#pragma once

#include <set>
#include <string>

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Defines the built-ins that `module` calls. Returns the symbols that nothing provides.
std::set<std::string> link_builtins(llvm::Module& module);

} // namespace offload::compiler
