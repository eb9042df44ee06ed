#pragma once

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/logic/work_item.h"

namespace offload::plugin {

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
};

/// Says, for each enabled breakpoint for which `explain` has a reason, why it never stopped.
void report_misses(const std::function<std::string(const gdb::Breakpoint&)>& explain);

} // namespace offload::plugin
