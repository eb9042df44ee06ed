// The passes that make a checked copy, in the order in which they run.
#pragma once

#include "server/common/kernel.h"

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Leaves each access with the variable and the lanes that the source gives it.
void expose_accesses(llvm::Module& module);
/// Records what the source says, before built-ins and inlining blur it.
void mark_for_checks(llvm::Module& module, Manifest& manifest);
/// Gives the accesses of built-ins that take pointers the line of their call.
void inline_memory_builtins(llvm::Module& module);
/// Keeps a variable in memory if LLVM would otherwise drop an access outside it.
void pin_overrun_variables(llvm::Module& module);
void add_checks(llvm::Module& module, const Variant& variant, Manifest& manifest);

} // namespace offload::compiler
