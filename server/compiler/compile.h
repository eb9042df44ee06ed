// The compiler's one entry. This header includes nothing from LLVM.
#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

namespace offload::compiler {

/// Builds the copy of the kernels that `job` asks for, and writes it to `directory`/module.so, or
/// its outline to outline.bc. The directory must exist, and also takes the intermediate files.
/// Throws Error if the kernels cannot be built. LLVM ends the process on some bad input, so the
/// server runs this in a child.
Manifest compile(const CompileJob& job, const Path& directory);
/// Builds one kernel from an outline, in the same way.
Manifest compile(const KernelRequest& job, const Path& directory);

} // namespace offload::compiler
