#pragma once

#include "gdb-plugin/gdb/gdb.h"

namespace offload::plugin {

using gdb::Triple;

struct WorkItem {
    std::string kernel;
    Triple global_id{};
    Triple local_id{};
    Triple group_id{};
    Triple global_size{};
    Triple local_size{};
};

/// What stops kernels on this route: the executor, or a vendor's debugger.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    /// The work-item in focus; none if the program is stopped in host code.
    [[nodiscard]] virtual std::optional<WorkItem> work_item() const = 0;
    /// Moves the focus within the launch of `current`, or throws Error with the reason.
    virtual void focus(const WorkItem& current, const Triple& global_id) = 0;
    /// An expression for the running work-item's global id on one axis, for use in conditions.
    [[nodiscard]] virtual std::string global_id_expression(size_t axis) const = 0;
};

} // namespace offload::plugin
