// Tells gdb and the results about regions and their threads.
#pragma once

#include "server/agent/openmp/checks/crashes.h"
#include "server/agent/openmp/common/directive.h"
#include "server/agent/openmp/common/status.h"

#include <atomic>
#include <optional>

namespace offload::agent::openmp {

/// Whether this process is being debugged or analysed. If not, every call is passed on.
bool is_watched();
/// Whether mappings are being checked.
bool is_checked();
/// It becomes false when the runtime turns out not to report its mappings to us.
extern std::atomic<bool> sees_mappings;

/// Numbers the launch, and stops for catchpoints.
void announce(Directive& region);
/// Tells the user that the runtime runs the region on the host instead of a device.
void report_fall_back(const Directive& region, const std::string& reason);

/// Shows the region to gdb and checks it. It lives for as long as the region's code runs.
class RunningRegion {
public:
    explicit RunningRegion(const Directive& region);
    RunningRegion(const RunningRegion&) = delete;
    RunningRegion& operator=(const RunningRegion&) = delete;
    ~RunningRegion();

    /// Whether this launch is one of those to be checked.
    [[nodiscard]] bool is_selected() const { return checked_; }

private:
    const Directive& region_;
    RegionLaunchRecord& record_;
    bool checked_ = false;
    std::optional<CrashWatch> crashes_;
};

} // namespace offload::agent::openmp
