#include "gdb-plugin/executor/host/sycl.h"

#include "gdb-plugin/executor/values/extensions.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

void skip_headers() {
    // A star does not match a slash, so each depth of folder needs its own pattern.
    std::string pattern = "include/sycl";
    for (int depth = 0; depth < 6; ++depth) {
        gdb::capture("skip -gfile " + (pattern += "/*"));
    }
    gdb::capture("skip -rfunction ^__(spirv|itt)_");
}

} // namespace

bool is_sycl_program() {
    return environment_value(variable::replays_sycl) == "1" ||
           std::ranges::any_of(gdb::object_files(),
                               [](const auto& file) { return contains(file, "/libsycl"); });
}

void add_sycl_support(const Agent& agent) {
    gdb::on_object_loaded([&agent, added = false](const std::string& file) mutable {
        if (contains(file, "/libsycl") || environment_value(variable::replays_sycl) == "1") {
            add_sycl_types(agent);
            if (!std::exchange(added, true)) {
                skip_headers();
            }
        }
    });
}

} // namespace offload::plugin
