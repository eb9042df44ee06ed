// The steps that make a fast copy: an optimised copy of the kernels, without debug info.
#pragma once

#include <cstddef>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Inlines each call in `caller` whose callee is `chosen`, and repeats that for the calls that this
/// brings in. A recursive call stays a call.
void inline_calls(llvm::Function& caller, bool (*chosen)(const llvm::Function& callee));
/// Inlines the program's functions into each entry, and moves variables into registers. Every
/// access that the source makes to other memory remains, so that it can be checked or traced.
void flatten(llvm::Module& module, const std::vector<llvm::Function*>& entries,
             const Emitter& emitter);
/// Adds and returns a function that calls `entry` for each work-item of a work-group. The module
/// exports that function in place of `entry`.
llvm::Function& loop_over_group(llvm::Function& entry, size_t kernel, unsigned lanes = 1);
void optimise(llvm::Module& module, const Emitter& emitter);

} // namespace offload::compiler
