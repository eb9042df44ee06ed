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

/// Leaves each access with the variable and the lanes that the source gives it.
void expose_accesses(llvm::Module& module);
/// Records what the source says, before built-ins and inlining blur it.
void mark_for_checks(llvm::Module& module, Manifest& manifest);
/// Gives the accesses of built-ins that take pointers the line of their call.
void inline_memory_builtins(llvm::Module& module);
/// Keeps a variable in memory if LLVM would otherwise drop an access outside it.
void pin_overrun_variables(llvm::Module& module);
/// Whether it looks at memory that another work-item may change meanwhile.
bool polls(const llvm::Instruction& instruction);
/// In a flat module, tells the loops that wait for others from those that end by themselves.
void mark_waits(llvm::Module& module);
/// The same for a module that has to keep its calls and its variables.
void mark_waits_by_flat_copy(llvm::Module& module, const std::vector<llvm::Function*>& entries,
                             const Emitter& emitter);
void add_checks(llvm::Module& module, const Variant& variant, Manifest& manifest);

} // namespace offload::compiler
