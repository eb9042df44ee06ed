// A captured program names files by their paths on another machine. The server has saved copies of
// them, and this makes the build use those.
#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

namespace llvm {
class Module;
}

namespace offload::compiler {

/// The options with which clang finds each copy at its original's path. It writes to `scratch`.
Strings options_for_copies(const CompileJob& job, const Path& scratch);
/// Makes the debug info and the manifest name the copies, so that gdb and reports can list them.
void name_copies(llvm::Module& module, const CompileJob& job, Manifest& manifest);

} // namespace offload::compiler
