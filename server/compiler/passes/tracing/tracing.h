#pragma once

#include "server/compiler/passes/tracing/selection.h"

namespace offload::compiler {

/// Makes flattened kernels record the address of each selected access to memory that is not
/// private. Each access gets an entry in `manifest`, and the engine gives it a trace table.
void add_tracing(llvm::Module& module, const Selection& selection, Manifest& manifest);

} // namespace offload::compiler
