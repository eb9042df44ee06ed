// What an adapter needs to run a device copy in the place of the vendor's own kernel.
#pragma once

#include "server/contracts/device_report.h"
#include "server/contracts/kernel.h"
#include "server/contracts/launch.h"

#include <algorithm>
#include <functional>

namespace offload::agent {

/// One lasts as long as the process.
struct DeviceCopy {
    DeviceTarget target;
    std::string code; ///< PTX or SPIR-V.
    Manifest manifest;
    std::string problem; ///< Why there is no code; empty if there is.

    /// The driver must then keep memory on the device that no argument names.
    [[nodiscard]] bool follows_pointers_in_structs() const {
        return std::ranges::any_of(manifest.given_pointers, [](const GivenPointer& given) {
            return given.member_offset.has_value();
        });
    }
};

struct DeviceLaunch {
    const DeviceCopy& copy;
    const Launch& launch;
    std::vector<uint64_t> numbers; ///< The arguments that follow the report.

    /// A buffer cannot be empty, so there is a record even if there is no test.
    [[nodiscard]] size_t record_count() const {
        return std::max<size_t>(copy.manifest.bounds_tests.size(), 1);
    }
};

/// Of a program's build options, keeps those that steer a driver's compiler for SPIR-V.
inline std::string options_for_driver(const std::string& options) {
    Strings kept;
    for (const std::string& word : split(options)) {
        if ((word.starts_with("-cl-") || word.starts_with("-ze-")) &&
            !word.ends_with("-opt-disable") && word != "-cl-kernel-arg-info" &&
            !contains(kept, word)) {
            kept.push_back(word);
        }
    }
    return join(kept, " ");
}

using DeviceReport = std::vector<device_report::TestRecord>;
/// Waits for a launch of a device copy to end. Throws Error if it has failed.
using ReportAwaiter = std::function<DeviceReport()>;

} // namespace offload::agent
