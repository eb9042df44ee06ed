// The passes that make a checked copy, in the order in which they run.
#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Marks where a function may end without its result, before results are passed in gdb's way.
void mark_missing_returns(llvm::Module& module);
/// Simplifies each access so that it names the variable and the vector lanes that the source does.
void expose_accesses(llvm::Module& module);
/// Marks the source's variables and operations, before built-ins and inlining obscure them.
void mark_for_checks(llvm::Module& module, const Variant& variant, Manifest& manifest);
/// Inlines the built-ins that take pointers, so that their accesses get the line of the call.
void inline_memory_builtins(llvm::Module& module);
/// In a flattened module, marks which polling loops wait for other work-items, and which end by
/// their own count.
void mark_waits(llvm::Module& module);
/// Does what mark_waits does, for a module that must keep its calls and variables for gdb. It
/// analyses a flattened clone, and copies the marks back.
void mark_waits_by_flat_copy(llvm::Module& module, const std::vector<llvm::Function*>& entries,
                             const Emitter& emitter);
/// Adds the checks to each of the program's functions, and their sites to `manifest`.
void add_checks(llvm::Module& module, const Variant& variant, Manifest& manifest);

} // namespace offload::compiler
