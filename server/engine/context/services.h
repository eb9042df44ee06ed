// Declares the functions that kernels call. The executor, the checks and the tracing each define
// their own.
#pragma once

#include "server/contracts/module_imports.h"

namespace offload::engine {

extern "C" {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type and a parameter list cannot have more.
#define OFFLOAD_SERVICE(name, Result, parameters) Result gdb_offload_##name parameters noexcept;
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE

/// interrupts.S defines it.
void gdb_offload_gate();
}

} // namespace offload::engine
