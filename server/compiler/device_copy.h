#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

namespace offload::compiler {

/// Builds the device copy that the job's variant names, and writes its PTX or SPIR-V where a module
/// would go. The manifest has that one kernel, which is `unsupported` if its bounds cannot be
/// tested on a device.
Manifest make_device_copy(const CompileJob& job, const Path& directory);

} // namespace offload::compiler
