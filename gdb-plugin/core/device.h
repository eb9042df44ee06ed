#pragma once

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/logic/work_item.h"

namespace offload::plugin {

/// The part that stops kernels on the chosen route: either our executor or a vendor's debugger.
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

/// Tells the user why breakpoints never stopped. `explain` gives the reason for each enabled
/// breakpoint, or an empty string to leave that one out.
void report_misses(const std::function<std::string(const gdb::Breakpoint&)>& explain);

} // namespace offload::plugin
