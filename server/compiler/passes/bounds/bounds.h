// The passes that give a device copy its tests, in the order in which they run.
#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Lists the source's private variables in the manifest, before inlining obscures them.
void name_variables(llvm::Module& module, Manifest& manifest);
/// Puts a test before each access of a flattened kernel. An access that fails is recorded and left
/// out. Throws Error if the kernel does something whose bounds only the executor can know.
void add_bounds_tests(llvm::Function& kernel, Manifest& manifest);
/// Gives each innermost loop a second version without the tests that can be made before it.
void hoist_bounds_tests(llvm::Function& kernel, const Emitter& emitter);

/// A test is a call of this marker until it has had its chance to be hoisted. The marker says
/// whether its first argument is below its second.
constexpr const char* below_marker = "gdb_offload_below";

} // namespace offload::compiler
