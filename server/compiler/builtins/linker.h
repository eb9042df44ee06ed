#pragma once

#include "server/contracts/recipe.h"

#include <set>
#include <string>

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Defines the built-ins that `module` calls. Returns the symbols that nothing provides.
std::set<std::string> link_builtins(llvm::Module& module, Processor processor);
/// Defines the helpers that checks call, and removes the marks that were left for those.
void link_check_helpers(llvm::Module& module);

} // namespace offload::compiler
