// Turns ThreadSanitizer's reports into findings. With Archer, it finds the races in OpenMP's target
// regions.
#pragma once

#include "server/base/files.h"
#include "server/contracts/finding.h"

namespace offload {

constexpr std::string_view sanitizer_log_name = "races";
/// The path of the log in `directory`, followed by a dash and the rank if there is one.
/// ThreadSanitizer adds a dot and the process id.
std::string sanitizer_log_prefix(const Path& directory);

struct SanitizerReports {
    std::vector<Finding> in_regions;
    uint64_t elsewhere = 0;
};

SanitizerReports parse_sanitizer_log(std::string_view text);

} // namespace offload
