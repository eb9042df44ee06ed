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
/// Defines the helpers that checked and traced code calls, and removes the marks that are calls.
void link_inline_helpers(llvm::Module& module);

/// Removes the calls that only the checks need. `link_inline_helpers` does so too.
void remove_call_marks(llvm::Module& module);

} // namespace offload::compiler
