#include "gdb-plugin/core/variables.h"

#include "server/contracts/work_item.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

struct Variable {
    const char* name;
    Triple WorkItem::* value;
    size_t offset;
    const char* function; ///< The OpenCL C function that gives the same value.
};

constexpr std::array<Variable, 5> variables{{
    {"_workitem_global_id", &WorkItem::global_id, offsetof(WorkItemIds, global_id),
     "get_global_id"},
    {"_workitem_local_id", &WorkItem::local_id, offsetof(WorkItemIds, local_id), "get_local_id"},
    {"_thread_workgroup", &WorkItem::group_id, offsetof(WorkItemIds, group_id), "get_group_id"},
    {"_workitem_global_size", &WorkItem::global_size, offsetof(WorkItemIds, global_size),
     "get_global_size"},
    {"_workitem_local_size", &WorkItem::local_size, offsetof(WorkItemIds, local_size),
     "get_local_size"},
}};

} // namespace

void publish(const std::optional<WorkItem>& item) {
    for (const Variable& variable : variables) {
        gdb::set_variable(variable.name,
                          item ? std::optional((*item).*variable.value) : std::nullopt);
    }
    gdb::set_number("_sub_group_id", item ? item->sub_group : std::nullopt);
    gdb::set_number("_simd_lane", item ? item->lane : std::nullopt);
}

void define_work_item_functions() {
    for (const Variable& variable : variables) {
        gdb::capture(
            fmt::format("macro define {}(axis) (${}[axis])", variable.function, variable.name));
    }
}

void publish_live(uint64_t address) {
    for (const Variable& variable : variables) {
        gdb::bind_variable(variable.name, address + variable.offset);
    }
    gdb::bind_number("_sub_group_id", address + offsetof(WorkItemIds, sub_group_id));
    gdb::bind_number("_simd_lane", address + offsetof(WorkItemIds, sub_group_local_id));
}

} // namespace offload::plugin
