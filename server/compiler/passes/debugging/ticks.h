#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Adds what going backwards needs: ticks, the count of laps, and a call before each write through
/// a pointer. See server/contracts/ticks.h. The gates must be in place.
void add_ticks(llvm::Module& module);
/// Gives each variable of the user's a value before its first write, so that a kernel which reads
/// one too early does the same in every run.
void preset_variables(llvm::Module& module);

} // namespace offload::compiler
