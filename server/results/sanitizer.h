// Turns ThreadSanitizer's reports into findings. It finds the races in those target regions whose
// accesses the agent does not follow itself.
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
