// The rules are pure: each turns facts into checks.
#pragma once

#include "server/preflight/rules/check.h"

#include <fmt/core.h>

namespace offload::preflight {

void check_program(const Facts& facts, Checks& checks);
void check_tools(const Facts& facts, Checks& checks);
void check_intel_system(const Facts& facts, Checks& checks);
void check_environment(const Facts& facts, Checks& checks);
void check_level_zero(const Facts& facts, Checks& checks);
void check_vendor_debuggers(const Facts& facts, Checks& checks);

inline Check passed(std::string id, std::string found) {
    return {std::move(id), Status::pass, std::move(found)};
}

inline Check skipped(std::string id, std::string why, std::set<Route> blocks = {}) {
    return {std::move(id), Status::skip, std::move(why), {}, {}, std::move(blocks)};
}

inline bool is_about_opencl(const Check& check) {
    return check.id.starts_with("opencl-");
}

/// Checks that DPC++ can use the Level Zero loader that the program would load.
Check check_loader_for_sycl(const Facts& facts);

constexpr const char* adaptive_cpp_limit =
    "the program uses AdaptiveCpp, which gdb-offload does not support: kernels on its OpenMP, "
    "CUDA, HIP and Level Zero backends are not seen, and its OpenCL backend is untested";
constexpr const char* no_intel_gpu = "no Intel GPU was found";
bool has_intel_gpu(const Facts& facts);

struct Family {
    std::string name; ///< Empty for an id that is not in the table.
    bool debuggable = true;
    bool is_max_series = false; ///< Intel Data Center GPU Max.
};
Family family_of(uint32_t device_id);

} // namespace offload::preflight
