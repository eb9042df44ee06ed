#pragma once

#include "server/preflight/facts/facts.h"

#include <set>

namespace offload::preflight {

/// A route says where kernels run when they stop at a breakpoint, and under which debugger.
enum class Route : uint8_t {
    cpu,    ///< In the engine; the program sees a CPU device.
    host,   ///< In the engine; the program keeps its GPU.
    intel,  ///< On the GPU, under gdb-oneapi.
    nvidia, ///< On the GPU, under cuda-gdb.
};

enum class Status : uint8_t { pass, warn, fail, skip };

/// The result of one rule, which is one entry of preflight's report.
struct Check {
    std::string id;
    Status status = Status::pass;
    std::string found;
    std::string needed;
    std::string fix;
    /// The routes that this result rules out. There are none if gdb-offload repairs the failure
    /// itself when it runs a program.
    std::set<Route> blocks;
};

using Checks = std::vector<Check>;

/// Applies every rule. Causes are listed before their symptoms.
Checks run_checks(const Facts& facts);

} // namespace offload::preflight
