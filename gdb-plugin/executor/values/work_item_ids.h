#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/logic/sycl_types.h"

#include <cstring>

namespace offload::plugin {

/// Gives the ids of the work-item in focus as constants. It reads them only when asked, and throws
/// Error then if the program is not in a kernel.
inline IdReader ids_in_focus(const Agent& agent) {
    return [&agent, ids = std::optional<WorkItemIds>()](size_t offset, Scalar type) mutable {
        if (!ids) {
            ids = agent.work_item() ? agent.ids()
                                    : throw Error("The program is not stopped in a kernel.");
        }
        uint64_t bits = 0;
        std::memcpy(&bits, reinterpret_cast<const char*>(&*ids) + offset, type.bytes);
        return constant(type, bits);
    };
}

} // namespace offload::plugin
