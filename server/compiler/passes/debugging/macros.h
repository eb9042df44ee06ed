#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Lets gdb's expressions use the program's macros, and the built-ins that
/// server/contracts/expression_built_ins.h lists.
void add_macros(llvm::Module& module);

} // namespace offload::compiler
