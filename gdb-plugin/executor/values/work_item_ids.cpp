#include "gdb-plugin/executor/values/work_item_ids.h"

#include "server/contracts/launch.h"

#include <cstring>

namespace offload::plugin {

namespace {

/// The agent has only the size of the running work-item's sub-group, and the last may be smaller.
uint64_t size_of_sub_group(const Agent& agent, const WorkItemIds& ids) {
    const DebuggerState state = agent.state();
    const std::string items =
        gdb::read_memory(state.items, volume(std::to_array(ids.local_size)) * state.item_stride);
    uint64_t size = 0;
    for (size_t at = 0; at < items.size(); at += state.item_stride) {
        ItemRecord item;
        std::memcpy(static_cast<void*>(&item), &items[at], sizeof item);
        size += item.sub_group == ids.sub_group_id ? 1 : 0;
    }
    return size;
}

} // namespace

IdReader ids_in_focus(const Agent& agent) {
    return [&agent, ids = std::optional<WorkItemIds>()](size_t offset, Scalar type) mutable {
        if (!ids) {
            ids = agent.work_item() ? agent.ids()
                                    : throw Error("The program is not stopped in a kernel.");
        }
        if (offset == offsetof(WorkItemIds, sub_group_size)) {
            return constant(type, size_of_sub_group(agent, *ids));
        }
        uint64_t bits = 0;
        std::memcpy(&bits, reinterpret_cast<const char*>(&*ids) + offset, type.bytes);
        return constant(type, bits);
    };
}

} // namespace offload::plugin
