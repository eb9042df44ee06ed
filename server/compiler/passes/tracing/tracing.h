#pragma once

#include "server/compiler/passes/tracing/selection.h"

namespace offload::compiler {

/// Makes flattened kernels leave a trace of each access to memory that is not private.
void add_probes(llvm::Module& module, const Selection& selection, Manifest& manifest);

} // namespace offload::compiler
