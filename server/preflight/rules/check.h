#pragma once

#include "server/preflight/facts/facts.h"

#include <set>

namespace offload::preflight {

/// Where kernel lines stop.
enum class Route : uint8_t {
    cpu,    ///< In the executor; the program sees a CPU device.
    host,   ///< In the executor; the program keeps its GPU.
    intel,  ///< On the GPU, under gdb-oneapi.
    nvidia, ///< On the GPU, under cuda-gdb.
};

enum class Status : uint8_t { pass, warn, fail, skip };

struct Check {
    std::string id;
    Status status = Status::pass;
    std::string found;
    std::string needed;
    std::string fix;
    /// The routes that it rules out. A failure that a run repairs by itself rules out none.
    std::set<Route> blocks;
};

using Checks = std::vector<Check>;

/// Every check, causes before their symptoms.
Checks run_checks(const Facts& facts);

} // namespace offload::preflight
