#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/logic/sycl_types.h"

namespace offload::plugin {

/// Gives the ids of the work-item in focus as constants. It reads them only when asked, and throws
/// Error then if the program is not in a kernel.
IdReader ids_in_focus(const Agent& agent);

} // namespace offload::plugin
