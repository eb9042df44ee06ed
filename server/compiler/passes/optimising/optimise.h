// The steps that make a fast copy.
#pragma once

#include <cstddef>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Inlines the chosen functions into `caller`, and those that they call, except for recursion.
void inline_calls(llvm::Function& caller, bool (*chosen)(const llvm::Function& callee));
/// Leaves each kernel as one function with its variables in registers. Every access that the
/// source makes to other memory is still there.
void flatten(llvm::Module& module, const std::vector<llvm::Function*>& entries,
             const Emitter& emitter);
/// Replaces an entry by one that loops over a whole work-group, and returns that.
llvm::Function& loop_over_group(llvm::Function& entry, size_t kernel);
void optimise(llvm::Module& module, const Emitter& emitter);

} // namespace offload::compiler
